"""The gate's tests, on arrays alone. docs/methods.md explains them.

`values` are items x attempts, higher is better, and NaN where an attempt says nothing about an
item. `new` marks the candidate's attempts.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from math import comb, exp, isnan, log, nan, sqrt
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchlib.scoring.metrics import Array, mean_rate
from benchlib.stats.rows import Codes, Mask

_MOST_SHUFFLES = 50_000  # that are worked out for all units together; beyond that, a sample
_MOST_TOTALS = 20_000  # in the exact distribution; beyond that, the saddlepoint approximation
_DUST = 1e-9
_normal_cdf = NormalDist().cdf


def row_sums(values: Array) -> Array:
    """Each row's sum over the columns that have a value. This is faster than `nansum`."""
    sums = values.sum(1)
    return np.asarray(np.nansum(values, 1) if np.isnan(sums).any() else sums)


def mean_of(values: Array) -> Array:
    """Each row's mean over the columns that have a value."""
    sums = values.sum(1)
    if values.size and np.isfinite(sums).all():
        return np.asarray(sums / values.shape[1])
    known = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(known, values, 0).sum(1) / known.sum(1))


def slopes(totals: Array, metric: str) -> Array:
    """What one more of each count adds to a score, or takes from `fpr`. Both are classes x counts.

    With these weights a score is a sum over cases (the delta method), so it can be shuffled.
    """
    step = 1e-4
    defined = np.isfinite(mean_rate(metric, totals[:, None]))[:, None]
    nudges = np.eye(totals.size).reshape(-1, *totals.shape) * step * defined
    above, below = mean_rate(metric, totals + np.stack([nudges, -nudges]))
    weights = np.nan_to_num(above - below).reshape(totals.shape) / (2 * step)
    return np.asarray(-weights if metric == "fpr" else weights)


def sum_by(groups: Codes, values: Array) -> Array:
    """The rows of each group added up. A sum is NaN only where none of them has a value."""
    known, width = np.isfinite(values), values.shape[1]
    cells = (groups[:, None] * width + np.arange(width))[known]
    size = (groups.max(initial=-1) + 1) * width
    sums = np.bincount(cells, values[known], size)
    return np.where(np.bincount(cells, minlength=size) > 0, sums, np.nan).reshape(-1, width)


@cache
def _shuffles(old: int, new: int, most: int) -> Array:
    """Attempts x ways to choose the candidate's among them. The real choice is the first."""
    real = np.repeat([0.0, 1.0], [old, new])
    if comb(old + new, new) > most:
        drawn = np.random.default_rng(0).permuted(np.tile(real, (most - 1, 1)), axis=1)
        return np.vstack([real, drawn]).T
    chosen = np.array([*combinations(range(old + new), new)][::-1])
    ways = np.zeros((len(chosen), old + new))
    np.put_along_axis(ways, chosen, 1, axis=1)
    return ways.T


def _losses(gaps: Array, units: Codes, new: Mask, each_item: bool) -> Iterator[Array]:
    """Units x shuffles: what the candidate would have lost. Units with as many attempts come
    together, and those that no shuffle changes are left out."""
    present = np.isfinite(sum_by(units, gaps))
    most = max(_MOST_SHUFFLES // len(present), 200)
    patterns, pattern_of = np.unique(present, axis=0, return_inverse=True)
    for number, attempts in enumerate(patterns):
        if not (attempts & new).any():
            continue
        own = pattern_of.ravel()[units] == number
        ordered = np.hstack([gaps[own][:, attempts & ~new], gaps[own][:, attempts & new]])
        ways = _shuffles(int((attempts & ~new).sum()), int((attempts & new).sum()), most)
        lost = -np.nan_to_num(ordered) @ ways
        if each_item:
            lost = sum_by(np.unique(units[own], return_inverse=True)[1], lost.clip(0) ** 2)
        lost = lost[np.ptp(lost, axis=1) > _DUST]
        if len(lost):
            yield lost - lost.mean(1, keepdims=True)


def _exact_p_value(tables: list[Array], seen: float) -> float | None:
    """From the distribution of the total over all units. None if it has too many values."""
    totals: Array = np.zeros(1)
    chances: NDArray[Any] = np.ones(1)
    for row in (row for table in tables for row in table):
        values, times = np.unique(row.round(11), return_counts=True)
        if len(totals) * len(values) > _MOST_TOTALS and len(totals) > 1:
            return None
        totals, which = np.unique(np.add.outer(totals, values).round(9), return_inverse=True)
        chances = np.bincount(which.ravel(), np.outer(chances, times / len(row)).ravel())
    return min(float(chances[totals >= seen - 1e-6].sum()), 1.0)


def saddlepoint_p_value(tables: list[Array], seen: float) -> float:
    """The same tail by Barndorff-Nielsen's r* formula, which is accurate far out in it.

    Each row of a table holds one unit's equally likely values, whose mean is 0.
    """
    from scipy.optimize import brentq

    tops = [table.max(1, keepdims=True) for table in tables]
    if seen >= sum(top.sum() for top in tops) - 1e-6:
        at_top = (table >= top - _DUST for table, top in zip(tables, tops, strict=True))
        return float(np.prod([x.mean(1).prod() for x in at_top]))
    deviation = sqrt(sum(table.var(1).sum() for table in tables))
    if seen < deviation / 2:  # the formula is unstable near the mean
        return _normal_cdf(-seen / deviation)

    def cumulants(t: float) -> Array:
        """The cumulant generating function at `t`, and its first two derivatives."""
        sums = np.zeros(3)
        for table, top in zip(tables, tops, strict=True):
            weights = np.exp(t * (table - top))
            mass = weights.mean(1)
            mean = (weights * table).mean(1) / mass
            variance = (weights * table**2).mean(1) / mass - mean**2
            sums += [np.log(mass).sum() + t * top.sum(), mean.sum(), variance.sum()]
        return sums

    high = seen / deviation**2
    while cumulants(high)[1] < seen:
        high *= 2
    t = brentq(lambda t: cumulants(t)[1] - seen, 0, high, rtol=1e-4)
    value, _, curvature = cumulants(t)
    w, u = sqrt(2 * (t * seen - value)), t * sqrt(max(curvature, 1e-300))
    # Chernoff's bound always holds, also next to the largest total, where the formula does not.
    return min(_normal_cdf(-w - log(u / w) / w), exp(-w * w / 2))


def shuffle_test(
    values: Array,
    units: Codes,
    new: Mask,
    level: float = 1.0,
    each_item: bool = False,
    least: bool = False,
) -> float:
    """A one-sided permutation test: the chance of so low a candidate if nothing has changed.

    Attempts are shuffled whole within each unit. The statistic is the net loss, or with `each_item`
    the sum of the items' squared losses, for which a gain on other items does not make up.
    A chance that is plainly on one side of `level` is not worked out exactly. With `least`, one
    that is not plainly above is not worked out at all, and is given as 0.
    """
    gaps = values - mean_of(values)[:, None]
    varying = (np.abs(gaps) > _DUST).any(1)
    if not varying.any():
        return 1.0
    gaps, units = gaps[varying], units[varying]
    gaps /= np.fmax.reduce(np.abs(gaps), axis=None)
    units = np.searchsorted(np.flatnonzero(np.bincount(units)), units)  # numbered from 0
    if not each_item:
        gaps = sum_by(units, gaps)
        units, known = np.arange(len(gaps)), np.isfinite(gaps)
        size, drawn = known.sum(1), known[:, new].sum(1)
        variance = row_sums(gaps**2) @ (drawn * (size - drawn) / (size * (size - 1)))
        if _far_above(level, -row_sums(gaps[:, new]).sum(), variance):
            return 1.0
        if least:
            return 0.0
    tables = list(_losses(gaps, units, new, each_item))
    seen = float(sum(table[:, 0].sum() for table in tables))
    variance = sum(table.var(1).sum() for table in tables)
    if _far_above(level, seen, variance):
        return 1.0
    if least:
        return 0.0
    largest = max(table.max() for table in tables)
    bernstein = exp(-(seen**2) / (2 * variance + 2 * largest * max(seen, 0) / 3))
    if bernstein <= level < 1:
        return bernstein
    exact = _exact_p_value(tables, seen)
    return saddlepoint_p_value(tables, seen) if exact is None else exact


def _far_above(level: float, seen: float, variance: float) -> bool:
    """Whether so few standard deviations cannot reach the level, even in a lopsided distribution.

    The thinnest usual tail is Poisson's at zero, where the chance is exp(-z ** 2).
    """
    return variance < _DUST or (level < 1 and seen < sqrt(0.7 * variance * -log(level)))


def two_sided(values: Array, units: Codes, new: Mask) -> float:
    """Twice the smaller tail of `shuffle_test`."""
    gain = np.nansum((values - mean_of(values)[:, None])[:, new])
    return min(2 * shuffle_test(-values if gain > 0 else values, units, new), 1.0)


def smallest_p_value(values: Array, units: Codes, new: Mask) -> float:
    """The least that `shuffle_test` could give. It is the same however attempts are shuffled."""
    from scipy.special import binom

    varying = np.fmax.reduce(values, 1) - np.fmin.reduce(values, 1) > _DUST
    items, attempts = np.nonzero(np.isfinite(values) & varying[:, None])
    present = np.zeros((units.max(initial=-1) + 1, len(new)), bool)
    present[units[items], attempts] = True
    present = present[present.any(1)]
    return float(np.prod(1 / binom(present.sum(1), present[:, new].sum(1))))


def kept_over_half(before: Array, after: Array, old: Array, new: Array) -> float:
    """A score test, as a z value, of the hypothesis that the candidate lost half of the finds.

    `before` and `after` are the shares of the `old` and `new` attempts that found each flaw.
    """
    # The chance of each find, estimated from both sides as if the candidate's were halved.
    chance = np.minimum((old * before + 2 * new * after) / (old + new), 1)
    variance = chance / 2 * (1 - chance / 2) / new + chance * (1 - chance) / (4 * old)
    # Flaws may be lost for good, and then more repeats tell nothing new about them.
    lost_for_good = (before == 1) & (after == 0) & (new > 1)
    spread = sqrt(variance.sum() + lost_for_good.sum() / 2)
    return float((after - before / 2).sum() / spread) if spread else 0.0


def t_test(baseline: Array, between: Array, latest: Array) -> float:
    """A one-sided t test of whole nights' scores, with the variance pooled over three spells."""
    from scipy.special import stdtr

    spells = [x for x in (baseline, between, latest) if len(x)]
    freedom = sum(len(x) - 1 for x in spells)
    if not freedom:
        return 1.0
    variance = sum(len(x) * x.var() for x in spells) / freedom
    error = sqrt(variance * (1 / len(baseline) + 1 / len(latest)))
    return float(stdtr(freedom, (latest.mean() - baseline.mean()) / max(error, 1e-12)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values. An undefined test is not one of the family."""
    order = sorted((p, index) for index, p in enumerate(p_values) if not isnan(p))
    adjusted, highest = [nan] * len(p_values), 0.0
    for rank, (p, index) in enumerate(order):
        adjusted[index] = highest = max(highest, min(1.0, p * (len(order) - rank)))
    return adjusted
