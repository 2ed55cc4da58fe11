"""Which runs make a series, what changed between them, and whether the next one is overdue."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta
from itertools import pairwise

import pandas as pd

from benchlib.errors import InputError, NoRuns, listed, unknown, warn
from benchlib.readers import series
from benchlib.readers.runs import Runs, RunsLike, as_runs
from benchlib.readers.series import SETUP


def as_times(dates: Iterable[object]) -> pd.DatetimeIndex:
    return pd.to_datetime([series.moment(date) or pd.NaT for date in dates], utc=True)


def runs_in(verdicts: pd.DataFrame) -> pd.DataFrame:
    """A row for each run, by name."""
    runs = verdicts.drop_duplicates("run").set_index("run")
    runs = runs[[*SETUP, "date", "series", "accepted", "sample", "stopped_early"]]
    return runs.astype(object).where(runs.notna(), None)


def superseded(runs: Iterable[tuple[str, str | None, str | None]]) -> set[str]:
    """Given each run's name, series and date, the runs that a later one of their series follows."""
    dates: dict[str, dict[str, object]] = defaultdict(dict)
    for name, own, date in runs:
        if own:
            dates[own][name] = date
    return {name for own in dates.values() for name in series.in_order(own)[:-1]}


def latest_runs(runs: RunsLike) -> Runs:
    """The runs with each series as one entry, its latest run. Runs of no series all stay.

    Args:
        runs: One or more `Run`s, or paths for `load_runs`.

    >>> bl.latest_runs(bl.simulated_series(nights=3))
    [<Run simulated-night-03: 520 attempts>]
    """
    loaded = as_runs(runs)
    older = superseded((run.name, run.series, run.date) for run in loaded)
    return Runs(run for run in loaded if run.name not in older)


def _warn_of_doubtful_order(dates: dict[str, object], ordered: list[str]) -> None:
    """With no dates, the names and the order given may disagree on which run is the latest."""
    if all(map(series.moment, dates.values())):
        return
    given = list(dates)
    if given not in (ordered, sorted(given)):
        warn(f"not all runs have a date; by their numbers, {ordered[-1]} is taken as the latest")
    elif any(map(series.DAY_OR_MONTH_FIRST.search, given)):
        warn(f"not all runs have a date; {ordered[-1]} came last, and is taken as the latest")


def one_series(verdicts: pd.DataFrame, wanted: str | None) -> tuple[str, pd.DataFrame]:
    """Its name, and its runs in order. Runs that `--fresh` did not make go by their tool."""
    runs = runs_in(verdicts)
    if runs.empty:
        raise NoRuns("there is no run to watch; record one with --fresh")
    # A run with no answer knows only the model that was asked for, which may be an alias.
    runs.loc[~runs.index.isin(verdicts["run"][verdicts["completed"] > 0].unique()), "model"] = None
    tools = runs["tool"].fillna("unknown tool")
    names = runs["series"].fillna(tools)
    if wanted is None and runs["series"].nunique() == len(runs) > 1 and tools.nunique() == 1:
        warn("each run is a series of its own, so all are taken as one; keep to one --name")
        names = tools
    choices = sorted(set(names if names is tools else runs["series"].dropna()) or set(names))
    if wanted is None and len(choices) > 1:
        raise InputError(
            f"these runs are not one series, but {len(choices)}: {', '.join(choices)}; "
            "choose one with --series, or give its runs alone"
        )
    name = wanted or choices[0]
    if name not in set(names):
        raise unknown("series", name, set(names))
    chosen = (names == name) | (runs.index == name)
    ordered = runs[chosen].loc[series.in_order(runs["date"][chosen].to_dict())]
    _warn_of_doubtful_order(runs["date"][chosen].to_dict(), list(ordered.index))
    # A run without --fresh may have begun the series. A later one is a trial of something else.
    fresh = ordered["series"].notna()
    own = ordered[fresh | ~fresh.cummax()]
    if wanted is None and (others := [*runs.index.difference(own.index)]):
        warn(f"not of the series {name}, and left out: {listed(others)}")
    setups = list(own[list(SETUP)].itertuples(index=False))
    if sum(a != b for a, b in pairwise(setups)) > 2 * len(set(setups)) - 2:
        warn(f"{name}: its runs go back and forth between setups; give each its own --name")
    return name, own


def setup_changes(runs: pd.DataFrame) -> list[str]:
    """For each run, what differs from the runs before it."""
    known: dict[str, object] = {}
    changes = []
    for _, row in runs.iterrows():
        now = {word: row[name] for name, word in SETUP.items() if row[name] is not None}
        moved = (key for key in now if known.get(key, now[key]) != now[key])
        changes.append("; ".join(f"{key} {known[key]} to {now[key]}" for key in moved))
        known |= now
    return changes


def overdue(runs: pd.DataFrame, max_age: float | None) -> str:
    """Why the latest run is too old, or nothing. Only `--fresh` promises that more will come."""
    age = series.age(runs["date"].iloc[-1])
    if max_age is None:
        times = [time for date in runs["date"].iloc[-8:] if (time := series.moment(date))]
        if not runs["series"].iloc[-1] or age is None:
            return ""
        # The longest recent gap allows for weekends. With no gap yet, the job may be weekly.
        gap = max((b - a for a, b in pairwise(times)), default=timedelta(days=7))
        max_age = max(1.5 * gap / timedelta(days=1), 2)
    if age is None:
        raise InputError(f"{runs.index[-1]} has no date, so its age is unknown; drop --max-age")
    days = age / timedelta(days=1)
    return f"{days:.1f} days old, and the limit is {max_age:.3g}" if days > max_age else ""
