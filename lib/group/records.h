// The records of __consumer_offsets, field for field as Kafka writes them. A key starts with its type and a value with
// its version, each in two bytes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "coordinator/record_format.h"

namespace klog::group {

using coordinator::Format;

struct GroupKey {
  std::string group;

  static void fields(auto& self, auto& visit) { visit("group", self.group); }
};

struct MemberKey {
  std::string group;
  std::string member;

  static void fields(auto& self, auto& visit) {
    visit("group", self.group);
    visit("member", self.member);
  }
};

struct OffsetKey {
  std::string group;
  std::string topic;
  PartitionId partition{};

  static void fields(auto& self, auto& visit) {
    visit("group", self.group);
    visit("topic", self.topic);
    visit("partition", self.partition);
  }
};

struct CommittedOffset {
  using Key = OffsetKey;
  static constexpr Format format{.type = 1, .version = 4, .flexible_since = 4};

  Offset offset{};
  Epoch leader_epoch = none_of<Epoch>;
  std::string metadata;
  Timestamp commit_time{};
  Timestamp expire_time = none_of<Timestamp>;  // Only OffsetCommit up to v4 can set it.
  TopicId topic_id;

  static void fields(auto& self, auto& visit) {
    visit("offset", self.offset);
    visit("leader_epoch", self.leader_epoch, protocol::Since{3});
    visit("metadata", self.metadata);
    visit("commit_time", self.commit_time);
    visit("expire_time", self.expire_time, protocol::Since{1}, protocol::Until{1});
    visit("topic_id", self.topic_id, protocol::Since{4}, protocol::Tag{0});
  }
};

// A classic group, as of its last finished rebalance.
struct ClassicSnapshot {
  using Key = GroupKey;
  static constexpr Format format{.type = 2, .version = 3, .flexible_since = 4};

  struct Member {
    std::string id;
    std::optional<std::string> instance_id;
    std::string client_id;
    std::string client_host;
    std::int32_t rebalance_timeout_ms = -1;
    std::int32_t session_timeout_ms = 0;
    Bytes subscription;
    Bytes assignment;

    static void fields(auto& self, auto& visit) {
      visit("id", self.id);
      visit("instance_id", self.instance_id, protocol::Since{3});
      visit("client_id", self.client_id);
      visit("client_host", self.client_host);
      visit("rebalance_timeout_ms", self.rebalance_timeout_ms, protocol::Since{1});
      visit("session_timeout_ms", self.session_timeout_ms);
      visit("subscription", self.subscription);
      visit("assignment", self.assignment);
    }
  };

  std::string protocol_type;
  Generation generation{};
  std::optional<std::string> protocol;
  std::optional<std::string> leader;
  Timestamp state_time = none_of<Timestamp>;
  std::vector<Member> members;

  static void fields(auto& self, auto& visit) {
    visit("protocol_type", self.protocol_type);
    visit("generation", self.generation);
    visit("protocol", self.protocol);
    visit("leader", self.leader);
    visit("state_time", self.state_time, protocol::Since{2});
    visit("members", self.members);
  }
};

// The rest belong to KIP-848.

// Rises when members, their subscriptions or the subscribed topics change.
struct GroupEpoch {
  using Key = GroupKey;
  static constexpr Format format{.type = 3, .version = 0, .flexible_since = 0};

  Generation epoch{};
  std::int64_t topics_hash = 0;

  static void fields(auto& self, auto& visit) {
    visit("epoch", self.epoch);
    visit("topics_hash", self.topics_hash, protocol::Tag{0});
  }
};

struct MemberProfile {
  using Key = MemberKey;
  static constexpr Format format{.type = 5, .version = 0, .flexible_since = 0};

  std::optional<std::string> instance_id;
  std::optional<std::string> rack_id;
  std::string client_id;
  std::string client_host;
  std::vector<std::string> topics;
  std::optional<std::string> pattern;
  std::int32_t rebalance_timeout_ms = -1;
  std::optional<std::string> assignor;

  bool operator==(const MemberProfile&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("instance_id", self.instance_id);
    visit("rack_id", self.rack_id);
    visit("client_id", self.client_id);
    visit("client_host", self.client_host);
    visit("topics", self.topics);
    visit("pattern", self.pattern);
    visit("rebalance_timeout_ms", self.rebalance_timeout_ms);
    visit("assignor", self.assignor);
  }
};

// The group epoch for which the targets were computed.
struct TargetEpoch {
  using Key = GroupKey;
  static constexpr Format format{.type = 6, .version = 0, .flexible_since = 0};

  Generation epoch{};
  Timestamp time{};

  static void fields(auto& self, auto& visit) {
    visit("epoch", self.epoch);
    visit("time", self.time, protocol::Tag{0});
  }
};

struct TopicShare {
  TopicId topic_id;
  std::vector<PartitionId> partitions;
  std::optional<std::vector<Generation>> epochs;  // Since when the member has had each. Not in a target.

  static void fields(auto& self, auto& visit) {
    visit("topic_id", self.topic_id);
    visit("partitions", self.partitions);
    visit("epochs", self.epochs, protocol::Tag{0});
  }
};

struct MemberTarget {
  using Key = MemberKey;
  static constexpr Format format{.type = 7, .version = 0, .flexible_since = 0};

  std::vector<TopicShare> topics;

  static void fields(auto& self, auto& visit) { visit("topics", self.topics); }
};

enum class Progress : std::int8_t {
  stable = 0,
  revoking = 1,  // It has yet to give partitions up, and stays in its epoch until then.
  awaiting = 2,  // Part of its target still belongs to others.
};

struct MemberAssignment {
  using Key = MemberKey;
  static constexpr Format format{.type = 8, .version = 0, .flexible_since = 0};

  Generation epoch{};
  Generation previous_epoch{};
  Progress progress{};
  std::vector<TopicShare> assigned;
  std::vector<TopicShare> revoking;

  static void fields(auto& self, auto& visit) {
    visit("epoch", self.epoch);
    visit("previous_epoch", self.previous_epoch);
    visit("progress", self.progress);
    visit("assigned", self.assigned);
    visit("revoking", self.revoking);
  }
};

}  // namespace klog::group
