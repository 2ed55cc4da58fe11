"""A frontier's answer in words, for the terminal and the overview alike."""

from collections.abc import Iterator

import pandas as pd

from benchlib.stats import words


def advice(frontier: pd.DataFrame) -> Iterator[str]:
    """The chosen setup, the score to expect of it, and what to keep in mind."""
    chosen, best = frontier[frontier["chosen"]].iloc[0], frontier.iloc[-1]
    name = words.METRICS[chosen["metric"]]
    price = "an unknown cost"
    if pd.notna(chosen["cost"]):
        price = f"{words.dollars(chosen['cost'])} a case"
    yield f"Ship {chosen['setup']}, at {price}."
    if pd.isna(chosen["held_out"]):
        yield f"{name} {words.rate(chosen['score'])} is flattered, as nothing was held out."
    else:
        ends = words.interval(chosen["held_out_low"], chosen["held_out_high"])
        yield f"{name} on held-out cases: {words.rate(chosen['held_out'])} ({ends})."
    if chosen["standing"] != "best":
        yield (
            f"It is the cheapest that a paired test cannot tell from the best, {best['setup']} "
            f"({words.rate(best['held_out'])} held out)."
        )
    if chosen["completion"] < 1 - 1e-9:
        yield f"It completed only {words.percent(chosen['completion'])} of the cases."
    if chosen["unjudged"]:
        yield f"Its {words.count(chosen['unjudged'])} unjudged findings were counted as false."
