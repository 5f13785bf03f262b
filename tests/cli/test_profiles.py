"""klog profile, client settings from files and variables, and the order in which a cluster is found."""

import stat

import pytest

from harness import unique

SECRET = "hunter2"


def listed(klog):
    return {profile["name"]: profile for profile in klog("profile", "list", "--json").objects}


def test_a_profile_is_saved_privately_used_replaced_and_removed(klog, cluster):
    topic = cluster.create_topic()
    saved = klog("profile", "set", "prod", "-b", cluster.bootstrap, "-X", "client.id=me", "--json").object
    assert saved == {"name": "prod", "brokers": cluster.bootstrap, "read_only": False, "settings": {"client.id": "me"}}
    assert listed(klog) == {"prod": saved}
    [file] = (klog.home / "profiles").iterdir()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert stat.S_IMODE(file.parent.stat().st_mode) == 0o700
    assert topic in klog("topics", "list", "--profile", "prod").text
    klog("topics", "list", status=3)

    file.chmod(0o644)
    klog("profile", "set", "prod", "-X", f"metadata.broker.list={cluster.bootstrap}")
    assert listed(klog) == {"prod": saved | {"settings": {}}}
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "did you mean 'prod'?" in klog("topics", "list", "--profile", "prd", status=2).stderr
    assert klog("profile", "remove", "prod", "--json").object == {"name": "prod", "removed": True}
    assert listed(klog) == {}


def test_without_klog_home_profiles_follow_xdg(klog, tmp_path):
    brokers = klog.env["KLOG_BROKERS"]
    klog("profile", "set", "a", "-b", brokers, env={"KLOG_HOME": None, "XDG_CONFIG_HOME": tmp_path})
    klog("profile", "set", "b", "-b", brokers, env={"KLOG_HOME": None})
    assert (tmp_path / "klog/profiles/a.properties").exists()
    assert (klog.home / ".config/klog/profiles/b.properties").exists()


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("set ../up -b h:1", "cannot name a profile"),
        ("remove ../up", "cannot name a profile"),
        ("set dev:x -b h:1", "stands for a dev cluster"),
        ("set p", "would name no cluster"),
        ("set p -b h:port", "bootstrap.servers"),
        ("set p -b h:1 -X acks=2", "acks cannot be '2'"),
        ("remove p", "there is no profile 'p'"),
    ],
)
def test_a_bad_profile_is_refused_and_nothing_is_stored(klog, line, complaint):
    assert complaint in klog("profile", *line.split(), status=2).stderr
    assert list(klog.home.iterdir()) == []


def test_each_way_to_name_the_cluster_beats_all_later_ones(klog, dev_cluster, tmp_path):
    default = dev_cluster(1, name="default")
    closed = klog.env["KLOG_BROKERS"]
    port = closed.rpartition(":")[2]

    def address(times):
        """The same closed port, told apart by how often the list has it."""
        return ",".join([f"127.0.0.1:{port}"] * times)

    (tmp_path / "file").write_text(f"bootstrap.servers={address(3)}\n")
    klog("profile", "set", "flag", "-b", address(4))
    klog("profile", "set", "variable", "-b", address(6))
    flags = [["-b", address(1)], ["-X", f"bootstrap.servers={address(2)}"], ["--command-config", tmp_path / "file"]]
    flags.append(["--profile", "flag"])
    env = {"KLOG_BROKERS": address(5), "KLOG_PROFILE": "variable"}

    def winner():
        words = [word for flag in flags for word in flag]
        return klog("cluster", "doctor", "--json", *words, env=env, status=None).object

    for rank in range(1, 7):
        assert len(winner()["addresses"]) == rank
        if flags:
            flags.pop(0)
        else:
            env["KLOG_BROKERS" if rank == 5 else "KLOG_PROFILE"] = None
    assert winner()["source"] == "dev cluster 'default'"
    assert winner()["addresses"][0]["address"] == default.bootstrap


def test_a_running_dev_cluster_is_a_profile(klog, dev_cluster):
    cluster = dev_cluster(1, "--topic", "orders", name="mine")
    assert listed(klog)["dev:mine"]["brokers"] == cluster.bootstrap
    assert "orders" in klog("topics", "list", "--profile", "dev:mine").text
    cluster.control("down")
    assert listed(klog) == {}
    assert "dev-cluster up -d --name mine" in klog("topics", "list", "--profile", "dev:mine", status=3).stderr


def test_secrets_are_never_printed_and_never_leave_their_profile(klog, cluster, tmp_path):
    file = tmp_path / "client.properties"
    file.write_text(f'sasl.jaas.config=Plain required \\\n  password="{SECRET}";\nbasic.auth.user.info=me:{SECRET}\n')
    brokers = klog.env["KLOG_BROKERS"]
    outcomes = [
        klog("profile", "set", "secure", "-b", brokers, "--command-config", file, "-X", "ssl.key.password=${env:P}"),
        klog("profile", "list"),
        klog("profile", "list", "--json"),
        klog("topics", "list", "--profile", "secure", env={"P": SECRET}, status=2),
    ]
    for outcome in outcomes:
        assert "sasl.jaas.config" in outcome.text + outcome.stderr
        assert SECRET not in outcome.text + outcome.stderr
    hidden = {"basic.auth.user.info": None, "sasl.jaas.config": None, "ssl.key.password": "${env:P}"}
    assert listed(klog)["secure"]["settings"] == hidden

    # Any one of its settings would be named in an error or a warning.
    assert cluster.klog("topics", "list", env={"KLOG_PROFILE": "secure"}).stderr == ""
    passed_over = klog("topics", "list", "--profile", "secure", "-b", cluster.bootstrap).stderr
    assert passed_over == "klog: warning: -b names the cluster, so the settings of profile 'secure' are not used\n"


def test_variables_are_looked_up_at_each_use_and_flags_override_the_profile(klog, cluster):
    host, _, port = cluster.bootstrap.partition(",")[0].rpartition(":")
    klog("profile", "set", "ci", "-b", "${env:HOST}:${env:PORT}", "-X", "acks=0")
    assert "'PORT' is not set" in klog("topics", "list", "--profile", "ci", env={"HOST": host}, status=2).stderr
    produce = ["produce", cluster.create_topic(), "--profile", "ci", "--print-acks"]
    env = {"HOST": host, "PORT": port, "ACKS": "all"}
    assert "acks 0" in klog(*produce, input="a\n", env=env, status=2).stderr
    assert len(klog(*produce, "-X", "acks=${env:ACKS}", input="a\n", env=env).lines) == 1


def test_a_read_only_profile_reads_everything_and_changes_nothing(klog, cluster):
    topic, absent, group = cluster.create_topic(), unique(), unique("g")
    cluster.klog("produce", topic, input="a\nb\n")
    cluster.klog("groups", "reset", group, "--topic", topic, "--to", 1, "--execute")
    before = cluster.describe(topic)
    klog("profile", "set", "ro", "-b", cluster.bootstrap, "--read-only")
    look = klog.with_env(KLOG_BROKERS=None, KLOG_PROFILE="ro")

    for line in (
        f"produce {topic}",
        f"produce {topic} --acks 0",
        f"produce {topic} --acks 1 -X klog.read.only=false",
        f"produce {topic} --profile ro -b {cluster.bootstrap}",
        f"consume {topic} -e -g {group}",
        f"topics create {absent}",
        f"topics alter {topic} -p 2",
        f"topics alter {topic} -c retention.ms=1",
        f"topics trim {topic} --before end",
        f"topics delete {topic}",
        f"groups reset {group} --to end --execute",
        f"groups delete-offsets {group} --topic {topic}",
        f"groups delete {group}",
        "cluster config --delete-config log.cleaner.min.compaction.lag.ms",
    ):
        complaint = look(*line.split(), input="c\n", status=1).stderr
        assert "read-only" in complaint, line
        assert "may have been written" not in complaint
    assert "does not exist" in look("produce", absent, input="c\n", status=1).stderr

    assert look("topics", "describe", topic, "--json").object == before
    assert absent not in look("topics", "list").text
    assert look("consume", topic, "-e", "--from-group", group).lines == ["b"]
    assert look("groups", "describe", group, "--json").object["lag"] == 1
    assert look("cluster", "describe").stderr == ""
    assert "no longer read-only" in klog("profile", "set", "ro", "-b", cluster.bootstrap).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_properties_file_is_read_however_it_was_saved(klog, tmp_path, encoding):
    text = "! Saved by hand\r\n\r\nbootstrap.servers : a:1,\\\r\n    b:2  \r\nclient.id   caf\u00e9"
    file = tmp_path / "client.properties"
    file.write_bytes((("\ufeff" if encoding == "utf-16-be" else "") + text).encode(encoding))
    saved = klog("profile", "set", "p", "--command-config", file, "--json").object
    assert (saved["brokers"], saved["settings"]) == ("a:1,b:2", {"client.id": "caf\u00e9"})


def test_a_fault_in_a_properties_file_is_named_with_its_line(klog, tmp_path):
    file = tmp_path / "client.properties"
    file.write_text("a=1\nb=C:\\users\n")
    assert f"'{file}': line 2" in klog("topics", "list", "--command-config", file, status=2).stderr
    assert "larger than 1 MiB" in klog("topics", "list", "--command-config", "/dev/zero", status=2).stderr
