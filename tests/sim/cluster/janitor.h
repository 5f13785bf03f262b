#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/producer.h"
#include "sim/cluster/cluster.h"

namespace klog::sim {

// Writes to a compacted topic and to one with retention, trims and compacts them now and then, and at the end holds
// every replica's segment files to these promises:
//   - the compacted partition replays to the table that was written, and on request shrinks to just that;
//   - the other has shrunk to its limit, starts no earlier than any acknowledged trim, and has all that follows.
class Janitor {
 public:
  explicit Janitor(SimCluster& cluster);

  // Creates both topics, with the replicas and settings of `like`, and starts writing.
  Status start(const client::NewTopic& like);
  // On a healed cluster: requires that all is acknowledged.
  Status stop();
  Status check();

 private:
  struct Entry {
    std::string key;
    std::optional<std::string> value;
  };
  using Table = std::map<std::string, std::string>;

  void keep_writing();
  void keep_ordering();
  Status note(const client::Delivery& delivery);
  Status compact_now();
  Result<std::map<Offset, Entry>> read_replica(const Auditor& partition, NodeId replica);
  Status check_tables(bool must_be_bare);
  Status outgrow_large_segments();
  Status await_retention();
  Status check_retained();

  SimCluster& cluster_;
  Random& random_;
  client::Producer producer_;
  client::Admin compactor_;
  Timer write_timer_, order_timer_;
  std::uint64_t written_ = 0, reported_ = 0;  // Even tokens go to the compacted topic, and odd ones to the other.
  Table table_;
  std::map<Offset, std::uint64_t> retained_;  // Tokens, where they were acknowledged.
  Offset trimmed_{};
  Lifetime lifetime_;
};

}  // namespace klog::sim
