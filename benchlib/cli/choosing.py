"""choose and filter."""

from typing import Annotated

from typer import Argument

import benchlib as bl
from benchlib import workspace
from benchlib.cli import findings, printing
from benchlib.cli import options as o
from benchlib.cli.scoring import no_garbage_collection
from benchlib.errors import InputError
from benchlib.stats import words
from benchlib.workspace.options import (
    Budget,
    Config,
    Flag,
    Model,
    Rules,
    RunsOut,
    Selection,
    with_options,
)


@with_options()
@no_garbage_collection()
def choose(
    runs: o.Runs = None,
    suite: o.Suite = None,
    metric: Annotated[str, Flag("precision, recall, f1, f2, fpr or youden.")] = "f1",
    budget: Annotated[float | None, Flag("The most dollars for one case.", least=0)] = None,
    reviewed: o.Reviewed = False,
    as_json: o.Json = False,
    *,
    matching: Rules,
    selection: Selection,
) -> None:
    """Say which tools, repeats and votes to ship, from the recordings alone."""
    from benchlib.readers import mark_reviewed
    from benchlib.report.results import records

    cases = bl.load_suite(suite, **selection._asdict())
    loaded = mark_reviewed(bl.load_runs(runs), reviewed)
    table = bl.frontier(cases, loaded, metric, budget, **matching._asdict())
    if table.empty:
        problem = f"no setup has a score by {metric} on nine in ten of these cases; try --language"
        if budget is not None:
            problem = (
                f"no setup that covers these cases is known to cost ${budget:g} or less for one; "
                "without --budget, `choose` lists the costs"
            )
        raise InputError(problem)
    (chosen,) = records(table[table["chosen"]])
    if as_json:
        printing.json(chosen | {"frontier": records(table)})
        return
    rows = [
        (
            words.value("cost", row.cost),
            words.rate(row.score),
            words.rate(row.held_out),
            words.interval(row.held_out_low, row.held_out_high),
            words.percent(row.completion),
            row.standing,
            row.setup,
        )
        for row in table.itertuples()
    ]
    printing.lines([*chosen["advice"], ""])
    head = ("cost", chosen["metric"], "held out", "95% interval", "completion", "", "setup")
    printing.table(head, rows)
    printing.lines([chosen["signature"]])


@with_options(without=("min_confidence",))
def filter(
    tool: Annotated[str, Argument(help="An agent: a preset or your own.")],
    run: Annotated[str, Argument(help="A run's path, or its name in fixtures/runs.")],
    out: RunsOut = None,
    name: Annotated[str | None, Flag("The new run's name. Default: RUN+TOOL.")] = None,
    suite: o.Suite = None,
    config: Config = None,
    model: Model = None,
    dry_run: Annotated[bool, Flag("Count the calls, and stop.")] = False,
    reviewed: o.Reviewed = False,
    as_json: o.Json = False,
    *,
    budget: Budget,
    matching: Rules,
    selection: Selection,
) -> int:
    """Let an agent drop a run's false alarms, and save the new run; exit 1 if it mostly failed."""
    from benchlib.readers.runs import mark_reviewed, run_finder
    from benchlib.scoring.table import set_up
    from benchlib.triage.filtering import filter_run
    from benchlib.triage.judge import load_judge

    judge = load_judge(tool, config, model, budget, dry_run)
    cases = bl.load_suite(suite, **selection._asdict())
    source = mark_reviewed([run_finder(None)(run)], reviewed)
    rules = matching._asdict()
    scoring = set_up(cases, source, **rules)
    folder = workspace.runs_out(out)
    with printing.calls() as advance:
        result = filter_run(judge, scoring, folder, name, budget, advance, dry_run)
    if dry_run:
        if as_json:
            printing.json({"path": result.path, "needed": result.needed})
        else:
            printing.lines([f"{words.plural(result.needed, 'call')} needed for {result.path}"])
        return 0
    printing.note(f"{result.path}: {words.plural(result.calls, 'answer')} saved")
    if as_json:
        printing.json(result._asdict() | {"summary": list(result.sentences())})
    else:
        printing.lines([*result.sentences(), ""])
        both = [*source, *bl.load_runs(result.path)]
        findings.print_scores(findings.scores(cases, both, **rules), cases, both, **rules)
    return result.mostly_failed
