"""What the two views of a gate on two runs share: `Comparison` and `FindingsComparison`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from benchlib.errors import listed
from benchlib.readers.series import SETUP
from benchlib.stats import words
from benchlib.stats.coverage import languages_of, side_by_side
from benchlib.stats.evidence import Attempts, Evidence
from benchlib.stats.gate import common_notes, gaps, spending
from benchlib.stats.outcome import FAILED, Judged, Reason
from benchlib.stats.rows import pair_up, take
from benchlib.workspace.options import Gate

SETTINGS = (*SETUP, "imported")


class TwoRuns(Judged, frozen=True):
    baseline: str
    candidate: str
    verdict: str
    p_value: float
    cases: int  # compared
    left_out: dict[str, str]  # each case that could not be compared, and why
    changed: dict[str, tuple[Any, Any]]  # the settings that differ
    cost: tuple[float, float]  # dollars for one attempt at a case
    seconds: tuple[float, float]
    unmapped: dict[str, int]  # each run's findings outside every case, if it has any
    samples: tuple[str, ...]  # the runs that are samples
    fail_on: tuple[str, ...]

    @property
    def gate(self) -> str:
        """`passed`, or the chief reason why not, in a word or two."""
        return min(map(self._word, self.outcome.reasons), key=_GATES.index, default="passed")

    @property
    def headline(self) -> str:
        """One word for the whole comparison: why the gate failed, or else the verdict."""
        return self.verdict if self.passed else self.gate

    def _word(self, reason: Reason) -> str:
        if reason.check == "floor":
            return "below a floor"
        if reason.answer == FAILED:
            in_slice = reason.check.startswith(("language ", "class "))
            return "slice regressed" if in_slice else "regressed"
        if reason.check in ("unmatched", "undefined", "failing"):
            return "incomplete"
        return reason.check if reason.check in _GATES else "not measured"


_GATES = (
    *("changed", "regressed", "incomplete", "slice regressed", "below a floor"),
    *("not measured", "untestable", "inconclusive"),
)


class Pair:
    """Two runs' evidence, and what each of them lacks."""

    def __init__(
        self,
        verdicts: pd.DataFrame,
        baseline: str,
        candidate: str,
        gate: Gate,
        stopped_on: str = "",
    ) -> None:
        self.verdicts, self.baseline, self.candidate, self.gate = (
            verdicts,
            baseline,
            candidate,
            gate,
        )
        least = gate.min_coverage or 0
        # With no coverage gate to notice them, attempts that were never made stay in as misses.
        self.attempts = Attempts(verdicts, missing_as_failed=not least)
        self.evidence = Evidence(self.attempts, [baseline], [candidate])
        self.sides = old, new = self.attempts.runs[baseline], self.attempts.runs[candidate]
        self.rows, self.left_out = pair_up(old, new, keep_missing=not least)
        # Both are held to the cases that the baseline planned in the candidate's languages.
        before, after = self.attempts.coverage[baseline], self.attempts.coverage[candidate]
        due = before.planned.intersection(
            old["case"][np.isin(old["language"], [*languages_of(new)])]
        )
        held = side_by_side([before], after, due, self.evidence.units, self.left_out)
        self.coverage = dict(zip((baseline, candidate), held, strict=True))
        self.missing = {run: x.missing for run, x in self.coverage.items() if not x.reaches(least)}
        self.gaps = list(gaps(self.evidence, held, (least, least)))
        self.stop_reasons = []
        if stopped_on:
            text = (
                f"A drop in {words.METRICS.get(stopped_on, stopped_on)} was clear before the end."
            )
            self.stop_reasons.append(Reason(stopped_on, FAILED, text))
        spoken = languages_of(old) & languages_of(new)
        self.languages_left_out = tuple(sorted(set(verdicts["language"].dropna()) - spoken))
        paired = [take(self.rows, self.rows["side"] == side) for side in (0, 1)]
        self.cost, self.seconds = spending(paired, "cost"), spending(paired, "seconds")
        self.unmapped = dict(Counter(verdicts["run"][verdicts["status"] == "unmapped"]))
        self.samples = tuple(
            run for run in self.coverage if self.attempts.runs[run]["sample"].any()
        )
        about = verdicts.drop_duplicates("run").set_index("run").loc[[baseline, candidate]]
        about = about[list(SETTINGS)].astype(object)
        settings = about.where(about.notna(), None).to_dict("list")
        self.changed = {name: (a, b) for name, (a, b) in settings.items() if a != b}

    def fields(self) -> dict[str, Any]:
        """Those of `TwoRuns` that do not depend on the view."""
        names = ("baseline", "candidate", "changed", "cost", "seconds", "unmapped", "samples")
        return {x: getattr(self, x) for x in names} | {"fail_on": tuple(self.gate.fail_on or ())}

    def notes(self) -> list[str]:
        return common_notes(self.evidence, self.cost, self.seconds)

    def caveats(self, left_out: dict[str, str]) -> Iterator[str]:
        """What was not compared, and what else differs between the runs."""
        kinds = defaultdict(list)
        for name, why in left_out.items():
            kinds[why].append(name)
        for why, names in kinds.items():
            yield f"Left out ({why}): {listed(names, 5)}."
        for run, total in self.unmapped.items():
            yield f"Not scored, as they map to no case: {words.plural(total, 'finding')} of {run}."
        for run in self.samples:
            yield f"{run} is a sample."
        parts = []
        for name, values in self.changed.items():
            old, new = ("unknown" if x is None else x for x in values)
            parts.append(f"{name.replace('_', ' ')} {old} to {new}")
        if parts:
            yield f"What differs: {'; '.join(parts)}."
