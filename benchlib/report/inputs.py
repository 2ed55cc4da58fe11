"""A site's declared inputs: hashed to tell whether it is stale, or packed for a cluster."""

import hashlib
import io
import os
import site
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from benchlib import workspace
from benchlib.errors import InputError, InputWarning
from benchlib.files import MAX_BYTES, walk
from benchlib.model import Suite
from benchlib.readers.runs import load_runs
from benchlib.suites import sources
from benchlib.suites.journal import CARRIED, beside

_DATA_SUFFIXES = (".json", ".jsonl", ".sarif", ".ndjson", ".csv", ".tsv", ".yaml", ".yml")


class Inputs(NamedTuple):
    """All that the bundled notebooks and the listings may read."""

    suite: Suite
    runs: list[Path]
    data: list[Path]  # the suite, runs and profile; of a folder, only the data files count
    whole: list[Path]  # the workspace's folders, and whatever `-p` names


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _files_in(paths: Iterable[Path]) -> set[Path]:
    found = (walk(path, hidden=(".",)) if path.is_dir() else [path] for path in paths)
    return {file for files in found for file in files if file.is_file()}


def _files(inputs: Inputs) -> set[Path]:
    """But for the cases' sources."""
    files = _files_in(inputs.whole) | set(filter(Path.is_file, inputs.data))
    files |= {file for file in _files_in(inputs.data) if file.suffix.lower() in _DATA_SUFFIXES}
    if inputs.suite.decisions:  # a bundled suite's are not beside it
        files |= _files_in([inputs.suite.decisions, beside(inputs.suite.decisions, CARRIED)])
    return files


def file_names(suite: Suite) -> Iterator[str]:
    """The cases' files, each as named within its case and within the suite."""
    for case in suite.cases:
        yield case.path
        for name in case.labelled_files.union(x.name for x in sources.entries(suite.root, case)):
            yield from (name, f"{case.path}/{name}")


def fingerprint(inputs: Inputs, settings: object, out: Path) -> str | None:
    """Changes with the inputs, the settings and the software. None if a page could change alone."""
    suite = inputs.suite
    try:
        with warnings.catch_warnings(action="ignore", category=InputWarning):  # pages show them
            runs = list(load_runs(inputs.runs))
        # Which file a finding means can depend on any name under the suite's folder.
        names = {file for file in walk(suite.root) if not file.is_relative_to(out)}
    except (InputError, OSError):
        return None
    if any(run.series for run in runs):  # it becomes overdue as time passes
        return None
    if any(case.pin and not sources.locate(suite.root, case) for case in suite.cases):
        return None  # the next download may succeed

    package = Path(__file__).parents[1]
    library = [path for path in package.iterdir() if path.name not in ("bundled", "__pycache__")]
    files = _files(inputs) | _files_in([*library, workspace.bundled() / "definitions"])
    for case in suite.cases:
        for entry in sources.entries(suite.root, case):
            names.add(entry.path)
            if not entry.withheld:
                files.add(entry.path)
    state = (
        settings,
        # As loaded, since a suite or a run may draw on files that lie beside it.
        msgspec.to_builtins((suite, runs), enc_hook=str, order="deterministic"),
        [(file, digest(file)) for file in sorted(files) if not file.resolve().is_relative_to(out)],
        sorted(names),
        sorted(x for x in os.environ.items() if x[0].startswith(("BENCHLIB_", "VIGOLIUM_"))),
        sorted(x for folder in site.getsitepackages() for x in Path(folder).glob("*.dist-info")),
    )
    return hashlib.sha256(ascii(state).encode()).hexdigest()


def bundle(inputs: Inputs) -> bytes:
    """A zip of the inputs, each file under its absolute path."""
    suite, files = inputs.suite, _files(inputs)
    if sum(file.stat().st_size for file in files) > MAX_BYTES:
        largest = max(files, key=os.path.getsize)
        raise InputError(
            f"{largest}: the inputs are larger than the limit of {MAX_BYTES >> 20} MiB "
            "for a cluster; build without --scheduler"
        )
    folders = [Path.cwd(), *filter(Path.is_dir, inputs.whole)]
    entries = {f"{os.path.abspath(folder)}/": b"" for folder in folders}
    for case in suite.cases:
        if found := sources.locate(suite.root, case):
            # Withheld files go empty: scoring needs their names, to tell namesakes apart.
            entries |= {str(file): b"" for file in _files_in([found]) if not file.is_symlink()}
            for name, content in sources.read(suite.root, case).items():
                entries[str(found / name if found.is_dir() else found)] = content
    entries |= {os.path.abspath(file): file.read_bytes() for file in files}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(entries.items()):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
