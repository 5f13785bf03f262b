"""A distributed Kafka Connect worker keeps its state in klog, and runs a source connector exactly once."""

import json
import re
from collections import Counter
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection

import apache_kafka
from committed import CommittedReader
from drivers import Service, compile_java
from harness import PATIENCE, unique

TASKS = ("0", "1")
STRINGS = "org.apache.kafka.connect.storage.StringConverter"


class Worker(Service):
    """Has no files but its settings, and takes a new port at each start."""

    def __init__(self, bootstrap, directory):
        compile_java("NumberSource", directory)
        services = directory / "META-INF" / "services"
        services.mkdir(parents=True)
        (services / "org.apache.kafka.connect.source.SourceConnector").write_text("NumberSource\n")
        name = unique("connect")
        settings = {
            "bootstrap.servers": bootstrap,
            "group.id": name,
            "exactly.once.source.support": "enabled",
            "listeners": "http://127.0.0.1:0",
            "key.converter": STRINGS,
            "value.converter": STRINGS,
            **{f"{kind}.storage.topic": f"{name}-{kind}" for kind in ("config", "offset", "status")},
            **{f"{kind}.storage.replication.factor": -1 for kind in ("config", "offset", "status")},
            # The rest saves time: no scan of the class path, and short waits for the killed worker.
            "plugin.discovery": "service_load",
            "session.timeout.ms": 6000,
            "heartbeat.interval.ms": 500,
            "scheduled.rebalance.max.delay.ms": 0,
        }
        properties = directory / "worker.properties"
        properties.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        jvm = [*apache_kafka.QUICK_JVM, "-Dorg.slf4j.simpleLogger.log.org.apache.kafka.connect.runtime.rest=info"]
        command = apache_kafka.java(
            "org.apache.kafka.connect.cli.ConnectDistributed", properties, jvm=jvm, also=[directory]
        )
        super().__init__(command, directory / "worker.log")

    def start(self):
        super().start()
        self._port = None

    def call(self, method, path, body=None):
        """Gives the JSON of a successful answer."""
        if not self._port:
            listening = re.compile(r"REST server listening at http://127\.0\.0\.1:(\d+)/")
            self._port = int(self.wait_until(lambda: listening.search(self.output()), "its REST server")[1])
            self.wait_until(lambda: self._exchange("GET", "/health")[0] == HTTPStatus.OK, "its start")
        status, answer = self._exchange(method, path, body and json.dumps(body))
        assert status < HTTPStatus.MULTIPLE_CHOICES, answer
        return json.loads(answer or "null")

    def _exchange(self, method, path, body=None):
        with closing(HTTPConnection("127.0.0.1", self._port, timeout=PATIENCE)) as connection:
            connection.request(method, path, body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            return response.status, response.read()


def test_a_source_connector_writes_each_record_once_through_a_kill_of_its_worker(kafka_jars, dev_cluster, tmp_path):
    cluster = dev_cluster(3)
    topic = cluster.create_topic(len(TASKS))
    connector = {
        "connector.class": "NumberSource",
        "topic": topic,
        "tasks.max": str(len(TASKS)),
        "exactly.once.support": "required",
        # A transaction is then open, with records in it, nearly all the time.
        "transaction.boundary": "interval",
        "transaction.boundary.interval.ms": "300",
    }
    with (
        Worker(cluster.bootstrap, tmp_path) as worker,
        closing(CommittedReader(cluster.bootstrap, topic, range(len(TASKS)))) as reader,
    ):

        def counts():
            seen = Counter(task for task, _ in reader.poll())
            return {task: seen[task] for task in TASKS}

        def offsets():
            stored = worker.call("GET", "/connectors/numbers/offsets")["offsets"]
            return {each["partition"]["task"]: each["offset"]["next"] for each in stored}

        def await_progress(what):
            """Of more records than one transaction holds."""
            goal = max(counts().values()) + 1000
            worker.wait_until(lambda: min(counts().values()) >= goal, what)

        worker.call("PUT", "/connectors/numbers/config", connector)
        await_progress("the first numbers")
        worker.kill()
        worker.start()
        await_progress("numbers after the restart")

        assert worker.call("GET", "/connectors/numbers/config") == connector | {"name": "numbers"}
        worker.call("PUT", "/connectors/numbers/stop")
        worker.wait_until(lambda: not worker.call("GET", "/connectors/numbers/status")["tasks"], "the tasks to stop")
        ends = worker.wait_until(lambda: (found := offsets()) == counts() and found, "as many numbers as offsets")

    numbers = {task: [int(number) for key, number in reader.pairs if key == task] for task in TASKS}
    assert numbers == {task: list(range(ends[task])) for task in TASKS}
