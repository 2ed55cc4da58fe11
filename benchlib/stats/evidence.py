"""What two groups of attempts can be compared on. Every gate builds this, and nothing else."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchlib import taxonomy
from benchlib.scoring.decided import POOL_FOUND, POOL_MISSED
from benchlib.scoring.metrics import COUNTS, Array
from benchlib.stats.coverage import coverage_of
from benchlib.stats.rows import (
    Codes,
    Mask,
    Rows,
    answered,
    as_rows,
    changed,
    codes,
    firsts,
    outcomes,
    refuse_doubles,
    split_runs,
    take,
    versions_of,
)
from benchlib.stats.significance import mean_of

_EFFORT = ["attempts", "completed", "first_try", "cost", "seconds"]


def without_labels(verdicts: pd.DataFrame, findings: pd.DataFrame) -> pd.DataFrame:
    """The verdicts as they would be if the suite had no labels: every issue is unjudged."""
    keys = ["run", "case", "repeat"]
    attempts = verdicts.copy()
    attempts[_EFFORT] = verdicts.groupby(keys)[_EFFORT].transform("sum", min_count=1)
    attempts = attempts.dropna(subset="case").drop_duplicates(keys)
    # What a scan found before it broke off says nothing about the issues that it lacks.
    whole = (attempts["status"] == "ok") | attempts["unread"].astype(bool)
    counted = ~findings["reason"].isin(("quality only", "low confidence"))
    told = findings[counted].dropna(subset="issue").rename(columns={"title": "finding"})
    about = ["issue", "path", "line", "cwe", "finding"]
    told = told.drop_duplicates([*keys, "issue"])[keys + about].merge(attempts[whole][keys])
    places = verdicts[verdicts["change"].isin(("new", "untouched"))].sort_values("change")
    places = places.drop_duplicates([*keys, "path", "line"])[[*keys, "path", "line", "change"]]
    told = told.merge(places, "left")
    table = attempts.assign(whole=whole).drop(columns=[*about, "change"]).merge(told, "left")
    table[_EFFORT] = table[_EFFORT].div(table.groupby(keys)["run"].transform("size"), axis=0)
    reason = np.select([table["issue"].notna(), table.pop("whole")], ["unjudged", "no finding"], "")
    classes = {cwe: taxonomy.class_of(cwe) for cwe in table["cwe"].dropna().unique()}
    table = table.assign(
        reason=np.where(reason == "", "tool error", reason),
        vuln_class=table["cwe"].map(classes),
        **dict.fromkeys(("label", "vulnerable", "outcome", "decision", "judge"), None),
        **dict.fromkeys((*COUNTS, "unjudged", "confirmed", "ignored", "extra", "label_digest"), 0),
    )
    unmapped = verdicts[verdicts["case"].isna()]
    return pd.concat([table, unmapped], ignore_index=True) if len(unmapped) else table


class Attempts:
    """All attempts of some runs, as arrays with a column for each run and repeat.

    Their rows are cases, flaws or cells. A cell is one class of flaw in one case.
    """

    def __init__(self, verdicts: pd.DataFrame, missing_as_failed: bool = False) -> None:
        refuse_doubles(verdicts)
        rows = as_rows(verdicts)
        self.runs = split_runs(rows)
        self.coverage = {run: coverage_of(own) for run, own in self.runs.items()}
        rows = take(rows, (rows["attempts"] > 0) & (missing_as_failed | ~rows["missing"]))
        self._column = codes(rows["run"], rows["repeat"])
        owners = rows["run"][firsts(self._column)]
        self._width = len(owners)
        self.columns = {run: np.flatnonzero(owners == run) for run in self.runs}
        case, self.cases = pd.factorize(rows["case"])
        self.units = codes(rows["unit"][firsts(case)])
        cell = codes(case, rows["vuln_class"])
        self.case_of = case[firsts(cell)]
        self.first_cells = firsts(self.case_of)
        self.groups = {
            "language": pd.factorize(rows["language"][firsts(cell)], sort=True),
            "class": pd.factorize(rows["vuln_class"][firsts(cell)], sort=True),
        }
        # Each language and class, with its cells. A slice that holds all of them is none.
        self.slices = {
            f"{kind} {name}": numbers == number
            for kind, (numbers, names) in self.groups.items()
            for number, name in enumerate(names if len(names) > 1 else ())
        }
        self.is_pull_request = np.bincount(case, pd.notna(rows["change"])) > 0
        self.by_class = "mean" in rows["overall"][:1]
        self._add_endings(rows, case)
        self._add_counts(rows, cell)
        self._add_flaws(rows, cell)
        self._add_issues(rows, cell)

    def _sum(self, items: Codes, values: NDArray[Any], which: Mask | slice = slice(None)) -> Array:
        """Items x attempts. `items` has a number for each of the chosen rows."""
        size = items.max(initial=-1) + 1
        # Column by column in memory, as each `Evidence` takes a few whole columns.
        places = self._column[which] * size + items
        sums = np.bincount(places, values[which], size * self._width)
        return sums.astype(float, copy=False).reshape(self._width, size).T

    def _add_endings(self, rows: Rows, case: Codes) -> None:
        """For each case: whether an attempt was made, how it ended, and on what source."""
        self.made = self._sum(case, rows["attempts"]) > 0
        self.answered = self._sum(case, answered(rows)) > 0
        self.unread: dict[int, dict[int, tuple[str, ...]]] = defaultdict(dict)
        for row in np.flatnonzero(rows["unread"].astype(bool)):
            self.unread[self._column[row]][case[row]] = rows["unread"][row]
        # With no label to lose, a file that was not read is held against the baseline's instead.
        self.labelled = np.bincount(case, pd.notna(rows["label"])) > 0
        went_on = ~self.labelled[:, None] & self.answered
        went_on &= self._sum(case, rows["status"] == "partial") > 0
        self.completed, self.first_try = (
            np.where(went_on, 1, self._sum(case, rows[name]).round(9))
            for name in ("completed", "first_try")
        )
        self.versions = np.full((2, *self.made.shape), -1)
        self.versions[:, case, self._column] = versions_of(rows)

    def _add_counts(self, rows: Rows, cell: Codes) -> None:
        self.counts = {name: self._sum(cell, hit) for name, hit in outcomes(rows).items()}
        # A pull request answers for the lines that it changes, and not for the code around them.
        own = rows["change"] != "untouched"
        unjudged = (rows["reason"] == "unjudged") + rows["extra"]
        self.counts["unjudged"] = self._sum(cell, unjudged * own)
        self.counts["untouched"] = self._sum(cell, unjudged * ~own)
        self.counts["noise"] = self._sum(cell, (unjudged + (rows["outcome"] == "fp")) * own)
        self.counts["new"] = self._sum(cell, (rows["change"] == "new") & (rows["outcome"] != "tp"))
        # Findings on none of the suite's own labels, whatever triage made of them.
        decided = np.isin(rows["reason"], ("confirmed", "judged false", "ignored"))
        self.counts["stray"] = self.counts["unjudged"] + self._sum(cell, decided & own)
        self.counts["pool missed"] = self._sum(cell, rows["reason"] == POOL_MISSED)
        self.counted = {name for name, counts in self.counts.items() if counts.any()}

    def _add_flaws(self, rows: Rows, cell: Codes) -> None:
        """The known flaws: those with a label, and those that triage confirmed."""
        triaged = (rows["reason"] == POOL_FOUND) | (rows["reason"] == POOL_MISSED)
        known = rows["vulnerable"] | triaged
        own = take(rows, known)
        flaw = codes(own["case"], own["label"], own["decision"])
        found = (rows["outcome"] == "tp") | (rows["reason"] == POOL_FOUND)
        self.flaws_found = (self._sum(flaw, found, known) > 0).astype(float)
        first = firsts(flaw)
        self.flaw_cells, self.flaw_triaged = cell[known][first], triaged[known][first]
        told = take(rows, rows["reason"] == "confirmed")
        places = zip(told["decision"], told["path"], told["line"], strict=True)
        place = {decision: f"{path}:{line:.0f}" for decision, path, line in places}
        names = np.where(pd.isna(own["label"]), own["decision"], own["label"])[first]
        self.flaw_names = np.array([place.get(name, name) for name in names], object)

    def _add_issues(self, rows: Rows, cell: Codes) -> None:
        """The unjudged issues of each attempt. Most come up once, so a table would be too large."""
        told = np.flatnonzero(pd.notna(rows["issue"]))
        issue, self.issue_ids = pd.factorize(rows["issue"][told])
        first = told[firsts(issue)]
        self.issue_cells, self.issue_paths = cell[first], rows["path"][first]
        order = np.argsort(self._column[told], kind="stable")
        ends = np.bincount(self._column[told], minlength=self._width).cumsum()
        self.issues = np.split(issue[order], ends[:-1])


class Finds(NamedTuple):
    """Flaws or issues, and who found them."""

    found: Array  # items x attempts: 1, 0, or NaN where the attempt cannot tell
    cells: Codes
    names: NDArray[Any]

    def among(self, items: Mask) -> "Finds":
        return Finds(self.found[items], self.cells[items], self.names[items])


class Evidence:
    """A baseline's attempts beside a candidate's, on the cases that both hold unchanged.

    Arrays have a column for each attempt, and `new` marks the candidate's. With no baseline, it is
    the candidate's attempts alone.
    """

    def __init__(self, attempts: Attempts, baseline: Sequence[str], candidate: Sequence[str]):
        self.attempts, self.baseline, self.candidate = attempts, baseline, candidate
        columns = [attempts.columns[run] for run in (*baseline, *candidate)]
        self._columns = np.concatenate(columns)
        self.run_of = np.repeat(np.arange(len(columns)), [len(own) for own in columns])
        self.new = self.run_of >= len(baseline)
        self._old = int(np.count_nonzero(~self.new))
        versions = attempts.versions[:, :, self._columns]
        latest = attempts.versions[:, :, columns[-1]].max(2, initial=-1, keepdims=True)
        made = attempts.made[:, self._columns] & ~changed(versions, latest).any(0)
        self.shared = np.asarray(made[:, self.new].any(1))
        if baseline:
            self.shared &= made[:, ~self.new].any(1)
        self.made = made & self.shared[:, None]
        self.answered = self.made & attempts.answered[:, self._columns]
        self.has_failures = bool((self.answered != self.made).any())
        self._all_answered = bool(self.answered.all())
        self.units = int(np.count_nonzero(np.bincount(attempts.units[self.shared])))

    def ended(self, how: str) -> Array:
        """Cases x attempts: how much of each was `completed`, or so at the `first_try`."""
        return np.where(self.made, getattr(self.attempts, how)[:, self._columns], np.nan)

    def count(self, *names: str) -> Array:
        """Cells x attempts: the sum of these counts. A failed attempt misses its flaws."""
        return sum((self.attempts.counts[name][:, self._columns] for name in names), self._blank)

    @cached_property
    def _blank(self) -> Array:
        """Cells x attempts: 0, or NaN where no attempt was made."""
        return np.asfortranarray(np.where(self.made[self.attempts.case_of], 0.0, np.nan))

    def where_answered(self, values: Array, cells: Codes | slice = slice(None)) -> Array:
        """Without the failed attempts."""
        if self._all_answered:
            return values
        return np.where(self.answered[self.attempts.case_of[cells]], values, np.nan)

    def as_scored(self, values: Array, cells: Codes | slice = slice(None)) -> Array:
        """Without the failed repeats of a case that the same run did answer, as in a score."""
        if self._all_answered:
            return values
        return np.where(self._scored[self.attempts.case_of[cells]], values, np.nan)

    @cached_property
    def _scored(self) -> Mask:
        same_run = self.run_of[:, None] == self.run_of
        return np.asarray(self.answered | (self.answered.astype(float) @ same_run == 0))

    def sides(self, values: Array) -> tuple[Array, Array]:
        """Each item's mean in the baseline and in the candidate; 0 unless both have one."""
        before, after = mean_of(values[:, : self._old]), mean_of(values[:, self._old :])
        both = np.isfinite(before + after)
        return np.where(both, before, 0), np.where(both, after, 0)

    def totals(self, values: Array) -> tuple[float, float]:
        """The same, added up: what one pass over the cases gives."""
        before, after = self.sides(values)
        return float(before.sum()), float(after.sum())

    def shares(self, by_case: Array) -> tuple[float, float]:
        """Each side's mean over the cases."""
        before, after = np.array(self.totals(by_case)) / (self.shared.sum() or np.nan)
        return float(before), float(after)

    @cached_property
    def findings(self) -> tuple[float, float]:
        """How many findings one pass of each side gives."""
        reported = self.count("tp", "fp", "confirmed", "unjudged")
        return self.totals(self.where_answered(reported))

    @cached_property
    def flaws(self) -> Finds:
        """The known flaws. A failed attempt misses them."""
        own = self.attempts
        made = self.made[own.case_of[own.flaw_cells]]
        found = np.where(made, own.flaws_found[:, self._columns], np.nan)
        return Finds(found, own.flaw_cells, own.flaw_names)

    @cached_property
    def issues(self) -> Finds:
        """The known flaws, and then the unjudged issues. A failed attempt says nothing of them."""
        own = self.attempts
        told = [own.issues[column] for column in self._columns]
        issues, rows = np.unique(np.concatenate([np.zeros(0, np.intp), *told]), return_inverse=True)
        found = np.zeros((len(issues), len(told)))
        found[rows, np.repeat(np.arange(len(told)), [len(x) for x in told])] = 1
        cells = own.issue_cells[issues]
        for (case, file), attempts in self.unread.items():
            # Where every attempt stumbles over a file, what they did find in it can be compared.
            if len(attempts) < self.answered[case].sum():
                inside = (own.case_of[cells] == case) & (own.issue_paths[issues] == file)
                found[np.ix_(inside, attempts)] = np.nan
        cells = np.concatenate([self.flaws.cells, cells])
        found = self.where_answered(np.vstack([self.flaws.found, found]), cells)
        return Finds(found, cells, np.concatenate([self.flaws.names, own.issue_ids[issues]]))

    @cached_property
    def unread(self) -> dict[tuple[int, str], list[int]]:
        """The attempts that went on past each case's file without reading it."""
        attempts = defaultdict(list)
        for number, column in enumerate(self._columns):
            for case, files in self.attempts.unread.get(column, {}).items():
                for file in files if self.answered[case, number] else ():
                    attempts[case, file].append(number)
        return attempts

    @cached_property
    def open_issues(self) -> Finds:
        """The issues that stand for flaws: those of unlabelled cases, until ten are confirmed."""
        own, flaws = self.attempts, self.flaws
        by_issues = ~own.labelled if not own.flaw_triaged.all() else np.ones_like(own.labelled)
        confirmed = self.totals(flaws.found[by_issues[own.case_of[flaws.cells]]])[0]
        if confirmed >= 10 or not (len(own.issue_ids) and by_issues.any()):
            return flaws.among(np.zeros(len(flaws.cells), bool))
        cases = own.case_of[self.issues.cells]
        # In an ordinary pull request they are noise, so fewer is no loss. But a suite of nothing
        # else has only them to tell a quieter tool from one that went blind.
        if not (own.flaw_triaged.all() and own.is_pull_request[cases].all()):
            by_issues = by_issues & ~own.is_pull_request
        return self.issues.among(by_issues[cases])

    @property
    def goes_by_issues(self) -> bool:
        """Whether they are all that there is to go by, as no flaw has a label."""
        return bool(self.attempts.flaw_triaged.all() and len(self.open_issues.cells))

    @cached_property
    def deterministic(self) -> bool:
        """Whether the baseline is a scanner that always said the same."""
        if not all(self.attempts.runs[run]["deterministic"].all() for run in self.baseline):
            return False
        return bool(np.isin(self.sides(self.issues.found)[0], (0, 1)).all())
