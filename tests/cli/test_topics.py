"""klog topics, against klog and Apache Kafka."""

import os

import pytest

from harness import unique, wait_until


def listed(cluster):
    return {topic["name"]: topic for topic in cluster.klog("topics", "list", "--json").objects}


def test_a_created_topic_is_listed_and_described(cluster):
    topic = unique()
    created = cluster.klog("topics", "create", topic, "-p", 2, "-r", 1, "-c", "segment.ms=600000", "--json")
    assert created.object == {"name": topic, "partition_count": 2, "replication_factor": 1, "internal": False}
    assert created.stderr == ""
    assert wait_until(lambda: listed(cluster).get(topic), "the topic to be listed") == created.object
    cluster.klog("produce", topic, "-p", 1, input="a\nb\n")

    described = cluster.describe(topic)
    assert list(described) == ["name", "id", "internal", "configs", "partitions"]
    assert len(described["id"]) == 22
    assert described["configs"] == {"segment.ms": "600000"}
    for number, partition in enumerate(described["partitions"]):
        leader = partition["leader"]
        assert partition == {
            "partition": number,
            "leader": leader,
            "leader_epoch": 0,
            "replicas": [leader],
            "isr": [leader],
            "start_offset": 0,
            "end_offset": 2 * number,
        }


def test_text_output_is_an_aligned_table(cluster):
    topic = cluster.create_topic(11, "-r", 1)
    heading, *rows = cluster.klog("topics", "describe", topic).lines[2:]
    assert heading.split() == ["PARTITION", "LEADER", "EPOCH", "REPLICAS", "ISR", "START", "END"]
    assert [row.split()[0] for row in rows] == [str(number) for number in range(11)]
    assert {row[heading.index("END") :] for row in rows} == {"0"}
    assert [topic, "11", "1"] in [line.split() for line in cluster.klog("topics").lines]


def test_the_spelling_of_kafkas_script_works(cluster):
    topic = unique()
    cluster.klog("topics", "--topic", topic, "--create", "--partitions", 3, "--replication-factor", 1)
    assert len(cluster.klog("topics", "--describe", "--topic", topic, "--json").object["partitions"]) == 3
    cluster.klog("topics", "--delete", "--topic", topic)
    wait_until(lambda: topic not in listed(cluster), "the topic to go")


def test_creating_a_topic_twice_fails_but_does_not_stop_the_others(cluster):
    old, new = cluster.create_topic(2), unique()
    outcome = cluster.klog("topics", "create", old, new, "--json", status=1)
    assert outcome.error["error"] == "TOPIC_ALREADY_EXISTS"
    assert outcome.object["name"] == new
    assert cluster.klog("topics", "create", old, "-p", 5, "--if-not-exists", "--json").object["partition_count"] == 2


@pytest.mark.parametrize(
    ("words", "error"),
    [
        (["../escape"], "INVALID_TOPIC_EXCEPTION"),
        (["refused", "-r", 9], "INVALID_REPLICATION_FACTOR"),
        (["refused", "-c", "retention.msec=1"], "INVALID_CONFIG"),
        (["refused", "-c", "segment.ms=soon"], "INVALID_CONFIG"),
    ],
)
def test_a_refusal_carries_the_brokers_code(cluster, words, error):
    assert cluster.klog("topics", "create", *words, "--json", status=1).error["error"] == error
    assert words[0] not in listed(cluster)


def test_a_topic_grows_but_never_shrinks(cluster):
    topic = cluster.create_topic(2)
    assert cluster.klog("topics", "alter", topic, "-p", 4, "--json").object["partition_count"] == 4
    cluster.klog("produce", topic, "-p", 3, input="a\n")
    assert cluster.klog("topics", "alter", topic, "-p", 3, "--json", status=1).error["error"] == "INVALID_PARTITIONS"


def test_a_missing_topic_is_named_with_the_nearest_and_not_created(cluster):
    topic = cluster.create_topic()
    typo = topic + "x"
    assert f"did you mean '{topic}'?" in cluster.klog("topics", "describe", typo, status=1).stderr
    assert cluster.klog("topics", "delete", typo, "--json", status=1).error["error"] == "UNKNOWN_TOPIC_OR_PARTITION"
    assert cluster.klog("topics", "delete", typo, "--if-exists", "--json").object == {"name": typo, "deleted": False}
    assert typo not in listed(cluster)


def test_on_a_terminal_deleting_names_the_cluster_and_asks(cluster):
    topic = cluster.create_topic()

    def delete(answer):
        keyboard, terminal = os.openpty()
        os.write(keyboard, answer)
        process = cluster.klog.spawn("topics", "delete", topic, stdin=terminal)
        question = process.communicate()[1].decode()
        os.close(keyboard)
        os.close(terminal)
        assert cluster.bootstrap in question
        return process.returncode

    assert delete(b"\n") == 1
    assert topic in listed(cluster)
    assert delete(b"y\n") == 0
    wait_until(lambda: topic not in listed(cluster), "the topic to go")


def test_a_setting_that_klog_only_stores_is_pointed_out(shared_cluster):
    settings = ["-c", "segment.jitter.ms=1000", "-c", "segment.ms=600000"]
    stderr = shared_cluster.klog("topics", "create", unique(), *settings).stderr
    assert "warning: segment.jitter.ms is stored" in stderr
    assert "segment.ms" not in stderr


def test_describe_shows_what_a_lost_broker_left_exposed(dev_cluster):
    cluster = dev_cluster(3)
    replicated, lone = cluster.create_topic(1, "-r", 3), cluster.create_topic(3, "-r", 1)

    def exposed():
        topics = cluster.klog("topics", "describe", "--under-replicated", "--json").objects
        return {topic["name"]: topic["partitions"] for topic in topics if not topic["internal"]}

    assert exposed() == {}
    cluster.control("kill", 3)
    found = wait_until(lambda: len(now := exposed()) == 2 and now, "both topics to show")
    assert sorted(found[replicated][0]["isr"]) == [1, 2]
    [offline] = found[lone]
    assert (offline["leader"], offline["end_offset"]) == (None, None)
