"""Is the latest run of a series still as good as its baseline? The gate, with its history."""

from collections.abc import Sequence
from math import nan, sqrt
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from benchlib.errors import InputError, unknown
from benchlib.scoring.metrics import divide
from benchlib.stats import causes, nights, rows, words
from benchlib.stats.alarms import Night, Series, spread
from benchlib.stats.checks import all_checks, beyond_chance, support
from benchlib.stats.coverage import MIN_COVERAGE, holding
from benchlib.stats.evidence import Attempts, Evidence, without_labels
from benchlib.stats.findings import describe_issues, issue_table
from benchlib.stats.gate import FALSE_ALARMS, checked, common_notes, spending
from benchlib.stats.intervals import Z
from benchlib.stats.outcome import NOT_MEASURED, Outcome, Reason
from benchlib.stats.paired import Test, paired_test
from benchlib.stats.significance import mean_of, sum_by
from benchlib.stats.watch_state import Watch, notes_on, tables_of
from benchlib.workspace.options import MARGIN, Gate

BASELINE_RUNS = 7
_STEADY = 0.8  # a case that was right this often, and is now wrong this often, is steadily lost


def _check(size: int, false_alarms: float, period: int, age: float | None) -> None:
    for sound, message in (
        (size >= 1, "the baseline needs at least one run"),
        (0 < false_alarms < 1, f"the false alarms are {false_alarms:g}; give a share, as in 0.05"),
        (period >= 1, f"the period is {period}; give a number of runs, such as 30"),
        (age is None or age >= 0, f"the greatest age is {age}; give a number of days"),
    ):
        if not sound:
            raise InputError(message)


def _episodes(verdicts: Sequence[str]) -> list[tuple[int, int]]:
    """The first and last run of each unbroken alarm."""
    edges = np.flatnonzero(np.diff([0, *(x == "alarm" for x in verdicts), 0])).tolist()
    return [(first, end - 1) for first, end in zip(edges[::2], edges[1::2], strict=True)]


def _steadily(moves: pd.DataFrame, was: str, now: str) -> pd.DataFrame:
    moved = moves[(moves[was] >= _STEADY - 1e-9) & (moves[now] <= 1 - _STEADY + 1e-9)]
    return moved.reset_index(drop=True)


def _follow(
    series: Series, runs: pd.DataFrame, pins: Sequence[str], size: int
) -> tuple[list[Night], list[str]]:
    """The state after each run, and its verdict."""
    names = series.names
    start = max((n for n, accepted in enumerate(runs["accepted"]) if accepted), default=0)
    if pins:
        if missing := set(pins) - set(names):
            raise unknown("run", min(missing), names)
        series.pin([run for run in names if run in pins])
        start = names.index(series.baseline[-1]) + 1
    states, verdicts = [], []
    for number, run in enumerate(names):
        early = len(series.baseline) < size or number < start
        if number >= start:
            state = series.night(run, size)
        else:
            reasons, coverage = series.problems(run, [])
            waiting = Reason("too early", NOT_MEASURED, "No run has followed the baseline yet.")
            state = Night(tuple(reasons or [waiting]), bool(reasons), None, coverage)
        states.append(state)
        if state.alarm:
            verdicts.append("alarm")
        elif any(reason.check != "too early" for reason in state.reasons):
            verdicts.append(NOT_MEASURED)
        else:
            verdicts.append("too early" if early else "steady")
    return states, verdicts


def _each_run(series: Series, verdicts: pd.DataFrame) -> tuple[Sequence[float], pd.DataFrame]:
    """Each run's score, and the share of its verdicts on each case that were right.

    A case that was always answered, and never got a verdict, is left out.
    With no labels, they are the share of the baseline's issues found again, and each issue.
    """
    attempts, names = series.attempts, series.names
    everything = Evidence(attempts, [], names)

    def by_run(values: np.ndarray) -> np.ndarray:
        ends = np.bincount(everything.run_of, minlength=len(names)).cumsum()
        return np.column_stack([mean_of(own) for own in np.split(values, ends[:-1], axis=1)])

    if series.metric:
        held = (rows.take(own, holding(own)) for own in map(attempts.runs.__getitem__, names))
        good, bad = ("tp", "confirmed", "tn"), ("fp", "fn", "pool missed")
        right, judged, told = (
            by_run(sum_by(attempts.case_of, everything.where_answered(everything.count(*kinds))))
            for kinds in (good, good + bad, ("unjudged",))
        )
        # An answer with no verdict is known to be right only if it is quiet.
        shares = np.where(judged == 0, told == 0, divide(right, judged))
        cases = pd.DataFrame(shares, attempts.cases, names)
        cases = cases[np.nansum(judged, 1) + np.isnan(judged).sum(1) > 0]
        return [rows.total(own, series.metric) for own in held], cases.rename_axis("case")
    found, _, issues = everything.issues
    found = by_run(found)
    weights = np.where(np.isfinite(found), support(found, np.isin(names, series.baseline)), nan)
    told = describe_issues(verdicts).itertuples()
    names_of = {x.issue: f"{x.case}: {words.path(x.file)}:{x.line} ({x.issue})" for x in told}
    labels = [names_of.get(issue, issue) for issue in issues]
    scores = divide(np.nansum(found * weights, 0), np.nansum(weights, 0))
    return list(scores), pd.DataFrame(found, pd.Index(labels, name="case"), names)


def _noise(series: Series, scores: pd.Series) -> tuple[tuple[float, float], bool, float]:
    """The band of an unchanged tool, whether nights differ by themselves, and what would show."""
    from scipy.special import chdtri

    size = len(series.baseline)
    if size < 3:  # too few nights to tell their noise
        return (nan, nan), False, nan
    levels = series.levels(series.metric or "lost findings", "", series.baseline[:1])[:, :size]
    within, between = spread(levels), float(np.nansum(levels, 0).std(ddof=1))
    uneven = between**2 > within**2 * chdtri(size - 1, 0.02) / (size - 1) + 1e-12
    deviation = between if uneven else within
    middle, reach = float(scores[series.baseline].mean()), Z * deviation * sqrt(1 + 1 / size)
    error, quantile = deviation * sqrt(1 / 7 + 1 / size), NormalDist().inv_cdf
    needed = max(-quantile(series.budget / 2) * error * (1.3 if uneven else 1), series.margin)
    return (
        (middle - reach, middle + reach),
        bool(uneven),
        needed + quantile(0.8) * error if error else nan,
    )


def _of_recent(
    series: Series,
    evidence: Evidence,
    recent: list[str],
    verdicts: pd.DataFrame,
    scores: pd.Series,
    alarm: bool,
) -> dict[str, Any]:
    """The fields of a `Watch` that hold the recent runs against the baseline."""
    metric, groups = series.metric, (evidence.baseline, evidence.candidate)
    sides = [rows.pooled([series.attempts.runs[run] for run in own]) for own in groups]
    paired = rows.pair_up(sides[0], sides[1])[0]
    if not recent:
        paired = rows.take(paired, np.arange(0))
    checks = all_checks(evidence, metric) if recent else []
    suspects = [check for check in checks if alarm and check.drop > series.margin]
    if metric:
        test, moves = paired_test(*rows.counts(paired), metric), causes.flips(paired)
    else:
        before, after = (float(scores[own].mean()) for own in ([*evidence.baseline], recent))
        test, moves = Test(before, after, after - before), issue_table(evidence, verdicts)
        for side in ("baseline", "candidate"):
            moves[side] = moves[f"{side}_found"] / moves[f"{side}_repeats"]
        moves = moves.assign(path=moves["file"], change=moves["candidate"] - moves["baseline"])
    done = [float(divide(x["first_try"].sum(), x["attempts"].sum())) for x in sides]
    failed = beyond_chance(checks, suspects, FALSE_ALARMS)
    return {
        "scores": (test.baseline, test.candidate),
        "difference": test.difference,
        "interval": (test.low, test.high),
        "completion": (done[0] if series.baseline else nan, done[1] if recent else nan),
        "cost": spending(sides, "cost"),
        "seconds": spending(sides, "seconds"),
        "slices": causes.slice_table(paired, checks, failed, metric or "", 0),
        "lost": _steadily(moves, "baseline", "candidate"),
        "new": _steadily(moves.head(0) if metric else moves, "candidate", "baseline"),
    }


def watch(
    verdicts: pd.DataFrame,
    baseline: int | str | Sequence[str] = BASELINE_RUNS,
    *,
    series: str | None = None,
    metric: str = "f1",
    findings: pd.DataFrame | None = None,
    margin: float = MARGIN,
    false_alarms: float = 0.05,
    period: int = 30,
    max_age: float | None = None,
    min_coverage: float = MIN_COVERAGE,
) -> Watch:
    """Is the latest run of a series still as good as its baseline? See docs/gate.md.

    Args:
        verdicts: What `score` gave for the runs.
        baseline: How many of the first usable runs make the baseline, or the names of its runs.
        series: Which series or tool, if the verdicts hold several.
        metric: `precision`, `recall`, `f1`, `f2`, `fpr` or `youden`.
        findings: What `bl.findings` gave for the runs, to ignore the labels and watch these.
        margin: A drop inside this raises no alarm.
        false_alarms, period: The allowed chance of any false alarm within `period` runs.
        max_age: Days until the latest run is overdue. Default: for a `--fresh` series, from the
            gaps between its runs.
        min_coverage: A run that holds a smaller share of its cases is incomplete.

    >>> bl.watch(bl.score("corpus", bl.simulated_series(nights=12, drop_at=10)))
    <simulated, 12 runs: alarm (f1) since simulated-night-10>
    """
    pins = (
        [] if isinstance(baseline, int) else [baseline] if isinstance(baseline, str) else baseline
    )
    size = baseline if isinstance(baseline, int) else len(set(pins))
    _check(size, false_alarms, period, max_age)
    gate = checked(Gate(metric, margin, min_coverage))
    name, runs = nights.one_series(verdicts, series)
    names, chosen = list(runs.index), verdicts["run"].isin(runs.index)
    if not chosen.all():  # a copy of a long series is large
        verdicts = verdicts[chosen]
    rows.refuse_mixed_rules(verdicts)
    if findings is not None:
        verdicts = without_labels(verdicts, findings)
    scored: str | None = rows.for_triage(gate.metric, verdicts)
    if not rows.is_labelled(verdicts):
        scored = None
    elif scored and not rows.measurable(rows.as_rows(verdicts), scored):
        raise InputError(f"{name}: these cases have no {scored}; try --metric or --findings")
    attempts = Attempts(verdicts)
    followed = Series(attempts, names, scored, gate, false_alarms / period)
    states, said = _follow(followed, runs, pins, size)
    if late := nights.overdue(runs, max_age):
        overdue = Reason("overdue", NOT_MEASURED, f"A run is overdue: the latest is {late}.")
        others = states[-1].reasons if states[-1].alarm else ()
        states[-1], said[-1] = states[-1]._replace(reasons=(*others, overdue)), "alarm"

    base, episodes, first, since = followed.baseline, _episodes(said), None, None
    if said[-1] == "alarm":
        first = episodes.pop()[0]
        since = min(first, names.index(states[-1].since or names[-1]))
    # The runs to describe: those of the alarm, or else those after the last one.
    begin = since if since is not None else episodes[-1][1] + 1 if episodes else 0
    begin = len(names) - 1 if said[-1] == NOT_MEASURED else begin
    recent = names[max(begin, names.index(base[-1]) + 1) :][-BASELINE_RUNS:] if base else []
    scores, cases = _each_run(followed, verdicts)
    scores = pd.Series(scores, names)
    band, uneven, detectable = _noise(followed, scores)
    earlier = base
    if len(base) > 1 and base[-1] == names[-1]:  # it was held against these before it joined them
        earlier, recent = base[:-1], base[-1:]
    evidence = Evidence(attempts, earlier or names[-1:], recent or base or names[-1:])
    columns = [attempts.columns[run] for run in names]
    ended = [attempts.completed[:, own][attempts.made[:, own]] for own in columns]
    table = {
        "run": names,
        "date": nights.as_times(runs["date"]),
        scored or "found_again": scores.to_numpy(),
        "completion": [x.mean() if len(x) else nan for x in ended],
        "coverage": [state.coverage for state in states],
        "in_baseline": [run in base for run in names],
        "verdict": said,
        "reasons": [
            ", ".join(x.check for x in own.reasons if x.check != "too early") for own in states
        ],
        "sample": [*runs["sample"]],
        "stopped_early": [*runs["stopped_early"]],
        "changed": nights.setup_changes(runs),
    }
    state = Watch(
        outcome=Outcome("", states[-1].reasons),
        series=name,
        verdict=said[-1],
        first_alarm=None if first is None else names[first],
        since=None if since is None else names[since],
        past_alarms=tuple((names[a], names[b]) for a, b in episodes),
        latest=names[-1],
        baseline=tuple(base),
        baseline_size=size,
        recent=tuple(recent),
        metric=scored or "found_again",
        band=band,
        detectable=detectable,
        uneven=uneven,
        units=len(set(attempts.units)),
        margin=margin,
        false_alarms=false_alarms,
        period=period,
        overdue=late,
        runs=pd.DataFrame(table),
        cases=cases,
        **_of_recent(followed, evidence, recent, verdicts, scores, since is not None),
        signature=verdicts["signature"].iloc[0],
    )
    notes = notes_on(state, common_notes(evidence, state.cost, state.seconds))
    subject = f"{state.latest} of the series {name}; {state.verdict}."
    outcome = Outcome(
        subject, states[-1].reasons, tuple(notes), tuple(tables_of(state)), state.signature
    )
    return replace(state, outcome=outcome)
