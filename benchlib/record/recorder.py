"""Records a tool on a suite, doing only what its recording still lacks."""

import math
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal, overload

from msgspec.structs import replace

from benchlib import workspace
from benchlib.errors import InputError, warn
from benchlib.model import Case, Run, Suite, View
from benchlib.readers.runs import load_runs
from benchlib.record import loop
from benchlib.record.against import Race, baseline_for, load_baseline
from benchlib.record.calls import backend_of
from benchlib.record.commands import version_of
from benchlib.record.costs import estimate
from benchlib.record.identity import RunFinder, in_series
from benchlib.record.prompts import review_prompt
from benchlib.record.runs import Recorded, RunStore, make_header
from benchlib.record.staging import StagedCase, stage_all, warn_of_skipped, withheld_notice
from benchlib.record.tasks import agent_tasks, draw, scanner_tasks
from benchlib.record.tools import Tool, load_tool
from benchlib.record.workers import progress_bar
from benchlib.stats.outcome import NOT_MEASURED, Reason
from benchlib.suites import load_suite
from benchlib.suites.carrying import carried_over
from benchlib.workspace import StrPath
from benchlib.workspace.options import (
    Budget,
    Gate,
    Recording,
    Rules,
    Selection,
    Setup,
    with_options,
)

ToolLike = str | Callable[..., Any] | None


def _cases_for(tool: Tool, suite: Suite) -> list[Case]:
    """The chosen cases in the languages that the tool reads."""
    cases = [case for case in suite.cases if not tool.languages or case.language in tool.languages]
    if not cases:
        languages = ", ".join(tool.languages)
        raise InputError(f"{tool.name} reads {languages}, and no chosen case does; fix the filters")
    unread = len(suite.cases) - len(cases)
    if unread and (suite.filters.case or suite.filters.language):
        languages = ", ".join(sorted({case.language for case in suite.cases} - {*tool.languages}))
        warn(f"{tool.name} does not read {languages}; chosen cases left out: {unread}")
    return cases


def _view_for(tool: Tool, view: View) -> View:
    if tool.kind == "scanner" and view == "diff":
        raise InputError(f"{tool.name} is a scanner and reads no diff; leave out --view")
    if tool.api and view == "folder":
        raise InputError(f"{tool.name} is an API and reads no folder; use --view source or diff")
    # A scanner always gets the folder, so both words mean one run.
    return "source" if tool.kind == "scanner" and view == "folder" else view


def _withheld(tool: Tool, staged: list[StagedCase]) -> Iterator[dict[str, str]]:
    for each in sorted(staged, key=lambda each: each.case):
        for name, path, reason in sorted(each.head.entries()):
            if reason or path.name in tool.files:
                yield {
                    "case": each.case,
                    "file": name,
                    "reason": reason or "the tool brings its own",
                }


def record_run(
    tool: ToolLike,
    suite: Suite,
    setup: Setup,
    recording: Recording,
    budget: Budget,
    gate: Gate,
    rules: Rules,
    dry_run: bool,
    progress: loop.Progress,
) -> Recorded:
    """Make the calls that the run lacks, or on a dry run only count them."""
    recording = recording._replace(against=baseline_for(recording, suite, dry_run))
    compares = gate != Gate(seed=gate.seed) or rules != Rules()
    if compares and recording.against is None:  # success would read as a gate that passed
        raise InputError("the options of a comparison need a baseline; give --against RUN")
    loaded = load_tool(
        tool,
        setup.config,
        model=setup.model,
        rules=setup.rules,
        timeout=budget.timeout,
        version=setup.tool_version,
        needs_key=not dry_run,
    )
    backend = backend_of(loaded, budget.scheduler)
    if setup.prompt and loaded.kind != "agent":
        raise InputError(f"{loaded.name} is a scanner and takes no prompt; leave out --prompt")
    baseline = None
    if recording.against is not None:
        baseline = load_baseline(recording.against, workspace.runs_out(recording.out))
    # Shown something else than the baseline was, the candidate would differ for that reason.
    usual = workspace.stated().view or (baseline.view if baseline else None)
    view = _view_for(loaded, setup.view or (usual if loaded.kind == "agent" else None) or "source")
    prompt = review_prompt(setup.prompt or loaded.prompt, view) if loaded.kind == "agent" else None

    chosen = _cases_for(loaded, suite)
    drawn = draw(chosen, recording.sample, gate.seed) if recording.sample else {}
    cases = [case for case in chosen if drawn.get(case.id, True)]
    staged = stage_all(suite, cases, setup.blind, view, prompt, fetch=not dry_run)
    if not dry_run:  # the sources are at hand now, and scoring will not read them
        suite = carried_over(suite, fetch=False)
    if prompt:
        tasks = agent_tasks(staged, prompt, recording.repeats)
    else:
        tasks = scanner_tasks(staged, recording.repeats, setup.blind)

    loaded = replace(loaded, version=version_of(loaded))
    header = make_header(loaded, suite, prompt, setup.blind, view=view)
    if recording.fresh:
        header = in_series(header, recording.name)
    store = RunStore(RunFinder(header, suite, loaded.named), recording.out, recording.name, drawn)
    saved = store.attempts(tasks) if any(each.skipped for each in staged) else {}
    warn_of_skipped([each for each in staged if (each.case, recording.repeats) not in saved])

    race = None
    if baseline:
        race = Race(store, suite, baseline, gate, rules)
        tasks = race.line_up(tasks, chosen)
    if dry_run:
        missing = store.missing(tasks)
        guess = estimate(loaded, missing[: budget.max_calls], store.path, store.finder.header)
        withheld = tuple(_withheld(loaded, staged))
        return replace(store.outcome(tasks, len(missing), []), withheld=withheld, estimate=guess)
    should_stop = race.should_stop if race else lambda: False
    check = partial(store.checked, budget.jobs or (math.inf if budget.scheduler else 1))
    made = loop.run(tasks, backend, race or store, budget, progress, should_stop, check)
    result = store.outcome(tasks, *made)
    if result.calls and (notice := withheld_notice(staged)):
        print(notice, file=sys.stderr)
    if race is None:
        return result
    change = race.comparison()
    if result.unmeasured:
        text = f"The run stopped: {result.unmeasured}"
        change = change.with_reasons([Reason("incomplete", NOT_MEASURED, text)])
    return replace(result, comparison=change)


@overload
def record(
    tool: ToolLike = None,
    suite: Suite | StrPath | None = None,
    *,
    dry_run: Literal[False] = False,
    **options: Any,
) -> Run: ...
@overload
def record(
    tool: ToolLike = None,
    suite: Suite | StrPath | None = None,
    *,
    dry_run: Literal[True],
    **options: Any,
) -> Recorded: ...
@overload
def record(
    tool: ToolLike = None, suite: Suite | StrPath | None = None, *, dry_run: bool, **options: Any
) -> Run | Recorded: ...
@with_options(without=("root", "min_confidence"))
def record(
    tool: ToolLike = None,
    suite: Suite | StrPath | None = None,
    *,
    dry_run: bool = False,
    progress: bool = True,
    setup: Setup,
    recording: Recording,
    budget: Budget,
    gate: Gate,
    scoring: Rules,
    selection: Selection,
) -> Run | Recorded:
    """Run a reviewer on a suite, and return the saved `Run`.

    Each answer is saved as it arrives, and the same call again does only what is missing or failed.

    Args:
        tool: A function, or the name of a preset or of a tool in benchlib.yaml. A function, plain
            or async, is given a task with `prompt`, `folder`, `files`, `repeat` and `model`. It
            returns text or a list of findings (dicts or `bl.Finding`); `None` or an exception is a
            failure. It may call `task.report(input_tokens, output_tokens, cost)`.
        suite: A `Suite`, or its path. Default: the workspace's suite.
        dry_run: Make no call, and return the plan in place of a run.
        progress: False for no progress bar.
        config, model, prompt, view, blind, tool_version, rules: What is measured. These and the
            rest are the flags of `benchlib record`.
        name, out, repeats, fresh, sample, seed: How much is recorded, and where it is saved.
        jobs, timeout, max_calls, max_cost, scheduler: Limits on the calls, and where they run.
        against: A `Run`, or its name or path. Recording stops once a regression is clear.
            Default: the baseline in benchlib.yaml, if any; "none" for no comparison.
        metric, margin, min_coverage, fail_on, mode, profile: With `against`, as for `compare`
            and `score`.
        language, vuln_class, case, tag, positive_only, negative_only: As for `load_suite`.

    An edit to the function, or to your own functions and constants that it names, starts a new run.
    An edit to a file that it reads, to a library or to a service is not seen: give a new
    `tool_version`. docs/python.md has the details.

    >>> import tempfile
    >>> def review(task):
    ...     return [{"title": "eval", "cwe": 95}] if "eval(" in task.prompt else []
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     bl.record(review, "corpus", language="go", name="v1", out=folder)
    <Run v1: 52 attempts>
    """
    if not isinstance(suite, Suite):
        suite = load_suite(suite, **selection._asdict())
    elif selection != Selection():
        raise InputError("the suite is loaded already; give its filters to load_suite")
    with progress_bar("calls", progress) as advance:
        result = record_run(tool, suite, setup, recording, budget, gate, scoring, dry_run, advance)
    if dry_run:
        return result
    if result.first_failure:
        counts = ", ".join(f"{number} {status}" for status, number in result.statuses.items())
        warn(f"{result.path.stem}: {counts}. The first failure: {result.first_failure}")
    elif not result.needed:
        hint = "If the tool has changed, give a new tool_version or name, or fresh=True."
        print(f"{result.path.stem}: nothing was missing. {hint}", file=sys.stderr)
    if result.comparison:
        print(repr(result.comparison), *result.comparison.reasons, sep="\n", file=sys.stderr)
    run: Run = load_runs(result.path)[0]
    return run
