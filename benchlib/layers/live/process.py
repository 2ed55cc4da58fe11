"""Child processes that do not outlive benchlib."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

GRACE = 3  # seconds between SIGTERM and SIGKILL
LOG_TAIL_BYTES = 64 << 10


class Unreachable(Exception):
    """The target cannot be had here. The message says why, and gives the command that starts it."""


@contextmanager
def if_killed(*command: str) -> Iterator[None]:
    """Run `command` should this process die inside the block, where no `finally` can help."""
    # `read` returns when the pipe closes, which the kernel sees to even after SIGKILL.
    with subprocess.Popen(
        ["/bin/sh", "-c", 'read -r _; exec "$@"', "sh", *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watcher:
        try:
            yield
        finally:
            watcher.kill()


@contextmanager
def spawn(
    command: Sequence[str], folder: Path, log: Path, env: Mapping[str, str] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    """Start `command` in a process group of its own, and end the whole group afterwards."""
    command = [word.replace("{python}", sys.executable) for word in command]
    with log.open("wb") as output:
        child = subprocess.Popen(
            command,
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        with if_killed("/bin/sh", "-c", f"kill -s KILL -- -{child.pid}"):
            yield child
    finally:
        try:
            _signal_group(child, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                child.wait(GRACE)
        finally:
            _signal_group(child, signal.SIGKILL)
            child.wait()


def _signal_group(child: subprocess.Popen[bytes], number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, number)


def last_line(output: str) -> str:
    """Where a tool usually says what went wrong."""
    lines = output.strip().splitlines()
    return lines[-1].strip()[:300] if lines else "no output"


def last_logged(log: Path) -> str:
    """The last line of a log, however large that has grown."""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - LOG_TAIL_BYTES))
        return last_line(file.read(LOG_TAIL_BYTES).decode(errors="replace"))
