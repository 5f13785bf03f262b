// klog's own request: where the records of the tiered partitions that a broker leads are kept.
#pragma once

#include "protocol/messages/common.h"

namespace klog::protocol {

struct DescribeTiersResponse;

struct DescribeTiersRequest {
  static constexpr Api api{.name = "DescribeTiers", .key = first_own_api_key + 1};
  using Response = DescribeTiersResponse;

  std::optional<std::string> topic;  // Without one, all.

  static void fields(auto& self, auto& visit) { visit("topic", self.topic); }
};

struct DescribeTiersResponse {
  static constexpr Api api = DescribeTiersRequest::api;

  struct Partition {
    std::string topic;
    PartitionId partition_index{};
    Offset local_start_offset{};
    std::int64_t local_bytes = 0, remote_bytes = 0;
    std::int64_t pending_bytes = 0;      // Of the closed segments that are not uploaded yet.
    std::optional<std::string> backlog;  // Why uploads are behind, if they are.

    static void fields(auto& self, auto& visit) {
      visit("topic", self.topic);
      visit("partition_index", self.partition_index);
      visit("local_start_offset", self.local_start_offset);
      visit("local_bytes", self.local_bytes);
      visit("remote_bytes", self.remote_bytes);
      visit("pending_bytes", self.pending_bytes);
      visit("backlog", self.backlog);
    }
  };

  ErrorCode error{};
  std::vector<Partition> partitions;

  static void fields(auto& self, auto& visit) {
    visit("error", self.error);
    visit("partitions", self.partitions);
  }
};

}  // namespace klog::protocol
