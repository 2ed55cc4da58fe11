"""Judges the findings that a case's own labels leave unjudged, by its triage decisions.

A decision is about findings, so it fits them as they fit an issue, in every mode and profile.
"""

from collections import defaultdict
from math import inf

from msgspec.structs import replace

from benchlib.model import Case, Finding, Label, digest
from benchlib.scoring.matching import Verdict, distance
from benchlib.scoring.pooling import MOST_CWES, kind_name
from benchlib.suites.decisions import Place, Spot
from benchlib.taxonomy import related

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
    """In lines; None if the finding is of another kind or out of the decision's reach."""
    if finding.line and label.lines:
        above, below = label.reach
        offsets = (finding.line - line for line, _ in label.lines)
        gap = min((abs(x) for x in offsets if -above <= x <= below), default=None)
    else:
        gap = None if finding.line or label.lines else 0
    if gap is None or not related(spot_of(finding).cwes, label.cwes):
        return None
    return gap if label.cwes or rule_of(finding) in label.rule_ids else None


def _covered(findings: list[Finding], label: Label) -> list[tuple[Finding, int]]:
    """The nearest alone: a tool that lists another line as well means another flaw by it."""
    near = [(x, gap) for x in findings if (gap := _distance(x, label)) is not None]
    nearest = min((gap for _, gap in near), default=0)
    return [(finding, gap) for finding, gap in near if gap == nearest]


def pool_missed(case: Case) -> list[Verdict]:
    return [Verdict(None, POOL_MISSED, label) for label in case.decided if label.vulnerable]


def _chosen(case: Case, findings: list[Finding]) -> dict[Finding, Label]:
    """The one decision that fits each finding best."""
    by_file: dict[str | None, list[Finding]] = defaultdict(list, {None: findings})
    for finding in findings:
        by_file[finding.path or ""].append(finding)
    choices = defaultdict(list)
    for rank, label in enumerate(case.decided):  # the strongest comes first
        for finding, gap in _covered(by_file[label.path], label) if label.path in by_file else ():
            other_kind = not set(spot_of(finding).cwes) <= set(label.cwes)
            choices[finding].append((gap > 0, other_kind, label.model_labelled, gap, rank))
    return {finding: case.decided[min(own)[-1]] for finding, own in choices.items()}


def _count_as_found(case: Case, stray: Finding, same: Label, verdicts: list[Verdict]) -> bool:
    """Give the labelled flaw to a finding that is the `same`. False if the label has gone."""
    flaws = {label.id: label for label in case.labels if label.vulnerable}
    # The label's id may have changed with the case's.
    flaw = flaws.get(same.same_as or "") or (
        next(iter(flaws.values())) if len(flaws) == 1 else None
    )
    if not flaw:
        return False
    for number, verdict in enumerate(verdicts):
        if verdict.outcome == "fn" and verdict.label == flaw:
            who = {"judge": same.judge, "model_labelled": same.model_labelled}
            found = replace(flaw, **who, prediction=same.prediction)
            verdicts[number] = Verdict("tp", "found", found, stray)
            return True
    verdicts.append(Verdict(None, "duplicate", flaw, stray))
    return True


def settle(case: Case, findings: list[Finding], verdicts: list[Verdict]) -> list[Verdict]:
    """The verdicts of one attempt, with a decision in place of `unjudged` where there is one.

    Only `same` changes what counts as a duplicate. So no other decision changes how many findings
    there are, and the bounds of precision only ever close in.
    """
    chosen, seen = _chosen(case, findings), set()
    settled, claims = [], []
    for verdict in verdicts:
        stray, label = verdict.finding, verdict.finding and chosen.get(verdict.finding)
        if verdict.reason == "unjudged" and stray:
            spot = stray.path, spot_of(stray), rule_of(stray)
            is_repeated = stray.line and spot in seen
            seen.add(spot)
            if is_repeated:
                verdict = Verdict(None, "duplicate", None, stray)
            elif label and label.decision == "same":
                claims.append((stray, label))
                continue
            elif label and label.decision in _VERDICTS:
                verdict = Verdict(*_VERDICTS[label.decision], label, stray)
        elif verdict.outcome == "tp" and stray and label and _distance(stray, label):
            del chosen[stray]  # it found a labelled flaw, and is not also one that is only near
        settled.append(verdict)
    for stray, label in claims:
        if not _count_as_found(case, stray, label, settled):
            settled.append(Verdict(None, "unjudged", None, stray))
    found = {label.id for label in chosen.values()}
    flaws = (label for label in case.decided if label.vulnerable)
    return settled + [Verdict(None, POOL_FOUND if x.id in found else POOL_MISSED, x) for x in flaws]
