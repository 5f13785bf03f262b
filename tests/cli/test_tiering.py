"""Tiered storage on real brokers: in a dev cluster's own directory, and on an S3 server that checks signatures."""

import time
from pathlib import Path

import pytest

from harness import unique, wait_until
from segments import dump, of_type
from tiers import PROMPT, TIERED, await_tiering, flags_for

SMALL = (*TIERED, "-c", "segment.bytes=20000", "-c", "local.retention.bytes=1")
LINES = [f"{number:0200}" for number in range(2000)]


def fill(cluster, *flags):
    topic = cluster.create_topic(1, *SMALL, *flags)
    cluster.klog("produce", topic, "-X", "batch.size=4000", input="\n".join(LINES))
    return topic


def remote_files(cluster, pattern="*.*"):
    return sorted(Path(cluster.broker(1)["dir"]).parents[1].glob(f"dev-cluster.remote/v1/*/*/*/{pattern}"))


def upload_problems(cluster):
    problems = cluster.klog("cluster", "health", "--json", status=None).object["problems"]
    return [problem for problem in problems if problem["kind"] == "uploads_behind"]


def test_a_dev_cluster_tiers_with_no_setup_and_leaves_nothing_behind(dev_cluster):
    cluster = dev_cluster(3, *PROMPT)
    topic = fill(cluster)
    described = await_tiering(cluster, topic)
    assert described["start_offset"] == 0
    assert described["remote_bytes"] == sum(file.stat().st_size for file in remote_files(cluster, "*.log"))
    assert described["local_bytes"] <= 20000
    assert cluster.values(topic) == LINES
    table = cluster.klog("topics", "describe", topic).lines
    assert table[-2].split()[-3:] == ["LOCAL-START", "LOCAL", "REMOTE"]
    assert str(described["local_start_offset"]) in table[-1].split()
    first = dump(cluster.klog, remote_files(cluster, "*.log")[0], "--records")
    assert of_type("record", first)[0]["value"] == LINES[0]

    before = len(remote_files(cluster))
    cluster.klog("topics", "trim", topic, "--before", 1000)
    wait_until(lambda: len(remote_files(cluster)) < before * 0.6, "the trimmed objects to go")
    assert cluster.values(topic) == LINES[1000:]
    cluster.klog("topics", "delete", topic, "--yes")
    wait_until(lambda: not remote_files(cluster), "the topic's objects to go")
    directory = Path(cluster.broker(1)["dir"]).parents[1]
    cluster.control("down", "--wipe")
    assert not directory.exists()


def test_a_snapshot_holds_the_remote_records_too(dev_cluster):
    cluster = dev_cluster(1, *PROMPT)
    topic = fill(cluster)
    await_tiering(cluster, topic)
    cluster.control("snapshot", "save", "full")
    cluster.klog("topics", "delete", topic, "--yes")
    wait_until(lambda: not remote_files(cluster), "the topic's objects to go")
    cluster.control("snapshot", "restore", "full")
    assert cluster.values(topic) == LINES


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        (["cleanup.policy=compact"], "compacted and tiered"),
        (["cleanup.policy=compact,delete"], "compacted and tiered"),
        (["retention.ms=1000", "local.retention.ms=2000"], "local.retention.ms"),
        (["retention.bytes=1000", "local.retention.bytes=-1"], "local.retention.bytes"),
    ],
)
def test_settings_that_contradict_tiering_are_refused(shared_cluster, settings, named):
    flags = [word for setting in settings for word in ("-c", setting)]
    assert named in shared_cluster.klog("topics", "create", unique(), *TIERED, *flags, status=1).stderr


def test_a_cluster_without_a_store_refuses_a_tiered_topic(dev_cluster):
    cluster = dev_cluster(1, "--set", "remote.storage.url=")
    assert "remote.storage.url" in cluster.klog("topics", "create", "t", *TIERED, status=1).stderr


@pytest.mark.parametrize(
    ("url", "named"), [("gs://bucket", "remote.storage.url"), ("s3://bucket/klog", "AWS_ACCESS_KEY_ID")]
)
def test_a_store_that_cannot_be_opened_stops_the_start(klog, url, named):
    flags = ("--set", f"remote.storage.url={url}", "--set", "remote.storage.s3.endpoint=http://127.0.0.1:1")
    refusal = klog("dev-cluster", "up", "-d", "--port", 0, "--name", unique(), *flags, status=None)
    assert refusal.status != 0
    assert named in refusal.stderr


def test_while_s3_is_down_records_flow_and_health_says_what_waits(klog, s3):
    cluster = klog.with_env(**s3.env).dev_cluster(3, *flags_for(s3))
    topic = fill(cluster)
    border = await_tiering(cluster, topic)["local_start_offset"]
    s3.kill()
    cluster.klog("produce", topic, "-X", "batch.size=4000", input="\n".join(LINES))
    [problem] = wait_until(lambda: upload_problems(cluster), "health to report the uploads")
    assert (problem["topic"], problem["partition"]) == (topic, 0)
    assert cluster.partition(topic)["local_start_offset"] == border
    assert cluster.values(topic, "-o", border) == LINES[border:] + LINES

    assert "KAFKA_STORAGE_ERROR" in cluster.klog("consume", topic, "-n", 1, "--timeout", "3s", status=1).stderr
    reader = cluster.klog.spawn("consume", topic, "-e")
    wait_until(lambda: "cannot read remote records" in cluster.control("logs").text, "a remote read to fail")
    s3.start()
    assert reader.communicate(timeout=120)[0].decode().split() == LINES + LINES
    await_tiering(cluster, topic)
    assert not upload_problems(cluster)
    cluster.klog("topics", "delete", topic, "--yes")
    wait_until(lambda: not s3.objects() and not s3.uploads(), "the topic's objects to go")


def test_a_broker_stops_while_s3_does_not_answer(klog, s3):
    cluster = klog.with_env(**s3.env).dev_cluster(1, *flags_for(s3))
    s3.pause()
    topic = fill(cluster)
    assert cluster.partition(topic)["pending_upload_bytes"] > 0
    cluster.control("stop", 1)
    s3.resume()
    cluster.control("start", 1)
    await_tiering(cluster, topic)
    assert cluster.values(topic) == LINES


@pytest.mark.parametrize("wrong", ["bucket", "key", "secret"])
def test_a_wrong_bucket_or_key_is_named_and_no_secret_is(klog, s3, wrong):
    env = s3.env | {"key": {"AWS_ACCESS_KEY_ID": "nobody"}, "secret": {"AWS_SECRET_ACCESS_KEY": "hunter2"}}.get(
        wrong, {}
    )
    flags = flags_for(s3, **({"remote.storage.url": "s3://absent/klog"} if wrong == "bucket" else {}))
    cluster = klog.with_env(**env).dev_cluster(1, *flags)
    topic = fill(cluster)
    [problem] = wait_until(lambda: upload_problems(cluster), "health to report the uploads")
    assert {"bucket": "absent", "key": "InvalidAccessKeyId", "secret": "secret"}[wrong] in problem["message"]
    said = problem["message"] + cluster.control("logs").text + cluster.klog("cluster", "config", 1, "--all").text
    assert "remote.storage.url" in said
    assert env["AWS_SECRET_ACCESS_KEY"] not in said
    assert cluster.values(topic) == LINES


def test_a_lookup_by_time_lands_on_a_remote_record(dev_cluster):
    cluster = dev_cluster(1, *PROMPT)
    topic = cluster.create_topic(1, *SMALL)
    first = int(time.time() * 1000) - 100_000
    objects = (f'{{"value": "{line}", "timestamp": {first + 10 * number}}}\n' for number, line in enumerate(LINES))
    cluster.klog("produce", topic, "--json", "-X", "batch.size=4000", input="".join(objects))
    await_tiering(cluster, topic)
    assert cluster.klog("consume", topic, "-o", f"@{first + 7771}", "-n", 1, "--json").object["offset"] == 778
