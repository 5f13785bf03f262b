"""What processes cost, as Linux counts it."""

import contextlib
import ctypes
import os
import time
from collections.abc import Iterable
from pathlib import Path

from race import loopback


def _name_and_seconds(stat: Path) -> tuple[str, float]:
    before, _, after = stat.read_text().rpartition(")")
    user, system = after.split()[11:13]
    return before.partition("(")[2], (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _cpu_clock(pid: int) -> int:
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise OSError(error, f"process {pid}: {os.strerror(error)}")
    return clock.value


def cpu_seconds(pids: Iterable[int]) -> float:
    """User and system time of all threads, living or not. /proc has it only in hundredths of a second."""
    return sum(time.clock_gettime(_cpu_clock(pid)) for pid in pids)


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


def reset_peak(pid: int) -> None:
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def peak_megabytes(pid: int) -> float:
    """The highest resident size since its start, or since `reset_peak`."""
    return _megabytes(f"/proc/{pid}/status", "VmHWM")


def bytes_read(pid: int) -> int:
    """By any call that reads, whether or not they were in the page cache."""
    return int(_field(f"/proc/{pid}/io", "rchar"))


def describe_machine() -> str:
    cores, model = len(os.sched_getaffinity(0)), _field("/proc/cpuinfo", "model name")
    memory = _megabytes("/proc/meminfo", "MemTotal") / 1000
    return f"{cores} cores of {model}, {memory:.0f} GB, Linux {os.uname().release}, TCP {loopback.congestion_control()}"
