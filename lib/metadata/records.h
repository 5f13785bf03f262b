// What the metadata log holds. Every release must read what an earlier one wrote: a new field takes a Tag, and a new
// record goes at the end of `Record`.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/address.h"
#include "base/bytes.h"
#include "base/ids.h"
#include "base/uuid.h"
#include "metadata/tier.h"
#include "security/acls.h"
#include "security/credential.h"

namespace klog::metadata {

using Nodes = std::vector<NodeId>;
// The settings that a topic or a broker overrides, by Kafka's names.
using Configs = std::map<std::string, std::string, std::less<>>;

// A partition as nodes name it: a topic that is deleted and created again has other partitions.
struct PartitionKey {
  TopicId topic;
  PartitionId partition{};

  auto operator<=>(const PartitionKey&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("topic", self.topic);
    visit("partition", self.partition);
  }
};

// Where clients reach a broker.
struct Endpoint {
  std::string listener;  // Such as "PLAINTEXT".
  Address address;

  bool operator==(const Endpoint&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("listener", self.listener);
    visit("address", self.address);
  }
};

// The latest run of a broker.
struct Broker {
  NodeId id{};
  BrokerEpoch epoch{};
  Uuid incarnation;
  Uuid directory;
  std::optional<std::string> rack;
  std::vector<Endpoint> endpoints;
  Address peer_address;
  std::int32_t min_insync_replicas = 1;  // What it applies to topics that do not say.
  bool fenced = true;                    // Dead, silent or still starting: it leads nothing, and clients do not see it.
  bool stopping = false;                 // It keeps only the partitions that nobody else can lead.

  // Whether it may become a leader or join an ISR.
  bool active() const { return !fenced && !stopping; }

  bool operator==(const Broker&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("id", self.id);
    visit("epoch", self.epoch);
    visit("incarnation", self.incarnation);
    visit("directory", self.directory);
    visit("rack", self.rack);
    visit("endpoints", self.endpoints);
    visit("peer_address", self.peer_address);
    visit("min_insync_replicas", self.min_insync_replicas);
    visit("fenced", self.fenced);
    visit("stopping", self.stopping);
  }
};

struct Partition {
  Nodes replicas;          // The first is the preferred leader.
  Nodes adding, removing;  // Among `replicas`, during a reassignment.
  Nodes isr;               // Holds the leader, and is empty without one.
  Nodes eligible;          // Left the ISR, but the high watermark has stood still since: they may still lead.
  Nodes last_known;        // Would be eligible, had they not restarted uncleanly.
  std::optional<NodeId> leader;
  Epoch leader_epoch{};  // Rises whenever `leader` changes, also to none.
  PartitionEpoch epoch{};
  Nodes origin;  // During a reassignment, what `replicas` was before it. Else empty.

  bool is_moving() const { return !origin.empty(); }
  // Replicas that are being added do not count, so that a move never takes a partition below its min.insync.replicas.
  std::ptrdiff_t replication_factor() const { return std::ssize(replicas) - std::ssize(adding); }
  // How many there will be when the move, if any, is done.
  std::size_t target_size() const { return replicas.size() - removing.size(); }

  bool operator==(const Partition&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("replicas", self.replicas);
    visit("adding", self.adding);
    visit("removing", self.removing);
    visit("isr", self.isr);
    visit("eligible", self.eligible);
    visit("last_known", self.last_known);
    visit("leader", self.leader);
    visit("leader_epoch", self.leader_epoch);
    visit("epoch", self.epoch);
    visit("origin", self.origin, protocol::Tag{0});
  }
};

struct Topic {
  TopicId id;
  std::string name;
  Configs configs;
  std::vector<Partition> partitions;  // By PartitionId.

  // Null if there is no such partition.
  const Partition* partition(PartitionId index) const {
    const auto at = static_cast<std::size_t>(raw(index));
    return at < partitions.size() ? &partitions[at] : nullptr;
  }

  bool operator==(const Topic&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("id", self.id);
    visit("name", self.name);
    visit("configs", self.configs);
    visit("partitions", self.partitions);
  }
};

// Replaces any earlier run of the broker.
struct BrokerRegistered {
  Broker broker;

  static void fields(auto& self, auto& visit) { visit("broker", self.broker); }
};

struct BrokerChanged {
  NodeId id{};
  BrokerEpoch epoch{};
  bool fenced = false;
  bool stopping = false;

  static void fields(auto& self, auto& visit) {
    visit("id", self.id);
    visit("epoch", self.epoch);
    visit("fenced", self.fenced);
    visit("stopping", self.stopping);
  }
};

struct TopicCreated {
  Topic topic;

  static void fields(auto& self, auto& visit) { visit("topic", self.topic); }
};

struct TopicGrown {
  TopicId id;
  std::vector<Partition> added;

  static void fields(auto& self, auto& visit) {
    visit("id", self.id);
    visit("added", self.added);
  }
};

struct TopicRemoved {
  TopicId id;

  static void fields(auto& self, auto& visit) { visit("id", self.id); }
};

struct PartitionChanged {
  PartitionKey key;
  Partition state;

  static void fields(auto& self, auto& visit) {
    visit("key", self.key);
    visit("state", self.state);
  }
};

// All ids below `next` are taken.
struct ProducerIdsAllocated {
  ProducerId next{};

  static void fields(auto& self, auto& visit) { visit("next", self.next); }
};

// Replaces all that a topic overrides.
struct TopicConfigured {
  TopicId id;
  Configs configs;

  static void fields(auto& self, auto& visit) {
    visit("id", self.id);
    visit("configs", self.configs);
  }
};

// Replaces all that was set for one broker while it ran, or without an id for every broker. It outlasts their runs.
struct BrokerConfigured {
  std::optional<NodeId> id;
  Configs configs;

  static void fields(auto& self, auto& visit) {
    visit("id", self.id);
    visit("configs", self.configs);
  }
};

// The segments that end by `start` go, and then others are added.
struct TierChanged {
  PartitionKey key;
  Revision revision{};
  Epoch leader_epoch = none_of<Epoch>;
  Offset start{};
  std::vector<RemoteSegment> added;
  Offset forsaken{};  // It never falls.

  static void fields(auto& self, auto& visit) {
    visit("key", self.key);
    visit("revision", self.revision);
    visit("leader_epoch", self.leader_epoch);
    visit("start", self.start);
    visit("added", self.added);
    visit("forsaken", self.forsaken);
  }
};

// For a snapshot, since the tier with the last revision may have been deleted.
struct RevisionsUsed {
  Revision last{};

  static void fields(auto& self, auto& visit) { visit("last", self.last); }
};

// It has no replicas. Its epoch is kept, so that a later broker of that id never repeats one.
struct BrokerRemoved {
  NodeId id{};
  BrokerEpoch epoch{};

  static void fields(auto& self, auto& visit) {
    visit("id", self.id);
    visit("epoch", self.epoch);
  }
};

struct AclsChanged {
  std::vector<security::Acl> added, removed;

  static void fields(auto& self, auto& visit) {
    visit("added", self.added);
    visit("removed", self.removed);
  }
};

// Replaces all of a user's credentials. One without any is no more.
struct UserChanged {
  std::string name;
  std::vector<security::Credential> credentials;

  static void fields(auto& self, auto& visit) {
    visit("name", self.name);
    visit("credentials", self.credentials);
  }
};

using Record = std::variant<BrokerRegistered, BrokerChanged, TopicCreated, TopicGrown, TopicRemoved, PartitionChanged,
                            ProducerIdsAllocated, TopicConfigured, BrokerConfigured, TierChanged, RevisionsUsed,
                            BrokerRemoved, AclsChanged, UserChanged>;
// One entry of the Raft log, which takes effect as a whole; or a snapshot, which builds an image from nothing.
using Records = std::vector<Record>;

Bytes encode(const Records& records);
Result<Records> decode(Bytes bytes);

bool contains(const Nodes& nodes, NodeId node);

}  // namespace klog::metadata
