"""From a score down to a case: its source, its labels, and what each tool said."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup
from msgspec.structs import replace

from benchlib import taxonomy
from benchlib.errors import listed, unknown
from benchlib.model import Attempt, Case, Finding, Label, Run, Span, Suite
from benchlib.readers.envelopes import answer_text
from benchlib.readers.runs import RunsLike, as_runs
from benchlib.report.html import Html, templates
from benchlib.report.source import AROUND, excerpt, source_styles
from benchlib.scoring import calls
from benchlib.scoring.findings import fates
from benchlib.scoring.pooling import merge
from benchlib.scoring.sightings import Sightings, Source
from benchlib.scoring.table import score, set_up
from benchlib.scoring.why import fetch_traced
from benchlib.stats import words
from benchlib.stats.nights import latest_runs
from benchlib.stats.summary import in_scope
from benchlib.suites import sources
from benchlib.suites.cache import fetch_all
from benchlib.suites.edits import joined
from benchlib.suites.load import SuiteLike, as_suite

MAX_TEXT = 20_000  # characters shown of one answer
MAX_STEPS = 200  # shown of one attempt
MAX_EXCERPTS = 1000  # for one project
MODES = ("file", "rule", "location")  # class mode gives the verdicts of rule mode
_ROW = ["case", "run", "repeat", "label", "reason", "status", "finding", "path", "line", "judge"]


def subject(label: Any, path: Any, line: Any) -> str:
    """What a verdict is about: its label, or else its finding's place."""
    if not words.missing(label):
        return str(label)
    return (
        "" if words.missing(path) else f"{words.path(path)}:{'?' if words.missing(line) else line}"
    )


def _places(label: Label) -> dict[str | None, tuple[Span, ...]]:
    paths = (label.path, *(path for path, _ in label.other_lines))
    return {path: label.lines_in(path) for path in paths}


def _ranges(lines: dict[str, set[int]]) -> str:
    """As in `app.py 1-20, 31; db.py 5`."""
    files = []
    for name, own in sorted(lines.items()):
        if spans := [str(a) if a == b else f"{a}\u2013{b}" for a, b in joined((n, n) for n in own)]:
            files.append(f"{name} {listed(spans)}")
    return "; ".join(files[:20]) + (f" and {len(files) - 20} more" if files[20:] else "")


def step_list(source: Source | None, run: Run, attempt: Attempt) -> dict[str, Any]:
    """What steps.html shows. With no `source` it holds figures, and none of the agent's text."""
    steps = attempt.parsed.steps or ()
    reached = [calls.outside(step) for step in steps]
    trace: dict[str, Any] = {"steps": [], "read": "", "more": len(steps[MAX_STEPS:])}
    trace |= {"calls": sum(bool(x.tool) for x in steps), "reached": sorted(set(reached) - {""})}
    if source and trace["calls"]:
        seen, wasted = Sightings(source, run, attempt), calls.wasted(steps)
        trace["read"] = "all, in the prompt" if seen.all_in_prompt else _ranges(seen.read) or "none"
        for n, step in enumerate(steps[:MAX_STEPS]):
            marks = {reached[n]: reached[n], "cut off": step.cut, "wasted": step.tool and wasted[n]}
            trace["steps"].append((step, [x for x in marks if marks[x]], _ranges(seen.by_step[n])))
    return trace


@dataclass
class _Spot:
    """A label of a project, or an issue on no label, and what each run said there."""

    label: Label | None
    places: dict[str | None, tuple[Span, ...]]
    name: str  # what links call it
    first: Finding | None = None  # what describes an issue
    decided: set[str] = field(default_factory=set)  # what triage made of its findings, and who
    said: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))


class Casebook:
    """Verdicts in every mode, and answers, by case."""

    def __init__(
        self, suite: Suite, runs: Sequence[Run], mode: str | None = None, **rules: Any
    ) -> None:
        scoring = set_up(suite, runs, mode, **rules)
        self.suite, self.runs, self.judge = suite, runs, scoring.judge
        self.mode = "rule" if self.judge.matcher.mode == "class" else self.judge.matcher.mode
        self.latest = {run.name for run in latest_runs(runs)}
        self.marks = {run.name: words.run_mark(run.is_sample, run.stopped_early) for run in runs}
        self.with_source = not os.environ.get(words.NO_SOURCE)
        if self.with_source:
            fetch_traced(suite, runs)
        self.answers = {run.name: scoring.mapper.share_out(run)[0] for run in runs}
        self.verdicts = {each: score(suite, runs, each, **rules) for each in MODES}
        self.rows: dict[tuple[str, str, str], list[Any]] = defaultdict(list)
        for each, verdicts in self.verdicts.items():
            for row in in_scope(verdicts).reindex(columns=[*_ROW, "cause"]).itertuples(index=False):
                self.rows[row.case, row.run, each].append(row)

    def _attempts(self, case: Case, of: Run, source: Source | None) -> Iterator[dict[str, Any]]:
        run = of.name
        rows = {mode: self.rows.get((case.id, run, mode), ()) for mode in MODES}
        answers = {each.attempt.repeat: each for each in self.answers[run].get(case.id, ())}
        for repeat, status in {row.repeat: row.status for row in rows[self.mode]}.items():
            answer = answers.get(repeat)
            matched = self.judge.attempt(case, answer)[2] if answer else None
            judged = fates(self.judge.matcher, answer.findings if answer else [], matched)
            causes = {row.cause for row in rows[self.mode] if row.repeat == repeat}
            yield {
                "run": run,
                "repeat": repeat,
                "status": status,
                "detail": answer.attempt.parsed.detail if answer and status != "ok" else "",
                "modes": {
                    mode: Counter(x.reason for x in own if x.repeat == repeat)
                    for mode, own in rows.items()
                },
                "findings": [(finding, verdict.reason) for finding, verdict in judged],
                "causes": sorted(causes & {"not opened", "partly read", "read"}),
                "trace": step_list(source, of, answer.attempt) if answer else None,
                "raw": answer_text(answer.attempt.raw) if answer else "",
            }

    def _spots(self, case: Case, attempts: list[dict[str, Any]]) -> dict[str, _Spot]:
        spots = {label.id: _Spot(label, _places(label), label.id) for label in case.labels}
        # A verdict names its finding only by its title and place.
        known = {
            (attempt["run"], finding.title, finding.path, finding.line): finding
            for attempt in attempts
            for finding, _ in attempt["findings"]
        }
        issues = merge(self.suite.root, case, [[x for x, _ in own["findings"]] for own in attempts])
        for run in self.runs:
            for row in self.rows.get((case.id, run.name, self.mode), ()):
                path, line = (None if words.missing(x) else x for x in (row.path, row.line))
                finding = known.get((run.name, row.finding, path, line))
                key = subject(row.label, path, line)
                if finding and words.missing(row.label):
                    key, _, file, first, *_ = issues[finding]
                    name = subject(None, file, first)
                    spot = spots.setdefault(key, _Spot(None, {}, name, finding))
                    if line and (line, line) not in spot.places.get(file, ()):
                        spot.places[file] = (*spot.places.get(file, ()), (line, line))
                if key in spots:
                    spots[key].said[run.name].append((row.repeat, row.reason, finding))
                    if finding and not words.missing(row.judge):
                        who = row.judge if self.with_source else "triage"
                        spots[key].decided.add(f"{row.reason} by {who}")
        return spots

    def render(self, case: Case, anchor: str = "") -> Markup:
        given = {x: Source(self.suite.root, case, x) for x in (False, True) if self.with_source}
        attempts = [
            each
            for run in self.runs
            for each in self._attempts(case, run, given.get(bool(run.blind)))
        ]
        if self.with_source and any(case.id in (run.scope or ()) for run in self.runs):
            fetch_all([case], bases=False)  # not for results from elsewhere
        files = sources.read(self.suite.root, case) if self.with_source else {}

        def code(path: str | None, spans: tuple[Span, ...]) -> Markup | None:
            name = path or (next(iter(files)) if len(files) == 1 else "")
            if name not in files:
                return None
            return excerpt(name, files[name], spans, AROUND if case.project else 200)

        labelled = {path for label in case.labels for path in _places(label)}
        shown = [name for name in files if name in labelled or len(files) <= 5]
        page = templates().get_template("case.html")
        return Markup(
            page.render(
                case=case,
                anchor=anchor,
                attempts=attempts,
                repeats=Counter(each["run"] for each in attempts),
                spots=self._spots(case, attempts) if case.project else {},
                files=sorted(shown, key=lambda name: name not in labelled),
                absent=self.with_source and not files,
                with_source=self.with_source,
                code=code,
                subject=subject,
                cwe_names=taxonomy.cwe_names,
                modes=MODES,
                marks=self.marks,
                latest=self.latest,
                mode=self.mode,
                listed=listed,
                limits=(MAX_TEXT, MAX_EXCERPTS),
            )
        )


def show_case(suite: SuiteLike, runs: RunsLike, case: str, **options: Any) -> Html:
    """One case: its labels, its source with the labelled lines marked, and what each run said.

    Args:
        suite, runs, options: As for `score`. With `[]` for the runs, only the case is shown.
        case: The case's id, as in the `case` column of the verdicts.

    >>> shown = bl.show_case("corpus", "fixtures/runs/claude-terse.jsonl", "py-book-search-a")
    >>> "claude-terse" in shown.markup
    True
    """
    suite = as_suite(suite)
    cases = {each.id: each for each in suite.all_cases}
    if case not in cases:
        raise unknown("case", case, cases)
    loaded = as_runs(runs)
    # With no run to show, one that said nothing stands in, and is then left out.
    book = Casebook(replace(suite, cases=(cases[case],)), loaded or [Run("", ())], **options)
    book.runs, book.latest = loaded, {run.name for run in loaded}
    return Html(source_styles(), book.render(cases[case]), text=f"<The case {case}>")
