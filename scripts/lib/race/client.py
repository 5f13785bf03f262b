"""Calls the programs that put load on a cluster: load/, on franz-go, and the two producers in outside/."""

import contextlib
import json
import select
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import apache_kafka
from toolbox import ROOT, Failure

Report = dict[str, Any]

_PATIENCE = 300  # Seconds.
_OUTSIDE = Path(__file__).parent / "outside"


class Running:
    """A program that reports in lines of JSON."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process

    def hear(self) -> Report:
        output = self._process.stdout
        if not (output and select.select([output], [], [], _PATIENCE)[0] and (line := output.readline())):
            raise Failure(f"{self._process.args!s} failed, or said nothing for {_PATIENCE} s")
        report: Report = json.loads(line)
        return report

    def ask(self) -> Report:
        if self._process.stdin:
            self._process.stdin.write(b"\n")
        return self.hear()

    def finish(self) -> Report:
        """Closes its input, which starts a measured run and ends an open one."""
        if self._process.stdin:
            self._process.stdin.close()
        return self.hear()


@contextlib.contextmanager
def _started(command: Sequence[object]) -> Iterator[Running]:
    words = list(map(str, command))
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        try:
            yield Running(process)
        finally:
            process.kill()


@contextlib.contextmanager
def once_ready(command: Sequence[object]) -> Iterator[Running]:
    with _started(command) as running:
        running.hear()
        yield running


@dataclass
class Client:
    program: Path
    bootstrap: str
    tls: bool = False

    def command(self, verb: str, **options: object) -> list[object]:
        flags = [f"-{name.replace('_', '-')}={value}" for name, value in options.items()]
        return [self.program, verb, f"-brokers={self.bootstrap}", f"-tls={self.tls}", *flags]

    def run(self, verb: str, **options: object) -> Report:
        with _started(self.command(verb, **options)) as running:
            return running.finish()

    def meanwhile(self, verb: str, **options: object) -> contextlib.AbstractContextManager[Running]:
        """For the verbs that say when they are ready."""
        return once_ready(self.command(verb, **options))


def outside_producer(library: str) -> list[str]:
    """The first words of the command."""
    if library == "librdkafka":
        return [str(ROOT / "build" / "rdkafka_load")]
    return apache_kafka.java(str(_OUTSIDE / "JavaLoad.java"), jvm=("-Xms512M", "-Xmx512M", "-XX:+UseParallelGC"))
