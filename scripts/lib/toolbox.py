"""What the Python scripts and the tests have in common."""

import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")

T = TypeVar("T")


class Failure(Exception):
    """A problem whose message is all that the user needs; scripts print it without a traceback."""


def wait_until(probe: Callable[[], T | None], what: str, timeout: float = 60, step: float = 0.05) -> T:
    """Polls until `probe` returns something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise Failure(f"waited {timeout:g} s for {what}")
        time.sleep(step)
    return result


def assignment(text: str) -> tuple[str, str]:
    """The argparse type of KEY=VALUE."""
    key, value = text.split("=", 1)
    return key, value


def build_go(package: Path, directory: Path) -> Path:
    """Builds the Go program in `package` into `directory`, and returns it."""
    program = directory / package.name
    environment = {**os.environ, "CGO_ENABLED": "0"}
    subprocess.run(["go", "build", "-buildvcs=false", "-o", program, "."], cwd=package, env=environment, check=True)
    return program
