#include "group/assignors.h"
#include "unit/group/bench.h"

namespace klog::group {
namespace {

using Indexes = std::vector<PartitionId>;

struct Modern : Bench {
  Result<ConsumerGroup::Response> beat(const std::string& id, int epoch, const Indexes& owned = {}) {
    ConsumerGroup::Request request = usual;
    request.member_id = id;
    request.member_epoch = Generation{epoch};
    request.topic_partitions.emplace();
    if (!owned.empty()) request.topic_partitions->push_back({orders, owned});
    return shard->heartbeat(request, client);
  }
  static Indexes share(const Result<ConsumerGroup::Response>& response) {
    const auto topics = must(response).assignment.value().topic_partitions;
    return topics.empty() ? Indexes{} : topics[0].partitions;
  }

  ConsumerGroup::Request usual{
      .group_id = "g", .rebalance_timeout_ms = 5000, .subscribed_topic_names = std::vector<std::string>{"orders"}};
};

TEST_CASE_METHOD(Modern, "a partition moves only once its owner has given it up") {
  const Indexes all = share(beat("a", 0));
  CHECK(all.size() == 4);
  CHECK(share(beat("b", 0)).empty());
  const Indexes kept = share(beat("a", 2, all));
  CHECK(kept.size() == 2);
  fail_over();
  CHECK(share(beat("b", 3)).empty());
  CHECK(must(beat("a", 2, kept)).member_epoch == Generation{3});
  CHECK(share(beat("b", 3)).size() == 2);
  CHECK(state() == "Stable");

  SECTION("a lost answer is forgiven, but not a false claim") {
    CHECK(share(beat("a", 2, kept)) == kept);
    CHECK(code_of(beat("a", 2, all)) == ErrorCode::fenced_member_epoch);
    CHECK(code_of(beat("c", 3)) == ErrorCode::unknown_member_id);
  }
  SECTION("a commit counts from the epoch in which its partition was assigned") {
    CHECK(commit(1, "a", Generation{2}, kept[0]) == ErrorCode::none);
    CHECK(commit(1, "a", Generation{4}, kept[0]) == ErrorCode::stale_member_epoch);
    CHECK(commit(1, "a", Generation{2}, all[3]) == ErrorCode::stale_member_epoch);
    CHECK(commit(1, "b", Generation{2}, all[3]) == ErrorCode::stale_member_epoch);
  }
}

TEST_CASE_METHOD(Modern, "a member that keeps what it must give up is dropped") {
  const Indexes all = share(beat("a", 0));
  must(beat("b", 0));
  for (int i = 0; i < 2; ++i) {
    must(beat("a", 2, all));
    pass(3s);
  }
  CHECK(share(beat("b", 3)) == all);
}

TEST_CASE_METHOD(Modern, "a static member gets its partitions back, once it has left") {
  usual.instance_id = "one";
  const Indexes all = share(beat("a", 0));
  CHECK(code_of(beat("b", 0)) == ErrorCode::unreleased_instance_id);
  must(beat("a", -2));
  CHECK(share(beat("b", 0)) == all);
  CHECK(code_of(beat("a", 2)) == ErrorCode::fenced_instance_id);
  CHECK(must(beat("b", 2, all)).member_epoch == Generation{2});
}

TEST_CASE_METHOD(Modern, "a pattern picks up new topics") {
  usual.subscribed_topic_names.reset();
  usual.subscribed_topic_regex = "pay.*";
  CHECK(share(beat("a", 0)).empty());
  create_topic("payments", {2, 2}, 3);
  CHECK(share(beat("a", 2)).size() == 3);
}

TEST_CASE_METHOD(Modern, "a pattern gives a member only what it may describe") {
  const auto right_of = [](const std::string& user) {
    return Acl{.resource = AclResource::topic,
               .name = "orders",
               .pattern = AclPattern::literal,
               .principal = "User:" + user,
               .host = "*",
               .operation = AclOperation::read,
               .permission = AclPermission::allow};
  };
  const auto beat_as = [&](const std::string& user, int epoch, const Indexes& owned = {}) {
    client.viewer = Viewer{.principal = "User:" + user};
    return beat(user, epoch, owned);
  };
  usual.subscribed_topic_names.reset();
  usual.subscribed_topic_regex = ".*";
  change(metadata::AclsChanged{.added = {right_of("a")}});
  const Indexes all = share(beat_as("a", 0));
  CHECK(share(beat_as("b", 0)).empty());
  CHECK(share(beat_as("a", 2, all)).size() == 4);

  SECTION("neither a new coordinator nor a topic that nobody sees starts a rebalance") {
    fail_over();
    create_topic("wages", {2, 2}, 3);
    for (int i = 0; i < 2; ++i) {
      CHECK(share(beat_as("a", 3, all)) == all);
      CHECK(must(beat_as("b", 3)).member_epoch == Generation{3});
    }
  }
  SECTION("a grant shares the topic") {
    change(metadata::AclsChanged{.added = {right_of("b")}});
    must(beat_as("a", 3, share(beat_as("a", 3, all))));
    CHECK(share(beat_as("b", 3)).size() == 2);
  }
  SECTION("its removal takes the topic away") {
    change(metadata::AclsChanged{.removed = {right_of("a")}});
    CHECK(share(beat_as("a", 3, all)).empty());
  }
}

TEST_CASE_METHOD(Modern, "only an empty group changes protocol, and it keeps its offsets") {
  const auto join_classic = [&] {
    const auto error = std::make_shared<ErrorCode>();
    shard->join({"g", 10'000, 10'000, "", "one", "connect", {{"any"}}}, client,
                [error](const auto& answer) { *error = code_of(answer); });
    return *error;
  };
  commit(5);
  must(beat("a", 0));
  CHECK(join_classic() == ErrorCode::inconsistent_group_protocol);
  must(beat("a", -1));
  CHECK(join_classic() == ErrorCode::none);
  CHECK(code_of(beat("a", 0)) == ErrorCode::group_id_not_found);
  pass(11s);
  must(beat("a", 0));
  fail_over();
  CHECK(shard->list().at(0).group_type == "consumer");
  CHECK(fetch().committed_offset == Offset{5});
}

TEST_CASE_METHOD(Modern, "a classic join that comes to nothing does not hasten the expiry of offsets") {
  config.offsets_retention = 10s;
  must(beat("a", 0));
  commit(5, "a", Generation{2});
  pass(11s);
  must(beat("a", -1));
  shard->join({"g", 10'000, 10'000, "made-up", {}, "consumer", {{"range"}}}, client, [](const auto&) {});
  fail_over();
  shard->expire();
  CHECK(fetch().committed_offset == Offset{5});
  pass(11s);
  shard->expire();
  CHECK(state() == "Dead");
}

TEST_CASE("the uniform assignor stays even, and moves only the newcomer's share") {
  const PartitionCounts counts{{{1, 1}, 7}, {{2, 2}, 1}, {{3, 3}, 22}};
  std::vector<Subscriber> members;
  for (std::size_t size = 1; size <= 35; ++size) {
    members.push_back({.topics = {{1, 1}, {2, 2}, {3, 3}}});
    const std::vector<Partitions> targets = assign_uniformly(members, counts);
    Partitions all;
    for (std::size_t who = 0; who < size; ++who) {
      CHECK(targets[who].size() - 30 / size <= 1);
      if (who + 1 < size) CHECK(std::ranges::includes(members[who].previous, targets[who]));
      for (const auto key : targets[who]) CHECK(all.insert(key).second);
      members[who].previous = targets[who];
    }
    CHECK(all.size() == 30);
  }
}

TEST_CASE("the range assignor gives like topics to like members, in the order of their names") {
  const TopicId x{1, 1}, y{2, 2};
  const auto targets = assign_ranges({{"b", {x, y}}, {"a", {x, y}}}, {{x, 3}, {y, 3}});
  CHECK(targets[0] == Partitions{{x, PartitionId{2}}, {y, PartitionId{2}}});
  CHECK(targets[1].size() == 4);
}

TEST_CASE("patterns match whole names, in bounded work") {
  std::size_t work = 0;
  const auto matches = [&](const char* text, std::string_view name) {
    return must(Pattern::compile(text)).matches(name, work);
  };
  for (const char* text : {"or.*", "(^x)|(^orders-\\d+$)", "(?i)ORDERS-[0-9]{1,2}", "[[:alpha:]]+\\b-\\w\\x32",
                           "\\Qorders-\\E1?2", "(?:a|o|)[^A-Z]{8,}", "(?P<n>\\pL*)*-12"}) {
    CHECK(matches(text, "orders-12"));
    CHECK_FALSE(matches(text, "my.Orders_12"));
  }
  CHECK_FALSE(matches("order", "orders"));
  CHECK_FALSE(matches("(a*)*b", std::string(249, 'a')));
  CHECK(work < 10'000);
  for (const char* text :
       {"(", ")", "[a", "*a", "a**", "[z-a]", "\\", "\\1", "(?=a)", "(?<!a)", "a{1001}", "(a{999}){999}"}) {
    CHECK(code_of(Pattern::compile(text)) == ErrorCode::invalid_regular_expression);
  }
  CHECK_FALSE(Pattern::compile(std::string(30'000, '(')));
}

}  // namespace
}  // namespace klog::group
