"""Finds the comments of a source text, in the languages where Pygments takes code for one.

Each scanner steps over whatever may hold `//` or `/*` as data, and gives the comments' places.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial

Places = Iterator[tuple[int, int]]  # each: where it starts and ends in the text

_BLOCK = r"/\*.*?(?:\*/|\Z)"
_STRING = r'"(?:\\.|[^"\\\n])*+"'
_CHARACTER = r"'(?:\\.[\w{}]*|[^'\\\n])'"
_BLOCK_EDGE = re.compile(r"/\*|\*/")


def _tokens(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.S | re.X)


_C = _tokens(
    r'R"([^\s()\\]{0,16})\(.*?\)\1"',
    r"\#[ \t]*include[ \t]*<[^>\n]*>",
    r"\b\d\w*+(?:'\w+)+",  # 1'000
    _STRING,
    r"'(?:\\.|[^'\\\n]){1,12}'",
    rf"(?P<comment> //(?:\\\n|[^\n])* | {_BLOCK} )",
)
_COMMENT = rf"(?P<comment> //[^\n]* | {_BLOCK} )"
_JAVA = _tokens(r'"{3}(?:\\.|[^\\])*?"{3}', _STRING, _CHARACTER, _COMMENT)
_GO = _tokens("`[^`]*`", _STRING, _CHARACTER, _COMMENT)
_RUST = _tokens(
    r'\b[bc]?r(\#*)".*?"\1', r'"(?:\\.|[^"\\])*+"', _CHARACTER, r"(?P<comment> //[^\n]* | /\* )"
)
_PHP_START = re.compile(r"<\?(?!xml\b)|(?P<comment><!--(?:(?!<\?|<!--).)*?-->)", re.S)
_PHP = _tokens(
    r"(?P<end> \?> )",
    r"""<<<[ \t]*(?P<quote>["']?)(?P<name>\w+)(?P=quote)(?=\n) .*? (?:\n[ \t]*(?P=name)\b|\Z)""",
    r"'(?:\\.|[^'\\])*+'",
    r'"(?:\\.|\{\$[^{}\n]*\}|[^"\\])*+"',  # as in "{$row["id"]}"
    r"`(?:\\.|[^`\\])*+`",
    rf"(?P<comment> (?://|\#(?!\[)) (?:(?!\?>)[^\n])* | {_BLOCK} )",
)


def _flat(pattern: re.Pattern[str], text: str) -> Places:
    return (token.span() for token in pattern.finditer(text) if token["comment"])


def _rust(text: str) -> Places:
    """Its block comments nest."""
    at = 0
    while token := _RUST.search(text, at):
        at, depth = token.end(), int(token["comment"] == "/*")
        while depth and (edge := _BLOCK_EDGE.search(text, at)):
            at, depth = edge.end(), depth + (1 if edge[0] == "/*" else -1)
        if token["comment"]:
            yield token.start(), at


def _php(text: str) -> Places:
    """Code lies between `<?` and `?>`, which also ends a `//` comment. The rest is HTML."""
    at, pattern = 0, _PHP_START
    while token := pattern.search(text, at):
        at = token.end()
        if token["comment"]:
            yield token.span()
        elif pattern is _PHP_START:
            pattern = _PHP
        elif token["end"]:
            pattern = _PHP_START


_QUOTED = rf"{_STRING} | '(?:\\.|[^'\\\n])*+'"
_JS = {
    "code": _tokens(
        _COMMENT, rf"(?P<value> {_QUOTED} | [.\#]?[\w$]+ )", r"\.{3} | \+\+ | -- | << | \S"
    ),
    "template": _tokens(r"\\. | ` | \$\{"),
    "tag": _tokens(
        _COMMENT, r"""(?P<value> "[^"]*" | '[^']*' | [\w$.:=-]+ | <[^<>]*> )""", r"/\s*> | \S"
    ),
    "text": _tokens(r"\{ | </[^<>]*> | <"),
}
_REGEX = re.compile(r"/(?:\\.|\[(?:\\.|[^\]\\\n])*+\]|[^/\\\n\[])++/")
_TAG_NAME = re.compile(r"\s*([\w$.:-]*)")
_CLOSING_TAG = re.compile(r"</\s*([\w$.:-]*)\s*>")
_CONDITIONS = ("if", "while", "for", "with")
_BEFORE_VALUE = re.compile(
    "return|typeof|instanceof|in|of|new|delete|void|throw|case|default|do|else|yield|await"
)


class _JavaScript:
    """`/` starts a regular expression, and `<` an element, only where a value may start."""

    def __init__(self, text: str, has_jsx: bool) -> None:
        self.text, self.has_jsx = text, has_jsx
        self.closed = set(_CLOSING_TAG.findall(text))
        self.modes = ["code"]  # the innermost is last
        self.tags: list[str] = []  # the names of the tags that are being read
        self.before_brackets: list[str] = []
        self.at, self.last, self.after_value = 0, "", False

    def comments(self) -> Places:
        while token := _JS[self.modes[-1]].search(self.text, self.at):
            self.at = token.end()
            if token.lastgroup == "comment":
                yield token.span()
            elif self.modes[-1] == "code":
                self._code(token)
                self.last = token[0]
            elif token.lastgroup != "value":
                self._markup(token[0])

    def _enter(self, mode: str) -> None:
        self.modes.append(mode)
        self.after_value = False
        if mode == "tag":
            name = _TAG_NAME.match(self.text, self.at)
            self.tags.append(name[1] if name else "")

    def _code(self, token: re.Match[str]) -> None:
        word, may_start = token[0], not self.after_value
        if word in ("++", "--", "!"):  # as in `i++ / 2`, or TypeScript's `size! / 2`
            return
        self.after_value = word == "]" or bool(token["value"] and not _BEFORE_VALUE.fullmatch(word))
        if word == "(":
            self.before_brackets.append(self.last)
        elif word == ")" and self.before_brackets:
            self.after_value = self.before_brackets.pop() not in _CONDITIONS
        elif word in ("{", "`"):
            self._enter("code" if word == "{" else "template")
        elif word == "}" and len(self.modes) > 1:
            self.modes.pop()
        elif word == "<" and may_start and self.has_jsx:
            self._enter("tag")
        elif word == "/" and may_start and (regex := _REGEX.match(self.text, token.start())):
            self.at, self.after_value = regex.end(), True

    def _markup(self, word: str) -> None:
        """Within a template string, a tag, or the text of an element."""
        if word in ("{", "${"):
            self._enter("code")
        elif word == "<":
            self._enter("tag")
        elif not word.startswith("\\"):
            name = self.tags.pop() if self.modes.pop() == "tag" else None
            self.after_value = True
            # What is never closed was a type's parameter, as in `<T>(x: T) => x`.
            if word == ">" and name in self.closed:
                self._enter("text")


def _javascript(text: str, has_jsx: bool = True) -> Places:
    return _JavaScript(text, has_jsx).comments()


# By language, or by a file's suffix where that differs.
SCANNERS: dict[str, Callable[[str], Places]] = {
    "c": partial(_flat, _C),
    "cpp": partial(_flat, _C),
    "java": partial(_flat, _JAVA),
    "go": partial(_flat, _GO),
    "rust": _rust,
    "php": _php,
    ".phtml": _php,
    "javascript": _javascript,
    ".tsx": _javascript,
    "typescript": partial(_javascript, has_jsx=False),  # there, `<T>x` is a cast
}
