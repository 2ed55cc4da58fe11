"""score and compare."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

import benchlib as bl
from benchlib.cli import findings, printing
from benchlib.cli import options as o
from benchlib.display import comparison
from benchlib.options import Gate, MinCoverage, Rules, Selection, with_options
from benchlib.stats import words


def load_settings(
    suite: Path | None,
    selection: Selection,
    floors: Path | None,
    min_coverage: float | None,
    rules: Rules,
) -> tuple[Any, Any, dict[str, Any]]:
    """The suite, the floors and the scoring rules that a command's arguments ask for."""
    from benchlib.stats.floors import load_floors
    from benchlib.stats.settings import check_coverage

    limits = load_floors(floors) if floors else None
    check_coverage(min_coverage or 0)
    if limits and not rules.mode:
        rules = rules._replace(mode=limits.mode)
    return bl.load_suite(suite, **selection._asdict()), limits, rules._asdict()


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """For millions of small objects and no cycles, where collecting would only cost time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@with_options()
@_no_garbage_collection()
def score(
    runs: o.Runs = None,
    suite: o.Suite = None,
    by: o.By = None,
    floors: o.Floors = None,
    min_coverage: MinCoverage = None,
    reviewed: o.Reviewed = False,
    latest: Annotated[Path | None, Option(help="Write here, not to reports/latest.json.")] = None,
    as_json: o.Json = False,
    *,
    matching: Rules,
    selection: Selection,
) -> int:
    """Score runs against ground truth."""
    from benchlib.display.results import records, save_latest
    from benchlib.readers import mark_reviewed
    from benchlib.stats.floors import Floors, breaches

    cases, limits, rules = load_settings(suite, selection, floors, min_coverage, matching)
    loaded = mark_reviewed(bl.load_runs(runs), reviewed)
    table = findings.scores(cases, loaded, by, **rules)
    if as_json:
        printing.json(records(table))
    else:
        findings.print_scores(table, cases, loaded, **rules)
    short = None
    if limits or min_coverage is not None:
        short = breaches(table, limits or Floors(), min_coverage=min_coverage)
    save_latest(table, short, latest)
    printing.breaches(short or ())
    return bool(short)


@with_options()
def compare(
    baseline: Annotated[str, Argument(help="A run's name or path.")],
    candidate: Annotated[str, Argument(help="A run's name or path.")],
    runs: Annotated[
        list[Path] | None, Option(help="Where named runs are. Default: fixtures/runs.")
    ] = None,
    of_findings: Annotated[
        bool, Option("--findings", help="Ignore labels: did the issues that it reports change?")
    ] = False,
    markdown: o.Markdown = None,
    suite: o.Suite = None,
    by: o.By = None,
    floors: o.Floors = None,
    reviewed: o.Reviewed = False,
    as_json: o.Json = False,
    *,
    context: Context,
    gate: Gate,
    matching: Rules,
    selection: Selection,
) -> int:
    """Say whether the candidate really got worse; exit 1 if so, or if evidence is missing."""
    from benchlib.readers import load_pair, mark_reviewed

    if of_findings:
        findings.refuse_label_options(context)
        cases = bl.load_suite(suite, **selection._asdict())
        pair = mark_reviewed(load_pair(baseline, candidate, runs), reviewed)
        return findings.compare(cases, pair, gate, matching, markdown, as_json)
    cases, limits, rules = load_settings(suite, selection, floors, gate.min_coverage, matching)
    from benchlib import scoring
    from benchlib.display.results import comparison_fields
    from benchlib.stats import drift
    from benchlib.stats.floors import Floors, breaches, least_coverage
    from benchlib.stats.summary import score_table

    pair = mark_reviewed(load_pair(baseline, candidate, runs), reviewed)
    verdicts = scoring.score(cases, pair, **rules)
    old, new = pair[0].name, pair[-1].name
    least = least_coverage(limits or Floors(), new, gate.min_coverage)
    settings: dict[str, Any] = gate._asdict() | {
        "min_coverage": least,
        "fail_on": gate.fail_on or (),
    }
    change = drift.compare(verdicts, old, new, **settings)
    table = score_table(cases, pair, by, **rules) if by or limits else None
    short = []
    if limits:
        # One file may hold floors for a whole folder of runs, of which two are compared by name.
        by_name = not (Path(baseline).exists() or Path(candidate).exists())
        others = [run.name for run in bl.load_runs(runs)] if by_name and limits.runs else []
        short = breaches(table, limits, new, gate.min_coverage, others)
    printing.append_summary(markdown, comparison.to_markdown(change, short))
    if as_json:
        printing.json(comparison_fields(change, floors=short if limits else None, by=by and table))
    else:
        printing.comparison(change)
        print()
        printing.scores(table) if by else print(words.one_line(change.signature))
    printing.breaches(short)
    return not change.passed or bool(short)
