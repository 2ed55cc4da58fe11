"""Records against a baseline, and stops as soon as a regression is clear."""

import sys
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchlib import workspace
from benchlib.errors import InputError
from benchlib.model import ANSWERED, Attempt, Case, Run, Suite
from benchlib.readers import recording
from benchlib.readers.formats import Definitions
from benchlib.readers.recording import Call
from benchlib.readers.runs import run_finder
from benchlib.record.runs import RunStore
from benchlib.record.tasks import Task, shuffled_units
from benchlib.scoring.mapping import CaseAttempt
from benchlib.scoring.metrics import COUNTS, Array
from benchlib.scoring.table import score, set_up
from benchlib.scoring.verdicts import FEWEST_SAMPLED
from benchlib.stats import rows as columns
from benchlib.stats import sequential, words
from benchlib.stats.compare import two_runs
from benchlib.stats.doubts import size_warning
from benchlib.stats.evidence import Attempts, Evidence
from benchlib.stats.gate import checked, lacking
from benchlib.stats.outcome import NOT_MEASURED, Reason
from benchlib.stats.pair import TwoRuns
from benchlib.suites import load_suite
from benchlib.workspace import StrPath
from benchlib.workspace.options import Gate, Recording, Rules


def baseline_for(options: Recording, suite: Suite, dry_run: bool) -> str | None:
    """`--against`, or else the stated baseline, which speaks for the workspace's suite alone."""
    if options.against is not None:
        return None if options.against == "none" else options.against
    if not workspace.stated().baseline:
        return None
    path, usual = workspace.baseline(), load_suite()
    is_the_baseline = options.name in (path.stem, path.name) and not options.fresh
    if is_the_baseline or (usual.root, usual.file) != (suite.root, suite.file):
        return None
    if path.exists():
        return str(path)
    if dry_run:
        return None
    raise InputError(
        f"{path}: the baseline is not recorded yet; give --name {path.stem}, or --against none"
    )


def load_baseline(given: Run | StrPath, folder: Path) -> Run:
    """By path, or by name beside the new run or else in the workspace."""
    if isinstance(given, Run):
        return given
    beside = folder / f"{given}.jsonl"
    return run_finder(None)(str(beside.absolute() if beside.is_file() else given))


def say_if_too_small(attempts: Attempts, run: str) -> None:
    """At once and not as a warning, which would wait until the calls are paid for."""
    if advice := size_warning(attempts, run):
        print(words.one_line(advice), file=sys.stderr)


class Race:
    """A store that passes each call on to the recording, and weighs the units that are whole.

    Units are weighed in their drawn order, whichever call ends first, and afresh on resuming.
    """

    def __init__(self, store: RunStore, suite: Suite, baseline: Run, gate: Gate, rules: Rules):
        self.store, self.suite, self.baseline, self.rules = store, suite, baseline, rules
        self.gate = checked(gate, ("slice", "inconclusive", *["untestable"] * (not suite.labelled)))
        if baseline.path and baseline.path.resolve() == store.path.resolve():
            raise InputError(
                f"this command would resume {baseline.name}, the run that it is held against; "
                "give the candidate a new --name, or --fresh"
            )
        self.scoring = set_up(suite, [baseline], **rules._asdict())
        self.regressed = ""  # the metric or `completion`, once a drop in it is clear
        self.definitions = Definitions(store.finder.header.tool)
        self.answers = 0  # that this command got
        self.attempts: dict[str | None, dict[int, Attempt]] = defaultdict(dict)
        self.pending = Counter[str]()
        self.lost: list[list[float]] = [[], []]  # by each unit: of the metric, and of completion

    def _baseline_rows(self, cases: list[Case], sampled: bool) -> columns.Rows:
        """The baseline's verdicts on these cases. One that no candidate could pass is refused."""
        name, least = self.baseline.name, self.gate.min_coverage or 0
        verdicts = score(self.suite, [self.baseline], **self.rules._asdict())
        attempts = Attempts(verdicts[verdicts["case"].isin([case.id for case in cases])])
        held, evidence = attempts.coverage[name], Evidence(attempts, [name], [name])
        rows, problem = columns.pooled([attempts.runs[name]]), None
        if not held.held or not held.reaches(least):
            problem = f"{lacking(name, held)}. Record the rest, or give the filters that it had"
        elif not evidence.answered.any():
            problem = "it completed no attempt; record it again"
        elif (sampled or held.undrawn) and least and evidence.units < FEWEST_SAMPLED:
            problem = (
                f"the runs would share {evidence.units} units, and a sample needs "
                f"{FEWEST_SAMPLED}; draw more, with the baseline's --seed if that is a sample too"
            )
        elif not rows["vulnerable"].any() and all(case.exhaustive for case in cases):
            problem = "these cases hold no flaw, so a tool that says nothing would do best"
        if problem:
            raise InputError(f"--against {name}: {problem}")
        say_if_too_small(attempts, name)
        return rows

    def line_up(self, tasks: list[Task], cases: list[Case]) -> list[Task]:
        """The tasks unit by unit, in random order. `cases` are all, drawn or not."""
        wanted = {each.case for task in tasks for each in task.cases}
        units = [x for x in shuffled_units(cases, self.gate.seed) if x[0].id in wanted]
        chosen = [case for unit in units for case in unit]
        rows = self._baseline_rows(chosen, len(chosen) < len(cases))
        by_class = self.scoring.judge.matcher.profile.overall == "mean"
        self.classes = sorted(set(rows["vuln_class"]), key=str) if by_class else [None]
        held = set(rows["case"])
        shared = [own for unit in units if (own := [x for x in unit if x.id in held])]
        old = self.scoring.mapper.share_out(self.baseline)[0]
        self.waiting = deque((unit, self._counts(unit, old)) for unit in shared)
        self.totals = [np.sum([own[n] for _, own in self.waiting], 0) for n in (0, 1)]
        self.units = len(shared)
        place = {case.id: number for number, unit in enumerate(units) for case in unit}
        return sorted(tasks, key=lambda task: place[task.cases[0].case])

    def _counts(self, unit: list[Case], answers: dict[str, list[CaseAttempt]]) -> list[Array]:
        """The unit's classes x counts, and counts whose recall is its completion."""
        counts, ended = np.zeros((len(self.classes), 5)), np.zeros((1, 4))
        judge = self.scoring.judge
        for case in unit:
            own = answers.get(case.id, [])
            for each in judge.case(0, case, own, max(len(own), 1), True):
                for verdict in each.verdicts:
                    outcome, reason, *_ = verdict
                    kind = None if self.classes == [None] else judge.class_of(verdict, case)
                    if outcome in COUNTS and kind in self.classes:
                        count = 4 if reason == "confirmed" else COUNTS.index(outcome)
                        counts[self.classes.index(kind), count] += each.weight
                done, tried = np.array([each.completed, each.attempts]) / max(len(own), 1)
                ended += [done, 0, tried - done, 0]
        return [counts, ended]

    def _weigh(self) -> None:
        while self.waiting and not self.regressed:
            if any(self.pending[case.id] for case in self.waiting[0][0]):
                return
            unit, old = self.waiting.popleft()
            attempts = tuple(x for case in unit for x in self.attempts[case.id].values())
            new = self._counts(unit, self.scoring.mapper.share_out(Run("", attempts, scope={}))[0])
            for n, (name, metric, odds) in enumerate(self._tests()):
                totals = self.totals[n]
                self.lost[n] += [*sequential.losses(totals, old[n][None], new[n][None], metric)]
                typical = sequential.typical_loss(totals, self.units, metric)
                allowance = self.gate.margin / self.units
                if sequential.is_clear(np.array(self.lost[n]), typical, allowance, odds)[-1]:
                    self.regressed = name

    def _tests(self) -> list[tuple[str, str, float]]:
        return [
            (self.gate.metric, self.gate.metric, sequential.METRIC_ODDS),
            ("completion", "recall", sequential.COMPLETION_ODDS),
        ]

    @contextmanager
    def opened(self, tasks: list[Task]) -> Iterator[list[Task]]:
        with self.store.opened(tasks) as missing:
            for (case, repeat), attempt in self.store.attempts(tasks).items():
                self.attempts[case][repeat] = attempt
            # A failed attempt is pending too, so an outage does not stop the run again unasked.
            self.pending.update(each.case for task in missing for each in task.cases)
            if len(tasks[0].cases) > 1:
                self.waiting.clear()  # a scanner's call holds all cases, so none could be spared
            self._weigh()
            yield missing
            if self.regressed and self.pending.total():
                self.store.note_stop(tasks, self.baseline.name)

    def save(self, task: Task, call: Call) -> None:
        self.store.save(task, call)
        if call.unmeasured:  # its unit stays pending
            return
        header = self.store.finder.header
        parsed = recording.parse_call(call, header.kind, self.definitions)
        for new in recording.attempts_of(call, parsed, header.kind)[0]:
            self.answers += new.parsed.status in ANSWERED
            own = self.attempts[new.case]
            own[new.repeat] = recording.after_retry(own.get(new.repeat), new)
        self.pending.subtract(call.cases.keys())
        self._weigh()

    def should_stop(self) -> bool:
        return bool(self.regressed)

    def comparison(self) -> TwoRuns:
        """The ordinary gate, with the early test's verdict if that stopped the run."""
        old, new = self.baseline, recording.read(self.store.path)
        if old.name == new.name:
            old = replace(old, name=f"{old.name} (baseline)")
        verdicts = score(self.suite, [old, new], **self.rules._asdict())
        stopped_on = self.regressed if new.stopped_early else ""
        change = two_runs(verdicts, old.name, new.name, self.gate, stopped_on)
        if self.answers:
            return change
        text = (
            f"No new answer came: {new.name} was recorded earlier, and the tool may have changed "
            "since. To ask it again, give --fresh or a new --name."
        )
        return change.with_reasons([Reason("no new answer", NOT_MEASURED, text)])
