"""klog cluster reassign, rebalance, drain, elect and unregister."""

import signal
from collections import Counter

from harness import PATIENCE, wait_until

MEGABYTES = ("x" * 99_999 + "\n") * 30


def placement(cluster, topic):
    return [partition["replicas"] for partition in cluster.describe(topic)["partitions"]]


def moving(cluster):
    return cluster.klog("cluster", "reassign", "--json").objects


def test_a_throttled_move_outlasts_its_command_and_every_broker_and_can_be_cancelled(dev_cluster):
    cluster = dev_cluster(3)
    topic = cluster.create_topic(1, "-r", 1, "-c", "flush.messages=1")
    cluster.klog("produce", topic, input=MEGABYTES)
    [[old]] = placement(cluster, topic)
    new = old % 3 + 1
    command = cluster.klog.spawn("cluster", "reassign", f"{topic}:0", "--to", new, "--throttle", "1KB")
    assert wait_until(lambda: moving(cluster), "the move") == [
        {"topic": topic, "partition": 0, "from": [old], "to": [new]}
    ]
    command.send_signal(signal.SIGINT)
    command.wait(PATIENCE)
    cluster.klog("cluster", "health", "--wait", "1m")  # A replica that is being filled is no problem.
    cluster.control("kill", 1, 2, 3)
    cluster.control("start", 1, 2, 3)
    assert len(moving(cluster)) == 1
    assert "moving already" in cluster.klog("cluster", "rebalance", status=1).stderr

    cluster.klog("cluster", "reassign", "--cancel")
    wait_until(lambda: placement(cluster, topic) == [[old]], "the old placement")
    cluster.klog("cluster", "reassign", f"{topic}:0", "--to", new, "--throttle", "100MB")
    wait_until(lambda: placement(cluster, topic) == [[new]], "the new placement")
    wait_until(
        lambda: not any("throttled" in name for name in cluster.describe(topic)["configs"]), "the throttle to go"
    )
    assert len(cluster.values(topic)) == 30


def test_a_broker_is_drained_forgotten_and_given_its_share_again(dev_cluster):
    cluster = dev_cluster(
        3, "--set=offsets.topic.replication.factor=2", "--set=transaction.state.log.replication.factor=2"
    )
    topic = cluster.create_topic(6, "-r", 2)
    cluster.klog("produce", topic, input="".join(f"{number}\n" for number in range(100)))
    before = placement(cluster, topic)
    assert [move["topic"] for move in cluster.klog("cluster", "drain", 3, "--json").objects].count(topic) == 4
    assert placement(cluster, topic) == before
    assert "klog cluster drain 3" in cluster.klog("cluster", "unregister", 3, status=1).stderr

    cluster.control("kill", 3)
    cluster.klog("cluster", "drain", 3, "--execute")
    wait_until(lambda: cluster.klog("cluster", "unregister", 3, status=None).status == 0, "broker 3 to be forgotten")
    cluster.control("start", 3)
    wait_until(lambda: cluster.klog("cluster", "rebalance", "--json").objects, "a plan")
    cluster.klog("cluster", "rebalance", "--execute")
    cluster.klog("cluster", "elect")

    def is_even():
        partitions = cluster.describe(topic)["partitions"]
        replicas = Counter(broker for each in partitions for broker in each["replicas"])
        return replicas == {1: 4, 2: 4, 3: 4} and Counter(each["leader"] for each in partitions) == {1: 2, 2: 2, 3: 2}

    wait_until(is_even, "an even spread")
    assert sorted(map(int, cluster.values(topic))) == list(range(100))


def test_what_cannot_be_done_is_refused_with_the_cause(shared_cluster):
    topic = shared_cluster.create_topic(1, "-r", 3)
    for words, said in {
        ("reassign", f"{topic}:0", "--to", "1,9"): "broker 9",
        ("reassign", f"{topic}:7", "--to", "1"): "partition 7",
        ("reassign", "--to", "1"): "needs a partition",
        ("drain", 1): "broker",
        ("unregister", 9): "no broker 9",
        ("remove-voter", 9): "node 9",
    }.items():
        outcome = shared_cluster.klog("cluster", *words, status=None)
        assert outcome.status in (1, 2)
        assert said in outcome.stderr
