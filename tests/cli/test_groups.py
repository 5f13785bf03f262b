"""klog groups, against klog and Apache Kafka. The members are librdkafka's, so that only one side is on trial."""

import contextlib
import json
import time

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient

from harness import PATIENCE, Cluster, unique, wait_until


def filled_topic(cluster, *counts):
    topic = cluster.create_topic(len(counts))
    for partition, count in enumerate(counts):
        cluster.klog("produce", topic, "-p", partition, input="v\n" * count)
    return topic


def group_at(cluster, topic, *offsets, group=None):
    group = group or unique("g")
    lines = "".join(f"{topic},{partition},{offset}\n" for partition, offset in enumerate(offsets))
    cluster.klog("groups", "reset", group, "--from-file", "-", "--execute", input=lines)
    return group


def describe(cluster, group):
    return cluster.klog("groups", "describe", group, "--json").object


def committed(cluster, group):
    return [int(line.split(",")[2]) for line in cluster.klog("groups", "reset", group, "--export").lines]


def wait(cluster, group, *flags, status=0):
    patience = "10ms" if status else f"{PATIENCE}s"
    return cluster.klog("groups", "wait", group, "--timeout", patience, "--json", *flags, status=status).object


@contextlib.contextmanager
def member(cluster, group, topic, protocol):
    settings = {"bootstrap.servers": cluster.bootstrap, "group.id": group, "group.protocol": protocol}
    consumer = Consumer(settings | {"client.id": "tester", "enable.auto.commit": False})
    with contextlib.closing(consumer):
        consumer.subscribe([topic])
        wait_until(lambda: (consumer.poll(0.02), consumer.assignment())[1], "an assignment")
        yield consumer


def test_a_group_without_members_is_listed_described_and_deleted(cluster):
    topic = filled_topic(cluster, 5, 3)
    group = group_at(cluster, topic, 2, 3)

    described = describe(cluster, group)
    behind, done = described.pop("offsets")
    listing = {"group": group, "state": "Empty", "protocol": "classic", "protocol_type": None}
    listing["coordinator"] = described["coordinator"]
    assert described == listing | {"assignor": None, "lag": 3, "members": []}
    assert listing in cluster.klog("groups", "list", "--json").objects
    assert behind.pop("lag_ms") > 0
    common = {"topic": topic, "lag_exact": True, "member": None}
    assert behind == common | {"partition": 0, "committed": 2, "end_offset": 5, "lag": 3}
    assert done == common | {"partition": 1, "committed": 3, "end_offset": 3, "lag": 0, "lag_ms": 0}
    rows = cluster.klog("groups", "--describe", "--group", group).lines
    assert rows[-1].split() == [topic, "1", "3", "3", "0", "-", "-"]

    forgotten = cluster.klog("groups", "delete-offsets", group, "--topic", f"{topic}:0", "--json").object
    assert (forgotten["partition"], forgotten["committed"]) == (0, 2)
    assert committed(cluster, group) == [3]

    assert cluster.klog("groups", "delete", group, "--json").object == {"group": group, "deleted": True}
    for words in (["describe"], ["delete"], ["reset", "--export"], ["reset", "--to", "end"]):
        assert group in cluster.klog("groups", *words, group, status=1).stderr
    assert cluster.klog("groups", "delete", group, "--if-exists", "--json").object["deleted"] is False


@pytest.mark.parametrize("protocol", ["classic", "consumer"])
def test_an_active_group_shows_its_members_and_refuses_changes(cluster, protocol):
    topic = filled_topic(cluster, 2, 2)
    group = group_at(cluster, topic, 1)
    with member(cluster, group, topic, protocol) as consumer:
        wait_until(lambda: describe(cluster, group)["state"] == "Stable", "the group to settle")
        described = describe(cluster, group)
        [one] = described["members"]
        assert (described["protocol"], one["client_id"]) == (protocol, "tester")
        assert one["assignment"] == [{"topic": topic, "partition": 0}, {"topic": topic, "partition": 1}]
        rows = [(row["committed"], row["lag"], row["member"]) for row in described["offsets"]]
        assert rows == [(1, 1, one["id"]), (None, None, one["id"])]
        listed = {each["group"]: each for each in cluster.klog("groups", "--list", "--json").objects}
        assert listed[group]["protocol"] == protocol

        assert one["id"] in cluster.klog("groups", "reset", group, "--to", "end", "--execute", status=1).stderr
        assert cluster.klog("groups", "delete", group, "--json", status=1).error["error"] == "NON_EMPTY_GROUP"
        refused = cluster.klog("groups", "delete-offsets", group, "--topic", topic, "--json", status=1)
        assert refused.error["error"] == "GROUP_SUBSCRIBED_TO_TOPIC"
        assert committed(cluster, group) == [1]

        consumer.commit(offsets=[TopicPartition(topic, 0, 2), TopicPartition(topic, 1, 2)], asynchronous=False)
        assert wait(cluster, group)["lag"] == 0


def test_reset_previews_moves_clamps_and_undoes(cluster, tmp_path):
    topic = cluster.create_topic(2)
    now = int(time.time() * 1000)
    records = [{"value": "v", "partition": p, "timestamp": now + 10 * n} for p in (0, 1) for n in range(10)]
    cluster.klog("produce", topic, "--json", input="".join(json.dumps(each) + "\n" for each in records))
    group = group_at(cluster, topic, 4, 6)
    undo = tmp_path / "undo.csv"
    undo.write_text(cluster.klog("groups", "reset", group, "--export").text)

    def reset(*flags):
        cluster.klog("groups", "reset", group, "--execute", *flags)
        return committed(cluster, group)

    preview = cluster.klog("groups", "reset", group, "--to", "end", "--json").objects
    assert [(row["committed"], row["new_offset"], row["executed"]) for row in preview] == [
        (4, 10, False),
        (6, 10, False),
    ]
    assert committed(cluster, group) == [4, 6]
    assert reset("--shift-by", -5) == [0, 1]
    assert reset("--shift-by", 2**63 - 1) == [10, 10]
    assert reset("--topic", f"{topic}:1", "--to", 3) == [10, 3]
    assert reset("--to", f"@{now + 15}") == [2, 2]
    assert reset("--to", f"@{now + 1000}") == [10, 10]
    assert reset("--by-duration", "P1DT2H3M0.5S") == [0, 0]
    assert reset("--to", "end") == [10, 10]
    assert reset("--by-duration", "1h") == [0, 0]
    for wrong in ("P", "PT", "P1H", "PT1S1M", "5"):
        assert "not a duration" in cluster.klog("groups", "reset", group, "--by-duration", wrong, status=2).stderr
    assert reset("--to", "start") == [0, 0]
    assert "outside the log" in cluster.klog("groups", "reset", group, "--to", 99).stderr
    cluster.klog("groups", "--reset-offsets", "--group", group, "--all-topics", "--to-latest", "--execute")
    assert committed(cluster, group) == [10, 10]
    assert reset("--from-file", undo) == [4, 6]

    for lines, status in [(f"{topic},0,1\n{topic},x,1\n", 2), (f"{topic},0,1\n{topic},7,1\n", 1), ("", 2)]:
        cluster.klog("groups", "reset", group, "--from-file", "-", "--execute", input=lines, status=status)
    assert committed(cluster, group) == [4, 6]


def test_wait_needs_commits_and_counts_every_partition(cluster):
    topic, group = filled_topic(cluster, 3, 2, 0), unique("g")
    assert wait(cluster, group, status=4) == {"group": group, "caught_up": False, "lag": None}
    group_at(cluster, topic, 3, group=group)
    assert wait(cluster, group, status=4)["lag"] == 2
    assert wait(cluster, group, "--lag", 1, status=4)["lag"] == 2
    assert wait(cluster, group, "--lag", 2)["caught_up"]
    assert wait(cluster, group, "--topic", f"{topic}:0")["lag"] == 0

    waiting = cluster.klog.spawn("groups", "wait", group, "--timeout", f"{PATIENCE}s")
    group_at(cluster, topic, 3, 2, group=group)
    assert waiting.wait(PATIENCE) == 0


def test_records_that_were_trimmed_are_no_lag(cluster):
    topic = filled_topic(cluster, 10)
    group = group_at(cluster, topic, 1)
    admin = AdminClient({"bootstrap.servers": cluster.bootstrap})
    for start, lag in [(7, 3), (10, 0)]:
        [trimmed] = admin.delete_records([TopicPartition(topic, 0, start)]).values()
        trimmed.result(PATIENCE)
        assert describe(cluster, group)["lag"] == lag
    assert wait(cluster, group)["caught_up"]


def test_markers_and_aborted_records_are_no_lag(klog, kafka_bootstrap):
    cluster = Cluster(klog, kafka_bootstrap)
    topic = cluster.create_topic()
    producer = Producer({"bootstrap.servers": kafka_bootstrap, "transactional.id": unique()})
    producer.init_transactions(PATIENCE)
    producer.list_topics(topic)
    for end in (producer.commit_transaction, producer.abort_transaction):
        producer.begin_transaction()
        for _ in range(3):
            producer.produce(topic, b"v")
        producer.flush()
        end(PATIENCE)

    group = group_at(cluster, topic, 1)
    wait_until(lambda: describe(cluster, group)["offsets"][0]["end_offset"] == 8, "the markers")
    assert describe(cluster, group)["lag"] == 2
    group_at(cluster, topic, 3, group=group)
    assert wait(cluster, group)["lag"] == 0


def test_a_backlog_too_large_to_read_is_an_upper_bound(cluster):
    topic = cluster.create_topic(1, "-r", 1)
    cluster.klog("produce", topic, input=("x" * 100_000 + "\n") * 80)
    [row] = describe(cluster, group_at(cluster, topic, 0))["offsets"]
    assert (row["lag"], row["lag_exact"]) == (80, False)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("describe", "--all-groups"),
        ("delete-offsets g", "--topic"),
        ("reset g", "--shift-by"),
        ("reset g --export --execute", "--shift-by"),
        ("reset g --to start --shift-by 1", "--shift-by"),
        ("reset g --to middle", "@TIME"),
        ("reset g --to end --topic t:one", "orders:0,3"),
        ("wait g --lag -1", "--lag"),
    ],
)
def test_wrong_usage_is_told_before_the_cluster_is_asked(klog, words, complaint):
    assert complaint in klog("groups", *words.split(), status=2).stderr


def test_the_state_comes_without_tables(cluster):
    group = group_at(cluster, filled_topic(cluster, 1), 0)
    shown = cluster.klog("groups", "--describe", "--group", group, "--state").text
    assert "Empty" in shown
    assert "COMMITTED" not in shown


def test_a_timeout_shorter_than_a_linger_is_no_wrong_usage(cluster):
    assert "linger" not in cluster.klog("groups", "list", "--timeout", "1ms", status=None).stderr


def test_a_commit_past_an_open_transaction_is_restored_as_it_was(shared_cluster, tmp_path):
    topic = shared_cluster.create_topic()
    producer = Producer({"bootstrap.servers": shared_cluster.bootstrap, "transactional.id": unique()})
    producer.init_transactions(PATIENCE)
    producer.begin_transaction()
    for _ in range(3):
        producer.produce(topic, "open")
    producer.flush(PATIENCE)
    (file := tmp_path / "undo.csv").write_text(f"{topic},0,3\n")
    shared_cluster.klog(
        "groups", "reset", group := unique(), "--from-file", file, "--execute", "-Xisolation.level=read_committed"
    )
    assert shared_cluster.klog("groups", "reset", group, "--export").text == file.read_text()
    assert shared_cluster.klog("groups", "reset", group, "--to", "end", "--export").text == f"{topic},0,0\n"
    producer.abort_transaction(PATIENCE)
