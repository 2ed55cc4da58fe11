"""Finds the cases in which each decision holds, and makes labels of them.

A decision holds in its own case, and is *carried* to the project's other versions and the pair's
other side, wherever its code is unchanged.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache, cached_property
from typing import NamedTuple

from msgspec.structs import replace

from benchlib import taxonomy
from benchlib.errors import warn
from benchlib.model import Case, Label, Prediction, Suite
from benchlib.suites import carried, decisions, sources
from benchlib.suites.anchors import Anchor, Sources
from benchlib.suites.carried import Move
from benchlib.suites.decisions import Decision, Place, Spot, pin_of

_Kinds = frozenset[tuple[int, ...]]  # the CWEs of each of some labels
_PINNED = "any pinned case"  # the family of a decision whose own case has left the suite
_TRUTHS = {"real": "real", "same": "real", "false": "false"}  # as precision counts them


class Held(NamedTuple):
    """A decision at its lines in some case. Its `place.case` is still where it was made."""

    decision: Decision
    own: bool
    prediction: Prediction | None = None


def family(case: Case) -> object:
    """The cases among which decisions are carried have the same one."""
    if case.pin:
        return case.pin.kind, case.pin.name
    return ("pair", case.pair) if case.pair else ("case", case.id)


@cache
def _is_among(cwes: tuple[int, ...], kinds: _Kinds) -> bool:
    """Where a CWE is not given, it may be that kind."""
    if not (cwes and all(kinds)):
        return bool(kinds)
    return any(taxonomy.related(cwes, kind) for kind in kinds)


def _old_copies(stored: Sequence[Decision]) -> set[Decision]:
    """Version 1 wrote a line with the same id for each case that it carried a decision to."""
    old = [x for x in stored if x.schema_version == 1]
    originals = {x.id: x for x in old if x.id == decisions.id_of(x.place, x.judge, x.time)}
    return {x for x in old if originals.get(x.id, x) != x}


class Carrier:
    """A suite's stored decisions, and where they hold."""

    def __init__(self, suite: Suite, code: Sources | None = None) -> None:
        self.suite, self.code = suite, code or Sources(suite.root)
        self.stored = decisions.read(suite.decisions)
        self.cases = {x.id: x for x in suite.all_cases if not x.exhaustive}
        self._pins = {name: pin_of(case) for name, case in self.cases.items()}
        self._by_pin = {pin: self.cases[name] for name, pin in self._pins.items() if pin}
        self._moved: dict[tuple[int, Move], Decision] = {}
        self._anchors: dict[str, Anchor | None] = {}
        self._copies: dict[str, list[Decision]] = defaultdict(list)
        self._offered: dict[object, list[Decision]] = defaultdict(list)
        self._origins: dict[str, Case | None] = {}
        copies, closed = _old_copies(self.stored), {x.id for x in suite.all_cases if x.exhaustive}
        for decision in (x for x in self.stored if x.place.case not in closed):
            if decision in copies:
                self._copies[decision.place.case].append(decision)
            elif origin := self._origins.setdefault(decision.id, self._origin(decision)):
                self._offered[family(origin)].append(decision)
            elif decision.pin:
                self._offered[_PINNED].append(decision)
        self._travelling = {x.id for own in self._offered.values() for x in own if self._travels(x)}

    @cached_property
    def _table(self) -> carried.Table:
        return carried.read(self.suite.decisions) if self.suite.decisions else carried.Table(dict)

    @cached_property
    def _pair_kinds(self) -> dict[str | None, _Kinds]:
        kinds: dict[str | None, _Kinds] = defaultdict(frozenset)
        for case in (x for x in self.suite.all_cases if x.pair):
            for label in case.labels:
                if (cwes := tuple(filter(None, (label.cwe, *label.cwes)))) or label.vulnerable:
                    kinds[case.pair] |= {cwes}
        return kinds

    def is_pairs_kind(self, case: Case, place: Place) -> bool:
        """Then the sides may differ for a fix that is in another function or file."""
        return _is_among(place.cwes, self._pair_kinds[case.pair])

    def _travels(self, decision: Decision) -> bool:
        origin = self._origins[decision.id]
        is_bound = origin and self.is_pairs_kind(origin, decision.place)
        return bool(decision.code) and decision.decision != "same" and not is_bound

    @cached_property
    def _folders(self) -> list[tuple[Case, str | None]]:
        unpinned = (case for case in self.cases.values() if not case.pin)
        return [(case, decisions.source_of(self.suite.root, case)) for case in unpinned]

    def _origin(self, decision: Decision) -> Case | None:
        """The case in which it was made, whose id may have changed since."""
        named = self.cases.get(decision.place.case)
        if named and self._pins[named.id] == decision.pin:
            return named
        if decision.pin or named:
            return self._by_pin.get(decision.pin or "", named)
        found = [case for case, digest in self._folders if digest and digest == decision.source]
        if not found and decision.code:
            cases = (x for x, _ in self._folders if not self.is_pairs_kind(x, decision.place))
            found = [case for case in cases if self._look(case, decision, decision.code)]
        return found[0] if len(found) == 1 else None

    def _look(self, case: Case, decision: Decision, anchor: Anchor) -> Move:
        place = decision.place
        if not (found := self.code.version(case).find(place.file, anchor)):
            return None
        shifts = (old and new - old for old, new in zip(place.lines, found.lines, strict=True))
        return "" if found.file == place.file else found.file, tuple(shifts)

    def _at(self, decision: Decision, move: Move) -> Decision | None:
        if move is None:
            return None
        if (key := (id(decision), move)) not in self._moved:
            place, (file, shifts) = decision.place, move
            pairs = zip(place.spots, shifts, strict=False)
            spots = tuple(Spot(spot.line + shift, spot.cwes) for spot, shift in pairs)
            place = replace(place, file=file or place.file, spots=spots)
            self._moved[key] = replace(decision, place=place)
        return self._moved[key]

    def _at_home(self, case: Case, decision: Decision) -> Decision | None:
        """In the case whose lines it has. A pinned source is not read: the pin says it all."""
        if case.pin:
            return decision if decision.pin == self._pins[case.id] else None
        version = self.code.version(case)
        if not (decision.code and version.top):  # there is nothing to check it against
            return None if version.code(decision.place.file).lines else decision
        return self._at(decision, self._look(case, decision, decision.code))

    def _anchor(self, decision: Decision) -> Anchor | None:
        """One of version 1 is too short to carry by, and is made anew from the case's source."""
        if decision.schema_version > 1:
            return decision.code
        if decision.id not in self._anchors:
            origin, anchor = self._origins[decision.id], None
            if origin and (now := self._at_home(origin, decision)):
                anchor = self.code.version(origin).anchor(now.place.file, now.place.lines)
            self._anchors[decision.id] = anchor
        return self._anchors[decision.id]

    def _candidates(self, case: Case) -> Iterator[tuple[Decision, bool]]:
        """The decisions that hold in the case if their code is there, and whether its own."""
        pin, kinds = self._pins[case.id], self._pair_kinds[case.pair]
        for decision in self._offered[family(case)] + (self._offered[_PINNED] if pin else []):
            if self._origins[decision.id] is case:
                yield decision, True
            elif pin and pin == decision.pin:
                if decision.decision != "same":
                    yield decision, False
            elif decision.id in self._travelling and not _is_among(decision.place.cwes, kinds):
                yield decision, False

    def resolve(self, fetch: bool) -> None:
        """Look for the decisions in the pinned versions that are at hand, and store the result."""
        changed = False
        for case in (x for x in self.cases.values() if x.pin):
            pin = self._pins[case.id] or ""
            row = self._table[pin]
            lacking = [x for x, _ in self._candidates(case) if x.pin != pin and x.id not in row]
            anchors = [(x, anchor) for x in lacking if (anchor := self._anchor(x))]
            if anchors and fetch:
                self.code.fetch(case)
            if anchors and self.code.version(case).top:
                row.update({x.id: self._look(case, x, anchor) for x, anchor in anchors})
                changed = True
        if changed and self.suite.decisions:
            carried.save(self.suite.decisions, self._table, sorted(self._origins))

    def holding(self, case: Case) -> Iterator[tuple[Decision, bool]]:
        """All that hold in the case, at their lines there, and whether each is its own."""
        pin = self._pins[case.id]
        for decision, own in self._candidates(case):
            if pin and pin != decision.pin:
                now = self._at(decision, self._table[pin].get(decision.id))
            elif pin or own:
                now = self._at_home(case, decision)
            else:
                anchor = self._anchor(decision)
                now = self._at(decision, self._look(case, decision, anchor) if anchor else None)
            if now:
                yield now, own
        for copy in self._copies[case.id]:
            origin = self._origins.get(copy.id)
            may_hold = origin is case or not self.is_pairs_kind(case, copy.place)
            if may_hold and (now := self._at_home(case, copy)):
                yield now, origin is case

    @cached_property
    def _audits(self) -> tuple[list[datetime], dict[str, str | None]]:
        """When samples were drawn, and what the person said of each decision in them."""
        audits = [(x.audit, x.decision) for x in reversed(self.stored) if x.audit]
        return sorted({x.drawn for x, _ in audits}), {x.of: _TRUTHS.get(y) for x, y in audits}

    def _prediction(self, model: Decision, standing: Decision) -> Prediction | None:
        """A model's word stays one to audit, unless a person overrode it before the draw."""
        draws, truths = self._audits
        draw = bisect_left(draws, model.time)
        was_drawn_from = draw < len(draws)
        if standing is not model and not (was_drawn_from and standing.time > draws[draw]):
            return None
        audit = draw + 1 if was_drawn_from else 0
        return Prediction(model.id, _TRUTHS[model.decision], audit, truths.get(model.id))

    def _standing(self, holding: Sequence[tuple[Decision, bool]]) -> tuple[Held, ...]:
        def rank(entry: tuple[Decision, bool]) -> tuple[object, ...]:
            decision, own = entry
            says_nothing = decision.model and decision.decision == "unsure"
            return not says_nothing, own, not decision.model, decision.time, decision.id

        kept: list[Held] = []
        taken: dict[object, int] = {}
        has_model: set[int] = set()
        for decision, own in sorted(holding, key=rank, reverse=True):
            keys = decision.place.spot_keys()
            number = min((taken[key] for key in keys if key in taken), default=len(kept))
            if number == len(kept):
                kept.append(Held(decision, own))
                taken |= dict.fromkeys(keys, number)
            if decision.model and decision.decision in _TRUTHS:
                if number not in has_model:
                    prediction = self._prediction(decision, kept[number].decision)
                    kept[number] = kept[number]._replace(prediction=prediction)
                has_model.add(number)
        return tuple(kept)

    def standing(self, without: str | None = None) -> dict[str, tuple[Held, ...]]:
        """Each case's decisions, `without` a `model`'s or `all`. Of rivals, only the strongest."""
        result, placed = {}, set()
        alike: dict[object, tuple[Held, ...]] = {}  # most versions hold the same as another
        for case in self.cases.values() if self.stored and without != "all" else ():
            holding = [x for x in self.holding(case) if not (without and x[0].model)]
            key = tuple([(id(decision), own) for decision, own in holding])
            if key not in alike:
                alike[key] = self._standing(holding)
                placed |= {x.id for x, own in holding if own or not self._origins.get(x.id)}
            result[case.id] = alike[key]
        if without is None:
            self._warn_of_lapsed(placed)
        return result

    def _warn_of_lapsed(self, placed: set[str]) -> None:
        """But not of one that a later decision on that file and kind has taken the place of."""
        renewed, names = set(), {}
        for decision in sorted(self.stored, key=lambda x: (x.time, x.id not in placed))[::-1]:
            place = decision.place
            about = place.case, place.file, place.cwes
            if decision.id in placed:
                renewed.add(about)
            elif decision.id in self._origins and about not in renewed:
                names[decision.id] = f"{decision.id} on {place.case} {place.file}:{place.lines[0]}"
        if names:
            listed = ", ".join(sorted(names.values())[:3]) + (" ..." if len(names) > 3 else "")
            warn(
                f"{self.suite.decisions}: {len(names)} of the decisions no longer apply, as their "
                f"code has changed or is gone ({listed}); triage again, or delete their lines"
            )


def _label(held: Held, one_file: bool) -> Label:
    decision, place = held.decision, held.decision.place
    return Label(
        decision.id,
        decision.decision == "real",
        taxonomy.class_of(place.cwes[0]) if place.cwes else "unlabelled",
        cwes=place.cwes,
        rule_ids=(place.rule,) if place.rule else (),
        path=None if one_file else place.file,
        lines=tuple((line, line) for line in place.lines if line),
        notes=decision.reason,
        decision=decision.decision,
        judge=decision.judge,
        model_labelled=decision.model,
        reach=place.reach,
        same_as=decision.same_as,
        prediction=held.prediction,
    )


def with_labels(suite: Suite, standing: dict[str, tuple[Held, ...]]) -> Suite:
    changed = {}
    labels: dict[tuple[int, bool], tuple[Label, ...]] = {}  # cases share them where they can
    for case in suite.all_cases:
        if (held := standing.get(case.id, ())) or case.decided:
            key = id(held), sources.is_one_file(suite.root, case)
            if key not in labels:
                labels[key] = tuple(_label(each, key[1]) for each in held)
            changed[case.id] = replace(case, decided=labels[key])
    if not changed:
        return suite
    chosen, everything = (
        tuple(changed.get(case.id, case) for case in cases)
        for cases in (suite.cases, suite.all_cases)
    )
    return replace(suite, cases=chosen, all_cases=everything)


def applied(suite: Suite) -> Suite:
    """The suite with the decisions that its file holds now. No pinned source is read."""
    if not (suite.decisions and suite.decisions.exists()):
        return suite
    return with_labels(suite, Carrier(suite).standing())


def carried_over(suite: Suite, fetch: bool = True) -> Suite:
    """The suite with earlier decisions given to the cases that were added or pinned anew since."""
    if not (suite.decisions and suite.decisions.exists()):
        return suite
    carrier = Carrier(suite)
    carrier.resolve(fetch)
    return with_labels(suite, carrier.standing())
