// The controller's rules are functions from what it knows and a request to records and a reply. They change nothing,
// and read no clock.
#pragma once

#include <map>

#include "config/broker_config.h"
#include "controller/requests.h"
#include "metadata/image.h"

namespace klog::controller {

// Where a replica's log ended while its partition had no leader. It holds for as long as neither epoch moves.
struct LogEndReport {
  BrokerEpoch broker_epoch{};
  Epoch leader_epoch{};
  LogEnd end;
};
using LogEnds = std::map<metadata::PartitionKey, std::map<NodeId, LogEndReport>>;

// All that a decision may read.
struct View {
  const metadata::Image& image;
  const config::BrokerConfig& config;
  const LogEnds& log_ends;
};

template <class Reply>
struct Decision {
  metadata::Records records;
  Reply reply;
};

// With these a change to every partition at once, as when a broker is fenced, fits one entry of the Raft log.
inline constexpr std::size_t max_cluster_partitions = 100'000;
inline constexpr std::size_t max_cluster_replicas = 300'000;
// These bound the time that one request keeps the loop.
inline constexpr std::size_t max_request_topics = 10'000;
inline constexpr std::size_t max_request_partitions = 10'000;
inline constexpr std::size_t max_request_setting_bytes = std::size_t{4} << 20;
inline constexpr std::size_t max_request_rules = 2'000, max_request_filters = 100;  // Of ACLs and users.

inline constexpr std::size_t max_users = 100'000;

inline constexpr std::int32_t producer_id_block = 1000;

Decision<AlterPartitions::Response> decide(const View& view, const AlterPartitions& request);
Decision<AllocateProducerIds::Response> decide(const View& view, const AllocateProducerIds& request);
Decision<TopicsResponse> decide(const View& view, const CreateTopics& request);
Decision<TopicsResponse> decide(const View& view, const CreatePartitions& request);
Decision<TopicsResponse> decide(const View& view, const DeleteTopics& request);
Decision<ElectLeaders::Response> decide(const View& view, const ElectLeaders& request);
Decision<AlterSettings::Response> decide(const View& view, const AlterSettings& request);
Decision<DisownReplica::Response> decide(const View& view, const DisownReplica& request);
Decision<AlterTier::Response> decide(const View& view, const AlterTier& request);
Decision<Outcomes> decide(const View& view, const MoveReplicas& request);
Decision<Outcomes> decide(const View& view, const RemoveBroker& request);
Decision<Outcomes> decide(const View& view, const CreateAcls& request);
Decision<Outcomes> decide(const View& view, const AlterUsers& request);
Decision<DeleteAcls::Response> decide(const View& view, const DeleteAcls& request);
inline Decision<Outcomes> decide(const View&, const CatchUp&) { return {}; }

// Whether a topic may have these settings of its own.
Status check_topic_settings(const View& view, std::string_view topic, const metadata::Configs& own);

}  // namespace klog::controller
