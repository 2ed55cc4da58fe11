"""Starts a target's process, and reads from its log why it failed."""

import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchlib.record.workers import process_group

GRACE = 3  # seconds between SIGTERM and SIGKILL
LOG_TAIL_BYTES = 64 << 10


class Unreachable(Exception):
    """The target cannot be had here. The message says why, and gives the command that starts it."""


@contextmanager
def spawn(
    command: Sequence[str], folder: Path, log: Path, env: Mapping[str, str] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    """Run `command` for the length of the block."""
    command = [word.replace("{python}", sys.executable) for word in command]
    with (
        log.open("wb") as output,
        process_group(command, subprocess.DEVNULL, output, output, folder, env, GRACE) as child,
    ):
        yield child


def last_line(output: str) -> str:
    """Where a tool usually says what went wrong."""
    lines = output.strip().splitlines()
    return lines[-1].strip()[:300] if lines else "no output"


def last_logged(log: Path) -> str:
    """The last line of a log, however large that has grown."""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - LOG_TAIL_BYTES))
        return last_line(file.read(LOG_TAIL_BYTES).decode(errors="replace"))
