"""score and compare."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from msgspec.structs import replace
from typer import Argument, Context

import benchlib as bl
from benchlib import workspace
from benchlib.cli import findings, printing
from benchlib.cli import options as o
from benchlib.errors import InputError
from benchlib.workspace.options import Flag, Gate, MinCoverage, Rules, Selection, with_options


def load_settings(
    suite: Path | None,
    selection: Selection,
    floors: Path | None,
    min_coverage: float | None,
    rules: Rules,
) -> tuple[Any, Any, dict[str, Any]]:
    """The suite, the floors and the scoring rules that a command's arguments ask for."""
    from benchlib.stats.floors import load_floors
    from benchlib.stats.gate import checked

    limits = load_floors(floors) if floors else None
    checked(Gate(min_coverage=min_coverage))
    if limits and not rules.mode:
        rules = rules._replace(mode=limits.mode)
    return bl.load_suite(suite, **selection._asdict()), limits, rules._asdict()


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """For millions of small objects and no cycles, where collecting would only cost time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@with_options()
@no_garbage_collection()
def score(
    runs: o.Runs = None,
    suite: o.Suite = None,
    by: o.By = None,
    floors: o.Floors = None,
    min_coverage: MinCoverage = None,
    reviewed: o.Reviewed = False,
    markdown: o.Markdown = None,
    latest: Annotated[Path | None, Flag("Write here, not to reports/latest.json.")] = None,
    as_json: o.Json = False,
    *,
    matching: Rules,
    selection: Selection,
) -> int:
    """Score runs against ground truth."""
    from benchlib.readers import mark_reviewed
    from benchlib.report.results import records, save_latest
    from benchlib.stats.floors import Floors, against_floors

    cases, limits, rules = load_settings(suite, selection, floors, min_coverage, matching)
    loaded = mark_reviewed(bl.load_runs(runs), reviewed)
    table = findings.scores(cases, loaded, by, **rules)
    outcome = None
    if limits or min_coverage is not None:
        outcome = against_floors(table, limits or Floors(), min_coverage=min_coverage)
        printing.append_summary(markdown, outcome.to_markdown())
        # On stderr, as stdout holds the table of scores alone.
        for line in replace(outcome, notes=(), tables=(), signature="").to_text().splitlines():
            printing.note(line)
    elif markdown:
        raise InputError("--markdown is for the outcome of a gate; give --floors")
    if as_json:
        printing.json(records(table))
    else:
        findings.print_scores(table, cases, loaded, **rules)
    save_latest(table, [reason.text for reason in outcome.reasons] if outcome else None, latest)
    return bool(outcome and not outcome.passed)


@with_options()
def compare(
    baseline: Annotated[str, Argument(help="A run's name or path.")],
    candidate: Annotated[
        str | None,
        Argument(help="Another. One alone is held against the stated baseline."),
    ] = None,
    runs: Annotated[
        list[Path] | None, Flag("Where named runs are. Default: fixtures/runs.")
    ] = None,
    of_findings: Annotated[
        bool, Flag("Ignore labels: did the issues that it reports change?", name="--findings")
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
    """Say whether the candidate got worse; exit 0 only on evidence that it did not."""
    from benchlib.readers import load_pair, mark_reviewed
    from benchlib.stats.floors import Floors, against_floors, least_coverage
    from benchlib.stats.summary import score_table

    if candidate is None:
        baseline, candidate = str(workspace.baseline()), baseline
    if of_findings:
        findings.refuse_label_options(context)
    cases, limits, rules = load_settings(suite, selection, floors, gate.min_coverage, matching)
    pair = mark_reviewed(load_pair(baseline, candidate, runs), reviewed)
    old, new = pair[0].name, pair[-1].name
    settings: dict[str, Any] = {"seed": gate.seed, "fail_on": gate.fail_on or ()}
    settings["min_coverage"] = least_coverage(limits or Floors(), new, gate.min_coverage)
    if of_findings or not cases.labelled:
        settings |= {"root": matching.root, "min_confidence": matching.min_confidence}
        change = bl.compare_findings(cases, pair, old, new, **settings)
    else:
        settings |= {"metric": gate.metric, "margin": gate.margin}
        change = bl.compare(bl.score(cases, pair, **rules), old, new, **settings)
    table = score_table(cases, pair, by, **rules) if by or limits else None
    held = None
    if limits:
        # One file may hold floors for a whole folder of runs, of which two are compared by name.
        by_name = not (Path(baseline).exists() or Path(candidate).exists())
        others = [run.name for run in bl.load_runs(runs)] if by_name and limits.runs else []
        held = against_floors(table, limits, new, gate.min_coverage, others)
    return printing.gate(change, markdown, as_json, held, table if by else None)
