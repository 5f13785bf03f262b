"""`klog broker` as a process: how it starts, refuses to start, and stops."""

import json
import signal
import socket
import struct
import subprocess
import sys

import pytest

from harness import PATIENCE, Cluster, read_line
from toolbox import ROOT


def start(klog, *flags):
    """Gives the process, and a Cluster that talks to it."""
    process = klog.spawn("broker", "--json", "--port", 0, *flags, stderr=None)
    return process, Cluster(klog, json.loads(read_line(process.stdout))["addresses"][0])


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_lone_broker_needs_no_setup_and_keeps_its_records(klog, tmp_path, how):
    process, cluster = start(klog, "--dir", tmp_path / "new" / "data")
    cluster.klog("produce", "orders", input="one\ntwo\n")
    process.send_signal(how)
    assert process.wait(PATIENCE) == (0 if how == signal.SIGTERM else -how)
    assert (tmp_path / "new" / "data" / "clean-stop").exists() == (how == signal.SIGTERM)

    _, cluster = start(klog, "--dir", tmp_path / "new" / "data")
    assert cluster.values("orders") == ["one", "two"]


def test_localhost_reaches_a_lone_broker_and_a_dev_cluster_by_either_address(klog, shared_cluster, tmp_path):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        hosts = ["127.0.0.1", "[::1]"]
    except OSError:
        hosts = ["127.0.0.1"]
    for cluster in (start(klog, "--dir", tmp_path)[1], shared_cluster):
        port = cluster.bootstrap.rpartition(":")[2]
        for host in hosts:
            assert f"127.0.0.1:{port}" in klog("cluster", "describe", "-b", f"{host}:{port}").text


@pytest.mark.parametrize(("super_user", "error"), [("User:ANONYMOUS", 0), ("User:admin", 31)])
def test_what_the_console_asks_is_refused_without_an_acl(klog, tmp_path, super_user, error):
    authorizer = "--set=authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer"
    _, cluster = start(klog, "--dir", tmp_path, authorizer, f"--set=super.users={super_user}")
    host, port = cluster.bootstrap.split(":")
    with socket.create_connection((host, int(port)), PATIENCE) as connection, connection.makefile("rb") as stream:
        connection.sendall(struct.pack(">ihhihbb", 12, 27502, 0, 7, 0, 0, 0))  # DescribeActivity, which has no fields.
        assert struct.unpack(">4xixh", stream.read(11)) == (7, error)


def test_a_properties_file_from_windows_starts_it_with_a_warning_for_what_does_nothing(klog, tmp_path):
    lines = ["node.id = 7 ", "", "# Kafka's", "num.io.threads=8", "num.partitions=3", f"log.dirs={tmp_path}/data"]
    (tmp_path / "server.properties").write_text("\r\n".join(lines), encoding="utf-8-sig", newline="")
    process = klog.spawn("broker", "--json", "--port", 0, "--config", tmp_path / "server.properties")
    ready = json.loads(read_line(process.stdout))
    assert ready["id"] == 7
    assert "num.io.threads is a Kafka setting that has no effect" in read_line(process.stderr)

    cluster = Cluster(klog, ready["addresses"][0])
    cluster.klog("produce", "orders", input="one\n")
    assert len(cluster.describe("orders")["partitions"]) == 3


def test_a_misspelt_setting_stops_the_start_with_the_nearest_name(klog, tmp_path):
    refused = klog("broker", "--port", 0, "--dir", tmp_path, "--set", "num.partitons=3", "--json", status=1)
    assert refused.error["error"] == "INVALID_CONFIG"
    assert "did you mean 'num.partitions'" in refused.error["message"]


def test_a_taken_port_stops_the_start_before_anything_is_written(klog, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = klog("broker", "--port", port, "--dir", tmp_path / "data", status=1)
    assert f"127.0.0.1:{port}" in refused.stderr
    assert "--port" in refused.stderr
    assert not (tmp_path / "data").exists()


def test_a_locked_directory_stops_the_start(klog, tmp_path):
    start(klog, "--dir", tmp_path)
    assert "locked by another process" in klog("broker", "--port", 0, "--dir", tmp_path, status=1).stderr


def test_a_foreign_directory_stops_the_start_and_is_left_as_it_was(klog, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "is not klog's" in klog("broker", "--port", 0, "--dir", tmp_path, status=1).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize("junk", [b"GET / HTTP/1.1\r\n\r\n", b"\xff\xff\xff\xff", b"\0\0\0\3abc", b"\0\0\0\0"])
def test_junk_costs_only_its_own_connection(shared_cluster, junk):
    host, port = shared_cluster.bootstrap.split(",")[0].split(":")
    with socket.create_connection((host, int(port)), timeout=PATIENCE) as connection:
        connection.sendall(junk)
        assert connection.recv(1) == b""
    assert {broker["state"] for broker in shared_cluster.status()["brokers"]} == {"running"}


def test_the_settings_page_matches_the_table(binary):
    page = subprocess.run([sys.executable, ROOT / "scripts" / "settings-page"], capture_output=True, check=True)
    assert page.stdout.decode() == (ROOT / "docs" / "settings.md").read_text(), "run scripts/settings-page"


def test_a_lone_voter_gives_the_groups_as_many_replicas_as_it_has_brokers(klog, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        voter = f"127.0.0.1:{free.getsockname()[1]}"
    clusters = []
    for node, roles, peer in ((1, "broker,controller", voter), (2, "broker", "127.0.0.1:0")):
        settings = [f"node.id={node}", f"process.roles={roles}", f"controller.quorum.voters=1@{voter}"]
        settings.append(f"listeners=PLAINTEXT://127.0.0.1:0,CONTROLLER://{peer}")
        clusters.append(start(klog, "--dir", tmp_path / str(node), *(f"--set={each}" for each in settings))[1])
    first = clusters[0]
    first.klog("groups", "reset", "g", "--topic", first.create_topic(), "--to", 0, "--execute")
    assert len(first.partition("__consumer_offsets")["replicas"]) == 2
    first.klog("produce", "orders", "--transactional-id", "t", input="one\n")
    assert first.describe("__transaction_state")["configs"]["min.insync.replicas"] == "1"
