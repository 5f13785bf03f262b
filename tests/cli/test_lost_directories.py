"""A dev cluster whose brokers' directories are deleted."""

import shutil
from pathlib import Path

import pytest


def empty(cluster, *brokers):
    cluster.control("stop", *brokers)
    for broker in brokers:
        shutil.rmtree(cluster.broker(broker)["dir"])


def test_an_emptied_voter_names_the_broker_that_it_needs(dev_cluster):
    cluster = dev_cluster(3, "--topic", "orders")
    cluster.klog("produce", "orders", input="a\n")
    cluster.control("stop", 3)
    empty(cluster, 1)

    def names_the_way_out(outcome):
        return "broker 1 has a new data directory" in outcome.stderr and "dev-cluster start 3'" in outcome.stderr

    assert names_the_way_out(cluster.control("start", 1, status=1))
    assert names_the_way_out(cluster.control("restart", 1, status=1))
    cluster.control("pause", 2)
    assert names_the_way_out(cluster.control("heal", status=1))
    assert names_the_way_out(cluster.control("status"))
    assert names_the_way_out(cluster.control("snapshot", "save", "stuck"))
    assert cluster.control("snapshot", "list", "--json").object["name"] == "stuck"
    cluster.control("start", 3)
    assert cluster.values("orders") == ["a"]


def test_when_most_voters_are_emptied_only_a_snapshot_or_a_wipe_helps(dev_cluster):
    cluster = dev_cluster(3, "--topic", "orders")
    cluster.klog("produce", "orders", input="a\n")
    cluster.control("snapshot", "save", "whole")
    empty(cluster, 1, 3)
    outcomes = [cluster.control("start", "--all", status=1), cluster.control("status")]
    cluster.control("down")
    for outcome in [*outcomes, cluster.control("up", "-d", status=1)]:
        for words in ("most voters have lost their data (brokers 1 and 3)", "snapshot restore", "down --wipe"):
            assert words in outcome.stderr
    cluster.control("snapshot", "restore", "whole")
    cluster.control("up", "-d")
    assert cluster.values("orders") == ["a"]


def test_when_all_voters_are_emptied_a_new_cluster_takes_them_all(dev_cluster):
    cluster = dev_cluster(3)
    empty(cluster, 1, 2, 3)
    assert "no quorum without broker 3" in cluster.control("start", 1, 2, status=1).stderr
    cluster.control("start", 3)
    assert cluster.status()["controller"]


@pytest.mark.parametrize("words", ["start 3", "snapshot restore whole"])
def test_a_deleted_folder_is_made_again(dev_cluster, words):
    cluster = dev_cluster(3, "--topic", "orders")
    cluster.klog("produce", "orders", input="a\n")
    cluster.control("snapshot", "save", "whole")
    cluster.control("stop", 3)
    shutil.rmtree(Path(cluster.broker(3)["dir"]).parent)
    cluster.control(*words.split())
    assert cluster.broker(3)["state"] == "running"
    assert cluster.values("orders") == ["a"]
