// What a dev cluster is made of, and its directory:
//
//   dev-cluster.state      the Layout
//   dev-cluster.lock       held while the cluster runs or is changed
//   dev-cluster.remote/    the store of tiered topics, and with .restoring its next content
//   dev-cluster.seeding    the topic that --seed is loading, while it does
//   dev-cluster.snapshots/ see snapshots.h
//   dev-cluster.secrets/   see secrets.h
//   dev-cluster.events     what the supervisor did; see event_files.h
//   dev-cluster.console    what the console's last run printed
//   ID/server.properties   a broker's settings, written again by every `up`
//   ID/broker.log          what it printed, over all its runs
//   ID/events              its account of events
//   ID/data/               its log.dirs
//   ID/unsynced/           what a power cut would take back, while the cluster runs
//   ID/restoring/          its next data, while a snapshot is being restored
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/ids.h"
#include "config/properties.h"
#include "protocol/fields.h"
#include "runtime/disk.h"

namespace klog::devcluster {

struct Layout {
  struct Ports {
    std::uint16_t client = 0, peer = 0, http = 0;

    static void fields(auto& self, auto& visit) {
      visit("client", self.client);
      visit("peer", self.peer);
      visit("http", self.http, protocol::Tag{0});
    }
  };

  std::string directory;        // Absolute.
  bool made_directory = false;  // Otherwise it was there before, and a wipe leaves it.
  std::string listen_host = "127.0.0.1";
  std::string advertised_host;  // Empty to tell each client the host by which it arrived.
  bool has_free_ports = false;  // The client ports are of our choice, not the user's.
  std::vector<Ports> ports;     // Of brokers 1 to N.
  config::Properties settings;  // What the user set, for every broker.
  bool tls = false, sasl = false;
  std::uint16_t console_port = 0;  // It changes only if another program has taken it.

  static void fields(auto& self, auto& visit) {
    visit("directory", self.directory);
    visit("made_directory", self.made_directory);
    visit("listen_host", self.listen_host);
    visit("advertised_host", self.advertised_host);
    visit("has_free_ports", self.has_free_ports);
    visit("ports", self.ports);
    visit("settings", self.settings);
    visit("tls", self.tls, protocol::Tag{0});
    visit("sasl", self.sasl, protocol::Tag{1});
    visit("console_port", self.console_port, protocol::Tag{2});
  }

  int size() const { return static_cast<int>(ports.size()); }
  std::vector<NodeId> ids() const;
  // Fails with `invalid_usage`.
  Status check_has(NodeId id) const;
  // The first 1, 3 or 5 brokers vote.
  int voter_count() const { return size() >= 5 ? 5 : size() >= 3 ? 3 : 1; }
  bool votes(NodeId id) const { return raw(id) <= voter_count(); }

  Address listener_of(NodeId id) const;
  Address peer_listener_of(NodeId id) const;
  Address http_listener_of(NodeId id) const;
  Address console_listener() const { return {"127.0.0.1", console_port}; }
  // Where a client on this machine connects.
  Address address_of(NodeId id) const;
  std::vector<Address> bootstrap() const;
  bool is_secured() const { return tls || sasl; }
  std::string_view protocol() const {
    return sasl ? (tls ? "SASL_SSL" : "SASL_PLAINTEXT") : (tls ? "SSL" : "PLAINTEXT");
  }

  std::string seeding_note() const { return directory + "/dev-cluster.seeding"; }
  std::string snapshots() const { return directory + "/dev-cluster.snapshots"; }
  std::string secrets() const { return directory + "/dev-cluster.secrets"; }
  std::string events() const { return directory + "/dev-cluster.events"; }
  std::string console_log() const { return directory + "/dev-cluster.console"; }
  std::string remote() const { return directory + "/dev-cluster.remote"; }
  std::string remote_staging() const { return remote() + ".restoring"; }
  std::string folder_of(NodeId id) const { return fmt::format("{}/{}", directory, id); }
  std::string config_of(NodeId id) const { return folder_of(id) + "/server.properties"; }
  std::string log_of(NodeId id) const { return folder_of(id) + "/broker.log"; }
  std::string events_of(NodeId id) const { return folder_of(id) + "/events"; }
  std::string data_of(NodeId id) const { return folder_of(id) + "/data"; }
  std::string unsynced_of(NodeId id) const { return folder_of(id) + "/unsynced"; }
  std::string staging_of(NodeId id) const { return folder_of(id) + "/restoring"; }
  config::Properties properties_of(NodeId id) const;
};

// Nothing if `directory` holds no dev cluster.
Result<std::optional<Layout>> load_layout(const std::string& directory);
// Also writes each broker's server.properties. The caller holds the directory's lock, here and below.
Status save_layout(const Layout& layout);
// Makes the broker's folder and server.properties again if they were deleted.
Status mend_folder(const Layout& layout, NodeId id);
// Fails with `in_use` if a broker, perhaps one that was started by hand, is using its data.
Result<std::vector<std::unique_ptr<DirectoryLock>>> lock_data(const Layout& layout);
// Deletes the files above and nothing else, then the folders that we made and that are empty.
Status wipe(const Layout& layout);

}  // namespace klog::devcluster
