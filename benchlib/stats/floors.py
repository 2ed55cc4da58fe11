"""Fixed floors under a run's overall rates, and caps on its cost and time."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from msgspec import Meta, Struct

from benchlib.errors import InputError, listed
from benchlib.files import schema
from benchlib.files.schema import Share
from benchlib.model import Mode
from benchlib.scoring.metrics import divide, rate
from benchlib.scoring.verdicts import FEWEST_SAMPLED
from benchlib.stats import audit, words
from benchlib.stats.coverage import MIN_COVERAGE
from benchlib.stats.outcome import FAILED, NOT_MEASURED, Outcome, Reason
from benchlib.stats.summary import summarize

SMALL_SAMPLE = 20  # units; a smaller sample must clear a floor with its whole interval


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    precision: Share | None = None
    recall: Share | None = None
    f1: Share | None = None
    completion: Share | None = None
    first_try: Share | None = None
    coverage: Share | None = None
    max_cost_per_case: Annotated[float, Meta(ge=0)] | None = None  # dollars
    max_seconds_per_case: Annotated[float, Meta(ge=0)] | None = None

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


def _lacking(row: pd.Series, least: float) -> str | None:
    if row["stopped_early"]:
        return "it stopped early, as a regression was clear; record the rest"
    if not least or row["own_coverage"] >= least - 1e-9:
        return None
    if pd.isna(row["own_coverage"]):
        return "it holds none of the chosen cases"
    due = round(row["missing"] / (1 - row["own_coverage"]))
    advice = "record the rest"
    if 0 < row["sample"] < FEWEST_SAMPLED:
        advice = f"a sample of under {FEWEST_SAMPLED} units stands only for itself"
    return (
        f"it holds {due - row['missing']} of the {due} cases in its languages, and the gate needs "
        f"{least:.0%}; {advice}"
    )


def _could_be_below(row: pd.Series, name: str, floor: float) -> str | None:
    """Why a rate that meets its floor proves too little."""
    lows = {}
    if 0 < row["sample"] < SMALL_SAMPLE:
        why = f"the sample has only {row['sample']} units; draw {SMALL_SAMPLE} or more"
        lows[why] = row.get(f"{name}_low", floor)
    if name in ("precision", "f1") and row["unjudged"]:
        why = f"{row['unjudged']:g} findings are unjudged; decide them with `benchlib triage`"
        lows[why] = row[f"{name}_min"]
    if name in ("precision", "f1") and row["uncleared"]:
        # Safe cases with no answer are in no count, so failing on them would lift these two.
        counts = row[["tp", "fp", "fn", "tn", "confirmed"]].to_numpy(float)
        counts = counts - np.array([row["confirmed"], 0, 0, 0, 0])
        worst = counts + np.array([0, row["uncleared"] + row["unjudged"], 0, 0, 0])
        loss = rate(name, counts) - rate(name, worst)
        lows[f"{row['uncleared']:g} safe cases have no answer"] = row[name] - loss
    if name in ("precision", "f1") and row["extra"] > max(row["tp"], 2) and not row["tn"]:
        # With no safe case cleared, nothing else would show a tool that reports everything.
        counts = row[["tp", "fp", "fn", "tn"]].to_numpy(float) + np.array([0, row["extra"], 0, 0])
        lows[f"{row['extra']:g} further findings are in no count"] = rate(name, counts)
    for why, low in lows.items():
        if not low >= floor - 1e-9:
            return f"{name} could be {low:.4f}, below its floor of {floor:g}, as {why}"
    return None


def _by_audit(row: pd.Series, name: str, floor: float) -> tuple[str, str] | None:
    """What an audit has against a rate that meets its floor on a model's word."""
    if name not in ("precision", "f1") or pd.isna(row["precision_audited"]):
        return None
    rates = row[["precision_audited", "precision_audited_low", "precision_audited_high"]]
    judged = row["tp"] + row["fp"]
    # A judge that has called a false finding real no longer has the benefit of the doubt.
    least = rates.iloc[1 if row["wrongly_real"] else 0] * judged / (judged + row["unjudged"])
    rates = np.array([*rates, least])
    if name == "f1":
        rates = np.nan_to_num(divide(2 * rates * row["recall"], rates + row["recall"]))
    value, low, high, least = rates
    told = f"audited, {name} is {value:.4f} ({words.interval(low, high)})"
    if high < floor - 1e-9:
        return FAILED, f"{told}, below its floor of {floor:g}"
    if least < floor - 1e-9:
        advice = "audit more decisions" + ", and decide the unjudged" * bool(row["unjudged"])
        return NOT_MEASURED, f"{told}, and could be below its floor of {floor:g}; {advice}"
    return None


def _faults(row: pd.Series, limits: dict[str, float], least: float) -> Iterator[tuple[str, str]]:
    """Each answer, with its reason."""
    if lacking := _lacking(row, least):
        yield NOT_MEASURED, f"incomplete: {lacking}"
    elif row["fn"] and not row[["tp", "fp", "unjudged", "extra"]].any():
        yield FAILED, "it has no finding at all" if row["completion"] else "no attempt ended well"
    for name, limit in limits.items():
        capped = name.removeprefix("max_")
        value = row[capped]
        if pd.isna(value) and capped != name:
            yield NOT_MEASURED, f"{capped} is unknown, so its cap of {limit:g} cannot be checked"
        elif capped != name:
            if value > limit + 1e-9:
                yield FAILED, f"{capped} is {value:.4g}, above its cap of {limit:g}"
        elif pd.isna(value):
            yield NOT_MEASURED, f"{name} is undefined, so it misses its floor of {limit:g}"
        elif value < limit - 1e-9:
            waiting = row["unjudged"] and name in ("precision", "f1")
            more = f", with {row['unjudged']:g} findings unjudged" if waiting else ""
            yield FAILED, f"{name} is {value:.4f}, below its floor of {limit:g}{more}"
        elif fault := _by_audit(row, name, limit):
            yield fault
        elif doubt := _could_be_below(row, name, limit):
            yield NOT_MEASURED, f"incomplete: {doubt}"


def against_floors(
    table: pd.DataFrame,
    floors: Floors,
    only: str | None = None,
    min_coverage: float | None = None,
    elsewhere: Collection[str] = (),
) -> Outcome:
    """Holds a summary against floors. A named run that is not there falls short too.

    With `only`, the floors for every run apply to that run alone. Runs `elsewhere` exist, but are
    not part of this scoring.
    """
    overall = table[table["group"].isna()].set_index("run")
    absent = [run for run in floors.runs if run not in overall.index and run not in elsewhere]
    scored = listed(list(overall.index))
    texts = [f"{run}: has floors but was not scored (these were: {scored})" for run in absent]
    reasons, gated = [Reason("floor", NOT_MEASURED, text) for text in texts], []
    for run, row in overall.iterrows():
        limits = floors.given() if only in (None, run) else {}
        limits |= floors.runs.get(run, Limits()).given()
        if limits or (min_coverage is not None and not only):
            gated.append(run)
            limits.pop("coverage", None)
            faults = _faults(row, limits, least_coverage(floors, run, min_coverage))
            reasons += [Reason("floor", answer, f"{run}: {text}") for answer, text in faults]
    if not gated and not reasons:
        text = f"no floor applies to {scored}; name one of them in the file"
        reasons.append(Reason("floor", NOT_MEASURED, text))
    shown = ["precision", "recall", "f1", "completion", "cost_per_case", "seconds_per_case"]
    held = overall.loc[gated].reset_index()
    return Outcome(
        f"{listed(gated, 3) or 'no run'} against the floors.",
        tuple(reasons),
        tuple(audit.sentence(row) for row in held.itertuples() if row.model_labelled),
        tables=(("The runs", held[["run", *shown]]),),
        signature=table["signature"].iloc[0],
    )


def check_floors(
    verdicts: pd.DataFrame, floors: str | Path, *, min_coverage: float | None = None
) -> Outcome:
    """Does every run meet its floors, and keep under its caps? See docs/gate.md.

    Args:
        verdicts: What `score` gave, in the mode that the floors are meant for.
        floors: A YAML file of floors.
        min_coverage: The least share of its cases that a run must hold. Default: 0.9.

    >>> bl.check_floors(bl.score("corpus", "fixtures/runs"), "definitions/floors.yaml").answer
    'passed'
    """
    limits = load_floors(Path(floors))
    if limits.mode and set(verdicts["mode"]) != {limits.mode}:
        raise InputError(f"{floors}: these floors are for {limits.mode} mode; score in that mode")
    return against_floors(summarize(verdicts), limits, min_coverage=min_coverage)
