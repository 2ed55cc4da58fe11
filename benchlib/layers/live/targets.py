"""Three ways to get a running app. Each yields its base URL, and stops only what it started."""

import os
import socket
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchlib import files
from benchlib.layers.live import compose, staging
from benchlib.layers.live.client import Client, Limits, origin
from benchlib.layers.live.convert import to_httpx
from benchlib.layers.live.process import Unreachable, last_line, last_logged, spawn
from benchlib.model import Request, Stub

# A stub can be made to read its own environment, and FLASK_DEBUG would give it a console.
_INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYTHONPATH", "JAVA_HOME")
_DECOY = "root:x:0:0:decoy:/:/bin/false\n"


@contextmanager
def run_stub(stub: Stub, twin: bool = False, *, timeout: float = 60) -> Iterator[str]:
    """The stub, or its fixed twin, as a local process on a free loopback port."""
    launch = staging.launch_of(stub)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="benchlib-")))
        folder, log = staging.stage(stub, twin, scratch), scratch / "app.log"
        # A traversal probe finds this before it climbs to the machine's own file.
        files.write(scratch / "tmp/etc/passwd", _DECOY)
        port = _free_port()
        env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        env |= {"HOST": "127.0.0.1", "PORT": str(port), "TMPDIR": str(scratch / "tmp")}
        fix = f"start it with: {staging.start_command(stub)}"
        try:
            child = stack.enter_context(spawn(launch.command, folder, log, env))
        except OSError as error:
            cause = f"{launch.command[0]}: {error.strerror}"
            raise Unreachable(f"{stub.name} did not start ({cause}); {fix}") from None
        base_url = f"http://127.0.0.1:{port}"
        if not _wait(base_url, launch.wait_path, timeout, lambda: child.poll() is None):
            state = "exited" if child.poll() is not None else f"was not ready in {timeout:g} s"
            raise Unreachable(f"{stub.name} {state} ({last_logged(log)}); {fix}")
        yield base_url


@contextmanager
def run_compose(
    compose_file: Path,
    base_url: str,
    wait_path: str = "/",
    *,
    allow_remote: bool = False,
    timeout: float = 60,
) -> Iterator[str]:
    """The app of a compose file. If `base_url` already answers, Docker is not touched."""
    base_url = origin(base_url, allow_remote)
    if _wait(base_url, wait_path, 0):
        yield base_url
        return
    with compose.started(compose_file):
        if not _wait(base_url, wait_path, timeout):
            cause = last_line(compose.compose_logs(compose_file))
            raise Unreachable(
                f"{base_url}{wait_path} was not ready in {timeout:g} s ({cause}); "
                f"start the app with: {compose.up_command(compose_file)}"
            )
        yield base_url


@contextmanager
def attach(
    base_url: str,
    wait_path: str = "/",
    allow_remote: bool = False,
    *,
    start: str = "",
    timeout: float = 2,
) -> Iterator[str]:
    """An app that is already running. `start` is the command to suggest if it is not."""
    base_url = origin(base_url, allow_remote)
    if not _wait(base_url, wait_path, timeout):
        fix = f"start the app with: {start}" if start else "start the app, or fix base_url"
        raise Unreachable(f"{base_url}{wait_path} is not ready; {fix}")
    yield base_url


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _wait(url: str, path: str, timeout: float, alive: Callable[[], bool] = lambda: True) -> bool:
    """Poll, at least once, for an answer that is not a server error."""
    request = to_httpx(Request("GET", path or "/"))
    deadline, pause = time.monotonic() + timeout, 0.02
    while True:
        # Every caller has already passed `url` through `origin`.
        answer = Client(url, Limits(request_seconds=5), allow_remote=True).send(request)
        if not alive():
            return False
        if answer and answer.status < 500:
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(pause)
        pause = min(pause * 1.3, 0.25)
