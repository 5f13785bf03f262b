#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/ids.h"
#include "base/logger.h"
#include "base/tls_settings.h"
#include "config/group_config.h"
#include "config/tiering_config.h"
#include "config/topic_config.h"
#include "config/transaction_config.h"

namespace klog::config {

// What a listener asks of those who connect.
struct ListenerSecurity {
  std::optional<TlsSettings> tls;
  std::string principal_rules;
  std::vector<std::string> sasl_mechanisms;  // Empty if nobody logs in.

  bool authenticates() const {
    return !sasl_mechanisms.empty() || (tls && tls->client_auth == TlsSettings::ClientAuth::required);
  }
};

// Where Kafka clients connect.
struct ClientListener {
  std::string name;  // In upper case.
  Address bind;
  // An empty host stands for the one by which each client arrived, and port 0 for the port that was bound.
  Address advertised;
  ListenerSecurity security;
};

// A node's settings. The *_settings.cpp files name and describe each.
struct BrokerConfig {
  BrokerConfig();  // Kafka's defaults; parse() also fills in the listeners and voters.

  // With no properties at all, this is a one-node cluster on loopback. A misspelt name, a bad value or settings that
  // contradict each other are `invalid_config`.
  static Result<BrokerConfig> parse(const Properties& properties);

  // The value of a setting of the table, given or default.
  std::string_view text_of(std::string_view name) const;

  Properties given;                   // What was set, under the names of the settings table.
  std::vector<std::string> warnings;  // A sentence for each setting that was accepted but does nothing.

  NodeId node_id{};
  bool is_broker = true;
  bool is_controller = true;
  std::string data_directory;
  std::string rack;  // Empty if none.
  LogLevel log_level{};
  LogFormat log_format{};
  std::optional<Address> http_listener;

  std::vector<ClientListener> listeners;
  std::string peer_listener_name;
  Address peer_listener;  // Port 0 takes a free one.
  std::optional<Address> advertised_peer;
  // Holds this node if and only if it is a controller. A lone voter's port may be 0, since nobody dials it.
  std::map<NodeId, Address> voters;

  // Security.
  std::optional<TlsSettings> peer_tls;
  std::string peer_secret_file;
  Duration failed_login_delay{};
  bool has_authorizer = false;
  bool allows_unguarded{};
  std::set<std::string, std::less<>> super_users;
  Properties listeners_own;  // listener.name.NAME.SETTING, with the name in lower case.

  // Clients.
  std::int32_t network_threads{};
  std::int64_t max_request_bytes{};
  std::int64_t queued_request_bytes{};
  std::int64_t max_connections{};
  Duration connection_idle_time{};
  std::int64_t fetch_max_bytes{};
  std::int32_t max_described_partitions{};

  // Topics.
  bool auto_create_topics{};
  bool delete_topics{};
  std::int32_t default_partitions{};
  std::int32_t default_replicas{};
  TopicConfig topic_defaults;

  // Logs.
  Duration checkpoint_interval{};
  Duration high_watermark_interval{};
  Duration producer_expiry{};
  Duration retention_check_interval{};
  Duration cleaner_backoff{};
  std::int64_t cleaner_buffer_bytes{};
  Duration scrub_interval{};
  std::int64_t scrub_bytes_per_second{};
  std::int64_t min_free_bytes{};

  GroupConfig groups;
  TransactionConfig transactions;
  TieringConfig tiering;

  // Replication.
  Duration replica_lag_time{};
  std::int64_t replica_fetch_bytes{};
  std::int64_t replica_fetch_response_bytes{};

  // The controller.
  Duration heartbeat_interval{};
  Duration session_timeout{};
  bool controlled_shutdown{};
  bool auto_leader_rebalance{};
  Duration leader_rebalance_interval{};

  // Raft.
  Duration quorum_silence_timeout{};   // How long a leader or a majority may be silent.
  Duration quorum_election_timeout{};  // How long an election may take before it is tried again.
  std::int64_t snapshot_interval_bytes{};
};

}  // namespace klog::config
