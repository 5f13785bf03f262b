"""What commands look like on a terminal: tables, help, progress bars and the histogram."""

import os
import re
import signal

import pytest

from harness import Cluster, unique
from terminal import ERASE_LINE, Terminal, display_width

BAR = r"\[[# ]+\] +(\d+)%  [\d,]+ records?  [\d,]+/s  \w+ left"


@pytest.fixture
def local(klog, shared_cluster):
    """How things are drawn does not depend on the broker, so one kind is enough."""
    return Cluster(klog, shared_cluster.bootstrap)


def test_a_table_fits_the_width_with_wide_characters_and_loses_nothing(local):
    topic, group = local.create_topic(), unique("注文" * 20 + "e\u0301")
    local.klog("produce", topic, input="a\n")
    local.klog("consume", topic, "-g", group, "-e")
    assert any(line.startswith(group + "  ") for line in local.klog("groups", "list").lines)

    headings, *rows = Terminal(local.klog, "groups", "list", columns=70).finish()
    assert max(map(display_width, [headings, *rows])) <= 70
    first = next(number for number, row in enumerate(rows) if row.startswith("注文"))
    assert display_width(rows[first].partition("Empty")[0]) == headings.index("STATE")
    assert "".join(row.split()[0] for row in rows[first:]).startswith(group)


def test_a_table_that_cannot_fit_becomes_lists(local):
    lines = Terminal(local.klog, "topics", "describe", local.create_topic(2), columns=40).finish()
    assert [line.split() for line in lines if line.startswith("PARTITION")] == [["PARTITION", "0"], ["PARTITION", "1"]]


@pytest.mark.parametrize(("env", "bold"), [({}, True), ({"NO_COLOR": 1}, False), ({"TERM": "dumb"}, False)])
def test_headings_are_bold_unless_that_is_unwanted(local, env, bold):
    terminal = Terminal(local.klog, "topics", "describe", local.create_topic(), env=env)
    terminal.finish()
    assert ("\x1b" in terminal.written) == bold


def test_help_wraps_to_the_width_but_for_the_examples(klog):
    lines = Terminal(klog, "consume", "--help", columns=60).finish()
    assert max(len(line) for line in lines if not line.startswith("  klog ")) <= 60
    assert " ".join(lines[2:]).replace("#", " ").split() == klog("consume", "-h").text.replace("#", " ").split()[4:]


def test_a_produce_from_a_file_shows_how_much_is_acknowledged(dev_cluster, tmp_path):
    cluster = dev_cluster(2)
    topic = cluster.create_topic(1, "-r", 2)
    (tmp_path / "lines").write_text("a record\n" * 1000)
    [partition] = cluster.describe(topic)["partitions"]
    leader, follower = (cluster.broker(node) for node in (partition["leader"], 3 - partition["leader"]))
    os.kill(follower["pid"], signal.SIGSTOP)
    try:
        terminal = Terminal(cluster.klog, "produce", topic, tmp_path / "lines", "-b", leader["address"])
        terminal.await_match(r"Sending \[ +\]   0%  0 records  0/s")
    finally:
        os.kill(follower["pid"], signal.SIGCONT)
    assert terminal.finish() == ["1000 records were acknowledged"]


def test_a_produce_from_a_pipe_counts_without_a_bar(local):
    terminal = Terminal(local.klog, "produce", local.create_topic())
    terminal.process.stdin.write(b"a\n" * 1234 + b"\n")
    terminal.await_match(r"Sending 1,234 records  [\d,]+/s")
    terminal.process.stdin.close()
    assert terminal.finish() == [
        "klog: warning: skipped 1 empty line; --keep-empty sends them",
        "1234 records were acknowledged",
    ]


def test_a_long_read_shows_a_bar_with_rate_and_time_left(cluster):
    topic = cluster.create_topic()
    cluster.klog("produce", topic, "--batch-size", "16KiB", input="a record\n" * 100_000)
    terminal = Terminal(cluster.klog, "consume", topic, "-e", "--progress", on=["stderr"])
    terminal.await_match(r"Reading \[")  # The full pipe holds it up.
    early = b""
    while len(early) < 400_000:
        early += terminal.process.stdout.read(65536)
    assert 0 < int(terminal.await_match("Reading " + BAR)[1]) < 100
    assert early + terminal.process.stdout.read() == b"a record\n" * 100_000
    assert terminal.finish() == []
    assert terminal.written.endswith(ERASE_LINE)


def test_no_bar_is_drawn_where_records_may_reach_the_screen_or_it_is_unwanted(local, tmp_path):
    topic = local.create_topic()
    local.klog("produce", topic, input="a\n")
    words = ["consume", topic, "--idle-timeout", "1s"]
    with (tmp_path / "out").open("wb") as file:
        to_file = {"on": ["stderr"], "stdout": file}
        drawn = Terminal(local.klog, *words[:2], **to_file)
        quiet = [
            Terminal(local.klog, *words, "--progress"),
            Terminal(local.klog, *words, on=["stderr"]),
            Terminal(local.klog, *words, "--no-progress", **to_file),
            Terminal(local.klog, *words, env={"TERM": "dumb"}, **to_file),
        ]
        piped = local.klog.spawn(*words, stdout=file)
    drawn.await_match("Reading 1 record ")
    drawn.process.send_signal(signal.SIGINT)
    assert drawn.finish(130) == []
    for terminal in quiet:
        terminal.finish()
        assert "Reading" not in terminal.written
    assert piped.stderr.read() == b""


def test_bench_shows_a_bar_and_then_a_histogram_of_all_its_records(local):
    terminal = Terminal(local.klog, "bench", "latency", "--duration", "1h", "-p", 1)
    terminal.await_match("Writing " + BAR.replace(r"[\d,]+ records?", r"[1-9][\d,]{2,} records"))
    terminal.process.send_signal(signal.SIGINT)
    lines = terminal.finish(130)
    assert max(len(line) for line in re.split(r"[\r\n]", re.sub(r"\x1b\[\d*[mK]", "", terminal.written))) <= 80
    assert lines[0].startswith("MODE")
    bands = [line.split() for line in lines if line.startswith("<= ")]
    assert sum(int(band[2]) for band in bands) == int(lines[1].split()[1])
    assert max(bands, key=lambda band: int(band[2]))[4] == "#" * 46
