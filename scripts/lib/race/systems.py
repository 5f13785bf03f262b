"""The systems in the race, each as a new cluster whose nodes are both broker and controller."""

import contextlib
import json
import os
import random
import signal
import socket
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import apache_kafka
from certificates import Authority
from toolbox import Failure, wait_until


class System(ABC):
    """Constructing one does all that comes before the start, and that is not timed."""

    bootstrap: str

    def __init__(self, directory: Path, nodes: int) -> None:
        self.directory = directory
        self.node_ids = range(1, nodes + 1)

    @abstractmethod
    def launch(self) -> None:
        """Starts all nodes, without waiting for them."""

    @abstractmethod
    def await_start(self) -> None: ...

    @abstractmethod
    def node_pid(self, node_id: int) -> int: ...

    def pids(self) -> list[int]:
        """Every process that the cluster consists of."""
        return [self.node_pid(node_id) for node_id in self.node_ids]

    @abstractmethod
    def revive(self, *node_ids: int) -> None:
        """Starts the nodes that are down, and waits for them."""

    @abstractmethod
    def stop_nodes(self, *node_ids: int) -> None:
        """Asks them to stop, and waits for that."""

    def restart(self, node_id: int) -> None:
        self.stop_nodes(node_id)
        self.revive(node_id)

    @abstractmethod
    def stop(self) -> None: ...

    @abstractmethod
    def trivial_command(self) -> list[str]:
        """One of its command-line tools, asked only for its version."""

    @abstractmethod
    def _data_directories(self) -> list[Path]: ...

    def _folders(self, pattern: str) -> list[Path]:
        return [entry for data in self._data_directories() for entry in data.iterdir() if entry.match(pattern)]

    def segments(self, topic: str) -> list[Path]:
        return [file for folder in self._folders(f"{topic}-*") for file in folder.glob("*.log")]

    def evict(self, topic: str) -> None:
        """Puts the topic's records out of the page cache, if they have been written to disk."""
        for segment in self.segments(topic):
            with segment.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def await_deletion(self, topic: str) -> None:
        """Pages of deleted files are dropped unwritten, so no run pays for the one before it."""
        patterns = (f"{topic}-*", "*.deleted")
        wait_until(lambda: not any(map(self._folders, patterns)), f"the files of {topic} to go", timeout=120)


class Kafka(System):
    _SETTINGS = (
        # Kafka keeps a deleted topic's files for a minute, and the next run would pay for writing them to disk.
        ("log.segment.delete.delay.ms", "500"),
        ("log.initial.task.delay.ms", "1000"),
        # As few partitions as a dev cluster has, since Kafka's followers pay for each in every fetch.
        ("offsets.topic.num.partitions", "3"),
        ("transaction.state.log.num.partitions", "3"),
        # A transaction's first write, if it comes before the last one's markers, would sleep in the broker for 20 ms.
        ("add.partitions.to.txn.retry.backoff.ms", "2"),
    )
    # For two cores: fewer threads, socket buffers that the kernel sizes, larger copies, and a cheaper collector.
    _TUNED = (
        ("num.network.threads", "1"),
        ("num.io.threads", "2"),
        ("background.threads", "2"),
        ("socket.send.buffer.bytes", "-1"),
        ("socket.receive.buffer.bytes", "-1"),
        ("replica.socket.receive.buffer.bytes", "-1"),
        ("replica.fetch.max.bytes", "4194304"),
    )
    _TUNED_JVM = ("-Xms1G", "-Xmx1G", "-XX:+UseParallelGC")

    def __init__(self, directory: Path, nodes: int, settings: Mapping[str, str], tuned: bool, tls: bool) -> None:
        super().__init__(directory, nodes)
        self._cluster = apache_kafka.Cluster(directory, self._TUNED_JVM if tuned else apache_kafka.SERVER_JVM)
        ours = dict(self._SETTINGS + (self._TUNED if tuned else ()))
        if tls:
            keystore = Authority(directory / "authority").issue("broker", "IP:127.0.0.1")
            ours |= {"ssl.keystore.type": "PEM", "ssl.keystore.location": str(keystore)}
        self._cluster.format(nodes, {**ours, **settings}, ["SSL"] if tls else [])
        self.bootstrap = ",".join(node.address_for("SSL" if tls else "PLAINTEXT") for node in self._cluster.nodes)

    def launch(self) -> None:
        self._cluster.launch()

    def await_start(self) -> None:
        self._cluster.start()

    def node_pid(self, node_id: int) -> int:
        if pid := self._cluster.nodes[node_id - 1].pid:
            return pid
        raise Failure(f"Kafka node {node_id} has exited")

    def revive(self, *node_ids: int) -> None:
        self._cluster.start()

    def stop_nodes(self, *node_ids: int) -> None:
        for node_id in node_ids:
            self._cluster.nodes[node_id - 1].kill(signal.SIGTERM)

    def stop(self) -> None:
        self._cluster.stop()

    def trivial_command(self) -> list[str]:
        return apache_kafka.java("topics", "--version")

    def _data_directories(self) -> list[Path]:
        return [node.data for node in self._cluster.nodes]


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

    def __init__(self, directory: Path, nodes: int, settings: Mapping[str, str], binary: Path, tls: bool) -> None:
        super().__init__(directory, nodes)
        self._binary = str(binary)
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith("KLOG_")}
        self._environment["KLOG_HOME"] = str(directory)
        ports = _consecutive_free_ports(nodes)
        self.bootstrap = ",".join(f"127.0.0.1:{port}" for port in ports)
        self._flags = ["-n", str(nodes), "--port", str(ports[0]), *(["--tls"] if tls else [])]
        self._flags += [f"--set={key}={value}" for key, value in settings.items()]
        self._up: subprocess.Popen[bytes] | None = None
        self._data: list[Path] = []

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

    def revive(self, *node_ids: int) -> None:
        self._control("start", *map(str, node_ids))

    def stop_nodes(self, *node_ids: int) -> None:
        self._control("stop", *map(str, node_ids))

    def stop(self) -> None:
        if self._up:
            self._up.wait()
            self._control("down", "--wipe")

    def trivial_command(self) -> list[str]:
        return [self._binary, "--version"]

    def _data_directories(self) -> list[Path]:
        self._data = self._data or [Path(broker["dir"]) for broker in self._status()["brokers"]]
        return self._data

    def _status(self) -> Any:
        return json.loads(self._control("status", "--json"))

    def _control(self, *words: str) -> str:
        command = [self._binary, "dev-cluster", *words]
        result = subprocess.run(command, env=self._environment, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise Failure(f"klog dev-cluster {words[0]} failed: {result.stderr}")
        return result.stdout
