#include "raft/types.h"
#include "unit/controller/rules.h"

namespace klog::controller {
namespace {

// The difference between the brokers that `pick` names most and least often, over all partitions.
int unevenness(const Rules& rules, auto pick) {
  std::map<NodeId, int> counts;
  for (const auto& [id, broker] : rules.image.brokers()) counts[id] = 0;
  for (const auto& [id, topic] : rules.image.topics()) {
    for (const metadata::Partition& partition : topic.partitions) {
      for (const NodeId node : pick(partition)) ++counts[node];
    }
  }
  const auto [least, most] = std::ranges::minmax_element(counts, {}, [](const auto& each) { return each.second; });
  return most->second - least->second;
}

metadata::Nodes leader_of(const metadata::Partition& partition) { return {partition.leader.value()}; }
metadata::Nodes replicas_of(const metadata::Partition& partition) { return partition.replicas; }

TopicOutcome grow(Rules& rules, CreatePartitions::Topic topic, bool retried = false) {
  return rules.ask(CreatePartitions{.topics = {std::move(topic)}, .retried = retried}).topics.at(0);
}

TopicOutcome erase(Rules& rules, DeleteTopics::Topic topic, bool retried = false) {
  return rules.ask(DeleteTopics{.topics = {std::move(topic)}, .retried = retried}).topics.at(0);
}

}  // namespace

TEST_CASE("a topic takes the controller's defaults where it says -1") {
  Rules rules{3};
  rules.config.default_partitions = 4;
  rules.config.default_replicas = 2;
  const TopicOutcome outcome = rules.create({.name = "orders", .configs = {{"segment.bytes", "1048576"}}});
  CHECK(outcome.partitions == 4);
  CHECK(outcome.replication_factor == 2);
  CHECK(rules.image.topic(outcome.id)->configs.at("segment.bytes") == "1048576");
  CHECK(rules.orders().isr == rules.orders().replicas);
  CHECK(rules.orders().leader == rules.orders().replicas.front());
}

TEST_CASE("a topic that cannot be made is refused with Kafka's code") {
  Rules rules{3};
  rules.create({.name = "a.b"});
  rules.fence({3});
  const metadata::Image before = rules.image;
  const auto refusal = [&](CreateTopics::Topic topic) { return code_in(rules.create(std::move(topic))); };
  const auto assigning = [&](std::vector<CreateTopics::Assignment> lists) {
    return refusal({.name = "t", .assignments = std::move(lists)});
  };
  const PartitionId p0{0}, p1{1};

  CHECK(refusal({.name = "a.b"}) == ErrorCode::topic_already_exists);
  CHECK(refusal({.name = "a_b"}) == ErrorCode::invalid_topic_exception);
  CHECK(refusal({.name = "../t"}) == ErrorCode::invalid_topic_exception);
  CHECK(refusal({.name = "__cluster_metadata"}) == ErrorCode::invalid_request);
  CHECK(refusal({.name = "t", .partitions = 0}) == ErrorCode::invalid_partitions);
  CHECK(refusal({.name = "t", .partitions = -2}) == ErrorCode::invalid_partitions);
  CHECK(refusal({.name = "t", .partitions = 2'147'483'647}) == ErrorCode::policy_violation);
  CHECK(refusal({.name = "t", .replication_factor = 0}) == ErrorCode::invalid_replication_factor);
  CHECK(refusal({.name = "t", .configs = {{"segment.bytes", "lots"}}}) == ErrorCode::invalid_config);
  CHECK(refusal({.name = "t", .configs = {{"segment.byte", "1048576"}}}) == ErrorCode::invalid_config);
  CHECK(refusal({.name = "t", .partitions = 1, .assignments = {{p0, nodes({1})}}}) == ErrorCode::invalid_request);
  for (const ErrorCode code : {assigning({{p1, nodes({1})}}), assigning({{PartitionId{-1}, nodes({1})}}),
                               assigning({{p0, nodes({1})}, {p0, nodes({2})}}), assigning({{p0, {}}}),
                               assigning({{p0, nodes({1, 1})}}), assigning({{p0, nodes({1, 9})}}),
                               assigning({{p0, nodes({3})}}), assigning({{p0, nodes({1})}, {p1, nodes({1, 2})}})}) {
    CHECK(code == ErrorCode::invalid_replica_assignment);
  }
  CHECK(rules.create({.name = "t", .replication_factor = 4}).error.value().message() ==
        "topic 't' asks for 4 replicas but the cluster has 3 brokers; start more brokers, or ask for at most 3");
  CHECK(rules.image == before);

  rules.fence({1, 2});
  CHECK(refusal({.name = "t"}) == ErrorCode::invalid_replication_factor);
}

TEST_CASE("the topics of one request succeed or fail by themselves, and see each other") {
  Rules rules{1};
  CreateTopics request{.validate_only = GENERATE(false, true)};
  for (const char* name : {"twice", "a.b", "twice", "a_b", "fine"}) {
    request.topics.push_back({.name = name, .id = Uuid::random(rules.random)});
  }
  std::vector<ErrorCode> codes;
  for (const TopicOutcome& outcome : rules.ask(request).topics) codes.push_back(code_in(outcome));
  using enum ErrorCode;
  CHECK(codes == std::vector{invalid_request, none, invalid_request, invalid_topic_exception, none});
  CHECK(rules.image.topics().size() == (request.validate_only ? 0 : 2));
}

TEST_CASE("a second try of a request that did commit is a success") {
  Rules rules{1};
  const CreateTopics create{.topics = {{.name = "orders", .partitions = 2, .id = {5, 5}}}};
  rules.ask(create);
  const TopicOutcome again = rules.ask(create).topics.at(0);
  CHECK(code_in(again) == ErrorCode::none);
  CHECK(again.partitions == 2);

  CHECK(code_in(grow(rules, {"orders", 3})) == ErrorCode::none);
  CHECK(code_in(grow(rules, {"orders", 3}, true)) == ErrorCode::none);
  CHECK(code_in(grow(rules, {"orders", 2}, true)) == ErrorCode::invalid_partitions);
  CHECK(code_in(erase(rules, {"orders"})) == ErrorCode::none);
  CHECK(code_in(erase(rules, {"orders"}, true)) == ErrorCode::none);
  rules.create({.name = "orders"});
  CHECK(code_in(erase(rules, {"orders"}, true)) == ErrorCode::request_timed_out);
  CHECK(code_in(erase(rules, {"orders"})) == ErrorCode::none);
}

TEST_CASE("leaders and replicas spread evenly") {
  for (int brokers = 1; brokers <= 7; ++brokers) {
    for (std::int16_t replicas = 1; replicas <= std::min(brokers, 4); ++replicas) {
      Rules one_topic{brokers}, many_topics{brokers};
      one_topic.create({.name = "t", .partitions = 1, .replication_factor = replicas});
      for (int count = 2; count <= 3 * brokers; ++count) {
        CAPTURE(brokers, replicas, count);
        grow(one_topic, {"t", count});
        many_topics.create({.name = fmt::format("t{}", count), .partitions = 1, .replication_factor = replicas});
        for (const Rules* rules : {&one_topic, &many_topics}) {
          CHECK(unevenness(*rules, leader_of) <= 1);
          CHECK(unevenness(*rules, replicas_of) <= 2);
        }
      }
      CHECK(unevenness(one_topic, replicas_of) == 0);
    }
  }
}

TEST_CASE("a dead broker's partitions go to several others") {
  Rules rules{3};
  rules.create({.name = "orders", .partitions = 6, .replication_factor = 3});
  rules.fence({GENERATE(1, 2, 3)});
  CHECK(unevenness(rules, leader_of) == 3);
}

TEST_CASE("replicas go to as many racks as there are") {
  Rules rules{0};
  int id = 0;
  for (const char* rack : {"a", "a", "a", "b", "b", "c"}) {
    Registration run = rules.run_of(++id);
    run.broker.rack = rack;
    rules.start(run);
  }
  const TopicId topic = rules.create({.name = "orders", .partitions = 12, .replication_factor = 3}).id;
  for (const metadata::Partition& partition : rules.image.topic(topic)->partitions) {
    std::set<std::string> racks;
    for (const NodeId node : partition.replicas) racks.insert(rules.image.broker(node)->rack.value());
    CHECK(racks.size() == 3);
  }
  CHECK(unevenness(rules, leader_of) == 0);
}

TEST_CASE("a broker that is down gets a replica only when it is needed, and starts out of sync") {
  Rules rules{3};
  rules.fence({1});
  const TopicId two = rules.create({.name = "two", .partitions = 4, .replication_factor = 2}).id;
  for (const auto& partition : rules.image.topic(two)->partitions) CHECK(partition.isr.size() == 2);

  rules.create({.name = "orders", .replication_factor = 3});
  CHECK(rules.orders().replicas.size() == 3);
  CHECK(rules.state() == "leader 2, isr [2, 3]");
}

TEST_CASE("a topic grows and never shrinks") {
  Rules rules{3};
  rules.create_orders({1, 2});
  CHECK(code_in(grow(rules, {"nope", 2})) == ErrorCode::unknown_topic_or_partition);
  for (const int count : {1, 0, -1}) CHECK(code_in(grow(rules, {"orders", count})) == ErrorCode::invalid_partitions);
  CHECK(code_in(grow(rules, {"orders", 3, {{nodes({2, 3})}}})) == ErrorCode::invalid_replica_assignment);
  CHECK(code_in(grow(rules, {"orders", 2, {{nodes({3})}}})) == ErrorCode::invalid_replica_assignment);
  CHECK(rules.ask(CreatePartitions{.topics = {{"orders", 9}}, .validate_only = true}).topics.at(0).partitions == 9);
  CHECK(code_in(rules.ask(CreatePartitions{.topics = {{"orders", 2}, {"orders", 3}}}).topics.at(1)) ==
        ErrorCode::invalid_request);
  CHECK(rules.image.partition_count() == 1);

  CHECK(grow(rules, {"orders", 2, {{nodes({3, 1})}}}).partitions == 2);
  CHECK(grow(rules, {"orders", 3}).partitions == 3);
  const auto& partitions = rules.image.topic("orders")->partitions;
  CHECK(partitions.at(1).replicas == nodes({3, 1}));
  CHECK(partitions.at(2).replicas == nodes({2, 3}));
}

TEST_CASE("a topic that grows during a move gets as many replicas as the move leaves") {
  Rules rules{3};
  rules.create_orders({1, 2});
  rules.ask(MoveReplicas{.moves = {{{"orders", PartitionId{0}}, nodes({1, 3})}}});
  REQUIRE(rules.orders().replicas.size() == 3);
  CHECK(grow(rules, {"orders", 2}).replication_factor == 2);
  CHECK(rules.image.topic("orders")->partitions.at(1).replicas.size() == 2);
}

TEST_CASE("a topic is deleted by name or by id") {
  Rules rules{1};
  const TopicId a = rules.create({.name = "a"}).id, b = rules.create({.name = "b"}).id;
  CHECK(code_in(erase(rules, {"nope"})) == ErrorCode::unknown_topic_or_partition);
  CHECK(code_in(erase(rules, {.id = {9, 9}})) == ErrorCode::unknown_topic_id);
  CHECK(code_in(erase(rules, {})) == ErrorCode::invalid_request);
  CHECK(code_in(erase(rules, {"a", a})) == ErrorCode::invalid_request);
  CHECK(code_in(rules.ask(DeleteTopics{.topics = {{"a"}, {.id = a}}}).topics.at(0)) == ErrorCode::invalid_request);
  rules.config.delete_topics = false;
  CHECK(code_in(erase(rules, {"a"})) == ErrorCode::topic_deletion_disabled);
  CHECK(rules.image.topics().size() == 2);

  rules.config.delete_topics = true;
  CHECK(erase(rules, {"a"}).id == a);
  CHECK(erase(rules, {.id = b}).name == "b");
  CHECK(rules.image.topics().empty());
}

TEST_CASE("a full cluster refuses more partitions, and a change to all of them fits one entry") {
  Rules rules{4};
  const metadata::Partition widest{.replicas = nodes({1, 2, 3}), .isr = nodes({1, 2, 3}), .leader = NodeId{1}};
  metadata::Records change;
  for (int index = 0; index < 1000; ++index) change.emplace_back(metadata::PartitionChanged{.state = widest});
  CHECK(metadata::encode(change).size() * (max_cluster_partitions / 1000) < raft::max_entry_size);
  STATIC_REQUIRE(max_cluster_replicas <= 3 * max_cluster_partitions);

  const std::vector<metadata::Partition> nearly_all(max_cluster_partitions - 1, widest);
  rules.write({metadata::TopicCreated{{.id = {5, 5}, .name = "large", .partitions = nearly_all}}});
  CHECK_THAT(rules.create({.name = "t", .partitions = 2}).error.value().cause, Catch::Contains("100000 partitions"));
  CHECK_THAT(rules.create({.name = "t", .replication_factor = 4}).error.value().cause,
             Catch::Contains("300000 replicas"));
  CHECK(code_in(rules.create({.name = "t", .replication_factor = 3})) == ErrorCode::none);
}

TEST_CASE("blocks of producer ids never overlap") {
  Rules rules{1};
  const auto first = rules.ask(AllocateProducerIds{});
  CHECK(first.count > 0);
  CHECK(raw(rules.ask(AllocateProducerIds{}).first) == raw(first.first) + first.count);
}

}  // namespace klog::controller
