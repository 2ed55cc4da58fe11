"""Several runs, or the repeats of one, as a single run that goes by their votes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from benchlib.errors import InputError
from benchlib.model import (
    ANSWERED,
    UNKNOWN_SOURCE,
    Attempt,
    Case,
    Finding,
    Parsed,
    Run,
    Suite,
    Usage,
)
from benchlib.readers.runs import RunsLike
from benchlib.scoring.mapping import CaseAttempt, ending
from benchlib.scoring.pooling import Issue, merge
from benchlib.scoring.table import Scoring, set_up
from benchlib.suites.load import SuiteLike


class Voters(NamedTuple):
    """A run, with one attempt for each case and repeat even if it scanned all cases at once."""

    run: Run
    attempts: dict[str, list[Attempt]]  # by case; one that is stale or out of scope has no entry
    strays: list[Finding]


def _alone(run: Run, case: str, share: CaseAttempt, cases: int) -> Attempt:
    """The part of an attempt that concerns one case."""
    attempt = share.attempt
    scanned = None if share.scanned is None else tuple(sorted(share.scanned))
    parsed = replace(
        attempt.parsed,
        items=tuple(share.findings),
        failed_paths=share.unread,
        scanned_paths=scanned,
    )
    usage = attempt.usage
    if attempt.case is None:
        usage = Usage(cost=attempt.cost_of_one(cases))
    if run.deterministic:  # a scanner that states no cost has none
        usage = Usage(usage.input_tokens or 0, usage.output_tokens or 0, usage.cost or 0.0)
    return replace(attempt, case=case, parsed=parsed, raw="", usage=usage)


def voters_of(scoring: Scoring, run: Run) -> Voters:
    shares, strays = scoring.mapper.share_out(run)
    left_out, size = scoring.judge.scope(run), len(scoring.suite.all_cases)
    attempts = {
        case.id: [_alone(run, case.id, share, size) for share in shares.get(case.id, ())]
        for case in scoring.suite.cases
        if case.id not in left_out
    }
    return Voters(run, attempts, strays)


def has_answer(attempt: Attempt) -> bool:
    """Not if it failed, or if it is a scan that passed the case by."""
    parsed = attempt.parsed
    status = ending(parsed.status, parsed.scanned_paths, parsed.items, parsed.failed_paths)
    return status in ANSWERED


def is_complete(attempt: Attempt) -> bool:
    return has_answer(attempt) and not (attempt.parsed.interrupted or attempt.parsed.failed_paths)


Ballots = dict[int, list[Finding]]  # what each voter said of one issue, by the voter's number


def ballots(root: Path, case: Case, said: Sequence[Sequence[Finding]]) -> dict[Issue, Ballots]:
    """The issues among the voters' findings at one case, and who reported each."""
    issues = merge(root, case, said)
    found: dict[Issue, Ballots] = defaultdict(lambda: defaultdict(list))
    for number, findings in enumerate(said):
        for finding in findings:
            found[issues[finding]][number].append(finding)
    return found


def wording(issue: Issue, votes: Ballots) -> list[Finding]:
    """One voter's findings stand for an issue: one that has its most reported line and kind.

    All that this voter said of it is kept, so that a lone voter scores just as it did before.
    """

    def fit(findings: list[Finding]) -> tuple[object, ...]:
        usual = any(x.line == issue.line and issue.cwe in (*x.cwes, None) for x in findings)
        # The rest keeps the choice from depending on the order of the runs.
        return not usual, len(findings), [(x.line or 0, x.cwes, x.title) for x in findings]

    return min(votes.values(), key=fit)


def total_of(values: Iterable[Any]) -> Any:
    """None if any part is not known."""
    parts = list(values)
    return None if None in parts else sum(parts)


def _outcome(attempts: list[Attempt], items: list[Finding], votes: int) -> Parsed[Finding]:
    """Silence counts if any voter completed the case. Otherwise their doubts all stand."""
    answers = [x.parsed for x in attempts if has_answer(x)]
    if not answers:
        return attempts[0].parsed
    trusted = [x.parsed for x in attempts if is_complete(x)] or answers
    lists = [x.scanned_paths for x in trusted]
    scanned = None if None in lists else tuple(sorted({x for own in lists for x in own or ()}))
    too_few = len(answers) < votes
    return Parsed(
        "partial" if too_few or all(x.status == "partial" for x in trusted) else "ok",
        tuple(items),
        detail=f"fewer than {votes} voters answered" if too_few else trusted[0].detail,
        failed_paths=tuple(sorted({path for x in trusted for path in x.failed_paths})),
        interrupted=any(x.interrupted for x in trusted),
        scanned_paths=scanned,
        skipped_paths=tuple(sorted(set.intersection(*(set(x.skipped_paths) for x in trusted)))),
    )


def _elect(
    root: Path, case: Case, attempts: list[Attempt], votes: int, counts: Callable[[Finding], bool]
) -> Attempt:
    said = [[*filter(counts, x.parsed.items)] for x in attempts if has_answer(x)]
    said = [findings for findings in said if findings]
    items = []
    if len(said) == votes == 1:  # nothing to pool, as in most cases of most setups
        items = said[0]
    elif len(said) >= votes:
        for issue, own in ballots(root, case, said).items():
            if len(own) >= votes:
                items += wording(issue, own)
    usage = Usage(
        total_of(x.usage.input_tokens for x in attempts),
        total_of(x.usage.output_tokens for x in attempts),
        total_of(x.usage.cost for x in attempts),
    )
    seconds = total_of(x.seconds for x in attempts)
    return Attempt(case.id, 1, _outcome(attempts, items, votes), seconds=seconds, usage=usage)


def _scope(team: Sequence[Voters]) -> dict[str, tuple[str, int]] | None:
    """Every case that any of the runs was to review."""
    if all(x.run.scope is None for x in team):
        return None
    scope = {case: (UNKNOWN_SOURCE, 1) for x in team for case in x.attempts}
    for run, attempts, _ in team:
        # Without the base of a diff, as the combination has no view.
        sources = ((case, run.scope[case][0]) for case in attempts if run.scope)
        scope |= {case: (source.partition("..")[0], 1) for case, source in sources}
    return scope


def _lacks_calls(voters: Voters, case: str, repeats: int | None) -> bool:
    """Whether votes that the run planned there were never cast, as when a cap stopped it."""
    if not voters.run.scope or case not in voters.attempts:
        return False
    planned = voters.run.scope[case][1]
    due = min(planned, repeats or planned)
    return sum(x.repeat <= due for x in voters.attempts[case]) < due


def combined(
    suite: Suite,
    team: Sequence[Voters],
    votes: int,
    repeats: int | None,
    counts: Callable[[Finding], bool],
    name: str,
) -> Run:
    """As `combine`, for runs that are shared out already. Only findings that `counts` vote."""
    attempts = []
    for case in suite.cases:
        own = [attempt for each in team for attempt in each.attempts.get(case.id, ())]
        if own := [x for x in own if repeats is None or x.repeat <= repeats]:
            attempt = _elect(suite.root, case, own, votes, counts)
            if attempt.parsed.status == "ok" and any(
                _lacks_calls(x, case.id, repeats) for x in team
            ):
                parsed = replace(attempt.parsed, status="partial", detail="a voter was never asked")
                attempt = replace(attempt, parsed=parsed)
            attempts.append(attempt)
    runs = [each.run for each in team]
    return Run(
        name,
        tuple(attempts),
        date=max(filter(None, (run.date for run in runs)), default=None),
        imported=any(run.imported for run in runs),
        notes=f"{votes} or more votes among the attempts of {', '.join(x.name for x in runs)}",
        scope=_scope(team),
        strays=tuple(dict.fromkeys(finding for each in team for finding in each.strays)),
        deterministic=all(run.deterministic for run in runs),
        samples=tuple(sample for run in runs for sample in run.samples),
        stopped_early=any(run.stopped_early for run in runs),
    )


def combine(
    suite: SuiteLike,
    runs: RunsLike,
    votes: int = 1,
    name: str = "combined",
    *,
    repeats: int | None = None,
    root: str | Path | None = None,
    min_confidence: str | float | None = None,
) -> Run:
    """One `Run` that reports the issues with enough votes, at the cost of all its voters.

    Every attempt of every run is a voter. One that failed is paid for and says nothing, and a case
    on which all failed has failed. A scanner is free; any other unknown cost makes the sum so.

    Args:
        suite, runs, root: As for `score`. Labels play no part.
        votes: How many voters must report an issue. 1 gives their union.
        name: The new run's name.
        repeats: Only the first so many repeats of each run vote.
        min_confidence: Only findings at or above this vote.

    >>> scans = ["fixtures/runs/ruff-0.17.8.jsonl", "fixtures/runs/bandit-1.9.4.jsonl"]
    >>> bl.combine("corpus", scans, votes=2, name="both")
    <Run both: 52 attempts>
    """
    scoring = set_up(suite, runs, "file", None, root, min_confidence)
    if repeats is not None and repeats < 1:
        raise InputError(f"repeats={repeats}: give at least 1")
    team = [voters_of(scoring, run) for run in scoring.runs]
    made = [{x.repeat for own in each.attempts.values() for x in own} for each in team]
    most = sum(repeats is None or repeat <= repeats for own in made for repeat in own)
    if votes not in range(1, max(most, 1) + 1):
        raise InputError(f"votes={votes}: give a whole number from 1 to the {most} voters")
    return combined(scoring.suite, team, votes, repeats, scoring.judge.matcher.counts, name)
