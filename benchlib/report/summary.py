"""A whole scoring on one screen."""

import os
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

import pandas as pd
from markupsafe import Markup

from benchlib.errors import listed
from benchlib.model import Suite
from benchlib.report.html import FOLD, Html, bullets, point, signature
from benchlib.stats import audit, words
from benchlib.stats.outcome import FAILED, PASSED
from benchlib.stats.tables import losses

Card = tuple[str, str, str]  # the question, the answer, and its details
_CAVEAT = Markup('<div class="wide"><dt>Keep in mind</dt> <dd>{}</dd></div>')
_LINK = Markup('<a href="{0}.html{1}" data-to="{0}">See what changed</a>')
_CARD = Markup("<div><dt>{}</dt> <dd><strong>{}</strong> {}</dd></div>")


def _how_sure(best: pd.Series, second: pd.Series) -> Card:
    metric = best["metric"]
    rival, lead = f"{second['run']} ({words.rate(second[metric])})", best[metric] - second[metric]
    if best["tied_with"]:
        tied = listed(best["tied_with"], 3)
        return "How sure?", "No clear lead", f"A paired test cannot tell it from {tied}."
    if (-lead if metric == "fpr" else lead) <= 0:
        return "How sure?", "No clear lead", f"{rival} is behind only for its failed attempts."
    told = f"Its lead over {rival} is more than chance"
    if second["completion"] < best["completion"]:
        told += f", but that run completed only {words.percent(second['completion'])}"
    judged = " on judged findings" if best["unjudged"] or second["unjudged"] else ""
    return "How sure?", f"A clear lead{judged}", f"{told}."


def _best(best: pd.Series, rivals: pd.DataFrame) -> Iterator[Card]:
    metric = best["metric"]
    name, ends = words.METRICS[metric], best[[f"{metric}_low", f"{metric}_high"]]
    score = f"{name} {words.rate(best[metric])} ({words.interval(*ends) or 'no interval'})"
    lead = "Best" if len(rivals) else "The only ranked run"
    yield f"{lead} on {words.languages(best['languages'])}", best["run"], score
    if len(rivals):
        yield _how_sure(best, rivals.iloc[0])


def _cost(best: pd.Series) -> Card:
    """For one review of a case, as a total would grow with the repeats."""
    cost, seconds = best["cost_per_case"], best["seconds_per_case"]
    price = "Not recorded" if pd.isna(cost) else f"{words.dollars(cost)} a case"
    time = "" if pd.isna(seconds) else f"One review takes {words.time_taken(seconds)}."
    return "What does it cost?", price, time


def _link(change: Any) -> Markup:
    """On the site, the way to what changed."""
    if not os.environ.get("BENCHLIB_SITE"):
        return Markup()
    if words.missing(change.baseline) or change.baseline.endswith(" pooled"):  # a series
        return _LINK.format("watch", "")
    pair = {"baseline": change.baseline, "candidate": change.candidate}
    return _LINK.format("compare", f"?{urlencode(pair)}")


def _worse(changes: pd.DataFrame, board: pd.DataFrame | None) -> Card:
    question = "Did anything get worse?"
    worse = changes[(changes["gate"] == FAILED) | (changes["verdict"] == "alarm")]
    stopped = [] if board is None else [*board["run"][board["stopped_early"]]]
    if worse.empty and stopped:
        return question, f"Yes: {listed(stopped, 2)}", "A clear regression ended it early."
    if changes.empty:
        return question, "Cannot tell", "No tool has been run twice."
    unmeasured = changes[changes["gate"] != PASSED]
    if len(unmeasured) or len(worse):
        first = (worse if len(worse) else unmeasured).drop_duplicates("tool")
        answer = f"{'Yes' if len(worse) else 'Not measured'}: {listed([*first['tool']], 2)}"
        told = [
            Markup("{}: {}. {}").format(x.tool, x.verdict, _link(x))
            for x in pd.concat([worse, unmeasured]).drop_duplicates().itertuples()
        ]
        return question, answer, Markup("<br>").join(told)
    answer = "No change in the findings"
    if board is not None:
        answer = "Not on judged findings" if board["unjudged"].any() else "No"
    if not changes["verdict"].isin(("equivalent", "improved", "steady")).all():
        answer = "Not settled"
    tools = changes.drop_duplicates(["verdict", "tool"]).groupby("verdict")["tool"]
    states = [f"{listed(list(own), 3)}: {verdict}" for verdict, own in tools]
    return question, answer, f"{'; '.join(states)}."


def _caveat(board: pd.DataFrame, suite: Suite | None) -> str:
    metric, ranked = board["metric"].iloc[0], board.dropna(subset="rank")
    parts = [f"{suite.credit.removesuffix('.')}."] if suite and suite.credit else []
    below = ranked["run"][ranked[metric] < ranked["flag_everything"]]
    if metric != "fpr" and len(below) and board["pair_accuracy"].notna().any():
        who = f"{len(below)} of the {len(ranked)} ranked runs have"
        parts.append(
            f"{f'{below.iloc[0]} has' if len(below) == 1 else who} a lower {words.METRICS[metric]} "
            "than a tool that flags everything, so pair accuracy says more."
        )
    if metric == "precision":
        parts.append("A tool can raise its precision by reporting less.")
    if board["unjudged"].any():
        parts.append("Findings on no label are unjudged: they count neither for nor against.")
    if not parts:
        cases = words.plural(board["cases"].max(), "case")
        parts.append(f"These scores rest on {cases}, and may not hold on other code.")
    return " ".join(parts)


def _weakness(verdicts: pd.DataFrame, best: pd.Series) -> Markup:
    own = verdicts[(verdicts["run"] == best["run"]) & verdicts["vulnerable"]]
    lost = losses(own[own["fp"] == 0], "vuln_class").groupby("vuln_class")["lost"].sum()
    parts = [f"{name} ({words.count(number)})" for name, number in lost.nlargest(3).items()]
    told = "misses no flaw" if best["tp"] else "has no flaw to find in these cases"
    if own.empty and best["tp"]:
        told = "may miss flaws, as the suite labels none"
    if parts:
        told = f"has the most misses in {', '.join(parts)}"
    alarms = words.count(best["fp"])
    return point("Where it fails:", f"{best['run']} {told}; false positives: {alarms}.")


def _completeness(board: pd.DataFrame, has_series: bool) -> Iterator[Markup]:
    if stopped := [*board["run"][board["stopped_early"]]]:
        yield point("Stopped early, as a regression was clear:", f"{', '.join(stopped)}.")
    if samples := [f"{x.run} ({x.sample})" for x in board.itertuples() if x.sample]:
        yield point("Samples, with the units drawn:", f"{', '.join(samples)}.")
    # A run that only lacks cases is named once, as incomplete.
    lacking = board["incomplete"] & (board["completion"] >= board["own_coverage"] - 1e-9)
    failing = board["partial"] & ~lacking
    for title, rows, share in (
        ("Incomplete and not ranked, with the share held:", board["incomplete"], "own_coverage"),
        ("Partial, with the share of attempts that ended well:", failing, "completion"),
        (
            "Retried, with the first tries that ended well:",
            board.eval("first_try < completion"),
            "first_try",
        ),
    ):
        if parts := [f"{x['run']} ({words.percent(x[share])})" for _, x in board[rows].iterrows()]:
            yield point(title, f"{', '.join(parts)}.")
    if "judged" in board and len(waiting := board[board["unjudged"] > 0]):
        parts = [
            f"{x.run} {words.interval(x.precision_min, x.precision_max)} "
            f"({words.percent(x.judged)} judged)"
            for x in waiting.itertuples()
        ]
        yield point(
            "Precision, if the unjudged findings are false or real:", f"{', '.join(parts)}."
        )
    if "model-labelled" in board["signature"].iloc[0]:
        told = " ".join(audit.sentence(x) for x in board.itertuples() if x.model_labelled)
        yield point("Model-labelled:", told or "some of the triage decisions behind these scores.")
    if not (board["incomplete"] | board["partial"]).any():
        latest = " Of a series, only the latest run counts here." if has_series else ""
        yield point("How complete:", f"every attempt of every run ended well.{latest}")


def _what_to_ship(frontier: pd.DataFrame) -> Card:
    for chosen in frontier[frontier["chosen"]].itertuples():
        told = " ".join(chosen.advice)
        if chosen.blocked:
            return "What to ship", "Nothing yet", told.removeprefix("Ship nothing yet: ")
        return "What to ship", chosen.setup, told.replace(f"Ship {chosen.setup}, at", "At", 1)
    return "What to ship", "Nothing yet", "No setup answers nine in ten of these cases."


def _cards(cards: list[Card], caveat: str = "") -> Markup:
    shown = [_CARD.format(*card) for card in cards] + [_CAVEAT.format(caveat)] * bool(caveat)
    return Markup('<dl class="cards">{}</dl>').format(Markup("\n").join(shown))


def show_summary(
    board: pd.DataFrame | None,
    verdicts: pd.DataFrame,
    suite: Suite | None = None,
    changes: pd.DataFrame | None = None,
    frontier: pd.DataFrame | None = None,
) -> Html:
    """Who is best, how sure that is, what it costs, what to keep in mind, and what is incomplete.

    With `changes` or `frontier`, their answers come first and the rest is folded.

    Args:
        board: What `leaderboard` gave, or None if the cases have no labels.
        verdicts: The verdicts that it was given.
        suite: The suite, for what it says about its labels.
        changes: What `changes` gave, to say whether anything got worse.
        frontier: What `frontier` gave for those `changes`, to say what to ship.

    >>> verdicts = bl.score("corpus", "fixtures/runs")
    >>> repr(bl.show_summary(bl.leaderboard(verdicts), verdicts))[:34]
    'Best on 10 languages claude-review'
    """
    if board is None:
        unknown = "What to ship", "Cannot tell", "It takes labels; benchlib triage makes them."
        return Html(_cards([unknown] if changes is None else [unknown, _worse(changes, None)]))
    has_series = "series" in verdicts and bool(verdicts["series"].notna().any())
    ranked, points = board.dropna(subset="rank"), list(_completeness(board, has_series))
    cards: list[Card] = [("Best", "None is ranked", "No run is complete and has a score.")]
    if len(ranked):
        # The leader on the most languages, and then on the most cases, speaks for the suite.
        leaders = ranked.drop_duplicates("languages")
        breadth = leaders["languages"].str.count(",")
        best = leaders.loc[leaders["cases"][breadth == breadth.max()].idxmax()]
        cards = [*_best(best, ranked[ranked["languages"] == best["languages"]][1:]), _cost(best)]
        points.insert(0, _weakness(verdicts, best))
        if others := [
            f"{x.run} on {words.languages(x.languages)}"
            for x in leaders.drop(best.name).itertuples()
            if x.rank == 1
        ]:
            points.insert(0, point("Best elsewhere:", f"{'; '.join(others)}."))
    first = [] if frontier is None else [_what_to_ship(frontier)]
    first += [] if changes is None else [_worse(changes, board)]
    caveat = _caveat(board, suite)
    if not first:
        shown = Html(_cards(cards, caveat), bullets(points))
    else:
        lacking = int((board["incomplete"] | board["partial"]).sum())
        title = "Who is best, how sure that is, and what it costs"
        title += f"; runs that lack answers: {lacking}" if lacking else ""
        details = Html(_cards(cards), bullets(points))
        shown = Html(_cards(first, caveat), FOLD.format(title, details))
    return Html(shown, signature(board["signature"].iloc[0]))
