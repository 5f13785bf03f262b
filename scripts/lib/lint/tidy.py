"""Runs clang-tidy on the unity translation units of build/, or on those whose path holds one of the arguments.

Parsing the standard library costs more than checking most of our files, hence a unit at a time and not a file at a
time. A clean unit leaves a mark in the user's cache, named by a hash of its inputs, and is skipped until they change.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lint.includes import closure
from toolbox import CACHE, ROOT

TIDY = "clang-tidy-22"
MARKS = CACHE / "klog" / "tidy"


def _parsing_flags(command: str) -> list[str]:
    """Leaves out g++'s warnings, and its precompiled header, which clang cannot read."""
    flags = ["-fmacro-backtrace-limit=1"]
    words = iter(shlex.split(command))
    for word in words:
        if word == "-isystem":
            flags += [word, next(words)]
        elif word.startswith(("-D", "-I", "-std=")):
            flags.append(word)
    return flags


class Unit:
    def __init__(self, file: Path, command: str) -> None:
        self.file = file
        self.name = str(file.relative_to(ROOT)).removeprefix("build/unity/")
        self.flags = _parsing_flags(command)
        self.inputs = sorted(closure(file, [Path(flag[2:]) for flag in self.flags if flag.startswith("-I")]))

    def size(self) -> int:
        return sum(file.stat().st_size for file in self.inputs)

    def mark(self, version: bytes) -> Path:
        """The same in any checkout, wherever it lies."""
        digest = hashlib.sha256(version + repr(self.flags).replace(str(ROOT), "").encode())
        for file in [Path(__file__), ROOT / ".clang-tidy", *self.inputs]:
            digest.update((bytes(file) + b"\0" + file.read_bytes()).replace(bytes(ROOT), b"") + b"\0")
        return MARKS / digest.hexdigest()

    def check(self, mark: Path) -> bool:
        started = time.monotonic()
        # To clang-tidy, the .cpp files that a unit includes are headers too.
        ours = f"--header-filter=^{re.escape(str(ROOT))}/(build/unity/[./]*)?(cmd|include|lib|tests)/"
        command = [TIDY, "--quiet", f"--config-file={ROOT}/.clang-tidy", ours, str(self.file), "--", *self.flags]
        result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
        clean = result.returncode == 0
        if clean:
            mark.touch()
        print(f"{self.name}: {time.monotonic() - started:.0f} s", "" if clean else f"\n{result.stdout}", flush=True)
        return clean


def main(wanted: list[str]) -> bool:
    entries = json.loads((ROOT / "build" / "compile_commands.json").read_text())
    units = [Unit(Path(entry["file"]), entry["command"]) for entry in entries if "cmake_pch" not in entry["file"]]
    units = [unit for unit in units if not wanted or any(word in unit.name for word in wanted)]
    # The rest of what it prints describes this machine's processor.
    version = subprocess.check_output([TIDY, "--version"]).partition(b"\n")[0]
    MARKS.mkdir(parents=True, exist_ok=True)
    marks = {unit: unit.mark(version) for unit in sorted(units, key=Unit.size, reverse=True)}
    changed = {unit: mark for unit, mark in marks.items() if not mark.exists()}
    print(f"clang-tidy: checking {len(changed)} of {len(units)} units", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(Unit.check, changed, changed.values()))
    return all(results)


if __name__ == "__main__":
    sys.exit(0 if main(sys.argv[1:]) else 1)
