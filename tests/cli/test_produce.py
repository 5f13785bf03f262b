"""klog produce, against klog and Apache Kafka."""

import base64
import collections
import itertools
import json
import signal

import pytest

from harness import KEEP_FOR_EVER, read_line


def numbers(count):
    return "".join(f"{number}\n" for number in range(count))


def json_lines(objects):
    return "".join(json.dumps(item) + "\n" for item in objects)


@pytest.mark.parametrize(
    "flags", ["", "-z gzip", "-z snappy", "-z lz4", "-z zstd", "--acks 1", "--linger 0 --batch-size 4KiB"]
)
def test_lines_come_back_once_and_in_order(cluster, flags):
    topic = cluster.create_topic()
    outcome = cluster.klog("produce", topic, *flags.split(), input=numbers(30_000))
    assert (outcome.stdout, outcome.stderr) == (b"", "")
    assert cluster.klog("consume", topic, "-n", 30_000).text == numbers(30_000)
    assert cluster.describe(topic)["partitions"][0]["end_offset"] == 30_000


def test_without_acks_records_are_still_sent_before_the_exit(cluster):
    topic = cluster.create_topic()
    cluster.klog("produce", topic, "--acks", 0, input=numbers(1000))
    assert cluster.klog("consume", topic, "-n", 1000).text == numbers(1000)


def test_files_are_read_in_order_however_they_were_saved(cluster, tmp_path):
    topic = cluster.create_topic()
    (tmp_path / "[a,b]").write_bytes("é\r\n\r\nb".encode("utf-8-sig"))
    (tmp_path / "-c").write_bytes("😀\r\n\r\n".encode("utf-16"))
    outcome = cluster.klog("produce", topic, "[a,b]", "-", "--", "-c", input="piped\n", cwd=tmp_path)
    assert cluster.values(topic) == ["é", "b", "piped", "😀"]
    assert "skipped 2 empty lines; --keep-empty" in outcome.stderr


def test_lines_that_end_in_a_bare_carriage_return_are_pointed_out(cluster):
    topic = cluster.create_topic()
    assert r"-D '\r'" in cluster.klog("produce", topic, input="a\rb\r").stderr
    assert cluster.klog("produce", topic, "-D", r"\r", input="a\rb\r").stderr == ""
    assert cluster.values(topic) == ["a\rb", "a", "b"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_a_mark_is_pointed_out(cluster, encoding):
    assert "UTF-16" in cluster.klog("produce", cluster.create_topic(), input="ab\ncd\n".encode(encoding)).stderr


def test_records_that_retention_will_take_at_once_are_pointed_out(cluster):
    old = '{"value":"x","timestamp":1000}'
    assert "retention.ms=-1" in cluster.klog("produce", cluster.create_topic(), "--json", input=old).stderr
    for setting in ("retention.ms=-1", "message.timestamp.type=LogAppendTime"):
        assert cluster.klog("produce", cluster.create_topic(1, "-c", setting), "--json", input=old).stderr == ""


def test_a_missing_file_is_found_before_anything_is_sent(cluster, tmp_path):
    topic = cluster.create_topic()
    assert "no such file" in cluster.klog("produce", topic, "-", tmp_path / "gone", input="a\n", status=1).stderr
    assert "is a directory" in cluster.klog("produce", topic, "-", tmp_path, input="a\n", status=1).stderr
    assert cluster.values(topic) == []


def test_raw_and_delimited_input_keep_every_byte(cluster):
    topic = cluster.create_topic()
    every_byte = bytes(range(255, -1, -1))
    cluster.klog("produce", topic, "--input", "raw", input=every_byte)
    cluster.klog("produce", topic, "-D", r"\0", "--keep-empty", input=b"a\r\n\0\0b")
    assert cluster.klog("consume", topic, "-e", "-f", "%s|").stdout == every_byte + b"|a\r\n||b|"


def test_keys_headers_and_tombstones_come_from_flags(cluster):
    topic = cluster.create_topic()
    cluster.klog("produce", "-H", "h=a=b", "-H", "h=", topic, "-k", "-1", input="v\n")
    outcome = cluster.klog("produce", topic, "-K", r"\t", "-Z", input="k\tv\tw\ngone\t\nbare\n")
    cluster.klog("produce", topic, "--key-field", "id", input='{"id": 7}\n')
    records = cluster.records(topic)
    assert records[0]["headers"] == [{"key": "h", "value": "a=b"}, {"key": "h", "value": ""}]
    assert [(record["key"], record["value"]) for record in records] == [
        ("-1", "v"),
        ("k", "v\tw"),
        ("gone", None),
        (None, "bare"),
        ("7", '{"id": 7}'),
    ]
    assert "1 line had no '\\t'" in outcome.stderr


def test_a_key_keeps_to_one_partition_and_the_rest_spread(cluster):
    topic = cluster.create_topic(4)

    def spread(*flags):
        acks = cluster.klog("produce", topic, "--print-acks", *flags, input=numbers(400)).lines
        return sorted(collections.Counter(line.split("\t")[0] for line in acks).values())

    assert spread("-k", "same") == [400]
    assert spread("-k", "same", "--partitioner", "round-robin") == [100] * 4
    assert len(spread()) == 4


def as_field(name, content):
    """How a record object holds bytes or a null."""
    try:
        return {name: None if content is None else content.decode()}
    except UnicodeDecodeError:
        return {f"{name}_base64": base64.b64encode(content).decode()}


def test_json_copies_a_topic_exactly(cluster):
    source, copy = cluster.create_topic(6, *KEEP_FOR_EVER), cluster.create_topic(6, *KEEP_FOR_EVER)
    contents = [None, b"", bytes(range(256)), bytes(range(128)), "é😀\u2028".encode(), b'{ "a": 1.0 }', b"null"]
    pairs = [*itertools.product(contents, contents), *((bytes([byte]), bytes([byte])) for byte in range(256))]
    repeated = [{"key": "h", **as_field("value", content)} for content in contents] + [{"key": "", "value": None}]
    records = [
        {"partition": number % 6, "offset": number // 6, "timestamp": number * 5_000_000_001 % 1_700_000_000_000}
        | as_field("key", key)
        | as_field("value", value)
        | {"headers": repeated[: number % 9]}
        for number, (key, value) in enumerate(pairs)
    ]
    cluster.klog("produce", source, "--json", input=json.dumps(records, indent=2))
    reader = cluster.klog.spawn("consume", source, "-e", "--json")
    assert cluster.klog.spawn("produce", copy, "--json", stdin=reader.stdout).wait(60) == reader.wait(60) == 0
    records.sort(key=lambda record: record["partition"])
    assert cluster.records(copy) == [{"topic": copy, **record} for record in records]


@pytest.mark.parametrize("layout", ["lines", "pretty", "array"])
def test_json_gives_the_same_records_however_it_was_saved(cluster, tmp_path, layout):
    records = [{"key": "é", "value": {"total": 1, "tags": ["😀"]}}, {"key": "b", "value": "two\r\nlines"}]
    style = {"separators": (",", ":")} if layout == "lines" else {"indent": 2}
    text = "\n".join(
        json.dumps(item, ensure_ascii=False, **style) for item in ([records] if layout == "array" else records)
    )
    windows = f"\n{text}\n\n".replace("\n", "\r\n")
    files = [text.encode(), windows.encode("utf-8-sig"), windows.encode("utf-16"), f"\ufeff{text}".encode("utf-16-be")]
    for number, content in enumerate(files):
        (tmp_path / str(number)).write_bytes(content)
    topic = cluster.create_topic()
    cluster.klog("produce", topic, "--json", *range(len(files)), cwd=tmp_path)
    expected = [("é", '{"total":1,"tags":["😀"]}'), ("b", "two\r\nlines")] * len(files)
    assert [(record["key"], record["value"]) for record in cluster.records(topic)] == expected


@pytest.mark.parametrize(
    ("flags", "start", "filler", "complaint"),
    [
        ([], b"a\n", b"x", "longer than 64 MiB"),
        (["--json"], b'{"value":"a"}\n{"value":"', b"x", "longer than 64 MiB"),
        (["--json"], b'{"value":"a"}\n{"value":', b"[", "256"),
    ],
)
def test_an_endless_line_or_nesting_is_refused_without_waiting_for_its_end(cluster, flags, start, filler, complaint):
    producer = cluster.klog.spawn("produce", cluster.create_topic(), *flags)
    producer.stdin.write(start)
    with pytest.raises(BrokenPipeError):
        producer.stdin.writelines(itertools.repeat(filler * 2**20, 70))
    assert producer.wait(60) == 1
    stderr = producer.stderr.read().decode()
    for part in ("line 2", complaint, "1 record was acknowledged"):
        assert part in stderr


def test_a_users_own_json_is_not_taken_for_a_record(cluster):
    topic = cluster.create_topic()
    lines = json_lines([{"value": "a"}, {"value": "b"}, {"sensor": 1, "value": 20.5}, {"value": "c"}])
    error = cluster.klog("produce", topic, "--json", input=lines, status=1).error
    assert error["error"] == "INVALID_INPUT"
    for part in ("line 3", "'sensor'", "drop --json", "2 records were acknowledged"):
        assert part in error["message"]
    assert cluster.values(topic) == ["a", "b"]


def test_a_partition_that_the_topic_lacks_names_the_way_out(cluster):
    topic = cluster.create_topic(2)
    lines = json_lines([{"value": "a", "partition": 5}])
    assert "--repartition" in cluster.klog("produce", topic, "--json", input=lines, status=1).error["message"]
    assert "only 0 to 1" in cluster.klog("produce", topic, "-p", 2, input="b\n", status=1).stderr
    cluster.klog("produce", topic, "--json", "--repartition", input=lines)
    assert cluster.values(topic) == ["a"]


def test_a_refused_record_is_named_by_its_file_and_line(cluster, tmp_path):
    topic = cluster.create_topic(1, "-c", "max.message.bytes=1000")
    (tmp_path / "first").write_text("a\nb\n")
    (tmp_path / "second").write_text(f"c\n\n{'x' * 2_000_000}\n")
    stderr = cluster.klog("produce", topic, "first", "second", cwd=tmp_path, status=1).stderr
    assert "line 3 of 'second'" in stderr
    assert "3 of 4 records were acknowledged" in stderr
    assert cluster.values(topic) == ["a", "b", "c"]


def test_the_record_that_spoils_a_batch_is_named_with_where_the_batch_begins(cluster):
    topic = cluster.create_topic(1, "-c", "cleanup.policy=compact")
    stderr = cluster.klog(
        "produce", topic, "-K", ":", "--linger", "1m", input="a:1\nb:2\nno key\nd:4\n", status=1
    ).stderr
    assert "line 3: " in stderr
    assert "begins at line 1" in stderr
    assert "0 of 4 records were acknowledged" in stderr


def test_a_refused_record_ends_the_run_without_waiting_for_more_input(cluster):
    topic = cluster.create_topic(1, "-c", "max.message.bytes=1000")
    producer = cluster.klog.spawn("produce", topic)
    producer.stdin.write(b"x" * 2000 + b"\n")
    assert producer.wait(60) == 1


def test_acks_are_printed_in_input_order_and_say_where_each_record_is(cluster):
    topic = cluster.create_topic(5)
    lines = "".join(f"k{number}:{number}\n" for number in range(3000))
    acks = cluster.klog("produce", topic, "-K", ":", "--print-acks", "--output", "json", input=lines).objects
    assert [ack["value"] for ack in acks] == numbers(3000).split()
    assert sorted(acks, key=lambda ack: (ack["partition"], ack["offset"])) == cluster.records(topic)


def test_a_lone_line_is_sent_while_the_input_stays_open(cluster):
    producer = cluster.klog.spawn("produce", cluster.create_topic(), "--print-acks")
    for offset, value in enumerate(["a", "b"]):
        producer.stdin.write(f"{value}\n".encode())
        assert read_line(producer.stdout) == f"0\t{offset}\t{value}"
    producer.stdin.close()
    assert producer.wait(60) == 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_flushes_what_was_read(cluster, stop):
    topic = cluster.create_topic()
    producer = cluster.klog.spawn("produce", topic, "--linger", "1h")
    # A pipe holds less than the empty lines, so once they are written the records before them have been read.
    producer.stdin.write(b"a\nb\n" + b"\n" * 300_000 + b"unfinished")
    producer.send_signal(stop)
    assert producer.wait(60) == 128 + stop
    assert b"2 records were acknowledged" in producer.stderr.read()
    assert cluster.values(topic) == ["a", "b"]


def test_losing_the_cluster_says_how_far_it_got(dev_cluster):
    cluster = dev_cluster(1)
    producer = cluster.klog.spawn("produce", cluster.create_topic(), "--print-acks", "--timeout", "3s")
    producer.stdin.write(b"a\n")
    assert read_line(producer.stdout) == "0\t0\ta"
    cluster.control("kill", 1)
    stdout, stderr = producer.communicate(b"b\n", timeout=60)
    assert producer.returncode in (1, 3)
    assert stdout == b""
    assert b"line 2" in stderr
    assert b"1 of 2 records was acknowledged" in stderr
