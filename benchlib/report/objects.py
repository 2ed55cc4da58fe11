"""Suites, runs, comparisons and whole scorings, as a notebook shows them."""

from functools import singledispatch

import pandas as pd
from markupsafe import Markup

from benchlib.model import Run, Shown, Suite
from benchlib.readers.runs import Runs
from benchlib.report.html import Html, badge, bullets, point, show, signature
from benchlib.stats import words
from benchlib.stats.outcome import Judged, Outcome
from benchlib.stats.pair import TwoRuns
from benchlib.stats.tables import fallen, run_table
from benchlib.stats.watch_state import Watch


@singledispatch
def to_html(thing: Shown) -> Html:
    """To show a new type, derive it from `Shown` and register a function for it here."""
    return Html(repr(thing))


@to_html.register
def suite_html(suite: Suite) -> Html:
    labels = pd.DataFrame(
        [(c.language, x.vulnerable, not x.vulnerable) for c in suite.cases for x in c.labels],
        columns=["language", "flaws", "safe"],
    )
    flaws, safe = labels["flaws"].sum(), labels["safe"].sum()
    held = f"{words.plural(flaws, 'flaw')} and {words.plural(safe, 'safe spot')}"
    cases = words.plural(len(suite.cases), "case")
    about = f"{cases} with {held if len(labels) else 'no labels'}; filters: {suite.filters}. "
    if proven := sum(case.proven for case in suite.cases):
        about += f"Proven by execution: {words.plural(proven, 'case')}. "
    head = Markup("<p>{}</p>").format(point(f"The suite {suite.name}:", about + suite.credit))
    return Html(head, show(labels.groupby("language").sum(), fold="By language", empty=None))


@to_html.register
def run_html(run: Run) -> Html:
    return runs_html(Runs([run]))


@to_html.register
def runs_html(runs: Runs) -> Html:
    if not runs:
        return Html("No runs.")
    table = run_table(runs).drop(columns="changed").replace("", None)
    return show(table.dropna(axis="columns", how="all"))


@to_html.register(Outcome)
def outcome_html(outcome: Outcome, of: TwoRuns | Watch | None = None) -> Html:
    title = Markup("<p><strong>{}:</strong> {}</p>").format(badge(outcome.answer), outcome.subject)
    reasons = [Markup("<strong>{}</strong>").format(reason.text) for reason in outcome.reasons]
    tables = (show(table, of, fold=name) for name, table in outcome.tables)
    foot = signature(outcome.signature) if outcome.signature else None
    return Html(title, bullets([*reasons, *outcome.notes]), *tables, foot)


@to_html.register
def judged_html(result: Judged) -> Html:
    return outcome_html(result.outcome, result if isinstance(result, TwoRuns) else None)


@to_html.register
def watch_html(state: Watch) -> Html:
    nights = fallen(state, 20).rename_axis(columns="night")
    if state.metric == "found_again":  # each row is an issue, named `case: place (id)`
        parts = nights.index.astype(str).str.extract(
            r"(?s)(?P<case>.*?): (?P<place>.*?)(?::<NA>)? \(\w+\)$"
        )
        nights = nights.set_index(pd.MultiIndex.from_frame(parts))
    each = show(nights, state, heat=True, fold="What fell most, night by night", empty=None)
    return Html(outcome_html(state.outcome, state), each)
