"""Reads the answer and the steps in an agent's stream, by the rules in data/streams.yaml."""

import json
import re
from collections import defaultdict, deque
from functools import cache
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from benchlib.model import Step
from benchlib.readers import fields, replies
from benchlib.readers.replies import UNFINISHED, Event, Reply, objects
from benchlib.readers.signs import Failure
from benchlib.taxonomy import bundled_data

Test = dict[str, str]  # a pattern for the value at each path
_SUBAGENT = re.compile(r'"subagent_trajector\w+":\s*+\[\s*+\{')


class _Call(Struct, forbid_unknown_fields=True):
    id: str
    tool: str
    input: str


class _Result(Struct, forbid_unknown_fields=True):
    id: str
    output: str
    failed: Test | None = None
    summary: bool = False


class Rule(Struct, forbid_unknown_fields=True):
    """What one kind of event tells. Every rule that fits is applied, in order. Texts are paths."""

    when: Test = {}  # of the event
    each: str = ""  # the object, or the list of them, that the paths below start from
    where: Test = {}  # of that object
    # The last state stands. `stalled` is an error that says why, if the run never ends.
    state: Literal["running", "ended", "failed", "stalled", ""] = ""
    fatal: bool = False  # an error that stands, whatever follows
    why: tuple[str, ...] = ()  # of a failure, if it is not in the usual places
    stop: str = ""  # the model's stop reason
    new_turn: bool = False  # the answer is what is said in the last turn
    says: str = ""
    thinks: str = ""  # words that are no part of the answer
    answer: tuple[str, ...] = ()  # for a client that states it
    call: _Call | None = None
    result: _Result | None = None
    model: str = ""
    usage: str = ""  # a table of `usage` in keys.yaml; the last one that is named counts
    once_for: str = ""  # of the objects with one value here, only the last adds to the usage


class Format(Struct, forbid_unknown_fields=True):
    """Called with a stream's events, it gives their `Reply`."""

    rules: list[Rule]
    signs: list[Test] = []
    state: Literal["running", "ended"] = "running"  # before any event
    in_pieces: bool = False  # its text comes a few letters at a time

    def __call__(self, events: list[Event]) -> Reply:
        stream = _Stream(self)
        for event in events:
            for rule in self.rules:
                if _passes(event, rule.when):
                    inner = _at(event, rule.each) if rule.each else event
                    for part in [inner] if isinstance(inner, dict) else objects(inner):
                        if _passes(part, rule.where):
                            stream.add_steps(rule, part)
                            stream.add_ending(rule, part)
        return stream.reply()


@cache
def _formats() -> dict[str, Format]:
    return msgspec.convert(bundled_data("streams.yaml"), dict[str, Format])


def format_of(event: Event) -> Format | None:
    """The format whose client prints such an event."""
    for each in _formats().values() if "type" in event else ():
        if any(_passes(event, sign) for sign in each.signs):
            return each
    return None


def read_atif(text: str) -> tuple[Step, ...]:
    """The steps of a trajectory. One that cannot be read, or is not whole, proves nothing."""
    try:
        trajectory = json.loads(text)
    except (ValueError, RecursionError):
        trajectory = None
    steps = _formats()["atif"](objects(_at(trajectory, "steps"))).steps
    if steps is None:
        return (Step(output="the trace is not ATIF with steps of an agent", cut=True),)
    if _at(trajectory, "continued_trajectory_ref") or _SUBAGENT.search(text):
        return (*steps, Step(output="the trace goes on elsewhere", cut=True))
    return steps


def _at(value: Any, path: str) -> Any:
    return replies.get(value, *path.split("."))


def _passes(event: Event, test: Test) -> bool:
    for path, pattern in test.items():
        value = _at(event, path)
        text = "{}" if isinstance(value, dict) else str(value)
        if value is None or not re.fullmatch(pattern, text, re.S):
            return False
    return True


def _shown(value: Any) -> str:
    """A tool's output, which is text, blocks of text or anything else."""
    return fields.text(replies.content(value) or value)


class _Stream:
    """What the events so far have told."""

    def __init__(self, format: Format) -> None:
        self.join = "".join if format.in_pieces else replies.join
        self.gap = "" if format.in_pieces else "\n"
        self.ending: Failure | None = UNFINISHED if format.state == "running" else None
        self.fatal: Failure | None = None
        self.stop = self.model = self.table = ""
        self.answer: str | None = None
        self.turns: list[list[str]] = [[]]
        self.usage: dict[str, dict[object, Event]] = defaultdict(dict)
        self.steps: list[Step] = []
        self.words: list[str] = []  # since the last call
        self.waiting: dict[str, deque[int]] = defaultdict(deque)  # calls with no result, by id
        self.unanswered: dict[int, str] = {}  # the same calls, in order
        self.streamed = False  # a client that prints only its result tells nothing of its steps

    def add_steps(self, rule: Rule, part: Event) -> None:
        if rule.new_turn:
            self.turns.append([])
        if rule.thinks:
            self.words.append(replies.content(_at(part, rule.thinks)))
        if rule.says:
            self.turns[-1].append(replies.content(_at(part, rule.says)))
            self.words.append(self.turns[-1][-1])
        if rule.call:
            self._add_call(rule.call, part)
        if rule.result:
            self._add_result(rule.result, part)
        self.streamed |= bool(rule.says or rule.call)

    def _said(self) -> str:
        said, self.words = fields.encodable(self.gap.join(self.words).strip()), []
        return said

    def _add_call(self, paths: _Call, part: Event) -> None:
        name = fields.text(_at(part, paths.id))
        if name and self.waiting[name]:  # told once as it starts, and again as it ends
            return
        self.waiting[name].append(len(self.steps))
        self.unanswered[len(self.steps)] = name
        tool, given = (fields.text(_at(part, path)) for path in (paths.tool, paths.input))
        self.steps.append(Step(tool or "?", given, said=self._said(), cut=True))

    def _add_result(self, paths: _Result, part: Event) -> None:
        name, output = fields.text(_at(part, paths.id)), _at(part, paths.output)
        if not name and self.unanswered:  # then it is of the latest call
            name = self.unanswered[next(reversed(self.unanswered))]
        if not self.waiting[name]:  # the agent was shown it all the same
            self.steps.append(Step(output=_shown(output), cut=paths.summary))
            return
        number = self.waiting[name].popleft()
        del self.unanswered[number]
        failed = paths.failed is not None and _passes(part, paths.failed)
        self.steps[number] = replace(
            self.steps[number],
            output=_shown(output),
            failed=failed,
            cut=output is None and not (failed or paths.summary),
            summary=paths.summary,
        )

    def add_ending(self, rule: Rule, part: Event) -> None:
        if rule.stop:
            self.stop = fields.text(_at(part, rule.stop)) or self.stop
        if rule.state in ("running", "ended"):
            self.ending = UNFINISHED if rule.state == "running" else None
        elif rule.state == "failed" and rule.why:
            why = next(filter(None, (_at(part, path) for path in rule.why)), "")
            self.ending = ("refused" if self.stop == "refusal" else "agent_error"), fields.text(why)
        elif rule.state == "failed" or (rule.state == "stalled" and self.ending):
            self.ending = replies.error(part)
            self.fatal = None if "error" in part else self.fatal  # its own cause says more
        if rule.fatal:
            self.fatal = replies.error(part)
        if rule.answer:
            stated = (_at(part, path) for path in rule.answer)
            self.answer = fields.text(next((x for x in stated if x is not None), None))
        named = _at(part, rule.model) if rule.model else None
        if isinstance(named, dict):
            self.model = self.model or replies.busiest(named, "outputTokens")
        elif isinstance(named, str) and named not in ("", "<synthetic>"):
            self.model = named  # the first is only what was asked for; the last gave the answer
        if rule.usage:
            self.table, counted = rule.usage, self.usage[rule.usage]
            counted[fields.text(_at(part, rule.once_for)) if rule.once_for else len(counted)] = part

    def reply(self) -> Reply:
        turns = [self.join(parts) for parts in self.turns]
        reply = Reply(turns[-1], model=self.model, earlier="\n".join(turns))
        if self.answer is not None:
            reply.text, reply.earlier = self.answer, ""
        reply.failure = self.fatal or self.ending or replies.stop(self.stop)
        if self.table:
            reply.tokens = replies.tokens(self.table, list(self.usage[self.table].values()))
        if said := self._said():
            self.steps.append(Step(said=said))
        reply.steps = tuple(self.steps) if self.streamed else None
        return reply
