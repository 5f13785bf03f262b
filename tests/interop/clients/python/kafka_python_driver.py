"""The driver of kafka-python."""

from contextlib import closing
from itertools import islice

from kafka import KafkaConsumer, KafkaProducer, TopicPartition

import job


def write(bootstrap, topic, partition, codec, records):
    compression = None if codec == "none" else codec
    with closing(KafkaProducer(bootstrap_servers=bootstrap, compression_type=compression)) as producer:
        acknowledgements = [
            producer.send(topic, value, key, headers, partition, timestamp)
            for timestamp, key, value, headers in records
        ]
        for acknowledgement in acknowledgements:
            acknowledgement.get()


def read(bootstrap, topic, partitions):
    with closing(KafkaConsumer(bootstrap_servers=bootstrap)) as consumer:
        consumer.assign([TopicPartition(topic, partition) for partition in range(partitions)])
        consumer.seek_to_beginning()
        for got in consumer:
            yield got.partition, got.offset, got.timestamp, got.key, got.value, got.headers


def join(bootstrap, topic, group, _protocol, count):
    settings = {"group_id": group, "auto_offset_reset": "earliest", "enable_auto_commit": False}
    with closing(KafkaConsumer(topic, bootstrap_servers=bootstrap, **settings)) as consumer:
        for got in islice(consumer, count):
            yield got.partition, got.offset, got.value
        consumer.commit()


if __name__ == "__main__":
    job.run(write, read, join)
