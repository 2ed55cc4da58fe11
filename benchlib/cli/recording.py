"""record, generate, export-prompts and import-answers."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import benchlib as bl
from benchlib import workspace
from benchlib.cli import findings, printing
from benchlib.cli import options as o
from benchlib.errors import InputError, warn
from benchlib.stats import words
from benchlib.workspace.options import (
    Budget,
    Config,
    Flag,
    Gate,
    Model,
    Prompt,
    Recording,
    Repeats,
    Rules,
    RunName,
    RunsOut,
    Selection,
    Setup,
    View,
    with_options,
)

_MOST_WITHHELD = 20  # lines for one case and reason


def _tell(result: Any, suite: Any, as_json: bool, fresh: bool = False) -> int:
    """Say how the recording stands and score it. Exit 1 if it could not measure."""
    from benchlib.readers import series
    from benchlib.record.against import say_if_too_small
    from benchlib.report.results import fields
    from benchlib.stats.evidence import Attempts

    change = result.comparison
    statuses = ", ".join(f"{number} {status}" for status, number in sorted(result.statuses.items()))
    saved = words.plural(result.calls, "answer")
    printing.note(f"{result.path}: {saved} saved{printing.paid(result.cost)}; attempts: {statuses}")
    first = f" The first failure: {result.first_failure}" if result.first_failure else ""
    if result.unmeasured:
        printing.note("The run is not measured. When its cause is gone, record the rest.")
    elif result.stopped_early:
        printing.note(f"The run stopped early; --against none completes it.{first}")
    elif set(result.statuses) != {"ok"}:
        again = "The same command again does what is missing or failed."
        if fresh and "not_attempted" not in result.statuses:
            again = "Failed attempts count against this run; --fresh again starts a new one."
        printing.note(again + first)
    old = None
    if not result.calls and not change:
        age = series.age(result.date)
        when = f"{words.duration(age)} ago ({result.date})" if age is not None else "earlier"
        old = f"No call was made: this is the score of a recording that was begun {when}."
        if not result.needed and set(result.statuses) == {"ok"}:
            old += " Nothing was missing. To run the tool again, give --fresh."
    if as_json:
        names = ("needed", "calls", "cost", "statuses", "first_failure", "date", "unmeasured")
        shown = {name: getattr(result, name) for name in names}
        shown["stopped_early"] = result.stopped_early
        if change:
            shown |= {"verdict": change.verdict, "gate": change.gate, "answer": change.answer}
            shown |= {"passed": change.passed, "reasons": change.reasons}
            shown["comparison"] = fields(change)
        printing.json({"path": str(result.path)} | shown)
    elif change:
        print(change.outcome.to_text())
    else:
        runs = bl.load_runs(result.path)
        findings.print_scores(findings.scores(suite, runs), suite, runs)
    if old:
        printing.note(old) if as_json else print(words.one_line(old))
    if change:
        return not change.passed
    if set(result.statuses) == {"ok"} and not fresh:
        verdicts = bl.score(suite, result.path)
        say_if_too_small(Attempts(verdicts), verdicts["run"].iloc[0])
    is_whole = not (result.stopped_early or result.unmeasured or result.absent)
    return "ok" not in result.statuses or not is_whole


def _in_words(guess: Any) -> list[str]:
    if guess.tokens_from is None:
        return ["No tokens or cost are estimated for a scanner, a folder or an unfetched source"]
    tokens = f"About {guess.input_tokens:,} input and {guess.output_tokens:,} output tokens"
    tokens += f", from {guess.tokens_from}"
    if guess.tokens_from == "prompt sizes":
        tokens += "; an agent that reasons or reads files uses more"
    if guess.cost is None:
        return [tokens, "The cost is unknown; set the tool's input_price and output_price"]
    return [tokens, f"About {words.dollars(guess.cost)}, from {guess.cost_from}"]


def _tell_plan(result: Any, max_calls: int | None, as_json: bool) -> None:
    from msgspec.structs import asdict

    allowed = result.needed if max_calls is None else min(result.needed, max_calls)
    if as_json:
        plan = {"path": str(result.path), "needed": result.needed, "allowed": allowed}
        printing.json(plan | asdict(result.estimate) | {"withheld": result.withheld})
        return
    print(f"{words.plural(result.needed, 'call')} needed for {result.path}")
    if allowed < result.needed:
        print(f"--max-calls allows {allowed} of them")
    if allowed:
        print(*_in_words(result.estimate), sep="\n")
    if result.withheld:
        print("Withheld from the tool:")
    shown = Counter[tuple[str, str]]()
    for row in result.withheld:
        shown[row["case"], row["reason"]] += 1
        if shown[row["case"], row["reason"]] <= _MOST_WITHHELD:
            print("  " + words.one_line(f"{row['case']}: {row['file']} ({row['reason']})"))
    if more := sum(max(0, count - _MOST_WITHHELD) for count in shown.values()):
        print(f"  and {more} more for the same reasons; --json lists them all")


def _warn_of_unused(when: str, options: dict[str, object]) -> None:
    """Name the options that were given, but that do nothing here."""
    if given := [name for name, value in options.items() if value is not None]:
        warn(f"no effect {when}: {', '.join(given)}")


@with_options(without=("root", "min_confidence"))
def record(
    tool: o.Tool = None,
    suite: o.Suite = None,
    dry_run: Annotated[
        bool, Flag("Estimate calls and cost, list what is withheld, and stop.")
    ] = False,
    markdown: o.Markdown = None,
    as_json: o.Json = False,
    *,
    setup: Setup,
    recording: Recording,
    budget: Budget,
    gate: Gate,
    scoring: Rules,
    selection: Selection,
) -> int:
    """Run a tool on a suite, save the run and score it."""
    from benchlib.record.against import baseline_for
    from benchlib.record.recorder import record_run
    from benchlib.suites import carrying

    cases = bl.load_suite(suite, **selection._asdict())
    against = baseline_for(recording, cases, dry_run)
    if markdown and against is None:
        raise InputError(
            "--markdown is for a comparison, which needs a baseline; give --against RUN"
        )
    if markdown:
        printing.append_summary(markdown, "")  # a wrong path is found before calls are paid for
    if gate.seed and recording.sample is None and against is None:
        _warn_of_unused("without --sample or --against", {"--seed": gate.seed})
    with printing.calls() as advance:
        result = record_run(tool, cases, setup, recording, budget, gate, scoring, dry_run, advance)
    if result.comparison:
        printing.append_summary(markdown, result.comparison.to_markdown())
    if not dry_run:
        # Loaded again, as recording may have carried decisions over to a new case.
        return _tell(result, carrying.applied(cases), as_json, recording.fresh)
    stated = workspace.stated().budget
    unused = {
        f"--{name.replace('_', '-')}": value
        for name, value in budget._asdict().items()
        if name != "max_calls" and value != getattr(stated, name)
    }
    _warn_of_unused("on a dry run", unused)
    _tell_plan(result, budget.max_calls, as_json)
    return 0


@with_options()
def export_prompts(
    folder: Annotated[Path, Argument(help="A new folder.")],
    suite: o.Suite = None,
    prompt: Prompt = None,
    view: View = None,
    repeats: Repeats = 1,
    batch: Annotated[int, Flag("Cases in one file; twins never share one.", least=1)] = 1,
    batch_api: Annotated[
        str | None, Option(metavar="TOOL", help="Also write requests for this tool's batch API.")
    ] = None,
    model: Model = None,
    config: Config = None,
    *,
    selection: Selection,
) -> None:
    """Write blind prompts, to be answered elsewhere."""
    from benchlib.record import exchange, tools
    from benchlib.record.prompts import review_prompt

    view = view or workspace.stated().view or "source"
    tool = tools.load_tool(batch_api, config, model=model, needs_key=False) if batch_api else None
    cases = bl.load_suite(suite, **selection._asdict())
    template = review_prompt(prompt or (tool.prompt if tool else None), view)
    written = words.plural(
        exchange.export_prompts(cases, folder, template, repeats, batch, view, tool), "file"
    )
    prompts, answers = folder / "prompts", folder / "answers"
    if tool:
        print(f"Send {next(folder.glob('requests.*'))}, and save the batch's results in {answers}")
        return
    _warn_of_unused("without --batch-api", {"--model": model, "--config": config})
    print(f"{written} in {prompts}; save each answer under that name in {answers}")
    if view != "source":
        print("Each prompt is about the folder of the same name; show a reviewer only those two.")


def import_answers(
    folder: Annotated[Path, Argument(help="The folder that export-prompts wrote.")],
    tool: Annotated[str, Flag("What answered.")] = "imported",
    model: Model = None,
    name: RunName = None,
    notes: o.Notes = "",
    suite: o.Suite = None,
    out: RunsOut = None,
    as_json: o.Json = False,
) -> int:
    """Save answers from elsewhere as a run, and score it."""
    from benchlib.record import exchange

    cases = bl.load_suite(suite)
    result = exchange.import_answers(cases, folder, tool, out, model=model, name=name, notes=notes)
    return _tell(result, cases, as_json)


def generate(
    agent: o.Tool = None,
    config: Config = None,
    model: Model = None,
    only: Annotated[list[str] | None, Flag("A stub, a template or STUB-TEMPLATE.")] = None,
    out: Annotated[Path | None, Flag("The folder of fixtures. Default: fixtures.")] = None,
    force: Annotated[bool, Flag("Also replace fixtures under 30 days old.")] = False,
    export_to: Annotated[
        Path | None, Flag("Write the prompts here instead.", name="--export")
    ] = None,
    import_from: Annotated[
        Path | None, Flag("Take the answers from here.", name="--import")
    ] = None,
    notes: o.Notes = "",
) -> int:
    """Write the stub x template fixtures for layers 1 to 4."""
    from benchlib.record import exchange, generator, tools

    if export_to and import_from:
        raise InputError("--export and --import cannot go together; export, answer, then import")
    tasks, folder = generator.matrix_tasks(only or ()), out or workspace.output("fixtures")
    for_calls: dict[str, object] = {"--config": config, "--force": force or None}
    if export_to:
        for_saving = {"AGENT": agent, "--model": model, "--out": out, "--notes": notes or None}
        _warn_of_unused("with --export", for_calls | for_saving)
        print(f"{words.plural(exchange.write_prompts(export_to, tasks), 'file')} in {export_to}")
        return 0
    outcomes = []

    def tell(path: Path, what: str) -> None:
        print(words.one_line(f"{path}: {what}"), flush=True)
        outcomes.append(what)

    if import_from:
        _warn_of_unused("with --import", for_calls)
        name = agent or "imported"
        generator.import_answers(import_from, tasks, folder, tell, name, model, notes)
    else:
        _warn_of_unused("without --import", {"--notes": notes or None})
        generator.generate(tools.load_tool(agent, config, model=model), tasks, folder, tell, force)
    return any(what.startswith("failed") for what in outcomes)
