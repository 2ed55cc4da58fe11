"""The function that a line is in. It goes by indentation, so it needs no parser for a language."""

import re
from collections.abc import Sequence

from benchlib.model import Span

_KEYWORD = re.compile(r"\b(def|function|func|fn|fun|sub)\b[\s*(]|=>\s*[{(]?$|\bdo( \|.*\|)?$")
_SIGNATURE = re.compile(r"[\w>\]]\s?\(")
_NO_FUNCTION = re.compile(
    r"\W*(if|else|elif|elsif|for|foreach|while|do|switch|match|case|when|with|try|catch|except"
    r"|unless|until|using|lock|synchronized|return|raise|throw|class|async (for|with))\b"
)
# Short strings and comments are matched too, so that a stray backtick in one opens no long string.
_TEXT = re.compile(
    r'(?P<long>""".*?"""|\'\'\'.*?\'\'\'|`[^`]*`)'
    r"""|"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'"""
    r"|(?:(?<!\S)(?:#|//|/\*)|^[ \t]*\* )[^\n]*",
    re.S | re.M,
)
# These may stand at any depth: comments, the preprocessor's lines, and labels.
_NO_DEPTH = re.compile(r"\s*($|#|//|/?\*[\s*/])|(?!else|try|except|finally)\w+:\s*$")
_WIDTH = 500  # characters of a line that are looked at


def _emptied_if_long(text: re.Match[str]) -> str:
    return '""' + "\n" * text[0].count("\n") if text["long"] else text[0]


class Outline:
    """A file's functions."""

    def __init__(self, lines: Sequence[str]) -> None:
        text = _TEXT.sub(_emptied_if_long, "\n".join(lines))
        self.functions: list[Span] = []  # an inner one comes before the one that holds it
        # The statements that are still open: depth, first line, and the text before the body.
        heads: list[tuple[int, int, str]] = []
        last = 0
        for number, line in enumerate([*text.split("\n"), "."], 1):  # the dot closes them all
            if _NO_DEPTH.match(line):
                continue
            depth, code = len(line) - len(line.lstrip()), line.strip()[:_WIDTH]
            while heads and heads[-1][0] > depth:
                self._close(*heads.pop()[1:], last)
            last, before = number, last
            if heads and heads[-1][0] == depth:
                _, first, head = heads.pop()
                if code.startswith((")", "{")):  # the rest of a signature
                    heads.append((depth, first, f"{head} {code}"[:_WIDTH]))
                    continue
                is_end = code.startswith("}") or code == "end"
                self._close(first, head, number if is_end else before)
            heads.append((depth, number, code))

    def _close(self, first: int, head: str, last: int) -> None:
        if last == first or _NO_FUNCTION.match(head):
            return
        is_signature = _SIGNATURE.search(head) and ")" in head and head.endswith("{")
        if _KEYWORD.search(head) or is_signature:
            self.functions.append((first, last))

    def enclosing(self, first: int, last: int | None = None) -> Span | None:
        """The innermost function that holds this line, or all of these."""
        holders = (
            span for span in self.functions if span[0] <= first and (last or first) <= span[1]
        )
        return next(holders, None)
