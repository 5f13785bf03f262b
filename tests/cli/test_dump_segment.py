"""klog dump-segment, on the files of klog and of Apache Kafka."""

import json
import shutil
import struct

import pytest

from harness import KEEP_FOR_EVER, Cluster, Klog, unique
from segments import dump, of_type, replica_directory

FIRST_LOG = "00000000000000000000.log"


@pytest.fixture(params=["klog", "kafka"])
def broker(request, klog):
    """A cluster of one node, and that node's data directory."""
    if request.param == "klog":
        cluster = klog.dev_cluster(1)
        return cluster, replica_directory(cluster, 1, "any").parent
    kafka = request.getfixturevalue("kafka")
    return Cluster(klog, kafka.bootstrap), kafka.nodes[0].data


@pytest.fixture(scope="module")
def stopped(binary):
    """The data directory of a node that has stopped, with five indexed batches of ten records in orders-0."""
    with Klog.isolated() as klog:
        cluster = klog.dev_cluster(1)
        cluster.klog("topics", "create", "orders", *KEEP_FOR_EVER, "-c", "index.interval.bytes=1")
        for batch in range(5):
            records = [{"value": f"{batch}{number}", "timestamp": 1000 * batch + number} for number in range(10)]
            cluster.klog("produce", "orders", "--json", "--linger", "1h", input=json.dumps(records))
        directory = replica_directory(cluster, 1, "orders").parent
        cluster.control("stop", 1)
        yield directory


@pytest.fixture
def data(stopped, tmp_path):
    return shutil.copytree(stopped, tmp_path / "data")


def overwrite(path, position, content):
    with path.open("r+b") as file:
        file.seek(position)
        file.write(content)


def decoded(objects, kind):
    return [found["decoded"] for found in objects if found.get("decoded", {}).get("kind") == kind]


def test_a_data_directory_is_checked_whole_and_left_as_it_was(klog, data):
    before = {path: path.read_bytes() for path in data.rglob("*") if path.is_file()}
    outcome = klog("dump-segment", data, "--verify", "--records")
    assert "No damage" in outcome.stderr
    assert {str(data / "metadata/journal"), str(data / "orders-0" / FIRST_LOG)} <= set(outcome.lines)
    assert any(line.endswith('record offset=49 timestamp=4009 key=null value="49"') for line in outcome.lines)
    assert {path: path.read_bytes() for path in data.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize(
    ("place", "content", "complaint"),
    [
        (70, b"\xff", "does not match its CRC"),
        (8, struct.pack(">i", 200), "does not match its CRC"),
        (8, struct.pack(">i", 2**30), "the file ends"),
        (0, bytes(100), "no header"),
    ],
    ids=["record", "length", "huge length", "zeros"],
)
def test_damage_is_located_and_what_follows_it_is_still_printed(klog, data, place, content, complaint):
    log = data / "orders-0" / FIRST_LOG
    positions = [batch["position"] for batch in of_type("batch", dump(klog, log))]
    overwrite(log, positions[2] + place, content)
    outcome = klog("dump-segment", log, "--records", "--json", status=4)
    [damage] = of_type("damage", outcome.objects)
    assert damage["position"] == positions[2]
    assert complaint in damage["message"]
    assert f"the next good batch is at {positions[3]}" in damage["message"]
    assert f"{log} is damaged at position {positions[2]}" in outcome.error["message"]
    assert [record["offset"] for record in of_type("record", outcome.objects)] == [*range(20), *range(30, 50)]


def test_a_torn_tail_and_offsets_that_go_back_are_damage(klog, data):
    log = data / "orders-0" / FIRST_LOG
    positions = [batch["position"] for batch in of_type("batch", dump(klog, log))]
    overwrite(log, positions[1], struct.pack(">q", 3))
    log.write_bytes(log.read_bytes()[:-1])
    outcome = klog("dump-segment", log.parent, "--json", status=4)
    assert [damage["position"] for damage in of_type("damage", outcome.objects)] == [positions[1], positions[4]]
    assert "offsets go back from 10 to 3 (the first of 2 places)" in outcome.error["message"]


@pytest.mark.parametrize(("index", "offset"), [(1, 10 + 2**12), (1, 10 + 2**40), (4, 40 + 2**40)])
def test_a_flipped_bit_in_an_offset_is_blamed_on_its_own_batch(klog, data, index, offset):
    log = data / "orders-0" / FIRST_LOG
    positions = [batch["position"] for batch in of_type("batch", dump(klog, log))]
    overwrite(log, positions[index], struct.pack(">q", offset))
    [damage] = of_type("damage", klog("dump-segment", log, "--json", status=4).objects)
    assert damage["position"] == positions[index]


@pytest.mark.parametrize(
    ("suffix", "entry_size", "place", "content", "complaint"),
    [
        (".index", 8, 4, struct.pack(">i", 7), "no batch starts at position 7"),
        (".index", 8, 0, struct.pack(">i", 99), "offset 99 is not in the log"),
        (".timeindex", 12, 0, struct.pack(">q", 77), "not 77"),
    ],
)
def test_an_index_is_held_against_its_log(klog, data, suffix, entry_size, place, content, complaint):
    log = data / "orders-0" / FIRST_LOG
    index = log.with_suffix(suffix)
    assert len(dump(klog, index, "--verify")) == index.stat().st_size // entry_size > 2
    overwrite(index, entry_size + place, content)
    for path in (index, log, log.parent, data):
        [damage] = of_type("damage", klog("dump-segment", path, "--verify", "--json", status=4).objects)
        assert (damage["file"], damage["position"]) == (str(index), entry_size)
        assert complaint in damage["message"]


def test_a_path_that_is_no_log_is_named(klog, tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    assert "holds no segment" in klog("dump-segment", tmp_path, status=1).stderr
    assert "not named like" in klog("dump-segment", tmp_path / "notes.txt", status=1).stderr
    assert "gone.log" in klog("dump-segment", tmp_path / "gone.log", status=1).stderr
    assert (
        "header of a journal"
        in klog("dump-segment", (tmp_path / "notes.txt").rename(tmp_path / "journal"), status=4).stderr
    )


def test_commits_and_members_of_a_group_are_decoded(broker, tmp_path):
    cluster, directory = broker
    topic, group = cluster.create_topic(), unique("g")
    cluster.klog("produce", topic, input="a\nb\n")
    cluster.klog("consume", topic, "-g", group, "-e")
    cluster.klog("groups", "delete", group)

    # Other groups may be writing, so the end of a log may look torn.
    found = cluster.klog("dump-segment", *directory.glob("__consumer_offsets-*"), "--records", "--json", status=None)
    ours = [record for record in found.objects if record.get("decoded", {}).get("key", {}).get("group") == group]
    *_, commit, tombstone = decoded(ours, "offset_commit")
    assert commit["key"] == {"group": group, "topic": topic, "partition": 0}
    assert (commit["value"]["offset"], tombstone["value"]) == (2, None)
    [member] = next(state["value"]["members"] for state in decoded(ours, "classic_group") if state["value"]["members"])
    assert (member["topics"], member["assignment"]) == ([topic], [{"topic": topic, "partition": 0}])

    moved = shutil.copy(ours[0]["file"], tmp_path / "copy.log")
    assert "kind=" not in cluster.klog("dump-segment", moved, "--records", status=None).text
    text = cluster.klog("dump-segment", moved, "--records", "--decode", "offsets", status=None).text
    assert f'kind=offset_commit key={{"group":"{group}","topic":"{topic}","partition":0}} value={{"offset":2,' in text


def test_the_records_of_a_kip_848_group_are_decoded(broker):
    consumer_class = pytest.importorskip("confluent_kafka").Consumer
    cluster, directory = broker
    topic, group = cluster.create_topic(), unique("g")
    cluster.klog("produce", topic, input="a\n")
    settings = {"group.id": group, "group.protocol": "consumer", "auto.offset.reset": "earliest"}
    consumer = consumer_class({"bootstrap.servers": cluster.bootstrap, **settings})
    consumer.subscribe([topic])
    assert consumer.poll(60).value() == b"a"
    consumer.close()

    found = cluster.klog("dump-segment", *directory.glob("__consumer_offsets-*"), "--records", "--json", status=None)
    ours = [record for record in found.objects if record.get("decoded", {}).get("key", {}).get("group") == group]
    assert [topic] in [record["value"]["topics"] for record in decoded(ours, "member_profile") if record["value"]]
    assert decoded(ours, "group_epoch")[0]["value"]["epoch"] <= decoded(ours, "target_epoch")[-1]["value"]["epoch"]
    share = (cluster.describe(topic)["id"], [0])
    for kind, field in [("member_target", "topics"), ("member_assignment", "assigned")]:
        shares = [share for record in decoded(ours, kind) if record["value"] for share in record["value"][field]]
        assert share in [(found["topic_id"], found["partitions"]) for found in shares]


def test_the_metadata_log_tells_what_happened_to_a_topic(klog, data):
    found = dump(klog, data / "metadata")
    assert (found[0]["type"], found[0]["node"]) == ("journal", 1)
    assert [voter["id"] for voter in decoded(found, "membership")[0]["value"]["voters"]] == [1]
    assert decoded(found, "broker_registered")[0]["value"]["broker"]["id"] == 1
    topics = {record["value"]["topic"]["name"]: record["value"]["topic"] for record in decoded(found, "topic_created")}
    assert topics["orders"]["configs"] == {"index.interval.bytes": "1", "retention.ms": "-1"}
    assert [partition["leader"] for partition in topics["orders"]["partitions"]] == [1]
    indexes = [record["index"] for record in of_type("metadata", found)]
    assert sorted(set(indexes)) == list(range(1, indexes[-1] + 1))


def test_a_metadata_snapshot_is_decoded(dev_cluster):
    cluster = dev_cluster(1, "--set", "metadata.log.max.record.bytes.between.snapshots=1024")
    first = cluster.create_topic(100)
    cluster.create_topic()
    directory = replica_directory(cluster, 1, first).parent
    cluster.control("stop", 1)
    found = dump(cluster.klog, directory / "metadata/journal")
    [snapshot] = of_type("snapshot", found)
    held = [record for record in of_type("metadata", found) if record["index"] == snapshot["index"]]
    assert first in [record["value"]["topic"]["name"] for record in decoded(held, "topic_created")]


def test_damage_in_the_metadata_log_is_told_from_an_unfinished_write(klog, data):
    journal = data / "metadata/journal"
    sound = journal.read_bytes()
    writes = [write["position"] for write in of_type("write", dump(klog, journal))]

    def damage():
        found = klog("dump-segment", journal, "--json", status=4).objects
        return len(of_type("write", found)), found[-1]["position"], found[-1]["message"]

    overwrite(journal, writes[2] + 30, b"rotten")
    assert damage() == (2, writes[2], "a synced write fails its checksum")
    journal.write_bytes(sound[: writes[2] + 30])
    assert damage() == (2, writes[2], "the last write is unfinished, and the node's next start drops it")
