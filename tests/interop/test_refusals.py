"""Walks every version of every request that klog serves, as a stranger and as a user without any ACL.

Each request names the topic, group and transactional id `secret`, or asks for all where it can. Apache Kafka is sent
the same bytes.
"""

import base64
import itertools

import pytest

from harness import wait_until
from schemas import ask, read_schema, versions
from secured import PASSWORDS
from test_api_versions import SERVED

HANDSHAKES = ("ApiVersions", "SaslHandshake", "SaslAuthenticate")
GUARDED = [name for name in SERVED.values() if name not in HANDSHAKES]
REFUSALS = {29: "topic", 30: "group", 31: "cluster", 53: "transactional id"}
# These are answered, with nothing in the answer that is hidden.
FILTERED = ("Metadata", "ListGroups", "ListTransactions", "DescribeCluster")
WITHOUT_A_PLACE_FOR_THE_ERROR = {"DescribeLogDirs": (1, 2), "ElectLeaders": (0,)}
NUMBERS = {
    "Acks": -1,
    "ReplicaId": -1,
    "ResourceType": 2,
    "ResourceTypes": 2,
    "ResourceTypeFilter": 2,
    "ResourcePatternType": 3,
    "PatternTypeFilter": 3,
    "Operation": 3,
    "PermissionType": 3,
    "Mechanism": 1,
    "EndpointType": 1,
    "TimeoutMs": 10_000,
    "ResponsePartitionLimit": 100,
    "SessionEpoch": -1,
    "DurationFilter": -1,
}


def chooser(request, topic_id, wants_all):
    def choose(name, kind, nullable):
        if name == "Users":
            return []  # This too means all. Kafka never answers when it has to refuse a null.
        if (
            name == "ClusterId"
            or (request, name) == ("Produce", "TransactionalId")
            or (nullable and (wants_all or name in ("Cursor", "SubscribedTopicRegex")))
        ):
            return None
        if kind.startswith("[]") and request.startswith("List") and "Filter" in name:
            return []
        if kind == "string":
            return b"User:secret" if name.startswith("Principal") else b"secret"
        return {"uuid": topic_id, "bytes": b"", "records": b""}.get(kind, NUMBERS.get(name, 0))

    return choose


def secrets_of(server):
    return (
        server.values("secret"),
        server.describe("secret")["configs"],
        server.klog("groups", "describe", "secret", "--json").text,
        server.klog("acls", "list").text,
        server.klog("users", "list").text,
    )


@pytest.fixture(scope="module")
def servers(secured_klog, secured_kafka):
    """Each with the id of its topic. Afterwards the secrets must be as they were."""
    both = (secured_klog, secured_kafka)
    for server in both:
        server.klog("topics", "create", "secret", "-c", "retention.ms=123456789")
        server.klog("produce", "secret", "--transactional-id", "secret", input="hush\n")
        server.klog("consume", "secret", "-g", "secret", "-o", "beginning", "-n", 1)
    wait_until(lambda: secured_klog.values("secret") == ["hush"], "the record")
    before = secrets_of(secured_klog)
    yield [(server, base64.urlsafe_b64decode(server.describe("secret")["id"] + "==")) for server in both]
    assert secrets_of(secured_klog) == before


def versions_of(jar, name):
    schema = read_schema(jar, f"{name}Request")
    return versions(schema["validVersions"])[: -1 if schema.get("latestVersionUnstable") else None]


def refusals_in(leaves):
    return {REFUSALS[code] for name, code in leaves if name.endswith("ErrorCode") and code in REFUSALS}


@pytest.mark.parametrize("name", GUARDED)
def test_before_a_login_it_costs_the_connection(name, servers, kafka_clients_jar):
    (ours, topic_id), _ = servers
    for version in versions_of(kafka_clients_jar, name):
        assert (
            ask(kafka_clients_jar, ours.addresses["SASL_PLAINTEXT"], name, version, chooser(name, topic_id, False))
            is None
        )


@pytest.mark.parametrize("name", GUARDED)
def test_without_its_acl_it_is_refused_or_filtered_as_by_kafka(name, servers, kafka_clients_jar):
    login = ("nobody", PASSWORDS["nobody"])
    for version, wants_all in itertools.product(versions_of(kafka_clients_jar, name), (False, True)):
        ours, theirs = (
            ask(
                kafka_clients_jar,
                server.addresses["SASL_PLAINTEXT"],
                name,
                version,
                chooser(name, id, wants_all),
                login,
            )
            for server, id in servers
        )
        story = f"version {version}: {ours}, and Kafka says {theirs}"
        texts = b" ".join(value for _, value in ours if isinstance(value, bytes))
        assert b"hush" not in texts and b"123456789" not in texts, story
        if not refusals_in(ours):
            assert name in FILTERED or version in WITHOUT_A_PLACE_FOR_THE_ERROR.get(name, ()), story
            assert b"secret" not in texts, story
        # Kafka finds some of these requests invalid before it asks whose they are.
        if refusals_in(theirs) or not any(code for field, code in theirs if field.endswith("ErrorCode")):
            assert refusals_in(ours) == refusals_in(theirs), story


@pytest.mark.parametrize("name", ["Metadata", "ListGroups", "ListTransactions"])
def test_what_is_filtered_out_is_there_for_a_super_user(name, servers, kafka_clients_jar):
    (ours, topic_id), _ = servers
    version = versions_of(kafka_clients_jar, name)[-1]
    leaves = ask(kafka_clients_jar, ours.bootstrap, name, version, chooser(name, topic_id, True))
    assert b"secret" in [value for _, value in leaves]


def test_klogs_own_requests_are_guarded_too(servers):
    (ours, _), _ = servers
    ours.klog("topics", "create", "visible", "-c", "cleanup.policy=compact")
    ours.klog("acls", "add", "--allow=alice", "--operation=describe,describe-configs", "--topic=visible")
    as_alice = [f"-X{name}={value}" for name, value in ours.settings("PLAIN").items()]
    alice = ours.klog.with_env(KLOG_BROKERS=ours.addresses["SASL_SSL"])
    assert (
        alice("topics", "compact", "visible", "--json", *as_alice, status=1).error["error"]
        == "TOPIC_AUTHORIZATION_FAILED"
    )
    ours.klog("acls", "remove", "--topic=visible", "--yes")
