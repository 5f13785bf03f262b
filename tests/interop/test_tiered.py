"""Other people's clients read a partition that is mostly in S3. KLOG_TEST_TIERED_MEGABYTES sets its size."""

import os
import subprocess
import time
from pathlib import Path

import pytest
from confluent_kafka import Producer

import apache_kafka
from drivers import run
from harness import wait_until
from outsiders import require
from tiers import TIERED, await_tiering, flags_for

MIB = 1 << 20
RECORDS = int(os.environ.get("KLOG_TEST_TIERED_MEGABYTES", "300")) * 100
FIRST_TIME = int(time.time() * 1000) - 3_600_000

pytestmark = pytest.mark.usefixtures("kafka_jars")


def value(offset):
    return b"%09d," % offset * 1000


def check_lines(command, expected):
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as reader:
        try:
            for number, (line, wanted) in enumerate(zip(reader.stdout, expected, strict=True)):
                if line != wanted + b"\n":
                    pytest.fail(f"line {number} is {line[:40]}, and not {wanted[:40]}")
        finally:
            reader.kill()


def check_readers(cluster, topic, count, expected):
    require("kcat")
    kcat = ["kcat", "-C", "-q", "-e", "-b", cluster.bootstrap, "-t", topic, "-p", 0, "-o", 0]
    check_lines(kcat, expected())
    java = ["--bootstrap-server", cluster.bootstrap, "--topic", topic, "--partition", 0, "--offset", 0]
    java += ["--isolation-level", "read_committed", "--max-messages", count, "--timeout-ms", 120_000]
    check_lines(apache_kafka.java("console-consumer", *java), expected())


def disk_use(broker):
    try:
        return sum(file.stat().st_size for file in Path(broker["dir"]).rglob("*"))
    except FileNotFoundError:
        return float("inf")


def test_every_record_is_read_after_the_leader_is_killed_during_an_upload(klog, s3):
    cluster = klog.with_env(**s3.env).dev_cluster(3, *flags_for(s3))
    sizes = ("-c", f"segment.bytes={16 * MIB}", "-c", f"local.retention.bytes={64 * MIB}")
    topic = cluster.create_topic(1, "-r", 3, *TIERED, *sizes)
    producer = Producer({"bootstrap.servers": cluster.bootstrap, "enable.idempotence": True})

    def write(offsets):
        for offset in offsets:
            producer.produce(topic, value(offset), partition=0, timestamp=FIRST_TIME + 2 * offset)
            if offset % 2000 == 0:
                assert producer.flush(120) == 0
        assert producer.flush(120) == 0

    def caught_uploading():
        s3.resume()
        uploads = s3.uploads()
        s3.pause()
        return uploads

    write(range(RECORDS // 3))
    await_tiering(cluster, topic, 80 * MIB)
    s3.pause()
    write(range(RECORDS // 3, 2 * RECORDS // 3))
    wait_until(caught_uploading, "a multipart upload", step=0)
    before = cluster.partition(topic)
    assert before["pending_upload_bytes"] > 0
    cluster.control("kill", before["leader"])
    s3.resume()
    write(range(2 * RECORDS // 3, RECORDS))
    cluster.control("start", before["leader"])

    described = await_tiering(cluster, topic, 80 * MIB)
    assert (described["start_offset"], described["end_offset"]) == (0, RECORDS)
    wait_until(lambda: len(cluster.partition(topic)["isr"]) == 3, "the old leader to catch up")
    brokers = cluster.status()["brokers"]
    wait_until(lambda: max(map(disk_use, brokers)) < 100 * MIB, "every disk to settle")
    check_readers(cluster, topic, RECORDS, lambda: map(value, range(RECORDS)))

    wanted = described["local_start_offset"] // 2
    offsets = apache_kafka.java("get-offsets", "--bootstrap-server", cluster.bootstrap, "--topic", topic, "--time")
    for when, offset in (
        (FIRST_TIME + 2 * wanted - 1, wanted),
        ("earliest-local", described["local_start_offset"]),
    ):
        assert run([*offsets, str(when)]) == f"{topic}:0:{offset}\n"
    assert described["local_start_offset"] <= int(run([*offsets, "latest-tiered"]).split(":")[2]) < RECORDS

    def stored():
        return sum(size for key, size in s3.objects().items() if key.endswith(".log"))

    wait_until(lambda: not s3.uploads() and stored() == described["remote_bytes"], "the killed upload to be swept up")


def test_a_transaction_aborted_across_the_border_stays_hidden(klog, s3):
    cluster = klog.with_env(**s3.env).dev_cluster(3, *flags_for(s3))
    topic = cluster.create_topic(1, "-r", 3, *TIERED, "-c", "segment.bytes=50000", "-c", "local.retention.bytes=1")
    plain = Producer({"bootstrap.servers": cluster.bootstrap})
    doomed = Producer({"bootstrap.servers": cluster.bootstrap, "transactional.id": topic})
    doomed.init_transactions(120)
    doomed.begin_transaction()
    for number in range(30):
        for producer, text in ((plain, value(number)), (doomed, b"doomed")):
            producer.produce(topic, text)
            assert producer.flush(120) == 0
    doomed.abort_transaction(120)

    assert 2 < await_tiering(cluster, topic, 50000)["local_start_offset"] < 60
    check_readers(cluster, topic, 30, lambda: map(value, range(30)))
    assert cluster.values(topic, "-X", "isolation.level=read_uncommitted").count("doomed") == 30
