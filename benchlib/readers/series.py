"""Runs in time: their order and age, the models that answered, and accepted baselines."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from msgspec import Struct, yaml

from benchlib import workspace
from benchlib.errors import InputError, warn
from benchlib.files import schema, write
from benchlib.model import Run

ACCEPTED = "accepted.yaml"  # beside the runs, so that whatever keeps them keeps it too
DATE_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
# The fields of a run that say how it was set up, each with the word for it.
SETUP = {
    "tool": "tool",
    "version": "version",
    "model": "model",
    "prompt_digest": "prompt",
    "blind": "blinding",
    "view": "view",
}
DAY_OR_MONTH_FIRST = re.compile(r"(?<!\d)\d\d?[._-]\d\d?[._-]20\d\d(?!\d)")


class _Accepted(Struct, forbid_unknown_fields=True):
    schema_version: int = 1
    baseline_starts_at: list[str] = []  # file names; for each series, the latest counts


def moment(date: object) -> datetime | None:
    """An ISO date as a time, in UTC unless it names a zone. None if it is no date."""
    try:
        time = datetime.fromisoformat(str(date))
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def oldest_first(date: object) -> datetime:
    """A key for sorting dates, in whatever zone. No date comes before all others."""
    return moment(date) or datetime.min.replace(tzinfo=UTC)


def now() -> str:
    return datetime.now(UTC).strftime(DATE_FORMAT)


def age(date: object) -> timedelta | None:
    time = moment(date)
    return datetime.now(UTC) - time if time else None


def natural(name: str) -> list[str | int]:
    """A key that puts `night-9` before `night-10`."""
    return [int(x) if n % 2 else x for n, x in enumerate(re.split(r"([0-9]+)", name))]


def in_order(dates: dict[str, object]) -> list[str]:
    """Runs' names from the oldest to the latest.

    If one has no date, names that differ only in their numbers go by those, as a shell would put
    `night-10` before `night-2`. Other names stay as given, and so do those like `31-01-2026`.
    """
    names = sorted(dates, key=natural)
    times = {name: time for name in names if (time := moment(dates[name]))}
    if len(times) == len(names):
        return sorted(names, key=times.__getitem__)
    alike = len({tuple(natural(name)[::2]) for name in names}) == 1
    return names if alike and not any(map(DAY_OR_MONTH_FIRST.search, names)) else list(dates)


def last_two(dates: dict[str, object]) -> tuple[str, str]:
    """The older first. A run with no date counts as older than one that has a date."""
    *_, old, new = in_order(dict(sorted(dates.items(), key=lambda item: oldest_first(item[1]))))
    return old, new


def named_pair(
    baseline: str | None, candidate: str | None, dates: dict[Any, Any]
) -> tuple[str, str] | None:
    """The two that are given, or else the stated baseline and the latest other of these runs."""
    stated = workspace.baseline().stem
    if not baseline and workspace.stated().baseline and stated in dates and len(dates) > 1:
        return stated, str(candidate or [name for name in in_order(dates) if name != stated][-1])
    if bool(baseline) != bool(candidate):
        raise InputError("give both `baseline` and `candidate`, or neither")
    return (str(baseline), str(candidate)) if baseline else None


def _accepted_in(folder: Path) -> _Accepted:
    path = folder / ACCEPTED
    content = schema.load(path, _Accepted) if path.exists() else _Accepted()
    schema.check_version(content.schema_version, path)
    return content


def accepted_among(paths: Iterable[Path]) -> set[Path]:
    """The files at which a baseline starts, in the folders of these."""
    folders = {path.parent for path in paths}
    return {x / name for x in folders for name in _accepted_in(x).baseline_starts_at}


def accept(path: Path) -> Path:
    """Note that a baseline starts at this run. Gives the file that holds the note."""
    content = _accepted_in(path.parent)
    if path.name not in content.baseline_starts_at:
        content.baseline_starts_at.append(path.name)
    write(path.parent / ACCEPTED, yaml.encode(content))
    return path.parent / ACCEPTED


def models(run: Run) -> Counter[str]:
    """How many answers each model gave, by the tool's own word, in the order of their first."""
    return Counter(each.parsed.model for each in run.attempts if each.parsed.model)


def warn_of_mixed_models(run: Run) -> None:
    if len(answers := models(run)) > 1:
        parts = ", then ".join(f"{model} ({number})" for model, number in answers.items())
        warn(f"{run.name}: the model changed during the run; answers came from {parts}")
