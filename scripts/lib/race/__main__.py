"""Races klog against Apache Kafka and kcat. Prints Markdown tables on stdout, and each sample on stderr as it comes.

Exits with 4 if a goal is missed, and with 1 if a run fails or a record does not read back.
"""

import argparse
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import apache_kafka
import s3_server
from race import chart, loopback, procfs, report, results
from race.results import Conditions, Results
from race.rounds import MAIN_TRIALS, SYSTEMS, TRIALS, Round
from toolbox import ROOT, Failure, assignment, build_go


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    add = parser.add_argument
    add("--quick", action="store_true", help="one round of the main race, against the tuned Kafka only")
    add("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS, metavar="NAME", help="of %(choices)s (all)")
    add("--workloads", nargs="+", choices=TRIALS, default=TRIALS, metavar="NAME", help="of %(choices)s (all)")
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
    options = parser.parse_args()
    if options.rounds < 0 or options.warm_ups < 0 or options.runs < 1:
        parser.error("--rounds and --warm-ups must be 0 or more, and --runs 1 or more")
    if not 0.001 <= options.scale <= 100:
        parser.error("--scale must be from 0.001 to 100")
    return options


def prepare(options: argparse.Namespace, directory: Path) -> Path:
    """Builds and fetches all that the rounds need, and gives the load program."""
    targets = ["rdkafka_load"] if "librdkafka" in options.workloads else []
    if not options.klog and ("klog" in options.systems or "kcat" in options.workloads):
        targets.append("klog")
        options.klog = ROOT / "build" / "klog"
    if targets:
        subprocess.run([ROOT / "scripts" / "build", *targets], check=True)
    if options.systems != ["klog"] or {"java", "bench"} & set(options.workloads):
        apache_kafka.classpath()
    return build_go(Path(__file__).parent / "load", directory)


def run_rounds(options: argparse.Namespace, earlier: list[Results]) -> Results:
    if "kcat" in options.workloads and options.systems == ["klog"]:
        print("The race against kcat is left out: it runs on a Kafka cluster.", file=sys.stderr)
    if options.workloads is TRIALS and not s3_server.installed():
        print("Tiered storage is left out: it needs minio-server.", file=sys.stderr)
        options.workloads = [name for name in TRIALS if name != "tiering"]
    with tempfile.TemporaryDirectory(prefix="race-") as directory:
        load = prepare(options, Path(directory))
        loopback.level()  # Nothing can be fetched after this.
        taken = Results(Conditions(procfs.describe_machine(), apache_kafka.VERSION, options.scale))
        for each in earlier:
            taken.add(each)
        try:
            for number in range(options.rounds):
                for name in options.systems[:: -1 if number % 2 else 1]:
                    print(f"Round {number + 1} of {options.rounds}: {name}", file=sys.stderr)
                    Round(name, load, options, taken.samples).run()
        finally:
            if taken.samples:  # An hour's samples outlast a trial that fails.
                taken.save(options.json, vars(options))
    print("Every record was read back.", file=sys.stderr)
    return taken


def main(options: argparse.Namespace) -> int:
    earlier = [results.load(file) for file in options.add]
    for file in filter(None, (options.json, options.chart)):
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.is_dir():
            raise Failure(f"{file} is a directory")
    if options.rounds > 0:
        taken = run_rounds(options, earlier)
    elif earlier:
        taken = earlier[0]
        for each in earlier[1:]:
            taken.add(each)
        taken.save(options.json, vars(options))
    else:
        raise Failure("--rounds 0 reports on the files of --add, and there are none")

    if not (rows := report.summarise(taken.samples)):
        raise Failure("none of the samples is of a known figure")
    print(f"{report.markdown(taken.samples)}\n\n{taken.conditions}.")
    print(f"All samples are in {options.json}", file=sys.stderr)
    if options.chart:
        options.chart.write_text(chart.svg(taken.samples))
    return 4 if any(row.holds is False for row in rows) else 0


if __name__ == "__main__":
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)  # So that they too stop the clusters.
    try:
        sys.exit(main(parse_arguments()))
    except (Failure, OSError, subprocess.SubprocessError) as problem:
        sys.exit(f"benchmark: {problem}")
    except KeyboardInterrupt:
        sys.exit(130)
