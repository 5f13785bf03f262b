"""`klog dev-cluster`, with real processes."""

import contextlib
import json
import os
import signal
import socket
import stat
import subprocess
from pathlib import Path

import pytest

from harness import PATIENCE, read_line, wait_until


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def pids_of(status):
    return [status["pid"], *(broker["pid"] for broker in status["brokers"] if broker["pid"])]


def await_end(status):
    wait_until(lambda: not any(map(is_alive, pids_of(status))), "the cluster's processes to end")


def port_of(broker):
    return int(broker["address"].rpartition(":")[2])


def states_of(cluster):
    return [broker["state"] for broker in cluster.status()["brokers"]]


def files_under(directory):
    return sorted(str(path.relative_to(directory)) for path in directory.rglob("*") if not path.is_dir())


@pytest.fixture
def dev(klog):
    """`dev("up", ...)` runs a verb on the cluster named default, on free ports. It is wiped when the test ends."""

    def run(verb, *words, **options):
        ports = ["--port", 0] if verb == "up" and "--port" not in words else []
        return klog("dev-cluster", verb, *ports, *words, **options)

    yield run
    run("down", "--wipe", status=None)


def test_a_cluster_takes_records_as_soon_as_it_is_up_and_commands_find_it(klog, dev):
    status = dev("up", "-d", "--topic", "orders:6", "--topic", "lone:1:1", "--json").object
    assert list(status) == ["name", "dir", "bootstrap", "console", "controller", "pid", "brokers", "failures"]
    assert status["name"] == "default"
    assert status["controller"] in (1, 2, 3)
    assert status["bootstrap"] == ",".join(broker["address"] for broker in status["brokers"])
    for number, broker in enumerate(status["brokers"], start=1):
        assert list(broker) == ["id", "address", "http", "pid", "state", "dir", "faults", "slow_ms"]
        assert (broker["id"], broker["state"]) == (number, "running")
        assert list(Path(broker["dir"]).glob("orders-*"))
    assert status["bootstrap"] in dev("status").text

    unaimed = klog.with_env(KLOG_BROKERS=None)
    orders = unaimed("topics", "describe", "orders", "--json").object
    assert [len(partition["isr"]) for partition in orders["partitions"]] == [3] * 6
    for topic in ("orders", "lone", "made-by-producing"):
        unaimed("produce", topic, input="paid\n")
        assert unaimed("consume", topic, "-e").lines == ["paid"]


def test_data_ports_and_settings_outlive_down_until_a_wipe(klog, dev):
    first = dev("up", "-d", "-n", 1, "--set", "num.partitions=4", "--json").object
    aimed = klog.with_env(KLOG_BROKERS=first["bootstrap"])
    aimed("produce", "orders", input="paid\n")
    assert dev("down", "--json").object == {"name": "default", "stopped": True, "wiped": False}
    await_end(first)
    assert dev("status", "--json", status=3).error["error"] == "CLUSTER_UNREACHABLE"
    assert "down --wipe" in dev("up", "-d", "-n", 3, status=1).stderr

    assert dev("up", "-d", "--topic", "later", "--json").object["bootstrap"] == first["bootstrap"]
    assert aimed("consume", "orders", "-e").lines == ["paid"]
    assert len(aimed("topics", "describe", "later", "--json").object["partitions"]) == 4

    dev("down", "--wipe")
    assert files_under(klog.home) == []
    assert dev("down", "--wipe", "--json").object == {"name": "default", "stopped": False, "wiped": False}


def test_up_on_a_running_cluster_adds_topics_and_refuses_other_changes(dev_cluster):
    cluster = dev_cluster(1, "--set", "num.partitions=2", "--topic", "old")
    pid = cluster.status()["pid"]
    again = cluster.control(
        "up", "-n", 1, "--set", "num.partitions=2", "--topic", "old:9", "--topic", "new:3", "--json"
    )
    assert again.object["pid"] == pid
    assert [len(cluster.describe(topic)["partitions"]) for topic in ("old", "new")] == [2, 3]
    for flags in (["-n", 3], ["--port", 1], ["--set", "num.partitions=5"], ["--set", "broker.rack=a"], ["--dir", "x"]):
        assert "already running" in cluster.control("up", "-d", *flags, status=1).stderr


def test_ups_at_the_same_moment_share_one_cluster(klog, dev):
    ups = [klog.spawn("dev-cluster", "up", "-d", "-n", 1, "--port", 0, "--json") for _ in range(3)]
    assert {json.loads(read_line(up.stdout))["pid"] for up in ups} == {dev("status", "--json").object["pid"]}


def test_a_killed_leader_is_gone_on_return_and_stays_down_until_started(dev_cluster):
    cluster = dev_cluster(3, "--topic", "orders:3")
    leader = cluster.describe("orders")["partitions"][1]["leader"]
    before = cluster.broker(leader)
    assert cluster.control("kill", "--leader-of", "orders:1").lines == [str(leader)]
    assert not is_alive(before["pid"])
    cluster.klog("produce", "orders", "-p", 1, input="paid\n")
    assert cluster.broker(leader) == before | {"pid": None, "state": "killed"}
    assert cluster.control("kill", leader).lines == []

    started = cluster.control("start", "--all", "--json").object
    assert (started["id"], started["address"], started["state"]) == (leader, before["address"], "running")
    assert all(len(partition["isr"]) == 3 for partition in cluster.describe("orders")["partitions"])


def test_the_controller_can_be_stopped_and_each_broker_restarted(dev_cluster):
    cluster = dev_cluster(3, "--topic", "orders:3")
    controller = cluster.status()["controller"]
    assert cluster.control("stop", "--controller").lines == [str(controller)]
    assert cluster.broker(controller)["state"] == "stopped"
    wait_until(lambda: cluster.status()["controller"] not in (None, controller), "a new controller")
    cluster.control("start", controller)
    for before in cluster.status()["brokers"]:
        assert cluster.control("restart", before["id"], "--json").object["pid"] != before["pid"]
        cluster.klog("produce", "orders", input="paid\n")
    assert cluster.values("orders") == ["paid"] * 3


def test_start_does_not_wait_for_a_quorum_that_cannot_form(dev_cluster):
    cluster = dev_cluster(3)
    assert cluster.control("kill", "--all").lines == ["1", "2", "3"]
    assert "no quorum" in cluster.control("start", 1).stderr
    assert cluster.status()["controller"] is None
    assert "no broker is the controller" in cluster.control("kill", "--controller", status=1).stderr
    assert cluster.control("start", 2).stderr == ""
    assert states_of(cluster) == ["running", "running", "killed"]


def test_brokers_beyond_the_voters_serve_without_a_vote(dev_cluster):
    cluster = dev_cluster(4, "--topic", "wide:1:4")
    assert len(cluster.describe("wide")["partitions"][0]["isr"]) == 4
    assert cluster.control("status").lines[-1].split()[-1] == "-"


def test_a_bad_target_hits_nobody(dev_cluster):
    cluster = dev_cluster(1, "--topic", "orders:2")
    for target in ([], [2], [1, 2], ["one"], [1, "--all"], ["--leader-of", "orders:x"]):
        cluster.control("kill", *target, status=2)
    assert "no topic 'nope'" in cluster.control("kill", "--leader-of", "nope", status=1).stderr
    assert "0 to 1" in cluster.control("kill", "--leader-of", "orders:2", status=1).stderr
    assert states_of(cluster) == ["running"]


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["--set", "num.partitons=3"], 1, "num.partitions"),
        (["--set", "num.partitions=many"], 1, "many"),
        (["--set", "log.dirs=elsewhere"], 2, "--dir"),
        (["--topic", "orders:0"], 2, "orders:0"),
        (["--topic", "../orders"], 2, "../orders"),
        (["--topic", "orders:1:4"], 1, "4 replicas"),
        (["--topic", "a.b", "--topic", "a_b"], 1, "a_b"),
        (["--name", "../outside"], 2, "cannot name"),
        (["--listen", "localhost:9"], 2, "without a port"),
        (["--port", 65535], 2, "do not fit"),
        (["-n", 0], 2, "--nodes"),
    ],
)
def test_a_bad_flag_is_named_and_leaves_nothing(klog, dev, flags, status, words):
    assert words in dev("up", "-d", *flags, status=status).stderr
    assert files_under(klog.home) == []
    dev("status", status=3)


def test_a_taken_port_stops_up_and_start(klog, dev):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"{port}: the port is already in use" in dev("up", "-d", "-n", 1, "--port", port, status=1).stderr
    assert files_under(klog.home) == []

    [broker] = dev("up", "-d", "-n", 1, "--json").object["brokers"]
    dev("kill", 1)
    with socket.create_server(("127.0.0.1", port_of(broker))):
        assert "already in use" in dev("start", 1, status=1).stderr


def test_a_broker_that_refuses_to_start_is_quoted_and_the_rest_are_stopped(dev):
    first, second = (Path(broker["dir"]) for broker in dev("up", "-d", "-n", 2, "--json").object["brokers"])
    dev("down")
    second.rename(second.with_name("aside"))
    second.symlink_to(first)
    failure = dev("up", "-d", status=1).stderr
    assert "exited with status 1" in failure
    assert failure.strip().partition("status 1: ")[2] in dev("logs").text
    dev("status", status=3)

    second.unlink()
    second.with_name("aside").rename(second)
    dev("up", "-d")


def test_a_directory_is_shared_with_no_other_cluster_and_a_wipe_spares_what_is_not_ours(klog, dev, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "2").mkdir()
    assert "does not belong" in dev("up", "-d", "--dir", tmp_path, status=1).stderr

    dev("up", "-d", "-n", 1, "--dir", tmp_path)
    assert "locked" in dev("up", "-d", "--name", "other", "--dir", tmp_path, status=1).stderr
    (tmp_path / "1" / "more.txt").write_text("mine")
    dev("down", "--wipe")
    assert files_under(tmp_path) == ["1/more.txt", "notes.txt"]
    assert files_under(klog.home) == []


def test_a_damaged_state_file_is_not_trusted(dev):
    state = Path(dev("up", "-d", "-n", 1, "--json").object["dir"]) / "dev-cluster.state"
    dev("down")
    state.write_bytes(state.read_bytes()[:-1] + b"\xff")
    assert "damaged" in dev("up", "-d", status=1).stderr


def test_the_socket_is_private_and_works_under_a_long_path(klog):
    home = klog.home / ("deep " * 40)
    cluster = klog.with_env(KLOG_HOME=home).dev_cluster(1)
    [control] = home.rglob("control.sock")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (control, control.parent)] == [0o600, 0o700]
    assert states_of(cluster) == ["running"]


def test_free_ports_are_not_those_of_outgoing_connections(shared_cluster):
    first, last = map(int, Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split())
    has_room = first >= 11_000 or last <= 64_535
    assert not has_room or not any(first <= port_of(broker) <= last for broker in shared_cluster.status()["brokers"])


def test_a_cluster_comes_up_though_its_advertised_host_is_not_reachable_from_here(dev_cluster):
    cluster = dev_cluster(1, "--advertise", "127.0.0.2", "--topic", "orders")
    assert "127.0.0.2" in (Path(cluster.status()["dir"]) / "1/server.properties").read_text()
    assert cluster.control("kill", "--leader-of", "orders").lines == ["1"]


def test_env_is_for_a_shell_to_evaluate(shared_cluster):
    variables = shared_cluster.control("env", "--json").object
    bootstrap = shared_cluster.bootstrap
    assert variables == {
        "KLOG_BROKERS": bootstrap,
        "KAFKA_BOOTSTRAP_SERVERS": bootstrap,
        "KLOG_DEV_CLUSTER": shared_cluster.name,
    }
    shell = subprocess.run(
        ["sh", "-c", shared_cluster.control("env").text + "env"],
        capture_output=True,
        text=True,
        env={"PATH": os.defpath},
        check=True,
    )
    assert {f"{name}={value}" for name, value in variables.items()} <= set(shell.stdout.splitlines())


def test_logs_are_merged_by_time_or_shown_for_one_broker(shared_cluster):
    merged = shared_cluster.control("logs", "--json").objects
    assert {entry["broker"] for entry in merged} == {1, 2, 3}
    times = [entry["line"].split()[0] for entry in merged]
    assert times == sorted(times)
    assert shared_cluster.control("logs", 2).lines[0] == next(entry["line"] for entry in merged if entry["broker"] == 2)


def test_the_supervisor_sleeps_while_the_cluster_works(dev_cluster):
    cluster = dev_cluster(1)
    facts = Path(f"/proc/{cluster.status()['pid']}/status")

    def switches():
        return [line for line in facts.read_text().splitlines() if "ctxt_switches" in line]

    wait_until(lambda: "(sleeping)" in facts.read_text(), "the supervisor to sleep")
    before = switches()
    cluster.klog("produce", "orders", input="paid\n")
    assert switches() == before


@pytest.mark.parametrize(("ending", "exit_status"), [("SIGINT", 130), ("SIGKILL", -9), ("down", 0), ("supervisor", 1)])
def test_a_foreground_cluster_ends_as_a_whole_and_can_start_again(klog, dev, ending, exit_status):
    up = klog.spawn("dev-cluster", "-n", 1, "--port", 0, "--json")
    status = json.loads(read_line(up.stdout))
    if ending == "down":
        dev("down")
    elif ending == "supervisor":
        os.kill(status["pid"], signal.SIGKILL)
    else:
        up.send_signal(signal.Signals[ending])
    assert up.wait(PATIENCE) == exit_status
    await_end(status)
    assert dev("up", "-d", "--json").object["bootstrap"] == status["bootstrap"]


def test_run_gives_a_command_its_own_cluster_its_streams_and_its_status(klog, tmp_path):
    script = "klog produce orders && klog dev-cluster restart 1 >&2 && klog consume orders -e; exit 7"
    ran = klog(
        "dev-cluster", "run", "-n", 1, "--", "sh", "-c", script, input="paid\n", env={"TMPDIR": tmp_path}, status=7
    )
    assert ran.lines == ["paid"]
    assert list(tmp_path.iterdir()) == files_under(klog.home) == []


def test_run_tells_its_own_failures_from_the_commands(klog):
    klog("dev-cluster", "run", "--set", "nonsense=1", "--", "true", status=125)
    assert "no-such-program" in klog("dev-cluster", "run", "-n", 1, "--", "no-such-program", status=127).stderr


def test_run_can_keep_what_a_failed_command_left(klog, dev, tmp_path):
    dev("run", "-n", 1, "--name", "default", "--keep-on-failure", "--", "false", env={"TMPDIR": tmp_path}, status=1)
    dev("status", status=3)
    assert dev("logs").lines
    assert "already" in dev("run", "--name", "default", "--", "true", status=125).stderr
    dev("down", "--wipe")
    assert list(tmp_path.iterdir()) == []


def processes_of(klog):
    """All that run with this home, which even a daemon inherits."""
    mark = f"KLOG_HOME={klog.home}".encode()
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if mark in (process / "environ").read_bytes().split(b"\0"):
                found.append(int(process.name))
    return found


def await_nothing_left(klog, folder):
    wait_until(lambda: not processes_of(klog), "every process to end")
    assert list(folder.iterdir()) == files_under(klog.home) == []


def test_eight_runs_at_once_keep_apart_and_leave_nothing_however_they_end(klog, tmp_path):
    # Each says that it has written, waits to be told, and then reads.
    script = 'echo "$0" | klog produce orders; echo "$KLOG_BROKERS"; read -r _; klog consume orders -e; '
    script += "echo done; read -r _"
    words = ["dev-cluster", "run", "--topic", "orders", "--", "sh", "-c", script]
    runs = [klog.spawn(*words, number, env={"TMPDIR": tmp_path}, start_new_session=True) for number in range(8)]
    assert len({address for run in runs for address in read_line(run.stdout).split(",")}) == 24
    assert len(klog("dev-cluster", "list", "--json").objects) == 8
    assert len(processes_of(klog)) > 24

    endings = [
        (lambda run: run.stdin.write(b"\n"), 0),
        (lambda run: os.killpg(run.pid, signal.SIGINT), 130),  # As Ctrl-C does.
        (lambda run: run.kill(), -9),
        (lambda run: os.killpg(run.pid, signal.SIGKILL), -9),
        (lambda run: run.terminate(), 143),
        (lambda run: os.killpg(run.pid, signal.SIGHUP), 129),
        (lambda run: run.send_signal(signal.SIGINT), 130),
        (lambda run: run.stdin.write(b"\n"), 0),
    ]
    for number, (run, (end, status)) in enumerate(zip(runs, endings, strict=True)):
        run.stdin.write(b"\n")
        assert read_line(run.stdout) == str(number)
        assert read_line(run.stdout) == "done"
        end(run)
        assert run.wait(PATIENCE) == status
    await_nothing_left(klog, tmp_path)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_ended_while_it_starts_leaves_nothing(klog, tmp_path, number):
    for sign in ("*", "*/dev-cluster.state", "*/1/data"):
        run = klog.spawn("dev-cluster", "run", "--", "cat", env={"TMPDIR": tmp_path}, start_new_session=True)
        while not any(tmp_path.glob(sign)):  # Without a pause, to hit the moment.
            assert run.poll() is None
        os.killpg(run.pid, number)
        assert run.wait(PATIENCE) in (-number, 128 + number)
        await_nothing_left(klog, tmp_path)


def test_list_shows_clusters_until_they_are_wiped(klog, dev_cluster):
    up, down = dev_cluster(1, name="a"), dev_cluster(2, name="b")
    down.control("down")
    first, second = klog("dev-cluster", "list", "--json").objects
    same = {field: up.status()[field] for field in ("name", "dir", "bootstrap", "pid")}
    assert first == same | {"state": "running", "broker_count": 1, "running_count": 1}
    assert (second["state"], second["bootstrap"], second["pid"]) == ("down", down.bootstrap, None)
    down.control("down", "--wipe")
    assert [line.split()[:3] for line in klog("dev-cluster", "list").lines[1:]] == [["a", "running", "1/1"]]


def test_a_new_directory_names_the_data_that_it_leaves_behind(dev_cluster, tmp_path):
    cluster = dev_cluster(1)
    cluster.control("down")
    assert "the earlier data" in cluster.control("up", "-d", "-n", 1, "--port", 0, "--dir", tmp_path / "new").stderr
