"""A project outside the checkout builds against the installed libklog."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from harness import PATIENCE, Cluster, unique
from installations import run
from outsiders import require
from toolbox import ROOT

OUTSIDE = Path(__file__).parent / "outside"


def manual_block(language):
    """All blocks in that language, as one."""
    return "".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / "library.md").read_text(), re.DOTALL))


def build(source, installation):
    run("cmake", "-S", source, "-B", source / "build", f"-DCMAKE_PREFIX_PATH={installation.prefix}")
    run("cmake", "--build", source / "build")
    return source / "build"


@pytest.fixture(scope="module")
def scenarios(deb, tmp_path_factory):
    """The folder of `shared` and `static`, the two builds of outside/scenarios.cpp."""
    return build(shutil.copytree(OUTSIDE, tmp_path_factory.mktemp("library") / "outside"), deb)


@pytest.fixture
def ours(klog, shared_cluster):
    return Cluster(klog, shared_cluster.bootstrap)


def test_the_manuals_project_round_trips_a_record(installed, dev_cluster, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(manual_block("cmake"))
    (tmp_path / "main.cpp").write_text(manual_block("cpp"))
    program = build(tmp_path, installed) / "app"
    assert f"libklog.so.1 => {installed.prefix}" in run("ldd", program)
    assert run(program, dev_cluster(1).bootstrap, timeout=PATIENCE) == "orders-0@0 c42: paid\n"


@pytest.mark.parametrize(
    "scenario",
    ["records", "partitioner", "threads", "failures", "admin", "group", "rebalance", "transactions", "transform"],
)
def test_scenario(scenarios, cluster, scenario):
    assert run(scenarios / "shared", scenario, cluster.bootstrap, unique(), timeout=PATIENCE) == "passed\n"


def test_it_leaves_the_process_as_it_is(scenarios, ours):
    assert run(scenarios / "shared", "guest", ours.bootstrap, unique(), timeout=PATIENCE) == "passed\n"


def test_an_unreachable_cluster_is_an_error(scenarios, klog):
    assert run(scenarios / "shared", "unreachable", klog.env["KLOG_BROKERS"], "t", timeout=PATIENCE) == "passed\n"


def test_the_static_library_needs_no_shared_one(scenarios, ours):
    topic = unique()
    assert "libklog" not in run("ldd", scenarios / "static")
    assert run(scenarios / "static", "records", ours.bootstrap, topic, timeout=PATIENCE) == "passed\n"
    assert ours.records(topic)[0]["headers"] == [{"key": "h", "value": "1"}, {"key": "h", "value": None}]


def test_pkg_config_names_the_headers_and_the_library(tarball, tmp_path):
    require("pkg-config")
    [file] = tarball.prefix.rglob("klog.pc")
    flags = run("pkg-config", "--cflags", "--libs", "klog", env=os.environ | {"PKG_CONFIG_PATH": str(file.parent)})
    (tmp_path / "v.cpp").write_text("#include <klog/common.h>\nint main() { std::puts(klog::version()); }\n")
    run(os.environ.get("CXX", "g++"), "-std=c++20", "v.cpp", *shlex.split(flags), cwd=tmp_path)
    version = run(tmp_path / "a.out", env={"LD_LIBRARY_PATH": str(file.parents[1])})
    assert f"klog {version}" == run(tarball.prefix / "bin" / "klog", "--version")


def test_only_the_api_is_exported(tarball):
    require("nm")
    [library] = tarball.prefix.glob("lib*/libklog.so")
    names = [line.split(maxsplit=2)[2] for line in run("nm", "--dynamic", "--defined-only", "-C", library).splitlines()]
    assert any("Producer::flush" in name for name in names)
    assert [name for name in names if not re.match(r"KLOG_1|(\w+ (name )?for )?klog::v1::(?!.*State)", name)] == []
