"""Would a difference hold on other cases like these? A paired bootstrap of whole units.

A run's counts are units x classes x (tp, fp, fn, tn), and its score is the mean over the classes.
A pooled score has one class. Findings that triage confirmed are a fifth count, if there are any.
"""

from functools import lru_cache
from math import isnan, nan, sqrt
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchlib.scoring.metrics import Array, mean_rate, rate
from benchlib.stats.intervals import Z, t_quantile
from benchlib.stats.significance import slopes, two_sided

ALPHA = 0.05
RESAMPLES = 10_000
# With fewer units, even a change in all of them cannot reach a two-sided p of 0.05.
FEWEST_UNITS = 6
Z_POWER_80 = Z + NormalDist().inv_cdf(0.8)  # this many standard errors are found 4 times in 5
Z_ONE_SIDED = NormalDist().inv_cdf(1 - ALPHA)
_CELLS = 4_000_000  # numbers worked on at a time
# What one wrong verdict does to the counts; for the other metrics, a found flaw is missed.
_SLIPS = {"precision": (-1, 1, 0, 0), "fpr": (0, 1, 0, -1)}


class Test(NamedTuple):
    baseline: float
    candidate: float
    difference: float
    low: float = nan
    high: float = nan
    p_value: float = nan
    detectable: float = nan
    units: int = 0
    error: float = nan  # the standard error of the difference
    step: float = nan  # what one unit costs when all of it goes wrong

    def equivalence_bound(self, more_units: float = 1, more_repeats: float = 1) -> float:
        """How far the true difference may lie from the one seen, at one-sided 95% confidence.

        Resampling sees only the disagreements that happened, so for runs that agree everywhere it
        gives 0. This also counts the variance that a change would itself bring (a score interval):
        with no disagreement in n units, a change of about 3.3 / n remains possible.
        """
        step, variance = self.step / more_units, self.error**2 / (more_units * more_repeats)
        gap = step / 3  # a continuity correction, as units go wrong whole
        half = Z_ONE_SIDED**2 * step / 2
        return gap + half + sqrt(half**2 + Z_ONE_SIDED**2 * (variance + step * gap))

    def rules_out(self, margin: float, more_units: float = 1, more_repeats: float = 1) -> bool:
        """Whether a change of the margin is ruled out, or would be with so many times the data."""
        return abs(self.difference) + self.equivalence_bound(more_units, more_repeats) <= margin

    def lies_within(self, margin: float) -> bool:
        return -margin <= self.low and self.high <= margin

    @property
    def is_real(self) -> bool:
        return self.p_value < ALPHA and (self.high < 0 or self.low > 0)


def _scores(metric: str, sums: Array, like: Array) -> Array:
    """The last axis of `sums` holds the counts of each class of `like` in turn."""
    if like.shape[1] == 1:
        return rate(metric, sums)
    return mean_rate(metric, sums.reshape(*sums.shape[:-1], *like.shape[1:]))


def _overall(counts: Array, metric: str) -> float:
    return float(mean_rate(metric, counts.sum(0)))


def _distinct_rows(rows: Array) -> tuple[Array, NDArray[np.intp]]:
    """The distinct rows and how many there are of each, so that the work does not grow with the
    suite and the answer does not depend on its order."""
    rounded = np.ascontiguousarray(rows.round(9) + 0.0)
    whole = rounded.view(f"V{rounded.strides[0]}").ravel()
    _, first, sizes = np.unique(whole, return_index=True, return_counts=True)
    return rows[first], sizes


@lru_cache(4)  # drawing is the slow part, and pairs of runs on one suite often share the draws
def _draws(sizes: tuple[int, ...], seed: int, resamples: int, step: int) -> list[NDArray[Any]]:
    """How many units of each kind every resample holds, `step` resamples at a time."""
    rng, units = np.random.default_rng(seed), sum(sizes)
    chunks = (min(step, resamples - start) for start in range(0, resamples, step))
    drawn = (rng.multinomial(units, np.divide(sizes, units), n) for n in chunks)
    return [x.astype(np.min_scalar_type(x.max())) for x in drawn]  # small enough to keep


def _bootstrap(a: Array, b: Array, metric: str, seed: int, resamples: int) -> Array:
    kinds, sizes = _distinct_rows(np.hstack([a, b]).reshape(len(a), -1))
    width, parts = a[0].size, []
    for drawn in _draws(tuple(sizes), seed, resamples, max(1, _CELLS // max(kinds.shape))):
        sums = drawn.astype(float) @ kinds
        parts.append(_scores(metric, sums[:, width:], a) - _scores(metric, sums[:, :width], a))
    differences = np.concatenate(parts)
    return differences[np.isfinite(differences)]


def cost_of_slip(totals: Array, slip: tuple[int, ...], metric: str) -> tuple[Array, Array]:
    """How far the score moves if one verdict changes the counts by `slip`, and how many could."""
    change = np.pad(slip, (0, totals.shape[-1] - 4))
    at_risk = totals @ np.abs(change) + 1e-9
    verdicts = at_risk.sum(-1)
    nudge = (at_risk / verdicts[..., None])[..., None] * change / 1000
    return 1000 * np.abs(mean_rate(metric, totals + nudge) - mean_rate(metric, totals)), verdicts


def _detectable(totals: Array, metric: str, variance: float, seen: float, widen: float) -> float:
    """The change d that is `Z_POWER_80` standard errors, with the variance that it brings itself.

    A change made of whole verdicts, each worth `step`, adds step * d to the variance. So even
    between runs that agree everywhere, about eight verdicts must change.
    """
    step = float(cost_of_slip(totals, _SLIPS.get(metric, (-1, 0, 1, 0)), metric)[0])
    real = sqrt(max(seen**2 - variance, 0.0))  # the change already there has added its share
    noise, factor = max(variance - step * real, 0.0), (Z_POWER_80 * widen) ** 2
    half = factor * step / 2
    return min(half + sqrt(half**2 + factor * noise), 1.0) or nan


def _unit_cost(counts: Array, metric: str) -> float:
    """The fall in the score when one unit goes wholly wrong; large units weigh more."""
    wrong = np.zeros_like(counts)
    wrong[..., 1] = counts[..., 1] + counts[..., 3:].sum(-1)
    wrong[..., 2] = counts[..., 0] + counts[..., 2]
    totals = counts.sum(0)
    costs = np.nan_to_num(
        np.abs(mean_rate(metric, totals - counts + wrong) - _overall(counts, metric))
    )
    return float((costs**2).sum() / max(costs.sum(), 1e-12))


def _step(a: Array, b: Array, metric: str) -> float:
    """A run that finds nothing has nothing to lose, so a perfect one is tried as well."""
    tp, fp, fn, tn, *confirmed = np.moveaxis((a + b) / 2, -1, 0)
    perfect = np.stack([tp + fn, fp * 0, fn * 0, tn + fp, *confirmed], -1)
    return max(_unit_cost(counts, metric) for counts in (a, b, perfect)) or nan


def paired_test(a: Array, b: Array, metric: str, seed: int = 0, resamples: int = RESAMPLES) -> Test:
    before, after, units = _overall(a, metric), _overall(b, metric), len(a)
    if isnan(after - before) or units < 2:
        return Test(before, after, after - before, units=units)
    # The same draws whichever run comes first, so that swapping them only mirrors the answer.
    mirrored = a.sum(0).round(9).tolist() > b.sum(0).round(9).tolist()
    pair = (b, a) if mirrored else (a, b)
    differences = _bootstrap(*pair, metric, seed, resamples) * (-1 if mirrored else 1)
    # Plain percentiles are too narrow with few units; this widens them as Student's t would.
    reach = sqrt(units / (units - 1)) * float(t_quantile(units))
    tail = NormalDist().cdf(-reach)
    low, high = map(float, np.quantile(differences, [tail, 1 - tail]).round(12) + 0.0)
    # A paired permutation test, which swaps the two runs within units.
    weights = slopes((a + b).sum(0) / 2, metric)
    by_unit = np.column_stack([(x * weights).sum((1, 2)) for x in pair])
    p_value = two_sided(by_unit, np.arange(units), np.array([False, True]))
    detectable = nan
    if units >= FEWEST_UNITS:
        totals, variance = (a + b).sum(0) / 2, float(differences.var())
        detectable = _detectable(totals, metric, variance, after - before, reach / Z)
    spread = float(differences.std()) * reach / Z, _step(a, b, metric)
    return Test(before, after, after - before, low, high, p_value, detectable, units, *spread)


def verdict_of(test: Test, margin: float, metric: str) -> str:
    if test.units < FEWEST_UNITS:
        return "inconclusive"
    if test.lies_within(margin):
        return "equivalent" if test.rules_out(margin) else "inconclusive"
    if test.is_real:
        return "regressed" if (test.difference < 0) != (metric == "fpr") else "improved"
    return "inconclusive"


def to_settle(test: Test, margin: float) -> tuple[float, float]:
    """Roughly how many times the units, or else the repeats, would give a verdict; NaN if none do.

    It supposes that the difference stays as it is. Repeats help only where the runs disagree by
    chance, and never make up for too few units.
    """

    def settled(units: float, repeats: float) -> bool:
        if test.units * units < FEWEST_UNITS:
            return False
        error = test.error / sqrt(units * repeats)
        changed = abs(test.difference) * units >= FEWEST_UNITS * test.step
        shown = changed and abs(test.difference) >= max(Z_POWER_80 * error, margin - Z * error)
        return shown or test.rules_out(margin, units, repeats)

    factors = np.geomspace(1.1, 1000, 200)
    units = next((float(n) for n in factors if settled(n, 1)), nan)
    return units, next((float(n) for n in range(2, 11) if settled(1, n)), nan)
