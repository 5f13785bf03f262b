// Kafka's two throttles on replicas that are catching up. Each is a list of replicas on a topic, and a rate on a
// broker.
#pragma once

#include <optional>

#include "config/broker_config.h"
#include "metadata/image.h"

namespace klog::metadata {

struct Throttle {
  std::string_view replicas, rate;

  // In bytes a second, if it binds that broker's replica. `own` stands in where nothing was set while brokers ran.
  std::optional<std::int64_t> limit(const Image& image, const config::BrokerConfig& own, PartitionKey key,
                                    NodeId broker) const;
  // A value of `replicas`.
  Status check(std::string_view list) const;
};

inline constexpr Throttle leader_throttle{"leader.replication.throttled.replicas", "leader.replication.throttled.rate"};
inline constexpr Throttle follower_throttle{"follower.replication.throttled.replicas",
                                            "follower.replication.throttled.rate"};

}  // namespace klog::metadata
