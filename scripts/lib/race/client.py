"""Calls the load program in load/, which is the only client that either system sees."""

import contextlib
import json
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from toolbox import Failure

Report = dict[str, Any]

_PATIENCE = 300  # Seconds.


@dataclass
class Client:
    program: Path
    bootstrap: str

    def run(self, verb: str, **options: object) -> Report:
        with self._process(verb, options) as process:
            return _finish(process)

    @contextlib.contextmanager
    def meanwhile(self, verb: str, **options: object) -> Iterator[Callable[[], Report]]:
        """Enters once the program is ready. The function that it gives tells it to finish, and waits for that."""
        with self._process(verb, options) as process:
            if not (process.stdout and process.stdout.readline()):
                raise Failure(f"load {verb} failed")
            yield lambda: _finish(process)

    @contextlib.contextmanager
    def _process(self, verb: str, options: dict[str, object]) -> Iterator[subprocess.Popen[bytes]]:
        flags = [f"-{name.replace('_', '-')}={value}" for name, value in options.items()]
        command = [str(self.program), verb, f"-brokers={self.bootstrap}", *flags]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
            try:
                yield process
            finally:
                process.kill()


def _finish(process: subprocess.Popen[bytes]) -> Report:
    output, _ = process.communicate(timeout=_PATIENCE)
    if process.returncode != 0:
        raise Failure(f"{process.args!s} exited with status {process.returncode}")
    report: Report = json.loads(output)
    return report
