"""`klog dev-cluster events`."""

import json
import signal

from harness import read_line, unique


def test_a_crash_is_told_from_its_cause_to_its_end_and_outlives_the_cluster(dev_cluster):
    cluster = dev_cluster(3, "--topic", "orders")
    leader = cluster.partition("orders")["leader"]
    cluster.control("kill", leader)
    elected = cluster.await_event("leader_elected", "orders-0")
    cluster.control("start", leader)
    cluster.await_event("isr_expanded", "orders-0")
    cluster.control("down")

    assert list(elected) == ["timestamp", "type", "broker", "topic", "partition", "group", "message", "details"]
    assert (elected["topic"], elected["partition"], elected["group"]) == ("orders", 0, None)
    assert elected["details"]["previous_leader"] == leader != elected["details"]["leader"]
    assert elected["details"]["cause"] == f"broker {leader} is gone (its process has ended)"
    events = cluster.events()
    assert [event["timestamp"] for event in events] == sorted(event["timestamp"] for event in events)
    story = [event["type"] for event in events if event["topic"] == "orders" or "killed" in event["message"]]
    assert story[:5] == ["topic_created", "process", "leader_elected", "isr_shrunk", "isr_expanded"]
    lines = cluster.control("events").lines
    assert [line.split(None, 3)[1:] for line in lines] == [[str(e["broker"]), e["type"], e["message"]] for e in events]


def test_a_new_controller_says_what_became_of_the_last(dev_cluster):
    cluster = dev_cluster(3)
    [former] = cluster.control("kill", "--controller").lines
    event = cluster.await_event("controller_elected", f"because node {former} is gone (its process has ended)")
    assert event["details"] == {"previous_controller": int(former)}
    assert cluster.events("--type", "quorum_lost") == []
    cluster.control("kill", "--controller")
    cluster.await_event("quorum_lost", "most voters are down")


def test_a_healthy_cluster_refuses_nothing_and_a_refusal_gives_its_figures(dev_cluster):
    cluster = dev_cluster(1)
    cluster.klog("produce", cluster.create_topic(), input="x\n")
    cluster.klog("topics", "create", "orders")
    cluster.klog("consume", "orders", "-g", "g", "-e")
    assert cluster.events("--type", "request_refused,connection_closed") == []
    cluster.klog("consume", "orders", "-g", "g", "-Xsession.timeout.ms=1000", status=1)
    cluster.await_event(
        "request_refused", "its session.timeout.ms is 1000, and the broker allows 6000 to", "--group", "g"
    )


def test_a_failed_login_names_its_user_and_mechanism(dev_cluster):
    cluster = dev_cluster(1, "--sasl")
    keys = ["security.protocol=SASL_PLAINTEXT", "sasl.mechanism=SCRAM-SHA-256", "sasl.username=eve", "sasl.password=no"]
    cluster.klog("topics", "list", *(f"-X{key}" for key in keys), status=1)
    cluster.await_event("connection_closed", "its SCRAM-SHA-256 login as 'eve' failed")


def test_a_silent_member_is_expelled_by_name(dev_cluster):
    cluster = dev_cluster(1, "--topic", "orders", "--set", "group.min.session.timeout.ms=500")
    member = cluster.klog.spawn("consume", "orders", "-g", "g", "-Xclient.id=sleepy", "-Xsession.timeout.ms=1000")
    cluster.await_event("group_stable", "with 1 member")
    member.send_signal(signal.SIGSTOP)
    expelled = cluster.await_event("member_expelled", "client 'sleepy' has sent no heartbeat", "--group", "g")
    assert expelled["details"]["client_id"] == "sleepy"
    cluster.await_event("rebalance", expelled["details"]["cause"])


def test_a_second_producer_aborts_and_fences_the_first(dev_cluster):
    cluster = dev_cluster(1, "--topic", "orders")
    first = cluster.klog.spawn("produce", "orders", "--transactional-id", "pay", "-Xclient.id=first")
    first.stdin.write(b"open\n")
    cluster.klog("consume", "orders", "--read-uncommitted", "-n", 1)
    cluster.klog("produce", "orders", "--transactional-id", "pay", input="second\n")
    first.communicate(b"late\n")
    assert cluster.await_event("transaction_aborted", "fences the one before")["details"]["transactional_id"] == "pay"
    assert cluster.await_event("producer_fenced", "client 'first'")["details"]["transactional_id"] == "pay"


def test_repeats_are_counted_and_a_clients_name_stays_text(dev_cluster):
    cluster = dev_cluster(1, "--topic", "orders")
    cluster.control("fail", "produce", "--error", "NOT_ENOUGH_REPLICAS", "--count", 6)
    cluster.klog("produce", "orders", "-X", "client.id=a\x1b[2J\nb", input="x\n")
    cluster.await_event("request_refused", "more time")
    first, *counts = cluster.events("--type", "Request-Refused", "--topic", "orders")
    assert first["details"]["client_id"] == "a\x1b[2J\nb"
    assert len(counts) <= sum(count["details"]["repeats"] for count in counts) <= 5
    assert "client 'a\\x1b[2J\\nb'" in cluster.control("events", "--topic", "orders").lines[1]


def test_follow_goes_on_until_the_cluster_is_down(dev_cluster):
    cluster = dev_cluster(1, "--topic", "before")
    following = cluster.klog.spawn(
        "dev-cluster", "events", "--follow", "--json", "--type", "topic_created,topic_deleted"
    )
    assert json.loads(read_line(following.stdout))["topic"] == "before"
    cluster.klog("topics", "delete", "before")
    cluster.control("down")
    assert json.loads(following.communicate()[0].splitlines()[-1])["message"] == "topic 'before' is deleted"
    assert following.returncode == 0


def test_filters_narrow_and_a_wrong_type_lists_the_right_ones(shared_cluster):
    topic = shared_cluster.create_topic()
    assert [event["topic"] for event in shared_cluster.events("--topic", topic, "--type=topic_created")] == [topic]
    assert shared_cluster.events("--since", "-1d") != []
    assert shared_cluster.events("--since", "2999-01-01") == shared_cluster.events("--group", unique()) == []
    assert "leader_elected" in shared_cluster.control("events", "--type", "election", status=2).stderr
