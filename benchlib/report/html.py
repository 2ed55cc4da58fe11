"""Text and tables as HTML. Everything is escaped unless it is already `Markup`."""

import os
import re
from collections.abc import Iterable
from functools import cache
from math import nan
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from benchlib.stats import words
from benchlib.stats.pair import TwoRuns
from benchlib.stats.tables import LOSSES
from benchlib.stats.watch_state import Watch

MAX_ROWS = 500
# Columns that hold a tool's own words, which may quote the code, or a judge's name.
_QUOTING = re.compile(
    r"said|input|method|rule_id|judge|"
    r"(.*_)?(finding|title|description|snippet|detail|output|answer|observed|url|request|proof|invented)"
)
# White to dark blue: the order survives any kind of colour blindness, and print.
_PALE, _DARK = (247, 251, 255), (8, 69, 148)
FOLD = Markup("<details><summary>{}</summary>{}</details>")
# JupyterLab lacks the site's styles, and would run a number into its interval.
_JUPYTER_STYLE = """<style>
.benchlib :is(td small, dd > strong) { display: block }
.benchlib :is(td[data-v], td.name) { white-space: nowrap }
.benchlib :is(td, th):not([data-v]) { text-align: left !important }
.benchlib .heat th[data-v] span { writing-mode: vertical-rl; rotate: 180deg }
.benchlib .cards > div { display: flex; margin-bottom: 0.6em }
.widget-html .benchlib :is(td, th) { padding: 0 8px }
</style>"""
_BADGES = {
    "gate",
    "standing",
    "outcome",
    "status",
    "verdict",
    "grounded",
    "claimed_in_review",
    "proved_by_request",
}
# The columns by which the site's list of cases can be narrowed, and its name for each.
_FACETS = {
    "run": "run",
    "language": "language",
    "vuln_class": "class",
    "reason": "reason",
    "case": "case",
}
_RUN_FLAGS = ["sample", "stopped_early"]  # shown beside a run's name, and not as columns


class Html:
    """Blocks that a notebook shows. Anything but `Markup` becomes a paragraph of text."""

    def __init__(self, *blocks: "str | Html | None", text: str | None = None) -> None:
        self.markup = Markup("\n").join(
            block if hasattr(block, "__html__") else Markup("<p>{}</p>").format(block)
            for block in blocks
            if block
        )
        self.text = text

    def __html__(self) -> Markup:
        return self.markup

    def _repr_html_(self) -> str:
        # The class stops JupyterLab from reading a finding's dollar signs as mathematics.
        style = "" if os.environ.get("BENCHLIB_SITE") else _JUPYTER_STYLE
        return f'<div class="benchlib mathjax_ignore">{style}{self.markup}</div>'

    def __repr__(self) -> str:
        return self.text or words.one_line(self.markup.striptags())


def badge(text: str) -> Markup:
    return Markup('<span class="badge" data-kind="{0}">{0}</span>').format(text)


def point(title: str, text: str) -> Markup:
    return Markup("<strong>{}</strong> {}").format(title, text)


def signature(text: str) -> Markup:
    return Markup('<p class="signature"><small>{}</small></p>').format(text)


def prose(text: object) -> Markup:
    """A message, with what it has in backticks as code."""
    escaped = str(escape(text))  # in a Markup, `re.sub` would escape the tags too
    return Markup(re.sub(r"`([^`<>]+)`", r"<code>\1</code>", escaped))


def bullets(items: Iterable[object]) -> Markup:
    listed = Markup("\n").join(Markup("<li>{}</li>").format(prose(item)) for item in items)
    return Markup('<ul class="answer">{}</ul>').format(listed)


class _Column(NamedTuple):
    name: Any
    group: Any = None  # only in a pivot, where it may be a run or a language


_Row = dict[_Column, Any]


def _interval_names(name: object) -> tuple[str, str]:
    return ("low", "high") if name == "difference" else (f"{name}_low", f"{name}_high")


def _flatten(table: pd.DataFrame) -> tuple[pd.DataFrame, list[_Column]]:
    """The table with its index as columns, unless that only numbers the rows."""
    columns = []
    for label in table.columns:
        if isinstance(label, tuple):
            columns.append(_Column(label[0], label[-1]))
        elif table.columns.names[-1]:
            columns.append(_Column("", label))
        else:
            columns.append(_Column(label))
    if any(table.index.names) or not pd.api.types.is_integer_dtype(table.index):
        columns = [_Column(name or " ") for name in table.index.names] + columns
        table = pd.concat([table.index.to_frame(index=False), table.reset_index(drop=True)], axis=1)
    return table, columns


def _content(row: _Row, column: _Column, heat: bool) -> Markup:
    """One value, with its interval if the row has one."""
    name, value = column.name, row[column]
    if words.missing(value):
        return Markup(words.DASH)
    if name in _BADGES:
        return badge(value)
    if name == "" and column.group in LOSSES:
        return escape(words.count(value))
    if heat and isinstance(value, float):
        return Markup("{:.2f}").format(value)
    if name in ("baseline_finding", "candidate_finding"):  # the case's page has them whole
        return escape(words.one_line(value, 140))
    low, high = (row.get(_Column(end, column.group), nan) for end in _interval_names(name))
    if interval := words.interval(low, high, signed=name == "difference"):
        return Markup("{} <small>{}</small>").format(words.value(name, value), interval)
    return escape(words.value(name, value))


def _number_attributes(value: float, heat: bool) -> str:
    """The site's script sorts by `data-v`."""
    if words.missing(value):
        return ' data-v=""'
    attributes = f' data-v="{round(value, 4)}"'
    if heat:
        share = min(max(value, 0), 1)
        channels = (round(a + (b - a) * share) for a, b in zip(_PALE, _DARK, strict=True))
        ink = "#fff" if share > 0.62 else "#000"
        attributes += f' style="background:#{bytes(channels).hex()};color:{ink}"'
    return attributes


class _Links(NamedTuple):
    """How a table's cells link to the site's list of cases."""

    common: dict[str, Any]  # what narrows the list for every cell
    runs: list[str]  # those that a case opens with
    was: list[str]  # those that they are held against; the page takes a typical one

    def around(self, content: Markup, row: _Row, column: _Column, pivoted_by: Any) -> Markup:
        place = row.get(_Column("label"), row.get(_Column("place"), ""))
        opened = {"run": self.runs, "was": self.was, "open": place}
        if column.group is not None and pivoted_by == "night":
            choice = opened | _facets(row) | {"run": column.group}
        elif column.group is not None and pivoted_by in _FACETS:
            choice = _facets(row) | {_FACETS[pivoted_by]: column.group}
        elif column == _Column("case"):
            choice = opened | _facets(row)
        elif column == _Column("group") and self.was and _Column("slice") in row:
            choice = {"run": self.runs[-1], "was": self.was, row[_Column("slice")]: row[column]}
        elif column == _Column("run"):
            choice = _facets(row)
        else:
            return content
        known = {k: v for k, v in (self.common | choice).items() if not words.missing(v)}
        query = urlencode(known, doseq=True, quote_via=quote)
        return Markup('<a href="cases.html#{}">{}</a>').format(query, content)


def _facets(row: _Row) -> dict[str, Any]:
    return {facet: row[_Column(name)] for name, facet in _FACETS.items() if _Column(name) in row}


def _links(table: pd.DataFrame, verdicts: pd.DataFrame | TwoRuns | Watch | None) -> _Links | None:
    if not os.environ.get("BENCHLIB_SITE"):
        return None
    if isinstance(verdicts, TwoRuns):
        return _Links({}, [verdicts.candidate], [verdicts.baseline])
    if isinstance(verdicts, Watch):
        return _Links({}, [*verdicts.recent] or [verdicts.latest], [*verdicts.baseline])
    if verdicts is None or verdicts.empty:
        return _Links({}, [], []) if "case" in table.columns else None
    languages, runs = verdicts["language"].dropna().unique(), verdicts["run"].unique()
    language = languages[0] if len(languages) == 1 else None
    common = {"mode": verdicts["mode"].iloc[0], "language": language}
    return _Links(common, list(runs) if len(runs) <= 2 else [], [])


def _run_marks(table: pd.DataFrame) -> dict[str, str]:
    """The runs that are samples or stopped early, if the table tells."""
    if "run" not in [*table.columns] or not table.columns.is_unique:
        return {}
    flagged = table.reindex(columns=["run", *_RUN_FLAGS], fill_value=False).drop_duplicates()
    rows = flagged.itertuples(index=False)
    return {run: mark for run, *flags in rows if (mark := words.run_mark(*flags))}


def _head(columns: list[_Column], numeric: set[_Column], sticky: _Column | None) -> str:
    measures = {column.name for column in columns if column.group is not None}
    cells = []
    for column in columns:
        if column.group is None:
            title = words.title(column.name)
        elif len(measures) > 1:
            title = f"{words.title(column.name)}: {column.group}"
        else:
            title = column.group
        attributes = ' class="name"' if column == sticky else ""
        if column in numeric:
            attributes = " data-v"
        cells.append(f"<th{attributes}><span>{escape(title)}</span></th>")
    return f"<thead><tr>{''.join(cells)}</tr></thead>"


def _table(table: pd.DataFrame, links: _Links | None, marks: dict[str, str], heat: bool) -> Markup:
    pivoted_by = table.columns.names[-1]
    table, columns = _flatten(table)
    # Of two columns with one name, the last is shown.
    dtypes = dict(zip(columns, table.dtypes, strict=True))
    numeric = {column for column, dtype in dtypes.items() if dtype.kind in "iuf"}
    interval_ends = {_Column(end, x.group) for x in columns for end in _interval_names(x.name)}
    shown = [column for column in columns if column not in interval_ends]
    # On a narrow screen, the first column of text stays in sight.
    sticky = next((column for column in shown if column not in numeric), None)

    def cell(row: _Row, column: _Column) -> str:
        value, content = row[column], _content(row, column, heat)
        if links and not words.missing(value):
            content = links.around(content, row, column, pivoted_by)
        if column.name in ("run", "baseline", "candidate") and str(value) in marks:
            content += Markup(" <small>{}</small>").format(marks[str(value)])
        if column in numeric:
            attributes = _number_attributes(value, heat)
        elif column == sticky:
            attributes = ' class="name"'
        else:
            attributes = ' class="long"' if len(words.value(column.name, value)) > 40 else ""
        return f"<td{attributes}>{content}</td>"

    body = []
    for values in table.head(MAX_ROWS).itertuples(index=False, name=None):
        row = dict(zip(columns, values, strict=True))
        body.append(f"<tr>{''.join(cell(row, column) for column in shown)}</tr>\n")
    cut = f"<p>The first {MAX_ROWS} of {len(table):,} rows.</p>" if len(table) > MAX_ROWS else ""
    return Markup(
        f'<div class="scroll"><table class="{"heat" if heat else "plain"}">'
        f"{_head(shown, numeric, sticky)}<tbody>\n{''.join(body)}</tbody></table></div>{cut}"
    )


def _public_place(place: Any) -> Any:
    if words.missing(place):
        return place
    path, line = re.split(r"(:\d+|:\?|)\Z", place, maxsplit=1)[:2]
    return words.path(path) + line


def publishable(table: pd.DataFrame) -> pd.DataFrame:
    """On a site without source, the table without the tools' words. Otherwise, the table."""
    if not os.environ.get(words.NO_SOURCE):
        return table
    for level in {"path", "file"}.intersection(table.index.names):
        table = table.rename(index=words.path, level=level)
    if table.columns.name:  # a pivot, whose columns are runs or classes
        return table
    table = table.loc[:, [not _QUOTING.fullmatch(str(name)) for name in table]]
    ways: dict[str, Any] = {"path": words.path, "file": words.path, "place": _public_place}
    ways["conversion"] = lambda told: "ok" if told == "ok" else "refused"
    ways["unread"] = lambda own: tuple(map(words.path, own)) if isinstance(own, tuple) else own
    return table.assign(**{name: table[name].map(ways[name]) for name in ways if name in table})


def _choose_columns(table: pd.DataFrame, wanted: list[str] | None) -> pd.DataFrame:
    if wanted:
        ends = [end for name in wanted for end in _interval_names(name) if end in table]
        table = table[[*dict.fromkeys([*wanted, *ends])]]
    elif "run" in [*table.columns]:
        table = table.drop(columns=[name for name in table.columns if name in _RUN_FLAGS])
    if {"case", "label"} <= {*table.columns} and table["label"].tolist() == table["case"].tolist():
        table = table.drop(columns="label")
    return publishable(table)


def show(
    content: pd.DataFrame | pd.Series | str | list[str] | Html,
    of: pd.DataFrame | TwoRuns | Watch | None = None,
    *,
    columns: list[str] | None = None,
    heat: bool = False,
    fold: str | None = None,
    empty: str | None = "There is nothing to list.",
) -> Html:
    """A table or some text, made to be read. Tools' text is escaped, unlike with a pandas Styler.

    Rates are rounded, and `f1_low` and `f1_high` go into the cell of `f1`.

    Args:
        content: A table (the first 500 rows are shown), text, a list of sentences, or a case.
        of: The verdicts, comparison or watch behind the table. On the site, its cells then link to
            their cases.
        columns: Show only these, each with its interval.
        heat: Shade each number, from white at 0 to dark blue at 1.
        fold: Hide it behind this title, to be opened with a click.
        empty: What to say in place of an empty table.

    >>> bl.show(pd.DataFrame({"run": ["<b>"], "f1": [2 / 3]})).markup.striptags()
    'RunF1 <b>0.667'
    """
    if fold and isinstance(content, str | Html):
        if os.environ.get(words.NO_SOURCE):  # folded text is a tool's answer, or a case
            return Html(text=fold)
        if isinstance(content, str):
            content = Markup("<pre>{}</pre>").format(content)
        return Html(FOLD.format(fold, content), text=fold)
    if isinstance(content, Html):
        return content
    if isinstance(content, str | list):
        return Html(content if isinstance(content, str) else bullets(content))
    table = content.to_frame() if isinstance(content, pd.Series) else content
    if table.empty:
        return Html(empty)
    marks = _run_marks(of if isinstance(of, pd.DataFrame) else table)
    table = _choose_columns(table, columns)
    markup = _table(table, _links(table, of), marks, heat)
    if fold:
        markup = FOLD.format(fold, markup)
    return Html(markup, text=table.to_string(max_rows=10, max_cols=8, max_colwidth=30))


@cache
def templates() -> Environment:
    return Environment(
        loader=PackageLoader("benchlib.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        auto_reload=False,
    )
