// Questions to a dev cluster's brokers, in Kafka's protocol. Each goes to one broker at its local address, where a
// client would pick a broker itself and follow advertised addresses, which need not be reachable from this machine.
#pragma once

#include "client/settings.h"
#include "devcluster/orders.h"
#include "protocol/messages/describe_quorum.h"
#include "protocol/messages/metadata.h"

namespace klog::devcluster {

inline constexpr Duration answer_patience = 2s;

struct TopicPlan {
  std::string name;
  std::optional<std::int32_t> partitions;  // The brokers' defaults, unless given.
  std::optional<std::int16_t> replicas;

  // NAME[:PARTITIONS[:REPLICAS]]
  static Result<TopicPlan> parse(std::string_view text);
};

// For a client on this machine, whose questions no fault of `fail` hits.
Result<client::Settings> probe_settings(const Layout& layout, Duration patience = answer_patience);

// A paused broker would only keep us waiting, and an isolated one may be behind the times.
std::vector<NodeId> worth_asking(const ClusterStatus& status);

protocol::DescribeQuorumRequest question_for_controller();
std::optional<NodeId> controller_in(const protocol::DescribeQuorumResponse& answer);

// What one broker believes, about the given topics or all. It creates none.
Result<protocol::MetadataResponse> ask_metadata(const Layout& layout, NodeId broker,
                                                const std::optional<std::vector<std::string>>& topics,
                                                Duration patience = answer_patience);

// Whether a sound broker says that there is no such topic, and none knows it.
bool lacks_topic(const ClusterStatus& status, const std::string& topic);

// The leader of the Raft quorum. It waits up to `patience` for an election, and gives nothing without a quorum.
std::optional<NodeId> find_controller(const ClusterStatus& status, Duration patience);
// It waits for an election too.
Result<NodeId> find_leader(const ClusterStatus& status, const TopicPartition& partition, Duration patience);
// And so does this.
Result<NodeId> find_coordinator(const ClusterStatus& status, const std::string& group, Duration patience);

// Has the brokers create the internal topic of that name, unless it exists.
Status prepare_coordinators(const ClusterStatus& status, std::string_view topic);
// Whether the broker has loaded all the groups and transactions that it coordinates.
bool has_loaded_coordinators(const Layout& layout, NodeId broker);

// Leaves those that exist as they are.
Status create_topics(const ClusterStatus& status, const std::vector<TopicPlan>& topics);

}  // namespace klog::devcluster
