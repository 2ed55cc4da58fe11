"""Judges one attempt's findings against one case's labels."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from math import inf
from operator import attrgetter
from posixpath import basename
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from benchlib import taxonomy
from benchlib.model import Case, Finding, Label, Mode, Span
from benchlib.scoring.profiles import Profile

NEAR = 5  # lines within which two places in real code are taken for the same
FAR = 99  # lines; every larger gap counts as this one
_FEW = 3  # labels in a file, which are sooner tried than searched
_IS_SECURITY = attrgetter("security")


class Verdict(NamedTuple):
    outcome: str | None  # tp, fp, fn, tn, or None where nothing can be said
    reason: str
    label: Label | None
    finding: Finding | None = None


def _order(finding: Finding) -> tuple[object, ...]:
    """A total order, so that ties never depend on the order in which a tool printed."""
    return (
        finding.path or "",
        finding.line or 0,
        finding.cwes,
        finding.rule_id or "",
        finding.title,
        finding.confidence or "",
        repr(finding.flow) if finding.flow else "",
        repr(finding.other_places) if finding.other_places else "",
        finding.end_line or 0,
        finding.other_ranges,
    )


def sureness(finding: Finding) -> float:
    """Its confidence as a number: the tool's own, else the least that its word means, else -1."""
    if finding.confidence_score is not None:
        return finding.confidence_score
    return taxonomy.CONFIDENCES.get(finding.confidence or "", -1.0)


def distance(line: int, spans: tuple[Span, ...], end_line: int | None = None) -> int:
    """From a line, or a range, to the nearest span; 0 if they overlap."""
    if len(spans) == 1:  # as most labels are
        return max(spans[0][0] - (end_line or line), line - spans[0][1], 0)
    return min(distance(line, (span,), end_line) for span in spans)


def gap(finding: Finding, label: Label) -> int:
    lines = label.lines_in(finding.path)
    if not (finding.line and lines):
        return FAR
    return min(distance(finding.line, lines, finding.end_line), FAR)


def in_file(finding: Finding, label: Label) -> bool:
    path = finding.path
    return label.path in (None, path) or bool(label.other_lines and label.lines_in(path))


class LabelIndex:
    """Looks up a case's labels by file, kind and line, so that no finding tries them all.

    One index serves every attempt at the case. Searches give positions in `labels`, rising.
    """

    def __init__(self, case: Case, of_kind: Callable[[list[Finding], Label], object]):
        self.case, self._of_kind = case, of_kind
        self.labels = sorted(case.labels, key=lambda x: (not x.vulnerable, x.id, x.lines))
        self.flaws = sum(label.vulnerable for label in self.labels)  # they come first
        self._has_rule_ids = any(label.rule_ids for label in self.labels)
        self._by_file: dict[str | None, set[int]] = defaultdict(set)
        for number, label in enumerate(self.labels):
            for path, _ in label.places:
                self._by_file[path].add(number)
        self._files: dict[str | None, tuple[list[int], NDArray[np.float64]]] = {}
        self._alike: dict[object, dict[int, None]] = {}
        self._near: dict[object, list[int]] = {}
        self.hits: dict[object, list[int]] = {}  # repeats and other tools name the same spots

    def _in_file(self, finding: Finding) -> tuple[list[int], NDArray[np.float64]]:
        """The labels in the finding's file, and their spans as rows: label, first, last."""
        path, labels = finding.path, self.labels
        if path not in self._files:
            listed = sorted(self._by_file[path] | self._by_file[None])
            numbers = [n for n in listed if in_file(finding, labels[n])]
            spans = [(n, -inf, inf) for n in numbers if not labels[n].lines]
            spans += [(n, *span) for n in numbers for span in labels[n].lines_in(path)]
            self._files[path] = numbers, np.array(sorted(spans), float).reshape(-1, 3).T
        return self._files[path]

    def alike(self, finding: Finding) -> Collection[int]:
        """The labels in the finding's file that are of its kind."""
        key = finding.path, finding.cwes, self._has_rule_ids and finding.rule_id
        if key not in self._alike:
            own = (n for n in self._in_file(finding)[0] if self._of_kind([finding], self.labels[n]))
            self._alike[key] = dict.fromkeys(own)
        return self._alike[key]

    def near(self, finding: Finding, reach: int) -> list[int]:
        """The labels in the finding's file, without most of those that are out of reach."""
        numbers, spans = self._in_file(finding)
        if finding.line is None or len(numbers) <= _FEW:
            return numbers
        low, high = finding.line - reach, (finding.end_line or finding.line) + reach
        key = finding.path, low, high
        if key not in self._near:
            owner, first, last = spans
            self._near[key] = [*dict.fromkeys(map(int, owner[(first <= high) & (last >= low)]))]
        return self._near[key]


class Matcher:
    """The rules of one profile in one mode."""

    def __init__(self, profile: Profile, mode: Mode, min_confidence: str | None = None) -> None:
        self.profile, self.mode, self.min_confidence = profile, mode, min_confidence
        self.any_kind = mode == "file" or "any" in profile.match
        self.by_rule_id = "rule_id" in profile.match
        self.as_stated = set(profile.match) == {"cwe"}  # it judges the CWE that the tool gave
        self.tolerance = profile.line_tolerance if mode == "location" else None
        self._least = float(taxonomy.CONFIDENCES.get(min_confidence or "", min_confidence or 0))
        self._accepted: dict[object, frozenset[int]] = {}
        self._indexes: dict[str, LabelIndex] = {}

    def counts(self, finding: Finding) -> bool:
        """Style remarks do not, nor findings below the least confidence."""
        return finding.security and (not self.min_confidence or sureness(finding) >= self._least)

    def prepare(self, findings: Sequence[Finding]) -> list[Finding]:
        """The findings that count, in a fixed order."""
        counted = filter(self.counts if self.min_confidence else _IS_SECURITY, findings)
        kept = [self._narrowed(x) if x.end_line or x.other_ranges else x for x in counted]
        if self.as_stated:
            kept = [replace(x, cwes=x.stated_cwes) if x.stated_cwes else x for x in kept]
        if self.profile.split_cwes:
            cap = self.profile.max_cwes
            kept = [
                replace(each, cwes=(cwe,)) if len(each.cwes) > 1 else each
                for each in kept
                for cwe in each.cwes[:cap]
            ]
        if len(kept) > 1:
            kept.sort(key=_order)
        return kept

    def _narrowed(self, finding: Finding) -> Finding:
        """A long range points at nothing in particular, so it stands for its first line."""
        most = self.profile.max_range
        fits = finding.line and finding.end_line and 0 < finding.end_line - finding.line < most
        others = tuple((first, last) for first, last in finding.other_ranges if last - first < most)
        return replace(finding, end_line=finding.end_line if fits else None, other_ranges=others)

    def accepted(self, label: Label) -> frozenset[int]:
        key = (label.cwe, label.cwes)
        if key not in self._accepted:
            match, own = self.profile.match, [label.cwe] if label.cwe else []
            numbers = {n for cwe in own for n in self.profile.also_accept.get(cwe, ())}
            if "rule_id" in match or "acceptable_cwes" in match:
                numbers.update(label.cwes)
            if "cwe" in match or ("acceptable_cwes" in match and not label.cwes):
                numbers.update(own)
            if "cwe_family" in match:
                numbers.update(*map(taxonomy.family, (*own, *label.cwes)))
            self._accepted[key] = frozenset(numbers)
        return self._accepted[key]

    def of_kind(self, findings: list[Finding], label: Label) -> list[Finding]:
        """The findings that name the label's kind of flaw."""
        if self.any_kind or label.goes_by_place:
            return findings
        accepted, cap = self.accepted(label), self.profile.max_cwes
        ids = label.rule_ids if self.by_rule_id else ()
        return [
            finding
            for finding in findings
            if not accepted.isdisjoint(finding.cwes[:cap])
            or (ids and any(name in (finding.rule_id or "") for name in ids))
        ]

    def forbidden(self, finding: Finding, label: Label) -> bool:
        return any(
            number in finding.cwes[: self.profile.max_cwes]
            if (number := taxonomy.cwe_id(name))
            else name and name in (finding.rule_id or "")
            for name in label.forbidden
        )

    def tolerance_in(self, case: Case) -> int | None:
        """Where most flaws have no label, the right kind alone could be any other flaw."""
        return NEAR if not case.exhaustive and self.mode in ("rule", "class") else self.tolerance

    def in_place(self, finding: Finding, label: Label, tolerance: int | None) -> bool:
        if tolerance is None and (self.any_kind or not label.goes_by_place):
            return True
        tolerance = NEAR if tolerance is None else tolerance
        if not label.lines:
            # A label that names a file but no line is met anywhere in that file.
            nowhere = label.path is None and not label.other_lines
            if nowhere or (label.path and label.path == finding.path):
                return True
        if not (lines := label.lines_in(finding.path)):
            return False
        if finding.line is None:
            return self.profile.no_line_passes
        if distance(finding.line, lines, finding.end_line) > tolerance:
            return False
        return not (label.call_sites and finding.flow) or any(
            distance(line, label.call_sites) <= tolerance
            for path, line in finding.flow
            if not (path and label.source_path) or path == label.source_path
        )

    def judge(self, case: Case, findings: list[Finding]) -> list[Verdict]:
        """Verdicts on prepared findings, whose paths are relative to the case."""
        if case.project or not case.exhaustive or len(case.labels) != 1:
            return self._project(case, findings)
        return [self._single(case, findings)]

    def _single(self, case: Case, findings: list[Finding]) -> Verdict:
        (label,) = case.labels
        if not label.vulnerable:
            if findings and self.profile.false_alarm == "matching":
                findings = self.of_kind(findings, label)
            if findings:
                return Verdict("fp", "false alarm", label, findings[0])
            return Verdict("tn", "clean", label)
        if not findings:
            return Verdict("fn", "missed", label)
        if label.forbidden and self.mode != "file":
            for finding in findings:
                if self.forbidden(finding, label):
                    return Verdict("fp", "forbidden rule", label, finding)
        named = self.of_kind(findings, label) if label.has_kind else findings
        for finding, spot in ((x, spot) for x in named for spot in x.at_each_place()):
            elsewhere = self.mode != "file" and _in_another_file(spot, label, case)
            if not elsewhere and self.in_place(spot, label, self.tolerance):
                return Verdict("tp", "found", label, finding)
        if named:
            return Verdict("fn", "wrong line", label, named[0])
        return Verdict("fn", "wrong class", label, findings[0])

    def _hits(self, finding: Finding, index: LabelIndex, tolerance: int | None) -> list[int]:
        """The labels that are of the finding's kind and in its place."""
        alike = index.alike(finding)
        if not alike:
            return []
        key = (
            finding.path,
            finding.line,
            finding.end_line,
            finding.flow,
            finding.cwes,
            finding.rule_id,
        )
        if key not in index.hits:
            if tolerance is not None:
                alike = [n for n in index.near(finding, tolerance) if n in alike]
            index.hits[key] = [
                n for n in alike if self.in_place(finding, index.labels[n], tolerance)
            ]
        return index.hits[key]

    def _project(self, case: Case, findings: list[Finding]) -> list[Verdict]:
        """Pair findings and flaws one to one, and explain whatever is left."""
        index = self._indexes.get(case.id)
        if index is None or index.case is not case:
            index = self._indexes[case.id] = LabelIndex(case, self.of_kind)
        labels, tolerance = index.labels, self.tolerance_in(case)
        fits, touched = [], []
        for finding in findings:
            hits = self._hits(finding, index, tolerance)
            touched.append([n for n in hits if n >= index.flaws])
            # Any of its places finds a flaw, but a flow may well pass through a safe spot.
            for spot in finding.at_each_place()[1:]:
                hits = hits + self._hits(spot, index, tolerance)
            fits.append([n for n in hits if n < index.flaws])

        pairs = _pair(findings, index, fits, touched)
        verdicts = [Verdict("tp", "found", labels[j], findings[i]) for i, j in pairs.items()]
        spare = {i: finding for i, finding in enumerate(findings) if i not in pairs}
        verdicts += _misses(index, set(pairs.values()), spare.values())
        sprung = set()
        for i, finding in spare.items():
            twice = labels[fits[i][0]] if fits[i] else None
            if touched[i]:
                trap = min(
                    (labels[n] for n in touched[i]), key=lambda x: (x in sprung, gap(finding, x))
                )
                # Saying it twice costs nothing on a flaw of such a case, so neither does it here.
                again = trap in sprung and not case.exhaustive
                sprung.add(trap)
                outcome, reason = (None, "duplicate") if again else ("fp", "trap")
                if not again and not case.exhaustive:
                    reason = "false alarm"
                verdicts.append(Verdict(outcome, reason, trap, finding))
            elif not case.exhaustive:
                if twice:
                    verdicts.append(Verdict(None, "duplicate", twice, finding))
                elif not self._withheld(finding, case):
                    verdicts.append(Verdict(None, "unjudged", None, finding))
            elif self.profile.false_alarm == "any" and not self._withheld(finding, case):
                reason = "duplicate" if twice else "unlabelled"
                verdicts.append(Verdict("fp", reason, twice, finding))
        traps = (x for x in labels[index.flaws :] if not (sprung and x in sprung))
        return verdicts + [Verdict("tn", "clean", trap) for trap in traps]

    def _withheld(self, finding: Finding, case: Case) -> bool:
        """On a spot that the suite leaves unsettled, whatever its CWE."""
        if not case.unscored:
            return False
        spots = (label for label in case.unscored if in_file(finding, label))
        tolerance = self.tolerance_in(case)
        return bool(finding.line) and any(self.in_place(finding, x, tolerance) for x in spots)


def _in_another_file(finding: Finding, label: Label, case: Case) -> bool:
    """Whether the finding names a file of a folder case that the label does not list."""
    if not finding.path or finding.path == label.source_path or in_file(finding, label):
        return False
    # A path that ends in the case's own name means the whole case, as it does in a one-file case.
    return basename(finding.path) != basename(case.path)


def _misses(index: LabelIndex, found: set[int], spare: Collection[Finding]) -> Iterator[Verdict]:
    """Each other flaw, with the first spare finding that has its kind right, or else its line."""
    missed = set(range(index.flaws)) - found
    named: dict[int, Finding] = {}
    near: dict[int, Finding] = {}
    for finding in spare if missed else ():
        for n in index.alike(finding):
            named.setdefault(n, finding)
        for n in missed.intersection(index.near(finding, 2)):
            if gap(finding, index.labels[n]) <= 2:
                near.setdefault(n, finding)
    for n in sorted(missed):
        reason = "wrong line" if n in named else "wrong class" if n in near else "missed"
        yield Verdict("fn", reason, index.labels[n], named.get(n) or near.get(n))


def _pair(
    findings: list[Finding], index: LabelIndex, fits: list[list[int]], traps: list[list[int]]
) -> dict[int, int]:
    """A maximum matching, finding index -> flaw index.

    Of the largest ones it takes that which blames the tool for the fewest traps, then the closest.
    """
    rows = [i for i, fit in enumerate(fits) if fit]
    if not rows:
        return {}
    from scipy.optimize import linear_sum_assignment

    step = 100 * (index.flaws + 1)
    worth = np.zeros((len(rows), index.flaws))
    for row, i in enumerate(rows):
        prize = step * step + step * bool(traps[i])
        close: Collection[int] = fits[i]
        if len(close) > _FEW:
            worth[row, fits[i]] = prize - FAR
            close = set(close).intersection(index.near(findings[i], FAR))
        for j in close:
            worth[row, j] = prize - gap(findings[i], index.labels[j])
    chosen = np.column_stack(linear_sum_assignment(worth, maximize=True)).tolist()
    return {rows[row]: j for row, j in chosen if worth[row, j]}
