"""Triage decisions: an append-only JSON Lines file beside the suite, and the labels that it gives.

Every line stands alone and their order means nothing, so two copies merge by keeping all lines.
"""

import re
import warnings
from bisect import bisect_left
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from benchlib import taxonomy
from benchlib.errors import InputError, InputWarning
from benchlib.files import append_lines, decode, read_exact, schema
from benchlib.model import Case, Label, Suite, digest
from benchlib.suites import cache, sources

SUFFIX = ".decisions.jsonl"
Answer = Literal["real", "false", "ignore"]
ANSWERS: tuple[Answer, ...] = ("real", "false", "ignore")
_AROUND = 2  # lines of code on each side that belong to a place
_NOT_CODE = re.compile(r"\s*(?:$|//|#(?:\s|$))")


class Anchor(Struct, frozen=True):
    """A stretch of code, without the code. Blank lines, comment lines and spacing do not count."""

    digest: str
    size: int  # lines of code
    copy: int  # which of the file's identical stretches it is
    copies: int
    marks: tuple[tuple[int, int], ...]  # each line, as a line of the stretch and a distance from it


class Code:
    """One file's lines of code, in which a place is found again after its lines have moved."""

    def __init__(self, content: bytes) -> None:
        lines = enumerate(decode(content).split("\n"), 1)
        kept = {number: "".join(x.split()) for number, x in lines if not _NOT_CODE.match(x)}
        self.numbers, self.lines = list(kept), list(kept.values())
        self._stretches: dict[int, list[str]] = {}

    def _starts(self, wanted: str, size: int) -> list[int]:
        if size not in self._stretches:
            starts = range(len(self.lines) - size + 1)
            self._stretches[size] = [digest(*self.lines[n : n + size]) for n in starts]
        return [start for start, own in enumerate(self._stretches[size]) if own == wanted]

    def anchor(self, lines: Sequence[int]) -> Anchor | None:
        """Line 0 stands for no line, and ties the anchor to the whole file."""
        if not self.lines:
            return None
        last = len(self.lines) - 1
        places = [min(bisect_left(self.numbers, line), last) for line in lines]
        start, end = max(min(places) - _AROUND, 0), max(places) + _AROUND if all(lines) else last
        stretch = self.lines[start : end + 1]
        starts = self._starts(digest(*stretch), len(stretch))
        marks = [(n - start, line - self.numbers[n]) for n, line in zip(places, lines, strict=True)]
        return Anchor(digest(*stretch), len(stretch), starts.index(start), len(starts), (*marks,))

    def find(self, anchor: Anchor) -> list[int] | None:
        """The anchor's lines now; None if the code has changed, or a copy has come or gone."""
        starts = self._starts(anchor.digest, anchor.size)
        if len(starts) != anchor.copies:
            return None
        start = starts[anchor.copy]
        return [max(self.numbers[start + n] + distance, 1) for n, distance in anchor.marks]


class Spot(Struct, frozen=True, order=True, array_like=True):
    line: int  # 0 for none
    cwes: tuple[int, ...]


class Place(Struct, frozen=True):
    """What a decision is about: where an issue's findings are, and of what kind."""

    case: str
    file: str  # "" if they name none
    spots: Annotated[tuple[Spot, ...], Meta(min_length=1)]
    rule: str = ""  # for findings with no CWE, a digest of their rule id or title


class Decision(Struct, frozen=True, omit_defaults=True):
    """One line. A copy of it in another case differs only in `place` and `pin`."""

    schema_version: int
    id: str
    place: Place
    decision: Answer
    reason: str
    judge: str
    model: bool
    time: Annotated[datetime, Meta(tz=True)]
    pin: str | None  # a digest of the pinned source that the lines refer to
    code: Anchor | None  # None if there was no code to read
    undone: bool = False  # this line takes back the decision with its id

    def __post_init__(self) -> None:
        if (code := self.code) and not (
            0 <= code.copy < code.copies
            and len(code.marks) == len(self.place.spots)
            and all(0 <= line < code.size for line, _ in code.marks)
        ):
            raise ValueError("the anchor does not fit the place")

    def moved(self, code: Code, case: Case) -> "Decision | None":
        """The decision at the place where its code is in this file, if it is there."""
        if not (lines := self.code and code.find(self.code)):
            return None
        pairs = zip(self.place.spots, lines, strict=True)
        spots = tuple(Spot(spot.line and line, spot.cwes) for spot, line in pairs)
        return replace(self, place=replace(self.place, case=case.id, spots=spots), pin=pin_of(case))


class _Version(Struct):
    schema_version: int


def pin_of(case: Case) -> str | None:
    # A commit is the same code wherever its repository is kept.
    return digest(case.pin.version, case.pin.hash) if case.pin else None


def read(path: Path | None) -> list[Decision]:
    """The decisions that have not been taken back. A damaged line costs only itself."""
    if path is None or not path.exists():
        return []
    lines = set()
    # As bytes: a line that is torn within a character must not change how the others are read.
    for number, row in enumerate(read_exact(path).removeprefix(BOM_UTF8).split(b"\n"), 1):
        if not row.strip():
            continue
        try:
            version = msgspec.json.decode(row, type=_Version).schema_version
            schema.check_version(version, f"{path}: line {number}")
            lines.add(msgspec.json.decode(row, type=Decision))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            message = f"{path}: line {number} is no decision, and is skipped ({error}); delete it"
            warnings.warn(message, InputWarning, stacklevel=2)
    undone = {line.id for line in lines if line.undone}
    return sorted((line for line in lines if line.id not in undone), key=_strength, reverse=True)


def _strength(decision: Decision) -> tuple[object, ...]:
    """A person's before a model's, then the later one. The content settles a tie."""
    return not decision.model, decision.time, msgspec.json.encode(decision)


def append(path: Path, decisions: Sequence[Decision]) -> None:
    """Write through to the disk, and tell git to merge the file by keeping both sides' lines."""
    if not decisions:
        return
    attributes, rule = path.with_name(".gitattributes"), f"*{SUFFIX} merge=union".encode()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not (attributes.exists() and rule in read_exact(attributes)):
            append_lines(attributes, rule + b"\n")
        append_lines(path, msgspec.json.Encoder().encode_lines(decisions))
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}); make room, or copy the suite to a "
            "folder of your own"
        ) from None


class Sources:
    """The code of a suite's cases, each read once."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._case, self._files = "", dict[str, bytes]()
        self._code: dict[tuple[str, str], Code] = {}
        self._tried: set[str] = set()

    def fetch(self, case: Case) -> None:
        """A source that cannot be had does not stop a decision, which then stays at its lines."""
        if case.pin and case.id not in self._tried:
            self._tried.add(case.id)
            try:
                cache.fetch(case.pin)
            except InputError as error:
                message = f"case {case.id}: {error}; no decision can be carried to it or from it"
                warnings.warn(message, InputWarning, stacklevel=2)

    def files(self, case: Case) -> dict[str, bytes]:
        if case.id != self._case:  # one case at a time, as a project can be large
            self._case, self._files = case.id, sources.read(self.root, case)
        return self._files

    def code(self, case: Case, file: str) -> Code:
        """A file that is not there has no lines."""
        if (case.id, file) not in self._code:
            self._code[case.id, file] = Code(self.files(case).get(file, b""))
        return self._code[case.id, file]


def in_force(case: Case, decisions: Iterable[Decision], code: Sources) -> list[Decision]:
    """Those of a case's decisions that fit its source as it is now, at their lines of today.

    A pinned source is never read here, so a score is the same with the cache and without.
    """
    fitting: list[Decision | None] = []
    for decision in decisions:
        if case.pin:
            fitting.append(decision if decision.pin == pin_of(case) else None)
        elif decision.code and code.files(case):
            fitting.append(decision.moved(code.code(case, decision.place.file), case))
        elif not code.code(case, decision.place.file).lines:  # there is nothing to check it against
            fitting.append(decision)
    return list(filter(None, fitting))


def _standing(decisions: Iterable[Decision]) -> Iterable[Decision]:
    """Of decisions that share a spot, the strongest. They come strongest first."""
    taken: set[tuple[str, str, Spot]] = set()
    for decision in decisions:
        place = decision.place
        spots = {(place.file, place.rule, spot) for spot in place.spots}
        if taken.isdisjoint(spots):
            taken |= spots
            yield decision


def _label(decision: Decision, one_file: bool) -> Label:
    place = decision.place
    cwes = tuple(dict.fromkeys(cwe for spot in place.spots for cwe in spot.cwes))
    return Label(
        decision.id,
        decision.decision == "real",
        taxonomy.class_of(cwes[0]) if cwes else "unlabelled",
        cwes=cwes,
        rule_ids=(place.rule,) if place.rule else (),
        path=None if one_file else place.file,
        lines=tuple((spot.line, spot.line) for spot in place.spots if spot.line),
        notes=decision.reason,
        decision=decision.decision,
        judge=decision.judge,
        model_labelled=decision.model,
    )


def applied(suite: Suite, without: str | None = None) -> Suite:
    """The suite with the decisions that its file holds now, `without` a `model`'s or `all`."""
    if suite.decisions is None:
        return suite
    by_case = defaultdict(list)
    for decision in read(suite.decisions):
        if without is None or (without == "model" and not decision.model):
            by_case[decision.place.case].append(decision)
    code, changed = Sources(suite.root), {}
    for case in suite.all_cases:
        if not case.exhaustive and (case.id in by_case or case.decided):
            one_file = sources.is_one_file(suite.root, case)
            own = _standing(in_force(case, by_case[case.id], code))
            changed[case.id] = replace(case, decided=tuple(_label(x, one_file) for x in own))
    if not changed:
        return suite
    chosen, everything = (
        tuple(changed.get(case.id, case) for case in cases)
        for cases in (suite.cases, suite.all_cases)
    )
    return replace(suite, cases=chosen, all_cases=everything)


def akin(a: Case, b: Case) -> bool:
    """One case, the two sides of a pair, or two versions of one project."""
    same_project = a.pin and b.pin and (a.pin.kind, a.pin.name) == (b.pin.kind, b.pin.name)
    return bool(a.id == b.id or (a.pair and a.pair == b.pair) or same_project)


def copies(
    suite: Suite, stored: Sequence[Decision], code: Sources, fetch: bool = True
) -> list[Decision]:
    """What akin cases lack of these decisions. It is stored, so scoring needs no source."""
    cases = {case.id: case for case in suite.all_cases if not case.exhaustive}
    held = {(x.id, x.place.case, x.pin) for x in stored}
    by_case = defaultdict(list)
    for decision in stored:
        if decision.code and decision.place.case in cases:
            by_case[decision.place.case].append(decision)
    moved = []
    for case in cases.values():
        offered = (x for name, own in by_case.items() if akin(case, cases[name]) for x in own)
        lacking = {x.id: x for x in offered if (x.id, case.id, pin_of(case)) not in held}
        if lacking and fetch:
            code.fetch(case)
        if lacking and sources.locate(suite.root, case):
            moved += [x.moved(code.code(case, x.place.file), case) for x in lacking.values()]
    return list(filter(None, moved))


def carried_over(suite: Suite, fetch: bool = True) -> Suite:
    """The suite with earlier decisions given to the cases that were added or pinned anew since."""
    if not (suite.decisions and suite.decisions.exists()):
        return suite
    append(suite.decisions, copies(suite, read(suite.decisions), Sources(suite.root), fetch))
    return applied(suite)
