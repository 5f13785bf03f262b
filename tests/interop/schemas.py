"""Speaks any request in any version, by the schemas in Kafka's jar."""

import functools
import io
import json
import re
import socket
import struct
import zipfile

from harness import PATIENCE

_FORMATS = {
    "bool": "?",
    "int8": "b",
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "int64": "q",
    "float64": "d",
    "uuid": "16s",
}
_BLOBS = ("string", "bytes", "records")


@functools.cache
def read_schema(jar, name):
    with zipfile.ZipFile(jar) as archive:
        text = archive.read(f"common/message/{name}.json").decode()
    return json.loads(re.sub(r"(?m)^\s*//.*$", "", text))


def versions(text):
    """The range that a schema writes as "none", "3", "3-7" or "3+"."""
    if text == "none":
        return range(0)
    first, _, last = text.replace("+", "-32767").partition("-")
    return range(int(first), int(last or first) + 1)


class Message:
    """One version of a request or response. Tagged fields are neither written nor read."""

    def __init__(self, schema, version):
        self.schema, self.version = schema, version
        self.flexible = version in versions(schema["flexibleVersions"])

    def _fields_of(self, holder):
        name = holder["type"].removeprefix("[]")
        fields = holder.get("fields") or next(s for s in self.schema["commonStructs"] if s["name"] == name)["fields"]
        return [field for field in fields if self._has(field, "versions") and not self._has(field, "taggedVersions")]

    def _has(self, field, attribute):
        return self.version in versions(field.get(attribute, "none"))

    def _length(self, length, kind):
        if not self.flexible:
            return struct.pack(">h" if kind == "string" else ">i", length)
        rest, encoded = length + 1, b""
        while rest > 127:
            rest, encoded = rest >> 7, encoded + bytes([rest & 127 | 128])
        return encoded + bytes([rest])

    def encode(self, choose, holder=None):
        """`choose(name, type, nullable)` gives each value. Every array has one element, unless it gives None or []."""
        fields = self._fields_of(holder or self.schema)
        return b"".join(self._encode(field, field["type"], choose) for field in fields) + b"\0" * self.flexible

    def _encode(self, field, kind, choose):
        nullable = kind == field["type"] and self._has(field, "nullableVersions")
        value = choose(field["name"], kind, nullable)
        if kind in _FORMATS:
            return struct.pack(">" + _FORMATS[kind], value)
        if kind in _BLOBS:
            return self._length(-1, kind) if value is None else self._length(len(value), kind) + value
        if kind.startswith("[]") and value in (None, []):
            return self._length(-1 if value is None else 0, kind)
        if kind.startswith("[]"):
            return self._length(1, kind) + self._encode(field, kind[2:], choose)
        return b"\xff" if value is None else b"\1" * nullable + self.encode(choose, field)

    def leaves(self, stream, holder=None):
        """Yields the name and value of each plain field."""
        for field in self._fields_of(holder or self.schema):
            yield from self._leaves(stream, field, field["type"])
        for _ in range(_varint(stream) if self.flexible else 0):
            _varint(stream)
            stream.read(_varint(stream))

    def _leaves(self, stream, field, kind):
        if kind in _FORMATS:
            yield field["name"], _unpack(stream, _FORMATS[kind])
        elif kind in _BLOBS or kind.startswith("[]"):
            length = _varint(stream) - 1 if self.flexible else _unpack(stream, "h" if kind == "string" else "i")
            if kind in _BLOBS:
                yield field["name"], stream.read(max(length, 0))
            for _ in range(0 if kind in _BLOBS else length):
                yield from self._leaves(stream, field, kind[2:])
        elif kind != field["type"] or not self._has(field, "nullableVersions") or _unpack(stream, "b") > 0:
            yield from self.leaves(stream, field)


def _unpack(stream, code):
    return struct.unpack(">" + code, stream.read(struct.calcsize(code)))[0]


def _varint(stream):
    byte = stream.read(1)[0]
    return byte if byte < 128 else byte & 127 | _varint(stream) << 7


def ask(jar, address, name, version, choose, login=None):
    """Gives the response's leaves, or None if the broker hangs up. `login` is a user and a password, for PLAIN."""
    host, port = address.split(":")
    with socket.create_connection((host, int(port)), PATIENCE) as connection, connection.makefile("rb") as incoming:

        def exchange(name, version, choose):
            request, response = (Message(read_schema(jar, name + kind), version) for kind in ("Request", "Response"))
            header = struct.pack(">hhih", request.schema["apiKey"], version, 1, 0) + b"\0" * request.flexible
            frame = header + request.encode(choose)
            connection.sendall(len(frame).to_bytes(4) + frame)
            answer = incoming.read(int.from_bytes(incoming.read(4)))
            skipped = 4 + (response.flexible and name != "ApiVersions")
            return list(response.leaves(io.BytesIO(answer[skipped:]))) if answer else None

        if login:
            exchange("SaslHandshake", 1, lambda *_: b"PLAIN")
            assert ("ErrorCode", 0) in exchange("SaslAuthenticate", 1, lambda *_: "\0".join(["", *login]).encode())
        return exchange(name, version, choose)
