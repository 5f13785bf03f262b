#pragma once

#include <list>
#include <mutex>

#include "base/callback.h"
#include "devcluster/unsynced.h"
#include "runtime/posix_disk.h"

namespace klog::devcluster {

// The machine's files, with an account of what is not synced, for roll_back(). Appends, reads and sendfile are the
// plain ones: only opening, syncing, truncating and changing names cost an entry. It must outlive its files' use.
// Threads: any.
class JournaledDisk final : public Disk {
 public:
  // It carries on the account in `folder`, as the page cache outlives a process. `on_deletion`, on any thread, asks for
  // one write_back() a while later.
  JournaledDisk(std::string folder, Callback<> on_deletion);

  Result<std::shared_ptr<File>> open(const std::string& path, Open mode) override;
  Result<std::vector<Entry>> list(const std::string& directory) override { return plain_.list(directory); }
  Status create_directory(const std::string& path) override;
  Status rename(const std::string& from, const std::string& to) override;
  Status remove(const std::string& path) override;
  Status sync_directory(const std::string& path) override;
  Result<std::unique_ptr<DirectoryLock>> lock(const std::string& directory) override { return plain_.lock(directory); }
  Result<Space> space(const std::string& path) override { return plain_.space(path); }
  std::size_t descriptor_limit() const override { return plain_.descriptor_limit(); }

  // Does what the kernel does unasked, so that deleting frees space even where no sync follows: makes durable the
  // deletions up to the last `on_deletion`, and what came before them in their directories. It blocks.
  void write_back();

 private:
  class JournaledFile;
  using Numbers = std::vector<Unsynced::Number>;

  // These three need the lock.
  void note(Unsynced::Change change);
  void ask_for_write_back();
  void note_truncation(const File& file, const FileId& id, std::uint64_t size);
  // Deletes what was set aside, which can take long, and so is done without the lock.
  void discard(Numbers numbers);

  PosixDisk plain_;
  Callback<> on_deletion_;
  std::mutex mutex_;  // Held from an entry to the end of the change that it tells of.
  Unsynced unsynced_;
  std::list<Unsynced::Content> syncing_;  // What each sync in progress will have made durable.
  std::optional<Unsynced::Number> write_back_through_;
};

}  // namespace klog::devcluster
