"""The sheet of likely fixes: what `suite mine` writes, and what `suite add --from` reads."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchlib.errors import InputError
from benchlib.files import schema
from benchlib.suites import git, sheets
from benchlib.suites.changes import Changes, FileLines, excerpt
from benchlib.suites.mining import Candidate

NO_FIX = "no security fix"  # how `why` starts if a judge says so
_TICKS = ("x", "✓", "✔", "☑", "✅")
_MOST_FILES = 50  # a commit that changes more is too large to take places from
_MOST_CHARACTERS = 30_000  # about all that a spreadsheet's cell holds


class SheetRow(NamedTuple):
    add: str = ""
    commit: str = ""
    subject: str = ""
    cwe: str = ""
    why: str = ""
    at: str = ""
    code: str = ""
    provenance: str = ""
    repository: str = ""

    @property
    def places(self) -> list[str]:
        """A comma sets two places apart only after a line's number, and if a file follows."""
        parts = re.split(r"[;\n]|(?<=\d),(?=[^,;\n]*:)", self.at)
        return [part.strip().removeprefix("'") for part in parts if part.strip()]

    def with_places(self, folder: Path, places: list[FileLines]) -> "SheetRow":
        code = "\n\n".join("\n".join([str(place), *excerpt(folder, place)]) for place in places)
        return self._replace(at="; ".join(map(str, places)), code=code[:_MOST_CHARACTERS])


def as_row(repository: git.Repository, candidate: Candidate) -> SheetRow:
    return SheetRow(
        commit=candidate.commit,
        subject=candidate.subject[:500],
        cwe=f"CWE-{candidate.cwe}" if candidate.cwe else "",
        why=candidate.why,
        repository=repository.address,
    )


@contextmanager
def changes_of(repository: git.Repository, commit: str, also: str = "") -> Iterator[Changes]:
    """What a commit changed. Only those files are copied, as most candidates are never added."""
    asked = ("diff-tree", "-r", "-z", "--name-only", "--relative", f"{commit}^1", commit)
    names = set(os.fsdecode(git.run(repository.folder, *asked)).split("\0")[:-1])
    if len(names) > _MOST_FILES:
        raise InputError(f"it changes {len(names)} files; name the flaw's place under `at`")
    names.add(also)
    with tempfile.TemporaryDirectory() as scratch:
        before = repository.export(f"{commit}^1", Path(scratch, "a"), repository.inner, names)
        yield Changes(
            before, repository.export(commit, Path(scratch, "b"), repository.inner, names)
        )


def with_derived_places(repository: git.Repository, row: SheetRow) -> SheetRow:
    try:
        with changes_of(repository, row.commit) as changes:
            return row.with_places(changes.before, changes.places())
    except InputError as error:  # one commit must not cost the whole sheet
        return row._replace(code=f"No places: {error}")


def ticked(path: Path) -> list[tuple[str, SheetRow]]:
    """The rows to add, each with where it stands."""
    rows = []
    for number, cells in sheets.named_rows(path, ("add", "commit"), "suite mine --out"):
        row = SheetRow(**{name: cell for name, cell in cells.items() if name in SheetRow._fields})
        where, tick = f"{path}: line {number}", row.add.lower().rstrip("\ufe0f")
        if tick in _TICKS or (tick and schema.flag(tick, where)):
            # A spreadsheet counts rows, not lines, and a row's code takes many lines.
            rows.append((f"{where} (commit {row.commit[:10]})", row))
    return rows
