"""score and compare."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import benchlib as bl
from benchlib.cli import findings, printing
from benchlib.cli import options as o
from benchlib.display import comparison
from benchlib.stats import words


def load_settings(arguments: dict[str, Any]) -> tuple[Any, Any, dict[str, Any]]:
    """The suite, the floors and the scoring rules that a command's arguments ask for."""
    from benchlib.stats.floors import load_floors
    from benchlib.stats.settings import check_coverage

    floors = load_floors(arguments["floors"]) if arguments["floors"] else None
    check_coverage(arguments["min_coverage"] or 0)
    rules = o.pick(arguments, "mode", "profile", "root", "min_confidence")
    rules["mode"] = rules["mode"] or (floors and floors.mode)
    return bl.load_suite(arguments["suite"], **arguments["filters"]), floors, rules


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """For millions of small objects and no cycles, where collecting would only cost time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@o.with_filters
@_no_garbage_collection()
def score(
    runs: o.Runs = None,
    suite: o.Suite = None,
    mode: o.Mode = None,
    profile: o.Profile = None,
    by: o.By = None,
    root: o.Root = None,
    floors: o.Floors = None,
    min_confidence: o.Confidence = None,
    min_coverage: o.MinCoverage = None,
    reviewed: o.Reviewed = False,
    latest: Annotated[Path | None, Option(help="Write here, not to reports/latest.json.")] = None,
    as_json: o.Json = False,
    **filters: Any,
) -> int:
    """Score runs against ground truth."""
    arguments = dict(locals())
    from benchlib.display.results import records, save_latest
    from benchlib.readers import mark_reviewed
    from benchlib.stats.floors import Floors, breaches

    cases, limits, rules = load_settings(arguments)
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


@o.with_filters
def compare(
    baseline: Annotated[str, Argument(help="A run's name or path.")],
    candidate: Annotated[str, Argument(help="A run's name or path.")],
    runs: Annotated[
        list[Path] | None, Option(help="Where named runs are. Default: fixtures/runs.")
    ] = None,
    of_findings: Annotated[
        bool, Option("--findings", help="Ignore labels: did the issues that it reports change?")
    ] = False,
    metric: Annotated[
        str | None, Option(help="precision, recall, f1 (the default), f2, fpr or youden.")
    ] = None,
    margin: Annotated[
        float | None, Option(help="A change inside this is `equivalent`. Default: 0.02.")
    ] = None,
    min_coverage: o.MinCoverage = None,
    fail_on: Annotated[
        list[str] | None,
        Option(
            help="Also exit 1 on `inconclusive`, `slice` (one regressed) or, with --findings, "
            "`untestable` (too few repeats)."
        ),
    ] = None,
    seed: Annotated[int, Option(min=0, help="For the resampling.")] = 0,
    markdown: o.Markdown = None,
    suite: o.Suite = None,
    mode: o.Mode = None,
    profile: o.Profile = None,
    by: o.By = None,
    root: o.Root = None,
    floors: o.Floors = None,
    min_confidence: o.Confidence = None,
    reviewed: o.Reviewed = False,
    as_json: o.Json = False,
    **filters: Any,
) -> int:
    """Say whether the candidate really got worse; exit 1 if so, or if evidence is missing."""
    arguments = dict(locals())
    if of_findings:
        return findings.compare(arguments)
    cases, limits, rules = load_settings(arguments)
    from benchlib import scoring
    from benchlib.display.results import comparison_fields
    from benchlib.readers import load_pair, mark_reviewed
    from benchlib.stats import drift
    from benchlib.stats import floors as gate
    from benchlib.stats.summary import score_table

    pair = mark_reviewed(load_pair(baseline, candidate, runs), reviewed)
    verdicts = scoring.score(cases, pair, **rules)
    old, new = pair[0].name, pair[-1].name
    least = gate.least_coverage(limits or gate.Floors(), new, min_coverage)
    settings = o.given(arguments, "metric", "margin", "seed", "fail_on")
    change = drift.compare(verdicts, old, new, min_coverage=least, **settings)
    table = score_table(cases, pair, by, **rules) if by or limits else None
    short = []
    if limits:
        # One file may hold floors for a whole folder of runs, of which two are compared by name.
        by_name = not (Path(baseline).exists() or Path(candidate).exists())
        others = [run.name for run in bl.load_runs(runs)] if by_name and limits.runs else []
        short = gate.breaches(table, limits, new, min_coverage, others)
    printing.append_summary(markdown, comparison.to_markdown(change, short))
    if as_json:
        printing.json(comparison_fields(change, floors=short if limits else None, by=by and table))
    else:
        printing.comparison(change)
        print()
        printing.scores(table) if by else print(words.one_line(change.signature))
    printing.breaches(short)
    return not change.passed or bool(short)
