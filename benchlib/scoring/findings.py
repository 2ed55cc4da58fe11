"""Every finding, and what scoring made of it."""

from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter, itemgetter
from pathlib import Path

import numpy as np
import pandas as pd

from benchlib import taxonomy
from benchlib.model import Case, Finding
from benchlib.readers.runs import RunsLike
from benchlib.scoring.mapping import CaseAttempt
from benchlib.scoring.matching import Matcher, Verdict
from benchlib.scoring.pool import pooled_cases
from benchlib.scoring.profiles import Profile
from benchlib.scoring.table import Scoring, case_columns, column, set_up
from benchlib.scoring.verdicts import Judge, judged_by
from benchlib.suites.load import SuiteLike

_OWN = (
    *("title", "rule_id", "path", "line", "severity", "confidence", "security"),
    *("description", "snippet", "confidence_score"),
)
_COLUMNS = ("run", "index", "repeat", "outcome", "reason", "label", "judge", "cwe", "cwes", *_OWN)
_PRIORITY = {"tp": 0, "fp": 1, "fn": 2, None: 3}


def _uncounted(finding: Finding, matcher: Matcher) -> str:
    if not finding.security:
        return "quality only"
    if not matcher.counts(finding):
        return "low confidence"
    return "extra" if matcher.prepare([finding]) else "no CWE"


def fates(judge: Judge, case: Case, attempt: CaseAttempt) -> Iterator[tuple[Finding, Verdict]]:
    """Each finding of an attempt with its verdict; if a profile splits it by CWE, the best one."""
    waiting: dict[Finding | None, list[Verdict]] = defaultdict(list)
    for verdict in sorted(judge.attempt(case, attempt)[2] or (), key=_priority):
        waiting[verdict.finding].append(verdict)
    for finding in attempt.findings:
        own = [waiting[x].pop(0) for x in judge.matcher.prepare([finding]) if waiting[x]]
        own = own or [Verdict(None, _uncounted(finding, judge.matcher), None, finding)]
        yield finding, min(own, key=_priority)


def _priority(verdict: Verdict) -> int:
    return _PRIORITY.get(verdict.outcome, 3)


def _judged(
    scoring: Scoring,
) -> Iterator[tuple[str, int, int, Finding, Verdict, str | None]]:
    """Each finding after its run, case and repeat, and then its verdict and its issue."""
    _, runs, judge, mapper = scoring
    shared = {run.name: mapper.share_out(run) for run in runs}
    pooled = list(pooled_cases(scoring, {run: own for run, (own, _) in shared.items()}))
    for run, (attempts, unmapped) in shared.items():
        for index, (case, held, issues) in enumerate(pooled):
            for attempt in (x for x in attempts.get(case.id, ()) if x.findings):
                place = run, index, attempt.attempt.repeat
                for finding, verdict in fates(judge, case, attempt):
                    if run not in held:
                        yield *place, finding, Verdict(None, "stale", None), None
                    elif not case.project or judge.wanted(verdict, case):
                        yield *place, finding, verdict, issues[finding].id
        yield from ((run, -1, 0, x, Verdict(None, "unmapped", None), None) for x in unmapped)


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
    scoring, rows = set_up(suite, runs, mode, profile, root, min_confidence), []
    own = attrgetter(*_OWN)
    for *place, finding, (outcome, reason, label, _), issue in _judged(scoring):
        fate = outcome if outcome != "fn" else None, reason, label and label.id, judged_by(label)
        cwes = next(iter(finding.cwes), None), taxonomy.cwe_names(finding.cwes)
        rows.append((*place, *fate, *cwes, *own(finding), issue))
    names = enumerate((*_COLUMNS, "issue"))
    table = {name: column(name, map(itemgetter(n), rows)) for n, name in names}
    cases = case_columns(scoring.suite.cases, np.asarray(table.pop("index")))
    about = {name: cases[name] for name in ("pair", "language", "difficulty", "tags")}
    about["issue"] = table.pop("issue")
    return pd.DataFrame({"run": table.pop("run"), "case": cases["case"]} | table | about)
