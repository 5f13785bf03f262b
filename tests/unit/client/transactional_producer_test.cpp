#include "client/transactional_producer.h"

#include "fake_cluster.h"
#include "support/test.h"

namespace klog::client {
namespace {

// A producer that sends the values "0", "1" and so on to a cluster of either transaction version.
struct Transacting {
  Transacting() {
    settings.transactional_id = "payments";
    settings.transaction_timeout = 10s;
  }

  void start() {
    cluster.transaction_version_2 = GENERATE(false, true);
    made.emplace(cluster.client_host().runtime(), settings, [this](const Delivery& delivery) {
      if (delivery.error) failures.push_back(delivery.error->code);
    });
    REQUIRE(call(&TransactionalProducer::init) == ErrorCode::none);
    must(made->begin());
  }
  template <class Method, class... Arguments>
  ErrorCode call(Method method, const Arguments&... arguments) {
    std::optional<Status> outcome;
    ((*made).*method)(arguments..., [&](Status status) { outcome = std::move(status); });
    REQUIRE(!outcome);
    REQUIRE(cluster.world.run_until([&] { return outcome.has_value(); }, 10min));
    return *outcome ? ErrorCode::none : outcome->error().code;
  }
  ErrorCode commit() { return call(&TransactionalProducer::commit); }
  ErrorCode abort() { return call(&TransactionalProducer::abort); }
  ErrorCode send_offset(int offset) {
    return call(&TransactionalProducer::send_offsets, GroupIdentity{"billing", Generation{3}, "member"},
                Positions{{{"in", PartitionId{0}}, Offset{offset}}});
  }
  void send(int from, int end) {
    for (const std::string& value : numbers(from, end)) made->send("orders", {.value = value});
  }
  void write(int from, int end) {
    send(from, end);
    bool flushed = false;
    made->records().flush([&] { flushed = true; });
    REQUIRE(cluster.world.run_until([&] { return flushed; }, 10min));
  }
  void check_next_transaction_commits() {
    std::vector<std::string> expected = orders.committed_values();
    for (const std::string& value : numbers(100, 103)) expected.push_back(value);
    must(made->begin());
    send(100, 103);
    CHECK(commit() == ErrorCode::none);
    CHECK(orders.committed_values() == expected);
  }

  FakeCluster cluster;
  FakeCluster::Partition& orders = cluster.add_topic("orders");
  Settings settings = FakeCluster::settings();
  std::vector<ErrorCode> failures;
  std::optional<TransactionalProducer> made;
};

TEST_CASE_METHOD(Transacting, "a commit shows a transaction's records and offsets, and an abort neither") {
  start();
  send(0, 3);
  CHECK(send_offset(3) == ErrorCode::none);
  CHECK(commit() == ErrorCode::none);
  must(made->begin());
  write(3, 6);
  CHECK(send_offset(6) == ErrorCode::none);
  CHECK(abort() == ErrorCode::none);
  CHECK(orders.committed_values() == numbers(0, 3));
  CHECK(cluster.group_offset == Offset{3});
  check_next_transaction_commits();
  CHECK(failures.empty());
  CHECK(cluster.requests["AddPartitionsToTxn"] == (cluster.transaction_version_2 ? 0 : 3));
  CHECK(cluster.requests["AddOffsetsToTxn"] == (cluster.transaction_version_2 ? 0 : 2));
}

TEST_CASE_METHOD(Transacting, "transactions work at any request versions") {
  settings.random_versions = true;
  start();
  for (int i = 0; i < 30; ++i) {
    write(i, i + 1);
    REQUIRE(send_offset(i) == ErrorCode::none);
    REQUIRE(commit() == ErrorCode::none);
    must(made->begin());
    write(0, 1);
    REQUIRE(abort() == ErrorCode::none);
    must(made->begin());
  }
  CHECK(orders.committed_values() == numbers(0, 30));
}

TEST_CASE_METHOD(Transacting, "an empty transaction asks nothing of the coordinator") {
  start();
  CHECK(commit() == ErrorCode::none);
  must(made->begin());
  CHECK(abort() == ErrorCode::none);
  CHECK(cluster.requests["EndTxn"] == 0);
}

TEST_CASE_METHOD(Transacting, "a transaction follows its coordinator, and waits while that is busy") {
  start();
  write(0, 2);
  cluster.crash(1);
  orders.elect(2);
  cluster.coordinator = NodeId{3};
  cluster.coordinator_script = {ErrorCode::coordinator_load_in_progress, ErrorCode::concurrent_transactions};
  cluster.produce_script = {ErrorCode::concurrent_transactions};
  send(2, 4);
  CHECK(send_offset(4) == ErrorCode::none);
  CHECK(commit() == ErrorCode::none);
  CHECK(orders.committed_values() == numbers(0, 4));
}

TEST_CASE_METHOD(Transacting, "a failed record fails the commit, and the abort makes sequence numbers usable again") {
  settings.batch_size = 0;
  start();
  write(0, 1);
  cluster.produce_script = {GENERATE(ErrorCode::invalid_record, ErrorCode::out_of_order_sequence_number)};
  const ErrorCode cause = cluster.produce_script.front();
  send(1, 9);
  CHECK(commit() == cause);
  CHECK(failures.size() == 8);
  CHECK(made->state() == TransactionState::must_abort);
  CHECK(commit() == cause);
  CHECK(abort() == ErrorCode::none);
  check_next_transaction_commits();
}

TEST_CASE_METHOD(Transacting, "an abort does not wait for records whose fate is unknown") {
  settings.linger = {};
  start();
  write(0, 1);
  cluster.answers_to_lose = 1;
  send(1, 2);
  REQUIRE(cluster.world.run_until([&] { return orders.end == Offset{2}; }, 1s));
  send(2, 3);
  CHECK(abort() == ErrorCode::none);
  CHECK(failures == std::vector{ErrorCode::cancelled, ErrorCode::cancelled});
  check_next_transaction_commits();
}

TEST_CASE_METHOD(Transacting, "batches that are too large are split within the transaction") {
  start();
  write(0, 1);
  cluster.max_batch_size = 200;
  send(1, 100);
  CHECK(commit() == ErrorCode::none);
  CHECK(orders.committed_values() == numbers(0, 100));
}

TEST_CASE_METHOD(Transacting, "refused offsets fail the commit") {
  start();
  write(0, 1);
  if (!cluster.transaction_version_2) cluster.coordinator_script.push_back(ErrorCode::none);
  cluster.coordinator_script.push_back(ErrorCode::illegal_generation);
  CHECK(send_offset(1) == ErrorCode::illegal_generation);
  CHECK(commit() == ErrorCode::illegal_generation);
  CHECK(abort() == ErrorCode::none);
  check_next_transaction_commits();
}

TEST_CASE_METHOD(Transacting, "a fenced producer can do nothing more") {
  start();
  write(0, 1);
  cluster.fence();
  if (GENERATE(false, true)) send(1, 2);
  CHECK(commit() == ErrorCode::producer_fenced);
  CHECK(made->state() == TransactionState::broken);
  CHECK(abort() == ErrorCode::producer_fenced);
  CHECK(made->begin().error().code == ErrorCode::producer_fenced);
}

TEST_CASE_METHOD(Transacting, "a transaction that outlasts its timeout says so") {
  start();
  write(0, 1);
  cluster.world.run_for(11s);
  cluster.fence();
  CHECK(commit() == ErrorCode::transaction_timed_out);
}

TEST_CASE_METHOD(Transacting, "after a commit that was sent twice, the next transaction has a new epoch") {
  start();
  write(0, 2);
  const ProducerEpoch before = made->writer().epoch;
  cluster.answers_to_lose = 1;
  CHECK(commit() == ErrorCode::none);
  CHECK(made->writer().epoch > before);
  CHECK(orders.committed_values() == numbers(0, 2));
  check_next_transaction_commits();
}

TEST_CASE_METHOD(Transacting, "a commit that is never answered has an unknown outcome, and can be tried again") {
  start();
  write(0, 2);
  cluster.answers_to_lose = 1'000'000;
  CHECK(commit() == ErrorCode::commit_outcome_unknown);
  CHECK(abort() == ErrorCode::invalid_usage);
  cluster.answers_to_lose = 0;
  if (GENERATE(false, true)) {
    cluster.fence();
    CHECK(commit() == ErrorCode::commit_outcome_unknown);
    CHECK(made->state() == TransactionState::broken);
  } else {
    CHECK(commit() == ErrorCode::none);
    check_next_transaction_commits();
  }
}

TEST_CASE_METHOD(Transacting, "calls out of turn fail, and harm no transaction") {
  start();
  CHECK(made->begin().error().code == ErrorCode::invalid_usage);
  CHECK(call(&TransactionalProducer::init) == ErrorCode::invalid_usage);
  CHECK(commit() == ErrorCode::none);
  CHECK(commit() == ErrorCode::invalid_usage);
  CHECK(send_offset(1) == ErrorCode::invalid_usage);
  send(0, 1);
  check_next_transaction_commits();
  CHECK(failures == std::vector{ErrorCode::invalid_usage});
}

}  // namespace
}  // namespace klog::client
