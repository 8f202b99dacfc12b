"""A real HTTP server on loopback that takes notifications."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import NamedTuple

import pytest


class Request(NamedTuple):
    path: str
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver(ThreadingHTTPServer):
    """`got` holds what it accepted. It answers with each of `statuses` in turn, and then with `status`.

    With None it accepts, and hangs up.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.got, self.statuses, self.status, self.asked = [], [], 200, 0
        self.address = f"127.0.0.1:{self.server_port}"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request, server = Request(self.path, self.rfile.read(int(self.headers["Content-Length"] or 0))), self.server
        status = server.statuses.pop(0) if server.statuses else server.status
        server.asked += 1
        if status in (200, None):
            server.got.append(request)
        if status is None:
            return
        self.send_response(status)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"ok")

    do_GET = do_POST

    def log_message(self, *_):
        pass


@contextmanager
def receiving():
    with Receiver() as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def receiver():
    with receiving() as server:
        yield server
