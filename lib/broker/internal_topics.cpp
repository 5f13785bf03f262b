#include "broker/internal_topics.h"

#include <algorithm>

#include "broker/admin.h"
#include "metadata/topic_name.h"

namespace klog::broker {
namespace {

constexpr std::int32_t internal_creation_timeout_ms = 5000;

struct InternalTopic {
  std::string_view name;
  std::int32_t partitions;
  std::int16_t replicas;
  std::string_view replicas_setting;
  std::int64_t segment_bytes;
};

InternalTopic internal_topic_of(const config::BrokerConfig& config, protocol::CoordinatorType type) {
  if (type == protocol::CoordinatorType::group) {
    return {metadata::offsets_topic, config.groups.topic_partitions, config.groups.topic_replicas,
            "offsets.topic.replication.factor", config.groups.topic_segment_bytes};
  }
  return {metadata::transactions_topic, config.transactions.topic_partitions, config.transactions.topic_replicas,
          "transaction.state.log.replication.factor", config.transactions.topic_segment_bytes};
}

// With fewer replicas than asked for, a cluster that is still starting would keep the topic unsafe for good. Only a
// node that is its own quorum, and was told nothing, makes do with the brokers that it has.
std::int16_t replicas_of(const Broker& broker, const InternalTopic& topic) {
  const config::BrokerConfig& config = broker.config();
  const bool is_own_quorum = config.voters.size() == 1 && config.voters.contains(broker.id());
  if (!is_own_quorum || config.given.contains(topic.replicas_setting)) return topic.replicas;
  const auto live =
      std::ranges::count_if(broker.image().brokers(), [](const auto& each) { return each.second.active(); });
  return static_cast<std::int16_t>(std::clamp<std::ptrdiff_t>(live, 1, topic.replicas));
}

controller::CreateTopics::Topic plan_internal_topic(const Broker& broker, const InternalTopic& topic) {
  const std::int16_t replicas = replicas_of(broker, topic);
  controller::CreateTopics::Topic plan{.name = std::string{topic.name},
                                       .partitions = topic.partitions,
                                       .replication_factor = replicas,
                                       .configs = {{"cleanup.policy", "compact"},
                                                   {"compression.type", "producer"},
                                                   {"segment.bytes", std::to_string(topic.segment_bytes)}}};
  if (topic.name != metadata::transactions_topic) return plan;
  // Two brokers that were told nothing go on with one.
  const bool makes_do = replicas < topic.replicas && !broker.config().given.contains("transaction.state.log.min.isr");
  const std::int32_t wanted = makes_do ? 1 : broker.config().transactions.topic_min_insync_replicas;
  plan.configs["min.insync.replicas"] = std::to_string(std::min<std::int32_t>(wanted, replicas));
  plan.configs["unclean.leader.election.enable"] = "false";
  return plan;
}

}  // namespace

void with_internal_topic(Broker& broker, protocol::CoordinatorType type,
                         Callback<Result<const metadata::Topic*>> done) {
  const InternalTopic topic = internal_topic_of(broker.config(), type);
  if (const metadata::Topic* known = broker.image().topic(topic.name)) return done(known);
  auto created = [&broker, topic, done = std::move(done)](const Result<controller::TopicsResponse>& response) mutable {
    if (const metadata::Topic* known = broker.image().topic(topic.name)) return done(known);
    const Error why = outcome_at(response, 0).error.value_or(Error{.cause = "it was deleted"});
    const bool too_few = why.code == ErrorCode::invalid_replication_factor;
    done(fail(ErrorCode::coordinator_not_available, fmt::format("cannot create {}: {}", topic.name, why.cause),
              too_few ? fmt::format("start more brokers, or lower {}", topic.replicas_setting) : why.fix));
  };
  ask_controller(broker, controller::CreateTopics{.topics = {plan_internal_topic(broker, topic)}},
                 internal_creation_timeout_ms, std::move(created));
}

}  // namespace klog::broker
