"""Why a run missed what it did, as tables: its misses, its steps, and how much it read."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from benchlib.model import Run, Suite
from benchlib.readers.runs import RunsLike, as_runs
from benchlib.scoring import calls
from benchlib.scoring.causes import Cause, causes
from benchlib.scoring.profiles import Profile
from benchlib.scoring.sightings import Sightings, Source
from benchlib.scoring.table import set_up, verdicts_of
from benchlib.scoring.verdicts import left_out
from benchlib.suites.cache import fetch_all
from benchlib.suites.load import SuiteLike, as_suite

_ABOUT = ["run", "case", "repeat", "label", "vuln_class", "language", "finding", "weight"]
_STEP = {
    "run": "str",
    "case": "str",
    "repeat": int,
    "step": int,
    **dict.fromkeys(("tool", "input", "output", "said"), "str"),
    **dict.fromkeys(("failed", "cut", "wasted", "outside"), bool),
    "reached": "str",
}


def fetch_traced(suite: Suite, runs: Sequence[Run]) -> None:
    """Steps are held against the source."""
    traced = {attempt.case for run in runs for attempt in run.attempts if attempt.parsed.steps}
    fetch_all([case for case in suite.cases if case.id in traced], bases=False)


def misses(
    suite: SuiteLike,
    runs: RunsLike,
    mode: str | None = None,
    *,
    profile: Profile | str | Path | None = None,
    root: str | Path | None = None,
    min_confidence: str | float | None = None,
) -> pd.DataFrame:
    """A row for each labelled flaw that an attempt missed, with its `cause`.

    That is `not opened`, `partly read`, `read`, `wrong class`, `wrong line`, `failed` or
    `unknown`. `search_hit` marks what was seen only in a search, and `said` is what the agent said
    about the `file`. `weight` adds up to the `fn` of a score. docs/why.md has the rules.

    Args:
        suite, runs, mode, profile, root, min_confidence: As for `score`.

    >>> missed = bl.misses("corpus", "fixtures/runs/claude-terse.jsonl")
    >>> float(missed.weight.sum()), missed.cause.mode()[0]
    (32.5, 'read')
    """
    scoring = set_up(suite, runs, mode, profile, root, min_confidence)
    fetch_traced(scoring.suite, scoring.runs)
    verdicts = verdicts_of(scoring, scoring.judged(out_of_scope=False))
    found = dict(causes(scoring.suite, scoring.runs, verdicts))
    table = pd.DataFrame(list(found.values()), index=list(found), columns=Cause._fields)
    table = verdicts.assign(weight=verdicts["fn"])[_ABOUT].join(table, how="inner").sort_index()
    order = [*_ABOUT[:4], *Cause._fields, *_ABOUT[4:]]
    return table[order].astype({"search_hit": bool}).reset_index(drop=True)


def steps(runs: RunsLike) -> pd.DataFrame:
    """A row for each tool call: its `tool`, `input` and `output`, and what was `said` before it.

    A `wasted` call `failed` or repeats an earlier one. A `cut` one's output is not all there. One
    that is `outside` has `reached` for `another folder`, `git history` or the `network`.

    Args:
        runs: One or more `Run`s, or paths for `load_runs`.

    >>> len(bl.steps("fixtures/runs/claude-terse.jsonl"))  # it was given the source, and no tools
    0
    """
    rows = []
    for run in as_runs(runs):
        for attempt in run.attempts:
            own = [step for step in attempt.parsed.steps or () if step.tool]
            for number, (x, wasted) in enumerate(zip(own, calls.wasted(own), strict=True), 1):
                reached = calls.outside(x)
                place = run.name, attempt.case, attempt.repeat, number
                flags = x.failed, x.cut, wasted, bool(reached)
                rows.append((*place, x.tool, x.input, x.output, x.said, *flags, reached))
    return pd.DataFrame(rows, columns=list(_STEP)).astype(_STEP)


def summarize_steps(suite: SuiteLike, runs: RunsLike) -> pd.DataFrame:
    """A row for each run: the mean `source_read`, `steps` and `wasted` ones of an attempt.

    Each is over the attempts that tell, and empty if none does. `outside` counts the attempts that
    reached beyond their case.

    Args:
        suite, runs: As for `score`.

    >>> float(bl.summarize_steps("corpus", "fixtures/runs/claude-terse.jsonl").source_read[0])
    1.0
    """
    suite, runs = as_suite(suite), as_runs(runs)
    fetch_traced(suite, runs)
    by_case, digests = defaultdict(list), dict[bool, dict[str, str | None]]()
    for run in runs:
        stale = left_out(suite, run, digests)
        for attempt in run.attempts:
            if attempt.case not in stale:
                by_case[attempt.case].append((run, attempt))
    rows = []
    for case in suite.cases:
        sources = {blind: Source(suite.root, case, blind) for blind in (False, True)}
        for run, attempt in by_case[case.id]:
            share = Sightings(sources[bool(run.blind)], run, attempt).share_read
            own = [step for step in attempt.parsed.steps or () if step.tool]
            counts = len(own), sum(calls.wasted(own)), any(map(calls.outside, own))
            rows.append(
                (run.name, share, *([None] * 3 if attempt.parsed.steps is None else counts))
            )
    table = pd.DataFrame(rows, columns=["run", "source_read", "steps", "wasted", "outside"])
    by_run = table.set_index("run").astype(float).groupby("run")
    summary = by_run.mean().assign(outside=by_run["outside"].sum(min_count=1))
    return summary.reindex([run.name for run in runs]).reset_index()
