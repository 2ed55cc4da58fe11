"""triage export, apply and judge."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Typer

from benchlib.cli import options as o
from benchlib.cli import printing
from benchlib.stats import words
from benchlib.workspace.options import Budget, Config, Flag, Model, Rules, Selection, with_options

app = Typer(
    help="Decide the findings that no label covers.", rich_markup_mode=None, no_args_is_help=True
)
Redo = Annotated[str | None, Flag("Also take up what is decided: by a `model`, or `all` of it.")]


def _ledger(path: Path | None, selection: Selection) -> Any:
    from benchlib.suites import load_suite
    from benchlib.triage.decisions import Ledger

    suite = load_suite(path, **selection._asdict())
    if all(case.exhaustive for case in suite.cases):
        printing.note(f"The labels of {suite.name} are exhaustive, so no finding is unjudged.")
    return Ledger(suite)


def _tell(as_json: bool, text: str, **facts: object) -> None:
    if as_json:
        printing.json(facts)
    else:
        print(words.one_line(text))


@with_options()
def export(
    runs: o.Runs = None,
    out: Annotated[Path, Flag("The CSV to write.")] = Path("triage.csv"),
    suite: o.Suite = None,
    redo: Redo = None,
    audit: Annotated[
        int | None, Flag("In place of the queue, this many of a model's decisions, at random.")
    ] = None,
    seed: Annotated[int, Flag("Of the audit's sample.")] = 0,
    as_json: o.Json = False,
    *,
    rules: Rules,
    selection: Selection,
) -> None:
    """Write the unjudged issues to a CSV, those on which the runs differ first."""
    from benchlib.triage import sheet
    from benchlib.triage.queue import audit_sample, decided_questions, questions, without_twins

    ledger = _ledger(suite, selection)
    if audit is None:
        queue = questions(ledger.suite, runs, redo, **rules._asdict())
        # Pull requests share most of their code, and what they did not touch gets one row.
        requests = [x for x in queue if x.case.base and not x.case.pair]
        twins = {x.issue for x in requests} - {
            x.issue for x in without_twins(ledger.suite, requests)
        }
        queue = [x for x in queue if x.issue not in twins]
    else:
        decided = decided_questions(ledger.suite, runs, **rules._asdict())
        queue = audit_sample(ledger.suite, decided, audit, seed)
    sheet.export(ledger, queue, out)
    how = (
        "; fill in `decision` (real, false, same, unsure, ignore), and run `benchlib triage apply`"
    )
    text = f"{words.plural(len(queue), 'issue')} in {out}{how if queue else ''}"
    _tell(as_json, text, path=str(out), issues=len(queue))


def apply(
    csv: Annotated[Path, Argument(help="What `triage export` wrote, with decisions filled in.")],
    suite: o.Suite = None,
    judge: Annotated[str | None, Flag("Who decided. Default: your name in git.")] = None,
    model_labelled: Annotated[bool, Flag("A model filled in the sheet.")] = False,
    as_json: o.Json = False,
) -> None:
    """Store the decisions in a CSV beside the suite."""
    from benchlib.suites import load_suite
    from benchlib.triage import sheet
    from benchlib.triage.decisions import Ledger, default_judge

    ledger = Ledger(load_suite(suite))
    answers = sheet.read(ledger, csv)
    stored = len(ledger.decide(answers, judge or default_judge(), model_labelled))
    kind, known = "model-labelled decision" if model_labelled else "decision", len(answers) - stored
    text = f"{words.plural(stored, kind)} stored in {ledger.path}"
    text += f"; {known} there already" if known else ""
    _tell(as_json, text, path=str(ledger.path), stored=stored, known=known)


@with_options()
def judge(
    tool: Annotated[str, Argument(help="An agent: a preset or your own.")],
    runs: o.Runs = None,
    suite: o.Suite = None,
    config: Config = None,
    model: Model = None,
    dry_run: Annotated[bool, Flag("Count the calls, and stop.")] = False,
    redo: Redo = None,
    as_json: o.Json = False,
    *,
    budget: Budget,
    rules: Rules,
    selection: Selection,
) -> int:
    """Let a model decide the unjudged issues; exit 1 if it was to, and decided none."""
    from benchlib.readers.runs import as_runs
    from benchlib.triage.judge import judge_all, load_judge, to_judge

    loaded = load_judge(tool, config, model, budget, dry_run)
    ledger, recorded = _ledger(suite, selection), as_runs(runs)
    if dry_run or not ledger.cases:
        needed = len(to_judge(loaded, ledger.suite, recorded, redo, rules))
        _tell(as_json, f"{words.plural(needed, 'call')} needed", needed=needed)
        return 0
    with printing.calls() as advance:
        result = judge_all(loaded, ledger, recorded, redo, rules, budget, advance)
    made = sum(result.decisions.values())
    if result.failed:
        failed = words.plural(result.failed, "call")
        printing.note(f"{failed} gave no decision. The first: {result.first_failure}")
    if result.no_source:
        printing.note(f"Not asked, for lack of source: {words.plural(result.no_source, 'issue')}")
    counts = result.decisions.items()
    each = ", ".join(f"{n} {answer}" for answer, n in counts if n or answer in ("real", "false"))
    text = f"{words.plural(made, 'model-labelled decision')} ({each}) stored in {ledger.path}"
    text += printing.paid(result.cost)
    left = result.needed - made
    text += f"; the same command does the other {left}" if left else ""
    _tell(as_json, text, path=str(ledger.path), labelled="model-labelled", **result._asdict())
    return bool(result.failed or result.no_source) and not made


o.add_commands(app, export, apply, judge)
