"""Stores decisions, and takes them back. `suites.decisions` has their format."""

import getpass
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from benchlib.errors import InputError
from benchlib.model import Suite
from benchlib.scoring.decided import labelled_flaw
from benchlib.suites import decisions, git
from benchlib.suites.anchors import Sources
from benchlib.suites.carrying import Carrier
from benchlib.suites.decisions import VERSION, Answer, Audit, Decision, Place, id_of, pin_of

MAX_REASON = 2000


def default_judge() -> str:
    """The user's name in git, or else on this machine."""
    with suppress(InputError):
        if name := git.run(Path(), "config", "user.name").decode(errors="replace").strip():
            return name
    return getpass.getuser()


class Entry(NamedTuple):
    """What a judge said of one issue."""

    place: Place
    answer: Answer
    reason: str = ""
    audit: Audit | None = None

    def as_stored(self, model: bool) -> "Entry":
        """A model cannot audit, nor take a finding out of every count."""
        answer = "unsure" if model and self.answer == "ignore" else self.answer
        return Entry(self.place, answer, self.reason[:MAX_REASON], None if model else self.audit)

    def is_in(self, decision: Decision) -> bool:
        stored = Entry(self.place, decision.decision, decision.reason, decision.audit)
        return stored in (self, self.as_stored(decision.model))


class Ledger:
    """Writes to a suite's decisions file."""

    def __init__(self, suite: Suite) -> None:
        if suite.decisions is None:
            raise InputError(f"the suite {suite.name} has no file to keep decisions beside")
        self.suite, self.path, self.code = suite, suite.decisions, Sources(suite.root)
        self.cases = {case.id: case for case in suite.all_cases if not case.exhaustive}

    def _line(self, entry: Entry, judge: str, model: bool, time: datetime) -> Decision:
        place, case = entry.place, self.cases[entry.place.case]
        flaw = labelled_flaw(case, place) if entry.answer == "same" else None
        if entry.answer == "same" and not flaw:
            raise InputError(f"case {case.id} has no labelled flaw that this could be `same` as")
        self.code.fetch(case)
        version = self.code.version(case)
        if anchor := version.anchor(place.file, place.lines):
            above, below = version.code(place.file).room(place.lines)
            place = replace(place, reach=(min(place.reach[0], above), min(place.reach[1], below)))
        said = entry.answer, entry.reason, judge, model, time
        line = Decision(VERSION, id_of(place, judge, time), place, *said, pin_of(case), anchor)
        return replace(line, same_as=flaw.id if flaw else None, audit=entry.audit)

    def decide(self, entries: Iterable[Entry], judge: str, model: bool = False) -> list[Decision]:
        """Store each entry, unless it is what this judge last said there. Gives the new ones."""
        carrier, new = Carrier(self.suite, self.code), []
        # Later than all that the judge can have seen, even if someone's clock is wrong.
        times = (x.time + timedelta(microseconds=1) for x in carrier.stored)
        time = max([datetime.now(UTC), *times])

        @cache
        def said_before(case: str) -> dict[object, Decision]:
            own = (x for x, own in carrier.holding(self.cases[case]) if own)
            mine = (x for x in own if (x.judge, x.model) == (judge, model))
            return {frozenset(x.place.spot_keys()): x for x in sorted(mine, key=lambda x: x.time)}

        @cache
        def source(case: str) -> str | None:
            return decisions.source_of(self.suite.root, self.cases[case])

        for entry in sorted(entries, key=lambda entry: entry.place.case):  # each case is read once
            before = said_before(entry.place.case).get(frozenset(entry.place.spot_keys()))
            if not (before and entry.is_in(before)):
                line = self._line(entry.as_stored(model), judge, model, time)
                new.append(replace(line, source=source(entry.place.case)))
        if new:
            decisions.append(self.path, new)  # before any download for carrying
            Carrier(self.suite, self.code).resolve(fetch=True)
        return new

    def undo(self, decision: Decision) -> None:
        """It is no longer carried either, and what it overrode stands again."""
        decisions.append(self.path, [replace(decision, undone=True, time=datetime.now(UTC))])
