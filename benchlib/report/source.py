"""Source code as highlighted HTML."""

from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import chain
from typing import Any

import pygments
from markupsafe import Markup
from pygments.formatters import HtmlFormatter
from pygments.lexers.special import TextLexer
from pygments.token import Name, Operator, Punctuation, Text, Whitespace

from benchlib.files import decode, split_lines
from benchlib.model import Span
from benchlib.suites.comments import lexer_for
from benchlib.suites.edits import joined

AROUND = 6  # lines shown before and after a place
MAX_LINES, MAX_WIDTH = 500, 500
# These have no colour. Their tags would be half of a page.
_PLAIN = dict.fromkeys((Name, Name.Other, Operator, Punctuation, Whitespace), Text)


@cache
def source_styles() -> Markup:
    """The code brings its own background, so it reads in a light and a dark theme alike."""
    rules = HtmlFormatter(style="xcode").get_token_style_defs(".source")  # type: ignore[no-untyped-call]
    extra = ".source,div.source pre{background:#f8f9fb!important;color:#000!important}"
    extra += ".source .hll{background:#ffe9a8;display:block}"
    extra += ".source .linenos{color:#666;margin-right:1em;user-select:none}"
    extra += ".finding small{display:block}.finding .badge{font-weight:600}"
    return Markup(f"<style>{''.join(rule.partition(' /*')[0] for rule in rules)}{extra}</style>")


@cache
def _formatter() -> HtmlFormatter[str]:
    return HtmlFormatter(cssclass="source", linenos="inline")


@lru_cache(maxsize=16)
def _tokens_by_line(name: str, content: bytes) -> list[list[tuple[Any, str]]]:
    """Reads the whole file: from the middle of a docstring, code and text would swap colours."""
    lines = [line.replace("\r", "") for line in split_lines(decode(content))]
    lexer = lexer_for(name) or TextLexer(stripnl=False)
    rows: list[list[tuple[Any, str]]] = [[]]
    for kind, text in lexer.get_tokens("".join(f"{line[:MAX_WIDTH]}\n" for line in lines)):
        *ended, rest = text.split("\n")
        for part in ended:
            rows[-1].append((_PLAIN.get(kind, kind), f"{part}\n"))
            rows.append([])
        rows[-1].append((_PLAIN.get(kind, kind), rest))
    return rows[: len(lines)]


def excerpt(
    name: str,
    content: bytes,
    marked: Iterable[Span],
    around: int = AROUND,
    below: int | None = None,
) -> Markup:
    """The marked lines and those around them. With no mark, the start of the file."""
    lines = _tokens_by_line(name, content)
    spans = sorted(marked)
    formatter, parts = _formatter(), []  # making one costs more than highlighting a case
    windows = joined((max(first - around, 1), last + (below or around)) for first, last in spans)
    for start, end in windows or [(1, len(lines))]:
        shown = lines[start - 1 : end][:MAX_LINES]
        numbers = range(start, start + len(shown))
        formatter.linenostart = start
        formatter.hl_lines = {n - start + 1 for n in numbers if any(a <= n <= b for a, b in spans)}
        if shown:
            parts.append(pygments.format(chain.from_iterable(shown), formatter))
    return Markup("".join(parts))
