"""Text and tables as HTML. Everything is escaped unless it is already `Markup`."""

import os
import re
from collections.abc import Iterable
from functools import cache
from typing import Any
from urllib.parse import quote, urlencode

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from benchlib.stats import words
from benchlib.tables import LOSSES

MAX_ROWS = 500
# Columns that hold a tool's own words, which may quote the code.
_QUOTING = re.compile(
    r"(.*_)?(finding|title|description|snippet|detail|output|answer|observed|url|request|proof|invented)"
)
# White to dark blue: the order survives any kind of colour blindness, and print.
_PALE, _DARK = (247, 251, 255), (8, 69, 148)
_FOLD = Markup("<details><summary>{}</summary>{}</details>")
_BADGES = {
    "standing",
    "outcome",
    "status",
    "verdict",
    "grounded",
    "claimed_in_review",
    "proved_by_request",
}
_FACETS = {"run": "run", "language": "language", "vuln_class": "class", "reason": "reason"}
_FACETS |= {"case": "case"}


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
        return f'<div class="mathjax_ignore">{self.markup}</div>'

    def __repr__(self) -> str:
        return self.text or words.one_line(self.markup.striptags())


def badge(text: str) -> Markup:
    return Markup('<span class="badge" data-kind="{0}">{0}</span>').format(text)


def point(title: str, text: str) -> Markup:
    return Markup("<strong>{}</strong> {}").format(title, text)


def signature(text: str) -> Markup:
    return Markup('<p class="signature"><small>{}</small></p>').format(text)


def bullets(items: Iterable[object]) -> Markup:
    listed = Markup("\n").join(Markup("<li>{}</li>").format(item) for item in items)
    return Markup('<ul class="answer">{}</ul>').format(listed)


def _shade(value: float) -> str:
    share = min(max(value, 0), 1)
    colour = "".join(f"{round(a + (b - a) * share):02x}" for a, b in zip(_PALE, _DARK, strict=True))
    return f' style="background:#{colour};color:{"#fff" if share > 0.62 else "#000"}"'


def _linked(content: Markup, choice: dict[str, Any]) -> Markup:
    """To the site's list of cases, narrowed."""
    known = {name: value for name, value in choice.items() if not words.missing(value)}
    return Markup('<a href="cases.html#{}">{}</a>').format(
        urlencode(known, doseq=True, quote_via=quote), content
    )


def _ends(name: object) -> tuple[str, str]:
    return ("low", "high") if name == "difference" else (f"{name}_low", f"{name}_high")


def _content(row: dict[Any, Any], name: str, group: object, heat: bool) -> Markup:
    """One value, with its interval if the row has one."""
    value = row[name, group]
    if words.missing(value):
        return Markup(words.DASH)
    if name in _BADGES:
        return badge(value)
    if name == "" and group in LOSSES:
        return escape(words.count(value))
    if heat and isinstance(value, float):
        return Markup("{:.2f}").format(value)
    low, high = (row.get((end, group), float("nan")) for end in _ends(name))
    ends = words.interval(low, high, signed=name == "difference")
    text = escape(words.value(name, value))
    if name in ("baseline_finding", "candidate_finding"):  # the case's page has them whole
        text = escape(words.one_line(value, 140))
    return Markup("{} <small>{}</small>").format(text, ends) if ends else text


def _marks(table: pd.DataFrame) -> dict[str, str]:
    """The runs that are samples or stopped early, if the table tells."""
    columns = ["run", "sample", "stopped_early"]
    if "run" not in [*table.columns] or not table.columns.is_unique:
        return {}
    rows = (
        table.reindex(columns=columns, fill_value=False).drop_duplicates().itertuples(index=False)
    )
    return {run: mark for run, *flags in rows if (mark := words.run_mark(*flags))}


def _table(
    table: pd.DataFrame,
    links: dict[str, Any] | None,
    runs: list[str],
    heat: bool,
    marks: dict[str, str],
) -> Markup:
    """Each column is known by (name, group). Only the columns of a pivot have a group."""
    across = table.columns.names[-1]
    keys = [x if isinstance(x, tuple) else ("", x) if across else (x, None) for x in table.columns]
    keys = [(key[0], key[-1]) for key in keys]
    if any(table.index.names) or not pd.api.types.is_integer_dtype(table.index):
        keys = [(name or " ", None) for name in table.index.names] + keys
        table = pd.concat([table.index.to_frame(index=False), table.reset_index(drop=True)], axis=1)
    folded = {(end, group) for name, group in keys for end in _ends(name)}
    numbers = {key: dtype.kind in "iuf" for key, dtype in zip(keys, table.dtypes, strict=True)}
    shown = [key for key in keys if key not in folded]
    several = len({name for name, group in shown if group is not None}) > 1
    # On a narrow screen, this column stays in sight.
    named = dict.fromkeys([x for x in shown if not numbers[x]][:1], ' class="name"')
    head, body = "", []
    for name, group in shown:
        title = words.title(name) if group is None else group
        title = f"{words.title(name)}: {group}" if several and group is not None else title
        kind = " data-v" if numbers[name, group] else named.get((name, group), "")
        head += f"<th{kind}><span>{escape(title)}</span></th>"
    for values in table.head(MAX_ROWS).itertuples(index=False, name=None):
        row, cells = dict(zip(keys, values, strict=True)), ""
        choice = {facet: row[x, None] for x, facet in _FACETS.items() if (x, None) in row}
        for name, group in shown:
            value, content = row[name, group], _content(row, name, group, heat)
            if links is not None and not words.missing(value):
                if group is not None and across in _FACETS:
                    content = _linked(content, links | choice | {_FACETS[across]: group})
                elif group is None and name == "case":  # the list passes this on to the case
                    at = row.get(("label", None), row.get(("place", None), ""))
                    content = _linked(content, links | {"run": runs, "open": at} | choice)
                elif group is None and name == "run":
                    content = _linked(content, links | choice)
            if name in ("run", "baseline", "candidate") and str(value) in marks:
                content += Markup(" <small>{}</small>").format(marks[str(value)])
            attributes = ' class="long"' if len(words.value(name, value)) > 40 else ""
            attributes = named.get((name, group), attributes)
            if numbers[name, group]:  # the site's script sorts by this
                attributes = f' data-v="{"" if words.missing(value) else round(value, 4)}"'
                attributes += _shade(value) if heat and not words.missing(value) else ""
            cells += f"<td{attributes}>{content}</td>"
        body.append(f"<tr>{cells}</tr>\n")
    cut = f"<p>The first {MAX_ROWS} of {len(table):,} rows.</p>" if len(table) > MAX_ROWS else ""
    return Markup(
        f'<div class="scroll"><table class="{"heat" if heat else "plain"}"><thead><tr>{head}</tr>'
        f"</thead><tbody>\n{''.join(body)}</tbody></table></div>{cut}"
    )


def show(
    content: pd.DataFrame | pd.Series | str | list[str] | Html,
    of: pd.DataFrame | None = None,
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
        of: The verdicts behind the table. On the site, its cells then link to their cases.
        columns: Show only these, each with its interval.
        heat: Shade each number, from white at 0 to dark blue at 1.
        fold: Hide it behind this title, to be opened with a click.
        empty: What to say in place of an empty table.

    >>> bl.show(pd.DataFrame({"run": ["<b>"], "f1": [2 / 3]})).markup.striptags()
    'RunF1 <b>0.667'
    """
    if fold and isinstance(content, str | Html):
        if isinstance(content, str):
            content = Html(Markup("<pre>{}</pre>").format(content))
        return Html(
            None if os.environ.get(words.NO_SOURCE) else _FOLD.format(fold, content), text=fold
        )
    if isinstance(content, Html):
        return content
    if isinstance(content, str | list):
        return Html(content if isinstance(content, str) else bullets(content))
    table = content.to_frame() if isinstance(content, pd.Series) else content
    if table.empty:
        return Html(empty)
    marks = _marks(table if of is None else of)
    if not columns and "run" in [*table.columns]:  # they are shown beside the run's name
        table = table.drop(columns=[x for x in table.columns if x in ("sample", "stopped_early")])
    if columns:
        ends = [end for name in columns for end in _ends(name) if end in table]
        table = table[[*dict.fromkeys([*columns, *ends])]]
    links = None
    if of is not None and len(of) and os.environ.get("BENCHLIB_SITE"):
        languages = of["language"].dropna().unique()
        links = {
            "mode": of["mode"].iloc[0],
            "language": languages[0] if len(languages) == 1 else None,
        }
    elif os.environ.get("BENCHLIB_SITE") and {"case", "place"} <= {*table.columns}:
        links = {}
    if {"case", "label"} <= {*table.columns} and table["label"].tolist() == table["case"].tolist():
        table = table.drop(columns="label")
    if os.environ.get(words.NO_SOURCE) and not table.columns.name:
        table = table.loc[:, [not _QUOTING.fullmatch(str(name)) for name in table]]
    runs = [] if of is None or of["run"].nunique() > 2 else list(of["run"].unique())
    markup = _table(table, links, runs, heat, marks)
    if fold:
        markup = _FOLD.format(fold, markup)
    return Html(markup, text=table.to_string(max_rows=10, max_cols=8, max_colwidth=30))


@cache
def templates(package: str = "benchlib.report") -> Environment:
    return Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        auto_reload=False,
    )
