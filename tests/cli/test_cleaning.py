"""Retention, `topics trim` and `topics compact`, on real brokers."""

import json
import shutil

import pytest

from harness import PATIENCE, Cluster, read_line, unique, wait_until
from segments import dump, log_bytes, of_type, replica_directory

BROKERS = (1, 2, 3)
PROMPT = ("--set", "log.retention.check.interval.ms=50", "--set", "log.cleaner.backoff.ms=50")
COMPACTED = ("-r", 3, "-c", "cleanup.policy=compact", "-c", "delete.retention.ms=0")


def numbers(count):
    return "".join(f"{number}\n" for number in range(count))


def put(cluster, topic, *lines):
    cluster.klog("produce", topic, "-K", ":", "-Z", input="".join(f"{line}\n" for line in lines))


def pairs(cluster, topic):
    return [(record["key"], record["value"]) for record in cluster.records(topic)]


def stored_records(cluster, broker, topic):
    return len(of_type("record", dump(cluster.klog, replica_directory(cluster, broker, topic), "--records")))


def test_trim_moves_the_start_to_an_offset_a_time_or_the_end(cluster):
    topic = cluster.create_topic()
    cluster.klog("produce", topic, input=numbers(10))

    def trim(before):
        return cluster.klog("topics", "trim", topic, "--before", before, "--json").object["start_offset"]

    assert trim("@-1h") == 0
    assert trim(7) == 7
    assert cluster.values(topic) == ["7", "8", "9"]
    assert trim(2) == 7
    assert trim("end") == 10
    assert cluster.values(topic) == []


def test_trim_refuses_a_topic_that_is_only_compacted(cluster):
    topic = cluster.create_topic(1, "-c", "cleanup.policy=compact")
    put(cluster, topic, "a:1")
    assert "cleanup.policy" in cluster.klog("topics", "trim", topic, "--before", 1, status=1).stderr


@pytest.mark.parametrize("words", [[], ["--before", "soon"], ["--before", "@soon"], ["--before=-3"]])
def test_trim_needs_a_place(klog, words):
    assert "--before" in klog("topics", "trim", "orders", *words, status=2).stderr


def test_compact_says_why_it_cannot(shared_cluster, kafka, klog):
    for server, why in ((shared_cluster, "cleanup.policy"), (kafka, "only klog")):
        cluster = Cluster(klog, server.bootstrap)
        assert why in cluster.klog("topics", "compact", cluster.create_topic(), status=1).stderr


@pytest.mark.parametrize("limit", ["retention.ms=1", "retention.bytes=0"])
def test_retention_frees_the_disk_of_every_replica(dev_cluster, limit):
    cluster = dev_cluster(3, *PROMPT)
    topic = cluster.create_topic(1, "-r", 3, "-c", limit)
    cluster.klog("produce", topic, input=numbers(100))
    wait_until(lambda: cluster.partition(topic)["start_offset"] == 100, "the start to move")
    for broker in BROKERS:
        directory = replica_directory(cluster, broker, topic)
        wait_until(lambda at=directory: [file.name for file in at.glob("*.log")] == [f"{100:020}.log"], "files to go")


def test_retention_goes_on_after_a_restart_though_every_setting_is_the_default(klog, tmp_path):
    def start():
        process = klog.spawn("broker", "--json", "--port", 0, "--dir", tmp_path, *PROMPT)
        return process, Cluster(klog, json.loads(read_line(process.stdout))["addresses"][0])

    process, cluster = start()
    topic = cluster.create_topic()
    process.terminate()
    process.wait(PATIENCE)
    _, cluster = start()
    cluster.klog("produce", topic, "--json", input='{"value":"old","timestamp":1000}\n')
    wait_until(lambda: cluster.partition(topic)["start_offset"] == 1, "the record to expire")


def test_a_partition_that_cannot_commit_does_not_hold_up_the_compaction_of_others(dev_cluster):
    cluster = dev_cluster(3, *PROMPT)
    stuck = cluster.create_topic(
        1,
        *COMPACTED,
        "-c",
        "min.insync.replicas=3",
        "-c",
        "segment.ms=1",
        "-c",
        "min.cleanable.dirty.ratio=0",
        "-c",
        "min.compaction.lag.ms=3600000",
    )
    for _ in range(3):
        put(cluster, stuck, "a:1", "a:2")
    leader = cluster.partition(stuck)["leader"]
    cluster.control("stop", leader % 3 + 1)
    cluster.klog("topics", "alter", stuck, "-c", "segment.ms=3600000")
    cluster.klog("produce", stuck, "--key", "a", "--acks", 1, "--batch-size", 1, input=numbers(5000))
    cluster.klog("topics", "alter", stuck, "-c", "min.compaction.lag.ms=0")

    other = cluster.create_topic(1, "-r", 2, "-c", "cleanup.policy=compact")
    put(cluster, other, "b:1", "b:2")
    cluster.klog("topics", "compact", other)
    assert pairs(cluster, other) == [("b", "2")]


def test_a_trim_survives_a_crash_and_reaches_a_replica_built_from_nothing(dev_cluster):
    cluster = dev_cluster(3)
    topic = cluster.create_topic(1, "-r", 3)
    cluster.klog("produce", topic, "--linger", "1s", input=numbers(10))
    cluster.klog("topics", "trim", topic, "--before", 7)
    leader = cluster.partition(topic)["leader"]
    directory = replica_directory(cluster, leader, topic)
    cluster.control("kill", leader)
    assert cluster.values(topic) == ["7", "8", "9"]

    shutil.rmtree(directory)
    cluster.control("start", leader)
    wait_until(lambda: directory.exists() and log_bytes(directory), "the replica to be copied")
    assert cluster.klog("topics", "trim", topic, "--before", 0, "--json").object["start_offset"] == 7


def test_a_replica_that_was_away_cannot_bring_a_deleted_key_back(dev_cluster):
    cluster = dev_cluster(3, *PROMPT)
    topic = cluster.create_topic(1, *COMPACTED)
    put(cluster, topic, "gone:1", "kept:1", "kept:2")
    away = next(broker for broker in BROKERS if broker != cluster.partition(topic)["leader"])
    cluster.control("kill", away)
    put(cluster, topic, "gone:")
    for _ in range(3):
        assert cluster.klog("topics", "compact", topic, "--json").object["compacted_before"] == 4
    assert pairs(cluster, topic) == [("kept", "2"), ("gone", None)]

    cluster.control("start", away)
    wait_until(lambda: len(cluster.partition(topic)["isr"]) == 3, "the replica to rejoin")
    for _ in range(2):
        cluster.klog("topics", "compact", topic)
    assert [stored_records(cluster, broker, topic) for broker in BROKERS] == [1, 1, 1]
    assert pairs(cluster, topic) == [("kept", "2")]
    assert cluster.values(topic, "-o", 3) == []


def test_offsets_that_compaction_has_emptied_are_no_lag(shared_cluster):
    cluster = shared_cluster
    topic, group = cluster.create_topic(1, *COMPACTED), unique("g")
    put(cluster, topic, "a:0", "a:1", "b:2", "a:3", "gone:4", "gone:")

    def lag_from(offset):
        cluster.klog("groups", "reset", group, "--from-file", "-", "--execute", input=f"{topic},0,{offset}\n")
        [row] = cluster.klog("groups", "describe", group, "--json").object["offsets"]
        assert (row["committed"], row["end_offset"], row["lag_exact"]) == (offset, 6, True)
        return row["lag"]

    assert lag_from(1) == 5
    for _ in range(2):
        cluster.klog("topics", "compact", topic)
    assert [lag_from(offset) for offset in (1, 3, 4)] == [2, 1, 0]
    assert cluster.klog("groups", "wait", group, "--json").object["caught_up"]
