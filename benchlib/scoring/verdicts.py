"""The verdicts table: one row for each label, or stray finding, in each attempt."""

import warnings
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from benchlib import taxonomy
from benchlib.errors import InputWarning
from benchlib.model import UNKNOWN_SOURCE, Case, Finding, Label, Run, Suite
from benchlib.scoring import decided
from benchlib.scoring.mapping import CaseAttempt
from benchlib.scoring.matching import NEAR, Matcher, Verdict, distance
from benchlib.suites import sources

_UNKNOWN = float("nan")
_WAITING = ("unjudged", "ignored")  # reasons of findings that have a row, but no outcome


class Row(NamedTuple):
    """What varies within a case. `score` adds the columns of the run and of the case."""

    number: int = -1  # of the case
    repeat: int = 0
    label: str | None = None
    vulnerable: bool | None = None
    vuln_class: str | None = None
    outcome: str | None = None
    reason: str = ""
    status: str = ""
    weight: float = 0
    attempts: float = 0
    completed: float = 0
    first_try: float = 0
    missing: bool = False
    finding: str | None = None
    rule_id: str | None = None
    path: str | None = None
    line: int | None = None
    cwe: int | None = None
    seconds: float = _UNKNOWN
    cost: float = _UNKNOWN
    extra: float = 0
    unread: tuple[str, ...] = ()
    decision: str | None = None
    judge: str | None = None
    prediction: str | None = None  # this and the next three are the fields of a `Prediction`
    predicted: str | None = None
    audit: int | None = None
    audited: str | None = None
    change: str | None = None  # in a pull request: see `_in_change`
    issue: Finding | None = None  # the finding itself, until `score` has pooled the unjudged ones


class _Effort(NamedTuple):
    """What one attempt adds to the table, besides its verdicts."""

    attempts: int = 0
    completed: float = 0
    first_try: float = 0  # completed, and not only on a retry
    missing: bool = False  # the run should hold this attempt, and does not
    seconds: float | None = None
    cost: float | None = None
    extra: int = 0  # findings that are in no count, as the case was decided without them
    unread: tuple[str, ...] = ()  # files that a scanner went on without


def _unanswered(case: Case, reason: str, counted: bool) -> list[Verdict]:
    """No answer finds no flaw and clears nothing."""
    labels = case.labels
    verdicts = [Verdict("fn" if counted and x.vulnerable else None, reason, x) for x in labels]
    return verdicts or [Verdict(None, reason, None)]


def _in_change(case: Case, verdict: Verdict, unread: tuple[str, ...]) -> str | None:
    """For a pull request, whether a row's finding is `new` or in `untouched` code.

    Other rows are `none`, or `unread` if the tool could not read a changed file.
    """
    if case.changed is None:
        return None
    changed, finding = dict(case.changed), verdict.finding
    if not finding or not (verdict.outcome in ("tp", "fp") or verdict.reason in _WAITING):
        return "none" if changed.keys().isdisjoint(unread) else "unread"
    for spot in finding.at_each_place():
        # What names no file, or no line of a changed one, is not known to be about older code.
        if not spot.path:
            return "new"
        lines = changed.get(spot.path)
        if lines and (not spot.line or distance(spot.line, lines, spot.end_line) <= NEAR):
            return "new"
    return "untouched" if changed.keys().isdisjoint(unread) else "unread"


def judged_by(label: Label | None) -> str | None:
    """Who made a label in triage."""
    if label and label.model_labelled:
        return f"{label.judge} (model-labelled)"
    return label.judge if label else None


def left_out(suite: Suite, run: Run, digests: dict[str, str | None]) -> dict[str, str]:
    """The cases that the run is not scored on, each with its status. `digests` is a cache."""
    cases = {}
    for case in suite.cases if run.scope is not None else ():
        if not run.scope or case.id not in run.scope:
            cases[case.id] = "out_of_scope"
            continue
        if case.id in run.unasked:
            cases[case.id] = "not_attempted"
            continue
        key = f"{run.view == 'diff'} {case.id}"
        if key not in digests:
            digests[key] = sources.run_digest(suite, case, run.view)
        recorded = run.scope[case.id][0]
        if suite.format == "realvuln" and case.pin and not recorded.startswith(sources.PINNED):
            continue  # recorded from a checkout that is not here to compare with
        if digests[key] and recorded not in (digests[key], UNKNOWN_SOURCE):
            cases[case.id] = "stale"
    return cases


class Judge:
    """Turns the attempts at one suite's cases into rows."""

    def __init__(self, suite: Suite, matcher: Matcher) -> None:
        self.suite, self.matcher = suite, matcher
        self._digests: dict[str, str | None] = {}

    @cached_property
    def _classes(self) -> dict[int, str]:
        """The suite's own class for each CWE, to file stray findings under."""
        labels = [label for case in self.suite.all_cases for label in case.labels]
        classes: dict[int, str] = {}
        for votes in (
            Counter((cwe, label.vuln_class) for label in labels for cwe in label.cwes),
            Counter((label.cwe, label.vuln_class) for label in labels if label.cwe),
        ):
            classes.update(key for key, _ in sorted(votes.items(), key=lambda v: (v[1], v[0])))
        return classes

    def _class_of(self, finding: Finding | None, case: Case) -> str:
        cwes = finding.cwes if finding else ()
        if known := next(filter(None, map(self._classes.get, cwes)), None):
            return known
        # Where most flaws have no label, the labels do not tell which classes there are.
        return taxonomy.class_of(cwes[0]) if cwes and not case.exhaustive else "unlabelled"

    def scope(self, run: Run) -> dict[str, str]:
        cases = left_out(self.suite, run, self._digests)
        if stale := [name for name, why in cases.items() if why == "stale"]:
            listed = ", ".join(stale[:20]) + (" ..." if len(stale) > 20 else "")
            message = f"{run.name}: stale, as the source has changed, and left out: {listed}"
            warnings.warn(message, InputWarning, stacklevel=2)
        return cases

    def _verdicts(self, case: Case, findings: list[Finding]) -> list[Verdict]:
        verdicts = self.matcher.judge(case, findings)
        return verdicts if case.exhaustive else decided.settle(case, findings, verdicts)

    def attempt(self, case: Case, answer: CaseAttempt) -> tuple[str, float, list[Verdict] | None]:
        """The status, how much of the attempt ended well, and its verdicts if it has any."""
        parsed = answer.attempt.parsed
        if parsed.status not in ("ok", "partial"):
            return parsed.status, False, None
        findings = self.matcher.prepare(answer.findings) if answer.findings else []
        scanned, skipped = answer.scanned, parsed.skipped_paths and set(parsed.skipped_paths)
        if scanned is not None and not (scanned or answer.findings or answer.unread):
            return "not_attempted", False, None
        if not (parsed.interrupted or answer.unread or skipped or (scanned and case.project)):
            return "ok", True, self._verdicts(case, findings)
        by_file = case.project and not parsed.interrupted and all(x.path for x in case.labels)

        def doubt(label: Label) -> str | None:
            if label.path in skipped:
                return "not attempted"
            if not by_file:
                return "tool error" if parsed.interrupted or answer.unread else None
            if label.path in answer.unread:
                return "tool error"
            return "not attempted" if scanned and label.path not in scanned else None

        # Findings stand; silence about a file that was not read does not.
        verdicts = self._verdicts(case, findings)
        for i, (outcome, _, label, _) in enumerate(verdicts):
            if outcome in ("fn", "tn") and label and (reason := doubt(label)):
                verdicts[i] = Verdict("fn" if outcome == "fn" else None, reason, label)
        damaged = parsed.interrupted or bool(answer.unread)
        # No decision may turn a failed attempt into an answer, or the reverse.
        told = (v.outcome in ("tp", "fp") and not (v.label and v.label.judge) for v in verdicts)
        if damaged and not by_file and not any(told):
            return "tool_error", False, None
        if not damaged:
            return "ok", True, verdicts
        read = [x for x in case.labels if by_file and x.path not in answer.unread]
        return "partial", len(read) / max(len(case.labels), 1), verdicts

    def _class(self, verdict: Verdict, case: Case) -> str:
        """A finding stays in its class when it is decided."""
        label = verdict.label
        if label and label.decision:
            return self._class_of(verdict.finding or Finding(cwes=label.cwes), case)
        return label.vuln_class if label else self._class_of(verdict.finding, case)

    def wanted(self, verdict: Verdict, case: Case) -> bool:
        """Filters choose whole cases; in a project they also choose among its labels."""
        filters, label = self.suite.filters, verdict.label
        name = self._class(verdict, case)
        safe = label is not None and not label.vulnerable and not label.decision
        return (not filters.vuln_class or name in filters.vuln_class) and not (
            filters.positive_only if safe else filters.negative_only
        )

    def unscored(self, index: int, case: Case, why: str, missing: bool) -> Iterator[Row]:
        verdicts = _unanswered(case, "out of scope", False)
        yield from self._rows(index, case, 0, verdicts, why, 0, _Effort(missing=missing))

    def rows(
        self, index: int, case: Case, answers: list[CaseAttempt], repeats: int, planned: bool
    ) -> Iterator[Row]:
        """Counts are averaged over the completed repeats, else over those that gave any evidence.

        With neither, flaws are misses.
        """
        judged = [self.attempt(case, answer) for answer in answers]
        judged += [("not_attempted", False, None)] * (repeats - len(answers))
        if len(judged) > 1 and any(done == 1 for _, done, _ in judged):
            judged = [
                (status, done, found if done == 1 else None) for status, done, found in judged
            ]
        usable = sum([verdicts is not None for _, _, verdicts in judged])
        weight = 1 / (usable or len(judged))
        made = [answer.attempt.repeat for answer in answers]
        numbers = made + [n for n in range(1, len(judged) + 1) if n not in made]
        for i, (status, completed, verdicts) in enumerate(judged):
            extra, unread = 0, tuple[str, ...]()
            if verdicts is not None:
                extra, unread = self._extra(answers[i], verdicts), tuple(sorted(answers[i].unread))
            else:
                reason = "not attempted" if status == "not_attempted" else "tool error"
                verdicts = _unanswered(case, reason, counted=not usable) + decided.pool_missed(case)
            if i < len(answers):
                attempt = answers[i].attempt
                cost = attempt.usage.cost
                if cost is not None and attempt.case is None:
                    cost /= len(self.suite.all_cases)
                first_try = completed if attempt.first_status in (None, "ok", status) else 0
                effort = _Effort(
                    1, completed, first_try, False, attempt.seconds, cost, extra, unread
                )
            else:
                effort = _Effort(1, missing=planned)
            yield from self._rows(index, case, numbers[i], verdicts, status, weight, effort)

    def _extra(self, answer: CaseAttempt, verdicts: list[Verdict]) -> int:
        told = sum(map(self.matcher.counts, answer.findings))
        counted = sum(x.outcome in ("tp", "fp") or x.reason in _WAITING for x in verdicts)
        return max(told - counted, 0)

    def _rows(
        self,
        index: int,
        case: Case,
        repeat: int,
        verdicts: list[Verdict],
        status: str,
        weight: float,
        effort: _Effort,
    ) -> Iterator[Row]:
        attempts, completed, first_try, missing, seconds, cost, extra, unread = effort
        if not verdicts:  # the case has no label, and the tool said nothing
            verdicts = [Verdict(None, "no finding", None)]
        elif case.project:
            verdicts = [x for x in verdicts if self.wanted(x, case)]
            verdicts = verdicts or [Verdict(None, "out of scope", None)]
        # An attempt is spread over its rows, so that any group of rows can simply be summed.
        part = 1 / len(verdicts)
        for verdict in verdicts:
            outcome, reason, label, finding = verdict
            prediction = label.prediction if label and outcome else None
            # The column `label` is for the suite's own, on which recall and its kin rest.
            label, decision = (None, label) if label and label.decision else (label, None)
            yield Row(
                index,
                repeat,
                label.id if label else None,
                label.vulnerable if label else None,
                label.vuln_class if label else self._class(verdict, case),
                outcome,
                reason,
                status,
                weight if outcome or reason in _WAITING else 0.0,
                attempts * part,
                completed * part,
                first_try * part,
                missing,
                finding.title if finding else None,
                (finding.rule_id or taxonomy.cwe_names(finding.cwes)) if finding else None,
                finding.path if finding else None,
                finding.line if finding else None,
                finding.cwes[0] if finding and finding.cwes else None,
                _UNKNOWN if seconds is None else seconds * part,
                _UNKNOWN if cost is None else cost * part,
                extra * part,
                unread,
                decision.id if decision else None,
                judged_by(verdict.label),
                prediction.id if prediction else None,
                prediction.said if prediction else None,
                prediction.audit if prediction else None,
                prediction.truth if prediction else None,
                _in_change(case, verdict, unread),
                finding if reason == "unjudged" else None,
            )


def unmapped_row(finding: Finding) -> Row:
    """A finding outside every case is shown, and counts neither for nor against."""
    about = Row(
        finding=finding.title, rule_id=finding.rule_id, path=finding.path, line=finding.line
    )
    return about._replace(reason="unlabelled", status="unmapped")
