// klog's own request: one broker's counters, how far each of its replicas reaches, and where its groups stand.
#pragma once

#include <map>

#include "protocol/messages/common.h"

namespace klog::protocol {

struct DescribeActivityResponse;

struct DescribeActivityRequest {
  static constexpr Api api{.name = "DescribeActivity", .key = first_own_api_key + 2};
  using Response = DescribeActivityResponse;
};

struct DescribeActivityResponse {
  static constexpr Api api = DescribeActivityRequest::api;

  struct Replica {
    TopicId topic_id;
    PartitionId partition_index{};
    Offset start_offset{}, last_stable_offset{}, high_watermark{}, end_offset{};
    std::int64_t bytes = 0;

    static void fields(auto& self, auto& visit) {
      visit("topic_id", self.topic_id);
      visit("partition_index", self.partition_index);
      visit("start_offset", self.start_offset);
      visit("last_stable_offset", self.last_stable_offset);
      visit("high_watermark", self.high_watermark);
      visit("end_offset", self.end_offset);
      visit("bytes", self.bytes);
    }
  };

  struct Group {
    std::string group_id, state, protocol, protocol_type;
    std::map<TopicPartition, Offset> committed;

    static void fields(auto& self, auto& visit) {
      visit("group_id", self.group_id);
      visit("state", self.state);
      visit("protocol", self.protocol);
      visit("protocol_type", self.protocol_type);
      visit("committed", self.committed);
    }
  };

  ErrorCode error{};
  std::int64_t records_in = 0, bytes_in = 0, bytes_out = 0;  // Since it started.
  std::vector<Replica> replicas;
  std::vector<Group> groups;  // Those that it coordinates.

  static void fields(auto& self, auto& visit) {
    visit("error", self.error);
    visit("records_in", self.records_in);
    visit("bytes_in", self.bytes_in);
    visit("bytes_out", self.bytes_out);
    visit("replicas", self.replicas);
    visit("groups", self.groups);
  }
};

}  // namespace klog::protocol
