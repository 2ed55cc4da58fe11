"""Records against a baseline, and stops as soon as a regression is clear."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from benchlib.errors import InputError
from benchlib.model import Attempt, Case, Run, Suite
from benchlib.options import Gate, Rules
from benchlib.readers import recording
from benchlib.readers.formats import Definitions
from benchlib.readers.recording import Call
from benchlib.readers.runs import run_finder
from benchlib.record.runs import RunStore
from benchlib.record.tasks import Task, shuffled_units
from benchlib.scoring.mapping import CaseAttempt
from benchlib.scoring.metrics import COUNTS, Array
from benchlib.scoring.table import FEWEST_SAMPLED, score, set_up
from benchlib.scoring.verdicts import ROW_COLUMNS
from benchlib.stats import drift, pairing, sequential, settings
from benchlib.stats.coverage import MIN_COVERAGE, coverage_of
from benchlib.workspace import StrPath


def load_baseline(given: Run | StrPath, folder: Path) -> Run:
    """By path, or by name beside the new run or else in the workspace."""
    if isinstance(given, Run):
        return given
    beside = folder / f"{given}.jsonl"
    return run_finder(None)(str(beside.absolute() if beside.is_file() else given))


class Race:
    """A store that passes each call on to the recording, and weighs the units that are whole.

    Units are weighed in their drawn order, whichever call ends first, and afresh on resuming.
    """

    def __init__(
        self, store: RunStore, suite: Suite, baseline: Run, gate: Gate, seed: int, rules: Rules
    ) -> None:
        self.store, self.suite, self.baseline, self.seed = store, suite, baseline, seed
        self.rules = rules
        self.gate = gate._replace(metric=pairing.choose_metric(gate.metric))
        self.least = MIN_COVERAGE if gate.min_coverage is None else gate.min_coverage
        settings.check_margin(gate.margin)
        settings.check_coverage(self.least)
        settings.read_fail_on(gate.fail_on or ())
        if baseline.path and baseline.path.resolve() == store.path.resolve():
            raise InputError(
                f"--against {baseline.name}: that is the recording that this command would "
                "resume; give the candidate a new --name, or --fresh"
            )
        self.scoring = set_up(suite, [baseline], **rules._asdict())
        self.regressed: str | None = None  # `verdict` or `completion_verdict`, once it is clear
        self.attempts: dict[str | None, dict[int, Attempt]] = defaultdict(dict)
        self.pending = Counter[str]()
        self.lost: list[list[float]] = [[], []]  # by each unit: of the metric, and of completion

    def _held_by_baseline(self, cases: list[Case], sampled: bool) -> pairing.Rows:
        """The baseline's verdicts on these cases. One that could give no verdict is refused."""
        gate, ids = self.gate, [case.id for case in cases]
        verdicts = score(self.suite, [self.baseline], **self.rules._asdict())
        rows = pairing.as_rows(verdicts[verdicts["case"].isin(ids)])
        held = coverage_of(rows)
        rows = pairing.take(rows, (rows["attempts"] > 0) & ~rows["missing"])
        problem = None
        if held.stopped:
            problem = "it stopped early; complete it"
        elif not held.held or not held.reaches(self.least):
            problem = (
                f"it holds {len(held.held)} of the {held.due or len(ids)} chosen cases unchanged; "
                "record the rest, or give the filters that it was recorded with"
            )
        elif not pairing.answered(rows).any():
            problem = "it completed no attempt; record it again"
        elif gate.metric != "fpr" and not rows["vulnerable"].any():
            problem = (
                f"these cases hold no flaw, so {gate.metric} says nothing; try --metric fpr, or "
                "with no labels record it whole and use `compare --findings`"
            )
        elif np.isnan(pairing.total(rows, gate.metric)):
            problem = f"its {gate.metric} is undefined; choose another --metric"
        elif (sampled or held.undrawn) and self.least:
            shared = len(set(rows["unit"]))
            if shared < FEWEST_SAMPLED:
                problem = (
                    f"the runs would share {shared} units, and a sample needs {FEWEST_SAMPLED}; "
                    "draw a larger one, with the baseline's --seed if that is a sample too"
                )
        if problem:
            raise InputError(f"--against {self.baseline.name}: {problem}")
        return rows

    def line_up(self, tasks: list[Task], cases: list[Case]) -> list[Task]:
        """The tasks unit by unit, in random order. `cases` are all, drawn or not."""
        wanted = {each.case for task in tasks for each in task.cases}
        units = [x for x in shuffled_units(cases, self.seed) if x[0].id in wanted]
        chosen = [case for unit in units for case in unit]
        rows = self._held_by_baseline(chosen, len(chosen) < len(cases))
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
        for case in unit:
            own = answers.get(case.id, [])
            for values in self.scoring.judge.rows(0, case, own, max(len(own), 1), True):
                row = dict(zip(ROW_COLUMNS, values, strict=True))
                kind = None if self.classes == [None] else row["vuln_class"]
                if row["outcome"] in COUNTS and kind in self.classes:
                    count = 4 if row["reason"] == "confirmed" else COUNTS.index(row["outcome"])
                    counts[self.classes.index(kind), count] += row["weight"]
                done, tried = np.array([row["completed"], row["attempts"]]) / max(len(own), 1)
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
            ("verdict", self.gate.metric, sequential.METRIC_ODDS),
            ("completion_verdict", "recall", sequential.COMPLETION_ODDS),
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
        header = self.store.finder.header
        parsed = recording.parse_call(call, header.kind, Definitions(header.tool))
        for new in recording.attempts_of(call, parsed)[0]:
            own = self.attempts[new.case]
            own[new.repeat] = recording.after_retry(own.get(new.repeat), new)
        self.pending.subtract(call.cases.keys())
        self._weigh()

    def should_stop(self) -> bool:
        return self.regressed is not None

    def comparison(self) -> drift.Comparison:
        """The ordinary comparison, with the early test's verdict if that stopped the run."""
        old, new = self.baseline, recording.read(self.store.path)
        if old.name == new.name:
            old = replace(old, name=f"{old.name} (baseline)")
        options: dict[str, Any] = self.gate._asdict() | {"min_coverage": self.least}
        options["fail_on"] = self.gate.fail_on or ()
        verdicts = score(self.suite, [old, new], **self.rules._asdict())
        change = drift.compare(verdicts, old.name, new.name, **options)
        if self.regressed and new.stopped_early:
            return replace(change, **{self.regressed: "regressed"})
        verdict = sequential.final_verdict(
            change.verdict, change.p_value, old.repeats == new.repeats
        )
        return replace(change, verdict=verdict)
