// Appending to a log, and what follows when the high watermark passes a batch.
#include "log/log.h"

#include <algorithm>
#include <utility>

#include "log/names.h"
#include "log/segment.h"

namespace klog::log {
namespace {

// When the high watermark is this many batches behind, they are settled without it, to bound the tail.
constexpr std::size_t max_unsettled_batches = 4096;
// How far a consumer may fall behind before finding its offset takes a read of the file.
constexpr std::size_t settled_batches_kept = 16;
constexpr Duration longest_expiry_interval = 10min;

// What a segment's age is measured in. Batches need not have a timestamp.
Timestamp time_for_rolling(Timestamp max_timestamp, Timestamp now) { return if_set(max_timestamp).value_or(now); }

Timestamp shifted(Timestamp time, Duration by) { return Timestamp{raw(time) + to_millis(by)}; }

std::optional<record::Codec> codec_for(config::Compression compression) {
  using enum config::Compression;
  switch (compression) {
    case producer:
      break;
    case uncompressed:
      return record::Codec::none;
    case gzip:
      return record::Codec::gzip;
    case snappy:
      return record::Codec::snappy;
    case lz4:
      return record::Codec::lz4;
    case zstd:
      return record::Codec::zstd;
  }
  return std::nullopt;
}

}  // namespace

Log::Log(Context& context, TopicId topic_id, TopicPartition name, const config::TopicConfig& config)
    : context_{context},
      topic_id_{topic_id},
      name_{std::move(name)},
      directory_{join(context.options.directory, fmt::format("{}", name_))},
      config_{config},
      tail_{context} {}

Log::~Log() = default;

void Log::configure(const config::TopicConfig& config) {
  if (config.flush_time != config_.flush_time) unsynced_since_.reset();
  config_ = config;
  configured_ = true;
  context_.agenda.within(Agenda::Chore::retain, context_.options.retention_interval);
  if (config_.compacted) context_.agenda.within(Agenda::Chore::clean, context_.options.cleaner_backoff);
  if (synced_ < end_offset()) watch_flush_time();
}

record::Rules Log::rules() const {
  record::Rules rules{.max_batch_size = static_cast<std::size_t>(config_.max_message_bytes),
                      .require_keys = config_.compacted,
                      .codec = codec_for(config_.compression)};
  if (config_.log_append_time) return rules;
  const Timestamp now = wall_time();
  if (config_.timestamp_before_max < forever) rules.earliest = shifted(now, -config_.timestamp_before_max);
  if (config_.timestamp_after_max < forever) rules.latest = shifted(now, config_.timestamp_after_max);
  return rules;
}

Offset Log::local_start_offset() const { return std::max(start_, first_held_offset()); }

Offset Log::first_held_offset() const { return segments_.front()->base(); }

std::uint64_t Log::size_in_bytes() const {
  std::uint64_t size = 0;
  for (const auto& segment : segments_) size += segment->size();
  return size;
}

std::size_t Log::segment_number(Offset offset) const {
  const auto later = std::ranges::upper_bound(segments_, offset, {}, &Segment::base);
  KLOG_ASSERT(later != segments_.begin(), offset);
  return static_cast<std::size_t>(later - segments_.begin()) - 1;
}

Result<Appended> Log::append_as_leader(Epoch epoch, record::ValidBatch batch) {
  if (context_.failure) return fail(*context_.failure);
  if (epoch < epochs_.last()) {
    return fail(ErrorCode::not_leader_or_follower,
                fmt::format("{} has batches of epoch {}, so epoch {} is over", name_, *epochs_.last(), epoch));
  }
  const auto if_stamped = [&](Timestamp time) { return config_.log_append_time ? std::optional{time} : std::nullopt; };
  const Producers::Batch* const original = KLOG_TRY(producers_.check(batch.view()));
  if (original) {
    return Appended{.base_offset = original->base_offset,
                    .end_offset = original->base_offset + original->count,
                    .log_append_time = if_stamped(original->max_timestamp),
                    .duplicate = true};
  }

  const Timestamp now = wall_time();
  Bytes bytes = std::move(batch).release();
  record::stamp_position(bytes, end_offset(), epoch);
  if (config_.log_append_time) record::stamp_log_append_time(bytes, now);

  const record::BatchView view{bytes.data()};
  if (!has_room(view, 0, now)) KLOG_TRY(roll());
  const BatchInfo info = BatchInfo::of(view, active().size());
  KLOG_TRY(active().write(bytes.view()));
  context_.space.spend(bytes.size());
  add_batch(info, std::move(bytes), now);
  watch_flush_time();
  return Appended{.base_offset = info.base_offset, .end_offset = info.end_offset, .log_append_time = if_stamped(now)};
}

Status Log::append_as_follower(const Bytes& batches, std::span<const Seal> seals) {
  if (context_.failure) return fail(*context_.failure);
  KLOG_TRY(context_.space.check(Space::Need::copies));
  KLOG_TRY(check_replicated(batches.view(), seals));

  const Timestamp now = wall_time();
  std::string_view unwritten = batches.view();
  std::size_t gathered = 0;
  for (const record::BatchView batch : record::Batches{batches.view()}) {
    if (!has_room(batch, gathered, now)) {
      KLOG_TRY(write_replicated(unwritten.substr(0, gathered), now));
      unwritten.remove_prefix(std::exchange(gathered, 0));
      KLOG_TRY(roll());
    }
    if (active().size() + gathered == 0)
      active().index().set_first_timestamp(time_for_rolling(batch.max_timestamp(), now));
    gathered += batch.size();
  }
  return write_replicated(unwritten, now);
}

Status Log::check_replicated(std::string_view bytes, std::span<const Seal> seals) const {
  Offset end = end_offset();
  std::optional<Epoch> epoch = epochs_.last();
  const auto refuse = [&](std::string_view what) {
    return fail(ErrorCode::corrupt_message, fmt::format("the batch that follows offset {} of {} {}", end, name_, what));
  };
  record::Batches batches{bytes};
  for (const record::BatchView batch : batches) {
    if (!batch.crc_ok()) return refuse("does not match its CRC");
    if (batch.base_offset() < end) return refuse(fmt::format("goes back to offset {}", batch.base_offset()));
    if (batch.leader_epoch() < epoch) {
      return refuse(fmt::format("goes back from epoch {} to {}", *epoch, batch.leader_epoch()));
    }
    end = batch.end_offset();
    epoch = batch.leader_epoch();
    if (!seals.empty() && seals.front() == Seal{batch.base_offset(), *epoch, batch.crc()}) seals = seals.subspan(1);
  }
  if (!batches.rest().empty()) return refuse("is cut off or malformed");
  if (seals.empty()) return {};
  return fail(ErrorCode::corrupt_message,
              fmt::format("the batch at offset {} of {} was replaced while it was on its way",
                          seals.front().base_offset, name_));
}

Status Log::write_replicated(std::string_view batches, Timestamp now) {
  if (batches.empty()) return {};
  KLOG_TRY(active().write(batches));
  context_.space.spend(batches.size());
  for (const record::BatchView batch : record::Batches{batches}) {
    add_batch(BatchInfo::of(batch, active().size()), {}, now);
  }
  watch_flush_time();
  return {};
}

// Whether the active segment takes the batch, after `gathered` bytes that are not written yet.
bool Log::has_room(record::BatchView batch, std::uint64_t gathered, Timestamp now) const {
  const std::uint64_t size = active().size() + gathered;
  if (size == 0) return true;
  if (!std::in_range<std::int32_t>(size + batch.size())) return false;
  if (!std::in_range<std::int32_t>(batch.last_offset() - active().base())) return false;
  if (unsynced_cut_) return true;  // It cannot roll, so it grows as far as its indexes can describe.
  const std::int64_t age =
      raw(time_for_rolling(batch.max_timestamp(), now)) - raw(active().index().summary().first_timestamp);
  return std::cmp_less_equal(size + batch.size(), config_.segment_bytes) && age <= to_millis(config_.segment_time);
}

// The new segment starts exactly at the end, even before a gap, so recovery can tell when the old one has lost its
// tail.
Status Log::roll() {
  // If a power cut undid the cut, the old batches might end just where a new segment starts, and pass for its history.
  if (unsynced_cut_) {
    return fail(ErrorCode::kafka_storage_error,
                fmt::format("{} cannot start a segment until its truncation has reached the disk", name_));
  }
  auto segment = std::make_unique<Segment>(context_, directory_, SegmentSummary{.base = end_offset()});
  KLOG_TRY(segment->create());
  segments_.push_back(std::move(segment));
  ++changes_;
  return {};
}

// The batch is in the active segment's file.
void Log::add_batch(const BatchInfo& batch, Bytes bytes, Timestamp now) {
  if (batch.position == 0) active().index().set_first_timestamp(time_for_rolling(batch.max_timestamp, now));
  active().grow(batch.size, now);
  epochs_.add_batch(batch.leader_epoch, batch.base_offset);
  producers_.apply(batch, now);
  if (raw(batch.producer) >= 0)
    context_.agenda.within(Agenda::Chore::expire_producers, context_.options.producer_expiry);
  tail_.push(batch, active(), std::move(bytes));
  if (tail_.unsettled().size() > max_unsettled_batches) {
    settle_one(now);
    tail_.trim(settled_batches_kept);
  }
}

void Log::set_high_watermark(Offset offset) {
  offset = std::min(offset, end_offset());
  if (offset <= high_watermark_) return;
  high_watermark_ = offset;
  settle_committed(wall_time());
  context_.agenda.within(Agenda::Chore::save_high_watermarks, context_.options.high_watermark_interval);
  context_.agenda.within(Agenda::Chore::retain, context_.options.retention_interval);
  checkpoint_waiters_.empty() ? schedule_checkpoint() : retry_checkpoint();
}

void Log::settle_committed(Timestamp now) {
  std::size_t count = 0;
  for (; !tail_.unsettled().empty() && tail_.unsettled().front().batch.end_offset <= high_watermark_; ++count) {
    settle_one(now);
  }
  // Consumers that were waiting at the old high watermark are about to read all of these.
  tail_.trim(count + settled_batches_kept);

  std::erase_if(undecided_, [&](const Undecided& transaction) { return transaction.marker_offset < high_watermark_; });
  last_stable_ = std::min(high_watermark_, settled_producers_.first_open_transaction().value_or(high_watermark_));
  for (const Undecided& transaction : undecided_) last_stable_ = std::min(last_stable_, transaction.first_offset);
}

void Log::settle_one(Timestamp now) {
  const BatchInfo& batch = tail_.unsettled().front().batch;
  Segment& segment = *tail_.unsettled().front().segment;
  if (batch.position == 0 && &segment != segments_.front().get()) {
    segments_[segment_number(segment.base()) - 1]->index().finish();
    request_flush(Workers::Lane::disk);
  }
  segment.index().add(batch, config_.index_interval_bytes);

  if (const auto first_offset = settled_producers_.apply(batch, now)) {
    if (batch.end_offset > high_watermark_) undecided_.push_back({*first_offset, batch.end_offset - 1});
    if (batch.kind == BatchInfo::Kind::abort) {
      segment.index().add({.producer = batch.producer,
                           .first_offset = *first_offset,
                           .marker_offset = batch.end_offset - 1,
                           .stable_offset = settled_producers_.first_open_transaction().value_or(batch.end_offset)});
    }
  }
  tail_.settle();
}

void Log::expire_producers() {
  const Duration expiry = context_.options.producer_expiry;
  const Timestamp horizon = shifted(wall_time(), -expiry);
  producers_.expire(horizon);
  settled_producers_.expire(horizon);
  if (producers_.table().empty() && settled_producers_.table().empty()) return;
  context_.agenda.by(Agenda::Chore::expire_producers,
                     context_.runtime.clock.now() + std::clamp<Duration>(expiry, 1s, longest_expiry_interval));
}

}  // namespace klog::log
