"""Reads the manual's pages, and runs their examples in a shell that cannot reach a real cluster.

tests/cli/test_manual.py states the conventions.
"""

import contextlib
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from harness import BINARY, PATIENCE
from toolbox import ROOT

PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md"))]
KAFKA_PORTS = range(9092, 9100)

_FENCED = r"^(?P<indent> *)```(?P<language>\w*)\n(?P<body>(?s:.*?))^(?P=indent)```$"
_PARTS = re.compile(
    r"^<!-- set-up\n(?P<set_up>(?s:.*?))^-->$"
    r"|^<!-- run the table -->\n+(?P<table>(?:\|.*\n)+)"
    r"|(?:^ *<!-- (?:not run: (?P<excuse>.+)|file: (?P<file>[\w.-]+)) -->\n+)?" + _FENCED,
    re.MULTILINE,
)
_STATED_NUMBER = re.compile(r"\s# (\d+)$")
_ADDRESS = re.compile(
    r"(?:\s(?:-b|--brokers|--bootstrap-server)[ =]|\b(?:bootstrap\.servers|KLOG_BROKERS)\s*[=:]\s*)[\"']?([^\s\"')]+)"
)
_OUR_ADDRESS = re.compile(r"(localhost|127\.0\.0\.1):909[2-9]|\$.*")


@dataclass
class Example:
    place: str
    command: str
    prints: str | None = None  # None: the page does not say.
    with_stderr: bool = False


def prose(page):
    """The page without its fenced blocks."""
    return re.sub(_FENCED, "", (ROOT / page).read_text(), flags=re.MULTILINE)


def anchors(page):
    """What GitHub makes of the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def _is_whole(command):
    """Whether a shell would run this rather than prompt for more. Bash only warns of an open here-document."""
    parsed = subprocess.run(["bash", "-n"], input=command.encode(), capture_output=True, check=False)
    return not command.endswith("\\") and parsed.returncode == 0 and not parsed.stderr


def _take_command(place, lines):
    command = lines.pop(0)
    while not _is_whole(command):
        assert lines, f"{place}: the shell cannot parse {command!r}"
        command += "\n" + lines.pop(0)
    return command


def _shell_examples(name, text, first_line, *, prompts=False):
    lines = text.splitlines()
    end = first_line + len(lines)
    while lines:
        place = f"{name}:{end - len(lines)}"
        if prompts:
            assert lines[0].startswith("$ "), f"{place}: a console block starts with '$ '"
            lines[0] = lines[0].removeprefix("$ ")
            example = Example(place, _take_command(place, lines), prints="", with_stderr=True)
            while lines and not lines[0].startswith("$ "):
                example.prints += lines.pop(0) + "\n"
            yield example
        elif not (command := _take_command(place, lines)).lstrip().startswith("#") and command.strip():
            number = _STATED_NUMBER.search(command)
            yield Example(place, command, number and number[1])


def _table_examples(name, table, first_line):
    for line, row in enumerate(table.splitlines(), first_line):
        for cell in re.findall(r"(?<=\| )`([^`]+)`(?= \|)", row):
            if re.search(r"(^|\| )(klog|kcat) ", cell) and not re.search(r"\bkafka-[\w-]+\.sh\b", cell):
                yield Example(f"{name}:{line}", cell.replace(r"\|", "|"))


def examples(name, text):
    """What the Markdown `text` asks to be run, in order."""
    for part in _PARTS.finditer(text):
        kind = next(kind for kind in ("set_up", "table", "body") if part[kind] is not None)
        line = text.count("\n", 0, part.start(kind)) + 1
        body = re.sub(f"^{part['indent'] or ''}", "", part[kind], flags=re.MULTILINE)
        assert part["language"] not in ("bash", "shell"), f"{name}:{line}: mark the block sh or console, to have it run"
        if part["file"]:
            yield Example(f"{name}:{line}", f"printf %s {shlex.quote(body)} >{part['file']}")
        elif kind == "table":
            yield from _table_examples(name, body, line)
        elif kind == "set_up" or (part["language"] in ("sh", "console") and not part["excuse"]):
            yield from _shell_examples(name, body, line, prompts=part["language"] == "console")


def _refuse_to_leave_the_test(example):
    """Catches a block that lacks its "not run" mark, before anything of the page has run."""
    advice = f"{example.place}: mark the block <!-- not run: REASON -->, as it"
    outside = re.search(r"\b(sudo|apt|apt-get|dpkg|docker|curl|ssh|git clone|0\.0\.0\.0)\b", example.command)
    assert not outside, f"{advice} has '{outside[0]}'"
    for address in ",".join(_ADDRESS.findall(example.command)).split(","):
        assert not address or _OUR_ADDRESS.fullmatch(address), f"{advice} names {address}, not localhost:9092"


def matches(stated, printed):
    """Compares the words of each line. In `stated`, "..." stands for any text."""

    def squeezed(text):
        return "\n".join(" ".join(line.split()) for line in text.strip().splitlines())

    return re.fullmatch(".*".join(map(re.escape, squeezed(stated).split("..."))), squeezed(printed), re.DOTALL)


@contextlib.contextmanager
def _reserved_ports(count):
    """The first of some consecutive ports, which refuse connections until a broker of ours listens on them.

    Each is bound without SO_REUSEADDR, which fails if anyone else has it, and gets that option afterwards, which lets
    a broker in. The kernel hands out no port that is bound, and `--port 0` picks outside the kernel's range.
    """
    for _ in range(100):
        with contextlib.ExitStack() as held:
            sockets = [held.enter_context(socket.socket()) for _ in range(count)]
            sockets[0].bind(("127.0.0.1", 0))
            first = sockets[0].getsockname()[1]
            try:
                for port, each in enumerate(sockets[1:], first + 1):
                    each.bind(("127.0.0.1", port))
            except (OSError, OverflowError):
                continue
            for each in sockets:
                each.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            yield first
            return
    raise AssertionError(f"found no {count} free ports in a row")


class Shell:
    """Runs examples in an empty directory, with reserved ports in place of Kafka's."""

    def __init__(self, klog, first_port):
        self._first_port = first_port
        self._home = klog.home
        for folder in ("bin", "work", "printed"):
            (klog.home / folder).mkdir()
        (klog.home / "bin" / "klog").symlink_to(Path(__file__).with_name("klog-off-9092"))
        path = [klog.home / "bin", Path(sys.executable).parent, os.environ["PATH"]]
        self._env = klog.with_env(
            PATH=os.pathsep.join(map(str, path)), KLOG_BROKERS=None, REAL_KLOG=BINARY, PORT_FOR_9092=first_port
        ).env

    @classmethod
    @contextlib.contextmanager
    def open(cls, klog):
        with _reserved_ports(len(KAFKA_PORTS)) as first_port:
            try:
                yield cls(klog, first_port)
            finally:
                for cluster in (klog.home / "dev-clusters").glob("*/"):
                    klog("dev-cluster", "down", "--wipe", "--name", cluster.name, status=None)

    def _on_our_ports(self, text):
        for index, port in enumerate(KAFKA_PORTS):
            text = re.sub(rf"\b{port}\b", str(self._first_port + index), text)
        return text

    def _script(self, steps):
        yield "set -e -o pipefail"
        for index, step in enumerate(steps):
            command = self._on_our_ports(step.command)
            if command.endswith("until Ctrl-C"):
                command = f"timeout -s INT -k {PATIENCE} 1 bash -c {shlex.quote(command)} && false || test $? = 124"
            elif failure := re.search(r"#.*\bexits with (\d+)$", command):
                command = f"{{ {command}\n}} && status=0 || status=$?; test $status = {failure[1]}"
            out, err = (shlex.quote(str(self._printed(index, stream))) for stream in ("out", "err"))
            yield f"{{ {command}\n}} >{out} 2>{'&1' if step.with_stderr else err}"
            yield "test $? = 0"  # set -e overlooks the failure of `a` in `a && b`.

    def _printed(self, index, stream):
        return self._home / "printed" / f"{index}.{stream}"

    def _read(self, index, stream):
        file = self._printed(index, stream)
        return file.read_text(errors="replace") if file.exists() else ""

    def run(self, steps):
        """Runs the steps in one shell, checks them, and gives what each printed."""
        for step in steps:
            _refuse_to_leave_the_test(step)
        script = self._home / "examples.sh"
        script.write_text("\n".join(self._script(steps)))
        options = {"cwd": self._home / "work", "env": self._env, "stdin": subprocess.DEVNULL}
        with subprocess.Popen(["bash", script], start_new_session=True, **options) as shell:
            try:
                ending = f"exited with {status}" if (status := shell.wait(PATIENCE)) else None
            except subprocess.TimeoutExpired:
                ending = "did not end"
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(shell.pid, signal.SIGKILL)

        printed = [self._read(index, "out") for index in range(len(steps)) if self._printed(index, "out").exists()]
        for index, (step, text) in enumerate(zip(steps, printed, strict=False)):
            story = f"{step.place}: {step.command}\nIt printed:\n{text[-2000:]}{self._read(index, 'err')[-2000:]}"
            if ending and index == len(printed) - 1:
                raise AssertionError(f"{story}\nIt {ending}.")
            if step.prints is not None and not matches(self._on_our_ports(step.prints), text):
                raise AssertionError(f"{story}\nThe page says:\n{step.prints}")
        assert len(printed) == len(steps), f"the shell ended before {steps[len(printed)].place}"
        return printed
