"""Triage in a notebook: one issue at a time, with the tools' names hidden."""

from typing import Any

from markupsafe import Markup

from benchlib import taxonomy
from benchlib.errors import InputError
from benchlib.readers.runs import RunsLike
from benchlib.report.html import Html, bullets
from benchlib.report.source import excerpt, source_styles
from benchlib.stats import words
from benchlib.suites.decisions import ANSWERS, Answer, Decision
from benchlib.suites.load import SuiteLike, as_suite
from benchlib.triage.decisions import Ledger, default_judge
from benchlib.triage.queue import Question, questions

_AROUND = 12  # lines shown on each side of an issue
_MORE = 200  # and behind a click


def _source(file: str, content: bytes, marked: set[int], around: int) -> Markup:
    shown = excerpt(file, content, ((n, n) for n in marked), around)
    return shown or Markup("<p>The file ends before this line.</p>")


def _question(ledger: Ledger, question: Question) -> Html:
    issue, place = question.issue, question.place
    ledger.code.fetch(question.case)
    files, marked = ledger.code.files(question.case), {x.line for x in place.spots if x.line}
    weakness = taxonomy.weaknesses().get(issue.cwe or 0)
    kind = f"CWE-{issue.cwe} {weakness.name if weakness else ''}" if issue.cwe else "No CWE"
    where = f"{issue.case}: {issue.file or 'no file'}{f':{issue.line}' if issue.line else ''}"
    source = Html("The case has no such file." if files else "The source cannot be had.").markup
    if place.file in files:
        near, far = (_source(place.file, files[place.file], marked, n) for n in (_AROUND, _MORE))
        more = Markup("<details><summary>More of the file</summary>{}</details>").format(far)
        source = Markup('<div class="case" style="line-height:1.3">{}{}</div>').format(near, more)
    return Html(
        source_styles(),
        Markup("<h3>{}</h3><p><code>{}</code></p>").format(kind, where),
        source,
        Markup("<strong>What the tools said</strong>"),
        bullets(words.one_line(text.replace("\n", " \u2014 ")) for text in question.words),
    )


class Triage:
    """The queue, the place in it, and the widgets. Each click is on disk before it shows."""

    def __init__(self, ledger: Ledger, queue: list[Question], judge: str) -> None:
        import ipywidgets as w

        self.ledger, self.queue, self.judge = ledger, queue, judge
        self.done: list[list[Decision]] = []  # for each issue passed, what was stored for it
        self.status, self.view = w.HTML(), w.HTML()
        self.reason = w.Text(placeholder="Reason", layout={"width": "40em", "max_width": "95%"})
        self.buttons = {x: w.Button(description=x.title()) for x in (*ANSWERS, "skip", "undo")}
        for button in self.buttons.values():
            button.on_click(self._clicked)
        # The buttons come first, so that they stay in one place from issue to issue.
        self.widget = w.VBox(
            [self.status, self.reason, w.HBox([*self.buttons.values()]), self.view]
        )
        self._show()

    def decide(self, answer: Answer, reason: str = "") -> None:
        place = self.queue[len(self.done)].place
        self.done.append(self.ledger.decide([(place, answer, reason)], self.judge))

    def undo(self) -> None:
        for decision in self.done[-1]:
            self.ledger.undo(decision)
        self.done.pop()

    def _clicked(self, button: Any) -> None:
        name = button.description.lower()
        try:
            if name == "undo":
                self.undo()
            elif name == "skip":
                self.done.append([])
            else:
                self.decide(name, self.reason.value)
        except InputError as error:  # JupyterLab would hide it in its log
            self.status.value = Html(f"Not saved: {error}")._repr_html_()
            return
        self.reason.value = ""
        self._show()

    def _show(self) -> None:
        at, total = len(self.done), len(self.queue)
        for name, button in self.buttons.items():
            button.disabled = at == 0 if name == "undo" else at == total
        self.view.value = _question(self.ledger, self.queue[at])._repr_html_() if at < total else ""
        saved = words.plural(sum(map(len, self.done)), "decision")
        place = f"Issue {at + 1} of {total}" if at < total else "The queue is at its end"
        told = f"{place}. {saved} by {self.judge} saved in {self.ledger.path.name}."
        self.status.value = Html(told if total else "No finding is unjudged.")._repr_html_()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self.widget._repr_mimebundle_(**options)


def triage(
    suite: SuiteLike,
    runs: RunsLike,
    judge: str | None = None,
    *,
    redo: str | None = None,
    **options: Any,
) -> Triage:
    """Buttons to decide the unjudged issues in a notebook. Load the suite again to score them.

    Args:
        suite, runs, options: As for `score`.
        judge: Who decides. Default: your name in git.
        redo: Also take up what is decided: by a `model`, or `all` of it.

    >>> bl.triage("corpus", "fixtures/runs/claude-terse.jsonl", "me").queue  # all is labelled
    []
    """
    suite = as_suite(suite)
    queue = questions(suite, runs, redo, **options)
    ledger = Ledger(suite)
    twins = ledger.twins([x.place for x in queue])
    return Triage(ledger, [x for x in queue if x.place not in twins], judge or default_judge())
