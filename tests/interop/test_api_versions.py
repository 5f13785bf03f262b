"""Clients guess a broker's release from its version ranges, so ours must look like those of one real Kafka."""

import struct

import pytest

import wire

API_VERSIONS = 18
UNSUPPORTED_VERSION = 35
SERVED = {
    0: "Produce",
    1: "Fetch",
    2: "ListOffsets",
    3: "Metadata",
    8: "OffsetCommit",
    9: "OffsetFetch",
    10: "FindCoordinator",
    11: "JoinGroup",
    12: "Heartbeat",
    13: "LeaveGroup",
    14: "SyncGroup",
    15: "DescribeGroups",
    16: "ListGroups",
    17: "SaslHandshake",
    18: "ApiVersions",
    19: "CreateTopics",
    20: "DeleteTopics",
    21: "DeleteRecords",
    22: "InitProducerId",
    23: "OffsetForLeaderEpoch",
    24: "AddPartitionsToTxn",
    25: "AddOffsetsToTxn",
    26: "EndTxn",
    27: "WriteTxnMarkers",
    28: "TxnOffsetCommit",
    29: "DescribeAcls",
    30: "CreateAcls",
    31: "DeleteAcls",
    32: "DescribeConfigs",
    33: "AlterConfigs",
    35: "DescribeLogDirs",
    36: "SaslAuthenticate",
    37: "CreatePartitions",
    42: "DeleteGroups",
    43: "ElectLeaders",
    44: "IncrementalAlterConfigs",
    45: "AlterPartitionReassignments",
    46: "ListPartitionReassignments",
    47: "OffsetDelete",
    50: "DescribeUserScramCredentials",
    51: "AlterUserScramCredentials",
    55: "DescribeQuorum",
    60: "DescribeCluster",
    61: "DescribeProducers",
    64: "UnregisterBroker",
    65: "DescribeTransactions",
    66: "ListTransactions",
    68: "ConsumerGroupHeartbeat",
    69: "ConsumerGroupDescribe",
    74: "ListConfigResources",
    75: "DescribeTopicPartitions",
    80: "AddRaftVoter",
    81: "RemoveRaftVoter",
}


def ask(bootstrap, version):
    """Gives the error and {key: (min, max)} of a response in version 0."""
    body = b"\0\2a\0021\0" if version >= 3 else b""  # The header's tags, the client's name and version, the tags.
    with wire.request(bootstrap.split(",")[0], API_VERSIONS, version, body) as response:
        answer = response()
    error, count = struct.unpack_from(">hi", answer)
    ranges = {key: (low, high) for key, low, high in struct.iter_unpack(">hhh", answer[6:])}
    assert count == len(ranges)
    return error, ranges


@pytest.fixture(scope="module")
def ours(shared_cluster):
    error, ranges = ask(shared_cluster.bootstrap, 0)
    assert error == 0
    return ranges


def test_klog_advertises_the_requests_that_it_serves_and_no_others(ours):
    assert sorted(ours) == sorted(SERVED)


def test_each_range_ends_where_kafkas_does_and_starts_no_later(ours, kafka_bootstrap):
    _, theirs = ask(kafka_bootstrap, 0)
    assert {SERVED[key]: high for key, (_, high) in ours.items()} == {SERVED[key]: theirs[key][1] for key in ours}
    assert [SERVED[key] for key, (low, _) in ours.items() if low > theirs[key][0]] == []


def test_a_request_from_the_future_is_told_the_range_to_retry_in(ours, kafka_bootstrap, shared_cluster):
    expected = (UNSUPPORTED_VERSION, {API_VERSIONS: ours[API_VERSIONS]})
    assert ask(kafka_bootstrap, 99) == expected
    assert ask(shared_cluster.bootstrap, 99) == expected
