"""The figures of the race, and their goals."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from race.scale import COUNTS
from race.workloads import HEADLINE, LIBRARIES, MAIN, OTHERS, SYNC, TEN_CONSUMERS, TLS, Workload

KAFKAS = ("kafka", "kafka-tuned")


@dataclass(frozen=True)
class Figure:
    """Its goal bounds klog's median divided by the best median of its rivals."""

    name: str
    title: str
    at_least: float | None = None  # Only where more is better.
    at_most: Fraction | None = None
    limit: float | None = None  # These two bound klog's median itself, where no rival has the figure.
    floor: float | None = None
    label: str | None = None  # For the chart, which shows those that have one.

    def goal(self) -> str | None:
        if self.limit:
            return f"klog at most {self.limit:g}"
        if self.floor:
            return f"klog at least {self.floor:g}"
        if self.at_least:
            return f"at least {self.at_least:g}"
        if self.at_most:
            return f"at most {self.at_most}" if self.at_most < 1 else f"at most {float(self.at_most):g}"
        return None

    def holds(self, ratio: float) -> bool:
        return (self.at_least or 0) <= ratio <= (self.at_most or math.inf)


@dataclass(frozen=True)
class Table:
    title: str
    rivals: tuple[str, ...]
    figures: tuple[Figure, ...]


def _within(part: int, name: str, title: str, label: str | None = None) -> Figure:
    return Figure(name, title, at_most=Fraction(1, part), label=label)


def _rate_and_cpu(workload: Workload, times: int, charted: bool = False) -> Iterator[Figure]:
    """So many times the rate, for one part in one more of the CPU. Once the rate asks only for no more CPU."""
    name = f"{workload.name}.read_" if workload is TEN_CONSUMERS else f"{workload.name}."
    rate, cpu = (f"{workload.title}: {what}" if charted else None for what in ("rate", "CPU"))
    yield Figure(f"{name}rate", f"**{workload.title}**: records/s", at_least=times, label=rate)
    yield _within(times + 1 if times > 1 else 1, f"{name}cpu", "Broker CPU a record, µs", cpu)


def _main() -> Iterator[Figure]:
    for workload in MAIN:
        yield from _rate_and_cpu(workload, 3 if workload is SYNC else 2, charted=True)
    yield Figure(f"{HEADLINE.name}.read_rate", "**Reading** 1 KiB back: records/s", at_least=1, label="Reading: rate")
    yield _within(2, f"{HEADLINE.name}.read_cpu", "Broker CPU a record, µs", "Reading: CPU")
    yield _within(2, "latency.p50", "**End to end** at 2,000 records/s: p50, ms", "End to end: p50")
    yield _within(3, "latency.p99", "p99, ms", "End to end: p99")
    yield _within(50, "start", "**Start** to first acknowledgement, s", "Start")
    yield _within(20, "memory", "**Memory** after the start, MB", "Memory after the start")
    yield _within(20, "loaded_memory", "Memory after the load, MB", "Memory after the load")
    yield _within(50, "idle_cpu", "**Idle** CPU, % of a core", "Idle CPU")
    yield _within(20, "stall", "**Stall** after SIGKILL of a leader, s", "Stall after a leader's crash")
    yield _within(20, "controller_stall", "When it is also the controller, s", "Stall after the controller's crash")
    for workload in LIBRARIES:
        yield from _rate_and_cpu(workload, 2)


def _others() -> Iterator[Figure]:
    for workload in OTHERS:
        yield from _rate_and_cpu(workload, 1)
    yield Figure("tls.rate", f"**{TLS.title}**: records/s", at_least=1.5)
    yield Figure("tls.cpu", "Broker CPU a record, µs")
    yield Figure("tls.read_rate", "Reading them back: records/s", at_least=1.5)
    yield Figure("tls.read_cpu", "Broker CPU a record, µs")
    yield _within(1, "backlog.p99", "**Beside a cold backlog**: the live consumer's p99, ms")
    yield Figure("backlog.rate", "The backlog's records/s", at_least=1)
    yield _within(1, "retention.p99", "**While segments roll and go**: p99, ms")
    yield _within(1, "restart.p99", "**During a rolling restart**: p99, ms")
    yield _within(1, "restart.longest", "The slowest record, ms")
    yield _within(1, "restart.seconds", "The whole restart, s")
    yield Figure("transactions.rate", "**Small transactions** a second", at_least=3)
    yield Figure("transactions.cpu", "Broker CPU a transaction, µs")
    yield _within(10, "first_join", "**First group join** to first record, s")
    yield Figure("command", "**Command** start-up, ms")


def _alone() -> Iterator[Figure]:
    yield Figure("recovery.seconds", "**Start after a crash** with 10 GB of logs, s")
    yield Figure("recovery.megabytes", "What it reads, MB")
    yield Figure("recovery.share", "That over the unflushed tail", limit=1.1)
    yield Figure("compaction.1M.seconds", "**Compaction** of 1 million keys, s")
    yield Figure("compaction.10M.seconds", "Of 10 million keys, s")
    yield Figure("compaction.ratio", "The second over the first", limit=12)
    yield Figure("compaction.1M.memory", "Broker's peak memory at 1 million, MB")
    yield Figure("compaction.10M.memory", "At 10 million, MB", limit=200)
    yield Figure("bare.append", "**Bare loop**: receive, checksum and append a KiB, µs")
    yield Figure("bare.send", "`sendfile` a KiB, µs")
    yield Figure("bare.request", "Receive, append and answer a small request, µs")


def _tiering() -> Iterator[Figure]:
    yield Figure("tiering.download", "**A plain download** of the objects, MB/s")
    yield Figure("tiering.read", "A consumer of their records, MB/s")
    yield Figure("tiering.share", "The second over the first", floor=0.5)
    yield Figure("tiering.memory", "A broker's peak memory meanwhile, MB", limit=200)
    yield Figure("tiering.alone.p99", "**A live consumer's p99** alone, ms")
    yield Figure("tiering.beside.p99", "Beside that consumer, ms")
    yield Figure("tiering.beside.slowdown", "That over the p99 alone", limit=2)
    yield Figure("tiering.control.p99", "Beside the plain download, ms")
    yield Figure("tiering.control.slowdown", "That over the p99 alone")


def _command_line() -> Iterator[Figure]:
    yield _within(2, "cli.produce", "**Produce** 2 million lines of 100 B, s")
    yield _within(2, "cli.consume", "**Consume** them, s")
    yield _within(3, "cli.json", "Consume them as JSON, s")
    yield Figure("cli.list", "**List** the topics, ms", at_most=Fraction(3, 2))
    for job in ("produce", "consume"):
        yield Figure(f"cli.{job}.memory", f"**Peak memory** of `{job}`, MB")
        yield Figure(f"cli.{job}.growth", "With ten times the input, over that", limit=1.05)


def _bench() -> Iterator[Figure]:
    for job in ("produce", "consume"):
        yield Figure(f"bench.{job}", f"`klog bench {job}`, 100 B: records/s", at_least=2)


TABLES = (
    Table("The main race", KAFKAS, tuple(_main())),
    Table("Other races", KAFKAS, tuple(_others())),
    Table("klog alone", (), tuple(_alone())),
    Table("Tiered storage", (), tuple(_tiering())),
    Table("The client", ("perf tools",), tuple(_bench())),
    Table("The command line", ("kcat",), tuple(_command_line())),
)


def growths() -> Iterator[Figure]:
    """Their goals bound the figure with many over that with few. Equal means within a tenth."""
    for kind, (few, many) in COUNTS.items():
        linear = Fraction(many, few)
        yield Figure(f"{kind}.creation", f"**{few:,} and {many:,} {kind}**: creation, s", at_most=linear)
        yield Figure(f"{kind}.memory", "Memory, MB", at_most=linear)
        yield Figure(f"{kind}.start", "Start, s", at_most=linear)
        yield Figure(f"{kind}.failover", "Failover, s", at_most=linear)
        yield Figure(f"{kind}.idle_cpu", "Idle CPU, % of a core", at_most=Fraction(11, 10))
        yield Figure(f"{kind}.hot_rate", "One hot partition, records/s", at_least=0.9)
