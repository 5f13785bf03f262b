"""The order of a round: which clusters a system gets, and which trials run on each."""

import argparse
import contextlib
import functools
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from race import compaction, latency, lifecycle, perf_tools, report, scale, throughput, tiering, workloads
from race.client import Client
from race.command_line import CommandLineRace
from race.figures import KAFKAS
from race.systems import Kafka, Klog, System
from race.track import Track
from race.workloads import Transactions, Workload

SYSTEMS = ["klog", *KAFKAS]
MAIN_TRIALS = [*(workload.name for workload in workloads.MAIN), "latency", "idle", "failover", "bare"]
TRIALS = [*MAIN_TRIALS, *(workload.name for workload in workloads.LIBRARIES + workloads.OTHERS)]
TRIALS += ["backlog", "retention", "restart", "transactions", "join", "command", "kcat", "bench"]
TRIALS += ["compaction", "recovery", "tiering", "tls", *scale.COUNTS]


class Round:
    """Only one system is up at a time, so that none pays for another's background work."""

    def __init__(self, system: str, load: Path, options: argparse.Namespace, samples: report.Samples) -> None:
        self._name = system
        self._load = load
        self._options = options
        self._samples = samples
        self._wanted = set(options.workloads)
        self._record = functools.partial(self._record_for, system)

    def run(self) -> None:
        with self._track(3, latency.PROMPT_RETENTION if "retention" in self._wanted else {}) as track:
            lifecycle.start(track)
            lifecycle.memory(track, "memory")
            self._main_race(track)
            self._other_races(track)
            self._tools(track)
            self._crashes(track)
        for apart in self._workloads(workloads.OTHERS, nodes=1) + self._workloads([workloads.TLS]):
            with self._track(apart.nodes, {}, tls=apart.tls) as track:
                track.system.launch()
                track.system.await_start()
                throughput.race(track, [apart], self._options.runs, self._options.warm_ups)
        if self._name == "klog":
            self._klog_alone()

    def _main_race(self, track: Track) -> None:
        options = self._options
        if "join" in self._wanted:
            lifecycle.first_join(track)
        if main := self._workloads(workloads.MAIN):
            throughput.race(track, main, options.runs, options.warm_ups)
            lifecycle.memory(track, "loaded_memory")
        if "latency" in self._wanted:
            latency.end_to_end(track, latency.SECONDS * options.scale, options.runs, options.warm_ups)
        if "idle" in self._wanted:
            track.record("idle_cpu", *lifecycle.idle_percents([track]))

    def _other_races(self, track: Track) -> None:
        options = self._options
        throughput.race(track, self._workloads(workloads.LIBRARIES + workloads.OTHERS), options.runs, options.warm_ups)
        if "backlog" in self._wanted:
            latency.cold_backlog(track, options.scale, options.runs)
        if "retention" in self._wanted:
            latency.retention(track, 2 * latency.SECONDS, options.runs)
        if "transactions" in self._wanted:
            workload = Transactions(Transactions.seconds * options.scale)
            throughput.transactions(track, workload, options.runs, options.warm_ups)

    def _tools(self, track: Track) -> None:
        options, system = self._options, track.system
        if "command" in self._wanted:
            lifecycle.command_start(track)
        if "kcat" in self._wanted and self._name == next((name for name in KAFKAS if name in options.systems), None):
            CommandLineRace(options.klog, system, system.directory, self._record_for).run(options.scale, options.runs)
        if "bench" in self._wanted and self._name == "klog":
            perf_tools.race(track, options.klog, options.scale, options.runs, self._record_for)
        if "compaction" in self._wanted and isinstance(system, Klog):
            compaction.measure(system, options.scale, self._record)

    def _crashes(self, track: Track) -> None:
        """They come last, since they leave the JVMs cold."""
        if "restart" in self._wanted:
            latency.rolling_restart(track)
        if "failover" in self._wanted:
            lifecycle.failover(track)

    def _klog_alone(self) -> None:
        options = self._options
        for _ in range(options.runs if "bare" in self._wanted else 0):
            costs = Client(self._load, "").run("bare-loop", directory=options.dir or tempfile.gettempdir())
            for name, micros in costs.items():
                self._record(f"bare.{name}", micros)
        if "recovery" in self._wanted:
            scale.recovery(self._track, options.scale, self._record)
        if "tiering" in self._wanted:
            tiering.measure(self._track, options.dir, options.scale, options.runs)
        for kind in scale.COUNTS:
            if kind in self._wanted:
                scale.growth(self._track, kind, options.scale, options.runs, self._record)

    def _workloads(self, among: list[Workload], nodes: int = 3) -> list[Workload]:
        return [each.scaled(self._options.scale) for each in among if each.name in self._wanted and each.nodes == nodes]

    @contextlib.contextmanager
    def _track(self, nodes: int, settings: dict[str, str], tls: bool = False) -> Iterator[Track]:
        options = self._options
        with tempfile.TemporaryDirectory(prefix="race-", dir=options.dir) as directory:
            system: System
            if self._name == "klog":
                system = Klog(Path(directory), nodes, settings | dict(options.klog_set), options.klog.resolve(), tls)
            else:
                tuned = self._name == "kafka-tuned"
                system = Kafka(Path(directory), nodes, settings | dict(options.kafka_set), tuned, tls)
            try:
                yield Track(system, Client(self._load, system.bootstrap, tls), self._record)
            finally:
                system.stop()

    def _record_for(self, runner: str, figure: str, value: float) -> None:
        self._samples.setdefault(figure, {}).setdefault(runner, []).append(value)
        print(f"  {runner} {figure} {report.number(value)}", file=sys.stderr)
