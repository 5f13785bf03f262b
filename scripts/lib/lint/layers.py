"""Checks that each module of lib/ includes only itself and modules in the rows above its own."""

import sys
from collections.abc import Iterator
from pathlib import Path

from lint.includes import quoted_includes
from toolbox import ROOT

ROWS = [
    ["base"],
    ["runtime", "config"],
    ["record", "protocol"],
    ["net", "log", "security"],
    ["raft", "metadata", "client"],
    ["controller", "text", "api"],
    ["replication"],
    ["coordinator", "tiered"],
    ["group", "txn"],
    ["broker"],
    ["http"],
    ["devcluster"],
    ["bench", "tools"],
    ["console"],
]
_ROW_OF = {module: number for number, row in enumerate(ROWS) for module in row}


def violations(lib: Path) -> Iterator[str]:
    for file in sorted([*lib.rglob("*.h"), *lib.rglob("*.cpp")]):
        module = file.relative_to(lib).parts[0]
        where = file.relative_to(lib.parent)
        if module not in _ROW_OF:
            yield f"{where}: {module} has no row; give it one in scripts/lib/lint/layers.py"
            continue
        for name in quoted_includes(file):
            used = name.partition("/")[0]
            if (module, used) == ("api", "klog"):  # The public headers, which it implements.
                continue
            if used not in _ROW_OF or ".." in name:
                yield f'{where}: "{name}" is not of the form "MODULE/FILE"'
            elif used != module and _ROW_OF[used] >= _ROW_OF[module]:
                yield f'{where}: {module} may not include "{name}", since {used} is not in a row above it'


if __name__ == "__main__":
    sys.exit("\n".join(violations(ROOT / "lib")) or 0)
