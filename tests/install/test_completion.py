"""What Tab offers, and what each shell makes of it."""

import os
import socket

import pytest

from harness import Cluster, unique
from shells import LEFT, SHELLS, interactive


def offered(klog, before, after=""):
    kind, *lines = klog("__complete", "fish", before, before + after).lines
    return [line.partition("\t")[0] for line in lines] if kind == "words" else kind


def create_group(cluster, name, topic):
    cluster.klog("groups", "reset", "--topic", topic, "--to", "start", "--execute", "--", name)


@pytest.fixture
def ours(klog, shared_cluster):
    return Cluster(klog, shared_cluster.bootstrap)


@pytest.fixture(params=SHELLS)
def shell(request, klog, tarball):
    """It knows of no cluster but by the flags on its line."""
    with interactive(request.param, tarball.environment(klog.env), tarball.prefix / "share") as terminal:
        yield terminal


@pytest.mark.parametrize(
    ("line", "some", "none"),
    [
        ("klog ", {"consume", "topics", "dev-cluster"}, {"__complete", "list"}),
        ("klog help topics ", {"create", "list"}, {"topics"}),
        ("A=1 klog -b somewhere topics ", {"create", "list"}, {"consume"}),
        ("klog topics --", {"--create", "--brokers"}, {"--partitions"}),
        ("klog topics --create --", {"--partitions", "--topic"}, {"--list"}),
        ("klog dev-cluster -", {"-d", "--port"}, {"--wipe"}),
        ("klog produce t --acks ", {"0", "1", "all"}, set()),
        ("klog produce t --input=", {"--input=lines", "--input=raw"}, {"raw"}),
        ("klog topics trim t --before ", {"end"}, {"OFFSET", "@TIME"}),
        ("klog completion ", {"bash", "zsh", "fish"}, set()),
    ],
)
def test_the_table_gives_commands_flags_and_choices(klog, line, some, none):
    words = set(offered(klog, line))
    assert some <= words
    assert not none & words


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("klog produce t ", "files"),
        ("klog produce --topic t ", "files"),
        ("klog consume t > ", "files"),
        ("klog consume --command-config ", "files"),
        ("klog dev-cluster run -- ", "files"),
        ("klog broker --dir ", "directories"),
        ("klog produce t -Zk ", []),
        ("klog nonsense ", []),
    ],
)
def test_paths_are_left_to_the_shell(klog, line, kind):
    assert offered(klog, line) == kind


def test_topics_and_groups_are_live(cluster):
    topic, group = cluster.create_topic(), unique("g")
    create_group(cluster, group, topic)
    for line in ("klog produce ", "klog consume other ", "klog topics --describe --topic ", "klog produce <in "):
        assert topic in offered(cluster.klog, line)
    for line in ("klog groups describe ", "klog consume t -eg "):
        assert group in offered(cluster.klog, line)
    assert "__consumer_offsets" not in offered(cluster.klog, "klog consume ")
    assert "__consumer_offsets" in offered(cluster.klog, "klog consume _")


def test_flags_on_the_line_choose_the_cluster(klog, ours):
    topic, brokers = ours.create_topic(), ours.bootstrap
    (klog.home / "client.properties").write_text(f"bootstrap.servers={brokers}\n")
    assert offered(klog, "klog consume ") == []
    for flags in (
        f"-b {brokers}",
        f"-b{brokers}",
        f"--bootstrap-server='{brokers}'",
        "--command-config ~/client.properties",
    ):
        assert topic in offered(klog, f"klog consume {flags} ")
    assert topic in offered(klog, "klog consume ", f" -b {brokers}")
    assert topic in offered(klog.with_env(B=brokers), 'klog consume -b "$B" ')


def test_profiles_are_offered_and_followed(klog, ours):
    topic = ours.create_topic()
    klog("profile", "set", "staging", "-b", ours.bootstrap)
    assert offered(klog, "klog consume --profile ") == offered(klog, "klog profile remove ") == ["staging"]
    assert topic in offered(klog, "klog --profile staging consume ")
    assert offered(ours.klog, "klog --profile unknown consume ") == []


def test_a_fault_offers_the_topics_of_its_dev_cluster(klog, dev_cluster):
    name = dev_cluster(1, "--topic", "orders").name
    assert offered(klog, f"klog dev-cluster kill --name {name} --leader-of ") == ["orders"]


def test_it_gives_up_on_a_silent_cluster_and_on_a_file_that_never_opens(klog):
    os.mkfifo(klog.home / "pipe")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        lines = [
            f"klog consume --timeout 1h -b 127.0.0.1:{silent.getsockname()[1]} ",
            "klog consume --command-config ~/pipe ",
        ]
        for process in [klog.spawn("__complete", "zsh", line, line) for line in lines]:
            assert process.communicate(timeout=60) == (b"", b"")


def test_names_that_no_shell_would_keep_as_text_are_not_offered(ours):
    topic, mark = ours.create_topic(), unique("g")
    for name in (f"{mark}\x1b[2J", f"{mark}\nfiles", f"{mark}\tx", f"--{mark}", f"~{mark}", f"{mark} fine"):
        create_group(ours, name, topic)
    assert [name for name in offered(ours.klog, "klog groups describe ") if mark in name] == [f"{mark} fine"]


def test_each_shell_completes_each_kind_of_word(shell, ours):
    topic, brokers = ours.create_topic(), ours.bootstrap
    (shell.home / "my orders.txt").touch()
    (shell.home / "data").mkdir()
    (shell.home / "data.txt").touch()
    assert shell.words_after("klog top\tdescr\t--bootstrap-s\t") == ["klog", "topics", "describe", "--bootstrap-server"]
    assert shell.words_after("klog produce t --input=ra\t")[-1] == "--input=raw"
    assert shell.words_after("klog produce t my\t")[-1] == "my orders.txt"
    assert shell.words_after("klog produce t --command-config=my\t")[-1] == "--command-config=my orders.txt"
    assert shell.words_after("klog broker --dir da\t")[-1].rstrip("/") == "data"
    assert shell.words_after(f"klog consume -b {brokers} --topic={topic[:-3]}\t")[-1] == f"--topic={topic}"
    rest = f" -b {brokers}"
    if shell.name != "fish":  # It shows a completion only the line up to the cursor's word.
        assert shell.words_after(f"klog consume {topic[:-3]}{rest}{LEFT * len(rest)}\t")[2] == topic
    assert shell.words_after("klog consume ord\t") == ["klog", "consume", "ord"]


def test_a_name_stays_text_in_each_shell(shell, ours):
    topic = ours.create_topic()
    for tail in (" $(touch ran) `touch ran`; touch ran", ":a=b@c *?[x] {a,b} (é) !! #'", '\\n "$HOME" %s \\'):
        for quote in ("", "'", '"'):
            start = unique("g")
            create_group(ours, start + tail, topic)
            assert shell.words_after(f"klog groups describe -b {ours.bootstrap} {quote}{start}\t")[-1] == start + tail
    assert not (shell.home / "ran").exists()


def test_a_name_is_completed_past_a_colon(shell, ours):
    start = unique("g")
    create_group(ours, f"{start}:mail ers", ours.create_topic())
    assert shell.words_after(f"klog groups describe -b {ours.bootstrap} {start}:ma\t")[-1] == f"{start}:mail ers"
