"""`klog produce --transactional-id`, `klog txns`, and what readers make of markers and aborted records."""

import signal

import pytest

from harness import PATIENCE, unique, wait_until
from wire_producer import WireProducer


def written(cluster, topic):
    return cluster.values(topic, "--read-uncommitted")


def open_transaction(cluster, topic, name, *flags):
    """A `klog produce` that has written the value "open", and waits for more input."""
    before = len(written(cluster, topic))
    process = cluster.klog.spawn("produce", topic, "--transactional-id", name, *flags)
    process.stdin.write(b"open\n")
    wait_until(lambda: len(written(cluster, topic)) > before, "the record to be written")
    return process


def ending_of(process, rest=b""):
    _, said = process.communicate(rest, PATIENCE)
    return process.returncode, said.decode()


def assert_nothing_holds_readers_up(cluster, topic, before=()):
    cluster.klog("produce", topic, input="after\n")
    assert cluster.values(topic) == [*before, "after"]


@pytest.fixture(params=[1, 2], ids=["v1", "v2"])
def version(request):
    return ["-X", f"transaction.version={request.param}"]


def test_all_of_the_input_is_visible_once_produce_ends(cluster, version):
    topic, numbers = cluster.create_topic(3), [str(number) for number in range(5000)]
    flags = ["--transactional-id", unique(), "--batch-size", "1KiB", "--print-acks", *version]
    acks = cluster.klog("produce", topic, *flags, input="\n".join(numbers)).lines
    assert [line.split("\t")[2] for line in acks] == numbers
    cluster.klog("produce", topic, *flags, input="")
    assert sorted(cluster.values(topic), key=int) == numbers


@pytest.mark.parametrize(
    ("line", "complaint"), [(b"x" * 2_000_000, "max.message.bytes"), (b"y" * 3_000_000, "max.request.size")], ids=len
)
def test_a_refused_record_leaves_nothing(cluster, version, line, complaint):
    topic = cluster.create_topic()
    process = open_transaction(cluster, topic, unique(), "--print-acks", "-X", "max.request.size=2500000", *version)
    printed, said = process.communicate(line + b"\nlast\n", PATIENCE)
    assert (process.returncode, printed) == (1, b"")
    assert said.startswith(b"klog: line 2: ")
    assert complaint in said.decode()
    assert_nothing_holds_readers_up(cluster, topic)


def test_a_bad_line_halfway_leaves_nothing(cluster, version):
    topic = cluster.create_topic()
    process = cluster.klog.spawn("produce", topic, "--transactional-id", unique(), "--key-field", "id", *version)
    process.stdin.write(b'{"id":1}\n')
    wait_until(lambda: written(cluster, topic), "the first record")
    status, said = ending_of(process, b'{"id":2}\n{}\n{"id":4}\n')
    assert status == 1
    assert "line 3" in said
    assert "(no record was committed)" in said
    assert_nothing_holds_readers_up(cluster, topic)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_aborts_even_if_it_also_ends_the_input(cluster, number):
    topic = cluster.create_topic()
    process = open_transaction(cluster, topic, unique())
    process.send_signal(number)
    assert ending_of(process) == (128 + number, "no record was committed\n")
    assert_nothing_holds_readers_up(cluster, topic)


def test_a_second_producer_fences_the_first(cluster, version):
    topic, name = cluster.create_topic(), unique()
    first = open_transaction(cluster, topic, name, *version)
    cluster.klog("produce", topic, "--transactional-id", name, *version, input="second\n")
    status, said = ending_of(first, b"more\n")
    assert status == 1
    assert "taken over by another producer" in said
    assert cluster.values(topic) == ["second"]


def test_a_transaction_that_times_out_names_the_setting(dev_cluster, version):
    cluster = dev_cluster(1)
    topic = cluster.create_topic()
    process = open_transaction(cluster, topic, "slow", "-X", "transaction.timeout.ms=1000", *version)
    wait_until(
        lambda: cluster.klog("txns", "describe", "slow", "--json").object["state"] == "CompleteAbort", "the abort"
    )
    status, said = ending_of(process)
    assert status == 1
    assert "raise the client setting transaction.timeout.ms" in said
    assert_nothing_holds_readers_up(cluster, topic)


def test_unfit_settings_are_named(cluster):
    words = ["produce", cluster.create_topic(), "--transactional-id"]
    assert "is empty" in cluster.klog(*words, "", status=2).stderr
    assert "acks=all" in cluster.klog(*words, "x", "--acks", 1, status=2).stderr
    too_long = cluster.klog(*words, unique(), "-X", "transaction.timeout.ms=1000000", "--output", "json", status=1)
    assert too_long.error["error"] == "INVALID_TRANSACTION_TIMEOUT"


def test_markers_and_aborted_records_are_no_lag(cluster):
    topic, group, name = cluster.create_topic(), unique("g"), unique()
    cluster.klog("produce", topic, "--transactional-id", name, input="a\nb\n")
    assert cluster.klog("consume", topic, "-g", group, "-n", 2).lines == ["a", "b"]
    aborted = open_transaction(cluster, topic, name)
    assert cluster.klog("consume", topic, "-e").lines == ["a", "b"]
    aborted.terminate()
    aborted.wait(PATIENCE)

    [row] = cluster.klog("groups", "describe", group, "--json").object["offsets"]
    assert (row["committed"] < row["end_offset"], row["lag"]) == (True, 0)
    cluster.klog("groups", "wait", group)
    health = cluster.klog("cluster", "health", "--group", group, "--max-lag", 0, "--json", status=None).object
    assert [problem for problem in health["problems"] if "lag" in problem["kind"]] == []
    assert cluster.klog("consume", topic, "--tail", 1).lines == ["b"]
    assert cluster.klog("consume", topic, "-e", "-g", group).lines == []

    cluster.klog("produce", topic, "--transactional-id", name, input="c\n")
    assert cluster.klog("groups", "wait", group, "--timeout", "100ms", "--json", status=4).object["lag"] == 1
    assert cluster.klog("consume", topic, "-e", "-g", group).lines == ["c"]


def test_txns_shows_an_open_transaction_and_aborts_it(cluster, version):
    topic, name = cluster.create_topic(), unique()
    process = open_transaction(cluster, topic, name, *version)
    described = cluster.klog("txns", "describe", name, "--json").object
    expected = {"transactional_id": name, "state": "Ongoing", "timeout_ms": 60000, "hanging": []}
    assert described == described | expected | {"partitions": [{"topic": topic, "partition": 0}]}
    assert described in cluster.klog("txns", "list", "--open", "--json").objects
    assert cluster.klog("txns", "describe", "--producer-id", described["producer_id"], "--json").object == described
    assert f"{topic}-0" in cluster.klog("txns", "describe", name).text
    assert [name, "Ongoing"] in [line.split()[:2] for line in cluster.klog("txns").lines]
    assert name not in cluster.klog("txns", "list", "--hanging").text

    assert cluster.klog("txns", "abort", name, "--json").object["aborted"]
    assert_nothing_holds_readers_up(cluster, topic)
    assert ending_of(process)[0] == 1
    assert name not in cluster.klog("txns", "list", "--open").text
    assert "No transaction" in cluster.klog("txns", "abort", name).stderr


def test_txns_names_what_it_cannot_find(cluster):
    assert cluster.klog("txns", "abort", unique(), "--json", status=1).error["error"] == "TRANSACTIONAL_ID_NOT_FOUND"
    assert "has no transaction" in cluster.klog("txns", "abort", "--producer-id", 10**15, status=1).stderr
    assert "--producer-id" in cluster.klog("txns", "describe", status=2).stderr


@pytest.mark.parametrize("known", [True, False], ids=["of a known id", "of no id"])
def test_txns_finds_a_hanging_transaction_and_aborts_it(dev_cluster, known):
    cluster = dev_cluster(3, "--set", "transaction.partition.verification.enable=false")
    topic = cluster.create_topic()
    live = open_transaction(cluster, cluster.create_topic(), "live")
    producer = WireProducer(cluster.bootstrap, topic, "careless")
    if known:
        assert producer.init() == "NONE"
    else:
        producer = producer.but(producer_id=987_654, epoch=3)
    assert producer.produce(11) == "NONE"
    cluster.klog("produce", topic, input="behind\n")
    assert cluster.values(topic) == []

    found = cluster.klog("txns", "list", "--hanging", "--json").object
    assert (found["transactional_id"], found["producer_id"]) == ("careless" if known else None, producer.producer_id)
    assert [(each["topic"], each["partition"], each["start_offset"]) for each in found["hanging"]] == [(topic, 0, 0)]
    assert f"klog txns abort --producer-id {producer.producer_id}" in cluster.klog("txns", "list").stderr

    cluster.klog("txns", "abort", *["careless"] if known else ["--producer-id", producer.producer_id])
    assert cluster.values(topic) == ["behind"]
    assert cluster.klog("txns", "list", "--hanging", "--json").objects == []
    assert ending_of(live) == (0, "")


def test_a_read_only_profile_looks_but_does_not_touch(cluster):
    topic, name = cluster.create_topic(), unique()
    process = open_transaction(cluster, topic, name)
    cluster.klog("profile", "set", "ro", "-b", cluster.bootstrap, "--read-only")
    look = cluster.klog.with_env(KLOG_BROKERS=None, KLOG_PROFILE="ro")
    assert look("txns", "describe", name, "--json").object["state"] == "Ongoing"
    for line in (
        f"txns abort {name}",
        f"produce {topic} --transactional-id {name}",
        f"pipe {topic} {topic} -e -g {name}",
    ):
        assert "read-only" in look(*line.split(), input="x\n", status=1).stderr, line
    assert ending_of(process) == (0, "")
    assert cluster.values(topic) == ["open"]
