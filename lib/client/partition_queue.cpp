#include "client/partition_queue.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace klog::client {
namespace {

// Brokers take 1048588 bytes by default. The rest is room for a codec that makes random bytes longer.
constexpr std::size_t max_batch_size = 1'040'000;
// After a batch this large, records come faster than the broker answers.
constexpr std::size_t flood_batch_size = 64 << 10;
constexpr ProducerEpoch last_producer_epoch{std::numeric_limits<std::int16_t>::max() - 1};

bool is_about_sequence(ErrorCode code) {
  return code == ErrorCode::out_of_order_sequence_number || code == ErrorCode::unknown_producer_id ||
         code == ErrorCode::invalid_producer_epoch;
}

bool is_about_size(ErrorCode code) {
  return code == ErrorCode::message_too_large || code == ErrorCode::record_list_too_large;
}

}  // namespace

PartitionQueue::PartitionQueue(const TopicState& topic, PartitionId id, const Settings& settings, Ledger& ledger)
    : topic_{topic},
      id_{id},
      settings_{settings},
      ledger_{ledger},
      size_limit_{std::min(settings.batch_size, max_batch_size)} {}

bool PartitionQueue::append(const OutgoingRecord& record, Timestamp timestamp, Instant now) {
  return add(batches_, record, timestamp, now);
}

bool PartitionQueue::add(std::deque<Batch>& batches, const OutgoingRecord& record, Timestamp timestamp,
                         Instant created) {
  const bool fitted =
      !batches.empty() && batches.back().sealed.empty() &&
      batches.back().builder.try_append(size_limit_, timestamp, record.key, record.value, record.headers);
  if (!fitted) {
    // Behind a batch that filled up, this one will too. Equal buffers spare the copies, and reuse each other's memory.
    const bool flood = usual_size_ >= flood_batch_size || (!batches.empty() && batches.back().sealed.empty());
    const std::size_t room = flood ? size_limit_ : std::min(usual_size_ + usual_size_ / 4, size_limit_);
    batches.push_back({next_serial_++, created, record::BatchBuilder{std::max<std::size_t>(room, 256)}});
    batches.back().builder.append(timestamp, record.key, record.value, record.headers);
    batches.back().tokens.reserve(std::bit_ceil(usual_count_ * room / std::max(usual_size_, record::header_size)));
  }
  Batch& batch = batches.back();
  batch.tokens.push_back(record.token);
  ledger_.bytes += batch.builder.size() - std::exchange(batch.size, batch.builder.size()) + sizeof record.token;
  return !fitted;
}

void PartitionQueue::write_as(const TransactionWriter& writer) {
  if (next_stamp_.id == writer.id && next_stamp_.epoch == writer.epoch) return;
  next_stamp_ = {writer.id, writer.epoch, 0, true};
  needs_new_epoch_ = proven_ = false;
  start_over_because_.reset();
}

std::optional<std::size_t> PartitionQueue::next_to_ship(NodeId leader) const {
  const std::size_t window = proven_ ? settings_.max_in_flight : 1;
  if (in_flight_ >= window || (in_flight_ > 0 && (leader != last_leader_ || start_over_because_))) return std::nullopt;
  for (std::size_t i = 0; i < std::min(window, batches_.size()); ++i) {
    if (batches_[i].state != Batch::State::waiting) continue;
    const bool starts_epoch = settings_.idempotent() && needs_new_epoch_ && !batches_[i].numbered;
    if (starts_epoch && (i > 0 || in_flight_ > 0)) return std::nullopt;
    return i;
  }
  return std::nullopt;
}

std::optional<Instant> PartitionQueue::due(NodeId leader, Duration linger) const {
  const std::optional<std::size_t> next = next_to_ship(leader);
  if (!next) return std::nullopt;
  const Batch& batch = batches_[*next];
  const bool open = *next + 1 == batches_.size() && batch.sealed.empty() && batch.size < size_limit_;
  // In a flood it goes on filling meanwhile: full batches cost the broker least, and waste none of their buffers.
  if (open && in_flight_ > 0 && usual_size_ >= flood_batch_size) return std::nullopt;
  const Instant ripe = open ? batch.created + linger : batch.created;
  return leader == last_leader_ ? std::max(ripe, retry_at_) : ripe;  // A new leader is worth trying at once.
}

bool PartitionQueue::has_exhausted(ProducerId producer) const {
  return needs_new_epoch_ && next_stamp_.id == producer && next_stamp_.epoch == last_producer_epoch;
}

PartitionQueue::Shipment PartitionQueue::ship(NodeId leader, ProducerId producer) {
  Batch& batch = batches_[*next_to_ship(leader)];
  const bool needs_numbers = settings_.idempotent() && !batch.numbered;
  const auto stamp = needs_numbers ? take_numbers(producer, batch.tokens.size()) : record::ProducerStamp{};
  if (batch.sealed.empty()) {
    usual_size_ = batch.size;
    usual_count_ = batch.tokens.size();
    batch.sealed = batch.builder.finish(settings_.codec, stamp);
    batch.builder = record::BatchBuilder{};
  } else if (needs_numbers) {
    batch.sealed = Bytes::copy_of(batch.sealed.view());
    record::stamp_producer(batch.sealed, stamp);
  }
  batch.numbered = settings_.idempotent();
  batch.state = Batch::State::in_flight;
  ++in_flight_;
  last_leader_ = leader;
  return {batch.serial, batch.sealed};
}

// A broker keeps a producer's epoch for each partition apart, so each queue counts its own.
record::ProducerStamp PartitionQueue::take_numbers(ProducerId producer, std::size_t count) {
  if (std::exchange(needs_new_epoch_, false)) {
    next_stamp_ = {producer, next_stamp_.id == producer ? successor(next_stamp_.epoch) : ProducerEpoch{0}, 0};
    proven_ = false;
  }
  const record::ProducerStamp stamp = next_stamp_;
  next_stamp_.base_sequence = record::sequence_after(stamp.base_sequence, static_cast<std::int32_t>(count));
  return stamp;
}

void PartitionQueue::settle(std::uint64_t serial, Attempt attempt, Instant now) {
  --in_flight_;
  const auto batch = std::ranges::find(batches_, serial, &Batch::serial);
  if (attempt.error) proven_ = false;
  if (batch == batches_.end()) {
    // It timed out meanwhile, and has been reported.
  } else if (!attempt.error) {
    batch->state = Batch::State::written;
    batch->outcome = std::move(attempt);
  } else {
    batch->state = Batch::State::waiting;
    batch->outcome.maybe_written |= attempt.maybe_written;
    batch->outcome.culprit = attempt.culprit;
    // A later batch may have failed only because an earlier one did. It is judged when it is the oldest.
    if (batch == batches_.begin()) {
      retry_at_ = now + backoff_.next(settings_);
      last_error_ = attempt.error;
      judge_refusal(*attempt.error);
    }
  }
  if (start_over_because_ && in_flight_ == 0) start_over();
  report_written();
}

void PartitionQueue::judge_refusal(const Error& error) {
  Batch& oldest = batches_.front();
  if (is_about_size(error.code)) {
    if (oldest.tokens.size() == 1) return fail_oldest(error);
    size_limit_ = std::min(size_limit_, oldest.size / 2);
    backoff_.reset();
    start_over_because_ = error;
  } else if (is_about_sequence(error.code) && settings_.idempotent() && !transactional()) {
    start_over_because_ = error;
  } else if (!is_retriable(error.code)) {
    fail_oldest(error);
  }
}

// Frees the batches of their sequence numbers, and splits those above the size limit.
void PartitionQueue::start_over() {
  const Error cause = *std::exchange(start_over_because_, std::nullopt);
  take_back_numbers();
  std::deque<Batch> kept;
  // A broker that has forgotten us takes any sequence. What a written batch has overtaken can no longer go in order.
  auto written_ahead = std::ranges::count(batches_, Batch::State::written, &Batch::state);
  for (Batch& batch : batches_) {
    const bool is_too_large = batch.size > size_limit_ && batch.tokens.size() > 1;
    const bool may_repeat = batch.outcome.maybe_written && (batch.numbered || is_too_large);
    if (batch.state == Batch::State::written) {
      --written_ahead;
      kept.push_back(std::move(batch));
    } else if (may_repeat || (batch.numbered && written_ahead > 0)) {
      report(batch, cause);
    } else if (is_too_large) {
      split_into(kept, std::move(batch));
    } else {
      batch.numbered = false;
      kept.push_back(std::move(batch));
    }
  }
  batches_ = std::move(kept);
}

void PartitionQueue::take_back_numbers() {
  if (!transactional()) {
    needs_new_epoch_ = true;
  } else if (!batches_.empty() && batches_.front().numbered) {
    next_stamp_.base_sequence = record::BatchView{batches_.front().sealed.data()}.base_sequence();
  }
}

void PartitionQueue::split_into(std::deque<Batch>& batches, Batch batch) {
  ledger_.bytes -= batch.size + std::span{batch.tokens}.size_bytes();
  const Bytes whole = batch.sealed.empty() ? batch.builder.finish() : batch.sealed;
  Result<record::RecordReader> reader = record::RecordReader::open(record::BatchView{whole.data()});
  KLOG_ASSERT(reader.has_value(), reader.error());
  usual_count_ = 0;
  std::vector<record::Header> headers;
  record::Record read;
  for (std::size_t i = 0; reader->next(read); ++i) {
    headers.clear();
    for (const record::Header& header : read.headers) headers.push_back(header);
    const OutgoingRecord record{.key = read.key, .value = read.value, .headers = headers, .token = batch.tokens[i]};
    add(batches, record, read.timestamp, batch.created);
  }
}

void PartitionQueue::fail_oldest(const Error& error) {
  Batch& oldest = batches_.front();
  oldest.outcome.maybe_written |= oldest.state == Batch::State::in_flight;
  needs_new_epoch_ |= oldest.numbered && !transactional();
  report(oldest, error);
  batches_.pop_front();
  report_written();
}

void PartitionQueue::report_written() {
  for (; !batches_.empty() && batches_.front().state == Batch::State::written; batches_.pop_front()) {
    report(batches_.front(), std::nullopt);
    proven_ = true;
    backoff_.reset();
    last_error_.reset();
  }
}

void PartitionQueue::report(Batch& batch, std::optional<Error> error) {
  ledger_.bytes -= batch.size + std::span{batch.tokens}.size_bytes();
  const bool unknown = error && batch.outcome.maybe_written;
  std::optional<std::uint64_t> culprit;
  if (const auto index = batch.outcome.culprit; index && *index < batch.tokens.size()) culprit = batch.tokens[*index];
  ledger_.reports.push_back({std::move(batch.tokens),
                             {.topic = topic_.info().name,
                              .partition = id_,
                              .base_offset = batch.outcome.base_offset,
                              .append_time = batch.outcome.append_time,
                              .error = std::move(error),
                              .outcome_unknown = unknown,
                              .culprit = culprit}});
}

}  // namespace klog::client
