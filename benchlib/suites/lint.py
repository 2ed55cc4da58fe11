"""Faults in ground truth that would make a score wrong, or give the answers away."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from itertools import combinations, islice, pairwise
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from benchlib import taxonomy
from benchlib.files import decode, read_exact, split_lines, walk
from benchlib.model import Case, Suite
from benchlib.suites import sources
from benchlib.suites.clashes import clashes

_VERDICT = re.compile(taxonomy.any_of("verdict_hint"))
_HINT = re.compile(f"{_VERDICT.pattern}|{taxonomy.any_of('class_hint')}")
_API = re.compile(taxonomy.any_of("harmless_api"), re.I)
_WORD = re.compile(r"SQLi\b|[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TOKEN = re.compile(r"\"[^\"\n]*\"|'[^'\n]*'|\w+|\S")
_LOOK_ALIKE = 0.9
_MOST_HINTS = 5  # lines for one case; more are summed up in one
_COMMON = 20  # a passage in more cases than this is boilerplate


class Problem(NamedTuple):
    level: str  # error or warning
    where: str
    problem: str


def _labels(case: Case, texts: dict[str, str], before_fix: Container[str]) -> Iterator[Problem]:
    for label in case.labels:
        listed = (label.cwe, *label.cwes, *map(taxonomy.cwe_id, label.forbidden))
        for number in sorted({n for n in listed if n and n not in taxonomy.weaknesses()}):
            yield Problem("error", label.id, f"unknown CWE: CWE-{number} is not in MITRE's list")
        known = taxonomy.weaknesses().get(label.cwe or 0)
        if known and known.abstraction == "Category" and len(taxonomy.family(label.cwe)) == 1:
            fault = f"CWE-{label.cwe} is a category with no members; name a weakness"
            yield Problem("warning", label.id, fault)
        if label.vulnerable and case.project and not (label.has_kind or label.goes_by_place):
            fault = "no CWE, rule id or place, so only file mode can find it"
            yield Problem("warning", label.id, fault)
        for path, spans in (
            *label.places,
            (label.source_path, label.source_lines + label.call_sites),
        ):
            sizes = [len(split_lines(x)) for name, x in texts.items() if path in (None, name)]
            is_deleted_by_fix = not label.vulnerable and path in before_fix
            if texts and not sizes and not is_deleted_by_fix:
                yield Problem("error", label.id, f"missing file: {path} is not in {case.path}")
            for first, last in spans:
                if not 0 < first <= last:
                    fault = f"lines {first} to {last} are out of range: write [first, last], from 1"
                    yield Problem("error", label.id, fault)
                elif sizes and last > max(sizes):
                    fault = f"line {last} is out of range: the file has {max(sizes)}"
                    yield Problem("error", label.id, fault)
    ids = [label.id for label in case.labels]
    for name in sorted({name for name in ids if ids.count(name) > 1}):
        yield Problem("error", case.id, f"repeated label id {name!r}")


def _hints(case: Case, texts: dict[str, str]) -> Iterator[Problem]:
    path = PurePosixPath(case.path)
    # A folder may name the class, which both sides of a pair share.
    folders = filter(_VERDICT.fullmatch, map(str.lower, path.parent.parts))
    hints = {}
    for place, text in {"its name": " ".join([*folders, path.stem, *texts]), **texts}.items():
        words = {word.lower() for word in _WORD.findall(_API.sub(" ", text))}
        if found := sorted(filter(_HINT.fullmatch, words)):
            hints[place] = ", ".join(found)
    if len(hints) > _MOST_HINTS:
        fault = f"verdict hints in {len(hints)} files, such as {', '.join([*hints][-3:])}"
        advice = 'if this is a real project, give it `"exhaustive": false`'
        yield Problem("warning", case.id, f"{fault}; {advice}")
        return
    for place, found_words in hints.items():
        yield Problem("warning", case.id, f"verdict hint in {place}: {found_words}")


def _pairs(cases: tuple[Case, ...], texts: dict[str, dict[str, str]]) -> Iterator[Problem]:
    pairs = defaultdict(list)
    for case in cases:
        if case.pair:
            pairs[case.pair].append(case)
    for name, sides in pairs.items():
        if not all(side.labels for side in sides):
            continue  # nothing says which side is flawed, but the pair still gives diffs
        labels = [side.labels[0] for side in sides]
        both = zip(labels, sides, strict=True)
        traits = {(x.vuln_class, x.cwe, side.language, side.difficulty) for x, side in both}
        contents = [[t.rstrip().splitlines() for t in texts[side.id].values()] for side in sides]
        if sorted(label.vulnerable for label in labels) != [False, True]:
            yield Problem("error", name, "broken pair: it needs one flawed side and one safe side")
        elif len(traits) > 1:
            yield Problem("error", name, "broken pair: class, CWE, language or difficulty differ")
        elif sides[0].disabled != sides[1].disabled:
            yield Problem("error", name, "broken pair: only one side is disabled")
        elif sides[0].pin and sides[0].pin == sides[1].pin:
            yield Problem("error", name, "broken pair: both sides have the same pin")
        elif contents[0] and contents[0] == contents[1] and sides[0].is_real_project:
            yield Problem("warning", name, "the labelled files are the same on both sides")
        elif contents[0] and contents[0] == contents[1]:
            yield Problem("error", name, "broken pair: both sides hold the same code")


def _shape(text: str) -> set[int]:
    """Passages with names and strings numbered by first use, so renaming hides nothing."""
    tokens = _TOKEN.findall(text)
    names = {token for token in tokens if len(token) > 1 or token.isalnum()}
    windows = (tokens[start : start + 12] for start in range(max(len(tokens) - 11, 1)))
    return {hash(tuple([w.index(t) if t in names else t for t in w])) for w in windows}


def _look_alikes(cases: tuple[Case, ...], texts: dict[str, dict[str, str]]) -> Iterator[Problem]:
    families = {c.id: c.pair or c.id for c in cases if texts[c.id] and not c.project}
    shapes = {name: _shape("\n".join(texts[name].values())) for name in families}
    holders = defaultdict(list)
    for name, shape in shapes.items():
        for passage in shape:
            holders[passage].append(name)
    suspects = {
        (a, b)
        for group in holders.values()
        for a, b in (combinations(group, 2) if len(group) <= _COMMON else pairwise(group))
        if families[a] != families[b]
    }
    for a, b in sorted(suspects):
        shared = len(shapes[a] & shapes[b])
        if shared >= _LOOK_ALIKE * (len(shapes[a]) + len(shapes[b]) - shared):
            yield Problem("warning", a, f"look-alike of {b}: the same code but for names")


def _unlabelled(suite: Suite, found: list[Path]) -> Iterator[Problem]:
    """Source files that no case names. Away from the cases they may be helpers, so only warn."""
    known, suffixes = set(found), {path.suffix for path in found} - {""}
    tops = {path.relative_to(suite.root).parts[:-1][:1] for path in found}
    for path in walk(suite.root):
        parts, language = path.relative_to(suite.root).parts, taxonomy.language_of(path.name)
        among = parts[:-1][:1] in tops or taxonomy.language(parts[0]) == language
        source = language or (among and path.suffix in suffixes)
        if source and known.isdisjoint((path, *path.parents)):
            level = "error" if among else "warning"
            yield Problem(level, "/".join(parts), "unlabelled file: no case names it")


def _texts(root: Path, case: Case) -> dict[str, str]:
    """The text files. Of a real project, only the labelled ones, or else one to show it has any."""
    if case.is_real_project and all(label.path or not label.lines for label in case.labels):
        shown = {x.name: x.path for x in sources.entries(root, case) if not x.withheld}
        code = (x for x in shown if taxonomy.language_of(x) and shown[x].stat().st_size)
        names = sorted(case.labelled_files & shown.keys()) or [*islice(code, 1)] or shown
        files = {name: read_exact(shown[name]) for name in names}
    else:
        files = sources.read(root, case)
    decoded = {name: decode(data) for name, data in files.items()}
    return {name: text for name, text in decoded.items() if "\0" not in text}


def lint(suite: Suite) -> Iterator[Problem]:
    cases = suite.all_cases
    found = {case.id: sources.locate(suite.root, case) for case in cases}
    texts = {case.id: _texts(suite.root, case) for case in cases}
    local = [path for case in cases if not case.pin and (path := found[case.id])]
    shipped = bool(local) or suite.format not in ("owasp", "realvuln")
    if unfetched := sum(bool(case.pin and not found[case.id]) for case in cases):
        fault = f"files and lines were not checked in {unfetched} of {len(cases)} cases"
        yield Problem("warning", suite.name, f"{fault}; get their sources with `suite fetch`")
    elif not shipped and not any(found.values()):
        yield Problem("warning", suite.name, "no sources here, so files and lines were not checked")
    paths: dict[str, str] = {}
    for case in cases:
        if case.alias and case.id.startswith(f"{case.alias}#"):
            yield Problem("error", case.alias, "repeated id: give each case its own")
        if not case.pin and paths.setdefault(case.path, case.id) != case.id:
            yield Problem("warning", case.id, f"{case.path} is also the file of {paths[case.path]}")
        if shipped and found[case.id] is None and not case.pin:
            yield Problem("error", case.id, f"missing file: {case.path}")
        elif found[case.id] and not any(map(str.strip, texts[case.id].values())):
            yield Problem("error", case.id, f"missing file: {case.path} holds no source text")
        other = sources.base_of(suite, case) if case.is_real_project and case.pair else None
        yield from _labels(case, texts[case.id], texts[other.id] if other else ())
        if not case.is_real_project:  # real code says "safe" and "unsafe" everywhere
            yield from _hints(case, texts[case.id])
    yield from _pairs(cases, texts)
    for clash in clashes(cases):
        level = "error" if clash.is_contradiction else "warning"
        yield Problem(level, clash.cases[1].id, clash.text)
    yield from _look_alikes(cases, texts)
    # A suite of real projects may lie in any repository, among code that is no case.
    if suite.format not in ("realvuln", "stubs", "code") and not all(
        x.is_real_project for x in cases
    ):
        yield from _unlabelled(suite, local)
