// The calls that shorten a topic's logs. Both go to each partition's leader, and are safe to repeat.
#include <map>
#include <memory>

#include "base/strings.h"
#include "client/admin_steps.h"
#include "client/errors.h"
#include "protocol/messages/compact_partitions.h"
#include "protocol/messages/delete_records.h"

namespace klog::client::steps {
namespace {

using protocol::CompactPartitionsRequest, protocol::CompactPartitionsResponse;
using protocol::DeleteRecordsRequest, protocol::DeleteRecordsResponse;

// Asks one leader about its partitions.
using AskLeader = std::function<void(Channel&, const std::vector<PartitionId>&, Callback<Result<PartitionOffsets>>)>;

void ask_each_leader(Operation& operation, const Finish<PartitionOffsets>& finish, const TopicInfo& topic,
                     const std::vector<PartitionId>& wanted, const AskLeader& ask) {
  std::map<NodeId, std::vector<PartitionId>> shares;
  for (const PartitionId id : wanted) {
    const auto index = static_cast<std::size_t>(raw(id));
    if (index >= topic.partitions.size()) {
      return operation.fail(no_such_partition({topic.name, id}, topic.partitions.size()));
    }
    const std::optional<NodeId> leader = topic.partitions[index].leader;
    if (!leader || !operation.brokers().knows(*leader)) {
      return operation.retry(refusal(ErrorCode::leader_not_available, partition_subject({topic.name, id})));
    }
    shares[*leader].push_back(id);
  }
  if (shares.empty()) return finish(PartitionOffsets{});

  const auto all = std::make_shared<PartitionOffsets>();
  const auto pending = std::make_shared<std::size_t>(shares.size());
  for (const auto& [leader, share] : shares) {
    auto on_answer = [&operation, finish, all, pending, share, name = topic.name](Result<PartitionOffsets> found) {
      if (!found) return operation.setback(found.error());
      for (const PartitionId id : share) {
        if (!found->contains(id)) return operation.setback(unanswered(partition_subject({name, id})));
      }
      all->merge(*found);
      if (--*pending == 0) finish(std::move(*all));
    };
    ask(operation.brokers().channel(leader, Brokers::Lane::records), share,
        operation.guard<Result<PartitionOffsets>>(std::move(on_answer)));
  }
}

Result<PartitionOffsets> read_starts(const std::string& topic, const Result<DeleteRecordsResponse>& response) {
  if (!response) return fail(response.error());
  PartitionOffsets starts;
  for (const auto& each : response->topics) {
    for (const auto& [id, start, error] : each.partitions) {
      if (error == ErrorCode::policy_violation) {
        return fail(error, fmt::format("the cleanup.policy of topic {} does not allow deleting records", quote(topic)),
                    "add delete to it");
      }
      if (error != ErrorCode::none) return fail(refusal(error, partition_subject({topic, id})));
      starts[id] = start;
    }
  }
  return starts;
}

Result<PartitionOffsets> read_cleaned(const std::string& topic, const Result<CompactPartitionsResponse>& response) {
  if (!response && response.error().code == ErrorCode::unsupported_version) {
    return fail(ErrorCode::unsupported_version, "this cluster cannot compact on request, which only klog's brokers do",
                "on Kafka, lower the topic's max.compaction.lag.ms and wait");
  }
  if (!response) return fail(response.error());
  PartitionOffsets cleaned;
  for (const auto& [id, error, words, offset] : response->partitions) {
    if (error != ErrorCode::none) return fail(refusal(error, partition_subject({topic, id}), words));
    cleaned[id] = offset;
  }
  return cleaned;
}

}  // namespace

void delete_records(Operation& operation, const Finish<PartitionOffsets>& finish, const std::string& topic,
                    const PartitionOffsets& before) {
  const Duration wait = operation.settings().request_timeout;
  const AskLeader ask = [=](Channel& leader, const auto& share, Callback<Result<PartitionOffsets>> done) {
    DeleteRecordsRequest request{.topics = {{.name = topic}}, .timeout_ms = wire_millis(wait)};
    for (const PartitionId id : share) request.topics.front().partitions.push_back({id, before.at(id)});
    leader.call(std::move(request), {.wait = wait},
                [topic, done = std::move(done)](const auto& response) mutable { done(read_starts(topic, response)); });
  };
  operation.fetch_metadata(std::vector{topic}, [=, &operation](const Brokers::Answer& answer) {
    const Result<TopicInfo> found = find_topic(answer.metadata, topic);
    if (!found) return operation.setback(found.error());
    std::vector<PartitionId> wanted;
    for (const auto& [id, offset] : before) wanted.push_back(id);
    ask_each_leader(operation, finish, *found, wanted, ask);
  });
}

void compact_topic(Operation& operation, const Finish<PartitionOffsets>& finish, const std::string& topic) {
  // One request waits for as long as the whole call may, since asking again starts another pass.
  const Duration wait = operation.settings().timeout;
  const AskLeader ask = [=](Channel& leader, const auto& share, Callback<Result<PartitionOffsets>> done) {
    leader.call(CompactPartitionsRequest{.topic = topic, .partitions = share, .timeout_ms = wire_millis(wait)},
                {.wait = wait},
                [topic, done = std::move(done)](const auto& response) mutable { done(read_cleaned(topic, response)); });
  };
  operation.fetch_metadata(std::vector{topic}, [=, &operation](const Brokers::Answer& answer) {
    const Result<TopicInfo> found = find_topic(answer.metadata, topic);
    if (!found) return operation.setback(found.error());
    std::vector<PartitionId> wanted;
    for (const PartitionInfo& partition : found->partitions) wanted.push_back(partition.id);
    ask_each_leader(operation, finish, *found, wanted, ask);
  });
}

}  // namespace klog::client::steps
