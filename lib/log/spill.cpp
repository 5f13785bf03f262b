#include "log/spill.h"

#include <array>
#include <utility>

#include "base/crc32c.h"
#include "base/varint.h"

namespace klog::log {

Status Spill::add(std::uint64_t number, std::string_view bytes) {
  std::array<char, 20> head{};
  const char* const head_end =
      put_varint(put_varint(head.data(), static_cast<std::int64_t>(number)), std::ssize(bytes));
  newest_.append(head.data(), static_cast<std::size_t>(head_end - head.data())).append(bytes);
  if (newest_.size() < chunk_size_) return {};

  chunks_.push_back({.position = scratch_->size(), .size = newest_.size(), .crc = crc32c(newest_)});
  KLOG_TRY(scratch_->append(newest_));
  newest_.clear();
  if (newest_.capacity() > 2 * chunk_size_) newest_.shrink_to_fit();  // After a huge key.
  return {};
}

Status Spill::drain(const std::function<Status(std::uint64_t, std::string_view)>& visit) {
  const auto visit_all = [&](std::string_view entries) -> Status {
    const char* const end = entries.data() + entries.size();
    std::int64_t number = 0, size = 0;
    for (const char* from = entries.data(); get_varint(from, end, number) && get_varint(from, end, size);
         from += size) {
      KLOG_TRY(visit(static_cast<std::uint64_t>(number), {from, static_cast<std::size_t>(size)}));
    }
    return {};
  };
  for (const Chunk& chunk : std::exchange(chunks_, {})) {
    const Bytes entries = KLOG_TRY(scratch_->read_exactly(chunk.position, chunk.size));
    if (crc32c(entries.view()) != chunk.crc) {
      return fail(ErrorCode::kafka_storage_error, "the cleaner's scratch file did not read back as it was written");
    }
    KLOG_TRY(visit_all(entries.view()));
  }
  return visit_all(std::exchange(newest_, {}));
}

}  // namespace klog::log
