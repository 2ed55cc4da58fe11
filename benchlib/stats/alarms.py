"""The gate, night after night: which runs make the baseline, and when an alarm begins and ends."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from math import sqrt
from typing import NamedTuple

import numpy as np

from benchlib.errors import InputError
from benchlib.scoring.metrics import Array, divide
from benchlib.stats import gate
from benchlib.stats.checks import all_checks, beyond_chance
from benchlib.stats.coverage import Coverage, side_by_side
from benchlib.stats.doubts import doubts, too_small
from benchlib.stats.evidence import Attempts, Evidence
from benchlib.stats.outcome import NOT_MEASURED, Reason
from benchlib.stats.significance import mean_of, sum_by, t_test
from benchlib.workspace.options import Gate

WINDOWS = (1, 3, 7, 14)  # how many of the latest runs are tested together
_REMEMBERED = 60  # runs, from which the noise between nights is estimated
_LARGE_IN_SLICE = 0.4  # a drop that no mood of a night explains
_AFTER_ALARM = 0.01  # the level at which a tool that has recovered in part is still worse


class Alarm(NamedTuple):
    kind: str  # of the check that raised it
    group: str
    drop: float  # when it was raised
    since: str  # the run at which the drop most likely began
    reason: Reason


class Night(NamedTuple):
    """The state after one run."""

    reasons: tuple[Reason, ...]
    alarm: bool
    since: str | None = None
    coverage: float = float("nan")


class Series:
    """Follows runs in order. `budget` is the chance of a false alarm for one of them."""

    def __init__(
        self,
        attempts: Attempts,
        names: list[str],
        metric: str | None,
        settings: Gate,
        budget: float,
    ) -> None:
        self.attempts, self.names, self.metric = attempts, names, metric
        self.margin, self.least = settings.margin, settings.min_coverage or 0
        self.budget = budget / len(WINDOWS)
        self.baseline: list[str] = []
        self.spell: list[str] = []  # the sound runs since the baseline, or since the last alarm
        self.alarm: Alarm | None = None
        # One night is held against the baseline for its faults, its drops and its doubts.
        self._evidence = lru_cache(len(WINDOWS))(partial(Evidence, attempts))

    def _stale(self, run: str) -> set[str]:
        return {x for x, why in self.attempts.coverage[run].missing.items() if why == "stale"}

    def _coverages(self, evidence: Evidence) -> tuple[Coverage, Coverage]:
        """A run owes what it and every run of the baseline planned, but for cases edited later."""
        own = self.attempts.coverage[evidence.candidate[-1]]
        others = [self.attempts.coverage[run] for run in evidence.baseline]
        edited = self._stale(evidence.candidate[-1]) - self._stale(self.names[-1])
        due = frozenset.intersection(*(x.planned for x in others)) - edited
        before, after = side_by_side(others, own, due, evidence.units, {})
        itself = own.among(own.planned - edited)
        sound = before.reaches(self.least) and itself.reaches(self.least)
        return before, after if sound else itself

    def _edits(self, evidence: Evidence, before: Coverage) -> Iterator[Reason]:
        """An edit voids the baseline's answers, and must not take an alarm away with them."""
        attempts, (run,) = self.attempts, evidence.candidate
        edited = [case for case, why in before.missing.items() if why == "stale"]
        if not edited:
            return
        alone = Evidence(attempts, [run], [run])
        wrong, verdicts = (
            alone.sides(alone.count(*x))[0] for x in (("fp", "fn"), ("tp", "fp", "fn"))
        )
        usual = evidence.totals(evidence.count("fp", "fn"))[0] / max(evidence.shared.sum(), 1)
        beyond = wrong[np.isin(attempts.cases[attempts.case_of], edited)].sum() - usual * len(
            edited
        )
        if beyond > max(self.margin * verdicts.sum(), 0.5):
            text = (
                f"It does badly on the cases that were edited since the baseline ({len(edited)})."
            )
            yield Reason("unmatched", NOT_MEASURED, text)

    def problems(self, run: str, baseline: Sequence[str]) -> tuple[list[Reason], float]:
        """What needs no statistics, and the run's coverage."""
        evidence = self._evidence(tuple(baseline or [run]), (run,))
        before, after = self._coverages(evidence)
        # With labels, `_edits` can tell whether a drop hides in the cases that the baseline lacks.
        least = min(self.least, 0.5 + 1e-6) if self.metric else self.least
        found = list(gate.gaps(evidence, (before, after), (least, self.least)))
        if any(x.check == "incomplete" for x in found):
            found = [x for x in found if x.check == "incomplete"]
        broken = gate.breakdown(evidence)
        found = [broken] if broken else found or list(self._edits(evidence, before))
        accept = " To start a new baseline, run `watch --accept`."
        return [
            x._replace(text=x.text + accept * (x.check == "unmatched")) for x in found
        ], after.share

    def levels(self, kind: str, group: str, runs: Sequence[str]) -> Array:
        """Units x runs, the baseline's first: how far each is above the baseline on one check."""
        evidence = Evidence(self.attempts, self.baseline, runs)
        for check in all_checks(evidence, self.metric):
            if (check.kind, check.group) == (kind, group) and check.items.any():
                values, (_, units, new) = (
                    check.measure.values[check.items],
                    check.to_shuffle(check.measure),
                )
                gaps = values - mean_of(values[:, ~new])[:, None]
                owners = range(len(self.baseline) + len(runs))
                by_run = np.column_stack([mean_of(gaps[:, evidence.run_of == n]) for n in owners])
                scale = check.measure.scale[check.items]
                # A run that lacks some items is taken to be on those as it is on the others.
                held = np.where(np.isnan(by_run), 0, scale[:, None]).sum(0)
                return sum_by(units, divide(by_run, np.maximum(held, scale.sum() / 2)))
        return np.zeros((1, len(self.baseline) + len(runs)))

    def _drop(self, window: list[str], budget: float) -> Alarm | None:
        """A drop in the latest runs that shuffling cannot explain, nor good and bad nights."""
        evidence = self._evidence(tuple(self.baseline), tuple(window))
        checks = all_checks(evidence, self.metric)
        suspects = [x for x in checks if x.drop > self.margin + 1e-9]
        failed = beyond_chance(checks, suspects, budget)
        failed += gate.certain(evidence, suspects, gate.LARGE)
        runs, size = self.spell[-_REMEMBERED:], len(self.baseline)
        for check in failed:
            nights = np.nansum(self.levels(check.kind, check.group, runs), 0)
            spells = nights[:size], nights[size : -len(window)], nights[-len(window) :]
            # A long window changes little from night to night, so it can take more of the budget.
            level = budget * len(window) / WINDOWS[-1] / (10 if check.group else 1)
            large = _LARGE_IN_SLICE if check.group else gate.LARGE
            if check.drop >= large or t_test(*spells) <= level:
                # Where a step down that lasts to the end fits best.
                fit = -nights[: size - 1 : -1].cumsum() / np.sqrt(np.arange(1, len(runs) + 1))
                drop = spells[0].mean() - spells[2].mean()
                (reason,) = gate.drops([check])  # its figures stay, so it says when they held
                reason = reason._replace(text=f"At {window[-1]}: {reason.text}")
                return Alarm(check.kind, check.group, drop, runs[-1 - fit.argmax()], reason)
        return None

    def _recovered(self, alarm: Alarm) -> list[str]:
        """The latest runs, if they are clearly nearer to the baseline than to the alarm's level."""
        runs = self.spell[self.spell.index(alarm.since) :][-_REMEMBERED:]
        levels, size = self.levels(alarm.kind, alarm.group, runs), len(self.baseline)
        nights = np.nansum(levels, 0)
        # A tool that got worse often varies more than it did in the baseline.
        noise = max(spread(levels[:, :size]), spread(levels[:, size:-1]), nights[:size].std())
        for window in (x for x in WINDOWS if x < len(runs)):
            if 2 * noise / sqrt(window) - nights[-window:].mean() < alarm.drop / 2:
                return runs[-window:]
        return []

    def _follow(self, run: str) -> None:
        self.spell.append(run)
        if not self.alarm:
            for size in sorted({min(size, len(self.spell)) for size in WINDOWS}):
                self.alarm = self.alarm or self._drop(self.spell[-size:], self.budget)
        elif latest := self._recovered(self.alarm):
            self.spell = latest
            self.alarm = self._drop(latest, _AFTER_ALARM)

    def _split(self, run: str) -> None:
        """While the baseline grows, a drop may have begun within it."""
        whole, spell, best = self.baseline, [*self.spell, run], None
        for size in range(1, len(whole) + 1):
            self.baseline, self.spell = whole[:size], whole[size:] + spell
            alarm = self._drop(self.spell[-WINDOWS[-1] :], self.budget)
            if alarm and (not best or alarm.drop > best[0].drop):
                best = alarm, self.baseline, self.spell
        self.alarm, self.baseline, self.spell = best or (None, whole, spell)

    def night(self, run: str, size: int) -> Night:
        """Takes in the next run. It joins the baseline if that has fewer than `size`."""
        growing = len(self.baseline) < size
        edited = self._stale(run) - self._stale(self.names[-1])
        if len(edited) >= max(len(self.attempts.coverage[run].held), 1):
            self.baseline += [run] * growing  # so that an edit cannot start the baseline anew
            text = f"Most cases have changed since {run}."
            return Night((Reason("too early", NOT_MEASURED, text),), False)
        reasons, coverage = self.problems(run, self.baseline)
        if not reasons and self.baseline:
            if growing and not self.alarm:
                self._split(run)
            else:
                self._follow(run)
        if self.alarm:
            return Night((*reasons, self.alarm.reason), True, self.alarm.since, coverage)
        if reasons:
            return Night(tuple(reasons), True, None, coverage)
        evidence = self._evidence(tuple(self.baseline or [run]), (run,))
        reasons = doubts(evidence, self.budget)
        # On a suite that is too small to gate on, a doubt says nothing against the run.
        excused = too_small(evidence) and [x.check for x in reasons] == ["half lost"]
        if not self.baseline and (excused or not reasons):
            reasons = [
                Reason("too early", NOT_MEASURED, "There is no earlier run to compare with.")
            ]
            excused = True
        if growing and (excused or not reasons):
            self.baseline, self.spell = [*self.baseline, run], []
        return Night(tuple(reasons), False, None, coverage)

    def pin(self, names: Sequence[str]) -> None:
        for run in names:
            for reason in self.problems(run, [x for x in names if x != run])[0]:
                raise InputError(f"{run} is {reason.check}, so it is no baseline; pin another")
        self.baseline = list(names)


def spread(levels: Array) -> float:
    """The standard deviation of one run that its units explain."""
    gaps = levels - mean_of(levels)[:, None]
    return sqrt(np.nansum(gaps**2) / max(levels.shape[1] - 1, 1))
