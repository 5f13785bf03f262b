"""What a transactional producer is told when it errs, in each version of each request.

Every test also runs against Apache Kafka, whose answers these are. Clients act on the exact code: it decides whether
they retry, abort or give up.
"""

from typing import NamedTuple

import pytest

from harness import unique, wait_until
from wire_producer import WireProducer

MAX_TIMEOUT_MS = 900_000


class Dialect(NamedTuple):
    """The request versions by which a client shows its transaction version. In the second, a write adds itself."""

    produce: int
    commit_offset: int
    end: int
    adds: bool

    def work(self, producer, value="v", offset=1):
        if self.adds:
            assert producer.add_partitions() == "NONE"
            assert producer.add_offsets() == "NONE"
        assert producer.produce(self.produce, value) == "NONE"
        assert producer.commit_offset(self.commit_offset, offset) == "NONE"


FIRST, SECOND = Dialect(11, 4, 4, adds=True), Dialect(13, 6, 5, adds=False)
both_dialects = pytest.mark.parametrize("dialect", [FIRST, SECOND], ids=["version-1", "version-2"])
both_outcomes = pytest.mark.parametrize("commit", [True, False], ids=["commit", "abort"])

REQUESTS = {
    "Produce": (range(3, 14), WireProducer.produce),
    "AddPartitionsToTxn": (range(4), WireProducer.add_partitions),  # Later versions are for brokers.
    "AddOffsetsToTxn": (range(5), WireProducer.add_offsets),
    "TxnOffsetCommit": (range(7), WireProducer.commit_offset),
    "EndTxn commit": (range(6), lambda producer, version: producer.end(version, commit=True)),
    "EndTxn abort": (range(6), lambda producer, version: producer.end(version, commit=False)),
    "InitProducerId": (range(3, 6), WireProducer.init),  # Earlier versions cannot name a producer.
}
FENCED_SINCE = {
    "AddPartitionsToTxn": 2,
    "AddOffsetsToTxn": 2,
    "EndTxn commit": 2,
    "EndTxn abort": 2,
    "InitProducerId": 4,
}
AFTER_INIT = [name for name in REQUESTS if name != "InitProducerId"]


def answers(producer, names):
    return {
        (name, version): REQUESTS[name][1](producer.but(), version) for name in names for version in REQUESTS[name][0]
    }


def all_of(error, names):
    return {(name, version): error for name in names for version in REQUESTS[name][0]}


def fenced(names):
    return {
        (name, version): "PRODUCER_FENCED" if version >= FENCED_SINCE.get(name, 99) else "INVALID_PRODUCER_EPOCH"
        for name, version in all_of(None, names)
    }


NOTHING = ([], ("NONE", -1))
ONE_RECORD_AND_OFFSET = (["v"], ("NONE", 1))


@pytest.fixture
def producer(cluster):
    producer = WireProducer(cluster.bootstrap, cluster.create_topic(2))
    assert producer.init() == "NONE"
    return producer


def successor(producer):
    new = producer.but(producer_id=-1, epoch=-1)
    assert new.init() == "NONE"
    assert (new.producer_id, new.epoch > producer.epoch) == (producer.producer_id, True)
    return new


@pytest.mark.parametrize("situation", ["before any", "with another partition", "after a commit", "after an abort"])
def test_a_write_outside_its_transaction_is_refused(producer, situation):
    if situation == "with another partition":
        assert producer.add_partitions(partitions=[(producer.topic, 1)]) == ["NONE"]
    elif situation != "before any":
        FIRST.work(producer)
        assert producer.end(FIRST.end, commit=situation == "after a commit") == "NONE"
    before = producer.visible()

    assert [producer.produce(version) for version in range(3, 11)] == ["INVALID_TXN_STATE"] * 8
    assert producer.produce(11) == "TRANSACTION_ABORTABLE"
    assert [producer.commit_offset(version, 9) for version in range(4)] == ["INVALID_TXN_STATE"] * 4
    assert producer.commit_offset(4, 9) == "TRANSACTION_ABORTABLE"
    assert producer.visible() == before


@pytest.mark.parametrize(("produce", "commit_offset"), [(12, 5), (13, 6)])
def test_in_version_2_a_write_adds_its_partition(producer, produce, commit_offset):
    assert producer.produce(produce) == "NONE"
    assert producer.commit_offset(commit_offset) == "NONE"
    described = producer.describe()
    assert described.transaction_state == "Ongoing"
    assert {topic.topic for topic in described.topics} == {producer.topic, "__consumer_offsets"}
    assert producer.end(5, commit=True) == "NONE"
    assert producer.visible() == ONE_RECORD_AND_OFFSET


@both_dialects
def test_a_plain_write_inside_a_transaction_is_refused(producer, dialect):
    dialect.work(producer)
    assert producer.produce(dialect.produce, "plain", transactional=False) == "INVALID_TXN_STATE"


@both_dialects
def test_a_transactional_batch_needs_a_transactional_id(producer, dialect):
    assert producer.add_partitions() == "NONE"
    assert producer.but(transactional_id=None).produce(dialect.produce) == "TRANSACTIONAL_ID_AUTHORIZATION_FAILED"


def test_in_version_2_each_epoch_starts_at_sequence_0(producer):
    assert producer.but(sequence=5).produce(SECOND.produce) == "OUT_OF_ORDER_SEQUENCE_NUMBER"
    SECOND.work(producer)
    assert producer.end(SECOND.end, commit=True) == "NONE"
    assert producer.but(sequence=1).produce(SECOND.produce) == "OUT_OF_ORDER_SEQUENCE_NUMBER"
    assert producer.produce(SECOND.produce) == "NONE"


@both_dialects
def test_a_successor_aborts_the_open_transaction_and_fences_its_producer(producer, dialect):
    dialect.work(producer, "old", 9)
    new = successor(producer)
    assert answers(producer, REQUESTS) == fenced(REQUESTS)
    assert producer.visible() == NOTHING

    dialect.work(new)
    assert answers(producer, AFTER_INIT) == fenced(AFTER_INIT)
    assert new.end(dialect.end, commit=True) == "NONE"
    assert new.visible() == ONE_RECORD_AND_OFFSET


def test_a_successor_fences_a_producer_that_never_wrote(producer):
    successor(producer)
    assert answers(producer, REQUESTS) == fenced(REQUESTS)


def test_an_epoch_from_the_future_is_refused(producer):
    assert answers(producer.but(epoch=producer.epoch + 1), REQUESTS) == fenced(REQUESTS)


def test_a_wrong_producer_id_is_refused(producer):
    wrong = producer.but(producer_id=producer.producer_id + 10**9)
    assert answers(wrong, AFTER_INIT) == all_of("INVALID_PRODUCER_ID_MAPPING", AFTER_INIT)
    assert answers(wrong, ["InitProducerId"]) == fenced(["InitProducerId"])
    assert producer.state() == "Empty"


def test_an_unknown_transactional_id_is_refused_until_it_is_initialised(producer):
    unknown = producer.but(transactional_id=unique("txn"))
    assert answers(unknown, AFTER_INIT) == all_of("INVALID_PRODUCER_ID_MAPPING", AFTER_INIT)
    assert unknown.init() == "NONE"
    assert unknown.producer_id != producer.producer_id


def test_an_empty_transactional_id_is_refused(producer):
    assert answers(producer.but(transactional_id=""), REQUESTS) == all_of("INVALID_REQUEST", REQUESTS)


def test_init_wants_both_a_producer_id_and_an_epoch_or_neither(producer):
    assert producer.but(epoch=-1).init() == "INVALID_REQUEST"
    assert producer.but(producer_id=-1).init() == "INVALID_REQUEST"


def test_a_repeated_init_spends_one_epoch(producer):
    retry = producer.but()
    assert (producer.init(), retry.init()) == ("NONE", "NONE")
    assert retry == producer


def test_a_timeout_must_be_positive_and_within_the_maximum(producer):
    new = producer.but(producer_id=-1, epoch=-1)
    for timeout_ms in (-1, 0, MAX_TIMEOUT_MS + 1):
        assert [new.init(version, timeout_ms) for version in range(6)] == ["INVALID_TRANSACTION_TIMEOUT"] * 6
    assert producer.describe().producer_epoch == producer.epoch
    assert new.but(transactional_id=None).init(timeout_ms=MAX_TIMEOUT_MS + 1) == "NONE"
    assert new.init(timeout_ms=MAX_TIMEOUT_MS) == "NONE"


def test_a_producer_whose_transaction_timed_out_is_fenced_until_it_starts_again(cluster):
    """One test for both versions, because Kafka looks for such transactions only every ten seconds."""
    producers = {dialect: WireProducer(cluster.bootstrap, cluster.create_topic()) for dialect in (FIRST, SECOND)}
    for producer in producers.values():
        assert producer.init(timeout_ms=1) == "NONE"
        assert producer.add_partitions() == "NONE"  # A write could come after the timeout already.
    wait_until(lambda: all(each.state() == "CompleteAbort" for each in producers.values()), "the timeouts")

    writes = ["Produce", "AddPartitionsToTxn", "AddOffsetsToTxn", "TxnOffsetCommit"]
    for producer in producers.values():
        assert answers(producer, writes) == fenced(writes)
    first, second = producers.values()
    assert first.end(FIRST.end, commit=True) == "PRODUCER_FENCED"
    assert first.init() == "NONE"
    assert second.end(SECOND.end, commit=True) == "INVALID_TXN_STATE"
    assert second.end(SECOND.end, commit=False) == "NONE"
    assert second.init() == "NONE"  # For a longer timeout.
    for dialect, producer in producers.items():
        dialect.work(producer)
        assert producer.end(dialect.end, commit=True) == "NONE"
        assert producer.visible() == ONE_RECORD_AND_OFFSET


def test_ending_no_transaction_is_refused_except_for_an_abort_in_version_2(producer):
    assert [producer.end(version, commit=True) for version in range(6)] == ["INVALID_TXN_STATE"] * 6
    assert [producer.end(version, commit=False) for version in range(5)] == ["INVALID_TXN_STATE"] * 5
    epoch = producer.epoch
    assert producer.end(5, commit=False) == "NONE"
    assert (producer.state(), producer.epoch) == ("CompleteAbort", epoch + 1)


@both_dialects
@both_outcomes
def test_an_end_may_be_repeated_but_not_reversed(producer, dialect, commit):
    dialect.work(producer)
    late = producer.but()
    assert producer.end(dialect.end, commit) == "NONE"
    assert producer.epoch == late.epoch + (dialect is SECOND)

    assert late.end(dialect.end, not commit) == "INVALID_TXN_STATE"
    assert late.end(dialect.end, commit) == "NONE"
    assert late.epoch == producer.epoch == producer.describe().producer_epoch
    assert producer.visible() == (ONE_RECORD_AND_OFFSET if commit else NOTHING)


@both_outcomes
def test_in_version_2_a_late_request_cannot_touch_the_next_transaction(producer, commit):
    SECOND.work(producer, "first", 7)
    late = producer.but()
    assert producer.end(SECOND.end, commit) == "NONE"
    assert producer.end(SECOND.end, commit=True) == "INVALID_TXN_STATE"
    SECOND.work(producer)

    assert answers(late, AFTER_INIT) == fenced(AFTER_INIT)
    assert producer.end(SECOND.end, commit=True) == "NONE"
    assert producer.visible() == (["first", "v"] if commit else ["v"], ("NONE", 1))


@pytest.mark.parametrize("version", range(4))
def test_one_bad_partition_keeps_all_out_of_the_transaction(producer, version):
    good = (producer.topic, 0)
    assert producer.add_partitions(version, [good, (producer.topic, 9), (unique(), 0)]) == [
        "OPERATION_NOT_ATTEMPTED",
        "UNKNOWN_TOPIC_OR_PARTITION",
        "UNKNOWN_TOPIC_OR_PARTITION",
    ]
    assert producer.add_partitions(version, [good, ("__transaction_state", 0)]) == [
        "OPERATION_NOT_ATTEMPTED",
        "TOPIC_AUTHORIZATION_FAILED",
    ]
    assert producer.state() == "Empty"


@pytest.mark.parametrize(("version", "no_group"), [(3, "ILLEGAL_GENERATION"), (6, "GROUP_ID_NOT_FOUND")])
def test_an_offset_needs_a_partition_and_a_member_that_exist(producer, version, no_group):
    assert producer.add_offsets() == "NONE"
    assert producer.commit_offset(version, partition=9) == "UNKNOWN_TOPIC_OR_PARTITION"
    assert producer.commit_offset(version, generation=5, member="stranger") == no_group
    assert producer.commit_offset(version) == "NONE"
    assert producer.commit_offset(version, generation=5, member="stranger") == "UNKNOWN_MEMBER_ID"


@both_dialects
@both_outcomes
def test_a_stable_offset_fetch_is_refused_while_a_commit_is_pending(producer, dialect, commit):
    def fetched(require_stable):
        return {producer.fetch_offset(version, require_stable) for version in range(7 if require_stable else 1, 11)}

    for offset, before, outcome in [(1, -1, True), (2, 1, commit)]:
        dialect.work(producer, offset=offset)
        assert fetched(require_stable=True) == {("UNSTABLE_OFFSET_COMMIT", -1)}
        assert fetched(require_stable=False) == {("NONE", before)}
        assert producer.end(dialect.end, outcome) == "NONE"
        assert fetched(require_stable=True) == {("NONE", offset if outcome else before)}
