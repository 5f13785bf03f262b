"""Apache Kafka's own command-line tools, and so its Admin client, manage a klog cluster."""

import contextlib
import json
import re
import time
from pathlib import Path

import pytest
from confluent_kafka import Consumer

import apache_kafka
from committed import read_committed
from drivers import run
from harness import PATIENCE, unique, wait_until
from wire_producer import WireProducer

pytestmark = pytest.mark.usefixtures("kafka_jars")


def tool(cluster, name, *words):
    return run(apache_kafka.java(name, "--bootstrap-server", cluster.bootstrap, *words))


def test_log_dirs_gives_the_size_of_each_replica_on_disk(shared_cluster):
    topic = shared_cluster.create_topic(2, "-r", 3)
    shared_cluster.klog("produce", topic, "-p", 1, input="x" * 5000)
    brokers = json.loads(tool(shared_cluster, "log-dirs", "--describe", "--topic-list", topic).splitlines()[-1])
    assert len(brokers["brokers"]) == 3
    for broker in brokers["brokers"]:
        [directory] = broker["logDirs"]
        sizes = {log["partition"]: log["size"] for log in directory["partitions"]}
        [segment] = Path(directory["logDir"], f"{topic}-1").glob("*.log")
        assert sizes == {f"{topic}-0": 0, f"{topic}-1": segment.stat().st_size}


def test_topics_creates_grows_describes_and_deletes(shared_cluster):
    cluster, topic = shared_cluster, unique()
    create = ["--create", "--topic", topic, "--partitions", 2, "--replication-factor", 3]
    tool(cluster, "topics", *create, "--config", "max.message.bytes=5000")
    tool(cluster, "topics", "--alter", "--topic", topic, "--partitions", 3)
    wait_until(lambda: len(cluster.describe(topic)["partitions"]) == 3, "the new partition")

    # Two partitions to a page, so that it has to follow the cursor.
    described = tool(cluster, "topics", "--describe", "--topic", topic, "--partition-size-limit-per-response", 2)
    ours = cluster.describe(topic)
    assert f"TopicId: {ours['id']}" in described
    assert "max.message.bytes=5000" in described
    assert re.findall(r"Partition: (\d+)\s+Leader: (\d+)\s+Replicas: (\S+)", described) == [
        (str(partition["partition"]), str(partition["leader"]), ",".join(map(str, partition["replicas"])))
        for partition in ours["partitions"]
    ]

    tool(cluster, "topics", "--delete", "--topic", topic)
    wait_until(lambda: topic not in cluster.klog("topics", "list").text, "the topic to go")


def test_get_offsets_finds_the_ends_and_the_times(shared_cluster):
    topic = shared_cluster.create_topic()
    now = int(time.time() * 1000)
    objects = "".join(json.dumps({"value": "v", "timestamp": now + delta}) + "\n" for delta in (0, 10, 90, 20))
    shared_cluster.klog("produce", topic, "--json", input=objects)

    for when, offset in [("latest", 4), ("max-timestamp", 2), (now + 5, 1)]:
        assert tool(shared_cluster, "get-offsets", "--topic", topic, "--time", when) == f"{topic}:0:{offset}\n"


def test_configs_changes_a_topic_and_the_brokers_and_tells_where_values_come_from(dev_cluster):
    cluster = dev_cluster(1, "--set", "log.retention.ms=700000")
    topic = cluster.create_topic(1, "-c", "segment.ms=600000")
    change = ["--add-config", "retention.ms=400000,cleanup.policy=[compact,delete]", "--delete-config", "segment.ms"]
    tool(cluster, "configs", "--alter", "--topic", topic, *change)
    assert cluster.describe(topic)["configs"] == {"cleanup.policy": "compact,delete", "retention.ms": "400000"}
    tool(cluster, "configs", "--alter", "--broker-defaults", "--add-config", "log.retention.ms=600000")
    cluster.klog("cluster", "config", 1, "-c", "log.retention.ms=500000")

    assert (
        "synonyms={DYNAMIC_TOPIC_CONFIG:retention.ms=400000, DYNAMIC_BROKER_CONFIG:log.retention.ms=500000, "
        "DYNAMIC_DEFAULT_BROKER_CONFIG:log.retention.ms=600000, STATIC_BROKER_CONFIG:log.retention.ms=700000, "
    ) in tool(cluster, "configs", "--describe", "--entity-type", "topics")
    described = tool(cluster, "configs", "--describe", "--all", "--broker", 1)
    assert re.search(r"^\s*node\.id=1 ", described, re.MULTILINE)
    assert re.search(r"^\s*message\.max\.bytes=1048588 ", described, re.MULTILINE)


def test_consumer_groups_lists_describes_resets_and_deletes(shared_cluster):
    cluster, topic = shared_cluster, shared_cluster.create_topic()
    cluster.klog("produce", topic, input="a\nb\nc\n")
    groups = {protocol: unique(protocol) for protocol in ("classic", "consumer")}
    both = [word for group in groups.values() for word in ("--group", group)]

    moved = tool(cluster, "consumer-groups", "--reset-offsets", *both, "--topic", topic, "--to-offset", 1, "--execute")
    assert moved.count(topic) == 2
    with contextlib.ExitStack() as members:
        for protocol, group in groups.items():
            settings = {"bootstrap.servers": cluster.bootstrap, "group.id": group, "group.protocol": protocol}
            consumer = members.enter_context(contextlib.closing(Consumer(settings | {"enable.auto.commit": False})))
            consumer.subscribe([topic])
            assert consumer.poll(PATIENCE).offset() == 1
        rows = [line.split() for line in tool(cluster, "consumer-groups", "--describe", *both).splitlines()]
        listed = [line.split() for line in tool(cluster, "groups", "--list").splitlines()]

    for protocol, group in groups.items():
        [row] = [row for row in rows if row[:1] == [group]]
        assert (row[1:6], row[-1]) == ([topic, "0", "1", "3", "2"], "rdkafka")
        assert [group, protocol.capitalize(), "consumer"] in listed
    assert "was successful" in tool(cluster, "consumer-groups", "--delete", *both)
    assert not set(groups.values()) & {each["group"] for each in cluster.klog("groups", "--json").objects}


def test_metadata_quorum_and_cluster_name_the_nodes(shared_cluster):
    status = shared_cluster.status()

    quorum = tool(shared_cluster, "metadata-quorum", "describe", "--status")
    fields = dict(re.findall(r"^(\w+):\s*(.*)$", quorum, re.MULTILINE))
    assert int(fields["LeaderId"]) == status["controller"]
    assert int(fields["HighWatermark"]) > 0
    assert sorted(voter["id"] for voter in json.loads(fields["CurrentVoters"])) == [1, 2, 3]

    endpoints = run(apache_kafka.java("cluster", "list-endpoints", "--bootstrap-server", shared_cluster.bootstrap))
    rows = [line.split() for line in endpoints.splitlines()[1:]]
    assert {int(row[0]): f"{row[1]}:{row[2]}" for row in rows} == {
        broker["id"]: broker["address"] for broker in status["brokers"]
    }


def test_leader_election_brings_the_preferred_leader_back(dev_cluster):
    cluster = dev_cluster(3, "--set", "auto.leader.rebalance.enable=false")
    topic = unique()
    tool(cluster, "topics", "--create", "--topic", topic, "--replica-assignment", "2:3:1")

    def partition():
        return cluster.describe(topic)["partitions"][0]

    cluster.control("restart", 2)
    wait_until(lambda: len(partition()["isr"]) == 3 and partition()["leader"] != 2, "broker 2 to follow")

    elected = tool(cluster, "leader-election", "--election-type", "preferred", "--topic", topic, "--partition", 0)
    assert "Successfully completed" in elected
    wait_until(lambda: partition()["leader"] == 2, "broker 2 to lead")


def transactions(cluster, *words):
    """The rows of the tool's table, by heading."""
    headings, *rows = (
        [cell.strip() for cell in line.split("\t")] for line in tool(cluster, "transactions", *words).splitlines()
    )
    return [dict(zip(headings, row, strict=True)) for row in rows]


def open_transaction(cluster, topic, value):
    producer = WireProducer(cluster.bootstrap, topic)
    assert (producer.init(timeout_ms=600_000), producer.produce(12, value)) == ("NONE", "NONE")
    return producer


def test_transactions_lists_describes_and_terminates(shared_cluster):
    cluster, topic = shared_cluster, shared_cluster.create_topic()
    stuck, done = open_transaction(cluster, topic, "stuck"), open_transaction(cluster, topic, "done")
    assert done.end(5, commit=True) == "NONE"
    assert read_committed(cluster.bootstrap, topic, [0]) == []

    pattern = f"{stuck.transactional_id}|{done.transactional_id}"
    listed = transactions(cluster, "list", "--transactional-id-pattern", pattern)
    assert {row["TransactionalId"]: (int(row["ProducerId"]), row["TransactionState"]) for row in listed} == {
        stuck.transactional_id: (stuck.producer_id, "Ongoing"),
        done.transactional_id: (done.producer_id, "CompleteCommit"),
    }
    [described] = transactions(cluster, "describe", "--transactional-id", stuck.transactional_id)
    assert (described["TransactionState"], described["TopicPartitions"]) == ("Ongoing", f"{topic}-0")
    assert (int(described["ProducerEpoch"]), described["TransactionTimeoutMs"]) == (stuck.epoch, "600000")
    assert 0 <= int(described["TransactionDurationMs"]) < 600_000
    producers = transactions(cluster, "describe-producers", "--topic", topic, "--partition", 0)
    assert {
        int(row["ProducerId"]): (int(row["ProducerEpoch"]), row["CurrentTransactionStartOffset"]) for row in producers
    } == {stuck.producer_id: (stuck.epoch, "0"), done.producer_id: (done.epoch, "None")}

    tool(cluster, "transactions", "forceTerminateTransaction", "--transactionalId", stuck.transactional_id)
    wait_until(lambda: read_committed(cluster.bootstrap, topic, [0]) == ["done"], "the abort")
    assert stuck.end(5, commit=True) != "NONE"


def test_transactions_finds_a_hanging_transaction_and_aborts_it(dev_cluster):
    """Without verification, an old client can write to a partition that its coordinator knows nothing of."""
    cluster = dev_cluster(3, "--set", "transaction.partition.verification.enable=false")
    topic = cluster.create_topic()
    cluster.klog("produce", topic, input="before\n")
    hanging = WireProducer(cluster.bootstrap, topic)
    assert (hanging.init(), hanging.produce(11, "hanging")) == ("NONE", "NONE")
    healthy = WireProducer(cluster.bootstrap, topic)
    assert (healthy.init(timeout_ms=600_000), healthy.add_partitions(), healthy.produce(11, "healthy")) == ("NONE",) * 3

    leader = cluster.describe(topic)["partitions"][0]["leader"]
    [found] = transactions(cluster, "find-hanging", "--broker-id", leader, "--max-transaction-timeout", 0)
    assert (found["Topic"], int(found["ProducerId"]), found["StartOffset"]) == (topic, hanging.producer_id, "1")
    assert healthy.end(4, commit=True) == "NONE"
    assert read_committed(cluster.bootstrap, topic, [0]) == ["before"]

    tool(cluster, "transactions", "abort", "--topic", topic, "--partition", 0, "--start-offset", 1)
    assert read_committed(cluster.bootstrap, topic, [0]) == ["before", "healthy"]


def test_reassign_partitions_moves_with_a_throttle_cancels_and_verifies(dev_cluster, tmp_path):
    cluster = dev_cluster(3)
    topic = cluster.create_topic(1, "-r", 1)
    cluster.klog("produce", topic, input="one\ntwo\n")
    [first] = cluster.partition(topic)["replicas"]
    target = [broker for broker in (3, 2, 1) if broker != first]
    plan = tmp_path / "plan.json"
    plan.write_text(json.dumps({"version": 1, "partitions": [{"topic": topic, "partition": 0, "replicas": target}]}))

    def reassign(*words):
        return tool(cluster, "reassign-partitions", "--reassignment-json-file", plan, *words)

    cluster.control("stop", target[0])
    cluster.klog("cluster", "reassign", f"{topic}:0", "--to", target[0], "--detach")
    assert f"adding: {target[0]}" in tool(cluster, "reassign-partitions", "--list")
    # To clear throttles, the tool would wait for the broker that is down.
    assert "Successfully cancelled" in reassign("--cancel", "--preserve-throttles")
    assert cluster.partition(topic)["replicas"] == [first]

    cluster.control("start", target[0])
    assert "Successfully started" in reassign("--execute", "--throttle", 1_000_000)
    wait_until(lambda: cluster.partition(topic)["replicas"] == target, "the move")
    assert "leader.replication.throttled.replicas" in cluster.describe(topic)["configs"]
    assert "is completed" in reassign("--verify")
    assert "leader.replication.throttled.replicas" not in cluster.describe(topic)["configs"]
    assert cluster.values(topic) == ["one", "two"]
