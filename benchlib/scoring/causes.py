"""The cause of each miss, from its verdict and from what the attempt was shown."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import pandas as pd

from benchlib.errors import warn
from benchlib.model import Attempt, Case, Label, Run, Suite
from benchlib.scoring import calls
from benchlib.scoring.sightings import Sightings, Source

CAUSES = ("not opened", "partly read", "read", "wrong class", "wrong line", "failed", "unknown")
_UNANSWERED = ("tool error", "not attempted")
_SENTENCE = re.compile(r"(?<=[.!?])\s+|\n")
_JSON = re.compile(r'\s*(```|[\[\]{}]|"\w+":)')


class Cause(NamedTuple):
    cause: str
    search_hit: bool = False  # all that it saw of the labelled lines, or of their file
    file: str | None = None
    said: str = ""


def _places(label: Label, source: Source) -> list[dict[str, set[int]]]:
    """The labelled lines of code in each file that has any; else all lines, as one place."""
    names = [label.path] if label.path else list(source.lines)
    own = [(names[0], label.lines)] if len(names) == 1 and label.lines else []
    places = []
    for name, spans in [*own, *label.other_lines]:
        code = {n for n in source.code(name) if any(first <= n <= last for first, last in spans)}
        places.append({name: code or {first for first, _ in spans}})
    return places or [{name: source.code(name) for name in names}]


def _by_sight(label: Label, seen: Sightings) -> Cause:
    if seen.all_in_prompt:
        return Cause("read")
    if not seen.steps and not seen.read:  # the source is not needed
        files = {path for path, _ in label.places}
        is_unopened = files <= seen.unopened if label.path else seen.given.no_code_opened
        is_proven = seen.prompt_known and (is_unopened or seen.steps == ())
        return Cause("not opened" if is_proven else "unknown")
    places = _places(label, seen.source)
    spots = [spot for place in places for spot in place.items()]
    for place in places:
        if any(place.values()) and all(lines <= seen.read[name] for name, lines in place.items()):
            return Cause("read")
    if label.lines and any(lines & seen.hits[name] - seen.read[name] for name, lines in spots):
        return Cause("read", search_hit=True)
    if not spots or any(seen.is_in_doubt(name, x - seen.read[name]) for name, x in spots):
        return Cause("unknown")
    if any(seen.read[name] for name, _ in spots):
        return Cause("partly read")
    return Cause("not opened", search_hit=any(seen.hits[name] for name, _ in spots))


def _said_about(name: str, seen: Sightings) -> str:
    """The agent's sentences that name the file, and what it said straight after reading it."""
    spellings = {name, *(shown for shown, real in seen.real_names.items() if real == name)}
    own = "|".join(re.escape(each.rpartition("/")[2]) for each in spellings)
    naming = re.compile(rf"(?<![\w.-])(?:{own})(?!\w)")
    sentences: list[str] = []
    for before, step in zip([{}, *seen.by_step], seen.steps or (), strict=False):
        for sentence in _SENTENCE.split(step.said):
            follows = list(before) == [name] and not seen.files_in(sentence)
            if (follows or naming.search(sentence)) and not _JSON.match(sentence):
                sentences.append(sentence.strip())
    return " ".join(dict.fromkeys(filter(None, sentences)))[:1000]


def _cause(row: Any, label: Label, seen: Sightings | None) -> Cause:
    if seen is None:
        return Cause("failed", file=label.path)
    if row.reason in _UNANSWERED:  # an attempt that ended well is a scan that passed the file over
        is_skipped = row.reason == "not attempted" and row.status != "tool_error"
        return Cause("not opened" if is_skipped else "failed", file=label.path)
    cause = _by_sight(label, seen)
    if row.reason in ("wrong class", "wrong line"):
        # A finding in another file is no near miss, if the labelled lines were never seen.
        elsewhere = label.path and pd.notna(row.path) and row.path != label.path
        if not (elsewhere and cause.cause in ("not opened", "partly read")):
            cause = Cause(row.reason)
    file = label.path
    if not file and seen.steps and len(seen.source.lines) == 1:
        (file,) = seen.source.lines
    return cause._replace(file=file, said=_said_about(file, seen) if file else "")


def attempts_by_key(runs: Sequence[Run]) -> dict[tuple[str, str | None, int], Attempt]:
    return {(run.name, x.case, x.repeat): x for run in runs for x in run.attempts}


def causes(
    suite: Suite, runs: Sequence[Run], verdicts: pd.DataFrame
) -> Iterator[tuple[Any, Cause]]:
    """The index and the cause of each row that is a miss, case by case."""
    is_miss = (verdicts["outcome"] == "fn") | verdicts["reason"].isin(_UNANSWERED)
    missed = verdicts[is_miss & verdicts["vulnerable"].fillna(False)].sort_values(["case", "run"])
    by_name, attempts = {run.name: run for run in runs}, attempts_by_key(runs)
    cases: dict[str, Case] = {case.id: case for case in suite.cases}
    case = None
    for row in missed[["run", "case", "repeat", "label", "reason", "status", "path"]].itertuples():
        if case is None or case.id != row.case:
            case = cases[row.case]
            labels = {label.id: label for label in case.labels}
            source = lru_cache(partial(Source, suite.root, case))
            sightings: dict[object, Sightings] = {}
        run, key = by_name[row.run], (row.run, row.case, row.repeat)
        attempt = attempts.get(key) or attempts.get((row.run, None, row.repeat))
        if attempt and key not in sightings:
            sightings[key] = Sightings(source(bool(run.blind)), run, attempt)
        yield row.Index, _cause(row, labels[row.label], sightings.get(key))


def _is_traced(attempt: Attempt) -> bool:
    return bool(attempt.parsed.steps or (attempt.given and attempt.given.unopened))


def with_causes(verdicts: pd.DataFrame, suite: Suite, runs: Sequence[Run]) -> pd.DataFrame:
    """Where a run has steps or access times, add the columns `cause` and `steps` for the gate."""
    traced = [run for run in runs if any(map(_is_traced, run.attempts))]
    if not traced:
        return verdicts
    for run in traced:
        if cases := [x.case for x in run.attempts if any(map(calls.outside, x.parsed.steps or ()))]:
            warn(
                f"{run.name}: {len(cases)} of the attempts (such as {cases[0]}) reached outside "
                "their folder, and may have looked the answer up; see `benchlib why`"
            )
    own = verdicts[verdicts["run"].isin([run.name for run in traced])]
    found = {index: cause.cause for index, cause in causes(suite, traced, own)}
    counts = {
        key: sum(bool(step.tool) for step in attempt.parsed.steps)
        for key, attempt in attempts_by_key(runs).items()
        if attempt.parsed.steps is not None
    }
    keys = zip(verdicts["run"], verdicts["case"], verdicts["repeat"], strict=True)
    steps = pd.Series([counts.get(key) for key in keys], dtype=float)
    return verdicts.assign(cause=pd.Series(found, dtype=verdicts["reason"].dtype), steps=steps)
