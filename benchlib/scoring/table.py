"""Runs against ground truth, as one table of verdicts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchlib import taxonomy
from benchlib.errors import InputError, NoRuns, unknown, warn
from benchlib.model import Finding, Run, Suite
from benchlib.readers import series
from benchlib.readers.runs import RunsLike, as_runs
from benchlib.scoring.causes import with_causes
from benchlib.scoring.columns import Columns, case_columns, column, count_columns
from benchlib.scoring.mapping import Mapper, with_plan
from benchlib.scoring.matching import Matcher
from benchlib.scoring.pooling import Issue, merge
from benchlib.scoring.profiles import Profile, choose_mode, load_profile
from benchlib.scoring.signature import rules_digest, signature
from benchlib.scoring.verdicts import Judge, JudgedRun
from benchlib.suites.load import SuiteLike, as_suite

RUN_COLUMNS = (
    *("tool", "version", "model", "prompt_digest", "date", "blind", "imported"),
    *("series", "view"),
)


def _warn_of_blind_spots(run: Run, matcher: Matcher, suite: Suite) -> None:
    """Say so when a low score would come from what the output leaves out, not from the tool."""
    findings = [attempt.parsed.items for attempt in run.attempts if attempt.parsed.items]
    if findings and matcher.min_confidence and not any(f.confidence for x in findings for f in x):
        warn(f"{run.name}: no finding states a confidence, so all of them are left out")
    if not findings or matcher.any_kind:
        return
    problem = None
    if matcher.tolerance is not None and not any(f.line for each in findings for f in each):
        problem = "no finding has a line, so location mode cannot judge it; use rule mode"
    elif not any(f.cwes for each in findings for f in each) and not any(
        x.rule_ids or not x.has_kind for case in suite.cases for x in case.labels
    ):
        problem = "no finding has a CWE, so none can match; add a map in definitions/rules"
    if problem:
        warn(f"{run.name}: {problem}")


def _warn_of_bare_flaws(suite: Suite, matcher: Matcher) -> None:
    flaws = (x for case in suite.cases if case.project for x in case.labels if x.vulnerable)
    bare = [x.id for x in flaws if not (matcher.any_kind or x.has_kind or x.goes_by_place)]
    if bare:
        warn(
            f"{len(bare)} of the flaws (such as {bare[0]}) have no CWE, rule id or place, so no "
            "finding can match them; add one, or use file mode"
        )


class Scoring(NamedTuple):
    """A suite, its runs, and the rules that they are judged by."""

    suite: Suite
    runs: list[Run]
    judge: Judge
    mapper: Mapper

    def judged(self, out_of_scope: bool = True) -> Iterator[JudgedRun]:
        """Each run in turn."""
        return (self.judge.run(run, self.mapper, out_of_scope) for run in self.runs)


def _that_fit(suite: Suite, runs: list[Run]) -> list[Run]:
    """A `fixtures` folder holds both answers about the stubs and recordings on the corpus."""
    if not any(run.of_fixtures for run in runs):
        return runs
    if suite.format == "stubs":
        cases = {case.id for case in suite.all_cases}
        kept = [x for x in runs if x.of_fixtures or not x.scope or cases & x.scope.keys()]
    else:
        kept = [run for run in runs if not run.of_fixtures] or runs
    if left := len(runs) - len(kept):
        warn(f"{left} of the runs are not about the suite {suite.name}, and are left out")
    return kept


def _threshold(min_confidence: str | float | None) -> str | None:
    """A word of CONFIDENCES, or a number from 0 to 1, as the signature spells it."""
    if min_confidence in (None, ""):
        return None
    if (number := taxonomy.confidence_score(min_confidence)) is not None:
        return str(number)
    if (word := str(min_confidence).lower()) not in taxonomy.CONFIDENCES:
        raise unknown("confidence", word, (*taxonomy.CONFIDENCES, "a number from 0 to 1"))
    return word


def set_up(
    suite: SuiteLike,
    runs: RunsLike,
    mode: str | None = None,
    profile: Profile | str | Path | None = None,
    root: str | Path | None = None,
    min_confidence: str | float | None = None,
) -> Scoring:
    suite, runs = as_suite(suite), as_runs(runs)
    if not runs or len({run.name for run in runs}) < len(runs):
        raise InputError("give at least one run, and no two of the same name")
    runs = _that_fit(suite, runs)
    rules = load_profile(profile, suite.format)
    matcher = Matcher(rules, choose_mode(mode, rules), _threshold(min_confidence))
    mapper = Mapper(suite, str(root) if root else None)
    runs = [with_plan(run, mapper) for run in runs]
    if all(run.scope is not None and mapper.by_id.keys().isdisjoint(run.scope) for run in runs):
        raise NoRuns(f"{runs[0].name}: not recorded on the suite {suite.name}; check --suite")
    _warn_of_bare_flaws(suite, matcher)
    for run in runs:
        _warn_of_blind_spots(run, matcher, suite)
        series.warn_of_mixed_models(run)
    return Scoring(suite, runs, Judge(suite, matcher), mapper)


class Unjudged(NamedTuple):
    """A finding that no label or decision covers."""

    run: int
    row: int  # among those of its run
    case: int
    repeat: int
    weight: float
    finding: Finding


def unjudged_in(number: int, run: JudgedRun) -> Iterator[Unjudged]:
    rows = ((each, verdict) for each in run.attempts for verdict in each.verdicts)
    for row, (each, (_, reason, _, finding)) in enumerate(rows):
        if reason == "unjudged" and finding:
            yield Unjudged(number, row, each.number, each.repeat, each.weight, finding)


def with_issues(suite: Suite, unjudged: Iterable[Unjudged]) -> Iterator[tuple[Unjudged, Issue]]:
    """Each with its issue, which is the same in all runs."""
    cases: dict[int, dict[tuple[int, int], list[Unjudged]]] = defaultdict(lambda: defaultdict(list))
    for each in unjudged:
        cases[each.case][each.run, each.repeat].append(each)
    for number, attempts in cases.items():
        findings = [[each.finding for each in own] for own in attempts.values()]
        issues = merge(suite.root, suite.cases[number], findings)
        yield from ((each, issues[each.finding]) for own in attempts.values() for each in own)


def score(
    suite: SuiteLike,
    runs: RunsLike,
    mode: str | None = None,
    *,
    profile: Profile | str | Path | None = None,
    root: str | Path | None = None,
    min_confidence: str | float | None = None,
    out_of_scope: bool = True,
) -> pd.DataFrame:
    """Judge runs against ground truth: a row for each label, and stray finding, in each attempt.

    `outcome` is tp, fp, fn or tn, and `reason` says why. Sum the columns `tp`, `fp`, `fn` and `tn`
    to count: they are averaged over repeats, which a count of rows is not. `confirmed` is the part
    of `tp` that comes from triage, and no part of recall. docs/reference.md has the other columns.

    Args:
        suite: A `Suite`, or a path for `load_suite`.
        runs: One or more `Run`s, or paths for `load_runs`.
        mode: `file`, `class`, `rule` or `location`. Default: the profile's.
        profile: The scoring rules, by name or path. Default: those that fit the suite.
        root: The folder that a scanner was run on, if its paths do not tell.
        min_confidence: Count only findings at or above `low`, `medium`, `high` or a number.
        out_of_scope: False drops the rows of languages that a run was not recorded on, so that
            `coverage` is then of its own languages. Missing cases keep their rows.

    >>> verdicts = bl.score("corpus", "fixtures/runs/claude-terse.jsonl")
    >>> float(verdicts[verdicts.vulnerable].fn.sum())
    32.5
    """
    scoring = set_up(suite, runs, mode, profile, root, min_confidence)
    return score_of(scoring, scoring.judged(out_of_scope))


def score_of(scoring: Scoring, judged: Iterable[JudgedRun]) -> pd.DataFrame:
    return with_causes(verdicts_of(scoring, judged), scoring.suite, scoring.runs)


def _source_digests(runs: list[Run], lengths: list[int], cases: Any) -> Iterator[str | None]:
    """Without the base of a diff, so that runs in two views can be compared."""
    for run, own in zip(runs, np.split(np.asarray(cases), np.cumsum(lengths)[:-1]), strict=True):
        planned = {
            case: source.partition("..")[0] for case, (source, _) in (run.scope or {}).items()
        }
        yield from map(planned.get, own)


def verdicts_of(scoring: Scoring, judged: Iterable[JudgedRun]) -> pd.DataFrame:
    suite, runs, judge, _ = scoring
    table, unjudged = Columns(judge), list[Unjudged]()
    for number, run in enumerate(judged):
        table.add(run.attempts)
        unjudged += unjudged_in(number, run)
    body = table.typed()
    owner = np.repeat(np.arange(len(runs)), table.lengths)
    issues: list[str | None] = [None] * len(owner)
    starts = np.cumsum([0, *table.lengths])
    for each, issue in with_issues(suite, unjudged):
        issues[starts[each.run] + each.row] = issue.id
    body["issue"] = column("issue", issues)
    index, weight = (np.asarray(body.pop(name)) for name in ("number", "weight"))
    columns = {"run": column("run", (run.name for run in runs))[owner]}
    columns |= case_columns(suite.cases, index) | body | count_columns(body, weight)
    columns["source_digest"] = column("", _source_digests(runs, table.lengths, columns["case"]))
    rules = (judge.matcher.profile, judge.matcher.mode, judge.matcher.min_confidence)
    about = {name: [getattr(run, name) for run in runs] for name in RUN_COLUMNS}
    about["partial"] = [any(a.parsed.status != "ok" for a in run.attempts) for run in runs]
    about["accepted"] = [run.accepted for run in runs]
    about["deterministic"] = [run.deterministic for run in runs]
    about["sample"] = [run.is_sample for run in runs]
    about["stopped_early"] = [run.stopped_early for run in runs]
    about["mode"], about["overall"] = [rules[1]] * len(runs), [rules[0].overall] * len(runs)
    about["rules"] = [rules_digest(*rules)] * len(runs)
    about["signature"] = [signature(suite, *rules)] * len(runs)
    columns |= {name: column(name, own)[owner] for name, own in about.items()}
    return pd.DataFrame(columns, copy=False)
