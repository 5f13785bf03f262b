"""klog consume, against klog and Apache Kafka."""

import base64
import json
import os
import signal
import socket
import subprocess

import pytest

from harness import KEEP_FOR_EVER, read_line, unique
from outsiders import require

NOON = 1_700_049_600_000  # 2023-11-15T12:00:00Z
MINUTE = 60_000


def fill(cluster, records, partitions=1):
    topic = cluster.create_topic(partitions, *KEEP_FOR_EVER)
    cluster.klog("produce", topic, "--json", input=json.dumps(records))
    return topic


@pytest.fixture
def digits(cluster):
    """A topic with the values 0 to 9, a minute apart from noon on."""
    return fill(cluster, [{"value": digit, "timestamp": NOON + digit * MINUTE} for digit in range(10)])


def test_ranges_choose_the_records(cluster, digits):
    for flags, expected in {
        "-e": "0123456789",
        "--from-beginning --max-messages 2": "01",
        "-n 0": "",
        "-o end -e": "",
        "-o 7 -e": "789",
        "-o -2 -e": "89",
        "-o -99 -n 1": "0",
        "-o 99 -e": "",
        "-o 2:5": "234",
        "-o 8:99": "89",
        "-o -3:-1": "78",
        "-o @2023-11-15T12:07:30Z -e": "89",
        "-o @2023-11-15T13:01:00+01:00:2023-11-15T12:03": "12",
        "-o @-1h:end": "",
        f"-o s@{NOON + 4 * MINUTE} -o e@{NOON + 6 * MINUTE}": "45",
    }.items():
        assert cluster.klog("consume", digits, "-f", "%s", *flags.split()).text == expected, flags


def test_the_end_is_reached_on_empty_partitions_and_across_topics(cluster):
    first = fill(cluster, [{"value": "a", "partition": 0}, {"value": "b", "partition": 2}], partitions=4)
    second, empty = fill(cluster, [{"value": "c"}]), cluster.create_topic(2)
    assert sorted(cluster.klog("consume", first, second, empty, first, "-e").lines) == ["a", "b", "c"]
    assert cluster.klog("consume", first, "-p", "1,2", "-e").lines == ["b"]
    assert "no partition 4" in cluster.klog("consume", first, "-p", 4, status=1).stderr


def test_a_missing_topic_is_an_error_and_stays_missing(cluster):
    topic = unique()
    assert cluster.klog("consume", topic, "--json", status=1).error["error"] == "UNKNOWN_TOPIC_OR_PARTITION"
    assert topic not in cluster.klog("topics", "list").text


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_following_prints_each_record_as_it_comes_until_a_signal(cluster, digits, stop):
    consumer = cluster.klog.spawn("consume", digits, "-o", -1)
    assert read_line(consumer.stdout) == "9"
    cluster.klog("produce", digits, input="new\n")
    assert read_line(consumer.stdout) == "new"
    consumer.send_signal(stop)
    assert consumer.communicate(timeout=60) == (b"", b"")
    assert consumer.returncode == 128 + stop


def test_being_idle_for_long_enough_is_success(cluster, digits):
    assert len(cluster.klog("consume", digits, "--idle-timeout", "2s").lines) == 10


@pytest.mark.parametrize("count", [1, 50_000])
def test_a_closed_pipe_ends_it_quietly_whether_or_not_more_is_to_come(cluster, count):
    topic = cluster.create_topic()
    cluster.klog("produce", topic, input="a record\n" * count)
    consumer = cluster.klog.spawn("consume", topic)
    assert read_line(consumer.stdout) == "a record"
    consumer.stdout.close()
    assert consumer.wait(60) == 0
    assert consumer.stderr.read() == b""


def test_a_stalled_reader_does_not_outlast_a_signal(cluster):
    topic = cluster.create_topic()
    cluster.klog("produce", topic, input="a record\n" * 50_000)
    consumer = cluster.klog.spawn("consume", topic)
    assert read_line(consumer.stdout) == "a record"
    consumer.terminate()
    assert consumer.wait(60) == 128 + signal.SIGTERM


def test_control_characters_are_escaped_only_on_a_terminal(cluster):
    topic = fill(cluster, [{"value": "é\x1b[2J\n"}])
    assert cluster.klog("consume", topic, "-e").text == "é\x1b[2J\n\n"
    screen, terminal = os.openpty()
    with os.fdopen(screen, "rb") as shown, os.fdopen(terminal, "wb") as tty:
        assert cluster.klog.spawn("consume", topic, "-e", stdout=tty).wait(60) == 0
        assert read_line(shown) == "é\\x1b[2J\\n\r"


def test_a_json_value_can_be_embedded(cluster):
    topic = fill(cluster, [{"value": '{"total": 1.10}'}, {"value": "{not json"}])
    outcome = cluster.klog("consume", topic, "-e", "--json", "--parse-value")
    assert [record["value"] for record in outcome.objects] == [{"total": 1.1}, "{not json"]
    assert "1.10" in outcome.text


AWKWARD = [
    {"key": "k", "value": 'é"\\/\b\f\n\x1b\x7f', "headers": {"h": ["1", None, ""], 'é"': "a,b=c"}},
    {"key": None, "value": ""},
    {"key": "", "value_base64": base64.b64encode(bytes(range(256))).decode(), "timestamp": 1},
    {"key_base64": "/w==", "value": None},
]


def kcat_output(cluster, topic, *flags):
    require("kcat")
    kcat = ["kcat", "-C", "-b", cluster.bootstrap, "-t", topic, "-e", "-q", "-X", "fetch.wait.max.ms=10", *flags]
    return subprocess.run(kcat, capture_output=True, check=True, timeout=60).stdout


@pytest.mark.parametrize("clock", ["CreateTime", "LogAppendTime"])
def test_output_is_byte_for_byte_kcats(cluster, clock):
    topic = cluster.create_topic(1, *KEEP_FOR_EVER, "-c", f"message.timestamp.type={clock}")
    cluster.klog("produce", topic, "--json", input=json.dumps(AWKWARD))
    for flags in (
        [],
        ["-J"],
        ["-K", r"\t", "-D", "|", "-c", "3"],
        ["-Z", "-f", "%k %s %K %S"],
        ["-J", "-o", "-2"],
        ["-J", "-Z", "-D", "|"],
        ["-f", r"%t %p %o %T %k %K %s %S [%h] %R %%\x41\t\r\\\"\q\n"],
        ["-f", "%o:%s", "-o", "1", "-p", "0"],
    ):
        assert cluster.klog("consume", topic, "-e", *flags).stdout == kcat_output(cluster, topic, *flags), flags


def test_produce_reads_what_kcat_prints_as_json(cluster):
    spread = [{**record, "partition": number % 3} for number, record in enumerate(AWKWARD)]
    source, copy = fill(cluster, spread, partitions=3), cluster.create_topic(3, *KEEP_FOR_EVER)
    cluster.klog("produce", copy, "--json", input=kcat_output(cluster, source, "-J"))
    expected = [{**record, "topic": copy} for record in cluster.records(source)]
    assert len(expected) == len(AWKWARD)
    assert cluster.records(copy) == expected


def test_filters_combine_and_only_printed_records_count(cluster):
    topic = fill(
        cluster,
        [
            {"key": "a", "value": None},
            {"key": "b", "value": "order 1"},
            {"key": "a", "value": "\0order 22", "headers": {"region": ["us", "eu"]}},
            {"key": "a", "value": "refund", "headers": {"region": "eu"}},
        ],
    )

    def offsets(*flags):
        return cluster.klog("consume", topic, "-e", "-f", "%o", *flags).text

    assert offsets("--key", "a", "-n", 2) == "02"
    assert offsets("--header", "region=eu") == "23"
    assert offsets("--grep", "order") == "12"
    assert offsets("--grep", r" \d{2}$|^ref") == "23"
    assert offsets("--grep", "order", "--key", "a") == "2"


def test_a_key_is_looked_for_in_its_own_partition_unless_all_are_asked_for(cluster):
    topic = cluster.create_topic(6)
    homes = {}
    for rule in ("murmur2", "crc32"):
        ack = cluster.klog("produce", topic, "-k", "c43", "--partitioner", rule, "--print-acks", input=rule)
        homes[rule] = ack.text.split()[0]
    assert homes["murmur2"] != homes["crc32"]

    def read(*flags):
        return cluster.klog("consume", topic, "--key", "c43", "-e", *flags)

    narrow = read()
    assert narrow.lines == ["murmur2"]
    assert f"only partition {homes['murmur2']} of '{topic}'" in narrow.stderr
    assert "--all-partitions reads all 6" in json.loads(read("--json").stderr)["warning"]
    assert read("--partitioner", "crc32").lines == read("-p", homes["crc32"]).lines == ["crc32"]
    for wide in (read("--all-partitions"), read("-g", unique())):
        assert (sorted(wide.lines), wide.stderr) == (["crc32", "murmur2"], "")


def test_a_flood_is_written_in_large_blocks(cluster):
    topic, lines = cluster.create_topic(), b"a record of some length\n" * 100_000
    cluster.klog("produce", topic, input=lines)
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)  # It keeps writes apart.
    with ours:
        with theirs:
            cluster.klog.spawn("consume", topic, "-e", stdout=theirs)
        ours.settimeout(60)
        writes = list(iter(lambda: ours.recv(1 << 20), b""))
    assert b"".join(writes) == lines
    assert len(lines) / len(writes) > 8192


def test_a_regex_picks_topics_by_their_whole_name(cluster):
    prefix = unique()
    for suffix in ("1", "2", "2x"):
        cluster.klog("topics", "create", f"{prefix}.{suffix}")
        cluster.klog("produce", f"{prefix}.{suffix}", input=suffix)
    assert sorted(cluster.klog("consume", "--regex", rf"{prefix}\.\d", "-e").lines) == ["1", "2"]
    assert "no topic matches" in cluster.klog("consume", "--regex", prefix, status=1).stderr


def test_tail_finds_the_newest_wherever_they_are(cluster):
    minutes = {0: [9, 1, 2, 3, 4], 1: [5, 8], 2: [7, 0, 0, 0]}
    records = [
        {"partition": partition, "key": minute % 2, "value": minute, "timestamp": NOON + minute * MINUTE}
        for partition, some in minutes.items()
        for minute in some
    ]
    topic = fill(cluster, records, partitions=4)
    assert cluster.klog("consume", topic, "--tail", 3).lines == ["7", "8", "9"]
    assert cluster.klog("consume", topic, "--tail", 1, "--key", 1, "--all-partitions").lines == ["9"]
    assert len(cluster.klog("consume", topic, "--tail", 99).lines) == len(records)


def test_aborted_records_and_markers_are_passed_over(kafka, klog):
    """Against Kafka only, whose transactions klog's broker does not have."""
    producer_class = pytest.importorskip("confluent_kafka").Producer
    klog = klog.with_env(KLOG_BROKERS=kafka.bootstrap)
    topic = unique()
    klog("topics", "create", topic)
    producer = producer_class({"bootstrap.servers": kafka.bootstrap, "transactional.id": topic})
    producer.init_transactions(60)
    for value, finish in [("kept", producer.commit_transaction), ("aborted", producer.abort_transaction)]:
        producer.begin_transaction()
        producer.produce(topic, value)
        producer.flush()
        finish(60)
    assert klog("consume", topic, "-e").lines == ["kept"]
    assert klog("consume", topic, "--tail", 1).lines == ["kept"]
    assert klog("consume", topic, "-e", "--read-uncommitted").lines == ["kept", "aborted"]


def test_brackets_end_where_grep_ends_them(shared_cluster):
    topic = shared_cluster.create_topic()
    shared_cluster.klog("produce", topic, input="abc1\n7\na]\n]2\nd\n")
    assert shared_cluster.values(topic, "--grep", r"^[[:alpha:]\d]+$") == ["abc1", "7", "d"]
    assert shared_cluster.values(topic, "--grep", r"^[]\d]+$") == ["7", "]2"]


def test_an_empty_value_and_a_backslash_are_taken_as_given(shared_cluster, tmp_path):
    topic = shared_cluster.create_topic()
    (file := tmp_path / "input").write_text("one\n")
    shared_cluster.klog("produce", topic, "--key=", file, input="not this\n")
    shared_cluster.klog("produce", topic, "--key", "--key=", file)
    assert shared_cluster.klog("consume", topic, "-e", "-K", "\\").lines == ["\\one", "--key=\\one"]
