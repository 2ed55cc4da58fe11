"""Three ways to get a running app. Each yields its base URL, and stops only what it started.

A stub is run in a copy, so that builds never land among its sources.
"""

import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock

from benchlib import files
from benchlib.errors import InputError
from benchlib.files import programs
from benchlib.layers.live import compose
from benchlib.layers.live.client import Client, Limits, origin
from benchlib.layers.live.compose import Unreachable
from benchlib.layers.live.convert import to_httpx
from benchlib.model import Request, digest
from benchlib.suites.stubs import GROUND_TRUTH, Launch, Stub

# A stub can be made to read its own environment, and FLASK_DEBUG would give it a console.
_INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYTHONPATH", "JAVA_HOME")
_DECOY = "root:x:0:0:decoy:/:/bin/false\n"

PREPARE_SECONDS = 600
GRACE = 3  # seconds between SIGTERM and SIGKILL


@contextmanager
def run_stub(stub: Stub, twin: bool = False, *, timeout: float = 60) -> Iterator[str]:
    """The stub, or its fixed twin, as a local process on a free loopback port."""
    launch = _launch_of(stub)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="benchlib-")))
        folder, log = stage(stub, twin, scratch), scratch / "app.log"
        # A traversal probe finds this before it climbs to the machine's own file.
        files.write(scratch / "tmp/etc/passwd", _DECOY)
        port = _free_port()
        env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        env |= {"HOST": "127.0.0.1", "PORT": str(port), "TMPDIR": str(scratch / "tmp")}
        fix = f"start it with: {_start_command(stub)}"
        try:
            child = stack.enter_context(spawn(launch.command, folder, log, env))
        except OSError as error:
            cause = f"{launch.command[0]}: {error.strerror}"
            raise Unreachable(f"{stub.name} did not start ({cause}); {fix}") from None
        base_url = f"http://127.0.0.1:{port}"
        if not _wait(base_url, launch.wait_path, timeout, lambda: child.poll() is None):
            state = "exited" if child.poll() is not None else f"was not ready in {timeout:g} s"
            raise Unreachable(f"{stub.name} {state} ({programs.cause_in_log(log)}); {fix}")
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
            cause = programs.cause_in(compose.compose_logs(compose_file))[:300]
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


def _launch_of(stub: Stub) -> Launch:
    if stub.launch is None or not stub.launch.command:
        fix = "add one to its ground_truth.yaml, or start the app with Docker"
        raise InputError(f"{stub.root}: the stub has no launch command; {fix}")
    return stub.launch


def _start_command(stub: Stub) -> str:
    """What a user would type to start the stub."""
    launch = _launch_of(stub)
    steps = [("cd", str(stub.root)), launch.prepare, launch.command]
    return " && ".join(shlex.join(step).replace("'{python}'", "python") for step in steps if step)


def stage(stub: Stub, twin: bool, scratch: Path) -> Path:
    """A folder that is ready to run. The twin's files are laid over the stub's."""
    launch = _launch_of(stub)
    if twin and not (stub.twin and (stub.root / stub.twin).is_dir()):
        raise InputError(f"{stub.root}: the stub has no fixed twin; name its folder under `twin`")
    if launch.requires and (fault := _run(launch.requires, stub.root, scratch)):
        raise Unreachable(
            f"{stub.name} lacks its toolchain ({fault}); "
            f"{launch.install or 'install it'}, then: {_start_command(stub)}"
        )
    sources = _sources(stub, twin)
    if not launch.prepare:
        _copy(sources, scratch / "app")
        return scratch / "app"

    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "benchlib", "stubs")
    folder = cache.absolute() / f"{stub.name}-{digest(launch.prepare, sources)}"
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not (folder / ".prepared").exists():
                shutil.rmtree(folder, ignore_errors=True)
                if twin and sources != _sources(stub, False):  # reuse the stub's downloads
                    ready = stage(stub, False, scratch)
                    marker = shutil.ignore_patterns(".prepared")
                    shutil.copytree(ready, folder, symlinks=True, ignore=marker)
                _copy(sources, folder)
                if fault := _run(launch.prepare, folder, scratch):
                    fix = f"to see why: {_start_command(stub)}"
                    raise Unreachable(f"{stub.name} could not be built ({fault}); {fix}")
                (folder / ".prepared").touch()
    except OSError as error:
        fix = "set XDG_CACHE_HOME to a folder that can"
        raise InputError(f"{cache}: cannot be written ({error.strerror}); {fix}") from None
    return folder


def _sources(stub: Stub, twin: bool) -> dict[str, tuple[bytes, bool]]:
    """Each file's content, and whether it is executable."""
    fixed = stub.root / stub.twin if stub.twin else None
    own = (p for p in files.walk(stub.root) if not (fixed and p.is_relative_to(fixed)))
    paths = {str(path.relative_to(stub.root)): path for path in own}
    if twin and fixed:
        paths |= {str(path.relative_to(fixed)): path for path in files.walk(fixed)}
    paths.pop(GROUND_TRUTH, None)
    contents = files.read_group(paths, f"the source of the stub {stub.name}")
    return {name: (contents[name], os.access(path, os.X_OK)) for name, path in paths.items()}


def _copy(sources: dict[str, tuple[bytes, bool]], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, (content, executable) in sources.items():
        files.write(folder / name, content)
        (folder / name).chmod(0o755 if executable else 0o644)


@contextmanager
def spawn(
    command: Sequence[str], folder: Path, log: Path, env: Mapping[str, str] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    """Run one of a stub's commands for the length of the block."""
    command = [word.replace("{python}", sys.executable) for word in command]
    with (
        log.open("wb") as out,
        programs.process_group(command, subprocess.DEVNULL, out, out, folder, env, GRACE) as child,
    ):
        yield child


def _run(command: Sequence[str], folder: Path, scratch: Path) -> str:
    """What went wrong, or nothing."""
    log = scratch / "step.log"
    try:
        with spawn(command, folder, log) as child:
            failed = child.wait(PREPARE_SECONDS)
    except OSError as error:
        return f"{command[0]}: {error.strerror}"
    except subprocess.TimeoutExpired:
        return f"not done in {PREPARE_SECONDS} seconds"
    return programs.cause_in_log(log) if failed else ""
