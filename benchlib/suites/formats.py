"""The formats that ground truth comes in, and which of them a path holds.

A new format is two functions, and a row of `FORMATS`.
"""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from benchlib.errors import InputError
from benchlib.files import is_yaml, read_bytes
from benchlib.suites import native, public, sheets, stubs, tables

_VERSION_2 = re.compile(rb'"schema_version"\s*:\s*"?2\b')


class Format(NamedTuple):
    """Each function is given a file and its text as UTF-8, or a folder and no text."""

    fits: Callable[[Path, bytes], bool]
    read: Callable[[Path, bytes], native.GroundTruth]


# The first that fits is used. A file that none fits is taken for a native one.
FORMATS = (
    Format(tables.is_table, tables.read),
    Format(public.is_realvuln, public.read_realvuln),
    Format(public.is_openssf, public.read_openssf),
    Format(stubs.is_stubs, stubs.read),
)


def _labels_in(folder: Path) -> Path | None:
    """The one ground-truth file at the top of a folder."""
    files = sorted(path for path in folder.iterdir() if path.is_file())
    for pattern in ("ground[-_]truth.json", "expectedresults*.csv", "?*.csv"):
        found = [path for path in files if fnmatchcase(path.name.lower(), pattern)]
        if pattern == "?*.csv":
            found = [path for path in found if not sheets.holds_findings(path)]
        if len(found) > 1:
            names = ", ".join(path.name for path in found)
            raise InputError(f"{folder}: holds several label files ({names}); name one")
        if found:
            return found[0]
    return None


def _find(path: Path) -> Path | None:
    """The file or folder to read, given either. None for a folder that holds no ground truth."""
    if path.name == stubs.GROUND_TRUTH:
        path = path.parent
    if (path / "ground_truth.json").is_file():  # it outranks whatever the cases' folders hold
        return path / "ground_truth.json"
    if not path.is_dir() or any(each.fits(path, b"") for each in FORMATS):
        return path
    return _labels_in(path)


def read(given: Path) -> native.GroundTruth:
    """The cases as they are written, in whichever format."""
    path = _find(given)
    if path is None:
        raise InputError(
            f"{given}: no ground truth here; give a ground_truth.json, a CSV of labels "
            "or a RealVuln ground-truth folder"
        )
    if path.is_file() and path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path}: a workbook cannot be read; save the sheet as CSV")
    data = b"" if path.is_dir() else read_bytes(path)
    reader = next((each.read for each in FORMATS if each.fits(path, data)), native.read)
    return reader(path, data)


def holds_suite(path: Path) -> bool:
    """Whether a path of unknown kind holds labels, and not a tool's output or a definition."""
    if path.is_dir():
        return _find(path) is not None
    if path.suffix.lower() == ".json":
        if "ground" in path.name.lower():
            return True
        data = read_bytes(path).lower()
        labelled = b'"is_vulnerable"' in data or (b'"case_id"' in data and _VERSION_2.search(data))
        return bool(labelled) and b'"outcomes"' not in data
    if is_yaml(path) and re.search(rb"(?m)^[ -]*case_id:", read_bytes(path)):
        return True
    if sheets.holds_findings(path):
        return False
    if tables.holds_json_labels(path):
        return True
    return path.suffix.lower() in tables.SUFFIXES or path.name == stubs.GROUND_TRUTH
