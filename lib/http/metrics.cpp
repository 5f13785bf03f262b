#include "http/metrics.h"

#include <algorithm>
#include <ranges>

#include "broker/dispatch.h"
#include "group/coordinator.h"
#include "http/exposition.h"
#include "tiered/tiering.h"

namespace klog::http {
namespace {

using broker::Broker;

void describe_node(Exposition& out, const Broker& node, const Result<Disk::Space>& space) {
  out.gauge("node_info", "Which node this is.")
      .sample(1, {{"node", fmt::format("{}", node.id())},
                  {"cluster", node.control().cluster_id().to_string()},
                  {"version", KLOG_VERSION}});
  out.gauge("certificate_expiry_timestamp_seconds", "When a listener's certificate ends, or an intermediate of it.");
  for (const auto& [listener, certificates] : node.certificates())
    out.sample(std::to_underlying(certificates->current()->expiry()) / 1000, {{"listener", listener}});
  if (!space) return;
  out.gauge("disk_size_bytes", "The size of the file system that holds the data directory.").sample(space->total);
  out.gauge("disk_free_bytes", "What is free on it.").sample(space->usable);
}

void describe_cluster(Exposition& out, const Broker& node) {
  const std::optional<NodeId> controller = node.control().active_controller();
  out.gauge("controller_known", "1 if this node knows of an active controller.").sample(controller ? 1 : 0);
  out.gauge("controller_active", "1 if this node is the active controller.").sample(controller == node.id() ? 1 : 0);
  out.gauge("controller_epoch", "It rises with each election of a controller.")
      .sample(node.control().controller_epoch());
  if (controller != node.id()) return;

  std::int64_t offline = 0, moving = 0;
  for (const auto& [id, topic] : node.image().topics()) {
    offline += std::ranges::count_if(topic.partitions, [](const auto& each) { return !each.leader; });
    moving += std::ranges::count_if(topic.partitions, &metadata::Partition::is_moving);
  }
  out.gauge("cluster_partitions", "All partitions. Only the active controller reports the cluster's figures.")
      .sample(node.image().partition_count());
  out.gauge("cluster_offline_partitions", "Partitions without a leader.").sample(offline);
  out.gauge("cluster_moving_partitions", "Partitions whose replicas are being reassigned.").sample(moving);
  out.gauge("cluster_broker_up", "1 for a registered broker that is live, and 0 for one that is fenced.");
  for (const auto& [id, each] : node.image().brokers())
    out.sample(each.fenced ? 0 : 1, {{"broker", fmt::format("{}", id)}});
}

void describe_traffic(Exposition& out, Broker& node) {
  const broker::Traffic& traffic = node.traffic();
  out.gauge("client_connections", "Open connections of clients.").sample(node.connection_count());
  out.counter("produced_records_total", "Records that this broker has appended as leader.").sample(traffic.records_in);
  out.counter("produced_bytes_total", "Their bytes, as they were sent.").sample(traffic.bytes_in);
  out.counter("refused_batches_total", "Batches that got an error.").sample(traffic.refused_batches);
  out.counter("fetched_bytes_total", "Bytes of records sent to consumers.").sample(traffic.bytes_out);
  out.counter("failed_logins_total", "SASL logins that failed.").sample(node.gatekeeper().failed_logins());
  out.counter("acl_denials_total", "Refusals for lack of an ACL.").sample(node.gatekeeper().denials());
  out.histogram("request_duration_seconds",
                "From reading a request to queueing its response, with all that it waited for.");
  for (std::size_t i = 0; const protocol::Api& api : broker::served_apis()) {
    const Latencies& latencies = traffic.requests[i++];
    if (latencies.counts != Latencies{}.counts) out.sample(latencies, {{"request", api.name}});
  }
}

void describe_replicas(Exposition& out, const Broker& node) {
  std::vector<const replication::Partition*> led;
  std::map<std::string_view, std::uint64_t> sizes;
  for (const auto& [key, partition] : node.replicas()->hosted()) {
    sizes[partition->log().name().topic] += partition->log().size_in_bytes();
    if (partition->leads()) led.push_back(partition.get());
  }
  const auto lacks_a_replica = [&](const replication::Partition* partition) {
    const metadata::Partition* state = node.image().partition(partition->key());
    return state != nullptr && std::ssize(state->isr) < state->replication_factor();
  };
  out.gauge("replicas", "Replicas that this broker holds.").sample(node.replicas()->hosted().size());
  out.gauge("led_partitions", "Partitions that it leads.").sample(led.size());
  out.gauge("under_replicated_partitions", "Of those, the ones with fewer replicas in sync than they should have.")
      .sample(std::ranges::count_if(led, lacks_a_replica));
  out.gauge("under_min_isr_partitions", "Of those, the ones that refuse acks=all.")
      .sample(std::ranges::count(led, false, &replication::Partition::has_enough_replicas));
  const replication::Turnover& turnover = node.replicas()->turnover();
  out.counter("leader_elections_total", "Leader epochs that this broker has begun.")
      .sample(turnover.leaderships_gained);
  out.counter("isr_shrinks_total", "Times that an ISR has shrunk under its leadership.").sample(turnover.isr_shrinks);
  out.counter("isr_expansions_total", "Times that one has grown.").sample(turnover.isr_expansions);
  out.gauge("topic_local_bytes", "What this broker's replicas of a topic take on its disk.");
  for (const auto& [topic, size] : sizes) out.sample(size, {{"topic", topic}});
  out.gauge("partition_end_offset", "The high watermark of a partition that this broker leads.");
  for (const replication::Partition* partition : led) {
    const TopicPartition& name = partition->log().name();
    out.sample(partition->log().high_watermark(),
               {{"topic", name.topic}, {"partition", fmt::format("{}", name.partition)}});
  }
}

void describe_groups(Exposition& out, const Broker& node) {
  out.gauge("group_committed_offset",
            "Where a group that this broker coordinates stands. Its lag is klog_partition_end_offset less this.");
  for (const group::Shard* shard : node.groups()->shards()) {
    for (const protocol::ListGroupsResponse::Group& group : shard->list()) {
      for (const auto& [name, committed] : shard->stored(group.group_id)->offsets) {
        out.sample(
            committed.offset,
            {{"group", group.group_id}, {"topic", name.topic}, {"partition", fmt::format("{}", name.partition)}});
      }
    }
  }
}

void describe_tiers(Exposition& out, const Broker& node) {
  std::uint64_t remote = 0, pending = 0, behind = 0;
  for (const auto& [partition, obstacle] : node.tiering()->survey()) {
    remote += node.image().tier(partition->key()).size;
    pending += partition->log().untiered().closed;
    behind += obstacle ? 1U : 0U;
  }
  out.gauge("tier_remote_bytes", "What the partitions that this broker leads have in object storage.").sample(remote);
  out.gauge("tier_pending_bytes", "Their closed segments that are not uploaded yet.").sample(pending);
  out.gauge("tier_behind_partitions", "Those of them whose uploads fail or fall behind.").sample(behind);
}

}  // namespace

std::string metrics_of(Broker& node, const Result<Disk::Space>& space) {
  Exposition out;
  describe_node(out, node, space);
  describe_cluster(out, node);
  if (node.replicas() == nullptr) return out.take();
  describe_traffic(out, node);
  describe_replicas(out, node);
  describe_groups(out, node);
  describe_tiers(out, node);
  return out.take();
}

}  // namespace klog::http
