#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "log/cleaning.h"
#include "log/key_sieve.h"
#include "log/segment_index.h"

namespace klog::log {

// One pass over the front of a log: which records stay, and the segments that they make. It knows nothing of the Log.
// Call scan() for every segment, then sift(), then rewrite() for each that is still there, in order.
// Threads: one at a time, but for cancel().
class Compaction {
 public:
  // What was so when the pass began.
  struct Terms {
    Timestamp now{};
    Duration tombstone_retention{};
    Offset removable_below{};  // For tombstones and markers.
    // Of batches that leave their header even if no record of theirs stays, since a replica derives state from it.
    std::set<Offset> landmarks;
    std::map<ProducerId, ProducerEpoch> fenced_by_marker;  // Live producers whose epoch only a marker shows.
    std::vector<AbortedTransaction> aborted;
    std::int64_t index_interval = 0;
    std::size_t max_bytes = 0;
    std::uint64_t seed = 0;
  };
  struct Source {
    std::shared_ptr<File> file;
    std::string path;
    Offset base{};
    std::uint64_t size = 0;
  };
  // A new segment, made of one old one or of several.
  struct Output {
    std::shared_ptr<File> file;
    Offset base{};
    RebuiltIndex index;
    std::vector<AbortedTransaction> aborted;
    bool differs = false;  // From its sources, end to end.
    Bytes dropped_last;    // The header of the latest batch, if that was left out.
    std::string unwritten;
  };

  Compaction(Terms terms, std::shared_ptr<File> scratch);

  Status scan(const Source& source);
  Status sift();
  Status rewrite(const Source& source, Output& output);
  // Makes the output end where its last source did, which keeps the chain of segments whole, and syncs it.
  Status finish(Output& output);
  Cleaned outcome(Offset end) const { return {end, next_horizon_, next_horizon_offset_}; }

  // Makes the call under way, and all later ones, fail soon.
  void cancel() { cancelled_ = true; }

 private:
  Status check_cancelled() const;
  const AbortedTransaction* aborted_around(record::BatchView batch) const;
  bool has_expired(record::BatchView batch) const;
  Timestamp renew_horizon(record::BatchView batch);
  // These give what is left of a batch, and nothing if that is all of it.
  Result<std::optional<Bytes>> filter_data(record::BatchView batch);
  Result<std::optional<Bytes>> filter_control(record::BatchView batch);
  bool is_landmark(record::BatchView batch) const;
  Status put(record::BatchView batch, Output& output) const;

  Terms terms_;
  std::map<std::pair<ProducerId, Offset>, AbortedTransaction> aborted_;  // By the offset of the marker.
  std::shared_ptr<File> scratch_;
  KeySieve sieve_;
  std::map<Offset, std::uint64_t> first_positions_;  // In the sieve, of each source.
  std::uint64_t position_ = 0;
  std::vector<bool> stays_;  // For each record of the batch at hand.
  Timestamp next_horizon_ = none_of<Timestamp>;
  Offset next_horizon_offset_{};
  std::atomic<bool> cancelled_ = false;
};

}  // namespace klog::log
