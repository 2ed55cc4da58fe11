"""A watched series in words, for the terminal, Markdown and pages alike."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from benchlib.display import markdown
from benchlib.display.comparison import flip_cells
from benchlib.stats import words
from benchlib.stats.paired import FEWEST_UNITS
from benchlib.stats.words import listed, percent, plural, rate

if TYPE_CHECKING:
    from benchlib.stats.watching import Watch


def _why(state: "Watch") -> Iterator[str]:
    latest = state.runs.iloc[-1]
    fell = f"{words.title(state.metric)} has {'risen' if state.metric == 'fpr' else 'fallen'}"
    told = {
        "dead": "no attempt of the latest run ended well",
        "failing": f"only {percent(latest.completion)} of the latest run's attempts ended well",
        "silent": "the latest run has no finding at all",
        "incomplete": f"the latest run is incomplete, with {percent(latest.coverage)} of its cases",
        "unmatched": "the latest run shares too few cases with the baseline",
        "overdue": f"a run is overdue: the latest is {state.overdue}",
        "completion": "completion has fallen",
        "lost findings": "findings of the baseline are no longer reported",
        "new findings": "there are more new findings than usual",
    }
    return (told.get(reason, fell) for reason in state.reasons)


def _headline(state: "Watch") -> str:
    if state.reasons:
        when = f" Since {state.since}; first raised at {state.first_alarm}."
        why = "; ".join(_why(state))
        return f"{why[0].upper()}{why[1:]}.{'' if state.reasons == ('overdue',) else when}"
    if state.verdict == "steady":
        return f"Up to {state.latest}, no drop is beyond both chance and the margin."
    if state.recent:
        return (
            f"{state.latest} lost much of what the baseline found in every run, but with so few "
            "issues or runs that could be chance. The next runs will tell."
        )
    has = f"{len(state.baseline)} of its {plural(state.baseline_size, 'run')}"
    return f"The baseline has {has}, and the first verdict comes with the run after those."


def _span(names: tuple[str, ...]) -> str:
    if len(names) < 3:
        return " and ".join(dict.fromkeys(names))
    return f"{len(names)} runs, {names[0]} to {names[-1]}"


def _changes(state: "Watch") -> Iterator[str]:
    if not words.missing(state.difference):
        ends = words.interval(*state.interval, True)
        ends = f" (95% interval {ends})" if ends else ""
        yield (
            f"{words.title(state.metric)} on the answered cases went from {rate(state.scores[0])} "
            f"in the baseline to {rate(state.scores[1])} in {_span(state.recent)}, a change of "
            f"{rate(state.difference, True)}{ends}."
        )
    if state.recent:
        before, after = map(percent, state.completion)
        yield f"Completion at the first try: from {before} to {after}."
    worse = state.slices[state.slices["verdict"] == "regressed"]
    if state.reasons and len(worse):
        parts = (f"{x.group} ({rate(x.difference, True)})" for x in worse.itertuples())
        yield f"Slices that fell, after Holm's correction: {', '.join(parts)}."
    # In one or two runs, a noisy tool loses many cases by chance.
    if state.verdict != "steady" or len(state.recent) >= 3:
        verb = "Steadily lost" if len(state.recent) >= 3 else "Lost so far"
        for title, table in ((verb, state.lost), ("New", state.new)):
            names = [
                f"{x.case}: {x.path if os.environ.get(words.NO_SOURCE) else x.title}"
                if "issue" in table
                else flip_cells(x)[0]
                for x in table.itertuples()
            ]
            if names:
                yield f"{title} ({len(names)}): {listed(names)}."


def describe(state: "Watch") -> list[str]:
    """A series in a few sentences, the verdict first."""
    runs = state.runs
    lines = [f"{state.verdict}: {_headline(state)}", *_changes(state)]
    changes = [f"{x.changed} (at {x.run})" for x in runs.itertuples() if x.changed]
    if changes:
        lines.append(f"The setup changed: {'; '.join(changes[-5:])}.")
    elif state.reasons:
        lines.append("No change of tool, version, model or prompt was recorded.")
    for title, column in (("Samples", "sample"), ("Stopped early", "stopped_early")):
        if runs[column].any():
            lines.append(f"{title}: {listed([*runs['run'][runs[column]]], 5)}.")
    if state.past_alarms:
        ended = [" to ".join(dict.fromkeys(pair)) for pair in reversed(state.past_alarms)]
        lines.append(f"Earlier alarms, which have ended: {listed(ended, 5)}.")
    order = ", in the order of their names or as given" if runs["date"].isna().any() else ""
    lines.append(
        f"The series {state.series} has {plural(len(runs), 'run')}{order}. "
        f"Baseline: {_span(state.baseline) or 'no sound run yet'}."
    )
    lines.append(
        f"Budget: a {state.false_alarms * 100:g}% chance of any false alarm in "
        f"{plural(state.period, 'run')}. A drop within {state.margin:g} raises none."
    )
    if not words.missing(state.detectable):
        lines[-1] += f" One of about {rate(state.detectable)} would show within seven runs."
    if state.uneven:
        lines.append(
            "The baseline's runs differ by more than chance, so only a larger drop shows. If the "
            "tool changed during them, choose others with --pin or --accept."
        )
    if state.metric != "fpr" and state.scores[0] == 0:
        lines.append("The baseline scores 0, so no run can be worse; check the tool.")
    if state.units < FEWEST_UNITS:
        lines.append(
            f"With {plural(state.units, 'independent unit')}, even a large drop may take a week "
            "of runs to show; add cases."
        )
    return lines


def recent_runs(state: "Watch", most: int = 14) -> list[list[str]]:
    """A table of the last runs, with its heading first."""
    rows = [["run", state.metric.replace("_", " "), "completion", "coverage", "verdict"]]
    for row in state.runs.tail(most).to_dict("records"):
        verdict = "baseline" if row["in_baseline"] else row["verdict"]
        verdict += f" ({row['reasons']})" if row["reasons"] else ""
        shares = percent(row["completion"]), percent(row["coverage"])
        rows.append([row["run"], rate(row[state.metric]), *shares, verdict])
    return rows


def to_markdown(state: "Watch") -> str:
    head, *rows = recent_runs(state)
    title, table = f"benchlib watch: {state.verdict}", markdown.table(head, rows)
    return markdown.summary(title, describe(state), [table], state.signature)
