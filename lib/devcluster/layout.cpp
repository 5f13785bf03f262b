#include "devcluster/layout.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include "config/endpoints.h"
#include "devcluster/sealed_file.h"
#include "devcluster/secrets.h"
#include "devcluster/system.h"
#include "protocol/codec.h"
#include "runtime/posix_disk.h"

namespace klog::devcluster {
namespace {

constexpr std::string_view state_heading = "klog dev-cluster 1\n";

std::string state_path(const std::string& directory) { return directory + "/dev-cluster.state"; }

std::string voters_of(const Layout& layout) {
  std::vector<std::string> voters;
  for (const NodeId id : layout.ids()) {
    if (layout.votes(id)) voters.push_back(fmt::format("{}@{}", id, layout.peer_listener_of(id)));
  }
  return fmt::format("{}", fmt::join(voters, ","));
}

Status write_folder(const Layout& layout, NodeId id) {
  KLOG_TRY(PosixDisk{}.create_directory(layout.folder_of(id)));
  config::Properties properties = layout.properties_of(id);
  KLOG_TRY(add_first_user(layout, properties));
  return write_file(layout.config_of(id),
                    "# 'klog dev-cluster up' writes this file anew; --set makes a change that lasts.\n" +
                        config::format_properties(properties));
}

}  // namespace

std::vector<NodeId> Layout::ids() const {
  std::vector<NodeId> all;
  for (int id = 1; id <= size(); ++id) all.push_back(NodeId{id});
  return all;
}

Status Layout::check_has(NodeId id) const {
  if (raw(id) >= 1 && raw(id) <= size()) return {};
  return fail(ErrorCode::invalid_usage, fmt::format("the dev cluster has no broker {}", id),
              size() == 1 ? "its only broker is 1" : fmt::format("its brokers are 1 to {}", size()));
}

Address Layout::listener_of(NodeId id) const {
  return {listen_host, ports[static_cast<std::size_t>(raw(id) - 1)].client};
}
Address Layout::peer_listener_of(NodeId id) const {
  return {"127.0.0.1", ports[static_cast<std::size_t>(raw(id) - 1)].peer};
}
Address Layout::http_listener_of(NodeId id) const {
  return {"127.0.0.1", ports[static_cast<std::size_t>(raw(id) - 1)].http};
}

Address Layout::address_of(NodeId id) const {
  Address address = listener_of(id);
  if (config::is_wildcard(address.host)) address.host = address.host == "::" ? "::1" : "127.0.0.1";
  return address;
}

std::vector<Address> Layout::bootstrap() const {
  std::vector<Address> addresses;
  for (const NodeId id : ids()) addresses.push_back(address_of(id));
  return addresses;
}

config::Properties Layout::properties_of(NodeId id) const {
  config::Properties properties = settings;
  properties.insert({
      {"node.id", fmt::format("{}", id)},
      {"process.roles", votes(id) ? "broker,controller" : "broker"},
      {"listeners", fmt::format("{}://{},CONTROLLER://{}", protocol(), listener_of(id), peer_listener_of(id))},
      {"http.listener", http_listener_of(id).to_string()},
      {"controller.listener.names", "CONTROLLER"},
      {"controller.quorum.voters", voters_of(*this)},
      {"log.dirs", data_of(id)},
      {"remote.storage.url", "file://" + remote()},
      {"auto.create.topics.enable", "true"},
      {"default.replication.factor", std::to_string(std::min(size(), 3))},
      {"min.insync.replicas", size() >= 3 ? "2" : "1"},
      {"offsets.topic.replication.factor", std::to_string(std::min(size(), 3))},
      {"offsets.topic.num.partitions", "3"},
      {"transaction.state.log.replication.factor", std::to_string(std::min(size(), 3))},
      {"transaction.state.log.min.isr", size() >= 3 ? "2" : "1"},
      {"transaction.state.log.num.partitions", "3"},
      {"log.retention.check.interval.ms", "5000"},
      {"group.initial.rebalance.delay.ms", "0"},
  });
  if (!advertised_host.empty()) {
    properties["advertised.listeners"] =
        fmt::format("{}://{}", protocol(), Address{advertised_host, listener_of(id).port});
  }
  add_security(*this, properties);
  return properties;
}

Result<std::optional<Layout>> load_layout(const std::string& directory) {
  const std::string path = state_path(directory);
  if (!path_exists(path)) return std::nullopt;
  const Bytes body = KLOG_TRY(load_sealed(path, state_heading));
  auto layout = protocol::decode_own<Layout>(body);
  if (!layout || layout->ports.empty()) {
    return fail(ErrorCode::corrupt_message, fmt::format("{} is damaged, or comes from a later release", path),
                "pass another --dir, or delete that file and the numbered folders beside it");
  }
  layout->directory = directory;  // It may have been moved or copied.
  return *std::move(layout);
}

Status save_layout(const Layout& layout) {
  KLOG_TRY(save_sealed(state_path(layout.directory), state_heading, protocol::encode_own(layout)));
  KLOG_TRY(make_secrets(layout));
  for (const NodeId id : layout.ids()) KLOG_TRY(write_folder(layout, id));
  return PosixDisk{}.create_directory(layout.remote());
}

Status mend_folder(const Layout& layout, NodeId id) {
  // Without the state beside it, no `down --wipe` would delete the folder.
  if (path_exists(layout.config_of(id)) || !path_exists(state_path(layout.directory))) return {};
  return write_folder(layout, id);
}

Result<std::vector<std::unique_ptr<DirectoryLock>>> lock_data(const Layout& layout) {
  PosixDisk disk;
  std::vector<std::unique_ptr<DirectoryLock>> locks;
  for (const NodeId id : layout.ids()) {
    auto lock = disk.lock(layout.data_of(id));
    if (!lock && lock.error().code == ErrorCode::in_use) return fail(lock.error());
    if (lock) locks.push_back(*std::move(lock));
  }
  return locks;
}

Status wipe(const Layout& layout) {
  PosixDisk disk;
  const auto locks = KLOG_TRY(lock_data(layout));
  for (const NodeId id : layout.ids()) {
    for (const std::string& path :
         {layout.data_of(id), layout.unsynced_of(id), layout.staging_of(id), layout.config_of(id), layout.log_of(id),
          layout.events_of(id), layout.events_of(id) + ".old"})
      KLOG_TRY(disk.remove(path));
    ::rmdir(layout.folder_of(id).c_str());
  }
  for (const std::string& path : {layout.remote(), layout.remote_staging(), layout.seeding_note(), layout.snapshots(),
                                  layout.secrets(), layout.events(), layout.events() + ".old", layout.console_log()})
    KLOG_TRY(disk.remove(path));
  KLOG_TRY(disk.remove(state_path(layout.directory)));
  KLOG_TRY(disk.remove(layout.directory + "/dev-cluster.lock"));
  if (layout.made_directory) ::rmdir(layout.directory.c_str());
  return {};
}

}  // namespace klog::devcluster
