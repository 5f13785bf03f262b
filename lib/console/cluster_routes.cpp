#include <cmath>
#include <ranges>

#include <fmt/ranges.h>

#include "console/routes.h"
#include "devcluster/description.h"
#include "devcluster/faults.h"

namespace klog::console {
namespace {

constexpr std::size_t most_events_kept = 20'000;
constexpr std::int32_t default_event_count = 100;

using Fault = Result<devcluster::Effect> (*)(const devcluster::Home&, const std::vector<NodeId>&);
constexpr std::pair<std::string_view, Fault> fault_verbs[] = {{"kill", devcluster::kill_brokers},
                                                              {"pause", devcluster::pause_brokers},
                                                              {"isolate", devcluster::isolate_brokers},
                                                              {"start", devcluster::start_brokers},
                                                              {"heal", devcluster::heal_brokers}};

void write_roles(JsonWriter& json, const Picture& picture) {
  std::map<NodeId, std::int64_t> leaders, replicas, in_sync;
  for (const client::TopicInfo& topic : picture.topics) {
    for (const client::PartitionInfo& partition : topic.partitions) {
      if (partition.leader) ++leaders[*partition.leader];
      for (const NodeId id : partition.replicas) ++replicas[id];
      for (const NodeId id : partition.isr) ++in_sync[id];
    }
  }
  json.begin_array();
  for (const auto& [id, broker] : picture.brokers) {
    json.begin_object().field("id", id).field("answers", broker.answers).field("leaders", leaders[id]);
    json.field("replicas", replicas[id]).field("in_sync", in_sync[id]).end_object();
  }
  json.end_array();
}

}  // namespace

Answer get_status(Cluster& cluster, const http::Request& /*request*/) {
  const devcluster::ClusterStatus status = KLOG_TRY(cluster.home.status());
  const std::optional<NodeId> controller =
      cluster.watcher.look([](const Picture& picture) { return picture.controller; });
  return devcluster::status_json(cluster.home, status,
                                 controller && status.runs(*controller) ? controller : std::nullopt);
}

Answer get_activity(Cluster& cluster, const http::Request& /*request*/) {
  return cluster.watcher.look([](const Picture& picture) {
    std::string body;
    JsonWriter json{body};
    write_roles(json.begin_object().key("brokers"), picture);
    json.key("traffic").begin_array();
    for (const Traffic& each : picture.traffic) {
      json.begin_object().field("timestamp", each.time).field("records_in", std::llround(each.records_in));
      json.field("bytes_in", std::llround(each.bytes_in)).field("bytes_out", std::llround(each.bytes_out)).end_object();
    }
    json.end_array().end_object();
    return body;
  });
}

Answer get_events(Cluster& cluster, const http::Request& request) {
  devcluster::EventFilter filter{
      .topic = request.query["topic"], .group = request.query["group"], .text = request.query["text"].value_or("")};
  KLOG_TRY(filter.add_types(request.query["type"].value_or("")));
  const std::optional<std::int32_t> limit = KLOG_TRY(number(request, "limit", 1, most_events_kept));

  const std::scoped_lock held{cluster.events_mutex};
  std::ranges::move(cluster.event_reader.read_new(), std::back_inserter(cluster.events));
  while (cluster.events.size() > most_events_kept) cluster.events.pop_front();
  std::vector<std::string_view> newest;
  for (const devcluster::StoredEvent& event : cluster.events | std::views::reverse) {
    if (filter.passes(event)) newest.push_back(event.json);
    if (std::ssize(newest) == limit.value_or(default_event_count)) break;
  }
  return fmt::format("[{}]", fmt::join(newest.rbegin(), newest.rend(), ","));
}

Answer post_fault(Cluster& cluster, const http::Request& request) {
  const std::string verb = KLOG_TRY(required(request, "verb"));
  const auto* found = std::ranges::find(fault_verbs, verb, [](const auto& each) { return each.first; });
  if (found == std::end(fault_verbs)) {
    return fail(ErrorCode::invalid_usage, fmt::format("there is no verb {}", quote(verb)),
                "the verbs are kill, pause, isolate, start and heal");
  }
  KLOG_TRY(required(request, "broker"));
  const auto broker =
      KLOG_TRY(number(request, "broker", 1, static_cast<std::int32_t>(cluster.settings.bootstrap.size())));
  const devcluster::Effect effect = KLOG_TRY(found->second(cluster.home, {NodeId{*broker}}));

  std::string body;
  JsonWriter json{body};
  json.begin_object().key("brokers").begin_array();
  for (const NodeId id : effect.hit) devcluster::write_broker(json, effect.status, id);
  json.end_array().field("warnings", effect.warnings).end_object();
  return body;
}

}  // namespace klog::console
