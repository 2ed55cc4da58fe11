"""The Markdown summary for a pull request or a job's page. All text in it stays text."""

import re
from collections.abc import Iterable, Sequence

from benchlib.stats.words import one_line


def _escaped(found: re.Match[str]) -> str:
    """A zero-width space stops mentions and bare links."""
    entity = f"&#{ord(found[0])};"
    return f"{entity}&#8203;" if found[0] in "@#:." else entity


def literal(text: str) -> str:
    """Markdown that shows as it is written."""
    special = r"[\\`*\[\]<>|&~$@#]|(?<![^\W_])_|_(?![^\W_])|:(?=/)|(?<=[wW]{3})\."
    return re.sub(special, _escaped, one_line(text))


def table(head: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    first, *rest = (f"| {' | '.join(map(literal, row))} |" for row in (head, *rows))
    return "\n".join([first, "|---" * len(head) + "|", *rest])


def summary(title: str, points: Iterable[str], blocks: Iterable[str], signature: str = "") -> str:
    """A heading and a list, then `blocks` that are Markdown already."""
    parts = [f"## {title}", "\n".join(f"- {literal(point)}" for point in points), *blocks]
    if signature:
        parts.append(f"<sub>{literal(signature)}</sub>")
    return "\n\n".join(parts) + "\n"
