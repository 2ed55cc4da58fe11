"""What to call, and in what order: a task for each call, of all cases or of a seeded sample."""

import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from benchlib.model import Case, digest
from benchlib.record.prompts import Prompt
from benchlib.record.staging import StagedCase


class Task(Struct, frozen=True):
    """One call. Its cases are staged when its text or its folder is first asked for."""

    cases: tuple[StagedCase, ...]  # one for an agent, many for a scanner
    prompt: Prompt | None  # None for a scanner
    repeat: int = 1
    name: str = ""  # for a store that keeps a file for each task
    answer: str | None = None  # if it was answered elsewhere

    @property
    def listing(self) -> str:
        return "\n\n".join(each.listing() for each in self.cases)

    @property
    def text(self) -> str:
        """What the tool is asked."""
        if self.prompt is None:
            return ""
        source = self.listing if "{source}" in self.prompt.text else ""
        if self.cases and self.cases[0].base:
            return self.prompt.fill(source, self.cases[0].diff())
        return self.prompt.fill(source)

    @property
    def size(self) -> int | None:
        """About how long `text` is, with no staging. None if that says little, as for a folder."""
        added = self.cases[0].size
        return len(self.prompt.text) + added if self.prompt and added else None

    def is_twin_of(self, other: "Task") -> bool:
        """Whether the two show an agent the two sides of a pair."""
        if not (self.prompt and self.cases and other.cases):
            return False
        mine, theirs = self.cases[0].head.case, other.cases[0].head.case
        return bool(mine.pair) and mine.pair == theirs.pair and mine.id != theirs.id

    def write_files(self, folder: Path) -> None:
        """Put the staged files in `folder`, one case at a time."""
        folder.mkdir(parents=True, exist_ok=True)
        for each in self.cases:
            files = each.files
            for inner in {os.path.dirname(name) for name in files}:
                os.makedirs(folder / inner, exist_ok=True)
            for name, content in files.items():
                (folder / name).write_bytes(content)

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """A temporary folder of the staged files. It is this call's own, to change at will."""
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            work = Path(scratch).resolve() / "work"
            self.write_files(work)
            yield work

    def packed(self) -> "Task":
        """The task with all that it needs, so that it can run on any worker."""
        return replace(self, cases=tuple(each.packed() for each in self.cases))


def agent_tasks(cases: list[StagedCase], prompt: Prompt, repeats: int) -> list[Task]:
    """A call for each case. One repeat ends before the next begins."""
    return [Task((each,), prompt, repeat) for repeat in range(1, repeats + 1) for each in cases]


def scanner_tasks(cases: list[StagedCase], repeats: int, blind: bool) -> list[Task]:
    """A call for each repeat, with every case in a folder of its own."""
    together = tuple(each.within(_folder(each.case, blind)) for each in cases)
    return [Task(together, None, repeat) for repeat in range(1, repeats + 1)]


def _folder(case: str, blind: bool) -> str:
    """The digest keeps cases apart, and clear of the names that scanners skip."""
    return f"c{digest(case)}" + ("" if blind else re.sub(r"\W+", "-", f"-{case}")[:100])


def _kind(unit: list[Case]) -> tuple[str, str]:
    classes = (label.vuln_class for case in unit for label in case.labels)
    return min(case.language for case in unit), min(classes, default="")


def shuffled_units(cases: Sequence[Case], seed: int) -> Iterator[list[Case]]:
    """A stratified order, in which every beginning is a fair sample of the suite.

    Each next unit is of the language and class that are furthest behind their share.
    """
    units, kinds = defaultdict(list), defaultdict(list)
    for case in cases:
        units[case.unit_name].append(case)
    for name in sorted(units, key=lambda name: digest(seed, name)):
        kinds[_kind(units[name])].append(units[name])
    waiting = list(kinds.values())
    sizes = np.array([len(each) for each in waiting])
    # For the language and for the class, the number of each kind's value.
    facets = [np.unique(values, return_inverse=True)[1] for values in zip(*kinds, strict=True)]
    # Without jitter, every seed would begin with the same kinds.
    jitter = np.array([int(digest(seed, *kind), 16) % 1000 / 2000 for kind in kinds])
    taken = np.zeros(len(sizes), int)
    for turn in range(1, len(units) + 1):
        behind = sizes * turn / len(units) - taken
        need = jitter + behind + sum(np.bincount(facet, behind)[facet] for facet in facets)
        chosen = np.where(taken < sizes, need, -np.inf).argmax()
        yield waiting[chosen][taken[chosen]]
        taken[chosen] += 1


def draw(cases: Sequence[Case], size: int, seed: int) -> dict[str, bool]:
    """Each case, and whether it is in the sample. A larger sample holds every smaller one."""
    drawn = {case.id for unit in islice(shuffled_units(cases, seed), size) for case in unit}
    return {case.id: case.id in drawn for case in cases}
