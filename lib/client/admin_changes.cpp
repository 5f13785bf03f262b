#include <algorithm>

#include "client/admin_steps.h"
#include "client/errors.h"
#include "protocol/messages/create_partitions.h"
#include "protocol/messages/create_topics.h"
#include "protocol/messages/delete_topics.h"
#include "protocol/messages/elect_leaders.h"

namespace klog::client::steps {
namespace {

// Whether a change to one topic is made. If not, the operation retries or fails. `done_already` is what the controller
// says when it is asked twice, which means success if we may have been the first to ask.
bool accepted(Operation& operation, const std::string& name, const auto& results, ErrorCode done_already) {
  if (results.empty()) {
    operation.retry(unanswered(topic_subject(name)));
    return false;
  }
  const ErrorCode code = results[0].error;
  if (code == ErrorCode::none || (code == done_already && operation.may_have_acted())) return true;
  if (code == ErrorCode::unknown_topic_or_partition || code == ErrorCode::topic_already_exists) {
    operation.fail(refusal(code, topic_subject(name)));
  } else {
    operation.setback(refusal(code, topic_subject(name), results[0].error_message));
  }
  return false;
}

using TopicTest = std::function<bool(const Result<TopicInfo>&)>;

void ask_all_brokers(Operation& operation, const Brokers::Answer& live, const std::string& name,
                     const TopicTest& current, const std::function<void()>& then) {
  protocol::MetadataRequest request{.allow_auto_topic_creation = false};
  request.topics.emplace().push_back({.name = name});
  const auto pending = std::make_shared<std::size_t>(live.metadata.brokers.size());
  for (const auto& broker : live.metadata.brokers) {
    Callback<Result<protocol::MetadataResponse>> on_answer = [&operation, name, current, then, pending](auto answer) {
      if (answer && !current(find_topic(*answer, name))) return operation.retry({ErrorCode::leader_not_available});
      if (--*pending == 0) then();
    };
    operation.brokers()
        .channel(broker.node_id, Brokers::Lane::questions)
        .call(request, {.min_version = 4}, operation.guard(std::move(on_answer)));
  }
}

// The next command may ask any broker, and should not hear the old news from it.
void await_spread(Operation& operation, const std::string& name, const TopicTest& current,
                  const std::function<void()>& then) {
  operation.settle_for(spread_patience, then);
  operation.run([=](Operation& same) {
    same.fetch_metadata(std::vector<std::string>{},
                        [=, &same](const Brokers::Answer& live) { ask_all_brokers(same, live, name, current, then); });
  });
}

// Finishes once the topic has at least `count` partitions, and the leaders of those from `first` on answer.
void await_leaders(Operation& operation, const Finish<TopicInfo>& finish, const std::string& name, std::size_t first,
                   std::size_t count) {
  const auto on_metadata = [=, &operation](const Brokers::Answer& answer) {
    const Result<TopicInfo> topic = find_topic(answer.metadata, name);
    if (!topic) return operation.setback(topic.error());
    if (topic->partitions.size() < count)
      return operation.retry(refusal(ErrorCode::leader_not_available, topic_subject(name)));
    std::vector<OffsetQuery> queries;
    for (std::size_t i = first; i < topic->partitions.size(); ++i) {
      queries.push_back({{name, topic->partitions[i].id}, Earliest{}});
    }
    ask_leaders(operation, {{name, *topic}}, queries, [=, &operation](const OffsetList&) {
      const auto current = [count](const Result<TopicInfo>& seen) { return seen && seen->partitions.size() >= count; };
      await_spread(operation, name, current, [=] { finish(topic); });
    });
  };
  operation.run([=](Operation& same) { same.fetch_metadata(std::vector{name}, on_metadata); });
}

void add_partitions(Operation& operation, const Finish<TopicInfo>& finish, const TopicInfo& before,
                    std::int32_t count) {
  protocol::CreatePartitionsRequest request{.timeout_ms = controller_timeout(operation)};
  request.topics.push_back({before.name, count});
  operation.ask(std::move(request), {}, [=, &operation](const protocol::CreatePartitionsResponse& response) {
    const bool grows = std::cmp_greater(count, before.partitions.size());
    if (!accepted(operation, before.name, response.results, grows ? ErrorCode::invalid_partitions : ErrorCode::none))
      return;
    await_leaders(operation, finish, before.name, before.partitions.size(), static_cast<std::size_t>(count));
  });
}

// Only who saw the state before can tell the work of an unanswered try from what was so all along.
void look_first(Operation& operation, const std::string& name,
                const std::function<void(Operation&, bool exists)>& then) {
  operation.fetch_metadata(std::vector{name}, [=, &operation](const Brokers::Answer& answer) {
    const bool exists = find_topic(answer.metadata, name).has_value();
    operation.run([=](Operation& same) { then(same, exists); });
  });
}

protocol::CreateTopicsRequest creation_request(const Operation& operation, const NewTopic& topic) {
  protocol::CreateTopicsRequest request{.timeout_ms = controller_timeout(operation)};
  auto& wanted = request.topics.emplace_back(topic.name, topic.partitions.value_or(-1), topic.replicas.value_or(-1));
  for (const auto& [name, value] : topic.configs) wanted.configs.push_back({name, value});
  for (std::int32_t index = 0; const std::vector<NodeId>& replicas : topic.placement) {
    wanted.assignments.push_back({PartitionId{index++}, replicas});
  }
  return request;
}

// Older versions cannot leave a count to the broker.
Terms creation_terms(const NewTopic& topic) {
  return topic.partitions && topic.replicas ? Terms{} : Terms{.min_version = 4};
}

}  // namespace

void check_topic(Operation& operation, const Finish<void>& finish, const NewTopic& topic) {
  if (!settings_fit(operation, topic.configs)) return;
  protocol::CreateTopicsRequest request = creation_request(operation, topic);
  request.validate_only = true;
  operation.ask(std::move(request), creation_terms(topic),
                [=, &operation](const protocol::CreateTopicsResponse& response) {
                  if (accepted(operation, topic.name, response.topics, ErrorCode::none)) finish({});
                });
}

void create_topic(Operation& operation, const Finish<TopicInfo>& finish, const NewTopic& topic) {
  if (!settings_fit(operation, topic.configs)) return;
  const protocol::CreateTopicsRequest request = creation_request(operation, topic);
  const Terms terms = creation_terms(topic);
  look_first(operation, topic.name, [=](Operation& same, bool existed) {
    same.ask(request, terms, [=, &same](const protocol::CreateTopicsResponse& response) {
      if (!accepted(same, topic.name, response.topics, existed ? ErrorCode::none : ErrorCode::topic_already_exists))
        return;
      await_leaders(same, finish, topic.name, 0, 1);
    });
  });
}

void check_growth(Operation& operation, const Finish<void>& finish, const std::string& name, std::int32_t count) {
  protocol::CreatePartitionsRequest request{.timeout_ms = controller_timeout(operation), .validate_only = true};
  request.topics.push_back({name, count});
  operation.ask(std::move(request), {}, [=, &operation](const protocol::CreatePartitionsResponse& response) {
    if (accepted(operation, name, response.results, ErrorCode::none)) finish({});
  });
}

void grow_topic(Operation& operation, const Finish<TopicInfo>& finish, const std::string& name, std::int32_t count) {
  const Finish<TopicInfo> described = [=, &operation](const Result<TopicInfo>& before) {
    operation.run([=](Operation& same) { add_partitions(same, finish, *before, count); });
  };
  describe_topic(operation, described, name);
}

void delete_topic(Operation& operation, const Finish<void>& finish, const std::string& name) {
  protocol::DeleteTopicsRequest request{.topic_names = {name}, .timeout_ms = controller_timeout(operation)};
  request.topics.push_back({.name = name});
  look_first(operation, name, [=](Operation& same, bool existed) {
    same.ask(request, {}, [=, &same](const protocol::DeleteTopicsResponse& response) {
      if (!accepted(same, name, response.responses, existed ? ErrorCode::unknown_topic_or_partition : ErrorCode::none))
        return;
      await_spread(same, name, [](const Result<TopicInfo>& seen) { return !seen; }, [=] { finish({}); });
    });
  });
}

void elect_leaders(Operation& operation, const Finish<std::vector<ElectionOutcome>>& finish, Election kind,
                   const std::optional<std::vector<TopicPartition>>& partitions) {
  protocol::ElectLeadersRequest request{.election_type = static_cast<protocol::ElectionType>(kind),
                                        .timeout_ms = controller_timeout(operation)};
  if (partitions) {
    std::map<std::string, std::vector<PartitionId>> by_topic;
    for (const auto& [topic, partition] : *partitions) by_topic[topic].push_back(partition);
    request.topic_partitions.emplace();
    for (auto& [topic, ids] : by_topic) request.topic_partitions->push_back({topic, std::move(ids)});
  }
  operation.ask(std::move(request), {.min_version = 1},
                [=, &operation](const protocol::ElectLeadersResponse& response) {
                  if (response.error != ErrorCode::none)
                    return operation.setback(refusal(response.error, "the election"));
                  std::vector<ElectionOutcome> outcomes;
                  for (const auto& topic : response.replica_election_results) {
                    for (const auto& [partition, code, words] : topic.partition_result) {
                      ElectionOutcome& outcome = outcomes.emplace_back(ElectionOutcome{{topic.topic, partition}});
                      if (code != ErrorCode::none)
                        outcome.error = refusal(code, partition_subject(outcome.partition), words);
                    }
                  }
                  std::ranges::sort(outcomes, {}, &ElectionOutcome::partition);
                  finish(std::move(outcomes));
                });
}

}  // namespace klog::client::steps
