"""The S3 store, driven through unit_tiered: against MinIO, and against a mock for what MinIO does not do on request."""

import contextlib
import hashlib
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from harness import BINARY, PATIENCE, read_line, unique
from outsiders import require_s3_server
from s3_server import S3Server

UNIT = BINARY.parent / "tests" / "unit_tiered"
SECRET, TOKEN = "mock/secret+key", "mock-session-token"


def environment(server, **changes):
    """None removes a variable. Nothing of the caller's is passed on that could name another server or key."""
    env = {name: value for name, value in os.environ.items() if name.endswith(("SAN_OPTIONS", "LD_LIBRARY_PATH"))}
    env |= server.env | {
        "KLOG_TEST_S3_URL": f"s3://{server.bucket}/pre",
        "KLOG_TEST_S3_ENDPOINT": server.endpoint,
        "KLOG_TEST_S3_REGION": server.region,
        "KLOG_TEST_S3_CA_FILE": server.ca_file,
    }
    return {name: str(value) for name, value in (env | changes).items() if value is not None}


@contextlib.contextmanager
def calling(server, what, **changes):
    """The outcome comes on stderr, and closing stdin cancels."""
    env = environment(server, KLOG_TEST_S3_CALL=what, **changes)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen([UNIT, "[call]"], env=env, **pipes) as process:
        yield process
        process.stdin.close()
        assert process.wait(PATIENCE) == 0


def call(server, what, **changes):
    """Gives "CODE: what was read, or the error"."""
    with calling(server, what, **changes) as process:
        return read_line(process.stderr).strip()


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    require_s3_server()
    with S3Server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(scope="module")
def s3_with_tls(tmp_path_factory):
    require_s3_server()
    with S3Server(tmp_path_factory.mktemp("s3"), tls=True) as server:
        yield server


@pytest.mark.parametrize("name", ["s3", "s3_with_tls"])
def test_the_contract_holds(request, name):
    server, prefix = request.getfixturevalue(name), unique()
    env = environment(server, KLOG_TEST_S3_URL=f"s3://{server.bucket}/{prefix}")
    done = subprocess.run([UNIT, "[contract]"], env=env, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stdout + done.stderr
    assert sorted(server.objects(prefix).values()) == [1, len("finished")]
    assert server.uploads(prefix) == []


def test_objects_are_plain_to_other_clients_and_outlive_the_server(s3):
    s3.put("pre/t/key", b"0123456789")
    s3.put("pre/t/not <ours>", b"")
    s3.restart()
    assert call(s3, "range") == "NONE: 234"
    assert call(s3, "list") == "NONE: t/key#"
    assert call(s3, "multipart") == "NONE:"
    assert len(s3.get("pre/t/key")) == (8 << 20) + 1
    s3.delete("pre/t/key")
    assert call(s3, "read").startswith("NOT_FOUND: cannot read s3://klog/pre/t/key")


@pytest.mark.parametrize("what", ["read", "put", "multipart", "list", "remove"])
@pytest.mark.parametrize(
    ("change", "fix"),
    [
        ({"KLOG_TEST_S3_URL": "s3://absent"}, "create the bucket, or correct remote.storage.url"),
        ({"AWS_ACCESS_KEY_ID": "stranger"}, "correct the access key id in the AWS_* variables"),
        ({"AWS_SECRET_ACCESS_KEY": "hunter2hunter2"}, "correct the secret access key in the AWS_* variables"),
        ({"AWS_SESSION_TOKEN": "hunter2"}, "renew the session token"),
        ({"KLOG_TEST_S3_REGION": "eu-wrong-1"}, f"set remote.storage.s3.region to {S3Server.region}"),
    ],
    ids=["bucket", "key", "secret", "token", "region"],
)
def test_a_wrong_setting_is_named(s3, what, change, fix):
    said = call(s3, what, **change)
    assert said.startswith("STORE_UNAVAILABLE: cannot ")
    assert fix in said
    assert s3.secret_key not in said
    assert "hunter2" not in said


def test_a_certificate_must_be_trusted_and_for_this_host(s3_with_tls):
    other_name = f"https://localhost:{s3_with_tls.port}"
    for change in ({"KLOG_TEST_S3_CA_FILE": None}, {"KLOG_TEST_S3_ENDPOINT": other_name}):
        said = call(s3_with_tls, "put", **change)
        assert "certificate is not trusted" in said
        assert "remote.storage.s3.ca.file" in said
    assert "a file of PEM certificates" in call(s3_with_tls, "put", KLOG_TEST_S3_CA_FILE=__file__)
    assert s3_with_tls.objects("pre/") == {}


class Scripted(BaseHTTPRequestHandler):
    """Gives the server's `answers` in turn. Each is (status, body, headers), or a function that gives that or None."""

    protocol_version = "HTTP/1.1"

    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        seen = {"line": f"{self.command} {self.path}", "headers": self.headers, "body": self.body}
        self.server.requests.append(SimpleNamespace(peer=self.client_address, **seen))
        answer = self.server.answers.pop(0)
        if callable(answer) and not (answer := answer(self)):
            self.close_connection = True
            return
        status, body, headers = answer
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    do_GET = do_PUT = do_POST = do_DELETE = answer

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


@pytest.fixture
def mock():
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.answers, server.requests = [], []
        server.bucket, server.region, server.ca_file = "klog", "r", None
        server.endpoint = f"http://127.0.0.1:{server.server_port}"
        server.env = {"AWS_ACCESS_KEY_ID": "ID", "AWS_SECRET_ACCESS_KEY": SECRET, "AWS_SESSION_TOKEN": TOKEN}
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()
    assert server.answers == []


def error(status, code, message=""):
    return status, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>", {}


def result(name, content=""):
    return 200, f' \n<?xml version="1.0"?><{name} xmlns="s3">{content}</{name}>', {}


STORED = 200, "", {"ETag": '"tag"'}
PARTS = [result("InitiateMultipartUploadResult", "<UploadId>a+b/&amp;</UploadId>"), STORED, STORED]
NO_UPLOADS = result("ListMultipartUploadsResult")


def test_throttling_and_a_lost_connection_are_outlasted(mock):
    mock.answers += [lambda _: None, error(503, "SlowDown"), error(500, "InternalError"), STORED]
    assert call(mock, "put") == "NONE:"
    assert len({request.peer for request in mock.requests[1:]}) == 1
    for request in mock.requests:
        assert len(request.body) == 100
        assert request.headers["x-amz-content-sha256"] == hashlib.sha256(request.body).hexdigest()
        assert request.headers["x-amz-security-token"] == TOKEN
        assert "x-amz-content-sha256;x-amz-date;x-amz-security-token" in request.headers["authorization"]


def test_retries_end(mock):
    mock.answers += [error(503, "SlowDown")] * 5
    assert call(mock, "read") == "STORE_UNAVAILABLE: cannot read s3://klog/pre/t/key: the server answered 503 SlowDown"


def test_an_error_inside_a_200_is_retried(mock):
    mock.answers += [*PARTS, error(200, "InternalError"), result("CompleteMultipartUploadResult")]
    assert call(mock, "multipart") == "NONE:"
    assert mock.requests[2].line == "PUT /klog/pre/t/key?partNumber=2&uploadId=a%2Bb%2F%26"
    assert mock.requests[-1].body.count(b"<ETag>&quot;tag&quot;</ETag>") == 2


@pytest.mark.parametrize("answer", [error(200, "InvalidPart"), (200, "  ", {}), error(404, "NoSuchUpload")])
def test_an_upload_that_is_not_confirmed_fails_and_is_aborted(mock, answer):
    mock.answers += [*PARTS, answer, (204, "", {})]
    assert call(mock, "multipart").startswith("STORE_UNAVAILABLE: cannot upload")
    assert mock.requests[-1].line.startswith("DELETE /klog/pre/t/key?uploadId=")


@pytest.mark.parametrize(
    ("what", "answers", "words"),
    [
        ("range", [(200, "0123456789", {})], "did not send the range"),
        ("range", [(206, "012", {"Content-Range": "bytes 0-2/10"})], "did not send the range"),
        ("range", [(206, "23", {"Content-Range": "bytes 2-3/10"})], "did not send the range"),
        ("read", [(404, "<html>", {})], "is an S3 server"),
        ("read", [(301, "", {"Location": "/moved", "x-amz-bucket-region": "there"})], "s3.region to there"),
        ("read", [error(403, "RequestTimeTooSkewed")], "this machine's clock"),
        ("read", [(200, "", {f"x-{n}": "x" * 1000 for n in range(70)})], "headers are too long"),
        ("put", [(200, "<html>", {})], "no ETag"),
        ("list", [(200, "<html>", {})], "is an S3 server"),
        ("list", [(200, "x" * (9 << 20), {"Content-Length": None})], "is an S3 server"),
        ("list", [NO_UPLOADS, result("ListBucketResult", "<IsTruncated>true</IsTruncated>")], "where it goes on"),
    ],
)
def test_a_useless_answer_is_refused_at_once(mock, what, answers, words):
    mock.answers += answers
    said = call(mock, what)
    assert said.startswith("STORE_UNAVAILABLE: ")
    assert words in said
    assert len(mock.requests) == len(answers)


def test_a_download_that_is_cut_starts_over(mock):
    chunks = "2\r\n01\r\n5\r\n23456\r\n0\r\n\r\n"
    mock.answers += [
        (200, "xx", {"Content-Length": 7, "Connection": "close"}),
        (200, chunks, {"Content-Length": None, "Transfer-Encoding": "chunked"}),
    ]
    assert call(mock, "read") == "NONE: 0123456"


def test_unfinished_uploads_are_paged_until_they_leave_the_prefix(mock):
    def page(*keys):
        uploads = "".join(f"<Upload><Key>{key}</Key><UploadId>7</UploadId></Upload>" for key in keys)
        markers = f"<NextKeyMarker>{keys[-1]}</NextKeyMarker><NextUploadIdMarker>7</NextUploadIdMarker>"
        return result("ListMultipartUploadsResult", f"<IsTruncated>true</IsTruncated>{markers}{uploads}")

    mock.answers += [page("pre/t/a"), page("pre/t/b", "pre/u/c"), result("ListBucketResult")]
    assert call(mock, "list") == "NONE: t/a#7 t/b#7"
    assert [request.line for request in mock.requests] == [
        "GET /klog/?key-marker=pre%2Ft%2F&max-uploads=1000&uploads=",
        "GET /klog/?key-marker=pre%2Ft%2Fa&max-uploads=1000&upload-id-marker=7&uploads=",
        "GET /klog/?list-type=2&max-keys=1000&prefix=pre%2Ft%2F",
    ]


def test_an_echoed_request_gives_no_secret_away(mock):
    def echo(request):
        return error(403, "AccessDenied", f"\x1b[31m {SECRET} {TOKEN} {request.headers['authorization']} {'a ' * 9999}")

    mock.answers.append(echo)
    said = call(mock, "read")
    signature = mock.requests[0].headers["authorization"].rpartition("=")[2]
    assert "403 AccessDenied" in said
    assert not [part for part in (SECRET, TOKEN, signature[:8], "\x1b") if part in said]
    assert len(said) < 600


def test_a_key_that_was_rotated_under_a_request_is_picked_up(mock, tmp_path):
    file = tmp_path / "credentials"
    file.write_text("[default]\naws_access_key_id=OLD\naws_secret_access_key=old")

    def rotate(_):
        file.write_text("[default]\naws_access_key_id=NEW\naws_secret_access_key=new")
        return error(403, "InvalidAccessKeyId")

    mock.env = {"AWS_SHARED_CREDENTIALS_FILE": file}
    mock.answers += [rotate, STORED]
    assert call(mock, "put") == "NONE:"
    assert "Credential=NEW/" in mock.requests[1].headers["authorization"]


def test_a_stalled_read_is_tried_again(mock):
    mock.answers += [lambda request: request.rfile.read(), (200, "late", {})]
    assert call(mock, "read") == "NONE: late"


def test_cancel_ends_a_stalled_upload(mock):
    arrived = threading.Event()

    def stall(request):
        arrived.set()
        request.rfile.read()

    mock.answers.append(stall)
    with calling(mock, "put") as process:
        assert arrived.wait(PATIENCE)
        process.stdin.close()
        assert process.wait(10) == 0  # Left alone, it would wait for 30 s.
        assert read_line(process.stderr).endswith("the node is stopping")
