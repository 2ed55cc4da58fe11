"""Suites, runs, comparisons and whole scorings, as a notebook shows them."""

from functools import singledispatch

import pandas as pd
from markupsafe import Markup

from benchlib.display import comparison, watching
from benchlib.display.html import Html, badge, bullets, point, show, signature
from benchlib.model import Run, Shown, Suite
from benchlib.readers.runs import Runs
from benchlib.stats import words
from benchlib.stats.drift import Comparison
from benchlib.stats.watching import Watch
from benchlib.tables import run_table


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


def comparison_html(change: Comparison) -> Html:
    first, *rest = comparison.describe(change)
    headline, told = change.headline, first.partition(": ")[2]
    # Only a tool's own later run can regress.
    if "tool" in change.changed and headline in ("regressed", "improved"):
        headline = "worse" if headline == "regressed" else "better"
        told = f"{change.candidate} is {headline} than {change.baseline}, another tool. {told}"
        rest = [x.replace("regressed", "worse").replace("improved", "better") for x in rest]
    title = Markup("<p><strong>{}:</strong> {}</p>").format(badge(headline), told)
    return Html(title, bullets(rest), signature(change.signature))


def watch_html(state: Watch) -> Html:
    first, *rest = watching.describe(state)
    title = Markup("<p><strong>{}:</strong> {}</p>")
    title = title.format(badge(state.verdict), first.partition(": ")[2])
    return Html(title, bullets(rest), signature(state.signature))
