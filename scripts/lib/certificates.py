"""Certificates made by the openssl command, as an operator would make them."""

import subprocess
from pathlib import Path

_NEW_KEY = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes")


class Authority:
    """`certificate` is the file that clients trust."""

    def __init__(self, directory: Path) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self._directory = directory
        self.certificate, self._key = directory / "ca.pem", directory / "ca.key"
        self._request("-subj", f"/CN={directory.name}", "-keyout", self._key, "-out", self.certificate)

    def issue(self, name: str, *hosts: str, days: int = 2) -> Path:
        """Gives one file with the key and the certificate. A host is written like DNS:localhost or IP:::1."""
        extensions = ["basicConstraints=CA:FALSE", *([f"subjectAltName={','.join(hosts)}"] if hosts else [])]
        signed = ["-CA", self.certificate, "-CAkey", self._key, "-subj", f"/CN={name}", "-keyout", "-"]
        file = self._directory / f"{name}.pem"
        file.write_bytes(
            self._request(*signed, *(word for each in extensions for word in ("-addext", each)), days=days)
        )
        return file

    def expired_copy(self) -> bytes:
        """Gives the authority's certificate, as if it had ended yesterday."""
        command = ["openssl", "x509", "-in", str(self.certificate), "-signkey", str(self._key), "-days", "-1"]
        return subprocess.run(command, capture_output=True, check=True).stdout

    @staticmethod
    def _request(*words: object, days: int = 2) -> bytes:
        command = ["openssl", "req", "-x509", *_NEW_KEY, "-days", str(days), *map(str, words)]
        return subprocess.run(command, capture_output=True, check=True).stdout
