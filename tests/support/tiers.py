"""What the tests of tiered storage share."""

from harness import wait_until

PROMPT = ("--set", "log.retention.check.interval.ms=100")
TIERED = ("-c", "remote.storage.enable=true")


def flags_for(s3, **changes):
    """Those of a dev cluster that tiers to this server."""
    return (*PROMPT, *(f"--set={name}={value}" for name, value in (s3.settings("a/b") | changes).items()))


def await_tiering(cluster, topic, local_bytes=20000):
    """Until all closed segments are uploaded, and the leader's disk holds no more than that."""

    def settled():
        found = cluster.partition(topic)
        return found if found.get("pending_upload_bytes") == 0 and found["local_bytes"] <= local_bytes else None

    return wait_until(settled, f"{topic} to be uploaded", timeout=600)
