"""Verdicts to scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from benchlib import taxonomy
from benchlib.errors import InputError, unknown, warn
from benchlib.files.schema import key_name
from benchlib.model import Run, Suite
from benchlib.readers.runs import RunsLike, as_runs
from benchlib.scoring import score
from benchlib.scoring.metrics import COUNTS, RATES, divide
from benchlib.stats import audit
from benchlib.stats.intervals import Groups
from benchlib.stats.rows import Rows, answered, as_rows, by_run, codes, firsts, refuse_doubles, take
from benchlib.stats.scores import BOUNDS, PULL_REQUESTS, scores
from benchlib.suites.load import SuiteLike, as_suite

GROUPS = ("language", "vuln_class", "tag", "tier", "difficulty", "proof", "provenance", "case")
_SPELLINGS = {"class": "vuln_class", "tags": "tag", "equivalence_tier": "tier", "lang": "language"}
_MEASURES = (*RATES, "pair_accuracy")
_SHARES = ["repeats", "flip_rate", "found_in_all", "found_in_any"]
COLUMNS = (
    *("run", "group", *COUNTS, *_MEASURES, "coverage", "completion", "partial", "cases"),
    *("missing", "own_coverage", "incomplete", "languages_left_out", "first_try", "uncleared"),
    *("unjudged", "extra", "unmapped", "cost_per_tp", "seconds_per_tp"),
    *("cost", "seconds", "cost_per_case", "seconds_per_case"),
    *(f"{name}_{end}" for name in _MEASURES for end in ("low", "high")),
    *BOUNDS,
    *audit.COLUMNS,
    *PULL_REQUESTS,
    *("sample", "stopped_early", "signature"),
)


def in_scope(verdicts: pd.DataFrame) -> pd.DataFrame:
    return verdicts[verdicts["attempts"] > 0]


def _key(name: str, verdicts: pd.DataFrame) -> str:
    if name == "tags" or name not in verdicts:
        name = _SPELLINGS.get(key_name(name), key_name(name))
    if name not in GROUPS and name not in verdicts:
        raise unknown("group", name, (*GROUPS, "class", "confidence"))
    if name in COLUMNS and name not in ("run", "group"):
        raise InputError(f"{name} is a column of the summary too; copy it under another name")
    return name


def _grouped(verdicts: pd.DataFrame, keys: list[str]) -> tuple[pd.DataFrame, Groups]:
    """The rows' keys, indexed by position and sorted by group. With `tag`, a row can recur."""
    by_tag = "tag" in keys and "tag" not in verdicts
    needed = {"run", "case", "attempts", *("tags" if by_tag and x == "tag" else x for x in keys)}
    table = verdicts[list(needed)].reset_index(drop=True)
    if keys:
        table = table[table["case"].notna()]
    if by_tag:
        if table["tags"].map(type).eq(str).any():
            raise InputError("the `tags` column holds text, as after CSV; make each value a tuple")
        table = table.assign(tag=table["tags"].map(lambda tags: sorted(set(tags)))).explode("tag")
    columns = [pd.factorize(table["run"])[0], *(table[key] for key in keys)]
    numbers = table.groupby(columns, dropna=False, observed=True).ngroup().to_numpy()
    order = np.argsort(numbers, kind="stable")
    if keys:  # a whole run has its row even with no attempt
        order = order[np.bincount(numbers, table["attempts"])[numbers[order]] > 0]
    numbers = codes(numbers[order])
    return table[keys].iloc[order], Groups(numbers, numbers.max(initial=-1) + 1)


def _group_name(values: Sequence[object]) -> object:
    told = ["(none)" if pd.isna(value) else value for value in values]
    return " / ".join(map(str, told)) if len(told) > 1 else next(iter(told), None)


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
    table, groups = _grouped(verdicts, keys)
    rows, first = take(as_rows(verdicts), table.index.to_numpy()), firsts(groups.of_row)
    values = table.iloc[first].astype(object).to_numpy().tolist()
    about: dict[str, Any] = {name: rows[name][first] for name in ("run", "signature")}
    about |= {key: pd.Series([own[number] for own in values]) for number, key in enumerate(keys)}
    about |= {"group": pd.Series([_group_name(own) for own in values])}
    unasked = tuple(set(_MEASURES) - set(measures))
    columns = ["run", "group", *keys, *(x for x in COLUMNS if not x.startswith(unasked))]
    summary = pd.DataFrame(about | scores(rows, groups, measures, whole_runs=not keys))
    summary = summary[[*dict.fromkeys(columns)]]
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
            warn("no finding states a confidence")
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
