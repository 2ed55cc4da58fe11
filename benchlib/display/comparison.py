"""A comparison of two runs' scores in words, for the terminal, Markdown and pages alike."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from benchlib.display import markdown
from benchlib.stats.words import (
    METRICS,
    interval,
    listed,
    missing,
    one_line,
    p_value,
    percent,
    plural,
    rate,
)

if TYPE_CHECKING:
    from benchlib.stats.drift import Comparison


def what_differs(settings: dict[str, tuple[Any, Any]]) -> str:
    told = {k: ["unknown" if x is None else x for x in v] for k, v in settings.items()}
    parts = (f"{key.replace('_', ' ')} {old} to {new}" for key, (old, new) in told.items())
    return f"What differs: {'; '.join(parts)}."


def _incomplete(change: "Comparison") -> Iterator[str]:
    for run, absent in change.missing.items():
        held, due = change.coverage[run]
        if run in change.stopped_early:
            yield f"{run} stopped early, at {held} of {due} cases, as a regression was clear."
            continue
        kinds: dict[str, list[str]] = {}
        for case, why in absent.items():
            kinds.setdefault(why, []).append(case)
        parts = (f"{len(cases)} {why} ({listed(cases)})" for why, cases in kinds.items())
        yield f"{run} holds {held} of the {due} cases that it should; {'; '.join(parts)}."


def _meaning(change: "Comparison") -> Iterator[str]:
    """What the verdict does and does not say, and what would settle it."""
    low, high = change.interval
    real = change.p_value < 0.05 and (high < 0 or low > 0)
    drop = "drop" if (change.difference < 0) != (change.metric == "fpr") else "gain"
    if change.stopped_early and change.regressed:
        yield (
            "The verdict is that of a test made for stopping early; the figures tend to overstate "
            "the drop. To complete the run, record it without --against."
        )
    elif change.missing:
        yield "There is no verdict until the missing cases are recorded."
    elif missing(change.difference):
        yield (
            f"{METRICS[change.metric]} is undefined for one run or both, as when a run reports "
            "nothing or the cases hold no flaw. That fails the gate; choose another metric."
        )
    elif change.held_back and not missing(change.detectable):
        yield (
            "Too many attempts lack an answer to tell how well the two runs detect. "
            "Record again to retry them."
        )
    elif change.verdict == "equivalent" and real:
        yield f"The {drop} is real, but inside the margin of {change.margin:g}."
    elif change.verdict == "inconclusive":
        if missing(change.detectable):
            yield "These are too few for a verdict."
        elif real:
            yield f"The {drop} is real, and may be as large as the margin of {change.margin:g}."
        elif high < 0 or low > 0:
            yield "The interval leaves out 0, but so few cases changed that it could be chance."
        else:
            yield f"The data neither show a change nor rule out one of {change.margin:g}."
        if change.more_cases:
            times = change.times_the_repeats
            repeats = (
                f", or {times} times the repeats if the runs differ by chance" if times else ""
            )
            yield f"About {plural(change.more_cases, 'more case')} would settle it{repeats}."


def _triage(change: "Comparison") -> Iterator[str]:
    lacks = change.unjudged
    if lacks.decisions and not missing(lacks.low):
        could = "could overturn" if lacks.could_overturn else "would not overturn"
        yield (
            f"The unjudged findings {could} this: it lacks {plural(lacks.decisions, 'decision')} "
            f"({lacks.differing:,} where the runs differ), which could put the change anywhere "
            f"from {interval(lacks.low, lacks.high, True)}. `benchlib triage` makes them."
        )
    if change.model_labelled:
        yield f"It rests on {plural(change.model_labelled, 'model-labelled decision')}."


def describe(change: "Comparison") -> list[str]:
    """A comparison in a few sentences, the verdict first."""
    name, (before, after), done = METRICS[change.metric], change.scores, change.completion
    lines = [
        f"{name} went from {rate(before)} ({change.baseline}) to {rate(after)} "
        f"({change.candidate}), a change of {rate(change.difference, True)} (95% interval "
        f"{interval(*change.interval, True) or 'undefined'}; p-value {p_value(change.p_value)})."
    ]
    if change.missing:
        lines = [*_incomplete(change), f"On the cases that both hold, {lines[0]}"]
    lines[0] = f"{change.headline}: {lines[0]}"
    if change.gate in ("regressed", "slice regressed") and change.verdict != "regressed":
        cause = "completion" if change.regressed else "a slice"
        lines.append(f"The gate fails because {cause} regressed; {name} is {change.verdict}.")
    for title, test, verdict in (
        ("Completion", done, change.completion_verdict),
        ("Completion at the first try", change.first_try, change.first_try_verdict),
    ):
        if title == "Completion" or test is not done:
            said = "" if verdict == "inconclusive" and not test.difference else f" {verdict},"
            lines.append(f"{title}:{said} from {percent(test[0])} to {percent(test[1])}.")
    if not missing(change.from_failures):
        lines.append(
            f"Of the change, {rate(change.from_detection, True)} comes from detection and "
            f"{rate(change.from_failures, True)} from failed attempts."
        )
    paired = (
        f"Paired on {plural(change.cases, 'case')} in {plural(change.units, 'independent unit')}"
    )
    if not missing(change.detectable):
        paired += "; the smallest change that they could detect 4 times in 5 is about "
        paired += rate(change.detectable)
    lines.append(f"{paired}.")
    if meaning := " ".join(_meaning(change)):
        lines.append(meaning)
    for run in change.samples:
        lines.append(f"{run} is a sample.")
    lines += _triage(change)
    if change.languages_left_out:
        lines.append(f"Languages left out: {', '.join(change.languages_left_out)}.")
    if change.left_out:
        kinds = Counter(change.left_out.values())
        parts = (f"{plural(n, 'case')} ({why})" for why, n in kinds.items())
        lines.append(f"Left out: {', '.join(parts)}.")
    for run, total in change.unmapped.items():
        lines.append(f"Not scored, as they map to no case: {plural(total, 'finding')} of {run}.")
    if change.changed:
        lines.append(what_differs(change.changed))
    moved = change.slices[change.slices["verdict"].isin(("regressed", "improved"))]
    if len(moved):
        parts = (f"{x.group} {x.verdict} ({rate(x.difference, True)})" for x in moved.itertuples())
        lines.append(f"Slices, after Holm's correction: {', '.join(parts)}.")
    return lines


def flip_cells(flip: Any) -> list[str]:
    """The label, then each run's reason and finding."""
    label = flip.label if flip.label == flip.case else f"{flip.case}: {flip.label}"
    answers = (
        (flip.baseline_reason, flip.baseline_finding),
        (flip.candidate_reason, flip.candidate_finding),
    )
    return [label, *(f'{why}: "{one_line(what, 60)}"' if what else why for why, what in answers)]


def flipped(change: "Comparison", most: int) -> tuple[str, list[list[str]]]:
    """The worst flips as a caption and rows."""
    total = len(change.flips)
    caption = f"{plural(total, 'label')} flipped; the worst {min(total, most)}:"
    return caption, [flip_cells(flip) for flip in change.flips.head(most).itertuples()]


def to_markdown(change: "Comparison", breaches: Sequence[str] = ()) -> str:
    title = "below a floor" if breaches and change.passed else change.headline
    points = [*describe(change), *(f"Floor: {line}" for line in breaches)]
    caption, rows = flipped(change, 20)
    flips = [caption, markdown.table(("Case", "Baseline", "Candidate"), rows)] if rows else []
    return markdown.summary(f"benchlib: {title}", points, flips, change.signature)
