"""Apache Kafka on loopback, run from its Maven artifacts: the oracle of the tests and the rival of the benchmark."""

import contextlib
import fcntl
import os
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from toolbox import CACHE, Failure, wait_until

VERSION = "4.4.0"
JARS = CACHE / f"apache-kafka-{VERSION}" / "lib"
CLIENTS_JAR = JARS / f"kafka-clients-{VERSION}.jar"

# What Kafka's own start script passes to the JVM.
SERVER_JVM = ("-Xms1G", "-Xmx1G", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20", "-XX:InitiatingHeapOccupancyPercent=35")
# Starts in about half the time and never gets fast: for tools and tests.
QUICK_JVM = ("-Xmx512M", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")

TOOLS = {
    "acls": "AclCommand",
    "api-versions": "BrokerApiVersionsCommand",
    "cluster": "ClusterTool",
    "configs": "ConfigCommand",
    "console-consumer": "consumer.ConsoleConsumer",
    "console-producer": "ConsoleProducer",
    "consumer-groups": "consumer.group.ConsumerGroupCommand",
    "consumer-perf-test": "ConsumerPerformance",
    "dump-log": "DumpLogSegments",
    "get-offsets": "GetOffsetShell",
    "groups": "GroupsCommand",
    "leader-election": "LeaderElectionCommand",
    "log-dirs": "LogDirsCommand",
    "metadata-quorum": "MetadataQuorumCommand",
    "producer-perf-test": "ProducerPerformance",
    "reassign-partitions": "reassign.ReassignPartitionsCommand",
    "topics": "TopicCommand",
    "transactions": "TransactionsCommand",
}

_ARTIFACTS = (
    ("org.apache.kafka", "kafka_2.13", VERSION),
    ("org.apache.kafka", "kafka-tools", VERSION),
    ("org.apache.kafka", "kafka-streams", VERSION),
    ("org.apache.kafka", "connect-runtime", VERSION),
    ("org.slf4j", "slf4j-simple", "1.7.36"),
)
_FETCHED = JARS.parent / "complete"  # Names the artifacts, so that a cache which lacks one is filled up.
_CLUSTER_ID = "a2xvZy1vcmFjbGUtMDAwMQ"


def fetched() -> bool:
    return _FETCHED.exists() and _FETCHED.read_text() == repr(_ARTIFACTS)


def _fetch() -> None:
    print(f"Fetching Apache Kafka {VERSION} into {JARS}", file=sys.stderr)
    dependencies = "".join(
        f"<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>"
        "</dependency>"
        for group, name, version in _ARTIFACTS
    )
    pom = JARS.parent / "pom.xml"
    pom.write_text(
        "<project><modelVersion>4.0.0</modelVersion><groupId>klog</groupId><artifactId>oracle</artifactId>"
        f"<version>1</version><dependencies>{dependencies}</dependencies></project>\n"
    )
    maven = ["mvn", "--quiet", "--batch-mode", "--file", str(pom), "dependency:copy-dependencies"]
    subprocess.run([*maven, f"-DoutputDirectory={JARS}"], stdout=sys.stderr, check=True)
    _FETCHED.write_text(repr(_ARTIFACTS))


def classpath() -> str:
    """The broker, its tools, the Java client, Streams and Connect, which Maven fetches on first use."""
    if not fetched():
        JARS.mkdir(parents=True, exist_ok=True)
        with (JARS.parent / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # Test suites start side by side, and two Mavens spoil each other's files.
            if not fetched():
                _fetch()
    return f"{JARS}/*"


def java(main: str, *arguments: object, jvm: Sequence[str] = QUICK_JVM, also: Iterable[Path] = ()) -> list[str]:
    """The command that runs a main class, or one of TOOLS by name, with Kafka and `also` on the class path."""
    if main in TOOLS:
        main = f"org.apache.kafka.tools.{TOOLS[main]}"
    level = "info" if main == "kafka.Kafka" else "warn"
    path = os.pathsep.join([classpath(), *map(str, also)])
    return ["java", *jvm, f"-Dorg.slf4j.simpleLogger.defaultLogLevel={level}", "-cp", path, main, *map(str, arguments)]


def _free_addresses(count: int) -> list[str]:
    with contextlib.ExitStack() as held:
        listeners = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [f"127.0.0.1:{listener.getsockname()[1]}" for listener in listeners]


class Node:
    """One broker and controller. Its state is all in its directory, so another process can take it over."""

    def __init__(self, directory: Path) -> None:
        self.id = int(directory.name)
        self.data = directory / "data"
        self.properties = directory / "server.properties"
        self.log = directory / "server.log"
        self._pid_file = directory / "pid"

    @property
    def address(self) -> str:
        return self.address_for("PLAINTEXT")

    def address_for(self, protocol: str) -> str:
        return self.properties.read_text().replace("=", ",").partition(f",{protocol}://")[2].split()[0].split(",")[0]

    @property
    def pid(self) -> int | None:
        """None once the node has gone, also when its number has passed to another process."""
        try:
            pid = int(self._pid_file.read_text())
            return pid if bytes(self.properties) in Path(f"/proc/{pid}/cmdline").read_bytes() else None
        except OSError:
            return None

    def launch(self, jvm: Sequence[str]) -> None:
        command = java("kafka.Kafka", self.properties, jvm=jvm)
        redirections = [
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_OPEN, 1, str(self.log), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644),
            (os.POSIX_SPAWN_DUP2, 1, 2),
        ]
        self._pid_file.write_text(str(os.posix_spawnp("java", command, os.environ, file_actions=redirections)))
        wait_until(lambda: self.pid, f"the process of Kafka node {self.id} (see {self.log})", step=0.001)

    def started(self) -> bool:
        if self.pid is None:
            raise Failure(f"Kafka node {self.id} has exited; see {self.log}")
        return b"Kafka Server started" in self.log.read_bytes()

    def kill(self, how: signal.Signals = signal.SIGKILL) -> None:
        if pid := self.pid:
            os.kill(pid, how)
            with contextlib.suppress(ChildProcessError):
                os.waitpid(pid, 0)
            wait_until(lambda: self.pid is None, f"Kafka node {self.id} to exit")


class Cluster:
    """Nodes 1 to N, each in a folder of that name."""

    def __init__(self, directory: Path, jvm: Sequence[str] = QUICK_JVM) -> None:
        self.directory = directory.resolve()
        self._jvm = jvm

    @property
    def nodes(self) -> list[Node]:
        nodes = (Node(file.parent) for file in self.directory.glob("*/server.properties"))
        return sorted(nodes, key=lambda node: node.id)

    @property
    def bootstrap(self) -> str:
        return ",".join(node.address for node in self.nodes)

    def format(self, size: int, settings: Mapping[str, str] | None = None, secured: Sequence[str] = ()) -> None:
        """Gives each node free ports and an empty log. Replication defaults are those of `klog dev-cluster`.

        Beside its PLAINTEXT listener, a node gets one for each protocol in `secured`.
        """
        names = ["CONTROLLER", "PLAINTEXT", *secured]
        addresses = _free_addresses(len(names) * size)
        nodes = {node_id: {name: addresses.pop() for name in names} for node_id in range(1, size + 1)}
        for node_id, listeners in nodes.items():
            node = Node(self.directory / str(node_id))
            properties = {
                "node.id": node_id,
                "process.roles": "broker,controller",
                "listeners": ",".join(f"{name}://{address}" for name, address in listeners.items()),
                "listener.security.protocol.map": ",".join(["CONTROLLER:PLAINTEXT", *(f"{n}:{n}" for n in names[1:])]),
                "controller.listener.names": "CONTROLLER",
                "controller.quorum.voters": ",".join(f"{voter}@{its['CONTROLLER']}" for voter, its in nodes.items()),
                "log.dirs": node.data,
                "default.replication.factor": min(size, 3),
                "offsets.topic.replication.factor": min(size, 3),
                "transaction.state.log.replication.factor": min(size, 3),
                "transaction.state.log.min.isr": 2 if size >= 3 else 1,
                "group.initial.rebalance.delay.ms": 0,
                "min.insync.replicas": 2 if size >= 3 else 1,
                **(settings or {}),
            }
            node.data.mkdir(parents=True)
            node.properties.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
            command = java("kafka.tools.StorageTool", "format", "-t", _CLUSTER_ID, "-c", node.properties)
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            if result.returncode != 0:
                for made in self.nodes:  # Or the next start would take the cluster for formatted.
                    shutil.rmtree(made.properties.parent)
                raise Failure(f"Kafka cannot format {node.data}: {result.stdout}{result.stderr}")

    def launch(self) -> None:
        """Starts the nodes that are down, without waiting for them."""
        for node in self.nodes:
            if node.pid is None:
                node.launch(self._jvm)

    def start(self) -> None:
        """Returns once every node serves, or fails with none left running."""
        try:
            self.launch()
            wait_until(lambda: all(node.started() for node in self.nodes), "Kafka to start", timeout=300, step=0.2)
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        for node in self.nodes:
            node.kill()
