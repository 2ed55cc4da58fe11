"""Stores decisions, and takes them back. `suites.decisions` has their format, and reads them."""

import getpass
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from benchlib.errors import InputError
from benchlib.files import programs
from benchlib.model import Case, Suite, digest
from benchlib.suites import decisions, sources
from benchlib.suites.decisions import Answer, Decision, Place, Sources, in_force, pin_of

MAX_REASON = 2000


def default_judge() -> str:
    """The user's name in git, or else on this machine."""
    with suppress(programs.Failed):
        if (
            name := programs.run(["git", "config", "user.name"], 30)
            .decode(errors="replace")
            .strip()
        ):
            return name
    return getpass.getuser()


class Ledger:
    """Writes to a suite's decisions file."""

    def __init__(self, suite: Suite) -> None:
        if suite.decisions is None:
            raise InputError(f"the suite {suite.name} has no file to keep decisions beside")
        self.suite, self.path, self.code = suite, suite.decisions, Sources(suite.root)
        self.cases = {case.id: case for case in suite.all_cases if not case.exhaustive}

    def twins(self, places: Sequence[Place]) -> set[Place]:
        """Those to which the decision on an earlier one would be copied. It fetches nothing."""
        anchors = {}
        for place in sorted(places, key=lambda place: place.case):  # each case is read once
            if sources.locate(self.suite.root, case := self.cases[place.case]):
                lines = [spot.line for spot in place.spots]
                anchors[place] = self.code.code(case, place.file).anchor(lines)
        found, asked = set(), defaultdict[object, list[Case]](list)
        for place in filter(anchors.get, places):
            case, kinds = self.cases[place.case], tuple(spot.cwes for spot in place.spots)
            earlier = asked[place.file, place.rule, kinds, anchors[place]]
            if any(other is not case and decisions.akin(case, other) for other in earlier):
                found.add(place)
            else:
                earlier.append(case)
        return found

    def _latest(self, stored: list[Decision], judge: str, model: bool) -> dict[Place, Decision]:
        """What this judge last said about each place."""
        by_case = defaultdict(list)
        for decision in reversed(stored):
            if (decision.judge, decision.model) == (judge, model):
                by_case[decision.place.case].append(decision)
        cases = (case for case in self.cases.values() if case.id in by_case)
        return {x.place: x for case in cases for x in in_force(case, by_case[case.id], self.code)}

    def decide(
        self, answers: Iterable[tuple[Place, Answer, str]], judge: str, model: bool = False
    ) -> list[Decision]:
        """Store each answer with its reason, unless this judge gave it before. Gives the new."""
        stored = decisions.read(self.path)
        before, new = self._latest(stored, judge, model), []
        # Later than all that the judge can have seen, even if someone's clock is wrong.
        time = max([datetime.now(UTC), *(x.time + timedelta(microseconds=1) for x in stored)])
        for place, answer, reason in sorted(answers, key=lambda answer: answer[0].case):
            reason, case = reason[:MAX_REASON], self.cases[place.case]
            if (old := before.get(place)) and (old.decision, old.reason) == (answer, reason):
                continue
            self.code.fetch(case)
            anchor = self.code.code(case, place.file).anchor([spot.line for spot in place.spots])
            name = "d" + digest(place, judge, time)
            new.append(
                Decision(1, name, place, answer, reason, judge, model, time, pin_of(case), anchor)
            )
        decisions.append(self.path, new)  # before any download for the copies
        decisions.append(self.path, decisions.copies(self.suite, new, self.code))
        return new

    def undo(self, decision: Decision) -> None:
        """Its copies go with it, and what it overrode stands again."""
        decisions.append(self.path, [replace(decision, undone=True, time=datetime.now(UTC))])
