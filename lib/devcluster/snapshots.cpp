#include "devcluster/snapshots.h"

#include <algorithm>
#include <filesystem>

#include <fcntl.h>

#include "base/strings.h"
#include "devcluster/faults.h"
#include "devcluster/process.h"
#include "devcluster/sealed_file.h"
#include "devcluster/unsynced.h"
#include "protocol/codec.h"
#include "runtime/posix/process.h"
#include "runtime/posix_disk.h"

namespace klog::devcluster {
namespace {

constexpr std::string_view snapshot_heading = "klog dev-cluster snapshot 1\n";
constexpr std::size_t max_snapshot_name = 255;

// Ctrl-C waits while this lives, so that it cannot leave brokers paused, down or half restored. It must not live
// through a wait for the cluster to be ready, which can take minutes.
class Uninterrupted {
 public:
  Uninterrupted() : held_{block_signals({SIGINT, SIGQUIT, SIGTERM, SIGHUP})} {}
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted() { ::pthread_sigmask(SIG_UNBLOCK, &held_, nullptr); }

 private:
  sigset_t held_;
};

// A cluster, with the locks that keep other snapshot commands away and, if it is down, keep it so.
struct HeldCluster {
  Layout layout;
  bool is_running = false;
  std::vector<NodeId> awake;  // Those that were running and not paused.
  std::vector<Descriptor> locks;
};

Result<HeldCluster> hold_cluster(const Home& home) {
  const Result<ClusterStatus> status = home.status();
  if (!status && status.error().code != ErrorCode::cluster_unreachable) return fail(status.error());
  HeldCluster held{.is_running = status.has_value()};
  held.layout = KLOG_TRY(home.stored_layout());
  KLOG_TRY(PosixDisk{}.create_directory(held.layout.snapshots()));
  std::vector<std::string> locked{held.layout.snapshots()};
  if (!held.is_running) locked.push_back(held.layout.directory);
  for (const std::string& directory : locked) {
    Result<Descriptor> lock = lock_directory(directory);
    if (!lock && lock.error().code == ErrorCode::in_use)
      lock.error().fix = "wait for the other 'klog dev-cluster' command to end";
    if (!lock) return fail(lock.error());
    held.locks.push_back(*std::move(lock));
  }
  if (!held.is_running) return held;
  const ClusterStatus now = KLOG_TRY(home.status());  // Another `save` may have had them paused until we got the lock.
  held.awake = now.running();
  std::erase_if(held.awake, [&](NodeId id) { return now.broker(id).paused; });
  return held;
}

// By their numbers, whole or not.
Result<std::map<std::uint64_t, std::string>> snapshot_folders(const Layout& layout) {
  std::map<std::uint64_t, std::string> folders;
  if (!path_exists(layout.snapshots())) return folders;
  const std::vector<Disk::Entry> entries = KLOG_TRY(PosixDisk{}.list(layout.snapshots()));
  for (const Disk::Entry& entry : entries) {
    if (const auto number = parse_integer<std::uint64_t>(entry.name))
      folders[*number] = fmt::format("{}/{}", layout.snapshots(), entry.name);
  }
  return folders;
}

Result<Snapshots> read_snapshots(const Layout& layout) {
  Snapshots found;
  const auto folders = KLOG_TRY(snapshot_folders(layout));
  for (const auto& [number, folder] : folders) {
    const Result<Bytes> body = load_sealed(folder + "/snapshot", snapshot_heading);
    if (!body && body.error().code == ErrorCode::not_found) {
      found.obsolete.push_back(folder);
      continue;
    }
    Result<Snapshot> snapshot = protocol::decode_own<Snapshot>(body.value_or(Bytes{}));
    if (!snapshot) {
      found.warnings.push_back(fmt::format("the snapshot in {} is damaged, or comes from a later release", folder));
      continue;
    }
    snapshot->path = folder;
    if (const auto earlier = std::ranges::find(found.all, snapshot->name, &Snapshot::name);
        earlier != found.all.end()) {
      found.obsolete.push_back(earlier->path);
      found.all.erase(earlier);
    }
    found.all.push_back(*std::move(snapshot));
  }
  return found;
}

// A snapshot stops being one before it loses a file.
Status delete_snapshot(const std::string& folder) {
  KLOG_TRY(PosixDisk{}.remove(folder + "/snapshot"));
  return PosixDisk{}.remove(folder);
}

Status prune_snapshots(const Layout& layout) {
  const Snapshots found = KLOG_TRY(read_snapshots(layout));
  for (const std::string& folder : found.obsolete) KLOG_TRY(delete_snapshot(folder));
  return {};
}

Status copy_data(const std::string& from, const std::string& to) {
  KLOG_TRY(PosixDisk{}.remove(to));
  std::error_code error;
  std::filesystem::copy(from, to, std::filesystem::copy_options::recursive, error);
  if (!error) return {};
  return fail(ErrorCode::io_error, fmt::format("cannot copy {} to {}: {}", from, to, to_lower(error.message())),
              error == std::errc::no_space_on_device ? "free some space on that disk" : "");
}

Status copy_brokers(const Layout& layout, const std::string& folder) {
  for (const NodeId id : layout.ids()) {
    const std::string copy = fmt::format("{}/{}", folder, id);
    KLOG_TRY(path_exists(layout.data_of(id)) ? copy_data(layout.data_of(id), copy)
                                             : PosixDisk{}.create_directory(copy));
  }
  return path_exists(layout.remote()) ? copy_data(layout.remote(), folder + "/remote") : Status{};
}

// What is copied is what a crash of them all at one moment would leave, which brokers recover from.
Status copy_paused_brokers(const Home& home, const HeldCluster& cluster, Saved& saved) {
  const Layout& layout = cluster.layout;
  const Uninterrupted uninterrupted;
  const Result<Effect> paused = pause_brokers(home, layout.ids());
  Status copied = paused ? copy_brokers(layout, saved.snapshot.path) : fail(paused.error());
  if (const Result<Effect> thawed = thaw_brokers(home, cluster.awake); !thawed)
    saved.warnings.push_back(fmt::format("the brokers may still be paused: {}", thawed.error()));
  return copied;
}

Status write_snapshot(const Home& home, const HeldCluster& cluster, Saved& saved) {
  Snapshot& snapshot = saved.snapshot;
  KLOG_TRY(PosixDisk{}.create_directory(snapshot.path));
  KLOG_TRY(cluster.is_running ? copy_paused_brokers(home, cluster, saved)
                              : copy_brokers(cluster.layout, snapshot.path));
  Status synced;
  walk_files(snapshot.path, [&](const std::string& path, const FileFacts& facts) {
    if (!facts.is_directory) snapshot.bytes += static_cast<std::int64_t>(facts.size);
    const Result<Descriptor> file = open_path(path, O_RDONLY);
    if (!file || ::fsync(file->get()) != 0) synced = system_failure("sync " + path);
  });
  KLOG_TRY(synced);
  KLOG_TRY(save_sealed(snapshot.path + "/snapshot", snapshot_heading, protocol::encode_own(snapshot)));
  return PosixDisk{}.sync_directory(cluster.layout.snapshots());
}

Status stage_data(const Layout& layout, const Snapshot& snapshot) {
  for (const NodeId id : layout.ids()) {
    KLOG_TRY(mend_folder(layout, id));
    KLOG_TRY(copy_data(fmt::format("{}/{}", snapshot.path, id), layout.staging_of(id)));
  }
  const std::string remote = snapshot.path + "/remote";
  return path_exists(remote) ? copy_data(remote, layout.remote_staging()) : PosixDisk{}.remove(layout.remote_staging());
}

Status replace_data(const Home& home, const HeldCluster& cluster) {
  const Layout& layout = cluster.layout;
  if (cluster.is_running) {
    KLOG_TRY(kill_brokers(home, layout.ids()));
    KLOG_TRY(heal_brokers(home, layout.ids()));
  }
  PosixDisk disk;
  const auto locks = KLOG_TRY(lock_data(layout));
  for (const NodeId id : layout.ids()) {
    KLOG_TRY(disk.remove(layout.unsynced_of(id)));
    KLOG_TRY(disk.remove(layout.data_of(id)));
    KLOG_TRY(disk.rename(layout.staging_of(id), layout.data_of(id)));
  }
  KLOG_TRY(disk.remove(layout.remote()));
  return path_exists(layout.remote_staging()) ? disk.rename(layout.remote_staging(), layout.remote())
                                              : disk.create_directory(layout.remote());
}

// In a running cluster, it leaves the brokers starting.
Status install_snapshot(const Home& home, const HeldCluster& cluster, const Snapshot& snapshot) {
  // Everything is copied before anything is touched.
  const Status staged = stage_data(cluster.layout, snapshot);
  const Uninterrupted uninterrupted;
  const Status replaced = staged ? replace_data(home, cluster) : staged;
  for (const NodeId id : cluster.layout.ids()) std::ignore = PosixDisk{}.remove(cluster.layout.staging_of(id));
  std::ignore = PosixDisk{}.remove(cluster.layout.remote_staging());
  KLOG_TRY(replaced);
  if (cluster.is_running) KLOG_TRY(spawn_brokers(home, cluster.layout.ids()));
  return {};
}

}  // namespace

Result<Snapshots> list_snapshots(const Home& home) {
  const Layout layout = KLOG_TRY(home.stored_layout());
  return read_snapshots(layout);
}

Result<Saved> save_snapshot(const Home& home, const std::string& name) {
  if (name.empty() || name.size() > max_snapshot_name || !is_utf8(name)) {
    return fail(ErrorCode::invalid_usage, fmt::format("{} cannot name a snapshot", quote(name)),
                fmt::format("use 1 to {} bytes of UTF-8", max_snapshot_name));
  }
  const HeldCluster cluster = KLOG_TRY(hold_cluster(home));
  const auto folders = KLOG_TRY(snapshot_folders(cluster.layout));
  Saved saved;
  saved.snapshot = {
      .name = name,
      .saved = posix::wall_time(),
      .path = fmt::format("{}/{}", cluster.layout.snapshots(), folders.empty() ? 1 : folders.rbegin()->first + 1)};
  const Status written = write_snapshot(home, cluster, saved);
  // One that looks whole but is not known to be on disk must not replace its namesake.
  if (!written && !delete_snapshot(saved.snapshot.path)) return fail(written.error());
  const Status pruned = prune_snapshots(cluster.layout);
  KLOG_TRY(written);
  if (cluster.layout.settings.contains("remote.storage.url"))
    saved.warnings.emplace_back("it leaves out the records at remote.storage.url, which the cluster may yet delete");
  if (!pruned) saved.warnings.push_back(pruned.error().message());
  if (cluster.awake.empty()) return saved;
  if (const Result<Ready> ready = await_ready(home, cluster.awake); !ready)
    saved.warnings.push_back(fmt::format("the cluster is not ready: {}", ready.error()));
  return saved;
}

Result<Restored> restore_snapshot(const Home& home, const std::string& name) {
  const HeldCluster cluster = KLOG_TRY(hold_cluster(home));
  const Snapshots found = KLOG_TRY(read_snapshots(cluster.layout));
  const auto snapshot = std::ranges::find(found.all, name, &Snapshot::name);
  if (snapshot == found.all.end()) {
    return fail(ErrorCode::not_found,
                fmt::format("dev cluster '{}' has no snapshot named {}", home.name(), quote(name)),
                fmt::format("see '{}'", home.command("snapshot list")));
  }
  KLOG_TRY(install_snapshot(home, cluster, *snapshot));
  if (!cluster.is_running) return Restored{.snapshot = *snapshot};
  Ready ready = KLOG_TRY(await_ready(home, cluster.layout.ids()));
  return Restored{.snapshot = *snapshot, .is_running = true, .warnings = std::move(ready.warnings)};
}

}  // namespace klog::devcluster
