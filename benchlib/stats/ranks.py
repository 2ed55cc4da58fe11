"""Who is ahead, who cannot be told apart, and whether other rules would say otherwise."""

import itertools
from collections.abc import Iterator
from math import isnan
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace

from benchlib.errors import NoRuns, warn
from benchlib.readers.runs import RunsLike, as_runs
from benchlib.scoring import score
from benchlib.scoring.decided import POOL_FOUND, POOL_MISSED
from benchlib.scoring.metrics import rate
from benchlib.scoring.profiles import Profile, load_profile
from benchlib.stats.coverage import MIN_COVERAGE, coverage_of, languages_of
from benchlib.stats.doubts import is_noisier
from benchlib.stats.paired import paired_test, verdict_of
from benchlib.stats.rows import (
    Rows,
    answered,
    as_rows,
    by_run,
    choose_metric,
    codes,
    counts,
    firsts,
    for_triage,
    measurable,
    need_labels,
    pair_up,
    per_pass,
    refuse_mixed_rules,
    take,
    total,
    triaged_without_safe_labels,
)
from benchlib.stats.scores import uncleared
from benchlib.stats.summary import summarize
from benchlib.suites.load import SuiteLike, as_suite
from benchlib.workspace.options import Gate

ALL_PAIRS_UP_TO = 13  # runs; the pairs of many more would take minutes
_VARIANTS: dict[str, dict[str, Any]] = {
    "lines ±0": {"line_tolerance": 0},
    "lines ±2": {"line_tolerance": 2},
    "lines ±10": {"line_tolerance": 10},
    "any line": {"line_tolerance": None},
    "exact CWE": {"match": ("cwe",)},
    "listed CWEs": {"match": ("rule_id", "cwe")},
    "CWE family": {"match": ("rule_id", "cwe_family")},
    "any CWE": {"match": ("any",)},
    "all alarms": {"false_alarm": "any"},
    "matching alarms": {"false_alarm": "matching"},
}


def _least_score(rows: Rows, metric: str) -> float:
    """The score if each safe case that a recording left unanswered had been a false alarm."""
    # Results from elsewhere do not say what they were meant to cover, but a crash is theirs.
    crashed = (rows["reason"] == "tool error") & ~rows["project"]
    unanswered = uncleared(rows) * (pd.notna(rows["source_digest"]) | crashed)
    return total(rows | {"fp": rows["fp"] + unanswered}, metric)


def _fields(runs: dict[str, Rows]) -> Iterator[tuple[str, list[str], dict[str, Rows]]]:
    """For each set of languages, the broadest first: the runs on just those, and all their rivals.

    A run that covers more languages is a rival too, with its rows in these alone.
    """
    covered = {run: languages_of(rows) for run, rows in runs.items()}
    kinds = {tuple(sorted(languages)) for languages in covered.values() if languages}
    for names in sorted(kinds, key=lambda names: (-len(names), names)):
        own = [run for run in runs if covered[run] == set(names)]
        rivals = {run: runs[run] for run in own}
        for run in (run for run in runs if covered[run] > set(names)):
            rivals[run] = take(runs[run], pd.Index(runs[run]["language"]).isin(names))
        yield ", ".join(names), own, rivals


class _Haul(NamedTuple):
    """What one pass of a run gives, with the flaws that triage confirmed among the known ones."""

    found: float
    missed: float
    confirmed: float
    false: float
    unjudged: pd.Series  # for each case that it answered

    def f1(self, more_false: float = 0) -> float:
        counts = np.array([self.found, self.false + more_false, self.missed, 0])
        return float(np.nan_to_num(rate("f1", counts)))


def _haul(rows: Rows) -> _Haul:
    repeat = per_pass(rows)
    confirmed = (repeat * (rows["reason"] == POOL_FOUND)).sum()
    missed = rows["fn"].sum() + (repeat * (rows["reason"] == POOL_MISSED)).sum()
    unjudged = pd.Series(rows["unjudged"] + repeat * rows["extra"])[answered(rows)]
    unjudged = unjudged.groupby(rows["case"][answered(rows)], sort=False).sum()
    return _Haul(rows["tp"].sum() + confirmed, missed, confirmed, rows["fp"].sum(), unjudged)


def _lead_is_void(leader: _Haul, rival: _Haul) -> bool:
    """Whether a lead rests on findings that nobody has judged, or on finding far fewer flaws.

    No score counts the first, nor the confirmed flaws that a run misses.
    """
    if leader.unjudged.any():
        # A rival that failed on a case has not been quieter there.
        more = float((leader.unjudged - rival.unjudged).sum())
        if is_noisier((0, more), rival.found + rival.false + rival.unjudged.sum(), leader.found):
            return leader.f1(more_false=more) <= rival.f1() + 1e-9
    return leader.confirmed < 0.75 * rival.confirmed and leader.f1() < rival.f1()


def _hauls(rivals: dict[str, Rows]) -> dict[str, _Haul]:
    return {run: _haul(rows) for run, rows in rivals.items()}


def _ranks(rivals: dict[str, Rows], hauls: dict[str, _Haul], metric: str) -> dict[str, float]:
    """Best first. An incomplete run has no rank, and takes none from the others."""
    held = {run: coverage_of(rows) for run, rows in rivals.items()}
    due = {case for own in held.values() for case in (*own.held, *own.missing)}
    scores = {
        run: _least_score(rows, metric)
        for run, rows in rivals.items()
        if not isnan(total(rows, metric)) and held[run].among(due).reaches(MIN_COVERAGE)
    }
    rounded = pd.Series(scores, dtype=float).round(9).reindex(sorted(rivals))
    places = rounded.rank(method="min", ascending=metric == "fpr").sort_values(kind="stable")
    # From the bottom up, each run goes behind the last one over which its lead is void.
    for run in places.dropna().index[::-1]:
        behind = (x for x in scores if places[x] >= places[run] and x != run)
        passed_by = [places[x] for x in behind if _lead_is_void(hauls[run], hauls[x])]
        places[run] = max([places[run], *(place + 1e-3 for place in passed_by)])
    return dict(places.rank(method="min").sort_values(kind="stable"))


def ranked(runs: dict[str, Rows], metric: str) -> pd.DataFrame:
    """Each run's score, and its rank among all the runs that cover its languages."""
    table = [
        (languages, run, total(runs[run], metric), rank)
        for languages, own, rivals in _fields(runs)
        for run, rank in _ranks(rivals, _hauls(rivals), metric).items()
        if run in own
    ]
    return pd.DataFrame(table, columns=["languages", "run", metric, "rank"])


def _usable(metric: str, verdicts: pd.DataFrame) -> str:
    """With no flaw, F1 is 0 after a false alarm and else undefined, so the worst would lead."""
    metric = for_triage(choose_metric(metric), verdicts)
    rows = as_rows(verdicts)
    if measurable(rows, metric):
        return metric
    if triaged_without_safe_labels(rows):
        warn(f"these cases have no {metric}, so runs are ranked by precision")
        return "precision"
    warn(f"these cases hold no flaw, so runs are ranked by false alarms, not by {metric}")
    return "fpr"


def _flag_everything(rows: Rows, metric: str) -> float:
    """The score of a tool that flags every label of the run's languages, and nothing else."""
    rows = take(rows, pd.notna(rows["label"]) & ((rows["attempts"] > 0) | rows["missing"]))
    rows = take(rows, firsts(codes(rows["case"], rows["label"])))
    flaws = rows["vulnerable"].astype(float)
    return total(rows | {"tp": flaws, "fp": 1 - flaws, "fn": flaws * 0, "tn": flaws * 0}, metric)


def pairs_to_test(runs: list[str]) -> list[tuple[str, str]]:
    """All pairs of the runs, given best first; with many, each with the best and the next."""
    if len(runs) <= ALL_PAIRS_UP_TO:
        return list(itertools.combinations(runs, 2))
    return [*((runs[0], run) for run in runs[1:]), *itertools.pairwise(runs[1:])]


def _standings(runs: dict[str, Rows], metric: str) -> Iterator[dict[str, Any]]:
    for languages, own, rivals in _fields(runs):
        hauls = _hauls(rivals)
        ranks, tied = _ranks(rivals, hauls, metric), {run: list[str]() for run in rivals}
        order = [run for run in ranks if not isnan(ranks[run])]
        for x, y in (pair for pair in pairs_to_test(order) if set(pair) & set(own)):
            if _lead_is_void(hauls[y], hauls[x]):
                continue  # the score alone would not tell them apart
            test = paired_test(*counts(pair_up(rivals[x], rivals[y])[0]), metric)
            if verdict_of(test, Gate().margin, metric) not in ("regressed", "improved"):
                tied[x].append(y)
                tied[y].append(x)
        for run in (run for run in ranks if run in own):
            standing = "best" if ranks[run] == 1 else "behind" if run in order else "not ranked"
            if standing == "behind" and order[0] in tied[run]:
                standing = "tied with the best"
            yield {
                "rank": ranks[run],
                "run": run,
                "languages": languages,
                "standing": standing,
                "tied_with": tied[run],
                "flag_everything": _flag_everything(runs[run], metric),
            }


def leaderboard(verdicts: pd.DataFrame, metric: str = "f1") -> pd.DataFrame:
    """The summary of each run, with its `rank` among all the runs that cover its `languages`.

    Runs on the most languages come first, and among them the best. `tied_with` lists the runs that
    a paired test cannot tell from it; past 13 runs, only the best and its neighbours are tried.
    `standing` is `best`, `tied with the best`, `behind` or `not ranked`, as an incomplete run is.
    For ranking, a safe case that a recording never answered counts as a false alarm, and a run
    goes behind another if its lead rests on unjudged findings or on missing confirmed flaws.
    `flag_everything` is what a tool that flags every label would score.

    Args:
        verdicts: What `score` gave, or any of its rows.
        metric: What to rank by. Cases with no flaw are ranked by `fpr`; the column `metric` tells.

    >>> board = bl.leaderboard(bl.score("corpus", "fixtures/runs"))
    >>> board[["rank", "run", "f1"]].round(3).head(2).values.tolist()
    [[1.0, 'claude-review', 1.0], [2.0, 'claude-terse', 0.933]]
    """
    refuse_mixed_rules(verdicts)
    need_labels(verdicts)
    metric, runs = _usable(metric, verdicts), by_run(verdicts)
    ranks = pd.DataFrame(_standings(runs, metric))
    if ranks.empty:
        raise NoRuns("no run covers the chosen cases; record one on them")
    table = ranks.merge(summarize(verdicts).drop(columns="group"), on="run").assign(metric=metric)
    table["incomplete"] |= table["rank"].isna() & table[metric].notna()
    return table[[*dict.fromkeys(("rank", "run", metric, *table))]]


def sensitivity(
    suite: SuiteLike,
    runs: RunsLike,
    profile: Profile | str | Path | None = None,
    metric: str = "f1",
    **options: Any,
) -> pd.DataFrame:
    """Each run's score and rank in location mode: `as scored`, and with one of the `rules` changed.

    Args:
        suite, runs, profile, options: As for `score`.
        metric: As for `leaderboard`.

    >>> table = bl.sensitivity("corpus", "fixtures/runs/claude-terse.jsonl")
    >>> table.rules.head(3).tolist()
    ['as scored', 'lines ±0', 'lines ±10']
    """
    suite, runs = as_suite(suite), as_runs(runs)
    profile = load_profile(profile, suite.format)
    variants = {name: replace(profile, **change) for name, change in _VARIANTS.items()}
    variants = {"as scored": profile} | {k: v for k, v in variants.items() if v != profile}
    tables = {}
    for name, rules in variants.items():
        verdicts = score(suite, runs, "location", profile=rules, out_of_scope=False, **options)
        metric = _usable(metric, verdicts)
        tables[name] = ranked(by_run(verdicts), metric)
    return pd.concat(tables, names=["rules"]).reset_index("rules").reset_index(drop=True)
