#include "log/scrubber.h"

#include <algorithm>

#include "log/inspection.h"
#include "log/segment.h"

namespace klog::log {
namespace {

constexpr Duration longest_wait_for_first_pass = 10s;
constexpr std::uint64_t bytes_a_step = 1 << 20;
// What opening a file counts as, so that many small segments are no burst either.
constexpr std::uint64_t least_cost_of_a_step = 4096;

}  // namespace

Scrubber::Scrubber(Context& context, const Logs& logs) : context_{context}, logs_{logs}, timer_{context.runtime.clock} {
  if (context.options.scrub_bytes_per_second == 0) return;
  timer_.after(std::min(context.options.scrub_interval, longest_wait_for_first_pass), [this] { begin_pass(); });
}

void Scrubber::begin_pass() {
  key_ = {};
  log_.reset();
  step();
}

void Scrubber::step() {
  for (auto entry = logs_.lower_bound(key_); entry != logs_.end() && !context_.failure; ++entry) {
    Log& log = *entry->second;
    if (std::exchange(key_, entry->first) != entry->first || log_.expired()) {
      log_ = log.lifetime_.watch();
      next_ = {};
      end_ = log.tail_.settled_end();
      path_.clear();
    }
    next_ = std::max(next_, log.first_held_offset());
    if (next_ >= std::min(end_, log.tail_.settled_end()) || context_.damaged.contains(key_)) continue;
    return check(log, *log.segments_[log.segment_number(next_)]);
  }
  timer_.after(context_.options.scrub_interval, [this] { begin_pass(); });
}

void Scrubber::check(Log& log, Segment& segment) {
  if (segment.path() != path_ || log.generation_ != generation_) {
    next_ = segment.base();
    position_ = 0;
    path_ = segment.path();
    generation_ = log.generation_;
  }
  segment.close();  // It would not notice that an open file has lost its name.
  Result<Inspection> planned = log.plan_settled_inspection(
      segment, position_, next_, std::min(position_ + bytes_a_step, segment.index().covered()));
  if (!planned) {
    log.suspect(planned.error());
    return skip_log();
  }
  const auto inspection = std::make_shared<Inspection>(*std::move(planned));
  context_.runtime.workers.run(
      Workers::Lane::cleaner, [inspection] { return inspection->run(); },
      lifetime_.guard([this, &log, inspection](const Status& sound) {
        if (log_.expired() || log.generation_ != generation_) return step();
        if (!sound) log.suspect(sound.error());
        if (!sound || inspection->next == next_) return skip_log();
        rest_after(inspection->position - position_);
        position_ = inspection->position;
        next_ = inspection->next;
      }));
}

void Scrubber::skip_log() {
  key_.second = successor(key_.second);
  log_.reset();
  rest_after(0);
}

void Scrubber::rest_after(std::uint64_t bytes) {
  const auto cost = static_cast<std::int64_t>(std::max(bytes, least_cost_of_a_step));
  timer_.after(Duration{1s} * cost / context_.options.scrub_bytes_per_second, [this] { step(); });
}

}  // namespace klog::log
