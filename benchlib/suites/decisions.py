"""The decisions file beside a suite: a line for each decision. `carrying` applies them."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from benchlib.errors import InputError, warn
from benchlib.files import append_lines
from benchlib.model import REACH, Case, digest
from benchlib.suites import journal, sources
from benchlib.suites.anchors import Anchor

VERSION = 2
Answer = Literal["real", "false", "same", "unsure", "ignore"]
ANSWERS: tuple[Answer, ...] = get_args(Answer)
Time = Annotated[datetime, Meta(tz=True)]


class Spot(Struct, frozen=True, order=True, array_like=True):
    line: int  # 0 for none
    cwes: tuple[int, ...]


class Place(Struct, frozen=True, omit_defaults=True):
    """What a decision is about: where an issue's findings are, and of what kind."""

    case: str
    file: str  # "" if they name none
    spots: Annotated[tuple[Spot, ...], Meta(min_length=1)]
    rule: str = ""  # for findings with no CWE, a digest of their rule id or title
    reach: tuple[int, int] = REACH  # less where another issue is near

    @property
    def lines(self) -> list[int]:
        return [spot.line for spot in self.spots]

    @property
    def cwes(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(cwe for spot in self.spots for cwe in spot.cwes))

    def spot_keys(self) -> list[tuple[str, str, Spot]]:
        """Two decisions in a case that share one of these are about the same issue."""
        return [(self.file, self.rule, spot) for spot in self.spots]


class Audit(Struct, frozen=True):
    """Marks a person's decision as part of a random sample."""

    of: str  # the id of the model's decision
    drawn: Time  # the sample is from the decisions up to this time


class Decision(Struct, frozen=True, omit_defaults=True):
    """One line."""

    schema_version: int
    id: str
    place: Place
    decision: Answer
    reason: str
    judge: str
    model: bool
    time: Time
    pin: str | None  # a digest of the pinned source that the lines refer to
    code: Anchor | None  # None if there was no code to read
    undone: bool = False  # this line takes back the decision with its id
    source: str | None = None  # from `source_of`, to tell a renamed case
    same_as: str | None = None  # for `same`, the id of the label
    audit: Audit | None = None

    def __post_init__(self) -> None:
        if (code := self.code) and not (
            0 <= code.copy < code.copies
            and len(code.marks) == len(self.place.spots)
            and all(0 <= line < code.size for line, _ in code.marks)
        ):
            raise ValueError("the anchor does not fit the place")


def pin_of(case: Case) -> str | None:
    """As `cache.key`, a name for the content alone, but as the decisions file has it."""
    if not (pin := case.pin):
        return None
    folder = [pin.folder] if pin.folder else []
    return digest(pin.version, pin.hash, *folder)


def source_of(root: Path, case: Case) -> str | None:
    """What tells a case that is not pinned, whatever its id. The sides of a pair never share it."""
    own = None if case.pin else sources.digest(root, case)
    return own and digest(own, any(label.vulnerable for label in case.labels))


def id_of(place: Place, judge: str, time: datetime) -> str:
    """Version 1 made ids in the same way, which tells its decisions from its copies of them."""
    told = f"case={place.case!r}, file={place.file!r}, spots={place.spots!r}, rule={place.rule!r}"
    return "d" + digest(f"Place({told})", judge, time)


def read(path: Path | None) -> list[Decision]:
    """The decisions that have not been taken back, strongest first."""
    lines = set(journal.read(path, Decision, "decision", VERSION) if path else ())
    undone = {line.id for line in lines if line.undone}
    return sorted((line for line in lines if line.id not in undone), key=_strength, reverse=True)


def _strength(decision: Decision) -> tuple[object, ...]:
    """A person's before a model's, then the later one. The content settles a tie."""
    return not decision.model, decision.time, msgspec.json.encode(decision)


def append(path: Path, decisions: Sequence[Decision]) -> None:
    if not decisions:
        return
    try:
        journal.prepare(path)
        append_lines(path, msgspec.json.Encoder().encode_lines(decisions))
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}); make room, or copy the suite to a "
            "folder of your own"
        ) from None


def after_renaming(path: Path, cases: Sequence[Case]) -> Path:
    """The decisions file of a suite whose own file may have had another name."""
    others = [x for x in path.parent.glob(f"*{journal.DECISIONS}") if x != path]
    if not others:
        return path
    stems = {x.stem for x in path.parent.iterdir() if x.is_file()}
    known = {*(case.id for case in cases), *filter(None, map(pin_of, cases))}
    strays = [x for x in sorted(others) if x.name.removesuffix(journal.DECISIONS) not in stems]
    ours = [x for x in strays if any({each.place.case, each.pin} & known for each in read(x))]
    if len(ours) == 1 and not path.exists():
        return ours[0]
    for stray in ours if path.exists() else strays:
        message = f"{stray}: no suite has this name now; if it is this suite's, add its lines to"
        warn(f"{message} {path.name} and delete it")
    return path
