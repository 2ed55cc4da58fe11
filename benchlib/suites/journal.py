"""The JSON Lines files that triage keeps beside a suite.

Every line stands alone and their order means nothing, so two copies merge by keeping all lines.
"""

from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from benchlib.errors import warn
from benchlib.files import append_lines, read_exact, schema

DECISIONS, CARRIED, ANSWERS = SUFFIXES = (".decisions.jsonl", ".carried.jsonl", ".answers.jsonl")
Line = TypeVar("Line")


class _Version(msgspec.Struct):
    schema_version: int


def beside(decisions: Path, suffix: str) -> Path:
    return decisions.with_name(decisions.name.removesuffix(DECISIONS) + suffix)


def prepare(path: Path) -> None:
    """Make the file's folder, and tell git to merge the file by keeping both sides' lines."""
    path.parent.mkdir(parents=True, exist_ok=True)
    attributes = path.with_name(".gitattributes")
    rule = f"*{''.join(path.suffixes[-2:])} merge=union".encode()
    if not (attributes.exists() and rule in read_exact(attributes)):
        append_lines(attributes, rule + b"\n")


def read(path: Path, kind: type[Line], name: str, newest: int = 1) -> Iterator[Line]:
    """A damaged line costs only itself."""
    data = read_exact(path).removeprefix(BOM_UTF8) if path.exists() else b""
    # As bytes: a line that is torn within a character must not change how the others are read.
    for number, row in enumerate(data.split(b"\n"), 1):
        if not row.strip():
            continue
        try:
            version = msgspec.json.decode(row, type=_Version).schema_version
            if version > newest:
                schema.check_version(version, f"{path}: line {number}")
            yield msgspec.json.decode(row, type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            warn(f"{path}: line {number} is no {name}, and is skipped ({error}); delete it")
