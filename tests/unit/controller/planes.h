#pragma once

#include <map>
#include <memory>

#include "controller/control_plane.h"
#include "sim/world/world.h"
#include "unit/controller/rules.h"

namespace klog::controller {

// One process with a ControlPlane, and as little of a broker as that needs.
struct PlaneNode {
  net::Identity identity;
  std::unique_ptr<net::PeerServer> server;
  std::unique_ptr<ControlPlane> plane;
  std::vector<metadata::Changes> changes;
  std::optional<Error> fatal;
  bool stopped = false;
};

// Control planes on simulated hosts. Nodes 1 to `voters` vote, and `brokers` have the broker role.
class Planes {
 public:
  struct Options {
    int voters = 3;
    std::set<int> brokers = {1, 2, 3};
    config::Properties settings;
    std::uint64_t seed = 1;
  };

  // Returns once every broker serves.
  explicit Planes(Options options);

  sim::Host& host(int id) { return world.host(fmt::format("node{}", id)); }
  PlaneNode& node(int id) { return *nodes_.at(id); }
  ControlPlane& plane(int id) { return *node(id).plane; }
  bool running(int id) const { return nodes_.contains(id); }
  // As the lowest running node knows.
  int controller();
  // A running broker that is not the controller.
  int bystander();

  void start(int id) { start_as(id, id); }
  void start_as(int host_id, int node_id);
  void crash(int id);
  void cut_power(int id);
  // Stops them side by side, each exiting when it is done, and leaves their clean-stop markers.
  void stop(std::set<int> ids);

  // How long it took. Fails the test if it does not happen.
  Duration await(const std::function<bool()>& done, std::source_location where = std::source_location::current());
  // Whether all running brokers are current and see each other active.
  bool all_serve();
  bool fenced(int seen_by, int id) { return plane(seen_by).image().broker(NodeId{id})->fenced; }

  template <class R>
  Result<typename R::Response> call(int id, R request, Duration timeout = 30s) {
    std::optional<Result<typename R::Response>> result;
    plane(id).call(std::move(request), timeout, [&](auto outcome) { result = std::move(outcome); });
    await([&] { return result.has_value(); });
    return *std::move(result);
  }
  // Partition 0 of "orders", which all running nodes then know.
  void create_orders(metadata::Nodes replicas, metadata::Configs configs = {});
  const metadata::Partition& orders(int seen_by) { return plane(seen_by).image().topic("orders")->partitions.at(0); }
  void set_isr(const metadata::Nodes& isr);

  sim::World world;
  std::map<int, LogEnd> log_ends;

 private:
  config::BrokerConfig config_of(int id) const;

  Options options_;
  std::map<int, std::unique_ptr<PlaneNode>> nodes_;
  std::map<int, std::optional<BrokerEpoch>> markers_;
};

}  // namespace klog::controller
