#include "txn/rules.h"

#include <array>

#include "base/random.h"
#include "record/record.h"
#include "support/test.h"

namespace klog::txn {
namespace {

constexpr ProducerEpoch last_epoch{32766};

// One transactional id, whose every state goes through the bytes of its record.
struct OneId {
  Result<Producer> take(const Request& request) {
    const Transaction* current = state ? &*state : nullptr;
    REQUIRE_FALSE(must_wait(current, request));
    Moment moment{.now = Timestamp{1000}};
    if (may_need_fresh_id(current, request)) moment.fresh_id = ProducerId{++ids_used};
    const Transaction next = KLOG_TRY(decide(current, request, moment));
    store(next);
    return state->holder();
  }
  ErrorCode refusal(const Request& request) {
    const Result<Producer> taken = take(request);
    return taken ? ErrorCode::none : taken.error().code;
  }
  Producer start(std::optional<Producer> claimed = std::nullopt) { return must(take(Initialize{claimed, 1min})); }
  void open(Producer producer) { must(take(Add{producer, {{"t", PartitionId{0}}, {"u", PartitionId{2}}}})); }
  void write_markers() { store(complete(*state, Timestamp{2000})); }
  Producer start_in_last_epoch() {
    start();
    state->producer.epoch = last_epoch;
    return state->producer;
  }

  void store(const Transaction& next) {
    const Bytes batch = build_entry("id", &next, Timestamp{});
    auto reader = must(record::RecordReader::open(record::BatchView{batch.data()}));
    record::Record record;
    REQUIRE(reader.next(record));
    state = must(read_entry(record)).transaction;
    REQUIRE(state == next);
  }

  std::optional<Transaction> state;
  std::int64_t ids_used = 0;
};

TEST_CASE("a new run of a producer aborts what the old one left open, before it gets an epoch") {
  OneId id;
  const Producer old = id.start();
  id.open(old);
  id.start();
  CHECK(id.state->phase == Phase::prepare_abort);
  CHECK(must_wait(&*id.state, Initialize{}));
  const ProducerEpoch of_markers = id.state->producer.epoch;
  CHECK(of_markers > old.epoch);

  id.write_markers();
  CHECK(id.start().epoch > of_markers);
  CHECK(id.refusal(Add{old, {}}) == ErrorCode::producer_fenced);
  CHECK(id.refusal(End{old, false, true}) == ErrorCode::producer_fenced);
  CHECK(id.refusal(Initialize{old, 1min}) == ErrorCode::producer_fenced);
}

TEST_CASE("a producer that asks twice for a new epoch gets the same one, until it has used it") {
  OneId id;
  const Producer first = id.start(), second = id.start(first);
  CHECK(id.start(first) == second);
  id.open(second);
  CHECK(id.refusal(Initialize{first, 1min}) == ErrorCode::producer_fenced);
  CHECK(id.state->phase == Phase::ongoing);
}

TEST_CASE("under version 2 a repeated end gets its answer again, and cannot touch the next transaction") {
  OneId id;
  const Producer first = id.start();
  id.open(first);
  const End commit{first, true, true};
  const Producer second = must(id.take(commit));
  CHECK(second.epoch == successor(first.epoch));
  CHECK(must(id.take(commit)) == second);
  CHECK(id.refusal(End{first, false, true}) == ErrorCode::invalid_txn_state);
  CHECK(id.refusal(End{second, false, true}) == ErrorCode::concurrent_transactions);
  id.write_markers();
  CHECK(must(id.take(commit)) == second);

  id.open(second);
  CHECK(id.refusal(commit) == ErrorCode::producer_fenced);
  CHECK(id.state->phase == Phase::ongoing);
}

TEST_CASE("under version 1 the epoch stays, and a repeated end is decided before the next transaction opens") {
  OneId id;
  const Producer producer = id.start();
  CHECK(id.refusal(End{producer, true}) == ErrorCode::invalid_txn_state);
  id.open(producer);
  CHECK(must(id.take(End{producer, true})) == producer);
  CHECK(must_wait(&*id.state, Add{}));
  CHECK(id.refusal(End{producer, true}) == ErrorCode::none);
  CHECK(id.refusal(End{producer, false}) == ErrorCode::invalid_txn_state);
}

TEST_CASE("a transaction that timed out cannot commit, and its producer may go on in a new epoch") {
  OneId id;
  const Producer producer = id.start();
  id.open(producer);
  must(id.take(TimeOut{}));
  id.write_markers();
  CHECK(id.refusal(Add{producer, {}}) == ErrorCode::producer_fenced);
  CHECK(id.refusal(End{producer, true}) == ErrorCode::producer_fenced);
  CHECK(id.refusal(End{producer, true, true}) == ErrorCode::invalid_txn_state);
  CHECK(id.start(producer).epoch == successor(producer.epoch));
}

TEST_CASE("after its last epoch a producer gets a new id, and the markers still fence the old one") {
  OneId id;
  const Producer old = id.start_in_last_epoch();
  const Producer fresh{ProducerId{2}, ProducerEpoch{0}};
  SECTION("by asking") {
    CHECK(id.start(old) == fresh);
    CHECK(id.start(old) == fresh);
  }
  SECTION("by committing") {
    id.open(old);
    CHECK(must(id.take(End{old, true, true})) == fresh);
    CHECK(id.state->producer == Producer{old.id, successor(last_epoch)});
    CHECK(id.refusal(End{id.state->producer, false, true}) == ErrorCode::concurrent_transactions);
    id.write_markers();
    CHECK(must(id.take(End{old, true, true})) == fresh);
  }
  SECTION("by timing out") {
    id.open(old);
    must(id.take(TimeOut{}));
    id.write_markers();
    CHECK(id.start(old) == fresh);
  }
  id.open(fresh);
  CHECK(id.refusal(Add{old, {}}) == ErrorCode::invalid_producer_id_mapping);
}

TEST_CASE("whatever is asked in whatever order, an outcome stands and no epoch is given out twice") {
  Random random{GENERATE(range(std::uint64_t{1}, std::uint64_t{40}))};
  OneId id;
  id.start();
  id.state->producer.epoch = ProducerEpoch{32760};
  for (int step = 0; step < 300; ++step) {
    const Transaction before = *id.state;
    const std::array senders{before.producer, before.holder(), before.previous.value_or(Producer{})};
    const Producer sender = random.pick(senders);
    const std::array<Request, 5> requests{Initialize{{}, 1min}, Initialize{sender, 1min}, Add{sender, {}},
                                          End{sender, random.one_in(2), random.one_in(2)}, TimeOut{}};
    const Request& request = random.pick(requests);
    if (must_wait(&before, request)) {
      id.write_markers();
      continue;
    }
    std::ignore = id.take(request);
    if (before.is_ending()) REQUIRE(id.state == before);
    const Producer was = before.holder(), is = id.state->holder();
    REQUIRE(std::pair{is.id, is.epoch} >= std::pair{was.id, was.epoch});
    REQUIRE(is.epoch <= last_epoch);
  }
}

}  // namespace
}  // namespace klog::txn
