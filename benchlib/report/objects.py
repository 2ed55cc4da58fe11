"""Suites, runs, comparisons and whole scorings, as a notebook shows them."""

from functools import singledispatch

import pandas as pd
from markupsafe import Markup

from benchlib.model import Run, Shown, Suite
from benchlib.readers.runs import Runs
from benchlib.report.html import Html, badge, bullets, point, show, signature
from benchlib.stats import words
from benchlib.stats.outcome import Judged, Outcome
from benchlib.stats.tables import run_table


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
    about = (
        f"{words.plural(len(suite.cases), 'case')} with {words.plural(flaws, 'flaw')} "
        f"and {words.plural(safe, 'safe spot')}; filters: {suite.filters}. "
    )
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


@to_html.register
def outcome_html(outcome: Outcome) -> Html:
    title = Markup("<p><strong>{}:</strong> {}</p>").format(badge(outcome.answer), outcome.subject)
    reasons = [Markup("<strong>{}</strong>").format(reason.text) for reason in outcome.reasons]
    tables = (show(table, fold=name) for name, table in outcome.tables)
    foot = signature(outcome.signature) if outcome.signature else None
    return Html(title, bullets([*reasons, *outcome.notes]), *tables, foot)


@to_html.register
def judged_html(result: Judged) -> Html:
    return outcome_html(result.outcome)
