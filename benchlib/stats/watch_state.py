"""What `watch` gives: the state of a series, and how that is told."""

from collections.abc import Iterator
from math import isnan

import pandas as pd

from benchlib.errors import listed
from benchlib.stats import words
from benchlib.stats.findings import listing
from benchlib.stats.outcome import Judged


class Watch(Judged, frozen=True):
    """The state of a series at its latest run. Differences are recent runs minus baseline.

    A gate should go by `passed`. `verdict` is `alarm`, `steady`, `not measured`, or `too early`
    while the baseline is not whole. `runs`, `cases` (cases x runs), `slices`, `lost` and `new` are
    DataFrames.
    """

    series: str
    verdict: str
    first_alarm: str | None  # the run at which the alarm that is now on was raised
    since: str | None  # the run at which the change most likely began
    past_alarms: tuple[tuple[str, str], ...]  # the first and last run of each that has ended
    latest: str
    baseline: tuple[str, ...]
    baseline_size: int  # how many runs it needs
    recent: tuple[str, ...]  # the runs that `scores`, `slices` and `lost` describe
    metric: str
    scores: tuple[float, float]
    difference: float
    interval: tuple[float, float]
    completion: tuple[float, float]
    cost: tuple[float, float]  # dollars for one attempt at a case
    seconds: tuple[float, float]
    band: tuple[float, float]  # where 19 in 20 runs of an unchanged tool should score
    detectable: float  # roughly the drop that seven runs would show 4 times in 5; NaN if unknown
    uneven: bool  # the baseline's runs differ by more than chance, so the test is less sensitive
    units: int
    margin: float
    false_alarms: float
    period: int
    overdue: str
    runs: pd.DataFrame
    cases: pd.DataFrame
    slices: pd.DataFrame
    lost: pd.DataFrame
    new: pd.DataFrame  # with no labels: findings that are steadily there, and were not
    signature: str

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why it did not pass, each in a word or two. `outcome.reasons` has the sentences."""
        return tuple(reason.check for reason in self.outcome.reasons)

    def __repr__(self) -> str:
        why = f" ({', '.join(self.reasons)}) since {self.since}" if self.since else ""
        return f"<{self.series}, {len(self.runs)} runs: {self.verdict}{why}>"


def _span(names: tuple[str, ...]) -> str:
    if len(names) < 3:
        return " and ".join(dict.fromkeys(names))
    return f"{len(names)} runs, {names[0]} to {names[-1]}"


def notes_on(state: Watch, common: list[str]) -> Iterator[str]:
    rate, runs = words.rate, state.runs
    if state.since and state.reasons != ("overdue",):
        yield f"Since {state.since}; first raised at {state.first_alarm}."
    if not isnan(state.difference):
        ends = words.interval(*state.interval, True)
        yield (
            f"{words.title(state.metric)} went from {rate(state.scores[0])} in the baseline to "
            f"{rate(state.scores[1])} in {_span(state.recent)}, a change of "
            f"{rate(state.difference, True)}{f' (95% interval {ends})' if ends else ''}."
        )
    yield from common
    if state.recent:
        before, after = map(words.percent, state.completion)
        yield f"Completion at the first try: from {before} to {after}."
    worse = state.slices[state.slices["verdict"] == "regressed"]
    if len(worse):
        yield f"Slices that are worse: {', '.join(worse['group'])}."
    if changes := [f"{x.changed} (at {x.run})" for x in runs.itertuples() if x.changed]:
        yield f"The setup changed: {'; '.join(changes[-5:])}."
    elif state.since:
        yield "No change of tool, version, model or prompt was recorded."
    for title, column in (("Samples", "sample"), ("Stopped early", "stopped_early")):
        if runs[column].any():
            yield f"{title}: {listed([*runs['run'][runs[column]]], 5)}."
    if state.past_alarms:
        ended = [" to ".join(dict.fromkeys(pair)) for pair in reversed(state.past_alarms)]
        yield f"Earlier alarms, which have ended: {listed(ended, 5)}."
    order = ", in the order of their names or as given" if runs["date"].isna().any() else ""
    whole = (
        "" if len(state.baseline) == state.baseline_size else f" (it takes {state.baseline_size})"
    )
    yield (
        f"The series has {words.plural(len(runs), 'run')}{order}. "
        f"Baseline{whole}: {_span(state.baseline) or 'no sound run yet'}."
    )
    shows = f" One of about {rate(state.detectable)} would show within seven runs."
    yield (
        f"Budget: a {state.false_alarms * 100:g}% chance of any false alarm in "
        f"{words.plural(state.period, 'run')}. A drop within {state.margin:g} raises none."
        f"{'' if isnan(state.detectable) else shows}"
    )
    if state.uneven:
        yield (
            "The baseline's runs differ by more than chance, so only a larger drop shows. If the "
            "tool changed during them, choose others with --pin or --accept."
        )


def roles(runs: pd.DataFrame) -> pd.Series:
    """Each run's verdict, or `baseline` for one of those that raised no alarm."""
    return runs["verdict"].mask(runs["in_baseline"] & (runs["verdict"] != "alarm"), "baseline")


def tables_of(state: Watch) -> Iterator[tuple[str, pd.DataFrame]]:
    # In one or two runs, a noisy tool loses many cases by chance.
    if not state.passed or len(state.recent) >= 3:
        title = "Steadily lost" if len(state.recent) >= 3 else "Lost so far"
        if "issue" in state.lost:
            yield from (*listing(title, state.lost), *listing("New", state.new))
        elif len(state.lost):
            lost = state.lost[["case", "label", "vuln_class", "baseline", "candidate"]]
            own = lost["case"].tolist() != lost["label"].tolist()
            yield f"{title} ({len(lost)})", lost if own else lost.drop(columns="label")
    runs = state.runs[::-1]
    shown = runs[["run", state.metric, "completion", "coverage"]].assign(verdict=roles(runs))
    yield (
        "The runs, the latest first",
        shown.assign(reasons=runs["reasons"].mask(runs["in_baseline"], "")),
    )
