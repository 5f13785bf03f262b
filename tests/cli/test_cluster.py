"""klog cluster describe, quorum, health and doctor."""

import json
import shutil
import socket

import pytest

from harness import PATIENCE, read_line, unique, wait_until


def problems(cluster, *flags):
    outcome = cluster.klog("cluster", "health", "--json", *flags, status=None)
    assert outcome.status == (0 if outcome.object["healthy"] else 4)
    assert outcome.object["healthy"] == (not outcome.object["problems"])
    return outcome.object["problems"]


def of_kind(kind, found):
    """Other tests make topics on a shared cluster, so it can have passing problems of other kinds."""
    return [problem for problem in found if problem["kind"] == kind]


def lone_broker(klog, directory, advertised):
    """Gives the address that it really listens on."""
    listener = f"advertised.listeners=PLAINTEXT://{advertised}"
    broker = klog.spawn("broker", "--dir", directory, "--port", 0, "--set", listener, "--json")
    return json.loads(read_line(broker.stdout))["addresses"][0]


def test_describe_shows_each_broker_with_its_disk(cluster):
    cluster.klog("produce", cluster.create_topic(), input="x" * 5000)
    described = cluster.klog("cluster", "describe", "--json").object
    assert list(described) == ["id", "controller", "topic_count", "partition_count", "brokers"]
    brokers = described["brokers"]
    assert {broker["address"] for broker in brokers} == set(cluster.bootstrap.split(","))
    assert described["controller"] in [broker["id"] for broker in brokers]
    assert 0 < sum(broker["leader_count"] for broker in brokers) <= described["partition_count"]
    directories = [directory for broker in brokers for directory in broker["log_dirs"]]
    assert sum(directory["log_bytes"] for directory in directories) > 5000
    for directory in directories:
        assert 0 < directory["free_bytes"] <= directory["total_bytes"] == shutil.disk_usage(directory["path"]).total

    text = cluster.klog("cluster", "describe").text
    assert described["id"] in text
    assert brokers[0]["address"] in text


def test_quorum_shows_the_leader_among_the_voters(cluster):
    quorum = cluster.klog("cluster", "quorum", "--json").object
    assert len(quorum["voters"]) == len(cluster.bootstrap.split(","))
    [leader] = [voter for voter in quorum["voters"] if voter["id"] == quorum["leader"]]
    assert leader["end_offset"] >= quorum["high_watermark"] > 0
    assert leader["lag"] == 0
    assert [str(quorum["leader"]), "leader"] in [line.split()[:2] for line in cluster.klog("cluster", "quorum").lines]


def test_health_checks_the_lag_of_groups(cluster):
    topic, group = cluster.create_topic(), unique("g")
    cluster.klog("produce", topic, input="a\nb\nc\n")
    cluster.klog("groups", "reset", group, "--topic", topic, "--to", 1, "--execute")
    assert problems(cluster, "--group", group, "--max-lag", 2, "--wait", "1m") == []
    [late] = of_kind("lag", problems(cluster, "--group", group, "--max-lag", 1))
    assert (late["group"], late["lag"]) == (group, 2)
    [unknown] = of_kind("unknown_lag", problems(cluster, "--group", group + "x", "--max-lag", 1))
    assert f"did you mean '{group}'?" in unknown["message"]


def test_health_checks_free_space(cluster):
    assert cluster.klog("cluster", "health", "--min-free", "1KiB", "--wait", "1m").stdout == b""
    for limit in ("1000TB", "100%"):
        low = of_kind("low_disk", problems(cluster, "--min-free", limit))
        assert len({problem["broker"] for problem in low}) == len(cluster.bootstrap.split(","))
        assert all(problem["free_bytes"] > 0 for problem in low)
    assert "low_disk: " in cluster.klog("cluster", "health", "--min-free", "100%", status=4).text


def test_health_follows_a_cluster_through_failures_and_waits_for_its_recovery(dev_cluster):
    cluster = dev_cluster(3, "--topic", "safe:1:3", "--topic", "frail:1:1")
    cluster.klog("produce", "safe", input="a\n")
    cluster.klog("groups", "reset", "slow", "--topic", "safe", "--to", "start", "--execute")
    assert [problem["group"] for problem in problems(cluster, "--max-lag", 0)] == ["slow"]

    lost = int(cluster.control("kill", "--leader-of", "frail").text)

    def summary():
        return {(each["kind"], each.get("topic", each.get("broker"))) for each in problems(cluster)}

    expected = {("broker_down", lost), ("offline", "frail")}
    expected |= {("under_replicated", topic) for topic in ("safe", "__consumer_offsets", "__transaction_state")}
    wait_until(lambda: summary() == expected, "the loss to show")
    brokers = cluster.klog("cluster", "describe", "--json").object["brokers"]
    assert [broker["id"] for broker in brokers if not broker["live"]] == [lost]
    cluster.klog("cluster", "health", "--wait", "100ms", status=4)

    second = next(broker["id"] for broker in brokers if broker["live"])
    cluster.control("kill", second)
    found = problems(cluster, "--timeout", "1s")
    assert of_kind("no_controller", found)
    assert [problem["broker"] for problem in of_kind("broker_unreachable", found)] == [second]

    cluster.control("kill", "--all")
    cluster.klog("cluster", "health", status=3)
    waiting = cluster.klog.spawn("cluster", "health", "--wait", "2m")
    cluster.control("start", "--all")
    assert waiting.wait(PATIENCE) == 0


@pytest.mark.parametrize(
    ("flags", "complaint"), [("--group g", "--max-lag"), ("--min-free 120%", "0% to 100%"), ("--wait 5", "--wait")]
)
def test_health_refuses_limits_that_make_no_sense(klog, flags, complaint):
    assert complaint in klog("cluster", "health", *flags.split(), status=2).stderr


def test_doctor_tries_every_address(klog, cluster):
    addresses = cluster.bootstrap.split(",")
    found = klog("cluster", "doctor", "-b", addresses[0], "--json").object
    assert (found["healthy"], found["source"]) == (True, "-b")
    assert {each["address"] for each in found["addresses"] if each["broker"] is not None} == set(addresses)
    assert all(each["ok"] and each["latency_us"] > 0 for each in found["addresses"])

    closed = klog.env["KLOG_BROKERS"]
    [problem] = klog("cluster", "doctor", "-b", f"{closed},{addresses[0]}", "--json", status=4).object["problems"]
    assert problem["kind"] == "bootstrap_unreachable"
    assert closed in problem["message"]
    assert "KLOG_BROKERS" in klog("cluster", "doctor", status=3).stderr


def test_doctor_names_an_advertised_address_that_is_closed(klog, tmp_path):
    closed = klog.env["KLOG_BROKERS"]
    text = klog("cluster", "doctor", "-b", lone_broker(klog, tmp_path, closed), status=4).text
    assert f"advertises {closed}" in text
    assert "connection refused" in text
    assert "advertised.listeners" in text


def test_doctor_and_health_give_up_on_an_advertised_address_that_is_silent(klog, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        real = lone_broker(klog, tmp_path, f"127.0.0.1:{silent.getsockname()[1]}")
        for verb, kind in (("doctor", "advertised_unreachable"), ("health", "broker_unreachable")):
            [problem] = klog("cluster", verb, "-b", real, "--timeout", "1s", "--json", status=4).object["problems"]
            assert problem["kind"] == kind
            assert "no answer" in problem["message"]


def test_doctor_notices_an_address_that_leads_to_another_cluster(klog, cluster, tmp_path):
    real = lone_broker(klog, tmp_path, cluster.bootstrap.split(",")[0])
    [problem] = klog("cluster", "doctor", "-b", real, "--json", status=4).object["problems"]
    assert problem["kind"] == "other_cluster"


def test_doctor_notices_brokers_that_advertise_the_same_address(dev_cluster):
    cluster = dev_cluster(3)
    first, _, third = cluster.status()["brokers"]
    cluster.control("stop", 3)
    settings = f"{cluster.status()['dir']}/3/server.properties"
    listener = f"advertised.listeners=PLAINTEXT://{first['address']}"
    impostor = cluster.klog.spawn("broker", "--config", settings, "--set", listener, "--json")
    read_line(impostor.stdout)
    found = cluster.klog("cluster", "doctor", "-b", third["address"], "--json", status=4).object["problems"]
    assert [(problem["kind"], problem["broker"]) for problem in found] == [("shared_address", 1), ("shared_address", 3)]
