"""Results as files for other programs: `latest.json`, a comparison's JSON, and CSV."""

import csv
import io
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from benchlib import workspace
from benchlib.errors import warn
from benchlib.files import to_json, write
from benchlib.readers import series
from benchlib.stats.outcome import Judged
from benchlib.stats.words import missing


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
        warn(f"reports/latest.json was not written: {error.strerror}")


def _plain(value: Any) -> object:
    if isinstance(value, pd.DataFrame):
        if "date" in value:
            value = value.assign(date=value["date"].dt.strftime(series.DATE_FORMAT))
        return records(value)
    return value._asdict() if hasattr(value, "_asdict") else value


def fields(result: Judged, **more: object) -> dict[str, object]:
    """A gate's result and `more`, ready for JSON. It starts with the answer."""
    names = [
        "answer",
        "passed",
        "reasons",
        *result.__struct_fields__,
        "gate",
        "regressed",
        "faults",
    ]
    named = {name: getattr(result, name) for name in names if hasattr(result, name)} | more
    del named["outcome"]
    named["checks"] = [reason._asdict() for reason in result.outcome.reasons]
    if isinstance(named["cases"], pd.DataFrame):
        del named["cases"]  # a cell for every case and night would drown the rest
    return {name: _plain(value) for name, value in named.items()}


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
