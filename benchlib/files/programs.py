"""Runs other programs: to their end, or in the background until a block is left."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

LOG_TAIL_BYTES = 64 << 10


class Failed(Exception):
    """A program did not start, or did not end well. The message is the cause, in one line."""


class TooSlow(Failed):
    """A program was ended at its time limit."""


def run(
    command: Sequence[str],
    seconds: float,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    ok: int = 0,
) -> bytes:
    """A program's output. `ok` is a further exit code that means success.

    It keeps the user's terminal, where ssh may have to ask for a passphrase.
    """
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, env=env, timeout=seconds)
    except FileNotFoundError:
        raise Failed("it is not installed; install it") from None
    except OSError as error:
        raise Failed(f"it cannot be started ({error.strerror})") from None
    except subprocess.TimeoutExpired:
        raise TooSlow(f"not done in {seconds:g} seconds") from None
    if done.returncode not in (0, ok):
        raise Failed(cause_in((done.stderr or done.stdout).decode(errors="replace")))
    return done.stdout


def stream(command: Sequence[str], env: Mapping[str, str] | None = None) -> Iterator[bytes]:
    """A program's output in pieces, for when there is too much to hold."""
    with tempfile.TemporaryFile() as errors:
        pipes = subprocess.DEVNULL, subprocess.PIPE, errors
        with process_group(command, *pipes, None, env) as child:
            assert child.stdout
            with child.stdout as output:
                yield from iter(lambda: output.read(1 << 16), b"")
            if child.wait():
                errors.seek(0)
                raise Failed(cause_in(errors.read(LOG_TAIL_BYTES).decode(errors="replace")))


def cause_in(output: str) -> str:
    """Where a program says what went wrong: in git's `fatal:` line, or else in the last one."""
    lines = output.strip().splitlines() or ["no output"]
    fatal = (line.removeprefix("fatal:") for line in lines if line.startswith("fatal:"))
    return next(fatal, lines[-1]).strip()


def cause_in_log(log: Path) -> str:
    """The same from the end of a log, however large that has grown."""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - LOG_TAIL_BYTES))
        return cause_in(file.read(LOG_TAIL_BYTES).decode(errors="replace"))[:300]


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
def process_group(
    command: Sequence[str],
    stdin: IO[bytes] | int,
    stdout: IO[bytes] | int,
    stderr: IO[bytes],
    cwd: Path | None,
    env: Mapping[str, str] | None,
    grace: float = 0,
) -> Iterator[subprocess.Popen[bytes]]:
    """Start `command`, and afterwards end all that it started. SIGTERM gets `grace` seconds."""
    child = subprocess.Popen(
        command, stdin=stdin, stdout=stdout, stderr=stderr, cwd=cwd, env=env, start_new_session=True
    )
    try:
        with if_killed("/bin/sh", "-c", f"kill -s KILL -- -{child.pid}"):
            yield child
    finally:
        try:
            _signal_group(child, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                child.wait(grace)
        finally:
            _signal_group(child, signal.SIGKILL)
            child.wait()


def _signal_group(child: subprocess.Popen[bytes], number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, number)
