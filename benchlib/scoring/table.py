"""Runs against ground truth, as one table of verdicts."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd

from benchlib import taxonomy
from benchlib.errors import InputError, InputWarning, NoRuns, unknown
from benchlib.model import Case, Finding, Run, Suite
from benchlib.readers import series
from benchlib.readers.runs import RunsLike, as_runs
from benchlib.scoring.causes import with_causes
from benchlib.scoring.mapping import Mapper, with_plan
from benchlib.scoring.matching import Matcher
from benchlib.scoring.metrics import COUNTS
from benchlib.scoring.pooling import Issue, merge
from benchlib.scoring.profiles import Profile, choose_mode, load_profile
from benchlib.scoring.signature import rules_digest, signature
from benchlib.scoring.verdicts import Judge, Row, unmapped_row
from benchlib.suites.load import SuiteLike, as_suite

RUN_COLUMNS = (
    *("tool", "version", "model", "prompt_digest", "date", "blind", "imported"),
    *("series", "view"),
)
FEWEST_SAMPLED = 10  # units; a smaller sample stands for no case but its own
TEXT = pd.StringDtype(na_value=np.nan)
# Every other column holds text.
_DTYPES = {
    **dict.fromkeys(("index", "number", "repeat"), "int64"),
    **dict.fromkeys(("line", "label_digest", "cwe", "audit"), "Int64"),
    **dict.fromkeys(("weight", "attempts", "completed", "first_try", "seconds", "cost"), "float64"),
    **dict.fromkeys(("missing", "imported", "partial", "security", "accepted"), "bool"),
    **dict.fromkeys(("sample", "stopped_early", "deterministic"), "bool"),
    **dict.fromkeys(("vulnerable", "project", "blind"), "boolean"),
    **dict.fromkeys(("tags", "unread"), "object"),
    **dict.fromkeys(("extra", "confidence_score"), "float64"),
}


def column(name: str, values: Iterable[object]) -> Any:
    """The values as an array of the column's dtype."""
    objects = np.fromiter(values, object)
    return pd.Series(objects, dtype=object, copy=False).astype(_DTYPES.get(name, TEXT)).array


def case_columns(cases: Sequence[Case], index: Any) -> dict[str, Any]:
    """What the ground truth says about the case of each row; -1 stands for no case."""
    columns: dict[str, list[Any]] = {
        "case": [case.id for case in cases],
        "unit": [case.unit or case.pair or case.id for case in cases],
        "project": [case.project for case in cases],
        "pair": [case.pair for case in cases],
        "language": [case.language for case in cases],
        "tags": [case.tags for case in cases],
        "tier": [case.tier for case in cases],
        "difficulty": [case.difficulty for case in cases],
        "provenance": [case.provenance for case in cases],
        "proof": ["proven" if case.proven else "not proven" for case in cases],
        "label_digest": [crc32(case.scored_labels()) for case in cases],
    }
    return {name: column(name, [*values, None])[index] for name, values in columns.items()}


def _warn_of_blind_spots(run: Run, matcher: Matcher, suite: Suite) -> None:
    """Say so when a low score would come from what the output leaves out, not from the tool."""
    findings = [attempt.parsed.items for attempt in run.attempts if attempt.parsed.items]
    if findings and matcher.min_confidence and not any(f.confidence for x in findings for f in x):
        message = f"{run.name}: no finding states a confidence, so all of them are left out"
        warnings.warn(message, InputWarning, stacklevel=3)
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
        warnings.warn(f"{run.name}: {problem}", InputWarning, stacklevel=3)


def _warn_of_bare_flaws(suite: Suite, matcher: Matcher) -> None:
    flaws = (x for case in suite.cases if case.project for x in case.labels if x.vulnerable)
    bare = [x.id for x in flaws if not (matcher.any_kind or x.has_kind or x.goes_by_place)]
    if bare:
        warnings.warn(
            f"{len(bare)} of the flaws (such as {bare[0]}) have no CWE, rule id or place, so no "
            "finding can match them; add one, or use file mode",
            InputWarning,
            stacklevel=3,
        )


class Scoring(NamedTuple):
    """A suite, its runs, and the rules that they are judged by."""

    suite: Suite
    runs: list[Run]
    judge: Judge
    mapper: Mapper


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
        message = f"{left} of the runs are not about the suite {suite.name}, and are left out"
        warnings.warn(message, InputWarning, stacklevel=4)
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


def _languages(run: Run, mapper: Mapper) -> set[str | None]:
    """The languages that a run was recorded on. A renamed case still counts, by its extension."""
    cases = mapper.by_id
    names = set(run.scope or ()).union(*run.samples)
    return {cases[x].language if x in cases else taxonomy.language_of(x) for x in names}


def stood_for(run: Run, suite: Suite, left_out: dict[str, str]) -> set[str]:
    """The cases that the run's samples were drawn from, if enough of the chosen ones were drawn."""
    cases: set[str] = set()
    for sample in run.samples:
        drawn = (x for x in suite.cases if sample.get(x.id) and x.id not in left_out)
        if len({x.unit or x.pair or x.id for x in drawn}) >= FEWEST_SAMPLED:
            cases.update(sample)
    return cases


def run_rows(run: Run, judge: Judge, mapper: Mapper, out_of_scope: bool) -> list[Row]:
    attempts, unmapped = mapper.share_out(run)
    left_out = judge.scope(run)
    languages = _languages(run, mapper)
    drawn_from, covered = set[str]().union(*run.samples), stood_for(run, judge.suite, left_out)
    rows: list[Row] = []
    for index, case in enumerate(judge.suite.cases):
        if case.id not in left_out:
            repeats = run.scope[case.id][1] if run.scope else run.repeats
            rows += judge.rows(index, case, attempts.get(case.id, []), repeats, bool(run.scope))
        elif run.view == "diff" and case.empty_diff:
            rows += judge.unscored(index, case, "out_of_scope", False)
        elif case.id in drawn_from and left_out[case.id] == "out_of_scope":
            rows += judge.unscored(index, case, "not_sampled", case.id not in covered)
        elif (missing := case.language in languages) or out_of_scope:
            rows += judge.unscored(index, case, left_out[case.id], missing)
    return rows + [unmapped_row(finding) for finding in judge.matcher.prepare(unmapped)]


def unjudged_issues(
    suite: Suite, each: list[list[Row]]
) -> dict[tuple[int, int], tuple[Finding, Issue]]:
    """The finding and the issue of each unjudged row, by the numbers of its run and its row."""
    cases: dict[int, dict[tuple[int, int], dict[int, Finding]]] = defaultdict(dict)
    for run, rows in enumerate(each):
        for number, row in enumerate(rows):
            if row.issue:
                cases[row.number].setdefault((run, row.repeat), {})[number] = row.issue
    found: dict[tuple[int, int], tuple[Finding, Issue]] = {}
    for index, attempts in cases.items():
        issues = merge(suite.root, suite.cases[index], [x.values() for x in attempts.values()])
        for (run, _), own in attempts.items():
            found |= {(run, number): (x, issues[x]) for number, x in own.items()}
    return found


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
    return with_causes(verdicts_of(scoring, out_of_scope), scoring.suite, scoring.runs)


def verdicts_of(scoring: Scoring, out_of_scope: bool) -> pd.DataFrame:
    suite, runs, judge, mapper = scoring
    each = [run_rows(run, judge, mapper, out_of_scope) for run in runs]
    owner = np.repeat(np.arange(len(runs)), [*map(len, each)])
    rows = [*chain.from_iterable(each)]
    body = {x: column(x, map(attrgetter(x), rows)) for x in Row.__struct_fields__ if x != "issue"}
    issues: list[str | None] = [None] * len(owner)
    starts = np.cumsum([0, *map(len, each)])
    for (run, number), (_, issue) in unjudged_issues(suite, each).items():
        issues[starts[run] + number] = issue.id
    body["issue"] = column("issue", issues)
    del each, rows  # the rows are as large as the table
    index, weight = (np.asarray(body.pop(name)) for name in ("number", "weight"))
    columns = {"run": column("run", (run.name for run in runs))[owner]}
    columns |= case_columns(suite.cases, index) | body
    outcome, reason = np.asarray(body["outcome"]), np.asarray(body["reason"])
    columns |= {count: weight * (outcome == count) for count in COUNTS}
    columns |= {x: weight * (reason == x) for x in ("unjudged", "confirmed", "ignored")}
    # Without the base of a diff, so that runs in two views can be compared.
    plans = [{k: v[0].partition("..")[0] for k, v in (x.scope or {}).items()} for x in runs]
    planned = zip(owner.tolist(), np.asarray(columns["case"]), strict=True)
    columns["source_digest"] = column("", (plans[n].get(x) for n, x in planned))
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
