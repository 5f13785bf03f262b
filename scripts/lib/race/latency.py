"""Records sent at a steady rate and timed until a consumer has them, alone or while something else goes on."""

import contextlib
import dataclasses
import os
import time
from collections.abc import Iterator

from race import procfs, throughput
from race.client import Report
from race.track import Track
from race.workloads import HEADLINE
from toolbox import Failure

SECONDS = 5
# Both systems look for expired segments every five minutes by default, which no run would see.
PROMPT_RETENTION = {"log.retention.check.interval.ms": "2000"}
LIGHT = {"rate": 2000, "record_size": 100, "linger": "0s"}
_HEAVY = {"rate": 30_000, "record_size": 1024, "linger": "5ms"}
_PARTITIONS = 6


@contextlib.contextmanager
def live(track: Track, name: str, load: Report, seconds: float = 0, configs: str = "") -> Iterator[Report]:
    """The load lasts as long as the block, and at least `seconds`. Then the report is filled in, and recorded."""
    report: Report = {}
    with track.topic(partitions=_PARTITIONS, configs=configs) as topic:
        shape = {"topic": topic, "partitions": _PARTITIONS, "duration": f"{seconds:f}s"}
        with track.client.meanwhile("paced", **shape, **load) as running:
            yield report
            report |= running.finish()
    track.record_all(name, {figure: report[figure] for figure in ("p50", "p99", "longest")})


def end_to_end(track: Track, seconds: float, runs: int, most_warm_ups: int) -> None:
    pids = track.system.pids()
    for _ in range(most_warm_ups):
        jit, cpu = sum(procfs.jit_seconds(pids).values()), procfs.cpu_seconds(pids)
        with live(track, "warm_up.latency", LIGHT, seconds):
            pass
        jit, cpu = sum(procfs.jit_seconds(pids).values()) - jit, procfs.cpu_seconds(pids) - cpu
        if 100 * jit / cpu < throughput.WARM_JIT_PERCENT:
            break
    for _ in range(runs):
        with live(track, "latency", LIGHT, seconds):
            pass


def cold_backlog(track: Track, scale: float, runs: int) -> None:
    """The backlog is in closed segments, as an old one would be, and is put out of the page cache before each run."""
    backlog = dataclasses.replace(HEADLINE, records=2 * HEADLINE.records, seconds=60).scaled(scale)
    with track.topic(partitions=backlog.partitions, configs=f"segment.bytes={32 << 20}") as topic:
        written = throughput.write(track, topic, backlog).report
        for _ in range(runs):
            os.sync()
            track.system.evict(topic)
            with live(track, "backlog", LIGHT):
                drained = track.read_back(topic, written, partitions=backlog.partitions).report
            track.record("backlog.rate", drained["records"] / drained["seconds"])


def retention(track: Track, seconds: float, runs: int) -> None:
    """Each partition fills a segment in under two seconds, and keeps two."""
    configs = f"segment.bytes={8 << 20},retention.bytes={16 << 20}"
    for _ in range(runs):
        with live(track, "retention", _HEAVY, seconds, configs) as report:
            pass
        if not report["trimmed"]:
            raise Failure("retention deleted nothing during the run")


def rolling_restart(track: Track) -> None:
    """Each node in turn is asked to stop and is started again. The next waits until all replicas are in sync, and then
    two seconds more, in which clients find their leaders."""
    seconds = 0.0
    with live(track, "restart", LIGHT):
        for node_id in track.system.node_ids:
            started = time.perf_counter()
            track.system.restart(node_id)
            track.client.run("await-replicas")
            seconds += time.perf_counter() - started
            time.sleep(2)
    track.record("restart.seconds", seconds)
