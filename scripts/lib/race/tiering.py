"""Reading a backlog that has left the disks, against a plain download of its objects from the same S3 server."""

import dataclasses
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

import s3_server
from race import latency, procfs, throughput
from race.client import Report, once_ready
from race.track import Track
from race.workloads import HEADLINE
from toolbox import Failure, wait_until

_TOPIC = f"remote.storage.enable=true,segment.bytes={16 << 20},local.retention.ms=1"


def _has_left_the_disks(track: Track, topic: str) -> bool:
    words = [track.system.trivial_command()[0], "topics", "describe", topic, "--json", "-b", track.system.bootstrap]
    partitions = json.loads(subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout)["partitions"]
    return all(each["local_start_offset"] == each["end_offset"] for each in partitions)


def _segments(s3: s3_server.S3Server) -> dict[str, int]:
    return {key: size for key, size in s3.objects().items() if key.endswith(".log")}


def _speed(track: Track, s3: s3_server.S3Server, topic: str, written: Report) -> None:
    objects = _segments(s3)
    megabytes = sum(objects.values()) / 1e6
    started = time.perf_counter()
    subprocess.run(s3.download_command(*objects), stdout=subprocess.DEVNULL, check=True)
    download = megabytes / (time.perf_counter() - started)

    brokers = [track.system.node_pid(node_id) for node_id in track.system.node_ids]
    for pid in brokers:
        procfs.reset_peak(pid)
    read = megabytes / track.read_back(topic, written, partitions=HEADLINE.partitions).report["seconds"]
    memory = max(map(procfs.peak_megabytes, brokers))
    track.record_all("tiering", {"download": download, "read": read, "share": read / download, "memory": memory})


def _disturbance(track: Track, s3: s3_server.S3Server, topic: str, written: Report) -> None:
    """The download, in which no broker takes part, shows what it costs only to share the cores."""

    def p99(name: str) -> float:
        with latency.live(track, f"tiering.{name}", latency.LIGHT, latency.SECONDS) as report:
            pass
        return float(report["p99"])

    alone = p99("alone")
    reread = track.client.command("reread", topic=topic, records=written["records"], partitions=HEADLINE.partitions)
    with once_ready(reread) as reader:
        track.record("tiering.beside.slowdown", p99("beside") / alone)
        if reader.finish()["checksums"] != [written["checksum"]]:
            raise Failure(f"{topic} does not hold what was acknowledged")
    with subprocess.Popen(s3.download_command(*list(_segments(s3)) * 20), stdout=subprocess.DEVNULL) as download:
        try:
            track.record("tiering.control.slowdown", p99("control") / alone)
        finally:
            download.kill()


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
            for _ in range(runs):
                _speed(track, s3, topic, written)
                _disturbance(track, s3, topic, written)
