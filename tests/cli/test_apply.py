"""klog topics apply, and the same file as the seed of a dev cluster."""

import json
import os
from pathlib import Path

import pytest

from harness import PATIENCE, unique


def topic_file(folder, *topics):
    file = folder / "topics.json"
    file.write_text(json.dumps({"topics": topics}, indent=2))
    return file


def names(cluster):
    return {topic["name"] for topic in cluster.klog("topics", "list", "--json").objects}


def test_apply_creates_grows_and_configures_and_then_has_nothing_to_do(cluster, tmp_path):
    old, new = cluster.create_topic(1, "-c", "retention.ms=1000", "-c", "segment.ms=600000"), unique()
    spelt = {"cleanup.policy": "compact, delete", "min.cleanable.dirty.ratio": "0.50", "max.message.bytes": 5000}
    file = topic_file(
        tmp_path,
        {"name": old, "partition_count": 3, "configs": {"retention.ms": "7d"}},
        {"name": new, "partition_count": 2, "replication_factor": 1, "configs": spelt},
    )
    before = cluster.describe(old)
    preview = cluster.klog("topics", "apply", file, "--dry-run", "--json").objects
    assert preview[0] == {
        "name": old,
        "action": "alter",
        "changes": [
            {"name": "partition_count", "from": 1, "to": 3},
            {"name": "retention.ms", "from": "1000", "to": "604800000"},
        ],
        "executed": False,
    }
    assert preview[1]["action"] == "create"
    assert "  partition_count: 1 -> 3" in cluster.klog("topics", "apply", file, "--dry-run").lines
    assert cluster.describe(old) == before
    assert new not in names(cluster)

    assert cluster.klog("topics", "apply", file, "--json").objects == [step | {"executed": True} for step in preview]
    assert cluster.describe(old)["configs"] == {"retention.ms": "604800000", "segment.ms": "600000"}
    assert [len(cluster.describe(topic)["partitions"]) for topic in (old, new)] == [3, 2]
    assert cluster.describe(new)["configs"]["max.message.bytes"] == "5000"
    again = cluster.klog("topics", "apply", "-", input=file.read_text())
    assert (again.text, again.stderr) == ("", "The cluster matches the file.\n")


@pytest.mark.parametrize(
    ("wish", "complaint"),
    [
        ({"partition_count": 1}, "cannot shrink"),
        ({"replication_factor": 2}, "has 1 replica, not 2"),
        ({"configs": {"retention.msec": 1}}, "did you mean 'retention.ms'?"),
        ({"name": "too-many-replicas", "replication_factor": 9}, "INVALID_REPLICATION_FACTOR"),
    ],
)
def test_apply_changes_nothing_unless_all_can_be_done(cluster, tmp_path, wish, complaint):
    old, new = cluster.create_topic(2, "-r", 1), unique()
    file = topic_file(tmp_path, {"name": new}, {"name": old} | wish)
    assert complaint in cluster.klog("topics", "apply", file, status=1).stderr
    assert new not in names(cluster)


def test_a_read_only_profile_can_preview_but_not_apply(klog, cluster, tmp_path):
    klog("profile", "set", "ro", "-b", cluster.bootstrap, "--read-only")
    apply = ["topics", "apply", topic_file(tmp_path, {"name": unique()}), "--profile", "ro"]
    assert "read-only" in klog(*apply, status=1).stderr
    assert klog(*apply, "--dry-run", "--json").object["action"] == "create"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_is_read(cluster, tmp_path, encoding):
    topic, file = unique(), tmp_path / "topics.json"
    file.write_bytes(f'\r\n{{\r\n\t"topics" : [ {{ "name" : "{topic}" }} ]\r\n}}\r\n\r\n'.encode(encoding))
    assert cluster.klog("topics", "apply", file, "--dry-run").lines == [f"create {topic}"]


@pytest.mark.parametrize(
    ("content", "line", "complaint"),
    [
        ("", 1, "not a JSON object"),
        ("topics:\n  - name: a", 1, "not a JSON object"),
        ("{}", 1, "no list of topics"),
        ('{"topics":[\n{"name":"a"},\n]}', 3, "malformed"),
        ('{"topics":[\n{"name":"a"}', 2, "ends too early"),
        ('{"topic":[]}', 1, "did you mean 'topics'?"),
        ('{"topics":[\n"a"]}', 2, "must be an object"),
        ('{"topics":[\n{}]}', 2, "has no name"),
        ('{"topics":[{"name":"a b"}]}', 1, "'a b'"),
        ('{"topics":[{"name":"a"},\n{"name":"a"}]}', 2, "comes twice"),
        ('{"topics":[{"name":"a",\n"partitions":2}]}', 2, "partition_count"),
        ('{"topics":[{"name":"a",\n"partition_count":0}]}', 2, "from 1 to"),
        ('{"topics":[{"name":"a","configs":{\n"retention.ms":null}}]}', 2, "cannot be 'null'"),
        ('{"topics":[{"name":"a","configs":{\n"retention.ms":"7x"}}]}', 2, "retention.ms"),
        pytest.param('{"topics":' + "[" * 100_000, 1, "nests deeper", id="deep"),
    ],
)
def test_a_fault_in_the_file_is_named_with_its_line(klog, tmp_path, content, line, complaint):
    file = tmp_path / "topics.json"
    file.write_text(content)
    message = klog("topics", "apply", file, "--json", status=1).error["message"]
    assert message.startswith(f"line {line} of '{file}': ")
    assert complaint in message


def test_a_seed_loads_records_only_into_the_topics_that_it_creates(dev_cluster, tmp_path):
    (tmp_path / "orders.jsonl").write_text('{"key":"c42","value":"paid","partition":1}\n')
    orders = {"name": "orders", "partition_count": 2, "records": "orders.jsonl"}
    cluster = dev_cluster(1, "--seed", topic_file(tmp_path, orders))
    [record] = cluster.records("orders")
    assert (record["key"], record["value"], record["partition"]) == ("c42", "paid", 1)

    file = topic_file(tmp_path, orders | {"configs": {"retention.ms": "1d"}}, orders | {"name": "later"})
    cluster.control("up", "-d", "--seed", file)
    assert cluster.values("orders") == cluster.values("later") == ["paid"]
    assert cluster.describe("orders")["configs"] == {"retention.ms": "86400000"}
    assert "records are not loaded" in cluster.klog("topics", "apply", file).stderr


def test_a_seed_that_fails_leaves_no_half_loaded_topic_and_no_new_cluster(klog, dev_cluster, tmp_path):
    file = topic_file(tmp_path, {"name": "orders", "records": "orders.jsonl"})
    run = ["dev-cluster", "run", "-n", 1, "--seed", file, "--", "true"]
    assert "orders.jsonl" in klog(*run, status=125).stderr
    (tmp_path / "orders.jsonl").write_text('{"value":"paid"}\n{"customer":42}\n')
    assert f"line 2 of '{tmp_path}/orders.jsonl'" in klog(*run, status=125).stderr
    klog("dev-cluster", "up", "-d", "-n", 1, "--port", 0, "--seed", file, status=1)
    assert klog("dev-cluster", "list", "--json").objects == []

    cluster = dev_cluster(1)
    cluster.control("up", "-d", "--seed", file, status=1)
    assert "orders" not in names(cluster)


def test_growth_that_the_broker_refuses_is_found_before_any_change(dev_cluster, tmp_path):
    cluster = dev_cluster(1, "--topic", "old")
    file = topic_file(tmp_path, {"name": "new"}, {"name": "old", "partition_count": 2_000_000})
    assert "partitions" in cluster.klog("topics", "apply", file, status=1).stderr
    assert "new" not in names(cluster)


def test_a_topic_whose_seed_was_cut_short_is_not_taken_for_loaded(dev_cluster, tmp_path):
    (tmp_path / "orders.jsonl").write_text('{"value":"paid"}\n')
    file = topic_file(tmp_path, {"name": "orders", "records": "orders.jsonl"})
    cluster = dev_cluster(1, "--topic", "orders")
    note = Path(cluster.control("status", "--json").object["dir"]) / "dev-cluster.seeding"
    note.write_text("orders")
    assert "has not finished loading topic 'orders'" in cluster.control("up", "-d", "--seed", file, status=1).stderr
    cluster.klog("topics", "delete", "orders")
    cluster.control("up", "-d", "--seed", file)
    assert cluster.values("orders") == ["paid"]
    assert not note.exists()


def test_two_names_that_would_collide_are_found_before_any_change(klog, tmp_path):
    file = topic_file(tmp_path, {"name": "a.b"}, {"name": "a_b"})
    assert "differs from 'a.b' only in" in klog("topics", "apply", file, status=None).stderr


def test_all_is_applied_though_nobody_reads_the_output(shared_cluster, tmp_path):
    wanted = [unique() for _ in range(3)]
    reader, writer = os.pipe()
    os.close(reader)
    process = shared_cluster.klog.spawn(
        "topics", "apply", topic_file(tmp_path, *({"name": name} for name in wanted)), stdout=writer
    )
    os.close(writer)
    assert process.wait(PATIENCE) == 0
    assert set(wanted) <= set(names(shared_cluster))
