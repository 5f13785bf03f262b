#include "raft/progress.h"

#include <algorithm>

namespace klog::raft {
namespace {

// Small enough to cross a slow link well within the silence timeout, since heartbeats queue behind it.
constexpr std::size_t max_message_weight = 256 << 10;

}  // namespace

bool Progress::has_news(const Log& log, Index commit) const {
  if (!last_sent_) return true;
  if (!awaited_ && (transfer_ || next_ <= log.last().index)) return true;
  return !transfer_ && told_commit_ < std::min(commit, next_ - 1);
}

Message::Body Progress::next_message(Instant now, const Log& log, Index commit, std::int64_t serial) {
  last_sent_ = now;
  if (!transfer_ && next_ <= log.base().index) transfer_ = Transfer{*log.snapshot()};
  if (transfer_) return next_chunk(serial);

  Append append{.serial = serial, .previous = log.position(next_ - 1), .commit = commit};
  if (!awaited_ && next_ <= log.last().index) {
    append.entries = log.read(next_, max_message_weight);
    next_ = next_ + std::ssize(append.entries);
    awaited_ = serial;
  }
  told_commit_ = std::min(commit, next_ - 1);
  return append;
}

SnapshotChunk Progress::next_chunk(std::int64_t serial) {
  auto& [snapshot, offset] = *transfer_;
  const std::size_t total = snapshot.data.size();
  const std::size_t length = awaited_ ? 0 : std::min(total - offset, max_message_weight);
  const SnapshotChunk chunk{.serial = serial,
                            .part = {snapshot.last, snapshot.membership, snapshot.data.slice(offset, length)},
                            .offset = offset,
                            .total_size = total};
  if (awaited_) return chunk;
  awaited_ = serial;
  offset += length;
  if (offset == total) {
    next_ = snapshot.last.index + 1;
    transfer_.reset();
  }
  return chunk;
}

void Progress::acknowledge(Instant now, const Ack& ack, const Log& log, std::int64_t latest_serial) {
  heard_ = now;
  match_ = std::max(match_, std::min(ack.synced, log.last().index));
  if (match_ == log.last().index) caught_up_ = now;
  if (ack.serial <= stale_) return;

  if (ack.resend_after) {
    next_ = std::min(*ack.resend_after, log.last().index) + 1;
    transfer_.reset();
    reconnect(latest_serial);
  } else if (awaited_ && ack.serial >= *awaited_) {
    awaited_.reset();
  }
}

void Progress::reconnect(std::int64_t latest_serial) {
  stale_ = latest_serial;
  awaited_.reset();
  last_sent_.reset();
}

}  // namespace klog::raft
