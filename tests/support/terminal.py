"""A pseudo-terminal to run commands on."""

import fcntl
import os
import re
import select
import struct
import termios
import unicodedata

from harness import PATIENCE

ERASE_LINE = "\r\x1b[K"


def display_width(line):
    return sum(
        0 if unicodedata.combining(character) else 2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in line
    )


class Terminal:
    """Runs a command with the streams named in `on` going to a terminal. `options` are those of `Klog.spawn`."""

    def __init__(self, klog, *words, columns=80, on=("stdout", "stderr"), **options):
        self._screen, device = os.openpty()
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        self.process = klog.spawn(*words, **dict.fromkeys(on, device) | options)
        os.close(device)
        self._received = b""

    @property
    def written(self):
        """All that the command has sent so far, escape sequences included."""
        return self._received.decode(errors="replace").replace("\r\n", "\n")

    def _read(self):
        assert select.select([self._screen], [], [], PATIENCE)[0], f"nothing came after {self.written!r}"
        try:
            more = os.read(self._screen, 65536)
        except OSError:  # Linux's way to say that the other end is closed.
            return False
        self._received += more
        return bool(more)

    def await_match(self, pattern):
        while not (match := re.search(pattern, self.written)):
            assert self._read(), f"{pattern} is not in {self.written!r}"
        return match

    def finish(self, status=0):
        """Waits for the command's end, and gives the lines that it leaves on the screen."""
        while self._read():
            pass
        os.close(self._screen)
        assert self.process.wait(PATIENCE) == status, self.written
        lines = [re.sub(r"\x1b\[\d*[mK]", "", line.rpartition("\r")[2]) for line in self.written.split("\n")]
        return lines if lines[-1] else lines[:-1]
