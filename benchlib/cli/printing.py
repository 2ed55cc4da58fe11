"""Tables on stdout; progress and remarks on stderr."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from benchlib.record.workers import progress_bar
from benchlib.stats import words


def note(text: str) -> None:
    print(words.one_line(text), file=sys.stderr)


def lines(texts: Iterable[str]) -> None:
    print(*map(words.one_line, texts), sep="\n")


@contextmanager
def calls() -> Iterator[Callable[[int, int], None]]:
    """Shows the calls' progress, and keeps what a Python function prints out of the results."""
    with redirect_stdout(sys.stderr), progress_bar("calls") as advance:
        yield advance


def paid(cost: float | None) -> str:
    """The end of a sentence about some calls."""
    return "" if cost is None else f" for ${cost:.4f}"


def json(value: object) -> None:
    from benchlib.files import to_json

    print(to_json(value).replace("##[", "##\\u005b"), end="")  # which GitHub would obey


def table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(*words.columns(head, rows), sep="\n")


def _name(row: Any) -> str:
    """A group stands under its run."""
    return str(row.run) if words.missing(row.group) else f"- {row.group}"


def _remarks(row: Any) -> str:
    if not (row.cases or row.missing):
        return "no case in scope"
    remarks = {
        "stopped early": row.stopped_early,
        f"sample of {words.plural(row.sample, 'unit')}": row.sample,
        "incomplete": row.incomplete,
        f"{row.missing} missing": row.missing,
        "partial": row.partial,
        f"{words.percent(row.first_try)} at the first try": row.first_try < row.completion,
        f"{words.count(row.unjudged)} unjudged": row.unjudged,
        "by a model, not audited": row.model_labelled and words.missing(row.precision_audited),
        f"audited precision {words.rate(row.precision_audited)}": row.precision_audited >= 0,
        f"{row.unmapped} unmapped": row.unmapped,
    }
    return ", ".join(text for text, applies in remarks.items() if applies)


def languages_left_out(summary: Any) -> None:
    narrow = summary[summary["group"].isna() & summary["languages_left_out"].astype(bool)]
    for languages, runs in narrow.groupby("languages_left_out", sort=False)["run"]:
        print(words.one_line(f"Languages left out for {', '.join(runs)}: {languages}"))


def _triage(summary: Any) -> None:
    """What is known about the findings outside the suite's own labels, if there are any."""
    from benchlib.stats import audit

    decided = "|decisions:" in summary["signature"].iloc[0]
    if not (decided or summary["unjudged"].any()):
        return
    rows = [
        (
            _name(row),
            *map(words.count, (row.confirmed, row.unjudged)),
            words.percent(row.judged),
            words.interval(row.precision_min, row.precision_max),
            words.rate(row.pool_recall),
        )
        for row in summary.itertuples()
    ]
    print()
    table(("run", "confirmed", "unjudged", "judged", "precision bounds", "pool recall"), rows)
    print("The bounds take every unjudged finding as false, or as real.")
    for row in summary[summary["group"].isna() & (summary["model_labelled"] > 0)].itertuples():
        print(words.one_line(audit.sentence(row)))
    if summary["pool_recall"].notna().any():
        print(
            "Recall is on the suite's own labels. Pool recall adds the confirmed flaws, and "
            "favours the tools that filled the pool and runs with more repeats."
        )


def pull_requests(summary: Any) -> None:
    rows = [
        (
            _name(row),
            row.pull_requests,
            words.percent(row.quiet),
            *map(words.count, (row.new_findings, row.untouched_findings)),
        )
        for row in summary[summary["pull_requests"] > 0].itertuples()
    ]
    if rows:
        print()
        table(("run", "pull requests", "quiet", "new findings", "in untouched code"), rows)
        print("Findings are for one pull request. New ones are within 5 lines of what it changed.")


def scores(summary: Any) -> None:
    head = "run|tp|fp|fn|tn|precision|recall|f1|f1 95% interval|f2|youden|coverage|completion|"
    rows = [
        (
            _name(row),
            *map(words.count, (row.tp, row.fp, row.fn, row.tn)),
            *map(words.rate, (row.precision, row.recall, row.f1)),
            words.interval(row.f1_low, row.f1_high),
            *map(words.rate, (row.f2, row.youden)),
            *map(words.percent, (row.coverage, row.completion)),
            _remarks(row),
        )
        for row in summary.itertuples()
    ]
    table(head.split("|"), rows)
    pull_requests(summary)
    _triage(summary)
    languages_left_out(summary)
    print(words.one_line(summary["signature"].iloc[0]))


def gate(
    result: Any, markdown: Path | None, as_json: bool, floors: Any = None, groups: Any = None
) -> int:
    """Tell the result of a gate, with the outcome of its `floors`. Gives the exit code."""
    from benchlib.report.results import fields

    short = floors and floors.reasons
    result = result.with_reasons(short or ())
    append_summary(markdown, result.to_markdown())
    if as_json:
        json(fields(result, floors=floors and [reason.text for reason in short], by=groups))
    else:
        print(result.outcome.to_text())
        if groups is not None:
            print()
            scores(groups)
    for reason in short or ():  # so that a log that shows only errors has them
        note(f"floor: {reason.text}")
    return not result.passed


def append_summary(path: Path | None, markdown: str) -> None:
    if summary := path or os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8") as file:
            file.write(markdown)
