"""A Kafka Streams application counts exactly once, while each broker in turn and the application itself are killed."""

import shutil
from collections import Counter
from contextlib import closing

from confluent_kafka import Producer

from committed import CommittedReader
from drivers import Service, java_program
from harness import PATIENCE, unique

PARTITIONS = 3
WORDS = [f"word-{number}" for number in range(12)]  # Enough to fall into every partition.
LAST_WORDS = [f"end-{number}" for number in range(12)]  # Likewise. Once these are counted, all others have been.


class Feeder:
    """Sends the words without keys, so that the application has to repartition them."""

    def __init__(self, bootstrap, topic):
        self.rounds = 0
        self._topic = topic
        self._errors = []
        settings = {"enable.idempotence": True, "reconnect.backoff.max.ms": 200, "log_level": 0}
        self._producer = Producer({"bootstrap.servers": bootstrap, **settings})

    def send_round(self):
        self.rounds += 1
        self._send(WORDS, self.rounds % PARTITIONS)

    def finish(self):
        for partition in range(PARTITIONS):
            self._send(LAST_WORDS, partition)
        assert self._producer.flush(PATIENCE) == 0
        assert self._errors == []

    def _send(self, words, partition):
        for word in words:
            self._producer.produce(self._topic, word, partition=partition, on_delivery=self._note)
        self._producer.poll(0)

    def _note(self, error, _message):
        if error:
            self._errors.append(error)


def test_a_count_is_exact_through_kills(dev_cluster, tmp_path):
    command = java_program("WordCount", tmp_path)
    cluster, name = dev_cluster(3), unique("count")
    source, output = cluster.create_topic(PARTITIONS), cluster.create_topic(PARTITIONS)
    settings = {
        "bootstrap.servers": cluster.bootstrap,
        "application.id": name,
        "processing.guarantee": "exactly_once_v2",
        "state.dir": tmp_path / "state",
        "statestore.cache.max.bytes": 0,  # So that every count is written.
        "repartition.purge.interval.ms": 500,
        "group.instance.id": "only",  # So that a restart need not wait for the old session to end.
    }
    command += [source, output, *(f"{key}={value}" for key, value in settings.items())]
    command.insert(1, f"-Djava.io.tmpdir={tmp_path}")  # A killed JVM leaves RocksDB's unpacked library behind.
    feeder = Feeder(cluster.bootstrap, source)

    with (
        Service(command, tmp_path / "streams.log") as application,
        closing(CommittedReader(cluster.bootstrap, output, range(PARTITIONS))) as reader,
    ):

        def counted(words, times):
            seen = Counter(word for word, _ in reader.poll())
            return all(seen[word] >= times for word in words)

        def await_progress(what):
            """Goes on feeding, so that the next kill finds the application in a transaction."""
            goal = feeder.rounds + 10
            application.wait_until(lambda: feeder.send_round() or counted(WORDS, goal), f"counts {what}")

        await_progress("at the start")
        for broker in (1, 2, 3):  # One of them is each leader, and each coordinator.
            cluster.control("kill", broker)
            await_progress(f"without broker {broker}")
            cluster.control("start", broker)
            await_progress(f"with broker {broker} back")
        application.kill()
        for store in (tmp_path / "state" / name).glob("*_*"):  # So that it has only the changelog to go on from.
            shutil.rmtree(store)
        application.start()
        await_progress("after the application's restart")

        feeder.finish()
        application.wait_until(lambda: counted(LAST_WORDS, PARTITIONS), "the last counts")

    counts = {word: [int(count) for key, count in reader.pairs if key == word] for word in WORDS}
    assert counts == {word: list(range(1, feeder.rounds + 1)) for word in WORDS}
    for internal in ("words-repartition", "counts-changelog"):
        assert [len(each["replicas"]) for each in cluster.describe(f"{name}-{internal}")["partitions"]] == [3] * 3
