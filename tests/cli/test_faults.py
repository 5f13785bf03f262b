"""The faults of `klog dev-cluster`, and its snapshots."""

import json
import os
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest
from confluent_kafka import Producer

import manual
import wire
from harness import PATIENCE, read_line, wait_until
from outsiders import require
from segments import log_bytes, replica_directory
from test_durability import Load, assert_nothing_lost, await_all, partitions
from toolbox import ROOT
from wire_producer import WireProducer

API_VERSIONS = 18
SESSION_SECONDS = 2
QUICK = ["--set", f"broker.session.timeout.ms={SESSION_SECONDS * 1000}", "--set", "broker.heartbeat.interval.ms=250"]
# Longer than every timeout by which a node is judged. Set it to 60 to see a suspended laptop.
PAUSE_SECONDS = float(os.environ.get("KLOG_TEST_PAUSE_SECONDS", SESSION_SECONDS + 2))


def faults_of(cluster):
    return [broker["faults"] for broker in cluster.status()["brokers"]]


def leader_of(cluster, topic):
    return partitions(cluster, topic)[0]["leader"]


def topics_of(cluster):
    return [topic["name"] for topic in cluster.klog("topics", "list", "--json").objects if not topic["internal"]]


def committed_by(cluster, group):
    return [each["committed"] for each in cluster.klog("groups", "describe", group, "--json").object["offsets"]]


def through(cluster, *brokers):
    """Commands that know only these brokers at first."""
    return cluster.klog.with_env(KLOG_BROKERS=",".join(cluster.broker(broker)["address"] for broker in brokers))


def await_new_leader(cluster, topic, old):
    others = through(cluster, *{1, 2, 3} - {old})

    def has_moved():
        described = others("topics", "describe", topic, "--json", "--timeout", "1s", status=None)
        return described.status == 0 and described.object["partitions"][0]["leader"] not in (old, None)

    wait_until(has_moved, "a new leader")
    return others


def round_trip(address):
    started = time.monotonic()
    with wire.request(address, API_VERSIONS, 0, b"") as response:
        response()
    return time.monotonic() - started


def process_state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def test_a_paused_broker_answers_only_after_resume(dev_cluster):
    cluster = dev_cluster(3)
    paused = cluster.control("pause", 2, "--json").object
    assert (paused["id"], paused["state"], paused["faults"]) == (2, "running", ["pause"])
    assert process_state(paused["pid"]) == "T"
    assert "pause" in cluster.control("status").text
    again = cluster.control("pause", 2)
    assert (again.lines, "already paused" in again.stderr) == ([], True)

    with wire.request(paused["address"], API_VERSIONS, 0, b"") as response:
        assert cluster.control("resume", "--all").lines == ["2"]
        assert response()
    assert faults_of(cluster) == [[], [], []]


def test_a_pause_of_all_nodes_causes_no_election(dev_cluster):
    cluster = dev_cluster(3, *QUICK, "--topic", "orders:3")

    def roles():
        quorum = cluster.klog("cluster", "quorum", "--json").object
        led = [(each["leader"], each["leader_epoch"], each["isr"]) for each in partitions(cluster, "orders")]
        return quorum["leader"], quorum["leader_epoch"], led

    before = roles()
    assert cluster.control("pause", "--all").lines == ["1", "2", "3"]
    assert cluster.status()["controller"] is None
    time.sleep(PAUSE_SECONDS)  # The fault itself.
    assert cluster.control("resume", "--all").lines == ["1", "2", "3"]
    cluster.klog("produce", "orders", "--partitioner", "round-robin", input="a\nb\nc\n")
    assert roles() == before


@pytest.mark.parametrize("verb", ["pause", "isolate"])
def test_a_silent_leader_is_replaced_and_is_in_sync_when_heal_returns(dev_cluster, verb):
    cluster = dev_cluster(3, *QUICK, "--topic", "orders")
    cluster.klog("produce", "orders", input="before\n")
    [old] = map(int, cluster.control(verb, "--leader-of", "orders").lines)
    await_new_leader(cluster, "orders", old)("produce", "orders", input="during\n")

    healed = cluster.control("heal")
    assert (healed.lines, healed.stderr) == ([str(old)], "")
    assert sorted(partitions(cluster, "orders")[0]["isr"]) == [1, 2, 3]
    assert cluster.values("orders") == ["before", "during"]
    assert cluster.control("heal").lines == []


def test_an_isolated_leader_takes_acks_1_records_and_they_are_lost(dev_cluster):
    cluster = dev_cluster(3, "--set", "broker.session.timeout.ms=6000", "--topic", "orders")
    producer = Producer({"bootstrap.servers": cluster.bootstrap, "acks": 1})

    def send(value):
        errors = []
        producer.produce("orders", value, on_delivery=lambda error, _: errors.append(error))
        producer.flush(PATIENCE)
        assert errors == [None]

    send("kept")
    wait_until(lambda: cluster.values("orders"), "replication")
    [old] = map(int, cluster.control("isolate", "--leader-of", "orders").lines)
    send("lost")
    await_new_leader(cluster, "orders", old)("produce", "orders", input="after\n")
    cluster.control("heal", old)
    assert cluster.values("orders") == ["kept", "after"]


def test_librdkafka_gets_away_from_an_isolated_broker(dev_cluster):
    cluster = dev_cluster(3, *QUICK, "--topic", "orders")
    isolated = cluster.control("isolate", "--leader-of", "orders", "--json").object
    settings = {"bootstrap.servers": isolated["address"], "socket.timeout.ms": 2000, "request.timeout.ms": 1000}
    assert deliver(cluster, ["orders"], **settings) == [None]


def test_slow_delays_clients_and_replication(dev_cluster):
    cluster = dev_cluster(3, "--topic", "orders")
    follower = leader_of(cluster, "orders") % 3 + 1
    slow = cluster.control("slow", follower, "--by", "300ms", "--json").object
    assert (slow["faults"], slow["slow_ms"]) == (["slow"], 300)
    assert "slow by 300ms" in cluster.control("status").text
    assert round_trip(slow["address"]) >= 0.3

    started = time.monotonic()
    cluster.klog("produce", "orders", input="a\n")
    assert time.monotonic() - started >= 0.3

    cluster.control("slow", follower, "--by", "1h")
    with wire.request(slow["address"], API_VERSIONS, 0, b"") as response:
        assert cluster.control("heal", follower).lines == [str(follower)]
        assert response()


def test_a_slow_leader_serves_large_fetches_whole(dev_cluster):
    cluster = dev_cluster(1, "--topic", "orders")
    values = [f"{number:01000}" for number in range(3000)]
    cluster.control("slow", 1, "--by", "10ms")
    cluster.klog("produce", "orders", input="\n".join(values))
    assert cluster.values("orders") == values


@pytest.mark.parametrize("fault", [["pause"], ["isolate"], ["slow", "--by", "1m"]], ids=lambda words: words[0])
def test_the_other_verbs_cope_with_a_broken_broker(dev_cluster, fault):
    cluster = dev_cluster(3, *QUICK, "--topic", "orders")
    cluster.klog("produce", "orders", input="a\n")
    victim = cluster.status()["controller"] % 3 + 1

    cluster.control(*fault, victim)
    assert f"broker {victim} is" in cluster.control("up", "-d").stderr
    assert cluster.control("start", victim).lines == []
    stopped = cluster.control("stop", victim, "--json").object
    assert (stopped["state"], stopped["faults"]) == ("stopped", [])
    assert "is down" in cluster.control(*fault, victim, status=1).stderr
    cluster.control("start", victim)

    cluster.control(*fault, victim)
    cluster.control("kill", victim)
    assert cluster.control("start", victim).stderr == ""
    assert faults_of(cluster) == [[], [], []]

    cluster.control(*fault, "--all")
    cluster.control("down")
    assert all((Path(cluster.control("list", "--json").object["dir"]) / f"{n}/data/clean-stop").exists() for n in "123")
    cluster.control("up", "-d")
    assert cluster.values("orders") == ["a"]


def test_a_fault_is_refused_for_a_named_broker_that_is_down(dev_cluster):
    cluster = dev_cluster(3)
    cluster.control("stop", 3)
    faults = [["isolate"], ["slow", "--by", "10ms"], ["pause"]]
    for fault in faults:
        assert "broker 3 is down" in cluster.control(*fault, 2, 3, status=1).stderr
    assert faults_of(cluster) == [[], [], []]
    for fault in faults:
        assert cluster.control(*fault, "--all").lines == ["1", "2"]


def test_heal_warns_of_each_broker_that_stays_down(dev_cluster):
    cluster = dev_cluster(3)
    cluster.control("power-cut", "--all")
    warnings = [cluster.control("heal", broker).stderr for broker in (1, 2, 3)]
    assert "broker 3 stays down" in warnings[2]
    assert cluster.control("heal").stderr == "".join(warnings)


def test_run_leaves_nothing_of_a_broken_cluster(klog, tmp_path):
    script = "for verb in 'snapshot save s' 'pause 1' 'isolate 2' 'status --json'; do klog dev-cluster $verb; done"
    ran = klog("dev-cluster", "run", "--", "sh", "-ec", script, env={"TMPDIR": tmp_path})
    brokers = json.loads(ran.lines[-1])["brokers"]
    assert [broker["faults"] for broker in brokers] == [["pause"], ["isolate"], []]
    assert not any(Path(f"/proc/{broker['pid']}").exists() for broker in brokers)
    assert list(tmp_path.iterdir()) == []


def test_a_broker_that_no_supervisor_started_has_no_faults(dev_cluster, klog, tmp_path):
    cluster = dev_cluster(1)
    cluster.control("fail", "Metadata", "--drop-response")
    home = klog.home / "dev-clusters" / cluster.name
    plain = klog.spawn("broker", "--dir", tmp_path / "data", "--port", 0, "--json", env={"KLOG_SUPERVISOR": home})
    klog("topics", "list", "-b", json.loads(read_line(plain.stdout))["addresses"][0])
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


@pytest.mark.parametrize("crashes_first", [False, True])
def test_a_power_cut_discards_what_was_not_synced(dev_cluster, crashes_first):
    cluster = dev_cluster(3)
    synced, unsynced = cluster.create_topic(1, "-c", "flush.messages=1"), cluster.create_topic()
    for topic in (synced, unsynced):
        cluster.klog("produce", topic, input="a\nb\n")
    if crashes_first:
        cluster.control("kill", "--all")

    cut = cluster.control("power-cut", "--all", "--json").objects
    assert [(broker["state"], broker["faults"]) for broker in cut] == [("killed", ["power-cut"])] * 3
    assert [log_bytes(replica_directory(cluster, broker, unsynced)) for broker in (1, 2, 3)] == [b""] * 3
    assert cluster.control("power-cut", "--all").lines == []
    cluster.control("start", "--all")
    assert (cluster.values(synced), cluster.values(unsynced)) == (["a", "b"], [])
    cluster.klog("produce", unsynced, input="c\n")
    assert cluster.values(unsynced) == ["c"]


def test_with_flush_messages_1_cutting_all_power_loses_nothing(dev_cluster):
    cluster = dev_cluster(3)
    topic = cluster.create_topic(3, "-c", "flush.messages=1", "-c", "segment.bytes=1048576")
    load = Load(cluster, topic)
    for _ in range(5):
        load.await_progress()
        cluster.control("power-cut", "--all")
        cluster.control("start", "--all")
    assert_nothing_lost(cluster, topic, load)


def test_cutting_the_power_of_one_broker_at_a_time_loses_nothing(dev_cluster):
    cluster = dev_cluster(3)
    topic = cluster.create_topic(3)
    load = Load(cluster, topic)
    for broker in (1, 2, 3):
        load.await_progress()
        cluster.control("power-cut", broker)
        load.await_progress()
        cluster.control("start", broker)
        await_all(cluster, topic, lambda partition: len(partition["isr"]) == 3, "a full ISR")
    assert_nothing_lost(cluster, topic, load)


def test_a_deleted_topic_frees_its_space(dev_cluster):
    cluster = dev_cluster(1)
    topic = cluster.create_topic()
    cluster.klog("produce", topic, input="a\n")
    cluster.klog("topics", "delete", topic)
    folder = cluster.status()["dir"]
    find = ["find", folder, "-name", "*.log", "-path", "*/unsynced/*", "-o", "-name", f"{topic}-0", "-o", "-name"]
    wait_until(lambda: not subprocess.run([*find, "*delete*"], capture_output=True, check=False).stdout, "deletion")


def deliver(cluster, topics, **settings):
    """Sends one record to each topic in one go, and gives the name of each one's error."""
    producer = Producer({"bootstrap.servers": cluster.bootstrap, "linger.ms": 100, **settings})
    errors = {}
    for topic in topics:
        producer.produce(topic, "v", on_delivery=lambda error, sent: errors.update({sent.topic(): error}))
    producer.flush(PATIENCE)
    return [errors[topic] and errors[topic].name() for topic in topics]


def test_fail_refuses_one_topic_until_heal_even_across_a_restart(dev_cluster):
    cluster = dev_cluster(1, "--topic", "orders", "--topic", "other")
    assert cluster.control("fail", "produce", "--topic", "orders", "--error", "policy-violation").lines == ["1"]
    assert cluster.status()["failures"] == [
        {
            "request": "Produce",
            "topic": "orders",
            "error": "POLICY_VIOLATION",
            "drop_response": False,
            "remaining": None,
            "brokers": [1],
        }
    ]
    assert "POLICY_VIOLATION" in cluster.control("status").text
    cluster.control("restart", 1)
    assert deliver(cluster, ["orders", "other"]) == ["POLICY_VIOLATION", None]
    assert (cluster.values("orders"), cluster.values("other")) == ([], ["v"])
    assert cluster.control("heal").lines == ["1"]
    assert deliver(cluster, ["orders"]) == [None]


def test_fail_warns_of_a_topic_or_an_error_that_is_not_known(dev_cluster):
    cluster = dev_cluster(1, "--topic", "orders")
    assert cluster.control("fail", "Produce", "--topic", "orders", "--error", 3).stderr == ""
    assert "no topic 'nope'" in cluster.control("fail", "Produce", "--topic", "nope", "--error", 3).stderr
    assert "9999 is not an error" in cluster.control("fail", "Produce", "--error", 9999).stderr
    assert (len(cluster.status()["failures"]), topics_of(cluster)) == (3, ["orders"])


def test_an_error_that_fail_asked_for_points_to_heal(dev_cluster):
    cluster = dev_cluster(1, "--topic", "orders")
    cluster.control("fail", "Produce", "--error", "TOPIC_AUTHORIZATION_FAILED")
    stderr = cluster.klog("produce", "orders", input="a\n", status=1).stderr
    assert "klog dev-cluster heal" in stderr
    assert "ACL" not in stderr


def test_the_count_of_fail_is_for_the_whole_cluster(dev_cluster):
    cluster = dev_cluster(3)
    cluster.control("fail", "ApiVersions", "--error", 42, "--count", 2)
    assert cluster.status()["failures"][0]["remaining"] == 2

    def error_from(broker):
        with wire.request(cluster.broker(broker)["address"], API_VERSIONS, 0, b"") as response:
            return struct.unpack_from(">h", response())[0]

    assert [error_from(broker) for broker in (1, 2, 3, 1, 2)] == [42, 42, 0, 0, 0]
    assert (cluster.status()["failures"], faults_of(cluster)) == ([], [[], [], []])


@pytest.mark.parametrize(("idempotent", "copies"), [(False, 2), (True, 1)])
def test_a_dropped_response_has_a_record_written_twice_unless_the_producer_is_idempotent(
    dev_cluster, idempotent, copies
):
    cluster = dev_cluster(3, "--topic", "orders")
    cluster.control("fail", "Produce", "--drop-response", "--count", 1)
    assert deliver(cluster, ["orders"], **{"enable.idempotence": idempotent}) == [None]
    assert cluster.values("orders") == ["v"] * copies


def test_batches_in_flight_do_not_overtake_one_that_fail_refused(dev_cluster):
    cluster = dev_cluster(1, "--topic", "orders")
    cluster.control("fail", "Produce", "--error", "NOT_ENOUGH_REPLICAS", "--count", 1)
    values = [f"{number:0100}" for number in range(2000)]
    cluster.klog("produce", "orders", "--batch-size", "4KiB", input="\n".join(values))
    assert cluster.values("orders") == values


def test_commands_find_the_error_of_each_request_and_it_has_no_effect(dev_cluster):
    cluster = dev_cluster(1, "--topic", "orders")
    cluster.klog("produce", "orders", input="a\nb\n")
    cluster.klog("consume", "orders", "-g", "billing", "-n", 1)
    before = cluster.describe("orders")
    for request, by_topic, command in [
        ("Produce", True, "produce orders"),
        ("Fetch", True, "consume orders -e"),
        ("ListOffsets", True, "consume orders -e"),
        ("Metadata", True, "produce orders"),
        ("InitProducerId", False, "produce orders"),
        ("FindCoordinator", False, "groups describe billing"),
        ("OffsetFetch", False, "groups describe billing"),
        ("OffsetCommit", True, "groups reset billing --topic orders --to end --execute"),
        ("OffsetDelete", True, "groups delete-offsets billing --topic orders"),
        ("ListGroups", False, "groups list"),
        ("DeleteGroups", False, "groups delete billing"),
        ("CreateTopics", False, "topics create other"),
        ("DeleteTopics", True, "topics delete orders"),
        ("CreatePartitions", True, "topics alter orders -p 2"),
        ("DeleteRecords", True, "topics trim orders --before 1"),
        ("DescribeConfigs", True, "topics describe orders"),
        ("IncrementalAlterConfigs", True, "topics alter orders -c retention.ms=1"),
        ("ListTransactions", False, "txns list"),
        ("DescribeTransactions", False, "txns describe any"),
        ("DescribeQuorum", False, "cluster quorum"),
    ]:
        for topic in [[], ["--topic", "orders"]][: 1 + by_topic]:
            cluster.control("fail", request, *topic, "--error", "POLICY_VIOLATION")
            failed = cluster.klog(*command.split(), "--output", "json", input="c\n", status=1)
            assert failed.error["error"] == "POLICY_VIOLATION", (request, topic)
            cluster.control("heal")
    assert (cluster.describe("orders"), committed_by(cluster, "billing")) == (before, [1])
    assert topics_of(cluster) == ["orders"]


def test_another_codec_finds_the_errors_of_a_transaction_in_old_and_new_versions(dev_cluster):
    cluster = dev_cluster(1, "--topic", "orders")
    producer = WireProducer(cluster.bootstrap, "orders")
    assert producer.init() == "NONE"
    for request, versions, send in [
        ("InitProducerId", (0, 5), producer.init),
        ("AddPartitionsToTxn", (0, 3), producer.add_partitions),
        ("AddOffsetsToTxn", (0, 4), producer.add_offsets),
        ("Produce", (3, 13), producer.produce),
        ("TxnOffsetCommit", (0, 6), producer.commit_offset),
        ("OffsetFetch", (1, 7, 8), lambda version: producer.fetch_offset(version, require_stable=False)[0]),
        ("EndTxn", (0, 5), lambda version: producer.end(version, commit=True)),
    ]:
        cluster.control("fail", request, "--error", "PRODUCER_FENCED", "--count", len(versions))
        assert [send(version) for version in versions] == ["PRODUCER_FENCED"] * len(versions), request
    assert producer.state() == "Empty"


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("slow 1", "--by 200ms"),
        ("slow 1 --by 0", "heal"),
        ("pause", "give an id"),
        ("fail Produce", "--drop-response"),
        ("fail Produse --drop-response", "did you mean Produce"),
        ("fail Produce --error NOT_ENOUGH_REPLICA", "did you mean NOT_ENOUGH_REPLICAS"),
        ("fail Produce --error NONE", "not an error"),
        ("fail Produce --error 7 --drop-response", "--drop-response"),
        ("fail Produce --error 7 --count 0", "--count"),
        ("fail Heartbeat --topic orders --error 7", "drop --topic"),
    ],
)
def test_wrong_usage_names_the_way_out(klog, words, hint):
    assert hint in klog("dev-cluster", *words.split(), status=2).stderr


def test_a_snapshot_brings_back_topics_records_offsets_and_transactions(dev_cluster):
    cluster = dev_cluster(3, "--topic", "orders")
    cluster.klog("produce", "orders", input="a\nb\n")
    cluster.klog("consume", "orders", "-g", "billing", "-n", 1)
    producer = WireProducer(cluster.bootstrap, "orders")
    assert (producer.init(timeout_ms=600_000), producer.produce(12, "pending")) == ("NONE", "NONE")
    before = cluster.status()
    cluster.control("snapshot", "save", "seeded")
    assert cluster.status() == before

    for commit in (False, True):
        assert producer.but().end(5, commit=commit) == "NONE"
        assert cluster.values("orders") == ["a", "b"] + ["pending"] * commit
        cluster.klog("consume", "orders", "-g", "billing", "-e")
        cluster.klog("topics", "delete", "orders")
        cluster.create_topic()
        cluster.control("fail", "Fetch", "--drop-response")
        cluster.control("pause", 1)
        cluster.control("power-cut", 2)

        assert cluster.control("snapshot", "restore", "seeded").stderr == "Restored snapshot 'seeded'.\n"
        assert (cluster.status()["bootstrap"], faults_of(cluster)) == (before["bootstrap"], [[], [], []])
        assert topics_of(cluster) == ["orders"]
        assert cluster.values("orders", "--read-uncommitted") == ["a", "b", "pending"]
        assert committed_by(cluster, "billing") == [1]
        assert producer.state() == "Ongoing"


def test_a_snapshot_taken_under_load_holds_all_that_was_acknowledged_before(dev_cluster):
    cluster = dev_cluster(3)
    topic = cluster.create_topic(3)
    load = Load(cluster, topic)
    load.await_progress()
    acknowledged = {value for _, _, value in load.acknowledged[:]}
    cluster.control("snapshot", "save", "busy")
    assert_nothing_lost(cluster, topic, load)
    cluster.control("snapshot", "restore", "busy")
    assert acknowledged <= set(map(int, cluster.values(topic))) < set(range(load.sent))


def test_any_text_names_a_snapshot_and_a_wipe_deletes_them(dev_cluster):
    cluster = dev_cluster(1)
    directory = Path(cluster.status()["dir"])
    names = ["../../up", "..", "a/b", "avant l'été", "two\nlines", "x" * 255, "Case", "case"]
    for name in [*names, names[0]]:
        assert cluster.control("snapshot", "save", name, "--json").object["name"] == name
    listed = cluster.control("snapshot", "list", "--json").objects
    assert [snapshot["name"] for snapshot in listed] == [*names[1:], names[0]]
    assert {Path(each["dir"]) for each in listed} == set((directory / "dev-cluster.snapshots").glob("*/"))
    assert len(cluster.control("snapshot", "list").lines) == len(names) + 1
    cluster.control("snapshot", "restore", "a/b")

    for name in ("", "x" * 256):
        cluster.control("snapshot", "save", name, status=2)
    before = cluster.status()
    assert "snapshot list" in cluster.control("snapshot", "restore", "missing", status=1).stderr
    assert cluster.status() == before
    cluster.control("down", "--wipe")
    assert not directory.exists()
    assert "no dev cluster" in cluster.control("snapshot", "list", status=1).stderr


def test_snapshots_work_while_the_cluster_is_down(dev_cluster):
    cluster = dev_cluster(3, "--topic", "orders")
    for value in "ab":
        cluster.klog("produce", "orders", input=value)
        cluster.control("down")
        cluster.control("snapshot", "save" if value == "a" else "restore", "first")
        cluster.control("up", "-d")
        assert cluster.values("orders") == ["a"]


def test_an_interrupted_snapshot_restore_leaves_the_brokers_running(dev_cluster):
    cluster = dev_cluster(3)
    cluster.control("snapshot", "save", "first")
    process = Path(f"/proc/{cluster.broker(1)['pid']}")
    restore = cluster.klog.spawn("dev-cluster", "snapshot", "restore", "first")
    while process.exists() and restore.poll() is None:  # No pause, as the brokers are down for milliseconds.
        pass
    restore.send_signal(signal.SIGINT)
    assert restore.wait(PATIENCE) in (0, -signal.SIGINT)
    assert [broker["state"] for broker in cluster.status()["brokers"]] == ["running"] * 3


def test_snapshot_verbs_can_be_interrupted_while_they_wait_for_the_cluster(dev_cluster):
    cluster = dev_cluster(1)
    cluster.control("snapshot", "save", "first")
    before = cluster.broker(1)
    # On another port, the broker is never found ready.
    settings = Path(before["dir"]).parent / "server.properties"
    settings.write_text(settings.read_text().replace(before["address"], "127.0.0.1:0"))
    log = settings.with_name("broker.log")

    def interrupt(words, condition):
        command = cluster.klog.spawn("dev-cluster", "snapshot", *words)
        wait_until(condition, "the wait for the cluster")
        command.send_signal(signal.SIGINT)
        assert command.wait(PATIENCE / 4) == -signal.SIGINT

    interrupt(["restore", "first"], lambda: log.read_text().count("is ready on") == 2)
    interrupt(["save", "second"], lambda: "second" in cluster.control("snapshot", "list").text)
    after = cluster.broker(1)
    assert (after["state"], after["faults"]) == ("running", [])


def test_a_snapshot_save_that_fails_changes_nothing(dev_cluster):
    cluster = dev_cluster(3)
    saved = cluster.control("snapshot", "save", "first", "--json").object
    cluster.control("pause", 3)
    before = faults_of(cluster)
    os.mkfifo(Path(cluster.broker(2)["dir"]) / "not-a-file")
    assert "cannot copy" in cluster.control("snapshot", "save", "first", status=1).stderr
    assert faults_of(cluster) == before
    assert cluster.control("snapshot", "list", "--json").objects == [saved]
    assert list(Path(saved["dir"]).parent.glob("*/")) == [Path(saved["dir"])]


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF


@pytest.mark.parametrize("later", ["heading", "body"])
def test_a_snapshot_of_a_later_release_is_left_alone(dev_cluster, later):
    cluster = dev_cluster(1)
    file = Path(cluster.control("snapshot", "save", "first", "--json").object["dir"]) / "snapshot"
    heading, _, rest = file.read_bytes().partition(b"\n")
    heading, body = (heading + b"0", rest[4:]) if later == "heading" else (heading, rest[4:] + b"more")
    content = heading + b"\n" + struct.pack(">I", crc32c(body)) + body
    file.write_bytes(content)
    cluster.control("snapshot", "save", "first")
    assert file.read_bytes() == content
    assert "later release" in cluster.control("snapshot", "list").stderr


def test_the_junit_example_of_the_manual_passes(klog, tmp_path):
    require("mvn", "javac")
    page = "docs/faults.md"
    for step in manual.examples(page, (ROOT / page).read_text()):
        if step.command.endswith((">pom.xml", ".java")):
            subprocess.run(["bash", "-c", step.command], cwd=tmp_path, check=True)
    (sources := tmp_path / "src/test/java").mkdir(parents=True)
    (tmp_path / "FaultsTest.java").rename(sources / "FaultsTest.java")
    ours = {name: value for name, value in os.environ.items() if name.startswith(("JAVA_", "MAVEN_"))}
    command = ["dev-cluster", "run", "--topic", "orders", "--", "mvn", "--batch-mode", "test"]
    ran = klog(*command, cwd=tmp_path, env=ours, timeout=10 * PATIENCE, status=None)
    assert "Tests run: 2, Failures: 0, Errors: 0" in ran.text, ran.text[-4000:] + ran.stderr[-2000:]


def test_a_slow_broker_is_described_in_the_end(dev_cluster):
    cluster = dev_cluster(1, "--topic", "orders")
    cluster.control("slow", 1, "--by", "1600ms")
    assert cluster.klog("topics", "describe", "orders", "--json", "--timeout", "1m").object["name"] == "orders"
