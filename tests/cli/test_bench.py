"""klog bench, against klog and Apache Kafka."""

import json
import signal

import pytest

from harness import PATIENCE, unique, wait_until


def topic_names(cluster):
    return {topic["name"] for topic in cluster.klog("topics", "list", "--json").objects}


def assert_plausible(latency):
    assert 0 < latency["p50"] <= latency["p99"] <= latency["p999"] <= latency["max"]


@pytest.mark.parametrize("mode", ["produce", "consume", "latency"])
def test_each_mode_reports_its_records_and_removes_its_topic(cluster, mode):
    report = cluster.klog("bench", mode, "--records", 300, "--record-size", 10, "--partitions", 2, "--json").object
    assert list(report) == [
        "mode",
        "records",
        "errors",
        "duration_ms",
        "records_per_second",
        "bytes_per_second",
        "latency_us",
        "settings",
    ]
    assert (report["mode"], report["records"], report["errors"]) == (mode, 300, 0)
    assert report["records_per_second"] == pytest.approx(300_000 / report["duration_ms"], rel=0.02)
    assert report["bytes_per_second"] == pytest.approx(report["records_per_second"] * 10, rel=0.02)
    assert report["settings"]["partitions"] == 2
    if mode == "consume":
        assert set(report["latency_us"].values()) == {None}
    else:
        assert_plausible(report["latency_us"])
    assert report["settings"]["topic"] not in topic_names(cluster)


def test_a_named_topic_is_kept_with_all_that_was_counted(cluster):
    topic = unique()
    load = ["--records", 1000, "--record-size", 33, "--producers", 3, "--keys", 7, "-z", "lz4"]
    assert cluster.klog("bench", "--topic", topic, "--partitions", 2, *load, "--json").object["records"] == 1000
    records = cluster.records(topic)
    assert len(records) == 1000
    assert {len(record["value"]) for record in records} == {33}
    assert len({record["key"] for record in records}) == 7

    def read(*flags):
        return cluster.klog("bench", "consume", "--topic", topic, *flags, "--json").object["records"]

    assert (read(), read("--records", 10), read("--records", 5000)) == (1000, 10, 1000)


def test_a_rate_holds_for_the_duration(cluster):
    report = cluster.klog("bench", "--rate", 100, "--duration", "500ms", "--producers", 2, "-p", 1, "--json").object
    assert 0 < report["records"] <= 50
    assert report["duration_ms"] >= (report["records"] - 1) * 10


def test_a_stall_counts_against_every_record_that_it_delays(cluster):
    """With room for one record at a time, the producer falls far behind a schedule that wants all at once."""
    flags = ["--records", 200, "--rate", 10**9, "--record-size", "256KiB", "-X", "buffer.memory=1", "-p", 1, "-r", 1]
    report = cluster.klog("bench", *flags, "--json").object
    assert report["latency_us"]["max"] >= report["duration_ms"] * 1000 / 2


def test_text_output_is_a_table(cluster):
    headings, row = cluster.klog("bench", "--records", 10, "--acks", 0, "-p", 1).lines
    assert headings.split()[:3] == ["MODE", "RECORDS", "ERRORS"]
    assert row.split()[:3] == ["produce", "10", "0"]


def test_refused_records_are_counted_and_fail_the_run(cluster):
    outcome = cluster.klog("bench", "--records", 1, "--record-size", "2MiB", "-p", 1, "--json", status=1)
    assert (outcome.object["records"], outcome.object["errors"]) == (0, 1)
    assert outcome.error["error"] == "MESSAGE_TOO_LARGE"
    assert outcome.object["settings"]["topic"] not in topic_names(cluster)


def test_an_empty_topic_cannot_be_measured(cluster):
    assert "no records" in cluster.klog("bench", "consume", "--topic", cluster.create_topic(), status=1).stderr


def test_an_interrupted_run_reports_and_removes_its_topic(cluster):
    before = topic_names(cluster)
    bench = cluster.klog.spawn("bench", "--duration", "1h", "--rate", 100, "-p", 1, "--json")
    [topic] = wait_until(
        lambda: [name for name in topic_names(cluster) - before if name.startswith("klog-bench-")], "its topic"
    )
    wait_until(lambda: cluster.describe(topic)["partitions"][0]["end_offset"], "its first record")
    bench.send_signal(signal.SIGINT)
    stdout, _ = bench.communicate(timeout=PATIENCE)
    assert bench.returncode == 130
    assert json.loads(stdout)["errors"] == 0
    assert topic not in topic_names(cluster)


@pytest.mark.parametrize(
    "flags",
    [["--records", 0], ["--records", 1, "--duration", "1s"], ["--producers", 0], ["consume", "--rate", 5], ["verfy"]],
)
def test_wrong_usage_is_refused_before_any_contact(klog, flags):
    klog("bench", *flags, status=2)


def test_a_closed_port_is_named(klog):
    assert klog.env["KLOG_BROKERS"] in klog("bench", status=3).stderr
