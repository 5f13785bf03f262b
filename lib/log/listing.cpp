#include "log/listing.h"

namespace klog::log {

Result<Listing> Listing::of(Disk& disk, const std::string& directory) {
  auto entries = KLOG_TRY(disk.list(directory));
  Listing listing;
  for (Disk::Entry& entry : entries) {
    const auto file = parse_segment_file_name(entry.name);
    if (file && !entry.is_directory) listing.files_.emplace(*file, std::move(entry));
  }
  return listing;
}

std::optional<std::uint64_t> Listing::size_of(SegmentFile file) const {
  const auto found = files_.find(file);
  return found == files_.end() ? std::nullopt : std::optional{found->second.size};
}

std::optional<Offset> Listing::segment_after(Offset base) const {
  for (auto later = files_.upper_bound({.base = base}); later != files_.end(); ++later) {
    if (!later->first.index) return later->first.base;
  }
  return std::nullopt;
}

}  // namespace klog::log
