#include "controller/broker_session.h"

#include "net/peer_server.h"
#include "sim/world/world.h"
#include "support/test.h"

namespace klog::controller {
namespace {

TEST_CASE("a broker dials again if a controller takes its link and never says that it is ready") {
  sim::World world;
  const net::Identity mute{.node = NodeId{1}}, self{.node = NodeId{2}};
  const auto server =
      must(net::PeerServer::listen(world.host("mute").runtime(), mute, world.host("mute").address(9093)));
  std::vector<std::unique_ptr<net::Link>> links;
  server->serve(net::Service::controller, [&](std::unique_ptr<net::Link> link) {
    link->start({.on_message = [](const Bytes&) {}, .on_close = [](const Error&) {}});
    links.push_back(std::move(link));
  });

  const config::BrokerConfig config;
  const metadata::Image image;
  BrokerSession session{world.host("broker").runtime(), config, self, image, {}, {}};
  session.follow(net::Dialer::Target{mute.node, server->address(), net::Service::controller});
  CHECK(world.run_until([&] { return links.size() == 2; }, 2 * config.session_timeout));
}

}  // namespace
}  // namespace klog::controller
