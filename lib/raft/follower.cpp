// Taking entries and snapshots from a leader, as a voter or as a learner.
#include <algorithm>
#include <utility>

#include "raft/quorum.h"

namespace klog::raft {

// False if the sender does not lead our term.
bool Quorum::heed(Instant now, NodeId from, Term sent_in, std::int64_t serial) {
  if (sent_in < term()) {
    send(from, Ack{});  // Only for the term that it bears, which deposes the sender.
    return false;
  }
  if (leads()) return false;
  if (leader_ != from) note(fmt::format("node {} leads the metadata quorum in term {}", from, term()));
  leader_ = from;
  leader_heard_ = now;
  election_deadline_ =
      now + config_.silence_timeout + Duration{random_.between(0, config_.election_timeout.count() / 4)};
  votes_.reset();
  pre_votes_.reset();
  following_.serial = serial;
  following_.owes_ack = true;
  return true;
}

void Quorum::follow(const Append& append) {
  // What is committed is in every leader's log, so entries that we have compacted away need no check.
  Index index = append.previous.index;
  if (index > commit_ && !log_.holds(append.previous)) {
    return acknowledge(index > log_.last().index ? log_.last().index : commit_);
  }
  for (const Entry& entry : append.entries) {
    index = index + 1;
    if (index <= log_.base().index || log_.holds({entry.term, index})) continue;
    if (index <= std::max(commit_, following_.matched)) {
      fault_ = Error{
          ErrorCode::kafka_storage_error,
          fmt::format("node {} has another entry {} in the metadata log than the one committed here", *leader_, index),
          "a data directory was restored from a copy or lost synced writes; empty it and start its node again"};
      return;
    }
    if (index <= log_.last().index) log_.truncate_from(index);
    log_.append(entry);
  }
  confirm(index, append.commit);
}

void Quorum::follow(const SnapshotChunk& chunk) {
  const Position last = chunk.part.last;
  if (last.index <= commit_ || log_.holds(last)) return confirm(last.index, last.index);

  std::string& data = following_.snapshot_data;
  if (chunk.offset == 0) {
    following_.snapshot_last = last;
    data.clear();
  }
  if (following_.snapshot_last != last || chunk.offset != data.size()) return acknowledge(commit_);
  data += chunk.part.data.view();
  if (data.size() < chunk.total_size) return;

  note(fmt::format("caught up to metadata entry {} with a snapshot of {} bytes", last.index, data.size()));
  log_.restore({last, chunk.part.membership, Bytes{std::exchange(data, {})}}, commit_);
  following_.matched = {};
  confirm(last.index, last.index);
}

void Quorum::confirm(Index matched, Index commit) {
  following_.matched = std::max(following_.matched, matched);
  commit_ = std::max(commit_, std::min(commit, following_.matched));
}

void Quorum::acknowledge(std::optional<Index> resend_after) {
  following_.owes_ack = false;
  following_.told_synced = synced_match();
  send(*leader_, Ack{.serial = following_.serial, .synced = synced_match(), .resend_after = resend_after});
}

}  // namespace klog::raft
