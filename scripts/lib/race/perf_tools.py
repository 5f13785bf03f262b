"""`klog bench` against Kafka's producer-perf and consumer-perf tools, on the same klog cluster."""

import json
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

import apache_kafka
from race.track import Track
from toolbox import Failure

RECORDS = 10_000_000  # Enough that the JVM's start is a small part.
_JVM = ("-Xmx512M", "-XX:+UseG1GC")  # As the tools' own start scripts have it.


def _output(command: list[str]) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def _klog(klog: Path, bootstrap: str, topic: str, records: int) -> list[tuple[float, float]]:
    bench = [str(klog), "bench", "-b", bootstrap, "--topic", topic, "--json"]
    reports = [
        json.loads(_output([*bench[:2], *words, *bench[2:]]))
        for words in (["produce", "-n", str(records)], ["consume"])
    ]
    return [(report["records"], report["records_per_second"]) for report in reports]


def _kafka(bootstrap: str, topic: str, records: int) -> list[tuple[float, float]]:
    """With the batch size that klog's producer has by default. The consumer's rate leaves out joining its group."""
    common = ("--bootstrap-server", bootstrap, "--topic", topic, "--num-records", records)
    produce = ("--record-size", 100, "--throughput", -1, "--command-property", "acks=all", "batch.size=1000000")
    produced = _output(apache_kafka.java("producer-perf-test", *common, *produce, jvm=_JVM))
    count, rate = re.findall(r"(\d+) records sent, ([\d.]+) records/sec", produced)[-1]
    consumed = _output(apache_kafka.java("consumer-perf-test", *common, jvm=_JVM)).splitlines()
    columns = dict(zip(*(line.split(", ") for line in consumed[-2:]), strict=True))
    return [(float(count), float(rate)), (float(columns["data.consumed.in.nMsg"]), float(columns["fetch.nMsg.sec"]))]


def race(track: Track, klog: Path, scale: float, runs: int, record: Callable[[str, str, float], None]) -> None:
    records, bootstrap = max(1, round(RECORDS * scale)), track.system.bootstrap
    for number in range(runs):
        for tool in ("klog", "perf tools")[:: -1 if number % 2 else 1]:
            with track.topic(partitions=6) as topic:
                jobs = _klog(klog, bootstrap, topic, records) if tool == "klog" else _kafka(bootstrap, topic, records)
            for job, (count, rate) in zip(("produce", "consume"), jobs, strict=True):
                if count != records:
                    raise Failure(f"{tool} counted {count:.0f} records of {records} in its {job} run")
                record(tool, f"bench.{job}", rate)
