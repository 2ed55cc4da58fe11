"""Precision that rests on a model's decisions, corrected by a person's on a random sample.

This is prediction-powered inference with power tuning (PPI++; Angelopoulos, Duchi and Zrnic, 2023).
For a prediction of yes or no, that comes to stratifying by what the model said. Each stratum has
Wilson's interval, which is not a point when no error was drawn, and Newcombe's method joins them.
"""

from math import hypot, inf, nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchlib.scoring.metrics import Array, divide
from benchlib.stats import words
from benchlib.stats.intervals import Groups, share_interval
from benchlib.stats.rows import Rows, codes, firsts, take

NO_MODEL = {  # the columns of a summary, where no decision is a model's
    "model_labelled": 0,
    **dict.fromkeys(("precision_audited", "precision_audited_low", "precision_audited_high"), nan),
    **dict.fromkeys(("audited_real", "wrongly_real", "audited_false", "wrongly_false"), 0),
}
COLUMNS = tuple(NO_MODEL)


def _effective_size(weights: Array) -> float:
    """Kish's: a decision on an issue that every repeat reports weighs more than a rare one."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def sample_share(weights: Array, truths: Array, rest: float = inf) -> tuple[float, float, float]:
    """The weighted share that is real, and its interval for `rest` further decisions."""
    share, size = float(np.average(truths, weights=weights)), _effective_size(weights)
    variance = ((weights * (truths - share)) ** 2).sum() / weights.sum() ** 2
    # Where the rarer answer has the heavier weights, the sample is worth less than that.
    excess = max(variance * size / (share * (1 - share)), 1) if 0 < truths.mean() < 1 else 1
    # Both the sample and the rest are off the true rate by chance.
    size = 1 / (1 / size + 1 / rest) / excess
    low, high = share_interval(np.array([share * size]), np.array([size]), Groups.one(1))
    return share, low.item(), high.item()


def _stratified(weights: Array, said: Array, truths: Array, strata: Array) -> Array:
    """The weight that is real, and how far its interval goes below and above that."""
    total, below, above = float(np.nansum(weights * truths)), [], []
    for own in (strata == stratum for stratum in np.unique(strata)):
        drawn, rest = own & ~np.isnan(truths), weights[own & np.isnan(truths)]
        if not len(rest):
            continue
        share, low, high = said[own][0], 0.0, 1.0  # with no sample, the model's word may be wrong
        if drawn.any():
            share, low, high = sample_share(weights[drawn], truths[drawn], _effective_size(rest))
        total += rest.sum() * share
        below.append(rest.sum() * (share - low))
        above.append(rest.sum() * (high - share))
    return np.array([total, hypot(*below), hypot(*above)])


def real_findings(weights: Array, said: Array, truths: Array, audits: Array) -> Array:
    """The weight of the decisions whose finding is real, and the ends of its 95% interval.

    Each array has an entry for each decision; `truths` is NaN outside the sample. Decisions that
    were made after a draw had no chance to be in it, so each of the `audits` stands apart.
    """
    total, *margins = _stratified(weights, said, truths, 2 * audits + said)
    _, *alone = _stratified(weights, said, truths, audits)
    # Stratifying adds no variance, but Wilson's intervals are wide for a small stratum.
    scale = min(sum(alone) / sum(margins), 1) if any(margins) else 1
    return np.array([total, total - scale * margins[0], total + scale * margins[1]])


def audited(rows: Rows) -> dict[str, float]:
    """The `COLUMNS` for one run. Labels, and decisions that only a person made, count as known."""
    real = rows["tp"] + rows["confirmed"]
    weight = real + rows["fp"]
    by_model = pd.notna(rows["prediction"]) & (weight > 0)
    if not by_model.any():
        return NO_MODEL
    own = take(rows, by_model)
    decision = codes(own["prediction"])
    own = take(own, firsts(decision))
    said = own["predicted"] == "real"
    truths = np.where(pd.isna(own["audited"]), nan, own["audited"] == "real")
    drawn, precision = ~np.isnan(truths), np.full(3, nan)
    if drawn.any():
        audits = own["audit"].astype(float)
        weights = np.bincount(decision, weight[by_model]).astype(float)
        found = real[~by_model].sum() + real_findings(weights, said * 1.0, truths, audits)
        if not any(judge.endswith("(model-labelled)") for judge in set(rows["judge"][by_model])):
            found = np.full(3, real.sum())  # a person has made them all, so nothing is estimated
        precision = np.clip(found / weight.sum(), 0, 1)
    counts = (drawn & said, said & (truths == 0), drawn & ~said, ~said & (truths == 1))
    values = len(said), *map(float, precision), *(int(x.sum()) for x in counts)
    return dict(zip(COLUMNS, values, strict=True))


class Change(NamedTuple):
    """The precision of two runs, as an audit has it."""

    before: float
    after: float
    least_drop: float  # the near end of the drop's 95% interval
    hidden: float  # how much of the drop the model's decisions do not show


def change(paired: Rows) -> Change | None:
    """None with no audit. A run that has no decision in the sample keeps its own precision."""
    sides = [take(paired, paired["side"] == side) for side in (0, 1)]
    ends = np.array([[own[name] for name in COLUMNS[1:4]] for own in map(audited, sides)])
    if np.isnan(ends).all():
        return None
    real = np.bincount(paired["side"], paired["tp"] + paired["confirmed"], 2).astype(float)
    plain = divide(real, real + np.bincount(paired["side"], paired["fp"], 2))
    (before, low, _), (after, _, high) = np.where(np.isnan(ends), plain[:, None], ends)
    drop = before - after
    least = drop - hypot(before - low, high - after)
    return Change(before, after, least, drop - (plain[0] - plain[1]))


def sentence(row: Any) -> str:
    """What to say beside the precision in a row of a summary, if that rests on a model."""
    rests = f"precision rests on {words.plural(row.model_labelled, 'model-labelled decision')}"
    if pd.isna(row.precision_audited):
        return f"{row.run}: {rests}, not audited; see `triage export --audit 100`."
    ends = words.interval(row.precision_audited_low, row.precision_audited_high)
    return (
        f"{row.run}: {rests}; audited, it is {words.rate(row.precision_audited)} ({ends}). "
        f"The judge was wrong on {row.wrongly_real} of {row.audited_real} that it called real, "
        f"and on {row.wrongly_false} of {row.audited_false} that it called false."
    )
