"""Ground truth in any supported format, as a `Suite`."""

import hashlib
import re
import warnings
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

import msgspec
from msgspec.structs import replace

from benchlib import taxonomy, workspace
from benchlib.errors import InputError, InputWarning
from benchlib.files import is_yaml, load_json, load_yaml, read_bytes, walk
from benchlib.files.schema import key_name
from benchlib.model import Case, Suite
from benchlib.suites import (
    decisions,
    native,
    openssf,
    projects,
    realvuln,
    sheets,
    sources,
    stubs,
    tables,
)
from benchlib.suites.filters import Choice, make_filters, select

_VERSION_2 = re.compile(rb'"schema_version"\s*:\s*"?2\b')
SuiteLike = Suite | workspace.StrPath | None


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


def holds_suite(path: Path) -> bool:
    if path.is_dir():
        return bool(
            realvuln.find(path) or openssf.find(path) or stubs.find(path) or _labels_in(path)
        )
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
    return path.suffix.lower() in tables.SUFFIXES or path.name == stubs.GROUND_TRUTH


def _read(path: Path) -> tuple[str, Path, list[Case], str]:
    """Detect the format; give it, the root of the sources, the cases and the labels' credit."""
    if path.name == stubs.GROUND_TRUTH:
        path = path.parent
    if (path / "ground_truth.json").is_file():  # it outranks whatever the cases' folders hold
        path /= "ground_truth.json"
    if path.is_dir():
        if repositories := realvuln.find(path):
            return "realvuln", path, [realvuln.read(file) for file in repositories], ""
        if pairs := openssf.find(path):
            return "openssf", pairs[0].parent, openssf.read(pairs), ""
        if folders := stubs.find(path):
            cases = [stubs.as_case(stubs.load_stub(folder)) for folder in folders]
            return "stubs", folders[0].parent, cases, ""
        labels = _labels_in(path)
        if labels is None:
            raise InputError(
                f"{path}: no ground truth here; give a ground_truth.json, a CSV of labels "
                "or a RealVuln ground-truth folder"
            )
        path = labels
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path}: a workbook cannot be read; save the sheet as CSV")
    data = read_bytes(path)
    if path.suffix.lower() in tables.SUFFIXES and not data.lstrip().startswith(b"{"):
        kind, cases = tables.read(path, data.decode())
        return kind, path.parent, cases, ""
    if b'"acceptable_cwes"' in data and b'"case_id"' not in data:
        return "realvuln", path.resolve().parent.parent, [realvuln.read(path)], ""
    if b'"prePatch"' in data and b'"case_id"' not in data:
        return "openssf", path.parent, openssf.read([path]), ""
    if is_yaml(path) and not data.lstrip().startswith((b"{", b"[")):
        return "native", path.parent, *projects.read(path, load_yaml(path))
    loose = load_json(path) if _VERSION_2.search(data) else None
    if isinstance(loose, dict) and str(loose.get("schema_version")).split(".")[0] == "2":
        cases, credit = projects.read(path, loose)
    else:
        cases, credit = native.read(path, data)
    return "native", path.parent, cases, credit


def load_cases(path: Path) -> list[Case]:
    """A file's cases as they are written."""
    return _read(path)[2]


def _prefer_checkout(case: Case, root: Path) -> Case:
    """A RealVuln repository that the user has put in place is used as it is."""
    local = replace(case, pin=None)
    return local if sources.locate(root, local) and sources.digest(root, local) else case


def _decisions_file(found: Path, root: Path, kind: str) -> Path:
    """Beside the suite's file, and the same whether that or its folder was named."""
    if workspace.is_bundled(root):  # an upgrade would delete it there
        root = workspace.output("decisions") / root.name
    if kind in ("realvuln", "stubs", "openssf"):
        return root / f"suite{decisions.SUFFIX}"
    if (found / "ground_truth.json").is_file():
        found /= "ground_truth.json"
    file = _labels_in(found) if found.is_dir() else found
    return root / f"{(file or found).stem}{decisions.SUFFIX}"


def _keep_repeated_ids(cases: list[Case], where: Path) -> list[Case]:
    seen: Counter[str] = Counter()
    for index, case in enumerate(cases):
        seen[case.id] += 1
        if seen[case.id] > 1:
            name = f"{case.id}#{seen[case.id]}"
            message = f"{where}: the case id {case.id!r} is repeated; keeping it as {name!r}"
            warnings.warn(message, InputWarning, stacklevel=3)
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


def _top_names(root: Path) -> set[str]:
    """How the path of a case that is on disk can start, in folded letter case."""
    return {".", *(path.name.casefold() for path in (*root.glob("*"), *root.glob("corpus/*")))}


def _with_language(case: Case, root: Path, tops: set[str]) -> Case:
    """A folder that states no language has that of most of its files."""
    if case.language != "unknown" or case.pin:  # what is in the cache must not change a score
        return case
    if case.path.partition("/")[0].casefold() not in tops:  # looking for each case is slow
        return case
    found = sources.locate(root, case)
    files = walk(found) if found and found.is_dir() else ()
    return replace(case, language=taxonomy.main_language(files))


def load_suite(
    path: workspace.StrPath | None = None,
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
        path: A file of labels, or its folder. Default: the workspace's `corpus`.
        language, vuln_class, case, tag: Keep the cases that have this value, or any of a list.
        positive_only, negative_only: Keep only the flawed cases, or only the safe ones.

    >>> len(bl.load_suite("corpus", language="go", positive_only=True).cases)
    26
    """
    found = workspace.resolve(path) if path else workspace.folder("corpus")
    kind, root, cases, credit = _read(found)
    if kind == "realvuln":
        cases = [_prefer_checkout(each, root) for each in cases]
    tops = _top_names(root) if any(each.language == "unknown" for each in cases) else set()
    cases = [_with_language(each, root, tops) for each in cases]
    everything = tuple(_keep_repeated_ids(_one_spelling(cases), found))
    enabled = tuple(each for each in everything if not each.disabled)
    if not enabled:
        raise InputError(f"{found}: holds no enabled case; add one")
    hashed = hashlib.sha256()
    for each in sorted(enabled, key=lambda case: case.id):
        about = (each.id, each.path, each.language, each.pair, each.tags)
        hashed.update(msgspec.json.encode(about) + each.scored_labels())
    root = root.resolve()
    name = root.parent.name if root.name == "ground-truth" else root.name
    suite = Suite(name, kind, root, enabled, everything, hashed.hexdigest()[:12], credit=credit)
    suite = decisions.applied(replace(suite, decisions=_decisions_file(found, root, kind)))
    filters = make_filters(language, vuln_class, case, tag, positive_only, negative_only)
    return select(suite, filters)


def as_suite(given: SuiteLike) -> Suite:
    return given if isinstance(given, Suite) else load_suite(given)
