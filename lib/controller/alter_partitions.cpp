#include <map>

#include "controller/partition_change.h"

namespace klog::controller {
namespace {

// Epochs only rise, so a proposal that fails here fails for good.
Status check_proposer(const metadata::Image& image, const AlterPartitions& request,
                      const AlterPartitions::Proposal& proposal) {
  const metadata::Broker* broker = image.broker(request.broker);
  if (!broker || broker->epoch != request.broker_epoch) {
    return fail(ErrorCode::stale_broker_epoch,
                fmt::format("broker {} is not registered with epoch {}", request.broker, request.broker_epoch));
  }
  const metadata::Partition* partition = image.partition(proposal.key);
  if (!partition) {
    return fail(image.topic(proposal.key.topic) ? ErrorCode::unknown_topic_or_partition : ErrorCode::unknown_topic_id,
                "the partition does not exist");
  }
  if (proposal.leader_epoch != partition->leader_epoch) {
    return fail(ErrorCode::fenced_leader_epoch,
                fmt::format("the leader epoch is {}, not {}", partition->leader_epoch, proposal.leader_epoch));
  }
  if (partition->leader != request.broker) {
    return fail(ErrorCode::invalid_request, fmt::format("broker {} is not the leader", request.broker));
  }
  if (proposal.partition_epoch != partition->epoch) {
    return fail(ErrorCode::invalid_update_version,
                fmt::format("the partition epoch is {}, not {}", partition->epoch, proposal.partition_epoch));
  }
  return {};
}

Status check_joiner(const metadata::Broker& broker, BrokerEpoch seen) {
  const auto refuse = [&](std::string_view reason) {
    return fail(ErrorCode::ineligible_replica, fmt::format("broker {} {}", broker.id, reason));
  };
  if (broker.epoch != seen) return refuse("has restarted since it fetched");
  if (broker.fenced) return refuse("is fenced");
  if (broker.stopping) return refuse("is stopping");
  return {};
}

// Those who are in the ISR need no check: fencing, stopping and restarting each take a broker out of it.
Result<metadata::Nodes> check_members(const metadata::Image& image, const metadata::Partition& partition,
                                      const std::vector<AlterPartitions::Member>& members) {
  metadata::Nodes isr;
  for (const auto& [node, epoch] : members) {
    if (!metadata::contains(partition.replicas, node) || metadata::contains(isr, node)) {
      return fail(ErrorCode::invalid_request, fmt::format("broker {} is no replica, or is named twice", node));
    }
    if (!metadata::contains(partition.isr, node)) KLOG_TRY(check_joiner(*image.broker(node), epoch));
    isr.push_back(node);
  }
  if (!metadata::contains(isr, *partition.leader)) return fail(ErrorCode::invalid_request, "the ISR lacks the leader");
  return isr;
}

AlterPartitions::Outcome alter_one(const View& view, const AlterPartitions& request,
                                   const AlterPartitions::Proposal& proposal, metadata::Records& records) {
  AlterPartitions::Outcome outcome{.key = proposal.key};
  if (Status status = check_proposer(view.image, request, proposal); !status) {
    outcome.error = std::move(status).error();
    if (const metadata::Partition* partition = view.image.partition(proposal.key)) outcome.state = *partition;
    return outcome;
  }

  PartitionChange change{view, *view.image.topic(proposal.key.topic), proposal.key.partition};
  if (Result<metadata::Nodes> isr = check_members(view.image, change.next(), proposal.isr)) {
    change.set_isr(*isr);
  } else {
    outcome.error = std::move(isr).error();
  }
  // A refusal spends the epoch too. Else a late copy of the proposal could succeed once its member is unfenced, behind
  // the back of a leader that has stopped counting on it.
  change.finish(records, /*even_unchanged=*/true);
  outcome.state = change.next();
  return outcome;
}

}  // namespace

Decision<AlterPartitions::Response> decide(const View& view, const AlterPartitions& request) {
  Decision<AlterPartitions::Response> decision;
  auto& outcomes = decision.reply.partitions;
  std::map<metadata::PartitionKey, std::size_t> changed;  // To the place of the outcome.
  for (const AlterPartitions::Proposal& proposal : request.partitions) {
    if (const auto earlier = changed.find(proposal.key); earlier != changed.end()) {
      outcomes.push_back({.key = proposal.key,
                          .error = Error{ErrorCode::invalid_update_version, "the request changes the partition twice"},
                          .state = outcomes[earlier->second].state});
      continue;
    }
    const std::size_t records_before = decision.records.size();
    outcomes.push_back(alter_one(view, request, proposal, decision.records));
    if (decision.records.size() > records_before) changed.emplace(proposal.key, outcomes.size() - 1);
  }
  return decision;
}

}  // namespace klog::controller
