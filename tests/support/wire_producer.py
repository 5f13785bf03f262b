"""A transactional producer that sends exactly the requests and versions that it is told to, right or wrong.

It encodes with kafka-python's message classes. A request gives the name of its error code, such as "NONE".
"""

import struct
import time
import warnings
from dataclasses import dataclass, field, replace

import wire
from committed import read_committed
from harness import unique, wait_until

with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # Of how it loads its schemas.
    from kafka.protocol.admin import DescribeTransactionsRequest, DescribeTransactionsResponse
    from kafka.protocol.consumer import OffsetFetchRequest, OffsetFetchResponse
    from kafka.protocol.metadata import (
        FindCoordinatorRequest,
        FindCoordinatorResponse,
        MetadataRequest,
        MetadataResponse,
    )
    from kafka.protocol.producer import (
        AddOffsetsToTxnRequest,
        AddOffsetsToTxnResponse,
        AddPartitionsToTxnRequest,
        AddPartitionsToTxnResponse,
        EndTxnRequest,
        EndTxnResponse,
        InitProducerIdRequest,
        InitProducerIdResponse,
        ProduceRequest,
        ProduceResponse,
        TxnOffsetCommitRequest,
        TxnOffsetCommitResponse,
    )
    from kafka.record.default_records import DefaultRecordBatchBuilder

ERRORS = {
    -1: "UNKNOWN_SERVER_ERROR",
    0: "NONE",
    3: "UNKNOWN_TOPIC_OR_PARTITION",
    6: "NOT_LEADER_OR_FOLLOWER",
    14: "COORDINATOR_LOAD_IN_PROGRESS",
    15: "COORDINATOR_NOT_AVAILABLE",
    16: "NOT_COORDINATOR",
    19: "NOT_ENOUGH_REPLICAS",
    22: "ILLEGAL_GENERATION",
    25: "UNKNOWN_MEMBER_ID",
    29: "TOPIC_AUTHORIZATION_FAILED",
    42: "INVALID_REQUEST",
    45: "OUT_OF_ORDER_SEQUENCE_NUMBER",
    47: "INVALID_PRODUCER_EPOCH",
    48: "INVALID_TXN_STATE",
    49: "INVALID_PRODUCER_ID_MAPPING",
    50: "INVALID_TRANSACTION_TIMEOUT",
    51: "CONCURRENT_TRANSACTIONS",
    53: "TRANSACTIONAL_ID_AUTHORIZATION_FAILED",
    55: "OPERATION_NOT_ATTEMPTED",
    69: "GROUP_ID_NOT_FOUND",
    88: "UNSTABLE_OFFSET_COMMIT",
    90: "PRODUCER_FENCED",
    100: "UNKNOWN_TOPIC_ID",
    105: "TRANSACTIONAL_ID_NOT_FOUND",
    120: "TRANSACTION_ABORTABLE",
}
_PASSING = {6, 14, 15, 16, 19, 51}  # What a cluster says while it starts a coordinator or ends a transaction.
_GROUP, _TRANSACTION = 0, 1
_NO_TAGS = b"\0"


def _name(code):
    return ERRORS.get(code, f"ERROR_{code}")


def _compact(text):
    assert len(text) < 127
    return bytes([len(text) + 1]) + text.encode()


def _exchange(address, api, version, body, flexible):
    tags = _NO_TAGS if flexible else b""  # Those of the header.
    with wire.request(address, api, version, tags + body) as response:
        return response()[len(tags) :]


def _ask(address, request, response_class, version):
    flexible = request.flexible_version_q(version)
    answer = _exchange(address, request.API_KEY, version, request.encode(version), flexible)
    return response_class.decode(answer, version)


def _persist(attempt):
    """`attempt` gives an error code and a result."""

    def lasting():
        code, result = attempt()
        return code not in _PASSING and (_name(code), result)

    return wait_until(lasting, "an answer that asks for no retry", step=0.005)


@dataclass
class WireProducer:
    """Writes to partition 0 of `topic`, and commits `group`'s offset there."""

    bootstrap: str
    topic: str
    transactional_id: str | None = field(default_factory=lambda: unique("txn"))
    group: str = field(default_factory=lambda: unique("g"))
    producer_id: int = -1
    epoch: int = -1
    sequence: int = 0

    def but(self, **changes):
        """A copy that differs, and leaves this one as it is."""
        return replace(self, **changes)

    def init(self, version=5, timeout_ms=60_000):
        """Names its present producer id and epoch, where the version has room for them."""
        request = InitProducerIdRequest(transaction_timeout_ms=timeout_ms, **self._identity())
        error, answer = self._to_coordinator(request, InitProducerIdResponse, version, lambda it: it.error_code)
        if error == "NONE":
            self._become(answer)
        return error

    def add_partitions(self, version=3, partitions=None):
        """With `partitions`, a list of (topic, index), it gives the error of each."""
        wanted = partitions or [(self.topic, 0)]
        request = AddPartitionsToTxnRequest(
            **{f"v3_and_below_{name}": value for name, value in self._identity().items()},
            v3_and_below_topics=[
                AddPartitionsToTxnRequest.AddPartitionsToTxnTopic(
                    name=name, partitions=[index for topic, index in wanted if topic == name]
                )
                for name in dict(wanted)
            ],
        )

        def codes(answer):
            found = {
                (topic.name, partition.partition_index): partition.partition_error_code
                for topic in answer.results_by_topic_v3_and_below
                for partition in topic.results_by_partition
            }
            return [found[each] for each in wanted]

        error, answer = self._to_coordinator(request, AddPartitionsToTxnResponse, version, lambda it: codes(it)[0])
        return list(map(_name, codes(answer))) if partitions else error

    def add_offsets(self, version=4):
        request = AddOffsetsToTxnRequest(group_id=self.group, **self._identity())
        return self._to_coordinator(request, AddOffsetsToTxnResponse, version, lambda it: it.error_code)[0]

    def produce(self, version, value="v", transactional=True):
        batch = DefaultRecordBatchBuilder(2, 0, transactional, self.producer_id, self.epoch, self.sequence, 1000)
        batch.append(0, int(time.time() * 1000), None, value.encode(), [])
        partition = ProduceRequest.TopicProduceData.PartitionProduceData(index=0, records=bytes(batch.build()))

        def attempt():
            leader, topic_id = self._leader_and_topic_id()
            topic = ProduceRequest.TopicProduceData(name=self.topic, topic_id=topic_id, partition_data=[partition])
            request = ProduceRequest(
                transactional_id=self.transactional_id, acks=-1, timeout_ms=30_000, topic_data=[topic]
            )
            return _ask(leader, request, ProduceResponse, version).responses[0].partition_responses[0].error_code, None

        error, _ = _persist(attempt)
        self.sequence += error == "NONE"
        return error

    def commit_offset(self, version, offset=1, partition=0, generation=-1, member=""):
        def attempt():
            coordinator = self._coordinator(_GROUP, self.group)
            if version >= 6:
                return self._commit_offset_by_topic_id(coordinator, offset, partition, generation, member), None
            topic_class = TxnOffsetCommitRequest.TxnOffsetCommitRequestTopic
            committed = topic_class.TxnOffsetCommitRequestPartition(partition_index=partition, committed_offset=offset)
            request = TxnOffsetCommitRequest(
                group_id=self.group,
                generation_id=generation,
                member_id=member,
                topics=[topic_class(name=self.topic, partitions=[committed])],
                **self._identity(),
            )
            return _ask(coordinator, request, TxnOffsetCommitResponse, version).topics[0].partitions[0].error_code, None

        return _persist(attempt)[0]

    def end(self, version, commit):
        """Returns once the markers are written."""
        request = EndTxnRequest(committed=commit, **self._identity())
        error, answer = self._to_coordinator(request, EndTxnResponse, version, lambda it: it.error_code)
        if error == "NONE":
            if version >= 5:
                self._become(answer)
            wait_until(lambda: not self.state().startswith("Prepare"), "the transaction to complete", step=0.005)
        return error

    def fetch_offset(self, version=7, require_stable=True):
        """Gives the partition's error and offset."""
        indexes = {"name": self.topic, "partition_indexes": [0]}
        group_class = OffsetFetchRequest.OffsetFetchRequestGroup
        topic = group_class.OffsetFetchRequestTopics(topic_id=self._leader_and_topic_id()[1], **indexes)
        request = OffsetFetchRequest(
            group_id=self.group,
            topics=[OffsetFetchRequest.OffsetFetchRequestTopic(**indexes)],
            groups=[group_class(group_id=self.group, topics=[topic])],
            require_stable=require_stable,
        )

        def attempt():
            answer = _ask(self._coordinator(_GROUP, self.group), request, OffsetFetchResponse, version)
            group = answer.groups[0] if version >= 8 else answer
            if group.error_code:
                return group.error_code, None
            [partition] = group.topics[0].partitions
            return partition.error_code, partition.committed_offset

        return _persist(attempt)

    def stable_offset(self):
        """Waits out a pending commit: the coordinator answers EndTxn before it has written the markers."""
        return wait_until(lambda: (found := self.fetch_offset())[0] == "NONE" and found, "a stable offset")[1]

    def visible(self):
        """The values that a read-committed consumer gets from the partition, and the group's stable offset."""
        return read_committed(self.bootstrap, self.topic, [0]), self.fetch_offset()

    def describe(self):
        """Its entry in a DescribeTransactions response."""
        request = DescribeTransactionsRequest(transactional_ids=[self.transactional_id])
        _, answer = self._to_coordinator(
            request, DescribeTransactionsResponse, 0, lambda it: it.transaction_states[0].error_code
        )
        return answer.transaction_states[0]

    def state(self):
        return self.describe().transaction_state

    def _identity(self):
        return {
            "transactional_id": self.transactional_id,
            "producer_id": self.producer_id,
            "producer_epoch": self.epoch,
        }

    def _become(self, answer):
        self.producer_id, self.epoch, self.sequence = answer.producer_id, answer.producer_epoch, 0

    def _commit_offset_by_topic_id(self, coordinator, offset, partition, generation, member):
        """kafka-python stops at version 5."""
        null, one_element, no_leader_epoch = b"\0", b"\2", -1
        body = _compact(self.transactional_id) + _compact(self.group)
        body += struct.pack(">qhi", self.producer_id, self.epoch, generation) + _compact(member) + null
        body += one_element + self._leader_and_topic_id()[1].bytes
        body += one_element + struct.pack(">iqi", partition, offset, no_leader_epoch) + null + _NO_TAGS * 3
        answer = _exchange(coordinator, TxnOffsetCommitRequest.API_KEY, 6, body, flexible=True)
        return struct.unpack(">4xx16xx4xh3x", answer)[0]  # After the throttle time, the topic id and the partition.

    def _to_coordinator(self, request, response_class, version, code_of):
        def attempt():
            answer = _ask(
                self._coordinator(_TRANSACTION, self.transactional_id or ""), request, response_class, version
            )
            return code_of(answer), answer

        return _persist(attempt)

    def _ask_any(self, request, response_class, version):
        return _ask(self.bootstrap.split(",")[0], request, response_class, version)

    def _coordinator(self, key_type, key):
        def attempt():
            answer = self._ask_any(FindCoordinatorRequest(key=key, key_type=key_type), FindCoordinatorResponse, 2)
            return answer.error_code, f"{answer.host}:{answer.port}"

        error, address = _persist(attempt)
        assert error == "NONE"
        return address

    def _leader_and_topic_id(self):
        def known():
            topics = [MetadataRequest.MetadataRequestTopic(name=self.topic)]
            answer = self._ask_any(
                MetadataRequest(topics=topics, allow_auto_topic_creation=False), MetadataResponse, 12
            )
            [topic] = answer.topics
            leaders = [partition.leader_id for partition in topic.partitions if partition.partition_index == 0]
            found = [f"{broker.host}:{broker.port}" for broker in answer.brokers if broker.node_id in leaders]
            return found and (found[0], topic.topic_id)

        return wait_until(known, f"a leader of {self.topic}")
