// What several of Kafka's messages share.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

enum class IsolationLevel : std::int8_t { read_uncommitted = 0, read_committed = 1 };

enum class ScramMechanism : std::int8_t { unknown = 0, sha256 = 1, sha512 = 2 };

enum class ResourceType : std::int8_t {
  unknown = 0,
  topic = 2,
  broker = 4,
  broker_logger = 8,
  client_metrics = 16,
  group = 32
};
enum class ConfigType : std::int8_t {
  unknown,
  boolean,
  string,
  int32,
  int16,
  int64,
  float64,
  list,
  class_name,
  password
};

// Where a setting's value comes from.
enum class ConfigSource : std::int8_t {
  not_given = -1,
  unknown = 0,
  dynamic_topic = 1,
  dynamic_broker = 2,
  dynamic_default_broker = 3,
  static_broker = 4,
  default_value = 5,
};

// In place of a bit set of ACL operations that the request did not ask for.
inline constexpr std::int32_t operations_omitted = std::numeric_limits<std::int32_t>::min();

// Sent with NOT_LEADER_OR_FOLLOWER and FENCED_LEADER_EPOCH, to save the client a Metadata request.
struct CurrentLeader {
  NodeId leader_id = none_of<NodeId>;
  Epoch leader_epoch = none_of<Epoch>;

  static void fields(auto& self, auto& visit) {
    visit("leader_id", self.leader_id);
    visit("leader_epoch", self.leader_epoch);
  }
};

// Where to find a CurrentLeader.
struct NodeEndpoint {
  NodeId node_id{};
  std::string host;
  std::int32_t port = 0;
  std::optional<std::string> rack;

  static void fields(auto& self, auto& visit) {
    visit("node_id", self.node_id);
    visit("host", self.host);
    visit("port", self.port);
    visit("rack", self.rack);
  }
};

}  // namespace klog::protocol
