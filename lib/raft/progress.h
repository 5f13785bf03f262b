#pragma once

#include <optional>

#include "raft/log.h"
#include "raft/messages.h"

namespace klog::raft {

// A leader's view of one follower, and so what to send it next.
//
// One message with data is on its way at a time. The follower acknowledges receipt without waiting for its disk, so
// this costs a round trip and no sync, and whatever is proposed meanwhile leaves as one batch. Every message continues
// the one before, so a loss shows as a refusal of the next, at the latest of a heartbeat.
class Progress {
 public:
  // `serial` is the leader's latest: acknowledgements up to it belong to an earlier link.
  Progress(Uuid directory, Index next, std::int64_t serial) : directory_{directory}, next_{next}, stale_{serial} {}

  Uuid directory() const { return directory_; }
  // Up to here the follower's disk holds our log.
  Index match() const { return match_; }
  std::optional<Instant> heard() const { return heard_; }
  std::optional<Instant> caught_up() const { return caught_up_; }
  std::optional<Instant> last_sent() const { return last_sent_; }

  // Whether there is something to say that should not wait for a heartbeat.
  bool has_news(const Log& log, Index commit) const;
  Message::Body next_message(Instant now, const Log& log, Index commit, std::int64_t serial);
  void acknowledge(Instant now, const Ack& ack, const Log& log, std::int64_t latest_serial);
  // The link is new, and what was on the old one may be lost.
  void reconnect(std::int64_t latest_serial);

 private:
  struct Transfer {
    Snapshot snapshot;  // Kept to the end, whatever snapshots the leader takes meanwhile.
    std::size_t offset = 0;
  };

  SnapshotChunk next_chunk(std::int64_t serial);

  Uuid directory_;
  Index next_;
  Index match_{};
  Index told_commit_{};
  std::int64_t stale_;                   // Refusals up to this serial were dealt with.
  std::optional<std::int64_t> awaited_;  // The serial of the data that is on its way.
  std::optional<Transfer> transfer_;
  std::optional<Instant> last_sent_, heard_, caught_up_;
};

}  // namespace klog::raft
