"""One node of klog or Apache Kafka with the same four listeners, users and ACLs.

alice may do anything with topics and groups whose names start with hers, and nobody may do nothing. A client that is
neither logged in nor certified is a super user, which is how the tests look behind the scenes.
"""

import json

import pytest

import apache_kafka
from certificates import Authority
from harness import Cluster, Klog, read_line, wait_until

PROTOCOLS = ["SSL", "SASL_PLAINTEXT", "SASL_SSL"]
PASSWORDS = {"alice": "sesame", "nobody": "nothing"}
WAYS = ["tls", "certificate", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]
_MODULES = "org.apache.kafka.common.security"


class Secured(Cluster):
    def __init__(self, klog, addresses, authority):
        super().__init__(klog, addresses["PLAINTEXT"])
        self.addresses, self.authority = addresses, authority
        for user, password in PASSWORDS.items():
            self.klog("users", "add", user, input=password)
        self.klog("acls", "add", "--allow=alice", "--operation=all", "--topic=alice", "--group=alice", "--prefixed")
        wait_until(lambda: len(self.klog("acls", "list", "--json").objects) == 2, "the ACLs")

    def settings(self, way, *, java=False):
        """Those of alice's client, in librdkafka's spelling or in Java's."""
        protocol = "SSL" if way in WAYS[:2] else "SASL_SSL"
        settings = {"bootstrap.servers": self.addresses[protocol], "security.protocol": protocol}
        trusted = self.authority.certificate
        settings |= (
            {"ssl.truststore.type": "PEM", "ssl.truststore.location": trusted} if java else {"ssl.ca.location": trusted}
        )
        if way == "certificate":
            file = self.authority.issue("alice")
            in_java = {"ssl.keystore.type": "PEM", "ssl.keystore.location": file}
            settings |= in_java if java else {"ssl.key.location": file, "ssl.certificate.location": file}
        elif way != "tls":
            module = "plain.PlainLoginModule" if way == "PLAIN" else "scram.ScramLoginModule"
            in_java = {"sasl.jaas.config": f'{_MODULES}.{module} required username="alice" password="sesame";'}
            settings |= in_java if java else {"sasl.username": "alice", "sasl.password": "sesame"}
            settings["sasl.mechanism"] = way
        return {name: str(value) for name, value in settings.items()}


def save(file, settings):
    file.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    return file


def _common_settings(authority):
    return {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": authority.issue("broker", "IP:127.0.0.1"),
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": authority.certificate,
        "ssl.client.auth": "requested",
        "ssl.principal.mapping.rules": "RULE:^CN=(.*)$/$1/,DEFAULT",
        "sasl.enabled.mechanisms": ",".join(WAYS[2:]),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
        "offsets.topic.num.partitions": 1,
        "group.initial.rebalance.delay.ms": 0,
    }


@pytest.fixture(scope="session")
def secured_klog(binary, tmp_path_factory):
    directory = tmp_path_factory.mktemp("secured-klog")
    authority, names = Authority(directory / "authority"), ["PLAINTEXT", *PROTOCOLS]
    settings = _common_settings(authority) | {"listeners": ",".join(f"{name}://127.0.0.1:0" for name in names)}
    with Klog.isolated() as klog:
        file = save(directory / "server.properties", settings)
        process = klog.spawn("broker", "--json", "--dir", directory / "data", "--config", file, stderr=None)
        yield Secured(
            klog, dict(zip(names, json.loads(read_line(process.stdout))["addresses"], strict=True)), authority
        )


@pytest.fixture(scope="session")
def secured_kafka(binary, kafka_jars, tmp_path_factory):
    directory = tmp_path_factory.mktemp("secured-kafka")
    authority = Authority(directory / "authority")
    settings = _common_settings(authority)
    users = " ".join(f'user_{user}="{password}"' for user, password in PASSWORDS.items())
    for listener in ("listener.name.sasl_ssl", "listener.name.sasl_plaintext"):
        settings[f"{listener}.plain.sasl.jaas.config"] = f"{_MODULES}.plain.PlainLoginModule required {users};"
        for scram in WAYS[3:]:
            settings[f"{listener}.{scram.lower()}.sasl.jaas.config"] = f"{_MODULES}.scram.ScramLoginModule required;"
    cluster = apache_kafka.Cluster(directory)
    cluster.format(1, settings, PROTOCOLS)
    cluster.start()
    try:
        with Klog.isolated() as klog:
            yield Secured(
                klog, {name: cluster.nodes[0].address_for(name) for name in ["PLAINTEXT", *PROTOCOLS]}, authority
            )
    finally:
        cluster.stop()
