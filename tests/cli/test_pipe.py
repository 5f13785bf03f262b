"""`klog pipe`: each record of a topic goes through a command into another, exactly once."""

import contextlib
import json
import os
import random
import shutil
import signal
import time

import pytest

from harness import PATIENCE, Cluster, unique, wait_until

UPPER = ["--", "tr", "a-z", "A-Z"]


class Pipeline:
    def __init__(self, cluster, partitions=1):
        self.cluster, self.klog = cluster, cluster.klog
        self.source, self.dest = cluster.create_topic(partitions), cluster.create_topic(partitions)
        self.group = unique("g")
        self.words = ["pipe", self.source, self.dest, "-g", self.group]

    def feed(self, text, *flags):
        self.klog("produce", self.source, *flags, input=text)

    def run(self, *words, **options):
        return self.klog(*self.words, "-e", *words, **options)

    def output(self):
        return self.cluster.values(self.dest)

    def await_output(self, values):
        wait_until(lambda: sorted(self.output()) == values, f"the output to be {values}")

    def offsets(self):
        described = self.klog("groups", "describe", self.group, "--json", status=None)
        return [] if described.status else [row["committed"] for row in described.object["offsets"]]


@pytest.fixture
def pipeline(cluster):
    return Pipeline(cluster)


@pytest.fixture
def ours(klog, shared_cluster):
    """For what does not depend on the broker."""
    return Pipeline(Cluster(klog, shared_cluster.bootstrap))


def content(records):
    return [(each["key"], each["value"], each["headers"], each["timestamp"]) for each in records]


def test_a_run_commits_the_offsets_of_quiet_partitions_again_so_that_they_do_not_expire(ours):
    ours.feed("a\n")

    def commits():
        ours.run()
        stored = ours.klog("consume", "__consumer_offsets", "-e", "-f", "%k\n").stdout
        return stored.count(ours.group.encode())

    assert commits() + 1 == commits()
    assert (ours.output(), ours.offsets()) == (["a"], [1])


def test_offsets_of_a_deleted_source_are_not_committed_for_its_successor(ours):
    ours.feed("old\n")
    klog = f"klog -b {ours.cluster.bootstrap}"
    replace = f"cat; {klog} topics delete {ours.source} --yes >&2; echo new | {klog} produce {ours.source}"
    assert "deleted and created again" in ours.run("--", "sh", "-c", replace, status=1).stderr
    ours.run()
    assert ours.output() == ["new"]


def test_a_pipe_reads_only_what_is_committed(ours):
    assert "isolation.level" in ours.run("-X", "isolation.level=read_uncommitted", status=2).stderr


def test_a_reader_that_stops_at_an_open_transaction_says_so(ours):
    ours.feed("before\n")
    holder = ours.klog.spawn("produce", ours.source, "--transactional-id", unique("x"))
    holder.stdin.write(b"open\n")
    wait_until(lambda: len(ours.klog("consume", ours.source, "-e", "--read-uncommitted").lines) == 2, "its write")
    for reader in (ours.klog("consume", ours.source, "-e"), ours.run()):
        assert "klog txns list --open" in reader.stderr
    holder.stdin.close()
    assert holder.wait(PATIENCE) == 0
    assert "transaction" not in ours.klog("consume", ours.source, "-e").stderr


def test_values_change_and_all_else_is_kept(pipeline):
    now = int(time.time() * 1000)
    headers = [{"key": "h", "value": "1"}, {"key": "h", "value": None}]
    records = [
        {"key": key, "value": value, "headers": headers[: index % 3], "timestamp": now - index}
        for index, (key, value) in enumerate([("a", "one"), ("b", None), (None, ""), ("", "cr\r"), ("a", "last")])
    ]
    pipeline.feed(json.dumps(records), "--json")
    assert pipeline.run(*UPPER).stdout == b""
    expected = [each | {"value": each["value"] and each["value"].upper()} for each in records]
    assert content(pipeline.cluster.records(pipeline.dest)) == content(expected)
    assert pipeline.offsets() == [5]


@pytest.mark.parametrize("version", [1, 2])
def test_each_run_goes_on_where_the_last_ended(pipeline, version):
    flags = ["-X", f"transaction.version={version}", "--batch-records", 2, *UPPER]
    pipeline.run(*flags)
    pipeline.feed("a\nb\nc\n")
    pipeline.run(*flags)
    pipeline.run(*flags)
    pipeline.feed("d\n")
    pipeline.run(*flags)
    assert pipeline.output() == ["A", "B", "C", "D"]


def test_without_a_command_it_copies_and_partitions_by_key(ours):
    ours.klog("topics", "alter", ours.dest, "-p", 4)
    expected = ours.cluster.create_topic(4)
    text = b"".join(b"k%d:two\nlines\xff|" % number for number in range(20))
    for topic in (ours.source, expected):
        ours.klog("produce", topic, "-K", ":", "-D", "|", input=text)
    ours.run()
    copied, direct = (
        sorted(ours.klog("consume", topic, "-e", "-f", "%p %o %k %s|").stdout.split(b"|"))
        for topic in (ours.dest, expected)
    )
    assert copied == direct


def test_under_json_the_command_may_drop_and_add_records(ours):
    ours.feed("a\nb\nc\n", "-k", "key")
    ours.run("--json", "--", "sed", "-e", '/"value":"a"/d', "-e", '/"value":"c"/p')
    assert [(each["key"], each["value"]) for each in ours.cluster.records(ours.dest)] == [("key", v) for v in "bcc"]
    ours.feed("d\n")
    ours.run("--json", "--", "true")
    assert (ours.output(), ours.offsets()) == (["b", "c", "c"], [4])


def test_aborted_input_is_skipped(pipeline):
    pipeline.feed("a\n", "--transactional-id", unique())
    pipeline.klog("produce", pipeline.source, "--transactional-id", unique(), "--json", input='{"value":1} x', status=1)
    pipeline.feed("b\n", "--transactional-id", unique())
    pipeline.run(*UPPER)
    assert pipeline.output() == ["A", "B"]
    assert pipeline.offsets() == [pipeline.cluster.describe(pipeline.source)["partitions"][0]["end_offset"]]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--", "sh", "-c", "cat; exit 3"], "the command 'sh' exited with status 3"),
        (["--", "sh", "-c", "cat; kill -9 $$"], "died of signal 9"),
        (["--", "no-such-command"], "could not be started (no such file or directory)"),
        (["--", "head", "-n", "1"], "printed 1 line for 2 values; print one line for each, or pass --json"),
        (["--", "sed", "p"], "printed 4 lines for 2 values"),
        (["--json", "--", "sed", "2s/.*/oops/"], "line 2 of the command's output"),
        (["--", "sh", "-c", "echo small; head -c 2000000 /dev/zero"], "max.message.bytes"),
    ],
)
def test_a_failed_batch_leaves_nothing_and_moves_no_offset(pipeline, words, complaint):
    pipeline.feed("a\nb\n")
    said = pipeline.run(*words, status=1).stderr
    assert complaint in said
    assert f"the batch of 2 records from offset 0 of {pipeline.source}-0 on was not committed" in said
    assert (pipeline.output(), pipeline.offsets()) == ([], [])
    pipeline.run(*UPPER)
    assert pipeline.output() == ["A", "B"]


def test_batches_before_a_failed_one_stay(ours):
    ours.feed("a|b|two\nlines|", "-D", "|")
    said = ours.run("--batch-records", 1, "--", "cat", status=1).stderr
    assert f"the value at offset 2 of {ours.source}-0 has a newline" in said
    assert "--json" in said
    assert (ours.output(), ours.offsets()) == (["a", "b"], [2])


def test_a_second_copy_fences_the_first(pipeline):
    first = pipeline.klog.spawn(*pipeline.words, *UPPER)
    pipeline.feed("a\n")
    pipeline.await_output(["A"])
    pipeline.run(*UPPER)
    pipeline.feed("b\n")
    assert first.wait(PATIENCE) == 1
    assert "PRODUCER_FENCED" in first.stderr.read().decode()
    pipeline.run(*UPPER)
    assert pipeline.output() == ["A", "B"]


def test_it_follows_the_topic_and_its_growth_until_a_signal(ours):
    running = ours.klog.spawn(*ours.words, "-X", "metadata.max.age.ms=50", *UPPER)
    ours.feed("a\n")
    ours.await_output(["A"])
    ours.klog("topics", "alter", ours.source, "-p", 2)
    ours.feed("b\n", "-p", 1)
    ours.await_output(["A", "B"])
    running.send_signal(signal.SIGTERM)
    assert running.wait(PATIENCE) == 143
    assert "2 records were read and 2 written" in running.stderr.read().decode()


def test_a_signal_lets_the_batch_at_hand_commit(ours):
    ours.feed("a\nb\n")
    ours.klog(*ours.words, "--batch-records", 2, "--", "sh", "-c", "kill -TERM $PPID; cat", status=143)
    assert (ours.output(), ours.offsets()) == (["a", "b"], [2])


def test_a_group_with_members_is_refused(ours):
    ours.klog.spawn("consume", ours.source, "-g", ours.group)
    wait_until(ours.offsets, "the consumer to join")
    assert "give the pipe a group of its own" in ours.run(status=1).stderr


def test_mistakes_are_named(ours):
    assert "name one with -g" in ours.klog("pipe", "a", "b", status=2).stderr
    assert "its own output" in ours.klog("pipe", "a", "a", "-g", "g", status=2).stderr
    assert "CMD is missing" in ours.run("--", status=2).stderr
    assert "acks=all" in ours.run("--acks", 1, status=2).stderr
    assert "did you mean" in ours.klog("pipe", ours.source + "x", ours.dest, "-g", "g", status=1).stderr


class HeldPipe:
    """`klog pipe ... -e -- tr a-z A-Z`, whose `tr` waits for the test each time, so that it cannot end early."""

    def __init__(self, pipeline, folder, batch_records):
        self._turnstiles = folder / "turnstiles"
        self._turnstiles.mkdir()
        own = f'"{self._turnstiles}/$$"'
        (folder / "tr").write_text(f'#!/bin/sh\nmkfifo {own}\n: <{own}\nexec {shutil.which("tr")} "$@"\n')
        (folder / "tr").chmod(0o755)
        self._klog = pipeline.klog.with_env(PATH=f"{folder}{os.pathsep}{pipeline.klog.env['PATH']}")
        self._words = [*pipeline.words, "-e", "--batch-records", batch_records, "--timeout", f"{PATIENCE}s", *UPPER]

    def start(self, version):
        words = [*self._words[:5], "-X", f"transaction.version={version}", *self._words[5:]]
        self._process = self._klog.spawn(*words, start_new_session=True)

    def kill(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait(PATIENCE)

    def _open_turnstile(self):
        for turnstile in self._turnstiles.iterdir():
            with contextlib.suppress(OSError):  # Its command does not wait there yet, or was killed.
                os.close(os.open(turnstile, os.O_WRONLY | os.O_NONBLOCK))
                turnstile.unlink()
                return True
        return False

    def release_batch(self):
        """Returns when the batch before has committed, and the command for the next one runs."""

        def released():
            assert self._process.poll() is None, self._process.stderr.read().decode()
            return self._open_turnstile()

        wait_until(released, "the next batch", timeout=PATIENCE, step=0.001)

    def release_into_a_transaction(self):
        """Returns at some point of a batch's way, going by how long the one before took."""
        self.release_batch()
        started = time.monotonic()
        self.release_batch()
        took = time.monotonic() - started
        time.sleep(random.uniform(0, min(took, 0.1)))

    def finish(self):
        def ended():
            self._open_turnstile()
            return self._process.poll() is not None

        wait_until(ended, "the pipe to end", timeout=PATIENCE, step=0.001)
        assert self._process.returncode == 0, self._process.stderr.read().decode()


@contextlib.contextmanager
def piping(cluster, folder, records):
    """Gives a pipeline of six partitions and its pipe, with 200 batches to go. Then each output must be there once."""
    pipeline = Pipeline(cluster, 6)
    pipeline.feed(b"".join(b"k%d:value-%d\n" % (number, number) for number in range(records)), "-K", ":")
    pipe = HeldPipe(pipeline, folder, records // 200)
    pipe.start(version=2)
    try:
        yield pipeline, pipe
        pipe.finish()
    finally:
        pipe.kill()

    lines = 0
    for partition in range(6):
        given, made = (
            cluster.klog("consume", topic, "-e", "-p", partition).stdout for topic in (pipeline.source, pipeline.dest)
        )
        exact = made == given.upper()  # Not in the assertion, which would take minutes to show a difference.
        assert exact, f"partition {partition} has {len(made.split())} outputs for {len(given.split())} inputs"
        lines += made.count(b"\n")
    assert lines == records
    assert cluster.klog("groups", "describe", pipeline.group, "--json").object["lag"] == 0


def test_each_output_is_there_once_though_the_pipe_is_killed(cluster, tmp_path):
    with piping(cluster, tmp_path, 100_000) as (_, pipe):
        for kill in range(20):
            pipe.release_into_a_transaction()
            pipe.kill()
            pipe.start(version=1 + kill % 2)


def test_a_million_records_pass_once_through_kills_of_everything(dev_cluster, tmp_path):
    cluster = dev_cluster(3)
    with piping(cluster, tmp_path, 1_000_000) as (pipeline, pipe):

        def leader_of(topic):
            return random.choice(cluster.describe(topic)["partitions"])["leader"]

        def coordinator_of(*words):
            return cluster.klog(*words, "--json").object["coordinator"]

        victims = [
            lambda: leader_of(pipeline.source),
            lambda: leader_of(pipeline.dest),
            lambda: coordinator_of("groups", "describe", pipeline.group, "--state"),
            lambda: coordinator_of("txns", "describe", f"klog-pipe-{pipeline.group}"),
        ]
        pipe.release_into_a_transaction()
        for lap in range(6):
            for find_victim in victims:
                broker = cluster.broker(find_victim())
                pipe.release_into_a_transaction()
                os.kill(broker["pid"], signal.SIGKILL)
                if lap % 3 == 2:  # Then nobody tells the next coordinator how the transaction was to end.
                    pipe.kill()
                    pipe.start(version=1 + lap % 2)
                pipe.release_into_a_transaction()
                wait_until(lambda id=broker["id"]: cluster.broker(id)["pid"] is None, "the broker to be gone")
                cluster.control("start", broker["id"])
            pipe.release_into_a_transaction()
            pipe.kill()
            pipe.start(version=1 + lap % 2)
