// Copies of all brokers' data as of one moment. Each is a folder among the Layout's snapshots, with a number for its
// name, since a snapshot's own name is any text:
//
//   ID/        a copy of that broker's log.dirs
//   remote/    a copy of the store of tiered topics, if there is one
//   snapshot   the Snapshot, written last
//
// The cluster may be running or down.
#pragma once

#include "devcluster/home.h"

namespace klog::devcluster {

struct Snapshot {
  std::string name;
  Timestamp saved{};
  std::int64_t bytes = 0;
  std::string path;  // Not stored.

  static void fields(auto& self, auto& visit) {
    visit("name", self.name);
    visit("saved", self.saved);
    visit("bytes", self.bytes);
  }
};

struct Snapshots {
  std::vector<Snapshot> all;          // Oldest first.
  std::vector<std::string> obsolete;  // The folders of those that were replaced or never finished.
  std::vector<std::string> warnings;  // One for each that cannot be read. Those are never deleted.
};
Result<Snapshots> list_snapshots(const Home& home);

struct Saved {
  Snapshot snapshot;
  std::vector<std::string> warnings;
};
// Brokers are paused while their files are copied. It replaces any snapshot of that name once it is whole; after a
// failure, the snapshots are as they were.
Result<Saved> save_snapshot(const Home& home, const std::string& name);

struct Restored {
  Snapshot snapshot;
  bool is_running = false;
  std::vector<std::string> warnings;
};
// In a running cluster it ends every fault, starts every broker anew, and returns when they are ready.
Result<Restored> restore_snapshot(const Home& home, const std::string& name);

}  // namespace klog::devcluster
