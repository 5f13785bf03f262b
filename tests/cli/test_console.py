"""The console's JSON routes, and who may use them. test_console_page.py has the page."""

import http.client
import json
import os
import signal
import socket
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest

from harness import KEEP_FOR_EVER, PATIENCE, unique, wait_until

ROUTES = [("GET", name) for name in ("status", "activity", "events", "topics", "topic", "groups", "group", "records")]
ROUTES += [("POST", "records"), ("POST", "faults")]


class Console:
    def __init__(self, cluster):
        address = urlsplit(cluster.status()["console"])
        self.host, self.port, self.token = address.netloc, address.port, address.query.removeprefix("token=")

    def request(self, method, path, headers, body=None):
        connection = http.client.HTTPConnection(self.host, timeout=PATIENCE)
        try:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response, response.read()
        finally:
            connection.close()

    def __call__(self, route, parameters=(), method="GET", body=None, status=200):
        headers = {"Authorization": f"Bearer {self.token}"}
        response, answer = self.request(method, f"/api/{route}?{urlencode(parameters)}", headers, body)
        assert response.status == status, answer
        return json.loads(answer)

    def read_on(self, parameters):
        """The records of every page."""
        page = {"next": "", "remaining": 1}
        while page["remaining"] > 0:
            page = self("records", parameters | {"after": page["next"]})
            yield from page["records"]


@pytest.fixture(scope="module")
def console(shared_cluster):
    return Console(shared_cluster)


def children_of(pid):
    return set(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


@pytest.mark.parametrize(("method", "route"), ROUTES)
def test_no_route_answers_without_the_token_or_to_another_site(console, method, route):
    path, right = f"/api/{route}", {"Authorization": f"Bearer {console.token}"}
    for headers, status in [
        ({}, 401),
        ({"Authorization": f"Bearer {console.token[:-1]}"}, 401),
        ({"Cookie": f"token={console.token}"}, 401),
        (right | {"Origin": "http://example.test"}, 403),
        (right | {"Origin": "null"}, 403),
        (right | {"Origin": f"http://127.0.0.1:{console.port + 1}"}, 403),
        (right | {"Host": f"example.test:{console.port}"}, 403),
        (right | {"Host": "127.0.0.1.example.test", "Origin": "http://127.0.0.1.example.test"}, 403),
    ]:
        response, body = console.request(method, path, headers)
        assert (response.status, list(json.loads(body))) == (status, ["error", "message"]), headers
    for headers in [right | {"Origin": f"http://{console.host}"}, right | {"Host": "localhost:8000"}]:
        assert console.request(method, path, headers)[0].status in (200, 400)


def test_the_page_holds_no_secret_and_may_load_only_its_own_files(console):
    response, page = console.request("GET", "/", {})
    assert response.status == 200
    assert console.token.encode() not in page
    assert response.headers["Content-Security-Policy"].startswith("default-src 'self';")
    assert console.request("GET", "/", {"Host": "example.test"})[0].status == 403
    assert console.request("GET", f"/api/status?token={console.token}", {})[0].status == 200


def test_a_fault_needs_a_post_and_bad_requests_name_their_cause(console, shared_cluster):
    topic = shared_cluster.create_topic()
    for route, parameters, method, body, status, words in [
        ("faults", {"verb": "kill", "broker": 1}, "GET", None, 405, "no route GET"),
        ("faults", {"verb": "melt", "broker": 1}, "POST", None, 400, "the verbs are"),
        ("faults", {"verb": "heal", "broker": 4}, "POST", None, 400, "from 1 to 3"),
        ("nothing", {}, "GET", None, 404, "no route"),
        ("topic", {}, "GET", None, 400, "name is missing"),
        ("topic", {"name": "missing"}, "GET", None, 404, "missing"),
        ("group", {"name": "missing"}, "GET", None, 404, "missing"),
        ("records", {"topic": topic, "partition": 1}, "GET", None, 400, "from 0 to 0"),
        ("records", {"topic": topic, "from": "soon"}, "GET", None, 400, "soon"),
        ("records", {"topic": topic, "after": "0:x"}, "GET", None, 400, "0:x"),
        ("records", {"topic": topic}, "POST", "{", 400, "no record object"),
        ("records", {"topic": topic}, "POST", '{"price": 1}', 400, "price"),
    ]:
        assert words in console(route, parameters, method, body, status)["message"]
    assert shared_cluster.values(topic) == []


def test_routes_give_what_the_commands_print(console, shared_cluster):
    klog, topic, group = shared_cluster.klog, shared_cluster.create_topic(2, "-c", "segment.ms=60000"), unique("g /&")
    sent = console("records", {"topic": topic}, "POST", '{"key": "k", "value_base64": "/w==", "headers": {"a": "b"}}')
    assert [sent] == shared_cluster.records(topic) == console("records", {"topic": topic})["records"]
    klog("consume", topic, "-g", group, "-e")

    def includes(whole, part):
        return whole is not None and whole | part == whole

    def named(objects, field, name):
        return next((each for each in objects if each[field] == name), None)

    listed_topic = named(klog("topics", "list", "--json").objects, "name", topic)
    listed_group = named(klog("groups", "list", "--json").objects, "group", group)
    wait_until(lambda: includes(console("topic", {"name": topic}), shared_cluster.describe(topic)), "describe matches")
    wait_until(lambda: includes(named(console("topics"), "name", topic), listed_topic), "the topic is listed")
    wait_until(lambda: includes(named(console("groups"), "group", group), listed_group), "the group is listed")
    wait_until(lambda: console("status") == shared_cluster.status(), "the status matches")
    assert includes(console("group", {"name": group}), klog("groups", "describe", group, "--json").object)
    assert console("events", {"group": group}) == shared_cluster.events("--group", group) != []


def test_pages_leave_nothing_out_and_filters_and_times_narrow_them(console, shared_cluster):
    topic = shared_cluster.create_topic(3, *KEEP_FOR_EVER)
    records = [{"key": f"k{n % 7}", "value": f"<{n}>", "timestamp": 10**12 + n} for n in range(300)]
    shared_cluster.klog("produce", topic, "--json", input=json.dumps(records))

    def values(parameters):
        return [record["value"] for record in console.read_on({"topic": topic, "limit": 40} | parameters)]

    assert values({"from": "start"}) == [record["value"] for record in records]
    assert values({"from": f"@{10**12 + 297}"}) == ["<297>", "<298>", "<299>"]
    assert values({"from": "start", "key": "k3", "text": "<1"}) == [
        f"<{n}>" for n in range(3, 300, 7) if str(n)[0] == "1"
    ]
    assert values({"limit": 2}) == ["<298>", "<299>"]
    assert values({"text": "<17>"}) == ["<17>"]


def test_an_open_transaction_is_named_wherever_it_hides_records(dev_cluster):
    cluster = dev_cluster(1, "--topic", "orders")
    console = Console(cluster)
    cluster.klog("produce", "orders", input="seen\n")
    cluster.klog("consume", "orders", "-g", "g", "-e")
    cluster.klog.spawn("produce", "orders", "--transactional-id", "hung").stdin.write(b"hidden\n")
    assert cluster.await_event("transaction_open", "'hung'")["topic"] == "orders"
    wait_until(lambda: [log["held_at"] for log in console("topic", {"name": "orders"})["logs"]] == [1], "it is held")
    for route, parameters in [("records", {"topic": "orders"}), ("group", {"name": "g"})]:
        assert "holds back orders-0 from offset 1 on" in console(route, parameters)["warnings"][0]


def test_it_runs_only_once_it_is_opened_and_outlasts_every_broker(dev_cluster):
    cluster = dev_cluster(3, "--topic", "orders")
    supervisor, console = cluster.status()["pid"], Console(cluster)
    brokers = children_of(supervisor)
    assert brokers == {broker["pid"] for broker in cluster.status()["brokers"]}

    console("status")
    [process] = children_of(supervisor) - brokers
    os.kill(process, signal.SIGKILL)
    wait_until(lambda: process not in children_of(supervisor), "the console is gone")
    cluster.status()  # The supervisor has dealt with that by now.
    wait_until(lambda: len(console("topic", {"name": "orders"})["logs"]) == 3, "another has seen all logs")

    cluster.control("kill", "--all")
    wait_until(lambda: all(log["stale"] for log in console("topic", {"name": "orders"})["logs"]), "all logs are stale")
    assert "no leader" in console("records", {"topic": "orders"})["warnings"][0]
    assert [each["id"] for each in console("faults", {"verb": "start", "broker": 2}, "POST")["brokers"]] == [2]
    assert [broker["state"] for broker in console("status")["brokers"]] == ["killed", "running", "killed"]


def test_a_restart_changes_the_token_and_the_port_only_if_it_is_taken(dev_cluster):
    cluster = dev_cluster(1)
    first = Console(cluster)
    first("status")
    cluster.control("down")
    cluster.control("up", "-d")
    assert Console(cluster).port == first.port
    first("status", status=401)
    cluster.control("down")
    with socket.create_server(("127.0.0.1", first.port)):
        cluster.control("up", "-d")
        assert Console(cluster)("status")["name"] == cluster.name


def test_it_reads_a_secured_cluster(dev_cluster):
    authorizer = "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer"
    console = Console(dev_cluster(1, "--tls", "--sasl", "--set", authorizer, "--topic", "orders"))
    sent = console("records", {"topic": "orders"}, "POST", '{"value": "secret"}')
    wait_until(lambda: console("records", {"topic": "orders"})["records"] == [sent], "the record is read")
