"""A klog member and a Java or librdkafka member share a group under each assignor, with either as its leader."""

import contextlib
import itertools
import json
import subprocess

import pytest
from confluent_kafka import Consumer

from drivers import java_program
from harness import unique, wait_until

ASSIGNORS = {
    "range": "RangeAssignor",
    "round-robin": "RoundRobinAssignor",
    "sticky": "StickyAssignor",
    "cooperative-sticky": "CooperativeStickyAssignor",
}
PARTITIONS = 6


@pytest.fixture(scope="module")
def java_member(tmp_path_factory):
    return java_program("MixedMember", tmp_path_factory.mktemp("java"))


def test_klog_and_java_split_the_partitions(cluster, java_member, tmp_path, request):
    """The first to join a group leads it. One JVM serves all eight groups."""
    topic = cluster.create_topic(PARTITIONS)
    led_by_klog, led_by_java = ({unique(assignor): assignor for assignor in ASSIGNORS} for _ in range(2))
    groups = led_by_klog | led_by_java
    rounds = itertools.count()

    def send_round():
        values = [f"{number}.{partition}" for number in [next(rounds)] for partition in range(PARTITIONS)]
        records = [{"partition": partition, "value": value} for partition, value in enumerate(values)]
        cluster.klog("produce", topic, "--json", input=json.dumps(records))
        return set(values)

    def seen(client, group):
        lines = (tmp_path / client).read_text().split("\n")[:-1]
        return {line.split()[1] for line in lines if line.startswith(group)}

    def start_klog(some):
        with (tmp_path / "klog").open("ab") as output:
            for group, assignor in some.items():
                flags = ("-g", group, "--assignor", assignor, "-f", f"{group} %s\\n", "-X", "heartbeat.interval.ms=200")
                cluster.klog.spawn("consume", topic, *flags, stdout=output)

    def all_split():
        values = send_round()
        wait_until(lambda: all(values <= seen("klog", group) | seen("java", group) for group in groups), "a round")
        return all(len(values & seen(client, group)) == 3 for client in ("klog", "java") for group in groups)

    send_round()
    start_klog(led_by_klog)
    wait_until(lambda: all(seen("klog", group) for group in led_by_klog), "klog to lead")
    members = [f"{group}:{ASSIGNORS[assignor]}" for group, assignor in groups.items()]
    with (tmp_path / "java").open("wb") as output:
        java = subprocess.Popen([*java_member, cluster.bootstrap, topic, *members], stdout=output)
    request.addfinalizer(java.wait)
    request.addfinalizer(java.kill)
    wait_until(lambda: all(seen("java", group) for group in led_by_java), "Java to lead")
    start_klog(led_by_java)
    wait_until(all_split, "every group to be split in half", step=0.2)


@pytest.mark.parametrize("leader", ["klog", "librdkafka"])
@pytest.mark.parametrize("assignor", ["range", "roundrobin", "cooperative-sticky"])
def test_klog_and_librdkafka_split_the_partitions(cluster, tmp_path, assignor, leader):
    topic, group, printed = cluster.create_topic(PARTITIONS), unique("g"), tmp_path / "klog"
    settings = {"partition.assignment.strategy": assignor, "heartbeat.interval.ms": 200}
    other = Consumer(
        settings | {"bootstrap.servers": cluster.bootstrap, "group.id": group, "auto.offset.reset": "earliest"}
    )
    polled = []

    def send_round(name):
        records = [{"partition": partition, "value": f"{name}.{partition}"} for partition in range(PARTITIONS)]
        cluster.klog("produce", topic, "--json", input=json.dumps(records))
        return [record["value"] for record in records]

    def seen():
        polled.extend(message.value().decode() for message in other.consume(100, 0.05) if not message.error())
        return sorted(polled + printed.read_text().split("\n")[:-1])

    def start_klog():
        flags = [word for name, value in settings.items() for word in ("-X", f"{name}={value}")]
        with printed.open("ab") as output:
            cluster.klog.spawn("consume", topic, "-g", group, *flags, stdout=output)

    def split():
        seen()
        members = cluster.klog("groups", "describe", group, "--json").object["members"]
        return [len(member["assignment"]) for member in members] == [3, 3] and len(other.assignment()) == 3

    starts = [start_klog, lambda: other.subscribe([topic])]
    first, second = starts if leader == "klog" else reversed(starts)
    printed.touch()
    with contextlib.closing(other):
        early = send_round("early")
        first()
        wait_until(lambda: seen() == early, "the leader to read")
        second()
        wait_until(split, "the group to be split in half")
        late = send_round("late")
        wait_until(lambda: seen() == early + late, "each record to be read once")
        assert len(set(late) & set(polled)) == 3
