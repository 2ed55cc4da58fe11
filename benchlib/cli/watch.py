"""watch."""

from pathlib import Path
from typing import Annotated, Any

import benchlib as bl
from benchlib.cli import options as o
from benchlib.cli import printing
from benchlib.errors import InputError
from benchlib.workspace.options import Flag, Gate, Rules, Selection, with_options

_BROKEN = {"dead", "failing", "silent", "incomplete", "overdue"}


def _accept(state: Any, runs: Any) -> None:
    """The new baseline starts with the latest runs that are at the new level."""
    from benchlib.readers import series

    if bad := _BROKEN.intersection(state.reasons):
        raise InputError(f"{state.latest} is {min(bad)}, so it is no baseline; record a sound run")
    names = list(state.runs["run"])
    changed = [n for n, change in enumerate(state.runs["changed"]) if change]
    level = names.index(state.since) if state.since else max(changed, default=0)
    if state.verdict == "not measured":
        level = max(n for n, x in enumerate(["", *state.runs["verdict"]]) if x != "not measured")
    broken = [n for n, why in enumerate(state.runs["reasons"]) if _BROKEN & {*why.split(", ")}]
    first = names[max(level, len(names) - state.baseline_size, max(broken, default=-1) + 1)]
    path = series.accept(runs[first].path)
    printing.note(f"The baseline now starts at {first}. Keep {path} with the runs.")


@with_options(without=("fail_on", "seed"))
def watch(
    runs: o.Runs = None,
    baseline: Annotated[int, Flag("How many of the first runs to pool.", least=1)] = 7,
    pin: Annotated[
        list[str] | None, Flag("A run of the baseline, in place of the first ones.")
    ] = None,
    accept: Annotated[bool, Flag("Make the present level the baseline from now on.")] = False,
    series: Annotated[str | None, Flag("Which series, if there are several.")] = None,
    findings: Annotated[bool, Flag("Ignore labels, and watch the issues themselves.")] = False,
    false_alarms: Annotated[float, Flag("The chance of any in a period.")] = 0.05,
    period: Annotated[int, Flag("Runs in a period.", least=1)] = 30,
    max_age: Annotated[
        float | None,
        Flag("Days until the latest run is overdue. Default: by a --fresh series' pace."),
    ] = None,
    markdown: o.Markdown = None,
    suite: o.Suite = None,
    by: o.By = None,
    floors: o.Floors = None,
    as_json: o.Json = False,
    *,
    gate: Gate,
    matching: Rules,
    selection: Selection,
) -> int:
    """Say whether the latest run of a series is still as good; exit 0 only on evidence."""
    from benchlib.cli.scoring import load_settings, no_garbage_collection
    from benchlib.scoring.findings import both_tables
    from benchlib.scoring.table import set_up
    from benchlib.stats.floors import Floors, against_floors, least_coverage
    from benchlib.stats.summary import score_table

    if accept and pin:
        raise InputError("--accept and --pin both choose the baseline; give one")
    cases, limits, rules = load_settings(suite, selection, floors, gate.min_coverage, matching)
    settings: dict[str, Any] = {"series": series, "metric": gate.metric, "margin": gate.margin}
    settings |= {"false_alarms": false_alarms, "period": period, "max_age": max_age}
    settings["min_coverage"] = least_coverage(limits or Floors(), "", gate.min_coverage)

    @no_garbage_collection()
    def look() -> tuple[Any, Any]:
        loaded: Any = bl.load_runs(runs)
        by_path = {run.path: run.name for run in loaded}
        pins = [by_path.get(Path(each).resolve(), each) for each in pin or ()]
        if findings:
            verdicts, found = both_tables(set_up(cases, loaded, **rules))
        else:
            verdicts, found = bl.score(cases, loaded, **rules), None
        return loaded, bl.watch(verdicts, pins or baseline, findings=found, **settings)

    loaded, state = look()
    if accept:
        _accept(state, loaded)
        loaded, state = look()
    table = score_table(cases, [loaded[state.latest]], by, **rules) if by or limits else None
    names = [run.name for run in loaded]
    held = limits and against_floors(table, limits, state.latest, gate.min_coverage, names)
    return printing.gate(state, markdown, as_json, held, table if by else None)
