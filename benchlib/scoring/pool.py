"""Which issues each attempt of each run reported."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchlib.model import ANSWERED, Attempt, Case, Finding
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
    skipped: frozenset[str] = frozenset()  # files that a scanner never opened

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    def can_tell(self, issue: Issue) -> bool:
        """Silence about a file that was not read is no evidence."""
        is_read = issue.file not in self.unread and issue.file not in self.skipped
        return self.ok and (is_read or issue in self.issues)


Answers = dict[str, list[Answer]]  # by case id


class Pool(NamedTuple):
    scoring: Scoring
    answers: dict[str, Answers]  # by run name


def _answer(scoring: Scoring, pooled: PooledCase, share: CaseAttempt) -> Answer:
    attempt, parsed = share.attempt, share.attempt.parsed
    if parsed.status in ANSWERED and parsed.interrupted:
        return Answer("partial", attempt=attempt)
    if share.status not in ANSWERED:
        return Answer(share.status, attempt=None if parsed.status in ANSWERED else attempt)
    read_nothing = share.scanned is not None and not (share.scanned or share.findings)
    if share.unread and (
        read_nothing or "" in share.unread or is_one_file(scoring.suite.root, pooled.case)
    ):
        return Answer("tool_error", attempt=attempt)
    kept = list(filter(scoring.judge.matcher.counts, share.findings))
    issues = frozenset(pooled.issues[finding] for finding in kept)
    return Answer(
        "ok", issues, len(kept), frozenset(share.unread), attempt, frozenset(parsed.skipped_paths)
    )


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
            own += [Answer("not_attempted")] * (run.planned_repeats(pooled.case.id) - len(own))
            answers[run.name][pooled.case.id] = own
    return Pool(scoring, answers)
