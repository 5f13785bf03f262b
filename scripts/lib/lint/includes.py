"""Which of the project's files a C++ file includes."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path

_QUOTED = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"]+)"', re.MULTILINE)


@functools.cache
def quoted_includes(file: Path) -> list[str]:
    return _QUOTED.findall(file.read_text(encoding="utf-8"))


def closure(file: Path, search_path: Sequence[Path]) -> set[Path]:
    """The file and all that it includes with quotes, at any depth."""
    found = set()
    waiting = [file]
    while waiting:
        if (file := waiting.pop()) in found:
            continue
        found.add(file)
        for name in quoted_includes(file):
            candidates = (directory / name for directory in (file.parent, *search_path))
            waiting += [candidate.resolve() for candidate in candidates if candidate.is_file()][:1]
    return found
