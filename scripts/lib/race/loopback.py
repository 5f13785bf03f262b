"""klog turns BBR's pacing off on its loopback sockets, and Kafka does not. The race should not be won by that."""

import ctypes
import fcntl
import socket
import struct
import sys
from pathlib import Path

_SETTING = Path("/proc/sys/net/ipv4/tcp_congestion_control")
_CLONE_NEWNET, _SIOCSIFFLAGS, _IFF_UP = 0x40000000, 0x8914, 1


def congestion_control() -> str:
    return _SETTING.read_text().strip()


def level() -> None:
    """Where BBR is the default, moves this process to a network of its own whose default is Reno."""
    if not congestion_control().startswith("bbr"):
        return
    if ctypes.CDLL(None).unshare(_CLONE_NEWNET) != 0:
        print("Kafka's sockets will be paced by BBR, and klog's will not. Run as root to level that.", file=sys.stderr)
        return
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    _SETTING.write_text("reno")
