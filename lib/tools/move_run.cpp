#include "tools/move_run.h"

#include <algorithm>
#include <chrono>
#include <set>
#include <thread>

#include <fmt/ranges.h>

#include "base/strings.h"
#include "client/channel.h"
#include "client/errors.h"
#include "controller/decision.h"
#include "metadata/throttle.h"

namespace klog::tools {
namespace {

using metadata::follower_throttle, metadata::leader_throttle;

constexpr Duration arrival_patience = 5s;  // For the broker that is asked to hear what the controller has done.

Status send_targets(client::BlockingAdmin& admin, const MovePlan& plan, bool cancels) {
  client::MoveTargets targets;
  for (const Move& move : plan) {
    targets[move.partition] = cancels ? std::nullopt : std::optional{move.to};
    if (targets.size() == controller::max_request_partitions || &move == &plan.back())
      KLOG_TRY(admin.move_replicas(std::exchange(targets, {})));
  }
  return {};
}

Status throttle_moves(client::BlockingAdmin& admin, const MovePlan& plan, std::int64_t rate) {
  std::map<std::string, std::map<std::string, std::set<std::string>>> lists;  // By topic and setting.
  for (const Move& move : plan) {
    for (const auto& [throttle, nodes] : {std::pair{leader_throttle, move.from}, {follower_throttle, move.added()}}) {
      for (const NodeId node : nodes)
        lists[move.partition.topic][std::string{throttle.replicas}].insert(
            fmt::format("{}:{}", move.partition.partition, node));
    }
  }
  for (auto& [topic, settings] : lists) {
    const std::vector<client::SettingInfo> present = KLOG_TRY(admin.describe_settings(topic));
    std::vector<client::SettingChange> changes;
    for (auto& [name, items] : settings) {
      const auto old = std::ranges::find(present, name, &client::SettingInfo::name);
      const std::string text = old != present.end() ? old->value.value_or("") : "";
      for (const std::string_view item : split_list(text)) items.emplace(item);
      const std::string list = fmt::format("{}", fmt::join(items, ","));
      changes.push_back({name, items.contains("*") || list.size() > client::max_wire_name ? "*" : list});
    }
    KLOG_TRY(admin.alter_settings(topic, std::move(changes)));
  }
  const client::ClusterInfo cluster = KLOG_TRY(admin.describe_cluster());
  for (const client::BrokerInfo& broker : cluster.brokers) {
    KLOG_TRY(admin.alter_settings(broker.id, {{std::string{leader_throttle.rate}, std::to_string(rate)},
                                              {std::string{follower_throttle.rate}, std::to_string(rate)}}));
  }
  return {};
}

// Removes those of the two settings that the owner has.
Status unset_throttles(client::BlockingAdmin& admin, const client::SettingOwner& owner,
                       std::string_view metadata::Throttle::* name) {
  const Result<std::vector<client::SettingInfo>> settings = admin.describe_settings(owner);
  if (!settings)
    return settings.error().code == ErrorCode::unknown_topic_or_partition ? Status{} : fail(settings.error());
  std::vector<client::SettingChange> changes;
  for (const client::SettingInfo& each : *settings) {
    const bool is_own =
        each.source == protocol::ConfigSource::dynamic_topic || each.source == protocol::ConfigSource::dynamic_broker;
    if (is_own && (each.name == leader_throttle.*name || each.name == follower_throttle.*name))
      changes.push_back({each.name});
  }
  return changes.empty() ? Status{} : admin.alter_settings(owner, std::move(changes));
}

}  // namespace

Result<MovePlan> moves_under_way(client::BlockingAdmin& admin) {
  const client::Moves moving = KLOG_TRY(admin.list_moves());
  MovePlan plan;
  for (const auto& [name, move] : moving)
    plan.push_back({name, without(move.replicas, move.adding), without(move.replicas, move.removing)});
  return plan;
}

Status start_moves(client::BlockingAdmin& admin, const MovePlan& plan, std::optional<std::int64_t> throttle) {
  if (throttle) KLOG_TRY(throttle_moves(admin, plan, *throttle));
  Status started = send_targets(admin, plan, /*cancels=*/false);
  if (!started && throttle) std::ignore = lift_throttles(admin);
  return started;
}

Status cancel_moves(client::BlockingAdmin& admin, const MovePlan& plan) {
  return send_targets(admin, plan, /*cancels=*/true);
}

Status lift_throttles(client::BlockingAdmin& admin) {
  const client::Moves moving = KLOG_TRY(admin.list_moves());
  if (!moving.empty()) return {};
  const std::vector<client::TopicInfo> topics = KLOG_TRY(admin.list_topics());
  for (const client::TopicInfo& topic : topics)
    KLOG_TRY(unset_throttles(admin, topic.name, &metadata::Throttle::replicas));
  const client::ClusterInfo cluster = KLOG_TRY(admin.describe_cluster());
  for (const client::BrokerInfo& broker : cluster.brokers)
    KLOG_TRY(unset_throttles(admin, broker.id, &metadata::Throttle::rate));
  return {};
}

Status MoveWatch::run() {
  for (Duration pause = 10ms;; pause = std::min<Duration>(2 * pause, 500ms)) {
    const client::Moves moving = KLOG_TRY(admin_.list_moves());
    if (std::ranges::none_of(plan_, [&](const Move& move) { return moving.contains(move.partition); })) break;
    if (measures_) measure(moving);
    std::this_thread::sleep_for(pause);
  }
  const auto deadline = std::chrono::steady_clock::now() + arrival_patience;
  for (Status arrived; !(arrived = check_arrival()); std::this_thread::sleep_for(100ms)) {
    if (std::chrono::steady_clock::now() >= deadline) return arrived;
  }
  std::vector<TopicPartition> names;
  for (const Move& move : plan_) names.push_back(move.partition);
  // A partition whose election fails has a leader all the same.
  if (!names.empty()) KLOG_TRY(admin_.elect_leaders(client::Election::preferred, std::move(names)));
  return {};
}

void MoveWatch::measure(const client::Moves& moving) {
  std::map<TopicPartition, std::map<NodeId, std::int64_t>> sizes;
  for (const auto& [node, directories] :
       admin_.describe_log_dirs(client::LogSizes::include).value_or(client::LogDirsByBroker{})) {
    for (const client::LogDirInfo& directory : directories.value_or(std::vector<client::LogDirInfo>{})) {
      for (const auto& [name, size] : directory.sizes) sizes[name][node] = size;
    }
  }
  std::int64_t copied = 0, total = 0;
  for (const Move& move : plan_) {
    std::map<NodeId, std::int64_t>& held = sizes[move.partition];
    std::int64_t whole = 0;
    for (const auto& [node, size] : held) whole = std::max(whole, size);
    for (const NodeId node : move.added()) {
      total += whole;
      copied += moving.contains(move.partition) ? held[node] : whole;
    }
  }
  total_ = total;
  copied_ = copied;
}

Status MoveWatch::check_arrival() {
  const std::vector<client::TopicInfo> topics = KLOG_TRY(admin_.list_topics());
  for (const Move& move : plan_) {
    const auto topic = std::ranges::lower_bound(topics, move.partition.topic, {}, &client::TopicInfo::name);
    const auto index = static_cast<std::size_t>(raw(move.partition.partition));
    const bool is_deleted =
        topic == topics.end() || topic->name != move.partition.topic || index >= topic->partitions.size();
    if (is_deleted || topic->partitions[index].replicas == move.to) continue;
    return fail(
        ErrorCode::no_reassignment_in_progress,
        fmt::format("the move of {} was cancelled or replaced, and its replicas are {}",
                    client::partition_subject(move.partition), fmt::join(topic->partitions[index].replicas, ",")));
  }
  return {};
}

}  // namespace klog::tools
