"""Installs klog in each way that users do, under a temporary folder and never on the machine itself."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import BINARY
from outsiders import require
from toolbox import ROOT

BUILD = BINARY.parent


def run(*words, **options):
    """Gives what the command printed, and fails with that and its stderr if it does."""
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, f"{words} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout


@dataclass
class Installation:
    prefix: Path
    package: Path | None = None
    zsh_functions: str = "site-functions"

    def environment(self, env):
        """`env` with this klog on the PATH in place of the one that was built."""
        others = [entry for entry in env["PATH"].split(os.pathsep) if Path(entry) != BUILD]
        return env | {"PATH": os.pathsep.join([str(self.prefix / "bin"), *others])}


def _package(generator, pattern, folder):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", folder / "packages")
    [package] = (folder / "packages").glob(pattern)
    return package


def from_deb(folder):
    require("dpkg-deb", "dpkg-shlibdeps", "file")
    package = _package("DEB", "klog_*.deb", folder)
    run("dpkg-deb", "--extract", package, folder / "root")
    return Installation(folder / "root" / "usr", package, "vendor-completions")


def from_tarball(folder):
    package = _package("TGZ", "klog-*.tar.gz", folder)
    prefix = folder / "any place"
    prefix.mkdir()
    run("tar", "--extract", "--file", package, "--directory", prefix, "--strip-components=1")
    return Installation(prefix, package)


def from_clone(folder):
    """Clones the checkout as it is now, committed or not, so that ccache has every object already."""
    require("git")
    origin, clone = folder / "origin.git", folder / "clone"
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull}
    run("git", "init", "--bare", origin, env=env)
    git = ["git", "--git-dir", origin, "--work-tree", ROOT, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    run(*git, "add", "--all", cwd=ROOT, env=env)
    run(*git, "commit", "--message", "The checkout", cwd=ROOT, env=env)
    run("git", "clone", origin.as_uri(), clone, env=env)
    run(clone / "scripts" / "install", folder / "prefix", cwd=folder)
    clone.rename(folder / "gone")  # Nothing installed may lean on it.
    return Installation(folder / "prefix")
