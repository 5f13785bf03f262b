"""Real brokers on disks that rot, are wiped and fill up."""

import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BINARY, PATIENCE, DevCluster, read_line, unique, wait_until
from outsiders import require
from segments import log_bytes, replica_directory

VALUES = [f"{number:0500}" for number in range(6000)]  # Three segments of 1 MiB, and some.
SMALL_SEGMENTS = ["-c", "segment.bytes=1048576"]
SOON_PREFERRED = ["--set", "leader.imbalance.check.interval.seconds=1"]


def fill(cluster, *flags):
    topic = cluster.create_topic(1, *SMALL_SEGMENTS, *flags)
    cluster.klog("produce", topic, "--batch-size", "16KiB", input="\n".join(VALUES))
    return topic


def oldest_segment(cluster, broker, topic):
    return min(replica_directory(cluster, broker, topic).glob("*.log"))


def flip_a_bit(path, position=500_000):
    with path.open("r+b") as file:
        file.seek(position)
        byte = file.read(1)[0]
        file.seek(position)
        file.write(bytes([byte ^ 4]))


def await_healed_leader(cluster, topic, broker):
    def is_healed():
        state = cluster.partition(topic)
        kept = list(Path(cluster.broker(broker)["dir"]).glob("*.damaged"))
        return state["leader"] == broker and len(state["isr"]) == 3 and not kept

    wait_until(is_healed, f"broker {broker} to lead again")
    assert cluster.values(topic) == VALUES
    assert len({log_bytes(replica_directory(cluster, each, topic)) for each in (1, 2, 3)}) == 1


@pytest.mark.parametrize("harm", [flip_a_bit, Path.unlink])
@pytest.mark.parametrize("running", [True, False])
def test_a_damaged_leader_serves_nothing_wrong_heals_and_leads_again(dev_cluster, harm, running):
    cluster = dev_cluster(3, *SOON_PREFERRED, "--set", "log.scrub.interval.ms=500")
    topic = fill(cluster)
    leader = cluster.partition(topic)["leader"]
    segment = oldest_segment(cluster, leader, topic)
    if not running:
        cluster.control("stop", leader)
    harm(segment)
    cluster.control("start", leader)

    assert cluster.values(topic) == VALUES
    wait_until(lambda: "anew" in cluster.control("logs", leader).text, "the damage to be found")
    assert str(segment) in cluster.control("logs", leader).text
    await_healed_leader(cluster, topic, leader)


def test_a_wiped_node_gets_its_records_and_its_vote_back(dev_cluster):
    cluster = dev_cluster(3, *SOON_PREFERRED)
    topic = fill(cluster)
    wiped = cluster.partition(topic)["leader"]
    cluster.control("kill", wiped)
    shutil.rmtree(cluster.broker(wiped)["dir"])
    cluster.control("start", wiped)
    await_healed_leader(cluster, topic, wiped)

    def votes():
        quorum = cluster.klog("cluster", "quorum", "--json").object
        return not quorum["observers"] and [voter["lag"] for voter in quorum["voters"]] == [0, 0, 0]

    wait_until(votes, "it to vote again")
    cluster.control("kill", wiped % 3 + 1)
    cluster.klog("produce", topic, input="more\n")
    cluster.create_topic(1, "-r", 2)
    assert cluster.values(topic) == [*VALUES, "more"]


def test_the_only_copy_is_kept_and_can_go_on_without_its_damaged_batch(dev_cluster):
    cluster = dev_cluster(1)
    topic = fill(cluster)
    segment = oldest_segment(cluster, 1, topic)
    flip_a_bit(segment)
    before = segment.read_bytes()

    stopped = cluster.klog("consume", topic, "-e", "--timeout", "1s", status=1)
    assert 900 < len(stopped.lines) < 1000
    assert stopped.lines == VALUES[: len(stopped.lines)]
    assert f"{segment} is damaged at position" in cluster.control("logs").text
    assert segment.read_bytes() == before

    cluster.klog("topics", "alter", topic, "-c", "unclean.leader.election.enable=true")
    rest = cluster.values(topic)
    assert rest == sorted(set(rest) & set(VALUES))
    assert 0 < len(VALUES) - len(rest) < 40
    (original,) = segment.parent.parent.glob("*.original")
    assert (original / segment.name).read_bytes() == before


@pytest.fixture
def small_disk(klog, tmp_path):
    """A dev cluster on a file system of 96 MiB that only it sees, and the way to that from outside."""
    require("unshare")
    name = unique("dev")
    script = 'mount -t tmpfs -o size=96m small "$1" && exec "$0" dev-cluster --port 0 --dir "$1/dev" --name "$2" --json'
    words = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, BINARY, tmp_path, name]
    if subprocess.run([*words[:3], "true"], check=False).returncode != 0:
        pytest.skip("user namespaces are not allowed")
    with subprocess.Popen(words, env=klog.env, stdout=subprocess.PIPE, bufsize=0) as supervisor:
        try:
            read_line(supervisor.stdout)
            bootstrap = klog("dev-cluster", "status", "--name", name, "--json").object["bootstrap"]
            yield DevCluster(klog, bootstrap, name), Path(f"/proc/{supervisor.pid}/root{tmp_path}")
        finally:
            supervisor.terminate()
            supervisor.wait(PATIENCE)


def write_until_refused(cluster, topic):
    """Gives the values that were acknowledged."""
    acknowledged = []
    for turn in range(100):
        values = [f"{turn}:{value}" for value in VALUES[:2000]]
        done = cluster.klog("produce", topic, "--timeout", "1s", input="\n".join(values), status=None)
        if done.status:
            return acknowledged, done.stderr
        acknowledged += values
    raise AssertionError("the disk never filled")


def test_records_stop_short_of_a_full_disk_and_go_on_after_a_trim(small_disk):
    cluster, _ = small_disk
    topic = cluster.create_topic(1, *SMALL_SEGMENTS)
    acknowledged, complaint = write_until_refused(cluster, topic)
    assert "free" in complaint
    assert cluster.values(topic, "-g", "reader")[: len(acknowledged)] == acknowledged

    cluster.klog("topics", "trim", topic, "--before", "end", "--yes")
    cluster.klog("produce", topic, input="again\n")
    assert cluster.values(topic)[-1] == "again"


def test_a_disk_that_others_fill_to_the_last_byte_ends_no_broker(small_disk):
    cluster, disk = small_disk
    topic = fill(cluster)
    with (disk / "hog").open("wb", buffering=0) as hog, pytest.raises(OSError, match="No space"):
        while True:
            hog.write(bytes(1 << 20))
    write_until_refused(cluster, topic)
    assert cluster.values(topic)[: len(VALUES)] == VALUES

    (disk / "hog").unlink()
    cluster.klog("produce", topic, input="again\n")
    assert cluster.values(topic)[-1] == "again"
    assert [broker["state"] for broker in cluster.status()["brokers"]] == ["running"] * 3
