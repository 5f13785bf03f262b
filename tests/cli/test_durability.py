"""Real broker processes are killed and stopped under load, and nothing that they acknowledged is lost."""

import itertools
import json
import os
import signal
import struct
import threading

import pytest

import wire
from harness import PATIENCE, wait_until
from segments import log_bytes, replica_directory

PARTITIONS = 3
FETCH = 1
NOT_LEADER_OR_FOLLOWER = 6


class Load:
    """An idempotent `klog produce` with acks=all, fed the numbers from 0 until `finish`."""

    WINDOW = 2000  # Records in flight. Enough to have several requests under way when a broker dies.

    def __init__(self, cluster, topic):
        flags = ["--acks", "all", "--partitioner", "round-robin", "--batch-size", "4KiB", "--linger", "1ms"]
        self._process = cluster.klog.spawn(
            "produce", topic, *flags, "--timeout", f"{PATIENCE}s", "--print-acks", "--output", "json", bufsize=-1
        )
        self.sent = 0
        self.acknowledged = []  # (partition, offset, value), in the order sent.
        self._room = threading.Semaphore(0)
        self._finishing = False
        self._threads = [threading.Thread(target=job, daemon=True) for job in (self._feed, self._collect)]
        for thread in self._threads:
            thread.start()

    def _feed(self):
        with self._process.stdin as pipe:
            while not self._finishing:
                if self.sent - len(self.acknowledged) < self.WINDOW:
                    pipe.write(b"".join(b"%d\n" % number for number in range(self.sent, self.sent + 100)))
                    pipe.flush()
                    self.sent += 100
                else:
                    self._room.acquire(timeout=0.1)

    def _collect(self):
        for line in self._process.stdout:
            self.acknowledged.append(position_and_value(json.loads(line)))
            self._room.release()

    def await_progress(self):
        """Returns once records that were sent after this call have been acknowledged, on every partition."""
        goal = self.sent + self.WINDOW

        def reached():
            assert self._process.poll() is None, self._process.stderr.read().decode()
            return len(self.acknowledged) > goal

        wait_until(reached, "more acknowledgements", PATIENCE)

    def finish(self):
        self._finishing = True
        for thread in self._threads:
            thread.join(PATIENCE)
        assert self._process.wait(PATIENCE) == 0, self._process.stderr.read().decode()


def position_and_value(record):
    return record["partition"], record["offset"], int(record["value"])


def partitions(cluster, topic):
    """Empty while the cluster cannot say."""
    described = cluster.klog("topics", "describe", topic, "--json", status=None)
    return described.object["partitions"] if described.status == 0 else []


def await_all(cluster, topic, condition, what):
    wait_until(lambda: (found := partitions(cluster, topic)) and all(map(condition, found)), what)


def await_in_sync(cluster, topic):
    await_all(cluster, topic, lambda partition: set(partition["isr"]) == set(partition["replicas"]), "a full ISR")


def assert_nothing_lost(cluster, topic, load):
    load.await_progress()
    load.finish()
    assert [value for _, _, value in load.acknowledged] == list(range(load.sent))

    stored = [position_and_value(record) for record in cluster.records(topic)]
    assert stored == sorted(load.acknowledged), "each record is there once, at the offset that was acknowledged"
    for _, records in itertools.groupby(stored, key=lambda record: record[0]):
        values = [value for _, _, value in records]
        assert values == sorted(values)

    await_in_sync(cluster, topic)
    for partition in partitions(cluster, topic):
        replicas = [
            replica_directory(cluster, broker, topic, partition["partition"]) for broker in partition["replicas"]
        ]
        logs = {log_bytes(replica) for replica in replicas}
        assert len(logs) == 1, f"{replicas} differ"
        assert logs != {b""}


@pytest.fixture
def loaded(dev_cluster):
    """Three brokers, a topic with a partition led by each, and a load on it."""
    cluster = dev_cluster(3, "--set", "leader.imbalance.check.interval.seconds=1")
    topic = cluster.create_topic(PARTITIONS, "-r", 3, "-c", "min.insync.replicas=2")
    load = Load(cluster, topic)
    load.await_progress()
    return cluster, topic, load


def test_no_acknowledged_record_is_lost_when_each_broker_is_killed_in_turn_and_then_all_at_once(loaded):
    cluster, topic, load = loaded
    for broker in (1, 2, 3):
        cluster.control("kill", broker)
        load.await_progress()
        cluster.control("start", broker)
        await_in_sync(cluster, topic)
        load.await_progress()

    cluster.control("kill", "--all")
    cluster.control("start", "--all")
    assert_nothing_lost(cluster, topic, load)


def test_no_acknowledged_record_is_lost_when_leaders_are_killed_and_restarted_at_once(loaded):
    cluster, topic, load = loaded
    for target in (["--leader-of", f"{topic}:0"], ["--controller"]) * 2:
        [dead] = cluster.control("kill", *target).lines
        cluster.control("start", dead)
        load.await_progress()
    assert_nothing_lost(cluster, topic, load)


def test_a_rolling_restart_loses_nothing_and_the_preferred_leaders_come_back(loaded):
    cluster, topic, load = loaded
    for broker in (1, 2, 3):
        cluster.control("stop", broker)
        load.await_progress()
        assert broker not in [partition["leader"] for partition in partitions(cluster, topic)]
        cluster.control("start", broker)
        await_all(
            cluster, topic, lambda partition: partition["leader"] == partition["replicas"][0], "preferred leaders"
        )
    assert_nothing_lost(cluster, topic, load)


def test_sigterm_hands_leadership_over_before_the_broker_exits(dev_cluster):
    """A consumer that waits at the old leader is sent on to the new one. After a crash it would see only a hang-up."""
    cluster = dev_cluster(3)
    topic = cluster.create_topic(1, "-r", 3)
    cluster.klog("produce", topic, input="before\n")
    leader = cluster.broker(partitions(cluster, topic)[0]["leader"])
    consumer, max_wait_ms, min_bytes, max_bytes, end_offset = -1, PATIENCE * 1000, 1, 1000, 1
    fetch = struct.pack(">iiiibi", consumer, max_wait_ms, min_bytes, max_bytes, 0, 1) + wire.string(topic)
    fetch += struct.pack(">iiqi", 1, 0, end_offset, max_bytes)

    with wire.request(leader["address"], FETCH, 4, fetch) as response:
        os.kill(leader["pid"], signal.SIGTERM)
        after_topic = response().partition(wire.string(topic))[2]

    assert struct.unpack_from(">iih", after_topic) == (1, 0, NOT_LEADER_OR_FOLLOWER)
    wait_until(lambda: cluster.broker(leader["id"])["pid"] is None, "the broker to exit")
    cluster.klog("produce", topic, input="after\n")
    assert cluster.values(topic) == ["before", "after"]


def test_acks_all_is_refused_while_two_of_three_replicas_are_down(dev_cluster):
    cluster = dev_cluster(5)
    topic = cluster.create_topic(1, "-r", 3, "-c", "min.insync.replicas=2")
    cluster.klog("produce", topic, input="before\n")
    [partition] = partitions(cluster, topic)
    followers = set(partition["replicas"]) - {partition["leader"]}
    for broker in followers:
        cluster.control("kill", broker)
    await_all(cluster, topic, lambda found: found["isr"] == [partition["leader"]], "the ISR to shrink")

    refused = cluster.klog("produce", topic, "--timeout", "2s", "--output", "json", input="refused\n", status=1)
    assert refused.error["error"] == "NOT_ENOUGH_REPLICAS"
    assert cluster.values(topic) == ["before"]

    cluster.control("start", followers.pop())
    cluster.klog("produce", topic, input="after\n")
    assert cluster.values(topic) == ["before", "after"]
