"""What a cluster costs to start and to keep, and how long it takes to get over a crash."""

import os
import signal
import statistics
import subprocess
import time

from race import procfs
from race.track import Track
from toolbox import Failure

FIRST_TOPIC = "race-first"
IDLE_SECONDS = 10


def start(track: Track) -> None:
    # The shortest backoff that franz-go allows, so that the client's waits hide little of a quick start.
    with track.client.meanwhile("first-ack", topic=FIRST_TOPIC, backoff="10ms") as running:
        launched = time.time_ns()
        track.system.launch()
        track.system.await_start()
        track.record("start", (running.finish()["unix_ns"] - launched) / 1e9)


def first_join(track: Track) -> None:
    """Only means something once, on a cluster that has had no group."""
    joined = track.client.run("first-join", topic=FIRST_TOPIC, backoff="10ms")
    if joined["value"] != "first":
        raise Failure(f"the first group read {joined['value']!r} from {FIRST_TOPIC}")
    track.record("first_join", joined["seconds"])


def memory(track: Track, figure: str) -> None:
    track.record(figure, procfs.pss_megabytes(track.system.pids()))


def idle_percents(tracks: list[Track]) -> list[float]:
    """Of a core, for each cluster over the same seconds. What the last load left to do is over before they begin."""
    clusters = [track.system.pids() for track in tracks]
    time.sleep(6)  # High watermarks are saved five seconds after they move.
    before = [procfs.cpu_seconds(pids) for pids in clusters]
    time.sleep(IDLE_SECONDS)
    return [100 * (procfs.cpu_seconds(pids) - was) / IDLE_SECONDS for pids, was in zip(clusters, before, strict=True)]


def _stall(track: Track, leader: int) -> float:
    topic = track.create(leader=leader)
    pid = track.system.node_pid(leader)
    with track.client.meanwhile("stall", topic=topic, backoff="50ms") as running:
        os.kill(pid, signal.SIGKILL)
        written = running.finish()
    track.system.revive(leader)
    track.client.run("await-replicas")
    track.read_back(topic, written)
    return float(written["longest_seconds"])


def failover(track: Track) -> None:
    """Kills a leader, and then one that is also the controller."""
    controller = track.controller()
    track.record("stall", _stall(track, next(node for node in track.system.node_ids if node != controller)))
    track.record("controller_stall", _stall(track, track.controller()))


def command_start(track: Track) -> None:
    """The median of as many runs as fit in half a second."""
    command = track.system.trivial_command()
    times: list[float] = []
    while sum(times) < 0.5:
        started = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - started)
    track.record("command", 1000 * statistics.median(times))
