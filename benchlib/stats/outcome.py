"""What every gate returns, and how it is written for a terminal and as Markdown."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import pandas as pd
from msgspec import Struct
from msgspec.structs import replace

from benchlib.model import Shown
from benchlib.stats import words

PASSED, FAILED, NOT_MEASURED = "passed", "failed", "not measured"


class Reason(NamedTuple):
    """Why a gate did not pass."""

    check: str  # a short name, such as `f1`, `class ssrf` or `incomplete`
    answer: str  # FAILED or NOT_MEASURED
    text: str


class Outcome(Struct, Shown, frozen=True):
    """A gate's `answer` (`passed`, `failed` or `not measured`), its `reasons`, and statistics."""

    subject: str
    reasons: tuple[Reason, ...] = ()
    notes: tuple[str, ...] = ()
    tables: tuple[tuple[str, pd.DataFrame], ...] = ()  # each with its title, the worst rows first
    signature: str = ""

    @property
    def passed(self) -> bool:
        """What a gate goes by."""
        return not self.reasons

    @property
    def answer(self) -> str:
        """`passed`, `failed` or `not measured`."""
        if any(reason.answer == FAILED for reason in self.reasons):
            return FAILED
        return NOT_MEASURED if self.reasons else PASSED

    def to_text(self) -> str:
        """For a terminal."""
        lines = [f"{self.answer}: {self.subject}", *(f"- {x.text}" for x in self.reasons)]
        blocks = [lines, self.notes]
        for title, table in self.tables:
            blocks.append([_caption(title, table, 14), *words.columns(*_cells(table, 14))])
        blocks.append([self.signature])
        return "\n\n".join("\n".join(map(words.one_line, x)) for x in blocks if any(x))

    def to_markdown(self) -> str:
        """For a pull request or a job's page. All text in it stays text."""
        parts = [f"## benchlib: {self.answer}", _literal(self.subject)]
        parts.append("\n".join(f"- **{_literal(reason.text)}**" for reason in self.reasons))
        parts.append("\n".join(f"- {_literal(note)}" for note in self.notes))
        for title, table in self.tables:
            parts += [_literal(_caption(title, table, 20)), _markdown_table(*_cells(table, 20))]
        if self.signature:
            parts.append(f"<sub>{_literal(self.signature)}</sub>")
        return "\n\n".join(filter(None, parts)) + "\n"

    def __repr__(self) -> str:
        return self.to_text()


class Judged(Struct, Shown, frozen=True):
    """A view of an `Outcome`, with the figures of one kind of gate as its fields."""

    outcome: Outcome

    @property
    def passed(self) -> bool:
        """What a gate goes by: nothing got worse, and there is the evidence to say so."""
        return self.outcome.passed

    @property
    def answer(self) -> str:
        """`passed`, `failed` or `not measured`."""
        return self.outcome.answer

    @property
    def reasons(self) -> tuple[str, ...]:
        """A sentence for each reason why it did not pass."""
        return tuple(reason.text for reason in self.outcome.reasons)

    def to_markdown(self) -> str:
        """The outcome as Markdown, such as for a CI job's summary."""
        return self.outcome.to_markdown()

    def with_reasons(self, more: Iterable[Reason]) -> Self:
        """The same result, with more reasons not to pass, such as floors that it misses."""
        return replace(self, outcome=replace(self.outcome, reasons=(*self.outcome.reasons, *more)))


def _caption(title: str, table: pd.DataFrame, most: int) -> str:
    return f"{title}, the first {most}:" if len(table) > most else f"{title}:"


def _cells(table: pd.DataFrame, most: int) -> tuple[list[str], list[list[str]]]:
    rows = [
        [words.one_line(words.value(name, value), 80) for name, value in row.items()]
        for row in table.head(most).to_dict("records")
    ]
    return [words.title(name) for name in table], rows


def _escaped(found: re.Match[str]) -> str:
    """A zero-width space stops mentions and bare links."""
    entity = f"&#{ord(found[0])};"
    return f"{entity}&#8203;" if found[0] in "@#:." else entity


def _literal(text: str) -> str:
    """Markdown that shows as it is written."""
    special = r"[\\`*\[\]<>|&~$@#]|(?<![^\W_])_|_(?![^\W_])|:(?=/)|(?<=[wW]{3})\."
    return re.sub(special, _escaped, words.one_line(text))


def _markdown_table(head: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    first, *rest = (f"| {' | '.join(map(_literal, row))} |" for row in (head, *rows))
    return "\n".join([first, "|---" * len(head) + "|", *rest])
