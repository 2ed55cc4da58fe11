"""Verdicts as plain columns, and two runs' verdicts lined up case by case.

A comparison takes dozens of small subsets, and pandas would spend longer on each than the
statistics do.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchlib.errors import InputError, NoRuns, unknown
from benchlib.model import UNKNOWN_SOURCE
from benchlib.scoring.metrics import COUNTS, RATES, Array, mean_rate

Rows = dict[str, NDArray[Any]]
Mask = NDArray[np.bool_]
Codes = NDArray[np.intp]
_COLUMNS = (
    *("case", "unit", "language", "label", "vulnerable", "vuln_class", "label_digest"),
    *("source_digest", "repeat", "status", "outcome", "reason", "finding", "attempts"),
    *("completed", "first_try", "missing", "project", "pair", "overall", *COUNTS),
    *("run", "cost", "seconds", "signature", "unjudged", "confirmed", "ignored"),
    *("judge", "prediction", "predicted", "audit", "audited"),
    *("decision", "issue", "path", "line", "extra", "unread", "change"),
)
_FLAGS = (
    *("vulnerable", "missing", "project", "partial", "sample", "stopped_early", "deterministic"),
)


def refuse_doubles(verdicts: pd.DataFrame, *keys: str) -> None:
    """An attempt's rows add up to one attempt. More, and some would be counted twice."""
    same = ["run", "case", "repeat", *keys]
    attempts = verdicts.groupby(same, observed=True, sort=False)["attempts"].sum()
    if attempts.max() > 1 + 1e-6:
        run, case, *_ = attempts.idxmax()
        raise InputError(f"{run}: the verdicts hold {case} more than once; drop the copies")


def refuse_mixed_rules(verdicts: pd.DataFrame) -> None:
    if verdicts["rules"].nunique() > 1:
        raise InputError("these runs were scored under different rules; score all in one call")


def is_labelled(verdicts: pd.DataFrame) -> bool:
    """Whether anything is known about these cases, from the suite or from triage."""
    return any(verdicts[name].notna().any() for name in ("label", "outcome", "decision"))


def need_labels(verdicts: pd.DataFrame) -> None:
    """Zeros and undefined rates would read as a result."""
    if len(verdicts) and not is_labelled(verdicts):
        raise NoRuns(
            "these cases have no labels, and scores need them; use `compare` or the "
            "Findings notebook, or make labels with `triage`"
        )


def triaged_without_safe_labels(rows: Rows) -> bool:
    """Triage gives false alarms but clears nothing, so by it alone `fpr` could only be 1."""
    triaged = pd.notna(rows["decision"]).any()
    return bool(triaged and not (pd.notna(rows["label"]) & ~rows["vulnerable"]).any())


def measurable(rows: Rows, metric: str) -> bool:
    """With no flaw among the labels or in triage, the metric would be 0 whatever the runs did."""
    if metric in ("fpr", "youden") and triaged_without_safe_labels(rows):
        return False
    triaged = metric == "precision" and (rows["unjudged"].any() or pd.notna(rows["decision"]).any())
    return bool(metric == "fpr" or rows["vulnerable"].any() or triaged)


def for_triage(metric: str, verdicts: pd.DataFrame) -> str:
    """Where all that is known comes from triage there is no recall, and so no F score."""
    if metric not in ("f1", "f2") or verdicts["vulnerable"].any():
        return metric
    return "precision" if verdicts["decision"].notna().any() else metric


def choose_metric(metric: str) -> str:
    if (name := str(metric).lower()) not in RATES:
        raise unknown("metric", metric, RATES)
    return name


def take(rows: Rows, which: NDArray[Any]) -> Rows:
    if which.dtype == bool:  # or each column would search the mask anew
        which = np.flatnonzero(which)
    is_span = len(which) and which[0] >= 0 and (which[1:] - which[:-1] == 1).all()
    chosen = slice(int(which[0]), int(which[-1]) + 1) if is_span else which  # a slice is no copy
    return {name: column[chosen] for name, column in rows.items()}


def as_rows(verdicts: pd.DataFrame) -> Rows:
    """Here `tp` is of the suite's own labels alone, without what is `confirmed`."""
    if lacking := {*_COLUMNS, *_FLAGS}.difference(verdicts.columns):
        raise InputError(f"the verdicts have no column `{min(lacking)}`; score the runs again")
    rows = {name: np.asarray(verdicts[name]) for name in _COLUMNS}
    rows["tp"] = rows["tp"] - rows["confirmed"]
    rows |= {name: np.asarray(verdicts[name]) for name in ("cause", "steps") if name in verdicts}
    return rows | {name: verdicts[name].to_numpy(bool, na_value=False) for name in _FLAGS}


def by_run(verdicts: pd.DataFrame) -> dict[str, Rows]:
    refuse_doubles(verdicts)
    return split_runs(as_rows(verdicts))


def split_runs(rows: Rows) -> dict[str, Rows]:
    runs, names = pd.factorize(rows["run"])
    positions = np.split(np.argsort(runs, kind="stable"), np.bincount(runs).cumsum()[:-1])
    return {name: take(rows, own) for name, own in zip(names, positions, strict=False)}


def codes(*columns: NDArray[Any]) -> Codes:
    """Numbers from 0, equal for the rows that agree in every column."""
    joint: Codes = pd.factorize(columns[0])[0]
    if (joint < 0).any():  # a missing value gets a number too
        joint = pd.factorize(joint)[0]
    for column in columns[1:]:
        own, values = pd.factorize(column)
        joint = pd.factorize(joint * (len(values) + 1) + own + 1)[0]
    return joint


def firsts(numbers: Codes) -> Codes:
    """The first row that has each number."""
    return np.unique(numbers, return_index=True)[1]


def failed(rows: Rows) -> Mask:
    """Rows that stand in for an answer that the tool did not give."""
    return np.asarray((rows["reason"] == "tool error") | (rows["reason"] == "not attempted"))


def answered(rows: Rows) -> Mask:
    """Rows that hold the tool's own answer, not what stands in for a failure."""
    ended = (rows["status"] == "ok") | (rows["status"] == "partial")
    return np.asarray(ended & ~failed(rows))


def failures_as_wrong(rows: Rows, which: Mask) -> Rows:
    """The chosen rows, counted as if each failed attempt had given the wrong answer.

    A score leaves out a failed repeat and an unanswered safe case, so a tool can raise its score by
    failing where it would have been wrong. These counts cannot be raised in that way.
    """
    cases = codes(rows["case"], rows["side"])
    attempts = np.bincount(cases, rows["attempts"])[cases]
    hits = outcomes(rows)
    hits["fp"] |= failed(rows) & pd.notna(rows["label"]) & ~rows["vulnerable"]
    return rows | {name: np.where(which, hit / attempts, rows[name]) for name, hit in hits.items()}


def per_pass(rows: Rows) -> Array:
    """For each row of a run, 1 over the number of attempts at its case."""
    attempts = codes(rows["case"], rows["repeat"])
    cases = codes(rows["case"])
    repeats = np.bincount(cases[firsts(attempts)])
    return np.asarray(1 / repeats[cases])


def outcomes(rows: Rows) -> dict[str, Mask]:
    """Which rows add to each count in their own attempt. A failed attempt misses its flaws."""
    hits = {count: rows["outcome"] == count for count in COUNTS}
    hits["confirmed"] = rows["reason"] == "confirmed"
    hits["tp"] &= ~hits["confirmed"]
    hits["fn"] |= failed(rows) & rows["vulnerable"]
    return hits


def pooled(runs: Sequence[Rows]) -> Rows:
    """Several runs as one, with each case's counts averaged over the runs that hold it."""
    rows = {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}
    rows = take(rows, (rows["attempts"] > 0) & ~rows["missing"])
    cases = codes(rows["case"])
    first_of_run = firsts(codes(cases, rows["run"]))
    holders = np.bincount(cases[first_of_run])[cases]
    return rows | {count: rows[count] / holders for count in (*COUNTS, "confirmed", "unjudged")}


def versions_of(rows: Rows) -> Codes:
    """Two numbers for each row: for its case's source, and for its labels. -1 is not known."""
    source = np.where(rows["source_digest"] == UNKNOWN_SOURCE, np.nan, rows["source_digest"])
    return np.array([pd.factorize(digests)[0] for digests in (source, rows["label_digest"])])


def changed(versions: Codes, others: Codes) -> Mask:
    """Answers to a case can be compared unless its source or its labels are known to differ."""
    return np.asarray((versions != others) & (versions >= 0) & (others >= 0))


def pair_up(a: Rows, b: Rows, keep_missing: bool = False) -> tuple[Rows, dict[str, str]]:
    """Both runs' rows on the cases that they share unchanged, and why each other was left out.

    The column `side` is 0 for the baseline and 1 for the candidate.
    """
    rows = {name: np.concatenate([a[name], b[name]]) for name in a}
    side = rows["side"] = np.repeat([0, 1], [len(a["case"]), len(b["case"])])
    case, names = pd.factorize(rows["case"], use_na_sentinel=False)
    attempted = rows["attempts"] > 0
    # A call that a cap prevented says nothing about the tool.
    made = attempted & (keep_missing | ~rows["missing"])
    planned, held = np.zeros((2, 2, len(names)), bool)  # each is sides x cases
    planned[side[attempted], case[attempted]] = True
    held[side[made], case[made]] = True
    versions = np.full((2, 2, len(names)), -1)
    versions[:, side[made], case[made]] = versions_of(rows)[:, made]
    other_source, other_labels = changed(versions[:, 0], versions[:, 1])
    gaps = {  # the first that holds is told
        "source changed": other_source | (np.bincount(case, rows["status"] == "stale") > 0),
        "label changed": other_labels,
        "never attempted": planned.all(0) & ~held.all(0),
        "only in the baseline": held[0] & ~held[1],
        "only in the candidate": held[1] & ~held[0],
    }
    why = np.select(list(gaps.values()), list(gaps), "")
    left_out = dict(zip(names[why != ""], why[why != ""].tolist(), strict=True))
    rows = take(rows, made & (why == "")[case])
    # The baseline's units hold for both, should the suite have been regrouped between scorings.
    cases = codes(rows["case"])
    rows["unit"] = codes(rows["unit"][firsts(cases)])[cases]
    return rows, dict(sorted(left_out.items()))


def _sums(rows: Rows, values: list[Array], classes: Codes) -> tuple[Array, Array]:
    units = codes(rows["unit"])
    shape = (2, units.max(initial=-1) + 1, classes.max(initial=0) + 1)
    cells = (rows["side"] * shape[1] + units) * shape[2] + classes
    sums = [np.bincount(cells, column, int(np.prod(shape))) for column in values]
    a, b = np.stack(sums, -1).astype(float).reshape(*shape, len(values))
    return a, b


def classes_of(rows: Rows) -> Codes:
    """All rows are of one class, unless the profile averages over classes."""
    if "mean" in rows["overall"][:1]:
        return np.asarray(pd.factorize(rows["vuln_class"], sort=True, use_na_sentinel=False)[0])
    return np.zeros(len(rows["case"]), np.intp)


def counted(rows: Rows) -> list[Array]:
    """The columns that rates are made of."""
    names = (*COUNTS, "confirmed") if rows["confirmed"].any() else COUNTS
    return [rows[name] for name in names]


def total(rows: Rows, metric: str) -> float:
    classes = classes_of(rows)
    sums = [np.bincount(classes, count, 1) for count in counted(rows)]
    return float(mean_rate(metric, np.stack(sums, -1)))


def counts(rows: Rows) -> tuple[Array, Array]:
    """Each side's units x classes x counts."""
    return _sums(rows, counted(rows), classes_of(rows))


def completions(rows: Rows, column: str = "completed") -> tuple[Array, Array]:
    """Counts whose recall is the completion. Each case weighs one, so that runs with different
    numbers of repeats can be swapped."""
    cases = codes(rows["case"], rows["side"])
    planned = np.bincount(cases, rows["attempts"])[cases]
    done, undone = rows[column] / planned, (rows["attempts"] - rows[column]) / planned
    return _sums(rows, [done, done * 0, undone, done * 0], cases * 0)
