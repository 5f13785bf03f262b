"""A pytest plugin for tests that need other people's programs, Apache Kafka above all.

A test whose toolchain is missing is skipped. KLOG_TEST_NO_SKIPS=1, which CI sets, turns every skip into a failure.
"""

import os
import shutil
from pathlib import Path

import pytest

import apache_kafka
import s3_server


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def require_kafka():
    require("java")
    if not apache_kafka.fetched():
        require("mvn")
        apache_kafka.classpath()


def require_s3_server():
    require("curl", "openssl")
    if not s3_server.installed():
        pytest.skip("minio-server is not installed; scripts/test installs it if micromamba is there")


def _refuse_skip(report):
    if report.skipped and os.environ.get("KLOG_TEST_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"KLOG_TEST_NO_SKIPS is set, yet: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _refuse_skip((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _refuse_skip((yield))


@pytest.fixture(scope="session")
def kafka_jars():
    """The folder of Kafka's jars. Ask for it before running `apache_kafka.java(...)`."""
    require_kafka()
    return apache_kafka.JARS


@pytest.fixture(scope="session")
def kafka_clients_jar(kafka_jars):
    """The Java client's jar, which holds the schema of every message as common/message/NAME.json."""
    return apache_kafka.CLIENTS_JAR


@pytest.fixture(scope="session")
def kafka(kafka_jars, tmp_path_factory):
    """One node of Apache Kafka for all tests, as an `apache_kafka.Cluster`.

    To save its start while you work, set KLOG_TEST_KAFKA to the directory given to `scripts/apache-kafka start`.
    """
    if running := os.environ.get("KLOG_TEST_KAFKA"):
        yield apache_kafka.Cluster(Path(running))
        return
    cluster = apache_kafka.Cluster(tmp_path_factory.mktemp("apache-kafka"))
    cluster.format(1)
    cluster.start()
    yield cluster
    cluster.stop()


@pytest.fixture(scope="session")
def kafka_bootstrap(kafka):
    return kafka.bootstrap
