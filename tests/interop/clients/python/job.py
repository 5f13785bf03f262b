"""The command line and the record lines that ../../drivers.py describes."""

import sys


def _decode(field):
    return None if field == "-" else bytes.fromhex(field)


def parse(line):
    """Returns (timestamp, key, value, headers)."""
    timestamp, *fields = line.split(",")
    key, value, *rest = map(_decode, fields)
    return int(timestamp), key, value, [(name.decode(), data) for name, data in zip(rest[::2], rest[1::2], strict=True)]


def render(timestamp, key, value, headers):
    fields = [key, value, *(part for name, data in headers for part in (name.encode(), data))]
    return ",".join([str(timestamp), *("-" if field is None else field.hex() for field in fields)])


def run(write, read, join, transact=None):
    """`read` yields (partition, offset, timestamp, key, value, headers) for as long as it is asked.

    `join` yields as many (partition, offset, value) as it is told, and then commits.
    """
    if sys.argv[1] == "join":
        *arguments, count = sys.argv[2:]
        for partition, offset, value in join(*arguments, int(count)):
            print(partition, offset, value.decode(), sep=",")
        return
    if sys.argv[1] == "transact":
        bootstrap, topic, group, output, partitions, transactional_id, *steps = sys.argv[2:]
        transact(bootstrap, topic, group, output, int(partitions), transactional_id, steps)
        return
    bootstrap, topic, partitions, *codecs = sys.argv[1:]
    records = [parse(line) for line in sys.stdin.read().splitlines()]
    for partition, codec in enumerate(codecs):
        write(bootstrap, topic, partition, codec, records)
    reader = read(bootstrap, topic, int(partitions))
    for _ in range(int(partitions) * len(records)):
        partition, offset, *record = next(reader)
        print(partition, offset, render(*record), sep=",")
    reader.close()
