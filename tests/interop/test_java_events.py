"""What a Java client does wrong, a dev cluster's events say."""

from drivers import Service, java_program


def test_each_event_names_the_client_and_the_cause(dev_cluster, tmp_path, request):
    cluster = dev_cluster(3)
    cluster.klog("topics", "create", "small", "-c", "max.message.bytes=1000")
    cluster.klog("topics", "create", "strict", "-c", "min.insync.replicas=3")
    cluster.control("stop", 3)
    java = Service([*java_program("Misbehaver", tmp_path), cluster.bootstrap], tmp_path / "java.log")
    java.start()
    request.addfinalizer(java.kill)

    for kind, about, client, cause in [
        ("request_refused", "--topic=small", "java-large", "max.message.bytes"),
        ("request_refused", "--topic=strict", "java-careful", "min.insync.replicas of 3"),
        ("rebalance", "--group=classic", "java-stuck", "as it did not poll within its max.poll.interval.ms of 2000"),
        ("rebalance", "--group=consumer", "java-stuck", "did not poll within its max.poll.interval.ms of 2000"),
    ]:
        event = cluster.await_event(kind, cause, about)
        assert f"client '{client}'" in event["message"]
        assert event["details"]["client_id"] == client
