#include "sim/cluster/scenario.h"

#include <algorithm>

#include "sim/cluster/archivist.h"
#include "sim/cluster/classic_workload.h"
#include "sim/cluster/group_workload.h"
#include "sim/cluster/janitor.h"
#include "sim/cluster/mover.h"
#include "sim/cluster/nemesis.h"
#include "sim/cluster/transaction_workload.h"
#include "sim/cluster/workload.h"

namespace klog::sim {
namespace {

constexpr Duration time_under_faults = 60s;

// Small sizes and short times, so that a minute sees many rolls, checkpoints, snapshots and timeouts.
ClusterPlan plan_cluster(std::uint64_t seed, Random& random) {
  const auto one_of = [&](std::initializer_list<const char*> values) -> std::string { return random.pick(values); };
  const int brokers = random.one_in(3) ? 5 : 3;
  return {.seed = seed,
          .brokers = brokers,
          .controllers = random.one_in(2) ? brokers : 3,
          .separate_controllers = brokers == 3 && random.one_in(4),
          .settings = {{"log.segment.bytes", one_of({"8192", "30000", "1000000"})},
                       {"log.index.interval.bytes", one_of({"0", "300", "4096"})},
                       {"log.roll.ms", one_of({"3000", "604800000"})},
                       {"log.flush.offset.checkpoint.interval.ms", one_of({"300", "5000", "60000"})},
                       {"log.retention.check.interval.ms", one_of({"200", "3000"})},
                       {"log.cleaner.backoff.ms", one_of({"200", "3000"})},
                       {"log.cleaner.dedupe.buffer.size", one_of({"1024", "134217728"})},
                       {"log.scrub.interval.ms", one_of({"5000", "30000"})},
                       {"remote.storage.cache.bytes", one_of({"1024", "67108864"})},
                       {"remote.storage.sweep.interval.ms", "20000"},
                       {"replica.lag.time.max.ms", one_of({"1000", "3000", "30000"})},
                       {"replica.fetch.max.bytes", one_of({"500", "1048576"})},
                       {"replica.fetch.response.max.bytes", one_of({"2000", "10485760"})},
                       {"broker.heartbeat.interval.ms", "500"},
                       {"broker.session.timeout.ms", one_of({"2000", "3000", "9000"})},
                       {"leader.imbalance.check.interval.seconds", one_of({"3", "300"})},
                       {"metadata.log.max.record.bytes.between.snapshots", one_of({"500", "3000", "20971520"})}}};
}

Status restart_cleanly(SimCluster& cluster) {
  for (Node& node : cluster.nodes()) node.stop();
  KLOG_TRY(
      cluster.await("all nodes have stopped", [&] { return std::ranges::none_of(cluster.nodes(), &Node::is_up); }));
  // After a clean stop, nothing is left for a power cut to take.
  for (Node& node : cluster.nodes()) node.cut_power();
  for (Node& node : cluster.nodes()) node.start();
  return cluster.await("all replicas are in sync after a clean restart", [&] { return cluster.is_settled(); });
}

}  // namespace

Result<Summary> run_scenario(std::uint64_t seed) {
  Random random{~seed};
  ClusterPlan plan = plan_cluster(seed, random);
  const std::int16_t replicas = plan.brokers == 5 && random.one_in(3) ? 5 : 3;
  const int min_in_sync = replicas / 2 + 1;
  const bool synced = random.one_in(3);
  client::NewTopic topic{.name = "orders", .partitions = 3, .replicas = replicas};
  topic.configs.emplace_back("min.insync.replicas", std::to_string(min_in_sync));
  if (synced) topic.configs.emplace_back("flush.messages", "1");
  if (random.one_in(5)) topic.configs.emplace_back("message.timestamp.type", "LogAppendTime");
  // Offsets and transactions are as safe as the records, so that the same faults must spare them.
  plan.settings.insert({{"offsets.topic.num.partitions", "2"},
                        {"offsets.topic.replication.factor", std::to_string(replicas)},
                        {"transaction.state.log.num.partitions", "2"},
                        {"transaction.state.log.replication.factor", std::to_string(replicas)},
                        {"transaction.state.log.min.isr", std::to_string(min_in_sync)},
                        {"transactional.id.expiration.ms", random.one_in(2) ? "10000" : "604800000"},
                        {"min.insync.replicas", std::to_string(min_in_sync)},
                        {"group.min.session.timeout.ms", "1000"},
                        {"group.initial.rebalance.delay.ms", random.one_in(2) ? "0" : "500"},
                        {"group.consumer.min.session.timeout.ms", "3000"},
                        {"group.consumer.session.timeout.ms", "3000"},
                        {"group.consumer.min.heartbeat.interval.ms", "500"},
                        {"group.consumer.heartbeat.interval.ms", "500"},
                        {"group.consumer.assignors", random.one_in(2) ? "uniform" : "range"}});
  if (synced) plan.settings["log.flush.interval.messages"] = "1";
  if (random.one_in(3)) {
    topic.configs.emplace_back("leader.replication.throttled.replicas", "*");
    plan.settings["leader.replication.throttled.rate"] = "300000";
  }

  SimCluster cluster{plan};
  cluster.world().host("admin").write_log(
      LogLevel::info, fmt::format("* {} brokers, {} {} controllers, {} replicas{}\n{}", plan.brokers, plan.controllers,
                                  plan.separate_controllers ? "separate" : "combined", replicas,
                                  synced ? ", flush.messages=1" : "", config::format_properties(plan.settings)));
  KLOG_TRY(cluster.create_topic(topic));
  Janitor janitor{cluster};
  KLOG_TRY(janitor.start(topic));
  Archivist archivist{cluster};
  KLOG_TRY(archivist.start(topic));
  TransactionWorkload transactions{cluster};
  KLOG_TRY(transactions.start(topic));
  Workload workload{cluster};
  GroupWorkload groups{cluster};
  ClassicWorkload classic_group{cluster};
  Mover mover{cluster, static_cast<std::size_t>(min_in_sync)};
  {
    Nemesis nemesis{cluster, synced ? cluster.nodes().size() : static_cast<std::size_t>(min_in_sync - 1)};
    cluster.run_for(time_under_faults);
    nemesis.relent();
    KLOG_TRY(mover.finish());
    KLOG_TRY(cluster.await("the damaged replica has started afresh", [&] { return !nemesis.has_left_damage(); }));
    KLOG_TRY(janitor.stop());
    KLOG_TRY(archivist.stop());
    KLOG_TRY(workload.finish());
    KLOG_TRY(groups.finish());
    KLOG_TRY(classic_group.finish());
    KLOG_TRY(transactions.finish());
  }
  if (random.one_in(2)) KLOG_TRY(restart_cleanly(cluster));
  KLOG_TRY(workload.read_back());
  KLOG_TRY(transactions.read_back());
  KLOG_TRY(groups.finish());
  KLOG_TRY(janitor.check());
  KLOG_TRY(classic_group.finish());
  KLOG_TRY(archivist.check());
  KLOG_TRY(archivist.check_deletion());
  return Summary{.activity = cluster.activity(),
                 .acknowledged = workload.acknowledged(),
                 .transactions = transactions.committed(),
                 .uploads = cluster.tiers().uploads(),
                 .voter_changes = mover.voter_changes(),
                 .events = cluster.world().event_count(),
                 .trace = cluster.world().trace()};
}

}  // namespace klog::sim
