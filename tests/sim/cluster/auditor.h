#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/cluster/node.h"

namespace klog::sim {

inline constexpr std::string_view data_directory = "/data";

// How eventful a run was.
struct Activity {
  std::int64_t elections = 0;
  std::int64_t isr_changes = 0;
  std::int64_t truncations = 0;
  std::int64_t moves = 0;

  void operator+=(const Activity& more) {
    elections += more.elections;
    isr_changes += more.isr_changes;
    truncations += more.truncations;
    moves += more.moves;
  }
};

// Looks into every replica of one partition after each event, and holds them to these invariants:
//   - all nodes see the same state of the partition at each of its epochs;
//   - one run of one node leads each leader epoch;
//   - a new leader's log reaches as far as any high watermark before it;
//   - so does the log of every member of the ISR, elected or not;
//   - compaction stays below the last stable offset;
//   - a high watermark never goes back within a run, unless the replica has moved away and back;
//   - a move ends only when its new replicas are in sync, and keeps the old ones until then;
//   - below their high watermarks, all replicas at all times hold the same batches.
// It reads batches from the segment files, so it neither trusts the log's reader nor warms its caches.
class Auditor {
 public:
  // Replicas that retention or compaction works on do not hold the same batches. The Janitor compares those.
  enum class Batches : std::uint8_t { kept, cleaned };

  Auditor(metadata::PartitionKey key, TopicPartition name, Batches batches = Batches::kept)
      : key_{key}, name_{std::move(name)}, cleaned_{batches == Batches::cleaned} {}

  // The error describes the broken invariant.
  Status inspect(const Node& node);
  // While that node's files are damaged on purpose they are not read. Afterwards they are, from the start.
  void excuse(std::optional<NodeId> node);
  // For a story in which every replica loses records: what was committed need not be there from now on.
  void forget() { committed_ = Offset{0}; }

  metadata::PartitionKey key() const { return key_; }
  const TopicPartition& name() const { return name_; }
  // The newest that any node has replayed.
  const metadata::Partition& state() const { return states_.rbegin()->second; }
  // The highest high watermark that any replica has had.
  Offset committed() const { return committed_; }
  const Activity& activity() const { return activity_; }

 private:
  struct Batch {
    Offset base, end;
    Epoch epoch;
    std::uint32_t checksum;  // Of all its bytes.
    bool operator==(const Batch&) const = default;
  };
  // What has been checked of one run of one node.
  struct Progress {
    int run = 0;
    PartitionEpoch state = none_of<PartitionEpoch>;
    Epoch led = none_of<Epoch>;
    Offset log_end{};
    bool is_trusted = false;  // The controller knows of any loss that it has had.
    Offset verified{};        // The batches before it, which are `batch_count`, and end at `position` of `segment`.
    std::size_t batch_count = 0;
    std::shared_ptr<const Inode> segment;
    std::size_t position = 0;

    void start_afresh() { *this = {.run = run, .state = state, .led = led}; }
  };

  Progress& progress_of(NodeId node);
  Status check_state(const metadata::Partition& state);
  Status check_new_leader(const Node& node, const replication::Partition& replica);
  Status check_isr() const;
  Status check_next_batch(const Node& node, Progress& progress);

  metadata::PartitionKey key_;
  TopicPartition name_;
  bool cleaned_;
  std::optional<NodeId> excused_;
  Offset committed_{};
  std::map<PartitionEpoch, metadata::Partition> states_;
  std::map<Epoch, NodeId> leaders_;
  std::vector<Batch> batches_;
  std::vector<Progress> progress_;  // By node id.
  Activity activity_;
};

// A broken invariant, as a Status.
template <class... Args>
std::unexpected<Error> broken(fmt::format_string<Args...> format, Args&&... args) {
  return fail(ErrorCode::unknown_server_error, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace klog::sim
