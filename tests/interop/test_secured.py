"""Other people's clients and tools on a secured klog, and klog's on a secured Apache Kafka.

The drivers take OTHER_TOPIC, and then pairs of TOPIC and a FILE of settings. For each pair they write "hello" to TOPIC,
read it in a group of that name, and print it, with whether a write to OTHER_TOPIC is "allowed" or "refused".
"""

import contextlib

import pytest
from confluent_kafka import Consumer

import apache_kafka
from drivers import go_program, java_program, python_program, run
from harness import unique, wait_until
from secured import WAYS, save

DRIVERS = {
    "java": lambda directory: java_program("SecuredClient", directory),
    "librdkafka": lambda _: python_program("confluent_secured"),
    "franz-go": lambda directory: go_program("secured", directory),
}


@pytest.fixture(params=["secured_klog", "secured_kafka"])
def server(request):
    return request.getfixturevalue(request.param)


def alices_topic(server):
    server.klog("topics", "create", topic := unique("alice"))
    return topic


def tool(server, name, *words):
    return run(apache_kafka.java(name, "--bootstrap-server", server.bootstrap, *words))


@pytest.mark.parametrize("client", DRIVERS)
def test_a_client_connects_in_every_way_and_is_known_by_its_name(client, secured_klog, tmp_path):
    words = [secured_klog.create_topic()]
    for way in WAYS:
        words += [alices_topic(secured_klog), save(tmp_path / way, secured_klog.settings(way, java=client == "java"))]
    assert run([*DRIVERS[client](tmp_path), *words]).splitlines() == ["hello allowed", *["hello refused"] * 4]


@pytest.mark.parametrize("java", [False, True])
@pytest.mark.parametrize("way", WAYS)
def test_klog_connects_in_every_way_with_either_spelling(server, way, java, tmp_path):
    topic, other = alices_topic(server), server.create_topic()
    file = ("--command-config", save(tmp_path / "client.properties", server.settings(way, java=java)))
    klog = server.klog.with_env(KLOG_BROKERS=None)
    klog("produce", topic, *file, input="hello\n")
    assert klog("consume", topic, "-g", topic, "-o", "beginning", "-n", 1, *file).lines == ["hello"]
    if way != "tls":
        assert (
            klog("produce", other, "--json", *file, input="x\n", status=1).error["error"]
            == "TOPIC_AUTHORIZATION_FAILED"
        )


@pytest.mark.parametrize(
    ("listener", "change", "said"),
    [
        ("SASL_SSL", {"sasl.password": "wrong"}, "the login as 'alice' failed"),
        ("SASL_SSL", {"security.protocol": "SASL_PLAINTEXT"}, "speaks TLS"),
        ("SASL_SSL", {"security.protocol": "SSL"}, "wants a SASL login"),
        ("SASL_PLAINTEXT", {}, "TLS"),
        ("SSL", {}, "takes no SASL login"),
    ],
)
def test_klog_says_what_does_not_fit(server, listener, change, said, tmp_path):
    file = save(tmp_path / "client.properties", server.settings("SCRAM-SHA-512") | change)
    assert (
        said
        in server.klog("topics", "list", "--command-config", file, "-b", server.addresses[listener], status=None).stderr
    )


def test_a_pattern_is_matched_only_against_what_its_member_may_describe(server, secured_klog):
    mark = unique()
    hers, hidden = f"alice-{mark}", f"wages-{mark}"
    server.klog("topics", "create", hers)
    server.klog("topics", "create", hidden)
    settings = server.settings("SCRAM-SHA-512") | {"group.id": hers, "group.protocol": "consumer"}

    def assigned():
        consumer.poll(0.05)
        return {partition.topic for partition in consumer.assignment()}

    with contextlib.closing(Consumer(settings)) as consumer:
        consumer.subscribe([f"^.*-{mark}"])
        assert wait_until(assigned, "an assignment") == {hers}
        assert hidden not in server.klog("groups", "describe", hers, "--json").text
        if server is secured_klog:  # Kafka looks again only after ten minutes.
            server.klog("acls", "add", "--allow=alice", "--operation=read", f"--topic={hidden}")
            wait_until(lambda: assigned() == {hers, hidden}, "the grant to count")
            server.klog("acls", "remove", f"--topic={hidden}", "--yes")
            wait_until(lambda: assigned() == {hers}, "its removal to count")


@pytest.mark.usefixtures("kafka_jars")
def test_kafkas_acl_tool_adds_lists_and_removes(secured_klog):
    topic = unique()
    acl = ["--allow-principal", "User:bob", "--deny-principal", "User:eve", "--operation", "Read", "--topic", topic]
    acl += ["--resource-pattern-type", "prefixed"]
    tool(secured_klog, "acls", "--add", *acl)
    ours = secured_klog.klog("acls", "list", "--topic", f"{topic}-and-more", "--json").objects
    assert [(each["principal"], each["permission"]) for each in ours] == [("User:bob", "allow"), ("User:eve", "deny")]
    listed = tool(secured_klog, "acls", "--list", "--topic", f"{topic}-and-more", "--resource-pattern-type", "match")
    assert "principal=User:eve, host=*, operation=READ, permissionType=DENY" in listed
    tool(secured_klog, "acls", "--remove", "--force", *acl)
    assert secured_klog.klog("acls", "list", "--topic", topic, "--json").objects == []


@pytest.mark.usefixtures("kafka_jars")
def test_kafkas_configs_tool_makes_and_removes_a_user(secured_klog, tmp_path):
    user = ("--alter", "--entity-type", "users", "--entity-name", "carol")
    settings = secured_klog.settings("SCRAM-SHA-256") | {"sasl.username": "carol", "sasl.password": "tune"}
    login = (
        "topics",
        "list",
        "-b",
        settings["bootstrap.servers"],
        "--command-config",
        save(tmp_path / "carol", settings),
    )
    tool(secured_klog, "configs", *user, "--add-config", "SCRAM-SHA-256=[iterations=8192,password=tune]")
    assert ["carol", "SCRAM-SHA-256", "8192"] in [line.split() for line in secured_klog.klog("users", "list").lines]
    secured_klog.klog(*login)
    tool(secured_klog, "configs", *user, "--delete-config", "SCRAM-SHA-256")
    wait_until(lambda: secured_klog.klog(*login, status=None).status == 1, "the login to fail")
