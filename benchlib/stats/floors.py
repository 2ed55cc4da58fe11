"""Fixed floors under a run's overall rates."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd
from msgspec import Struct

from benchlib.errors import InputError
from benchlib.files import schema
from benchlib.files.schema import Share
from benchlib.model import Mode
from benchlib.scoring.metrics import rate
from benchlib.scoring.table import FEWEST_SAMPLED
from benchlib.stats.coverage import MIN_COVERAGE

SMALL_SAMPLE = 20  # units; a smaller sample must clear a floor with its whole interval


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    precision: Share | None = None
    recall: Share | None = None
    f1: Share | None = None
    completion: Share | None = None
    first_try: Share | None = None
    coverage: Share | None = None

    def given(self) -> dict[str, float]:
        values = {name: getattr(self, name) for name in Limits.__struct_fields__}
        return {name: value for name, value in values.items() if value is not None}


class Floors(Limits, frozen=True):
    """Floors for every run, and under `runs` for one run alone."""

    schema_version: int = 1
    mode: Mode | None = None
    runs: dict[str, Limits] = {}


def load_floors(path: Path) -> Floors:
    floors = schema.load(path, Floors)
    if not any(limits.given() for limits in (floors, *floors.runs.values())):
        raise InputError(f"{path}: sets no floor; add one, such as `recall: 0.8`")
    return floors


def least_coverage(floors: Floors, run: str, given: float | None) -> float:
    """The option wins over the run's own floor, and that over the floor for every run."""
    choices = (given, floors.runs.get(run, Limits()).coverage, floors.coverage, MIN_COVERAGE)
    return next(choice for choice in choices if choice is not None)


def _incomplete(row: pd.Series, least: float) -> str | None:
    if row["stopped_early"]:
        return "incomplete: it stopped early, as a regression was clear; record the rest"
    if not least or row["own_coverage"] >= least - 1e-9:
        return None
    if pd.isna(row["own_coverage"]):
        return "incomplete: it holds none of the chosen cases"
    due = round(row["missing"] / (1 - row["own_coverage"]))
    advice = "record the rest"
    if 0 < row["sample"] < FEWEST_SAMPLED:
        advice = f"a sample of under {FEWEST_SAMPLED} units stands only for itself"
    return (
        f"incomplete: it holds {due - row['missing']} of the {due} cases in its languages, and the "
        f"gate needs {least:.0%}; {advice}"
    )


def _below(row: pd.Series, name: str, floor: float) -> str | None:
    if not row[name] >= floor - 1e-9:
        value = "undefined" if pd.isna(row[name]) else f"{row[name]:.4f}"
        waiting = row["unjudged"] and name in ("precision", "f1")
        more = f", with {row['unjudged']:g} findings unjudged" if waiting else ""
        return f"{name} is {value}, below its floor of {floor:g}{more}"
    low = row.get(f"{name}_low", floor)
    if 0 < row["sample"] < SMALL_SAMPLE and not low >= floor - 1e-9:
        return (
            f"incomplete: {name} could be {low:.4f}, below its floor of {floor:g}, as the sample "
            f"has only {row['sample']} units; draw {SMALL_SAMPLE} or more"
        )
    if name in ("precision", "f1") and row["unjudged"] and not row[f"{name}_min"] >= floor - 1e-9:
        return (
            f"incomplete: {name} could be {row[f'{name}_min']:.4f}, below its floor of {floor:g}, "
            f"as {row['unjudged']:g} findings are unjudged; decide them with `benchlib triage`"
        )
    if name in ("precision", "f1") and row["uncleared"]:
        # Safe cases with no answer are in no count, so failing on them would lift these two.
        counts = row[["tp", "fp", "fn", "tn", "confirmed"]].to_numpy(float)
        counts = counts - np.array([row["confirmed"], 0, 0, 0, 0])
        worst = counts + np.array([0, row["uncleared"] + row["unjudged"], 0, 0, 0])
        loss = rate(name, counts) - rate(name, worst)
        if row[name] - loss < floor - 1e-9:
            return (
                f"incomplete: {name} could be {row[name] - loss:.4f}, below its floor of "
                f"{floor:g}, as {row['uncleared']:g} safe cases have no answer"
            )
    return None


def breaches(
    table: pd.DataFrame,
    floors: Floors,
    only: str | None = None,
    min_coverage: float | None = None,
    elsewhere: Collection[str] = (),
) -> list[str]:
    """What falls short. An undefined rate does, and so does a named run that is not there.

    With `only`, the floors for every run apply to that run alone. Runs `elsewhere` exist, but are
    not part of this scoring.
    """
    overall = table[table["group"].isna()].set_index("run")
    absent = [run for run in floors.runs if run not in overall.index and run not in elsewhere]
    scored = ", ".join(overall.index[:10])
    found = [f"{run}: has floors but was not scored (these were: {scored})" for run in absent]
    gated = False
    for run, row in overall.iterrows():
        limits = floors.given() if only in (None, run) else {}
        limits |= floors.runs.get(run, Limits()).given()
        if limits or (min_coverage is not None and not only):
            gated = True
            limits.pop("coverage", None)
            faults = [_incomplete(row, least_coverage(floors, run, min_coverage))]
            faults += [_below(row, name, floor) for name, floor in limits.items()]
            found += [f"{run}: {fault}" for fault in faults if fault]
    if not gated and not found:
        found.append(f"no floor applies to {scored}; name one of them in the file")
    return found
