"""Finds the header of a CSV, and tells a table of findings from one of labels."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from benchlib import taxonomy
from benchlib.errors import InputError
from benchlib.files import MAX_BYTES, read_text, schema

SUFFIXES = (".csv", ".tsv")
Header = tuple[str, int, list[str]]  # the delimiter, the line's number and its cells
_TITLE_ROWS = 30
_REMARK = re.compile(r"#(?!\d)")  # "#12" may be a row's id
_END = "#end of file"  # an open quote swallows it, with every row after the quote


def heading(cell: object) -> str:
    """A heading without its remarks and marks: `Line No. (first)` is `line_no`."""
    return schema.key_name(re.sub(r"\(.*", "", str(cell)).strip("#?*:. \xa0"))


def find_header(text: str, fits: Callable[[list[str]], bool]) -> Header | None:
    """The first line whose cells fit. A title may stand above it."""
    for number, line in enumerate(islice(io.StringIO(text, newline=""), _TITLE_ROWS), 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
            if fits(cells):
                return delimiter, number, cells
    return None


def rows(
    path: Path, text: str, header: Header, remarks: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row below the header, with its line number."""
    delimiter, start, headings = header
    lines = islice(io.StringIO(f"{text}\n{_END}", newline=""), start, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    number = start + 1
    try:
        for cells in reader:
            if cells and cells[-1].endswith(f"\n{_END}"):
                raise csv.Error("a quote is never closed")
            remark = cells == [_END] or (remarks and cells and _REMARK.match(cells[0]))
            if any(map(str.strip, cells)) and cells != headings and not remark:
                if any(map(str.strip, cells[len(headings) :])):
                    raise csv.Error("more cells than headings")
                yield number, cells
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}: line {number}: {error}; check the quotes") from None


def named_rows(
    path: Path, needed: tuple[str, ...], writer: str, limit: int = MAX_BYTES
) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows of a sheet that the command `writer` made, by heading, with their line numbers."""

    def fits(cells: list[str]) -> bool:
        names = [*map(heading, cells)]
        return all(names.count(name) == 1 for name in needed)

    text = read_text(path, limit)
    if not (header := find_header(text, fits)):
        listed = f"{', '.join(needed[:-1])} and {needed[-1]}"
        raise InputError(f"{path}: no header with {listed}, as `{writer}` writes")
    names = [*map(heading, header[2])]
    for number, cells in rows(path, text, header):
        yield number, dict(zip(names, map(str.strip, cells), strict=False))


def refuse_doubled(names: Sequence[str | None], where: object) -> None:
    """`names` are what the columns were taken to mean."""
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"{where}: two columns mean {twice[0]}; drop one")


def finding_column(cell: object) -> str:
    """`case` or `repeat` for any spelling of those; else the heading, as a finding's key."""
    name = heading(cell)
    for column, others in taxonomy.spellings("finding_columns").items():
        if name in others:
            return str(column)
    return name.replace("_", "")


def are_labels(cells: list[str]) -> bool:
    """Whether a column gives the truth: labels have one, and so have verdicts and decisions."""
    truth = {"vulnerable", "decision", *taxonomy.spellings("csv_columns")["vulnerable"]}
    return not truth.isdisjoint(map(heading, cells))


def are_findings(cells: list[str]) -> bool:
    names, keys = set(map(finding_column, cells)), taxonomy.spellings("fields")
    about = any(names.intersection(keys[x]) for x in ("path", "line", "cwe", "class", "rule"))
    return "case" in names and about and not are_labels(cells)


def holds_findings(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and bool(find_header(read_text(path), are_findings))


def holds_labels(path: Path) -> bool:
    return bool(find_header(read_text(path), are_labels))
