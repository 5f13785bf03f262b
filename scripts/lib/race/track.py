"""The measurements, which know nothing of the system that they measure."""

import dataclasses
import itertools
import os
import signal
import statistics
import subprocess
import time
from collections.abc import Callable

from race import procfs
from race.client import Client, Report
from race.systems import NODE_IDS, System
from race.workloads import Transactions, Workload
from toolbox import Failure

WARM_JIT_PERCENT = 5
FIRST_TOPIC = "race-first"


class Trials:
    """`record` takes the name of a figure in report.py and one sample of it."""

    def __init__(self, system: System, client: Client, record: Callable[[str, float], None]) -> None:
        self._system = system
        self._client = client
        self._record = record
        self._topics = (f"race-{number}" for number in itertools.count())

    def start(self) -> None:
        # The shortest backoff that franz-go allows, so that the client's waits hide little of a quick start.
        with self._client.meanwhile("first-ack", topic=FIRST_TOPIC, backoff="10ms") as finish:
            launched = time.time_ns()
            self._system.launch()
            self._system.await_start()
            self._record("start", (finish()["unix_ns"] - launched) / 1e9)

    def first_join(self) -> None:
        """Only means something once, on a cluster that has had no group."""
        joined = self._client.run("first-join", topic=FIRST_TOPIC, backoff="10ms")
        if joined["value"] != "first":
            raise Failure(f"the first group read {joined['value']!r} from {FIRST_TOPIC}")
        self._record("first_join", joined["seconds"])

    def memory(self, figure: str) -> None:
        self._record(figure, procfs.pss_megabytes(self._system.pids()))

    def idle(self, seconds: float) -> None:
        pids = self._system.pids()
        before = procfs.cpu_seconds(pids)
        time.sleep(seconds)
        self._record("idle_cpu", 100 * (procfs.cpu_seconds(pids) - before) / seconds)

    def warm_up(self, workloads: list[Workload], most_passes: int) -> None:
        """A cold JVM is ten times slower than a warm one, so go on until its compilers have little left to do."""
        for _ in range(most_passes):
            jit_shares = [self.throughput(workload, prefix="warm_up.")["jit"] for workload in workloads]
            if all(share < WARM_JIT_PERCENT for share in jit_shares):
                return

    def throughput(self, workload: Workload, prefix: str = "") -> dict[str, float]:
        disk_bytes = self._system.disk_bytes()
        topic = self._create(partitions=workload.partitions)
        os.sync()

        written, cpu, jit_percent = self._run_and_meter(
            "produce",
            topic=topic,
            partitions=workload.partitions,
            records=workload.records,
            record_size=workload.record_size,
            batch_size=workload.batch_size,
        )
        read = self._read_back(topic, workload.partitions, written)
        figures = {
            "rate": workload.records / written["seconds"],
            "cpu": 1e6 * cpu / workload.records,
            "jit": jit_percent,
            "client_cpu": 1e6 * written["cpu_seconds"] / workload.records,
            "batch": workload.records / written["batches"],
            "read_rate": workload.records / read["seconds"],
        }
        for name, value in figures.items():
            self._record(f"{prefix}{workload.name}.{name}", value)

        self._client.run("delete", topic=topic)
        self._system.await_deletion(topic, disk_bytes)
        return figures

    def transactions(self, workload: Transactions, runs: int, most_warm_ups: int) -> None:
        """Has a warm-up of its own, in ever longer runs: the JVM takes minutes to compile this path."""
        for number in range(most_warm_ups):
            longer = dataclasses.replace(workload, seconds=workload.seconds * min(4**number, 16))
            if self._transact(longer, prefix="warm_up.")["jit"] < WARM_JIT_PERCENT:
                break
        for _ in range(runs):
            self._transact(workload)

    def failover(self) -> None:
        """Kills a leader, brings it back, and kills one that is also the controller. That one stays down."""
        controller = self._controller()
        other = next(node_id for node_id in NODE_IDS if node_id != controller)
        self._record("stall", self._stall(other))
        self._system.revive(other)
        self._record("controller_stall", self._stall(self._controller()))

    def command_start(self) -> None:
        """The median of as many runs as fit in half a second."""
        command = self._system.trivial_command()
        times: list[float] = []
        while sum(times) < 0.5:
            started = time.perf_counter()
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
            times.append(time.perf_counter() - started)
        self._record("command", 1000 * statistics.median(times))

    def _run_and_meter(self, verb: str, **options: object) -> tuple[Report, float, float]:
        """Also gives the brokers' CPU seconds meanwhile, and the JIT compilers' percentage of them."""
        pids = self._system.pids()
        jit_before, before = procfs.jit_seconds(pids), procfs.cpu_seconds(pids)
        report = self._client.run(verb, **options)
        cpu = procfs.cpu_seconds(pids) - before
        jit = sum(seconds - jit_before.get(thread, 0) for thread, seconds in procfs.jit_seconds(pids).items())
        return report, cpu, 100 * jit / cpu if cpu else 0

    def _transact(self, workload: Transactions, prefix: str = "") -> dict[str, float]:
        topic = self._create(partitions=workload.partitions)
        shape = {"topic": topic, "partitions": workload.partitions, "producers": workload.producers}
        written, cpu, jit_percent = self._run_and_meter(
            "transact",
            duration=f"{workload.seconds:f}s",
            records=workload.records,
            record_size=workload.record_size,
            backoff="10ms",
            **shape,
        )
        read = self._client.run("read-committed", records=written["records"], **shape)
        if any(read[field] != written[field] for field in ("records", "checksum")):
            raise Failure(f"{topic} does not hold what was committed: wrote {written}, read {read}")
        count = written["transactions"]
        figures = {
            "rate": count / written["seconds"],
            "cpu": 1e6 * cpu / count,
            "jit": jit_percent,
            "client_cpu": 1e6 * written["cpu_seconds"] / count,
        }
        for name, value in figures.items():
            self._record(f"{prefix}transactions.{name}", value)
        self._client.run("delete", topic=topic)
        return figures

    def _controller(self) -> int:
        return int(self._client.run("controller")["id"])

    def _create(self, **options: object) -> str:
        topic = next(self._topics)
        self._client.run("create", topic=topic, **options)
        return topic

    def _stall(self, leader: int) -> float:
        topic = self._create(leader=leader)
        pid = self._system.node_pid(leader)
        with self._client.meanwhile("stall", topic=topic, backoff="50ms") as finish:
            os.kill(pid, signal.SIGKILL)
            written = finish()
        self._read_back(topic, 1, written)
        return float(written["longest_seconds"])

    def _read_back(self, topic: str, partitions: int, written: Report) -> Report:
        read = self._client.run("consume", topic=topic, partitions=partitions, records=written["records"])
        if not (written["records"] == read["records"] == sum(read["end_offsets"])) or (
            written["checksum"] != read["checksum"]
        ):
            raise Failure(f"{topic} does not hold what was acknowledged: wrote {written}, read {read}")
        return read
