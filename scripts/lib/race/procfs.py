"""What processes cost, as Linux counts it."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path


def _name_and_seconds(stat: Path) -> tuple[str, float]:
    before, _, after = stat.read_text().rpartition(")")
    user, system = after.split()[11:13]
    return before.partition("(")[2], (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def cpu_seconds(pids: Iterable[int]) -> float:
    """User and system time of all threads, living or not."""
    return sum(_name_and_seconds(Path(f"/proc/{pid}/stat"))[1] for pid in pids)


def jit_seconds(pids: Iterable[int]) -> dict[str, float]:
    """The time of each of a JVM's compiler threads, which come and go."""
    threads = {}
    for pid in pids:
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with contextlib.suppress(OSError):
                name, seconds = _name_and_seconds(thread / "stat")
                if name.startswith(("C1 Compiler", "C2 Compiler")):
                    threads[thread.name] = seconds
    return threads


def _field(file: str, name: str) -> str:
    lines = (line.partition(":") for line in Path(file).read_text().splitlines())
    return next((value.strip() for key, _, value in lines if key.strip() == name), "unknown")


def _megabytes(file: str, name: str) -> float:
    return int(_field(file, name).removesuffix(" kB")) * 1024 / 1e6


def pss_megabytes(pids: Iterable[int]) -> float:
    """Resident memory, with each shared page divided among the processes that map it."""
    return sum(_megabytes(f"/proc/{pid}/smaps_rollup", "Pss") for pid in pids)


def describe_machine() -> str:
    cores, model = len(os.sched_getaffinity(0)), _field("/proc/cpuinfo", "model name")
    return (
        f"{cores} cores of {model}, {_megabytes('/proc/meminfo', 'MemTotal') / 1000:.0f} GB, Linux {os.uname().release}"
    )
