"""Reads what transactions have committed, with librdkafka, so that no code of klog's judges klog's broker."""

from contextlib import closing

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition

from harness import wait_until


class CommittedReader:
    """Gathers the (key, value) pairs of some partitions as text, from their start."""

    def __init__(self, bootstrap, topic, partitions):
        self.pairs = []
        self._behind = set(partitions)
        self._consumer = Consumer(
            {
                "bootstrap.servers": bootstrap,
                "group.id": "unused",
                "enable.auto.commit": False,
                "isolation.level": "read_committed",
                "enable.partition.eof": True,
                "fetch.wait.max.ms": 10,
                "reconnect.backoff.max.ms": 200,
                "log_level": 0,
            }
        )
        self._consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING) for partition in partitions])

    def poll(self):
        """Gives all pairs so far."""
        for message in self._consumer.consume(10_000, 0.02):
            if not message.error():
                self.pairs.append(((message.key() or b"").decode(), message.value().decode()))
            elif message.error().code() == KafkaError._PARTITION_EOF:
                self._behind.discard(message.partition())
            else:
                assert message.error().retriable(), message.error()
        return self.pairs

    def read_to_end(self):
        """Polls until each partition has once been read up to its last stable offset."""

        def at_end():
            self.poll()
            return not self._behind

        wait_until(at_end, "the end of each partition", step=0)
        return self.pairs

    def close(self):
        self._consumer.close()


def read_committed(bootstrap, topic, partitions):
    with closing(CommittedReader(bootstrap, topic, partitions)) as reader:
        return [value for _, value in reader.read_to_end()]
