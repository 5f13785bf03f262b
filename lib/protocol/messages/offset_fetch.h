// Reads a group's positions. From version 8 it takes several groups, and from 10 it names topics by id.
#pragma once

#include "protocol/messages/common.h"

namespace klog::protocol {

struct OffsetFetchResponse;

struct OffsetFetchRequest {
  static constexpr Api api{.name = "OffsetFetch", .key = 9, .min_version = 1, .max_version = 10, .flexible_since = 6};
  using Response = OffsetFetchResponse;

  struct Topic {
    std::string name;
    TopicId topic_id;
    std::vector<PartitionId> partition_indexes;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name, Until{9});
      visit("topic_id", self.topic_id, Since{10});
      visit("partition_indexes", self.partition_indexes);
    }
  };
  struct Group {
    std::string group_id;
    std::optional<std::string> member_id;
    Generation member_epoch = none_of<Generation>;
    std::optional<std::vector<Topic>> topics;

    static void fields(auto& self, auto& visit) {
      visit("group_id", self.group_id);
      visit("member_id", self.member_id, Since{9});
      visit("member_epoch", self.member_epoch, Since{9});
      visit("topics", self.topics);
    }
  };

  std::string group_id;
  std::optional<std::vector<Topic>> topics;
  std::vector<Group> groups;
  bool require_stable = false;

  static void fields(auto& self, auto& visit) {
    visit("group_id", self.group_id, Until{7});
    visit("topics", self.topics, Until{7}, NullSince{2});
    visit("groups", self.groups, Since{8});
    visit("require_stable", self.require_stable, Since{7});
  }
};

struct OffsetFetchResponse {
  static constexpr Api api = OffsetFetchRequest::api;

  struct Partition {
    PartitionId partition_index{};
    Offset committed_offset{};
    Epoch committed_leader_epoch = none_of<Epoch>;
    std::optional<std::string> metadata;
    ErrorCode error{};

    static void fields(auto& self, auto& visit) {
      visit("partition_index", self.partition_index);
      visit("committed_offset", self.committed_offset);
      visit("committed_leader_epoch", self.committed_leader_epoch, Since{5});
      visit("metadata", self.metadata);
      visit("error", self.error);
    }
  };
  struct Topic {
    std::string name;
    TopicId topic_id;
    std::vector<Partition> partitions;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name, Until{9});
      visit("topic_id", self.topic_id, Since{10});
      visit("partitions", self.partitions);
    }
  };
  struct Group {
    std::string group_id;
    std::vector<Topic> topics;
    ErrorCode error{};

    static void fields(auto& self, auto& visit) {
      visit("group_id", self.group_id);
      visit("topics", self.topics);
      visit("error", self.error);
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> topics;
  ErrorCode error{};
  std::vector<Group> groups;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms, Since{3});
    visit("topics", self.topics, Until{7});
    visit("error", self.error, Since{2}, Until{7});
    visit("groups", self.groups, Since{8});
  }
};

}  // namespace klog::protocol
