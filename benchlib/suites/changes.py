"""What changed between two trees, and where a place of the first is in the second."""

import os
import re
import tempfile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from benchlib import taxonomy
from benchlib.files import decode
from benchlib.model import Span
from benchlib.suites import git
from benchlib.suites.edits import Edits, joined
from benchlib.suites.giveaways import why_left_out

_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.M)
# Templates, and languages that have no name in the taxonomy.
_OTHER_CODE = (
    *(".html", ".htm", ".jinja", ".jinja2", ".j2", ".ejs", ".erb", ".hbs", ".vue", ".jsp"),
    *(".svelte", ".pug", ".twig", ".coffee", ".scala", ".swift", ".ex", ".lua", ".pl", ".pm"),
    *(".dart", ".groovy", ".sol", ".erl", ".clj", ".m"),
)
# Blinding shows these to a tool, but a flaw is not looked for there.
_BESIDE_PRODUCT = re.compile(r"(^|/)(examples?|node_modules)/|\.d\.ts$", re.I)
_PROGRAM = re.compile(r"(^|/)(s?bin|exe|cgi-bin|scripts?)/[^./]+$")
_PROSE = (".md", ".rst", ".txt", ".adoc", ".map", ".lock", "")
_EXCERPT = 12  # lines shown of a place


class FileLines(NamedTuple):
    """A place in a tree: a range of lines in one file."""

    path: str
    lines: Span

    def __str__(self) -> str:
        first, last = self.lines
        return f"{self.path}:{first}" + (f"-{last}" if last > first else "")


def lines_of(file: Path) -> list[str]:
    """As git counts them: only LF ends one."""
    return decode(file.read_bytes()).removesuffix("\n").split("\n")


def is_code(path: str) -> bool:
    return bool(taxonomy.language_of(path) or path.endswith(_OTHER_CODE) or _PROGRAM.search(path))


def excerpt(folder: Path, place: FileLines) -> list[str]:
    """The place's code, with line numbers. Of a long one, the middle is left out."""
    first, last = place.lines
    lines = lines_of(folder / place.path)[first - 1 : last]
    shown = [f"{number:>5} | {line[:160].rstrip()}" for number, line in enumerate(lines, first)]
    if len(shown) > 2 * _EXCERPT + 1:
        shown[_EXCERPT:-_EXCERPT] = ["  ..."]
    return shown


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


def hunks_in(diff: bytes) -> list[tuple[range, range]]:
    """The old and the new lines of each hunk in one file's unified diff."""
    return [(_range(a, b), _range(c, d)) for a, b, c, d in _HUNK.findall(diff)]


def _hunks(old: Path, new: Path, ignored: str = "--ignore-cr-at-eol") -> list[tuple[range, range]]:
    return hunks_in(_diff(old, new, "--unified=0", ignored))


class Changes:
    def __init__(self, before: Path, after: Path) -> None:
        self.before, self.after = before, after
        # Each file of the first tree that changed, and its name in the second, if it is there.
        self.files: dict[str, str | None] = {}
        self.added: list[str] = []
        listing = _diff(before, after, "--name-status", "-z", "--find-renames")
        words = iter(os.fsdecode(listing).split("\0")[:-1])
        for status in words:
            path = Path(next(words))
            if status == "A":
                self.added.append(path.relative_to(after).as_posix())
                continue
            old = path.relative_to(before).as_posix()
            self.files[old] = None if status == "D" else old
            if status.startswith("R"):
                self.files[old] = Path(next(words)).relative_to(after).as_posix()

    def _ranked_places(self, path: str) -> list[tuple[int, Span]]:
        renamed = self.files[path]
        new = lines_of(self.after / renamed) if renamed else []
        edits = Edits(path, lines_of(self.before / path), new)
        with tempfile.TemporaryDirectory() as scratch:
            files = Path(scratch, "old"), Path(scratch, "new")
            for file, lines in zip(files, (edits.old, edits.new), strict=True):
                file.write_bytes("".join(f"{line.text}\n" for line in lines).encode())
            hunks = _hunks(*files)
        return list(edits.places(hunks))

    def _is_product(self, path: str) -> bool:
        names = [path, *(f"{folder}/" for folder in PurePosixPath(path).parents[:-1])]
        is_left_out = any(why_left_out(name, self.before / name) for name in names)
        return not (is_left_out or _BESIDE_PRODUCT.search(path))

    def places(self, is_one_fix: bool = True) -> list[FileLines]:
        """The changed code of the first tree: no tests, docs, layout, comments or type hints.

        Settings files count only if no code changed. Unless all of it `is_one_fix`, any change
        but an import may be the fix, and is kept.
        """
        files = [path for path in sorted(self.files) if self._is_product(path)]
        code = [path for path in files if is_code(path)]
        others = [path for path in files if path not in code and Path(path).suffix not in _PROSE]
        others = [path for path in others if b"\0" not in (self.before / path).read_bytes()]
        for paths in (code, others):
            found = {path: self._ranked_places(path) for path in paths}
            if ranks := [rank for own in found.values() for rank, _ in own]:
                best = max(min(ranks), 0 if is_one_fix else 1)
                kept = {path: [x for rank, x in found[path] if rank <= best] for path in paths}
                return [FileLines(path, span) for path in paths for span in joined(kept[path])]
        return []

    def new_lines(self) -> dict[str, list[Span]]:
        """The lines of each text file of the second tree that were added or changed."""
        earlier = {new: old for old, new in self.files.items() if new}
        found = {}
        for path in sorted([*earlier, *self.added]):
            lines = lines_of(self.after / path)
            if any("\0" in line for line in lines):
                continue
            if path not in earlier:
                found[path] = [(1, len(lines))]
            elif hunks := _hunks(self.before / earlier[path], self.after / path):
                found[path] = [_span(now, len(lines)) for _, now in hunks]
        return found

    def _blocks(self, old: str, new: str) -> list[tuple[range, range]]:
        """Hunks as a reader sees them: indenting is no change, and a blank line ends none."""
        lines = lines_of(self.before / old)
        blocks: list[tuple[range, range]] = []
        for was, now in _hunks(self.before / old, self.after / new, "--ignore-all-space"):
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
        for was, now in _hunks(self.before / place.path, self.after / renamed):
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
