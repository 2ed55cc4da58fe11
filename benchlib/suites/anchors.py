"""Digests of the code that a decision was made on, by which it is found again after it moved."""

import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from posixpath import basename, splitext
from typing import NamedTuple
from zlib import crc32

from msgspec import Struct
from msgspec.structs import replace

from benchlib.errors import InputError, warn
from benchlib.files import decode, read_exact, walk_names
from benchlib.model import Case, Span, digest
from benchlib.suites import cache, sources
from benchlib.suites.functions import Outline

AROUND = 15  # lines of code on each side of a place that is in no function
_NOT_CODE = re.compile(r"\s*(?:$|//|#(?:\s|$))")


class Anchor(Struct, frozen=True, omit_defaults=True):
    """A stretch of code, without the code. Blank lines, comment lines and spacing do not count."""

    digest: str
    size: int  # lines of code
    copy: int  # which of the file's identical stretches it is
    copies: int
    marks: tuple[tuple[int, int], ...]  # each line, as a line of the stretch and a distance from it
    # Version 1 had none of the rest, and its stretch was two lines on each side.
    first: int | None = None  # a checksum of the first line, to look it up by
    function: bool = False
    file: str = ""  # a digest of the whole file, and
    also_in: tuple[str, ...] = ()  # the other files with this stretch: to tell a renamed file


class Code:
    """One file's lines of code. A stretch of them is a pair of positions in `lines`."""

    def __init__(self, content: bytes) -> None:
        self._text = decode(content).split("\n")
        self.numbers = [n for n, line in enumerate(self._text, 1) if not _NOT_CODE.match(line)]
        self.lines = ["".join(self._text[n - 1].split()) for n in self.numbers]
        self._found: dict[Anchor, tuple[int, ...] | None] = {}

    @cached_property
    def digest(self) -> str:
        return digest(*self.lines)

    @cached_property
    def _outline(self) -> Outline:
        return Outline(self._text)

    @cached_property
    def _by_checksum(self) -> dict[int, list[int]]:
        positions = defaultdict(list)
        for position, line in enumerate(self.lines):
            positions[crc32(line.encode(errors="replace"))].append(position)
        return positions

    def _position(self, line: int) -> int:
        return min(bisect_left(self.numbers, line), len(self.lines) - 1)

    def _depth(self, position: int) -> int:
        line = self._text[self.numbers[position] - 1]
        return len(line) - len(line.lstrip())

    def _with_decorators(self, start: int) -> int:
        """A decorator is often the guard."""
        depth = self._depth(start)
        for above in reversed(range(start)):
            if self._depth(above) == depth and self.lines[above].startswith(("@", "#[", "[")):
                start = above
            elif self._depth(above) <= depth and not self.lines[above].startswith(")"):
                break
        return start

    def function(self, lines: Sequence[int]) -> Span | None:
        """The first and last line of the function that holds all of these."""
        return self._outline.enclosing(min(lines), max(lines))

    def _stretch(self, lines: Sequence[int]) -> Span:
        """The function that holds the lines, or else what is around them. Line 0 is the file."""
        last = len(self.lines) - 1
        if not all(lines):
            return 0, last
        start = max(self._position(min(lines)) - AROUND, 0)
        end = min(self._position(max(lines)) + AROUND, last)
        if not (inner := self.function(lines)):
            return start, end
        own = self._with_decorators(self._position(inner[0])), self._position(inner[1])
        if not (outer := self.function([inner[0] - 1, inner[1]])):
            return own
        # A callback's guard may be in the function around it.
        start, end = max(start, self._position(outer[0])), min(end, self._position(outer[1]))
        return min(start, own[0]), max(end, own[1])

    def _digest(self, start: int, size: int, nested: bool) -> str:
        """With how the lines are nested: in Python, that says whether a guard holds a call."""
        lines = self.lines[start : start + size]
        if not nested:
            return digest(*lines)
        depths = [self._depth(start + n) for n in range(len(lines))]
        levels = {depth: level for level, depth in enumerate(sorted(set(depths)))}
        return digest(*lines, [levels[depth] for depth in depths])

    def starts(self, anchor: Anchor) -> list[int]:
        """Where the file has the anchor's stretch."""
        is_old = anchor.first is None
        tried = range(len(self.lines)) if is_old else self._by_checksum.get(anchor.first or 0, ())
        return [n for n in tried if self._digest(n, anchor.size, not is_old) == anchor.digest]

    def anchor(self, lines: Sequence[int]) -> Anchor | None:
        if not self.lines:
            return None
        start, end = self._stretch(lines)
        size, positions = end - start + 1, map(self._position, lines)
        marks = [(n - start, x - self.numbers[n]) for n, x in zip(positions, lines, strict=True)]
        first = crc32(self.lines[start].encode(errors="replace"))
        anchor = Anchor(self._digest(start, size, True), size, 0, 1, (*marks,), first)
        starts = self.starts(anchor)
        anchor = replace(anchor, copy=starts.index(start), copies=len(starts))
        return replace(anchor, function=bool(self.function(lines)), file=self.digest)

    def longest_word(self, lines: Sequence[int]) -> bytes:
        start, end = self._stretch(lines)
        text = "\n".join(self._text[n - 1] for n in self.numbers[start : end + 1])
        return max(text.encode(errors="replace").split(), key=len, default=b"")

    def room(self, lines: Sequence[int]) -> tuple[int, int]:
        """How many lines above and below these belong to their stretch, or to no code."""
        start, end = self._stretch(lines)
        above = min(lines) - self.numbers[start - 1] - 1 if start else AROUND
        below = self.numbers[end + 1] - max(lines) - 1 if end + 1 < len(self.lines) else AROUND
        return max(above, 0), max(below, 0)

    def old_digest(self, lines: Sequence[int]) -> str:
        """That of a version 1 anchor, which a sheet of that time has in its ids."""
        end = self._position(max(lines)) + 3 if all(lines) else None
        return digest(*self.lines[max(self._position(min(lines)) - 2, 0) : end])

    def _find(self, anchor: Anchor) -> tuple[int, ...] | None:
        starts = self.starts(anchor)
        if len(starts) != anchor.copies:
            return None
        start = starts[anchor.copy]
        lines = tuple(max(self.numbers[start + n] + distance, 1) for n, distance in anchor.marks)
        has_grown = anchor.function and self._stretch(lines) != (start, start + anchor.size - 1)
        return None if has_grown else lines

    def find(self, anchor: Anchor) -> tuple[int, ...] | None:
        """The anchor's lines now; None if the code has changed, or a copy has come or gone."""
        if anchor not in self._found:
            self._found[anchor] = self._find(anchor)
        return self._found[anchor]


code_of = lru_cache(maxsize=1024)(Code)  # most files are the same in the next version


class Found(NamedTuple):
    file: str
    lines: tuple[int, ...]


class Version:
    """One case's source, of which only the files that are asked for are read."""

    def __init__(self, root: Path, case: Case) -> None:
        self.top = sources.locate(root, case)
        self._code: dict[str, Code] = {}

    @cached_property
    def paths(self) -> dict[str, str]:
        if self.top is None or self.top.is_file():
            return {self.top.name: str(self.top)} if self.top else {}
        skipped = len(str(self.top)) + 1
        return {path[skipped:]: path for path in walk_names(self.top)}

    def code(self, file: str) -> Code:
        """A file that is not there has no lines."""
        if file not in self._code:
            path = os.path.join(self.top, file) if self.top and ".." not in file.split("/") else ""
            if os.path.isabs(file) or not os.path.isfile(path):
                path = self.paths.get(file, "")
            self._code[file] = code_of(read_exact(Path(path)) if path else b"")
        return self._code[file]

    def _alike(self, file: str) -> list[str]:
        return [name for name in self.paths if splitext(name)[1] == splitext(file)[1]]

    def anchor(self, file: str, lines: Sequence[int]) -> Anchor | None:
        if not (anchor := self.code(file).anchor(lines)):
            return None
        # Searching for one word first saves parsing every file of a large project.
        word = self.code(file).longest_word(lines)
        others = (x for x in self._alike(file) if word in read_exact(Path(self.paths[x])))
        twins = (x for x in others if x != file and self.code(x).starts(anchor))
        return replace(anchor, also_in=tuple(twins))

    def find(self, file: str, anchor: Anchor) -> Found | None:
        """In the file, or if that is gone, in the one file that it can have been renamed to."""
        names = [file]
        if not self.code(file).lines:
            others = (name for name in self._alike(file) if name not in anchor.also_in)
            names = [name for name in others if self.code(name).find(anchor)]
            names = [x for x in names if self.code(x).digest == anchor.file] or names
            names = [x for x in names if basename(x) == basename(file)] or names
        lines = self.code(names[0]).find(anchor) if len(names) == 1 else None
        return Found(names[0], lines) if lines else None


class Sources:
    """The code of a suite's cases. It holds one case at a time, as a project can be large."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._version: dict[str, Version] = {}
        self._files: dict[str, dict[str, bytes]] = {}
        self._tried: set[str] = set()

    def fetch(self, case: Case) -> None:
        """A source that cannot be had does not stop a decision, which then stays at its lines."""
        if case.pin and case.id not in self._tried:
            self._tried.add(case.id)
            self._version, self._files = {}, {}
            try:
                cache.fetch(case.pin)
            except InputError as error:
                warn(f"case {case.id}: {error}; no decision can be carried to it or from it")

    def version(self, case: Case) -> Version:
        if case.id not in self._version:
            self._version = {case.id: Version(self.root, case)}
        return self._version[case.id]

    def files(self, case: Case) -> dict[str, bytes]:
        """Those that may be shown, fetched if need be."""
        self.fetch(case)
        if case.id not in self._files:
            self._files = {case.id: sources.read(self.root, case)}
        return self._files[case.id]
