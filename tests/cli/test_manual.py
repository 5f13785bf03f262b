"""The README and the pages of docs/ are true: their examples run, and their links lead somewhere.

    scripts/pytest tests/cli/test_manual.py -k admin.md

The examples of one page run in order, in one bash, in an empty directory, with a fresh KLOG_HOME and no stdin.

- In a ```sh block every command must succeed, and so must every part of a pipeline. A comment that is only a number,
  as in `... | wc -l  # 1000`, is what the command must print.
- In a ```console block commands follow "$ ", and the other lines are all that they print, on stdout and stderr. Runs of
  blanks count as one, and "..." stands for any text.
- A command whose comment ends in "exits with N" must do so. One whose comment ends in "until Ctrl-C" must keep running,
  and is interrupted after a second.
- A block in another language, or in none, is not run. That suits a synopsis.

These comments, each at the start of a line, are hidden from readers:

    <!-- not run: REASON -->    The next block builds, installs, takes minutes or needs another machine.
    <!-- file: NAME -->         The next block is saved as this file.
    <!-- run the table -->      In the next table, each cell that is only a klog or kcat command in backticks is run.
    <!-- set-up                 Commands for what the page takes for granted, one a line, up to a line "-->".

No example may reach a real cluster. Ports 9092 to 9099 in a page are replaced by ports reserved for its test, `klog` is
support/klog-off-9092, which does the same to the binary's defaults, and a page that names other brokers is refused.
"""

import re
import socket

import pytest

import manual
from manual import PAGES, Shell
from outsiders import require
from toolbox import ROOT


def examples_of(page):
    return list(manual.examples(page, (ROOT / page).read_text()))


def links_of(page):
    """Each link within the repository, as a file and an anchor."""
    for link in re.findall(r"\]\((?!https?:)([^)]*)\)", manual.prose(page)):
        file, _, anchor = link.partition("#")
        yield ((ROOT / page).parent / file).resolve() if file else ROOT / page, anchor


@pytest.fixture
def shell(klog):
    with Shell.open(klog) as opened:
        yield opened


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in links_of(page):
        assert file.exists()
        assert not anchor or anchor in manual.anchors(file), file


def test_the_readme_leads_to_every_page():
    assert {ROOT / page for page in PAGES[1:]} <= {file for file, _ in links_of("README.md")}


@pytest.mark.parametrize(
    ("client", "pinned_in"),
    [
        ("confluent-kafka", "requirements.txt"),
        ("kafka-python", "requirements.txt"),
        ("franz-go", "interop/clients/go/go.mod"),
        ("sarama", "interop/clients/go/go.mod"),
        ("kafkajs", "interop/clients/kafkajs/package.json"),
    ],
)
def test_the_supported_version_of_a_client_is_the_tested_one(client, pinned_in):
    version = re.search(rf'{client}[=": v]+([\d.]+)', (ROOT / "tests" / pinned_in).read_text())[1]
    [row] = [line for line in manual.prose("docs/supported-clients.md").splitlines() if line.startswith(f"| {client}")]
    assert f"| {version} |" in row


@pytest.mark.parametrize("page", [page for page in PAGES if examples_of(page)])
def test_examples_run(shell, page):
    steps = examples_of(page)
    require(*{tool for step in steps for tool in re.findall(r"\b(?:jq|kcat)\b", step.command)})
    shell.run(steps)


@pytest.mark.parametrize(
    ("language", "lines", "complaint"),
    [
        ("sh", "false | cat", "exited with 1"),
        ("sh", "false && true", "exited with 1"),
        ("sh", "true  # until Ctrl-C", "exited with 1"),
        ("sh", "(exit 3)  # exits with 4", "exited with 1"),
        ("sh", "echo 1000  # 100", "The page says"),
        ("console", "$ echo a b\na ... c", "The page says"),
        ("sh", "echo -b kafka.invalid:9092", "names kafka.invalid:9092"),
    ],
)
def test_a_wrong_example_fails(shell, language, lines, complaint):
    page = f"```sh\ntrue\n```\n```{language}\n{lines}\n```\n```sh\ntrue\n```\n"
    with pytest.raises(AssertionError, match=f"(?s)^page:5: .*{complaint}"):
        shell.run(list(manual.examples("page", page)))


def test_examples_stay_off_the_ports_of_kafka(shell):
    page = "```sh\necho 9092\nklog topics list 2>&1  # exits with 3\nklog dev-cluster -d -n 1 --json\n```\n"
    port, refusal, cluster = shell.run(list(manual.examples("page", page)))
    assert int(port) not in manual.KAFKA_PORTS
    assert f"127.0.0.1:{int(port)}" in refusal
    assert f"127.0.0.1:{int(port)}" in cluster
    socket.create_connection(("127.0.0.1", int(port))).close()
