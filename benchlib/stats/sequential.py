"""An anytime-valid test for a regression; under 1% of unchanged agents are stopped.

It is a test martingale: if nothing has changed, the chance that its e-value ever reaches K is at
most 1 / K (Ville's inequality). docs/methods.md has the method and the measured error rates.
"""

import numpy as np
from numpy.typing import NDArray

from benchlib.scoring.metrics import Array, mean_rate
from benchlib.stats.paired import Z_ONE_SIDED, cost_of_slip

# The e-values that stop a run. They are high, as the gate at the end uses most of the 5%.
METRIC_ODDS, COMPLETION_ODDS = 200, 1000
_STAKES = np.array([0.95, 0.6])  # the best bet size is not known, so two are averaged
_MOST_LOST = 0.95


def losses(totals: Array, old: Array, new: Array, metric: str) -> Array:
    """What the baseline's score loses when the candidate's answers replace its own in one unit.

    `totals` are the baseline's classes x counts, and `old` and `new` are units x classes x counts.
    """
    totals = totals[..., None, :, :]
    fall = mean_rate(metric, totals) - mean_rate(metric, totals - old + new)
    return np.nan_to_num(-fall if metric == "fpr" else fall)


def typical_loss(totals: Array, units: int, metric: str) -> Array:
    """What one wrong verdict costs, times the root of a unit's labels, as its noise grows so."""
    on_safe = metric in ("precision", "fpr")
    step, labels = cost_of_slip(totals, (0, 1, 0, -1) if on_safe else (-1, 0, 1, 0), metric)
    # A baseline that reports nothing has no slope, and any positive scale keeps the test valid.
    step = np.where(step > 1e-9, step, 1 / np.maximum(labels, 1))
    return np.asarray(step * np.sqrt(np.maximum(labels / units, 1)))


def is_clear(lost: Array, typical: Array, allowance: float, odds: float) -> NDArray[np.bool_]:
    """After each unit, whether the regression is clear. The last axis holds the units in turn.

    `allowance` is the margin's share for one unit. The loss so far must also lie well beyond it,
    so that a real change that is too small to matter runs on to the ordinary verdict.
    """
    gains = (lost / typical[..., None])[..., None] * _STAKES
    wealth = np.log1p(gains.clip(-_MOST_LOST, _MOST_LOST)).cumsum(-2)
    won = np.logaddexp.reduce(wealth, -1) >= np.log(odds * len(_STAKES))
    beyond = lost - allowance
    return np.asarray(won & (beyond.cumsum(-1) > Z_ONE_SIDED * np.sqrt((beyond**2).cumsum(-1))))
