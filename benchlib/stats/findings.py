"""Did a tool's findings change? The gate for two runs, where there are no labels."""

from collections import Counter
from collections.abc import Iterable, Iterator
from math import comb, nan
from pathlib import Path
from statistics import multimode

import numpy as np
import pandas as pd
from msgspec.structs import replace

from benchlib.errors import NoRuns
from benchlib.model import Run
from benchlib.readers.runs import RunsLike, as_runs, pick_pair
from benchlib.readers.series import last_two, named_pair
from benchlib.scoring.findings import both_tables
from benchlib.scoring.table import set_up
from benchlib.stats import words
from benchlib.stats.checks import Check, all_checks
from benchlib.stats.coverage import MIN_COVERAGE
from benchlib.stats.evidence import Evidence, without_labels
from benchlib.stats.gate import as_words, checked, judge
from benchlib.stats.outcome import FAILED, NOT_MEASURED, Outcome, Reason
from benchlib.stats.pair import Pair, TwoRuns
from benchlib.suites.load import SuiteLike, as_suite
from benchlib.workspace.options import Gate

_LEVEL = 0.03  # what `lost findings` gets of the false alarms when there is no other slice
_FAILURES = ("dead", "failing", "completion", "first try")


class FindingsComparison(TwoRuns, frozen=True):
    """The candidate's issues against the baseline's.

    A gate should go by `passed`; `answer` and `reasons` say why not. `verdict` is `changed` or
    `inconclusive`. `lost` and `new` are DataFrames of the issues that only one run reports, the
    steadiest first. `shifted` has those that both report, in different shares of their repeats.
    """

    lost: pd.DataFrame
    new: pd.DataFrame
    shifted: pd.DataFrame
    issues: tuple[int, int]  # each run's, on the cases compared
    varying: int  # the independent units on which not all attempts agree
    due: int  # cases that should have been compared
    repeats: tuple[int, int]  # completed by each run, on most cases
    deterministic: bool
    repeats_needed: tuple[int, int] | None  # set if with these no change could be beyond chance
    completion: tuple[float, float]
    failures: dict[str, dict[str, int]]  # each run's attempts that did not end well, by status

    @property
    def faults(self) -> tuple[str, ...]:
        """Why the evidence is too incomplete to pass a gate."""
        return tuple(x.text for x in self.outcome.reasons if self._word(x) == "incomplete")

    def _word(self, reason: Reason) -> str:
        if reason.check in _FAILURES:
            return "incomplete"
        return "changed" if reason.answer == FAILED else super()._word(reason)

    def __repr__(self) -> str:
        return (
            f"<{self.baseline} -> {self.candidate}: {self.headline}, {len(self.lost)} lost, "
            f"{len(self.new)} new, p = {self.p_value:.2g}>"
        )


def describe_issues(verdicts: pd.DataFrame) -> pd.DataFrame:
    """Each issue, told by its most frequent finding."""
    told = verdicts[["issue", "case", "path", "line", "cwe", "finding"]].dropna(subset="issue")
    told = told.value_counts(dropna=False).reset_index().drop_duplicates("issue")
    return told.drop(columns="count").rename(columns={"path": "file", "finding": "title"})


def issue_table(evidence: Evidence, verdicts: pd.DataFrame) -> pd.DataFrame:
    """The issues that both sides could have reported, and how often each side did."""
    found, _, names = evidence.issues
    table = pd.DataFrame({"issue": pd.array(names, "str")})
    for name, side in (("baseline", ~evidence.new), ("candidate", evidence.new)):
        table[f"{name}_found"] = np.nansum(found[:, side], 1).astype(int)
        table[f"{name}_repeats"] = np.isfinite(found[:, side]).sum(1)
    table = table[(table["baseline_repeats"] > 0) & (table["candidate_repeats"] > 0)]
    table = describe_issues(verdicts).merge(table)
    return table.sort_values(["case", "file", "line", "issue"], ignore_index=True)


def _differences(table: pd.DataFrame) -> tuple[pd.DataFrame, ...]:
    """The issues that are lost, new and shifted, each with the largest change first."""
    was, now = table["baseline_found"], table["candidate_found"]
    gap = (now / table["candidate_repeats"] - was / table["baseline_repeats"]).abs()
    order = pd.DataFrame({"gap": gap, "seen": was + now})[gap > 1e-9]
    order = order.sort_values(["gap", "seen"], ascending=False, kind="stable")
    kinds = (now == 0, was == 0, (was > 0) & (now > 0))
    return tuple(table.loc[order.index[x[order.index]]].reset_index(drop=True) for x in kinds)


def listing(title: str, table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Issues as a table of an outcome, unless there are none."""
    if table.empty:
        return
    shown = {
        "case": table["case"],
        "place": table["file"].fillna("") + (":" + table["line"].astype("string")).fillna(""),
        "cwe": "CWE-" + table["cwe"].astype("string"),
    }
    for side in ("baseline", "candidate"):
        found, repeats = (table[f"{side}_{x}"].astype(str) for x in ("found", "repeats"))
        shown[side] = found + " of " + repeats
    yield (
        f"{title}: {words.plural(len(table), 'issue')}",
        pd.DataFrame(shown | {"title": table["title"]}),
    )


def _repeats_needed(units: int, old: int, new: int) -> tuple[int, int] | None:
    """The fewest repeats with which shuffling could show a change, if these are too few."""
    plans = [(a, b) for a in range(old, old + 8) for b in range(new, new + 8)]
    enough = [(a, b) for a, b in plans if (1 / comb(a + b, b)) ** max(units, 1) < _LEVEL]
    fewest = min(enough, key=lambda plan: (sum(plan), plan[1]), default=(4, 3))
    return None if fewest == (old, new) else fewest


def _unanswered(pair: Pair) -> tuple[dict[str, dict[str, int]], dict[str, str]]:
    """Each run's failed attempts by status, and the cases and files that they leave out."""
    failures, left_out, evidence = {}, dict(pair.left_out), pair.evidence
    for run, side in ((pair.baseline, ~evidence.new), (pair.candidate, evidence.new)):
        own = pair.verdicts[(pair.verdicts["run"] == run) & (pair.verdicts["attempts"] > 0)]
        statuses = own.drop_duplicates(["case", "repeat"])["status"]
        failures[run] = dict(Counter(statuses[statuses != "ok"]))
        silent = pair.attempts.cases[evidence.shared & ~evidence.answered[:, side].any(1)]
        left_out |= dict.fromkeys(silent, f"{run} failed")
        for (case, file), attempts in evidence.unread.items():
            if side[attempts].all():
                left_out[f"{pair.attempts.cases[case]}: {words.path(file)}"] = f"unread by {run}"
    return failures, left_out


def _notes(change: FindingsComparison) -> Iterator[str]:
    issues = words.plural(change.issues[0], "issue")
    lost, new = len(change.lost), len(change.new)
    yield f"It lost {lost:,} of the baseline's {issues}, and has {new:,} new."
    if change.deterministic:
        yield f"{change.baseline} is a deterministic scanner, so any difference is a change."
    elif change.repeats_needed and change.cases:
        old, new = change.repeats_needed
        yield (
            f"With these repeats, only a large change can show. For a smaller one, record the "
            f"baseline with --repeats {old} and the candidate with --repeats {new}."
        )
    elif change.cases:
        yield f"The p-value of a change, for better or worse, is {words.p_value(change.p_value)}."
    yield (
        f"Compared on {change.cases} of {words.plural(change.due, 'case')}. Completion: from "
        f"{' to '.join(map(words.percent, change.completion))}."
    )
    for run, statuses in change.failures.items():
        if told := ", ".join(f"{number} {status}" for status, number in sorted(statuses.items())):
            yield f"Attempts of {run} that did not end well: {told}."


def judge_issues(pair: Pair) -> tuple[list[Check], list[Reason]]:
    """The checks, and the reasons not to pass. No margin excuses a change in the issues."""
    checks, gate = all_checks(pair.evidence, None), pair.gate
    suspects = [x for x in checks if x.drop > (gate.margin if x.kind in _FAILURES else 0) + 1e-9]
    reasons = pair.stop_reasons + judge(pair.evidence, checks, suspects, pair.gaps).reasons
    # A failure makes no issue lost, so it has to count in its own right.
    done = pair.evidence.shares(pair.evidence.ended("completed"))[1]
    if done < (gate.min_coverage or 0) - 1e-9 and not reasons:
        text = f"Only {words.percent(done)} of the attempts ended well; record again to retry."
        reasons.append(Reason("incomplete", NOT_MEASURED, text))
    return checks, reasons


def of_issues(pair: Pair) -> FindingsComparison:
    """The gate for two runs on cases with no labels."""
    evidence, fail_on = pair.evidence, pair.gate.fail_on or ()
    checks, reasons = judge_issues(pair)
    table = issue_table(evidence, pair.verdicts)
    lost, new, shifted = _differences(table)
    tries = [evidence.answered[:, side].sum(1) for side in (~evidence.new, evidence.new)]
    compared = (tries[0] > 0) & (tries[1] > 0)
    old, now = (max(multimode(x[compared].tolist()), default=0) for x in tries)
    seen = table["baseline_found"] + table["candidate_found"]
    unsteady = table["case"][seen < table["baseline_repeats"] + table["candidate_repeats"]]
    varying = len(set(pair.attempts.units[np.isin(pair.attempts.cases, unsteady)]))
    p_values = [x.p_value() for x in checks if x.kind.endswith("findings") and not x.group]
    p_value, needed = min(p_values, default=1.0) if compared.any() else nan, None
    if evidence.deterministic and compared.any():
        p_value = float(not varying)
    else:
        needed = _repeats_needed(varying or evidence.units, max(old, 1), max(now, 1))
    strict = "untestable" in fail_on or ("inconclusive" in fail_on and varying)
    if needed and strict and not reasons:
        text = f"These repeats are too few to show a change; record {needed[0]} and {needed[1]}."
        reasons.append(Reason("untestable", NOT_MEASURED, text))
    failures, left_out = _unanswered(pair)
    moved = any(x.answer == FAILED and x.check not in _FAILURES for x in reasons)
    change = FindingsComparison(
        outcome=Outcome("", tuple(reasons)),
        **pair.fields(),
        verdict="changed" if moved else "inconclusive",
        p_value=p_value,
        cases=int(compared.sum()),
        left_out=left_out,
        lost=lost,
        new=new,
        shifted=shifted,
        issues=(
            int((table["baseline_found"] > 0).sum()),
            int((table["candidate_found"] > 0).sum()),
        ),
        varying=varying,
        due=pair.coverage[pair.baseline].due,
        repeats=(old, now),
        deterministic=evidence.deterministic,
        repeats_needed=needed,
        completion=evidence.shares(evidence.ended("completed")),
        failures=failures,
    )
    first, *notes = _notes(change)
    outcome = Outcome(
        f"the issues of {pair.candidate} against {pair.baseline}{'; they changed' * moved}.",
        tuple(reasons),
        (first, *pair.notes(), *notes, *pair.caveats(left_out)),
        (
            *listing("Lost", lost),
            *listing("New", new),
            *listing("Found more or less often", shifted),
        ),
    )
    return replace(change, outcome=outcome)


def _joined_by_calls(verdicts: pd.DataFrame, runs: Iterable[Run]) -> pd.DataFrame:
    """Cases that were answered in one call are one unit, as they went well or badly together."""
    from scipy.cluster.hierarchy import DisjointSet

    unit_of = dict(zip(verdicts["case"], verdicts["unit"], strict=True))
    joined = DisjointSet(verdicts["unit"].dropna().unique())
    for run in runs:
        first: dict[str | None, str] = {}
        for attempt in (x for x in run.attempts if x.case is None or x.batch):
            cases = [attempt.case] if attempt.case else verdicts["case"].dropna().unique()
            for unit in (unit_of[case] for case in cases if case in unit_of):
                joined.merge(first.setdefault(attempt.batch, unit), unit)
    return verdicts.assign(unit=verdicts["unit"].map(joined.__getitem__, na_action="ignore"))


def _two_runs(runs: list[Run], baseline: str | None, candidate: str | None) -> tuple[Run, Run]:
    by_name = {run.name: run for run in runs}
    dates: dict[str, object] = {run.name: run.date for run in runs}
    if named := named_pair(baseline, candidate, dates):
        old, new = pick_pair(list(by_name), *named, [x.name for x in runs if x.is_published])
        return by_name[old], by_name[new]
    if len(runs) < 2:
        raise NoRuns("there is only one run; record another to compare")
    tools = Counter(run.tool for run in runs)
    if again := {run.name: run.date for run in runs if run.tool and tools[run.tool] > 1}:
        tool = by_name[last_two({**again})[1]].tool
        dates = {run.name: run.date for run in runs if run.tool == tool}
    old, new = last_two(dates)
    return by_name[old], by_name[new]


def compare_findings(
    suite: SuiteLike,
    runs: RunsLike,
    baseline: str | None = None,
    candidate: str | None = None,
    *,
    root: str | Path | None = None,
    min_confidence: str | float | None = None,
    seed: int = 0,
    min_coverage: float = MIN_COVERAGE,
    fail_on: str | Iterable[str] = (),
) -> FindingsComparison:
    """Did the candidate lose or gain issues, beyond what repeats do by chance? Labels are ignored.

    Args:
        suite, runs, root, min_confidence: As for `score`.
        baseline, candidate: The runs' names. Default: the last two of one tool, or the last two.
        seed: For the resampling.
        min_coverage: It is not measured if a smaller share of the cases can be compared, or of the
            candidate's attempts ended well.
        fail_on: `untestable` also fails if the repeats are too few for any change to be beyond
            chance; `inconclusive` does so unless all attempts agree.

    >>> change = bl.compare_findings("corpus", "fixtures/runs", "claude-review", "claude-terse")
    >>> change.verdict, change.passed
    ('changed', False)
    """
    gate = Gate(min_coverage=min_coverage, fail_on=as_words(fail_on), seed=seed)
    gate, suite = checked(gate, ("inconclusive", "untestable")), as_suite(suite)
    old, new = _two_runs(as_runs(runs), baseline, candidate)
    both = [old] if old is new else [old, new]
    verdicts, found = both_tables(set_up(suite, both, "file", None, root, min_confidence))
    if verdicts["run"].nunique() < len(both):
        raise NoRuns(f"{old.name} and {new.name} are not both about this suite")
    verdicts = without_labels(verdicts, found)
    if not old.deterministic:
        verdicts = _joined_by_calls(verdicts, both)
    return of_issues(Pair(verdicts, old.name, new.name, gate))
