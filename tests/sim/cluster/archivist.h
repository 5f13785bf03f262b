#pragma once

#include <deque>
#include <map>
#include <optional>

#include "client/consumer.h"
#include "client/producer.h"
#include "sim/cluster/cluster.h"

namespace klog::sim {

// Writes to a tiered topic through one short-lived producer after another, trims it, and keeps reading it from the
// start and looking up times in it. It holds the topic to these promises:
//   - a reader gets every record from the start on, at the offset where it was acknowledged;
//   - a lookup by time gives the first record that is late enough;
//   - the log starts no later than a trim or `retention.bytes` allows;
//   - every replica ends up with a small disk and the same state of the producers;
//   - the store ends up with just what the tiers name, and with nothing once the topics are deleted.
class Archivist {
 public:
  explicit Archivist(SimCluster& cluster);

  // Creates the topic, with the replicas and settings of `like`, and starts.
  Status start(const client::NewTopic& like);
  // On a healed cluster: requires that all is acknowledged.
  Status stop();
  Status check();
  // Deletes every tiered topic.
  Status check_deletion();

 private:
  struct Entry {
    Timestamp time;
    std::optional<Offset> offset;  // Once it is acknowledged or read.
  };

  const Auditor& partition() const { return *partition_; }
  const log::Log& log_of(NodeId node) { return cluster_.node(node).replica(partition().key())->log(); }
  void keep_writing();
  void keep_probing();
  void trim();
  void look_up_a_time();
  void read_afresh();
  Status drain();
  Status note(std::uint64_t token, Offset offset);
  Status check_start(Offset start);
  bool is_trimmed(NodeId replica);
  Status check_producers();
  bool store_is_tidy();

  SimCluster& cluster_;
  Random& random_;
  Runtime runtime_;
  const Auditor* partition_ = nullptr;
  std::optional<std::int64_t> retention_bytes_;
  std::deque<client::Producer> producers_;
  std::optional<client::Consumer> reader_;
  Offset next_{};
  Timer write_timer_, probe_timer_;
  std::vector<Entry> entries_;  // By token.
  std::map<Offset, std::uint64_t> tokens_;
  std::size_t reported_ = 0;
  Offset trim_asked_{}, highest_start_{};
  Lifetime lifetime_;
};

}  // namespace klog::sim
