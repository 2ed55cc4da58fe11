"""A file's code without what changes no behaviour: layout, comments, type hints and versions."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from benchlib import taxonomy
from benchlib.suites.comments import blank_comments, parse_python

_VERSION = re.compile(r"""([\w.]+[ .])?["']?_*version(_info|_tuple)?_*["']?\s*[:=].*\d""", re.I)
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+|\S""")
_NO_CODE = ('""', '"""', "if TYPE_CHECKING:", "if t.TYPE_CHECKING:", "if typing.TYPE_CHECKING:")
_TYPE = r"[\w.]+(?:<[^()=\n]{0,200}>)?(?:\[\])*"
_TYPESCRIPT_HINT = re.compile(rf"\??: ?{_TYPE}(?: ?\| ?{_TYPE})*(?= ?(?:[,)={{;]|$))")
# Elsewhere, a colon is more likely that of an object's key.
_DECLARATION = re.compile(
    r"\b(function|public|private|protected)\b[^{]*|\b(let|const|var) \w+[^=]*"
)
_SIGNATURE = re.compile(r"\([^(){}]*\)[^(){}]*(?=\{$|=>)")


class CodeLine(NamedTuple):
    number: int
    tokens: tuple[str, ...]

    @property
    def text(self) -> str:
        return " ".join(self.tokens)


def _hints(tree: ast.AST) -> Iterator[ast.expr]:
    for node in ast.walk(tree):
        hint = getattr(node, "annotation", None) or getattr(node, "returns", None)
        # One with a call in it does something, as `Annotated[str, Query(max_length=9)]` does.
        if hint and not any(isinstance(part, ast.Call) for part in ast.walk(hint)):
            yield hint


def _without_python_hints(text: str) -> str:
    if (tree := parse_python(text)) is None:
        return text
    lines = text.encode().split(b"\n")
    for hint in sorted(_hints(tree), key=lambda x: (x.lineno, x.col_offset), reverse=True):
        first, last = hint.lineno - 1, (hint.end_lineno or hint.lineno) - 1
        head = lines[first][: hint.col_offset].rstrip().removesuffix(b":").removesuffix(b"->")
        tail = lines[last][hint.end_col_offset :]
        lines[first : last + 1] = [head + tail, *[b""] * (last - first)]
    return b"\n".join(lines).decode()


def _without_typescript_hints(line: str) -> str:
    for pattern in (_DECLARATION, _SIGNATURE):
        line = pattern.sub(lambda found: _TYPESCRIPT_HINT.sub("", found[0]), line)
    return line


def _token(word: str) -> str:
    """A formatter may change the kind of quotes. In a shell or PHP that changes what `$` does."""
    is_plain_string = len(word) > 1 and word[0] == "'" and not re.search(r'["$#\\]', word)
    return f'"{word[1:-1]}"' if is_plain_string else word


def code_lines(name: str, lines: list[str]) -> list[CodeLine]:
    """The lines that hold any code."""
    text, language = blank_comments(name, "\n".join(lines)), taxonomy.language_of(name)
    if language == "python":
        text = _without_python_hints(text)
    found = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line in _NO_CODE or _VERSION.match(line[:200]):
            continue
        if language == "typescript" and len(line) < 500:
            line = _without_typescript_hints(line)
        if tokens := tuple(map(_token, _TOKEN.findall(line.rstrip(",;\\")))):
            found.append(CodeLine(number, tokens))
    return found
