#include "client/cursor.h"

#include "client/errors.h"

namespace klog::client {

Cursor::Cursor(Assignment assignment, const TopicState& topic, const Settings& settings, Runtime runtime)
    : assignment_{std::move(assignment)},
      topic_{topic},
      settings_{settings},
      runtime_{runtime},
      generation_{topic.generation()},
      next_{assignment_.start} {}

std::optional<Epoch> Cursor::leader_epoch() const {
  const PartitionInfo* info = topic_.partition(name().partition);
  return info ? info->leader_epoch : std::nullopt;
}

// A start beyond the end may be a commit that is newer than the end, or one that the log has never reached.
bool Cursor::complete() const {
  if (stopped_) return true;
  if (!assignment_.end || !std::holds_alternative<Offset>(next_)) return false;
  return fetch_offset() == *assignment_.end || (fetch_offset() > *assignment_.end && in_range_);
}

Cursor::Need Cursor::need() const {
  if (!std::holds_alternative<Offset>(next_)) return Need::offset;
  const std::optional<Epoch> current = leader_epoch();
  return last_epoch_ && last_epoch_ < current && checked_epoch_ != current ? Need::epoch_check : Need::records;
}

std::optional<Instant> Cursor::due(NodeId leader) const {
  if (busy_) return std::nullopt;
  return leader == asked_ ? retry_at_ : Instant{};
}

Instant Cursor::deadline(Instant now) {
  if (!wanting_since_) wanting_since_ = now;
  return *wanting_since_ + settings_.timeout + settings_.fetch_max_wait;
}

void Cursor::pause() { wanting_since_.reset(); }

void Cursor::check_generation() {
  if (busy_ || std::exchange(generation_, topic_.generation()) == topic_.generation()) return;
  Error why{ErrorCode::inconsistent_topic_id, topic_subject(name().topic) + " was deleted and created again"};
  if (assignment_.end) return stop(std::move(why));
  reset_position(std::move(why));
}

void Cursor::reset_position(Error why) {
  if (settings_.offset_reset == OffsetReset::fail) return stop(std::move(why));
  const bool earliest = settings_.offset_reset == OffsetReset::earliest;
  warn(fmt::format("{}; going on from its {}", why.cause, earliest ? "start" : "end"));
  next_ = Latest{};
  if (earliest) next_ = Earliest{};
  last_epoch_ = checked_epoch_ = std::nullopt;
}

OffsetQuery Cursor::offset_query() const {
  if (std::holds_alternative<Earliest>(next_)) return {name(), Earliest{}};
  return {name(), Latest{}};
}

void Cursor::begin(NodeId leader) {
  busy_ = true;
  asked_ = leader;
  asked_epoch_ = leader_epoch();
}

void Cursor::on_offset(Offset offset) {
  busy_ = false;
  next_ = offset;
  in_range_ = true;
  if (std::exchange(assignment_.tell_start, false)) untold_start_ = offset;
}

void Cursor::on_epoch_end(std::optional<Offset> end, std::optional<Epoch> epoch) {
  busy_ = false;
  checked_epoch_ = asked_epoch_;
  if (!end || *end >= fetch_offset()) return;
  Error why{ErrorCode::offset_out_of_range,
            fmt::format("{} lost its records from offset {} on, which were read up to {}", partition_subject(name()),
                        *end, fetch_offset())};
  if (settings_.offset_reset == OffsetReset::fail) return stop(std::move(why));
  warn(why.cause + "; reading what took their place");
  next_ = *end;
  last_epoch_ = epoch;
}

void Cursor::on_records(const protocol::FetchResponse::Partition& answer) {
  busy_ = false;
  if (stopped_) return;
  if (answer.error == ErrorCode::offset_out_of_range) {
    retry_at_ = runtime_.clock.now() + backoff_.next(settings_);
    return reset_position(
        {answer.error, fmt::format("{} has no offset {}", partition_subject(name()), fetch_offset())});
  }
  if (answer.error != ErrorCode::none) return setback(refusal(answer.error, partition_subject(name())));
  in_range_ = true;
  backoff_.reset();
  wanting_since_.reset();
  last_error_.reset();
  if (answer.records.empty()) return stop_if_shrunk(answer.high_watermark);

  FetchedRange range{answer, answer.records.flatten().value_or(Bytes{}), fetch_offset(), assignment_.end, settings_};
  if (range.ends_in_garbage()) {
    stop({ErrorCode::corrupt_message,
          fmt::format("{} holds no sound batch of format 2 at offset {}", partition_subject(name()), range.end()),
          "look at the broker's files with `klog dump-segment`"});
  }
  if (range.exhausted()) return;
  next_ = range.end();
  last_epoch_ = range.last_epoch();
  checked_epoch_ = asked_epoch_;
  buffered_bytes_ += range.size();
  fetched_.push_back(std::move(range));
}

// A new leader's high watermark may trail for a moment. One that stays short of our end has lost records for good.
void Cursor::stop_if_shrunk(Offset high_watermark) {
  if (!assignment_.end || high_watermark >= *assignment_.end) return short_since_.reset();
  const Instant now = runtime_.clock.now();
  if (!short_since_) short_since_ = now;
  if (now - *short_since_ < settings_.timeout) return;
  stop({ErrorCode::offset_out_of_range, fmt::format("{} ends at offset {}, and no longer reaches {}",
                                                    partition_subject(name()), high_watermark, *assignment_.end)});
}

void Cursor::warn(const std::string& words) const {
  settings_.on_warning ? settings_.on_warning(words) : runtime_.logger.warn("{}", words);
}

void Cursor::setback(const Error& error) {
  busy_ = false;
  if (!is_retriable(error.code)) return stop(error);
  last_error_ = error;
  retry_at_ = runtime_.clock.now() + backoff_.next(settings_);
}

void Cursor::stop(Error error) {
  if (!std::exchange(stopped_, true)) failure_ = std::move(error);
}

Result<std::optional<Fetched>> Cursor::poll() {
  if (const std::optional<Offset> start = std::exchange(untold_start_, std::nullopt)) {
    return Fetched{.partition = name(), .next = *start, .log_end = *start};
  }
  if (fetched_.empty()) {
    if (failure_) return fail(*std::exchange(failure_, std::nullopt));
    return std::nullopt;
  }
  FetchedRange& range = fetched_.front();
  Fetched fetched{.partition = name()};
  if (const Status read = range.read(fetched); !read) {
    next_ = range.position();
    stopped_ = true;
    failure_.reset();
    fetched_.clear();
    buffered_bytes_ = 0;
    return fail(read.error().code, fmt::format("{} is damaged: {}", partition_subject(name()), read.error().cause),
                "look at the broker's files with `klog dump-segment`");
  }
  if (range.exhausted()) {
    buffered_bytes_ -= range.size();
    fetched_.pop_front();
  }
  return fetched;
}

std::optional<Offset> Cursor::position() const {
  if (!fetched_.empty()) return fetched_.front().position();
  return std::holds_alternative<Offset>(next_) ? std::optional{fetch_offset()} : std::nullopt;
}

}  // namespace klog::client
