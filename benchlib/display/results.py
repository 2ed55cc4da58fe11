"""Results as files for other programs: `latest.json`, a comparison's JSON, and CSV."""

import csv
import io
import warnings
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from msgspec import Struct
from msgspec.structs import asdict

from benchlib import series, workspace
from benchlib.errors import InputWarning
from benchlib.files import to_json, write
from benchlib.stats.words import missing

if TYPE_CHECKING:
    from benchlib.stats.drift import Comparison
    from benchlib.stats.watching import Watch


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    rows = table.to_dict("records")
    return [{key: None if missing(value) else value for key, value in row.items()} for row in rows]


def latest_json(table: pd.DataFrame, breaches: list[str] | None = None) -> str:
    """`floors` is null if none were set, else the list of what fell short."""
    content = {
        "schema_version": 1,
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "signature": table["signature"].iloc[0],
        "floors": breaches,
        "scores": records(table),
    }
    return to_json(content)


def save_latest(table: pd.DataFrame, breaches: list[str] | None, path: Path | None = None) -> None:
    """A read-only folder does not stop a scoring, unless the user named the file."""
    try:
        write(path or workspace.output("reports/latest.json"), latest_json(table, breaches))
    except OSError as error:
        if path:
            raise
        warnings.warn(
            f"reports/latest.json was not written: {error.strerror}", InputWarning, stacklevel=2
        )


def fields(result: Struct, **more: object) -> dict[str, object]:
    """A result's fields and `more`, ready for JSON: each table is a list of its rows."""
    named = asdict(result) | more
    return {k: records(v) if isinstance(v, pd.DataFrame) else v for k, v in named.items()}


def comparison_fields(change: "Comparison", **more: object) -> dict[str, object]:
    return fields(
        change,
        **more,
        first_try=change.first_try._asdict(),
        unjudged=change.unjudged._asdict(),
        gate=change.gate,
        passed=change.passed,
        completion=change.completion._asdict(),
        regressed=change.regressed,
    )


def watch_fields(state: "Watch", **more: object) -> dict[str, object]:
    dates = state.runs["date"].dt.strftime(series.DATE_FORMAT)
    shown = fields(state, **more, passed=state.passed, runs=state.runs.assign(date=dates))
    del shown["cases"]  # a cell for every case and night would drown the rest
    return shown


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(value, tuple):
        value = " ".join(value)
    if isinstance(value, str) and (
        value.lstrip()[:1] in tuple("=+-@") or value[:1] in tuple("\t\r")
    ):
        return f"'{value}"
    return None if missing(value) else value


def to_csv(table: pd.DataFrame) -> str:
    """With a BOM, without which Excel misreads UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(table.columns)
    writer.writerows(map(_cell, row) for row in table.itertuples(index=False, name=None))
    return "\ufeff" + text.getvalue()
