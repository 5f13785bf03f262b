"""/metrics, /healthz, /readyz, the JSON log, and the rules that ship for Prometheus."""

import contextlib
import itertools
import json
import os
import re
import select
import shutil
import socket
import subprocess
import urllib.error
import urllib.parse
import urllib.request

import pytest

from certificates import Authority
from harness import PATIENCE, read_line, wait_until
from toolbox import CACHE, ROOT

RULES = ROOT / "packaging" / "prometheus-rules.yml"


def program(name):
    path = os.pathsep.join([str(CACHE / "klog/prometheus/usr/bin"), os.environ["PATH"]])
    return shutil.which(name, path=path) or pytest.skip(f"{name} is not installed")


def get(address, path):
    """Gives the status and the body."""
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"http://{address}{path}", timeout=PATIENCE
        ) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as refusal:
        with refusal:
            return refusal.code, refusal.read().decode()


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


@contextlib.contextmanager
def prometheus(targets, directory):
    """Gives a function that answers a query. The rules are those that ship, less their waits."""
    (directory / "rules.yml").write_text(re.sub(r"(?m)^ +for: .*\n", "", RULES.read_text()))
    config = {
        "global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"},
        "rule_files": ["rules.yml"],
        "scrape_configs": [{"job_name": "klog", "static_configs": [{"targets": targets}]}],
    }
    (directory / "prometheus.yml").write_text(json.dumps(config))
    address = free_address()

    def query(expression):
        with contextlib.suppress(OSError):
            status, body = get(address, f"/api/v1/query?query={urllib.parse.quote(expression)}")
            return json.loads(body)["data"]["result"] if status == 200 else None

    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    with subprocess.Popen([program("prometheus"), *flags], cwd=directory) as process:
        try:
            yield query
        finally:
            process.kill()


def test_prometheus_scrapes_a_cluster_and_a_killed_broker_fires_its_alerts(dev_cluster, tmp_path):
    subprocess.run([program("promtool"), "check", "rules", "--lint-fatal", RULES], check=True)
    cluster, group = dev_cluster(3), 'a "group"\\\nof odd name'
    topic = cluster.create_topic(1, "-r", 3)
    cluster.klog("produce", topic, input="x\n" * 10_005)
    cluster.klog("consume", topic, "-g", group, "-o", "beginning", "-n", 2)
    targets = [broker["http"].removeprefix("http://") for broker in cluster.status()["brokers"]]
    pages = [get(target, "/metrics")[1] for target in targets]
    for page in pages:
        subprocess.run([program("promtool"), "check", "metrics"], input=page, text=True, check=True)
    assert set(re.findall(r"klog_\w+", RULES.read_text())) <= set(re.findall(r"# TYPE (\w+)", "".join(pages)))

    with prometheus(targets, tmp_path) as query:

        def firing():
            alerts = query('ALERTS{alertstate="firing", alertname!="KlogDiskFilling"}') or []
            return {alert["metric"]["alertname"]: alert["metric"] for alert in alerts}

        wait_until(lambda: query("count(up == 1) == 3"), "all brokers to be scraped")
        [lag] = wait_until(lambda: query("klog:group_lag"), "the lag")
        assert (lag["metric"]["group"], lag["value"][1]) == (group.replace("\n", "\\n"), "10003")
        assert query("sum(klog_produced_records_total) == 10005")
        assert query('klog_request_duration_seconds_count{request="Produce"} > 0')
        assert set(wait_until(firing, "an alert")) == {"KlogGroupLagging"}

        cluster.control("kill", 2)
        expected = {"KlogBrokerDown", "KlogNodeUnreachable", "KlogUnderReplicated"}
        wait_until(lambda: expected <= set(firing()), "the alerts of a killed broker")
        assert firing()["KlogBrokerDown"]["broker"] == "2"
        cluster.control("start", 2)
        wait_until(lambda: not expected & set(firing()), "them to end")


def test_a_certificate_that_ends_soon_fires_an_alert_until_it_is_replaced(klog, tmp_path):
    authority = Authority(tmp_path / "authority")
    store = authority.issue("broker", "IP:127.0.0.1")
    (secret := tmp_path / "secret").write_text("0123456789abcdef")
    settings = [
        f"peer.secret.file={secret}",
        "listeners=SSL://127.0.0.1:0,CONTROLLER://127.0.0.1:0",
        "listener.security.protocol.map=SSL:SSL,CONTROLLER:SSL",
        f"ssl.keystore.location={store}",
        f"ssl.truststore.location={authority.certificate}",
        "http.listener=127.0.0.1:0",
    ]
    process = klog.spawn("broker", "--json", "--dir", tmp_path / "node", *(f"--set={each}" for each in settings))
    with prometheus([json.loads(read_line(process.stdout))["http"]], tmp_path) as query:
        alerts = 'ALERTS{alertstate="firing", alertname="KlogCertificateExpiring"}'
        fired = wait_until(lambda: query(alerts), "the alerts")
        assert {alert["metric"]["listener"] for alert in fired} == {"SSL", "CONTROLLER"}
        assert query("ceil((klog_certificate_expiry_timestamp_seconds - time()) / 86400) == 2")
        authority.issue("broker", "IP:127.0.0.1", days=90)
        wait_until(lambda: query(alerts) == [], "them to end")


def test_a_node_without_its_cluster_is_healthy_and_not_ready(dev_cluster):
    cluster = dev_cluster(3, "--set", "broker.session.timeout.ms=1500", "--set", "broker.heartbeat.interval.ms=300")
    address = cluster.broker(1)["http"].removeprefix("http://")
    assert get(address, "/readyz") == (200, "ready\n")
    assert get(address, "/other")[0] == 404
    cluster.control("isolate", 1)
    wait_until(lambda: get(address, "/readyz")[0] == 503, "it to be not ready")
    assert get(address, "/healthz") == (200, "ok\n")
    cluster.control("heal")
    wait_until(lambda: get(address, "/readyz")[0] == 200, "it to be ready")


def test_the_json_log_has_an_object_on_each_line(klog, tmp_path):
    flags = ["--set=log.format=json", "--set=num.io.threads=8", "--set=http.listener=127.0.0.1:0"]
    process = klog.spawn("broker", "--json", "--port", 0, "--dir", tmp_path / 'a "name"', *flags)
    assert get(json.loads(read_line(process.stdout))["http"], "/readyz")[0] == 200
    process.terminate()
    lines = [json.loads(line) for line in process.communicate(timeout=PATIENCE)[1].splitlines()]
    assert {tuple(line) for line in lines} == {("time", "level", "message")}
    assert {line["level"] for line in lines} == {"info", "warn"}
    assert lines[-1]["message"] == "stopped cleanly"


def test_an_http_request_is_bounded_in_size_in_time_and_in_what_it_gets(shared_cluster):
    host, port = shared_cluster.broker(1)["http"].split(":")

    def answer_to(pieces):
        with socket.create_connection((host, int(port)), PATIENCE) as connection, connection.makefile("rb") as stream:
            for piece in pieces:
                connection.sendall(piece)
                if select.select([connection], [], [], 0.01)[0]:
                    break
            return stream.read()

    assert answer_to([b"GET /healthz HTTP/1.1\r\nRange: bytes=0-,0-,0-\r\n\r\n"]).endswith(b"\r\n\r\nok\n")
    for piece in (b"x", b"x" * 100_000):
        endless = itertools.repeat(piece, 2000)
        with contextlib.suppress(ConnectionError):
            answer_to(endless)
        assert next(endless, None), "it went on reading"
