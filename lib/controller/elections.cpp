#include "controller/elections.h"

#include "base/strings.h"
#include "controller/partition_change.h"

namespace klog::controller {
namespace {

metadata::Records change_each(const View& view, const std::set<metadata::PartitionKey>& keys, auto step) {
  metadata::Records records;
  for (const metadata::PartitionKey& key : keys) {
    if (!view.image.partition(key)) continue;
    PartitionChange change{view, *view.image.topic(key.topic), key.partition};
    step(change);
    change.finish(records);
  }
  return records;
}

bool needs_election(const metadata::Partition& partition, bool unclean) {
  return unclean ? !partition.leader : partition.leader != partition.replicas.front();
}

std::vector<ElectLeaders::Topic> all_in_need(const metadata::Image& image, bool unclean) {
  std::vector<ElectLeaders::Topic> topics;
  for (const auto& [name, id] : image.topic_names()) {
    ElectLeaders::Topic wanted{.name = name};
    for (PartitionId index{}; const auto* partition = image.partition(id, index); index = successor(index)) {
      if (needs_election(*partition, unclean)) wanted.partitions.push_back(index);
    }
    if (!wanted.partitions.empty()) topics.push_back(std::move(wanted));
  }
  return topics;
}

Status elect_on_request(const View& view, const TopicPartition& name, bool unclean, metadata::Records& records) {
  const auto [topic, partition] = KLOG_TRY(find_partition(view, name));
  if (!needs_election(*partition, unclean)) {
    return fail(ErrorCode::election_not_needed, fmt::format("broker {} leads {} already", *partition->leader, name));
  }

  PartitionChange change{view, *topic, name.partition};
  if (unclean) {
    if (!change.elect_unclean()) {
      return fail(ErrorCode::eligible_leaders_not_available, fmt::format("no replica of {} is live", name),
                  "start one of its brokers");
    }
  } else if (can_restore_preferred(*partition)) {
    change.elect_preferred();
  } else {
    return fail(ErrorCode::preferred_leader_not_available,
                fmt::format("broker {}, the preferred leader of {}, is not in sync", partition->replicas.front(), name),
                "start it, or wait until it has caught up");
  }
  change.finish(records);
  return {};
}

}  // namespace

metadata::Records retry_elections(const View& view, const std::set<metadata::PartitionKey>& keys) {
  return change_each(view, keys, [](PartitionChange& change) { change.elect(); });
}

metadata::Records restore_preferred(const View& view, const std::set<metadata::PartitionKey>& keys) {
  return change_each(view, keys, [](PartitionChange& change) {
    if (can_restore_preferred(change.next())) change.elect_preferred();
  });
}

// The new leader epoch makes the leader forget how far that replica was, so it cannot rejoin on its old showing.
Decision<DisownReplica::Response> decide(const View& view, const DisownReplica& request) {
  Decision<DisownReplica::Response> decision;
  const metadata::Partition* partition = view.image.partition(request.key);
  if (partition == nullptr) return decision;
  PartitionChange change{view, *view.image.topic(request.key.topic), request.key.partition};
  using enum DisownReplica::Verdict;
  const bool leads = partition->leader == request.broker;
  if (change.disown(request.broker)) {
    decision.reply.verdict = released;
  } else if (leads && !request.can_serve && change.depose_leader()) {
    decision.reply.verdict = outranked;
  }
  if (decision.reply.verdict != needed || (leads && request.salvages)) change.renew_leadership();
  change.finish(decision.records);
  return decision;
}

Decision<ElectLeaders::Response> decide(const View& view, const ElectLeaders& request) {
  Decision<ElectLeaders::Response> decision;
  std::set<TopicPartition> elected;  // A partition that is named twice has one election.
  for (const auto& topic : request.topics ? *request.topics : all_in_need(view.image, request.unclean)) {
    auto& outcomes = decision.reply.topics.emplace_back(ElectLeaders::TopicOutcomes{.name = topic.name}).partitions;
    TopicPartition name{.topic = topic.name};
    for (const PartitionId index : topic.partitions) {
      name.partition = index;
      auto& outcome = outcomes.emplace_back(ElectLeaders::Outcome{.partition = index});
      if (elected.contains(name)) continue;
      if (Status status = elect_on_request(view, name, request.unclean, decision.records)) {
        elected.insert(name);
      } else {
        outcome.error = std::move(status).error();
      }
    }
  }
  return decision;
}

}  // namespace klog::controller
