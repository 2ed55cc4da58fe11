"""What to ship: the setups that nothing cheaper beats, and what each scores on other cases."""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations, product
from math import comb, nan
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace

from benchlib.errors import InputError, NoRuns
from benchlib.model import Case, Suite, digest
from benchlib.readers.runs import RunsLike
from benchlib.scoring.combining import Voters, combined, has_answer, voters_of
from benchlib.scoring.matching import Matcher
from benchlib.scoring.metrics import Array, mean_rate
from benchlib.scoring.profiles import Profile
from benchlib.scoring.signature import signature
from benchlib.scoring.table import Scoring, set_up, verdicts_of
from benchlib.scoring.verdicts import Judge
from benchlib.stats import words
from benchlib.stats.advice import advice, gaps, objections
from benchlib.stats.coverage import MIN_COVERAGE
from benchlib.stats.intervals import Groups
from benchlib.stats.nights import latest_runs
from benchlib.stats.paired import FEWEST_UNITS, paired_test, verdict_of
from benchlib.stats.rows import Rows, as_rows, choose_metric, counts, pair_up, take, total
from benchlib.stats.scores import by_unit, supposing, uncleared
from benchlib.stats.screening import Screen, Voter, screen
from benchlib.suites.load import SuiteLike
from benchlib.workspace.options import Gate

MOST_SETUPS = 20_000  # or a thousand for each run, if that is more
MOST_THRESHOLDS = 6
_HELD_OUT = ("held_out", "held_out_low", "held_out_high")
COLUMNS = (
    *("setup", "runs", "repeats", "votes", "min_confidence", "cost", "score", *_HELD_OUT),
    *("completion", "unjudged", "standing", "chosen", "blocked", "advice", "metric", "searched"),
    "signature",
)


class Setup(NamedTuple):
    """The arguments of a `combine`."""

    runs: tuple[int, ...]
    repeats: int
    votes: int
    min_confidence: float | None

    def name(self, runs: Sequence[Voters], asked: str | None) -> str:
        """`asked` is the confidence that every setup was held to."""
        parts = [" + ".join(runs[n].run.name for n in self.runs)]
        if self.repeats > 1:
            parts.append(f"{self.repeats} repeats")
        if self.repeats > 1 or len(self.runs) > 1:
            parts.append(words.plural(self.votes, "vote"))
        if self.min_confidence:
            parts.append(f"confidence {self.min_confidence:g}+")
        elif asked:
            parts.append(f"confidence {asked}+")
        return ", ".join(parts)


def _halves(cases: Sequence[Case]) -> dict[str, int]:
    """Each case's half. A unit stays whole, and no run or label has a say."""
    units = {case.id: case.unit_name for case in cases}
    shuffled = {unit: n for n, unit in enumerate(sorted(set(units.values()), key=digest))}
    return {case: shuffled[unit] % 2 for case, unit in units.items()}


def _prices(runs: Sequence[Voters], voters: Sequence[Voter], cases: Sequence[Case]) -> Array:
    """What each voter costs for one case, or NaN if one of its answers has no cost.

    A call that failed with no cost, or was not made, is taken at its run's mean. Only the languages
    that a run does not review are free.
    """
    prices = []
    for number, repeat in voters:
        attempts = runs[number].attempts
        stated = {
            (x.case, x.repeat): nan if x.usage.cost is None else x.usage.cost
            for x in chain(*attempts.values())
            if x.usage.cost is not None or has_answer(x)
        }
        usual = fmean(stated.values()) if stated else nan
        languages = {case.language for case in cases if attempts.get(case.id)}
        due = (case.id for case in cases if case.language in languages)
        prices.append(sum(stated.get((case, repeat), usual) for case in due) / len(cases))
    return np.array(prices)


def _thresholds(quick: Screen) -> list[float | None]:
    """None, and some of the confidences that findings state. The lowest would drop nothing."""
    stated = np.unique(quick.sureness[quick.sureness >= -1])[1:]
    stated = stated[stated > 0]
    spread = np.linspace(0, len(stated) - 1, min(len(stated), MOST_THRESHOLDS))
    return [None, *stated[spread.round().astype(int)].tolist()]


def _teams(voters: Sequence[Voter], runs: int, thresholds: int) -> Iterator[tuple[int, list[Any]]]:
    """A number of repeats, with the sets of runs of one size; the smallest first, while few."""
    room = max(MOST_SETUPS, 1000 * runs)
    has_repeat = set(voters)
    for size, repeats in product(range(1, runs + 1), sorted({repeat for _, repeat in voters})):
        room -= comb(runs, size) * size * repeats * thresholds
        if room < 0 and size > 1:
            return
        teams = combinations(range(runs), size)
        yield repeats, [x for x in teams if any((run, repeats) in has_repeat for run in x)]


def _search(
    scoring: Scoring, runs: Sequence[Voters], halves: dict[str, int], metric: str
) -> pd.DataFrame:
    """Every setup that covers the cases, the cheapest first, with its cost and estimated merit."""
    cases = [case for case in scoring.suite.cases if case.id in halves]
    made = ((n, x) for n, run in enumerate(runs) for own in run.attempts.values() for x in own)
    voters = sorted({(number, attempt.repeat) for number, attempt in made})
    run_of, repeat_of = np.array(voters).T
    quick, prices = screen(scoring, runs, voters, halves), _prices(runs, voters, cases)
    # A run that states no plan is not incomplete: it misses the flaws of a case that it lacks.
    holds = np.array([[bool(x.attempts.get(c.id) or not x.run.scope) for c in cases] for x in runs])
    thresholds, tables = _thresholds(quick), []
    for repeats, teams in _teams(voters, len(runs), len(thresholds)):
        members = np.zeros((len(teams), len(runs)), np.float32)
        np.put_along_axis(members, np.array(teams), 1, axis=1)
        voting = members[:, run_of] * (repeat_of <= repeats)
        covers = (members @ holds > 0).mean(1) >= MIN_COVERAGE
        covers &= voting @ quick.completed.sum(0) > 0
        most = voting.sum(1).astype(int)
        team, fewer = np.nonzero(covers[:, None] & (np.arange(most.max()) < most[:, None]))
        for least in thresholds:
            by_half = quick.counts(voting, least or -1, most.max())[team, fewer]
            setups = zip(team.tolist(), (fewer + 1).tolist(), strict=True)
            table = {
                "setup": [Setup(teams[n], repeats, votes, least) for n, votes in setups],
                "unpriced": (voting @ np.isnan(prices))[team],
                "cost": (voting @ np.nan_to_num(prices)).round(9)[team],
                "voters": most[team],
                "all": _merit(mean_rate(metric, by_half.sum(1)), metric),
                "half 0": _merit(mean_rate(metric, by_half[:, 0]), metric),
                "half 1": _merit(mean_rate(metric, by_half[:, 1]), metric),
            }
            tables.append(pd.DataFrame(table))
    # A call at an unknown price is taken as dearer than any at a known one.
    found = pd.concat(tables).sort_values(["unpriced", "cost", "voters"], ignore_index=True)
    found["level"] = found.groupby(["unpriced", "cost"]).ngroup()
    found["cost"] = found["cost"].where(found["unpriced"] == 0)
    return found


def _merit(value: Any, metric: str) -> Any:
    """The higher the better, and an undefined score is the worst."""
    return np.nan_to_num(np.round(-value if metric == "fpr" else value, 9), nan=-np.inf)


def _unbeaten(found: pd.DataFrame, merit: str) -> pd.DataFrame:
    """The best at each cost, if it beats all that are cheaper. Among equals, the simplest."""
    best = found.loc[found.groupby("level")[merit].idxmax()]
    return best[best[merit] > best[merit].cummax().shift(fill_value=-np.inf)]


def _scored(scoring: Scoring, runs: Sequence[Voters], setups: Sequence[Setup]) -> dict[Setup, Rows]:
    """Each setup, combined and scored as any run is. Unjudged findings are taken as false."""
    profile, mode = scoring.judge.matcher.profile, scoring.judge.matcher.mode
    made = []
    for number, (team, repeats, votes, least) in enumerate(setups):
        matcher = Matcher(profile, mode, str(least)) if least else scoring.judge.matcher
        voters = [runs[n] for n in team]
        made.append(combined(scoring.suite, voters, votes, repeats, matcher.counts, str(number)))
    if not made:
        return {}
    scoring = scoring._replace(runs=made)
    rows = supposing(as_rows(verdicts_of(scoring, scoring.judged())), False)
    number_of = rows["run"].astype(int)
    return {setup: take(rows, number_of == number) for number, setup in enumerate(setups)}


def _at_worst(rows: Rows) -> Rows:
    """With each label that got no answer as wrong, so that failing is no way to win."""
    lacking = (rows["attempts"] == 0) & rows["vulnerable"]
    return rows | {"fp": rows["fp"] + uncleared(rows), "fn": rows["fn"] + lacking}


def _standing(rows: Rows, best: Rows, metric: str) -> str:
    """By the paired test of `leaderboard`. Too few units to test are no ground for a tie."""
    if rows is best:
        return "best"
    both, _ = pair_up(_at_worst(best), _at_worst(rows), keep_missing=True)
    test = paired_test(*counts(both), metric, resamples=2000)
    told_apart = verdict_of(test, Gate().margin, metric) == "regressed"
    if metric == "youden":
        # That test pools both sides' false-positive rate, so a flood of false alarms blinds it.
        (_, _, high), (_, best_low, _) = _estimate([rows], metric), _estimate([best], metric)
        told_apart |= high < best_low
    return "behind" if told_apart or test.units < FEWEST_UNITS else "tied with the best"


def _held_out(
    scoring: Scoring,
    runs: Sequence[Voters],
    found: pd.DataFrame,
    halves: dict[str, int],
    levels: Sequence[int],
    scored: dict[Setup, Rows],
) -> Iterator[list[Rows]]:
    """For each half of the units, and each level of cost: the verdicts of the other half's pick."""
    for half in (0, 1):
        best = _unbeaten(found, f"half {1 - half}")
        # With no score there, as when that half has no flaw, the cheapest is picked.
        picks = [[found["setup"].iloc[0], *best["setup"][best["level"] <= x]][-1] for x in levels]
        cases = {case.id: case for case in scoring.suite.cases if halves.get(case.id) == half}
        suite = replace(scoring.suite, cases=tuple(cases.values()))
        lacking = [setup for setup in dict.fromkeys(picks) if setup not in scored]
        there = scoring._replace(suite=suite, judge=Judge(suite, scoring.judge.matcher))
        own = scored | _scored(there, runs, lacking)
        yield [take(own[x], pd.Index(own[x]["case"]).isin(cases)) for x in picks]


def _estimate(parts: Sequence[Rows], metric: str) -> tuple[float, float, float]:
    rows = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    rows = take(rows, rows["attempts"] > 0)
    value, low, high = by_unit(rows, Groups.one(len(rows["case"]))).estimate(metric)
    return value.item(), low.item(), high.item()


def _front(
    scoring: Scoring, runs: Sequence[Voters], found: pd.DataFrame, metric: str
) -> tuple[pd.DataFrame, dict[Setup, Rows]]:
    """The estimates only make a shortlist, which is really scored. Each run alone is on it too."""
    is_plain = [x.repeats == len(x.runs) == 1 and not x.min_confidence for x in found["setup"]]
    shortlist = found[found.index.isin(_unbeaten(found, "all").index) | np.array(is_plain, bool)]
    scored = _scored(scoring, runs, list(shortlist["setup"]))
    merits = np.array([total(_at_worst(rows), metric) for rows in scored.values()])
    return _unbeaten(shortlist.assign(merit=_merit(merits, metric)), "merit"), scored


def _check(suite: Suite, metric: str, budget: float | None) -> None:
    if budget is not None and not budget >= 0:
        raise InputError(f"budget={budget}: give dollars for one case, 0 or more")
    has_flaws = any(label.vulnerable for case in suite.cases for label in case.labels)
    if not suite.labelled or not (has_flaws or metric in ("precision", "fpr")):
        raise NoRuns(
            f"these cases have no labelled flaw, so there is no {metric} to choose by; "
            "decide findings with `triage`, and choose by precision"
        )


def frontier(
    suite: SuiteLike,
    runs: RunsLike,
    metric: str = "f1",
    budget: float | None = None,
    *,
    mode: str | None = None,
    profile: Profile | str | Path | None = None,
    root: str | Path | None = None,
    min_confidence: str | float | None = None,
    changes: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """The setups that nothing cheaper beats, the cheapest first. It makes no new call.

    A setup is a `combine` of some `runs`, with its `repeats`, `votes` and `min_confidence`. `cost`
    is for one case, and `score` takes unjudged findings as false. Picking flatters a score, so
    quote `held_out`: the best setup at that cost is picked on each half of the units, and measured
    on the other. `chosen` marks the cheapest that is tied with the best; with a budget, the best.
    Its `advice` says so in words, and it is `blocked` if one of its runs does not pass its gate.
    A series is its latest run. The table is empty if no setup covers the cases in that budget.

    Args:
        suite, runs, mode, profile, root, min_confidence: As for `score`.
        metric: What to choose by.
        budget: The most dollars for one case. A setup of unknown cost is then left out.
        changes: What `changes` gave, to go by those gates. Default: they are run on `runs`.

    >>> table = bl.frontier("corpus", "fixtures/runs")
    >>> table[table.chosen].setup.tolist()
    ['claude-review']
    """
    metric = choose_metric(metric)
    scoring = set_up(suite, runs, mode, profile, root, min_confidence)
    _check(scoring.suite, metric, budget)
    latest = sorted(latest_runs(scoring.runs), key=lambda run: run.name)
    voters = [voters_of(scoring, run) for run in latest]
    voters = [each for each in voters if any(each.attempts.values())]
    empty = pd.DataFrame(columns=COLUMNS).astype({"chosen": bool})
    if not voters:
        return empty
    halves = _halves([x for x in scoring.suite.cases if any(x.id in v.attempts for v in voters)])
    found = _search(scoring, voters, halves, metric)
    too_dear = []
    if budget is not None:
        tried = {n for setup in found["setup"] for n in setup.runs}
        found = found[found["cost"] <= budget]
        fitting = {n for setup in found["setup"] for n in setup.runs}
        too_dear = [voters[n].run for n in tried - fitting]
    front, scored = _front(scoring, voters, found, metric)
    if front.empty:
        return empty

    held_out = [(nan, nan, nan)] * len(front)
    if 1 in halves.values():
        parts = _held_out(scoring, voters, found, halves, list(front["level"]), scored)
        held_out = [_estimate(both, metric) for both in zip(*parts, strict=True)]
    matcher = scoring.judge.matcher
    best, table = scored[front["setup"].iloc[-1]], []
    for setup, cost, measured in zip(front["setup"], front["cost"], held_out, strict=True):
        rows = scored[setup]
        row = {
            "setup": setup.name(voters, matcher.min_confidence),
            "runs": [voters[n].run.name for n in setup.runs],
            "repeats": setup.repeats,
            "votes": setup.votes,
            "cost": cost,
            "score": total(rows, metric),
            "completion": round(rows["completed"].sum() / rows["attempts"].sum(), 9),
            "unjudged": rows["unjudged"].sum(),
            "standing": _standing(rows, best, metric),
        }
        table.append(row | dict(zip(_HELD_OUT, measured, strict=True)))
    result = pd.DataFrame(table, columns=COLUMNS)
    good = result["standing"] != "behind" if budget is None else result["standing"] == "best"
    thresholds = [setup.min_confidence or matcher.min_confidence for setup in front["setup"]]
    result = result.assign(
        min_confidence=pd.Series(thresholds, dtype=object),  # so that None stays None
        # A pick from half of the units is worse than one from all, so the truth may lie nearer
        # to the score.
        held_out_low=np.minimum(result["held_out_low"], result["score"]),
        held_out_high=np.maximum(result["held_out_high"], result["score"]),
        chosen=result.index == good.idxmax(),
        metric=metric,
        searched=len(found),
        signature=signature(scoring.suite, matcher.profile, matcher.mode, matcher.min_confidence),
    )
    chosen = front["setup"].iloc[result["chosen"].argmax()]
    members = [voters[n].run for n in chosen.runs]
    against, told = objections(members, too_dear, scoring, metric, changes)
    said = [*advice(result, against), *told, *gaps(scored[chosen], scoring.suite, voters, budget)]
    return result.assign(
        blocked=result["chosen"] & bool(against),
        advice=[said if x else [] for x in result["chosen"]],
    )
