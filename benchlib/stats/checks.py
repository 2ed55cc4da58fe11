"""What the gate checks for a drop beyond chance, and how the checks share their false alarms.

To add a check, write a function that gives its `Measure`, call it in `_measures`, and give it a
weight in `_WEIGHTS`. Every gate then has it.
"""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from benchlib.scoring.metrics import COUNTS, RATES, Array, divide, mean_rate
from benchlib.stats import words
from benchlib.stats.evidence import Evidence, Finds
from benchlib.stats.rows import Codes, Mask
from benchlib.stats.significance import row_sums, shuffle_test, slopes, smallest_p_value, two_sided

# Each check's part of the false alarms, among the checks that could fail at all.
_WEIGHTS = dict.fromkeys(RATES, 10) | {
    "known flaws": 2,
    "completion": 3,
    "first try": 1,
    "lost findings": 6,
    "new findings": 2,
    "pull requests": 6,
    "slices": 4,  # all languages and classes together
}


class Measure(NamedTuple):
    """One thing that can get worse, as items x attempts. Higher is better."""

    values: Array  # what says how large a drop is
    shuffled: Array  # what is tested; it must not depend on which attempts are the baseline's
    cells: Codes  # of the items
    scale: Array  # a drop is a share of the sum of these
    tell: Callable[[Mask], str]  # what happened to the chosen items
    each_item: bool = False  # a gain on one item does not make up for a loss on another
    sliced: bool = False  # it is also checked in each language and class
    witness: "Measure | None" = None  # must show the drop too
    fall: Callable[[Mask], float] | None = None  # the drop itself, where `values` only estimate it


class Check(NamedTuple):
    """A measure, on all cases or in one language or class."""

    evidence: Evidence
    kind: str
    measure: Measure
    group: str  # such as `class ssrf`; empty for all cases
    in_group: Mask  # of the cells
    drop: float

    @property
    def name(self) -> str:
        return self.group or self.kind

    @property
    def items(self) -> Mask:
        return self.in_group[self.measure.cells]

    def to_shuffle(self, measure: Measure) -> tuple[Array, Codes, Mask]:
        attempts, items = self.evidence.attempts, self.in_group[measure.cells]
        units = attempts.units[attempts.case_of[measure.cells[items]]]
        return measure.shuffled[items], units, self.evidence.new

    def could_reach(self, level: float) -> bool:
        """False if the p-value is plainly above the level, as it mostly is."""
        return self.p_value(level, least=True) <= level

    def p_value(self, level: float = 1.0, least: bool = False) -> float:
        """One-sided. `level` and `least` are those of `shuffle_test`."""
        measure = self.measure
        values, units, new = self.to_shuffle(measure)
        p_value = shuffle_test(values, units, new, level, measure.each_item, least)
        # Failures count as misses, but the baseline's must not make up for the candidate's misses.
        if self.kind in (*RATES, "known flaws") and self.evidence.has_failures:
            answers = self.evidence.where_answered(values, measure.cells[self.items])
            if (np.isnan(answers) != np.isnan(values)).any():
                p_value = min(p_value, shuffle_test(answers, units, new, level, least=least))
        if measure.witness and p_value <= level:
            witness = self.to_shuffle(measure.witness)
            p_value = max(p_value, shuffle_test(*witness, level, True, least))
        return p_value

    def two_sided(self) -> float:
        """The p-value to show beside the scores. It leaves out failed repeats, as they do."""
        return two_sided(*self.to_shuffle(self.measure._replace(shuffled=self.measure.values)))

    def tell(self) -> str:
        return self.measure.tell(self.items)


def _metric(evidence: Evidence, metric: str) -> Measure:
    attempts = evidence.attempts
    classes = (attempts.groups["class"][0] + 1) * attempts.by_class
    names = (*COUNTS, "confirmed") if "confirmed" in attempts.counted else COUNTS
    counts = [evidence.count(name) for name in names]

    def by_class(per_cell: list[Array], cells: Mask | bool = True) -> Array:
        return np.column_stack([np.bincount(classes, x * cells, 1) for x in per_cell])

    def scores(cells: Mask) -> list[float]:
        sides = zip(*(evidence.sides(evidence.as_scored(x)) for x in counts), strict=True)
        return [float(mean_rate(metric, by_class([*side], cells))) for side in sides]

    def tell(cells: Mask) -> str:
        return f"{words.METRICS[metric]} went from {' to '.join(map(words.rate, scores(cells)))}"

    def fall(cells: Mask) -> float:
        before, after = scores(cells)
        return after - before if metric == "fpr" else before - after

    tries = np.maximum(evidence.made.sum(1), 1)[attempts.case_of]
    usual = [row_sums(count) / tries for count in counts]
    weights = slopes(by_class(usual), metric)[classes]
    values = reduce(np.add, (x * w[:, None] for x, w in zip(counts, weights.T, strict=True)))
    size = np.sum(usual, 0)
    scale = size / max(size.sum(), 1e-9)
    return Measure(
        evidence.as_scored(values),
        values,
        np.arange(len(size)),
        scale,
        tell,
        sliced=True,
        fall=fall,
    )


def _told(evidence: Evidence, values: Array, sentence: str) -> Callable[[Mask], str]:
    def tell(items: Mask) -> str:
        return sentence.format(*map(words.count, evidence.totals(values[items])))

    return tell


def _known_flaws(evidence: Evidence, metric: str) -> Measure:
    found, cells, _ = evidence.flaws
    values, triaged = evidence.as_scored(found, cells), evidence.attempts.flaw_triaged.any()
    tell = _told(evidence, values, "The known flaws that it finds went from {} to {}")
    # Triage confirms what the baseline reported, so even the same tool finds fewer of those flaws
    # in a new run. But it then has as many issues that nobody has judged yet.
    witness = _issues(evidence, evidence.issues) if triaged else None
    sliced = bool(triaged or metric in ("precision", "fpr"))  # else the metric's slices tell
    scale = np.isfinite(found).any(1).astype(float)
    return Measure(values, found, cells, scale, tell, sliced=sliced, witness=witness)


def _completion(evidence: Evidence, how: str, title: str) -> Measure:
    values = evidence.ended(how)
    cells = evidence.attempts.first_cells

    def tell(_: Mask) -> str:
        before, after = map(words.percent, evidence.shares(values))
        return f"{title} went from {before} to {after}"

    return Measure(values, values, cells, evidence.shared.astype(float), tell)


def support(found: Array, in_baseline: Mask) -> Array:
    """Issues x attempts. An issue weighs as much as the baseline's other attempts agree on it."""
    votes, voters = np.nan_to_num(found) * in_baseline, np.isfinite(found) * in_baseline
    shares = divide(votes.sum(1)[:, None] - votes, voters.sum(1)[:, None] - voters)
    return np.where(np.isnan(shares) & voters, found, shares)


def _issues(evidence: Evidence, issues: Finds) -> Measure:
    found, cells, _ = issues
    again = found * support(found, ~evidence.new)
    tell = _told(evidence, again, "The baseline's steady issues that it reports went from {} to {}")
    return Measure(again, found, cells, evidence.sides(again)[0], tell, each_item=True, sliced=True)


def _unjudged(evidence: Evidence) -> Measure:
    unjudged = evidence.where_answered(evidence.count("unjudged"))
    known = evidence.where_answered(evidence.count("tp", "confirmed"))
    before, after = evidence.totals(known)
    # Each further known flaw that it finds pays for one more unjudged finding.
    values = known - unjudged if after > before else -unjudged
    # Judged or not, as a decision on the baseline's finding does not make the candidate noisier.
    shuffled = -evidence.where_answered(evidence.count("stray"))
    scale = np.full(len(values), evidence.findings[0] / len(values))
    sentence = "Findings that are in no score, as no label covers them, went from {} to {}"
    return Measure(
        values, shuffled, np.arange(len(values)), scale, _told(evidence, unjudged, sentence)
    )


def _pull_requests(evidence: Evidence) -> Measure:
    """Apart from `_unjudged`, where the many findings in whole projects would drown these few."""
    new = evidence.where_answered(evidence.count("new"))
    scale = np.full(len(new), max(evidence.totals(new)[0], 1) / len(new))
    sentence = "Findings on the changed lines of pull requests went from {} to {}"
    return Measure(-new, -new, np.arange(len(new)), scale, _told(evidence, new, sentence))


def _measures(evidence: Evidence, metric: str | None) -> Iterator[tuple[str, Measure]]:
    """The most telling first."""
    attempts = evidence.attempts
    if metric:
        yield metric, _metric(evidence, metric)
    if len(attempts.flaw_cells):
        yield "known flaws", _known_flaws(evidence, metric or "")
    if len(evidence.open_issues.cells):
        yield "lost findings", _issues(evidence, evidence.open_issues)
    if "new" in attempts.counted and np.nansum(evidence.count("new")):
        yield "pull requests", _pull_requests(evidence)
    if "unjudged" in attempts.counted and np.nansum(evidence.count("unjudged")):
        yield "new findings", _unjudged(evidence)
    yield "completion", _completion(evidence, "completed", "Completion")
    if np.nansum(evidence.ended("completed") - evidence.ended("first_try")):
        yield "first try", _completion(evidence, "first_try", "Completion at the first try")


def all_checks(evidence: Evidence, metric: str | None) -> list[Check]:
    """Those on all cases, and then those on slices."""
    checks, whole = [], ("", np.ones(len(evidence.attempts.case_of), bool))
    slices = evidence.attempts.slices.items()
    for kind, measure in _measures(evidence, metric) if evidence.shared.any() else ():
        before, after = evidence.sides(measure.values)
        lost, scale = (
            np.bincount(measure.cells, x, len(whole[1])) for x in (before - after, measure.scale)
        )
        for group, cells in (whole, *slices) if measure.sliced else (whole,):
            drop = lost[cells].sum() / max(scale[cells].sum(), 1e-9)
            checks.append(Check(evidence, kind, measure, group, cells, float(drop)))
    return sorted(checks, key=lambda check: bool(check.group))


def beyond_chance(checks: list[Check], suspects: list[Check], budget: float) -> list[Check]:
    """The suspects that are significant, when all of the checks share a budget of false alarms.

    This is a weighted Bonferroni correction. As in Tarone's, a check that could not be significant
    however the attempts fell takes no share.
    """
    suspects = [check for check in suspects if check.could_reach(budget)]
    suspects = [x for x in suspects if not x.measure.fall or x.measure.fall(x.items) > 0]
    if not suspects:
        return []
    able = [x for x in checks if smallest_p_value(*x.to_shuffle(x.measure)) <= budget]
    slices = sum(bool(check.group) for check in able)
    weights = sum(_WEIGHTS[x.kind] for x in able if not x.group) + _WEIGHTS["slices"] * bool(slices)

    def level(check: Check) -> float:
        weight = _WEIGHTS["slices"] / max(slices, 1) if check.group else _WEIGHTS[check.kind]
        share = weight / max(weights, weight)
        # The metric's p-value is shown two-sided, where it should then be under 0.05.
        return budget * (min(share, 0.625) if check.name in RATES else share)

    return [check for check in suspects if check.p_value(level(check)) <= level(check) + 1e-12]
