"""Where a flaw is in one file, to judge by how its fix changed the code."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator

from benchlib.model import Span
from benchlib.suites.functions import Outline
from benchlib.suites.statements import CodeLine, code_lines

# These patterns are for a line's tokens, with a blank between them.
_IMPORT = re.compile(r"import |from [\w. ]+ import |# include |.*= require \( [^()]* \)[ .\w]*$")
_CHECK = re.compile(r"(\} )?(else )?(if|elif|elsif|unless|assert)\b")
# `x = `, `self.x += ` or `x.push(`
_ASSIGNED = re.compile(
    r"(?:(?:export|var|let|const|\$) |\w+ \. )*(\w+) (?:(?:[+:.] )?= (?!=)|\. (?:push|append) \()"
)
_PATTERN = re.compile(r"\b(\w+) = (/|re \. compile|new RegExp|\w+ \. (MustC|c)ompile)")
_DEFINED = re.compile(r"\b(?:def|function|func|fn) (\w+) \(|(\w+) [=:] (?:async )?(?:function|\()")
_HELPER = 15  # lines; a shorter function may only clean a value for its callers
_MOST_MENTIONS = 6
_FLOW = 60  # lines through which a value is followed
_SCRIPT = 40  # lines that a check outside any function is taken to guard


def _words(lines: list[CodeLine]) -> list[str]:
    return [token for line in lines for token in line.tokens]


def _is_rewrapped(was: list[CodeLine], now: list[CodeLine]) -> bool:
    """A formatter adds brackets and commas as it breaks a line."""
    old, new = ([x for x in _words(side) if x not in "(),;"] for side in (was, now))
    return old == new and len(was) != len(now)


def _only_adds(was: list[CodeLine], now: list[CodeLine]) -> bool:
    rest = iter(_words(now))
    return all(word in rest for word in _words(was))


def _targets(lines: list[CodeLine]) -> dict[int, str]:
    """The variable that each line gives a value, also in a statement of several lines."""
    targets, continued = {}, None
    for line in lines:
        found = _ASSIGNED.match(line.text)
        if name := continued or (found and found[1]):
            targets[line.number] = name
        if line.tokens[0] in ")]}" or "function" in line.tokens or "= >" in line.text:
            continued = None
        elif found and line.tokens[-1] in "([{":
            continued = name
    return targets


def joined(spans: Iterable[Span], gap: int = 1) -> list[Span]:
    """In order, with those that are at most `gap` lines apart as one."""
    result: list[Span] = []
    for first, last in sorted(spans):
        if result and first - result[-1][1] <= gap:
            first, end = result.pop()
            last = max(last, end)
        result.append((first, last))
    return result


def _adds_check(was: list[CodeLine], now: list[CodeLine]) -> bool:
    """A further check, or one that is made stricter."""
    old = {line.tokens for line in was}
    return any(_CHECK.match(line.text) and line.tokens not in old for line in now)


def _is_plumbing(was: list[CodeLine], now: list[CodeLine]) -> bool:
    """Whether all that is new is an argument that is passed on, as in `limit=self.limit`."""
    passed_on = re.compile(r" (\w+) = (self \. )?\1\b| self \. (\w+) = \3\b| ,")
    old, new = (passed_on.sub("", " ".join(["", *_words(side)])) for side in (was, now))
    return old == new and _only_adds(was, now)


class Edits:
    """The changes to the code of one file."""

    def __init__(self, name: str, old: list[str], new: list[str]) -> None:
        self.total = len(old)
        self.old, self.new = code_lines(name, old), code_lines(name, new)
        self.old_outline, self.new_outline = Outline(old), Outline(new)
        self._targets = _targets(self.old)
        self._pattern_lines = {
            found[1]: line.number
            for line in self.old
            if (found := _PATTERN.search(line.text[:200]))
        }
        self._lines_with: dict[str, list[CodeLine]] = defaultdict(list)
        for line in self.old:
            for token in set(line.tokens):
                self._lines_with[token].append(line)

    def _gap(self, index: int) -> Span:
        """The code on each side of where lines were added."""
        around = self.old[max(index - 1, 0) : index + 1]
        return (around[0].number, around[-1].number) if around else (1, 1)

    def _guarded(self, span: Span, now: list[CodeLine]) -> Span | None:
        """From an added check to the end of its function, as the sink may be anywhere there."""
        holder = self.new_outline.enclosing(now[0].number, now[-1].number)
        if holder and holder[0] >= now[0].number:
            return None  # a new function, which matters where it is called
        function = holder and (
            self.old_outline.enclosing(*span) or self.old_outline.enclosing(span[0])
        )
        if function:
            return span[0], max(function[1], span[1])
        if _CHECK.match(now[0].text):
            return span[0], min(span[1] + _SCRIPT, self.total)
        return None

    def _between(self, first: int, last: int) -> list[CodeLine]:
        return self.old[bisect_left(self.old, (first,)) : bisect_left(self.old, (last + 1,))]

    def _assigned(self, lines: list[CodeLine]) -> set[str]:
        return {self._targets[line.number] for line in lines if line.number in self._targets}

    def _patterns(self, span: Span) -> Iterator[Span]:
        """The regular expressions that these lines use, and that are defined above them."""
        used = {token for line in self._between(*span) for token in line.tokens}
        for name in used & self._pattern_lines.keys():
            yield self._pattern_lines[name], self._pattern_lines[name]

    def _flow(self, lines: list[CodeLine]) -> Iterator[int]:
        """The later lines of the function that use a value from these, or one made of it."""
        function = self.old_outline.enclosing(lines[-1].number)
        last = min(function[1] if function else self.total, lines[-1].number + _FLOW)
        names = self._assigned(lines)
        for line in self._between(lines[-1].number + 1, last) if names else ():
            if not names.isdisjoint(line.tokens):
                names |= self._assigned([line])
                yield line.number

    def _mentions(self, names: set[str], outside: Span) -> list[CodeLine]:
        """The lines that have one of the names, unless there are too many for any to stand out."""
        lines = [line for name in names for line in self._lines_with[name]]
        lines = [line for line in lines if not outside[0] <= line.number <= outside[1]]
        return lines if len(lines) <= _MOST_MENTIONS else []

    def _effects(self, was: list[CodeLine], function: Span | None) -> Iterator[int]:
        """Where a change takes effect. The sink is often there, and is itself left as it was."""
        if not function:  # a constant, such as a pattern
            users = self._mentions(self._assigned(was), (was[0].number, was[-1].number))
        elif function[1] - function[0] < _HELPER:
            heads = (_DEFINED.search(x.text[:500]) for x in self._between(function[0], function[0]))
            users = self._mentions({head[1] or head[2] for head in heads if head}, function)
        else:
            users = []
        if function:
            yield from self._flow(was)
        for line in users:
            yield from (line.number, *self._flow([line]))

    def places(self, hunks: list[tuple[range, range]]) -> Iterator[tuple[int, Span]]:
        """Each with its rank. A place of a higher rank only serves the fix, if there is a lower.

        The hunks count in the lines of `old` and `new`.
        """
        added = {line.tokens for _, now in hunks for line in self.new[now.start - 1 : now.stop - 1]}
        for old, new in hunks:
            was, now = (
                self.old[old.start - 1 : old.stop - 1],
                self.new[new.start - 1 : new.stop - 1],
            )
            if _is_rewrapped(was, now):
                continue
            span = (was[0].number, was[-1].number) if was else self._gap(old.start - 1)
            function = self.old_outline.enclosing(*span)
            if all(_IMPORT.match(line.text[:500]) for line in was + now):
                yield 2, span
            elif _is_plumbing(was, now):
                yield 1, span
            elif not was:
                guarded = self._guarded(span, now)
                yield (0, guarded) if guarded else (1, span)
                if guarded and not {"len", "length"}.isdisjoint(_words(now)):  # against ReDoS
                    yield from ((0, each) for each in self._patterns(guarded))
            elif not (now or function) and all(line.tokens in added for line in was):
                yield 1, span  # moved within the file
            elif function and _adds_check(was, now):
                yield 0, (span[0], function[1])
            else:
                yield 0, span
                effects = ((line, line) for line in self._effects(was, function))
                yield from ((0, each) for each in joined(effects, gap=5))
