#include "tools/batch_search.h"

#include <algorithm>

#include "record/batch.h"

namespace klog::tools {
namespace {

// Checking a CRC may mean reading most of the file, so chance must hardly ever get past this.
bool could_follow(record::BatchView header, std::optional<Offset> end_offset, std::uint64_t bytes_left) {
  if (!header.plausible() || header.size() > bytes_left) return false;
  if (header.record_count() - 1 > header.last_offset_delta()) return false;
  return !end_offset || (header.base_offset() >= *end_offset &&
                         header.base_offset() - *end_offset <= std::numeric_limits<std::int32_t>::max());
}

}  // namespace

Result<std::uint64_t> find_sound_batch(const File& file, std::uint64_t from, std::uint64_t end,
                                       std::optional<Offset> end_offset) {
  constexpr std::uint64_t stride = 64 << 10;
  for (; from + record::header_size <= end; from += stride) {
    const Bytes window = KLOG_TRY(file.read_exactly(from, std::min(stride + record::header_size - 1, end - from)));
    for (std::size_t at = 0; at + record::header_size <= window.size(); ++at) {
      const record::BatchView header{window.data() + at};
      if (!could_follow(header, end_offset, end - from - at)) continue;
      const Bytes batch = KLOG_TRY(file.read_exactly(from + at, header.size()));
      if (record::BatchView{batch.data()}.crc_ok()) return from + at;
    }
  }
  return end;
}

}  // namespace klog::tools
