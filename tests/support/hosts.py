"""Hosts on one machine: network namespaces on a bridge of their own, with no way out of it."""

import contextlib
import os
import subprocess

import pytest

from harness import BINARY, PATIENCE, unique
from outsiders import require


def _run(*words, **options):
    return subprocess.run(list(map(str, words)), check=True, timeout=PATIENCE, **options)


class Hosts:
    """Host N is named hostN. Those with an even number are known by an IPv6 address, and the others by IPv4."""

    def __init__(self, numbers, directory, cleanup):
        self._prefix, self._cleanup = unique("klog"), cleanup
        self._names = directory / "hosts"
        self._names.write_text("".join(f"{self.address(number)} host{number}\n" for number in numbers))
        hub = self._add("hub")
        _run("ip", "-n", hub, "link", "add", "name", "bridge0", "up", "type", "bridge")
        for number in numbers:
            host = self._add(number)
            _run(
                "ip",
                "-n",
                hub,
                "link",
                "add",
                "name",
                f"to{number}",
                "up",
                "master",
                "bridge0",
                "type",
                "veth",
                "peer",
                "name",
                "eth0",
                "netns",
                host,
            )
            steps = [f"addr add 192.0.2.{number}/24 dev eth0", f"addr add 2001:db8::{number}/64 dev eth0 nodad"]
            _run(
                "ip",
                "-n",
                host,
                "-batch",
                "-",
                input="\n".join([*steps, "link set eth0 up", "link set lo up"]),
                text=True,
            )

    @classmethod
    @contextlib.contextmanager
    def made(cls, numbers, directory):
        require("ip", "nft")
        if os.geteuid() != 0:
            pytest.skip("only root can make network namespaces")
        with contextlib.ExitStack() as cleanup:
            yield cls(numbers, directory, cleanup)

    def _add(self, suffix):
        _run("ip", "netns", "add", name := f"{self._prefix}-{suffix}")
        self._cleanup.callback(_run, "ip", "netns", "delete", name)
        return name

    @staticmethod
    def address(number):
        return f"192.0.2.{number}" if number % 2 else f"2001:db8::{number}"

    def spawn(self, number, *words, **options):
        """Starts klog on that host. `ip netns exec` gives it mounts of its own, so only it sees the host names."""
        with_names = ["sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"', self._names]
        command = ["ip", "netns", "exec", f"{self._prefix}-{number}", *with_names, BINARY, *words]
        process = self._cleanup.enter_context(subprocess.Popen(list(map(str, command)), **options))
        self._cleanup.callback(process.kill)
        return process

    @contextlib.contextmanager
    def _dropping(self, number, *matches):
        nft = ["ip", "netns", "exec", f"{self._prefix}-{number}", "nft"]
        rules = "".join(f"{match} drop;" for match in matches)
        _run(*nft, f"table inet faults {{ chain in {{ type filter hook input priority 0; {rules} }}; }}")
        yield
        _run(*nft, "delete table inet faults")

    def cut_off(self, number, others):
        """For a `with` block, the host hears nothing from those."""
        return self._dropping(
            number, *(match for n in others for match in (f"ip saddr 192.0.2.{n}", f"ip6 saddr 2001:db8::{n}"))
        )

    def losing(self, number, percent):
        return self._dropping(number, f"meta l4proto tcp numgen random mod 100 < {percent}")
