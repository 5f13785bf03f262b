// Produce: check every batch, have the transaction vouch for its own, append them all, then wait for as much safety as
// `acks` asks.
#include <list>

#include "base/strings.h"
#include "broker/broker.h"
#include "broker/cluster_view.h"
#include "broker/handlers.h"
#include "broker/handlers/leadership_proof.h"
#include "broker/transactions.h"
#include "metadata/topic_name.h"

namespace klog::broker {
namespace {

using replication::Acks;

constexpr Version first_produce_with_zstd = 7;
constexpr Version first_produce_with_abortable = 11;
constexpr Version first_produce_that_adds = 12;
constexpr Version first_produce_with_topic_ids = 13;
// Up to these, running a codec takes less time than a trip to a worker.
constexpr std::size_t max_compressed_bytes_on_loop = 1024;
constexpr std::size_t max_plain_bytes_on_loop = 16 << 10;
// The log holds on to a small batch until it is committed. One that is a small part of its request is copied out of it.
constexpr std::size_t max_request_bytes_a_byte_held = 16;

// One partition's batch on its way to the log. Checking it needs nothing of the loop's.
struct Delivery {
  std::size_t topic = 0, partition = 0;  // Its place in the request, and in the response.
  Bytes records;
  record::Rules rules;
  std::optional<Result<record::ValidBatch>> checked;
  std::optional<std::int32_t> culprit;  // The record for which it was refused.
};
using Deliveries = std::vector<Delivery>;

Deliveries check_all(Deliveries deliveries) {
  for (Delivery& each : deliveries) {
    if (!each.checked) each.checked = record::validate(each.records, each.rules, &each.culprit);
  }
  return deliveries;
}

// False if a batch has to be checked again, as it may only have been too large for the loop.
bool check_small(Deliveries& deliveries) {
  for (Delivery& each : deliveries) {
    if (each.checked) continue;
    record::Rules rules = each.rules;
    rules.max_plain_size = max_plain_bytes_on_loop;
    auto checked = record::validate(each.records, rules, &each.culprit);
    if (!checked && checked.error().code == ErrorCode::message_too_large) return false;
    each.checked = std::move(checked);
  }
  return true;
}

class Production : public std::enable_shared_from_this<Production> {
 public:
  Production(Broker& broker, const ProduceRequest& request, Reply<ProduceResponse> reply)
      : broker_{broker},
        reply_{std::move(reply)},
        transactional_id_{request.transactional_id},
        acks_{request.acks},
        timeout_{from_millis(request.timeout_ms)},
        deadline_{broker.runtime().clock} {}

  void start(const ProduceRequest& request) {
    Deliveries deliveries = address(request);
    std::size_t compressed_bytes = 0;
    for (const Delivery& each : deliveries) {
      if (!each.checked && record::needs_codec(each.records.view(), each.rules))
        compressed_bytes += each.records.size();
    }
    if (compressed_bytes <= max_compressed_bytes_on_loop && check_small(deliveries)) {
      return admit_all(std::move(deliveries));
    }
    broker_.runtime().workers.run(
        Workers::Lane::compute,
        [deliveries = std::move(deliveries)]() mutable { return check_all(std::move(deliveries)); },
        broker_.serving().guard(
            [self = shared_from_this()](Deliveries checked) { self->admit_all(std::move(checked)); }));
  }

 private:
  ProduceResponse::Topic& topic_of(const Delivery& delivery) { return response_.responses[delivery.topic]; }
  ProduceResponse::Partition& result_of(const Delivery& delivery) {
    return topic_of(delivery).partition_responses[delivery.partition];
  }

  ClusterView::TopicRef name_of(const ProduceResponse::Topic& topic) const {
    if (reply_.version() >= first_produce_with_topic_ids) return {.id = topic.topic_id};
    return {.name = topic.name};
  }

  // Lays out the response, and finds the rules that each batch must meet.
  Deliveries address(const ProduceRequest& request) {
    const ClusterView view{broker_, reply_.caller()};
    const std::size_t smallest_shared =
        std::min(reply_.responder().request_size() / max_request_bytes_a_byte_held, log::Tail::largest_batch_held + 1);
    Deliveries deliveries;
    for (const ProduceRequest::Topic& topic : request.topic_data) {
      ProduceResponse::Topic& results = response_.responses.emplace_back(topic.name, topic.topic_id);
      for (const ProduceRequest::Partition& data : topic.partition_data) {
        Delivery& delivery = deliveries.emplace_back(response_.responses.size() - 1, results.partition_responses.size(),
                                                     data.records.flatten().value());
        results.partition_responses.push_back({.index = data.index, .base_offset = none_of<Offset>});
        const Result<record::Rules> rules = rules_for(view, name_of(results), data.index, delivery.records);
        if (rules) {
          delivery.rules = *rules;
          if (delivery.records.size() < smallest_shared) delivery.records = Bytes::copy_of(delivery.records.view());
        } else {
          delivery.checked = fail(rules.error());
        }
      }
    }
    return deliveries;
  }

  Result<record::Rules> rules_for(const ClusterView& view, ClusterView::TopicRef topic, PartitionId index,
                                  const Bytes& records) const {
    if (acks_ != Acks::all && acks_ != Acks::leader && acks_ != Acks::none) {
      return fail(ErrorCode::invalid_required_acks, "acks must be 0, 1 or -1");
    }
    const auto partition = view.led_partition(topic, index);
    if (!partition) return fail(partition.error());
    if (const std::string& name = (*partition)->log().name().topic; metadata::is_internal_topic(name)) {
      return fail(ErrorCode::invalid_topic_exception, fmt::format("only brokers write to {}", name),
                  "choose another topic");
    }
    if (!transactional_id_ && records.size() >= record::header_size &&
        record::BatchView{records.data()}.is_transactional()) {
      return fail(ErrorCode::transactional_id_authorization_failed,
                  "a transactional batch came without a transactional id");
    }
    record::Rules rules = (*partition)->log().rules();
    rules.allow_zstd = reply_.version() >= first_produce_with_zstd;
    return rules;
  }

  // Later requests of the connection wait meanwhile, so batches keep their order.
  void admit_all(Deliveries deliveries) {
    if (!transactional_id_) return append_all(std::move(deliveries));
    txn::Gate::Write write{.transactional_id = *transactional_id_, .adds = reply_.version() >= first_produce_that_adds};
    std::vector<std::size_t> gated;
    const ClusterView view{broker_, reply_.caller()};
    for (std::size_t i = 0; i < deliveries.size(); ++i) {
      Result<record::ValidBatch>& checked = *deliveries[i].checked;
      if (!checked || !checked->view().is_transactional()) continue;
      const txn::Producer producer{checked->view().producer_id(), checked->view().producer_epoch()};
      if (gated.empty()) write.producer = producer;
      auto partition = view.led_partition(name_of(topic_of(deliveries[i])), result_of(deliveries[i]).index);
      if (!partition) {
        checked = fail(partition.error());
      } else if (producer != write.producer) {
        checked =
            fail(ErrorCode::invalid_producer_id_mapping, "the request holds batches of several producers or epochs");
      } else {
        write.partitions.push_back(*std::move(partition));
        gated.push_back(i);
      }
    }
    auto append = [self = shared_from_this(), gated = std::move(gated),
                   deliveries = std::move(deliveries)](const std::vector<Status>& admitted) mutable {
      for (std::size_t i = 0; i < gated.size(); ++i) {
        if (!admitted[i]) deliveries[gated[i]].checked = fail(admitted[i].error());
      }
      self->append_all(std::move(deliveries));
    };
    broker_.transactions()->gate().admit(std::move(write), std::move(append));
  }

  void append_all(Deliveries deliveries) {
    const ClusterView view{broker_, reply_.caller()};
    for (Delivery& delivery : deliveries) {
      if (!*delivery.checked) {
        refuse_batch(delivery, delivery.checked->error());
        continue;
      }
      const auto led = view.led_partition(name_of(topic_of(delivery)), result_of(delivery).index);
      const Status appended = led ? append(**led, delivery) : fail(led.error());
      if (appended) continue;
      if (appended.error().code == ErrorCode::out_of_order_sequence_number) {
        refuse_gap(*led, std::move(delivery), appended.error());
      } else {
        refuse_batch(delivery, appended.error());
      }
    }
    if (reply_.caller().refusals.is_full()) return reply_.responder().close("too many of its batches were refused");
    reply_.responder().let_next_start();
    if (waiting_ == 0) return finish();
    deadline_.after(timeout_, [this] { finish(); });
  }

  Status append(replication::Partition& partition, Delivery& delivery) {
    ProduceResponse::Topic& topic = topic_of(delivery);
    ProduceResponse::Partition& result = result_of(delivery);
    KLOG_TRY(partition.log().check_space());
    const record::BatchView batch = (*delivery.checked)->view();
    if (RefusedBatches& refusals = reply_.caller().refusals; !refusals.empty()) {
      KLOG_TRY(refusals.admit(refusal_key(topic, result, batch), batch, partition.log()));
    }
    // In version 2 each transaction has an epoch of its own, so even a producer that was forgotten must start at 0.
    if (batch.is_transactional() && reply_.version() >= first_produce_that_adds && batch.base_sequence() != 0 &&
        partition.log().producers().find(batch.producer_id()) == nullptr) {
      return fail(ErrorCode::out_of_order_sequence_number, "the first batch of a transaction must have sequence 0");
    }

    const log::Appended appended = KLOG_TRY(partition.append(**std::move(delivery.checked), acks_));
    if (!appended.duplicate) {
      broker_.traffic().records_in += appended.end_offset - appended.base_offset;
      broker_.traffic().bytes_in += std::ssize(delivery.records);
    }
    result.base_offset = appended.base_offset;
    result.log_append_time_ms = or_none(appended.log_append_time);
    result.log_start_offset = partition.log().start_offset();
    if (partition.is_acknowledged(appended.end_offset, acks_)) return {};

    ++waiting_;
    result.error = ErrorCode::request_timed_out;  // Unless it hears better in time.
    auto done = [self = shared_from_this(), &topic, &result](ErrorCode outcome) {
      result.error = ErrorCode::none;
      if (outcome != ErrorCode::none) self->refuse(topic, result, {.code = outcome});
      self->stop_waiting_for_one();
    };
    partition.await_acknowledgement(appended.end_offset, acks_, broker_.serving().guard(std::move(done)));
    return {};
  }

  // A successor may hold the batches that are missing here, and a producer gives up on a gap.
  void refuse_gap(std::shared_ptr<replication::Partition> partition, Delivery delivery, const Error& gap) {
    ++waiting_;
    result_of(delivery).error = ErrorCode::request_timed_out;
    if (proofs_.empty()) reply_.responder().adopt(shared_from_this());
    proofs_.emplace_back(broker_, std::move(partition), [this, delivery = std::move(delivery), gap](bool leads) {
      refuse_batch(delivery, leads ? gap : Error{.code = ErrorCode::not_leader_or_follower});
      stop_waiting_for_one();
    });
  }

  void refuse_batch(const Delivery& delivery, const Error& error) {
    const ProduceResponse::Topic& topic = topic_of(delivery);
    ProduceResponse::Partition& result = result_of(delivery);
    refuse(topic, result, error);
    if (delivery.culprit) result.record_errors.push_back({*delivery.culprit, result.error_message});
    if (!is_retriable(result.error) || delivery.records.size() < record::header_size) return;
    const record::BatchView batch{delivery.records.data()};
    if (batch.has_producer()) reply_.caller().refusals.remember(refusal_key(topic, result, batch), batch);
  }

  void stop_waiting_for_one() {
    if (--waiting_ == 0 && deadline_.pending()) finish();
  }

  static RefusedBatches::Key refusal_key(const ProduceResponse::Topic& topic, const ProduceResponse::Partition& result,
                                         record::BatchView batch) {
    return {batch.producer_id(), result.index, topic.topic_id, topic.name};
  }

  void refuse(const ProduceResponse::Topic& topic, ProduceResponse::Partition& result, const Error& error) {
    set_error(result, error);
    ++broker_.traffic().refused_batches;
    result.error = abortable_error(result.error, reply_.version() >= first_produce_with_abortable);
    // Producers do not expect to hear of a coordinator here, but all of them retry this.
    if (error.code == ErrorCode::coordinator_not_available) result.error = ErrorCode::not_enough_replicas;
    if (error.code == ErrorCode::kafka_storage_error && reply_.version() < 4) {
      result.error = ErrorCode::not_leader_or_follower;
    }
    const ClusterView view{broker_, reply_.caller()};
    result.current_leader = view.redirect(name_of(topic), result.index, result.error, response_.node_endpoints);
    last_refusal_ = error;
  }

  void finish() {
    deadline_.cancel();
    if (acks_ != Acks::none) return reply_.send(response_);
    // Closing the connection is the only way to make such a client look for the leader again.
    if (!last_refusal_) return reply_.responder().send({});
    reply_.responder().close(
        fmt::format("a batch of client {} with acks=0 failed: {}", quote(reply_.caller().client_id), *last_refusal_));
  }

  Broker& broker_;
  Reply<ProduceResponse> reply_;
  std::optional<std::string> transactional_id_;
  Acks acks_;
  Duration timeout_;
  ProduceResponse response_;
  std::optional<Error> last_refusal_;
  int waiting_ = 0;
  Timer deadline_;
  std::list<LeadershipProof> proofs_;
};

}  // namespace

void handle(Broker& broker, const ProduceRequest& request, Reply<ProduceResponse> reply) {
  if (names_too_many(request.topic_data, &ProduceRequest::Topic::partition_data, reply)) return;
  std::make_shared<Production>(broker, request, std::move(reply))->start(request);
}

}  // namespace klog::broker
