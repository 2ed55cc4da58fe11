"""The folder that holds fetched sources. An entry is there whole, or not at all."""

import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

import platformdirs

from benchlib.errors import InputError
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


def fetch(pin: Pin, unpack: Callable[[Pin, Path], Path] | None = None) -> Path:
    """The source's folder, downloaded if need be. An `InputError` says why it cannot be had."""
    target = folder(pin)
    if target.is_dir():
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
            if not target.is_dir():
                shutil.rmtree(draft, ignore_errors=True)  # left by a process that was killed
                draft.mkdir()
                try:
                    unpack(pin, draft).rename(target)
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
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
                except InputError as error:
                    faults[pin] = str(error)
            if pin in faults:
                missing[case.id] = faults[pin]
    return missing
