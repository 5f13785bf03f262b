// Topics are created, grown and deleted. Each topic of a request succeeds or fails by itself.
#include <map>
#include <set>

#include "base/strings.h"
#include "controller/placement.h"
#include "metadata/topic_name.h"

namespace klog::controller {
namespace {

// Which of two wishes for one topic is meant cannot be told, so as in Kafka both are refused.
std::set<std::string_view> repeated_names(const auto& topics) {
  std::set<std::string_view> seen, repeated;
  for (const auto& topic : topics) {
    if (!seen.insert(topic.name).second) repeated.insert(topic.name);
  }
  return repeated;
}

std::unexpected<Error> named_twice(std::string_view name) {
  return fail(ErrorCode::invalid_request, fmt::format("the request names topic {} more than once", quote(name)));
}

std::unexpected<Error> no_such_topic(std::string_view name) {
  return fail(ErrorCode::unknown_topic_or_partition, fmt::format("topic {} does not exist", quote(name)));
}

TopicOutcome outcome_of(const metadata::Topic& topic, std::size_t added = 0) {
  return {.name = topic.name,
          .id = topic.id,
          .partitions = static_cast<std::int32_t>(topic.partitions.size() + added),
          .replication_factor = static_cast<std::int16_t>(topic.partitions.front().target_size())};
}

TopicOutcome outcome_or_error(std::string name, TopicId id, Result<TopicOutcome> outcome) {
  if (outcome) return *std::move(outcome);
  return {.name = std::move(name), .id = id, .error = std::move(outcome).error()};
}

Result<Placement::Partitions> place_as_assigned(Placement& placement, const metadata::Topic& topic,
                                                const CreateTopics::Topic& wanted) {
  if (wanted.partitions != -1 || wanted.replication_factor != -1) {
    return fail(ErrorCode::invalid_request,
                fmt::format("topic '{}' has both an assignment and a number of partitions or replicas", topic.name),
                "give one or the other");
  }
  std::vector<metadata::Nodes> lists(wanted.assignments.size());
  std::set<PartitionId> seen;
  for (const auto& [index, replicas] : wanted.assignments) {
    const auto at = static_cast<std::size_t>(raw(index));
    if (at >= lists.size() || !seen.insert(index).second) {
      return fail(ErrorCode::invalid_replica_assignment,
                  fmt::format("the assignment of topic '{}' cannot hold partition {}", topic.name, index),
                  fmt::format("name each partition from 0 to {} once", lists.size() - 1));
    }
    lists[at] = replicas;
  }
  return placement.assign(topic, lists, lists.front().size());
}

Result<Placement::Partitions> place_by_count(const config::BrokerConfig& config, Placement& placement,
                                             const metadata::Topic& topic, const CreateTopics::Topic& wanted) {
  const std::int32_t count = wanted.partitions == -1 ? config.default_partitions : wanted.partitions;
  const std::int32_t replicas = wanted.replication_factor == -1 ? config.default_replicas : wanted.replication_factor;
  if (replicas < 1) {
    return fail(ErrorCode::invalid_replication_factor,
                fmt::format("topic '{}' cannot have {} replicas", topic.name, replicas),
                "ask for at least 1, or for -1 to get default.replication.factor");
  }
  if (count < 1) {
    return fail(ErrorCode::invalid_partitions, fmt::format("topic '{}' cannot have {} partitions", topic.name, count),
                "ask for at least 1, or for -1 to get num.partitions");
  }
  return placement.place(topic, static_cast<std::size_t>(count), static_cast<std::size_t>(replicas));
}

// The topics of one request, each of which must also get along with those before it.
class TopicMaker {
 public:
  TopicMaker(const View& view, metadata::Records& records) : view_{view}, records_{records}, placement_{view.image} {}

  Result<TopicOutcome> create(const CreateTopics::Topic& wanted) {
    // The asking broker picked the id, so this is an earlier try of the same request.
    const metadata::Topic* same = view_.image.topic(wanted.id);
    if (same && same->name == wanted.name) return outcome_of(*same);

    KLOG_TRY(check_name(wanted.name));
    if (!wanted.id || same || ids_.contains(wanted.id)) {
      return fail(ErrorCode::invalid_request, fmt::format("topic '{}' needs an id of its own", wanted.name));
    }
    KLOG_TRY(check_topic_settings(view_, wanted.name, wanted.configs));

    metadata::Topic topic{.id = wanted.id, .name = wanted.name, .configs = wanted.configs};
    auto partitions = KLOG_TRY(wanted.assignments.empty() ? place_by_count(view_.config, placement_, topic, wanted)
                                                          : place_as_assigned(placement_, topic, wanted));
    topic.partitions = std::move(partitions);
    ids_.insert(topic.id);
    folded_names_.emplace(metadata::fold_topic_name(topic.name), topic.name);
    TopicOutcome outcome = outcome_of(topic);
    records_.emplace_back(metadata::TopicCreated{std::move(topic)});
    return outcome;
  }

 private:
  Status check_name(const std::string& name) const {
    KLOG_TRY(metadata::validate_topic_name(name));
    if (name == "__cluster_metadata") {
      return fail(ErrorCode::invalid_request, "Kafka's tools take '__cluster_metadata' for the metadata log",
                  "pick another name");
    }
    if (view_.image.topic(name)) {
      return fail(ErrorCode::topic_already_exists, fmt::format("topic '{}' already exists", name));
    }
    const auto collides_with = [&](std::string_view other) {
      return fail(ErrorCode::invalid_topic_exception, fmt::format("topic '{}' collides with topic '{}'", name, other),
                  "metric names cannot tell '.' from '_', so pick a name that differs in more");
    };
    if (const metadata::Topic* other = view_.image.colliding_topic(name)) return collides_with(other->name);
    const auto other = folded_names_.find(metadata::fold_topic_name(name));
    if (other != folded_names_.end()) return collides_with(other->second);
    return {};
  }

  View view_;
  metadata::Records& records_;
  Placement placement_;
  std::set<TopicId> ids_;
  std::map<std::string, std::string> folded_names_;
};

Result<TopicOutcome> grow_topic(const metadata::Image& image, Placement& placement,
                                const CreatePartitions::Topic& wanted, bool retried, metadata::Records& records) {
  const metadata::Topic* topic = image.topic(wanted.name);
  if (!topic) return no_such_topic(wanted.name);
  const std::int64_t present = std::ssize(topic->partitions);
  if (wanted.count == present && retried) return outcome_of(*topic);
  if (wanted.count <= present) {
    return fail(ErrorCode::invalid_partitions,
                fmt::format("topic '{}' already has {} partition{}", topic->name, present, present == 1 ? "" : "s"),
                fmt::format("a topic can only grow, so ask for more than {}", present));
  }
  const auto count = static_cast<std::size_t>(wanted.count - present);
  if (wanted.assignments && wanted.assignments->size() != count) {
    return fail(ErrorCode::invalid_replica_assignment,
                fmt::format("topic '{}' grows by {} but the assignment is for {}", topic->name, count,
                            wanted.assignments->size()),
                "assign each new partition, and none of the old");
  }
  const std::size_t replicas = topic->partitions.front().target_size();
  auto added = KLOG_TRY(wanted.assignments ? placement.assign(*topic, *wanted.assignments, replicas)
                                           : placement.place(*topic, count, replicas));
  records.emplace_back(metadata::TopicGrown{.id = topic->id, .added = std::move(added)});
  return outcome_of(*topic, count);
}

const metadata::Topic* find_named(const metadata::Image& image, const DeleteTopics::Topic& wanted) {
  return wanted.name ? image.topic(*wanted.name) : image.topic(wanted.id);
}

Result<TopicOutcome> delete_topic(const View& view, const DeleteTopics::Topic& wanted, bool retried,
                                  const std::map<TopicId, int>& mentions, metadata::Records& records) {
  if (!view.config.delete_topics) {
    return fail(ErrorCode::topic_deletion_disabled, "this cluster does not delete topics",
                "set delete.topic.enable=true on its controllers");
  }
  if (wanted.name.has_value() == static_cast<bool>(wanted.id)) {
    return fail(ErrorCode::invalid_request, "a topic to delete needs either a name or an id");
  }
  const metadata::Topic* topic = find_named(view.image, wanted);
  if (!topic) {
    if (retried) return TopicOutcome{.name = wanted.name.value_or(""), .id = wanted.id};
    if (wanted.name) return no_such_topic(*wanted.name);
    return fail(ErrorCode::unknown_topic_id, fmt::format("no topic has the id {}", wanted.id));
  }
  if (topic->name == metadata::offsets_topic) {
    return fail(ErrorCode::invalid_request, fmt::format("topic '{}' holds the commits of every group", topic->name),
                "delete single groups with `klog groups delete`");
  }
  if (topic->name == metadata::transactions_topic) {
    return fail(ErrorCode::invalid_request, fmt::format("topic '{}' holds every transaction", topic->name),
                "end single ones with `klog txns abort`");
  }
  if (retried && wanted.name) {
    return fail(ErrorCode::request_timed_out,
                fmt::format("the controller changed, and topic '{}' may be a new one of that name", topic->name),
                "check, and delete it again");
  }
  if (mentions.at(topic->id) > 1) return named_twice(topic->name);
  records.emplace_back(metadata::TopicRemoved{topic->id});
  return TopicOutcome{.name = topic->name, .id = topic->id};
}

}  // namespace

Decision<TopicsResponse> decide(const View& view, const CreateTopics& request) {
  Decision<TopicsResponse> decision;
  TopicMaker maker{view, decision.records};
  const auto repeated = repeated_names(request.topics);
  for (const CreateTopics::Topic& wanted : request.topics) {
    decision.reply.topics.push_back(outcome_or_error(
        wanted.name, {}, repeated.contains(wanted.name) ? named_twice(wanted.name) : maker.create(wanted)));
  }
  if (request.validate_only) decision.records.clear();
  return decision;
}

Decision<TopicsResponse> decide(const View& view, const CreatePartitions& request) {
  Decision<TopicsResponse> decision;
  Placement placement{view.image};
  const auto repeated = repeated_names(request.topics);
  const bool may_be_done = request.retried && !request.validate_only;
  for (const CreatePartitions::Topic& wanted : request.topics) {
    auto outcome = repeated.contains(wanted.name)
                       ? named_twice(wanted.name)
                       : grow_topic(view.image, placement, wanted, may_be_done, decision.records);
    decision.reply.topics.push_back(outcome_or_error(wanted.name, {}, std::move(outcome)));
  }
  if (request.validate_only) decision.records.clear();
  return decision;
}

Decision<TopicsResponse> decide(const View& view, const DeleteTopics& request) {
  std::map<TopicId, int> mentions;
  for (const DeleteTopics::Topic& wanted : request.topics) {
    if (const metadata::Topic* topic = find_named(view.image, wanted)) ++mentions[topic->id];
  }
  Decision<TopicsResponse> decision;
  for (const DeleteTopics::Topic& wanted : request.topics) {
    auto outcome = delete_topic(view, wanted, request.retried, mentions, decision.records);
    decision.reply.topics.push_back(outcome_or_error(wanted.name.value_or(""), wanted.id, std::move(outcome)));
  }
  return decision;
}

}  // namespace klog::controller
