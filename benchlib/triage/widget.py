"""Triage in a notebook: one issue on one screen, with the tools' names hidden."""

import threading
import time
from typing import Any

from markupsafe import Markup

from benchlib import taxonomy
from benchlib.errors import InputError
from benchlib.readers.runs import RunsLike, as_runs
from benchlib.report.html import Html
from benchlib.report.source import excerpt, source_styles
from benchlib.scoring.decided import labelled_flaw
from benchlib.stats import words
from benchlib.suites import decisions
from benchlib.suites.carrying import Held
from benchlib.suites.decisions import ANSWERS, Answer
from benchlib.suites.load import SuiteLike, as_suite
from benchlib.triage import queue as queues
from benchlib.triage.decisions import Entry, Ledger, default_judge
from benchlib.triage.queue import Question, describe_decision, describe_flaw

_AROUND = 200  # lines on each side of an issue that can be scrolled to
_BELOW = 6  # of those below it, how many are in view at first
_DOUBLE_CLICK = _TEXT_FOLLOWS = 0.5  # seconds
_KEYS = {answer[0]: answer for answer in ANSWERS} | {"n": "skip", "b": "back", "z": "undo"}
# The code's pane is reversed, so that it starts scrolled to its end, where the issue is. The
# margin under the reason makes the browser bring the whole widget into view when that is focused.
_STYLE = Markup("""<style>
.triage input{scroll-margin:60px 0 400px}
.triage .widget-html-content{min-width:0;line-height:1.35}
.triage p{margin:0 0 .5em}
.triage-status p{margin:0;white-space:nowrap;overflow:hidden;text-overflow:ellipsis}
.triage-panes{display:grid;grid-template-columns:3fr 2fr;gap:1em;height:345px}
.triage-panes>div{overflow:auto;min-width:0}
.triage-code{display:flex;flex-direction:column-reverse;background:#f8f9fb;color:#000}
.triage-code>*{flex:none}.triage-code>div:first-child{margin-bottom:auto}
.triage .source pre{margin:0;font-size:12px;line-height:1.35;white-space:pre-wrap}
.triage-said{white-space:pre-wrap;overflow-wrap:anywhere;
  border-left:3px solid #888;padding-left:.5em}
</style>""")
_SCREEN = Markup(
    "<p><strong>{kind}</strong> <code>{where}</code></p>"
    '<div class="triage-panes"><div class="triage-code" tabindex="0"><div>{code}</div></div>'
    '<div tabindex="0">{beside}</div></div>'
)
_NOTE = Markup("<p><strong>{}</strong> {}</p>")


def _code(file: str, content: bytes, lines: list[int]) -> Markup:
    marked = [(line, line) for line in lines if line]
    shown = excerpt(file, content, marked, _AROUND, _BELOW)
    if not shown:
        return Markup("<p>The file ends before this line.</p>")
    more = excerpt(file, content, marked, _BELOW, _AROUND)
    return shown + Markup("<details><summary>What follows</summary>{}</details>").format(more)


def _screen(ledger: Ledger, question: Question) -> Html:
    issue, place, files = question.issue, question.place, ledger.code.files(question.case)
    weakness = taxonomy.weaknesses().get(issue.cwe or 0)
    kind = f"CWE-{issue.cwe} {weakness.name if weakness else ''}" if issue.cwe else "No CWE"
    where = f"{issue.case}: {issue.file or 'no file'}{f':{issue.line}' if issue.line else ''}"
    code = Html("The case has no such file." if files else "The source cannot be had.").markup
    if place.file in files:
        code = _code(place.file, files[place.file], place.lines)
    beside = []
    if question.last:
        beside.append(_NOTE.format("Decided:", describe_decision(question.last)))
    if flaw := labelled_flaw(question.case, place):
        beside.append(_NOTE.format("Labelled flaw:", describe_flaw(flaw)))
    said = (Markup('<p class="triage-said">{}</p>').format(x[:5000]) for x in question.words)
    beside += [*said] or [Markup("<p>None of these runs reports it.</p>")]
    for file, line in question.other_places:
        beside.append(_NOTE.format("Also at", f"{file}:{line}"))
        beside.append(excerpt(file, files.get(file, b""), [(line, line)], 2))
    screen = _SCREEN.format(kind=kind, where=where, code=code, beside=Markup("").join(beside))
    return Html(source_styles(), _STYLE, screen)


class Triage:
    """The queue, the place in it, and the widgets. Each decision is on disk before it shows."""

    def __init__(
        self, ledger: Ledger, queue: list[Question], earlier: list[Question], judge: str
    ) -> None:
        import ipywidgets as w

        self.ledger, self.queue, self.judge = ledger, queue, judge
        self._issues, self._earlier = [*earlier, *queue], len(earlier)
        self._at = len(earlier)
        self._before: dict[int, Held | None] = {}  # what an issue showed until it was decided here
        self._clicked_last = "", 0.0
        self.status, self.view = w.HTML().add_class("triage-status"), w.HTML()
        hint = "A button's letter, a space and the reason, then Enter: f the value is a constant"
        self.reason = w.Text(placeholder=f"Reason. {hint}", layout={"width": "auto"})
        self.reason.continuous_update = False  # or the last keys could arrive after Enter does
        self.reason.on_msg(self._entered)  # Enter is the only message that a text box sends
        self.reason.observe(self._typed, "value")
        self._awaiting_text: threading.Timer | None = None
        self.buttons = {}
        for key, name in _KEYS.items():
            self.buttons[name] = w.Button(description=f"{name.title()} ({key})")
            self.buttons[name].on_click(lambda _, name=name: self._clicked(name))
        # The buttons come first, so that they stay in one place from issue to issue.
        parts = [self.status, self.reason, w.HBox([*self.buttons.values()]), self.view]
        self.widget = w.VBox(parts).add_class("triage")
        self._show()

    def decide(self, answer: Answer, reason: str = "") -> None:
        question = self._issues[self._at]
        entry = Entry(question.place, answer, reason, question.audit)
        for decision in self.ledger.decide([entry], self.judge):
            self._before[self._at] = question.last
            self._issues[self._at] = question._replace(last=Held(decision, True))
        self._at += 1

    def undo(self) -> None:
        """Go back one issue, and take back this judge's decision on it."""
        question = self._issues[self._at - 1]
        if question.last and (self._at - 1 in self._before or self._at <= self._earlier):
            self.ledger.undo(question.last.decision)
            last = self._before.pop(self._at - 1, None)
            self._issues[self._at - 1] = question._replace(last=last)
        self._at -= 1

    def _entered(self, *_: object) -> None:
        """The browser sends Enter first, and then the text if that has changed."""
        if not self._awaiting_text:
            self._awaiting_text = threading.Timer(_TEXT_FOLLOWS, self._typed)
            self._awaiting_text.start()

    def _typed(self, *_: object) -> None:
        if timer := self._awaiting_text:
            self._awaiting_text = None
            timer.cancel()
            self.submit()

    def submit(self) -> None:
        """The reason's first word is a button's name, or its small letter, as "I" is a word."""
        word, _, reason = self.reason.value.strip().partition(" ")
        word = word.rstrip(":,.")
        if (name := _KEYS.get(word, word.lower())) in self.buttons:
            self._act(name, reason.strip())
        elif word:
            self._tell(f"Not saved: start with one of the letters {' '.join(_KEYS)}, and a space.")

    def _clicked(self, name: str) -> None:
        last, when = self._clicked_last
        # The second half of a double click would decide the next issue unseen.
        if name in ("back", "undo") or name != last or time.monotonic() - when > _DOUBLE_CLICK:
            self._act(name, self.reason.value)
        self._clicked_last = name, time.monotonic()
        self.reason.focus()  # or JupyterLab would take the next keys for its own commands

    def _act(self, name: str, reason: str) -> None:
        if self.buttons[name].disabled:
            return
        typed, self.reason.value = self.reason.value, ""
        try:
            if name in ANSWERS:
                self.decide(name, reason)
            elif name == "undo":
                self.undo()
            else:
                self._at += 1 if name == "skip" else -1
        except InputError as error:  # JupyterLab would hide it in its log
            self.reason.value = typed
            self._tell(f"Not saved: {error}")
            return
        self._show()

    def _tell(self, text: str) -> None:
        """Beside it, the decision on the issue before."""
        previous, last = self._issues[self._at - 1] if self._at else None, "none"
        if previous and previous.last:
            where = f"{previous.place.file}:{previous.place.lines[0]}"
            last = f"{where} is {describe_decision(previous.last)}"
        self.status.value = Html(text, f"Last decision: {last}")._repr_html_()

    def _show(self) -> None:
        question = self._issues[self._at] if self._at < len(self._issues) else None
        for name, button in self.buttons.items():
            button.disabled = self._at == 0 if name in ("back", "undo") else not question
        if question:
            self.buttons["same"].disabled = not labelled_flaw(question.case, question.place)
        self.view.value = _screen(self.ledger, question)._repr_html_() if question else ""
        place = f"Issue {self._at - self._earlier + 1} of {len(self.queue)}"
        if self._at < self._earlier:
            place = f"Earlier decision {self._at + 1} of {self._earlier}"
        elif not question:
            place = "The queue is at its end" if self.queue else "No finding is unjudged"
        own = {x.id: x.place for x in decisions.read(self.ledger.path) if x.judge == self.judge}
        saved = words.plural(len({(x.case, *x.spot_keys()) for x in own.values()}), "decision")
        self._tell(f"{place}. {saved} saved by {self.judge} in {self.ledger.path.name}.")

    def _repr_mimebundle_(self, **options: Any) -> Any:
        if self.queue:  # the reason can take the focus only once the browser has drawn it
            threading.Timer(1, self.reason.focus).start()
        return self.widget._repr_mimebundle_(**options)


def _own_decisions(decided: list[Question], judge: str) -> list[Question]:
    """In the order in which they were made. A change to an audit's decision stays in the audit."""
    made = ((x.last.decision, x) for x in decided if x.last)
    own = [(x, question) for x, question in made if x.judge == judge and not x.model]
    return [
        question._replace(audit=x.audit) for x, question in sorted(own, key=lambda x: x[0].time)
    ]


def triage(
    suite: SuiteLike,
    runs: RunsLike,
    judge: str | None = None,
    *,
    redo: str | None = None,
    audit: int | None = None,
    seed: int = 0,
    **options: Any,
) -> Triage:
    """Keys and buttons to decide the unjudged issues in a notebook. Load the suite again to score.

    Args:
        suite, runs, options: As for `score`.
        judge: Who decides. Default: your name in git.
        redo: Also take up what is decided: by a `model`, or `all` of it.
        audit, seed: In place of the queue, this many of a model's decisions, drawn at random and
            with its answers hidden.

    >>> bl.triage("corpus", "fixtures/runs/claude-terse.jsonl", "me").queue  # all is labelled
    []
    """
    suite, runs, judge = as_suite(suite), as_runs(runs), judge or default_judge()
    decided = queues.decided_questions(suite, runs, **options)
    if audit is None:
        queue = queues.without_twins(suite, queues.questions(suite, runs, redo, **options))
    else:
        queue = queues.audit_sample(suite, decided, audit, seed)
    earlier = [] if redo == "all" else _own_decisions(decided, judge)
    return Triage(Ledger(suite), queue, earlier, judge)
