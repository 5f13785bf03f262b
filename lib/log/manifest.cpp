#include "log/manifest.h"

#include <utility>
#include <vector>

#include "log/names.h"

namespace klog::log {

struct Manifest::Steps {
  // Freeing a file's blocks is the slow part, and happens at its last close. So large files are held open across their
  // removal, as many as descriptors can be spared for.
  static constexpr std::uint64_t large_file = 4 << 20;
  static constexpr std::size_t max_held = 64;

  bool empty() const { return renamed.empty() && removed.empty(); }

  Status take(Context& context) const {
    Disk& disk = context.runtime.disk;
    std::vector<std::shared_ptr<File>> held;
    for (const std::string& path : large) {
      if (held.size() == max_held) break;
      if (auto file = disk.open(path, Disk::Open::read_only)) held.push_back(*std::move(file));
    }
    for (const auto& [from, to] : renamed) KLOG_TRY(disk.rename(from, to));
    for (const std::string& path : removed) KLOG_TRY(disk.remove(path));
    for (auto& file : held) context.close_later(std::move(file));
    return {};
  }

  std::vector<std::pair<std::string, std::string>> renamed;
  std::vector<std::string> removed;  // Oldest first.
  std::vector<std::string> large;    // Of the files that are removed or replaced.
};

Manifest::Manifest(const Checkpoint& checkpoint) : recovery_point_{checkpoint.recovery_point} {
  for (const SegmentSummary& segment : checkpoint.segments) {
    rewrites_.emplace(segment.base, segment.rewrites);
    if (segment.rewrites > 0 && segment.extents[IndexKind::aborts].size == 0) without_aborts_.insert(segment.base);
  }
}

bool Manifest::names(Offset base, std::int64_t rewrites) const {
  const auto found = rewrites_.find(base);
  return found != rewrites_.end() && found->second == rewrites;
}

Result<Manifest::Steps> Manifest::plan(Disk& disk, const std::string& directory, bool recovering) const {
  const auto is_gone = [&](Offset base) { return base < recovery_point_ && !rewrites_.contains(base); };
  const auto entries = KLOG_TRY(disk.list(directory));
  Steps steps;
  for (const Disk::Entry& entry : entries) {
    const auto staged = parse_staged_file_name(entry.name);
    const auto file = staged ? staged->file : parse_segment_file_name(entry.name);
    const std::string path = join(directory, entry.name);
    if (staged && names(file->base, staged->rewrites)) {
      steps.renamed.emplace_back(path, join(directory, staged->final_name));
      if (!file->index) steps.large.push_back(steps.renamed.back().second);
    } else if (file && !staged && file->index == IndexKind::aborts && without_aborts_.contains(file->base)) {
      steps.removed.push_back(path);
    } else if ((file && is_gone(file->base)) || (recovering && (staged || entry.name == scratch_name))) {
      steps.removed.push_back(path);
      if (entry.size >= Steps::large_file) steps.large.push_back(path);
    }
  }
  return steps;
}

Status Manifest::enact(Context& context, const std::string& directory) const {
  const Steps steps = KLOG_TRY(plan(context.runtime.disk, directory, false));
  return steps.take(context);
}

Status Manifest::recover(Context& context, const std::string& directory) const {
  const Steps steps = KLOG_TRY(plan(context.runtime.disk, directory, true));
  if (steps.empty()) return {};
  // The checkpoint's name may be in the page cache alone, and its predecessor needs the files that are about to go.
  KLOG_TRY(context.runtime.disk.sync_directory(directory));
  KLOG_TRY(steps.take(context));
  return context.runtime.disk.sync_directory(directory);
}

}  // namespace klog::log
