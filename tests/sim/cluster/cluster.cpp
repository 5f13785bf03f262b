#include "sim/cluster/cluster.h"

#include <algorithm>
#include <cstdlib>

#include <fmt/ranges.h>

#include "sim/cluster/event_check.h"

namespace klog::sim {
namespace {

std::string host_name(int node) { return fmt::format("node{}", node); }

bool logs_debug_lines() {
  const char* setting = std::getenv("KLOG_SIM_LOG");
  return setting != nullptr && setting == std::string_view{"debug"};
}

std::deque<Node> make_nodes(World& world, const ClusterPlan& plan, const std::shared_ptr<FaultyStore>& store) {
  const int first_voter = plan.separate_controllers ? plan.brokers + 1 : 1;
  const int last_voter = first_voter + plan.controllers - 1;
  std::vector<std::string> voters;
  for (int id = first_voter; id <= last_voter; ++id) voters.push_back(fmt::format("{}@{}:9093", id, host_name(id)));

  std::deque<Node> nodes;
  for (int id = 1; id <= std::max(plan.brokers, last_voter); ++id) {
    std::vector<std::string> roles, listeners{fmt::format("CONTROLLER://{}:9093", host_name(id))};
    if (id <= plan.brokers) {
      roles.emplace_back("broker");
      listeners.push_back(fmt::format("PLAINTEXT://{}:9092", host_name(id)));
    }
    if (id >= first_voter && id <= last_voter) roles.emplace_back("controller");
    config::Properties settings = plan.settings;
    settings.insert({{"node.id", std::to_string(id)},
                     {"process.roles", fmt::format("{}", fmt::join(roles, ","))},
                     {"listeners", fmt::format("{}", fmt::join(listeners, ","))},
                     {"controller.quorum.voters", fmt::format("{}", fmt::join(voters, ","))},
                     {"log.dirs", std::string{data_directory}},
                     {"remote.storage.url", "s3://simulated"},
                     {"log.level", logs_debug_lines() ? "debug" : "info"}});
    auto config = config::BrokerConfig::parse(settings);
    KLOG_ASSERT(config.has_value(), config.error());
    nodes.emplace_back(world.host(host_name(id)), *std::move(config), store);
  }
  return nodes;
}

}  // namespace

SimCluster::SimCluster(const ClusterPlan& plan)
    : world_{plan.seed},
      broker_count_{plan.brokers},
      store_{std::make_shared<FaultyStore>(world_)},
      tiers_{*store_},
      nodes_{make_nodes(world_, plan, store_)},
      admin_{world_.host("admin").runtime(), client_settings()} {
  world_.after_each_event([this](const Host* actor) { inspect(actor); });
  store_->on_loss = [this](const std::string& object) { check(tiers_.check_loss(object)); };
  for (Node& each : nodes_) {
    each.host().on_event = [this, &each](const Event& event) {
      check(check_event(each, event));
      if (on_event) on_event(event);
    };
    each.start();
  }
  inspect();
}

client::Settings SimCluster::client_settings() {
  client::Settings settings{.awaits_first_contact = true, .random_versions = true};
  for (int id = 1; id <= broker_count_; ++id) settings.bootstrap.push_back(client_address(NodeId{id}));
  return settings;
}

Status SimCluster::create_topic(client::NewTopic topic, Auditor::Batches batches) {
  KLOG_TRY(await("all nodes are ready", [this] { return std::ranges::all_of(nodes_, &Node::is_ready); }));
  const auto created = std::make_shared<std::optional<Result<client::TopicInfo>>>();
  admin_.create_topic(std::move(topic), [created](Result<client::TopicInfo> result) { *created = std::move(result); });
  KLOG_TRY(await("the topic is created", [&] { return created->has_value(); }));
  const client::TopicInfo info = KLOG_TRY(**created);

  // The answer may have come in a version without topic ids.
  const metadata::Image& image = nodes_.front().broker()->image();
  KLOG_TRY(await("the topic is known", [&] { return image.topic(info.name) != nullptr; }));
  for (const client::PartitionInfo& partition : info.partitions) {
    (batches == Auditor::Batches::kept ? partitions_ : cleaned_partitions_)
        .emplace_back(metadata::PartitionKey{image.topic(info.name)->id, partition.id},
                      TopicPartition{info.name, partition.id}, batches);
  }
  inspect();
  return await("the topic's replicas are in sync", [this] { return is_settled(); });
}

Activity SimCluster::activity() const {
  Activity total;
  for (const Auditor& partition : partitions_) total += partition.activity();
  return total;
}

bool SimCluster::is_settled() {
  const auto partition_is_settled = [this](const Auditor& partition) {
    const metadata::Partition& state = partition.state();
    return !state.is_moving() && state.isr.size() == state.replicas.size() &&
           std::ranges::all_of(state.replicas, [&](NodeId id) {
             const replication::Partition* replica = node(id).replica(partition.key());
             return replica && node(id).broker()->image().partition(partition.key())->epoch == state.epoch &&
                    replica->log().end_offset() == partition.committed() &&
                    replica->log().high_watermark() == partition.committed();
           });
  };
  return std::ranges::all_of(nodes_, &Node::is_ready) && std::ranges::all_of(partitions_, partition_is_settled) &&
         std::ranges::all_of(cleaned_partitions_, partition_is_settled);
}

bool SimCluster::run_until(const std::function<bool()>& done, Duration limit) {
  inspect();
  return world_.run_until([&] { return !verdict_ || done(); }, limit) && verdict_;
}

void SimCluster::run_for(Duration span) {
  run_until([] { return false; }, span);
}

Status SimCluster::await(std::string_view what, const std::function<bool()>& done, Duration limit) {
  if (!run_until(done, limit)) check(broken("no progress: waited {} s until {}", limit / 1s, what));
  return verdict_;
}

void SimCluster::check(const Status& status) {
  if (status || !verdict_) return;
  verdict_ = broken("at {:.6f} s: {}", std::chrono::duration<double>{world_.elapsed()}.count(), status.error());
}

void SimCluster::inspect(const Host* only) {
  for (Node& each : nodes_) {
    if (only != nullptr && only != &each.host()) continue;
    each.reap();
    const std::optional<Error> failure = each.take_failure();
    // Those are always injected. A full disk can stop a start, a clean stop or a deep truncation.
    if (failure && !failure->message().contains("input/output error") &&
        !failure->message().contains("no space left")) {
      check(broken("node {} gave up: {}", each.id(), *failure));
    }
    for (const auto& holds : invariants_) check(holds(each));
    for (auto* partitions : {&partitions_, &cleaned_partitions_}) {
      for (Auditor& partition : *partitions) {
        Status sound = partition.inspect(each);
        if (sound && partitions == &cleaned_partitions_) sound = tiers_.inspect(each, partition);
        if (!sound) check(broken("{} on node {}: {}", partition.name(), each.id(), sound.error()));
      }
    }
  }
}

}  // namespace klog::sim
