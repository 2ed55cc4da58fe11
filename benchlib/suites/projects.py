"""Version 2 of the native format: a case may be pinned, and have no label or several."""

import re
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from benchlib import taxonomy
from benchlib.errors import InputError
from benchlib.files import normal_path, schema
from benchlib.model import Case, Label, Pin
from benchlib.suites import native
from benchlib.suites.pins import git

VERSION = 2
_HASH = re.compile(r"sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128}")


class _Label(native.LabelKeys, forbid_unknown_fields=True, kw_only=True):
    is_vulnerable: bool
    id: str | None = None


class _Entry(native.Entry, kw_only=True):
    file: str = ""
    is_vulnerable: bool | None = None  # type: ignore[assignment]
    labels: tuple[_Label, ...] = ()
    pin: Pin | None = None
    base: Pin | None = None
    exhaustive: bool | None = None
    unit: str | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()


class _File(Struct):
    cases: list[_Entry]
    metadata: dict[str, Any] = {}


def checked(pin: Pin, root: Path, where: object) -> Pin:
    """The pin, if it names one content for good. A local repository is found from `root`."""
    if pin.kind != "git":
        if not (pin.file and _HASH.fullmatch(pin.hash.lower())):
            raise InputError(f"{where}: a release needs its `file`, and its `hash` as sha256:HEX")
        return replace(pin, hash=pin.hash.lower())
    if not git.COMMIT.fullmatch(pin.version.lower()):
        raise InputError(f"{where}: {pin.version!r} is not a full commit id; write all 40 digits")
    name = pin.name
    if not git.is_remote(name):
        name = normal_path(str(root.resolve() / Path(name).expanduser()))
    return Pin("git", name, pin.version.lower())


def _labels(entry: _Entry, path: str, where: str) -> tuple[Label, ...]:
    """The label in the entry's own keys, if there is one, and then those under `labels`."""
    labels = []
    if entry.is_vulnerable is not None:
        labels.append(native.as_label(entry, entry.case_id, entry.is_vulnerable, path, where))
    elif stray := [k for k, v in asdict(entry).items() if v and k in native.SCORED_KEYS]:
        raise InputError(f"{where}: has {stray[0]} but no is_vulnerable; add it")
    for each in entry.labels:
        name = each.id or (f"{entry.case_id}#{len(labels) + 1}" if labels else entry.case_id)
        labels.append(native.as_label(each, name, each.is_vulnerable, path, where))
    if len({label.id for label in labels}) < len(labels):
        raise InputError(f"{where}: two labels have one id; rename one")
    return tuple(labels)


def _case(entry: _Entry, root: Path, where: str, proven: bool) -> Case:
    if bool(entry.file) == bool(entry.pin):
        raise InputError(f"{where}: needs one source; give either `file` or `pin`")
    # A pinned case has no path of its own. Its id stands in, as the folder in a scan of the suite.
    case = native.unlabelled_case(entry, entry.file or entry.case_id, where, proven)
    labels = _labels(entry, "" if entry.pin else case.path, where)
    language = case.language
    if entry.pin and not entry.language:
        named = (taxonomy.language_of(label.path or "") for label in labels)
        language = next(filter(None, named), "unknown")
    is_open = bool(entry.pin) or not labels
    return replace(
        case,
        language=language,
        labels=labels,
        project=is_open or entry.exhaustive is not None or bool(entry.labels),
        exhaustive=not is_open if entry.exhaustive is None else entry.exhaustive,
        unit=entry.unit,
        pin=entry.pin and checked(entry.pin, root, where),
        base=entry.base and checked(entry.base, root, where),
        include=entry.include,
        exclude=entry.exclude,
    )


def read(path: Path, loose: Any) -> tuple[list[Case], str]:
    """The cases, and the file's own word on who labelled them."""
    rest = dict(loose) if isinstance(loose, dict) else {"cases": loose}
    if str(rest.get("schema_version")).split(".")[0] == str(VERSION):
        del rest["schema_version"]  # any other is checked as in every format
    content = schema.convert(rest, _File, path)
    native.warn_of_csv_words(path, rest.get("cases") or [])
    proven = {entry.pair_id or entry.case_id for entry in content.cases if entry.proof}
    cases = [
        _case(x, path.parent, f"{path}: case {x.case_id}", (x.pair_id or x.case_id) in proven)
        for x in content.cases
    ]
    native.warn_of_unclear_places(path, cases)
    return cases, str(content.metadata.get("labelling", ""))
