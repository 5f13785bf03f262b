"""What every trial needs: a cluster, a client of it, and somewhere to put the samples."""

import contextlib
import itertools
import mmap
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from race import procfs
from race.client import Client, Report, once_ready
from race.systems import System
from toolbox import Failure


@dataclass(frozen=True)
class Metered:
    """A program's report, and what the brokers spent while it ran."""

    report: Report
    cpu_seconds: float
    jit_percent: float


def _touch_free_memory(size: int) -> None:
    """A virtual machine may give free pages back to its host within seconds, and then they cost four times as much to
    fill. Whichever system paused longer between runs would pay for that."""
    if size > 0:
        with mmap.mmap(-1, size, mmap.MAP_PRIVATE) as memory:
            with contextlib.suppress(OSError):
                memory.madvise(mmap.MADV_HUGEPAGE)
            memory[:: mmap.PAGESIZE] = bytes(len(range(0, size, mmap.PAGESIZE)))


class Track:
    """`record` takes the name of a figure in figures.py and one sample of it."""

    def __init__(self, system: System, client: Client, record: Callable[[str, float], None]) -> None:
        self.system = system
        self.client = client
        self.record = record
        self._topics = (f"race-{number}" for number in itertools.count())

    def record_all(self, prefix: str, figures: Mapping[str, float]) -> None:
        for name, value in figures.items():
            self.record(f"{prefix}.{name}", value)

    def create(self, **options: object) -> str:
        topic = next(self._topics)
        self.client.run("create", topic=topic, **options)
        return topic

    @contextlib.contextmanager
    def topic(self, **options: object) -> Iterator[str]:
        """A new one, on a disk that has nothing left to write. Afterwards its files are gone."""
        topic = self.create(**options)
        os.sync()
        yield topic
        self.client.run("delete", topic=topic)
        self.system.await_deletion(topic)

    def controller(self) -> int:
        return int(self.client.run("controller")["id"])

    def meter(self, command: Sequence[object], stored_bytes: int = 0) -> Metered:
        pids = self.system.pids()
        with once_ready(command) as running:
            _touch_free_memory(stored_bytes * 7 // 4)
            jit_before, before = procfs.jit_seconds(pids), procfs.cpu_seconds(pids)
            report = running.finish()
            cpu = procfs.cpu_seconds(pids) - before
        jit = sum(seconds - jit_before.get(thread, 0) for thread, seconds in procfs.jit_seconds(pids).items())
        return Metered(report, cpu, 100 * jit / cpu if cpu else 0)

    def read_back(self, topic: str, written: Report, **options: object) -> Metered:
        metered = self.meter(self.client.command("consume", topic=topic, records=written["records"], **options))
        read = metered.report
        counts = {written["records"], read["records"], sum(read["end_offsets"])}
        if len(counts) > 1 or written["checksum"] != read["checksum"]:
            raise Failure(f"{topic} does not hold what was acknowledged: wrote {written}, read {read}")
        return metered
