"""klog consume in a group and with --exec, against klog and Apache Kafka."""

import contextlib
import json
import signal

import pytest
from confluent_kafka import Consumer, TopicPartition

from harness import PATIENCE, read_line, unique, wait_until

QUICK = ("-X", "heartbeat.interval.ms=100", "-X", "auto.commit.interval.ms=50", "-X", "metadata.max.age.ms=200")
MORTAL = ("-X", "session.timeout.ms=6000")  # The least that brokers allow by default.


def send(cluster, topic, values, partitions=1):
    records = [{"partition": value % partitions, "key": value % 4, "value": value} for value in values]
    cluster.klog("produce", topic, "--json", input=json.dumps(records))


def numbers(cluster, topic, *flags, **options):
    return [int(line) for line in cluster.klog("consume", topic, *flags, **options).lines]


def filled(cluster, count):
    topic = cluster.create_topic()
    send(cluster, topic, range(count))
    return topic


class Member:
    def __init__(self, cluster, topic, group, path):
        self.path = path
        with path.open("wb") as output:
            self.process = cluster.klog.spawn("consume", topic, "-g", group, *QUICK, *MORTAL, stdout=output)

    def seen(self):
        return {int(line) for line in self.path.read_text().split("\n")[:-1]}


def test_a_group_goes_on_where_it_stopped(cluster):
    topic, group = filled(cluster, 10), unique("g")
    assert numbers(cluster, topic, "--group", group, "-n", 3) == [0, 1, 2]
    assert numbers(cluster, topic, "-g", group, "-n", 2, "--commit", "never") == [3, 4]
    assert numbers(cluster, topic, "--from-group", group, "-e") == list(range(3, 10))
    assert numbers(cluster, topic, "-g", group, "-n", 2, "--commit", "before") == [3, 4]
    assert numbers(cluster, topic[:-1] + ".", "--regex", "-g", group, "-e", "--key", 2) == [6]
    assert numbers(cluster, topic, "-g", group, "-e") == []


def test_a_start_at_the_end_is_committed(cluster):
    topic, group = filled(cluster, 2), unique("g")
    assert numbers(cluster, topic, "-g", group, "-o", "end", "-e") == []
    send(cluster, topic, [2])
    assert numbers(cluster, topic, "-g", group, "-o", "end", "-e") == [2]


def test_a_commit_that_the_log_has_never_reached_is_reset_with_a_warning(cluster):
    topic, group = filled(cluster, 2), unique("g")
    with contextlib.closing(Consumer({"bootstrap.servers": cluster.bootstrap, "group.id": group})) as outsider:
        [committed] = outsider.commit(offsets=[TopicPartition(topic, 0, 99)], asynchronous=False)
        assert committed.error is None
    outcome = cluster.klog("consume", topic, "-g", group, "-e")
    assert outcome.lines == ["0", "1"]
    assert "has no offset 99" in outcome.stderr


def test_a_member_finds_new_partitions_and_commits_on_a_signal(cluster):
    topic, group = filled(cluster, 1), unique("g")
    member = cluster.klog.spawn("consume", topic, "-g", group, *QUICK, "-X", "auto.commit.interval.ms=600000")
    assert read_line(member.stdout) == "0"
    cluster.klog("topics", "alter", topic, "-p", 2)
    send(cluster, topic, [1], partitions=2)
    assert read_line(member.stdout) == "1"
    member.terminate()
    assert member.wait(PATIENCE) == 128 + signal.SIGTERM
    assert numbers(cluster, topic, "-g", group, "-e") == []


def test_a_closed_pipe_commits_no_more_than_was_written(cluster):
    topic, group = cluster.create_topic(), unique("g")
    cluster.klog("produce", topic, input="".join(f"{number:01000}\n" for number in range(2000)))
    member = cluster.klog.spawn("consume", topic, "-g", group)
    read_line(member.stdout)
    member.stdout.close()
    assert member.wait(PATIENCE) == 0
    assert numbers(cluster, topic, "--from-group", group, "-n", 1)[0] <= 70  # What a pipe holds.


def test_the_commit_stops_at_the_record_that_fails(cluster):
    topic, group = filled(cluster, 40), unique("g")
    flags = ("-g", group, "-e", "--workers", 4, "--exec")
    failed = cluster.klog("consume", topic, *flags, 'v=$(cat); [ "$v" != 17 ] && echo "$v"', status=1)
    assert "offset 17" in failed.stderr
    assert set(range(17)) <= set(map(int, failed.lines))
    again = numbers(cluster, topic, *flags, 'echo "$KLOG_OFFSET"')
    assert sorted(again) == list(range(17, 40))
    assert sorted(again, key=lambda number: number % 4) == sorted(again, key=lambda number: (number % 4, number))


def test_commands_run_without_a_group(cluster):
    topic = filled(cluster, 2)
    ran = cluster.klog("consume", topic, "-e", "--exec", 'echo "$KLOG_TOPIC $KLOG_PARTITION $KLOG_KEY $(cat)"')
    assert ran.lines == [f"{topic} 0 0 0", f"{topic} 0 1 1"]


def test_a_killed_member_that_commits_before_repeats_nothing(cluster):
    topic = filled(cluster, 6)
    flags = ("-g", unique("g"), "-e", "--commit", "before", "-X", "group.instance.id=only")
    command = 'echo "$KLOG_OFFSET"; [ "$KLOG_OFFSET" != 2 ] || kill -9 "$PPID"'
    assert numbers(cluster, topic, *flags, "--exec", command, status=-signal.SIGKILL) == [0, 1, 2]
    assert numbers(cluster, topic, *flags) == [3, 4, 5]


def test_members_share_and_a_killed_one_loses_nothing(cluster, tmp_path):
    topic, group = cluster.create_topic(6), unique("g")
    first, second = (Member(cluster, topic, group, tmp_path / name) for name in "12")
    sent = []

    def shared():
        batch = range(len(sent), len(sent) + 6)
        sent.extend(batch)
        send(cluster, topic, batch, partitions=6)
        wait_until(lambda: set(batch) <= first.seen() | second.seen(), "the members to read")
        return len(set(batch) & first.seen()) == len(set(batch) & second.seen()) == 3

    wait_until(shared, "each member to have half")
    first.process.kill()
    total = len(sent) + 60
    send(cluster, topic, range(len(sent), total), partitions=6)
    assert sorted(numbers(cluster, topic, "-g", unique("g"), "-e")) == list(range(total))
    wait_until(lambda: first.seen() | second.seen() == set(range(total)), "the survivor to read the rest")


def members_of(cluster, group):
    return cluster.klog("groups", "describe", group, "--json").object["members"]


@pytest.mark.parametrize("assignor", ["range", "cooperative-sticky"])
def test_a_rebalance_waits_for_running_commands_and_repeats_none(cluster, tmp_path, assignor):
    topic, group = cluster.create_topic(4), unique("g")
    send(cluster, topic, range(40), partitions=4)
    started, gate = tmp_path / "started", tmp_path / "gate"
    command = f'echo "$(cat)" >> {started}; until [ -e {gate} ]; do sleep 0.05; done'
    flags = ("-g", group, "--assignor", assignor, *QUICK, "--workers", 2, "--exec", command)
    members = [cluster.klog.spawn("consume", topic, *flags)]
    try:
        wait_until(started.exists, "a command to run")
        members.append(cluster.klog.spawn("consume", topic, *flags))
        wait_until(lambda: len(members_of(cluster, group)) == 2, "the rebalance to begin")
    finally:
        gate.touch()
    cluster.klog("groups", "wait", group, "--topic", topic, "--timeout", f"{PATIENCE}s")
    wait_until(lambda: all(each["assignment"] for each in members_of(cluster, group)), "both to have a share")
    assert sorted(map(int, started.read_text().split())) == list(range(40))


def test_a_command_that_outlasts_the_poll_interval_is_not_committed(cluster, tmp_path):
    topic, group, gate = filled(cluster, 1), unique("g"), tmp_path / "gate"
    command = f'echo "$KLOG_OFFSET"; until [ -e {gate} ]; do sleep 0.05; done'
    flags = ("-g", group, "-n", 1, "-X", "max.poll.interval.ms=1000", "--exec", command)
    member = cluster.klog.spawn("consume", topic, *flags)
    try:
        assert read_line(member.stdout) == "0"
        assert "max.poll.interval.ms" in read_line(member.stderr)
    finally:
        gate.touch()
    member.wait(PATIENCE)
    assert numbers(cluster, topic, "--from-group", group, "-e") == [0]


def test_queued_commands_may_together_outlast_the_poll_interval(cluster):
    topic, group = filled(cluster, 17), unique("g")
    cluster.klog("consume", topic, "-g", group, "-n", 16, "-X", "max.poll.interval.ms=3000", "--exec", "sleep 0.25")
    assert numbers(cluster, topic, "--from-group", group, "-e") == [16]


def test_killing_the_coordinator_loses_no_record_and_no_commit(dev_cluster, tmp_path):
    cluster = dev_cluster(3)
    topic = cluster.create_topic(6)
    send(cluster, topic, range(30), partitions=6)
    assert len(numbers(cluster, topic, "-g", "a", "-e")) == 30
    member = Member(cluster, topic, "a", tmp_path / "output")
    send(cluster, topic, range(30, 60), partitions=6)
    wait_until(member.seen, "the member to read")
    cluster.control("kill", "--coordinator-of", "a")
    send(cluster, topic, range(60, 90), partitions=6)
    wait_until(lambda: member.seen() == set(range(30, 90)), "the member to read just what is new")
    wait_until(lambda: numbers(cluster, topic, "--from-group", "a", "-e") == [], "all to be committed")


@pytest.mark.parametrize(
    "flags", ["-g a -p 0", "-g a -o 5", "-g a --from-group b", "-g a --assignor x", "--commit after", "--workers 2"]
)
def test_flags_that_do_not_fit_are_refused(klog, flags):
    assert flags.split()[-2] in klog("consume", "t", *flags.split(), status=2).stderr
