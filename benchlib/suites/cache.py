"""The folder that holds fetched sources. One that has lost a file is fetched again."""

import json
import os
import shutil
import zlib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import platformdirs

from benchlib.errors import InputError
from benchlib.files import write
from benchlib.model import Case, Pin, digest


def home() -> Path:
    """`BENCHLIB_CACHE`, or the platform's cache folder."""
    named = os.environ.get("BENCHLIB_CACHE")
    return Path(named or platformdirs.user_cache_path("benchlib")).expanduser().absolute()


def key(pin: Pin) -> str:
    """A name for the content alone, so a repository may move or be mirrored."""
    name = f"{pin.kind}-{(pin.hash.partition(':')[2] or pin.version)[:40]}"
    return f"{name}-{digest(pin.folder)}" if pin.folder else name


def folder(pin: Pin) -> Path:
    return home() / "sources" / key(pin)


def describe(pin: Pin) -> str:
    return f"{pin.name} at {pin.version[:12]}" if pin.kind == "git" else f"{pin.name} {pin.version}"


def _listing(target: Path) -> Path:
    return home() / "listings" / target.name


def _is_whole(target: Path) -> bool:
    """Whether each file is as it was fetched. Only those that were written since are read."""
    try:
        fetched = _listing(target).stat().st_mtime_ns
        for name, (size, checksum) in json.loads(_listing(target).read_bytes()).items():
            found = os.stat(f"{target}/{name}")
            is_newer = found.st_mtime_ns >= fetched
            if found.st_size != size or (is_newer and _about(target / name)[1] != checksum):
                return False
    except (OSError, ValueError):
        return False
    return target.is_dir()


def _about(file: Path) -> tuple[int, int]:
    content = file.read_bytes()
    return len(content), zlib.crc32(content)


def _fill(target: Path, draft: Path, unpack: Callable[[Path], Path]) -> None:
    shutil.rmtree(draft, ignore_errors=True)  # left by a process that was killed
    draft.mkdir()
    try:
        unpacked = unpack(draft)
        if target.exists():
            target.rename(draft / "damaged")
        unpacked.rename(target)
    except InputError:
        # What an earlier release fetched has no listing. If it cannot be had again, it must do.
        if _listing(target).exists() or not target.is_dir():
            raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    files = (path for path in target.rglob("*") if path.is_file())
    write(_listing(target), json.dumps({str(x.relative_to(target)): _about(x) for x in files}))


def fetch(pin: Pin, unpack: Callable[[Pin, Path], Path] | None = None) -> Path:
    """The source's folder, downloaded if need be. An `InputError` says why it cannot be had."""
    target = folder(pin)
    if _is_whole(target):
        return target
    # Imported here, as scoring looks into the cache and never fills it.
    from filelock import FileLock

    from benchlib.suites import git, releases

    unpack = unpack or (git.unpack if pin.kind == "git" else releases.unpack)
    draft = home() / "drafts" / target.name
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        target.parent.mkdir(exist_ok=True)
        with FileLock(f"{draft}.lock"):
            if not _is_whole(target):
                _fill(target, draft, partial(unpack, pin))
    except (InputError, OSError) as error:
        raise InputError(f"{describe(pin)} cannot be fetched: {error}") from None
    return target


def fetch_all(cases: Iterable[Case], bases: bool = True) -> dict[str, str]:
    """Fetch what the cases need. Gives the cases whose source cannot be had, each with why."""
    faults: dict[Pin, str] = {}
    missing = {}
    for case in cases:
        for pin in filter(None, (case.pin, case.base if bases else None)):
            if pin not in faults:
                try:
                    fetch(pin)
                    faults[pin] = ""
                except InputError as error:
                    faults[pin] = str(error)
            if faults[pin]:
                missing[case.id] = faults[pin]
    return missing
