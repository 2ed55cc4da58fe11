"""From evidence to the reasons why a gate does not pass. docs/gate.md has the rules.

A pass is a claim. It needs whole runs (`gaps`), a tool that works (`breakdown`), no drop beyond
chance (`drops`), and data that rule out a large loss (`doubts.py`).
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from math import nan
from typing import NamedTuple

import numpy as np

from benchlib.errors import InputError, listed, unknown
from benchlib.scoring.metrics import RATES, divide
from benchlib.scoring.verdicts import FEWEST_SAMPLED
from benchlib.stats import words
from benchlib.stats.checks import Check, beyond_chance
from benchlib.stats.coverage import MIN_COVERAGE, Coverage, languages_of
from benchlib.stats.doubts import MANY, doubts, triage_advice
from benchlib.stats.evidence import Evidence
from benchlib.stats.lost import why_lost
from benchlib.stats.outcome import FAILED, NOT_MEASURED, Reason
from benchlib.stats.paired import FEWEST_UNITS
from benchlib.stats.rows import Rows, choose_metric
from benchlib.workspace.options import Gate

FALSE_ALARMS = 0.04  # of one comparison; the rest of 5% is for `doubts` and for stopping early
LARGE = 0.18  # a drop that needs no shuffling in a scanner, and that no bad night explains


def as_words(given: str | Iterable[str] | None) -> list[str]:
    """`fail_on` as one text or several, each of which may be a list with commas."""
    texts = [given] if isinstance(given, str) else given or ()
    return ",".join(texts).lower().replace(",", " ").split()


def checked(gate: Gate, fail_on: Collection[str] = ("slice", "inconclusive")) -> Gate:
    """The settings in their plain form. A wrong one is refused before any work is done."""
    least = MIN_COVERAGE if gate.min_coverage is None else gate.min_coverage
    if not 0 <= gate.margin < 1:
        raise InputError(f"the margin is {gate.margin:g}; give a share, as in 0.02 for two points")
    if not 0 <= least <= 1:
        raise InputError(f"the least coverage is {least:g}; give a share, such as 0.9")
    given = as_words(gate.fail_on)
    if wrong := set(given) - set(fail_on):
        raise unknown("--fail-on value", min(wrong), fail_on)
    return gate._replace(metric=choose_metric(gate.metric), min_coverage=least, fail_on=given)


def lacking(run: str, coverage: Coverage) -> str:
    """What a run lacks, in a sentence."""
    held, due = len(coverage.held), coverage.due
    if not due:
        return f"{run} holds none of the cases to compare"
    if coverage.stopped:
        return f"{run} stopped early, at {held} of {due} cases; complete it with --against none"
    kinds: dict[str, list[str]] = {}
    for case, why in coverage.missing.items():
        kinds.setdefault(why, []).append(case)
    parts = [f"{len(cases)} {why} ({listed(cases)})" for why, cases in kinds.items()]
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
    unread = [
        file
        for (case, file), who in evidence.unread.items()
        if evidence.new[who].all() and not attempts.labelled[case]
    ]
    if unread and least[1]:
        text = f"{run} failed on files that the baseline read: {listed(unread)}."
        yield Reason("incomplete", NOT_MEASURED, text)


def breakdown(evidence: Evidence) -> Reason | None:
    """A tool that is broken on however few cases."""
    if not evidence.shared.any():
        return None
    before, after = evidence.shares(evidence.ended("completed"))
    if not evidence.answered[:, evidence.new].any():
        return Reason("dead", FAILED, "No attempt ended well; fix the tool, and record again.")
    text = f"Only {words.percent(after)} of the attempts ended well"
    if after <= before / 2:
        return Reason("failing", FAILED, f"{text}, down from {words.percent(before)}.")
    if after < 0.5:
        return Reason("failing", NOT_MEASURED, f"{text}; record again to retry the others.")
    false_alarms = evidence.totals(evidence.where_answered(evidence.count("fp")))[0]
    told = evidence.findings[1] + evidence.totals(evidence.count("untouched"))[1]
    if evidence.findings[0] - false_alarms >= MANY and not told:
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
        is_noise = check.kind in ("new findings", "pull requests")
        advice = triage_advice(check.evidence) if is_noise else ""
        text = f"{check.tell()}{where}, which is beyond chance{advice}."
        reasons.setdefault(check.name, Reason(check.name, FAILED, text))
    return list(reasons.values())


def certain(evidence: Evidence, suspects: list[Check], least: float) -> list[Check]:
    """A scanner says the same each time, so on too few units to shuffle its drops still count."""
    if not suspects or (least and evidence.units >= FEWEST_UNITS) or not evidence.deterministic:
        return []
    return [check for check in suspects if not check.group and check.drop >= least]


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
    failed += certain(evidence, suspects, 0 if evidence.goes_by_issues else LARGE)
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
        notes.append(f"Always found before and never now ({len(lost)}): {listed(lost)}.")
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
