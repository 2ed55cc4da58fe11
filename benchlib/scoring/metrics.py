"""Rates from counts. Arrays end in an axis of (tp, fp, fn, tn); an undefined rate is NaN.

Where triage confirmed findings, they are a fifth count, and `tp` is of the suite's own labels.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

COUNTS = ("tp", "fp", "fn", "tn")
RATES = ("precision", "recall", "f1", "f2", "fpr", "youden")

# Each is a share: the weights of the counts above the line, and below it.
SHARES = {
    "precision": ((1, 0, 0, 0), (1, 1, 0, 0)),
    "recall": ((1, 0, 0, 0), (1, 0, 1, 0)),
    "f1": ((2, 0, 0, 0), (2, 1, 1, 0)),
    "f2": ((5, 0, 0, 0), (5, 1, 4, 0)),
    "fpr": ((0, 1, 0, 0), (0, 1, 0, 1)),
}


def divide(top: ArrayLike, bottom: ArrayLike) -> Array:
    """NaN where there is nothing below the line, rounding dust included."""
    bottom = np.asarray(bottom, float)
    return np.asarray(np.asarray(top, float) / np.where(np.abs(bottom) > 1e-9, bottom, np.nan))


def four_counts(name: str, counts: Array) -> Array:
    """Counts that give the same rate without the fifth. Confirmed findings raise precision and
    leave recall alone, and an F score stays the harmonic mean of those two."""
    if counts.shape[-1] == 4:
        return counts
    tp, fp, fn, tn, confirmed = np.moveaxis(counts, -1, 0)
    if name == "precision":
        tp = tp + confirmed
    elif name in ("f1", "f2"):
        fp = fp * np.nan_to_num(divide(tp, tp + confirmed), nan=1)
    return np.stack([tp, fp, fn, tn], -1)


def rate(name: str, counts: Array) -> Array:
    counts = four_counts(name, counts)
    if name == "youden":
        return rate("recall", counts) - rate("fpr", counts)
    top, bottom = SHARES[name]
    return divide(counts @ np.array(top), counts @ np.array(bottom))


def mean_rate(name: str, counts: Array) -> Array:
    """The mean over the second-last axis (classes) where the rate is defined."""
    rates = rate(name, counts)
    if rates.shape[-1] == 1:
        return rates[..., 0]
    return divide(np.nansum(rates, -1), np.isfinite(rates).sum(-1))
