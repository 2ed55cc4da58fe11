"""Labels of different cases that are about the same code, as after an incomplete fix."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

from benchlib import taxonomy
from benchlib.model import Case, Label, Span, digest
from benchlib.suites import cache
from benchlib.suites.changes import lines_of
from benchlib.suites.functions import Outline

_NEAR = 5  # lines, as in scoring


class _Claim(NamedTuple):
    case: Case
    label: Label
    lines: Span  # from the start of the function


class Clash(NamedTuple):
    cases: tuple[Case, Case]
    is_contradiction: bool  # else both say that it is flawed
    text: str


def _claims(case: Case) -> Iterator[tuple[tuple[str, str], _Claim]]:
    """Each with a key that is the same wherever its function is, even commits later."""
    assert case.pin
    for label in case.labels:
        for path, spans in label.places:
            file = cache.folder(case.pin) / (path or "")
            lines = lines_of(file) if file.is_file() else []
            outline = Outline(lines)
            for first, last in spans:
                start, end = outline.enclosing(first, last) or outline.enclosing(last) or (1, None)
                code = digest(*lines[start - 1 : end]) if lines else cache.key(case.pin)
                yield (path or "", code), _Claim(case, label, (first - start, last - start))


def _are_alike(one: _Claim, other: _Claim) -> bool:
    ours, theirs = one.label.cwe, other.label.cwe
    is_one_kind = not (ours and theirs) or taxonomy.related((ours,), (theirs,))
    gap = max(one.lines[0], other.lines[0]) - min(one.lines[1], other.lines[1])
    return is_one_kind and gap <= _NEAR


def _contradiction(safe: Case, flawed: Case, path: str, cases: list[Case]) -> str:
    text = f"{path} is safe in {safe.id} and flawed in {flawed.id}, with the same code and kind"
    sides = {(x.pair, x.labels[0].vulnerable): x.pin for x in cases}
    before, after = sides.get((safe.pair, True)), sides.get((flawed.pair, False))
    if not (safe.pair and flawed.pair and before and after and before.kind == "git"):
        return f"{text}; keep one of the two"
    both = f"{before.version[:12]}..{after.version[:12]}"
    return f"{text}, so the first fix was incomplete; in place of both pairs, add --fix {both}"


def clashes(cases: Iterable[Case]) -> list[Clash]:
    """Among the pinned cases; one for each two of them."""
    pinned = [case for case in cases if case.pin and case.labels and not case.disabled]
    units = defaultdict(set)
    for case in pinned:
        for path in case.labelled_files:
            units[path].add(case.pair or case.id)
    claims = defaultdict(list)
    for case in pinned:
        if any(len(units[path]) > 1 for path in case.labelled_files):
            for key, claim in _claims(case):
                claims[key].append(claim)
    found = {}
    for (path, _), own in claims.items():
        for both in combinations(own, 2):
            one, other = sorted(both, key=lambda claim: claim.label.vulnerable)
            a, b = one.case, other.case
            if (a.pair or a.id) == (b.pair or b.id) or not _are_alike(one, other):
                continue
            if other.label.vulnerable and not one.label.vulnerable:
                found[a.id, b.id] = Clash((a, b), True, _contradiction(a, b, path, pinned))
            elif one.label.vulnerable and a.pair and b.pair:
                text = f"{a.pair} and {b.pair} label the same flaw in {path}, so it counts twice"
                found[a.id, b.id] = Clash((a, b), False, f"{text}; keep one of the two")
    return list(found.values())
