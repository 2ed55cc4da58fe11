"""Records a tool on a suite, doing only what its recording still lacks."""

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from benchlib.errors import InputError, InputWarning
from benchlib.model import Case, Run, Suite, View
from benchlib.record import loop
from benchlib.record.against import Gate, Race, load_baseline
from benchlib.record.calls import backend_of
from benchlib.record.commands import version_of
from benchlib.record.estimate import estimate
from benchlib.record.identity import RunFinder, in_series
from benchlib.record.prompts import review_prompt
from benchlib.record.runs import Recorded, RunStore, make_header
from benchlib.record.sampling import draw
from benchlib.record.staging import StagedCase, stage_all, warn_of_skipped
from benchlib.record.tasks import agent_tasks, scanner_tasks
from benchlib.record.tools import Tool, load_tool
from benchlib.suites import load_suite
from benchlib.suites.decisions import carried_over
from benchlib.workspace import StrPath


def _cases_for(tool: Tool, suite: Suite) -> list[Case]:
    """The chosen cases in the languages that the tool reads."""
    cases = [case for case in suite.cases if not tool.languages or case.language in tool.languages]
    if not cases:
        languages = ", ".join(tool.languages)
        raise InputError(f"{tool.name} reads {languages}, and no chosen case does; fix the filters")
    unread = len(suite.cases) - len(cases)
    if unread and (suite.filters.case or suite.filters.language):
        languages = ", ".join(sorted({case.language for case in suite.cases} - {*tool.languages}))
        message = f"{tool.name} does not read {languages}; chosen cases left out: {unread}"
        warnings.warn(message, InputWarning, stacklevel=3)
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


def record(
    tool: str | Callable[..., Any] | None = None,
    suite: Suite | StrPath | None = None,
    *,
    config: StrPath | None = None,
    model: str | None = None,
    tool_version: str | None = None,
    rules: str | None = None,
    timeout: float | None = None,
    prompt: StrPath | None = None,
    repeats: int = 1,
    blind: bool = True,
    view: View = "source",
    out: StrPath | None = None,
    name: str | None = None,
    former_name: str | None = None,
    jobs: int | None = None,
    max_calls: int | None = None,
    max_cost: float | None = None,
    scheduler: str | None = None,
    dry_run: bool = False,
    fresh: bool = False,
    progress: loop.Progress | None = None,
    sample: int | None = None,
    seed: int = 0,
    against: Run | StrPath | None = None,
    gate: Gate | None = None,
) -> Recorded:
    """Run a tool on a suite and save each attempt. Takes the options of `benchlib record`."""
    loaded = load_tool(
        tool,
        config,
        model=model,
        rules=rules,
        timeout=timeout,
        version=tool_version,
        needs_key=not dry_run,
    )
    backend = backend_of(loaded, scheduler)
    suite = suite if isinstance(suite, Suite) else load_suite(suite)
    if prompt and loaded.kind != "agent":
        raise InputError(f"{loaded.name} is a scanner and takes no prompt; leave out --prompt")
    view = _view_for(loaded, view)
    template = review_prompt(prompt or loaded.prompt, view) if loaded.kind == "agent" else None
    chosen = _cases_for(loaded, suite)
    drawn = {} if sample is None else draw(chosen, sample, seed)
    cases = [case for case in chosen if drawn.get(case.id, True)]
    staged = stage_all(suite, cases, blind, view, template, fetch=not dry_run)
    if not dry_run:  # the sources are at hand now, and scoring will not read them
        suite = carried_over(suite, fetch=False)
    if template:
        tasks = agent_tasks(staged, template, repeats)
    else:
        tasks = scanner_tasks(staged, repeats, blind)

    header = make_header(
        replace(loaded, version=version_of(loaded)), suite, template, blind, view=view
    )
    if fresh:
        header = in_series(header, name)
    store = RunStore(RunFinder(header, suite, former_name), Path(out) if out else None, name)
    saved = store.attempts(tasks) if any(each.skipped for each in staged) else {}
    warn_of_skipped([each for each in staged if (each.case, repeats) not in saved])
    store.sample, race = drawn, None
    if against is not None:
        race = Race(store, suite, load_baseline(against, store.folder), gate or Gate(), seed)
        tasks = race.line_up(tasks, chosen)
    if dry_run:
        missing = store.missing(tasks)
        guess = estimate(loaded, missing[:max_calls], store.path, store.finder.header)
        withheld = tuple(_withheld(loaded, staged))
        return replace(store.outcome(tasks, len(missing), []), withheld=withheld, estimate=guess)
    budget = loop.Budget(jobs, max_calls, max_cost, scheduler)
    if race:
        budget = budget._replace(should_stop=race.should_stop)
    needed, calls = loop.run(tasks, backend, race or store, budget, progress)
    return replace(store.outcome(tasks, needed, calls), comparison=race and race.comparison())
