"""A comparison of findings, for the terminal, Markdown and Jupyter."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd
from markupsafe import Markup

from benchlib.display import markdown
from benchlib.display.comparison import what_differs
from benchlib.display.html import Html, badge, bullets, show
from benchlib.display.results import records
from benchlib.stats import words
from benchlib.stats.findings import FindingsComparison
from benchlib.stats.turnover import LEVEL
from benchlib.stats.words import percent, plural


def _meaning(change: FindingsComparison) -> str:
    if not change.cases:
        return "There is no case that both runs completed, so nothing was compared."
    if change.deterministic:
        outcome = "any difference is a change" if change.p_value == 0 else "nothing differs"
        return f"{change.baseline} is a deterministic scanner, so no repeats are needed: {outcome}."
    if change.repeats_needed:
        old, new = change.repeats_needed
        few = f"differences in only {plural(change.varying, 'case')}"
        given = (
            f"With {change.repeats[0]} and {change.repeats[1]} repeats, and "
            f"{few if change.varying else 'so few cases'}"
        )
        if words.missing(change.p_value):
            problem = "There was no test: it takes two baseline repeats to see what chance does."
        elif min(change.repeats) > 1:
            problem = f"{given}, only a large and steady change can reach significance."
        else:
            problem = f"{given}, no change could have reached significance, however large."
        return (
            f"{problem} The differences are only listed. Record the baseline with --repeats {old} "
            f"and the candidate with --repeats {new}, or more."
        )
    tested = f"p-value {words.p_value(change.p_value)}; a change takes less than {LEVEL}"
    if change.verdict == "changed":
        return f"That is more than repeats differ by chance ({tested}). It may be better or worse."
    return f"Repeats can differ this much by chance ({tested}). That does not show they are alike."


def describe(change: FindingsComparison) -> Iterator[str]:
    """A few sentences, the result first."""
    lost = (change.lost["baseline_found"] == change.lost["baseline_repeats"]).sum()
    new = (change.new["candidate_found"] == change.new["candidate_repeats"]).sum()
    faults = ", and ".join(change.faults)
    if change.gate == "incomplete":
        yield f"This fails the gate, as {faults}. Record again to retry."
    if change.cases:
        steady = [
            f" ({number:,} of them found in every repeat)" if number and repeats > 1 else ""
            for number, repeats in zip((lost, new), change.repeats, strict=True)
        ]
        yield (
            f"{change.candidate} lost {len(change.lost):,} of the "
            f"{plural(change.issues[0], 'issue')} of {change.baseline}{steady[0]}, and has "
            f"{len(change.new):,} new{steady[1]}."
        )
    yield _meaning(change)
    if change.faults and change.gate != "incomplete":
        yield f"The evidence is also incomplete: {faults}."
    yield (
        f"Compared on {change.cases} of {plural(change.due, 'case')}. Completion: from "
        f"{percent(change.completion[0])} to {percent(change.completion[1])}."
    )
    for run, statuses in change.failures.items():
        if told := ", ".join(f"{number} {status}" for status, number in sorted(statuses.items())):
            yield f"Attempts of {run} with no answer, which say nothing about any issue: {told}."
    reasons = defaultdict(list)
    for name, why in change.left_out.items():
        reasons[why].append(name)
    for why, names in reasons.items():
        yield f"Left out ({why}): {words.listed(names, 5)}."
    for run, total in change.unmapped.items():
        yield f"Not compared, as they map to no case: {plural(total, 'finding')} of {run}."
    for run in change.samples:
        yield f"{run} is a sample."
    if change.changed:
        yield what_differs(change.changed)


def listings(change: FindingsComparison, most: int) -> Iterator[tuple[str, pd.DataFrame]]:
    """The first issues of each kind as text, under a title."""
    kinds = {"Lost": change.lost, "New": change.new, "Found more or less often": change.shifted}
    for name, table in kinds.items():
        rows = [
            {
                "case": row["case"],
                "place": ":".join(str(x) for x in (row["file"], row["line"]) if x) or words.DASH,
                "cwe": f"CWE-{row['cwe']}" if row["cwe"] else words.DASH,
                "baseline": f"{row['baseline_found']} of {row['baseline_repeats']}",
                "candidate": f"{row['candidate_found']} of {row['candidate_repeats']}",
                "title": words.one_line(row["title"], 80),
            }
            for row in records(table.head(most))
        ]
        if rows:
            cut = f"; the {most} clearest" if len(table) > most else ""
            yield f"{name}: {plural(len(table), 'issue')}{cut}", pd.DataFrame(rows)


def comparison_html(change: FindingsComparison) -> Html:
    first, *rest = describe(change)
    title = Markup("<p><strong>{}:</strong> {}</p>").format(badge(change.headline), first)
    tables = (show(table, fold=name) for name, table in listings(change, 100))
    return Html(title, bullets(rest), *tables)


def to_markdown(change: FindingsComparison) -> str:
    blocks = []
    for name, table in listings(change, 20):
        blocks += [f"{name}:", markdown.table([*map(words.title, table)], table.to_numpy())]
    return markdown.summary(f"benchlib findings: {change.headline}", describe(change), blocks)
