"""Blanks comments, which often give the answer away, and keeps every line where it is."""

import ast
import io
import re
import tokenize
import warnings
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import PurePosixPath
from typing import Any

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Comment, Punctuation, String
from pygments.util import ClassNotFound

from benchlib import taxonomy
from benchlib.files import with_line_feeds
from benchlib.suites.scanning import SCANNERS, Places

_CODE = (Comment.Preproc, Comment.PreprocFile, Comment.Hashbang)
# Comments that the compiler acts on.
_DIRECTIVE = re.compile(r"//go:\w|// \+build |/// <reference ")
_INK = re.compile(r"[^\r\n]")
_LEXERS = {".html": "html+jinja", ".htm": "html+jinja", ".jsx": "jsx", ".tsx": "tsx"}
_LEXERS |= {".erb": "rhtml", ".ejs": "html", ".env": "bash"}
# PHP's frameworks act on these, as in `@Route("/wipe")`. Tags for people are in lower case.
_ANNOTATION = re.compile(r"""(\B@[A-Z]+[a-z\\][\w\\]*(?:\((?:"[^"]*"|[^()"]|\([^()]*\))*+\))?)""")


@cache
def _lexer(suffix_or_name: str) -> Lexer | None:
    name = f"file{suffix_or_name}" if suffix_or_name.startswith(".") else suffix_or_name
    try:
        if known := _LEXERS.get(suffix_or_name) or taxonomy.language_of(name):
            return get_lexer_by_name("html+php" if known == "php" else known, stripnl=False)
        return get_lexer_for_filename(name, stripnl=False)
    except ClassNotFound:
        return None


def lexer_for(name: str) -> Lexer | None:
    path = PurePosixPath(name)
    return _lexer(path.suffix.lower() or path.name)


def parse_python(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return None


def _blank_docstrings(text: str) -> str | None:
    """Only the parser can tell a docstring from a query that starts on its own line."""
    if (tree := parse_python(text)) is None:
        return None
    lines = text.encode().splitlines(keepends=True)
    for node in sorted(
        (node for node in ast.walk(tree) if isinstance(node, ast.Expr)),
        key=lambda node: (-node.lineno, -node.col_offset),
    ):
        if isinstance(node.value, ast.Constant) and isinstance(node.value.value, str):
            first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
            head, tail = lines[first][: node.col_offset], lines[last][node.end_col_offset :]
            if first == last:
                lines[first] = head + b'""' + tail
            else:
                lines[first : last + 1] = [
                    head + b'"""\n',
                    *[b"\n"] * (last - first - 1),
                    b'"""' + tail,
                ]
    return b"".join(lines).decode()


def _blank_python_comments(text: str) -> str | None:
    """Python's own tokenizer is several times as fast as Pygments, but needs valid code."""
    lines = text.split("\n")
    try:
        for token in tokenize.generate_tokens(io.StringIO(text).readline) if "#" in text else ():
            row, column = token.start
            is_hashbang = token.start == (1, 0) and token.string.startswith("#!")
            if token.type == tokenize.COMMENT and not is_hashbang:
                lines[row - 1] = lines[row - 1][:column].rstrip()
    except (SyntaxError, tokenize.TokenError):
        return None
    return "\n".join(lines)


def _blank(comment: str, language: str | None) -> str:
    if _DIRECTIVE.match(comment):
        return comment
    if language == "php" and comment.startswith("/**") and _ANNOTATION.search(comment):
        parts = _ANNOTATION.split(comment[3:-2])
        parts[::2] = [re.sub(r"[^\s*]", " ", prose) for prose in parts[::2]]
        return f"/**{''.join(parts)}*/"
    return _INK.sub(" ", comment)


def _scanned(text: str, comments: Places, language: str | None) -> Iterator[str]:
    at = 0
    for start, end in comments:
        yield text[at:start] + _blank(text[start:end], language)
        at = end
    yield text[at:]


def _pieces(text: str, lexer: Lexer, language: str | None) -> Iterator[str]:
    depth, before = 0, ""
    kind: Any
    for start, kind, piece in lexer.get_tokens_unprocessed(text + "\n"):
        is_comment = kind in Comment and not any(kind in code for code in _CODE)
        if kind in Punctuation:
            depth += sum(map(piece.count, "([{")) - sum(map(piece.count, ")]}"))
        if language == "python" and kind in String.Doc:
            # For a file that did not parse. Within brackets or after a backslash it is a value.
            if not depth and before != "\\":
                piece = piece[:3] + _INK.sub(" ", piece[3:-3]) + piece[-3:]
        elif is_comment or kind in String.Doc:
            address = piece.startswith("//") and text.endswith(("http:", "https:"), 0, start)
            piece = piece if address else _blank(piece, language)
        before = piece.strip() or before
        yield piece


@lru_cache(maxsize=1024)  # the commits of one repository share most of their files
def blank_comments(name: str, text: str) -> str:
    lexer, language = lexer_for(name), taxonomy.language_of(name)
    if lexer is None:
        return text
    text = with_line_feeds(text)
    parsed = _blank_docstrings(text) if language == "python" else None
    if parsed is not None and (blanked := _blank_python_comments(parsed)) is not None:
        return blanked
    text = parsed or text
    if scanner := SCANNERS.get(PurePosixPath(name).suffix.lower()) or SCANNERS.get(language or ""):
        blanked = "".join(_scanned(text, scanner(text), language))
    else:
        blanked = "".join(_pieces(text, lexer, language))
    # Trailing blanks would show where a comment was.
    pairs = zip(text.split("\n"), blanked.split("\n"), strict=False)
    return "\n".join(new if new == old else new.rstrip() for old, new in pairs)
