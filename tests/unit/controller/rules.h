#pragma once

#include <fmt/ranges.h>

#include "base/random.h"
#include "controller/brokers.h"
#include "controller/elections.h"
#include "support/test.h"

namespace klog::controller {

inline metadata::Nodes nodes(std::initializer_list<int> ids) {
  metadata::Nodes result;
  for (const int id : ids) result.push_back(NodeId{id});
  return result;
}

// "leader 2, isr [2], eligible [1]", without the lists that are empty.
inline std::string summary(const metadata::Partition& partition) {
  std::string text =
      partition.leader ? fmt::format("leader {}, isr {}", *partition.leader, partition.isr) : "no leader";
  if (!partition.eligible.empty()) text += fmt::format(", eligible {}", partition.eligible);
  if (!partition.last_known.empty()) text += fmt::format(", last known {}", partition.last_known);
  return text;
}

template <class Outcome>
ErrorCode code_in(const Outcome& outcome) {
  return outcome.error ? outcome.error->code : ErrorCode::none;
}

// The controller's rules and an image, with neither Raft nor time. Most stories are about partition 0 of "orders".
struct Rules {
  explicit Rules(int brokers) {
    for (int id = 1; id <= brokers; ++id) start(id);
  }

  View view() const { return {.image = image, .config = config, .log_ends = log_ends}; }
  void write(const metadata::Records& records) {
    metadata::Changes changes;
    must(image.replay(records, changes));
  }
  template <class R>
  typename R::Response ask(const R& request) {
    auto decision = decide(view(), request);
    write(decision.records);
    return decision.reply;
  }

  const metadata::Broker& broker(int id) const { return *image.broker(NodeId{id}); }
  // A new run on the broker's usual directory, without a clean-stop marker.
  Registration run_of(int id) {
    return {.broker = {.id = NodeId{id},
                       .incarnation = Uuid::random(random),
                       .directory = {1, static_cast<std::uint64_t>(id)},
                       .peer_address = {fmt::format("host{}", id), 9093}}};
  }
  void wish(int id, Wish wish) { write(grant_wish(view(), broker(id), wish)); }
  void start(const Registration& run) {
    write(register_broker(view(), run));
    wish(raw(run.broker.id), Wish::serve);
  }
  void start(int id) { start(run_of(id)); }
  void start_clean(int id) {
    Registration run = run_of(id);
    run.clean_epoch = broker(id).epoch;
    start(run);
  }
  void fence(std::initializer_list<int> ids) {
    for (const int id : ids) write(fence_broker(view(), broker(id)));
  }
  void stop(int id) {
    wish(id, Wish::hand_over);
    wish(id, Wish::leave);
  }

  TopicOutcome create(CreateTopics::Topic topic) {
    topic.id = Uuid::random(random);
    return ask(CreateTopics{.topics = {topic}}).topics.at(0);
  }
  void create_orders(std::initializer_list<int> replicas, metadata::Configs configs = {}) {
    const auto outcome =
        create({.name = "orders", .assignments = {{PartitionId{0}, nodes(replicas)}}, .configs = configs});
    REQUIRE(code_in(outcome) == ErrorCode::none);
  }
  metadata::PartitionKey key() const { return {image.topic("orders")->id, PartitionId{0}}; }
  const metadata::Partition& orders() const { return *image.partition(key()); }
  std::string state() const { return summary(orders()); }

  // What the leader would send now.
  AlterPartitions proposal(const metadata::Nodes& isr) const {
    AlterPartitions::Proposal proposal{
        .key = key(), .leader_epoch = orders().leader_epoch, .partition_epoch = orders().epoch};
    for (const NodeId node : isr) proposal.isr.push_back({node, image.broker(node)->epoch});
    const metadata::Broker& leader = *image.broker(orders().leader.value());
    return {.broker = leader.id, .broker_epoch = leader.epoch, .partitions = {proposal}};
  }
  ErrorCode alter(const AlterPartitions& request) { return code_in(ask(request).partitions.at(0)); }
  void set_isr(std::initializer_list<int> isr) { REQUIRE(alter(proposal(nodes(isr))) == ErrorCode::none); }

  void report(int id, int last_epoch, std::int64_t end) {
    log_ends[key()][NodeId{id}] = {broker(id).epoch, orders().leader_epoch, {Epoch{last_epoch}, Offset{end}}};
    write(retry_elections(view(), {key()}));
  }

  Random random{1};
  metadata::Image image;
  config::BrokerConfig config;
  LogEnds log_ends;
};

}  // namespace klog::controller
