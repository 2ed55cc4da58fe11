"""The unjudged issues of some runs, those on which the runs differ first."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from msgspec.structs import replace

from benchlib.errors import InputError, unknown
from benchlib.model import ANSWERED, REACH, Case, Filters, Finding, Label, Run, Suite, digest
from benchlib.readers.runs import RunsLike
from benchlib.record import prompts
from benchlib.scoring.decided import rule_of, spot_of
from benchlib.scoring.pooling import Issue
from benchlib.scoring.table import Unjudged, set_up, unjudged_in, with_issues
from benchlib.suites import decisions
from benchlib.suites.anchors import Sources
from benchlib.suites.carrying import Carrier, Held, family, with_labels
from benchlib.suites.decisions import Audit, Place, pin_of
from benchlib.taxonomy import related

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
    last: Held | None = None  # the decision that it has now
    audit: Audit | None = None  # if it was drawn for an audit, which shows no `last`


def numbered(text: str, first: int, last: int) -> str:
    """These lines of a file, for a judge."""
    return prompts.numbered(text, first, last, _WIDTH)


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


def _apart(queue: list[Question]) -> list[Question]:
    """A decision reaches less than half of the way to another issue of its kind."""
    at_line = defaultdict(list)
    for place in (question.place for question in queue):
        for line in filter(None, place.lines):
            at_line[place.case, place.file, place.rule, line].append(place)

    def reach(place: Place, direction: int, most: int) -> int:
        for gap in range(1, 2 * most + 1):
            for line in place.lines:
                there = at_line.get(
                    (place.case, place.file, place.rule, line + direction * gap), ()
                )
                if any(x is not place and related(x.cwes, place.cwes) for x in there):
                    return (gap - 1) // 2
        return most

    reaches = ((reach(x.place, -1, REACH[0]), reach(x.place, 1, REACH[1])) for x in queue)
    pairs = zip(queue, reaches, strict=True)
    return [x._replace(place=replace(x.place, reach=own)) for x, own in pairs]


def _unjudged(suite: Suite, runs: RunsLike, rules: dict[str, Any]) -> list[Question]:
    scoring = set_up(suite, runs, **rules)
    suite, runs = scoring.suite, scoring.runs
    heard, unjudged = [], list[Unjudged]()
    for number, run in enumerate(scoring.judged(out_of_scope=False)):
        heard.append({each.number for each in run.attempts if each.status in ANSWERED})
        unjudged += unjudged_in(number, run)
    reports = defaultdict(list)
    for each, issue in with_issues(suite, unjudged):
        reports[each.case, issue].append((runs[each.run].name, each.weight, each.finding))
    names, queue = names_of(runs), []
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
    return _apart([question for _, question in sorted(queue, key=lambda entry: entry[0])])


def questions(
    suite: Suite, runs: RunsLike, redo: str | None = None, **rules: Any
) -> list[Question]:
    """By the decisions on disk now, but for those to `redo`. `rules` are the options of `score`."""
    if redo not in (None, "model", "all"):
        raise unknown("--redo value", redo, ("model", "all"))
    carrier = Carrier(suite)
    carrier.resolve(fetch=True)
    standing = carrier.standing()
    queue = _unjudged(with_labels(suite, carrier.standing(redo) if redo else standing), runs, rules)

    @cache
    def decided(case: str) -> dict[object, Held]:
        return {key: x for x in standing.get(case, ()) for key in x.decision.place.spot_keys()}

    for number, question in enumerate(queue):
        own = decided(question.case.id)
        last = next((own[key] for key in question.place.spot_keys() if key in own), None)
        queue[number] = question._replace(last=last)
    # What somebody was unsure of comes last, or each sitting would begin with it.
    return sorted(queue, key=lambda x: bool(x.last and x.last.decision.decision == "unsure"))


def without_twins(suite: Suite, queue: Sequence[Question]) -> list[Question]:
    """Without those to which the decision on another would be carried. It fetches nothing."""
    code = Sources(suite.root)
    carrier, order = Carrier(suite, code), {x.id: n for n, x in enumerate(suite.all_cases)}
    groups = defaultdict(list)
    for question in sorted(queue, key=lambda x: order[x.case.id]):  # each case is read once
        case, place = question.case, question.place
        anchor = code.version(case).code(place.file).anchor(place.lines)
        # Beside a labelled flaw of its kind, an issue is to be judged in each version.
        among = pin_of(case) or case.id if carrier.is_pairs_kind(case, place) else family(case)
        alike = anchor and (among, place.file, place.rule, place.cwes, replace(anchor, file=""))
        groups[alike or question.issue.id].append(question)
    kept = set()
    for twins in groups.values():
        # A case's own decision would beat a carried one, so to change it, it is asked there.
        decided_there = [x for x in twins if x.last and x.last.own]
        kept |= {x.issue.id for x in decided_there or twins[:1]}
    return [question for question in queue if question.issue.id in kept]


def decided_questions(suite: Suite, runs: RunsLike, **rules: Any) -> list[Question]:
    """A question for each decision that stands, in its own case, with the words of these runs."""
    carrier = Carrier(suite)
    carrier.resolve(fetch=True)
    homes: dict[str, tuple[str, Held]] = {}
    for case, own in carrier.standing().items():
        homes |= {x.decision.id: (case, x) for x in own if x.own or x.decision.id not in homes}
    unjudged = _unjudged(with_labels(suite, {}), runs, rules) if homes else []
    reported = {(x.case.id, key): x for x in unjudged for key in x.place.spot_keys()}
    queue = []
    for case, held in homes.values():
        place = replace(held.decision.place, case=case)
        cwe = next(iter(place.cwes), None)
        issue = Issue(held.decision.id, case, place.file, place.lines[0] or None, cwe, "")
        bare = Question(issue, carrier.cases[case], place, {}, (), ())
        known = next(
            (reported[case, key] for key in place.spot_keys() if (case, key) in reported), bare
        )
        issue = issue._replace(title=known.issue.title)
        queue.append(known._replace(issue=issue, place=place, last=held))
    return queue


def audit_sample(suite: Suite, decided: list[Question], size: int, seed: int) -> list[Question]:
    """A random sample of all of a model's decisions, less what has been audited already.

    A larger sample holds every smaller one.
    """
    if size < 1:
        raise InputError(f"the audit's size is {size}; give a number of decisions, such as 100")
    if suite.filters != Filters():
        raise InputError("an audit is a sample of all the model's decisions; drop the filters")
    stored = decisions.read(suite.decisions)
    predicted = {x.last.prediction.id: x for x in decided if x.last and x.last.prediction}
    if not predicted:
        raise InputError("no model has decided anything to audit; run `triage judge` first")

    def luck(name: str) -> str:
        place = predicted[name].place
        return digest(seed, place.case, place.file, place.spots, place.rule)

    done, drawn = {x.audit.of for x in stored if x.audit}, max(x.time for x in stored)
    sample = (name for name in sorted(predicted, key=luck)[:size] if name not in done)
    return [predicted[name]._replace(last=None, audit=Audit(name, drawn)) for name in sample]


def describe_decision(held: Held) -> str:
    decision = held.decision
    who = f"{decision.judge} (model-labelled)" if decision.model else decision.judge
    where = "" if held.own else f", carried from {decision.place.case}"
    return f"{decision.decision}, by {who}{where}" + (decision.reason and f": {decision.reason}")
