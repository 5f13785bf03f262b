"""klog's commands against kcat's, on the same Kafka broker."""

import os
import random
import statistics
import subprocess
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from race.systems import System
from toolbox import Failure

LINES = 2_000_000
LINE_BYTES = 100
TOOLS = ("klog", "kcat")
LISTINGS = 21
WARM_UPS = 2
TENFOLD = 10


@dataclass(frozen=True)
class Tool:
    """The words of each job, which a topic's name follows."""

    produce: list[str]
    consume: list[str]
    json: list[str]
    listing: list[str]


def _tools(klog: Path, bootstrap: str) -> dict[str, Tool]:
    ours, theirs = [str(klog)], ["kcat", "-q", "-b", bootstrap]
    return {
        "klog": Tool(
            produce=[*ours, "produce", "-b", bootstrap],
            consume=[*ours, "consume", "-b", bootstrap, "-e"],
            json=[*ours, "consume", "-b", bootstrap, "-e", "--json"],
            listing=[*ours, "topics", "list", "-b", bootstrap],
        ),
        "kcat": Tool(
            produce=[*theirs, "-P", "-t"],
            consume=[*theirs, "-C", "-e", "-t"],
            json=[*theirs, "-C", "-e", "-J", "-t"],
            listing=[*theirs, "-L"],
        ),
    }


def _write_lines(file: Path, count: int) -> None:
    letters = "".join(random.Random(1).choices("abcdefghijklmnopqrstuvwxyz ", k=1 << 16))
    with file.open("w") as lines:
        for number in range(count):
            start = number % (len(letters) - LINE_BYTES)
            lines.write(f"{number:09} {letters[start : start + LINE_BYTES - 10]}\n")


def _seconds(command: list[str], feed: Path = Path("/dev/null")) -> float:
    with feed.open("rb") as stdin:
        started = time.perf_counter()
        subprocess.run(command, stdin=stdin, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - started


def _digest(command: list[str]) -> int:
    """Of the lines that it prints, in whatever order."""
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        return sum(map(zlib.crc32, process.stdout or []))


class CommandLineRace:
    """`record` takes a tool's name, the name of a figure in figures.py, and one sample of it."""

    def __init__(self, klog: Path, system: System, directory: Path, record: Callable[[str, str, float], None]) -> None:
        self._system = system
        self._admin = [str(klog), "topics", "-b", system.bootstrap]
        self._tools = _tools(klog, system.bootstrap)
        self._lines = directory / "lines.txt"
        self._peak = directory / "peak.txt"
        self._record = record

    def run(self, scale: float, runs: int) -> None:
        _write_lines(self._lines, max(1, round(LINES * scale)))
        for number in range(WARM_UPS + runs):
            for name in TOOLS[:: -1 if number % 2 else 1]:
                self._round_trip(name, f"lines-{name}-{number}", measured=number >= WARM_UPS)
        times = [[_seconds(self._tools[name].listing) for name in TOOLS] for _ in range(LISTINGS)]
        for name, column in zip(TOOLS, zip(*times, strict=True), strict=True):
            self._record(name, "cli.list", 1000 * statistics.median(column))
        self._memory()

    def _topic(self, *words: str) -> None:
        subprocess.run([*self._admin, *words], capture_output=True, check=True)

    def _create(self, topic: str) -> None:
        self._topic("create", topic, "-p", "6", "-r", "1", "-c", "min.insync.replicas=1")

    def _round_trip(self, name: str, topic: str, measured: bool) -> None:
        tool = self._tools[name]
        self._create(topic)
        os.sync()
        figures = {
            "produce": _seconds([*tool.produce, topic], self._lines),
            "consume": _seconds([*tool.consume, topic]),
            "json": _seconds([*tool.json, topic]),
        }
        if _digest([*tool.consume, topic]) != _digest(["cat", str(self._lines)]):
            raise Failure(f"{name} did not read back the lines that it wrote to {topic}")
        self._topic("delete", topic, "--yes")
        self._system.await_deletion(topic)
        for figure, seconds in figures.items() if measured else ():
            self._record(name, f"cli.{figure}", seconds)

    def _peaks(self, topic: str, copies: int) -> dict[str, float]:
        """GNU time starts the command, because a child of this process would count our memory as its own."""
        klog, timed = self._tools["klog"], ["/usr/bin/time", "--format=%M", f"--output={self._peak}"]
        files = [str(self._lines)] * copies
        peaks = {}
        self._create(topic)
        for job, command in (("produce", [*klog.produce, topic, *files]), ("consume", [*klog.consume, topic])):
            _seconds([*timed, *command])
            peaks[job] = int(self._peak.read_text()) * 1024 / 1e6
        self._topic("delete", topic, "--yes")
        return peaks

    def _memory(self) -> None:
        """Buffers fill whenever the other side hesitates, so both peaks are taken over the same amount of traffic."""
        short_runs = [self._peaks(f"lines-once-{number}", 1) for number in range(TENFOLD)]
        for job, tenfold in self._peaks("lines-tenfold", TENFOLD).items():
            once = max(peaks[job] for peaks in short_runs)
            self._record("klog", f"cli.{job}.memory", once)
            self._record("klog", f"cli.{job}.growth", tenfold / once)
