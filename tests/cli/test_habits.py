"""The spellings of Kafka's scripts, units in settings, and suggestions for misspelt names."""

import pytest

from harness import unique, wait_until


def test_a_line_written_for_kafka_topics_runs_as_it_stands(klog, cluster):
    topic, replicas = unique(), len(cluster.bootstrap.split(","))
    line = f"""topics --create --topic {topic} --partitions 12 --replication-factor {replicas}
      --config min.insync.replicas=2 --config retention.ms=604800000
      --config max.message.bytes=1048576 --config compression.type=lz4 --bootstrap-server {cluster.bootstrap}"""
    klog(*line.split())
    described = cluster.describe(topic)
    assert [len(partition["replicas"]) for partition in described["partitions"]] == [replicas] * 12
    assert described["configs"] == {
        "compression.type": "lz4",
        "max.message.bytes": "1048576",
        "min.insync.replicas": "2",
        "retention.ms": "604800000",
    }


def test_the_other_actions_of_kafka_topics(cluster):
    def topics(line):
        return [topic["name"] for topic in cluster.klog("topics", *line.split(), "--json").objects]

    stem = unique()
    broker = cluster.klog("cluster", "describe", "--json").object["brokers"][-1]["id"]
    topics(f"--create --if-not-exists --topic {stem}.a --replica-assignment {broker},{broker}")
    assert [partition["replicas"] for partition in cluster.describe(f"{stem}.a")["partitions"]] == [[broker]] * 2
    topics(f"--topic {stem}.b --create --config retention.ms=5000")
    assert topics(f"--list --topic {stem}.*") == [f"{stem}.a", f"{stem}.b"]
    assert not any(name.startswith("__") for name in topics("--list --exclude-internal"))
    assert topics(f"--describe --topic {stem}.a --topic {stem}.b --topics-with-overrides") == [f"{stem}.b"]
    assert topics(f"--alter --topic {stem}.a --partitions 3") == [f"{stem}.a"]
    assert topics(f"--describe --topic {stem}.c --if-exists") == []
    assert topics(f"--alter --topic {stem}.c --partitions 3 --if-exists") == []
    topics(f"--delete --topic {stem}.a")
    assert topics(f"--list --topic {stem}.*") == [f"{stem}.b"]


def test_describe_narrows_to_the_partitions_in_trouble(dev_cluster):
    cluster = dev_cluster(3)
    for name, placement in (("none", "3"), ("one", "1:3"), ("two", "1:2:3"), ("whole", "1:2")):
        cluster.klog("topics", "create", name, "--replica-assignment", placement)
    cluster.control("stop", 3)

    def shown(flag):
        described = cluster.klog("topics", "--describe", "--exclude-internal", flag, "--json")
        return [topic["name"] for topic in described.objects]

    wait_until(lambda: shown("--under-replicated-partitions") == ["none", "one", "two"], "the loss to show")
    assert shown("--unavailable-partitions") == ["none"]
    assert shown("--under-min-isr-partitions") == ["none", "one"]
    assert shown("--at-min-isr-partitions") == ["two", "whole"]


def test_the_actions_of_kafka_consumer_groups(cluster):
    def groups(line):
        return cluster.klog("groups", *line.split(), "--json").objects

    def listed(flags):
        return {group["group"] for group in groups(f"--list {flags}")} & {one, two}

    topic, one, two = cluster.create_topic(), unique("g"), unique("g")
    both = f"--group {one} --group {two}"
    cluster.klog("produce", topic, input="a\nb\n")
    groups(f"--reset-offsets {both} --topic {topic} --to-earliest --execute")
    assert [group["lag"] for group in groups(f"--describe {both} --members --verbose")] == [2, 2]
    assert listed("--state") == listed("--state stable,EMPTY") == listed("--type classic") == {one, two}
    assert listed("--state preparing_rebalance") == listed("--type consumer") == set()
    groups(f"--delete {both}")
    assert listed("") == set()


def test_all_groups_can_be_moved_and_deleted_at_once(dev_cluster):
    cluster = dev_cluster(1)
    cluster.klog("produce", "orders", input="a\nb\n")
    cluster.klog("groups", "reset", "one", "two", "--topic", "orders", "--to", "start", "--execute")
    cluster.klog("groups", "--reset-offsets", "--all-groups", "--all-topics", "--shift-by", 1, "--execute")
    described = cluster.klog("groups", "--describe", "--all-groups", "--json").objects
    assert [(group["group"], group["lag"]) for group in described] == [("one", 1), ("two", 1)]
    assert "one group" in cluster.klog("groups", "reset", "--all-groups", "--export", status=2).stderr
    cluster.klog("groups", "--delete", status=2)
    cluster.klog("groups", "--delete", "--all-groups")
    assert cluster.klog("groups", "--list", "--json").objects == []


def test_a_setting_takes_the_unit_that_suits_it(cluster):
    topic = cluster.create_topic(1, "-c", "retention.ms=7d", "-c", "segment.bytes=1GiB", "-c", "retention.bytes=-1")
    cluster.klog("topics", "alter", topic, "-c", "segment.ms=1h30m", "-c", "max.message.bytes=2MB")
    assert cluster.describe(topic)["configs"] == {
        "max.message.bytes": "2000000",
        "retention.bytes": "-1",
        "retention.ms": "604800000",
        "segment.bytes": "1073741824",
        "segment.ms": "5400000",
    }


@pytest.mark.parametrize("setting", ["retention.ms=1GiB", "segment.bytes=7d", "retention.ms=0.5ms"])
def test_a_unit_that_does_not_suit_is_refused_before_any_contact(klog, setting):
    assert setting.partition("=")[0] in klog("topics", "create", "t", "-c", setting, status=2).stderr


def test_a_misspelt_topic_group_or_setting_gets_a_suggestion(cluster):
    topic, group = cluster.create_topic(), unique("g")
    cluster.klog("groups", "reset", group, "--topic", topic, "--to", "start", "--execute")
    for line, meant in (
        (f"topics describe {topic}x", topic),
        (f"topics alter {topic}x -p 2", topic),
        (f"topics delete {topic}x", topic),
        (f"groups reset {group} --topic {topic}x --to end", topic),
        (f"groups describe {group}x", group),
        (f"groups delete {group}x", group),
        (f"groups delete-offsets {group}x --topic {topic}", group),
        (f"groups reset {group}x --to end", group),
        (f"groups reset {group}x --export", group),
        (f"topics create {unique()} -c retension.ms=1", "retention.ms"),
        (f"topics alter {topic} -c log.retention.ms=1", "retention.ms"),
    ):
        assert cluster.klog(*line.split(), status=1).stderr.count(f"did you mean '{meant}'?") == 1, line
    assert (
        f"did you mean '{group}'?" in cluster.klog("groups", "wait", group + "x", "--timeout", "1ms", status=4).stderr
    )
