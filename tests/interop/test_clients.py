"""Other people's clients write to klog with each codec, read what they and klog wrote, consume in groups and transact.

Every test also runs against Apache Kafka. That shows it asks for nothing but Kafka's behaviour, and has klog's
commands write to Kafka and read Kafka's segment files.
"""

import functools
import json
import random
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from drivers import CLIENTS, CODECS, Record, drive, run
from harness import Cluster, unique
from outsiders import require
from segments import dump, of_type
from wire_producer import WireProducer

PADDING = b"compresses well " * 20


@dataclass
class Server:
    cluster: Cluster
    data: dict[int, Path]  # By broker.

    def stored(self, topic):
        """For each partition, the batches and records in its leader's files."""
        return [
            dump(self.cluster.klog, self.data[partition["leader"]] / f"{topic}-{partition['partition']}", "--records")
            for partition in self.cluster.describe(topic)["partitions"]
        ]


@pytest.fixture(params=["klog", "kafka"])
def server(request, klog):
    if request.param == "kafka":
        kafka = request.getfixturevalue("kafka")
        return Server(Cluster(klog, kafka.bootstrap), {node.id: node.data for node in kafka.nodes})
    cluster = request.getfixturevalue("shared_cluster")
    return Server(cluster, {broker["id"]: Path(broker["dir"]) for broker in cluster.status()["brokers"]})


@pytest.fixture(scope="module")
def command_of(tmp_path_factory):
    """Builds each client's driver once."""
    return functools.cache(lambda client: client.build(tmp_path_factory.mktemp("driver")))


@pytest.fixture(params=CLIENTS, ids=lambda client: client.name)
def driver(request, command_of):
    return request.param, command_of(request.param)


def awkward_records(all_nulls):
    now = int(time.time() * 1000)
    noise = random.Random(1).randbytes
    contents = [
        (b"plain", PADDING, []),
        (None, b"no key" + PADDING, []),
        (b"", b"empty key" + PADDING, []),
        (b"tombstone", None, []),
        (b"empty value", b"", []),
        (b"\x00\xff\xfe", bytes(range(256)) + PADDING, [("binary", b"\x80\x00")]),
        ("clé".encode(), PADDING, [("twice", b"1"), ("twice", b"2"), ("empty", b""), ("naïve", b"x")]),
        *([(None, None, []), (b"null header", PADDING, [("null", None)])] if all_nulls else []),
        (b"spans the blocks of lz4 and snappy", noise(1000) * 150, []),
        *((b"%d" % number, noise(8) + PADDING, []) for number in range(200)),
    ]
    # Timestamps go back as well as forth, so some deltas within a batch are negative.
    return [Record(now - 60_000 + (-1) ** i * i, *content) for i, content in enumerate(contents)]


def assert_stored_with(codec, stored):
    """Clients leave a batch as it is if compressing would not shrink it, so only padded ones must have the codec."""
    padded = [found["offset"] for found in of_type("record", stored) if PADDING.decode() in (found.get("value") or "")]
    batches = of_type("batch", stored)
    assert all(batch["crc_ok"] for batch in batches)
    assert {
        batch["codec"]
        for batch in batches
        if any(batch["base_offset"] <= offset <= batch["last_offset"] for offset in padded)
    } == {codec}


def test_a_client_writes_with_each_codec_and_reads_its_own_batches_and_ours(driver, server):
    client, command = driver
    cluster = server.cluster
    records = awkward_records(client.all_nulls)
    codecs = [*client.codecs, *(CODECS if client.reads else ())]  # By partition: theirs, then ours.
    topic = cluster.create_topic(len(codecs))
    objects = "".join(json.dumps(record.to_object()) + "\n" for record in records)
    for partition in range(len(client.codecs), len(codecs)):
        cluster.klog("produce", topic, "--json", "-p", partition, "-z", codecs[partition], input=objects)

    read = drive(command, cluster.bootstrap, topic, len(codecs), client.codecs, records)

    for partition, (codec, stored) in enumerate(zip(codecs, server.stored(topic), strict=True)):
        assert [Record.from_object(found) for found in of_type("record", stored)] == records, codec
        assert_stored_with(codec, stored)
        if client.reads:
            assert read[partition] == list(enumerate(records)), codec
    assert [Record.from_object(found) for found in cluster.records(topic)] == records * len(codecs)


def group_with_work(cluster):
    """Gives a topic, a group that has committed in two of its three partitions, and the lines of what is left."""
    topic, group = cluster.create_topic(3), unique("g")
    objects = [{"partition": partition, "value": f"v{offset}"} for partition in range(3) for offset in range(10)]
    cluster.klog("produce", topic, "--json", input="".join(json.dumps(each) + "\n" for each in objects))
    cluster.klog("groups", "reset", group, "--from-file", "-", "--execute", input=f"{topic},0,4\n{topic},1,9\n")
    left = [f"{partition},{n},v{n}" for partition, start in enumerate((4, 9, 0)) for n in range(start, 10)]
    return topic, group, left


def assert_all_committed(cluster, group, protocol):
    described = cluster.klog("groups", "describe", group, "--json").object
    assert (described["protocol"], described["protocol_type"], described["lag"]) == (protocol, "consumer", 0)
    assert [row["committed"] for row in described["offsets"]] == [10, 10, 10]


def test_a_client_goes_on_from_its_groups_offsets_and_commits(driver, server):
    client, command = driver
    cluster = server.cluster
    for protocol in client.protocols:
        topic, group, left = group_with_work(cluster)
        printed = run([*command, "join", cluster.bootstrap, topic, group, protocol, str(len(left))])
        assert sorted(printed.splitlines()) == left, protocol
        assert_all_committed(cluster, group, protocol)


@pytest.mark.parametrize(
    "client", [each for each in CLIENTS if each.transaction_version], ids=lambda client: client.name
)
def test_a_client_commits_aborts_and_is_fenced_and_reads_only_what_it_committed(client, command_of, cluster):
    command, partitions = command_of(client), 3
    source, output = cluster.create_topic(), cluster.create_topic(partitions)
    cluster.klog("produce", source, input="a\nb\nc\nd\n")
    observer = WireProducer(cluster.bootstrap, source)

    def transact(*steps):
        """Gives what the driver printed, and the group's offset once that is stable."""
        names = [source, observer.group, output, str(partitions), observer.transactional_id]
        return run([*command, "transact", cluster.bootstrap, *names, *steps]), observer.stable_offset()

    assert transact("abort", "commit", "commit", "abort", "fence") == ("fenced\n", 2)
    assert transact("commit", "abort") == ("", 3)
    epoch = observer.describe().producer_epoch
    assert transact("commit") == ("", 4)
    # One new epoch for the new producer, and in version 2 another for its commit.
    assert observer.describe().producer_epoch == epoch + client.transaction_version

    # Each transaction takes two offsets in a partition, for its record and its marker.
    expected = [f"{p},{2 * n},{value}" for p in range(partitions) for n, value in enumerate("-ab--c-d") if value != "-"]
    printed = run([*command, "join", cluster.bootstrap, output, unique("g"), "classic", str(len(expected))])
    assert sorted(printed.splitlines()) == sorted(expected)


def kcat(cluster, *words, input=None):
    require("kcat")
    return run(["kcat", "-b", cluster.bootstrap, "-q", *map(str, words)], input)


def test_kcat_writes_with_each_codec_and_reads_it_back(server):
    """Debian's kcat has an old librdkafka, which compresses only for brokers that advertise old versions too."""
    cluster = server.cluster
    topic = cluster.create_topic(len(CODECS))
    padding = PADDING.decode()
    pairs = [(None, padding), ("tombstone", None), *((f"k{number}", padding) for number in range(100))]
    lines = "".join(f"{key or ''}:{value or ''}\n" for key, value in pairs)
    started = int(time.time() * 1000)
    for partition, codec in enumerate(CODECS):
        flags = ["-p", partition, "-z", codec, "-K:", "-Z", "-H", "trace=a1", "-H", "null"]
        kcat(cluster, "-P", "-t", topic, *flags, input=lines)

    printed = kcat(cluster, "-C", "-t", topic, "-e", "-J", "-X", "check.crcs=true", "-X", "fetch.wait.max.ms=10")
    read = [json.loads(line) for line in printed.splitlines()]
    for partition, (codec, stored) in enumerate(zip(CODECS, server.stored(topic), strict=True)):
        assert_stored_with(codec, stored)
        mine = [record for record in read if record["partition"] == partition]
        assert [(record["key"], record["payload"]) for record in mine] == pairs
        assert [record["ts"] for record in mine] == [found["timestamp"] for found in of_type("record", stored)]
    assert all(record["headers"] == ["trace", "a1", "null", None] and record["ts"] >= started for record in read)


def test_kcat_goes_on_from_its_groups_offsets_and_commits(cluster):
    topic, group, left = group_with_work(cluster)
    flags = ["-X", "auto.offset.reset=earliest", "-X", "fetch.wait.max.ms=10", "-e", "-f", r"%p,%o,%s\n"]
    assert sorted(kcat(cluster, "-G", group, *flags, topic).splitlines()) == left
    assert_all_committed(cluster, group, "classic")


def test_kcat_finds_offsets_by_time(cluster):
    topic = cluster.create_topic()
    now = int(time.time() * 1000)
    objects = "".join(json.dumps({"value": "v", "timestamp": now + delta}) + "\n" for delta in (0, 30, 10, 40))
    cluster.klog("produce", topic, "--json", "-z", "lz4", input=objects)

    found = [kcat(cluster, "-Q", "-t", f"{topic}:0:{now + delta}").split()[-1] for delta in (-5, 10, 31, 41)]
    assert found == ["0", "1", "3", "-1"]


def test_log_append_time_replaces_the_timestamps_that_a_client_sent(cluster):
    topic = cluster.create_topic(1, "-c", "message.timestamp.type=LogAppendTime")
    started = int(time.time() * 1000)
    cluster.klog("produce", topic, "--json", "-z", "gzip", input=json.dumps({"value": "v", "timestamp": 5}))

    record = json.loads(kcat(cluster, "-C", "-t", topic, "-c", 1, "-J", "-X", "check.crcs=true"))
    assert record["tstype"] == "logappend"
    assert started <= record["ts"] <= time.time() * 1000
