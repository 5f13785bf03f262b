#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "controller/decision.h"

namespace klog::controller {

// Of a list that somebody else has picked: it names at least one broker, each once, and all are registered.
Status check_replicas(const metadata::Image& image, const TopicPartition& name, const metadata::Nodes& list);

// Makes the new partitions of one request. It counts what it has made, so that the topics of a request spread as if
// they had come one by one, and share the request's limits. A failed call counts nothing.
class Placement {
 public:
  using Partitions = std::vector<metadata::Partition>;

  explicit Placement(const metadata::Image& image);

  // `count` partitions to add to `topic`, which need not be in the image.
  Result<Partitions> place(const metadata::Topic& topic, std::size_t count, std::size_t replicas);
  // The same on brokers that somebody else has picked, `replicas` for each partition.
  Result<Partitions> assign(const metadata::Topic& topic, const std::vector<metadata::Nodes>& lists,
                            std::size_t replicas);

 private:
  // A partition counts as led by its first replica, whoever leads it for now.
  struct Load {
    std::size_t leaders = 0;
    std::size_t replicas = 0;
  };
  using Loads = std::map<NodeId, Load>;

  static void count_in(Loads& loads, const metadata::Nodes& replicas);
  Status check_limits(std::string_view topic, std::size_t count, std::size_t replicas) const;
  Status check_list(const TopicPartition& name, const metadata::Nodes& list, std::size_t replicas) const;
  NodeId pick_leader(Loads& in_topic);
  NodeId pick_follower(Loads& in_topic, const metadata::Nodes& picked);
  metadata::Partition make(const metadata::Nodes& replicas);

  const metadata::Image& image_;
  Loads in_cluster_;
  std::size_t new_partitions_ = 0;
  std::size_t new_replicas_ = 0;
};

}  // namespace klog::controller
