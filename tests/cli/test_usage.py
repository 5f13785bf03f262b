"""What all commands share: parsing, help, errors, and finding the cluster."""

import re
import time

import pytest

from harness import unique


def commands_under(klog, *path):
    """Every command that the help leads to, with its help."""
    text = klog(*path, "--help").text
    yield path, text
    listing = text.partition("\nCommands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  (\S+)", listing, re.MULTILINE):
        yield from commands_under(klog, *path, name)


def test_version(klog):
    assert re.fullmatch(r"klog \d+\.\d+\.\d+\n", klog("--version").text)


def test_every_command_has_help(klog):
    helps = dict(commands_under(klog))
    assert {("produce",), ("consume",), ("topics", "create")} <= helps.keys()
    for path, text in helps.items():
        assert f"Usage: {' '.join(('klog', *path))}" in text
    assert klog().text == helps[()]
    assert klog("help", "topics", "create").text == klog("topics", "create", "-h").text == helps["topics", "create"]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("prodce t", "did you mean 'produce'?"),
        ("topics craete t", "did you mean 'create'?"),
        ("prod t", "did you mean 'produce'?"),
        ("trim t", "did you mean 'topics trim'?"),
        ("topics --craete --topic t", "did you mean 'create'?"),
        ("--verison", "did you mean '--version'?"),
        ("ls", "give one of broker, "),
        ("consume t --from-begin", "did you mean --from-beginning?"),
        ("consume t -g g --commit befor", "did you mean 'before'?"),
        ("consume t --all-partitions", "add --key"),
        ("consume t --key k --all-partitions -p 0", "do not go together"),
        ("produce", "TOPIC is missing; see 'klog produce --help'"),
        ("produce t --ack 1", "did you mean --acks?"),
        ("produce t -k", "--key needs a value"),
        ("produce t -k a -k b", "--key is given more than once"),
        ("produce t --acks 2", "give one of 0, 1, all"),
        ("produce t -p -1", "--partition: '-1' is out of range"),
        ("produce t --linger 5", "such as 500ms"),
        ("produce t --batch-size big", "such as 64KiB"),
        ("produce t -H trace", "key=value"),
        ("produce t -k a -K :", "do not go together"),
        ("produce t --repartition", "only to JSON input"),
        ("produce t --input raw --keep-empty", "does not apply"),
        ("produce t --acks 0 --print-acks", "nothing to print"),
        ("consume t -o 8:3", "ends before it starts"),
        ("consume -t t --timeout-ms 5", "--idle-timeout"),
        ("produce -t t --property parse.key=true", "-K SEP"),
        ("topics describe ord.*", "is a pattern"),
        ("consume t -f %q", "'%q' is not a token"),
        ("consume t -J --output json", "do not go together"),
        ("consume t --parse-value", "add --json"),
        ("consume t -p 0,x", "'x' is not a partition"),
        ("consume t --grep (", "not a regular expression"),
        ("cluster describe extra", "unexpected argument 'extra'"),
        ("topics list --output yaml", "give one of text, json"),
        ("topics alter t", "nothing to change"),
        ("topics list -b host:port", "--brokers"),
        ("topics list --command-config missing.properties", "no such file"),
        ("topics list -X security.protocol=SASL_SSL", "sasl.mechanism"),
    ],
)
def test_wrong_usage_is_refused_before_any_contact(klog, line, complaint):
    outcome = klog(*line.split(), status=2)
    assert complaint in outcome.stderr
    assert outcome.stdout == b""


def test_an_error_is_one_line_of_json_under_json_output(klog):
    assert klog("consume", "--json", status=2).error["error"] == "INVALID_USAGE"
    outcome = klog("topics", "list", "--output", "json", status=3)
    assert outcome.error.keys() == {"error", "message"}
    assert len(outcome.stderr.splitlines()) == 1


def test_an_error_cannot_steer_the_terminal(klog):
    assert "\\x1b[2J" in klog("\x1b[2J", status=2).stderr


@pytest.mark.parametrize("line", ["topics list", "produce t", "consume t"])
def test_a_closed_port_fails_at_once_and_is_named(klog, line):
    started = time.monotonic()
    outcome = klog(*line.split(), input="a\n", status=3)
    assert time.monotonic() - started < 10  # Far below --timeout, with room for a loaded machine.
    assert klog.env["KLOG_BROKERS"] in outcome.stderr


def test_flags_name_the_cluster_before_settings_and_those_before_the_environment(klog, cluster, tmp_path):
    good, closed = cluster.bootstrap, klog.env["KLOG_BROKERS"]
    file = tmp_path / "client.properties"
    file.write_text(f"\ufeff# Saved on Windows\r\nbootstrap.servers = {good}\r\n")
    klog("topics", "list", "--command-config", file)
    klog("topics", "list", "--command-config", file, "-X", f"bootstrap.servers={closed}", status=3)
    klog("topics", "list", "-X", f"bootstrap.servers={closed}", "-b", good)
    klog("topics", "--bootstrap-server", good, "--list")


def test_the_default_dev_cluster_needs_no_flag(klog, dev_cluster):
    topic = unique()
    dev_cluster(1, "--topic", topic, name="default")
    assert topic in klog("topics", "list", env={"KLOG_BROKERS": None}).text
    klog("topics", "list", status=3)


def test_a_setting_that_klog_cannot_honour_is_named(cluster):
    assert "interceptor.classes" in cluster.klog("topics", "list", "-X", "interceptor.classes=Spy").stderr


def test_output_that_cannot_be_written_is_an_error(klog):
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        process = klog.spawn("--help", stdout=full)
        assert process.wait() == 1
    assert b"no space left" in process.stderr.read()
