"""A second stage: a judge is asked about each finding of a run, and the false ones are dropped."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from msgspec.structs import astuple, replace

from benchlib.errors import InputError
from benchlib.model import Attempt, Finding, Run, Suite, Usage, digest
from benchlib.readers import filtered
from benchlib.readers.recording import Call
from benchlib.record import loop
from benchlib.record.calls import total_cost
from benchlib.record.identity import file_name
from benchlib.record.tools import LoadedTool
from benchlib.scoring.combining import Voters, ballots, has_answer, total_of, voters_of
from benchlib.scoring.table import Scoring, score
from benchlib.stats import words
from benchlib.stats.summary import summarize
from benchlib.suites import journal
from benchlib.triage.answers import AnswerFile, open_answers
from benchlib.triage.judge import Asked, ask, inquiries, judge_name
from benchlib.triage.queue import Question, names_of, question_about
from benchlib.workspace.options import Budget

IssueIds = dict[tuple[str | None, Finding], str]  # by case and finding


def questions_of(suite: Suite, source: Voters) -> tuple[list[Question], IssueIds]:
    """One question for each issue, however many repeats report it. Labels play no part."""
    names, questions = names_of([source.run]), []
    ids: IssueIds = {}
    for case in suite.cases:
        attempts = source.attempts.get(case.id, ())
        said = [[x for x in attempt.parsed.items if x.security] for attempt in attempts]
        for issue, votes in ballots(suite.root, case, said).items():
            findings = list(chain.from_iterable(votes.values()))
            questions.append(question_about(case, issue, findings, names))
            ids |= {(case.id, finding): issue.id for finding in findings}
    return questions, ids


def _after(attempt: Attempt, ids: IssueIds, asked: Asked) -> Attempt:
    """The attempt as both stages together would have ended it, and at the price of both."""
    parsed = attempt.parsed
    issues = [ids.get((attempt.case, finding), "") for finding in parsed.items]
    said = {x: asked.opinions[x].answer if x in asked.opinions else "failed" for x in issues if x}
    kept = (x for x, issue in zip(parsed.items, issues, strict=True) if said.get(issue) != "false")
    # With its findings gone, only this list would show that a scanner read the case.
    scanned = None if parsed.items and not parsed.scanned_paths else parsed.scanned_paths
    parsed = replace(parsed, items=tuple(kept), scanned_paths=scanned)
    if "failed" in said.values() and parsed.status == "ok":
        parsed = replace(parsed, status="partial", detail="the filter left a finding unanswered")
    calls = [asked.answers[issue] for issue in said if issue in asked.answers]
    spent = map(astuple, [attempt.usage, *(call.usage for call in calls)])
    usage = Usage(*map(total_of, zip(*spent, strict=True)))
    seconds = total_of([attempt.seconds, *(call.seconds for call in calls)])
    return replace(attempt, parsed=parsed, usage=usage, seconds=seconds)


def _priced(calls: dict[str, Call]) -> dict[str, Call]:
    """A call that failed with no cost is taken at the others' mean, as `frontier` takes it."""
    costs = [call.usage.cost for call in calls.values() if call.usage.cost is not None]
    usual = Usage(cost=fmean(costs) if costs else None)
    return {
        issue: replace(call, usage=usual) if call.failure and call.usage.cost is None else call
        for issue, call in calls.items()
    }


def filtered_run(source: Voters, ids: IssueIds, asked: Asked, judge: str) -> Run:
    """A finding goes only on `false`: one that got no answer, or `unsure`, stays."""
    run = source.run
    asked = asked._replace(answers=_priced(asked.answers))
    attempts = [_after(attempt, ids, asked) for attempt in chain(*source.attempts.values())]
    if any(call.usage.cost is None for call in asked.answers.values()):
        # Or the cases that needed no call would pass for the whole price.
        attempts = [replace(attempt, usage=Usage()) for attempt in attempts]
    return replace(
        run,
        attempts=tuple(attempts),
        tool=f"{run.tool or run.name} + {judge}",
        notes=f"{run.name}, filtered by {judge}. {run.notes}".strip(),
        scope=run.scope and {case: run.scope[case] for case in source.attempts},
        strays=tuple(source.strays),
        deterministic=False,
        series=None,
    )


class Filtering(NamedTuple):
    """What was asked, and what that did. Counts of findings are for one repeat."""

    path: str
    needed: int  # calls that were missing at the start
    calls: int
    cost: float | None  # of the calls made now
    price: float | None  # of all the answers, earlier ones included
    date: str | None  # of the source
    stopped_early: bool  # likewise
    statuses: dict[str, int]  # of the new run's attempts
    first_failure: str
    answers: dict[str, int]  # how many issues got each answer, or were `not asked`
    findings_before: float
    findings_left: float
    flaws_lost: float | None  # None, with the next, if the suite has no labels
    false_alarms_removed: float | None
    unjudged_removed: float

    @property
    def mostly_failed(self) -> bool:
        answered = sum(self.answers.get(said, 0) for said in ("real", "false", "unsure"))
        return self.answers.get("failed", 0) > answered or (bool(self.answers) and not answered)

    def sentences(self) -> Iterator[str]:
        each = ", ".join(f"{number} {said}" for said, number in sorted(self.answers.items()))
        price = "an unknown price" if self.price is None else words.dollars(self.price)
        yield f"{words.plural(sum(self.answers.values()), 'issue')} ({each or 'none'}) for {price}."
        if self.mostly_failed:
            yield "The filter mostly failed, so these figures say little about it."
        elif "false" not in self.answers:
            yield "The filter dropped nothing."
        if self.first_failure:
            yield f"The first failure: {self.first_failure}"
        if {"failed", "not asked"} & self.answers.keys():
            yield "A finding with no answer is kept. The same command again does what is missing."
        if self.flaws_lost is not None and self.false_alarms_removed is not None:
            yield f"Real flaws lost: {words.count(self.flaws_lost)}"
            yield f"False alarms removed: {words.count(self.false_alarms_removed)}"
        if self.unjudged_removed:
            yield f"Unjudged findings removed, real or not: {words.count(self.unjudged_removed)}"
        before, left = words.count(self.findings_before), words.count(self.findings_left)
        yield f"Findings left to review: {left} of {before}"


def _workload(attempts: Iterable[Attempt]) -> float:
    """The findings of one pass over the cases."""
    sizes = defaultdict(list)
    for attempt in filter(has_answer, attempts):
        sizes[attempt.case].append(sum(finding.security for finding in attempt.parsed.items))
    return sum(map(fmean, sizes.values()))


def _removed(scoring: Scoring, source: Voters, after: Run) -> list[Any]:
    """How far tp, fp and unjudged fell."""
    before = replace(after, attempts=tuple(chain(*source.attempts.values())), name="before")
    runs, matcher = [before, replace(after, name="after")], scoring.judge.matcher
    table = summarize(score(scoring.suite, runs, matcher.mode, profile=matcher.profile), None, ())
    counts = table[["tp", "fp", "unjudged"]]
    tp, fp, unjudged = (counts.iloc[0] - counts.iloc[1]).round(9).tolist()
    return [tp, fp, unjudged] if scoring.suite.labelled else [None, None, unjudged]


def filter_run(
    tool: LoadedTool,
    scoring: Scoring,
    folder: Path,
    name: str | None,
    budget: Budget,
    progress: loop.Progress = lambda done, total: None,
    dry_run: bool = False,
) -> Filtering:
    """Ask about what has no answer yet, and save the scoring's one run without its false alarms."""
    (run,), judge = scoring.runs, judge_name(tool)
    identity = digest(run.name, tool.identity, judge)
    stem = file_name(name or f"{run.name}+{judge}")
    path, answers_path = folder / f"{stem}.json", folder / f"{stem}{journal.ANSWERS}"
    if stem == run.name or not filtered.is_free(path, identity):
        raise InputError(f"{path}: another run has this name; give a new --name")
    unchosen = {x.id for x in scoring.suite.all_cases} - {x.id for x in scoring.suite.cases}
    if path.exists() and any(x.case in unchosen for x in filtered.read(path).attempts):
        raise InputError(f"{path}: holds cases that you left out; take them too, or give a --name")
    source = voters_of(scoring, run)
    if not any(map(has_answer, chain(*source.attempts.values()))):
        raise InputError(f"{run.name}: has no answer on these cases, so there is nothing to filter")
    questions, ids = questions_of(scoring.suite, source)
    wanted = inquiries(scoring.suite, questions, blind=True)
    if dry_run:
        asked = ask(tool, wanted, AnswerFile(answers_path), Budget(max_calls=0))
    else:
        with open_answers(answers_path) as file:
            asked = ask(tool, wanted, file, budget, progress)
    result = filtered_run(source, ids, asked, judge)
    if not dry_run:
        filtered.save(path, identity, result)
    answers = Counter[str](opinion.answer for opinion in asked.opinions.values())
    answers += Counter({"not asked": len(questions) - len(asked.opinions)})
    failures = (why for said, why in asked.opinions.values() if said == "failed")
    return Filtering(
        str(path),
        asked.needed,
        len(asked.calls),
        total_cost(asked.calls),
        total_cost(list(asked.answers.values())),
        run.date,
        run.stopped_early,
        dict(Counter(attempt.parsed.status for attempt in result.attempts)),
        next(failures, ""),
        dict(answers),
        _workload(chain(*source.attempts.values())),
        _workload(result.attempts),
        *_removed(scoring, source, result),
    )
