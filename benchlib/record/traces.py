"""What a call leaves to tell what it read: its steps, its prompt's lines, and access times."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from benchlib import taxonomy
from benchlib.model import Given, Span, Step
from benchlib.readers.fields import encodable
from benchlib.readers.pieces import MAX_CHARS, MAX_FRAGMENTS
from benchlib.record.tasks import Task
from benchlib.suites.changes import hunks_in

MAX_STEP_CHARS = 1_000_000  # of one text in a step
_LONG_AGO = 10**18  # nanoseconds, in 2001
_NEXT_FILE = re.compile(r"^--- .*\n\+\+\+ (?:b/)?(.*)\n(?=@@ )", re.M)


def stored(steps: Iterable[Step], hide: Callable[[str], str]) -> tuple[Step, ...]:
    """The steps without secrets, and within the limits. `hide` comes first, or half a key stays."""
    kept: list[Step] = []
    room = MAX_CHARS
    for step in steps:
        if len(kept) == MAX_FRAGMENTS:
            return (*kept, Step(output="later steps are left out", cut=True))
        limit = min(max(room, 200), MAX_STEP_CHARS)
        whole = [encodable(hide(x)) for x in (step.tool, step.input, step.output, step.said)]
        tool, given, output, said = (text[:limit] for text in whole)
        cut = step.cut or [given, output] != whole[1:3]
        kept.append(replace(step, tool=tool, input=given, output=output, said=said, cut=cut))
        room -= len(tool) + len(given) + len(output) + len(said)
    return tuple(kept)


def set_back(folder: Path) -> dict[str, int]:
    """Set the files' access times far back, and give their change times. None, if no time moves."""
    probe = folder.with_name("probe")
    probe.write_bytes(b"?")
    files = [Path(above, name) for above, _, names in os.walk(folder) for name in names]
    for path in (probe, *files):
        os.utime(path, ns=(_LONG_AGO, path.stat().st_mtime_ns))
    probe.read_bytes()
    if _is_unopened(probe, probe.stat().st_ctime_ns):
        return {}
    stats = {path.relative_to(folder).as_posix(): path.stat() for path in files}
    return {name: stat.st_ctime_ns for name, stat in stats.items() if stat.st_size}


def _is_unopened(path: Path, changed: int) -> bool:
    """A tool that reads a file and puts its access time back moves its change time."""
    with suppress(OSError):  # the tool may have moved it
        stat = path.stat()
        return stat.st_atime_ns == _LONG_AGO and stat.st_ctime_ns == changed
    return False


def access(task: Task, folder: Path, names: dict[str, int]) -> dict[str, Given]:
    """For each case with any, the files that were not opened since `set_back` gave `names`."""
    by_folder: dict[str, dict[str, bool]] = defaultdict(dict)
    for name, changed in names.items():
        top, _, inner = name.partition("/") if task.cases[0].folder else ("", "", name)
        by_folder[top][inner] = _is_unopened(folder / name, changed)
    given = {}
    for each in task.cases:
        files, staged = by_folder[each.folder], each.staged
        code = [name for name in files if taxonomy.language_of(name)] or list(files)
        if unopened := sorted(name for name in files if files[name]):
            real = tuple(encodable(staged.file or staged.renamed.get(x, x)) for x in unopened)
            given[each.case] = Given(unopened=real, no_code_opened=all(files[x] for x in code))
    return given


def lines_in_diff(task: Task) -> dict[str, tuple[Span, ...]]:
    """The lines of each file that the task's diff shows."""
    (case,) = task.cases
    _, *parts = _NEXT_FILE.split(case.diff())
    shown = {}
    for name, diff in zip(parts[::2], parts[1::2], strict=True):
        if spans := tuple((now[0], now[-1]) for _, now in hunks_in(diff.encode()) if now):
            shown[case.staged.file or case.staged.renamed.get(name, name)] = spans
    return shown
