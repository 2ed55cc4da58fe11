"""Numbers and names in words, for the terminal, Markdown and pages alike."""

import os
import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from math import isnan
from typing import Any

DASH = "\u2013"
NO_SOURCE = "BENCHLIB_NO_SOURCE"  # set on a site that is built with --no-source
PUBLIC_FILES: set[str] = set()  # the only paths that such a site shows
METRICS = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "f2": "F2",
    "fpr": "False-positive rate",
    "youden": "Youden's J",
    "pair_accuracy": "Pair accuracy",
}
_TITLES = METRICS | {
    **{name: name.upper() for name in ("tp", "fp", "fn", "tn", "cwe")},
    "cwes": "CWEs",
    "found_again": "Share found again",
    "vuln_class": "Class",
    "own_coverage": "Coverage",
    "prompt_digest": "Prompt",
    "difference": "Change",
    "p_holm": "p (Holm)",
    "cost": "Cost",
    "seconds": "Total time",
    "cost_per_case": "Cost per case",
    "seconds_per_case": "Time per case",
    "cost_per_tp": "Cost per true positive",
    "seconds_per_tp": "Time per true positive",
}
_COUNTS = {"tp", "fp", "fn", "tn", "unjudged", "findings", "confirmed", "lost", "rank"}
_COUNTS |= {"not opened", "partly read", "read", "wrong class", "wrong line", "failed", "unknown"}
_RATES = {
    "score",
    "held_out",
    "found_again",
    "flag_everything",
    "precision_min",
    "precision_max",
    "f1_min",
    "pool_recall",
}
_SHARES = {
    *("coverage", "own_coverage", "completion", "first_try", "share", "attempted", "answered"),
    *("judged", "flip_rate", "found_in_all", "found_in_any", "baseline", "candidate"),
    *("parse_rate", "failure_rate", "repair_rate", "grounding"),
    *("endpoint_recall", "endpoint_precision", "steadiness", "jaccard", "source_read"),
}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")


def missing(value: object) -> bool:
    """None, NaN, or pandas' NA or NaT, which are told by name so that `--help` needs no pandas."""
    if isinstance(value, float):
        return isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def path(name: Any) -> Any:
    """A path that a tool gave. It may be quoted code, unless it names a file of the cases."""
    if missing(name) or not name or name in PUBLIC_FILES or not os.environ.get(NO_SOURCE):
        return name
    return "(unknown file)"


def rate(value: float, signed: bool = False) -> str:
    if missing(value):
        return DASH
    return f"{round(value, 3) + 0.0:{'+' if signed else ''}.3f}"


def interval(low: float, high: float, signed: bool = False) -> str:
    return "" if missing(low) else f"{rate(low, signed)} to {rate(high, signed)}"


def percent(value: float) -> str:
    """Never 100% unless it is all, nor 0% unless it is none."""
    if missing(value):
        return DASH
    whole = round(value * 100)
    return f"{min(max(whole, 1), 99) if 1e-9 < value < 1 - 1e-9 else whole}%"


def count(value: float) -> str:
    return DASH if missing(value) else f"{value:.1f}".removesuffix(".0")


def p_value(value: float) -> str:
    return DASH if missing(value) else "< 0.001" if value < 0.001 else f"{value:.3f}"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(span: timedelta) -> str:
    seconds = max(span.total_seconds(), 0)
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return plural(int(seconds // length), unit)
    return plural(int(seconds), "second")


def number(value: float, digits: int = 3) -> str:
    """Whole numbers as they are, others rounded."""
    if missing(value):
        return DASH
    return f"{value:,.0f}" if float(value).is_integer() else f"{value:,.{digits}f}"


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.4f}"


def time_taken(seconds: float) -> str:
    if seconds >= 120:
        return f"{seconds / 3600:.1f} h" if seconds >= 7200 else f"{seconds / 60:.0f} min"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.2g} s"


def title(column: object) -> str:
    """A column's name as a heading."""
    name = str(column)
    return _TITLES.get(name) or name[:1].upper() + name[1:].replace("_", " ")


def value(column: str, content: Any) -> str:
    """A cell's text, in the form that fits its column."""
    if missing(content):
        return DASH
    if isinstance(content, list | tuple):
        return ", ".join(map(str, content))
    if column == "languages":
        return languages(content)
    if isinstance(content, datetime):
        return content.strftime("%Y-%m-%d")
    if str(content) in ("True", "False"):
        return "yes" if str(content) == "True" else "no"
    if not isinstance(content, float):
        return str(content)
    if column.split("_")[0] in ("cost", "seconds"):
        return dollars(content) if column.startswith("cost") else time_taken(content)
    if column in _SHARES:
        return percent(content)
    if column in ("difference", "change", "completion_change"):
        return rate(content, signed=True)
    if column in METRICS or column in _RATES:
        return rate(content)
    if column in ("p_value", "p_holm"):
        return p_value(content)
    return count(content) if column in _COUNTS else number(content)


def run_mark(sample: object, stopped_early: object) -> str:
    """What must be said beside a run's name."""
    return ", ".join(x for x, on in (("sample", sample), ("stopped early", stopped_early)) if on)


def one_line(text: object, limit: int = 2000) -> str:
    """Tool text without the control characters that would steer a terminal."""
    line = _CONTROL.sub(" ", str(text)).strip()
    line = re.sub(r"^(?=::)|(?<=##)(?=\[)", r"\\", line)  # GitHub obeys `::error::` and `##[error]`
    return line if len(line) <= limit else line[: limit - 1] + "\u2026"


def languages(names: str) -> str:
    """A short name for a list of languages."""
    number = names.count(",") + 1
    return names if number <= 3 else f"{number} languages"


def columns(head: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """A table as lines that are never cut or wrapped, so they survive a pipe and a CI log."""
    cells = [[one_line(cell, 300) for cell in row] for row in (head, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
