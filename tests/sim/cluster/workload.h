#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "client/consumer.h"
#include "client/producer.h"
#include "sim/cluster/cluster.h"

namespace klog::sim {

// The real client under load, and the promises as a user sees them:
//   - an offset that was read always holds the same record;
//   - a record acknowledged to an idempotent acks=all producer is at its offset, after those that it sent before;
//   - no record of such a producer is there twice, and none that it was told is not written is there at all.
// An acks=1 producer runs beside these, with no promises, so that logs diverge.
class Workload {
 public:
  // Starts writing to all of the cluster's partitions, and tailing them.
  explicit Workload(SimCluster& cluster);

  // On a healed cluster: writes a last record to each partition, and requires that all is acknowledged and tailed.
  Status finish();
  // Reads every partition afresh, and holds it against all that was read and acknowledged.
  Status read_back();

  std::int64_t acknowledged() const { return acknowledged_; }

 private:
  struct Writer {
    Writer(Runtime runtime, const client::Settings& settings, Callback<const client::Delivery&> on_delivery)
        : careful{settings.idempotent()}, producer{runtime, settings, std::move(on_delivery)}, timer{runtime.clock} {}
    bool careful;
    client::Producer producer;
    Timer timer;
  };
  struct Reader {
    std::optional<client::Consumer> consumer;
    std::map<TopicPartition, Offset> next;
  };
  // A record's token is its index in `sent_`.
  struct Sent {
    const Writer* writer;
    const Auditor* partition;
    std::size_t size;
    std::optional<Offset> acknowledged_at;
    bool refused = false;
  };

  void add_writer(const std::string& name, client::Acks acks);
  void keep_writing(Writer& writer);
  std::uint64_t send(Writer& writer, const Auditor& partition);
  Status note(const client::Delivery& delivery);
  void start_reading(Reader& reader, const std::string& name);
  Status drain(Reader& reader);
  Status note(const TopicPartition& partition, Offset& next, const record::Record& record);
  bool has_read_all(Reader& reader);
  Status check_history(const Auditor& partition);

  SimCluster& cluster_;
  Random& random_;
  std::deque<Writer> writers_;
  std::vector<Sent> sent_;
  std::size_t reported_ = 0;
  std::int64_t acknowledged_ = 0;
  std::map<TopicPartition, std::vector<std::uint64_t>> read_;  // Tokens by offset.
  Reader tail_, second_reader_;
};

}  // namespace klog::sim
