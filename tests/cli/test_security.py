"""TLS, logins and ACLs, as the commands and a lone broker show them."""

import json
import socket
import ssl
import struct
import subprocess
from pathlib import Path

import pytest

from certificates import Authority
from harness import PATIENCE, Cluster, read_line, wait_until
from outsiders import require

AUTHORIZER = "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer"


@pytest.fixture
def authority(tmp_path):
    require("openssl")
    return Authority(tmp_path / "authority")


def start(klog, directory, protocol, *settings):
    flags = [f"--set={each}" for each in (f"listeners={protocol}://127.0.0.1:0", *settings)]
    process = klog.spawn("broker", "--json", "--dir", directory / "data", *flags, stderr=None)
    return Cluster(klog, json.loads(read_line(process.stdout))["addresses"][0])


def first_user(klog):
    return klog("users", "hash", "admin", input="sesame\r\n").text.strip()


def as_user(name, password, mechanism="SCRAM-SHA-512"):
    keys = ["security.protocol=SASL_PLAINTEXT", f"sasl.mechanism={mechanism}", f"sasl.username={name}"]
    return [f"-X{key}" for key in (*keys, f"sasl.password={password}")]


def trusting(authority, *more):
    return [f"-X{key}" for key in ("security.protocol=SSL", f"ssl.ca.location={authority.certificate}", *more)]


@pytest.mark.parametrize("flags", [["--tls"], ["--sasl"], ["--tls", "--sasl"]], ids=" ".join)
def test_a_secured_dev_cluster_serves_those_who_have_what_env_prints(klog, flags):
    require("kcat")
    cluster = klog.dev_cluster(3, *flags, "--topic", "orders:3:3")
    env = cluster.control("env", "--json").object
    large = "x" * 900_000
    klog("produce", "orders", "--profile", f"dev:{cluster.name}", input=f"{large}\n" * 20, env={"KLOG_BROKERS": None})
    file = Path(env["KAFKA_CLIENT_CONFIG"])
    assert cluster.values("orders", "--command-config", file) == [large] * 20
    kcat = [
        "kcat",
        "-C",
        "-e",
        "-q",
        "-b",
        cluster.bootstrap,
        "-t",
        "orders",
        "-F",
        file.with_name("librdkafka.properties"),
    ]
    assert subprocess.run(kcat, capture_output=True, timeout=PATIENCE, check=True).stdout.count(b"\n") == 20
    assert file.parent.stat().st_mode & 0o077 == 0

    refused = cluster.klog("topics", "list", status=1).stderr
    assert ("speaks TLS" if "--tls" in flags else "wants a SASL login") in refused


def test_a_client_checks_the_authority_and_the_host_name(klog, authority, tmp_path):
    cluster = start(klog, tmp_path, "SSL", f"ssl.keystore.location={authority.issue('broker', 'DNS:other.example')}")
    assert "not trusted" in cluster.klog("topics", "list", "-Xsecurity.protocol=SSL", status=1).stderr
    assert "is not for 127.0.0.1" in cluster.klog("topics", "list", *trusting(authority), status=1).stderr
    cluster.klog("topics", "list", *trusting(authority, "ssl.endpoint.identification.algorithm="))


def test_tls_to_a_plaintext_port_is_named(shared_cluster):
    assert "plaintext" in shared_cluster.klog("topics", "list", "-Xsecurity.protocol=SSL", status=3).stderr


def test_over_tls_the_first_request_may_be_large(klog, authority, tmp_path):
    cluster = start(klog, tmp_path, "SSL", f"ssl.keystore.location={authority.issue('broker', 'IP:127.0.0.1')}")
    host, port = cluster.bootstrap.split(":")
    api_versions = struct.pack(">hhih", 18, 0, 7, 20_000) + b"x" * 20_000
    context = ssl.create_default_context(cafile=authority.certificate)
    with context.wrap_socket(socket.create_connection((host, int(port)), PATIENCE), server_hostname=host) as connection:
        connection.sendall(len(api_versions).to_bytes(4) + api_versions)
        assert connection.recv(10)[4:] == struct.pack(">ih", 7, 0)


def test_a_required_certificate_must_be_of_the_brokers_authority(klog, authority, tmp_path):
    stores = (
        f"ssl.keystore.location={authority.issue('broker', 'IP:127.0.0.1')}",
        f"ssl.truststore.location={authority.certificate}",
    )
    cluster = start(klog, tmp_path, "SSL", *stores, "ssl.client.auth=required")
    forged = f"ssl.keystore.location={Authority(tmp_path / 'other').issue('alice')}"
    for keys in ([], [forged]):
        assert "wants a certificate" in cluster.klog("topics", "list", *trusting(authority, *keys), status=1).stderr
    cluster.klog("topics", "list", *trusting(authority, f"ssl.keystore.location={authority.issue('alice')}"))


def test_a_new_certificate_is_used_without_a_restart_and_a_broken_one_is_not(klog, authority, tmp_path):
    store = authority.issue("broker", "IP:127.0.0.1")
    flags = ["--set=listeners=SSL://127.0.0.1:0", f"--set=ssl.keystore.location={store}"]
    with (tmp_path / "log").open("wb") as log:
        process = klog.spawn("broker", "--json", "--dir", tmp_path / "data", *flags, stderr=log)
    cluster = Cluster(klog, json.loads(read_line(process.stdout))["addresses"][0])

    store.write_text("half a file")
    wait_until(
        lambda: cluster.klog("topics", "list", *trusting(authority)) and str(store) in (tmp_path / "log").read_text(),
        "a warning",
    )
    successor = Authority(tmp_path / "successor")
    store.write_text(successor.issue("broker", "IP:127.0.0.1").read_text(), encoding="utf-8-sig", newline="\r\n")
    wait_until(lambda: cluster.klog("topics", "list", *trusting(successor), status=None).status == 0, "the reload")


def test_a_node_warns_of_a_certificate_that_others_would_refuse(klog, authority, tmp_path):
    def warnings(store, host):
        settings = [
            f"ssl.keystore.location={store}",
            "listeners=SSL://127.0.0.1:0",
            f"advertised.listeners=SSL://{host}:1",
        ]
        process = klog.spawn("broker", "--json", "--dir", tmp_path / "data", *(f"--set={each}" for each in settings))
        read_line(process.stdout)
        process.terminate()
        return [line for line in process.communicate(timeout=PATIENCE)[1].decode().splitlines() if str(store) in line]

    store = authority.issue("broker", "DNS:*.shop.example", "IP:::1")
    assert warnings(store, "a.shop.example") == warnings(store, "[::1]") == []
    for host in ("a.other.example", "127.0.0.1"):
        [warning] = warnings(store, host)
        assert f"is not for '{host}'" in warning
    with store.open("ab") as file:
        file.write(authority.expired_copy())
    [warning] = warnings(store, "a.shop.example")
    assert "expired at 20" in warning


def test_a_managed_clusters_file_works_as_downloaded_with_the_systems_authorities(klog, authority, tmp_path):
    store = f"ssl.keystore.location={authority.issue('broker', 'IP:127.0.0.1')}"
    cluster = start(klog, tmp_path, "SASL_SSL", store, first_user(klog))
    lines = [
        "# Connection",
        f"bootstrap.servers={cluster.bootstrap}",
        "security.protocol=SASL_SSL",
        "sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required \\",
        "    username='admin' password='sesame';",
        "sasl.mechanism=PLAIN",
        "client.dns.lookup=use_all_dns_ips",
        "session.timeout.ms=45000",
        "acks=all",
        "",
        "schema.registry.url=https://registry.example",
        "basic.auth.credentials.source=USER_INFO",
        "basic.auth.user.info=key:hush",
    ]
    (file := tmp_path / "client.properties").write_text("\r\n".join(lines), encoding="utf-8-sig", newline="")
    env = {"KLOG_BROKERS": None, "SSL_CERT_FILE": authority.certificate}
    assert "hush" not in klog("produce", "orders", "--command-config", file, input="one\n", env=env).stderr
    assert klog("consume", "orders", "-e", "--command-config", file, env=env).lines == ["one"]


def test_a_jks_store_is_refused_with_the_command_that_converts_it(klog, authority, tmp_path):
    require("keytool")
    cluster = start(klog, tmp_path, "SSL", f"ssl.keystore.location={authority.issue('broker', 'IP:127.0.0.1')}")
    store = ["-keystore", tmp_path / "my trust.jks", "-storetype", "JKS", "-storepass", "changeit"]
    subprocess.run(["keytool", "-importcert", "-noprompt", "-file", authority.certificate, *store], check=True)
    keys = ["-Xsecurity.protocol=SSL", "-Xssl.truststore.type=JKS", "-Xssl.truststore.password=changeit"]
    refused = cluster.klog("topics", "list", *keys, f"-Xssl.truststore.location={store[1]}", status=None).stderr
    assert "is a JKS store" in refused

    conversion = refused.split("`")[1].replace("pkcs12", "pkcs12 -passin pass:changeit")  # No terminal is there to ask.
    subprocess.run(conversion, shell=True, cwd=tmp_path, input=b"changeit\n" * 3, check=True)
    cluster.klog("topics", "list", *keys, f"-Xssl.truststore.location={tmp_path}/store.pem")


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_a_failed_login_does_not_say_which_half_was_wrong(klog, tmp_path, mechanism):
    cluster = start(klog, tmp_path, "SASL_PLAINTEXT", first_user(klog))
    cluster.klog("topics", "list", *as_user("admin", "sesame", mechanism))
    wrong = cluster.klog("topics", "list", "--json", *as_user("admin", "guess", mechanism), status=1)
    unknown = cluster.klog("topics", "list", "--json", *as_user("guest", "sesame", mechanism), status=1)
    assert wrong.error["error"] == "SASL_AUTHENTICATION_FAILED"
    assert wrong.stderr == unknown.stderr.replace("guest", "admin")


def test_the_first_users_old_password_never_comes_back(klog, tmp_path):
    cluster = start(klog, tmp_path, "SASL_PLAINTEXT", first_user(klog))
    cluster.klog("users", "add", "admin", "--mechanism=SCRAM-SHA-512", *as_user("admin", "sesame"), input="newer")
    assert (
        "sasl.static.users"
        in cluster.klog("users", "remove", "admin", "-y", *as_user("admin", "newer"), status=1).stderr
    )
    cluster.klog("users", "list", *as_user("admin", "sesame", "SCRAM-SHA-256"), status=1)


def test_first_users_add_up_and_the_checks_say_why_they_cannot_look(klog, tmp_path):
    second = klog("users", "hash", "guest", input="visit").text
    (tmp_path / "server.properties").write_text(
        f"{first_user(klog)}\n{second}{AUTHORIZER}\nlisteners=SASL_PLAINTEXT://127.0.0.1:0"
    )
    process = klog.spawn("broker", "--json", "--dir", tmp_path / "data", "--config", tmp_path / "server.properties")
    cluster = Cluster(klog, json.loads(read_line(process.stdout))["addresses"][0])
    for login in (as_user("admin", "sesame"), as_user("guest", "visit")):
        assert "may describe neither" in cluster.klog("cluster", "health", *login, status=1).stderr
    for check in (["health", "--wait", "1h"], ["doctor"]):
        assert (
            "the login as 'admin' failed"
            in cluster.klog("cluster", *check, *as_user("admin", "guess"), status=1).stderr
        )


def test_a_dev_cluster_outlasts_a_new_password_of_its_user(klog):
    cluster = klog.dev_cluster(1, "--sasl")
    cluster.klog("users", "add", "admin", input="newer", env=cluster.control("env", "--json").object)
    cluster.control("restart", 1)
    assert cluster.status()["controller"] == 1
    cluster.klog("topics", "list", *as_user("admin", "newer"))


def test_a_profile_finds_its_authority_from_any_directory(klog, authority, tmp_path):
    cluster = start(klog, tmp_path, "SSL", f"ssl.keystore.location={authority.issue('broker', 'IP:127.0.0.1')}")
    keys = ["-Xsecurity.protocol=SSL", "-Xssl.ca.location=ca.pem"]
    klog("profile", "set", "work", "-b", cluster.bootstrap, *keys, cwd=authority.certificate.parent)
    klog("topics", "list", "--profile", "work", cwd="/")


def test_users_and_acls_bind_outlast_a_restart_and_leave_no_password_on_disk(klog):
    cluster = klog.dev_cluster(
        3, "--sasl", "--set", AUTHORIZER, "--set", "metadata.log.max.record.bytes.between.snapshots=500"
    )
    admin = klog.with_env(KLOG_BROKERS=None, KLOG_PROFILE=f"dev:{cluster.name}")
    billing = as_user("billing", "open-sesame")
    for topic in ("shop.orders", "shop.cards", "wages"):
        admin("produce", topic, input="one\n")
    admin("users", "add", "billing", input="open-sesame\n")
    admin("acls", "add", "--allow", "billing", "--consumer", "--topic", "shop.", "--group", "billing", "--prefixed")
    admin("acls", "add", "--deny", "billing", "--operation", "read", "--topic", "shop.cards")
    cluster.control("stop", 1, 2, 3)
    cluster.control("start", 1, 2, 3)

    assert [each["name"] for each in cluster.klog("topics", "list", "--json", *billing).objects] == [
        "shop.cards",
        "shop.orders",
    ]
    assert cluster.klog("consume", "shop.orders", "-g", "billing", "-o", "beginning", "-n", 1, *billing).lines == [
        "one"
    ]
    for words, error in {
        ("consume", "shop.cards", "-e"): "TOPIC",
        ("consume", "wages", "-e"): "TOPIC",
        ("produce", "shop.new"): "TOPIC",
        ("consume", "shop.orders", "-g", "wages", "-e"): "GROUP",
        ("acls", "list"): "CLUSTER",
    }.items():
        assert (
            cluster.klog(*words, "--json", *billing, input="x\n", status=1).error["error"]
            == f"{error}_AUTHORIZATION_FAILED"
        )
    assert "shop.new" not in admin("topics", "list").text
    assert not any(b"open-sesame" in file.read_bytes() for file in klog.home.rglob("*") if file.is_file())

    admin("users", "remove", "billing", "--yes")
    wait_until(lambda: "login" in cluster.klog("topics", "list", *billing, status=None).stderr, "the login to fail")


@pytest.mark.parametrize(("sent", "logged"), [((17 << 10).to_bytes(4), "the limit is 16384"), (b"", "10 s")])
def test_a_stranger_gets_little_room_and_little_time(klog, tmp_path, sent, logged):
    process = klog.spawn("broker", "--json", "--dir", tmp_path, "--set=listeners=SASL_PLAINTEXT://127.0.0.1:0")
    host, port = json.loads(read_line(process.stdout))["addresses"][0].split(":")
    with socket.create_connection((host, int(port)), timeout=PATIENCE) as connection:
        connection.sendall(sent)
        assert connection.recv(1) == b""
    process.terminate()
    assert logged in process.communicate(timeout=PATIENCE)[1].decode()


def test_an_empty_operation_does_not_stand_for_all(klog):
    assert "is no operation" in klog("acls", "remove", "--topic", "orders", "--operation", "", status=2).stderr
