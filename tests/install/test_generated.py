"""man/ and completions/ say what the command table says."""

import os
import subprocess

import pytest

from installations import run
from outsiders import require
from toolbox import ROOT


@pytest.fixture(scope="module")
def fresh(binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    run(ROOT / "scripts" / "regenerate", folder, env=os.environ | {"KLOG_BIN": str(binary)})
    return folder


def rendered(page):
    require("groff")
    done = subprocess.run(
        ["groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=500n", page], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("folder", ["man", "completions"])
def test_is_not_stale(fresh, folder):
    kept, made = ({(file.name, file.read_bytes()) for file in (root / folder).iterdir()} for root in (ROOT, fresh))
    stale = sorted({name for name, _ in kept ^ made})
    assert made
    assert not stale, "run scripts/regenerate"


def test_every_page_renders_and_is_named_by_the_first(fresh):
    first = rendered(fresh / "man" / "klog.1")
    pages = list((fresh / "man").glob("klog-*.1"))
    assert pages
    for page in pages:
        assert f"{page.stem}(1)" in first
        assert "SYNOPSIS" in rendered(page)


def test_an_example_can_be_pasted_from_its_page(fresh, klog):
    examples = [line.strip() for line in klog("consume", "--help").lines if line.startswith("  klog consume")]
    assert any("\\n'" in example for example in examples)
    page = rendered(fresh / "man" / "klog-consume.1")
    assert [example for example in examples if example not in page] == []
