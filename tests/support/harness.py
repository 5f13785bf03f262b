"""Runs the klog binary, and dev clusters of it, apart from everything else on the machine."""

import contextlib
import json
import os
import select
import shutil
import socket
import subprocess
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path

from toolbox import ROOT, wait_until

__all__ = ["BINARY", "KEEP_FOR_EVER", "Cluster", "DevCluster", "Klog", "Outcome", "read_line", "unique", "wait_until"]

BINARY = Path(os.environ.get("KLOG_BIN") or ROOT / "build" / "klog").resolve()
PATIENCE = 120  # Seconds. Only a hang comes near it.
KEEP_FOR_EVER = ("-c", "retention.ms=-1")  # A dev cluster deletes records with old timestamps within seconds.


def unique(prefix="t"):
    """A topic or cluster name that no other test uses."""
    return f"{prefix}-{uuid.uuid4().hex[:10]}"


def read_line(pipe):
    """The next line from a pipe of `Klog.spawn`, without its end. Fails rather than hangs."""
    line = b""
    while not line.endswith(b"\n"):
        assert select.select([pipe], [], [], PATIENCE)[0], f"no whole line came, only {line!r}"
        byte = os.read(pipe.fileno(), 1)
        assert byte, f"the pipe closed after {line!r}"
        line += byte
    return line[:-1].decode()


@dataclass
class Outcome:
    status: int
    stdout: bytes
    stderr: str

    @property
    def text(self):
        return self.stdout.decode()

    @property
    def lines(self):
        return [line.decode() for line in self.stdout.splitlines()]

    @property
    def objects(self):
        return [json.loads(line) for line in self.stdout.splitlines()]

    @property
    def object(self):
        [only] = self.objects
        return only

    @property
    def error(self):
        """The object that a command with --json failed with."""
        return json.loads(self.stderr.splitlines()[-1])


class Klog:
    """`klog("topics", "list")` runs the binary with a private KLOG_HOME and none of the caller's KLOG_ variables.

    Unless told otherwise it is aimed at a port of ours that refuses connections, so that no mistake can reach a real
    cluster on localhost:9092. In `env`, None removes a variable.
    """

    def __init__(self, home, env, cleanup):
        self.home = home
        self.env = {name: str(value) for name, value in env.items() if value is not None}
        self._cleanup = cleanup

    @classmethod
    @contextlib.contextmanager
    def isolated(cls):
        with contextlib.ExitStack() as cleanup:
            # Not pytest's tmp_path, which can be too long for the path of a Unix socket.
            home = Path(tempfile.mkdtemp(prefix="klog-"))
            cleanup.callback(shutil.rmtree, home, ignore_errors=True)
            refusing = cleanup.enter_context(socket.socket())
            refusing.bind(("127.0.0.1", 0))
            env = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
            env |= {
                "PATH": f"{BINARY.parent}{os.pathsep}{os.environ['PATH']}",
                "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH"),
                "HOME": home,
                "KLOG_HOME": home,
                "KLOG_BROKERS": f"127.0.0.1:{refusing.getsockname()[1]}",
            }
            yield cls(home, env, cleanup)

    def with_env(self, **env):
        return Klog(self.home, self.env | env, self._cleanup)

    def __call__(self, *words, input=b"", status=0, env=None, timeout=PATIENCE, cwd=None):
        """Runs a command to its end, and checks its exit status unless `status` is None."""
        done = subprocess.run(
            [BINARY, *map(str, words)],
            input=input.encode() if isinstance(input, str) else input,
            capture_output=True,
            env=self.with_env(**env or {}).env,
            cwd=cwd,
            timeout=timeout,
            check=False,
        )
        outcome = Outcome(done.returncode, done.stdout, done.stderr.decode(errors="replace"))
        assert status in (None, outcome.status), f"klog {words} exited with {outcome.status}: {outcome.stderr}"
        return outcome

    def spawn(self, *words, env=None, **options):
        """Starts a command as a Popen, by default with unbuffered pipes. It is killed when the test ends."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
        process = subprocess.Popen([BINARY, *map(str, words)], env=self.with_env(**env or {}).env, **pipes | options)
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.kill)
        return process

    def dev_cluster(self, size=3, *flags, name=None):
        """Starts a dev cluster on free ports. It is taken down and wiped when the test ends."""
        name = name or unique("dev")
        self._cleanup.callback(self, "dev-cluster", "down", "--wipe", "--name", name, status=None)
        if threads := os.environ.get("KLOG_TEST_NETWORK_THREADS"):
            flags = ("--set", f"num.network.threads={threads}", *flags)
        up = self("dev-cluster", "up", "-d", "-n", size, "--port", 0, "--name", name, "--json", *flags)
        return DevCluster(self, up.object["bootstrap"], name)


class Cluster:
    """Apache Kafka or klog. `cluster.klog(...)` runs a command against it."""

    def __init__(self, klog, bootstrap):
        self.bootstrap = bootstrap
        self.klog = klog.with_env(KLOG_BROKERS=bootstrap)

    def create_topic(self, partitions=1, *flags):
        """Gives the new topic's name."""
        name = unique()
        self.klog("topics", "create", name, "-p", partitions, *flags)
        return name

    def describe(self, topic):
        return self.klog("topics", "describe", topic, "--json").object

    def partition(self, topic):
        """The description of its first one."""
        return self.describe(topic)["partitions"][0]

    def records(self, topic, *flags):
        """All that the topic holds, as record objects, by partition and offset."""
        found = self.klog("consume", topic, "-e", "--json", *flags).objects
        return sorted(found, key=lambda record: (record["partition"], record["offset"]))

    def values(self, topic, *flags):
        return [record["value"] for record in self.records(topic, *flags)]


class DevCluster(Cluster):
    def __init__(self, klog, bootstrap, name):
        super().__init__(klog.with_env(KLOG_DEV_CLUSTER=name), bootstrap)
        self.name = name

    def control(self, *words, **options):
        """`cluster.control("kill", 2)` runs `klog dev-cluster kill 2` for this cluster."""
        return self.klog("dev-cluster", *words, **options)

    def status(self):
        return self.control("status", "--json").object

    def events(self, *flags):
        return self.control("events", "--json", *flags).objects

    def await_event(self, kind, words, *flags):
        """The first event of that type whose message holds those words."""

        def found():
            return [event for event in self.events("--type", kind, *flags) if words in event["message"]]

        wait_until(found, f"an event {kind} says {words!r}")
        return found()[0]

    def broker(self, broker_id):
        return next(broker for broker in self.status()["brokers"] if broker["id"] == broker_id)
