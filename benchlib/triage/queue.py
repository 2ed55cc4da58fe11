"""The unjudged issues of some runs, those on which the runs differ first."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from benchlib.errors import unknown
from benchlib.model import Case, Finding, Label, Run, Suite, digest
from benchlib.readers.runs import RunsLike
from benchlib.scoring.decided import rule_of, spot_of
from benchlib.scoring.pooling import Issue
from benchlib.scoring.table import run_rows, set_up, unjudged_issues
from benchlib.suites.decisions import Place, applied, carried_over

HIDDEN = "[tool]"
_MOST_PLACES = 8
_WIDTH = 500  # characters shown of a line


class Question(NamedTuple):
    """An issue that waits for a decision."""

    issue: Issue
    case: Case
    place: Place
    found_by: dict[str, float]  # how often each run has it in a repeat, on average
    words: tuple[str, ...]  # what the tools said, without their names
    other_places: tuple[tuple[str, int], ...]  # the findings' further locations and flows


def numbered(text: str, first: int, last: int) -> str:
    """These lines of a file, each after its number."""
    first = max(first, 1)
    lines = enumerate(text.removesuffix("\n").split("\n")[first - 1 : last], first)
    return "\n".join(f"{number:>4} | {line[:_WIDTH]}".rstrip() for number, line in lines)


def describe_flaw(flaw: Label) -> str:
    """A label of the suite, for a judge who may answer `same`."""
    kind = f"CWE-{flaw.cwe}" if flaw.cwe else flaw.vuln_class
    lines = ",".join(f"{first}-{last}" for first, last in flaw.lines)
    where = ":".join(filter(None, (flaw.path, lines)))
    notes = " ".join(flaw.notes.split())[:_WIDTH]
    return kind + (where and f" at {where}") + (notes and f" ({notes})")


def _words(findings: list[Finding], names: re.Pattern[str]) -> tuple[str, ...]:
    """In an order that tells nothing about who said what."""
    parts = ((x.title or x.rule_id, x.description) for x in findings)
    said = {names.sub(HIDDEN, "\n".join(dict.fromkeys(filter(None, own)))) for own in parts}
    return tuple(sorted(filter(None, said), key=digest))


def names_of(runs: Iterable[Run]) -> re.Pattern[str]:
    """What would tell a judge who reported a finding."""
    # A name of one or two letters would take ordinary words with it.
    known = {x for run in runs for x in (run.name, run.tool, run.model) if x and len(x) > 2}
    spelt = "|".join(map(re.escape, sorted(known, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<![^\W_])(?:{spelt})(?![^\W_])", re.I)


def question_about(
    case: Case, issue: Issue, findings: list[Finding], names: re.Pattern[str]
) -> Question:
    """The question about one issue's findings, with the `names_of` their runs hidden."""
    spots = tuple(sorted({*map(spot_of, findings)}))
    place = Place(case.id, issue.file or "", spots, rule_of(findings[0]))
    steps = (step for finding in findings for step in (*finding.other_places, *finding.flow))
    others = {(file or place.file, line) for file, line in steps if line}
    others -= {(place.file, spot.line) for spot in spots}
    shown = tuple(sorted(others)[:_MOST_PLACES])
    return Question(issue, case, place, {}, _words(findings, names), shown)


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
    names = names_of(runs)
    queue = []
    for (index, issue), own in reports.items():
        found_by: dict[str, float] = defaultdict(float)
        for name, weight, _ in sorted(own, key=lambda report: report[0]):
            found_by[name] += weight
        question = question_about(suite.cases[index], issue, [x for _, _, x in own], names)
        # A run that gave no answer on the case does not disagree.
        rivals = (run.name for run, cases in zip(runs, heard, strict=True) if index in cases)
        shares = [found_by.get(name, 0.0) for name in rivals]
        # Ids shuffle the rest. Ranking it further would put the steady, real issues first, and
        # flatter every run's precision until the end.
        order = min(shares) > 0, max(shares) - min(shares) < 1e-9, issue.id
        queue.append((order, question._replace(found_by={**found_by})))
    return [question for _, question in sorted(queue, key=lambda entry: entry[0])]
