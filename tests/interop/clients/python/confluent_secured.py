"""The driver that test_secured.py describes, on librdkafka."""

import sys
from pathlib import Path

from confluent_kafka import Consumer, KafkaError, Producer

OUTCOMES = {None: "allowed", KafkaError.TOPIC_AUTHORIZATION_FAILED: "refused"}


def write(settings, topic):
    errors = []
    producer = Producer(settings)
    producer.produce(topic, "hello", on_delivery=lambda error, _: errors.append(error and error.code()))
    producer.flush()
    return OUTCOMES[errors[0]]


for topic, file in zip(sys.argv[2::2], sys.argv[3::2], strict=True):
    settings = dict(line.split("=", 1) for line in Path(file).read_text().splitlines())
    assert write(settings, topic) == "allowed"
    consumer = Consumer(settings | {"group.id": topic, "auto.offset.reset": "earliest"})
    consumer.subscribe([topic])
    print(consumer.poll(60).value().decode(), write(settings, sys.argv[1]))
    consumer.close()
