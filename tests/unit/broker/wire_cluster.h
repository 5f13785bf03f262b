// Real brokers in the simulated world, spoken to in raw requests of any version.
#pragma once

#include <deque>

#include "broker/broker.h"
#include "protocol/framing.h"
#include "protocol/messages/create_topics.h"
#include "protocol/messages/fetch.h"
#include "protocol/messages/produce.h"
#include "record/builder.h"
#include "sim/world/world.h"
#include "support/test.h"

namespace klog::broker {

using namespace protocol;

// One connection.
class Wire {
 public:
  Wire(sim::World& world, const Address& address) : world_{world} {
    world.host("client").runtime().network.connect(address, [this](auto made) { connection_ = must(std::move(made)); });
    REQUIRE(world.run_until([this] { return connection_ != nullptr; }));
    connection_->start({.on_frame = [this](Bytes frame) { frames_.push_back(std::move(frame)); },
                        .on_close = [this](const Error&) { closed_ = true; }},
                       std::size_t{1} << 30);
  }

  void send_bytes(Payload frame) { connection_->send(std::move(frame)); }
  template <class Request>
  void send(const Request& request, Version version = Request::api.max_version) {
    send_bytes(encode_request(request, version, 0, "test"));
  }
  template <class Response>
  Response receive(Version version = Response::api.max_version) {
    REQUIRE(is_answered());
    const Bytes frame = frames_.front();
    frames_.pop_front();
    return must(decode_response<Response>(frame, version));
  }
  template <class Request>
  auto call(const Request& request, Version version = Request::api.max_version) {
    send(request, version);
    return receive<typename Request::Response>(version);
  }

  bool is_answered(Duration within = 60s) {
    world_.run_until([this] { return closed_ || !frames_.empty(); }, within);
    return !frames_.empty();
  }
  void hang_up() { connection_.reset(); }
  bool gets_closed() { return !is_answered() && closed_; }

 private:
  sim::World& world_;
  std::unique_ptr<Connection> connection_;
  std::deque<Bytes> frames_;
  bool closed_ = false;
};

class WireCluster {
 public:
  explicit WireCluster(int size = 1, config::Properties settings = {}) : settings_{std::move(settings)} {
    std::string& voters = settings_["controller.quorum.voters"];
    for (int id = 1; id <= size; ++id) voters += fmt::format("{0}@node{0}:9093,", id);
    for (int id = 1; id <= size; ++id) must(start(id));
    for (int id = 1; id <= size; ++id) await_ready(id);
  }

  Status start(int id, const config::Properties& changes = {}) {
    config::Properties settings = changes;
    settings.insert(settings_.begin(), settings_.end());
    settings.insert({{"node.id", std::to_string(id)},
                     {"log.dirs", "/data"},
                     {"listeners", fmt::format("PLAINTEXT://node{0}:9092,CONTROLLER://node{0}:9093", id)}});
    Broker::Handlers handlers{.on_fatal = [this](const Error& error) { fatal = error; }};
    nodes[id] =
        KLOG_TRY(Broker::start(host(id).runtime(), must(config::BrokerConfig::parse(settings)), std::move(handlers)));
    return {};
  }
  void await_ready(int id) {
    REQUIRE(world.run_until([&] { return nodes.at(id)->is_ready(); }));
  }
  // Leaves the stopped node in place: crash() removes it.
  Status stop(int id) {
    std::optional<Status> stopped;
    nodes.at(id)->stop([&](const Status& status) { stopped = status; });
    REQUIRE(world.run_until([&] { return stopped.has_value(); }));
    return *stopped;
  }
  void crash(int id) {
    host(id).crash();
    nodes.erase(id);
  }

  // Searches and index loads on that node queue behind other work for about 40 seconds. Syncs go on as usual.
  void delay_searches(int id) {
    host(id).set_worker_delay(160ms);
    for (int job = 0; job < 1000; ++job) host(id).runtime().workers.submit(Workers::Lane::compute, [] {}, nullptr);
    host(id).set_worker_delay(sim::Host::usual_worker_delay);
  }

  // The first partition of a topic, as that node knows it and holds it.
  const metadata::Partition& state_of(int id, std::string_view topic) {
    return nodes.at(id)->image().topic(topic)->partitions.at(0);
  }
  replication::Partition& replica_of(int id, std::string_view topic) {
    return *nodes.at(id)->replicas()->find({nodes.at(id)->image().topic(topic)->id, PartitionId{0}});
  }

  sim::Host& host(int id) { return world.host(fmt::format("node{}", id)); }
  Wire& connect(int id = 1) { return wires_.emplace_back(world, host(id).address(9092)); }

  // With one partition, led by the first replica.
  void create(const std::string& name, std::vector<NodeId> replicas = {NodeId{1}},
              std::vector<CreateTopicsRequest::Config> configs = {}) {
    const CreateTopicsRequest request{.topics = {{name, -1, -1, {{PartitionId{0}, replicas}}, std::move(configs)}}};
    REQUIRE(connect(raw(replicas[0])).call(request).topics.at(0).error == ErrorCode::none);
  }

  sim::World world;
  std::optional<Error> fatal;
  std::map<int, std::unique_ptr<Broker>> nodes;

 private:
  config::Properties settings_;
  std::deque<Wire> wires_;
};

// The last versions that name topics by name.
inline constexpr Version by_name = 12;

inline Bytes batch_of(std::string_view value, const record::ProducerStamp& producer = {},
                      record::Codec codec = record::Codec::none, Timestamp time = Timestamp{1000}) {
  record::BatchBuilder builder;
  builder.append(time, std::nullopt, value);
  return builder.finish(codec, producer);
}

inline ProduceRequest produce_request(const std::string& topic, Bytes batch, std::int16_t acks = -1) {
  return {.acks = acks,
          .timeout_ms = 5000,
          .topic_data = {{.name = topic, .partition_data = {{.records = Payload{std::move(batch)}}}}}};
}

inline FetchRequest fetch_request(const std::string& topic, std::int64_t offset, std::int32_t max_bytes = 1 << 20) {
  return {
      .topics = {{.topic = topic, .partitions = {{.fetch_offset = Offset{offset}, .partition_max_bytes = max_bytes}}}}};
}

inline ProduceResponse::Partition only(const ProduceResponse& response) {
  return response.responses.at(0).partition_responses.at(0);
}
inline FetchResponse::Partition only(const FetchResponse& response) {
  return response.responses.at(0).partitions.at(0);
}

}  // namespace klog::broker
