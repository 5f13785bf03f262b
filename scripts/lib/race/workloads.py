"""What is written in the throughput and transaction runs."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Workload:
    """A run ends after `records` or `seconds`. Its three replicas stay under 2 GB, and so in the page cache."""

    name: str
    title: str
    records: int
    record_size: int
    batch_size: int
    partitions: int = 6
    seconds: float = 4
    producers: int = 1
    consumers: int = 1
    window: tuple[int, int] | None = None  # Each producer's unacknowledged bursts, and the records in each.
    keys: int = 0
    linger_ms: int = 5
    compression: str = "none"
    configs: str = ""
    library: str = "franz-go"
    nodes: int = 3
    tls: bool = False  # Between clients and brokers.

    @property
    def read_counts(self) -> bool:
        """Whether reading it back is a race of its own, and not only a check."""
        return self.name in (HEADLINE.name, TEN_CONSUMERS.name, TLS.name)

    def scaled(self, scale: float) -> "Workload":
        return replace(self, records=max(1, round(self.records * scale)), seconds=self.seconds * scale)

    def bursts(self) -> tuple[int, int]:
        """Unless it says otherwise, eight batches a partition: more than the five requests in flight."""
        record_overhead = 10
        return self.window or (8 * self.partitions, max(1, self.batch_size // (self.record_size + record_overhead)))


HEADLINE = Workload("1KiB", "1 KiB records, batches up to 1 MB", 600_000, record_size=1024, batch_size=1_000_000)
SMALL = Workload("100B", "100 B records, 16 KiB batches", 3_000_000, record_size=100, batch_size=16_384)
SYNC = Workload("sync", "8 producers that each wait", 100_000, 100, 16_384, producers=8, window=(1, 1), linger_ms=0)

_JSON = Workload("", "", 1_500_000, record_size=400, batch_size=131_072)

MAIN = [
    HEADLINE,
    SMALL,
    replace(HEADLINE, name="100KiB", title="100 KiB records", records=6_000, record_size=102_400),
    replace(
        SMALL,
        name="keyed",
        title="Keyed 100 B, 100 partitions, 20 producers, no linger",
        partitions=100,
        producers=20,
        window=(10, 1000),  # franz-go's default of 10,000 records.
        keys=10_000,
        linger_ms=0,
    ),
    SYNC,
]
LIBRARIES = [
    replace(HEADLINE, name="librdkafka", title="1 KiB records from librdkafka", library="librdkafka"),
    replace(HEADLINE, name="java", title="1 KiB records from the Java client", library="java"),
]
TEN_CONSUMERS = replace(HEADLINE, name="10-consumers", title="Ten consumers of one topic", consumers=10)
OTHERS = [
    replace(HEADLINE, name="one-node", title="One node, 1 KiB records", nodes=1),
    replace(_JSON, name="lz4", title="400 B of JSON, lz4", compression="lz4"),
    replace(_JSON, name="zstd", title="400 B of JSON, zstd", compression="zstd"),
    replace(SMALL, name="500-producers", title="500 producers of 100 B", producers=500, window=(2, 20)),
    replace(HEADLINE, name="flush", title="`flush.messages=1`, 1 KiB", batch_size=16_384, configs="flush.messages=1"),
    TEN_CONSUMERS,
]
TLS = replace(HEADLINE, name="tls", title="1 KiB records over TLS", tls=True)
WORKLOADS = [*MAIN, *LIBRARIES, *OTHERS, TLS]


@dataclass(frozen=True)
class Transactions:
    """A run has a length, not a count: one count that suits both systems would be a blink or take minutes."""

    seconds: float = 5
    producers: int = 4
    records: int = 3  # In each transaction, and each in another partition.
    record_size: int = 100
    partitions: int = 6
