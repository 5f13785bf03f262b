"""What a user does first with an installed klog, away from the checkout."""

import re
from pathlib import Path

import pytest

from harness import Cluster
from installations import run
from outsiders import require
from shells import SHELLS, interactive

SYSTEMS_OWN = re.compile(r"lib(c|m|dl|rt|pthread|ssl|crypto)\.so|ld-linux")


def libraries_of(file):
    """Where the loader finds each library."""
    listing = run("ldd", file, env={"PATH": "/usr/bin:/bin"})
    assert "not found" not in listing
    return {name: Path(path).resolve() for name, path in re.findall(r"(\S+) => (.+) \(0x", listing)}


def test_runs_a_cluster_and_a_round_trip(installed, klog, tmp_path):
    script = "command -v klog && echo paid | klog produce orders -z zstd && klog consume orders -e"
    binary, env = installed.prefix / "bin" / "klog", installed.environment(klog.env)
    output = run(binary, "dev-cluster", "run", "--", "sh", "-c", script, env=env, cwd=tmp_path)
    assert output.splitlines() == [str(binary), "paid"]


def test_man_finds_its_pages_by_the_path(installed, klog, tmp_path):
    require("man", "mandb")
    env = installed.environment(klog.env)
    assert run("man", "--where", "klog-consume", env=env).startswith(str(installed.prefix))
    page = run("man", "klog-consume", env=env, cwd=tmp_path)
    assert "klog-consume - Read records" in page
    assert "--from-group GROUP" in page


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_a_topic(installed, shell, klog, shared_cluster):
    cluster = Cluster(klog, shared_cluster.bootstrap)
    topic = cluster.create_topic()
    env = installed.environment(cluster.klog.env)
    with interactive(shell, env, installed.prefix / "share", installed.zsh_functions) as terminal:
        assert terminal.words_after(f"klog consume {topic[:-3]}\t") == ["klog", "consume", topic]


def test_the_unit_runs_a_command_that_exists_and_the_examples_are_there(installed, klog):
    unit = (installed.prefix / "lib/systemd/system/klog.service").read_text()
    program, *words = re.search(r"(?m)^ExecStart=(.*)", unit)[1].split()
    assert "--config FILE" in run(
        installed.prefix / "bin" / program, *words, "--help", env=installed.environment(klog.env)
    )
    user = (installed.prefix / "lib/sysusers.d/klog.conf").read_text().split()[1]
    assert f"\nUser={user}\n" in unit
    assert {file.name for file in (installed.prefix / "share/klog").iterdir()} == {
        "server.properties",
        "prometheus-rules.yml",
    }


def test_the_tarball_carries_every_library_but_glibc_and_openssl(tarball):
    [library] = tarball.prefix.glob("lib*/libklog.so")
    for file in (tarball.prefix / "bin" / "klog", library):
        needed = {name: path for name, path in libraries_of(file).items() if not SYSTEMS_OWN.match(name)}
        assert any(name.startswith("libzstd") for name in needed)
        assert {path.parent for path in needed.values()} == {library.parent.resolve() / "klog"}


def test_the_tarballs_console_runs_on_the_library_that_it_carries(tarball, klog, tmp_path):
    require("curl", "jq")
    script = """
        status=$(klog dev-cluster status --json) && pid=$(echo "$status" | jq .pid)
        curl --noproxy '*' -fsS "$(echo "$status" | jq -r .console)" >/dev/null
        for child in $(cat "/proc/$pid/task/$pid/children"); do cat "/proc/$child/maps"; done"""
    binary, env = tarball.prefix / "bin" / "klog", tarball.environment(klog.env)
    maps = run(binary, "dev-cluster", "run", "-n", "1", "--", "sh", "-ec", script, env=env, cwd=tmp_path)
    [library] = set(re.findall(r"(?m) (/.*libcpp-httplib.*)$", maps))
    assert Path(library).is_relative_to(tarball.prefix.resolve())


def test_the_deb_depends_on_the_package_of_each_library(deb):
    depends = {entry.split()[0] for entry in run("dpkg-deb", "--field", deb.package, "Depends").split(",")}
    # With its folder, since 32-bit packages have libraries of the same names.
    owners = {
        run("dpkg-query", "--search", f"*/{path.parent.name}/{path.name}").partition(":")[0]
        for path in libraries_of(deb.prefix / "bin" / "klog").values()
    }
    # These are loaded at run time, and brotli comes with cpp-httplib's package.
    assert depends == owners - {"libbrotli1"} | {"libcurl4", "libssl3", "libcpp-httplib0.11"}


def test_the_deb_puts_the_zsh_function_where_debian_looks(deb):
    require("zsh")
    [function] = deb.prefix.rglob("_klog")
    assert f"/usr/{function.parent.relative_to(deb.prefix)}" in run("zsh", "-fc", "print -l $fpath").split()
