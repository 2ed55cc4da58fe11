"""Merges the findings of all runs and repeats into distinct issues.

The closest findings merge first. Any two findings of an issue are of one kind and within `NEAR`
lines of each other, so an issue cannot creep down a file. Nothing here depends on a run's name or
on the order of the input, which the gate's permutation test relies on.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product
from pathlib import Path
from posixpath import basename
from typing import NamedTuple

from benchlib.model import Case, Finding, digest
from benchlib.scoring.matching import NEAR
from benchlib.suites.sources import is_one_file
from benchlib.taxonomy import related

MOST_CWES = 3  # a longer list would make a finding of every kind


class Issue(NamedTuple):
    """One distinct thing that tools report, told by its most often reported finding."""

    id: str
    case: str
    file: str | None
    line: int | None
    cwe: int | None
    title: str


class _Spot(NamedTuple):
    """Findings that are the same but for their wording."""

    line: int  # 0 for none
    cwes: tuple[int, ...]


_Reports = dict[_Spot, list[tuple[int, Finding]]]  # each finding with the number of its attempt


def kind_name(finding: Finding) -> str:
    """What stands for the kind where there is no CWE: the rule id, or else the title's words."""
    if finding.cwes:
        return ""
    return finding.rule_id or " ".join(re.findall(r"\w+", finding.title.casefold()))


def _neighbours(spots: Iterable[_Spot]) -> Iterator[tuple[_Spot, _Spot]]:
    """The pairs of spots that might be one issue. Having no line is a place of its own."""
    by_line = defaultdict(list)
    for spot in sorted(spots):
        by_line[spot.line].append(spot)
    for line, own in by_line.items():
        yield from combinations(own, 2)
        for other in range(line + 1, line + NEAR + 1) if line else ():
            yield from product(own, by_line.get(other, ()))


def _groups(reports: _Reports) -> Iterable[list[_Spot]]:
    """The spots of one file, gathered into issues."""
    attempts = {spot: {attempt for attempt, _ in own} for spot, own in reports.items()}

    def agree(a: _Spot, b: _Spot) -> bool:
        # A tool that lists two lines in one answer means two flaws.
        told_apart = a.line != b.line and not attempts[a].isdisjoint(attempts[b])
        return abs(a.line - b.line) <= NEAR and related(a.cwes, b.cwes) and not told_apart

    def closeness(pair: tuple[_Spot, _Spot]) -> tuple[object, ...]:
        a, b = pair
        return b.line - a.line, a.cwes != b.cwes, -len(attempts[a]) - len(attempts[b]), pair

    group = {spot: [spot] for spot in reports}
    for a, b in sorted((x for x in _neighbours(reports) if agree(*x)), key=closeness):
        if group[a] is not group[b] and all(agree(*x) for x in product(group[a], group[b])):
            merged = group[a] + group[b]
            group.update(dict.fromkeys(merged, merged))
    return {id(spots): spots for spots in group.values()}.values()


def _issue(case: str, file: str | None, name: str, reports: _Reports) -> Issue:
    spot = min(reports, key=lambda x: (-len(reports[x]), x))
    worded = Counter((x.title or x.rule_id or "", x.cwes[:1]) for _, x in reports[spot])
    title, cwes = min(worded, key=lambda x: (-worded[x], not x[0], x))
    # The letter keeps a spreadsheet from reading an id such as 12e45678 as a number.
    code = "i" + digest(case, file, *spot, name)[:10]
    return Issue(code, case, file, spot.line or None, cwes[0] if cwes else None, title)


def merge(root: Path, case: Case, attempts: Sequence[Iterable[Finding]]) -> dict[Finding, Issue]:
    """The issue of each finding in the attempts at one case, whose source is under `root`."""
    # Tools call the file of a one-file case by several names, or by none.
    only_file = basename(case.path) if is_one_file(root, case) else None
    files: dict[tuple[str | None, str], _Reports] = defaultdict(lambda: defaultdict(list))
    for number, findings in enumerate(attempts):
        for finding in findings:
            spot = _Spot(finding.line or 0, tuple(sorted(finding.cwes[:MOST_CWES])))
            file = only_file or finding.path or None
            files[file, kind_name(finding)][spot].append((number, finding))
    issues = {}
    for (file, name), reports in files.items():
        for spots in _groups(reports):
            issue = _issue(case.id, file, name, {x: reports[x] for x in spots})
            issues.update({finding: issue for x in spots for _, finding in reports[x]})
    return issues
