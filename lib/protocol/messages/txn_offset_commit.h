// Stores a group's positions, to count once the transaction commits. From version 5 it needs no AddOffsetsToTxn
// before it, and from version 6 it names topics by id.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

struct TxnOffsetCommitResponse;

struct TxnOffsetCommitRequest {
  static constexpr Api api{
      .name = "TxnOffsetCommit", .key = 28, .min_version = 0, .max_version = 6, .flexible_since = 3};
  using Response = TxnOffsetCommitResponse;

  struct Partition {
    PartitionId partition_index{};
    Offset committed_offset{};
    Epoch committed_leader_epoch = none_of<Epoch>;
    std::optional<std::string> committed_metadata;

    static void fields(auto& self, auto& visit) {
      visit("partition_index", self.partition_index);
      visit("committed_offset", self.committed_offset);
      visit("committed_leader_epoch", self.committed_leader_epoch, Since{2});
      visit("committed_metadata", self.committed_metadata);
    }
  };
  struct Topic {
    std::string name;
    TopicId topic_id;
    std::vector<Partition> partitions;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name, Until{5});
      visit("topic_id", self.topic_id, Since{6});
      visit("partitions", self.partitions);
    }
  };

  std::string transactional_id;
  std::string group_id;
  ProducerId producer_id{};
  ProducerEpoch producer_epoch{};
  Generation generation_id_or_member_epoch = none_of<Generation>;
  std::string member_id;
  std::optional<std::string> group_instance_id;
  std::vector<Topic> topics;

  static void fields(auto& self, auto& visit) {
    visit("transactional_id", self.transactional_id);
    visit("group_id", self.group_id);
    visit("producer_id", self.producer_id);
    visit("producer_epoch", self.producer_epoch);
    visit("generation_id_or_member_epoch", self.generation_id_or_member_epoch, Since{3});
    visit("member_id", self.member_id, Since{3});
    visit("group_instance_id", self.group_instance_id, Since{3});
    visit("topics", self.topics);
  }
};

struct TxnOffsetCommitResponse {
  static constexpr Api api = TxnOffsetCommitRequest::api;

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
      visit("name", self.name, Until{5});
      visit("topic_id", self.topic_id, Since{6});
      visit("partitions", self.partitions);
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> topics;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("topics", self.topics);
  }
};

}  // namespace klog::protocol
