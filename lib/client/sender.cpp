#include "client/sender.h"

#include <algorithm>

#include "client/errors.h"
#include "protocol/messages/init_producer_id.h"

namespace klog::client {
namespace {

using protocol::ProduceRequest, protocol::ProduceResponse;

// A request takes no further batch once it is this large.
constexpr std::size_t full_request_size = 4 << 20;
// From this version on, a leader adds its partition to the transaction by itself.
constexpr protocol::Version first_produce_that_enlists = 12;

// Anything else, even "not the leader", can come from a leader that appended the batch and then waited for followers.
bool comes_before_append(ErrorCode code) {
  using enum ErrorCode;
  constexpr ErrorCode codes[] = {not_enough_replicas,
                                 message_too_large,
                                 record_list_too_large,
                                 corrupt_message,
                                 invalid_record,
                                 invalid_timestamp,
                                 invalid_required_acks,
                                 invalid_topic_exception,
                                 out_of_order_sequence_number,
                                 invalid_producer_epoch,
                                 unknown_producer_id,
                                 unsupported_compression_type,
                                 unsupported_for_message_format,
                                 topic_authorization_failed,
                                 cluster_authorization_failed,
                                 concurrent_transactions,
                                 invalid_txn_state,
                                 invalid_producer_id_mapping,
                                 producer_fenced,
                                 transaction_abortable,
                                 transactional_id_authorization_failed};
  return std::ranges::count(codes, code) > 0;
}

Attempt attempt_lost_to(const Error& error) { return {error, !never_left(error.code)}; }

Attempt attempt_answered(const PartitionQueue& queue, const ProduceResponse::Partition* answer) {
  if (answer && answer->error == ErrorCode::none) {
    return {.base_offset = if_set(answer->base_offset), .append_time = if_set(answer->log_append_time_ms)};
  }
  if (answer && answer->error == ErrorCode::duplicate_sequence_number) return {};
  const std::string subject = partition_subject({queue.topic().info().name, queue.id()});
  if (!answer) return {unanswered(subject), true};
  const bool maybe_written = !comes_before_append(answer->error);
  if (answer->record_errors.empty()) return {refusal(answer->error, subject, answer->error_message), maybe_written};
  const auto& [index, words] = answer->record_errors.front();
  return {.error = refusal(answer->error, subject, words ? words : answer->error_message),
          .maybe_written = maybe_written,
          .culprit = static_cast<std::size_t>(index)};
}

}  // namespace

Sender::Sender(Runtime runtime, const Settings& settings, Cluster& cluster, TransactionGate* gate,
               Callback<> on_progress)
    : runtime_{runtime},
      settings_{settings},
      cluster_{cluster},
      gate_{gate},
      on_progress_{std::move(on_progress)},
      id_timer_{runtime.clock} {}

Instant Sender::send(std::span<PartitionQueue* const> queues, Duration linger) {
  const Instant now = runtime_.clock.now();
  Instant next = now + forever;
  std::map<NodeId, std::vector<PartitionQueue*>> by_leader;
  for (PartitionQueue* queue : queues) {
    fail_hopeless(*queue, now);
    if (queue->empty()) continue;
    next = std::min(next, queue->created() + settings_.delivery_timeout);
    if (gate_) {
      if (!gate_->admit({queue->topic().info().name, queue->id()})) continue;
      queue->write_as(gate_->writer());
    }
    if (const std::optional<NodeId> leader = cluster_.leader_of(queue->topic(), queue->id())) {
      by_leader[*leader].push_back(queue);
    } else {
      cluster_.refresh_for(queue->topic());
    }
  }
  if (id_error_ && !is_retriable(id_error_->code)) id_error_.reset();  // Later records may try again.
  if (by_leader.empty()) return next;
  if (!has_producer_id(queues)) {
    request_producer_id(runtime_.random.pick(by_leader).first);
    return next;
  }
  for (const auto& [leader, its_queues] : by_leader) next = std::min(next, send_to(leader, its_queues, linger));
  return next;
}

void Sender::fail_hopeless(PartitionQueue& queue, Instant now) {
  const TopicInfo& topic = queue.topic().info();
  while (!queue.empty()) {
    if (!queue.topic().partition(queue.id())) {  // The topic was recreated with fewer.
      queue.fail_oldest(no_such_partition({topic.name, queue.id()}, topic.partitions.size()));
    } else if (id_error_ && !is_retriable(id_error_->code)) {
      queue.fail_oldest(*id_error_);
    } else if (now >= queue.created() + settings_.delivery_timeout) {
      std::optional<Error> last = id_error_ ? id_error_ : queue.last_error();
      if (!cluster_.leader_of(queue.topic(), queue.id())) {
        last = refusal(ErrorCode::leader_not_available, partition_subject({topic.name, queue.id()}));
      }
      queue.fail_oldest(gave_up(settings_.delivery_timeout, cluster_.explain(queue.topic(), last)));
    } else {
      return;
    }
  }
}

bool Sender::has_producer_id(std::span<PartitionQueue* const> queues) {
  if (!settings_.idempotent() || gate_) return true;
  for (const PartitionQueue* queue : queues) {
    if (producer_id_ && queue->has_exhausted(*producer_id_)) producer_id_.reset();
  }
  return producer_id_.has_value();
}

void Sender::request_producer_id(NodeId broker) {
  if (awaiting_id_ || id_timer_.pending()) return;
  awaiting_id_ = true;
  const auto on_answer = [this](Result<protocol::InitProducerIdResponse> answer) {
    awaiting_id_ = false;
    if (answer && answer->error != ErrorCode::none)
      answer = fail(refusal(answer->error, "the request for a producer id"));
    if (answer) {
      producer_id_ = answer->producer_id;
      id_error_.reset();
      id_backoff_.reset();
    } else {
      id_error_ = answer.error();
      cluster_.refresh();
      id_timer_.after(id_backoff_.next(settings_, runtime_.random), [this] { on_progress_(); });
    }
    on_progress_();
  };
  const protocol::InitProducerIdRequest request{.transaction_timeout_ms = std::numeric_limits<std::int32_t>::max()};
  cluster_.channel(broker, Brokers::Lane::records).call(request, {}, on_answer);
}

Instant Sender::send_to(NodeId leader, std::span<PartitionQueue* const> queues, Duration linger) {
  const Instant now = runtime_.clock.now();
  const Instant never = now + forever;
  while (in_flight_[leader] < settings_.max_in_flight) {
    Instant first_due = never;
    std::vector<PartitionQueue*> ready;  // Once a request goes anyway, batches that still linger ride along.
    for (PartitionQueue* queue : queues) {
      first_due = std::min(first_due, queue->due(leader, linger).value_or(never));
      if (queue->due(leader, {}).value_or(never) <= now) ready.push_back(queue);
    }
    if (first_due > now) return first_due;
    std::ranges::stable_sort(ready, {}, [&](const PartitionQueue* queue) { return *queue->due(leader, {}); });
    send_request(leader, ready);
  }
  return never;
}

void Sender::send_request(NodeId leader, std::span<PartitionQueue* const> queues) {
  ProduceRequest request{.acks = std::to_underlying(settings_.acks),
                         .timeout_ms = wire_millis(settings_.request_timeout)};
  Terms terms;
  if (settings_.codec == record::Codec::zstd) terms.min_version = 7;
  if (gate_) {
    request.transactional_id = settings_.transactional_id;
    if (gate_->writer().version == TransactionVersion::v2) {
      terms.min_version = first_produce_that_enlists;
    } else {
      terms.max_version = first_produce_that_enlists - 1;
    }
  }
  std::vector<Parcel> parcels;
  std::size_t size = 0;
  for (PartitionQueue* queue : queues) {
    const TopicInfo& info = queue->topic().info();
    if (!info.id) terms.max_version = std::min<protocol::Version>(terms.max_version, 12);
    auto topic = std::ranges::find(request.topic_data, info.name, &ProduceRequest::Topic::name);
    if (topic == request.topic_data.end()) topic = request.topic_data.insert(topic, {info.name, info.id});
    auto [serial, batch] = queue->ship(leader, or_none(producer_id_));
    size += batch.size();
    topic->partition_data.push_back({queue->id(), Payload{std::move(batch)}});
    parcels.push_back({queue, serial, info.id});
    if (size >= full_request_size) break;
  }

  ++in_flight_[leader];
  Channel& channel = cluster_.channel(leader, Brokers::Lane::records);
  if (settings_.acks == Acks::none) {
    channel.tell(std::move(request), terms, [this, leader, parcels = std::move(parcels)](const Status& sent) {
      settle(leader, parcels, sent ? Result<ProduceResponse>{} : fail(sent.error()));
    });
  } else {
    channel.call(std::move(request), terms, [this, leader, parcels = std::move(parcels)](const auto& response) {
      settle(leader, parcels, response);
    });
  }
}

void Sender::settle(NodeId leader, std::span<const Parcel> parcels, const Result<ProduceResponse>& response) {
  --in_flight_[leader];
  // An answer names its topics or gives their ids, as its version has it.
  std::map<std::tuple<std::string_view, TopicId, PartitionId>, const ProduceResponse::Partition*> answers;
  if (response) {
    for (const auto& topic : response->responses) {
      for (const auto& partition : topic.partition_responses) {
        answers[{topic.name, topic.topic_id, partition.index}] = &partition;
      }
    }
  }
  const Instant now = runtime_.clock.now();
  for (const auto& [queue, serial, topic_id] : parcels) {
    Attempt attempt;
    if (!response) {
      attempt = attempt_lost_to(response.error());
    } else if (settings_.acks != Acks::none) {
      const auto* by_id = answers[{"", topic_id, queue->id()}];
      attempt = attempt_answered(*queue, by_id ? by_id : answers[{queue->topic().info().name, {}, queue->id()}]);
    }
    const ErrorCode code = attempt.error ? attempt.error->code : ErrorCode::none;
    if (is_retriable(code) && code != ErrorCode::concurrent_transactions) cluster_.refresh_for(queue->topic());
    queue->settle(serial, std::move(attempt), now);
  }
  on_progress_();
}

}  // namespace klog::client
