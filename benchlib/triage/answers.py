"""A judge's raw answers: the file that keeps them, and what each says when it is read."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from benchlib.files import append_lines, locked
from benchlib.readers.decoding import OverLimit
from benchlib.readers.envelopes import one_line, unwrap
from benchlib.readers.pieces import Piece, Scan, scan
from benchlib.readers.recording import Call
from benchlib.suites import journal

Said = Literal["real", "false", "same", "unsure", "failed"]
# A model may not take a finding out of every count, so its `ignore` settles nothing.
_SPELLINGS: dict[Said, str] = {
    "real": "real|true|true positive|tp|vulnerable|confirmed|valid",
    "false": "false|false positive|false alarm|fp|not real|not vulnerable|safe|invalid",
    "same": "same",
    "unsure": "unsure|not sure|uncertain|unclear|unknown|cannot tell|needs review|ignore",
}
_MEANINGS = {word: said for said, words in _SPELLINGS.items() for word in words.split("|")}
_WORD = "|".join(sorted(_MEANINGS, key=len, reverse=True))
# The word opens the reply or follows "my decision is", and ends its clause.
_STATED = re.compile(
    rf"""(?: \A | \b(?:decision|verdict|answer) [*\s]{{0,5}} (?:is\b:?|:) ) [\s*`"'#]{{0,9}}
    ({_WORD.replace(" ", "[ _-]")}) [*`"']{{0,3}} [ ]?
    (?: $ | [.:;!(\u2013\u2014] | ,[ ](?!\w+[ ]or\b) | -[ ] | because )""",
    re.I | re.M | re.X,
)


class Opinion(NamedTuple):
    answer: Said
    reason: str  # for `failed`, what went wrong


def _meaning(word: object) -> Said:
    return _MEANINGS.get(" ".join(re.findall("[a-z]+", str(word).lower())), "failed")


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text).lower()


def _is_talked_about(piece: Piece, said: Said) -> bool:
    """Whether the JSON stands in the middle of a sentence, or the text goes on to disagree."""
    if not (_letters(piece.before).removesuffix("json") and _letters(piece.after)):
        return False
    in_sentence = _letters(piece.after.partition("\n")[0])
    named = set(re.findall(r"\b(?:real|false|unsure)\b", piece.after.lower()))
    return bool(in_sentence or named - {said})


def whole_answer(raw: str) -> Scan | None:
    """A judge's JSON and words, unless it failed or was cut off."""
    reply = unwrap(raw)
    try:
        found = scan(reply.text)
    except OverLimit:
        return None
    is_cut = found.thinking or any(x.fault == "truncated" for x in found.pieces)
    return None if reply.failure or is_cut else found


def read_answer(raw: str, material: str = "") -> Opinion:
    """The one decision that the judge gave as its own. What it quotes of `material` is none."""
    failed = Opinion("failed", f"no single decision in the answer {raw[:100]!r}")
    if not (found := whole_answer(raw)):
        return failed
    prose, shown = found.prose().strip(), _letters(material)
    stated = (x for x in _STATED.finditer(prose) if x.start() == 0 or _letters(x[0]) not in shown)
    reasons = {_meaning(x[1]): prose[x.end() :] for x in stated}
    for piece in found.pieces:
        value = piece.value
        if not isinstance(value, dict) or _letters(json.dumps(value, ensure_ascii=False)) in shown:
            continue
        fields = {key.lower(): each for key, each in value.items()}
        for key in fields.keys() & {"decision", "verdict"}:
            said = _meaning(fields[key])
            if _is_talked_about(piece, said) or hasattr(value, "keys_repeated"):
                return failed
            reasons[said] = str(fields.get("reason") or "")
    if len(reasons) != 1 or "failed" in reasons:
        return failed
    ((said, reason),) = reasons.items()
    return Opinion(said, one_line(reason))


class StoredAnswer(Struct, frozen=True, omit_defaults=True):
    """One line of the file."""

    schema_version: int
    question: str  # a digest of the tool's settings, the prompt and the case's source
    judge: str
    call: Call
    imported: bool = False


class AnswerFile:
    """The latest call for each question. Get one from `open_answers`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        lines = sorted(journal.read(path, StoredAnswer, "answer"), key=lambda x: x.call.date)
        self.calls = {line.question: line.call for line in lines}

    def add(self, answer: StoredAnswer) -> None:
        if self.path.name.endswith(journal.ANSWERS):
            journal.prepare(self.path)
        append_lines(self.path, msgspec.json.encode(answer) + b"\n")
        self.calls[answer.question] = answer.call


@contextmanager
def open_answers(path: Path) -> Iterator[AnswerFile]:
    """Hold the file for writing. A second judge waits, and then pays only for what is left."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    with locked(path):
        yield AnswerFile(path)
