// Stores a group's positions. From version 10 it names topics by id.
#pragma once

#include "protocol/messages/common.h"

namespace klog::protocol {

struct OffsetCommitResponse;

struct OffsetCommitRequest {
  static constexpr Api api{.name = "OffsetCommit", .key = 8, .min_version = 2, .max_version = 10, .flexible_since = 8};
  using Response = OffsetCommitResponse;

  struct Partition {
    PartitionId partition_index{};
    Offset committed_offset{};
    Epoch committed_leader_epoch = none_of<Epoch>;
    std::optional<std::string> committed_metadata;

    static void fields(auto& self, auto& visit) {
      visit("partition_index", self.partition_index);
      visit("committed_offset", self.committed_offset);
      visit("committed_leader_epoch", self.committed_leader_epoch, Since{6});
      visit("committed_metadata", self.committed_metadata);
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

  std::string group_id;
  Generation generation_id_or_member_epoch = none_of<Generation>;
  std::string member_id;
  std::optional<std::string> group_instance_id;
  std::int64_t retention_time_ms = -1;
  std::vector<Topic> topics;

  static void fields(auto& self, auto& visit) {
    visit("group_id", self.group_id);
    visit("generation_id_or_member_epoch", self.generation_id_or_member_epoch);
    visit("member_id", self.member_id);
    visit("group_instance_id", self.group_instance_id, Since{7});
    visit("retention_time_ms", self.retention_time_ms, Until{4});
    visit("topics", self.topics);
  }
};

struct OffsetCommitResponse {
  static constexpr Api api = OffsetCommitRequest::api;

  struct Partition {
    PartitionId partition_index{};
    ErrorCode error{};

    static void fields(auto& self, auto& visit) {
      visit("partition_index", self.partition_index);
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

  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> topics;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms, Since{3});
    visit("topics", self.topics);
  }
};

}  // namespace klog::protocol
