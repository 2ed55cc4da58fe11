"""Judges each attempt of a run: how it ended, its verdicts, and how much they weigh."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from benchlib import taxonomy
from benchlib.errors import listed, warn
from benchlib.model import ANSWERED, UNKNOWN_SOURCE, Case, Finding, Label, Run, Suite
from benchlib.scoring import decided
from benchlib.scoring.mapping import CaseAttempt, Mapper
from benchlib.scoring.matching import Matcher, Verdict
from benchlib.suites import sources

FEWEST_SAMPLED = 10  # units; a smaller sample stands for no case but its own
WAITING = ("unjudged", "ignored")  # reasons of findings that have a row, but no outcome
_UNKNOWN = float("nan")


class Judged(Struct, gc=False):
    """One attempt at one case, made or not. Each of its `verdicts` is a row of the table."""

    number: int  # of the case; -1 for none
    status: str
    verdicts: list[Verdict] = []
    repeat: int = 0
    weight: float = 0  # of each verdict, in the counts
    attempts: float = 0
    completed: float = 0
    first_try: float = 0  # completed, and not only on a retry
    missing: bool = False  # the run should hold this attempt, and does not
    seconds: float = _UNKNOWN
    cost: float = _UNKNOWN
    extra: float = 0  # findings that are in no count, as the case was decided without them
    unread: tuple[str, ...] = ()  # files that a scanner went on without
    answer: CaseAttempt | None = None
    matched: list[Verdict] | None = None  # all that `answer` was given, whether or not it counts


class JudgedRun(NamedTuple):
    """The one pass over a run, from which both its verdicts and its findings are tabled."""

    attempts: list[Judged]
    answers: dict[str, list[CaseAttempt]]  # by case, the stale ones too
    unmapped: list[Finding]
    left_out: dict[str, str]


def _unanswered(case: Case, reason: str, counted: bool) -> list[Verdict]:
    """No answer finds no flaw and clears nothing."""
    labels = case.labels
    verdicts = [Verdict("fn" if counted and x.vulnerable else None, reason, x) for x in labels]
    return verdicts or [Verdict(None, reason, None)]


def judged_by(label: Label | None) -> str | None:
    """Who made a label in triage."""
    if label and label.model_labelled:
        return f"{label.judge} (model-labelled)"
    return label.judge if label else None


def left_out(suite: Suite, run: Run, digests: dict[bool, dict[str, str | None]]) -> dict[str, str]:
    """The cases that the run is not scored on, each with its status. `digests` is a cache."""
    if run.scope is None:
        return {}
    cases, known = {}, digests.setdefault(run.view == "diff", {})
    for case in suite.cases:
        if case.id not in run.scope:
            cases[case.id] = "out_of_scope"
            continue
        if case.id in run.unasked:
            cases[case.id] = "not_attempted"
            continue
        if case.id not in known:
            known[case.id] = sources.run_digest(suite, case, run.view)
        recorded = run.scope[case.id][0]
        if suite.format == "realvuln" and case.pin and not recorded.startswith(sources.PINNED):
            continue  # recorded from a checkout that is not here to compare with
        if known[case.id] and recorded not in (known[case.id], UNKNOWN_SOURCE):
            cases[case.id] = "stale"
    return cases


def _languages(run: Run, mapper: Mapper) -> set[str | None]:
    """The languages that a run was recorded on. A renamed case still counts, by its extension."""
    cases = mapper.by_id
    names = set(run.scope or ()).union(*run.samples)
    return {cases[x].language if x in cases else taxonomy.language_of(x) for x in names}


def _stood_for(run: Run, suite: Suite, left_out: dict[str, str]) -> set[str]:
    """The cases that the run's samples were drawn from, if enough of the chosen ones were drawn."""
    cases: set[str] = set()
    for sample in run.samples:
        drawn = (x for x in suite.cases if sample.get(x.id) and x.id not in left_out)
        if len({x.unit_name for x in drawn}) >= FEWEST_SAMPLED:
            cases.update(sample)
    return cases


class Judge:
    """Judges the attempts at one suite's cases."""

    def __init__(self, suite: Suite, matcher: Matcher) -> None:
        self.suite, self.matcher = suite, matcher
        filters = suite.filters
        self._filters_labels = filters.vuln_class or filters.positive_only or filters.negative_only
        self._digests: dict[bool, dict[str, str | None]] = {}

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

    def _stray_class(self, finding: Finding | None, case: Case) -> str:
        cwes = finding.cwes if finding else ()
        if known := next(filter(None, map(self._classes.get, cwes)), None):
            return known
        # Where most flaws have no label, the labels do not tell which classes there are.
        return taxonomy.class_of(cwes[0]) if cwes and not case.exhaustive else "unlabelled"

    def scope(self, run: Run) -> dict[str, str]:
        cases = left_out(self.suite, run, self._digests)
        if stale := [name for name, why in cases.items() if why == "stale"]:
            warn(f"{run.name}: stale, as the source has changed, and left out: {listed(stale, 20)}")
        return cases

    def _verdicts(self, case: Case, findings: list[Finding]) -> list[Verdict]:
        verdicts = self.matcher.judge(case, findings)
        return verdicts if case.exhaustive else decided.settle(case, findings, verdicts)

    def attempt(self, case: Case, answer: CaseAttempt) -> tuple[str, float, list[Verdict] | None]:
        """The status, how much of the attempt ended well, and its verdicts if it has any."""
        parsed = answer.attempt.parsed
        if (status := answer.status) not in ANSWERED:
            return status, False, None
        findings = self.matcher.prepare(answer.findings) if answer.findings else []
        scanned, skipped = answer.scanned, parsed.skipped_paths and set(parsed.skipped_paths)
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

    def class_of(self, verdict: Verdict, case: Case) -> str:
        """A finding stays in its class when it is decided."""
        label = verdict.label
        if label and label.decision:
            return self._stray_class(verdict.finding or Finding(cwes=label.cwes), case)
        return label.vuln_class if label else self._stray_class(verdict.finding, case)

    def wanted(self, verdict: Verdict, case: Case) -> bool:
        """Filters choose whole cases; in a project they also choose among its labels."""
        filters, label = self.suite.filters, verdict.label
        if filters.vuln_class and self.class_of(verdict, case) not in filters.vuln_class:
            return False
        safe = label is not None and not label.vulnerable and not label.decision
        return not (filters.positive_only if safe else filters.negative_only)

    def _shown(self, case: Case, verdicts: list[Verdict]) -> list[Verdict]:
        """The verdicts that get a row. An attempt always has one."""
        if not verdicts:  # the case has no label, and the tool said nothing
            return [Verdict(None, "no finding", None)]
        if not (case.project and self._filters_labels):
            return verdicts
        wanted = [x for x in verdicts if self.wanted(x, case)]
        return wanted or [Verdict(None, "out of scope", None)]

    def _made(self, number: int, case: Case, answer: CaseAttempt) -> Judged:
        attempt = answer.attempt
        status, completed, matched = self.attempt(case, answer)
        own = Judged(number, status, [], attempt.repeat, answer=answer, matched=matched)
        own.completed = completed
        own.first_try = completed if attempt.first_status in (None, "ok", status) else 0
        if attempt.seconds is not None:
            own.seconds = attempt.seconds
        if (cost := attempt.cost_of_one(len(self.suite.all_cases))) is not None:
            own.cost = cost
        return own

    def _count(self, own: Judged, case: Case) -> None:
        answer, matched = own.answer, own.matched or []
        own.verdicts = self._shown(case, matched)
        if answer and answer.unread:
            own.unread = tuple(sorted(answer.unread))
        if answer and answer.findings:
            told = sum(map(self.matcher.counts, answer.findings))
            counted = [x for x in matched if x.outcome in ("tp", "fp") or x.reason in WAITING]
            own.extra = max(told - len(counted), 0)

    def case(
        self, number: int, case: Case, answers: list[CaseAttempt], repeats: int, planned: bool
    ) -> list[Judged]:
        """Counts are averaged over the completed repeats, else over those that gave any evidence.

        With neither, flaws are misses.
        """
        attempts = [self._made(number, case, answer) for answer in answers]
        if len(answers) < repeats:
            made = {each.repeat for each in attempts}
            lacking = [n for n in range(1, repeats + 1) if n not in made][: repeats - len(answers)]
            attempts += [Judged(number, "not_attempted", [], n, missing=planned) for n in lacking]
        usable = [x for x in attempts if x.completed == 1]
        usable = usable or [x for x in attempts if x.matched is not None]
        for own in usable:
            self._count(own, case)
        for own in attempts:
            own.attempts, own.weight = 1, 1 / len(usable or attempts)
            if not own.verdicts:
                reason = "not attempted" if own.status == "not_attempted" else "tool error"
                failed = _unanswered(case, reason, counted=not usable) + decided.pool_missed(case)
                own.verdicts = self._shown(case, failed)
        return attempts

    def _unscored(self, number: int, case: Case, why: str, missing: bool) -> Judged:
        verdicts = self._shown(case, _unanswered(case, "out of scope", False))
        return Judged(number, why, verdicts, missing=missing)

    def run(self, run: Run, mapper: Mapper, out_of_scope: bool) -> JudgedRun:
        """With `out_of_scope`, the cases of languages that it was not recorded on are there too."""
        answers, unmapped = mapper.share_out(run)
        left_out = self.scope(run)
        languages = _languages(run, mapper) if left_out else set()
        drawn_from, covered = set[str]().union(*run.samples), _stood_for(run, self.suite, left_out)
        attempts: list[Judged] = []
        for number, case in enumerate(self.suite.cases):
            if case.id not in left_out:
                repeats = run.planned_repeats(case.id)
                own = answers.get(case.id, [])
                attempts += self.case(number, case, own, repeats, bool(run.scope))
            elif run.view == "diff" and case.empty_diff:
                attempts.append(self._unscored(number, case, "out_of_scope", False))
            elif case.id in drawn_from and left_out[case.id] == "out_of_scope":
                attempts.append(self._unscored(number, case, "not_sampled", case.id not in covered))
            elif (missing := case.language in languages) or out_of_scope:
                attempts.append(self._unscored(number, case, left_out[case.id], missing))
        # A finding outside every case is shown, and counts neither for nor against.
        if strays := [Verdict(None, "unlabelled", None, x) for x in self.matcher.prepare(unmapped)]:
            attempts.append(Judged(-1, "unmapped", strays))
        return JudgedRun(attempts, answers, unmapped, left_out)
