#include "devcluster/probe.h"

#include <algorithm>

#include "base/strings.h"
#include "broker/witness.h"
#include "client/channel.h"
#include "coordinator/placement.h"
#include "devcluster/secrets.h"
#include "metadata/topic_name.h"
#include "protocol/messages/create_topics.h"
#include "protocol/messages/find_coordinator.h"
#include "protocol/messages/list_groups.h"
#include "protocol/messages/list_transactions.h"
#include "runtime/event_loop.h"

namespace klog::devcluster {
namespace {

using protocol::MetadataResponse;

constexpr Duration creation_patience = 30s;

template <class Request>
Result<typename Request::Response> ask(const Layout& layout, NodeId broker, Request request,
                                       Duration patience = answer_patience) {
  const client::Settings settings = KLOG_TRY(probe_settings(layout, patience));
  const std::unique_ptr<EventLoop> loop = KLOG_TRY(EventLoop::open());
  client::Channel channel{loop->runtime(), settings, layout.address_of(broker), [] {}};
  Result<typename Request::Response> outcome;
  channel.call(std::move(request), {}, [&](Result<typename Request::Response> answer) {
    outcome = std::move(answer);
    loop->stop();
  });
  loop->run();
  return outcome;
}

// Brokers learn of a change at different moments, so this takes the newest of their views.
Result<std::optional<NodeId>> ask_leader(const ClusterStatus& status, const TopicPartition& name) {
  std::optional<std::size_t> partition_count;
  std::optional<MetadataResponse::Partition> newest;
  for (const NodeId id : worth_asking(status)) {
    const auto answer = ask_metadata(status.layout, id, std::vector{name.topic});
    if (!answer || answer->topics.empty() || answer->topics[0].error == ErrorCode::leader_not_available) continue;
    const auto& partitions = answer->topics[0].partitions;
    partition_count = std::max(partition_count.value_or(0), partitions.size());
    const auto found = std::ranges::find(partitions, name.partition, &MetadataResponse::Partition::partition_index);
    if (found != partitions.end() && (!newest || found->leader_epoch > newest->leader_epoch)) newest = *found;
  }
  if (newest || !partition_count) return newest ? if_set(newest->leader_id) : std::nullopt;
  if (partition_count == 0U) {
    return fail(ErrorCode::unknown_topic_or_partition, fmt::format("there is no topic {}", quote(name.topic)),
                "see 'klog topics list'");
  }
  return fail(ErrorCode::unknown_topic_or_partition,
              fmt::format("topic {} has no partition {}", quote(name.topic), name.partition),
              fmt::format("its partitions are 0 to {}", *partition_count - 1));
}

Status ask_to_create(const Layout& layout, NodeId broker, const TopicPlan& topic) {
  const protocol::CreateTopicsRequest request{.topics = {{.name = topic.name,
                                                          .num_partitions = topic.partitions.value_or(-1),
                                                          .replication_factor = topic.replicas.value_or(-1)}}};
  const auto answer = ask(layout, broker, request, creation_patience);
  if (!answer) return fail(ErrorCode::network_exception, answer.error().cause);
  for (const auto& result : answer->topics) {
    if (result.error == ErrorCode::none || result.error == ErrorCode::topic_already_exists) continue;
    return fail(result.error, result.error_message.value_or(""));
  }
  return {};
}

}  // namespace

Result<TopicPlan> TopicPlan::parse(std::string_view text) {
  const auto parts = split_list(text, ':');
  TopicPlan plan{.name = std::string{text.substr(0, text.find(':'))}};
  KLOG_TRY(metadata::validate_topic_name(plan.name));
  if (parts.size() > 1) plan.partitions = parse_integer<std::int32_t>(parts[1]).value_or(0);
  if (parts.size() > 2) plan.replicas = parse_integer<std::int16_t>(parts[2]).value_or(0);
  const bool complete = parts.size() <= 3 && std::ranges::count(text, ':') + 1 == std::ssize(parts);
  if (complete && plan.partitions.value_or(1) > 0 && plan.replicas.value_or(1) > 0) return plan;
  return fail(ErrorCode::invalid_usage, fmt::format("{} is not NAME[:PARTITIONS[:REPLICAS]]", quote(text)),
              "write it like orders:6:3, with counts from 1");
}

Result<client::Settings> probe_settings(const Layout& layout, Duration patience) {
  client::Settings settings{.bootstrap = layout.bootstrap(),
                            .client_id = std::string{broker::probe_client_id},
                            .timeout = patience,
                            .request_timeout = patience,
                            .connect_timeout = patience};
  settings.security = KLOG_TRY(local_security(layout));
  settings.broker_host = settings.bootstrap.front().host;  // What --advertise names need not be reachable from here.
  return settings;
}

std::vector<NodeId> worth_asking(const ClusterStatus& status) {
  std::vector<NodeId> ids = status.sound();
  if (!ids.empty()) return ids;
  ids = status.running();
  std::erase_if(ids, [&](NodeId id) { return status.broker(id).paused; });
  return ids;
}

protocol::DescribeQuorumRequest question_for_controller() {
  return {.topics = {{.topic_name = std::string{protocol::DescribeQuorumRequest::metadata_topic}, .partitions = {{}}}}};
}

std::optional<NodeId> controller_in(const protocol::DescribeQuorumResponse& answer) {
  if (answer.topics.empty() || answer.topics[0].partitions.empty()) return std::nullopt;
  const auto& quorum = answer.topics[0].partitions[0];
  return quorum.error == ErrorCode::none ? if_set(quorum.leader_id) : std::nullopt;
}

Result<MetadataResponse> ask_metadata(const Layout& layout, NodeId broker,
                                      const std::optional<std::vector<std::string>>& topics, Duration patience) {
  protocol::MetadataRequest request{.allow_auto_topic_creation = false};
  if (topics) {
    request.topics.emplace();
    for (const std::string& name : *topics) request.topics->push_back({.name = name});
  }
  return ask(layout, broker, request, patience);
}

bool lacks_topic(const ClusterStatus& status, const std::string& topic) {
  bool denied = false;
  for (const NodeId id : status.sound()) {
    const auto view = ask_metadata(status.layout, id, std::vector{topic});
    if (!view || view->topics.empty()) continue;
    if (!view->topics[0].partitions.empty()) return false;
    denied = denied || view->topics[0].error == ErrorCode::unknown_topic_or_partition;
  }
  return denied;
}

std::optional<NodeId> find_controller(const ClusterStatus& status, Duration patience) {
  if (!status.has_quorum()) return std::nullopt;
  std::optional<NodeId> controller;
  const auto names_a_live_one = [&](NodeId id) {
    const auto answer = ask(status.layout, id, question_for_controller());
    controller = answer ? controller_in(*answer) : std::nullopt;
    return controller && status.runs(*controller);
  };
  return *poll_until(patience, [&] { return std::ranges::any_of(status.sound(), names_a_live_one); }) ? controller
                                                                                                      : std::nullopt;
}

Result<NodeId> find_leader(const ClusterStatus& status, const TopicPartition& partition, Duration patience) {
  std::optional<NodeId> leader;
  const auto has_live_leader = [&]() -> Result<bool> {
    leader = KLOG_TRY(ask_leader(status, partition));
    return leader && status.runs(*leader);
  };
  const bool found = KLOG_TRY(poll_until(status.has_quorum() ? patience : 0s, has_live_leader));
  if (found) return *leader;
  return fail(ErrorCode::leader_not_available,
              fmt::format("partition {} of topic {} has no leader", partition.partition, quote(partition.topic)),
              "start the brokers that are down, and heal the others");
}

Result<NodeId> find_coordinator(const ClusterStatus& status, const std::string& group, Duration patience) {
  const std::string topic{metadata::offsets_topic};
  for (const NodeId id : worth_asking(status)) {
    const auto view = ask_metadata(status.layout, id, std::vector{topic});
    if (!view || view->topics.empty() || view->topics[0].partitions.empty()) continue;
    return find_leader(status, {topic, coordinator::partition_for(group, view->topics[0].partitions.size())}, patience);
  }
  return fail(ErrorCode::coordinator_not_available, fmt::format("group {} has no coordinator", quote(group)),
              "start the brokers that are down, and heal the others");
}

Status prepare_coordinators(const ClusterStatus& status, std::string_view topic) {
  const Layout& layout = status.layout;
  const NodeId broker = status.sound().front();
  const MetadataResponse view = KLOG_TRY(ask_metadata(layout, broker, std::vector{std::string{topic}}));
  if (!view.topics.empty() && !view.topics[0].partitions.empty()) return {};
  const auto type =
      topic == metadata::offsets_topic ? protocol::CoordinatorType::group : protocol::CoordinatorType::transaction;
  const auto answer =
      KLOG_TRY(ask(layout, broker, protocol::FindCoordinatorRequest{.key_type = type, .coordinator_keys = {"any"}},
                   creation_patience));
  for (const auto& found : answer.coordinators) {
    if (found.error != ErrorCode::none) return fail(found.error, found.error_message.value_or(""));
  }
  return {};
}

bool has_loaded_coordinators(const Layout& layout, NodeId broker) {
  const auto has_loaded = [&](const auto& request) {
    const auto answer = ask(layout, broker, request);
    return answer && answer->error != ErrorCode::coordinator_load_in_progress;
  };
  // Nothing is in this state, so the answers are short.
  return has_loaded(protocol::ListGroupsRequest{.states_filter = {"Dead"}}) &&
         has_loaded(protocol::ListTransactionsRequest{.state_filters = {"Dead"}});
}

Status create_topics(const ClusterStatus& status, const std::vector<TopicPlan>& topics) {
  for (const TopicPlan& topic : topics) {
    Status created;
    std::ignore = poll_until(creation_patience, [&] {
      created = ask_to_create(status.layout, status.sound().front(), topic);
      return created || !is_retriable(created.error().code);
    });
    if (!created)
      return fail(created.error().code, fmt::format("cannot create topic {}: {}", quote(topic.name), created.error()));
  }
  return {};
}

}  // namespace klog::devcluster
