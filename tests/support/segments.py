"""What a broker has stored, as `klog dump-segment` reads it."""

from pathlib import Path


def dump(klog, path, *flags):
    """The objects for a file or a partition's directory, which must be undamaged."""
    return klog("dump-segment", path, "--json", *flags).objects


def of_type(kind, objects):
    return [found for found in objects if found["type"] == kind]


def replica_directory(cluster, broker_id, topic, partition=0):
    return Path(cluster.broker(broker_id)["dir"]) / f"{topic}-{partition}"


def log_bytes(directory):
    """The batches of one replica, whichever way they are split into segments."""
    return b"".join(file.read_bytes() for file in sorted(directory.glob("*.log")))
