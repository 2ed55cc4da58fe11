"""The columns of a summary, each worked out for all groups of rows at once."""

from collections.abc import Sequence
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from benchlib.scoring.decided import POOL_FOUND, POOL_MISSED
from benchlib.scoring.metrics import COUNTS, Array, divide
from benchlib.stats import audit
from benchlib.stats.coverage import MIN_COVERAGE, covering, holding
from benchlib.stats.intervals import Groups, Units, share_interval
from benchlib.stats.rows import (
    Codes,
    Mask,
    Rows,
    answered,
    codes,
    counted,
    failed,
    firsts,
    per_pass,
    take,
)

BOUNDS = ("confirmed", "judged", "precision_min", "precision_max", "f1_min", "pool_recall")
PULL_REQUESTS = ("pull_requests", "new_findings", "untouched_findings", "quiet")
Columns = dict[str, Any]  # each with a value for each group


def uncleared(rows: Rows) -> Array:
    """Each row's share of a safe label that failures left with no verdict, and so in no count."""
    lost = failed(rows) & pd.notna(rows["label"]) & ~rows["vulnerable"]
    if not lost.any():
        return np.zeros(len(lost))
    labels = codes(rows["run"], rows["case"], rows["label"])
    unanswered = np.maximum(1 - np.bincount(labels, rows["tn"] + rows["fp"]), 0).round(9)
    return np.asarray(lost * (unanswered / np.maximum(np.bincount(labels, lost), 1))[labels])


def supposing(rows: Rows, real: Mask | bool) -> Rows:
    """The rows if these unjudged findings were real, and the other unjudged ones false."""
    right = rows["unjudged"] * real
    return rows | {
        "confirmed": rows["confirmed"] + right,
        "fp": rows["fp"] + rows["unjudged"] - right,
    }


def by_unit(rows: Rows, groups: Groups) -> Units:
    """For each class apart, where the profile averages over classes."""
    classes = codes(groups.of_row, np.where(rows["overall"] == "mean", rows["vuln_class"], nan))
    units = codes(classes, rows["unit"])
    counts = np.column_stack([np.bincount(units, x) for x in counted(rows)]).astype(float)
    of_classes = groups.among(firsts(classes))
    return Units(counts, Groups(classes[firsts(units)], len(of_classes.of_row)), of_classes)


def _distinct(numbers: Codes, groups: Groups, chosen: Mask) -> Codes:
    """How many numbers each group has in the chosen rows. No number is in two groups."""
    return groups.among(firsts(numbers)).sum(np.bincount(numbers, chosen) > 0).astype(int)


def _pair_accuracy(rows: Rows, groups: Groups) -> tuple[Array, Array, Array]:
    """The share of whole pairs in which every flaw is found and the fixed side is cleared."""
    paired = pd.notna(rows["pair"]) & pd.isna(rows["decision"])
    rows, groups = take(rows, paired), groups.among(paired)
    cases, attempts = codes(rows["case"]), codes(rows["case"], rows["repeat"])
    flawed = np.bincount(cases, rows["vulnerable"]) > 0
    labelled, right = pd.notna(rows["label"]), rows["tp"] + rows["tn"]
    # Beside a flaw that was found, a further finding does not undo the pair.
    spare = flawed[cases] & (~labelled | (rows["reason"] == "duplicate"))
    spoilt = np.bincount(attempts, (right == 0) & ~spare & (labelled | (rows["fp"] > 0))) > 0
    # Each right row of an attempt carries the weight of its repeat, so their mean is that weight.
    share = right / np.maximum(np.bincount(attempts, right > 0), 1)[attempts]
    solved = np.bincount(cases, share * ~spoilt[attempts])
    groups = groups.among(firsts(cases))
    pairs = codes(groups.of_row, rows["pair"][firsts(cases)])
    whole = (np.bincount(pairs, flawed) > 0) & (np.bincount(pairs, ~flawed) > 0)
    both = np.ones(len(whole))
    np.multiply.at(both, pairs, solved)
    both, groups = both[whole], groups.among(firsts(pairs)[whole])
    return groups.mean(both), *share_interval(both, np.ones(len(both)), groups)


def _rates(rows: Rows, groups: Groups, measures: Sequence[str]) -> Columns:
    units, triaged = by_unit(rows, groups), groups.any(pd.notna(rows["decision"]))
    # Triage alone gives no recall to join precision with, and clears nothing.
    no_recall = triaged & ~groups.any(rows["vulnerable"])
    no_fpr = triaged & ~groups.any(pd.notna(rows["label"]) & ~rows["vulnerable"])
    undefined = {"f1": no_recall, "f2": no_recall, "fpr": no_fpr, "youden": no_fpr}
    columns = {}
    for name in measures:
        found = _pair_accuracy(rows, groups) if name == "pair_accuracy" else units.estimate(name)
        for ending, values in zip(("", "_low", "_high"), found, strict=True):
            columns[name + ending] = np.where(undefined.get(name, False), nan, values)
    return columns


def _pool_recall(rows: Rows, groups: Groups) -> Array:
    """A flaw counts if any repeat has it. Averaged, confirming one that a tool has in only one
    repeat of three would lower that tool's score."""
    in_pool = (rows["reason"] == POOL_FOUND) | (rows["reason"] == POOL_MISSED)
    flaws = (in_pool | rows["vulnerable"]) & groups.any(in_pool)[groups.of_row]
    own = take(rows, flaws)
    flaw = codes(own["case"], own["label"], own["decision"])
    found = np.bincount(flaw, (own["reason"] == POOL_FOUND) | (own["outcome"] == "tp")) > 0
    return groups.among(flaws).among(firsts(flaw)).mean(found.astype(float))


def _bounds(rows: Rows, groups: Groups) -> Columns:
    """What is known of a run beyond the suite's own labels."""
    judged = groups.sum(rows["tp"] + rows["confirmed"] + rows["fp"] + rows["ignored"])
    worst, best = (by_unit(supposing(rows, real), groups) for real in (False, True))
    return {
        "confirmed": groups.sum(rows["confirmed"]),
        "judged": divide(judged, judged + groups.sum(rows["unjudged"])),
        "precision_min": worst.score("precision"),
        "precision_max": best.score("precision"),
        "f1_min": np.where(groups.any(rows["vulnerable"]), worst.score("f1"), nan),
        "pool_recall": _pool_recall(rows, groups),
    }


def _audited(rows: Rows, groups: Groups) -> Columns:
    columns = {name: np.full(groups.size, value) for name, value in audit.NO_MODEL.items()}
    for number in np.flatnonzero(groups.any(pd.notna(rows["prediction"]))):
        start, end = np.searchsorted(groups.of_row, [number, number + 1])
        for name, value in audit.audited(take(rows, np.arange(start, end))).items():
            columns[name][number] = value
    return columns


def _pull_requests(rows: Rows, groups: Groups) -> Columns:
    """Means over the pull requests. One that was never answered in full is not quiet."""
    chosen = pd.notna(rows["change"])
    rows, groups = take(rows, chosen), groups.among(chosen)
    cases, attempts = codes(rows["case"]), codes(rows["case"], rows["repeat"])
    new, untouched = (np.bincount(attempts, rows["change"] == x) for x in ("new", "untouched"))
    unread = np.bincount(attempts, (rows["change"] == "unread") | ~answered(rows)) > 0
    told = ~unread | (new > 0)
    groups = groups.among(firsts(cases))
    by_case = Groups(cases[firsts(attempts)][told], len(groups.of_row))
    quiet = by_case.mean((new[told] == 0).astype(float))
    answers = groups.any(~np.isnan(quiet))
    return {
        "pull_requests": np.bincount(groups.of_row, minlength=groups.size),
        "new_findings": groups.mean(by_case.mean(new[told].astype(float))),
        "untouched_findings": groups.mean(by_case.mean(untouched[told].astype(float))),
        "quiet": np.where(answers, groups.mean(np.nan_to_num(quiet)), nan),
    }


def _languages_left_out(rows: Rows, groups: Groups) -> list[str]:
    languages = codes(groups.of_row, rows["language"])
    covered = np.bincount(languages, covering(rows) | (rows["status"] == "unmapped")) > 0
    names: list[list[str]] = [[] for _ in range(groups.size)]
    for row in firsts(languages)[~covered]:
        names[groups.of_row[row]].append(rows["language"][row])
    return [", ".join(sorted(own)) for own in names]


def _coverage(rows: Rows, groups: Groups) -> Columns:
    """These alone go by the rows of cases that were not attempted, too."""
    cases, attempted, unmapped = rows["case"], rows["attempts"] > 0, rows["status"] == "unmapped"
    held = _distinct(cases, groups, holding(rows))
    due = _distinct(cases, groups, holding(rows) | rows["missing"])
    stopped = groups.any(rows["stopped_early"])
    units = _distinct(codes(groups.of_row, rows["unit"]), groups, attempted)
    return {
        "cases": _distinct(cases, groups, attempted),
        "coverage": divide(held, _distinct(cases, groups, ~unmapped)),
        "missing": due - held,
        "own_coverage": divide(held, due),
        "incomplete": stopped | (divide(held, due) < MIN_COVERAGE - 1e-9),
        "sample": units * groups.any(rows["sample"]),
        "stopped_early": stopped,
        "languages_left_out": _languages_left_out(rows, groups),
        "unmapped": groups.sum(unmapped).astype(int),
    }


def _effort(rows: Rows, groups: Groups) -> Columns:
    columns = {}
    for name, column in (("completion", "completed"), ("first_try", "first_try")):
        columns[name] = divide(groups.sum(rows[column]), groups.sum(rows["attempts"])).round(9)
    # Every attempt is paid for, failed ones too, so this counts true positives over all repeats.
    for spent in ("cost", "seconds"):
        known = ~np.isnan(rows[spent])
        total = np.where(groups.any(known), groups.sum(np.nan_to_num(rows[spent])), nan).round(9)
        columns[spent] = total
        columns[f"{spent}_per_tp"] = divide(total, groups.sum(known & (rows["outcome"] == "tp")))
        columns[f"{spent}_per_case"] = divide(total, groups.sum(known * rows["attempts"]))
    return columns


def scores(rows: Rows, groups: Groups, measures: Sequence[str], whole_runs: bool) -> Columns:
    """The rows come in the order of their groups, each of which is of one run."""
    # A case that is in two groups is taken for two cases.
    rows = rows | {"case": codes(groups.of_row, rows["case"])}
    columns = _coverage(rows, groups)
    attempted = rows["attempts"] > 0
    rows, groups = take(rows, attempted), groups.among(attempted)
    sums = {name: rows[name] for name in (*COUNTS, "unjudged")}
    sums["tp"] = rows["tp"] + rows["confirmed"]
    sums["extra"] = per_pass(rows) * rows["extra"]
    sums["uncleared"] = uncleared(rows)
    columns |= {name: groups.sum(values).round(9) for name, values in sums.items()}
    columns["partial"] = groups.any((rows["status"] != "ok") | (whole_runs & rows["partial"]))
    for part in (_bounds, _audited, _pull_requests, _effort):
        columns |= part(rows, groups)
    return columns | _rates(rows, groups, measures)
