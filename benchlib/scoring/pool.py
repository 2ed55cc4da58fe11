"""Which issues each attempt of each run reported."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchlib.model import Attempt, Case, Finding, Run
from benchlib.readers.runs import RunsLike
from benchlib.scoring.mapping import CaseAttempt
from benchlib.scoring.pooling import Issue, merge
from benchlib.scoring.table import Scoring, set_up
from benchlib.scoring.verdicts import JudgedRun
from benchlib.suites.load import SuiteLike
from benchlib.suites.sources import is_one_file


class PooledCase(NamedTuple):
    """One case, the attempts at it by run, and the issue of each of their findings."""

    case: Case
    attempts: dict[str, list[CaseAttempt]]  # without the runs for which it is stale or out of scope
    issues: dict[Finding, Issue]


def pooled_cases(scoring: Scoring, judged: Sequence[JudgedRun]) -> Iterator[PooledCase]:
    """Every finding is pooled, counted or not, so that a filter does not change an issue's id."""
    for case in scoring.suite.cases:
        held = {
            run.name: own.answers.get(case.id, [])
            for run, own in zip(scoring.runs, judged, strict=True)
            if case.id not in own.left_out
        }
        findings = [attempt.findings for own in held.values() for attempt in own]
        yield PooledCase(case, held, merge(scoring.suite.root, case, findings))


class Answer(NamedTuple):
    """One attempt at one case. A failed one has no issues, and says nothing about any."""

    status: str  # ok, or the kind of failure
    issues: frozenset[Issue] = frozenset()
    findings: int = 0
    unread: frozenset[str] = frozenset()  # files that a scanner failed on, though it went on
    attempt: Attempt | None = None  # None if it was planned, and never made

    @property
    def ok(self) -> bool:
        return self.status == "ok"


Answers = dict[str, list[Answer]]  # by case id


class Pool(NamedTuple):
    scoring: Scoring
    answers: dict[str, Answers]  # by run name


def _answer(scoring: Scoring, pooled: PooledCase, share: CaseAttempt) -> Answer:
    attempt, parsed = share.attempt, share.attempt.parsed
    if parsed.status not in ("ok", "partial"):
        return Answer(parsed.status, attempt=attempt)
    if parsed.interrupted:
        return Answer("partial", attempt=attempt)
    if share.unread and (is_one_file(scoring.suite.root, pooled.case) or "" in share.unread):
        return Answer("tool_error", attempt=attempt)
    if share.scanned is not None and not (share.scanned or share.findings):
        return Answer("tool_error", attempt=attempt) if share.unread else Answer("not_attempted")
    kept = list(filter(scoring.judge.matcher.counts, share.findings))
    issues = frozenset(pooled.issues[finding] for finding in kept)
    return Answer("ok", issues, len(kept), frozenset(share.unread), attempt)


def _planned(run: Run, case: Case) -> int:
    return run.scope[case.id][1] if run.scope else run.repeats


def gather(
    suite: SuiteLike,
    runs: RunsLike,
    root: str | Path | None = None,
    min_confidence: str | float | None = None,
) -> Pool:
    """Every run's answers, as sets of issues. Labels play no part."""
    scoring = set_up(suite, runs, "file", None, root, min_confidence)
    answers: dict[str, Answers] = {run.name: {} for run in scoring.runs}
    for pooled in pooled_cases(scoring, list(scoring.judged(out_of_scope=False))):
        for run in (run for run in scoring.runs if run.name in pooled.attempts):
            shares = sorted(pooled.attempts[run.name], key=lambda x: x.attempt.repeat)
            own = [_answer(scoring, pooled, share) for share in shares]
            own += [Answer("not_attempted")] * (_planned(run, pooled.case) - len(own))
            answers[run.name][pooled.case.id] = own
    return Pool(scoring, answers)
