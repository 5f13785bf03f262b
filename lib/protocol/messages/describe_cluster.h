// The cluster's id and its brokers.
#pragma once

#include "protocol/fields.h"
#include "protocol/messages/common.h"

namespace klog::protocol {

enum class EndpointType : std::int8_t { broker = 1, controller = 2 };

struct DescribeClusterResponse;

struct DescribeClusterRequest {
  static constexpr Api api{
      .name = "DescribeCluster", .key = 60, .min_version = 0, .max_version = 2, .flexible_since = 0};
  using Response = DescribeClusterResponse;

  bool include_cluster_authorized_operations = false;
  EndpointType endpoint_type = EndpointType::broker;
  bool include_fenced_brokers = false;

  static void fields(auto& self, auto& visit) {
    visit("include_cluster_authorized_operations", self.include_cluster_authorized_operations);
    visit("endpoint_type", self.endpoint_type, Since{1});
    visit("include_fenced_brokers", self.include_fenced_brokers, Since{2});
  }
};

struct DescribeClusterResponse {
  static constexpr Api api = DescribeClusterRequest::api;

  struct Broker {
    NodeId broker_id{};
    std::string host;
    std::int32_t port = 0;
    std::optional<std::string> rack;
    bool is_fenced = false;

    static void fields(auto& self, auto& visit) {
      visit("broker_id", self.broker_id);
      visit("host", self.host);
      visit("port", self.port);
      visit("rack", self.rack);
      visit("is_fenced", self.is_fenced, Since{2});
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error{};
  std::optional<std::string> error_message;
  EndpointType endpoint_type = EndpointType::broker;
  std::string cluster_id;
  NodeId controller_id = none_of<NodeId>;
  std::vector<Broker> brokers;
  std::int32_t cluster_authorized_operations = operations_omitted;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("error", self.error);
    visit("error_message", self.error_message);
    visit("endpoint_type", self.endpoint_type, Since{1});
    visit("cluster_id", self.cluster_id);
    visit("controller_id", self.controller_id);
    visit("brokers", self.brokers);
    visit("cluster_authorized_operations", self.cluster_authorized_operations);
  }
};

}  // namespace klog::protocol
