"""How klog's costs grow with partitions, connections and groups, and with the size of its logs."""

import contextlib
import dataclasses
import os
import signal
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from race import lifecycle, procfs, throughput
from race.client import Running
from race.systems import System
from race.track import Track
from race.workloads import HEADLINE, SMALL
from toolbox import wait_until

COUNTS = {"partitions": (1_000, 10_000), "connections": (100, 1_000), "groups": (100, 1_000)}
_HOT = dataclasses.replace(SMALL, partitions=1, window=(48, 148))

# Gives a new cluster of so many nodes, with those settings. It has not been started.
NewTrack = Callable[[int, dict[str, str]], contextlib.AbstractContextManager[Track]]


@dataclass
class _Occupied:
    track: Track
    occupant: Running
    samples: dict[str, list[float]] = dataclasses.field(default_factory=dict)

    def note(self, figure: str, value: float) -> None:
        self.samples.setdefault(figure, []).append(value)

    @contextlib.contextmanager
    def until_all_serve(self, figure: str) -> Iterator[None]:
        os.sync()
        started = time.perf_counter()
        yield
        self.occupant.ask()
        self.note(figure, time.perf_counter() - started)


@contextlib.contextmanager
def _occupy(new_track: NewTrack, kind: str, count: int) -> Iterator[_Occupied]:
    with new_track(3, {}) as track:
        track.system.launch()
        track.system.await_start()
        with track.client.meanwhile("occupy", topic="many", kind=kind, count=count) as occupant:
            occupied = _Occupied(track, occupant)
            with occupied.until_all_serve("creation"):
                pass
            yield occupied


def _await_checkpoint(system: System, topic: str) -> None:
    """It is the last work that a write causes."""

    def is_covered(segment: Path) -> bool:
        checkpoint, status = segment.with_name("checkpoint"), segment.stat()
        return status.st_size == 0 or (checkpoint.exists() and checkpoint.stat().st_mtime > status.st_mtime)

    wait_until(lambda: all(map(is_covered, system.segments(topic))), "every log's checkpoint", timeout=300, step=1)


def _crash_and_restart(cluster: _Occupied) -> None:
    system, controller = cluster.track.system, cluster.track.controller()
    pid = system.node_pid(controller)
    with cluster.until_all_serve("failover"):
        os.kill(pid, signal.SIGKILL)
    system.revive(controller)
    cluster.track.client.run("await-replicas")
    system.stop_nodes(*system.node_ids)
    with cluster.until_all_serve("start"):
        system.revive(*system.node_ids)
    cluster.track.client.run("await-replicas")


def growth(new_track: NewTrack, kind: str, scale: float, runs: int, record: Callable[[str, float], None]) -> None:
    """The two clusters are up together, and take turns."""
    with contextlib.ExitStack() as stack:
        pair = [stack.enter_context(_occupy(new_track, kind, max(1, round(count * scale)))) for count in COUNTS[kind]]
        for cluster in pair:
            cluster.note("memory", procfs.pss_megabytes(cluster.track.system.pids()))
        for cluster in pair * runs:
            _crash_and_restart(cluster)
        for cluster in pair:
            _await_checkpoint(cluster.track.system, "*")
        for cluster, percent in zip(pair, lifecycle.idle_percents([cluster.track for cluster in pair]), strict=True):
            cluster.note("idle_cpu", percent)
        for cluster in [*pair, *reversed(pair)] * runs:
            cluster.note("hot_rate", throughput.run(cluster.track, _HOT.scaled(scale))["rate"])
    for figure in pair[0].samples:
        few, many = (statistics.median(cluster.samples[figure]) for cluster in pair)
        for name, value in (("few", few), ("many", many), ("growth", many / few)):
            record(f"{kind}.{figure}.{name}", value)


def recovery(new_track: NewTrack, scale: float, record: Callable[[str, float], None]) -> None:
    """One node gets 10 GB, and a checkpoint of them. Then it gets a tail of 100 MB, and SIGKILL."""
    bulk = dataclasses.replace(HEADLINE, records=10_000_000, seconds=240).scaled(scale)
    tail = dataclasses.replace(HEADLINE, records=100_000).scaled(scale)
    with new_track(1, {"log.flush.offset.checkpoint.interval.ms": "10000"}) as track:
        system = track.system
        lifecycle.start(Track(system, track.client, lambda figure, value: None))
        topics = [track.create(partitions=workload.partitions) for workload in (bulk, tail)]
        written = [throughput.write(track, topics[0], bulk).report]
        _await_checkpoint(system, topics[0])
        written.append(throughput.write(track, topics[1], tail).report)
        os.kill(system.node_pid(1), signal.SIGKILL)

        started = time.perf_counter()
        system.revive(1)
        record("recovery.seconds", time.perf_counter() - started)
        read = procfs.bytes_read(system.node_pid(1))
        record("recovery.megabytes", read / 1e6)
        record("recovery.share", read / sum(file.stat().st_size for file in system.segments(topics[1])))
        for topic, report in zip(topics, written, strict=True):
            track.read_back(topic, report, partitions=HEADLINE.partitions)
