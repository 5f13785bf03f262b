"""Clients that never read, send slowly or connect in a storm take nothing from the others."""

import contextlib
import json
import resource
import socket
import struct

import pytest

from harness import PATIENCE, DevCluster, read_line, unique, wait_until

METADATA = 3
ALL_TOPICS = struct.pack(">ihhih i", 14, METADATA, 1, 0, 0, -1)


@pytest.fixture
def lone(klog):
    """One broker that may have 512 descriptors."""
    name = unique("dev")
    words = ["dev-cluster", "-n", 1, "--port", 0, "--name", name, "--topic", "wide:200", "--json"]
    supervisor = klog.spawn(*words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (512, 512)))
    cluster = DevCluster(klog, json.loads(read_line(supervisor.stdout))["bootstrap"], name)
    host, port = cluster.bootstrap.split(":")
    with contextlib.ExitStack() as sockets:
        cluster.connect = lambda: sockets.enter_context(socket.create_connection((host, int(port))))
        cluster.hang_up = sockets.close
        yield cluster
    cluster.control("down", "--wipe")


def check_it_serves(cluster):
    topic = cluster.create_topic()
    cluster.klog("produce", topic, input="served\n")
    assert cluster.values(topic) == ["served"]


def test_a_client_that_never_reads_is_no_longer_read_from(lone):
    greedy = lone.connect()
    greedy.settimeout(0.5)
    with pytest.raises(TimeoutError):
        for _ in range(1000):  # The answers to all of these would take 50 GB.
            greedy.sendall(ALL_TOPICS * 10_000)
    check_it_serves(lone)


def test_clients_that_stall_in_large_requests_hold_up_nobody(lone):
    for _ in range(200):
        lone.connect().sendall(struct.pack(">i", 3 << 20) + b"\0")
    check_it_serves(lone)


def test_past_the_bound_on_their_memory_the_first_to_stall_is_closed(lone):
    unfinished = struct.pack(">i", 100 << 20) + bytes(99 << 20)
    first = lone.connect()
    first.sendall(unfinished)
    for _ in range(20):
        lone.connect().sendall(unfinished[:5])  # Only what has arrived counts.
    check_it_serves(lone)
    assert "it has stalled longest" not in lone.control("logs").text
    for _ in range(10):
        lone.connect().sendall(unfinished)
    first.settimeout(PATIENCE)
    assert first.recv(1) == b""
    check_it_serves(lone)
    assert "it has stalled longest" in lone.control("logs").text


def test_a_storm_of_connections_leaves_descriptors_for_the_logs(lone):
    flags = ["--print-acks", "--partitioner", "round-robin"]
    lone.klog("topics", "alter", "wide", "-c", "flush.messages=1")
    writer = lone.klog.spawn("produce", "wide", *flags)
    writer.stdin.write(b"first\n")
    read_line(writer.stdout)

    for _ in range(600):
        lone.connect()
    wait_until(lambda: "refusing clients" in lone.control("logs").text, "the connections to reach their limit")
    writer.communicate(b"more\n" * 1000, timeout=PATIENCE)
    assert writer.returncode == 0
    lone.hang_up()
    assert len(lone.values("wide")) == 1001
    assert lone.broker(1)["state"] == "running"
