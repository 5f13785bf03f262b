#include "broker/internal_topics.h"

#include "broker/admin.h"
#include "group/topic.h"

namespace klog::broker {
namespace {

constexpr std::int32_t internal_creation_timeout_ms = 5000;

// With fewer replicas than asked for, a cluster that is still starting would keep its offsets unsafe for good. Only a
// node that is a whole cluster by itself, and was told nothing, makes do with one.
std::int16_t offsets_replicas(const Broker& broker) {
  const config::BrokerConfig& config = broker.config();
  const bool alone =
      config.voters.size() == 1 && config.voters.contains(broker.id()) && broker.image().brokers().size() == 1;
  if (alone && !config.given.contains("offsets.topic.replication.factor")) return 1;
  return config.groups.topic_replicas;
}

}  // namespace

bool is_internal_topic(std::string_view name) { return name == group::offsets_topic; }

void create_offsets_topic(Broker& broker, Callback<Status> done) {
  const config::GroupConfig& config = broker.config().groups;
  controller::CreateTopics::Topic topic{.name = std::string{group::offsets_topic},
                                        .partitions = config.topic_partitions,
                                        .replication_factor = offsets_replicas(broker),
                                        .configs = {{"cleanup.policy", "compact"},
                                                    {"compression.type", "producer"},
                                                    {"segment.bytes", std::to_string(config.topic_segment_bytes)}}};
  auto created = [&broker, done = std::move(done)](const Result<controller::TopicsResponse>& response) mutable {
    if (broker.image().topic(group::offsets_topic) != nullptr) return done({});
    const Error why = outcome_at(response, 0).error.value_or(Error{.cause = "it was deleted"});
    const bool too_few = why.code == ErrorCode::invalid_replication_factor;
    done(fail(ErrorCode::coordinator_not_available,
              fmt::format("cannot create {}: {}", group::offsets_topic, why.cause),
              too_few ? "start more brokers, or lower offsets.topic.replication.factor" : why.fix));
  };
  ask_controller(broker, controller::CreateTopics{.topics = {std::move(topic)}}, internal_creation_timeout_ms,
                 std::move(created));
}

}  // namespace klog::broker
