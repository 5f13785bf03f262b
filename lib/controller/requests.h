// What a broker asks of the active controller, through ControlPlane::call(). Results come in the order of the request's
// items, and `error` is empty where an item succeeded. These go between nodes, so a new field takes a Tag.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "metadata/records.h"

namespace klog::controller {

// Leaders ask for new ISRs.
//
// Any response settles every proposal in it, and every earlier try of the same proposal: none can commit later. An
// error does not say that an earlier try failed, so do not undo anything: drop the proposal, and take the ISR from
// `state` or from the image. A failed call settles nothing: keep the proposal, and call again.
struct AlterPartitions {
  struct Member {
    NodeId id{};
    BrokerEpoch epoch{};  // From the fetch that showed it to be in sync. Checked only for members that join.

    static void fields(auto& self, auto& visit) {
      visit("id", self.id);
      visit("epoch", self.epoch);
    }
  };
  struct Proposal {
    metadata::PartitionKey key;
    Epoch leader_epoch{};
    PartitionEpoch partition_epoch{};
    std::vector<Member> isr;  // With the leader.

    static void fields(auto& self, auto& visit) {
      visit("key", self.key);
      visit("leader_epoch", self.leader_epoch);
      visit("partition_epoch", self.partition_epoch);
      visit("isr", self.isr);
    }
  };
  struct Outcome {
    metadata::PartitionKey key;
    std::optional<Error> error;
    std::optional<metadata::Partition> state;  // Afterwards; empty if the partition does not exist.

    static void fields(auto& self, auto& visit) {
      visit("key", self.key);
      visit("error", self.error);
      visit("state", self.state);
    }
  };
  struct Response {
    std::vector<Outcome> partitions;

    static void fields(auto& self, auto& visit) { visit("partitions", self.partitions); }
  };

  NodeId broker{};  // These two are filled in by call().
  BrokerEpoch broker_epoch{};
  std::vector<Proposal> partitions;

  static void fields(auto& self, auto& visit) {
    visit("broker", self.broker);
    visit("broker_epoch", self.broker_epoch);
    visit("partitions", self.partitions);
  }
};

// A block of ids that no other call ever gets.
struct AllocateProducerIds {
  struct Response {
    ProducerId first{};
    std::int32_t count = 0;

    static void fields(auto& self, auto& visit) {
      visit("first", self.first);
      visit("count", self.count);
    }
  };

  static void fields(auto&, auto&) {}
};

// How creating, growing or deleting one topic went.
struct TopicOutcome {
  std::string name;
  TopicId id;
  std::optional<Error> error;
  std::int32_t partitions = -1;  // After creating or growing.
  std::int16_t replication_factor = -1;

  static void fields(auto& self, auto& visit) {
    visit("name", self.name);
    visit("id", self.id);
    visit("error", self.error);
    visit("partitions", self.partitions);
    visit("replication_factor", self.replication_factor);
  }
};

struct TopicsResponse {
  std::vector<TopicOutcome> topics;

  static void fields(auto& self, auto& visit) { visit("topics", self.topics); }
};

struct CreateTopics {
  using Response = TopicsResponse;
  struct Assignment {
    PartitionId partition{};
    metadata::Nodes replicas;

    static void fields(auto& self, auto& visit) {
      visit("partition", self.partition);
      visit("replicas", self.replicas);
    }
  };
  struct Topic {
    std::string name;
    std::int32_t partitions = -1;          // -1: num.partitions, or as many as are assigned.
    std::int16_t replication_factor = -1;  // -1: default.replication.factor, or as assigned.
    std::vector<Assignment> assignments;
    metadata::Configs configs;
    TopicId id;  // Picked by call(), so that a second try recognises the work of the first.

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("partitions", self.partitions);
      visit("replication_factor", self.replication_factor);
      visit("assignments", self.assignments);
      visit("configs", self.configs);
      visit("id", self.id);
    }
  };

  std::vector<Topic> topics;
  bool validate_only = false;

  static void fields(auto& self, auto& visit) {
    visit("topics", self.topics);
    visit("validate_only", self.validate_only);
  }
};

struct CreatePartitions {
  using Response = TopicsResponse;
  struct Topic {
    std::string name;
    std::int32_t count = 0;                                   // The new total.
    std::optional<std::vector<metadata::Nodes>> assignments;  // For the new partitions.

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("count", self.count);
      visit("assignments", self.assignments);
    }
  };

  std::vector<Topic> topics;
  bool validate_only = false;
  bool retried = false;  // Set by call() once an earlier try may have committed: finding the work done is a success.

  static void fields(auto& self, auto& visit) {
    visit("topics", self.topics);
    visit("validate_only", self.validate_only);
    visit("retried", self.retried);
  }
};

struct DeleteTopics {
  using Response = TopicsResponse;
  // One of the two.
  struct Topic {
    std::optional<std::string> name;
    TopicId id;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("id", self.id);
    }
  };

  std::vector<Topic> topics;
  bool retried = false;  // As in CreatePartitions.

  static void fields(auto& self, auto& visit) {
    visit("topics", self.topics);
    visit("retried", self.retried);
  }
};

struct ElectLeaders {
  struct Topic {
    std::string name;
    std::vector<PartitionId> partitions;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("partitions", self.partitions);
    }
  };
  struct Outcome {
    PartitionId partition{};
    std::optional<Error> error;

    static void fields(auto& self, auto& visit) {
      visit("partition", self.partition);
      visit("error", self.error);
    }
  };
  struct TopicOutcomes {
    std::string name;
    std::vector<Outcome> partitions;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("partitions", self.partitions);
    }
  };
  struct Response {
    std::vector<TopicOutcomes> topics;

    static void fields(auto& self, auto& visit) { visit("topics", self.topics); }
  };

  bool unclean = false;                      // Any live replica where there is no leader; else the preferred ones.
  std::optional<std::vector<Topic>> topics;  // Without a list: every partition that needs the election.

  static void fields(auto& self, auto& visit) {
    visit("unclean", self.unclean);
    visit("topics", self.topics);
  }
};

struct DescribeQuorum {
  struct Replica {
    NodeId id{};
    Uuid directory;
    Offset end_offset = none_of<Offset>;
    Timestamp last_heard = none_of<Timestamp>;
    Timestamp last_caught_up = none_of<Timestamp>;
    std::optional<Address> address;  // Of voters.

    static void fields(auto& self, auto& visit) {
      visit("id", self.id);
      visit("directory", self.directory);
      visit("end_offset", self.end_offset);
      visit("last_heard", self.last_heard);
      visit("last_caught_up", self.last_caught_up);
      visit("address", self.address);
    }
  };
  struct Response {
    NodeId leader{};
    Epoch leader_epoch{};
    Offset high_watermark{};
    std::vector<Replica> voters, observers;

    static void fields(auto& self, auto& visit) {
      visit("leader", self.leader);
      visit("leader_epoch", self.leader_epoch);
      visit("high_watermark", self.high_watermark);
      visit("voters", self.voters);
      visit("observers", self.observers);
    }
  };

  static void fields(auto&, auto&) {}
};

// Each resource changes as a whole or not at all.
struct AlterSettings {
  enum class Scope : std::int8_t { topic, broker, cluster };
  // Numbered as in IncrementalAlterConfigs. The last two are for lists.
  enum class Verb : std::int8_t { set, remove, append, subtract };
  struct Edit {
    std::string name;
    Verb verb{};
    std::string value;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("verb", self.verb);
      visit("value", self.value);
    }
  };
  struct Resource {
    Scope scope{};
    std::string topic;  // For Scope::topic.
    NodeId broker{};    // For Scope::broker.
    std::vector<Edit> edits;

    static void fields(auto& self, auto& visit) {
      visit("scope", self.scope);
      visit("topic", self.topic);
      visit("broker", self.broker);
      visit("edits", self.edits);
    }
  };
  struct Outcome {
    std::optional<Error> error;

    static void fields(auto& self, auto& visit) { visit("error", self.error); }
  };
  struct Response {
    std::vector<Outcome> resources;

    static void fields(auto& self, auto& visit) { visit("resources", self.resources); }
  };

  std::vector<Resource> resources;
  bool replace = false;  // What the edits do not set is removed.
  bool validate_only = false;

  static void fields(auto& self, auto& visit) {
    visit("resources", self.resources);
    visit("replace", self.replace);
    visit("validate_only", self.validate_only);
  }
};

// A replica has found damage in its files, and asks to be counted on no longer.
struct DisownReplica {
  enum class Verdict : std::int8_t {
    needed,     // No other replica can take its place.
    released,   // Another has all that is committed, and leads in a new epoch. This one may start afresh.
    outranked,  // It may start afresh too, but the others may lack records that only it had.
  };
  struct Response {
    Verdict verdict = Verdict::needed;

    static void fields(auto& self, auto& visit) { visit("verdict", self.verdict); }
  };

  NodeId broker{};
  metadata::PartitionKey key;
  bool can_serve = true;  // If not, no follower could ever catch up with it.
  bool salvages = false;  // If it is needed, it will drop what is damaged, and wants a new epoch for that.

  static void fields(auto& self, auto& visit) {
    visit("broker", self.broker);
    visit("key", self.key);
    visit("can_serve", self.can_serve);
    visit("salvages", self.salvages);
  }
};

// A leader records an upload, or trims the tier, or with neither asks only for a revision under which to upload.
// It takes effect at most once, so a call that failed may be made again.
struct AlterTier {
  struct Response {
    std::optional<Error> error;

    static void fields(auto& self, auto& visit) { visit("error", self.error); }
  };

  metadata::PartitionKey key;
  Epoch leader_epoch{};
  metadata::Revision revision{};  // The tier's, as the leader knows it.
  Offset start{};
  std::optional<metadata::RemoteSegment> added;

  static void fields(auto& self, auto& visit) {
    visit("key", self.key);
    visit("leader_epoch", self.leader_epoch);
    visit("revision", self.revision);
    visit("start", self.start);
    visit("added", self.added);
  }
};

// For requests whose items only succeed or fail.
struct Outcomes {
  struct Item {
    std::optional<Error> error;

    static void fields(auto& self, auto& visit) { visit("error", self.error); }
  };

  void add(const Status& status) { items.push_back({status ? std::nullopt : std::optional{status.error()}}); }

  std::vector<Item> items;

  static void fields(auto& self, auto& visit) { visit("items", self.items); }
};

struct MoveReplicas {
  using Response = Outcomes;
  struct Move {
    TopicPartition partition;
    std::optional<metadata::Nodes> target;  // Without one, the move that is under way is cancelled.

    static void fields(auto& self, auto& visit) {
      visit("partition", self.partition);
      visit("target", self.target);
    }
  };

  std::vector<Move> moves;
  bool may_resize = true;
  bool retried = false;  // As in CreatePartitions.

  static void fields(auto& self, auto& visit) {
    visit("moves", self.moves);
    visit("may_resize", self.may_resize);
    visit("retried", self.retried);
  }
};

// It changes nothing. Once it is answered, the image has every change that was made before it.
struct CatchUp {
  using Response = Outcomes;

  static void fields(auto&, auto&) {}
};

// This and the next have one outcome.
struct RemoveBroker {
  using Response = Outcomes;

  NodeId id{};
  bool retried = false;

  static void fields(auto& self, auto& visit) {
    visit("id", self.id);
    visit("retried", self.retried);
  }
};

struct AlterVoters {
  using Response = Outcomes;

  NodeId node{};
  Uuid directory;
  std::optional<Address> address;  // Without one, the voter is removed.
  bool retried = false;

  static void fields(auto& self, auto& visit) {
    visit("node", self.node);
    visit("directory", self.directory);
    visit("address", self.address);
    visit("retried", self.retried);
  }
};

struct CreateAcls {
  using Response = Outcomes;

  std::vector<security::Acl> acls;

  static void fields(auto& self, auto& visit) { visit("acls", self.acls); }
};

struct DeleteAcls {
  struct Outcome {
    std::optional<Error> error;
    std::vector<security::Acl> deleted;

    static void fields(auto& self, auto& visit) {
      visit("error", self.error);
      visit("deleted", self.deleted);
    }
  };
  struct Response {
    std::vector<Outcome> filters;

    static void fields(auto& self, auto& visit) { visit("filters", self.filters); }
  };

  std::vector<security::AclFilter> filters;

  static void fields(auto& self, auto& visit) { visit("filters", self.filters); }
};

// Each user comes once.
struct AlterUsers {
  using Response = Outcomes;
  struct Change {
    std::string user;
    security::Credential credential;  // To remove one, only its mechanism.
    bool removes = false;

    static void fields(auto& self, auto& visit) {
      visit("user", self.user);
      visit("credential", self.credential);
      visit("removes", self.removes);
    }
  };

  std::vector<Change> changes;
  bool retried = false;

  static void fields(auto& self, auto& visit) {
    visit("changes", self.changes);
    visit("retried", self.retried);
  }
};

// The place in these lists is the type's number between nodes: add at the end.
using Request = std::variant<AlterPartitions, AllocateProducerIds, CreateTopics, CreatePartitions, DeleteTopics,
                             ElectLeaders, DescribeQuorum, AlterSettings, DisownReplica, AlterTier, MoveReplicas,
                             CatchUp, RemoveBroker, AlterVoters, CreateAcls, DeleteAcls, AlterUsers>;
using Response = std::variant<AlterPartitions::Response, AllocateProducerIds::Response, TopicsResponse,
                              ElectLeaders::Response, DescribeQuorum::Response, AlterSettings::Response,
                              DisownReplica::Response, AlterTier::Response, Outcomes, DeleteAcls::Response>;

// How far a replica's log goes. The later epoch wins, then the longer log; a replica without batches has the defaults.
struct LogEnd {
  Epoch last_epoch = none_of<Epoch>;  // Of its last batch.
  Offset end_offset{};

  auto operator<=>(const LogEnd&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("last_epoch", self.last_epoch);
    visit("end_offset", self.end_offset);
  }
};

}  // namespace klog::controller
