"""Races klog against Apache Kafka and kcat. Prints Markdown tables on stdout, and each sample on stderr as it comes.

Exits with 4 if a goal is missed, and with 1 if a run fails or a record does not read back.
"""

import argparse
import dataclasses
import functools
import json
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import apache_kafka
from race import compaction, procfs, report
from race.client import Client
from race.command_line import CommandLineRace
from race.systems import Kafka, Klog, System
from race.trials import Trials
from race.workloads import WORKLOADS, Transactions
from toolbox import ROOT, Failure, assignment, build_go

SYSTEMS = ["klog", "kafka"]
TRIALS = [workload.name for workload in WORKLOADS]
TRIALS += ["transactions", "join", "idle", "compaction", "failover", "command", "kcat"]
IDLE_SECONDS = 5


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    add = parser.add_argument
    add("--quick", action="store_true", help="one round in place of two")
    add("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS)
    add("--workloads", nargs="+", choices=TRIALS, default=TRIALS, help="start and memory are always measured")
    add("--rounds", type=int, default=2, help="how often each system gets a new cluster (2)")
    add("--runs", type=int, default=3, help="measured runs of each workload in a round (3)")
    add("--warm-ups", type=int, default=5, help="the most runs of each before those, to warm the JVM (5)")
    add("--scale", type=float, default=1, help="multiplies the number of records in a run, or its length")
    for system in SYSTEMS:
        add(f"--{system}-set", metavar="KEY=VALUE", type=assignment, action="append", default=[], help="a setting")
    add("--klog", metavar="BINARY", type=Path, help="race this binary, and build none")
    add("--dir", type=Path, help="where the clusters keep their data (the temporary directory)")
    add("--json", metavar="FILE", type=Path, default=ROOT / "build" / "benchmark.json", help="(build/benchmark.json)")
    if parser.parse_args().quick:
        parser.set_defaults(rounds=1)
    return parser.parse_args()


def run_trials(trials: Trials, options: argparse.Namespace) -> None:
    workloads = [
        dataclasses.replace(workload, records=max(1, round(workload.records * options.scale)))
        for workload in WORKLOADS
        if workload.name in options.workloads
    ]
    trials.start()
    trials.memory("memory")
    if "join" in options.workloads:
        trials.first_join()
    trials.warm_up(workloads, options.warm_ups)
    for workload in workloads * options.runs:
        trials.throughput(workload)
    if workloads:
        trials.memory("loaded_memory")
    if "transactions" in options.workloads:
        trials.transactions(Transactions(Transactions.seconds * options.scale), options.runs, options.warm_ups)
    if "idle" in options.workloads:
        trials.idle(IDLE_SECONDS)
    if "command" in options.workloads:
        trials.command_start()


def run_round(name: str, load: Path, options: argparse.Namespace, samples: report.Samples) -> None:
    """Only one system is up at a time, so that neither pays for the other's background work."""

    def record_for(runner: str, figure: str, value: float) -> None:
        samples.setdefault(figure, {}).setdefault(runner, []).append(value)
        print(f"  {runner} {figure} {report.number(value)}", file=sys.stderr)

    record = functools.partial(record_for, name)
    with tempfile.TemporaryDirectory(prefix="race-", dir=options.dir) as directory:
        system: System
        if name == "klog":
            system = Klog(Path(directory), dict(options.klog_set), options.klog.resolve())
        else:
            system = Kafka(Path(directory), dict(options.kafka_set))
        try:
            trials = Trials(system, Client(load, system.bootstrap), record)
            run_trials(trials, options)
            if isinstance(system, Kafka) and "kcat" in options.workloads:
                race = CommandLineRace(options.klog, system, Path(directory), record_for)
                race.run(options.scale, options.runs)
            if "failover" in options.workloads:  # It leaves a node down.
                trials.failover()
            if isinstance(system, Klog) and "compaction" in options.workloads:
                compaction.measure(system, options.scale, record)
        finally:
            system.stop()


def main(options: argparse.Namespace) -> int:
    if not options.klog and ("klog" in options.systems or "kcat" in options.workloads):
        subprocess.run([ROOT / "scripts" / "build"], check=True)
        options.klog = ROOT / "build" / "klog"
    options.json.parent.mkdir(parents=True, exist_ok=True)
    samples: report.Samples = {}
    with tempfile.TemporaryDirectory(prefix="race-") as directory:
        load = build_go(Path(__file__).parent / "load", Path(directory))
        for number in range(options.rounds):
            for name in options.systems[:: -1 if number % 2 else 1]:
                print(f"Round {number + 1} of {options.rounds}: {name}", file=sys.stderr)
                run_round(name, load, options, samples)

    rows = report.summarise(samples)
    machine = procfs.describe_machine()
    result = {
        "machine": machine,
        "kafka_version": apache_kafka.VERSION,
        "options": vars(options),
        "figures": [dataclasses.asdict(row) for row in rows],
        "samples": samples,
    }
    options.json.write_text(json.dumps(result, indent=2, default=str) + "\n")
    print(f"{report.markdown(samples)}\n\nKafka {apache_kafka.VERSION}; {machine}.")
    print(f"Every record was read back. All samples are in {options.json}", file=sys.stderr)
    return 4 if any(row.holds is False for row in rows) else 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it too stops the clusters.
    try:
        sys.exit(main(parse_arguments()))
    except (Failure, OSError, subprocess.SubprocessError) as problem:
        sys.exit(f"benchmark: {problem}")
    except KeyboardInterrupt:
        sys.exit(130)
