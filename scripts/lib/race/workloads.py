"""What is written in the throughput and transaction runs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    records: int  # Few enough that three replicas stay under 2 GB, and so in the page cache.
    record_size: int
    batch_size: int
    partitions: int = 6


WORKLOADS = [
    Workload("1KiB", "1 KiB records, batches up to 1 MB", records=600_000, record_size=1024, batch_size=1_000_000),
    Workload("100B", "100 B records, 16 KiB batches", records=3_000_000, record_size=100, batch_size=16_384),
]


@dataclass(frozen=True)
class Transactions:
    """A run has a length, not a count: one count that suits both systems would be a blink or take minutes."""

    seconds: float = 5
    producers: int = 4
    records: int = 3  # In each transaction, and each in another partition.
    record_size: int = 100
    partitions: int = 6
