#include "devcluster/roll_back.h"

#include <algorithm>
#include <filesystem>

#include <fcntl.h>

#include "devcluster/unsynced.h"
#include "runtime/posix_disk.h"

namespace klog::devcluster {
namespace {

// The directories in which names have changed. They are held open, since undoing a change may move them.
class ChangedDirectories {
 public:
  Status find(const std::vector<Unsynced::Change>& changes, const std::string& data, const std::string& folder) {
    for (const Unsynced::Change& change : changes) {
      open_.try_emplace(change.target.directory);
      if (change.renamed_from) open_.try_emplace(change.renamed_from->directory);
    }
    Status outcome;
    const auto hold = [&](const std::string& path, const FileFacts& facts) {
      if (!open_.contains(facts.id)) return;
      Result<Descriptor> directory = open_path(path, O_PATH | O_DIRECTORY);
      if (directory) {
        open_[facts.id] = *std::move(directory);
      } else {
        outcome = fail(directory.error());
      }
    };
    const std::string parent = std::filesystem::path{data}.parent_path();
    if (const auto facts = facts_of(parent)) hold(parent, *facts);
    walk_files(data, hold);
    walk_files(folder, hold);
    return outcome;
  }

  // Nothing if the directory is gone.
  std::optional<std::string> path_of(const Unsynced::Name& name) const {
    const Descriptor& directory = open_.at(name.directory);
    return directory ? std::optional{fmt::format("/proc/self/fd/{}/{}", directory.get(), name.name)} : std::nullopt;
  }

 private:
  std::map<FileId, Descriptor> open_;
};

// The change may have failed, or the kill may have come before it was made.
Status undo_change(const Unsynced& unsynced, const ChangedDirectories& directories, const Unsynced::Change& change) {
  PosixDisk disk;
  const std::optional<std::string> target = directories.path_of(change.target);
  if (!target) return {};
  if (change.creates) return disk.remove(*target);
  if (change.renamed_from) {
    const std::optional<FileFacts> found = facts_of(*target);
    const std::optional<std::string> origin = directories.path_of(*change.renamed_from);
    if (found && found->id == change.renamed && origin) KLOG_TRY(disk.rename(*target, *origin));
  }
  const std::string aside = unsynced.path_of(change.number);
  return change.sets_aside && path_exists(aside) ? disk.rename(aside, *target) : Status{};
}

Status restore_content(const Unsynced& unsynced, const std::string& path, const Unsynced::Content& content) {
  PosixDisk disk;
  const auto file = KLOG_TRY(disk.open(path, Disk::Open::existing));
  if (file->size() > content.kept) KLOG_TRY(file->truncate(content.kept));
  for (const Unsynced::Number number : content.tails) {
    const auto tail = KLOG_TRY(disk.open(unsynced.path_of(number), Disk::Open::read_only));
    KLOG_TRY(copy_bytes(*tail, 0, tail->size(), *file));
  }
  return {};
}

}  // namespace

Status roll_back(const std::string& data, const std::string& folder) {
  const Unsynced unsynced{folder};
  std::vector<Unsynced::Change> changes = unsynced.changes();
  std::ranges::reverse(changes);
  ChangedDirectories directories;
  KLOG_TRY(directories.find(changes, data, folder));
  for (const Unsynced::Change& change : changes) KLOG_TRY(undo_change(unsynced, directories, change));

  Status outcome;
  walk_files(data, [&](const std::string& path, const FileFacts& facts) {
    const Unsynced::Content* content = facts.is_directory ? nullptr : unsynced.content_of(facts.id);
    if (outcome && content != nullptr) outcome = restore_content(unsynced, path, *content);
  });
  KLOG_TRY(outcome);
  return PosixDisk{}.remove(folder);
}

}  // namespace klog::devcluster
