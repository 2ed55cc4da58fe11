"""95% intervals for rates whose labels come in clusters (a pair, a repository).

Wilson's interval on an effective sample size (Korn and Graubard), so it is never a single point
at 0 or 1. Differences and means of rates combine their parts' intervals (Newcombe's method).
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from benchlib.scoring.metrics import Array, divide, four_counts, rate

Z = NormalDist().inv_cdf(0.975)
Interval = tuple[Array, Array]  # the low ends and the high ends

# An F score is a rising function of a plain share, tp / (tp + a fp + b fn).
_PLAIN = {
    "precision": (0, (1, 1, 0, 0), 1),
    "recall": (0, (1, 0, 1, 0), 1),
    "fpr": (1, (0, 1, 0, 1), 1),
    "f1": (0, (1, 1, 1, 0), 2),
    "f2": (0, (1, 0.25, 1, 0), 1.25),
}


class Groups(NamedTuple):
    """Says which group each row is in, so that thousands of groups are worked out at once."""

    of_row: NDArray[np.intp]
    size: int

    @staticmethod
    def one(rows: int) -> "Groups":
        return Groups(np.zeros(rows, np.intp), 1)

    def among(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> "Groups":
        return Groups(self.of_row[rows], self.size)

    def sum(self, values: Array | NDArray[np.bool_]) -> Array:
        """For each group. A table is summed column by column."""
        if values.ndim == 2:
            return np.column_stack([self.sum(column) for column in values.T])
        return np.bincount(self.of_row, values, self.size).astype(float)

    def any(self, values: Array | NDArray[np.bool_]) -> NDArray[np.bool_]:
        return self.sum(values != 0) > 0

    def mean(self, values: Array) -> Array:
        """Of the values that are defined."""
        defined = ~np.isnan(values)
        return divide(self.sum(np.where(defined, values, 0)), self.sum(defined))


def t_quantile(units: ArrayLike) -> Array:
    """The 97.5% point for a variance that was estimated from this many units."""
    units = np.asarray(units)
    if (units > 1000).all():  # which spares a large suite the import
        return np.full(units.shape, Z)
    from scipy.special import stdtrit

    return np.where(units > 1000, Z, stdtrit(np.maximum(units - 1, 1), 0.975))


def share_interval(hits: Array, trials: Array, groups: Groups) -> Interval:
    """`hits` and `trials` have one entry for each independent unit."""
    tried = trials > 0
    hits, trials, groups = hits[tried], trials[tried], groups.among(tried)
    units = groups.sum(trials > 0)
    size = np.where(units > 0, groups.sum(trials), np.nan)
    share = np.minimum(groups.sum(hits) / size, 1.0)
    variance = groups.sum((hits - share[groups.of_row] * trials) ** 2) / size**2
    clustered = (units > 1) & groups.any(trials > 1 + 1e-9) & (variance > 1e-15)
    units, variance = units[clustered], variance[clustered]
    variance *= units / (units - 1) * (t_quantile(units) / Z) ** 2
    size[clustered] = np.minimum(size[clustered], (share * (1 - share))[clustered] / variance)
    centre = share + Z**2 / (2 * size)
    spread = Z * np.sqrt(share * (1 - share) / size + Z**2 / (4 * size**2))
    scale = 1 + Z**2 / size
    return np.maximum((centre - spread) / scale, 0.0), np.minimum((centre + spread) / scale, 1.0)


def _joined_f_interval(name: str, counts: Array, groups: Groups) -> Interval:
    """With confirmed findings, precision and recall rest on different ones. This errs wide."""
    weight = 1 if name == "f1" else 4
    ends = []
    precision, recall = (rate_interval(part, counts, groups) for part in ("precision", "recall"))
    for p, r in zip(precision, recall, strict=True):
        below = weight * p + r
        ends.append((1 + weight) * p * r / np.where(below == 0, 1, below))
    return ends[0], ends[1]


def rate_interval(name: str, counts: Array, groups: Groups) -> Interval:
    """`counts` is units x counts."""
    if name == "youden":
        recall, fpr = (rate(part, groups.sum(counts)) for part in ("recall", "fpr"))
        recall_low, recall_high = rate_interval("recall", counts, groups)
        fpr_low, fpr_high = rate_interval("fpr", counts, groups)
        below = np.hypot(recall - recall_low, fpr_high - fpr)
        above = np.hypot(recall_high - recall, fpr - fpr_low)
        return recall - fpr - below, recall - fpr + above
    top, bottom, lift = _PLAIN[name]
    plain = four_counts(name, counts)
    low, high = share_interval(plain[:, top], plain @ np.array(bottom), groups)
    low, high = lift * low / (1 + (lift - 1) * low), lift * high / (1 + (lift - 1) * high)
    if name in ("f1", "f2") and counts[:, 4:].any():
        confirmed = groups.any(counts[:, 4])
        low, high = np.where(confirmed, _joined_f_interval(name, counts, groups), (low, high))
    return low, high


class Units(NamedTuple):
    """Counts by independent unit. A group's score is the mean over its classes; pooled is one."""

    counts: Array  # units x counts
    classes: Groups  # of the units
    groups: Groups  # of the classes

    def score(self, name: str) -> Array:
        return self.groups.mean(rate(name, self.classes.sum(self.counts)))

    def estimate(self, name: str) -> tuple[Array, Array, Array]:
        """Each group's score, and the ends of its interval."""
        rates = rate(name, self.classes.sum(self.counts))
        low, high = rate_interval(name, self.counts, self.classes)
        defined = ~np.isnan(rates)
        groups, classes = self.groups.among(defined), self.groups.sum(defined)
        below = divide(np.sqrt(groups.sum((rates - low)[defined] ** 2)), classes)
        above = divide(np.sqrt(groups.sum((high - rates)[defined] ** 2)), classes)
        value = self.groups.mean(rates)
        return value, value - below, value + above
