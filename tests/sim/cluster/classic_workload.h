#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "client/group_consumer.h"
#include "sim/cluster/cluster.h"

namespace klog::sim {

// The real group consumer, three times over in a classic group on the cluster's first topic, and its promises:
//   - no two members are given a partition in the same generation;
//   - the group skips no record, however its members crash;
//   - in the end its commits are at the end of every partition.
class ClassicWorkload {
 public:
  explicit ClassicWorkload(SimCluster& cluster);

  // On a healed cluster, where nobody writes any more.
  Status finish();

 private:
  struct Member {
    Member(std::string name, Clock& clock) : name{std::move(name)}, timer{clock} {}
    std::string name;
    std::optional<client::GroupConsumer> consumer;
    Timer timer;
  };

  void restart(Member& member);
  Status drain(Member& member);
  bool is_at_end(const client::Positions& positions) const;

  SimCluster& cluster_;
  std::string topic_;
  client::Settings settings_;
  std::map<std::pair<Generation, TopicPartition>, std::string> owners_;
  client::Positions read_;  // By any member.
  std::deque<Member> members_;
};

}  // namespace klog::sim
