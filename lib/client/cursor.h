#pragma once

#include <deque>

#include "client/backoff.h"
#include "client/fetched_range.h"
#include "client/topic_state.h"

namespace klog::client {

// A consumer's place in one partition: what to ask its leader next, and what has come but not been polled. No I/O.
// Each request starts with begin(), and ends with one call of a handler or of setback().
class Cursor {
 public:
  enum class Need : std::uint8_t { offset, epoch_check, records };

  // All that it is given must outlive it.
  Cursor(Assignment assignment, const TopicState& topic, const Settings& settings, Runtime runtime);

  const TopicPartition& name() const { return assignment_.partition; }
  const TopicState& topic() const { return topic_; }
  std::optional<Epoch> leader_epoch() const;

  // Whether there is nothing more to ask.
  bool complete() const;
  Need need() const;
  // When `leader` may be asked. Nothing while a request is out.
  std::optional<Instant> due(NodeId leader) const;
  // When to give up, counted from the first call since the last successful fetch or pause().
  Instant deadline(Instant now);
  void pause();
  const std::optional<Error>& last_error() const { return last_error_; }
  // Metadata lacks the partition. Says whether that has happened too often to blame a broker that is behind.
  bool miss_partition() { return ++misses_ >= 3; }
  // Starts afresh if the topic was recreated.
  void check_generation();

  OffsetQuery offset_query() const;
  Offset fetch_offset() const { return std::get<Offset>(next_); }
  Epoch last_epoch() const { return *last_epoch_; }

  void begin(NodeId leader);
  void on_offset(Offset offset);
  // Where last_epoch() ends in the leader's log, and the last epoch up to it that the leader has.
  void on_epoch_end(std::optional<Offset> end, std::optional<Epoch> epoch);
  void on_records(const protocol::FetchResponse::Partition& answer);
  void on_cancelled() { busy_ = false; }
  // Tries again after a pause, or stops if that cannot help.
  void setback(const Error& error);
  // poll() gives the error after the records that came before.
  void stop(Error error);

  Result<std::optional<Fetched>> poll();
  std::size_t buffered_bytes() const { return buffered_bytes_; }
  bool has_news() const { return untold_start_ || !fetched_.empty() || failure_; }
  std::optional<Offset> position() const;

 private:
  void reset_position(Error why);
  void stop_if_shrunk(Offset high_watermark);
  void warn(const std::string& words) const;

  Assignment assignment_;
  const TopicState& topic_;
  const Settings& settings_;
  Runtime runtime_;
  int generation_;
  int misses_ = 0;

  std::variant<Earliest, Latest, Offset> next_;  // Where to fetch.
  std::optional<Epoch> last_epoch_;              // Of the batch before that.
  std::optional<Epoch> checked_epoch_;           // The latest leader that is known to have that batch.
  bool in_range_ = false;                        // The leader has shown that its log reaches `next_`.
  std::optional<Offset> untold_start_;
  std::deque<FetchedRange> fetched_;
  std::size_t buffered_bytes_ = 0;

  bool busy_ = false;
  std::optional<NodeId> asked_;
  std::optional<Epoch> asked_epoch_;
  Backoff backoff_;
  Instant retry_at_;
  std::optional<Instant> wanting_since_, short_since_;
  std::optional<Error> last_error_;

  bool stopped_ = false;
  std::optional<Error> failure_;  // Until it is polled.
};

}  // namespace klog::client
