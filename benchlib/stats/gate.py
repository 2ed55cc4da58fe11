"""From evidence to the reasons why a gate does not pass. docs/gate.md has the rules.

A pass is a claim. It needs whole runs (`gaps`), a tool that works (`breakdown`), no drop beyond
chance (`drops`), and data that rule out a large loss (`doubts`).
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from math import nan
from typing import NamedTuple

import numpy as np

from benchlib.errors import InputError, unknown
from benchlib.scoring.metrics import RATES, Array, divide
from benchlib.scoring.table import FEWEST_SAMPLED
from benchlib.stats import words
from benchlib.stats.checks import Check, beyond_chance, slices_of
from benchlib.stats.coverage import MIN_COVERAGE, Coverage, languages_of
from benchlib.stats.evidence import Attempts, Evidence, Finds
from benchlib.stats.lost import why_lost
from benchlib.stats.outcome import FAILED, NOT_MEASURED, Reason
from benchlib.stats.rows import Rows, choose_metric
from benchlib.stats.significance import kept_over_half
from benchlib.workspace.options import Gate

FALSE_ALARMS = 0.04  # of one comparison; the rest of 5% is for `doubts` and for stopping early
_RULED_OUT = 1.6  # a z value: a tool that lost half passes about 1 time in 16
_ENOUGH = 2.7  # the z value of a copy of the baseline, at which 9 in 10 unchanged tools pass
_MANY_FINDINGS = 6  # a tool that had this many, and now has none, needs no statistics
_TRIAGE = "decide them with `benchlib triage`"


def checked(gate: Gate, fail_on: Collection[str] = ("slice", "inconclusive")) -> Gate:
    """The settings in their plain form. A wrong one is refused before any work is done."""
    least = MIN_COVERAGE if gate.min_coverage is None else gate.min_coverage
    if not 0 <= gate.margin < 1:
        raise InputError(f"the margin is {gate.margin:g}; give a share, as in 0.02 for two points")
    if not 0 <= least <= 1:
        raise InputError(f"the least coverage is {least:g}; give a share, such as 0.9")
    given = ",".join(gate.fail_on or ()).lower().replace(",", " ").split()
    if wrong := set(given) - set(fail_on):
        raise unknown("--fail-on value", min(wrong), fail_on)
    return gate._replace(metric=choose_metric(gate.metric), min_coverage=least, fail_on=given)


def lacking(run: str, coverage: Coverage) -> str:
    """What a run lacks, in a sentence."""
    held, due = len(coverage.held), coverage.due
    if coverage.stopped:
        return f"{run} stopped early, at {held} of {due} cases; record it without --against"
    kinds: dict[str, list[str]] = {}
    for case, why in coverage.missing.items():
        kinds.setdefault(why, []).append(case)
    parts = [f"{len(cases)} {why} ({words.listed(cases)})" for why, cases in kinds.items()]
    return "; ".join([f"{run} holds {held} of the {due} cases that it should", *parts])


def gaps(
    evidence: Evidence, coverages: tuple[Coverage, Coverage], least: tuple[float, float]
) -> Iterator[Reason]:
    """Cases and files that one side lacks. `least` is the share that each must hold."""
    attempts, (before, after), run = evidence.attempts, coverages, evidence.candidate[-1]
    baseline = evidence.baseline[0] if len(evidence.baseline) == 1 else "The baseline"
    if not before.reaches(least[0]):
        yield Reason("unmatched", NOT_MEASURED, f"{lacking(baseline, before)}. Record the rest.")
    if not after.reaches(least[1]):
        yield Reason("incomplete", NOT_MEASURED, f"{lacking(run, after)}. Record the rest.")
    if not (before.reaches(least[0]) and after.reaches(least[1])):
        return
    # A baseline of a few cases vouches for no more.
    rows = attempts.runs[run]
    spoken = np.isin(rows["language"], [*languages_of(attempts.runs[evidence.baseline[-1]])])
    own = len(set(rows["unit"][spoken & (rows["attempts"] > 0)]))
    if not evidence.units or (least[1] and evidence.units < min(FEWEST_SAMPLED, own / 2)):
        units = words.plural(evidence.units, "unchanged unit")
        text = f"The runs share only {units}; record both on the same cases."
        yield Reason("unmatched", NOT_MEASURED, text)
    unread = [file for (_, file), who in evidence.unread.items() if evidence.new[who].all()]
    if unread and least[1] and evidence.goes_by_issues:
        text = f"{run} failed on files that the baseline read: {words.listed(unread)}."
        yield Reason("incomplete", NOT_MEASURED, text)


def breakdown(evidence: Evidence) -> Reason | None:
    """A tool that is broken on however few cases."""
    if not evidence.shared.any():
        return None
    before, after = (
        x / evidence.shared.sum() for x in evidence.totals(evidence.ended("completed"))
    )
    if not evidence.answered[:, evidence.new].any():
        return Reason("dead", FAILED, "No attempt ended well; fix the tool, and record again.")
    text = f"Only {words.percent(after)} of the attempts ended well"
    if after <= before / 2:
        return Reason("failing", FAILED, f"{text}, down from {words.percent(before)}.")
    if after < 0.5:
        return Reason("failing", NOT_MEASURED, f"{text}; record again to retry the others.")
    if evidence.findings[0] >= _MANY_FINDINGS and not evidence.findings[1]:
        had = words.count(evidence.findings[0])
        return Reason("silent", FAILED, f"It has no finding at all, where the baseline had {had}.")
    return None


def drops(failed: Sequence[Check]) -> list[Reason]:
    """A reason for each failed check, but for those that only repeat a fall in the metric."""
    reasons: dict[str, Reason] = {}
    whole = {check.kind for check in failed if not check.group}
    for check in failed:
        if (check.group or check.kind == "known flaws") and whole & set(RATES):
            continue
        if check.group and check.kind in whole:
            continue
        where = f" in {check.group}" if check.group else ""
        advice = f"; {_TRIAGE}" if check.kind == "new findings" else ""
        text = f"{check.tell()}{where}, which is beyond chance{advice}."
        reasons.setdefault(check.name, Reason(check.name, FAILED, text))
    return list(reasons.values())


def _shares(evidence: Evidence, finds: Finds) -> tuple[Array, Array, Array, Array]:
    """The share of each side's attempts that found each item, and how many attempts those are.

    A failed attempt finds nothing, so that failing cannot hide a loss.
    """
    made = evidence.made[evidence.attempts.case_of[finds.cells]]
    found, new = np.nan_to_num(finds.found), evidence.new
    tries = [np.maximum(made[:, side].sum(1), 1) for side in (~new, new)]
    return found[:, ~new].sum(1) / tries[0], found[:, new].sum(1) / tries[1], tries[0], tries[1]


def _finds(evidence: Evidence) -> tuple[str, Finds]:
    if evidence.goes_by_issues:
        return "issues", evidence.issues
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


def _half_lost(evidence: Evidence) -> Reason | None:
    noun, finds = _finds(evidence)
    before, after, old, new = _shares(evidence, finds)
    if not before.any():
        text = "The baseline finds nothing, so no candidate could be worse; record one that works."
        return Reason("empty baseline", NOT_MEASURED, text)
    if evidence.goes_by_issues:
        after = after * (before > 0)  # other issues may be junk, so they make up for none
    ruled_out = kept_over_half(before, after, old, new) >= _RULED_OUT
    if evidence.deterministic and (after >= before).all():
        return None  # a scanner that lost nothing needs no statistics
    if ruled_out and evidence.goes_by_issues:  # the few flaws that are known must not go either
        noun, (before, after, _, _) = "known flaws", _shares(evidence, evidence.flaws)
        ruled_out = not before.any() or after.sum() > before.sum() / 2
    if ruled_out:
        return None
    advice = too_small(evidence) or "look at what it lost, or record more repeats"
    text = (
        f"It finds {words.count(after.sum())} {noun} for the baseline's "
        f"{words.count(before.sum())}, which does not rule out that half are lost; {advice}."
    )
    return Reason("half lost", NOT_MEASURED, text)


def is_noisier(noise: Sequence[float], findings: float, flaws: float) -> bool:
    """Whether noise grew by half of the baseline's `findings`, and of the candidate's `flaws`."""
    return noise[1] - noise[0] >= max(findings / 2, flaws / 2, 2) - 1e-9


def _noisy(evidence: Evidence) -> Reason | None:
    noise = evidence.totals(evidence.where_answered(evidence.count("fp", "unjudged")))
    if not is_noisier(noise, evidence.findings[0], evidence.findings[1] - noise[1]):
        return None
    text = (
        f"Findings that are no known flaw went from {words.count(noise[0])} to "
        f"{words.count(noise[1])}, too many to pass; if they may be real, {_TRIAGE}."
    )
    return Reason("noise", NOT_MEASURED, text)


def _lost_slices(evidence: Evidence, budget: float) -> Iterator[Reason]:
    """Few units cannot be shuffled enough to show even a whole class lost, so this counts finds."""
    from scipy.special import pdtr

    noun, finds = _finds(evidence)
    before, after, _, _ = _shares(evidence, finds)
    slices = [(name, cells[finds.cells]) for name, cells in slices_of(evidence)]
    sums = [(name, before[own].sum(), after[own].sum()) for name, own in slices]
    large = [x for x in sums if x[1] >= _MANY_FINDINGS]
    for name, old, new in large:
        if new <= old / 4 and pdtr(round(new), old) <= budget / 5 / len(large):
            text = (
                f"In {name} it finds {words.count(new)} {noun} for the baseline's "
                f"{words.count(old)}; record more repeats to tell that from chance."
            )
            yield Reason(name, NOT_MEASURED, text)


def doubts(evidence: Evidence, budget: float) -> list[Reason]:
    """Large losses that are not beyond chance, but that the data do not rule out either."""
    if not evidence.shared.any():
        return []
    done = evidence.totals(evidence.ended("completed"))[0] / evidence.shared.sum()
    if done < 0.5:
        text = f"Only {words.percent(done)} of the baseline's attempts ended well; record it again."
        return [Reason("empty baseline", NOT_MEASURED, text)]
    found = [_half_lost(evidence), _noisy(evidence)]
    return [x for x in found if x] or list(_lost_slices(evidence, budget))


class Judgement(NamedTuple):
    reasons: list[Reason]
    failed: list[Check]
    sound: bool  # nothing but a slice speaks against the candidate


def judge(
    evidence: Evidence, checks: list[Check], suspects: list[Check], missing: list[Reason]
) -> Judgement:
    """One run against another. `suspects` are the checks that fell by more than the margin."""
    if missing:  # what is missing could overturn anything else
        return Judgement(missing, [], False)
    failed = beyond_chance(checks, suspects, FALSE_ALARMS)
    if evidence.goes_by_issues and evidence.deterministic:  # chance plays no part
        failed += [x for x in suspects if x.kind.endswith("findings") and not x.group]
    broken, unsure = breakdown(evidence), doubts(evidence, FALSE_ALARMS)
    reasons = [broken] if broken else []
    reasons += drops(failed)
    sound = not (broken or unsure or any(not check.group for check in failed))
    return Judgement(reasons or unsure, failed, sound)


def spending(sides: Iterable[Rows], name: str) -> tuple[float, float]:
    """Each side's `cost` or `seconds` for one attempt at a case, over those that state it."""
    before, after = (
        float(divide(np.nansum(rows[name]), rows["attempts"][~np.isnan(rows[name])].sum()))
        for rows in sides
    )
    return before, after


def common_notes(evidence: Evidence, cost: Sequence[float], seconds: Sequence[float]) -> list[str]:
    """What every gate tells: the flaws that are gone, the cost and the time."""
    notes, (found, cells, names) = [], evidence.flaws
    before, after = evidence.sides(evidence.where_answered(found, cells))
    gone = (before == 1) & (after == 0)
    cases = evidence.attempts.cases[evidence.attempts.case_of[cells[gone]]]
    lost = [x if x == y else f"{x}: {y}" for x, y in zip(cases, names[gone], strict=True)]
    if lost:
        notes.append(f"Always found before and never now ({len(lost)}): {words.listed(lost)}.")
    notes += why_lost(evidence)
    parts = []
    for name, write, (old, new) in (
        ("Cost", words.dollars, cost),
        ("time", words.time_taken, seconds),
    ):
        told = ["unknown" if words.missing(x) else write(x) for x in (old, new)]
        times = new / old if old else nan
        more = f" ({times:.1f} times as much)" if times >= 1.5 else ""
        known = told != ["unknown"] * 2
        parts.append(f"{name} per case: {' to '.join(told) if known else 'not recorded'}{more}")
    return [*notes, f"{'; '.join(parts)}."]


def size_warning(attempts: Attempts, run: str) -> str:
    """What to say of a run that is too small to be a baseline, if it is."""
    evidence = Evidence(attempts, [run], [run])
    noun, finds = _finds(evidence)
    found = _shares(evidence, finds)[0].sum()
    if not found:
        return f"{run} finds nothing that is known, so no gate can pass against it."
    advice = too_small(evidence)
    return advice and f"{run} finds {words.count(found)} {noun}, too few to gate on; {advice}."
