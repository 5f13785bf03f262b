// klog's own request: has every live replica of some partitions compact its log now.
#pragma once

#include "protocol/messages/common.h"

namespace klog::protocol {

struct CompactPartitionsResponse;

struct CompactPartitionsRequest {
  static constexpr Api api{.name = "CompactPartitions", .key = first_own_api_key};
  using Response = CompactPartitionsResponse;

  std::string topic;
  std::vector<PartitionId> partitions;
  std::int32_t timeout_ms = 0;

  static void fields(auto& self, auto& visit) {
    visit("topic", self.topic);
    visit("partitions", self.partitions);
    visit("timeout_ms", self.timeout_ms);
  }
};

struct CompactPartitionsResponse {
  static constexpr Api api = CompactPartitionsRequest::api;

  struct Partition {
    PartitionId partition_index{};
    ErrorCode error{};
    std::optional<std::string> error_message;
    Offset cleaned_offset = none_of<Offset>;  // Every live replica is compacted below it.

    static void fields(auto& self, auto& visit) {
      visit("partition_index", self.partition_index);
      visit("error", self.error);
      visit("error_message", self.error_message);
      visit("cleaned_offset", self.cleaned_offset);
    }
  };

  std::vector<Partition> partitions;

  static void fields(auto& self, auto& visit) { visit("partitions", self.partitions); }
};

}  // namespace klog::protocol
