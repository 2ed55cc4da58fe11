"""Write docs/api.md from the public docstrings. Run by `make docs`."""

import inspect
import re
import textwrap
from functools import cached_property
from operator import attrgetter
from pathlib import Path

import benchlib as bl

_PROPERTIES = (property, cached_property)
PAGE = Path(__file__).parents[2] / "docs/api.md"

TASKS = {
    "Record and load": "record load_suite load_runs Suite Run Finding",
    "Score a run": "score findings summarize losses by_confidence stability",
    "Rank": "leaderboard sensitivity run_table",
    "Choose what to ship": "combine frontier",
    "Compare two runs": "compare Comparison Outcome choose_pair changes check_floors",
    "Ask why it missed": "misses steps summarize_steps",
    "Work without labels": "summarize_findings pool overlap compare_findings FindingsComparison "
    "triage",
    "Watch a series": "watch Watch latest_runs simulated_series",
    "Check an agent's answers": "check answer_tables live_scans parse_findings parse_http_records "
    "Request",
    "Show in a notebook": "show show_case show_summary check_parameters",
    "Draw": " ".join(f"plot.{name}" for name in bl.plot.__all__),
    "Handle errors": "InputError ParseError",
}

INTRODUCTION = """\
<!-- Written by `make docs`. To change it, edit the docstrings. -->

# API reference

The examples assume `import benchlib as bl` and `import pandas as pd`, and run as tests.
Start with [the tutorial](../notebooks/tutorial.ipynb). [Reference](reference.md#tables) lists the
tables' columns.
"""


def call(name, function):
    """The call with its defaults. Annotations are left out, as they name private aliases."""
    given = inspect.signature(function).parameters.values()
    bare = [x.replace(annotation=x.empty) for x in given if x.name != "self"]
    lines = textwrap.fill(f"{name}{inspect.Signature(bare)}", 90, subsequent_indent="    ")
    return f"```text\n{lines}\n```"  # ruff would reformat a `python` block


def paragraphs(thing):
    text, prompt, example = inspect.getdoc(thing).partition(">>>")
    for paragraph in text.strip().split("\n\n"):
        if paragraph.startswith("Args:"):
            arguments = re.findall(r"(?m)^    ([\w, ]+): (.*(?:\n {8}.*)*)", paragraph)
            yield "\n".join(f"- `{names}`: {' '.join(rest.split())}" for names, rest in arguments)
        else:
            yield paragraph
    if example:
        yield f"```pycon\n{prompt}{example}\n```"


def entry(name, thing):
    yield f"### {name}"
    if not inspect.isclass(thing):
        yield call(f"bl.{name}", thing)
        yield from paragraphs(thing)
        return
    yield from paragraphs(thing)
    if fields := getattr(thing, "__struct_fields__", ()):
        yield f"Fields: {', '.join(f'`{field}`' for field in fields)}."
    members = {key: getattr(thing, key) for key in vars(thing) if not key.startswith("_")}
    properties = {key: x for key, x in members.items() if isinstance(x, _PROPERTIES)}
    if properties:
        yield "\n".join(f"- `{key}`: {inspect.getdoc(x)}" for key, x in properties.items())
    for key, member in members.items():
        if inspect.isroutine(member) and key not in properties:
            yield from entry(f"{name}.{key}", member)


def page():
    index, parts = ["| Task | Names |", "|---|---|"], []
    for task, names in TASKS.items():
        links = (f"[`{name}`](#{name.lower().replace('.', '')})" for name in names.split())
        # `watch` and `Watch` share an anchor, and GitHub numbers the second.
        index.append(
            f"| {task} | {', '.join(links)} |".replace("`Watch`](#watch", "`Watch`](#watch-1")
        )
        parts.append(f"## {task}")
        for name in names.split():
            parts += entry(name, attrgetter(name)(bl))
    return "\n\n".join([INTRODUCTION.strip(), "\n".join(index), *parts]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
