"""Other people's clients and tools read a log that klog has compacted, with its gaps and emptied batches."""

import re
import shutil
from contextlib import closing

import confluent_kafka
import kafka as kafka_python
import pytest

from drivers import run
from harness import wait_until
from outsiders import require
from segments import dump, of_type, replica_directory
from test_segments import dump_log, fields_of

# Each is a batch, from a producer of its own.
BATCHES = [
    ("none", ["a:0", "b:1"]),
    ("gzip", ["a:2", "kept:3", "b:4"]),
    ("none", ["a:5"]),
    ("lz4", ["b:6", "a:7", "b:8"]),
    ("none", ["gone:9", "gone:"]),
]
END = 11
LEFT = [(3, "kept", "3"), (7, "a", "7"), (8, "b", "8")]
# In an emptied batch, before and after the one record left in a batch, and where only emptied batches follow.
STARTS = (0, 2, 4, 9)


@pytest.fixture(scope="module", params=["true", "false"], ids=["emptied-batches", "dropped-batches"])
def topic(request, shared_cluster):
    """An idempotent producer's batches leave their headers behind, and the others leave gaps."""
    settings = ("-c", "cleanup.policy=compact", "-c", "delete.retention.ms=0", "-c", "index.interval.bytes=1")
    name = shared_cluster.create_topic(1, "-r", 1, *settings)
    for codec, lines in BATCHES:
        flags = ("-K", ":", "-Z", "-z", codec, "--linger", "1s", "-X", f"enable.idempotence={request.param}")
        shared_cluster.klog("produce", name, *flags, input="".join(f"{line}\n" for line in lines))
    for _ in range(2):  # The second pass removes the tombstone.
        shared_cluster.klog("topics", "compact", name)
    return name


def read_with_kcat(bootstrap, topic, start):
    require("kcat")
    command = ["kcat", "-C", "-b", bootstrap, "-t", topic, "-p", "0", "-o", str(start), "-e", "-f", "%o %k %s\n"]
    lines = run([*command, "-X", "check.crcs=true", "-X", "fetch.wait.max.ms=10"]).splitlines()
    return [(int(offset), key, value) for offset, key, value in map(str.split, lines)]


def read_with_confluent_kafka(bootstrap, topic, start):
    settings = {"bootstrap.servers": bootstrap, "group.id": "unused", "enable.auto.commit": False, "check.crcs": True}
    records = []
    with closing(
        confluent_kafka.Consumer(settings | {"enable.partition.eof": True, "fetch.wait.max.ms": 10})
    ) as reader:
        reader.assign([confluent_kafka.TopicPartition(topic, 0, start)])

        def is_at_end():
            got = reader.poll(0.1)
            if got is not None and got.error():
                assert (got.error().name(), got.offset()) == ("_PARTITION_EOF", END)
                return True
            if got is not None:
                records.append((got.offset(), got.key().decode(), got.value().decode()))
            return False

        wait_until(is_at_end, "the end of the partition")
    return records


def read_with_kafka_python(bootstrap, topic, start):
    partition = kafka_python.TopicPartition(topic, 0)
    records = []
    with closing(kafka_python.KafkaConsumer(bootstrap_servers=bootstrap, fetch_max_wait_ms=10)) as reader:
        reader.assign([partition])
        reader.seek(partition, start)

        def is_at_end():
            polled = reader.poll(100).get(partition, [])
            records.extend((got.offset, got.key.decode(), got.value.decode()) for got in polled)
            return reader.position(partition) == END

        wait_until(is_at_end, "the end of the partition")
    return records


@pytest.mark.parametrize("read", [read_with_kcat, read_with_confluent_kafka, read_with_kafka_python])
def test_a_client_that_starts_in_a_gap_reaches_the_end(shared_cluster, topic, read):
    for start in STARTS:
        assert read(shared_cluster.bootstrap, topic, start) == [record for record in LEFT if record[0] >= start]


def test_kafka_dumps_the_compacted_segments(shared_cluster, topic, klog, kafka_jars, tmp_path):
    leader = shared_cluster.describe(topic)["partitions"][0]["leader"]
    # A copy, since Kafka's tool opens indexes for writing.
    copy = shutil.copytree(replica_directory(shared_cluster, leader, topic), tmp_path / f"{topic}-0")
    log = min(copy.glob("*.log"))
    lines = dump_log([log, log.with_suffix(".index"), log.with_suffix(".timeindex")], "--print-data-log").splitlines()
    known = ("Dumping ", "Log starting offset: ", "baseOffset: ", "| offset: ", "offset: ", "timestamp: ")
    # The tool remarks on every gap. It also looks for an indexed timestamp among the records, where an emptied batch
    # has it in its header alone.
    remarks = r"Non-consecutive offsets in .*|  -?\d+ is followed by \d+"
    remarks += r"|Found timestamp mismatch in .*|  Index timestamp: \d+, log timestamp: -1"
    assert [line for line in lines if not line.startswith(known) and not re.fullmatch(remarks, line)] == []

    batches = [fields_of(line) for line in lines if line.startswith("baseOffset: ")]
    assert {batch["isvalid"] for batch in batches} == {"true"}
    assert (batches[-1]["lastOffset"], batches[-1]["count"]) == (str(END - 1), "0")
    assert [int(batch["baseOffset"]) for batch in batches] == [
        batch["base_offset"] for batch in of_type("batch", dump(klog, log, "--verify"))
    ]
    records = [fields_of(line) for line in lines if line.startswith("| offset: ")]
    assert [(int(record["offset"]), record["key"], record["payload"]) for record in records] == LEFT
