#pragma once

#include <memory>
#include <string>

#include "base/random.h"
#include "raft/entry.h"
#include "runtime/disk.h"

namespace klog::raft {

// All that a node keeps for Raft, in the one file metadata/journal: its directory id, ballot, snapshot and entries.
// So a change costs one sync whatever it touches, and no part can be lost without the others.
// docs/storage-format.md describes the file.
// Threads: any, one at a time. The Disk must outlive it.
class Journal {
 public:
  struct Opened {
    std::shared_ptr<Journal> journal;
    Write stored;                  // The sum of all writes.
    std::uint64_t torn_bytes = 0;  // Of a last write that a crash cut short, and that is dropped.
  };

  // Only reads. Where there is no journal this draws a new directory id, and the first write() makes the file.
  static Result<Opened> open(Disk& disk, const std::string& data_directory, NodeId node, Random& random);
  // For one that open() found damaged, with `corrupt_message`. Gives its new path. The next open() starts afresh.
  static Result<std::string> set_aside(Disk& disk, const std::string& data_directory, Random& random);

  const Replica& owner() const { return owner_; }

  // Blocks until this, and all that open() found, is durable. After `no_space` the same write may be tried again,
  // and after any other failure nothing.
  Status write(const Write& write);
  // Reads the file again, and fails unless all that was written is sound. After a failure, the next write that starts
  // from nothing replaces the file.
  Status scrub();

 private:
  Journal(Disk& disk, const std::string& data_directory);

  Status replay(const Bytes& content, Opened& opened);
  Status reread() const;
  Status make_directories();
  Status resume();
  Status rewrite(const Write& write);
  Status append(const Write& write);

  Disk& disk_;
  const std::string directory_;
  const std::string path_;
  Replica owner_;
  std::shared_ptr<File> file_;  // From the first write on.
  std::uint64_t size_ = 0;      // Of the good part of the file; 0 if there is no file.
  std::uint64_t synced_size_ = 0;
  bool damaged_ = false;
};

}  // namespace klog::raft
