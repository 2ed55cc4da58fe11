"""What changed between two trees, and where a place of the first is in the second."""

import os
import re
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from benchlib import taxonomy
from benchlib.files import decode
from benchlib.model import Span
from benchlib.suites import git
from benchlib.suites.comments import blank_comments
from benchlib.suites.giveaways import why_left_out

_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.M)
_TEMPLATES = (".html", ".htm", ".jinja", ".jinja2", ".j2", ".ejs", ".erb", ".hbs", ".vue", ".jsp")
# Blinding shows these to a tool, but a flaw is not looked for there.
_BESIDE_PRODUCT = re.compile(r"(^|/)(examples?|node_modules)/|\.d\.ts$", re.I)
_PROSE = (".md", ".rst", ".txt", ".adoc", ".map", ".lock", "")
_VERSION = re.compile(r"""([\w.]+[ .])?["']?_*version(_info|_tuple)?_*["']?\s*[:=].*\d""", re.I)
_IMPORT = re.compile(r"import\s|from\s+\S+\s+import\s|#include|.*=\s*require\([^()]*\);?$")


class FileLines(NamedTuple):
    """A place in a tree: a range of lines in one file."""

    path: str
    lines: Span

    def __str__(self) -> str:
        first, last = self.lines
        return f"{self.path}:{first}" + (f"-{last}" if last > first else "")


def lines_of(file: Path) -> list[str]:
    return decode(file.read_bytes()).removesuffix("\n").split("\n")


def _code_lines(file: Path, imports: bool) -> list[str]:
    """The file's lines, with comments, version numbers and perhaps imports left blank."""
    lines = []
    for line in blank_comments(file.name, "\n".join(lines_of(file))).split("\n"):
        is_ignored = _VERSION.match(line.strip()) or (not imports and _IMPORT.match(line.strip()))
        lines.append("" if is_ignored else line.rstrip())
    return lines


def _code_in(lines: list[str], numbers: range) -> list[str]:
    return [line for line in lines[numbers.start - 1 : numbers.stop - 1] if line]


def _span(lines: range, total: int) -> Span:
    """No lines are a gap, which the line before it and the line after it stand for."""
    first, last = (lines[0], lines[-1]) if lines else (lines.start - 1, lines.start)
    return min(max(first, 1), total), min(max(last, 1), total)


def _range(start: bytes, count: bytes) -> range:
    first = int(start) + (count == b"0")  # of a gap, git names the line before
    return range(first, first + int(count or 1))


def _diff(before: Path, after: Path, *options: str) -> bytes:
    # With no repository and no settings, a tree's .gitattributes can name no program to run.
    options = ("--no-index", "--no-ext-diff", "--no-textconv", "--text", *options)
    return git.run(before.parent, "diff", *options, "--", str(before), str(after), ok=1, alone=True)


class Changes:
    def __init__(self, before: Path, after: Path) -> None:
        self.before, self.after = before, after

    @cached_property
    def files(self) -> dict[str, str | None]:
        """Each file of the first tree that changed, and its name in the second, if it is there."""
        listing = _diff(self.before, self.after, "--name-status", "-z", "--find-renames")
        words = iter(os.fsdecode(listing).split("\0")[:-1])
        files: dict[str, str | None] = {}
        for status in words:
            path = Path(next(words))
            if status != "A":
                old = path.relative_to(self.before).as_posix()
                files[old] = None if status == "D" else old
                if status.startswith("R"):
                    files[old] = Path(next(words)).relative_to(self.after).as_posix()
        return files

    def _hunks(
        self, old: str, new: str, ignored: str = "--ignore-cr-at-eol"
    ) -> list[tuple[range, range]]:
        text = _diff(self.before / old, self.after / new, "--unified=0", ignored)
        return [(_range(a, b), _range(c, d)) for a, b, c, d in _HUNK.findall(text)]

    def _places_in(self, path: str, imports: bool) -> list[FileLines]:
        old, renamed = _code_lines(self.before / path, imports), self.files[path]
        new = _code_lines(self.after / renamed, imports) if renamed else []
        hunks = self._hunks(path, renamed) if renamed else [(range(1, len(old) + 1), range(1, 1))]
        return [
            FileLines(path, _span(was, len(old)))
            for was, now in hunks
            if _code_in(old, was) != _code_in(new, now)
        ]

    def _is_product(self, path: str) -> bool:
        names = [path, *(f"{folder}/" for folder in PurePosixPath(path).parents[:-1])]
        is_left_out = any(why_left_out(name, self.before / name) for name in names)
        return not (is_left_out or _BESIDE_PRODUCT.search(path))

    def places(self) -> list[FileLines]:
        """The changed code of the first tree: no tests, docs, comments or version numbers.

        Imports count only if no other code changed, and settings files only if no code did.
        """
        files = [path for path in sorted(self.files) if self._is_product(path)]
        code = [path for path in files if taxonomy.language_of(path) or path.endswith(_TEMPLATES)]
        others = [path for path in files if path not in code and Path(path).suffix not in _PROSE]
        others = [path for path in others if b"\0" not in (self.before / path).read_bytes()]
        for paths, imports in ((code, False), (code, True), (others, True)):
            if found := [place for path in paths for place in self._places_in(path, imports)]:
                return found
        return []

    def _blocks(self, old: str, new: str) -> list[tuple[range, range]]:
        """Hunks as a reader sees them: indenting is no change, and a blank line ends none."""
        lines = lines_of(self.before / old)
        blocks: list[tuple[range, range]] = []
        for was, now in self._hunks(old, new, "--ignore-all-space"):
            if blocks and not "".join(lines[blocks[-1][0].stop - 1 : was.start - 1]).strip():
                earlier = blocks.pop()
                was, now = range(earlier[0].start, was.stop), range(earlier[1].start, now.stop)
            blocks.append((was, now))
        return blocks

    def carry(self, place: FileLines) -> FileLines | None:
        """The same place in the second tree; changed lines become what replaced them."""
        if place.path not in self.files:
            return place
        if (renamed := self.files[place.path]) is None:
            return None
        old_total = len(lines_of(self.before / place.path))
        total = len(lines_of(self.after / renamed))
        for was, now in self._hunks(place.path, renamed):
            if _span(was, old_total) == place.lines:
                if not was:  # the lines around a gap stay, with the new ones between them
                    now = range(max(now.start - 1, 1), now.stop + 1)
                return FileLines(renamed, _span(now, total))
        blocks = self._blocks(place.path, renamed)
        ends: list[int] = []
        for line in place.lines:
            within = [_span(now, total) for was, now in blocks if line in was]
            shift = sum(len(now) - len(was) for was, now in blocks if was.stop <= line)
            ends += within[0] if within else [line + shift]
        return FileLines(renamed, (min(*ends, total), min(max(ends), total)))
