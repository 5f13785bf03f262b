"""The driver of confluent-kafka, which wraps a current librdkafka."""

from contextlib import closing

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, Producer, TopicPartition

import job


def raise_if(error, _message=None):
    if error:
        raise KafkaException(error)


def write(bootstrap, topic, partition, codec, records):
    producer = Producer({"bootstrap.servers": bootstrap, "compression.type": codec, "enable.idempotence": True})
    producer.list_topics(topic)  # Otherwise it may sit for a second before it asks for a producer id.
    for timestamp, key, value, headers in records:
        producer.produce(topic, value, key, partition, timestamp=timestamp, headers=headers, on_delivery=raise_if)
    producer.flush()


def read(bootstrap, topic, partitions):
    # librdkafka wants a group's name even when it never joins or commits.
    settings = {"bootstrap.servers": bootstrap, "group.id": "unused", "enable.auto.commit": False, "check.crcs": True}
    with closing(Consumer(settings)) as consumer:
        consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING) for partition in range(partitions)])
        while True:
            if (got := consumer.poll(1)) is not None:
                raise_if(got.error())
                yield got.partition(), got.offset(), got.timestamp()[1], got.key(), got.value(), got.headers() or []


def join(bootstrap, topic, group, protocol, count):
    settings = {"bootstrap.servers": bootstrap, "group.id": group, "group.protocol": protocol}
    with closing(Consumer(settings | {"auto.offset.reset": "earliest", "enable.auto.commit": False})) as consumer:
        consumer.subscribe([topic])
        for got in consumer.consume(count):
            raise_if(got.error())
            yield got.partition(), got.offset(), got.value()
        consumer.commit(asynchronous=False)


if __name__ == "__main__":
    job.run(write, read, join)
