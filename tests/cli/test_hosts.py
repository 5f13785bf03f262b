"""A secured cluster on several hosts, from the example configuration, through faults and an operator's work."""

import contextlib
import json
import signal
import subprocess

import pytest

from certificates import Authority
from harness import PATIENCE, read_line, wait_until
from hosts import Hosts
from toolbox import ROOT

BROKERS, CONTROLLERS, LATE_BROKER, LATE_CONTROLLER, CLIENT = [1, 2, 3], [11, 12, 13], 4, 14, 21
RACKS = {1: "a", 2: "b", 3: "c", 4: "a"}
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


class Site:
    """Node N runs on host N. Calling it runs a command on the client's host, and gives the objects that it printed."""

    def __init__(self, klog, hosts, directory):
        self.hosts, self.directory, self.nodes = hosts, directory, {}
        self._authority = Authority(directory / "authority")
        example = (ROOT / "packaging/server.properties").read_text()
        (directory / "server.properties").write_text(example + klog("users", "hash", "admin", input="sesame").text)
        (directory / "peer.secret").write_text("what only the nodes know\n")
        client = {
            "bootstrap.servers": "host3:9092",  # Never cut off, so what it says is fresh.
            "security.protocol": "SASL_SSL",
            "ssl.ca.location": self._authority.certificate,
            "sasl.mechanism": "SCRAM-SHA-512",
            "sasl.username": "admin",
            "sasl.password": "sesame",
        }
        self._client_flags = ["--json", *(f"-X{name}={value}" for name, value in client.items())]
        self._env = klog.with_env(KLOG_BROKERS=None).env

    def launch(self, number, voters=CONTROLLERS, **more):
        settings = {
            "node.id": number,
            "process.roles": "broker" if number in RACKS else "controller",
            "controller.quorum.voters": ",".join(f"{voter}@host{voter}:9093" for voter in voters),
            "listeners": "CLIENTS://:9092,NODES://:9093" if number in RACKS else "NODES://:9093",
            "advertised.listeners": f"CLIENTS://host{number}:9092" if number in RACKS else "",
            "broker.rack": RACKS.get(number, ""),
            "log.dirs": self.directory / str(number),
            "ssl.keystore.location": self._authority.issue(f"node{number}", f"DNS:host{number}"),
            "ssl.truststore.location": self._authority.certificate,
            "peer.secret.file": self.directory / "peer.secret",
            "broker.session.timeout.ms": 3000,
            "broker.heartbeat.interval.ms": 500,
            "replica.lag.time.max.ms": 3000,
            "offsets.topic.num.partitions": 3,
            "transaction.state.log.num.partitions": 3,
        }
        flags = [f"--set={name}={value}" for name, value in (settings | more).items()]
        with self.log(number).open("ab") as log:
            words = ["broker", "--json", "--config", self.directory / "server.properties", *flags]
            self.nodes[number] = self.hosts.spawn(number, *words, stdout=subprocess.PIPE, stderr=log, env=self._env)

    def start(self, *numbers, **options):
        for number in numbers:
            self.launch(number, **options)
        for number in numbers:
            assert json.loads(read_line(self.nodes[number].stdout))["id"] == number

    def stop(self, number, how=signal.SIGTERM):
        self.nodes[number].send_signal(how)
        assert self.nodes[number].wait(PATIENCE) == (0 if how == signal.SIGTERM else -how)

    def log(self, number):
        return self.directory / f"{number}.log"

    def spawn(self, *words):
        return self.hosts.spawn(CLIENT, *words, *self._client_flags, env=self._env, **PIPES)

    def __call__(self, *words):
        process = self.spawn(*words)
        stdout, stderr = process.communicate(timeout=PATIENCE)
        assert process.returncode == 0, stderr
        return [json.loads(line) for line in stdout.splitlines()]

    def partitions(self):
        return self("topics", "describe", "ledger")[0]["partitions"]

    def quorum(self):
        return self("cluster", "quorum")[0]

    def await_progress(self):
        """Until every partition has had new records."""
        before = [each["end_offset"] or 0 for each in self.partitions()]
        wait_until(
            lambda: all(
                (now["end_offset"] or 0) > end + 50 for now, end in zip(self.partitions(), before, strict=True)
            ),
            "records",
        )

    def await_health(self):
        self("cluster", "health", "--wait", "1m")
        self.await_progress()

    @contextlib.contextmanager
    def verified(self):
        """`bench verify` runs meanwhile, and must find nothing. Its report fills in the dict."""
        verify, report = self.spawn("bench", "verify", "--topic", "ledger", "--duration", "15m", "--rate", 500), {}
        self.await_progress()
        yield report
        self.await_health()
        verify.send_signal(signal.SIGINT)
        stdout, stderr = verify.communicate(timeout=PATIENCE)
        assert stdout, stderr
        report |= json.loads(stdout)
        print(report)
        assert report["ok"], report["findings"]


@pytest.fixture
def site(klog, tmp_path):
    with Hosts.made([*BROKERS, *CONTROLLERS, LATE_BROKER, LATE_CONTROLLER, CLIENT], tmp_path) as hosts:
        site = Site(klog, hosts, tmp_path)
        site.start(*CONTROLLERS, *BROKERS)
        site("topics", "create", "ledger", "-p", 6)
        yield site


def test_nothing_is_lost_through_faults_growth_a_drain_and_a_new_voter(site):
    with site.verified():
        with site.hosts.cut_off(1, [2, 3, *CONTROLLERS]):
            wait_until(lambda: all(1 not in each["isr"] for each in site.partitions()), "broker 1 to drop out")
            site.await_progress()
        site.await_health()
        active = site.quorum()["leader"]
        with site.hosts.cut_off(active, BROKERS + CONTROLLERS):
            wait_until(lambda: site.quorum()["leader"] not in (active, None), "another controller")
            site.await_progress()
        with contextlib.ExitStack() as lossy:
            for number in BROKERS + CONTROLLERS:
                lossy.enter_context(site.hosts.losing(number, 5))
            for _ in range(4):
                site.await_progress()
        site.await_health()

        site.start(LATE_BROKER)
        site("cluster", "rebalance", "--execute", "--throttle", "10MB")
        wait_until(lambda: all(len(each["replicas"]) == 3 for each in site.partitions()), "the new placement")
        assert any(LATE_BROKER in each["replicas"] for each in site.partitions())
        assert all(
            sorted(RACKS[broker] for broker in each["replicas"]) == ["a", "b", "c"] for each in site.partitions()
        )
        site("cluster", "drain", 1, "--execute")
        site.stop(1)
        site("cluster", "unregister", 1)
        site.await_health()

        site.stop(11, signal.SIGKILL)
        site.start(LATE_CONTROLLER, voters=[12, 13, LATE_CONTROLLER])
        site("cluster", "remove-voter", 11)
        astray = site.spawn("cluster", "add-voter", LATE_CONTROLLER, "host14:9099", "--timeout", "2s")
        assert astray.wait(PATIENCE) != 0
        site("cluster", "add-voter", LATE_CONTROLLER, f"host{LATE_CONTROLLER}:9093")
        assert [voter["id"] for voter in site.quorum()["voters"]] == [12, 13, LATE_CONTROLLER]
        site.stop(12, signal.SIGKILL)  # From here on, nothing is decided without the new voter.
        site("topics", "create", "afterwards")
        site.start(12)


def test_a_rolling_restart_fails_no_request(site):
    with site.verified() as report:
        for number in CONTROLLERS + BROKERS:
            site.stop(number)
            site.start(number)
            site.await_health()
    assert (report["refused"], report["unknown"]) == (0, 0)


@pytest.mark.parametrize("number", [LATE_BROKER, 11])
def test_a_node_with_a_good_certificate_and_the_wrong_secret_neither_joins_nor_votes(site, number):
    if number in site.nodes:
        site.stop(number)
    (guess := site.directory / "guess").write_text("what somebody else thinks up\n")
    site.launch(number, **{"peer.secret.file": guess})
    wait_until(lambda: "secret" in site.log(number).read_text(), "its complaint")
    site("topics", "create", "unseen")
    assert [broker["id"] for broker in site("cluster", "describe")[0]["brokers"]] == BROKERS
    assert not any(
        b"unseen" in file.read_bytes() for file in (site.directory / str(number)).rglob("*") if file.is_file()
    )


def test_an_open_listener_beyond_loopback_starts_with_a_warning(klog, tmp_path):
    with Hosts.made([2], tmp_path) as hosts:
        listener = f"--set=listeners=PLAINTEXT://[{hosts.address(2)}]:9092"
        node = hosts.spawn(2, "broker", "--json", "--dir", tmp_path / "data", listener, env=klog.env, **PIPES)
        assert json.loads(read_line(node.stdout))["addresses"] == ["[2001:db8::2]:9092"]
        node.terminate()
        assert b"whoever reaches it can read, write and delete everything" in node.communicate(timeout=PATIENCE)[1]
