"""A frontier's answer in words, for the terminal and the overview alike."""

from collections.abc import Iterator, Sequence
from itertools import chain
from operator import attrgetter

import pandas as pd

from benchlib.model import Run, Suite
from benchlib.readers.series import SETUP
from benchlib.scoring.combining import Voters, has_answer
from benchlib.scoring.table import Scoring, verdicts_of
from benchlib.stats import tables, words
from benchlib.stats.outcome import PASSED
from benchlib.stats.rows import Rows


def objections(
    chosen: Sequence[Run],
    too_dear: Sequence[Run],
    scoring: Scoring,
    metric: str,
    changes: pd.DataFrame | None,
) -> tuple[list[str], list[str]]:
    """The gates that the chosen runs do not pass: those that block, and those that are only told.

    A series of the same setup speaks for a run.
    """
    if changes is None:
        tools, series = {run.tool for run in chosen}, {run.series for run in chosen} - {None}
        related = [run for run in scoring.runs if run.tool in tools or run.series in series]
        own = scoring._replace(runs=related)
        changes = tables.changes(verdicts_of(own, own.judged(out_of_scope=False)), metric)
    setup = attrgetter(*SETUP)
    alike = [x for x in scoring.runs if x.series and setup(x) in map(setup, chosen)]
    names = {run.name for run in (*chosen, *alike)}
    # To do worse than another setup that the budget rules out is the price of that budget.
    ruled_out = {x.name for x in too_dear if setup(x) not in map(setup, chosen)}
    blocking, told = [], []
    for x in changes[changes["gate"] != PASSED].itertuples():
        # Joined with its baseline, as two scans with other rules may be, a run replaces nothing.
        if x.candidate not in names or x.baseline in names:
            continue
        text = f"{x.candidate} does not pass its gate ({x.verdict})"
        if x.baseline in ruled_out:
            told.append(f"{text} against {x.baseline}, which does not fit the budget.")
        else:
            blocking.append(text)
    return blocking, told


def advice(frontier: pd.DataFrame, against: Sequence[str]) -> Iterator[str]:
    """The chosen setup, the score to expect of it, and what to keep in mind."""
    chosen, best = frontier[frontier["chosen"]].iloc[0], frontier.iloc[-1]
    name = words.METRICS[chosen["metric"]]
    price = "an unknown cost"
    if pd.notna(chosen["cost"]):
        price = f"{words.dollars(chosen['cost'])} a case"
    if against:
        yield f"Ship nothing yet: {'; '.join(dict.fromkeys(against))}."
    yield f"{'Otherwise the choice would be' if against else 'Ship'} {chosen['setup']}, at {price}."
    if pd.isna(chosen["held_out"]):
        yield f"{name} {words.rate(chosen['score'])} is flattered, as nothing was held out."
    else:
        ends = words.interval(chosen["held_out_low"], chosen["held_out_high"])
        yield f"{name} on held-out cases: {words.rate(chosen['held_out'])} ({ends})."
    if chosen["standing"] != "best":
        yield (
            f"It is the cheapest that a paired test cannot tell from the best, {best['setup']} "
            f"({words.rate(best['held_out'])} held out)."
        )
    if chosen["completion"] < 1 - 1e-9:
        yield f"It completed only {words.percent(chosen['completion'])} of the cases."
    if chosen["unjudged"]:
        yield f"Its unjudged findings ({words.count(chosen['unjudged'])}) were counted as false."


def gaps(chosen: Rows, suite: Suite, runs: Sequence[Voters], budget: float | None) -> Iterator[str]:
    """The evidence that the choice had to do without."""
    cases = len(set(chosen["case"][chosen["attempts"] > 0]))
    if cases < len(suite.cases):
        yield f"It was measured on only {cases} of the {len(suite.cases)} cases."
    if chosen["partial"].any():
        yield "It is partial: some of its calls failed, fell short or were never made."
    unpriced = [
        each.run.name
        for each in runs
        if any(x.usage.cost is None and has_answer(x) for x in chain(*each.attempts.values()))
    ]
    if unpriced and budget is not None:
        yield f"The budget leaves out answers of unknown cost, from: {', '.join(unpriced)}."
