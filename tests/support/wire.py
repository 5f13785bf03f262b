"""Sends one request made by hand, to see what a client library would hide."""

import contextlib
import socket
import struct

from harness import PATIENCE

_CORRELATION_ID = 7


def string(text):
    return struct.pack(">h", len(text)) + text.encode()


@contextlib.contextmanager
def request(address, api, version, body):
    """Sends the request on a new connection, and gives a function that waits for the body of the response."""
    host, port = address.split(":")
    frame = struct.pack(">hhi", api, version, _CORRELATION_ID) + string("test") + body
    with socket.create_connection((host, int(port)), PATIENCE) as connection, connection.makefile("rb") as stream:

        def response():
            answer = stream.read(int.from_bytes(stream.read(4)))
            assert answer, "the broker hung up without an answer"
            assert int.from_bytes(answer[:4]) == _CORRELATION_ID
            return answer[4:]

        connection.sendall(struct.pack(">i", len(frame)) + frame)
        yield response
