#include "unit/group/bench.h"

namespace klog::group {
namespace {

template <class T>
using Later = std::shared_ptr<std::optional<Result<T>>>;

template <class T>
T answered(const Later<T>& later) {
  REQUIRE(later->has_value());
  return must(**later);
}

struct Classic : Bench {
  Later<JoinGroupResponse> join(const std::string& id, std::optional<std::string> instance = {}) {
    const Bytes subscription{std::string{"\0\0\0\0\0\1\0\6orders", 14}};
    const auto later = std::make_shared<Later<JoinGroupResponse>::element_type>();
    shard->join({"g", 10'000, 20'000, id, std::move(instance), "consumer", {{"range", subscription}}}, client,
                [later](auto answer) { *later = std::move(answer); });
    return later;
  }
  std::string new_id() { return answered(join("")).member_id; }
  Later<SyncGroupResponse> sync(const std::string& id, int generation, const std::string& gets = "") {
    const auto later = std::make_shared<Later<SyncGroupResponse>::element_type>();
    shard->sync({.group_id = "g",
                 .generation_id = Generation{generation},
                 .member_id = id,
                 .assignments = {{gets, Bytes::copy_of("all")}}},
                [later](auto answer) { *later = std::move(answer); });
    return later;
  }
  ErrorCode beat(const std::string& id, int generation, std::optional<std::string> instance = {}) {
    return code_of(shard->heartbeat(HeartbeatRequest{"g", Generation{generation}, id, std::move(instance)}));
  }
  std::string found_group(const std::optional<std::string>& instance = {}) {
    std::string id = answered(join(instance ? "" : new_id(), instance)).member_id;
    answered(sync(id, 1, id));
    return id;
  }
};

TEST_CASE_METHOD(Classic, "from version 4 a new member must come back with the id that it is given") {
  CHECK(answered(join("")).error == ErrorCode::member_id_required);
  CHECK(code_of(**join("made-up")) == ErrorCode::unknown_member_id);
  pass(11s);
  CHECK(state() == "Dead");
  client.version = 3;
  CHECK(answered(join("")).generation_id == Generation{1});
}

TEST_CASE_METHOD(Classic, "a follower gets what the leader assigns, and the next coordinator knows both") {
  const std::string a = found_group(), b = new_id();
  const auto joining = join(b);
  CHECK(beat(a, 1) == ErrorCode::rebalance_in_progress);
  CHECK(commit(5, a, Generation{1}) == ErrorCode::none);
  CHECK(answered(join(a)).members.size() == 2);
  CHECK(answered(joining).leader == a);
  CHECK(commit(6, a, Generation{2}) == ErrorCode::rebalance_in_progress);
  const auto syncing = sync(b, 2);
  CHECK_FALSE(syncing->has_value());
  answered(sync(a, 2, b));
  CHECK(answered(syncing).assignment.view() == "all");

  fail_over();
  CHECK(answered(sync(b, 2)).assignment.view() == "all");
  CHECK(beat(a, 1) == ErrorCode::illegal_generation);
  CHECK(commit(7) == ErrorCode::unknown_member_id);
  CHECK(fetch().committed_offset == Offset{5});
  pass(11s);
  CHECK(state() == "Empty");
}

TEST_CASE_METHOD(Classic, "a rebalance does not wait for a member that was turned away") {
  config.max_size = 1;
  const std::string a = new_id(), b = new_id();
  const auto joining = join(a);
  CHECK(code_of(join(b)->value()) == ErrorCode::group_max_size_reached);
  CHECK(answered(joining).generation_id == Generation{1});
}

TEST_CASE_METHOD(Classic, "members that are lost together do not set the deadline of the rebalance that follows") {
  const std::string survivor = found_group();
  const auto join_patiently = [&] {
    shard->join({"g", 10'000, 3'600'000, new_id(), {}, "consumer", {{"range", {}}}}, client, [](auto) {});
  };
  join_patiently();
  join_patiently();
  answered(join(survivor));
  answered(sync(survivor, 2));
  fail_over();
  for (int second = 0; second < 40 && beat(survivor, 2) != ErrorCode::unknown_member_id; ++second) pass(1s);
  CHECK(beat(survivor, 2) == ErrorCode::unknown_member_id);
}

TEST_CASE_METHOD(Classic, "a member too large to store is refused, and leaves the group in peace") {
  found_group();
  ErrorCode error{};
  const Bytes huge{std::string(coordinator::max_batch_bytes, 'x')};
  shard->join({"g", 10'000, 20'000, "", "big", "consumer", {{"range", huge}}}, client,
              [&error](const auto& answer) { error = code_of(answer); });
  CHECK(error == ErrorCode::invalid_request);
  CHECK(state() == "Stable");
}

TEST_CASE_METHOD(Classic, "members that are too large only together are refused too") {
  const Bytes large{std::string(coordinator::max_batch_bytes / 3, 'x')};
  const auto refusal = [&](const std::string& instance) {
    const auto error = std::make_shared<ErrorCode>();
    shard->join({"g", 10'000, 20'000, "", instance, "consumer", {{"range", large}}}, client,
                [error](const auto& answer) { *error = code_of(answer); });
    return *error;
  };
  CHECK(refusal("first") == ErrorCode::none);
  CHECK(refusal("second") == ErrorCode::group_max_size_reached);
  CHECK(refusal("first") == ErrorCode::none);
}

TEST_CASE_METHOD(Classic, "heartbeats do not save a member that never joins or never syncs") {
  const std::string a = answered(join(new_id())).member_id;
  if (GENERATE(false, true)) {
    answered(sync(a, 1));
    join(new_id());
  }
  for (int i = 0; i < 3; ++i) {
    pass(6s);
    CHECK(beat(a, 1) != ErrorCode::unknown_member_id);
  }
  pass(3s);
  CHECK(beat(a, 1) == ErrorCode::unknown_member_id);
}

TEST_CASE_METHOD(Classic, "a static member's new id causes no rebalance and outlives the coordinator") {
  const std::string before = found_group("one");
  const JoinGroupResponse back = answered(join("", "one"));
  CHECK(back.skip_assignment);
  fail_over();
  CHECK(beat(before, 1, "one") == ErrorCode::fenced_instance_id);
  CHECK(answered(sync(back.member_id, 1)).assignment.view() == "all");
}

TEST_CASE_METHOD(Classic, "what cannot be written is not shown") {
  log_is_down = true;
  CHECK(commit(1) == ErrorCode::coordinator_not_available);
  CHECK(fetch().committed_offset == Offset{-1});
  CHECK(fetch().metadata == "");
  CHECK(code_of(**sync(answered(join(new_id())).member_id, 1)) == ErrorCode::coordinator_not_available);
  CHECK(state() == "PreparingRebalance");
}

TEST_CASE_METHOD(Classic, "a join that waits hears when the coordinator moves") {
  found_group();
  const auto joining = join(new_id());
  fail_over();
  CHECK(code_of(joining->value()) == ErrorCode::not_coordinator);
}

TEST_CASE_METHOD(Classic, "offsets expire only once the group has been empty for long enough") {
  config.offsets_retention = 2s;
  const std::string a = found_group();
  commit(5, a, Generation{1});
  pass(3s);
  shard->expire();
  CHECK(code_of(shard->delete_group("g")) == ErrorCode::non_empty_group);
  join(new_id());
  shard->expire();
  pass(30s);
  config.offsets_retention = 60s;
  shard->expire();
  CHECK(fetch().committed_offset == Offset{5});
  pass(60s);
  shard->expire();
  fail_over();
  CHECK(state() == "Dead");
}

TEST_CASE_METHOD(Classic, "no offset expires during a rebalance, even of a topic that no member subscribes to") {
  config.offsets_retention = 2s;
  create_topic("returns", {2, 2}, 1);
  must(shard->commit({.group_id = "g", .topics = {{.name = "returns", .partitions = {{PartitionId{0}, Offset{5}}}}}},
                     client));
  const auto survives_expiry = [&] {
    shard->expire();
    return !must(shard->fetch({.group_id = "g"}, client)).empty();
  };
  const std::string a = found_group();
  join(new_id());
  pass(config.offsets_retention + 1s);
  REQUIRE(state() == "PreparingRebalance");
  CHECK(survives_expiry());
  answered(join(a));
  REQUIRE(state() == "CompletingRebalance");
  CHECK(survives_expiry());
  answered(sync(a, 2));
  REQUIRE(state() == "Stable");
  CHECK_FALSE(survives_expiry());
}

TEST_CASE_METHOD(Classic, "offsets go with their topic") {
  commit(5);
  change(metadata::TopicRemoved{orders});
  CHECK(commit(6) == ErrorCode::unknown_topic_or_partition);
  create_topic("orders", {2, 2}, 1);
  CHECK(fetch().committed_offset == Offset{-1});
  fail_over();
  CHECK(state() == "Dead");
}

}  // namespace
}  // namespace klog::group
