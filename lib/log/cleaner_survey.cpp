// Which log the cleaner takes next, how far, and on what terms.
#include <algorithm>
#include <utility>

#include "log/cleaner.h"
#include "log/segment.h"

namespace klog::log {
namespace {

// Also how soon an order is looked at again, when it waits for a sync or for the high watermark.
constexpr Duration shortest_rest = 10ms;

}  // namespace

void Cleaner::survey(const std::vector<Log*>& logs) {
  if (pass_) return;
  const Instant now = context_.runtime.clock.now();
  std::optional<Duration> rest;
  Log* neediest = nullptr;
  Prospect best;
  for (Log* log : logs) {
    Cleaning& cleaning = log->cleaning();
    const bool compacted = log->configured_ && log->config().compacted;
    const bool is_stuck = !log->may_checkpoint() || !log->checkpoint_waiters_.empty();  // A pass could not finish.
    if (cleaning.order && compacted && is_stuck) {
      rest = std::min<Duration>(rest.value_or(forever), 1s);
    } else if (cleaning.order && compacted && !close_off(*log, cleaning.order->end)) {
      rest = shortest_rest;
    } else if (cleaning.order) {
      const auto prospect = compacted ? assess(*log, true) : std::nullopt;
      return begin(*log, prospect.value_or(Prospect{}).end, std::exchange(cleaning.order, std::nullopt));
    } else if (compacted) {
      rest = rest.value_or(std::max(context_.options.cleaner_backoff, shortest_rest));
      const auto prospect = is_stuck || now < cleaning.rest_until ? std::nullopt : assess(*log, false);
      if (!prospect || (neediest && prospect->urgency <= best.urgency)) continue;
      neediest = log;
      best = *prospect;
    }
  }
  if (neediest) return begin(*neediest, best.end, std::nullopt);
  if (rest) context_.agenda.by(Agenda::Chore::clean, now + *rest);
}

// Works towards having all below `end` in segments that are full, committed and synced, and says whether it is.
bool Cleaner::close_off(Log& log, Offset end) {
  if (end <= log.first_held_offset()) return true;
  if (log.high_watermark() < end || (log.active().base() < end && !log.seal_active())) return false;
  const Offset boundary = log.segment_end(log.segment_number(end - 1));
  if (log.synced_offset() < boundary) log.request_flush(Workers::Lane::disk);
  return std::min(log.high_watermark(), log.synced_offset()) >= boundary;
}

std::optional<Cleaner::Prospect> Cleaner::assess(Log& log, bool ordered) {
  const config::TopicConfig& config = log.config();
  const Cleaning& cleaning = log.cleaning();
  const Timestamp now = log.wall_time();
  const auto is_older = [&](Timestamp time, Duration age) { return raw(time) <= raw(now) - to_millis(age); };
  const auto is_overdue = [&](const Segment& segment) {
    return config.max_compaction_lag < forever && segment.size() > 0 &&
           is_older(segment.index().summary().first_timestamp, config.max_compaction_lag);
  };
  if (is_overdue(log.active())) close_off(log, log.high_watermark());
  const bool trails_leader =
      cleaning.cleaned.end < cleaning.cleaned_by_leader && close_off(log, cleaning.cleaned_by_leader);

  Offset end = log.first_held_offset();
  std::uint64_t size = 0, dirty = 0;
  bool pressing = trails_leader;
  for (std::size_t number = 0; number + 1 < log.segments_.size(); ++number) {
    const Segment& segment = *log.segments_[number];
    if (log.segment_end(number) > log.firm_end()) break;
    if (log.segment_end(number) > cleaning.cleaned.end) {
      const Duration lag = config.min_compaction_lag;
      if (lag > Duration{} && !is_older(log.latest_in(segment), lag)) break;
      dirty += segment.size();
      pressing |= is_overdue(segment);
    }
    size += segment.size();
    end = log.segment_end(number);
  }
  if (size == 0) return std::nullopt;

  const double ratio = static_cast<double>(dirty) / static_cast<double>(size);
  const Cleaned& cleaned = cleaning.cleaned;
  const bool has_expired =
      if_set(cleaned.horizon) && cleaned.horizon <= now && cleaned.horizon_offset < cleaning.removable_below();
  const bool is_dirty = dirty > 0 && (pressing || ratio >= config.min_dirty_ratio);
  if (!ordered && !is_dirty && !has_expired) return std::nullopt;
  return Prospect{.end = end, .urgency = ratio + (pressing ? 1 : 0)};
}

// A replica that is built from the compacted log must come to the same epochs and sequence numbers as this one.
Compaction::Terms Cleaner::terms_for(const Log& log, Offset end) {
  Compaction::Terms terms{.now = log.wall_time(),
                          .tombstone_retention = log.config().tombstone_retention,
                          .removable_below = log.cleaning().removable_below(),
                          .index_interval = log.config().index_interval_bytes,
                          .max_bytes = log.context_.options.max_cleaner_bytes,
                          .seed = log.context_.runtime.random.next()};
  for (const Epochs::Start& start : log.epochs_below(end)) terms.landmarks.insert(start.offset);
  for (const auto& [id, producer] : log.settled_producers_.table()) {
    for (const Producers::Batch& batch : producer.batches) terms.landmarks.insert(batch.base_offset);
    if (producer.batches.empty()) terms.fenced_by_marker.emplace(id, producer.epoch);
  }
  terms.aborted = log.aborted_between(log.first_held_offset(), end);
  return terms;
}

}  // namespace klog::log
