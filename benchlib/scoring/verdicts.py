"""The verdicts table: one row for each label, or stray finding, in each attempt."""

import warnings
from collections import Counter
from functools import cached_property

from msgspec import Struct
from msgspec.structs import astuple, replace

from benchlib import taxonomy
from benchlib.errors import InputWarning
from benchlib.model import UNKNOWN_SOURCE, Case, Finding, Label, Run, Span, Suite
from benchlib.scoring import decided
from benchlib.scoring.mapping import CaseAttempt
from benchlib.scoring.matching import NEAR, Matcher, Verdict, distance
from benchlib.suites import sources

_UNKNOWN = float("nan")
_WAITING = ("unjudged", "ignored")  # reasons of findings that have a row, but no outcome
_SPREAD = ("attempts", "completed", "first_try", "seconds", "cost", "extra")


class Row(Struct, gc=False):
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
    first_try: float = 0  # completed, and not only on a retry
    missing: bool = False  # the run should hold this attempt, and does not
    finding: str | None = None
    rule_id: str | None = None
    path: str | None = None
    line: int | None = None
    cwe: int | None = None
    seconds: float = _UNKNOWN
    cost: float = _UNKNOWN
    extra: float = 0  # findings that are in no count, as the case was decided without them
    unread: tuple[str, ...] = ()  # files that a scanner went on without
    decision: str | None = None
    judge: str | None = None
    prediction: str | None = None  # this and the next three are the fields of a `Prediction`
    predicted: str | None = None
    audit: int | None = None
    audited: str | None = None
    change: str | None = None  # in a pull request: see `_in_change`
    issue: Finding | None = None  # the finding itself, until `score` has pooled the unjudged ones


def _unanswered(case: Case, reason: str, counted: bool) -> list[Verdict]:
    """No answer finds no flaw and clears nothing."""
    labels = case.labels
    verdicts = [Verdict("fn" if counted and x.vulnerable else None, reason, x) for x in labels]
    return verdicts or [Verdict(None, reason, None)]


def _in_change(
    changed: dict[str, tuple[Span, ...]], verdict: Verdict, unread: tuple[str, ...]
) -> str:
    """For a pull request, whether a row's finding is `new` or in `untouched` code.

    Other rows are `none`, or `unread` if the tool could not read a changed file.
    """
    finding = verdict.finding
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
        if filters.vuln_class and self._class(verdict, case) not in filters.vuln_class:
            return False
        safe = label is not None and not label.vulnerable and not label.decision
        return not (filters.positive_only if safe else filters.negative_only)

    def unscored(self, index: int, case: Case, why: str, missing: bool) -> list[Row]:
        whole = Row(index, status=why, missing=missing)
        return self._rows(case, _unanswered(case, "out of scope", False), whole)

    def rows(
        self, index: int, case: Case, answers: list[CaseAttempt], repeats: int, planned: bool
    ) -> list[Row]:
        """Counts are averaged over the completed repeats, else over those that gave any evidence.

        With neither, flaws are misses.
        """
        judged = [self.attempt(case, answer) for answer in answers]
        numbers = [answer.attempt.repeat for answer in answers]
        if lacking := max(repeats - len(answers), 0):
            judged += [("not_attempted", False, None)] * lacking
            numbers += [n for n in range(1, repeats + 1) if n not in numbers]
        if len(judged) > 1 and any(done == 1 for _, done, _ in judged):
            judged = [
                (status, done, found if done == 1 else None) for status, done, found in judged
            ]
        usable = sum([verdicts is not None for _, _, verdicts in judged])
        weight, rows = 1 / (usable or len(judged)), []
        for i, (status, completed, verdicts) in enumerate(judged):
            whole = Row(index, numbers[i], status=status, weight=weight, attempts=1)
            if i < len(answers):
                self._add_effort(whole, answers[i], completed, verdicts)
            else:
                whole.missing = planned
            if verdicts is None:
                reason = "not attempted" if status == "not_attempted" else "tool error"
                verdicts = _unanswered(case, reason, counted=not usable) + decided.pool_missed(case)
            rows += self._rows(case, verdicts, whole)
        return rows

    def _add_effort(
        self, row: Row, answer: CaseAttempt, completed: float, verdicts: list[Verdict] | None
    ) -> None:
        """What an attempt adds to the table, besides its verdicts."""
        attempt, cost = answer.attempt, answer.attempt.usage.cost
        row.completed = completed
        row.first_try = completed if attempt.first_status in (None, "ok", row.status) else 0
        if attempt.seconds is not None:
            row.seconds = attempt.seconds
        if cost is not None:
            row.cost = cost / len(self.suite.all_cases) if attempt.case is None else cost
        if verdicts is not None and answer.unread:
            row.unread = tuple(sorted(answer.unread))
        if verdicts is not None and answer.findings:
            told = sum(map(self.matcher.counts, answer.findings))
            counted = [x for x in verdicts if x.outcome in ("tp", "fp") or x.reason in _WAITING]
            row.extra = max(told - len(counted), 0)

    def _rows(self, case: Case, verdicts: list[Verdict], whole: Row) -> list[Row]:
        """`whole` is the row of the attempt, which has no verdict yet."""
        if not verdicts:  # the case has no label, and the tool said nothing
            verdicts = [Verdict(None, "no finding", None)]
        elif case.project:
            verdicts = [x for x in verdicts if self.wanted(x, case)]
            verdicts = verdicts or [Verdict(None, "out of scope", None)]
        rows = [whole]
        if len(verdicts) > 1:
            # An attempt is spread over its rows, so that any group of rows can simply be summed.
            for name in _SPREAD:
                setattr(whole, name, getattr(whole, name) * (1 / len(verdicts)))
            rows = [replace(whole) for _ in verdicts]
        for row, verdict in zip(rows, verdicts, strict=True):
            row.outcome, row.reason, label, finding = verdict
            if not (row.outcome or row.reason in _WAITING):
                row.weight = 0
            # The column `label` is for the suite's own, on which recall and its kin rest.
            if label and not label.decision:
                row.label, row.vulnerable = label.id, label.vulnerable
            elif label:
                row.decision = label.id
            row.vuln_class, row.judge = self._class(verdict, case), judged_by(label)
            if label and label.prediction and row.outcome:
                row.prediction, row.predicted, row.audit, row.audited = astuple(label.prediction)
            if finding:
                row.finding, row.path, row.line = finding.title, finding.path, finding.line
                row.rule_id = finding.rule_id or taxonomy.cwe_names(finding.cwes)
                row.cwe = finding.cwes[0] if finding.cwes else None
                row.issue = finding if row.reason == "unjudged" else None
            if case.changed is not None:
                row.change = _in_change(dict(case.changed), verdict, row.unread)
        return rows


def unmapped_row(finding: Finding) -> Row:
    """A finding outside every case is shown, and counts neither for nor against."""
    about = Row(
        finding=finding.title, rule_id=finding.rule_id, path=finding.path, line=finding.line
    )
    return replace(about, reason="unlabelled", status="unmapped")
