"""Every finding, and what scoring made of it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchlib import taxonomy
from benchlib.model import Finding
from benchlib.readers.runs import RunsLike
from benchlib.scoring.columns import case_columns, column
from benchlib.scoring.matching import Matcher, Verdict
from benchlib.scoring.pool import pooled_cases
from benchlib.scoring.profiles import Profile
from benchlib.scoring.table import Scoring, score_of, set_up
from benchlib.scoring.verdicts import JudgedRun, judged_by
from benchlib.suites.load import SuiteLike

_OWN = (
    *("title", "rule_id", "path", "line", "severity", "confidence", "security"),
    *("description", "snippet", "confidence_score"),
)
_STALE = Verdict(None, "stale", None)
_PRIORITY = {"tp": 0, "fp": 1, "fn": 2, None: 3}


def _uncounted(finding: Finding, matcher: Matcher) -> str:
    if not finding.security:
        return "quality only"
    if not matcher.counts(finding):
        return "low confidence"
    return "extra" if matcher.prepare([finding]) else "no CWE"


def fates(
    matcher: Matcher, findings: list[Finding], matched: list[Verdict] | None
) -> Iterator[tuple[Finding, Verdict]]:
    """Each finding of an attempt with its verdict; if a profile splits it by CWE, the best one."""
    waiting: dict[Finding | None, list[Verdict]] = defaultdict(list)
    for verdict in sorted((x for x in matched or () if x.finding), key=_priority):
        waiting[verdict.finding].append(verdict)
    for finding in findings:
        own = [left.pop(0) for x in matcher.prepare([finding]) if (left := waiting.get(x))]
        own = own or [Verdict(None, _uncounted(finding, matcher), None, finding)]
        yield finding, min(own, key=_priority)


def _priority(verdict: Verdict) -> int:
    return _PRIORITY.get(verdict.outcome, 3)


class _Row(NamedTuple):
    run: str
    number: int  # of the case
    repeat: int
    finding: Finding
    verdict: Verdict
    issue: str | None = None


def _rows(scoring: Scoring, judged: Sequence[JudgedRun]) -> Iterator[_Row]:
    suite, runs, judge, _ = scoring
    pooled = list(pooled_cases(scoring, judged))
    for run, own in zip(runs, judged, strict=True):
        matched = {id(each.answer): each.matched for each in own.attempts}
        for number, case in enumerate(suite.cases):
            for answer in (x for x in own.answers.get(case.id, ()) if x.findings):
                place = run.name, number, answer.attempt.repeat
                if case.id in own.left_out:
                    yield from (_Row(*place, x, _STALE) for x in answer.findings)
                    continue
                for finding, verdict in fates(judge.matcher, answer.findings, matched[id(answer)]):
                    if not case.project or judge.wanted(verdict, case):
                        yield _Row(*place, finding, verdict, pooled[number].issues[finding].id)
        yield from (_Row(run.name, -1, 0, x, Verdict(None, "unmapped", None)) for x in own.unmapped)


def _table(scoring: Scoring, judged: Sequence[JudgedRun]) -> pd.DataFrame:
    rows = list(_rows(scoring, judged))
    found, verdicts = [row.finding for row in rows], [row.verdict for row in rows]
    values: dict[str, Iterable[object]] = {
        "repeat": [row.repeat for row in rows],
        "outcome": [None if x.outcome == "fn" else x.outcome for x in verdicts],
        "reason": [x.reason for x in verdicts],
        "label": [x.label and x.label.id for x in verdicts],
        "judge": [judged_by(x.label) for x in verdicts],
        "cwe": [x.cwes[0] if x.cwes else None for x in found],
        "cwes": [taxonomy.cwe_names(x.cwes) for x in found],
        **{name: map(attrgetter(name), found) for name in _OWN},
    }
    cases = case_columns(scoring.suite.cases, np.array([row.number for row in rows], int))
    table = {"run": column("run", (row.run for row in rows)), "case": cases["case"]}
    table |= {name: column(name, own) for name, own in values.items()}
    table |= {name: cases[name] for name in ("pair", "language", "difficulty", "tags")}
    return pd.DataFrame(table | {"issue": column("issue", (row.issue for row in rows))})


def both_tables(scoring: Scoring) -> tuple[pd.DataFrame, pd.DataFrame]:
    """What `score` and `findings` give, from one pass."""
    judged = list(scoring.judged())
    return score_of(scoring, judged), _table(scoring, judged)


def findings(
    suite: SuiteLike,
    runs: RunsLike,
    mode: str | None = None,
    *,
    profile: Profile | str | Path | None = None,
    root: str | Path | None = None,
    min_confidence: str | float | None = None,
) -> pd.DataFrame:
    """A row for every finding in every repeat, with what became of it.

    `outcome` is tp, fp, or empty for a finding that counts neither way. `reason` is that of its
    verdict (found, false alarm, wrong class...), or else says why it has none: `unjudged`, `extra`
    (its case was decided without it), `quality only`, `low confidence`, `no CWE`, `stale` or
    `unmapped`. Findings of any run and repeat that are about the same thing share an `issue`; a
    stale or unmapped finding has none.

    Args:
        suite, runs, mode, profile, root, min_confidence: As for `score`.

    >>> found = bl.findings("corpus", "fixtures/runs/ruff-0.17.8.jsonl")
    >>> int((found.reason == "found").sum())
    12
    """
    scoring = set_up(suite, runs, mode, profile, root, min_confidence)
    return _table(scoring, list(scoring.judged(out_of_scope=False)))
