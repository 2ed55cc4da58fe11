"""The unjudged issues of some runs, those on which the runs differ first."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

from benchlib.errors import unknown
from benchlib.model import Case, Finding, Suite, digest
from benchlib.readers.runs import RunsLike
from benchlib.scoring.decided import rule_of, spot_of
from benchlib.scoring.pooling import Issue
from benchlib.scoring.table import run_rows, set_up, unjudged_issues
from benchlib.suites.decisions import Place, applied, carried_over

HIDDEN = "[tool]"


class Question(NamedTuple):
    """An issue that waits for a decision."""

    issue: Issue
    case: Case
    place: Place
    found_by: dict[str, float]  # how often each run has it in a repeat, on average
    words: tuple[str, ...]  # what the tools said, without their names


def _words(findings: list[Finding], names: re.Pattern[str]) -> tuple[str, ...]:
    """In an order that tells nothing about who said what."""
    parts = ((x.title or x.rule_id, x.description) for x in findings)
    said = {names.sub(HIDDEN, "\n".join(dict.fromkeys(filter(None, own)))) for own in parts}
    return tuple(sorted(filter(None, said), key=digest))


def questions(
    suite: Suite, runs: RunsLike, redo: str | None = None, **rules: Any
) -> list[Question]:
    """By the decisions on disk now, but for those to `redo`. `rules` are the options of `score`."""
    if redo not in (None, "model", "all"):
        raise unknown("--redo value", redo, ("model", "all"))
    suite = applied(carried_over(suite), without=redo)
    suite, runs, judge, mapper = set_up(suite, runs, **rules)
    each = [run_rows(run, judge, mapper, False) for run in runs]
    heard = [{row.number for row in rows if row.status in ("ok", "partial")} for rows in each]
    reports = defaultdict(list)
    for (run, number), (finding, issue) in unjudged_issues(suite, each).items():
        row = each[run][number]
        reports[row.number, issue].append((runs[run].name, row.weight, finding))
    # A name of one or two letters would take ordinary words with it.
    known = {x for run in runs for x in (run.name, run.tool, run.model) if x and len(x) > 2}
    spelt = "|".join(map(re.escape, sorted(known, key=len, reverse=True))) or "(?!)"
    names = re.compile(rf"(?<![^\W_])(?:{spelt})(?![^\W_])", re.I)
    queue = []
    for (index, issue), own in reports.items():
        found_by: dict[str, float] = defaultdict(float)
        for name, weight, _ in sorted(own, key=lambda report: report[0]):
            found_by[name] += weight
        findings = [finding for _, _, finding in own]
        spots = tuple(sorted({*map(spot_of, findings)}))
        place = Place(issue.case, issue.file or "", spots, rule_of(findings[0]))
        # A run that gave no answer on the case does not disagree.
        rivals = (run.name for run, cases in zip(runs, heard, strict=True) if index in cases)
        shares = [found_by.get(name, 0.0) for name in rivals]
        # Ids shuffle the rest. Ranking it further would put the steady, real issues first, and
        # flatter every run's precision until the end.
        order = min(shares) > 0, max(shares) - min(shares) < 1e-9, issue.id
        question = Question(issue, suite.cases[index], place, {**found_by}, _words(findings, names))
        queue.append((order, question))
    return [question for _, question in sorted(queue, key=lambda entry: entry[0])]
