"""Races klog against Apache Kafka and kcat. Prints Markdown tables on stdout, and each sample on stderr as it comes.

Exits with 4 if a goal is missed, and with 1 if a run fails or a record does not read back.
"""

import argparse
import dataclasses
import json
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import apache_kafka
from race import chart, loopback, procfs, report
from race.rounds import MAIN_TRIALS, SYSTEMS, TRIALS, Round
from toolbox import ROOT, Failure, assignment, build_go


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    add = parser.add_argument
    add("--quick", action="store_true", help="one round of the main race, against the tuned Kafka only")
    add("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS)
    add("--workloads", nargs="+", choices=TRIALS, default=TRIALS, help="start and memory are always measured")
    add("--rounds", type=int, default=2, help="how often each system gets a new cluster (2)")
    add("--runs", type=int, default=3, help="measured runs of each workload in a round (3)")
    add("--warm-ups", type=int, default=8, help="the most runs of each before those, to warm the JVM (8)")
    add("--scale", type=float, default=1, help="multiplies the number of records in a run, and its length")
    for system in ("klog", "kafka"):
        add(f"--{system}-set", metavar="KEY=VALUE", type=assignment, action="append", default=[], help="a setting")
    add("--klog", metavar="BINARY", type=Path, help="race this binary, and do not build it")
    add("--dir", type=Path, help="where the clusters keep their data (the temporary directory)")
    add("--json", metavar="FILE", type=Path, default=ROOT / "build" / "benchmark.json", help="(build/benchmark.json)")
    add("--chart", metavar="FILE", type=Path, help="draw the main race there, as SVG")
    add("--add", metavar="FILE", type=Path, nargs="+", default=[], help="count the samples of earlier runs too")
    if parser.parse_args().quick:
        parser.set_defaults(rounds=1, systems=["klog", "kafka-tuned"], workloads=MAIN_TRIALS)
    return parser.parse_args()


def earlier_samples(files: list[Path]) -> report.Samples:
    samples: report.Samples = {}
    for file in files:
        try:
            for figure, by_system in json.loads(file.read_bytes())["samples"].items():
                for system, values in by_system.items():
                    samples.setdefault(figure, {}).setdefault(system, []).extend(values)
        except (ValueError, LookupError, TypeError, AttributeError) as problem:
            raise Failure(f"{file} is not what --json writes: {problem!r}") from problem
    return samples


def run_rounds(options: argparse.Namespace, samples: report.Samples) -> None:
    targets = ["rdkafka_load"] if "librdkafka" in options.workloads else []
    if not options.klog and ("klog" in options.systems or "kcat" in options.workloads):
        targets.append("klog")
        options.klog = ROOT / "build" / "klog"
    if targets:
        subprocess.run([ROOT / "scripts" / "build", *targets], check=True)
    with tempfile.TemporaryDirectory(prefix="race-") as directory:
        load = build_go(Path(__file__).parent / "load", Path(directory))
        if options.systems != ["klog"] or {"java", "bench"} & set(options.workloads):
            apache_kafka.classpath()  # It may download, which is over after the next line.
        loopback.level()
        for number in range(options.rounds):
            for name in options.systems[:: -1 if number % 2 else 1]:
                print(f"Round {number + 1} of {options.rounds}: {name}", file=sys.stderr)
                Round(name, load, options, samples).run()


def save(options: argparse.Namespace, samples: report.Samples) -> None:
    result = {
        "machine": procfs.describe_machine(),
        "kafka_version": apache_kafka.VERSION,
        "options": vars(options),
        "figures": [dataclasses.asdict(row) for row in report.summarise(samples)],
        "samples": samples,
    }
    options.json.write_text(json.dumps(result, indent=2, default=str) + "\n")


def main(options: argparse.Namespace) -> int:
    samples = earlier_samples(options.add)
    options.json.parent.mkdir(parents=True, exist_ok=True)
    try:
        if options.rounds > 0:
            run_rounds(options, samples)
    finally:
        if samples:  # An hour's samples outlast a trial that fails.
            save(options, samples)
    print(f"{report.markdown(samples)}\n\nKafka {apache_kafka.VERSION}; {procfs.describe_machine()}.")
    if options.chart:
        options.chart.write_text(chart.svg(samples))
    print(f"Every record was read back. All samples are in {options.json}", file=sys.stderr)
    return 4 if any(row.holds is False for row in report.summarise(samples)) else 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it too stops the clusters.
    try:
        sys.exit(main(parse_arguments()))
    except (Failure, OSError, subprocess.SubprocessError) as problem:
        sys.exit(f"benchmark: {problem}")
    except KeyboardInterrupt:
        sys.exit(130)
