"""The driver of confluent-kafka, which wraps a current librdkafka."""

from contextlib import closing

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Producer, TopicPartition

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


def member(bootstrap, topic, group, protocol):
    """librdkafka reads committed records unless told otherwise."""
    settings = {"bootstrap.servers": bootstrap, "group.id": group, "group.protocol": protocol}
    settings |= {"auto.offset.reset": "earliest", "enable.auto.commit": False, "fetch.wait.max.ms": 50}
    consumer = Consumer(settings)
    consumer.subscribe([topic])
    return closing(consumer)


def join(bootstrap, topic, group, protocol, count):
    with member(bootstrap, topic, group, protocol) as consumer:
        for got in consumer.consume(count):
            raise_if(got.error())
            yield got.partition(), got.offset(), got.value()
        consumer.commit(asynchronous=False)


def transactional(bootstrap, transactional_id, output):
    producer = Producer({"bootstrap.servers": bootstrap, "transactional.id": transactional_id})
    producer.list_topics(output)
    producer.init_transactions()
    return producer


def transact(bootstrap, topic, group, output, partitions, transactional_id, steps):
    producer = transactional(bootstrap, transactional_id, output)
    with member(bootstrap, topic, group, "classic") as consumer:
        for step in steps:
            got = consumer.poll()
            raise_if(got.error())
            producer.begin_transaction()
            for partition in range(partitions):
                producer.produce(output, got.value(), partition=partition, on_delivery=raise_if)
            producer.flush()
            following = TopicPartition(topic, got.partition(), got.offset() + 1)
            producer.send_offsets_to_transaction([following], consumer.consumer_group_metadata())
            if step == "commit":
                producer.commit_transaction()
            elif step == "abort":
                producer.abort_transaction()
                consumer.seek(TopicPartition(topic, got.partition(), got.offset()))
            else:
                transactional(bootstrap, transactional_id, output)
                try:
                    producer.commit_transaction()
                except KafkaException as problem:
                    if problem.args[0].code() != KafkaError._FENCED:
                        raise
                    print("fenced")


if __name__ == "__main__":
    job.run(write, read, join, transact)
