"""A run's recording: what it still lacks, and adding to it so that no attempt is lost."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from benchlib import workspace
from benchlib.errors import InputError, InputWarning, warn
from benchlib.files import append_lines, locked, read_exact, write
from benchlib.model import ANSWERED, Attempt, Run, Suite, View
from benchlib.readers import recording, series
from benchlib.readers.envelopes import one_line, unwrap
from benchlib.readers.recording import Call, Header, Line, Plan, read_lines, split_rows
from benchlib.record import inputs, stops
from benchlib.record.calls import take_answer, total_cost
from benchlib.record.costs import Estimate
from benchlib.record.identity import RunFinder, last_header, runs_of
from benchlib.record.prompts import Prompt
from benchlib.record.tasks import Task
from benchlib.record.tools import LoadedTool
from benchlib.stats.pair import TwoRuns

IMPORTED = "imported"  # the identity of a tool that answered elsewhere


def _repair(path: Path) -> bool:
    """Make the file UTF-8, with no torn last line and ending in a newline. True if it was not."""
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        read_lines(path)  # any other damage, such as a merge conflict, is refused untouched
    rows = split_rows(before := read_exact(path))
    try:
        msgspec.json.decode(rows[-1])
    except (msgspec.DecodeError, RecursionError):
        rows.pop()
    if (after := b"\n".join(rows) + b"\n") != before:
        write(path, after)
    return after != before


@contextmanager
def hold_recording(folder: Path, find: Callable[[], Path], header: Header) -> Iterator[Path]:
    """Hold a recording for writing. A second recorder waits, then does what is still missing."""
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        path = find()
        if not path.exists():
            write(path, msgspec.json.encode(header) + b"\n")
    while True:
        with locked(path):
            if not _repair(path):  # a repair makes a new file, which has to be locked in turn
                yield path
                return


class Recorded(Struct, frozen=True):
    path: Path
    needed: int  # calls that were missing at the start
    calls: int
    cost: float | None
    statuses: dict[str, int]  # of the chosen cases' attempts, earlier ones included
    first_failure: str = ""
    withheld: tuple[dict[str, str], ...] = ()  # on a dry run: each `case`, `file` and `reason`
    date: str = ""  # of the recording's start
    estimate: Estimate | None = None  # on a dry run, for the calls that are allowed
    comparison: TwoRuns | None = None  # with `against`
    stopped_early: bool = False
    unmeasured: str = ""  # why the calls stopped, if the tool was refused or is another by now
    absent: tuple[str, ...] = ()  # cases with no answer, whose source is not there to show


def make_header(
    tool: LoadedTool,
    suite: Suite,
    prompt: Prompt | None,
    blind: bool = True,
    notes: str = "",
    view: View = "source",
) -> Header:
    return Header(
        schema_version=1,
        identity=tool.identity,  # `RunFinder` adds the version, model, prompt and blinding
        tool=tool.name,
        kind=tool.kind,
        date=series.now(),
        blind=blind,
        imported=tool.identity == IMPORTED,
        version=tool.version,
        model=tool.model,
        prompt=prompt.name if prompt else None,
        prompt_digest=prompt.digest if prompt else None,
        notes=notes,
        suite=suite.name,
        view=view,
        suite_file=suite.file,
    )


def _sources(tasks: list[Task]) -> dict[str, str]:
    return {each.case: each.staged.source_digest for task in tasks for each in task.cases}


class RunStore:
    """The recording that a run resumes or begins. Nothing is written until it is opened."""

    def __init__(
        self,
        finder: RunFinder,
        folder: Path | None,
        name: str | None,
        sample: dict[str, bool] | None = None,
    ) -> None:
        self.finder, self.name = finder, name
        self.sample = sample or {}  # as in `Plan`, if the tasks are those of a sample
        self.folder = workspace.runs_out(folder)
        self.path = self._find()
        self.inputs: inputs.Digests = {}  # as the recording has them, once it is opened
        self.models: set[str] = set()  # that have answered in it
        self.files = inputs.FileWatch(inputs.Inputs(), {})
        self.answers = 0  # to this command

    def _append(self, line: Line) -> None:
        try:
            append_lines(self.path, msgspec.json.encode(line) + b"\n")
        except OSError as error:
            raise InputError(
                f"{self.path}: cannot be written ({error.strerror}); the attempts saved so far are "
                "kept, so make room and run the same command again"
            ) from None

    def _find(self) -> Path:
        return self.finder.find(self.folder, self.name)

    def attempts(self, tasks: list[Task]) -> dict[tuple[str | None, int], Attempt]:
        """The standing attempts at these very sources."""
        sources = _sources(tasks)
        attempts = recording.read(self.path).attempts if self.path.exists() else ()
        current = (x for x in attempts if x.case and sources.get(x.case) == x.source_digest)
        return {(each.case, each.repeat): each for each in current}

    def _is_done(self, task: Task, old: Attempt | None) -> bool:
        if old is None or task.answer is None:
            return old is not None and old.parsed.status == "ok"
        is_same = old.raw.strip() == take_answer(task).raw.strip()
        if old.parsed.status == "ok" and not is_same:
            raise InputError(
                f"{self.path}: holds other answers to these prompts; give a new --name"
            )
        return is_same

    def missing(self, tasks: list[Task]) -> list[Task]:
        """The tasks that are left, each cut down to its missing or failed cases."""
        saved, left = self.attempts(tasks), []
        for task in tasks:
            if task.answer is None and self.finder.header.imported:
                continue  # nobody answered it, so it stays not attempted
            cases = [
                x
                for x in task.cases
                if not x.skipped and not self._is_done(task, saved.get((x.case, task.repeat)))
            ]
            if cases:
                left.append(replace(task, cases=tuple(cases)))
        # If the refusal was about one case after all, that case must not block the others.
        calls = read_lines(self.path)[2] if left and self.path.exists() else []
        refused = {case for call in calls if call.unmeasured for case in call.cases}
        return sorted(left, key=lambda task: task.cases[0].case in refused)

    def _add_to_scope(self, tasks: list[Task]) -> None:
        run, repeats = recording.read(self.path), max(x.repeat for x in tasks)
        scope = run.scope or {}
        new = {}
        for case, source in _sources(tasks).items():
            planned_source, planned_repeats = scope.get(case, (None, 0))
            if planned_source != source or planned_repeats < repeats:
                new[case] = source
        sample = {} if self.sample in run.samples or all(self.sample.values()) else self.sample
        withdrawn = self._replaced_by_sample(run)
        skipped = {each.case for task in tasks for each in task.cases if each.skipped}
        if new or sample or withdrawn or skipped - run.unasked - {x.case for x in run.attempts}:
            plan = Plan(new, repeats, sample, skipped=tuple(sorted(skipped)), withdrawn=withdrawn)
            self._append(plan)

    def _replaced_by_sample(self, run: Run) -> tuple[str, ...]:
        """The undrawn cases that an earlier plan never got to, as after a trial of a few calls."""
        undrawn = {case for case in run.scope or () if not self.sample.get(case, True)}
        called = undrawn.intersection(each.case for each in run.attempts)
        would_tilt = len(called) > sum(self.sample.values()) / 5
        if would_tilt and called != undrawn:
            warn(
                f"{run.name}: holds {len(called)} cases outside the sample, which would tilt it, "
                "so it still owes all that it planned; give the sample its own --name"
            )
            return ()
        return tuple(sorted(undrawn - called))

    def note_stop(self, tasks: list[Task], baseline: str) -> None:
        plan = Plan(_sources(tasks), max(x.repeat for x in tasks), stopped_against=baseline)
        if plan not in read_lines(self.path)[1]:
            self._append(plan)

    @contextmanager
    def opened(self, tasks: list[Task]) -> Iterator[list[Task]]:
        # The path is found again under the lock: another recorder may have taken the free name.
        with hold_recording(self.folder, self._find, self.finder.header) as self.path:
            if self.finder.header.imported:
                self.missing(tasks)  # refuses other answers before anything is written
            self._add_to_scope(tasks)
            if missing := self.missing(tasks):
                answers = (x.parsed for x in recording.read(self.path).attempts)
                self.models = {x.model for x in answers if x.model and x.status in ANSWERED}
                before = last_header(self.path).inputs or {}
                outputs = {name: x for name, x in before.items() if x == inputs.OUTPUT}
                self._note_inputs((self.finder.header.inputs or {}) | outputs)
                self.files = inputs.FileWatch(self.finder.named, self.inputs)
            yield missing

    def _note_inputs(self, digests: inputs.Digests) -> None:
        self.inputs, header = dict(digests), last_header(self.path)
        if digests != (header.inputs or {}):
            self._append(replace(header, inputs=digests))

    def checked(self, jobs: float, call: Call) -> Call:
        """The call, set aside if it is not by the agent that gave the run's other answers."""
        self.answers += call.status in ANSWERED
        edited = self.files.edited(is_later_call=self.answers > jobs)
        if self.files.digests != self.inputs:
            self._note_inputs(self.files.digests)
        if edited:
            return stops.unmeasured(call, f"{', '.join(edited)} changed during the run")
        header = self.finder.header
        if header.kind == "scanner" or call.status not in ANSWERED:
            return call
        if (model := one_line(unwrap(call.raw).model)) and not stops.is_router(header.model):
            if not all(stops.is_same_snapshot(model, known) for known in self.models):
                why = f"{model} answered, in a run of {', '.join(sorted(self.models))}"
                return stops.unmeasured(call, f"{why}; give --fresh or a new --name")
            self.models.add(model)
        return call

    def save(self, task: Task, call: Call) -> None:
        self._append(call)

    def _warn_of_new_model(self, run: Run) -> None:
        """The name that was asked for may stay the same while another model answers."""
        series.warn_of_mixed_models(run)
        paths = runs_of(run.series, self.folder) if run.series else []
        earlier = paths[: paths.index(self.path)] if self.path in paths else []
        if not (new := series.models(run)):
            return
        for path in reversed(earlier[-7:]):  # a run that failed names no model
            with suppress(InputError):
                if old := series.models(recording.read(path)):
                    if old.keys() != new.keys():
                        message = f"the model changed since {path.stem}: {', '.join(old)} then"
                        warn(f"{message}, {', '.join(new)} now")
                    return

    def outcome(self, tasks: list[Task], needed: int, calls: list[Call]) -> Recorded:
        wanted = {(each.case, task.repeat) for task in tasks for each in task.cases}
        saved = self.attempts(tasks)
        attempts = [each.parsed for key, each in saved.items() if key in wanted]
        statuses = Counter[str](parsed.status for parsed in attempts)
        statuses += Counter(not_attempted=len(wanted) - len(attempts))
        failure = next((parsed.detail for parsed in attempts if parsed.status != "ok"), "")
        result = Recorded(self.path, needed, len(calls), total_cost(calls), dict(statuses), failure)
        answered = {case for case, _ in saved}
        absent = {each.case for task in tasks for each in task.cases if each.is_absent}
        stopped = next((str(call.failure) for call in calls if call.unmeasured), "")
        result = replace(result, unmeasured=stopped, absent=tuple(sorted(absent - answered)))
        if not self.path.exists():
            return result
        run = recording.read(self.path)
        self._warn_of_new_model(run)
        return replace(result, date=run.date or "", stopped_early=run.stopped_early)
