"""Presses Tab in real interactive shells, through a pseudo-terminal."""

import contextlib
import os
import pty
import select
import subprocess
import tempfile
import termios
from pathlib import Path

import pytest

from harness import PATIENCE
from outsiders import require

SHELLS = ["bash", "zsh", "fish"]
BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")
START_OF_LINE, LEFT = "\x01", "\x02"
_PROMPT = "ready>"

# Each turns on the shell's own loading of completions, and has a function `record` that saves its arguments.
_STARTUP = {
    "bash": f"""PS1='{_PROMPT} '
        source {BASH_COMPLETION}
        record() {{ printf '%s\\0' "$@" >"$HOME/words"; echo "$((6 * 7))recorded"; }}""",
    "zsh": f"""PS1='{_PROMPT} '
        bindkey -e
        fpath=($ZSH_FUNCTIONS $fpath)
        autoload -Uz compinit && compinit -u -D
        record() {{ printf '%s\\0' "$@" >"$HOME/words"; echo "$((6 * 7))recorded"; }}""",
    "fish": f"""function fish_prompt; echo '{_PROMPT} '; end
        function record; printf '%s\\0' $argv >$HOME/words; echo (math 6 x 7)recorded; end""",
}


class Shell:
    def __init__(self, name, terminal, home):
        self.name = name
        self._terminal = terminal
        self.home = home
        self._read_until(_PROMPT)

    def words_after(self, keys):
        """Types the keys, and gives the words that the line then stands for, without running it."""
        os.write(self._terminal, f"{keys}{START_OF_LINE}record \r".encode())
        self._read_until("42recorded", _PROMPT)
        return (self.home / "words").read_text().split("\0")[:-1]

    def _read_until(self, *marks):
        seen, start = b"", 0
        for mark in marks:
            while (found := seen.find(mark.encode(), start)) < 0:
                assert select.select([self._terminal], [], [], PATIENCE)[0], f"the shell stopped after {seen!r}"
                seen += os.read(self._terminal, 65536)
            start = found


@contextlib.contextmanager
def interactive(name, env, data_directory, zsh_functions="site-functions"):
    """A shell in an empty home, which looks for completions in `data_directory` as it would in /usr/share."""
    require(name, "setsid")
    if name == "bash" and not BASH_COMPLETION.exists():
        pytest.skip("bash-completion is not installed")
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        # Without its folder, fish would set out to read every man page.
        for path in (".config/fish", ".local/share/fish/generated_completions"):
            (home / path).mkdir(parents=True)
        (home / {"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}[name]).write_text(
            _STARTUP[name] + "\n"
        )
        env = env | {
            "HOME": folder,
            "TERM": "xterm",
            "LANG": "C.UTF-8",
            "XDG_DATA_DIRS": str(data_directory),
            "ZSH_FUNCTIONS": str(data_directory / "zsh" / zsh_functions),
        }
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(ours, (50, 200))
        command = ["setsid", "--ctty", name, "-i"]
        with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=env, cwd=home) as process:
            os.close(theirs)
            try:
                yield Shell(name, ours, home)
            finally:
                process.kill()
                os.close(ours)
