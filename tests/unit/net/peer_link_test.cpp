#include <algorithm>

#include "net/awake_clock.h"
#include "net/peer_dialer.h"
#include "net/peer_handshake.h"
#include "net/peer_server.h"
#include "sim/world/world.h"
#include "support/test.h"

namespace klog::net {
namespace {

constexpr std::uint16_t peer_port = 9093;

// A process that sends every message of the replication service back.
struct EchoNode {
  EchoNode(sim::Host& host, Identity identity) : self{identity} {
    self.incarnation = Uuid::random(host.world().random());
    server = must(PeerServer::listen(host.runtime(), self, host.address(peer_port)));
    server->serve(Service::replication, [this](std::unique_ptr<Link> accepted) {
      Link& link = *links.emplace_back(std::move(accepted));
      link.start({.on_message = [&link](Bytes message) { link.send(Payload{std::move(message)}); },
                  .on_close = [](const Error&) {}});
    });
  }

  Identity self;
  std::unique_ptr<PeerServer> server;
  std::vector<std::unique_ptr<Link>> links;
};

// Node 1 dials node 2, and writes down what its dialer tells it.
struct PeerPair {
  void start_server() { echo = std::make_unique<EchoNode>(there, server_identity); }
  void crash_server() {
    there.crash();
    echo.reset();
  }
  void dial(NodeId node = NodeId{2}, Service service = Service::replication) {
    Dialer::Handlers handlers;
    handlers.on_up = [this] { events += "up "; };
    handlers.on_message = [this](Bytes message) { received.push_back(std::move(message)); };
    handlers.on_down = [this](const Error&) { events += "down "; };
    handlers.on_crashed = [this](const Identity& peer) {
      events += "crashed ";
      crashed = peer;
    };
    handlers.on_refused = [this](const Error& error) { refusal = error.code; };
    dialer = std::make_unique<Dialer>(here.runtime(), self, Dialer::Target{node, there.address(peer_port), service},
                                      std::move(handlers));
  }
  void link_up() {
    start_server();
    dial();
    REQUIRE(tells("up ", 10ms));
  }
  bool tells(std::string_view expected, Duration within) {
    return world.run_until([&] { return events == expected; }, within);
  }

  // Connects to the peer port without a Dialer.
  void connect_raw() {
    stranger.reset();
    stranger_closed = false;
    here.runtime().network.connect(there.address(peer_port), [this](auto made) { stranger = must(std::move(made)); });
    REQUIRE(world.run_until([&] { return stranger != nullptr; }));
    stranger->start({.on_frame = [this](Bytes frame) { received.push_back(std::move(frame)); },
                     .on_close = [this](const Error&) { stranger_closed = true; }},
                    max_handshake_size);
  }

  static auto count_lines(const sim::Host& host, std::string_view text) {
    return std::ranges::count_if(host.log(), [&](const std::string& line) { return line.contains(text); });
  }

  sim::World world;
  sim::Host& here = world.host("here");
  sim::Host& there = world.host("there");
  Identity self{.node = NodeId{1}, .incarnation = {1, 1}, .directory = {1, 2}};
  Identity server_identity{.node = NodeId{2}, .directory = {2, 2}};
  std::unique_ptr<EchoNode> echo;
  std::unique_ptr<Dialer> dialer;
  std::unique_ptr<Connection> stranger;
  bool stranger_closed = false;
  std::string events;
  std::vector<Bytes> received;
  Identity crashed;
  ErrorCode refusal = ErrorCode::none;
};

TEST_CASE_METHOD(PeerPair, "a link tells each end who the other is, and carries messages of any size in order") {
  link_up();
  CHECK(dialer->link()->peer() == echo->self);
  CHECK(echo->links.at(0)->peer() == self);

  const std::vector messages{Bytes{std::string(3 << 20, 'x')}, Bytes::copy_of("small")};
  for (const Bytes& message : messages) dialer->send(Payload{message});
  CHECK(dialer->unsent_bytes() > messages[0].size());
  REQUIRE(world.run_until([&] { return received.size() == 2; }));
  CHECK((received == messages));
  CHECK(dialer->unsent_bytes() == 0);
}

TEST_CASE_METHOD(PeerPair, "no service is linked unless both ends have the secret") {
  using Secrets = std::vector<std::string>;
  const Secrets right{"the cluster's own secret"}, wrong{"somebody else's secret"};
  const std::vector<std::pair<Secrets, Secrets>> ends{{Secrets{}, right}, {wrong, right}, {right, Secrets{}}};
  std::tie(self.credentials.secrets, server_identity.credentials.secrets) = ends[GENERATE(0U, 1U, 2U)];
  start_server();
  dial();
  world.run_for(5s);
  CHECK(events.empty());
  CHECK(refusal != ErrorCode::none);
  CHECK((echo->links.empty() || server_identity.credentials.secrets.empty()));
}

TEST_CASE_METHOD(PeerPair, "nodes that accept each other's secrets are linked while those are being changed") {
  self.credentials.secrets = {"the cluster's new secret", "the cluster's old secret"};
  server_identity.credentials.secrets = {"the cluster's old secret", "the cluster's new secret"};
  link_up();
  CHECK(echo->links.at(0)->peer().credentials.secrets.empty());
}

TEST_CASE_METHOD(PeerPair, "a node that starts late is reached soon") {
  dial();
  world.run_for(200ms);
  start_server();
  CHECK(tells("up ", 30ms));
  CHECK(here.log().empty());
}

TEST_CASE_METHOD(PeerPair, "a long absence is logged once, and a prompt ends the wait") {
  dial();
  world.run_for(60s);
  CHECK(count_lines(here, "cannot reach node 2") == 1);
  start_server();
  dialer->retry_now();
  CHECK(tells("up ", 5ms));
}

TEST_CASE_METHOD(PeerPair, "a close and a refused reconnect are a crash, told once") {
  link_up();
  const Identity victim = echo->self;
  crash_server();
  REQUIRE(tells("up down crashed ", 5ms));
  CHECK(crashed == victim);
  world.run_for(10s);
  start_server();
  CHECK(tells("up down crashed up ", 300ms));
}

TEST_CASE_METHOD(PeerPair, "a new incarnation means that the old one crashed") {
  link_up();
  const Identity victim = echo->self;
  crash_server();
  start_server();
  REQUIRE(tells("up down crashed up ", 5ms));
  CHECK(crashed == victim);
}

TEST_CASE_METHOD(PeerPair, "a dying process that still accepts delays the verdict but does not hide it") {
  link_up();
  echo.reset();
  int accepted = 0;
  auto dying = must(there.runtime().network.listen(there.address(peer_port), [&](auto) { ++accepted; }));
  REQUIRE(world.run_until([&] { return accepted == 2; }));
  CHECK(events == "up down ");
  dying.reset();
  CHECK(tells("up down crashed ", 10ms));
}

TEST_CASE_METHOD(PeerPair, "a reset connection is no crash") {
  link_up();
  world.reset_connections(here, there);
  CHECK(tells("up down up ", 5ms));
}

TEST_CASE_METHOD(PeerPair, "silence is no crash, and a silent link can be replaced") {
  link_up();
  world.cut_link(here, there);
  dialer->redial();
  world.run_for(20s);
  CHECK_FALSE(dialer->is_up());
  CHECK(here.logged("no answer in 3000 ms"));
  world.heal_link(here, there);
  CHECK(tells("up up ", 1100ms));
}

TEST_CASE_METHOD(PeerPair, "a peer that hangs up on every link is not dialled in a tight loop") {
  start_server();
  int links = 0;
  echo->server->serve(Service::replication, [&](std::unique_ptr<Link>) { ++links; });
  dial();
  world.run_for(2s);
  CHECK(links > 5);
  CHECK(links < 20);
}

TEST_CASE_METHOD(PeerPair, "a mismatch is refused, and logged once at each end") {
  ErrorCode expected{};
  std::string words;
  NodeId dialled{2};
  SECTION("another cluster") {
    self.cluster = {7, 7};
    server_identity.cluster = {8, 8};
    expected = ErrorCode::inconsistent_cluster_id;
    words = "belongs to cluster";
  }
  SECTION("another node at the address") {
    dialled = NodeId{3};
    expected = ErrorCode::inconsistent_voter_set;
    words = "node 1 dialled node 3 and reached node 2";
  }
  SECTION("one node id twice") {
    self.node = NodeId{2};
    expected = ErrorCode::duplicate_broker_registration;
    words = "two processes are node 2";
  }
  start_server();
  dial(dialled);
  world.run_for(30s);
  CHECK(events.empty());
  CHECK(refusal == expected);
  CHECK(count_lines(here, words) == 1);
  CHECK(count_lines(there, words) == 1);
}

TEST_CASE_METHOD(PeerPair, "a node without a cluster is let in, and held to the one that it learns") {
  server_identity.cluster = {8, 8};
  link_up();
  self.cluster = {7, 7};
  dialer->redial();
  REQUIRE(world.run_until([&] { return refusal == ErrorCode::inconsistent_cluster_id; }));
}

TEST_CASE_METHOD(PeerPair, "a dialer waits quietly for a service to start") {
  start_server();
  dial(NodeId{2}, Service::controller);
  world.run_for(100ms);
  CHECK(events.empty());
  echo->server->serve(Service::controller, [&](std::unique_ptr<Link> link) {
    link->start({.on_message = [](const Bytes&) {}, .on_close = [](const Error&) {}});
    echo->links.push_back(std::move(link));
  });
  CHECK(tells("up ", 20ms));
  CHECK(here.log().empty());
  CHECK(there.log().empty());
}

TEST_CASE_METHOD(PeerPair, "nodes speak the highest version that both know, if there is one") {
  start_server();
  const auto answer_to = [&](PeerVersion oldest) {
    connect_raw();
    received.clear();
    stranger->send(encode(Hello{oldest, PeerVersion{999}, Service::replication, self, NodeId{2}}));
    REQUIRE(world.run_until([&] { return !received.empty(); }));
    return must(decode_answer(received[0]));
  };
  CHECK((answer_to(oldest_peer_version).version == newest_peer_version));
  CHECK(answer_to(PeerVersion{998}).refusal.value().code == ErrorCode::unsupported_version);
}

TEST_CASE_METHOD(PeerPair, "a stranger at the peer port is turned away, and logged once") {
  std::string frame, words;
  SECTION("a Kafka client") {
    frame = std::string{"\0\x12\0\0\0\0\0\1\xff\xff", 10};
    words = "point Kafka clients at";
  }
  SECTION("a large frame") {
    frame = "klogpeer" + std::string(max_handshake_size, 'x');
    words = "it is not a klog node";
  }
  SECTION("a cut-off handshake") {
    frame = "klogpeer\1";
    words = "refused a peer connection from here";
  }
  SECTION("nothing at all") { words = "no handshake in time"; }
  start_server();
  for (int visit = 0; visit < 3; ++visit) {
    connect_raw();
    if (!frame.empty()) stranger->send(Payload{Bytes{frame}});
    REQUIRE(world.run_until([&] { return stranger_closed; }, frame.empty() ? 4s : Duration{5ms}));
  }
  CHECK(received.empty());
  CHECK(count_lines(there, words) == 1);
}

TEST_CASE("an awake clock keeps time, but not while its loop is stalled") {
  sim::World world;
  sim::Host& host = world.host("laptop");
  AwakeClock clock{host.runtime().clock, 500ms};
  const Instant start = clock.now();
  world.run_for(10s);
  CHECK(to_millis(clock.now() - start) == 10'000);

  host.pause();
  world.run_for(1h);
  host.resume();
  world.run_for(1s);
  CHECK(to_millis(clock.now() - start) == 11'500);
  CHECK(to_millis(clock.until(start + 12s)) == 500);
}

}  // namespace
}  // namespace klog::net
