"""What a change rests on: slices, flipped labels, failed attempts and unjudged findings."""

from math import isnan, nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchlib.scoring.metrics import Array
from benchlib.stats.checks import Check
from benchlib.stats.paired import ALPHA, FEWEST_UNITS, Test, paired_test, verdict_of
from benchlib.stats.rows import (
    Mask,
    Rows,
    answered,
    codes,
    counts,
    failures_as_wrong,
    firsts,
    take,
    total,
)
from benchlib.stats.scores import supposing
from benchlib.stats.significance import holm, shuffle_test


def both_answered(rows: Rows) -> Mask:
    """Rows of the labels that both runs answered at least once; for a stray finding, its case."""
    heard = answered(rows)

    def both(groups: Any) -> Mask:
        old, new = (np.bincount(groups, heard & (rows["side"] == side)) > 0 for side in (0, 1))
        return np.asarray((old & new)[groups])

    cases = codes(rows["case"])
    return np.where(pd.isna(rows["label"]), both(cases), both(codes(cases, rows["label"])))


def _right(rows: Rows, labels: Any, side: int) -> Array:
    """For each label, the share of its repeats that one run got right."""
    return np.asarray(np.bincount(labels, (rows["tp"] + rows["tn"]) * (rows["side"] == side)))


def from_detection(rows: Rows, metric: str) -> float:
    """The difference that is left when no failure can have caused it.

    A label that either run never answered keeps the baseline's result. So does a gain that would
    be gone if the candidate's failed repeats had been wrong answers.
    """
    labels, baseline = codes(rows["case"], rows["label"]), rows["side"] == 0
    new = _right(rows, labels, 1)
    sure = np.maximum(
        _right(rows, labels, 0), _right(failures_as_wrong(rows, ~baseline), labels, 1)
    )
    doubtful = np.where(new > sure, 1 - sure / np.maximum(new, 1e-9), 0)[labels] * ~baseline
    tp, tn = rows["tp"] * doubtful, rows["tn"] * doubtful
    moved = {"tp": -tp, "fn": tp, "tn": -tn, "fp": tn}
    rows = rows | {count: rows[count] + change for count, change in moved.items()}
    kept = baseline != both_answered(rows)
    return round(total(take(rows, kept), metric) - total(take(rows, baseline), metric), 12) + 0.0


def flips(rows: Rows) -> pd.DataFrame:
    """Labels that the runs got right in different shares of their repeats, the worst first."""
    rows = take(rows, pd.notna(rows["label"]))
    labels, sides = codes(rows["case"], rows["label"]), rows["side"]
    first = firsts(labels)
    old, new = (_right(rows, labels, side).round(9) for side in (0, 1))
    # Runs scored under different filters may not both have every label of a project.
    shared = (np.bincount(labels, sides) > 0) & (np.bincount(labels, 1 - sides) > 0)
    flipped = np.flatnonzero((old != new) & shared)
    about = ("case", "label", "language", "vuln_class", "vulnerable")
    table = {name: rows[name][first[flipped]] for name in about}
    table |= {"baseline": old[flipped], "candidate": new[flipped]}
    for side, name in enumerate(("baseline", "candidate")):
        own = np.isin(labels, flipped) & (sides == side)
        for column in ("reason", "finding"):
            said: dict[int, dict[str, None]] = {label: {} for label in flipped.tolist()}
            for label, text in zip(labels[own].tolist(), rows[column][own], strict=True):
                if text and isinstance(text, str):
                    said[label][text] = None
            table[f"{name}_{column}"] = np.array(["; ".join(x) for x in said.values()], object)
    table["change"] = (new - old)[flipped].round(9)
    return pd.DataFrame(table).sort_values(["change", "case", "label"], ignore_index=True)


def is_better(check: Check) -> bool:
    """Whether a gain is significant even if each of the candidate's failures is a wrong answer."""
    values, units, new = check.to_shuffle(check.measure)
    failed = np.isnan(check.evidence.where_answered(check.measure.shuffled)[check.items])
    # The worst that any answer to a case did stands for a failure on it.
    worst = np.where(np.isnan(values), np.inf, values).min(1, keepdims=True)
    values = np.where(failed & new & np.isfinite(values), worst, values)
    values = np.where(new, values, check.measure.values[check.items])  # as the baseline is scored
    return shuffle_test(-values, units, new) < ALPHA / 2


def slice_table(
    rows: Rows, checks: list[Check], failed: list[Check], metric: str, seed: int
) -> pd.DataFrame:
    """The metric in each language and class. One has `regressed` only if it fails the gate."""
    found, worse = [], {check.group for check in failed}
    own = [check for check in checks if check.group and check.kind == metric]
    for check in own:
        kind, _, group = check.group.partition(" ")
        part = take(rows, rows["vuln_class" if kind == "class" else kind] == group)
        test = paired_test(*counts(part), metric, seed, resamples=2000)
        # Resampling a few units, or ones that all changed alike, gives far too narrow an interval.
        if test.units < FEWEST_UNITS or test.low == test.high:
            test = test._replace(low=nan, high=nan)
        p_value = check.two_sided()
        found.append((kind, group, *test._replace(p_value=p_value)))
    table = pd.DataFrame(found, columns=["slice", "group", *Test._fields])
    table = table.astype(dict.fromkeys(Test._fields, float) | {"units": int})
    table["p_holm"] = holm(list(table["p_value"].where(table["units"] >= FEWEST_UNITS)))
    verdicts = []
    for check, p_holm in zip(own, table["p_holm"], strict=True):
        if check.group in worse:
            verdicts.append("regressed")
        elif p_holm < ALPHA and check.drop < 0 and is_better(check):
            verdicts.append("improved")
        else:
            verdicts.append("inconclusive")
    table = table.assign(verdict=verdicts)[table["units"] > 0]
    # Those with a verdict come first, then the largest changes.
    size = table["difference"].abs().where(table["verdict"] == "inconclusive", np.inf)
    return table.loc[size.sort_values(ascending=False, kind="stable").index].reset_index(drop=True)


class Doubt(NamedTuple):
    """What a comparison lacks."""

    decisions: int = 0  # the unjudged issues of both runs
    differing: int = 0  # those that one run reports more often than the other
    low: float = nan  # the difference, if they were decided against the candidate
    high: float = nan  # and for it
    could_overturn: bool = False


def doubt(rows: Rows, test: Test, metric: str, margin: float, seed: int) -> Doubt:
    """Runs the test again on the most one-sided decisions. An issue has one for both runs."""
    waiting = rows["unjudged"] > 0
    if not waiting.any() or metric == "recall":
        return Doubt()
    issues, sides = codes(rows["case"], rows["issue"]), [rows["side"] == side for side in (0, 1)]
    old, new = (np.bincount(issues, rows["unjudged"] * side) for side in sides)
    reported = rows["tp"] + rows["confirmed"] + rows["fp"] + rows["unjudged"]
    # A real issue helps the run in which it is the larger share of all findings.
    before, after = (max(reported[side].sum(), 1e-9) for side in sides)
    helps = (new / after > old / before)[issues]
    tests = [
        paired_test(*counts(supposing(rows, real)), metric, seed, resamples=2000)
        for real in (helps, ~helps, True, False)
    ]
    differences = [x.difference for x in (test, *tests) if not isnan(x.difference)] or [nan]
    low, high, verdict = min(differences), max(differences), verdict_of(test, margin, metric)
    overturned = any(verdict_of(other, margin, metric) != verdict for other in tests)
    either_way = verdict == "inconclusive" and low < -1e-9 and high > 1e-9
    differing = int((np.abs(new - old) > 1e-9).sum())
    return Doubt(len(pd.unique(issues[waiting])), differing, low, high, overturned or either_way)
