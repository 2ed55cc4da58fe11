import socket
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote_plus

import pytest

from benchlib.layers.live import Unreachable, run_stub
from benchlib.suites.stubs import load_stub

STUBS = Path(__file__).parents[2] / "stubs"


class Handler(BaseHTTPRequestHandler):
    """Records each request, and answers with the server's `app(seen)`: status, headers, body."""

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        seen = SimpleNamespace(
            method=self.command,
            target=self.path,
            headers=self.headers,
            body=body,
            text=unquote_plus(f"{self.path}\n{self.headers}{body}"),
            stream=self.wfile,
        )
        self.server.seen.append(seen)
        with suppress(OSError):
            if reply := self.server.app(seen):
                status, headers, text = reply
                self.send_response(status)
                for name, value in {"Content-Type": "text/html", **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(text.encode())

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = answer

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    connections = 0

    def verify_request(self, request, address):
        self.connections += 1
        return True


@pytest.fixture
def serve():
    """Starts loopback servers that have `url`, `seen` and `connections`."""
    with ExitStack() as stack:

        def start(app=lambda seen: (200, {}, "fine")):
            server = stack.enter_context(Server(("127.0.0.1", 0), Handler))
            server.app, server.seen = app, []
            server.url = f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start


@pytest.fixture
def dead_url():
    """A port that is held, so that nothing else can take it, but that refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(scope="session")
def stub():
    return lambda name: load_stub(STUBS / name)


@pytest.fixture(scope="session")
def running(stub):
    """The base URL of a bundled stub, started once."""
    urls = {}
    with ExitStack() as stack:

        def start(name, twin=False):
            if (name, twin) not in urls:
                try:
                    urls[name, twin] = stack.enter_context(run_stub(stub(name), twin))
                except Unreachable as error:
                    if "lacks its toolchain" not in str(error):
                        raise
                    pytest.skip(str(error))
            return urls[name, twin]

        yield start
