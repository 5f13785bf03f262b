#include "metadata/overrides.h"
#include "unit/controller/rules.h"

namespace klog::controller {
namespace {

using SettingEdits = std::vector<AlterSettings::Edit>;

AlterSettings::Edit setting(std::string name, std::string value) {
  return {.name = std::move(name), .value = std::move(value)};
}
AlterSettings::Resource on_orders(SettingEdits edits) { return {.topic = "orders", .edits = std::move(edits)}; }
AlterSettings::Resource on_cluster(SettingEdits edits) {
  return {.scope = AlterSettings::Scope::cluster, .edits = std::move(edits)};
}
AlterSettings::Resource on_broker(int id, SettingEdits edits) {
  return {.scope = AlterSettings::Scope::broker, .broker = NodeId{id}, .edits = std::move(edits)};
}
ErrorCode reconfigure(Rules& rules, const AlterSettings::Resource& resource) {
  return code_in(rules.ask(AlterSettings{.resources = {resource}}).resources.at(0));
}

TEST_CASE("a lower min.insync.replicas ends eligibility only where the high watermark moves again") {
  Rules rules{3};
  rules.create_orders({1, 2, 3});
  REQUIRE(reconfigure(rules, on_cluster({setting("min.insync.replicas", "3")})) == ErrorCode::none);
  rules.fence({3, 2});
  REQUIRE(rules.state() == "leader 1, isr [1], eligible [2, 3]");
  REQUIRE(reconfigure(rules, on_cluster({setting("min.insync.replicas", "2")})) == ErrorCode::none);
  CHECK(rules.state() == "leader 1, isr [1], eligible [2, 3]");

  const auto lowest =
      GENERATE(on_orders({setting("min.insync.replicas", "1")}), on_broker(2, {setting("min.insync.replicas", "1")}),
               on_cluster({{"min.insync.replicas", AlterSettings::Verb::remove}}));
  REQUIRE(reconfigure(rules, lowest) == ErrorCode::none);
  CHECK(rules.state() == "leader 1, isr [1]");
  REQUIRE(reconfigure(rules, on_orders({setting("min.insync.replicas", "3")})) == ErrorCode::none);
  CHECK(rules.state() == "leader 1, isr [1]");
}

TEST_CASE("a lower min.insync.replicas ends a move that waits for a replica that is down") {
  Rules rules{4};
  rules.create_orders({1, 2, 3}, {{"min.insync.replicas", "3"}});
  rules.fence({2});
  rules.ask(MoveReplicas{.moves = {{{"orders", PartitionId{0}}, nodes({1, 2, 4})}}});
  rules.set_isr({1, 3, 4});
  REQUIRE(rules.orders().is_moving());
  REQUIRE(reconfigure(rules, on_orders({setting("min.insync.replicas", "2")})) == ErrorCode::none);
  CHECK(rules.orders().replicas == nodes({1, 2, 4}));
}

TEST_CASE("allowing unclean elections gives a waiting partition its leader") {
  Rules rules{2};
  rules.create_orders({1, 2});
  rules.fence({2, 1});
  rules.start(2);
  REQUIRE(reconfigure(rules, on_orders({setting("min.insync.replicas", "1")})) == ErrorCode::none);
  REQUIRE(rules.state() == "no leader, eligible [1]");

  const auto allow = setting("unclean.leader.election.enable", "true");
  CHECK(reconfigure(rules, on_broker(2, {allow})) == ErrorCode::invalid_request);
  REQUIRE(reconfigure(rules, GENERATE(true, false) ? on_orders({allow}) : on_cluster({allow})) == ErrorCode::none);
  CHECK(rules.state() == "leader 2, isr [2]");
}

TEST_CASE("a refused resource changes nothing, and leaves the others their turn") {
  Rules rules{1};
  rules.create_orders({1});
  const metadata::Image before = rules.image;
  const auto good = setting("log.retention.ms", "5");
  CHECK(reconfigure(rules, on_cluster({good, setting("node.id", "2")})) == ErrorCode::invalid_request);
  CHECK(reconfigure(rules, on_cluster({good, setting("num.io.threads", "2")})) == ErrorCode::invalid_request);
  CHECK(reconfigure(rules, on_cluster({good, setting("retention.bytes", "2")})) == ErrorCode::invalid_config);
  CHECK(reconfigure(rules, on_cluster({good, good})) == ErrorCode::invalid_request);
  CHECK(reconfigure(rules, on_broker(1, {setting("log.cleanup.policy", "compact")})) == ErrorCode::invalid_request);
  CHECK(reconfigure(rules, on_cluster({setting("log.cleaner.min.compaction.lag.ms", "2"),
                                       setting("log.cleaner.max.compaction.lag.ms", "1")})) ==
        ErrorCode::invalid_config);
  CHECK(reconfigure(rules, on_broker(9, {good})) == ErrorCode::invalid_request);
  rules.ask(AlterSettings{.resources = {on_cluster({good})}, .validate_only = true});
  CHECK(rules.image == before);

  const auto outcomes =
      rules.ask(AlterSettings{.resources = {on_orders({}), on_cluster({good}), on_orders({})}}).resources;
  CHECK(code_in(outcomes.at(0)) == ErrorCode::invalid_request);
  CHECK(code_in(outcomes.at(1)) == ErrorCode::none);
}

TEST_CASE("the topic of the groups stays compacted") {
  Rules rules{1};
  rules.create({.name = "__consumer_offsets", .configs = {{"cleanup.policy", "compact"}}});
  CHECK(rules.ask(DeleteTopics{.topics = {{"__consumer_offsets"}}}).topics.at(0).error);
  CHECK(reconfigure(rules, {.topic = "__consumer_offsets", .edits = {setting("cleanup.policy", "delete")}}) ==
        ErrorCode::invalid_config);
  CHECK(reconfigure(rules, {.topic = "__consumer_offsets", .edits = {setting("segment.ms", "1000")}}) ==
        ErrorCode::none);
}

TEST_CASE("settings outlast a broker's run and a snapshot, the nearest first") {
  Rules rules{2};
  rules.create_orders({1, 2});
  rules.ask(AlterSettings{.resources = {on_cluster({setting("log.retention.ms", "1"), setting("log.roll.ms", "1")}),
                                        on_broker(1, {setting("log.retention.ms", "2"), setting("log.roll.ms", "2")}),
                                        on_orders({setting("segment.ms", "3")})}});
  rules.start(1);

  metadata::Image restored;
  metadata::Changes changes;
  must(restored.replay(must(metadata::decode(metadata::encode(rules.image.snapshot()))), changes));
  CHECK(restored == rules.image);
  const metadata::Configs& own = restored.topic("orders")->configs;
  CHECK(overrides_of(restored, NodeId{1}, own) == metadata::Configs{{"retention.ms", "2"}, {"segment.ms", "3"}});
  CHECK(overrides_of(restored, NodeId{2}, own) == metadata::Configs{{"retention.ms", "1"}, {"segment.ms", "3"}});
}

}  // namespace
}  // namespace klog::controller
