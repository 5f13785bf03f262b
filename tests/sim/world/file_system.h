#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/callback.h"
#include "base/random.h"

namespace klog::sim {

// How much of what was not synced a power cut takes.
enum class Loss : std::uint8_t { seeded, everything };

// A file or a directory, as it is now and as a power cut could leave it.
struct Inode {
  using Entries = std::map<std::string, std::shared_ptr<Inode>, std::less<>>;

  void truncate(std::size_t size);
  void sync();

  bool is_directory = false;
  Entries entries, synced_entries;
  // The medium holds the first `synced_size` bytes of `content`, then `synced_tail`, which a truncation took away.
  std::string content;
  std::size_t synced_size = 0;
  std::string synced_tail;
};

// A host's disk. There is no working directory: "a/b" and "/a/b" are one path.
//
// At a power cut each file keeps a seeded part of its unsynced appends, or gets back what an unsynced truncation took.
// Of the unsynced changes to directories, the oldest few survive. That includes making a directory: without a sync of
// its parent it may vanish with all that it holds.
class FileSystem {
 public:
  enum class Operation : std::uint8_t { append, sync, other };
  enum class Fate : std::uint8_t { succeeds, fails, kills };

  FileSystem(Random& random, Callback<> kill_process);

  // From now on, on files whose path contains the text. A failed append leaves a seeded part of its bytes.
  void fail_appends(std::string path_part = {}) { failing_[Operation::append] = std::move(path_part); }
  void fail_syncs(std::string path_part = {}) { failing_[Operation::sync] = std::move(path_part); }
  void repair() { failing_.clear(); }

  // Lets `count` more changes (appends, truncations, syncs, creations, renames, removals) happen, and crashes the
  // process in the next, tearing it if it is an append. Its code runs on to the end of the event and sees only errors;
  // Host::running() tells. Call cut_power() then, to lose what was not synced too.
  void crash_after(std::optional<std::uint64_t> count) { changes_until_crash_ = count; }
  std::uint64_t change_count() const { return change_count_; }
  std::uint64_t sync_count() const { return sync_count_; }

  // Makes everything durable, as the kernel does in time.
  void sync_all();
  bool exists(std::string_view path) const { return find(path) != nullptr; }
  std::string read(std::string_view path) const;
  // Durably, and making its directories: for damaging or planting a file.
  void write(std::string_view path, std::string content);

  std::optional<std::uint64_t> room;  // How many more bytes fit. Deleting gives none back.
  std::size_t descriptor_limit = 65536;
  std::size_t open_files = 0;

  // The rest is for the simulator's own parts.
  struct Place {
    std::shared_ptr<Inode> directory;  // Null if it is missing.
    std::string name;
  };
  std::shared_ptr<Inode> find(std::string_view path) const;
  Place place_of(std::string_view path) const;
  // Null if a file is in the way.
  std::shared_ptr<Inode> make_directories(std::string_view path);
  // Names `inode`, or removes the name if that is null.
  void link(const Place& place, std::shared_ptr<Inode> inode);
  void move(const Place& from, const Place& to);
  void sync_directory(const Inode& directory);

  Fate begin(Operation operation, std::string_view path);
  bool lose_unsynced(Loss loss);

  bool try_lock(const Inode& file) { return locks_.insert(&file).second; }
  void unlock(const Inode& file) { locks_.erase(&file); }
  void release_locks() { locks_.clear(); }

 private:
  struct Edit {
    Place place;
    std::shared_ptr<Inode> inode;
  };
  using Change = std::vector<Edit>;  // Atomic.

  static void apply(const Change& change, Inode::Entries Inode::* entries);
  void record(Change change);
  bool fall_back(Inode& inode, Loss loss);
  std::size_t survivors(std::size_t count, Loss loss);

  Random& random_;
  Callback<> kill_process_;
  std::shared_ptr<Inode> root_;
  std::vector<Change> unsynced_changes_;
  std::set<const Inode*> locks_;
  std::map<Operation, std::string> failing_;
  std::optional<std::uint64_t> changes_until_crash_;
  std::uint64_t change_count_ = 0;
  std::uint64_t sync_count_ = 0;
};

}  // namespace klog::sim
