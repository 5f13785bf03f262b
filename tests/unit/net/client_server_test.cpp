#include "net/client_server.h"

#include "sim/world/world.h"
#include "support/test.h"

namespace klog::net {
namespace {

// A server whose requests wait for the test to answer them. Those that start with 'p' may overlap.
struct Reception {
  class Clerk final : public Conversation {
   public:
    explicit Clerk(Reception& desk) : desk_{desk} {}
    bool may_overlap(const Bytes& request) const override { return request.view().starts_with('p'); }
    void handle(Bytes request, Responder responder) override {
      desk_.started.emplace(request.view().substr(0, 2), std::move(responder));
    }

   private:
    Reception& desk_;
  };
  struct Visitor {
    void ask(std::initializer_list<std::string> requests) const {
      for (const std::string& request : requests) connection->send(Payload{Bytes{request}});
    }
    std::unique_ptr<Connection> connection;
    std::string heard;
    bool closed = false;
  };

  explicit Reception(ClientLimits limits = {.request_bytes = 100, .queued_bytes = 1000, .connections = 10})
      : server{host.runtime(), limits, [this](auto&&...) { return std::make_unique<Clerk>(*this); }} {
    must(server.listen("PLAINTEXT", host.address(9092)));
    server.open();
  }

  Visitor& visit() {
    Visitor& visitor = visitors.emplace_back();
    world.host("client").runtime().network.connect(host.address(9092), [&visitor](auto connection) {
      visitor.connection = must(std::move(connection));
      visitor.connection->start({.on_frame = [&visitor](const Bytes& frame) { visitor.heard += frame.view(); },
                                 .on_close = [&visitor](const Error&) { visitor.closed = true; }},
                                1000);
    });
    REQUIRE(world.run_until([&] { return visitor.connection != nullptr; }));
    return visitor;
  }
  // The requests that have started once all is quiet, in alphabetical order.
  std::string settle() {
    world.run_for(100ms);
    std::string names;
    for (const auto& [name, responder] : started) names += name;
    return names;
  }
  void answer(const std::string& name) { started.at(name).send(Payload{Bytes{name}}); }

  sim::World world;
  sim::Host& host = world.host("broker");
  std::map<std::string, Responder> started;
  std::deque<Visitor> visitors;
  ClientServer server;
};

}  // namespace

TEST_CASE("produce requests wait side by side, and are answered in order") {
  Reception desk;
  const auto& client = desk.visit();
  client.ask({"p1", "p2"});
  CHECK(desk.settle() == "p1");  // It has not appended yet.
  desk.started.at("p1").let_next_start();
  CHECK(desk.settle() == "p1p2");
  desk.answer("p2");
  desk.settle();
  CHECK(client.heard.empty());
  desk.answer("p1");
  desk.settle();
  CHECK(client.heard == "p1p2");
}

TEST_CASE("any other request waits for earlier answers, and holds back later requests") {
  Reception desk;
  desk.visit().ask({"p1", "q2", "p3"});
  desk.settle();
  desk.started.at("p1").let_next_start();
  CHECK(desk.settle() == "p1");
  desk.answer("p1");
  CHECK(desk.settle() == "p1q2");
  desk.answer("q2");
  CHECK(desk.settle() == "p1p3q2");
}

TEST_CASE("a bad or oversized request costs only its own connection") {
  Reception desk;
  const auto &bad = desk.visit(), &huge = desk.visit(), &good = desk.visit();
  bad.ask({"p1", "p2"});
  huge.ask({std::string(101, 'x')});
  good.ask({"q3"});
  desk.settle();
  desk.started.at("p1").let_next_start();
  desk.settle();
  desk.started.at("p2").close("nonsense");
  desk.answer("p1");
  desk.answer("q3");
  desk.settle();
  CHECK(bad.heard == "p1");
  CHECK((bad.closed && huge.closed && !good.closed));
  CHECK(good.heard == "q3");
  CHECK(desk.host.logged("nonsense"));
}

TEST_CASE("past the broker's budget each client still gets one request in") {
  Reception desk{{.request_bytes = 100, .queued_bytes = 50, .connections = 10}};
  desk.visit().ask({"p1" + std::string(60, ' '), "p2"});
  desk.settle();
  desk.started.at("p1").let_next_start();
  desk.visit().ask({"p3"});
  CHECK(desk.settle() == "p1p3");
  desk.answer("p1");
  CHECK(desk.settle() == "p1p2p3");
}

TEST_CASE("a client that leaves takes its waiting operation along") {
  Reception desk;
  auto& client = desk.visit();
  client.ask({"q1"});
  desk.settle();
  auto operation = std::make_shared<int>();
  desk.started.at("q1").adopt(operation);
  client.connection.reset();
  desk.settle();
  CHECK(operation.use_count() == 1);
}

TEST_CASE("connections are limited in number, and an idle one makes room") {
  Reception desk{{.request_bytes = 100, .queued_bytes = 1000, .connections = 1, .idle_time = 10s}};
  const auto &first = desk.visit(), &second = desk.visit();
  desk.settle();
  CHECK((!first.closed && second.closed));
  REQUIRE(desk.world.run_until([&] { return first.closed; }));
  CHECK(desk.world.elapsed() >= 10s);
  desk.visit().ask({"q1"});
  CHECK(desk.settle() == "q1");
}

}  // namespace klog::net
