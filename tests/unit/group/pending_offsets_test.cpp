#include "unit/group/bench.h"

namespace klog::group {
namespace {

struct PendingBench : Bench {
  void commit_as(std::int64_t producer, std::int64_t offset) {
    client.producer = {.id = ProducerId{producer}, .epoch = ProducerEpoch{0}, .transactional = true};
    REQUIRE(commit(offset) == ErrorCode::none);
    client.producer = {};
  }
  void end(std::int64_t producer, bool commits) {
    must(append(record::build_marker(ProducerId{producer}, ProducerEpoch{0}, {.commit = commits}, Timestamp{})));
  }
  bool is_stable() {
    const OffsetFetchRequest::Topic wanted{.name = "orders", .partition_indexes = {PartitionId{0}}};
    const FetchedOffsets fetched = must(shard->fetch({.group_id = "g", .topics = std::vector{wanted}}, client, true));
    return fetched.at(0).partitions.at(0).error != ErrorCode::unstable_offset_commit;
  }
};

TEST_CASE_METHOD(PendingBench, "an offset in a transaction counts with its marker, under any coordinator") {
  commit(1);
  commit_as(7, 2);
  fail_over();
  CHECK_FALSE(is_stable());
  CHECK(fetch().committed_offset == Offset{1});

  const bool commits = GENERATE(true, false);
  end(7, commits);
  CHECK(is_stable());
  CHECK(fetch().committed_offset == Offset{commits ? 2 : 1});
}

TEST_CASE_METHOD(PendingBench, "of two offsets the later in the log wins, whichever is decided first") {
  commit_as(7, 1);
  SECTION("a plain one") { commit(2); }
  SECTION("one of another transaction") {
    commit_as(8, 2);
    end(8, true);
  }
  end(7, true);
  CHECK(fetch().committed_offset == Offset{2});
}

TEST_CASE_METHOD(PendingBench, "an old offset does not expire while a transaction is about to replace it") {
  config.offsets_retention = 1min;
  commit(1);
  pass(2min);
  commit_as(7, 2);
  pass(GENERATE(0min, 2min));
  shard->expire();
  end(7, true);
  CHECK(fetch().committed_offset == Offset{2});
}

TEST_CASE_METHOD(PendingBench, "a group that was deleted, or had only aborted offsets, stays gone") {
  commit_as(7, 1);
  const bool commits = GENERATE(true, false);
  if (commits) must(shard->delete_group("g"));
  end(7, commits);
  CHECK(state() == "Dead");
}

}  // namespace
}  // namespace klog::group
