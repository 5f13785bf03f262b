// Ends a transaction on single partitions. Tools send it to abort one that hangs.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

struct WriteTxnMarkersResponse;

struct WriteTxnMarkersRequest {
  static constexpr Api api{
      .name = "WriteTxnMarkers", .key = 27, .min_version = 1, .max_version = 2, .flexible_since = 1};
  using Response = WriteTxnMarkersResponse;

  struct Topic {
    std::string name;
    std::vector<PartitionId> partition_indexes;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("partition_indexes", self.partition_indexes);
    }
  };
  struct Marker {
    ProducerId producer_id{};
    ProducerEpoch producer_epoch{};
    bool transaction_result = false;  // True commits.
    std::vector<Topic> topics;
    std::int32_t coordinator_epoch = 0;
    std::int8_t transaction_version = 0;

    static void fields(auto& self, auto& visit) {
      visit("producer_id", self.producer_id);
      visit("producer_epoch", self.producer_epoch);
      visit("transaction_result", self.transaction_result);
      visit("topics", self.topics);
      visit("coordinator_epoch", self.coordinator_epoch);
      visit("transaction_version", self.transaction_version, Since{2});
    }
  };

  std::vector<Marker> markers;

  static void fields(auto& self, auto& visit) { visit("markers", self.markers); }
};

struct WriteTxnMarkersResponse {
  static constexpr Api api = WriteTxnMarkersRequest::api;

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
    std::vector<Partition> partitions;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("partitions", self.partitions);
    }
  };
  struct Marker {
    ProducerId producer_id{};
    std::vector<Topic> topics;

    static void fields(auto& self, auto& visit) {
      visit("producer_id", self.producer_id);
      visit("topics", self.topics);
    }
  };

  std::vector<Marker> markers;

  static void fields(auto& self, auto& visit) { visit("markers", self.markers); }
};

}  // namespace klog::protocol
