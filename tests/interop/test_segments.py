"""klog and Kafka store the same files, so each one's dump tool reads the other's."""

import json
import re
import shutil
import time

import pytest

import apache_kafka
from drivers import CODECS, run
from harness import Cluster, wait_until
from segments import dump, of_type, replica_directory

RECORDS = 2500
# Kafka's smallest segment, and an index entry for nearly every batch.
SMALL_SEGMENTS = ("-c", "segment.bytes=1048576", "-c", "index.interval.bytes=1024")


def fill(cluster):
    """A topic of one partition, with batches of every codec and timestamps out of order, that has rolled twice."""
    topic = cluster.create_topic(1, "-r", 1, *SMALL_SEGMENTS)
    now = int(time.time() * 1000)
    for turn, codec in enumerate([*CODECS, "none"]):
        count = RECORDS if codec == "none" else 100
        records = (
            {"key": f"k{i}", "value": f"{i:05}" * 100, "timestamp": now + turn * RECORDS + i - 50 * (i % 7)}
            for i in range(count)
        )
        lines = "".join(json.dumps(record) + "\n" for record in records)
        cluster.klog("produce", topic, "--json", "-z", codec, "--batch-size", "16KiB", input=lines)
    return topic


@pytest.fixture(params=["klog", "kafka"])
def partition(request, klog, kafka_jars):
    """The directory of a partition that the broker has finished with."""
    if request.param == "klog":
        cluster = klog.dev_cluster(1)
        directory = replica_directory(cluster, 1, fill(cluster))
        cluster.control("stop", 1)
        return directory
    kafka = request.getfixturevalue("kafka")
    return kafka.nodes[0].data / f"{fill(Cluster(klog, kafka.bootstrap))}-0"


def dump_log(files, *flags):
    """Kafka's tool reports a mismatch on stderr, and exits with 0 all the same."""
    command = apache_kafka.java("dump-log", *flags, "--files", ",".join(map(str, files)))
    return run(["sh", "-c", 'exec "$@" 2>&1', "sh", *command])


def fields_of(line):
    return dict(re.findall(r"(\w+): (\S+)", line))


def test_both_dump_tools_find_the_same_batches_records_and_index_entries(klog, partition, tmp_path):
    # A copy, since Kafka's tool opens indexes for writing. Kafka preallocates those of the segment that is in use.
    copy = shutil.copytree(partition, tmp_path / partition.name)
    logs = sorted(copy.glob("*.log"))
    indexes = [log.with_suffix(suffix) for log in logs[:-1] for suffix in (".index", ".timeindex")]
    assert len(logs) >= 3

    theirs = dump_log([*logs, *indexes], "--print-data-log").splitlines()
    ours = dump(klog, partition, "--records", "--verify")

    known = ("Dumping ", "Log starting offset: ", "baseOffset: ", "| offset: ", "offset: ", "timestamp: ")
    # The tool finds fault with the first offset of every later segment, Kafka's own too, since it counts from -1.
    quirk = {f"Non-consecutive offsets in {log}" for log in logs} | {
        f"  -1 is followed by {int(log.stem)}" for log in logs
    }
    assert [line for line in theirs if not line.startswith(known) and line not in quirk] == []

    batches = [fields_of(line) for line in theirs if line.startswith("baseOffset: ")]
    assert {batch["isvalid"] for batch in batches} == {"true"}
    assert {batch["compresscodec"] for batch in batches} == set(CODECS)
    assert [[batch[name] for name in ("baseOffset", "lastOffset", "position", "producerId")] for batch in batches] == [
        [str(batch[name]) for name in ("base_offset", "last_offset", "position", "producer_id")]
        for batch in of_type("batch", ours)
    ]

    records = [fields_of(line) for line in theirs if line.startswith("| offset: ")]
    assert len(records) == 2 * RECORDS + 4 * 100
    assert [(int(r["offset"]), int(r["CreateTime"]), r["key"], r["payload"]) for r in records] == [
        (r["offset"], r["timestamp"], r["key"], r["value"]) for r in of_type("record", ours)
    ]

    # The tool has checked every entry against the log; an empty index would pass that too.
    assert sum(line.startswith("offset: ") for line in theirs) > 50
    assert sum(line.startswith("timestamp: ") for line in theirs) > 50


def test_kafka_finds_the_indexes_of_every_segment_sound(klog, kafka_jars):
    cluster = klog.dev_cluster(1)
    directory = replica_directory(cluster, 1, fill(cluster))
    cluster.control("stop", 1)
    indexes = sorted(directory.glob("*index"))
    assert len(indexes) == 2 * len(list(directory.glob("*.log")))

    assert dump_log(indexes, "--index-sanity-check").count("passed sanity check") == len(indexes)
    assert [line for line in dump_log(indexes, "--verify-index-only").splitlines() if "Dumping" not in line] == []


def comparable(value):
    """JSON without the differences between the two tools: the spelling of names, and numbers as strings."""
    if isinstance(value, dict):
        return {name.replace("_", "").lower(): comparable(member) for name, member in value.items()}
    return [comparable(element) for element in value] if isinstance(value, list) else str(value)


def test_both_dump_tools_read_the_same_in_kafkas_metadata_log(klog, kafka, tmp_path):
    cluster = Cluster(klog, kafka.bootstrap)
    topic = cluster.create_topic(2, "-c", "retention.ms=1234567")
    cluster.klog("produce", topic, input="takes a producer id\n")
    cluster.klog("topics", "delete", topic)
    copy = shutil.copytree(kafka.nodes[0].data / "__cluster_metadata-0", tmp_path / "__cluster_metadata-0")
    files = [*sorted(copy.glob("*.checkpoint")), *sorted(copy.glob("*.log"))]

    lines = dump_log(files, "--cluster-metadata-decoder").splitlines()
    theirs = [json.loads(line.partition(" payload: ")[2]) for line in lines if " payload: " in line]
    # The copy may have caught a write halfway.
    records = of_type("record", klog("dump-segment", copy, "--records", "--json", status=None).objects)
    ours = [record["decoded"] for record in records if record["key"] is None]
    assert [(record["type"], comparable(record["data"])) for record in theirs] == [
        (f"{record['kind']}_record".upper(), comparable(record["value"])) for record in ours
    ]
    assert {"register_broker", "topic", "partition", "config", "remove_topic"} <= {record["kind"] for record in ours}
    controls = {record["decoded"]["kind"] for record in records if record["key"] is not None}
    assert {"leader_change", "snapshot_header", "snapshot_footer"} <= controls


def test_kafkas_transactions_are_decoded_with_their_markers_and_index(klog, kafka):
    producer_class = pytest.importorskip("confluent_kafka").Producer
    cluster = Cluster(klog, kafka.bootstrap)
    topic = cluster.create_topic()
    producer = producer_class({"bootstrap.servers": kafka.bootstrap, "transactional.id": topic})
    producer.init_transactions(60)
    for finish in (producer.abort_transaction, producer.commit_transaction):
        producer.begin_transaction()
        producer.produce(topic, "a")
        producer.flush()
        finish(60)
    wait_until(lambda: cluster.describe(topic)["partitions"][0]["end_offset"] == 4, "the last marker")

    data = kafka.nodes[0].data
    markers = of_type("marker", dump(klog, data / f"{topic}-0", "--verify"))
    assert [marker["outcome"] for marker in markers] == ["abort", "commit"]
    [aborted] = dump(klog, next((data / f"{topic}-0").glob("*.txnindex")), "--verify")
    assert (aborted["first_offset"], aborted["last_offset"]) == (0, 1)
    found = klog("dump-segment", *data.glob("__transaction_state-*"), "--records", "--json", status=None).objects
    records = [record["decoded"] for record in of_type("record", found)]
    states = [record["value"] for record in records if record["key"] == {"transactional_id": topic}]
    assert {state["producer_id"] for state in states} == {aborted["producer_id"]}
    assert [{"topic": topic, "partitions": [0]}] in [state["partitions"] for state in states]
