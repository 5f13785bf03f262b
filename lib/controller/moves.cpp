// Replicas move, and a broker that has none left can be forgotten.
#include <algorithm>
#include <set>

#include "base/strings.h"
#include "controller/partition_change.h"
#include "controller/placement.h"

namespace klog::controller {
namespace {

class Moves {
 public:
  Moves(const View& view, const MoveReplicas& request)
      : view_{view}, request_{request}, replica_count_{view.image.replica_count()} {}

  Status make(const MoveReplicas::Move& move, metadata::Records& records) {
    const TopicPartition& name = move.partition;
    const auto [topic, partition] = KLOG_TRY(find_partition(view_, name));
    if (!seen_.insert({topic->id, name.partition}).second)
      return fail(ErrorCode::invalid_request, fmt::format("the request names {} twice", name));
    if (!move.target && !partition->is_moving()) {
      return request_.retried ? Status{}
                              : fail(ErrorCode::no_reassignment_in_progress, fmt::format("{} is not moving", name));
    }
    const metadata::Nodes& target = move.target ? *move.target : partition->origin;
    KLOG_TRY(check_replicas(view_.image, name, target));
    if (move.target && !request_.may_resize && target.size() != partition->target_size()) {
      return fail(ErrorCode::invalid_replication_factor,
                  fmt::format("the target would change the number of replicas of {}", name));
    }

    PartitionChange change{view_, *topic, name.partition};
    if (!change.move_to(target)) {
      return fail(ErrorCode::invalid_replica_assignment,
                  fmt::format("a new replica of {} is in sync already, and too few of the others are", name),
                  "start their brokers, and wait until they have caught up");
    }
    const std::size_t count = replica_count_ + change.next().replicas.size() - partition->replicas.size();
    if (count > std::max(replica_count_, max_cluster_replicas)) {
      return fail(ErrorCode::policy_violation,
                  fmt::format("the cluster would pass its limit of {} replicas", max_cluster_replicas),
                  "move fewer at a time");
    }
    replica_count_ = count;
    change.finish(records);
    return {};
  }

 private:
  const View& view_;
  const MoveReplicas& request_;
  std::size_t replica_count_;
  std::set<metadata::PartitionKey> seen_;
};

Status remove_broker(const View& view, const RemoveBroker& request, metadata::Records& records) {
  const metadata::Broker* broker = view.image.broker(request.id);
  if (!broker)
    return request.retried
               ? Status{}
               : fail(ErrorCode::broker_id_not_registered, fmt::format("the cluster has no broker {}", request.id));
  for (const auto& [id, topic] : view.image.topics()) {
    const auto is_hosted = [&](const metadata::Partition& each) {
      return metadata::contains(each.replicas, request.id);
    };
    if (std::ranges::none_of(topic.partitions, is_hosted)) continue;
    return fail(ErrorCode::invalid_request,
                fmt::format("broker {} still has replicas, as of topic '{}'", request.id, topic.name),
                fmt::format("move them with `klog cluster drain {}`", request.id));
  }
  if (!broker->fenced)
    return fail(ErrorCode::invalid_request, fmt::format("broker {} is running", request.id), "stop it first");
  records.emplace_back(metadata::BrokerRemoved{broker->id, broker->epoch});
  return {};
}

}  // namespace

Decision<Outcomes> decide(const View& view, const MoveReplicas& request) {
  Decision<Outcomes> decision;
  Moves moves{view, request};
  for (const MoveReplicas::Move& move : request.moves) decision.reply.add(moves.make(move, decision.records));
  return decision;
}

Decision<Outcomes> decide(const View& view, const RemoveBroker& request) {
  Decision<Outcomes> decision;
  decision.reply.add(remove_broker(view, request, decision.records));
  return decision;
}

}  // namespace klog::controller
