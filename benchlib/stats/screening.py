"""A quick estimate of the counts of thousands of setups, to tell which are worth scoring.

All attempts are pooled and each issue is judged once, so that a setup is a few sums over arrays.
A real combination pools only its own voters, and may differ a little. No figure from here is shown.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchlib.model import Attempt, Case, Finding, Label, Parsed
from benchlib.scoring.combining import Voters, ballots, has_answer, is_complete, wording
from benchlib.scoring.findings import fates
from benchlib.scoring.mapping import CaseAttempt
from benchlib.scoring.matching import Verdict, sureness
from benchlib.scoring.metrics import Array
from benchlib.scoring.table import Scoring
from benchlib.scoring.verdicts import Judge

TP, FP, FN, TN, CONFIRMED = np.eye(5)
SILENT = -2.0  # below the sureness of any finding
_CELLS = 2_000_000  # numbers held at a time
Voter = tuple[int, int]  # the number of a run, and a repeat


def _verdicts(judge: Judge, case: Case, findings: list[Finding]) -> Iterator[tuple[Any, Verdict]]:
    """Each finding's verdict. Those that another one overshadows are judged again without it."""
    while findings:
        answer = CaseAttempt(Attempt(case.id, 1, Parsed("ok")), findings)
        judged = list(fates(judge.matcher, findings, judge.attempt(case, answer)[2]))
        yield from judged
        findings = [finding for finding, verdict in judged if verdict.reason == "extra"]
        if not any(verdict.outcome in ("tp", "fp") for _, verdict in judged):
            return


def _effect(verdict: Verdict, each_counts: bool) -> tuple[Array, Label | None, Array]:
    """What an issue adds to the counts; and its label, with what the first issue on that adds."""
    outcome, reason, label, _ = verdict
    nothing = 0 * FP
    if reason == "confirmed":
        return CONFIRMED, None, nothing
    if label and not label.decision and label.vulnerable and reason in ("found", "duplicate"):
        return (FP, label, TP - FN - FP) if each_counts else (nothing, label, TP - FN)
    if label and not label.decision and not label.vulnerable:
        return (FP, label, -TN) if each_counts else (nothing, label, FP - TN)
    return FP if outcome == "fp" or reason == "unjudged" else nothing, None, nothing


class Screen(NamedTuple):
    """Effects are rows of counts, with five columns for each half of the suite and each class."""

    sureness: Array  # issues x voters
    issue_effects: NDArray[np.float32]
    on_labels: list[int]  # the issues that are on a label, label by label
    starts: list[int]  # where each label's begin
    label_effects: NDArray[np.float32]
    completed: NDArray[np.float32]  # cases x voters
    case_effects: NDArray[np.float32]  # of completing a case, which clears its safe labels
    start: Array  # the counts if every case failed: each label is wrong

    def counts(self, teams: NDArray[Any], least: float, most_votes: int) -> Array:
        """Teams x votes x halves x classes x counts. `teams` marks the voters in each row."""
        said = (self.sureness >= least).astype(np.float32)
        parts = []
        step = max(_CELLS // max(len(said), len(self.completed)), 1)
        for chunk in np.split(teams.astype(np.float32), range(step, len(teams), step)):
            silent = self.start + (chunk @ self.completed.T > 0) @ self.case_effects
            tally = chunk @ said.T
            best = tally[:, self.on_labels]
            if self.starts:
                best = np.maximum.reduceat(best, self.starts, axis=1)
            by_votes = [
                silent + (tally >= n) @ self.issue_effects + (best >= n) @ self.label_effects
                for n in range(1, most_votes + 1)
            ]
            parts.append(np.stack(by_votes, 1))
        return np.concatenate(parts).reshape(len(teams), most_votes, 2, -1, 5).astype(float)


def screen(
    scoring: Scoring, runs: Sequence[Voters], voters: Sequence[Voter], halves: dict[str, int]
) -> Screen:
    """`halves` gives 0 or 1 for each case that is to count."""
    judge, profile = scoring.judge, scoring.judge.matcher.profile
    cases = [case for case in scoring.suite.cases if case.id in halves]
    names = {x.vuln_class for case in cases for x in case.labels if profile.overall == "mean"}
    classes = {name: number for number, name in enumerate(sorted(names))}
    shape = (2, len(classes) or 1, 5)

    def placed(effect: Array, case: Case, label: Label | None) -> Array:
        label = label or next(iter(case.labels), None)
        row = np.zeros(shape)
        row[halves[case.id], classes.get(label.vuln_class, 0) if label else 0] = effect
        return row.ravel()

    start = np.zeros(shape).ravel()
    case_effects = np.zeros((len(cases), len(start)), np.float32)
    completed = np.zeros((len(cases), len(voters)), np.float32)
    sure: list[list[float]] = []
    issue_effects, label_effects = [], []
    on_labels: list[int] = []
    starts = []
    for index, case in enumerate(cases):
        for label in case.labels:
            if not case.project or judge.wanted(Verdict(None, "", label), case):
                start += placed(FN if label.vulnerable else FP, case, label)
                case_effects[index] += placed((TN - FP) * (not label.vulnerable), case, label)
        made = {
            (n, x.repeat): x for n, run in enumerate(runs) for x in run.attempts.get(case.id, ())
        }
        said: list[list[Finding]] = [[] for _ in voters]
        for number, voter in enumerate(voters):
            if voter in made and has_answer(made[voter]):
                said[number] = [*filter(judge.matcher.counts, made[voter].parsed.items)]
                completed[index, number] = is_complete(made[voter])
        issues = {wording(*x)[0]: x[1] for x in ballots(scoring.suite.root, case, said).items()}
        each_counts = case.project and case.exhaustive and profile.false_alarm == "any"
        hits: dict[Label, tuple[Array, list[int]]] = {}
        for finding, verdict in dict(_verdicts(judge, case, list(issues))).items():
            if case.project and not judge.wanted(verdict, case):
                continue
            effect, on, first = _effect(verdict, each_counts)
            if on:
                hits.setdefault(on, (first, []))[1].append(len(sure))
            row = [SILENT] * len(voters)
            for number, findings in issues[finding].items():
                row[number] = max(map(sureness, findings))
            sure.append(row)
            issue_effects.append(placed(effect, case, on))
        for label, (first, numbers) in hits.items():
            starts.append(len(on_labels))
            on_labels += numbers
            label_effects.append(placed(first, case, label))
    return Screen(
        np.reshape(sure, (-1, len(voters))),
        np.array(issue_effects, np.float32).reshape(-1, len(start)),
        on_labels,
        starts,
        np.array(label_effects, np.float32).reshape(-1, len(start)),
        completed,
        case_effects,
        start,
    )
