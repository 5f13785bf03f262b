"""klog bench verify, against klog and Apache Kafka, and with faults."""

import json
import signal
from pathlib import Path

import pytest

from harness import PATIENCE, read_line, unique, wait_until
from segments import replica_directory

QUICK_FENCING = ("--set", "broker.session.timeout.ms=1500", "--set", "broker.heartbeat.interval.ms=300")
SYNCED = ("--set", "log.flush.interval.messages=1")


def findings_of(report):
    return {kind: found["count"] for kind, found in report["findings"].items() if found["count"]}


def assert_sound(report):
    assert report["ok"], report["findings"]
    assert report["records"] == sum(report[outcome] for outcome in ("acknowledged", "aborted", "refused", "unknown"))
    assert 0 < report["acknowledged"] <= report["read"] <= report["acknowledged"] + report["unknown"]


def assert_whole(cluster):
    assert {broker["state"] for broker in cluster.status()["brokers"]} == {"running"}
    cluster.klog("cluster", "health", "--wait", "1m")


def names(cluster, kind):
    field = {"topics": "name", "groups": "group"}[kind]
    return {listed[field] for listed in cluster.klog(kind, "list", "--json").objects}


def end_of(cluster, topic):
    return cluster.describe(topic)["partitions"][0]["end_offset"]


def interrupt(verify):
    verify.send_signal(signal.SIGINT)
    stdout, stderr = verify.communicate(timeout=PATIENCE)
    assert stdout, stderr
    return stdout


def test_a_sound_cluster_has_no_finding_and_nothing_is_left_behind(cluster):
    report = cluster.klog("bench", "verify", "--records", 3000, "-p", 3, "-z", "lz4", "--seed", 1, "--json").object
    assert_sound(report)
    assert (report["records"], report["refused"], report["unknown"]) == (3000, 0, 0)
    assert report["consumed"] == report["read"]
    assert report["transactions"]["committed"] > 0
    assert report["settings"]["topic"] not in names(cluster, "topics") | names(cluster, "groups")


def test_a_named_topic_is_kept_and_its_other_records_are_ignored(cluster):
    topic = unique()
    for _ in range(2):
        flags = ["--topic", topic, "-p", 2, "-c", "flush.messages=1", "--records", 200, "--acks", 1]
        assert cluster.klog("bench", "verify", *flags).lines[-1].split() == ["Findings", "none"]
    assert cluster.describe(topic)["configs"]["flush.messages"] == "1"
    assert sum(value.startswith("verify-") for value in cluster.values(topic)) == 400


def test_a_run_that_could_prove_nothing_fails(cluster):
    too_large = ["--records", 2, "--record-size", "2MiB", "-p", 1]
    assert "no record was acknowledged" in cluster.klog("bench", "verify", *too_large, status=1).stderr
    assert "compacted" in cluster.klog("bench", "verify", "-c", "cleanup.policy=compact", status=2).stderr


@pytest.mark.parametrize("acks", ["1", "all"])
def test_an_isolated_leader_loses_records_only_under_acks_1(dev_cluster, acks):
    cluster = dev_cluster(3, *QUICK_FENCING)
    topic = cluster.create_topic()
    flags = ["--topic", topic, "--acks", acks, "--duration", "1h", "--rate", 500, "--json"]
    verify = cluster.klog.spawn("bench", "verify", *flags)
    wait_until(lambda: end_of(cluster, topic), "its first record")
    leader = cluster.describe(topic)["partitions"][0]["leader"]
    cluster.control("isolate", leader)
    other = ["-b", cluster.broker(leader % 3 + 1)["address"]]

    def present_leader():
        return cluster.klog("topics", "describe", topic, "--json", *other).object["partitions"][0]["leader"]

    wait_until(lambda: present_leader() not in (leader, None), "a new leader")
    cluster.control("heal")
    report = json.loads(interrupt(verify))
    if acks == "all":
        assert_sound(report)
        assert verify.returncode == 130
    else:
        assert list(findings_of(report)) == ["lost"]
        assert "was acknowledged at offset" in report["findings"]["lost"]["examples"][0]
        assert verify.returncode == 4


def test_a_cluster_survives_each_kind_of_fault_and_is_healed_after_an_interruption(dev_cluster):
    cluster = dev_cluster(3, *QUICK_FENCING, *SYNCED)
    verify = cluster.klog.spawn("bench", "verify", "--faults", "--seed", 7, "--duration", "1h", "--rate", 300)
    assert read_line(verify.stderr).endswith("--seed 7")
    awaited = {"kill", "stop", "pause", "isolate", "slow", "power-cut", "kill-all", "power-cut-all"}
    while awaited:
        awaited.discard(read_line(verify.stderr).split()[1])
    assert interrupt(verify).split()[-2:] == [b"Findings", b"none"]
    assert verify.returncode == 130
    assert_whole(cluster)


@pytest.mark.parametrize("record_size", ["100", "100KiB"])
def test_brokers_with_network_threads_lose_nothing_when_killed_and_stopped(dev_cluster, record_size):
    cluster = dev_cluster(3, "--set", "num.network.threads=2")
    threads = [name.read_text() for name in Path(f"/proc/{cluster.broker(1)['pid']}/task").glob("*/comm")]
    assert (threads.count("klog-acceptor\n"), threads.count("klog-network\n")) == (1, 2)
    flags = ["--fault-kinds", "kill,stop", "--seed", 3, "--duration", "3s", "--rate", 300, "--record-size", record_size]
    assert_sound(cluster.klog("bench", "verify", *flags, "--json").object)
    assert_whole(cluster)


def test_only_the_chosen_faults_come(dev_cluster):
    cluster = dev_cluster(3)
    flags = ["--fault-kinds", "kill", "--seed", 3, "--duration", "3s", "--rate", 500, "--json"]
    report = cluster.klog("bench", "verify", *flags).object
    assert_sound(report)
    assert (report["seed"], report["settings"]["fault_kinds"]) == (3, ["kill"])
    assert {fault["kind"] for fault in report["faults"]} == {"kill", "heal"}
    assert report["faults"][-1]["kind"] == "heal"
    assert_whole(cluster)


def test_faults_stay_within_what_all_topics_promise(dev_cluster):
    cluster = dev_cluster(1)
    synced = ["-c", "flush.messages=1"]
    for kind in ("power-cut", "power-cut-all"):
        [refusal] = cluster.klog("bench", "verify", "--fault-kinds", kind, status=2).stderr.splitlines()
        assert "klog-bench-" in refusal
        assert "pass -c flush.messages=1" in refusal
    refused = cluster.klog("bench", "verify", "--fault-kinds", "power-cut-all", *synced, status=2)
    assert "'__consumer_offsets' is not promised to survive" in refused.stderr
    assert "klog topics alter __consumer_offsets -c flush.messages=1" in refused.stderr
    flags = ["--faults", "--seed", 3, "--duration", "3s", "--rate", 100, *synced, "--json"]
    outcome = cluster.klog("bench", "verify", *flags)
    assert "power-cut-all is left out" in outcome.stderr
    assert not [kind for kind in outcome.object["settings"]["fault_kinds"] if kind.startswith("power-cut")]


def test_a_run_that_ends_before_its_first_fault_fails(dev_cluster):
    cluster = dev_cluster(1)
    outcome = cluster.klog("bench", "verify", "--faults", "--records", 1, "--producers", 1, status=1)
    assert "before any fault struck" in outcome.stderr


def test_a_run_whose_transactions_all_fail_fails_and_keeps_its_topic(dev_cluster):
    cluster = dev_cluster(1)
    cluster.control("fail", "TxnOffsetCommit", "--error", "GROUP_AUTHORIZATION_FAILED")
    stderr = cluster.klog("bench", "verify", "--records", 8, status=1).stderr
    assert "no transaction was committed" in stderr
    [kept] = [name for name in names(cluster, "topics") if name.startswith("klog-bench-")]
    assert f"'{kept}' remains" in stderr


def test_a_batch_that_fails_its_crc_is_corrupt(dev_cluster):
    cluster = dev_cluster(1)
    topic = cluster.create_topic()
    flags = ["--topic", topic, "--duration", "1h", "--rate", 100, "--no-transactions", "--json"]
    verify = cluster.klog.spawn("bench", "verify", *flags)
    wait_until(lambda: end_of(cluster, topic), "its first record")
    with min(replica_directory(cluster, 1, topic).glob("*.log")).open("r+b") as segment:
        segment.seek(100)  # In the first value.
        segment.write(b"\xff")
    report = json.loads(interrupt(verify))
    assert (verify.returncode, findings_of(report), report["complete"]) == (4, {"corrupt": 1}, False)
    assert "offset 0 fails its CRC" in report["findings"]["corrupt"]["examples"][0]


def test_a_crash_is_reported_though_the_cluster_cannot_be_healed(dev_cluster):
    cluster = dev_cluster(3, *QUICK_FENCING)
    verify = cluster.klog.spawn("bench", "verify", "--fault-kinds", "slow", "--duration", "1h", "--rate", 100, "--json")
    wait_until(lambda: any(broker["faults"] for broker in cluster.status()["brokers"]), "its first fault")
    arguments = Path(f"/proc/{cluster.broker(2)['pid']}/cmdline").read_text().split("\0")
    Path(arguments[arguments.index("--config") + 1]).write_text("node.id=none\n")
    cluster.control("kill", 2)
    stdout, stderr = verify.communicate(timeout=PATIENCE)
    report = json.loads(stdout)
    assert (verify.returncode, list(findings_of(report)), report["complete"]) == (4, ["crashed"], False)
    assert b"the checks were cut short" in stderr
    assert report["settings"]["topic"] in names(cluster, "topics")


def test_faults_need_a_whole_cluster(dev_cluster):
    cluster = dev_cluster(3)
    cluster.control("kill", 2)
    assert "broker 2 is down" in cluster.klog("bench", "verify", "--faults", status=1).stderr
    cluster.control("start", 2)
    cluster.control("slow", 3, "--by", "1ms")
    assert cluster.klog("bench", "verify", "--faults", status=1).stderr.startswith("klog: broker 3 has a fault")


def test_faults_are_refused_for_any_other_cluster_than_a_dev_cluster(klog, dev_cluster):
    dev_cluster(1, name="default")
    assert "only for a dev cluster" in klog("bench", "verify", "--faults", status=2).stderr


@pytest.mark.parametrize(
    "flags", [["--acks", 0], ["--fault-kinds", "flood"], ["--fault-kinds", ","], ["--records", 10**10], ["--seed", -1]]
)
def test_wrong_usage_is_refused_before_any_contact(klog, flags):
    assert "dev cluster" not in klog("bench", "verify", *flags, status=2).stderr
