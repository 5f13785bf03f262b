#include "unit/controller/planes.h"

#include <fmt/ranges.h>

namespace klog::controller {

Planes::Planes(Options options) : world{options.seed}, options_{std::move(options)} {
  std::set<int> ids = options_.brokers;
  for (int id = 1; id <= options_.voters; ++id) ids.insert(id);
  for (const int id : ids) host(id);
  for (const int id : ids) start(id);
  await([&] { return all_serve(); });
}

int Planes::controller() {
  ControlPlane& witness = *nodes_.begin()->second->plane;
  await([&] { return witness.active_controller() && running(raw(*witness.active_controller())); });
  return raw(*witness.active_controller());
}

int Planes::bystander() {
  const int leader = controller();
  return *std::ranges::find_if(options_.brokers, [&](int id) { return id != leader && running(id); });
}

config::BrokerConfig Planes::config_of(int id) const {
  config::Properties settings = options_.settings;
  const bool votes = id <= options_.voters;
  const bool broker = !votes || options_.brokers.contains(id);
  std::vector<std::string> voters;
  for (int each = 1; each <= options_.voters; ++each) voters.push_back(fmt::format("{0}@node{0}:9093", each));
  settings["node.id"] = fmt::format("{}", id);
  settings["process.roles"] = fmt::format("{},{}", broker ? "broker" : "", votes ? "controller" : "");
  settings["listeners"] = fmt::format("{},{}", broker ? "PLAINTEXT://:9092" : "", votes ? "CONTROLLER://:9093" : "");
  settings["controller.listener.names"] = "CONTROLLER";
  settings["controller.quorum.voters"] = fmt::format("{}", fmt::join(voters, ","));
  settings["log.dirs"] = "/data";
  return must(config::BrokerConfig::parse(settings));
}

void Planes::start_as(int host_id, int node_id) {
  const Runtime runtime = host(host_id).runtime();
  const config::BrokerConfig config = config_of(node_id);
  must(runtime.disk.create_directory(config.data_directory));
  must(runtime.disk.sync_directory("/"));

  PlaneNode& node = *(nodes_[host_id] = std::make_unique<PlaneNode>());
  node.identity = {.node = config.node_id, .incarnation = Uuid::random(runtime.random)};
  node.server = must(net::PeerServer::listen(runtime, node.identity, config.peer_listener));
  node.plane = must(ControlPlane::open(
      runtime, config, node.identity, *node.server,
      {.endpoints = {{"PLAINTEXT", host(host_id).address(9092)}}, .clean_epoch = std::exchange(markers_[host_id], {})},
      {.on_change = [&node](const metadata::Changes& changes) { node.changes.push_back(changes); },
       .log_end =
           [this, &node, host_id](TopicId, PartitionId) {
             KLOG_ASSERT(node.plane->current());
             return log_ends[host_id];
           },
       .on_fatal = [&node](const Error& error) { node.fatal = error; }}));
}

void Planes::crash(int id) {
  host(id).crash();
  nodes_.erase(id);
}

void Planes::cut_power(int id) {
  host(id).cut_power();
  nodes_.erase(id);
}

void Planes::stop(std::set<int> ids) {
  for (const int id : ids) plane(id).stop([&stopped = node(id).stopped] { stopped = true; });
  while (!ids.empty()) {
    const auto find_stopped = [&] { return std::ranges::find_if(ids, [&](int id) { return node(id).stopped; }); };
    await([&] { return find_stopped() != ids.end(); });
    const int id = ids.extract(find_stopped()).value();
    markers_[id] = plane(id).broker_epoch();
    crash(id);
  }
}

Duration Planes::await(const std::function<bool()>& done, std::source_location where) {
  const Instant start = world.now();
  if (!done() && !world.run_until(done)) FAIL(fmt::format("{}:{}: it never happened", where.file_name(), where.line()));
  return world.now() - start;
}

bool Planes::all_serve() {
  for (const auto& [host_id, viewer] : nodes_) {
    for (const int id : options_.brokers) {
      if (!running(id)) continue;
      const metadata::Broker* broker = viewer->plane->image().broker(NodeId{id});
      if (!broker || !broker->active() || broker->epoch != plane(id).broker_epoch()) return false;
    }
  }
  return true;
}

void Planes::create_orders(metadata::Nodes replicas, metadata::Configs configs) {
  const int asker = raw(replicas.front());
  const CreateTopics request{.topics = {{.name = "orders", .assignments = {{{}, replicas}}, .configs = configs}}};
  REQUIRE(code_in(must(call(asker, request)).topics.at(0)) == ErrorCode::none);
  await([&] {
    return std::ranges::all_of(nodes_, [](auto& each) { return each.second->plane->image().topic("orders"); });
  });
}

void Planes::set_isr(const metadata::Nodes& isr) {
  const int leader = raw(orders(nodes_.begin()->first).leader.value());
  const metadata::Image& image = plane(leader).image();
  AlterPartitions::Proposal proposal{.key = {image.topic("orders")->id},
                                     .leader_epoch = orders(leader).leader_epoch,
                                     .partition_epoch = orders(leader).epoch};
  for (const NodeId member : isr) proposal.isr.push_back({member, image.broker(member)->epoch});
  const auto outcome = must(call(leader, AlterPartitions{.partitions = {proposal}})).partitions.at(0);
  REQUIRE(code_in(outcome) == ErrorCode::none);
  REQUIRE(outcome.state == orders(leader));
}

}  // namespace klog::controller
