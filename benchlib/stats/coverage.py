"""How many of the cases that a run should hold are really there."""

from collections.abc import Iterable, Mapping, Sequence
from math import nan
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchlib.scoring.verdicts import FEWEST_SAMPLED
from benchlib.stats.rows import Mask, Rows

MIN_COVERAGE = 0.9


class Coverage(NamedTuple):
    """The cases that a run holds, and why each of the others that it should hold is missing."""

    held: frozenset[str]
    missing: dict[str, str]
    undrawn: frozenset[str] = frozenset()  # neither held nor due: a sample stands for them
    stopped: bool = False  # it stopped early, so no share is enough
    planned: frozenset[str] = frozenset()  # the cases that it set out to review

    @property
    def due(self) -> int:
        return len(self.held) + len(self.missing)

    @property
    def share(self) -> float:
        return len(self.held) / self.due if self.due else nan

    def reaches(self, share: float) -> bool:
        return not self.stopped and (not share or self.share >= share - 1e-9)

    def among(self, cases: Iterable[str]) -> "Coverage":
        """The same run, held to these cases and no others."""
        due = set(cases) - self.undrawn
        missing = {x: self.missing.get(x, "not recorded") for x in sorted(due - self.held)}
        return self._replace(held=self.held & due, missing=missing)

    def alone(self) -> "Coverage":
        """The same run, as a sample that is too small to stand for other cases."""
        missing = self.missing | dict.fromkeys(self.undrawn, _WHY["not_sampled"])
        return self._replace(missing=missing, undrawn=frozenset())


_WHY = {
    "stale": "stale",
    "not_attempted": "never attempted",
    "out_of_scope": "not recorded",
    "not_sampled": f"outside a sample with under {FEWEST_SAMPLED} units here",
}


def holding(rows: Rows) -> Mask:
    """One attempt is enough to hold a case, also a failed one: that is the tool's own result."""
    return np.asarray((rows["attempts"] > 0) & ~rows["missing"])


def covering(rows: Rows) -> Mask:
    """Rows that show a run to cover their language, however few of its cases it holds."""
    return np.asarray((rows["attempts"] > 0) | rows["missing"] | (rows["status"] == "not_sampled"))


def coverage_of(rows: Rows) -> Coverage:
    absent = rows["missing"]
    held = frozenset(rows["case"][holding(rows)])
    statuses = zip(rows["case"][absent], rows["status"][absent], strict=True)
    missing = {case: _WHY[status] for case, status in statuses if case not in held}
    undrawn = frozenset(rows["case"][(rows["status"] == "not_sampled") & ~absent])
    planned = frozenset(rows["case"][pd.notna(rows["case"]) & (rows["status"] != "out_of_scope")])
    return Coverage(held, missing, undrawn, bool(rows["stopped_early"].any()), planned)


def languages_of(rows: Rows) -> set[str]:
    return set(rows["language"][covering(rows)])


def side_by_side(
    baseline: Sequence[Coverage],
    candidate: Coverage,
    due: frozenset[str],
    shared_units: int,
    changed: Mapping[str, str],
) -> tuple[Coverage, Coverage]:
    """The baseline's runs together, and the candidate, both held to the cases that are due.

    `changed` says why a case that both hold cannot be compared.
    """
    before = Coverage(
        frozenset().union(*(run.held for run in baseline)),
        baseline[-1].missing,
        frozenset.intersection(*(run.undrawn for run in baseline)),
        any(run.stopped for run in baseline),
    )
    after = candidate
    if shared_units < FEWEST_SAMPLED:  # two samples may each be large, and hardly overlap
        before, after = before.alone(), after.alone()
    before, after = before.among(due), after.among(due - before.undrawn)
    lost = {case: changed[case] for case in sorted(before.held & after.held) if case in changed}
    return before, after._replace(held=after.held.difference(lost), missing=after.missing | lost)
