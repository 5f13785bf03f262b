#include "runtime/payload.h"

namespace klog {

Result<Bytes> Payload::flatten() const {
  if (parts_.size() == 1 && std::holds_alternative<Bytes>(parts_[0])) return std::get<Bytes>(parts_[0]);
  Bytes whole = Bytes::allocate(size());
  char* next = whole.mutable_data();
  for (const Part& part : parts_) {
    if (const auto* bytes = std::get_if<Bytes>(&part)) {
      next += bytes->view().copy(next, bytes->size());
      continue;
    }
    const auto& region = std::get<FileRegion>(part);
    const std::size_t count = KLOG_TRY(region.file->read(region.position, {next, region.length}));
    if (count < region.length) return fail(ErrorCode::kafka_storage_error, "a file was truncated while it was read");
    next += count;
  }
  return whole;
}

}  // namespace klog
