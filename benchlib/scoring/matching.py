"""Judges one attempt's findings against one case's labels."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from posixpath import basename
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from benchlib import taxonomy
from benchlib.model import Case, Finding, Label, Mode, Span
from benchlib.scoring.profiles import Profile

NEAR = 5  # lines within which two places in real code are taken for the same
FAR = 99  # lines; every larger gap counts as this one
_BLOCK = 20  # lines that share one search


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
    return min([max(first - (end_line or line), line - last, 0) for first, last in spans])


def gap(finding: Finding, label: Label) -> int:
    lines = label.lines_in(finding.path)
    if not (finding.line and lines):
        return FAR
    return min(distance(finding.line, lines, finding.end_line), FAR)


def in_file(finding: Finding, label: Label) -> bool:
    path = finding.path
    return label.path in (None, path) or bool(label.other_lines and label.lines_in(path))


class LabelIndex:
    """Looks up a project's labels by file, kind and line, so that no finding tries them all.

    Searches give positions in `labels`, in rising order.
    """

    def __init__(self, labels: list[Label], of_kind: Callable[[list[Finding], Label], object]):
        self.labels, self._of_kind = labels, of_kind
        self._by_file: dict[str | None, set[int]] = defaultdict(set)
        for number, label in enumerate(labels):
            for path in (label.path, *dict(label.other_lines)):
                self._by_file[path].add(number)
        self._alike: dict[object, list[int]] = {}
        self._near: dict[object, list[int]] = {}

    def _in_file(self, finding: Finding) -> list[int]:
        numbers = sorted(self._by_file[finding.path] | self._by_file[None])
        return [n for n in numbers if in_file(finding, self.labels[n])]

    def alike(self, finding: Finding) -> list[int]:
        """The labels in the finding's file that are of its kind."""
        key = finding.path, finding.cwes, finding.rule_id
        if key not in self._alike:
            there = self._in_file(finding)
            self._alike[key] = [n for n in there if self._of_kind([finding], self.labels[n])]
        return self._alike[key]

    def near(self, finding: Finding, reach: int) -> list[int]:
        """The labels in the finding's file, without most of those that are out of reach."""
        start = finding.line and finding.line - finding.line % _BLOCK
        if finding.line and finding.end_line:
            reach += finding.end_line - finding.line
        key = finding.path, start, reach
        if key not in self._near:
            self._near[key] = [
                n
                for n in self._in_file(finding)
                if start is None
                or not (label := self.labels[n]).lines
                or distance(start, label.lines_in(finding.path)) < reach + _BLOCK
            ]
        return self._near[key]

    def gaps(self, finding: Finding) -> dict[int, int]:
        """The `gap` to each label. Those that are left out are `FAR`."""
        nearby = self.near(finding, FAR) if finding.line else ()
        return {n: gap(finding, self.labels[n]) for n in nearby}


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

    def counts(self, finding: Finding) -> bool:
        """Style remarks do not, nor findings below the least confidence."""
        return finding.security and (not self.min_confidence or sureness(finding) >= self._least)

    def prepare(self, findings: Sequence[Finding]) -> list[Finding]:
        """The findings that count, in a fixed order."""
        kept = list(filter(self.counts, findings))
        kept = [self._narrowed(x) if x.end_line or x.other_ranges else x for x in kept]
        if self.as_stated:
            kept = [replace(x, cwes=x.stated_cwes) if x.stated_cwes else x for x in kept]
        if self.profile.split_cwes:
            cap = self.profile.max_cwes
            kept = [replace(each, cwes=(cwe,)) for each in kept for cwe in each.cwes[:cap]]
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
        if tolerance is None:
            return [
                n for n in index.alike(finding) if self.in_place(finding, index.labels[n], None)
            ]
        return [
            n
            for n in index.near(finding, tolerance)
            if self.of_kind([finding], index.labels[n])
            and self.in_place(finding, index.labels[n], tolerance)
        ]

    def _misses(self, flaws: list[Label], spare: list[Finding]) -> Iterator[Verdict]:
        """Each flaw, with the first spare finding that has its kind right, or else its line."""
        index = LabelIndex(flaws, self.of_kind)
        named: dict[int, Finding] = {}
        near: dict[int, Finding] = {}
        for finding in spare if flaws else ():
            for n in index.alike(finding):
                named.setdefault(n, finding)
            for n in index.near(finding, 2):
                if gap(finding, flaws[n]) <= 2:
                    near.setdefault(n, finding)
        for n, flaw in enumerate(flaws):
            reason = "wrong line" if n in named else "wrong class" if n in near else "missed"
            yield Verdict("fn", reason, flaw, named.get(n) or near.get(n))

    def _project(self, case: Case, findings: list[Finding]) -> list[Verdict]:
        """Pair findings and flaws one to one, and explain whatever is left."""
        labels = sorted(case.labels, key=lambda label: (label.id, label.lines))
        flaws = [label for label in labels if label.vulnerable]
        traps = [label for label in labels if not label.vulnerable]
        flaw_index, trap_index = LabelIndex(flaws, self.of_kind), LabelIndex(traps, self.of_kind)
        tolerance = self.tolerance_in(case)
        # Any of its places finds a flaw, but a flow may well pass through a safe spot.
        fits = [
            [n for spot in x.at_each_place() for n in self._hits(spot, flaw_index, tolerance)]
            for x in findings
        ]
        touched = [self._hits(x, trap_index, tolerance) for x in findings]

        pairs = _pair(findings, flaw_index, fits, touched)
        verdicts = [Verdict("tp", "found", flaws[j], findings[i]) for i, j in pairs.items()]
        spare = {i: finding for i, finding in enumerate(findings) if i not in pairs}
        found = set(pairs.values())
        missed = [flaw for j, flaw in enumerate(flaws) if j not in found]
        verdicts += self._misses(missed, list(spare.values()))
        sprung = set()
        for i, finding in spare.items():
            twice = flaws[fits[i][0]] if fits[i] else None
            if touched[i]:
                gaps = trap_index.gaps(finding)
                trap = traps[min(touched[i], key=lambda n: (traps[n] in sprung, gaps.get(n, FAR)))]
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
        return verdicts + [Verdict("tn", "clean", trap) for trap in traps if trap not in sprung]

    def _withheld(self, finding: Finding, case: Case) -> bool:
        """On a spot that the suite leaves unsettled, whatever its CWE."""
        spots = (label for label in case.unscored if in_file(finding, label))
        tolerance = self.tolerance_in(case)
        return bool(finding.line) and any(self.in_place(finding, x, tolerance) for x in spots)


def _in_another_file(finding: Finding, label: Label, case: Case) -> bool:
    """Whether the finding names a file of a folder case that the label does not list."""
    if not finding.path or finding.path == label.source_path or in_file(finding, label):
        return False
    # A path that ends in the case's own name means the whole case, as it does in a one-file case.
    return basename(finding.path) != basename(case.path)


def _pair(
    findings: list[Finding], flaws: LabelIndex, fits: list[list[int]], traps: list[list[int]]
) -> dict[int, int]:
    """A maximum matching, finding index -> flaw index.

    Of the largest ones it takes that which blames the tool for the fewest traps, then the closest.
    """
    rows = [i for i, fit in enumerate(fits) if fit]
    if not rows:
        return {}
    from scipy.optimize import linear_sum_assignment

    step = 100 * (len(flaws.labels) + 1)
    worth = np.zeros((len(rows), len(flaws.labels)))
    for row, i in enumerate(rows):
        prize = step * step + step * bool(traps[i])
        worth[row, fits[i]] = prize - FAR
        for j, lines in flaws.gaps(findings[i]).items():
            if worth[row, j]:
                worth[row, j] = prize - lines
    chosen = zip(*linear_sum_assignment(worth, maximize=True), strict=True)
    return {rows[row]: int(j) for row, j in chosen if worth[row, j]}
