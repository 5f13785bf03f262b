"""What it costs klog to compact a million keys, and ten million. Kafka cannot be asked to."""

import json
import subprocess
import time
from collections.abc import Callable

from race import procfs
from race.systems import Klog
from toolbox import Failure

KEY_COUNTS = {"1M": 1_000_000, "10M": 10_000_000}


def _lines(keys: int, value: str) -> bytes:
    lines = bytearray()
    for key in range(keys):
        lines += f"customer-{key:08}:{value}\n".encode()
    return bytes(lines)


def _run(klog: Klog, *words: str, feed: bytes = b"") -> bytes:
    command = [klog.trivial_command()[0], *words, "-b", klog.bootstrap]
    return subprocess.run(command, input=feed, stdout=subprocess.PIPE, check=True).stdout


def _compact(klog: Klog, keys: int) -> tuple[float, float]:
    """Writes each key twice to one replica. Gives the seconds that compacting takes, and the broker's peak memory."""
    topic = f"table-{keys}"
    _run(klog, "topics", "create", topic, "-p", "1", "-r", "1", "-c", "cleanup.policy=compact")
    for value in ("old", "new"):
        _run(klog, "produce", topic, "-K", ":", feed=_lines(keys, value))
    pid = klog.node_pid(json.loads(_run(klog, "topics", "describe", topic, "--json"))["partitions"][0]["leader"])
    procfs.reset_peak(pid)

    started = time.perf_counter()
    _run(klog, "topics", "compact", topic)
    figures = time.perf_counter() - started, procfs.peak_megabytes(pid)

    if _run(klog, "consume", topic, "-e") != b"new\n" * keys:
        raise Failure(f"{topic} does not hold just the last record of each key")
    _run(klog, "topics", "delete", topic, "--yes")
    return figures


def measure(klog: Klog, scale: float, record: Callable[[str, float], None]) -> None:
    seconds = {}
    for name, keys in KEY_COUNTS.items():
        seconds[name], megabytes = _compact(klog, max(1, round(keys * scale)))
        record(f"compaction.{name}.seconds", seconds[name])
        record(f"compaction.{name}.memory", megabytes)
    record("compaction.ratio", seconds["10M"] / seconds["1M"])
