"""`load_suite`: what is done to the cases of every format, to make them a `Suite`."""

import hashlib
import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import msgspec
from msgspec.structs import replace

from benchlib import taxonomy, workspace
from benchlib.errors import InputError, warn
from benchlib.files import walk
from benchlib.files.schema import key_name
from benchlib.model import Case, Suite
from benchlib.suites import carrying, decisions, formats, journal, sources, tables
from benchlib.suites.filters import Choice, make_filters, select

if TYPE_CHECKING:
    import pandas as pd

SuiteLike: TypeAlias = "Suite | workspace.StrPath | pd.DataFrame | None"


def _decisions_file(root: Path, stem: str, cases: tuple[Case, ...]) -> Path:
    """Beside the suite's file, and the same whether that or its folder was named."""
    if workspace.is_bundled(root):  # an upgrade would delete it there
        return workspace.output("decisions") / root.name / f"{stem}{journal.DECISIONS}"
    return decisions.after_renaming(root / f"{stem}{journal.DECISIONS}", cases)


def _keep_repeated_ids(cases: list[Case], where: Path) -> list[Case]:
    seen: Counter[str] = Counter()
    for index, case in enumerate(cases):
        seen[case.id] += 1
        if seen[case.id] > 1:
            name = f"{case.id}#{seen[case.id]}"
            warn(f"{where}: the case id {case.id!r} is repeated; keeping it as {name!r}")
            cases[index] = replace(case, id=name, alias=case.id)
    return cases


def _one_spelling(cases: list[Case]) -> list[Case]:
    """`SQLi` and `sqli` are one class, spelt as most of its labels spell it."""
    counts = Counter(label.vuln_class for case in cases for label in case.labels)
    usual = {key_name(name): name for name in sorted(counts, key=lambda x: (counts[x], x))}
    if len(usual) == len(counts):
        return cases
    for index, case in enumerate(cases):
        labels = (replace(x, vuln_class=usual[key_name(x.vuln_class)]) for x in case.labels)
        cases[index] = replace(case, labels=tuple(labels))
    return cases


def _with_languages(cases: list[Case], root: Path) -> list[Case]:
    """A folder that states no language has that of most of its files."""
    # A pinned case is left as it is: what is in the cache must not change a score.
    unknown = [n for n, case in enumerate(cases) if case.language == "unknown" and not case.pin]
    # Looking for each case is slow, so only those whose path starts with a real name are tried.
    tops = [*root.glob("*"), *root.glob("corpus/*")] if unknown else []
    starts = {".", *(path.name.casefold() for path in tops)}
    for index in unknown:
        case = cases[index]
        if case.path.partition("/")[0].casefold() in starts:
            found = sources.locate(root, case)
            files = walk(found) if found and found.is_dir() else ()
            cases[index] = replace(case, language=taxonomy.main_language(files))
    return cases


def _digest(cases: tuple[Case, ...]) -> str:
    hashed = hashlib.sha256()
    for case in sorted(cases, key=lambda case: case.id):
        about = (case.id, case.path, case.language, case.pair, case.tags)
        hashed.update(msgspec.json.encode(about) + case.scored_labels())
    return hashed.hexdigest()[:12]


def load_suite(
    path: "workspace.StrPath | pd.DataFrame | None" = None,
    *,
    language: Choice = None,
    vuln_class: Choice = None,
    case: Choice = None,
    tag: Choice = None,
    positive_only: bool | str | None = None,
    negative_only: bool | str | None = None,
) -> Suite:
    """Load ground truth, detecting its format, and choose among its cases.

    A filter that is not given falls back to its `NYX_BENCH_*` variable.

    Args:
        path: A file of labels, its folder, or a DataFrame. Default: the workspace's suite.
        language, vuln_class, case, tag: Keep the cases that have this value, or any of a list.
        positive_only, negative_only: Keep only the flawed cases, or only the safe ones.

    >>> len(bl.load_suite("corpus", language="go", positive_only=True).cases)
    26
    """
    if path is None or isinstance(path, str | os.PathLike):
        found = workspace.resolve(path) if path else workspace.suite()
        truth = formats.read(found)
    elif hasattr(path, "columns"):
        found, truth = Path("the table"), tables.from_frame(path)
    else:
        raise InputError(f"a {type(path).__name__} is no suite; give a path or a DataFrame")
    cases = _one_spelling(_with_languages(truth.cases, truth.root))
    everything = tuple(_keep_repeated_ids(cases, found))
    enabled = tuple(each for each in everything if not each.disabled)
    if not enabled:
        raise InputError(f"{found}: holds no enabled case; add one")
    root = truth.root.resolve()
    suite = Suite(
        name=root.parent.name if root.name == "ground-truth" else root.name,
        format=truth.format,
        root=root,
        cases=enabled,
        all_cases=everything,
        digest=_digest(enabled),
        credit=truth.credit,
        file=truth.stem,
        decisions=_decisions_file(root, truth.stem, everything),
    )
    filters = make_filters(language, vuln_class, case, tag, positive_only, negative_only)
    return select(carrying.applied(suite), filters)


def as_suite(given: SuiteLike) -> Suite:
    return given if isinstance(given, Suite) else load_suite(given)
