"""Reading a backlog that has left the disks, against a plain download of its objects from the same S3 server."""

import dataclasses
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path

import s3_server
from race import latency, procfs, throughput
from race.client import Report
from race.track import Track
from race.workloads import HEADLINE
from toolbox import Failure, wait_until

_TOPIC = f"remote.storage.enable=true,segment.bytes={16 << 20},local.retention.ms=1"


def _has_left_the_disks(track: Track, topic: str) -> bool:
    words = [track.system.trivial_command()[0], "topics", "describe", topic, "--json", "-b", track.system.bootstrap]
    partitions = json.loads(subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout)["partitions"]
    return all(each["local_start_offset"] == each["end_offset"] for each in partitions)


def _drain(track: Track, topic: str, written: Report) -> float:
    return float(track.read_back(topic, written, partitions=HEADLINE.partitions).report["seconds"])


def _speed(track: Track, s3: s3_server.S3Server, topic: str, written: Report) -> None:
    objects = {key: size for key, size in s3.objects().items() if key.endswith(".log")}
    megabytes = sum(objects.values()) / 1e6
    started = time.perf_counter()
    subprocess.run(s3.download_command(*objects), stdout=subprocess.DEVNULL, check=True)
    download = megabytes / (time.perf_counter() - started)

    brokers = [track.system.node_pid(node_id) for node_id in track.system.node_ids]
    for pid in brokers:
        procfs.reset_peak(pid)
    read = megabytes / _drain(track, topic, written)
    memory = max(map(procfs.peak_megabytes, brokers))
    track.record_all("tiering", {"download": download, "read": read, "share": read / download, "memory": memory})


def _yield_cpu(thread: int = 0) -> None:
    """The thread, and all that it starts, then run only on a core that would be idle."""
    os.sched_setscheduler(thread, os.SCHED_IDLE, os.sched_param(0))


def _disturbance(track: Track, name: str, drain: Callable[[], object]) -> None:
    with latency.live(track, "tiering.alone", latency.LIGHT, latency.SECONDS) as alone:
        pass
    with latency.live(track, name, latency.LIGHT) as beside:
        deadline = time.monotonic() + latency.SECONDS
        while time.monotonic() < deadline:
            drain()
    track.record(f"{name}.slowdown", beside["p99"] / alone["p99"])


def _race(track: Track, s3: s3_server.S3Server, topic: str, written: Report, runs: int) -> None:
    for _ in range(runs):
        _speed(track, s3, topic, written)
        _disturbance(track, "tiering.beside", lambda: _drain(track, topic, written))
    for thread in Path(f"/proc/{s3.pid}/task").iterdir():
        _yield_cpu(int(thread.name))
    with ThreadPoolExecutor(1, initializer=_yield_cpu) as meek:
        for _ in range(runs):
            _disturbance(track, "tiering.apart", lambda: meek.submit(_drain, track, topic, written).result())


def measure(
    new_track: Callable[[int, dict[str, str]], AbstractContextManager[Track]],
    place: Path | None,
    scale: float,
    runs: int,
) -> None:
    if not s3_server.installed():
        raise Failure("the tiering trial needs minio-server, which is installed only where micromamba is")
    backlog = dataclasses.replace(HEADLINE, records=2 * HEADLINE.records, seconds=60).scaled(scale)
    with tempfile.TemporaryDirectory(prefix="race-", dir=place) as directory, s3_server.S3Server(Path(directory)) as s3:
        os.environ.pop("AWS_SESSION_TOKEN", None)
        os.environ.update(s3.env)
        with new_track(3, s3.settings()) as track:
            track.system.launch()
            track.system.await_start()
            topic = track.create(partitions=backlog.partitions, configs=_TOPIC)
            written = throughput.write(track, topic, backlog).report
            wait_until(lambda: _has_left_the_disks(track, topic), "the backlog to be uploaded", timeout=600, step=0.5)
            os.sync()
            _race(track, s3, topic, written, runs)
