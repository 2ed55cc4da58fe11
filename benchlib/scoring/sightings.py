"""Which lines of a case an attempt was shown.

A step's output is searched for the source's own lines, so no command has to be understood.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from benchlib.files import decode, read_exact, split_lines
from benchlib.model import Attempt, Case, Given, Run, Step
from benchlib.scoring import calls
from benchlib.suites import giveaways
from benchlib.suites.comments import blank_comments

_WIDTH = 400  # characters of a line that are looked at
_TELLING = 12  # a shorter line says nothing of which file it is from
_COMMENT = re.compile(r"/\*.*?(?:\*/|$)|(?:^|\s)(?:#|//).*")
_PATH_FIRST = re.compile(r"([^:]+?\.\w++|[^\s:]++(?=:\d))([:-])(?:(\d{1,9})\2)?(.*)")
_NUMBER_FIRST = re.compile(r"\s*+(?:L|[Ll]ine )?(\d{1,9})(?: *+[|│:→-]|(\t)| |$)(.*)")
_WORD = re.compile(r"[\w@+./\\~-]+")
_COLOUR = re.compile(r"\x1b\[[\d;]*+[mK]")
_RANGE = re.compile(r"Read lines (\d{1,9})-(\d{1,9}) ")
_NESTED_REPEAT = re.compile(r"[+*}]\)[+*{]")  # a pattern that may take for ever


def _key(line: str) -> str:
    """What is left of a line, however it is blinded, indented or cut short."""
    return "".join(_COMMENT.sub("", line[:_WIDTH]).split())[:80]


class Source:
    """The files that a run was given of a case, read on first use."""

    def __init__(self, root: Path, case: Case, blind: bool) -> None:
        self.root, self.case, self.blind = root, case, blind

    @cached_property
    def lines(self) -> dict[str, list[str]]:
        labelled, lines = self.case.labelled_files, {}
        for name, path, reason in giveaways.entries(self.root, self.case, self.blind):
            if not reason and "\0" not in (text := decode(read_exact(path))):
                # Blinding every file of a real project would take too long.
                if self.blind and (name in labelled or not self.case.is_real_project):
                    text = blank_comments(name, text)
                lines[name] = split_lines(text) or [""]
        return lines

    @cached_property
    def keys(self) -> dict[str, dict[int, str]]:
        """For each file, the key of each line by its number."""
        return {name: dict(enumerate(map(_key, own), 1)) for name, own in self.lines.items()}

    @cached_property
    def places(self) -> dict[str, dict[str, int]]:
        """For each key, its line in each file that has it; 0 where it stands more than once."""
        places: dict[str, dict[str, int]] = {}
        for name, keys in self.keys.items():
            for number, key in keys.items():
                if key:
                    owners = places.setdefault(key, {})
                    owners[name] = 0 if name in owners else number
        return places

    def code(self, name: str) -> set[int]:
        """The lines that are neither blank nor a comment."""
        return {number for number, key in self.keys.get(name, {}).items() if key}


class _Line(NamedTuple):
    """A line of a step's output."""

    key: str
    number: int | None = None  # as the output states it
    file: str | None = None  # likewise
    listed: bool = False  # numbered as `cat -n` does, and no search


def _texts(value: Any) -> Iterator[str]:
    waiting = [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, str):
            yield each
        elif isinstance(each, dict | list):
            waiting += reversed([*each, *each.values()] if isinstance(each, dict) else each)


class Sightings:
    """What one attempt saw. Each table holds line numbers by file."""

    def __init__(self, source: Source, run: Run, attempt: Attempt) -> None:
        self.source, self.steps = source, attempt.parsed.steps
        self.real_names = attempt.real_names or {}
        self.read: dict[str, set[int]] = defaultdict(set)
        self.hits: dict[str, set[int]] = defaultdict(set)  # shown by a search
        self.maybe: dict[str, set[int]] = defaultdict(set)
        self.unclear: set[str] = set()  # files of which it may have seen any line
        self.unplaced: dict[str | None, list[str]] = defaultdict(list)  # other output, by file
        self.loose: dict[str | None, set[str]] = defaultdict(set)  # its keys, if unnumbered
        self.by_step: list[dict[str, set[int]]] = []
        self.given = attempt.given or Given()
        self.unopened, in_prompt = set(self.given.unopened), self.given.in_prompt
        if in_prompt is None and run.view != "diff":
            in_prompt = run.view == "source"
        self.all_in_prompt, self.prompt_known = in_prompt is True, in_prompt is not None
        self.all_unclear = self.steps is None
        for name, spans in in_prompt.items() if isinstance(in_prompt, dict) else ():
            self.read[name] = {n for first, last in spans for n in range(first, last + 1)}
        for step in self.steps or ():
            self.by_step.append(defaultdict(set))
            if step.tool or step.output or step.cut:
                self._add(step)
        if any(self.unopened.intersection(shown) for shown in self.by_step):
            self.unopened = set()  # its reading moves no times, as through a cache

    @property
    def share_read(self) -> float | None:
        """Of the lines of code, search hits aside. None if the steps do not tell."""
        if self.all_in_prompt:
            return 1.0
        if self.steps is None or not self.source.lines:
            return None
        code = {name: self.source.code(name) for name in self.source.lines}
        read = sum(len(code[name] & self.read.get(name, set())) for name in code)
        return read / max(sum(map(len, code.values())), 1)

    def is_in_doubt(self, name: str, numbers: set[int]) -> bool:
        """Whether it may have seen some of these lines, beyond what is known."""
        if not self.prompt_known:
            return True
        if name in self.unopened:
            return False
        if self.all_unclear or name in self.unclear or name not in self.source.lines:
            return True
        other = "\n".join(self.unplaced[name] + self.unplaced[None])
        keys = {self.source.keys[name].get(number, "") for number in numbers} - {""}
        quoted = any(len(key) >= _TELLING and key in other for key in keys)
        whole, pieces = "\n".join(keys), self.loose[name] | self.loose[None]
        in_part = any(len(piece) >= _TELLING and piece in whole for piece in pieces)
        return quoted or in_part or bool(keys & self.loose[name] or numbers & self.maybe[name])

    def file_named(self, path: str) -> str | None:
        """The case's file that a path ends in."""
        path = path.strip().replace("\\", "/").rstrip(".")[-_WIDTH:]
        while path:
            if (name := self.real_names.get(path, path)) in self.source.lines:
                return name
            path = path.partition("/")[2]
        return None

    def files_in(self, text: str) -> list[str]:
        texts = list(_texts(calls.decoded(text)))
        words = texts + [word for each in texts for word in _WORD.findall(each)]
        return list(dict.fromkeys(filter(None, map(self.file_named, words))))

    def _mark(self, table: dict[str, set[int]], name: str, number: int) -> None:
        table[name].add(number)
        self.by_step[-1][name].add(number)

    def _add(self, step: Step) -> None:
        named, kinds = self.files_in(step.input), calls.kinds_of(step)
        if step.summary and (step.failed or self._replay(step, kinds, named)):
            return
        self._place(step.output, named, kinds)
        if kinds == {"list"}:
            return
        is_lacking = step.cut or step.summary
        if "delegate" in kinds or (is_lacking and (kinds != {"read"} or not named)):
            self.all_unclear = True
        elif is_lacking:
            self.unclear.update(named)
        elif kinds != {"search"} and not step.failed:  # it got something that we cannot place
            self.unclear.update(name for name in named if name not in self.by_step[-1])

    def _parse(self, text: str) -> _Line:
        if (found := _PATH_FIRST.match(text)) and (name := self.file_named(found[1])):
            return _Line(_key(found[4]), int(found[3]) if found[3] else None, name)
        if (key := _key(text)) not in self.source.places and (found := _NUMBER_FIRST.match(text)):
            return _Line(_key(found[3]), int(found[1]), listed=bool(found[2]))
        return _Line(key)

    def _anchor(self, line: _Line, likely: list[str]) -> tuple[str, int] | None:
        """The file and line that this one must be."""
        owners = self.source.places.get(line.key, {})
        if not line.file and len(owners) == 1 and len(line.key) >= _TELLING:
            likely = list(owners)
        fits = [name for name in ([line.file] if line.file else likely) if name in owners]
        if line.number:
            fits = [name for name in fits if self.source.keys[name].get(line.number) == line.key]
        if len(fits) == 1 and (number := line.number or owners[fits[0]]):
            return fits[0], number
        return None

    def _place(self, output: str, named: list[str], kinds: set[str]) -> None:
        """Lines that can be only one line are anchors; the others follow from their neighbours."""
        value = calls.decoded(output)
        is_own = self.source.places.keys() & map(_key, output.split("\n", 3)[:3])  # a JSON file
        texts = ("\n".join(_texts(value)) if not is_own else output).split("\n")
        lines = [self._parse(_COLOUR.sub("", text)[:_WIDTH].rstrip("\r")) for text in texts]
        placed: dict[int, tuple[str, int]] = {}
        contexts, likely = [], named[:20]
        for i, line in enumerate(lines):
            if anchor := self._anchor(line, likely):
                placed[i] = anchor
                likely = likely if anchor[0] in likely else [anchor[0]]
            elif not line.number and line.key not in self.source.places:  # a heading, perhaps
                likely = self.files_in(texts[i][:_WIDTH])[:1] or likely
            contexts.append([line.file] if line.file else likely)
        for order, step in ((range(len(lines)), 1), (reversed(range(len(lines))), -1)):
            for i in order:
                if i not in placed and i - step in placed:
                    name, number = placed[i - step][0], placed[i - step][1] + step
                    key, line = self.source.keys[name].get(number), lines[i]
                    # Blinding may have changed or emptied it. A search may have skipped lines.
                    alike = kinds != {"search"} and line.key in (key, "") and not line.number
                    is_next = line.number == number or alike
                    if key is not None and line.file in (None, name) and is_next:
                        placed[i] = name, number
        for i, line in enumerate(lines):
            if i in placed:
                is_searchlike = line.file or (line.number and not line.listed)
                is_hit = kinds == {"search"} or ("search" in kinds and is_searchlike)
                self._mark(self.hits if is_hit else self.read, *placed[i])
            elif line.key:
                whose: list[Any] = contexts[i] or [None]
                for name in whose:
                    self.loose[name].add("" if line.number else line.key)
                    self.unplaced[name].append("".join(texts[i].split()))
                if line.file and line.number:  # a piece of that line, as from `grep -o`
                    self.maybe[line.file].add(line.number)
        # Lines that just fill a gap may be the source's, escaped or redacted.
        for (i, (name, first)), (j, end) in pairwise(sorted(placed.items())):
            if end == (name, first + j - i):
                self.maybe[name].update(range(first + 1, end[1]))

    def _replay(self, step: Step, kinds: set[str], named: list[str]) -> bool:
        """Do again what gemini did, since it does not print what it got. False if we cannot."""
        given = calls.decoded(step.input)
        if not isinstance(given, dict):
            return False
        if "search" in kinds:
            return self._search_again(given)
        if step.tool != "read_file":
            return False
        stated = _RANGE.match(step.output)
        if not stated and given.keys() & {"offset", "limit"}:
            return False
        ends = stated.groups() if stated else (given.get("start_line"), given.get("end_line"))
        with suppress(TypeError, ValueError, OverflowError):
            for name in named[:1]:
                size = len(self.source.lines[name])
                for number in range(max(int(ends[0] or 1), 1), min(int(ends[1] or size), size) + 1):
                    self._mark(self.read, name, number)
            return True
        return False

    def _search_again(self, given: dict[str, Any]) -> bool:
        """gemini ignores letter case, stops at 100 hits, and shows 50 lines around a rare one."""
        pattern = str(given.get("pattern", ""))
        try:
            search = re.compile(pattern, re.I).search
        except (re.error, RecursionError, OverflowError):
            return False
        if _NESTED_REPEAT.search(pattern) or "[:" in pattern:
            return False
        found = [
            (name, number)
            for name, lines in self.source.lines.items()
            if calls.is_searched(name, given)
            for number, line in enumerate(lines, 1)
            if search(line[:_WIDTH])
        ]
        is_plain = given.keys() <= {"pattern", "dir_path", "include_pattern"}
        for name, number in [] if given.get("names_only") else found:
            if is_plain and len(found) <= 100:
                self._mark(self.hits, name, number)
            around = 50 if len(found) <= 3 or not is_plain else 0
            self.maybe[name].update(range(number - around, number + around + 1))
        return True
