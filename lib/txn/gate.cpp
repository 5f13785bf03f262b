#include "txn/gate.h"

#include "base/strings.h"
#include "coordinator/placement.h"
#include "metadata/topic_name.h"

namespace klog::txn {
namespace {

Status explain(ErrorCode answer, const Gate::Write& write) {
  const auto refuse = [&](ErrorCode code, std::string_view what, std::string fix = {}) {
    return fail(code, fmt::format("transactional id {} {}", quote(write.transactional_id), what), std::move(fix));
  };
  switch (answer) {
    case ErrorCode::none:
      return {};
    case ErrorCode::transaction_abortable:
      return refuse(answer, "has no open transaction that holds this partition",
                    "abort the transaction, and send it again");
    case ErrorCode::producer_fenced:
      return refuse(ErrorCode::invalid_producer_epoch,
                    fmt::format("is not in epoch {}: its transaction timed out, or another producer took the id",
                                write.producer.epoch));
    case ErrorCode::invalid_producer_id_mapping:
      return refuse(answer, fmt::format("has expired, or does not belong to producer {}", write.producer.id));
    case ErrorCode::not_leader_or_follower:
      return fail(answer);
    case ErrorCode::invalid_request:
      return refuse(answer, "is not valid");
    default:
      return refuse(ErrorCode::coordinator_not_available,
                    fmt::format("cannot be checked now: {}", klog::name_of(answer)));
  }
}

}  // namespace

void Gate::admit(Write write, Callback<std::vector<Status>> done) {
  const std::size_t count = write.partitions.size();
  if (!write.adds && !config_.verify_partitions) return done(std::vector<Status>(count));
  review({.write = std::move(write), .entrants = std::vector<Entrant>(count), .done = std::move(done)});
}

std::optional<Gate::Seal> Gate::seal_unless_open(const replication::Partition& partition, Producer producer) {
  const log::Producers::Producer* known = partition.log().producers().find(producer.id);
  if (known != nullptr && known->transaction_start && known->epoch == producer.epoch) return std::nullopt;
  return Seal{partition.leader_epoch(), known != nullptr ? known->last_marker : none_of<Offset>};
}

// Asks about the partitions that have no answer that still holds, and comes back until there are none.
void Gate::review(Admission admission) {
  const Write& write = admission.write;
  Enlist question{.transactional_id = write.transactional_id, .producer = write.producer, .adds = write.adds};
  std::vector<std::size_t> asked;
  for (std::size_t i = 0; i < write.partitions.size(); ++i) {
    Entrant& entrant = admission.entrants[i];
    if (!write.partitions[i]->leads()) entrant.answer = ErrorCode::not_leader_or_follower;
    if (entrant.answer != ErrorCode::none) continue;
    const std::optional<Seal> seal = seal_unless_open(*write.partitions[i], write.producer);
    if (!seal || seal == entrant.seal) continue;
    entrant = {.seal = seal, .answer = ErrorCode::coordinator_not_available};
    question.partitions.push_back(write.partitions[i]->key());
    asked.push_back(i);
  }

  const std::optional<NodeId> coordinator = asked.empty() ? std::nullopt : coordinator_of(write.transactional_id);
  if (!coordinator) {
    std::vector<Status> outcomes;
    for (const Entrant& entrant : admission.entrants) outcomes.push_back(explain(entrant.answer, write));
    return admission.done(std::move(outcomes));
  }
  auto hear = [this, asked = std::move(asked), admission = std::move(admission)](const Outcomes& answers) mutable {
    for (std::size_t i = 0; i < asked.size(); ++i) admission.entrants[asked[i]].answer = answers[i];
    review(std::move(admission));
  };
  exchange_.send(*coordinator, std::move(question), lifetime_.guard(std::move(hear)));
}

std::optional<NodeId> Gate::coordinator_of(std::string_view id) const {
  const metadata::Topic* topic = control_.image().topic(metadata::transactions_topic);
  if (topic == nullptr) return std::nullopt;
  return topic->partition(coordinator::partition_for(id, topic->partitions.size()))->leader;
}

}  // namespace klog::txn
