"""MinIO on loopback: an S3 server that checks signatures, for the tests and the benchmark."""

import contextlib
import hashlib
import os
import secrets
import signal
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Self
from urllib.parse import quote
from xml.etree import ElementTree

from toolbox import CACHE, Failure, wait_until

PROGRAM = CACHE / "klog" / "s3-server" / "bin" / "minio"  # Where need_s3_server of setup.sh puts it.


def installed() -> bool:
    return PROGRAM.exists()


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class S3Server:
    """`with S3Server(directory) as s3:` runs a server with one empty bucket, and keeps its files in `directory`.

    With `tls` its certificate is `ca_file`, which is signed by itself and is for 127.0.0.1 alone.
    """

    bucket = "klog"
    region = "eu-test-1"

    def __init__(self, directory: Path, *, tls: bool = False) -> None:
        self.directory = directory
        self.access_key = "klog" + secrets.token_hex(6)
        self.secret_key = secrets.token_hex(16) + "/+"
        self.ca_file = directory / "certs" / "public.crt" if tls else None
        self.port = _free_port()
        self.endpoint = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        (self.directory / "certs").mkdir(parents=True, exist_ok=True)
        if self.ca_file:
            request = ["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", "/CN=klog test"]
            files = ["-out", str(self.ca_file), "-keyout", str(self.ca_file.with_name("private.key"))]
            subprocess.run(
                [*request, *files, "-addext", "subjectAltName=IP:127.0.0.1"], capture_output=True, check=True
            )
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.kill)
            self.start()
            self._call("PUT", self._url(""))
            on_failure.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def env(self) -> dict[str, str]:
        """The variables that a broker needs."""
        return {"AWS_ACCESS_KEY_ID": self.access_key, "AWS_SECRET_ACCESS_KEY": self.secret_key}

    def settings(self, prefix: str = "") -> dict[str, str]:
        """The settings that a broker needs."""
        return {
            "remote.storage.url": f"s3://{self.bucket}/{prefix}",
            "remote.storage.s3.endpoint": self.endpoint,
            "remote.storage.s3.region": self.region,
        } | ({"remote.storage.s3.ca.file": str(self.ca_file)} if self.ca_file else {})

    @property
    def pid(self) -> int:
        assert self._process, "the server is not running"
        return self._process.pid

    def start(self) -> None:
        """After `kill`, it comes back on the same port with the same objects."""
        assert not self._process, "the server is running"
        environment = {
            "HOME": str(self.directory),
            "MINIO_ROOT_USER": self.access_key,
            "MINIO_ROOT_PASSWORD": self.secret_key,
            "MINIO_SITE_REGION": self.region,
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",
            "MINIO_CALLHOME_ENABLE": "off",
        }
        flags = ["--quiet", "--address", f"127.0.0.1:{self.port}", "--certs-dir", str(self.directory / "certs")]
        log = self.directory / "server.log"
        with log.open("ab") as output:
            process = self._process = subprocess.Popen(
                [PROGRAM, "server", *flags, self.directory / "data"],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

        def answers() -> bool:
            if process.poll() is not None:
                raise Failure(f"the S3 server exited: {log.read_text(errors='replace')}")
            return subprocess.run(self._curl("GET", f"{self.endpoint}/"), capture_output=True).returncode == 0

        wait_until(answers, "the S3 server to start")

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None

    def restart(self) -> None:
        self.kill()
        self.start()

    def pause(self) -> None:
        """Connections are still accepted, and get no answer."""
        os.kill(self.pid, signal.SIGSTOP)

    def resume(self) -> None:
        os.kill(self.pid, signal.SIGCONT)

    def objects(self, prefix: str = "") -> dict[str, int]:
        """The size of each, by key."""
        return {key: int(size) for key, size in self._objects(prefix)}

    def uploads(self, prefix: str = "") -> list[tuple[str, str]]:
        """The key and id of each unfinished upload. MinIO lists only those that were begun since it started."""
        listing = ElementTree.fromstring(self._call("GET", self._url("") + "?uploads="))
        found = [(u.findtext("{*}Key", ""), u.findtext("{*}UploadId", "")) for u in listing.iterfind("{*}Upload")]
        return sorted(upload for upload in found if upload[0].startswith(prefix))

    def get(self, key: str) -> bytes:
        return self._call("GET", self._url(key))

    def put(self, key: str, content: bytes) -> None:
        self._call("PUT", self._url(key), content)

    def delete(self, key: str) -> None:
        self._call("DELETE", self._url(key))

    def download_command(self, *keys: str) -> list[str]:
        """A plain curl that writes these objects to its standard output, over one connection."""
        return self._curl("GET", *map(self._url, keys))

    def _objects(self, prefix: str) -> Iterator[tuple[str, str]]:
        resume = ""
        while True:
            # This curl may sign the query as it is written, so it is sorted and escaped here.
            url = f"{self._url('')}?{resume}list-type=2&prefix={quote(prefix, safe='')}"
            page = ElementTree.fromstring(self._call("GET", url))
            for each in page.iterfind("{*}Contents"):
                yield each.findtext("{*}Key", ""), each.findtext("{*}Size", "")
            if not (token := page.findtext("{*}NextContinuationToken")):
                return
            resume = f"continuation-token={quote(token, safe='')}&"

    def _url(self, key: str) -> str:
        return f"{self.endpoint}/{self.bucket}/{quote(key)}"

    def _curl(self, method: str, *urls: str, body: bytes = b"") -> list[str]:
        return [
            *("curl", "--disable", "--silent", "--show-error", "--fail-with-body", "--noproxy", "*"),
            *("--aws-sigv4", f"aws:amz:{self.region}:s3", "--user", f"{self.access_key}:{self.secret_key}"),
            *("--header", f"x-amz-content-sha256: {hashlib.sha256(body).hexdigest()}"),
            *(("--cacert", str(self.ca_file)) if self.ca_file else ()),
            *(("--header", "content-type: application/octet-stream", "--data-binary", "@-") if method == "PUT" else ()),
            *("--request", method, *urls),
        ]

    def _call(self, method: str, url: str, body: bytes = b"") -> bytes:
        done = subprocess.run(self._curl(method, url, body=body), input=body, capture_output=True, timeout=120)
        if done.returncode != 0:
            raise Failure(f"{method} {url}: {(done.stderr + done.stdout[:1000]).decode(errors='replace')}")
        return done.stdout
