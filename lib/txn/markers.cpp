#include "txn/markers.h"

#include <algorithm>

namespace klog::txn {
namespace {

constexpr Duration first_pause = 5ms, longest_pause = 250ms;
constexpr Duration notable_delay = 10s;

ErrorCode check_marker(const log::Log& log, const Verdict& verdict) {
  const log::Producers::Producer* known = log.producers().find(verdict.producer.id);
  if (known == nullptr) return ErrorCode::none;
  if (verdict.coordinator_epoch < known->coordinator_epoch) return ErrorCode::transaction_coordinator_fenced;
  // Records of the epoch that this marker starts belong to the next transaction.
  const bool is_late = verdict.bumped && verdict.producer.epoch == known->epoch && known->transaction_start;
  return is_late ? ErrorCode::invalid_producer_epoch : ErrorCode::none;
}

}  // namespace

void write_marker(replication::Partition& partition, const Verdict& verdict, Timestamp now, Callback<ErrorCode> done) {
  if (const ErrorCode refusal = check_marker(partition.log(), verdict); refusal != ErrorCode::none)
    return done(refusal);
  const record::Marker marker{.commit = verdict.commit, .coordinator_epoch = raw(verdict.coordinator_epoch)};
  const Result<log::Appended> appended =
      partition.append_marker(verdict.producer.id, verdict.producer.epoch, marker, now);
  if (!appended) return done(is_local(appended.error().code) ? ErrorCode::kafka_storage_error : appended.error().code);
  if (partition.is_acknowledged(appended->end_offset, replication::Acks::all)) return done(ErrorCode::none);
  partition.await_acknowledgement(appended->end_offset, replication::Acks::all, std::move(done));
}

// A coordinator knew each topic when it was added, and so does any later one. One that is missing now was deleted.
Delivery::Delivery(const Parts& parts, Verdict verdict, const std::set<TopicPartition>& partitions, Callback<> done)
    : parts_{parts},
      verdict_{verdict},
      done_{std::move(done)},
      pause_{first_pause},
      warn_at_{parts.runtime.clock.now() + notable_delay},
      retry_{parts.runtime.clock},
      review_{parts.runtime.clock, [this] { go_on(); }} {
  for (const auto& [name, index] : partitions) {
    if (const metadata::Topic* topic = parts_.control.image().topic(name)) unsent_.push_back({topic->id, index});
  }
  send_unsent();
}

void Delivery::send_unsent() {
  std::map<NodeId, std::vector<Mark::Target>> by_leader;
  for (const metadata::PartitionKey key : std::exchange(unsent_, {})) {
    const metadata::Partition* partition = parts_.control.image().partition(key);
    if (partition == nullptr) continue;
    if (partition->leader) {
      by_leader[*partition->leader].emplace_back(key, partition->leader_epoch);
    } else {
      put_off(key, ErrorCode::leader_not_available);
    }
  }
  for (const auto& [leader, targets] : by_leader) {
    ++under_way_;
    parts_.exchange.send(leader, Mark{verdict_, targets},
                         lifetime_.guard([this, targets](const Outcomes& outcomes) { hear(targets, outcomes); }));
  }
  review_.request();
}

void Delivery::hear(const std::vector<Mark::Target>& targets, const Outcomes& outcomes) {
  --under_way_;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    // Where the producer has gone on to a later epoch, this transaction is over.
    const bool is_over = outcomes[i] == ErrorCode::none || outcomes[i] == ErrorCode::invalid_producer_epoch;
    if (!is_over) put_off(targets[i].first, outcomes[i]);
  }
  review_.request();
}

void Delivery::put_off(metadata::PartitionKey key, ErrorCode why) {
  unsent_.push_back(key);
  const metadata::Topic* topic = parts_.control.image().topic(key.topic);
  if (topic == nullptr || parts_.runtime.clock.now() < warn_at_) return;
  warn_at_ += forever;
  parts_.runtime.logger.warn("the transaction of producer {} cannot end until {}-{} takes its marker: {}",
                             verdict_.producer.id, topic->name, key.partition, why);
}

void Delivery::go_on() {
  if (unsent_.empty() && under_way_ == 0) return parts_.runtime.clock.defer(lifetime_.guard(std::move(done_)));
  if (unsent_.empty() || retry_.pending()) return;
  retry_.after(pause_, [this] { send_unsent(); });
  pause_ = std::min(pause_ * 2, longest_pause);
}

}  // namespace klog::txn
