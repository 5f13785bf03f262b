"""Judges the samples against the goals, and lays them out as Markdown tables."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from race import figures
from race.figures import KAFKAS, Figure, Table
from race.workloads import SYNC, TEN_CONSUMERS, WORKLOADS

Samples = dict[str, dict[str, list[float]]]  # By figure, then by system.
Cells = list[list[str]]

_HEADINGS = {"kafka": "Kafka", "kafka-tuned": "Kafka, tuned"}


@dataclass
class Row:
    figure: str
    title: str
    rival: str
    medians: dict[str, float]
    ratio: float | None
    goal: str | None
    holds: bool | None


def _medians(samples: Samples, figure: str) -> dict[str, float]:
    return {system: statistics.median(values) for system, values in samples.get(figure, {}).items()}


def judge(samples: Samples, figure: Figure, rivals: tuple[str, ...]) -> Row | None:
    if not (medians := _medians(samples, figure.name)):
        return None
    best = max if figure.at_least else min
    rival = best((name for name in rivals if name in medians), key=medians.__getitem__, default="")
    ratio = medians["klog"] / medians[rival] if "klog" in medians and rival else None
    holds = figure.holds(ratio) if figure.goal() and ratio is not None else None
    if figure.limit or figure.floor:
        holds = (figure.floor or 0) <= medians["klog"] <= (figure.limit or math.inf)
    return Row(figure.name, figure.title, _HEADINGS.get(rival, rival), medians, ratio, figure.goal(), holds)


def _rows(samples: Samples, table: Table) -> list[Row]:
    return [row for figure in table.figures if (row := judge(samples, figure, table.rivals))]


def _growth_rows(samples: Samples) -> Iterator[Row]:
    for figure in figures.growths():
        if ratio := _medians(samples, f"{figure.name}.growth").get("klog"):
            medians = {end: _medians(samples, f"{figure.name}.{end}")["klog"] for end in ("few", "many")}
            yield Row(figure.name, figure.title, "", medians, ratio, figure.goal(), figure.holds(ratio))


def summarise(samples: Samples) -> list[Row]:
    return [*(row for table in figures.TABLES for row in _rows(samples, table)), *_growth_rows(samples)]


def number(value: float) -> str:
    """Three significant digits, and never an exponent."""
    if value <= 0:
        return "0"
    decimals = 2 - math.floor(math.log10(value))
    return f"{round(value, decimals):,.{max(decimals, 0)}f}"


def _spread(values: list[float] | None) -> str:
    if not values:
        return ""
    median = number(statistics.median(values))
    return f"{median} ({number(min(values))} to {number(max(values))})" if len(values) > 1 else median


def _verdict(row: Row) -> list[str]:
    ratio = "" if row.ratio is None else f"1/{number(1 / row.ratio)}" if 0 < row.ratio < 0.8 else number(row.ratio)
    return [ratio, row.goal or "", {None: "", True: "yes", False: "**no**"}[row.holds]]


def _race(samples: Samples, table: Table) -> Cells:
    rows = _rows(samples, table)
    systems = [name for name in ("klog", *table.rivals) if any(name in row.medians for row in rows)]
    cells = [["Median (range)", *(_HEADINGS.get(name, name) for name in systems), "Ratio", "Goal", "Holds"]]
    for row in rows:
        cells.append([row.title, *(_spread(samples[row.figure].get(name)) for name in systems), *_verdict(row)])
    return cells if table.rivals else [row[:-3] + row[-2:] for row in cells]


def _growth(samples: Samples) -> Cells:
    cells = [["klog", "With few", "With many", "Ratio", "Goal", "Holds"]]
    return cells + [[row.title, *map(number, row.medians.values()), *_verdict(row)] for row in _growth_rows(samples)]


def _bare_costs(samples: Samples) -> Iterator[tuple[str, str, float | None]]:
    """What the bare loop would spend on a record: every replica appends it, and the leader sends it to the others."""
    append, send, request = (_medians(samples, f"bare.{name}").get("klog", 0) for name in ("append", "send", "request"))
    for workload in WORKLOADS:
        kibibytes = _medians(samples, f"{workload.name}.bytes").get("klog", workload.record_size) / 1024
        if workload is TEN_CONSUMERS:
            yield workload.title, f"{workload.name}.read_", kibibytes * send
        elif workload is SYNC:
            yield workload.title, f"{workload.name}.", workload.nodes * request
        else:
            yield workload.title, f"{workload.name}.", kibibytes * (workload.nodes * (append + send) - send)


def _costs(samples: Samples) -> Cells:
    cells = [["CPU a record, µs", "klog", "Bare loop", "klog / bare loop", "Client", "Records a batch", "JIT, %"]]
    for title, prefix, bare in _bare_costs(samples):
        ours = {name: _medians(samples, prefix + name).get("klog") for name in ("cpu", "client_cpu", "batch")}
        jit = max((share for name, share in _medians(samples, f"{prefix}jit").items() if name in KAFKAS), default=None)
        if cpu := ours["cpu"]:
            values = [cpu, bare or None, cpu / bare if bare else None, ours["client_cpu"], ours["batch"], jit]
            cells.append([title, *("" if value is None else number(value) for value in values)])
    return cells


def _markdown(title: str, cells: Cells) -> str:
    lines = [cells[0], ["---"] * len(cells[0]), *cells[1:]]
    return f"### {title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def markdown(samples: Samples) -> str:
    tables = [(table.title, _race(samples, table)) for table in figures.TABLES]
    tables[2:2] = [("Where the CPU goes", _costs(samples)), ("Scale", _growth(samples))]
    return "\n\n".join(_markdown(title, cells) for title, cells in tables if len(cells) > 1)
