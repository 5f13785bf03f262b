"""Runs other people's clients through the small drivers in clients/, which have these command lines:

    DRIVER BOOTSTRAP TOPIC PARTITIONS CODEC...
    DRIVER join BOOTSTRAP TOPIC GROUP PROTOCOL COUNT
    DRIVER transact BOOTSTRAP TOPIC GROUP OUTPUT PARTITIONS TRANSACTIONAL_ID STEP...

With the first, it reads records from its standard input, and writes all to partition 0 with the first codec, to
partition 1 with the second, and so on. Then it assigns itself all PARTITIONS, and prints as many records from each.

A record is the line `TIMESTAMP,KEY,VALUE[,HEADER_KEY,HEADER_VALUE]...`, with bytes in hex and `-` for null. Printed
records have `PARTITION,OFFSET,` in front.

With the second, it subscribes in GROUP, prints COUNT records as `PARTITION,OFFSET,VALUE` with the value as text,
commits and leaves. Where the group has no commit it starts at the beginning. PROTOCOL is classic or consumer.
A driver that has the third line reads committed records only.

With the third, each STEP is a transaction. It takes one record from TOPIC in GROUP, writes its value to all PARTITIONS
of OUTPUT, waits for that, and adds the record's offset. Then `commit` commits, and `abort` aborts and goes back to the
record. `fence` starts a second producer with the same id, tries to commit with the first, and prints `fenced` if the
client says so. It can only be the last step.
"""

import base64
import hashlib
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pytest

import apache_kafka
from clients.python import job
from harness import PATIENCE, wait_until
from outsiders import require, require_kafka
from toolbox import CACHE, build_go

SOURCES = Path(__file__).parent / "clients"
CODECS = ("none", "gzip", "snappy", "lz4", "zstd")
BOTH_PROTOCOLS = ("classic", "consumer")


class Record(NamedTuple):
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: list[tuple[str, bytes | None]]

    @classmethod
    def from_object(cls, fields):
        """From a record as klog's commands print it."""
        headers = [(header["key"], _bytes_of(header, "value")) for header in fields["headers"]]
        return cls(fields["timestamp"], _bytes_of(fields, "key"), _bytes_of(fields, "value"), headers)

    def to_object(self):
        headers = [{"key": name, **_field("value", data)} for name, data in self.headers]
        return {
            "timestamp": self.timestamp,
            **_field("key", self.key),
            **_field("value", self.value),
            "headers": headers,
        }


def _bytes_of(fields, name):
    if f"{name}_base64" in fields:
        return base64.b64decode(fields[f"{name}_base64"])
    return None if fields[name] is None else fields[name].encode()


def _field(name, data):
    return {name: None} if data is None else {f"{name}_base64": base64.b64encode(data).decode()}


def run(command, input=None):
    """Gives what the command printed, and fails with its errors unless it succeeds."""
    done = subprocess.run(command, input=input, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert done.returncode == 0, f"exit status {done.returncode}:\n{done.stdout[-2000:]}\n{done.stderr[-4000:]}"
    return done.stdout


def compile_java(name, directory):
    """Compiles clients/java/NAME.java into the directory."""
    require_kafka()
    require("javac")
    quick = [f"-J{option}" for option in apache_kafka.QUICK_JVM]
    source = SOURCES / "java" / f"{name}.java"
    run(["javac", *quick, "-proc:none", "-Werror", "-cp", apache_kafka.classpath(), "-d", directory, source])


def java_program(name, directory):
    """Compiles a main class, and gives the command that runs it."""
    compile_java(name, directory)
    return apache_kafka.java(name, also=[directory])


class Service:
    """A program that runs until it is killed, with its output in a file."""

    def __init__(self, command, log):
        self._command, self._log, self._process = command, log, None

    def start(self):
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def output(self):
        return self._log.read_text(errors="replace")

    def wait_until(self, probe, what):
        """Fails as soon as the program has exited."""

        def probe_if_running():
            assert self._process.poll() is None, f"it exited before {what}"
            return probe()

        return wait_until(probe_if_running, what, timeout=PATIENCE)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        print(self.output()[-8000:])  # pytest shows it if the test has failed.


def python_program(name):
    return [sys.executable, SOURCES / "python" / f"{name}.py"]


def go_program(name, directory):
    require("go")
    # An old Go cannot even read the module file.
    if subprocess.run(["go", "list", "-m"], cwd=SOURCES / "go", capture_output=True, check=False).returncode != 0:
        pytest.skip("go is older than clients/go/go.mod asks for")
    return [build_go(SOURCES / "go" / name, directory)]


def _node_program():
    require("node", "npm")
    source = SOURCES / "kafkajs"
    installed = CACHE / "klog" / f"npm-{hashlib.sha256((source / 'package-lock.json').read_bytes()).hexdigest()[:12]}"
    if not (installed / "node_modules" / ".package-lock.json").exists():
        shutil.copytree(source, installed, dirs_exist_ok=True)
        run(["npm", "ci", "--prefix", installed, "--no-audit", "--no-fund", "--ignore-scripts"])
    return ["env", f"NODE_PATH={installed / 'node_modules'}", "node", source / "driver.js"]


@dataclass(frozen=True)
class Client:
    name: str
    build: Callable[[Path], list]  # Given a scratch directory, gives the command, or skips the test.
    codecs: tuple[str, ...] = CODECS
    reads: bool = True  # Without a group.
    protocols: tuple[str, ...] = ("classic",)
    all_nulls: bool = True  # Some refuse a null header value, or a record with neither key nor value.
    transaction_version: int | None = None  # None if its driver lacks `transact`.


CLIENTS = [
    Client(
        "java", lambda directory: java_program("Driver", directory), protocols=BOTH_PROTOCOLS, transaction_version=2
    ),
    Client(
        "confluent-kafka",
        lambda _: python_program("confluent_driver"),
        protocols=BOTH_PROTOCOLS,
        transaction_version=1,
    ),
    Client("kafka-python", lambda _: python_program("kafka_python_driver"), all_nulls=False),
    Client("franz-go", lambda directory: go_program("franz", directory), transaction_version=2),
    Client("sarama", lambda directory: go_program("sarama", directory)),
    Client(
        "kafkajs",
        lambda _: _node_program(),
        codecs=("none", "gzip"),
        reads=False,
        all_nulls=False,
        transaction_version=1,
    ),
]


def drive(command, bootstrap, topic, partitions, codecs, records):
    """Gives the (offset, record) pairs that the driver read, by partition."""
    lines = "".join(job.render(*record) + "\n" for record in records)
    read = defaultdict(list)
    for line in run([*command, bootstrap, topic, str(partitions), *codecs], lines).splitlines():
        partition, offset, rest = line.split(",", 2)
        read[int(partition)].append((int(offset), Record(*job.parse(rest))))
    return dict(read)
