"""A run as `benchlib filter` saves it, version 1: the findings that were kept, already parsed.

Its source may be in any format, so there is no raw output to store. The filter's raw answers lie
beside it, and the same command writes it afresh from those.
"""

from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from benchlib.errors import InputError
from benchlib.files import load_json, read_bytes, schema, write
from benchlib.model import Run

MARK = b'"benchlib-filtered-run"'


class Filtered(Struct, frozen=True, tag_field="type", tag=MARK.decode().strip('"')):
    schema_version: int
    identity: str  # a digest of the source's name and the filter's settings
    run: Run


def _load(path: Path) -> Filtered:
    content = load_json(path)
    try:
        schema.check_version(content.get("schema_version"), path)
        return msgspec.convert(content, Filtered)
    except (msgspec.ValidationError, AttributeError) as error:
        raise InputError(f"{path}: {error}; delete it, and run `benchlib filter` again") from None


def read(path: Path) -> Run:
    return replace(_load(path).run, name=path.stem)


def is_free(path: Path, identity: str) -> bool:
    """Whether saving here would replace nothing but an earlier state of the same run."""
    if not path.exists():
        return True
    return MARK in read_bytes(path)[:200] and _load(path).identity == identity


def save(path: Path, identity: str, run: Run) -> None:
    write(path, msgspec.json.encode(Filtered(1, identity, replace(run, path=None))) + b"\n")
