"""Verdicts to scores."""

import warnings
from collections.abc import Iterator, Sequence
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from benchlib import taxonomy
from benchlib.errors import InputError, InputWarning, unknown
from benchlib.files.schema import key_name
from benchlib.model import Run, Suite
from benchlib.readers.runs import RunsLike, as_runs
from benchlib.scoring import score
from benchlib.scoring.decided import POOL_FOUND, POOL_MISSED
from benchlib.scoring.metrics import COUNTS, RATES, Array, divide
from benchlib.stats import audit
from benchlib.stats.coverage import MIN_COVERAGE, coverage_of, languages_of
from benchlib.stats.intervals import estimate, share_interval
from benchlib.stats.rows import (
    Mask,
    Rows,
    answered,
    as_rows,
    by_run,
    classes_of,
    codes,
    counted,
    failed,
    per_pass,
    refuse_doubles,
    take,
    total,
    triaged_without_safe_labels,
)
from benchlib.suites.load import SuiteLike, as_suite

GROUPS = ("language", "vuln_class", "tag", "tier", "difficulty", "proof", "provenance", "case")
_SPELLINGS = {"class": "vuln_class", "tags": "tag", "equivalence_tier": "tier", "lang": "language"}
_MEASURES = (*RATES, "pair_accuracy")
_SHARES = ["repeats", "flip_rate", "found_in_all", "found_in_any"]
_BOUNDS = ("confirmed", "judged", "precision_min", "precision_max", "f1_min", "pool_recall")
_PULL_REQUESTS = ("pull_requests", "new_findings", "untouched_findings", "quiet")
COLUMNS = (
    *("run", "group", *COUNTS, *_MEASURES, "coverage", "completion", "partial", "cases"),
    *("missing", "own_coverage", "incomplete", "languages_left_out", "first_try", "uncleared"),
    *("unjudged", "extra", "unmapped", "cost_per_tp", "seconds_per_tp"),
    *("cost", "seconds", "cost_per_case", "seconds_per_case"),
    *(f"{name}_{end}" for name in _MEASURES for end in ("low", "high")),
    *_BOUNDS,
    *audit.COLUMNS,
    *_PULL_REQUESTS,
    *("sample", "stopped_early", "signature"),
)


def in_scope(verdicts: pd.DataFrame) -> pd.DataFrame:
    return verdicts[verdicts["attempts"] > 0]


def counts_by_class(rows: Rows) -> list[Array]:
    """Counts by independent unit: for each class if the profile averages them, else pooled."""
    classes = classes_of(rows)
    parts: list[Any] = []
    for chosen in (classes == number for number in np.unique(classes)):
        units = codes(rows["unit"][chosen])
        parts.append(np.column_stack([np.bincount(units, x[chosen]) for x in counted(rows)]))
    return parts


def _pair_accuracy(rows: Rows) -> tuple[float, float, float]:
    """The share of whole pairs in which every flaw is found and the fixed side is cleared."""
    if not len(rows["case"]):
        return nan, nan, nan
    cases, attempts = codes(rows["case"]), codes(rows["case"], rows["repeat"])
    flawed = np.bincount(cases, rows["vulnerable"]) > 0
    labelled, right = pd.notna(rows["label"]), rows["tp"] + rows["tn"]
    # Beside a flaw that was found, a further finding does not undo the pair.
    spare = flawed[cases] & (~labelled | (rows["reason"] == "duplicate"))
    spoilt = np.bincount(attempts, (right == 0) & ~spare & (labelled | (rows["fp"] > 0))) > 0
    # Each right row of an attempt carries the weight of its repeat, so their mean is that weight.
    share = right / np.maximum(np.bincount(attempts, right > 0), 1)[attempts]
    solved = np.bincount(cases, share * ~spoilt[attempts])
    pairs = codes(rows["pair"][np.unique(cases, return_index=True)[1]])
    whole = (np.bincount(pairs, flawed) > 0) & (np.bincount(pairs, ~flawed) > 0)
    both = np.ones(len(whole))
    np.multiply.at(both, pairs, solved)
    both = both[whole]
    return float(both.mean()) if whole.any() else nan, *share_interval(both, np.ones(len(both)))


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


def _pool_recall(rows: Rows) -> float:
    """A flaw counts if any repeat has it. Averaged, confirming one that a tool has in only one
    repeat of three would lower that tool's score."""
    in_pool = (rows["reason"] == POOL_FOUND) | (rows["reason"] == POOL_MISSED)
    if not in_pool.any():
        return nan
    flaws = in_pool | rows["vulnerable"]
    which = codes(*(rows[name][flaws] for name in ("case", "label", "decision")))
    found = (rows["reason"] == POOL_FOUND) | (rows["outcome"] == "tp")
    return float((np.bincount(which, found[flaws]) > 0).mean())


def _bounds(rows: Rows) -> dict[str, float]:
    """What is known of one run beyond the suite's own labels."""
    judged = (rows["tp"] + rows["confirmed"] + rows["fp"] + rows["ignored"]).sum()
    worst = supposing(rows, False)
    least = total(worst, "precision")
    values = (
        rows["confirmed"].sum(),
        divide(judged, judged + rows["unjudged"].sum()),
        least,
        total(supposing(rows, True), "precision") if rows["unjudged"].any() else least,
        total(worst, "f1") if rows["vulnerable"].any() else nan,
        _pool_recall(rows),
    )
    return dict(zip(_BOUNDS, map(float, values), strict=True))


def _pull_requests(rows: Rows) -> dict[str, float]:
    """Means over the pull requests. One that was never answered in full is not quiet."""
    if not (chosen := pd.notna(rows["change"])).any():
        return dict.fromkeys(_PULL_REQUESTS, nan) | {"pull_requests": 0}
    rows = take(rows, chosen)
    table = pd.DataFrame({name: rows["change"] == name for name in ("new", "untouched", "unread")})
    table["unread"] |= ~answered(rows)
    attempts = table.groupby([rows["case"], rows["repeat"]]).sum()
    told = attempts[(attempts["unread"] == 0) | (attempts["new"] > 0)]
    cases = told.assign(quiet=told["new"] == 0).groupby(level=0).mean()
    total = len(set(rows["case"]))
    quiet = cases["quiet"].sum() / total if len(cases) else nan
    values = total, cases["new"].mean(), cases["untouched"].mean(), quiet
    return dict(zip(_PULL_REQUESTS, values, strict=True))


def _scores(everything: Rows, measures: Sequence[str], whole_run: bool) -> dict[str, Any]:
    rows = take(everything, everything["attempts"] > 0)
    row: dict[str, Any] = {x: round(float(rows[x].sum()), 9) for x in (*COUNTS, "unjudged")}
    row |= _bounds(rows)
    row["extra"] = round(float(per_pass(rows) @ rows["extra"]), 9) if rows["extra"].any() else 0.0
    row["tp"] = round(row["tp"] + row["confirmed"], 9)
    row |= audit.audited(rows)
    row |= _pull_requests(rows)
    classes, decided = counts_by_class(rows), pd.notna(rows["decision"])
    for name in measures:
        if name == "pair_accuracy":
            measured = _pair_accuracy(take(rows, pd.notna(rows["pair"]) & ~decided))
        elif name in ("f1", "f2") and decided.any() and not rows["vulnerable"].any():
            measured = nan, nan, nan  # there is no recall to join precision with
        elif name in ("fpr", "youden") and triaged_without_safe_labels(rows):
            measured = nan, nan, nan
        else:
            measured = estimate(name, classes)
        row[name], row[f"{name}_low"], row[f"{name}_high"] = measured
    mapped, held = everything["status"] != "unmapped", coverage_of(everything)
    others = set(everything["language"][mapped]) - languages_of(everything)
    row |= {
        "cases": len(set(rows["case"])),
        "coverage": len(held.held) / (len(set(everything["case"][mapped])) or nan),
        "missing": len(held.missing),
        "own_coverage": held.share,
        "incomplete": held.stopped or held.share < MIN_COVERAGE - 1e-9,
        "sample": len(set(rows["unit"])) if everything["sample"].any() else 0,
        "stopped_early": held.stopped,
        "languages_left_out": ", ".join(sorted(others)),
        "uncleared": round(float(uncleared(rows).sum()), 9),
        "partial": bool((rows["status"] != "ok").any() or (whole_run and rows["partial"].any())),
        "unmapped": int((~mapped).sum()),
        "signature": everything["signature"][0],
    }
    for name, column in (("completion", "completed"), ("first_try", "first_try")):
        row[name] = round(float(divide(rows[column].sum(), rows["attempts"].sum())), 9)
    # Every attempt is paid for, failed ones too, so this counts true positives over all repeats.
    for spent in ("cost", "seconds"):
        known = ~np.isnan(rows[spent])
        found = (rows["outcome"][known] == "tp").sum()
        row[spent] = round(float(rows[spent][known].sum()), 9) if known.any() else nan
        row[f"{spent}_per_tp"] = float(divide(row[spent], found))
        row[f"{spent}_per_case"] = float(divide(row[spent], rows["attempts"][known].sum()))
    return row


def _key(name: str, verdicts: pd.DataFrame) -> str:
    if name == "tags" or name not in verdicts:
        name = _SPELLINGS.get(key_name(name), key_name(name))
    if name not in GROUPS and name not in verdicts:
        raise unknown("group", name, (*GROUPS, "class", "confidence"))
    if name in COLUMNS and name not in ("run", "group"):
        raise InputError(f"{name} is a column of the summary too; copy it under another name")
    return name


def _groups(verdicts: pd.DataFrame, keys: list[str]) -> Iterator[tuple[list[Any], Any]]:
    """Each run's values of the keys, and the positions of their rows."""
    table = verdicts.reset_index(drop=True)
    if keys:
        table = table[table["case"].notna()]
    if "tag" in keys and "tag" not in table:
        if table["tags"].map(type).eq(str).any():
            raise InputError("the `tags` column holds text, as after CSV; make each value a tuple")
        table = table.assign(tag=table["tags"].map(lambda tags: sorted(set(tags)))).explode("tag")
    columns = [pd.factorize(table["run"])[0], *(table[key] for key in keys)]
    for (_, *values), part in table["run"].groupby(columns, dropna=False, observed=True):
        yield values, part.index.to_numpy()


def summarize(
    verdicts: pd.DataFrame,
    by: str | Sequence[str] | None = None,
    measures: Sequence[str] = _MEASURES,
) -> pd.DataFrame:
    """Counts, rates and 95% intervals (`f1_low`, `f1_high`...): a row for each run and group.

    Args:
        verdicts: What `score` gave, or any of its rows. Each of two repeats carries half of a
            count, so the rows of one repeat give that repeat's rates, but half its counts.
        by: Columns to group by, such as `language`, `vuln_class`, `difficulty`, `tag` or one that
            you added. Each is a column of the result, and `group` joins them.
        measures: The rates to work out; by default all.

    >>> verdicts = bl.score("corpus", "fixtures/runs/claude-terse.jsonl")
    >>> table = bl.summarize(verdicts, by=["language", "difficulty"])
    >>> table.columns[:4].tolist()
    ['run', 'group', 'language', 'difficulty']
    """
    names = [by] if isinstance(by, str) else by or ()
    keys = [key for key in dict.fromkeys(_key(x, verdicts) for x in names if x) if key != "run"]
    measures = [measures] if isinstance(measures, str) else measures
    if wrong := set(measures) - set(_MEASURES):
        raise unknown("measure", min(wrong), _MEASURES)
    scorings = verdicts[["run", "signature"]].drop_duplicates()["run"]
    for run in scorings[scorings.duplicated()]:
        raise InputError(f"{run}: its verdicts come from several scorings; summarize each alone")
    refuse_doubles(verdicts, *(key for key in keys if key in verdicts))
    everything, table = as_rows(verdicts), []
    for values, positions in _groups(verdicts, keys):
        rows = take(everything, positions)
        if not keys or rows["attempts"].any():
            told = ["(none)" if pd.isna(value) else value for value in values]
            group = " / ".join(map(str, told)) if len(keys) > 1 else next(iter(told), None)
            row = dict(zip(keys, values, strict=True)) | {"run": rows["run"][0], "group": group}
            table.append(row | _scores(rows, measures, whole_run=not keys))
    unasked = tuple(set(_MEASURES) - set(measures))
    columns = ["run", "group", *keys, *(x for x in COLUMNS if not x.startswith(unasked))]
    summary = pd.DataFrame(table, columns=[*dict.fromkeys(columns)])
    if summary.empty:  # with no value to go by, pandas would make every column `object`
        numbers = summary.columns.difference(["run", "group", *keys, "signature"])
        summary = summary.astype(dict.fromkeys(numbers, float))
    return summary


def by_confidence(suite: SuiteLike, runs: RunsLike, **options: Any) -> pd.DataFrame:
    """`summarize` for each confidence level (in `group`), counting findings at or above it.

    Args:
        suite, runs, options: As for `score`. Runs that state no confidence are left out.

    >>> bl.by_confidence("corpus", "fixtures/runs/claude-terse.jsonl").group.tolist()
    ['low', 'medium', 'high']
    """
    suite, runs = as_suite(suite), as_runs(runs)
    stating = [r for r in runs if any(f.confidence for a in r.attempts for f in a.parsed.items)]
    options.pop("min_confidence", None)
    tables = [
        summarize(score(suite, stating, min_confidence=level, **options)).assign(group=level)
        for level in (taxonomy.CONFIDENCES if stating else ())
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)


def score_table(
    suite: Suite, runs: Sequence[Run], by: str | None = None, **options: Any
) -> pd.DataFrame:
    """Each run's overall row, then its groups. Class mode groups by class unless told otherwise."""
    verdicts = score(suite, runs, **options)
    table = summarize(verdicts)
    by = by or ("vuln_class" if verdicts["mode"].iloc[0] == "class" else None)
    if by:
        if key_name(by) != "confidence":
            groups = summarize(verdicts, by.split(","))[list(COLUMNS)]
        elif (groups := by_confidence(suite, runs, **options)).empty:
            warnings.warn("no finding states a confidence", InputWarning, stacklevel=2)
        table = pd.concat([table, groups], ignore_index=True) if len(groups) else table
    order = {run.name: place for place, run in enumerate(runs)}
    return table.sort_values("run", key=lambda names: names.map(order), kind="stable")


def _agreement(rows: Rows) -> dict[str, float]:
    repeats = len(np.unique(rows["repeat"]))
    rows = take(rows, pd.notna(rows["label"]) & (rows["reason"] != "duplicate"))
    labels = codes(rows["case"], rows["label"])
    # A trap that is hit twice in one repeat has two rows, and is wrong once.
    once = answered(rows) & ~pd.Index(codes(labels, rows["repeat"])).duplicated()
    correct = (rows["outcome"] == "tp") | (rows["outcome"] == "tn")
    judged, right = np.bincount(labels, once), np.bincount(labels, once & correct)
    flaws = np.bincount(labels, rows["vulnerable"].astype(bool)) > 0
    shares = {
        "flip_rate": ((right > 0) & (right < judged), judged > 1),
        "found_in_all": ((right > 0) & (right == judged), flaws),
        "found_in_any": (right > 0, flaws),
    }
    return {"repeats": repeats} | {
        name: float(divide(hit[among].sum(), among.sum())) for name, (hit, among) in shares.items()
    }


def stability(verdicts: pd.DataFrame) -> pd.DataFrame:
    """How each run's completed repeats agree, and what a true positive costs.

    `flip_rate` is the share of labels that were right in some repeats and wrong in others; it is
    undefined with one repeat. `found_in_all` and `found_in_any` are shares of the flaws.

    Args:
        verdicts: What `score` gave, or any of its rows.

    >>> bl.stability(bl.score("corpus", "fixtures/runs/claude-review.jsonl")).flip_rate.tolist()
    [0.0]
    """
    verdicts = in_scope(verdicts)
    table = summarize(verdicts, measures=())[["run", "cost_per_tp", "seconds_per_tp"]]
    shares = pd.DataFrame(map(_agreement, by_run(verdicts).values()), columns=_SHARES)
    return pd.concat([table[["run"]], shares, table.drop(columns="run")], axis=1)
