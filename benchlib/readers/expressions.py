"""The JMESPath expressions of format files, with two functions of our own."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import jmespath
from jmespath import functions
from jmespath.exceptions import JMESPathError
from jmespath.visitor import Options, TreeInterpreter

from benchlib import taxonomy
from benchlib.errors import InputError, unknown


class Unfit(Exception):
    """An expression met a value that it was not written for."""


class _Functions(functions.Functions):  # type: ignore[misc]
    @functions.signature({"types": []}, {"types": ["string"]})  # type: ignore[untyped-decorator]
    def _func_match(self, text: object, pattern: str) -> str | None:
        """The pattern's first group, or all that it matches; null if it does not."""
        found = re.search(pattern, text) if isinstance(text, str) else None
        return found[min(1, found.re.groups)] if found else None

    @functions.signature({"types": [], "variadic": True})  # type: ignore[untyped-decorator]
    def _func_cwe(self, *values: object) -> list[int] | None:
        """The CWEs of the first text that names any, or else of the first that names a class."""
        texts = [value for value in values if isinstance(value, str)]
        found = (find(x) for find in (taxonomy.named_cwes, taxonomy.named_classes) for x in texts)
        return next(map(list, filter(None, found)), None)


_interpreter = TreeInterpreter(Options(custom_functions=_Functions()))


@cache
def _tree(expression: str) -> Any:
    return jmespath.compile(expression).parsed


def evaluate(expression: str, value: Any) -> Any:
    if not expression:
        return None
    try:
        return _interpreter.visit(_tree(expression), value)
    except (JMESPathError, TypeError, re.error, RecursionError):
        raise Unfit(f"`{expression}` met a value of another type than it expects") from None


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
        for child in tree["children"]:
            yield from _nodes(child)


def check(expression: str, where: str) -> None:
    """Refuse what is not JMESPath, and the slips that would be valid and never true."""
    try:
        nodes = list(_nodes(_tree(expression)))
    except (JMESPathError, RecursionError) as error:
        cause = " ".join(str(error).partition("\n")[0].split()).removesuffix(", for expression:")
        raise InputError(f"{where}: {expression!r} is not JMESPath ({cause}); fix it") from None
    if quoted := re.search(r'[=!]=\s*"([^"]*)"', expression):
        raise InputError(f"{where}: double quotes name a key; for a text, write '{quoted[1]}'")
    for node in nodes:
        name, arguments = node.get("value"), node["children"]
        if node["type"] == "field" and str(name).lower() in ("true", "false", "null"):
            raise InputError(f"{where}: {name} names a key here; write `{str(name).lower()}`")
        if node["type"] != "function_expression":
            continue
        if name not in _Functions.FUNCTION_TABLE:
            raise InputError(f"{where}: {unknown('function', name, _Functions.FUNCTION_TABLE)}")
        wanted = _Functions.FUNCTION_TABLE[name]["signature"]
        if len(arguments) != len(wanted) and not wanted[-1].get("variadic"):
            raise InputError(f"{where}: {name}() takes {len(wanted)} arguments; fix it")
        if name == "match":
            try:
                re.compile(str(arguments[1].get("value")))
            except re.error as error:
                raise InputError(f"{where}: match(): {error}; fix the pattern") from None


def holds(expression: str, value: Any) -> bool:
    try:
        return bool(evaluate(expression, value))
    except Unfit:
        return False
