"""Judges the findings that a case's own labels leave unjudged, by its triage decisions.

A decision is about findings, so it fits them as they fit an issue, in every mode and profile.
"""

from collections import defaultdict
from math import inf

from benchlib.model import Case, Finding, Label, digest
from benchlib.scoring.matching import NEAR, Verdict, distance
from benchlib.scoring.pooling import MOST_CWES, kind_name, related
from benchlib.suites.decisions import Place, Spot

# The reasons of the rows that say whether an attempt has a confirmed flaw. They count as nothing.
POOL_FOUND, POOL_MISSED = "pool: found", "pool: missed"
_VERDICTS = {
    "real": ("tp", "confirmed"),
    "false": ("fp", "judged false"),
    "ignore": (None, "ignored"),
}


def spot_of(finding: Finding) -> Spot:
    return Spot(max(finding.line or 0, 0), finding.cwes[:MOST_CWES])


def rule_of(finding: Finding) -> str:
    """A digest, as a title may quote code."""
    return "" if finding.cwes else digest(kind_name(finding))[:8]


def labelled_flaw(case: Case, place: Place) -> Label | None:
    """The flaw that `same` would mean: the case's only one, or else the nearest of that kind."""
    flaws = [label for label in case.labels if label.vulnerable]
    if len(flaws) > 1:
        flaws = [x for x in flaws if any(of_kind(spot.cwes, x) for spot in place.spots)]

    def nearness(flaw: Label) -> tuple[float, str]:
        lines = flaw.lines_in(place.file)
        return distance(place.spots[0].line, lines) if lines else inf, flaw.id

    return min(flaws, key=nearness, default=None)


def of_kind(cwes: tuple[int, ...], label: Label) -> bool:
    return related(cwes, (label.cwe, *label.cwes) if label.cwe else label.cwes)


def _distance(finding: Finding, label: Label) -> int | None:
    """In lines; None if the finding is of another kind or too far."""
    if not (finding.line and label.lines):
        gap = NEAR + 1 if finding.line or label.lines else 0
    else:
        gap = min(abs(finding.line - line) for line, _ in label.lines)
    if gap > NEAR or not related(spot_of(finding).cwes, label.cwes):
        return None
    return gap if label.cwes or rule_of(finding) in label.rule_ids else None


def _covered(findings: list[Finding], label: Label) -> list[tuple[Finding, int]]:
    """The nearest alone: a tool that lists another line as well means another flaw by it."""
    near = [(x, gap) for x in findings if (gap := _distance(x, label)) is not None]
    nearest = min((gap for _, gap in near), default=0)
    return [(finding, gap) for finding, gap in near if gap == nearest]


def pool_missed(case: Case) -> list[Verdict]:
    return [Verdict(None, POOL_MISSED, label) for label in case.decided if label.vulnerable]


def settle(case: Case, findings: list[Finding], verdicts: list[Verdict]) -> list[Verdict]:
    """The verdicts of one attempt, with a decision in place of `unjudged` where there is one.

    What counts as a duplicate does not depend on the decisions, so none changes how many findings
    there are, and the bounds of precision only ever close in.
    """
    by_file = defaultdict(list)
    for finding in findings:
        by_file[finding.path or ""].append(finding)
    choices, pool = defaultdict(list), []
    for rank, label in enumerate(case.decided):  # the strongest comes first
        covered = _covered(findings if label.path is None else by_file[label.path], label)
        for finding, gap in covered:
            other_kind = not set(spot_of(finding).cwes) <= set(label.cwes)
            choices[finding].append((gap > 0, other_kind, label.model_labelled, gap, rank))
        if label.vulnerable:
            pool.append(Verdict(None, POOL_FOUND if covered else POOL_MISSED, label))
    settled, seen = [], set()
    for verdict in verdicts:
        if verdict.reason == "unjudged" and (stray := verdict.finding):
            same = stray.path, spot_of(stray), rule_of(stray)
            if stray.line and same in seen:
                verdict = Verdict(None, "duplicate", None, stray)
            elif stray in choices:
                label = case.decided[min(choices[stray])[-1]]
                verdict = Verdict(*_VERDICTS[label.decision or ""], label, stray)
            seen.add(same)
        settled.append(verdict)
    return settled + pool
