"""Writing and reading as fast as the brokers allow."""

import dataclasses

from race.client import outside_producer
from race.track import Metered, Track
from race.workloads import Transactions, Workload
from toolbox import Failure

WARM_JIT_PERCENT = 5


def write(track: Track, topic: str, workload: Workload) -> Metered:
    bursts, burst = workload.bursts()
    shape = {
        "topic": topic,
        "partitions": workload.partitions,
        "records": workload.records,
        "record_size": workload.record_size,
        "batch_size": workload.batch_size,
        "burst": burst,
        "bursts": bursts,
    }
    stored = min(workload.records * workload.record_size * workload.nodes, 2 << 30)
    if workload.library != "franz-go":
        return track.meter([*outside_producer(workload.library), track.system.bootstrap, *shape.values()], stored)
    command = track.client.command(
        "produce",
        duration=f"{workload.seconds:f}s",
        producers=workload.producers,
        keys=workload.keys,
        linger=f"{workload.linger_ms}ms",
        compression=workload.compression,
        **shape,
    )
    return track.meter(command, stored)


def _costs(metered: Metered, count: int) -> dict[str, float]:
    return {
        "rate": count / metered.report["seconds"],
        "cpu": 1e6 * metered.cpu_seconds / count,
        "jit": metered.jit_percent,
        "client_cpu": 1e6 * metered.report["cpu_seconds"] / count,
    }


def run(track: Track, workload: Workload) -> dict[str, float]:
    """One run on a new topic, and its figures."""
    with track.topic(partitions=workload.partitions, configs=workload.configs) as topic:
        written = write(track, topic, workload)
        shape = {"partitions": workload.partitions, "producers": workload.producers, "consumers": workload.consumers}
        read = track.read_back(topic, written.report, **shape)
    records = written.report["records"]
    figures = _costs(written, records - written.report.get("untimed", 0))
    figures |= {f"read_{name}": value for name, value in _costs(read, records * workload.consumers).items()}
    if "batches" in written.report:
        figures |= {"batch": records / written.report["batches"], "bytes": written.report["bytes"] / records}
    return figures


def _jit_percent(workload: Workload, figures: dict[str, float]) -> float:
    return max(figures["jit"], figures["read_jit"] if workload.read_counts else 0)


def race(track: Track, workloads: list[Workload], runs: int, most_warm_ups: int) -> None:
    """A cold JVM is ten times slower than a warm one, so a workload repeats until the compilers have little to do."""
    cold = workloads
    for _ in range(most_warm_ups):
        warmed = [(workload, run(track, workload)) for workload in cold]
        for workload, figures in warmed:
            track.record_all(f"warm_up.{workload.name}", figures)
        cold = [workload for workload, figures in warmed if _jit_percent(workload, figures) >= WARM_JIT_PERCENT]
    for workload in workloads * runs:
        track.record_all(workload.name, run(track, workload))


def _transact(track: Track, workload: Transactions) -> dict[str, float]:
    with track.topic(partitions=workload.partitions) as topic:
        shape = {"topic": topic, "partitions": workload.partitions, "producers": workload.producers}
        size = {"duration": f"{workload.seconds:f}s", "records": workload.records, "record_size": workload.record_size}
        metered = track.meter(track.client.command("transact", backoff="10ms", **size, **shape))
        written = metered.report
        read = track.client.run("read-committed", records=written["records"], **shape)
    if any(read[field] != written[field] for field in ("records", "checksum")):
        raise Failure(f"{topic} does not hold what was committed: wrote {written}, read {read}")
    return _costs(metered, written["transactions"])


def transactions(track: Track, workload: Transactions, runs: int, most_warm_ups: int) -> None:
    """Has a warm-up of its own, in ever longer runs: the JVM takes minutes to compile this path."""
    for number in range(most_warm_ups):
        figures = _transact(track, dataclasses.replace(workload, seconds=workload.seconds * min(4**number, 16)))
        track.record_all("warm_up.transactions", figures)
        if figures["jit"] < WARM_JIT_PERCENT:
            break
    for _ in range(runs):
        track.record_all("transactions", _transact(track, workload))
