"""The two systems in the race, each as a new cluster of three nodes that are both broker and controller."""

import contextlib
import json
import os
import random
import socket
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import apache_kafka
from toolbox import Failure, wait_until

NODE_IDS = (1, 2, 3)


class System(ABC):
    """Constructing one does all that comes before the start, and that is not timed."""

    directory: Path
    bootstrap: str

    @abstractmethod
    def launch(self) -> None:
        """Starts all nodes, without waiting for them."""

    @abstractmethod
    def await_start(self) -> None: ...

    @abstractmethod
    def node_pid(self, node_id: int) -> int: ...

    def pids(self) -> list[int]:
        """Every process that the cluster consists of."""
        return [self.node_pid(node_id) for node_id in NODE_IDS]

    @abstractmethod
    def revive(self, node_id: int) -> None:
        """Starts a node that was killed."""

    @abstractmethod
    def stop(self) -> None: ...

    @abstractmethod
    def trivial_command(self) -> list[str]:
        """One of its command-line tools, asked only for its version."""

    def disk_bytes(self) -> int:
        total = 0
        for folder, _, names in os.walk(self.directory):
            for name in names:
                with contextlib.suppress(FileNotFoundError):
                    total += Path(folder, name).lstat().st_blocks * 512
        return total

    def await_deletion(self, topic: str, bytes_before: int) -> None:
        """Pages of deleted files are dropped unwritten, so no run pays for the one before it."""
        wait_until(lambda: self.disk_bytes() < bytes_before + 10e6, f"the files of {topic} to go", timeout=120)


class Kafka(System):
    # Kafka keeps a deleted topic's files for a minute, and the next run would pay for writing them to disk.
    _PROMPT_DELETION = (("log.segment.delete.delay.ms", "1000"), ("log.initial.task.delay.ms", "1000"))
    # As few partitions as a dev cluster has, since Kafka's followers pay for each in every fetch. And a transaction's
    # first write, if it comes before the last one's markers, would sleep in the broker for 20 ms.
    _QUICK_TRANSACTIONS = (
        ("transaction.state.log.num.partitions", "3"),
        ("add.partitions.to.txn.retry.backoff.ms", "2"),
    )

    def __init__(self, directory: Path, settings: Mapping[str, str]) -> None:
        self.directory = directory
        self._cluster = apache_kafka.Cluster(directory, apache_kafka.SERVER_JVM)
        self._cluster.format(len(NODE_IDS), {**dict(self._PROMPT_DELETION + self._QUICK_TRANSACTIONS), **settings})
        self.bootstrap = self._cluster.bootstrap

    def launch(self) -> None:
        self._cluster.launch()

    def await_start(self) -> None:
        self._cluster.start()

    def node_pid(self, node_id: int) -> int:
        if pid := self._cluster.nodes[node_id - 1].pid:
            return pid
        raise Failure(f"Kafka node {node_id} has exited")

    def revive(self, node_id: int) -> None:
        self._cluster.start()

    def stop(self) -> None:
        self._cluster.stop()

    def trivial_command(self) -> list[str]:
        return apache_kafka.java("topics", "--version")


def _consecutive_free_ports(count: int) -> range:
    """Below the ports that Linux gives to outgoing connections, so that none is taken before the start."""
    while True:
        first = random.randrange(20_000, 30_000)
        with contextlib.suppress(OSError), contextlib.ExitStack() as held:
            for port in range(first, first + count):
                held.enter_context(socket.create_server(("127.0.0.1", port)))
            return range(first, first + count)


class Klog(System):
    """A dev cluster, as a user would start it. Its supervisor counts towards every figure."""

    def __init__(self, directory: Path, settings: Mapping[str, str], binary: Path) -> None:
        self.directory = directory
        self._binary = str(binary)
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith("KLOG_")}
        self._environment["KLOG_HOME"] = str(directory)
        ports = _consecutive_free_ports(len(NODE_IDS))
        self.bootstrap = ",".join(f"127.0.0.1:{port}" for port in ports)
        self._flags = ["-n", str(len(NODE_IDS)), "--port", str(ports[0])]
        self._flags += [f"--set={key}={value}" for key, value in settings.items()]
        self._up: subprocess.Popen[bytes] | None = None

    def launch(self) -> None:
        command = [self._binary, "dev-cluster", "up", "-d", "--json", *self._flags]
        self._up = subprocess.Popen(command, env=self._environment, stdout=subprocess.DEVNULL)

    def await_start(self) -> None:
        if not self._up or self._up.wait() != 0:
            raise Failure("klog dev-cluster did not start")

    def node_pid(self, node_id: int) -> int:
        return next(int(broker["pid"]) for broker in self._status()["brokers"] if broker["id"] == node_id)

    def pids(self) -> list[int]:
        return [self._status()["pid"], *super().pids()]

    def revive(self, node_id: int) -> None:
        self._control("start", str(node_id))

    def stop(self) -> None:
        if self._up:
            self._up.wait()
            self._control("down", "--wipe")

    def trivial_command(self) -> list[str]:
        return [self._binary, "--version"]

    def _status(self) -> Any:
        return json.loads(self._control("status", "--json"))

    def _control(self, *words: str) -> str:
        command = [self._binary, "dev-cluster", *words]
        result = subprocess.run(command, env=self._environment, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise Failure(f"klog dev-cluster {words[0]} failed: {result.stderr}")
        return result.stdout
