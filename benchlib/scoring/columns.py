"""Judged attempts as typed columns. docs/reference.md says what each column means."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd

from benchlib import taxonomy
from benchlib.model import Case, Span
from benchlib.scoring.matching import NEAR, Verdict, distance
from benchlib.scoring.metrics import COUNTS
from benchlib.scoring.verdicts import WAITING, Judge, Judged, judged_by

TEXT = pd.StringDtype(na_value=np.nan)
# Every other column holds text.
_DTYPES = {
    **dict.fromkeys(("index", "number", "repeat"), "int64"),
    **dict.fromkeys(("line", "label_digest", "cwe", "audit"), "Int64"),
    **dict.fromkeys(("weight", "attempts", "completed", "first_try", "seconds", "cost"), "float64"),
    **dict.fromkeys(("missing", "imported", "partial", "security", "accepted"), "bool"),
    **dict.fromkeys(("sample", "stopped_early", "deterministic"), "bool"),
    **dict.fromkeys(("vulnerable", "project", "blind"), "boolean"),
    **dict.fromkeys(("tags", "unread"), "object"),
    **dict.fromkeys(("extra", "confidence_score"), "float64"),
}
# An attempt is spread over its rows, so that any group of rows can simply be summed.
_SPREAD = ("attempts", "completed", "first_try", "seconds", "cost", "extra")


def column(name: str, values: Iterable[object]) -> Any:
    """The values as an array of the column's dtype."""
    objects = np.fromiter(values, object)
    return pd.Series(objects, dtype=object, copy=False).astype(_DTYPES.get(name, TEXT)).array


def case_columns(cases: Sequence[Case], index: Any) -> dict[str, Any]:
    """What the ground truth says about the case of each row; -1 stands for no case."""
    columns: dict[str, list[Any]] = {
        "case": [case.id for case in cases],
        "unit": [case.unit_name for case in cases],
        "project": [case.project for case in cases],
        "pair": [case.pair for case in cases],
        "language": [case.language for case in cases],
        "tags": [case.tags for case in cases],
        "tier": [case.tier for case in cases],
        "difficulty": [case.difficulty for case in cases],
        "provenance": [case.provenance for case in cases],
        "proof": ["proven" if case.proven else "not proven" for case in cases],
        "label_digest": [crc32(case.scored_labels()) for case in cases],
    }
    return {name: column(name, [*values, None])[index] for name, values in columns.items()}


def _in_change(
    changed: dict[str, tuple[Span, ...]], verdict: Verdict, unread: tuple[str, ...]
) -> str:
    """For a pull request, whether a row's finding is `new` or in `untouched` code.

    Other rows are `none`, or `unread` if the tool could not read a changed file.
    """
    finding = verdict.finding
    if not finding or not (verdict.outcome in ("tp", "fp") or verdict.reason in WAITING):
        return "none" if changed.keys().isdisjoint(unread) else "unread"
    for spot in finding.at_each_place():
        # What names no file, or no line of a changed one, is not known to be about older code.
        if not spot.path:
            return "new"
        lines = changed.get(spot.path)
        if lines and (not spot.line or distance(spot.line, lines, spot.end_line) <= NEAR):
            return "new"
    return "untouched" if changed.keys().isdisjoint(unread) else "unread"


def _values(attempts: list[Judged], judge: Judge) -> dict[str, Iterable[object]]:
    """The columns of one run's verdicts, as plain values."""
    owners = [each for each in attempts for _ in each.verdicts]
    verdicts = [verdict for each in attempts for verdict in each.verdicts]
    cases = [judge.suite.cases[x.number] if x.number >= 0 else None for x in owners]
    labels, findings = [x.label for x in verdicts], [x.finding for x in verdicts]
    # The column `label` is for the suite's own, on which recall and its kin rest.
    own = [x if x and not x.decision else None for x in labels]
    predictions = [x.label.prediction if x.label and x.outcome else None for x in verdicts]

    def of_attempt(*names: str) -> dict[str, Iterable[object]]:
        return {name: map(attrgetter(name), owners) for name in names}

    return {
        **of_attempt("number", "weight", "repeat"),
        "label": [x and x.id for x in own],
        "vulnerable": [x and x.vulnerable for x in own],
        "vuln_class": [
            label.vuln_class if label else case and judge.class_of(verdict, case)
            for label, verdict, case in zip(own, verdicts, cases, strict=True)
        ],
        "outcome": [x.outcome for x in verdicts],
        "reason": [x.reason for x in verdicts],
        **of_attempt("status", "attempts", "completed", "first_try", "missing"),
        "finding": [x and x.title for x in findings],
        "rule_id": [x and (x.rule_id or taxonomy.cwe_names(x.cwes)) for x in findings],
        "path": [x and x.path for x in findings],
        "line": [x and x.line for x in findings],
        "cwe": [x.cwes[0] if x and x.cwes else None for x in findings],
        **of_attempt("seconds", "cost", "extra", "unread"),
        "decision": [x.id if x and x.decision else None for x in labels],
        "judge": [x and judged_by(x) for x in labels],
        "prediction": [x and x.id for x in predictions],
        "predicted": [x and x.said for x in predictions],
        "audit": [x and x.audit for x in predictions],
        "audited": [x and x.truth for x in predictions],
        "change": [
            _in_change(dict(case.changed), verdict, owner.unread)
            if case and case.changed is not None
            else None
            for case, verdict, owner in zip(cases, verdicts, owners, strict=True)
        ],
    }


class Columns:
    """Takes one run at a time, so that a long series is never held as objects and as columns."""

    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        self.lengths: list[int] = []  # each run's rows
        self._spans: list[int] = []  # each attempt's
        self._values: dict[str, list[object]] = defaultdict(list)

    def add(self, attempts: list[Judged]) -> None:
        spans = [len(each.verdicts) for each in attempts]
        self._spans += spans
        self.lengths.append(sum(spans))
        for name, values in _values(attempts, self.judge).items():
            self._values[name] += values

    def typed(self) -> dict[str, Any]:
        """This uses up what was added."""
        columns = {name: column(name, self._values.pop(name)) for name in [*self._values]}
        share = np.repeat(1 / np.array(self._spans), self._spans)
        for name in _SPREAD:
            columns[name] = np.asarray(columns[name]) * share
        return columns


def count_columns(columns: dict[str, Any], weight: Any) -> dict[str, Any]:
    outcome, reason = np.asarray(columns["outcome"]), np.asarray(columns["reason"])
    counts = {count: weight * (outcome == count) for count in COUNTS}
    return counts | {x: weight * (reason == x) for x in ("unjudged", "confirmed", "ignored")}
