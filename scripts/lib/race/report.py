"""The figures, their goals, and the table that they make."""

import itertools
import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from race.workloads import WORKLOADS

Samples = dict[str, dict[str, list[float]]]  # By figure, then by system.


@dataclass(frozen=True)
class Figure:
    """Its goal bounds klog's median divided by its rival's."""

    name: str
    title: str
    at_least: float | None = None
    at_most: Fraction | None = None
    limit: float | None = None  # Bounds klog's median itself, where the rival has no figure.

    def goal(self) -> str | None:
        if self.limit:
            return f"klog at most {self.limit:g}"
        if self.at_least:
            return f"at least {self.at_least:g}"
        return f"at most {self.at_most}" if self.at_most else None

    def holds(self, ratio: float) -> bool:
        return (self.at_least or 0) <= ratio <= (self.at_most or math.inf)


def _broker_figures() -> Iterator[Figure]:
    for workload in WORKLOADS:
        name = workload.name
        yield Figure(f"{name}.rate", f"**{workload.title}**: records/s", at_least=1.5)
        yield Figure(f"{name}.cpu", "Broker CPU a record, µs", at_most=Fraction(1, 2))
        yield Figure(f"{name}.jit", "JIT compilers' share of that, %")
        yield Figure(f"{name}.client_cpu", "Client CPU a record, µs")
        yield Figure(f"{name}.read_rate", "Read back, records/s")
    yield Figure("transactions.rate", "**Small transactions** a second", at_least=3)
    yield Figure("transactions.cpu", "Broker CPU a transaction, µs")
    yield Figure("transactions.jit", "JIT compilers' share of that, %")
    yield Figure("transactions.client_cpu", "Client CPU a transaction, µs")
    yield Figure("start", "**Start** to first acknowledgement, s", at_most=Fraction(1, 20))
    yield Figure("first_join", "**First group join** to first record, s", at_most=Fraction(1, 10))
    yield Figure("memory", "**Memory** after the start, MB", at_most=Fraction(1, 20))
    yield Figure("loaded_memory", "Memory after the load, MB")
    yield Figure("idle_cpu", "**Idle** CPU, % of a core")
    yield Figure("stall", "**Stall** after SIGKILL of a leader, s", at_most=Fraction(1, 10))
    yield Figure("controller_stall", "Stall when it is also the controller, s", at_most=Fraction(1, 10))
    yield Figure("compaction.1M.seconds", "**Compaction** of 1 million keys, s")
    yield Figure("compaction.10M.seconds", "Of 10 million keys, s")
    yield Figure("compaction.ratio", "The second over the first", limit=12)
    yield Figure("compaction.1M.memory", "Broker's peak memory at 1 million, MB")
    yield Figure("compaction.10M.memory", "At 10 million, MB", limit=200)
    yield Figure("command", "**Command** start-up, ms")


def _command_line_figures() -> Iterator[Figure]:
    yield Figure("cli.produce", "**Produce** 2 million lines of 100 B, s", at_most=Fraction(1, 2))
    yield Figure("cli.consume", "**Consume** them, s", at_most=Fraction(1, 2))
    yield Figure("cli.json", "Consume them as JSON, s", at_most=Fraction(1, 3))
    yield Figure("cli.list", "**List** the topics, ms", at_most=Fraction(3, 2))
    for job in ("produce", "consume"):
        yield Figure(f"cli.{job}.memory", f"**Peak memory** of `{job}`, MB")
        yield Figure(f"cli.{job}.growth", "With ten times the input, over that", limit=1.05)


RIVALS = {"Kafka": _broker_figures, "kcat": _command_line_figures}


@dataclass
class Row:
    figure: str
    title: str
    rival: str
    medians: dict[str, float]
    ratio: float | None
    goal: str | None
    holds: bool | None


def summarise(samples: Samples) -> list[Row]:
    rows = []
    for rival, figure in ((rival, figure) for rival, figures in RIVALS.items() for figure in figures()):
        if medians := {system: statistics.median(values) for system, values in samples.get(figure.name, {}).items()}:
            theirs = medians.get(rival.lower())
            ratio = medians["klog"] / theirs if "klog" in medians and theirs else None
            holds = figure.holds(ratio) if figure.goal() and ratio is not None else None
            if figure.limit:
                holds = medians["klog"] <= figure.limit
            rows.append(Row(figure.name, figure.title, rival, medians, ratio, figure.goal(), holds))
    return rows


def number(value: float) -> str:
    """Three significant digits, and never an exponent."""
    if value == 0:
        return "0"
    decimals = 2 - math.floor(math.log10(value))
    return f"{round(value, decimals):,.{max(decimals, 0)}f}"


def _spread(values: list[float] | None) -> str:
    if not values:
        return ""
    median = number(statistics.median(values))
    return f"{median} ({number(min(values))} to {number(max(values))})" if len(values) > 1 else median


def _ratio(ratio: float | None) -> str:
    if ratio is None:
        return ""
    return f"1/{number(1 / ratio)}" if 0 < ratio < 0.8 else number(ratio)


def _table(samples: Samples, rival: str, rows: list[Row]) -> str:
    table = [["Median (range)", "klog", rival, f"klog / {rival}", "Goal", "Holds"], ["---"] * 6]
    for row in rows:
        spreads = [_spread(samples[row.figure].get(system)) for system in ("klog", rival.lower())]
        verdict = {None: "", True: "yes", False: "**no**"}[row.holds]
        table.append([row.title, *spreads, _ratio(row.ratio), row.goal or "", verdict])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in table)


def markdown(samples: Samples) -> str:
    """One table for each rival."""
    by_rival = itertools.groupby(summarise(samples), lambda row: row.rival)
    return "\n\n".join(_table(samples, rival, list(rows)) for rival, rows in by_rival)
