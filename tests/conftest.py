"""The fixtures of all Python tests. support/harness.py has the classes that they give."""

import pytest

from harness import BINARY, Cluster, Klog
from outsiders import require_s3_server
from s3_server import S3Server


@pytest.fixture(scope="session")
def binary():
    assert BINARY.exists(), f"{BINARY} does not exist; run scripts/build, or set KLOG_BIN"
    return BINARY


@pytest.fixture
def klog(binary):
    """Runs the binary, with a home of this test's own."""
    with Klog.isolated() as runner:
        yield runner


@pytest.fixture
def dev_cluster(klog):
    """`dev_cluster(5, "--set", "k=v")` starts a cluster that this test may break."""
    return klog.dev_cluster


@pytest.fixture(scope="session")
def shared_cluster(binary):
    """Three klog brokers for all tests that use only topics of their own and inject no faults."""
    with Klog.isolated() as runner:
        yield runner.dev_cluster(3)


@pytest.fixture(params=["klog", "kafka"])
def cluster(request, klog):
    """Runs a test against the shared klog cluster, and again against one node of Apache Kafka."""
    server = request.getfixturevalue("shared_cluster" if request.param == "klog" else "kafka")
    return Cluster(klog, server.bootstrap)


@pytest.fixture
def s3(tmp_path):
    require_s3_server()
    with S3Server(tmp_path) as server:
        yield server
