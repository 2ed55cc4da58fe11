"""Large losses that are not beyond chance, but that the data do not rule out either."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from benchlib.scoring.metrics import Array
from benchlib.stats import words
from benchlib.stats.evidence import Attempts, Evidence, Finds
from benchlib.stats.outcome import NOT_MEASURED, Reason
from benchlib.stats.significance import kept_over_half, shuffle_test

MANY = 6  # finds, so many that losing them all needs no further evidence
_RULED_OUT = 1.6  # a z value: a tool that lost half passes about 1 time in 16
_NOISIER = 2.2  # a z value, which 5 findings reach where there were none
_ENOUGH = 2.7  # the z value of a copy of the baseline, at which 9 in 10 unchanged tools pass


class _Shares(NamedTuple):
    """The share of each side's attempts that found each item, and how many attempts those are."""

    before: Array
    after: Array
    old: Array
    new: Array


def _shares(evidence: Evidence, finds: Finds) -> _Shares:
    """The candidate's failures find nothing and the baseline's are left out, so none helps it."""
    cases, found, new = (
        evidence.attempts.case_of[finds.cells],
        np.nan_to_num(finds.found),
        evidence.new,
    )
    heard, made = evidence.answered[cases][:, ~new].sum(1), evidence.made[cases][:, new].sum(1)
    old, tries = np.maximum(heard, 1), np.maximum(made, 1)
    return _Shares(
        found[:, ~new].sum(1) / old, found[:, new].sum(1) * (heard > 0) / tries, old, tries
    )


def _finds(evidence: Evidence) -> tuple[str, Finds]:
    if evidence.goes_by_issues:
        return "issues", evidence.open_issues
    return "known flaws", evidence.flaws


def too_small(evidence: Evidence) -> str:
    """What to record if an unchanged tool would often be `not measured`; else nothing."""
    noun, finds = _finds(evidence)
    before, _, old, new = _shares(evidence, finds)
    if evidence.deterministic or kept_over_half(before, before, old, new) >= _ENOUGH:
        return ""
    more = f"add cases until the tool finds 10 {noun}"
    for repeats in range(2, 6):
        tries = np.maximum(old, repeats), np.maximum(new, repeats)
        if kept_over_half(before, before, *tries) >= _ENOUGH:
            return f"record both runs with --repeats {repeats}, or {more}"
    return more


def size_warning(attempts: Attempts, run: str) -> str:
    """What to say of a run that is too small to be a baseline, if it is."""
    evidence = Evidence(attempts, [run], [run])
    noun, finds = _finds(evidence)
    found = _shares(evidence, finds).before.sum()
    if not found:
        return f"{run} finds nothing that is known, so no gate can pass against it."
    advice = too_small(evidence)
    told = f"The {noun} that {run} finds ({words.count(found)}) are too few to gate on"
    return advice and f"{told}; {advice}."


def _kept(noun: str, shares: _Shares) -> str:
    kept, had = np.minimum(shares.after, shares.before).sum(), shares.before.sum()
    return f"It finds {words.count(kept)} of the baseline's {words.count(had)} {noun} again"


def _half_lost(evidence: Evidence) -> Iterator[str]:
    noun, finds = _finds(evidence)
    shares = before, after, old, new = _shares(evidence, finds)
    if evidence.deterministic and (after >= before).all():
        return  # a scanner that lost nothing needs no statistics
    # Other flaws can make up for lost ones, but other issues may be junk.
    counted = after * (before > 0) if evidence.goes_by_issues else after
    gone = (before == 1) & (after == 0) & (old > 1) & (new > 1)
    if kept_over_half(before, counted, old, new) < _RULED_OUT or gone.sum() >= before.sum() / 2:
        advice = too_small(evidence) or "look at what it lost, or record more repeats"
        yield f"{_kept(noun, shares)}, which does not rule out that half are lost; {advice}."
    # The other kind of find is not what the gate goes by, but half of it must not go either.
    if evidence.goes_by_issues:
        noun, shares, least = "known flaws", _shares(evidence, evidence.flaws), 1e-9
    else:
        noun, shares, least = (
            "issues in unlabelled cases",
            _shares(evidence, evidence.open_issues),
            MANY,
        )
    before, after = shares.before, shares.after * (shares.before > 0)
    if before.sum() >= least and after.sum() <= before.sum() / 2:
        yield f"{_kept(noun, shares)}; look at what it lost, or record more repeats."


def is_noisier(noise: Sequence[float], findings: float, flaws: float) -> bool:
    """Whether noise grew by half of the baseline's `findings`, and of the candidate's `flaws`."""
    return noise[1] - noise[0] >= max(findings / 2, flaws / 2, 2) - 1e-9


def _noise(evidence: Evidence) -> Iterator[str]:
    noise, new, cleared = (
        evidence.totals(evidence.where_answered(evidence.count(name)))
        for name in ("noise", "new", "tn")
    )
    # Few pull requests cannot be shuffled enough, so this is a z test of two counts.
    if is_noisier(new, new[0], 0) and new[1] - new[0] >= _NOISIER * sum(new) ** 0.5:
        before, after = map(words.count, new)
        advice = triage_advice(evidence)
        yield f"Findings on pull requests' changed lines went from {before} to {after}{advice}."
    if is_noisier(noise, evidence.findings[0], evidence.findings[1] - noise[1]):
        before, after = map(words.count, noise)
        advice = triage_advice(evidence)
        yield f"Findings that are no known flaw went from {before} to {after}{advice}."
    # A tool that flags everything finds every flaw, so its score can even rise.
    if cleared[0] >= 3 and cleared[1] <= cleared[0] / 4:
        before, after = map(words.count, cleared)
        yield f"The safe cases that it clears went from {before} to {after}."


def triage_advice(evidence: Evidence) -> str:
    """The end of a sentence about more noise. Only some suites leave findings to be judged."""
    can_triage = len(evidence.attempts.issue_ids)
    return "; if they may be real, decide them with `benchlib triage`" if can_triage else ""


def _lost_in_few_units(evidence: Evidence, budget: float) -> Iterator[Reason]:
    """A few repositories cannot be shuffled enough to show much, so this counts their finds."""
    from scipy.special import pdtr

    noun, finds = _finds(evidence)
    before, after, _, _ = _shares(evidence, finds)
    groups = [(name, cells[finds.cells]) for name, cells in evidence.attempts.slices.items()]
    sums = [(name, before[own].sum(), after[own].sum()) for name, own in groups]
    large = [(name, old, new) for name, old, new in sums if old >= MANY]
    lost = [
        (name, old, new)
        for name, old, new in large
        if new <= old / 4 and pdtr(round(new), old) <= budget / 5 / (len(large) if new else 1)
    ]
    if after.sum() <= 0.75 * before.sum():
        found, level = evidence.where_answered(finds.found, finds.cells), budget / 20
        if shuffle_test(found, np.arange(len(found)), evidence.new, level) <= level:
            lost = [("", before.sum(), after.sum())]
    for name, old, new in lost:
        text = (
            f"The {noun} that it finds{name and f' in {name}'} went from {words.count(old)} to "
            f"{words.count(new)}; record more repeats to tell that from chance."
        )
        yield Reason(name or "large loss", NOT_MEASURED, text)


def doubts(evidence: Evidence, budget: float) -> list[Reason]:
    """The gravest kind of doubt that there is. `budget` is that of the gate's false alarms."""
    if not evidence.shared.any():
        return []
    completed, requests = (
        evidence.sides(evidence.ended("completed"))[0],
        evidence.attempts.is_pull_request,
    )
    # Fixes and pull requests each show what the others cannot.
    for cases, where in ((~requests, ""), (requests, " at pull requests")):
        done = completed[cases & evidence.shared]
        if len(done) and done.mean() < 0.5:
            text = f"Only {words.percent(done.mean())} of the baseline's attempts{where} ended well"
            return [Reason("empty baseline", NOT_MEASURED, f"{text}; record it again.")]
    if not _shares(evidence, _finds(evidence)[1]).before.any():
        text = "The baseline finds nothing, so no candidate could be worse; record one that works."
        return [Reason("empty baseline", NOT_MEASURED, text)]
    reasons = [Reason("half lost", NOT_MEASURED, text) for text in _half_lost(evidence)][:1]
    reasons += [Reason("noise", NOT_MEASURED, text) for text in _noise(evidence)][:1]
    return reasons or list(_lost_in_few_units(evidence, budget))
