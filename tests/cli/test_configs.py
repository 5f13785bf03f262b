"""Settings change while brokers run: klog topics alter, klog cluster config, and the requests behind them."""

import pytest
from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource

from harness import PATIENCE, unique, wait_until

LARGE = "x" * 3000


def settings(cluster, *words):
    found = cluster.klog("cluster", "config", *words, "--json").objects
    return {each["name"]: (each["value"], each["source"]) for each in found}


def result(futures):
    [future] = futures.values()
    return future.result(PATIENCE)


def test_a_running_log_takes_and_drops_a_setting(cluster):
    topic = cluster.create_topic(1, "-c", "segment.ms=600000")
    cluster.klog("produce", topic, input=LARGE)
    cluster.klog("topics", "alter", topic, "-c", "max.message.bytes=2000", "--delete-config", "segment.ms")
    wait_until(lambda: cluster.describe(topic)["configs"] == {"max.message.bytes": "2000"}, "the new settings")
    wait_until(lambda: cluster.klog("produce", topic, input=LARGE, status=None).status == 1, "the limit to hold")

    cluster.klog("topics", "alter", topic, "--delete-config", "max.message.bytes", "-p", 2)
    wait_until(lambda: cluster.klog("produce", topic, "-p", 0, input=LARGE, status=None).status == 0, "the limit to go")


@pytest.mark.parametrize(
    ("flags", "setting", "klogs_words"),
    [
        ("-c cleanup.policy=shred", "cleanup.policy", "any of compact and delete"),
        ("-c retention.m=5", "retention.m", "did you mean 'retention.ms'"),
        ("-c min.compaction.lag.ms=9 -c max.compaction.lag.ms=8", "min.compaction.lag.ms", "lower the first"),
        ("-c min.insync.replicas=0 -p 5", "min.insync.replicas", "from 1"),
        ("-p 1", "partition", "can only grow"),
    ],
)
def test_a_bad_change_names_what_is_allowed_and_changes_nothing(cluster, shared_cluster, flags, setting, klogs_words):
    topic = cluster.create_topic(1)
    refused = cluster.klog("topics", "alter", topic, "-c", "segment.ms=600000", *flags.split(), status=1)
    assert setting in refused.stderr
    if cluster.bootstrap == shared_cluster.bootstrap:
        assert klogs_words in refused.stderr
    described = cluster.describe(topic)
    assert (described["configs"], len(described["partitions"])) == ({}, 1)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_lists_are_edited_and_the_old_request_replaces_everything(cluster):
    topic = cluster.create_topic(1, "-c", "segment.ms=600000")
    admin = AdminClient({"bootstrap.servers": cluster.bootstrap})

    def edit(name, verb, value, target=topic, **options):
        entry = ConfigEntry(name, value, incremental_operation=AlterConfigOpType[verb])
        resource = ConfigResource("topic", target, incremental_configs=[entry])
        result(admin.incremental_alter_configs([resource], **options))

    def await_settings(expected):
        wait_until(lambda: cluster.describe(topic)["configs"] == expected, f"the settings {expected}")

    edit("retention.ms", "SET", "5", validate_only=True)
    edit("cleanup.policy", "APPEND", "compact")
    await_settings({"cleanup.policy": "delete,compact", "segment.ms": "600000"})
    edit("cleanup.policy", "SUBTRACT", "delete")
    await_settings({"cleanup.policy": "compact", "segment.ms": "600000"})
    for target, code in [(topic, KafkaError.INVALID_CONFIG), (unique(), KafkaError.UNKNOWN_TOPIC_OR_PART)]:
        with pytest.raises(KafkaException) as refusal:
            edit("segment.ms" if target == topic else "cleanup.policy", "APPEND", "delete", target)
        assert refusal.value.args[0].code() == code

    result(admin.alter_configs([ConfigResource("topic", topic, set_config={"retention.ms": "900000"})]))
    await_settings({"retention.ms": "900000"})


def test_a_setting_that_needs_a_restart_is_refused_by_name(cluster):
    broker = cluster.describe(cluster.create_topic())["partitions"][0]["leader"]
    assert "node.id" in cluster.klog("cluster", "config", broker, "-c", "node.id=9", status=1).stderr
    assert settings(cluster, broker)["node.id"] == (str(broker), "static")
    assert settings(cluster, broker, "--all")["log.roll.jitter.ms"][1] == "default"
    assert "no live broker 77" in cluster.klog("cluster", "config", 77, status=1).stderr


def test_a_topic_beats_its_broker_which_beats_the_cluster_also_after_a_restart(dev_cluster):
    name = "message.max.bytes"
    cluster = dev_cluster(1, "--set", f"{name}=9000")
    topic = cluster.create_topic()

    def fits():
        return cluster.klog("produce", topic, input=LARGE, status=None).status == 0

    assert fits()
    assert settings(cluster, "-c", f"{name}=1000") == {name: ("1000", "cluster")}
    assert not fits()
    assert settings(cluster, 1, "-c", f"{name}=8000")[name] == ("8000", "broker")
    assert fits()
    cluster.klog("topics", "alter", topic, "-c", "max.message.bytes=2000")
    cluster.control("restart", 1)
    assert not fits()

    admin = AdminClient({"bootstrap.servers": cluster.bootstrap})
    synonyms = result(admin.describe_configs([ConfigResource("topic", topic)]))["max.message.bytes"].synonyms
    assert synonyms["max.message.bytes"].value == "2000"
    assert settings(cluster) == {name: ("1000", "cluster")}
    assert settings(cluster, 1, "--delete-config", name)[name] == ("1000", "cluster")
    assert settings(cluster, "--delete-config", name) == {}
    assert settings(cluster, 1)[name] == ("9000", "static")


def test_a_lower_min_insync_replicas_lets_the_high_watermark_move_at_once(dev_cluster):
    cluster = dev_cluster(3)
    topic = cluster.create_topic(1, "-r", 3, "-c", "min.insync.replicas=3")

    def partition():
        return cluster.describe(topic)["partitions"][0]

    cluster.control("stop", partition()["replicas"][2])
    wait_until(lambda: len(partition()["isr"]) == 2, "the ISR to shrink")
    cluster.klog("produce", topic, "--acks", 1, input="held\n")
    assert partition()["end_offset"] == 0
    cluster.klog("topics", "alter", topic, "-c", "min.insync.replicas=2")
    assert cluster.values(topic) == ["held"]


def test_the_smallest_of_numbers_is_a_ratio_like_any_other(shared_cluster):
    topic = shared_cluster.create_topic(1, "-c", "min.cleanable.dirty.ratio=1e-320")
    assert shared_cluster.describe(topic)["configs"] == {"min.cleanable.dirty.ratio": "1e-320"}


def test_a_value_that_no_request_can_carry_is_refused_and_not_cut(shared_cluster):
    setting = "follower.replication.throttled.replicas=" + ",".join(["0:1"] * 10_000)
    for words in (["create", unique()], ["alter", shared_cluster.create_topic()]):
        assert "32767 bytes" in shared_cluster.klog("topics", *words, "-c", setting, status=1).stderr


def test_followers_sync_for_a_leader_that_alone_has_flush_messages(dev_cluster):
    cluster = dev_cluster(3)
    topic = cluster.create_topic(1, "-r", 3, "-c", "min.insync.replicas=3")
    cluster.klog("cluster", "config", cluster.partition(topic)["leader"], "-c", "log.flush.interval.messages=1")
    cluster.klog("produce", topic, input="one\n")
    assert cluster.events("--type", "isr_shrunk") == []
