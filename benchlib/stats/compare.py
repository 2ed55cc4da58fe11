"""Did a tool really get worse? The gate for two runs, with the statistics of their scores."""

from collections.abc import Iterable, Iterator
from math import ceil, isnan, nan
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from benchlib.errors import InputError
from benchlib.model import UNKNOWN_SOURCE
from benchlib.readers.runs import pick_pair
from benchlib.scoring.metrics import mean_rate
from benchlib.stats import audit, causes, rows, words
from benchlib.stats.checks import Check, all_checks, beyond_chance
from benchlib.stats.coverage import MIN_COVERAGE
from benchlib.stats.evidence import Attempts, Evidence
from benchlib.stats.findings import FindingsComparison, of_issues
from benchlib.stats.gate import FALSE_ALARMS, Judgement, as_words, checked, judge
from benchlib.stats.outcome import FAILED, NOT_MEASURED, Outcome, Reason
from benchlib.stats.pair import Pair, TwoRuns
from benchlib.stats.paired import ALPHA, FEWEST_UNITS, Test, paired_test, to_settle, verdict_of
from benchlib.stats.rows import counts
from benchlib.stats.scores import supposing
from benchlib.stats.summary import stability
from benchlib.workspace.options import MARGIN, Gate


class Comparison(TwoRuns, frozen=True):
    """The candidate against the baseline. Differences are candidate minus baseline.

    A gate should go by `passed`; `answer` and `reasons` say why not. `verdict` is about the metric
    alone: `regressed`, `improved`, `equivalent` or `inconclusive`. `slices` (by language and
    class), `flips` and `stability` are DataFrames.
    """

    metric: str
    margin: float
    scores: tuple[float, float]
    difference: float
    interval: tuple[float, float]
    detectable: float  # the smallest true change that would be found 4 times in 5
    units: int
    completion: Test
    completion_verdict: str
    from_failures: float
    from_detection: float
    slices: pd.DataFrame
    flips: pd.DataFrame
    stability: pd.DataFrame
    signature: str
    first_try: Test  # completion, with an attempt that needed a retry counted as failed
    first_try_verdict: str
    coverage: dict[str, tuple[int, int]]  # each run's cases held, and due
    missing: dict[str, dict[str, str]]  # for a run that holds too few: each missing case, and why
    languages_left_out: tuple[str, ...]
    held_back: bool  # `improved` or `equivalent`, but for attempts that failed or are missing
    more_cases: int | None  # roughly what would settle an inconclusive verdict
    times_the_repeats: int | None
    stopped_early: tuple[str, ...]  # the runs that `record --against` stopped
    unjudged: causes.Doubt  # the decisions that it lacks, and what they could do
    model_labelled: int  # decisions by a model that count in it

    @property
    def regressed(self) -> bool:
        """Whether something got worse on the cases as a whole."""
        return self.gate == "regressed"

    def __repr__(self) -> str:
        low, high = self.interval
        mark = " (stopped early)" if self.stopped_early else " (a sample)" if self.samples else ""
        return (
            f"<{self.baseline} -> {self.candidate}: {self.headline}{mark}, {self.metric} "
            f"{self.difference:+.3f} [{low:+.3f}, {high:+.3f}], p = {self.p_value:.2g}>"
        )


def _two_runs(verdicts: pd.DataFrame, baseline: str, candidate: str) -> tuple[str, str]:
    runs = verdicts.drop_duplicates("run")
    recorded = set(verdicts["run"][verdicts["source_digest"].notna()])
    published = set(runs["run"][runs["run"] == runs["tool"]]) - recorded
    names = pick_pair(list(runs["run"]), baseline, candidate, published)
    scorings = verdicts[verdicts["run"].isin(names)].drop_duplicates(["run", "signature"])
    if scorings["rules"].nunique() > 1 or scorings["run"].duplicated().any():
        raise InputError(
            f"{names[0]} and {names[1]} were scored under different rules, or more than once; "
            "score both in one call"
        )
    return names


def _hidden_by_missing_rows(pair: Pair) -> list[Reason]:
    """In a table of findings, a case with no row may as well be a miss as a gap."""
    own = pair.attempts.runs[pair.candidate]
    absent = own["missing"] & own["vulnerable"] & (own["source_digest"] == UNKNOWN_SOURCE)
    if not absent.any():
        return []
    evidence = Evidence(Attempts(pair.verdicts, True), [pair.baseline], [pair.candidate])
    checks = [x for x in all_checks(evidence, None) if x.kind == "known flaws"]
    if not beyond_chance(checks, [x for x in checks if x.drop > pair.gate.margin], FALSE_ALARMS):
        return []
    text = (
        f"{pair.candidate} has no row for {words.plural(absent.sum(), 'flaw')}, and would be worse "
        "if it missed them; add their rows, or pass --reviewed."
    )
    return [Reason("incomplete", NOT_MEASURED, text)]


def _verdict(pair: Pair, test: Test, check: Check | None, found: Judgement) -> str:
    """About the metric. Neither failing nor leaving cases out can earn a better one."""
    gate = pair.gate
    if not check or isnan(test.difference) or not found.sound:
        return "inconclusive"
    if pair.baseline == pair.candidate and test.units >= FEWEST_UNITS:
        return "equivalent"  # a run is itself
    if verdict_of(test, gate.margin, gate.metric) == "equivalent":
        both = rows.pair_up(*pair.sides, keep_missing=True)[0]
        worst = rows.failures_as_wrong(both, np.ones(len(both["side"]), bool))
        stands = paired_test(*counts(worst), gate.metric, gate.seed).rules_out(gate.margin)
        return "equivalent" if stands else "inconclusive"
    if check.drop >= -gate.margin:
        return "inconclusive"
    # A failed review of a project may have hidden any number of false alarms. Results from
    # elsewhere cannot be recorded again, so there only the labels are counted.
    own = pair.rows
    unbounded = (
        rows.failed(own) & (own["side"] == 1) & own["project"] & pd.notna(own["source_digest"])
    )
    if unbounded.any() and gate.metric != "recall":
        return "inconclusive"
    # Nor may the gain rest on the candidate's further unjudged findings being real.
    unjudged = np.bincount(own["side"], own["unjudged"], 2)
    if unjudged[1] > unjudged[0]:
        before, after = (mean_rate(gate.metric, x.sum(0)) for x in counts(supposing(own, False)))
        if not (after - before) * test.difference > 1e-9:
            return "inconclusive"
    return "improved" if causes.is_better(check) else "inconclusive"


def _model_labelled(verdicts: pd.DataFrame) -> int:
    counted = verdicts["decision"].notna() & (verdicts[["tp", "fp", "ignored"]].sum(axis=1) > 0)
    by_model = verdicts["judge"].str.endswith("(model-labelled)", na=False)
    return int(verdicts["decision"][counted & by_model].nunique())


def _after_audit(found: Judgement, audited: audit.Change | None, gate: Gate) -> Judgement:
    """The checks take a model's word, and a lenient one hides the candidate's false alarms."""
    if not audited or gate.metric == "recall" or not audited.hidden > gate.margin:
        return found
    if audited.least_drop > gate.margin and not found.reasons:
        text = (
            "The audit shows a drop in precision that the model's decisions hide; "
            "review them with `triage export --redo model`."
        )
        found = found._replace(reasons=[Reason("audit", NOT_MEASURED, text)])
    return found._replace(sound=found.sound and audited.after - audited.before > gate.margin)


def _round_up(number: float) -> int | None:
    """To two figures, as it is only a rough guide."""
    if isnan(number):
        return None
    unit = 10 ** max(len(str(int(number))) - 2, 0)
    return int(ceil(number / unit) * unit)


def _meaning(change: Comparison) -> Iterator[str]:
    """What the verdict does and does not say."""
    drop = "drop" if (change.difference < 0) != (change.metric == "fpr") else "gain"
    if change.stopped_early:
        yield "The figures of a run that stopped early tend to overstate the drop."
    elif change.held_back:
        yield "Too many attempts lack an answer to tell how well the two runs detect."
    elif change.verdict == "equivalent" and change.p_value < ALPHA:
        yield f"The {drop} is real, but inside the margin of {change.margin:g}."
    elif change.verdict == "inconclusive" and change.passed:
        yield f"No loss is beyond chance, but a change of {change.margin:g} is not ruled out."
    if change.more_cases and change.gate in ("passed", "inconclusive"):
        yield f"About {change.more_cases:,} more cases would settle the verdict."


def _notes(change: Comparison, audited: audit.Change | None) -> Iterator[str]:
    rate, (before, after) = words.rate, change.scores
    yield (
        f"{'On the cases that both hold, ' * bool(change.missing)}{words.METRICS[change.metric]} "
        f"went from {rate(before)} to {rate(after)}, a change of {rate(change.difference, True)} "
        f"(95% interval {words.interval(*change.interval, True) or 'undefined'}; "
        f"p-value {words.p_value(change.p_value)})."
    )
    yield from _meaning(change)
    yield f"Completion: from {' to '.join(map(words.percent, change.completion[:2]))}."
    if change.first_try[:2] != change.completion[:2]:
        yield f"At the first try: from {' to '.join(map(words.percent, change.first_try[:2]))}."
    if change.from_failures and not isnan(change.from_failures):
        yield (
            f"Of the change, {rate(change.from_detection, True)} comes from detection and "
            f"{rate(change.from_failures, True)} from failed attempts."
        )
    for verdict, own in change.slices.groupby("verdict", sort=False)["group"]:
        if verdict != "inconclusive":
            word = "worse" if verdict == "regressed" else "better"
            yield f"Slices that are {word}: {', '.join(own)}."
    yield f"Paired on {words.plural(change.cases, 'case')} in {words.plural(change.units, 'unit')}."
    lacks = change.unjudged
    if lacks.decisions and not isnan(lacks.low):
        yield (
            f"The unjudged findings {'could' if lacks.could_overturn else 'would not'} overturn "
            f"this: it lacks {words.plural(lacks.decisions, 'decision')} ({lacks.differing:,} "
            f"where the runs differ), which could put the change anywhere from "
            f"{words.interval(lacks.low, lacks.high, True)}. `benchlib triage` makes them."
        )
    if change.model_labelled:
        yield f"It rests on {words.plural(change.model_labelled, 'model-labelled decision')}."
    if audited:
        yield f"Audited, precision went from {rate(audited.before)} to {rate(audited.after)}."
    if change.languages_left_out:
        yield f"Languages left out: {', '.join(change.languages_left_out)}."


def _subject(change: Comparison) -> str:
    old, new, metric = change.baseline, change.candidate, words.METRICS[change.metric]
    overall = " overall" * (change.gate == "slice regressed")
    # Only a tool's own later run can regress.
    if "tool" in change.changed and change.verdict in ("regressed", "improved"):
        word = "worse" if change.verdict == "regressed" else "better"
        return f"{new} is {word} than {old} in {metric}{overall}."
    return f"{new} against {old}; {metric} {change.verdict}{overall}."


def _flip_table(flips: pd.DataFrame) -> pd.DataFrame:
    said = ["baseline_reason", "baseline_finding", "candidate_reason", "candidate_finding"]
    named = ["case"] if flips["case"].tolist() == flips["label"].tolist() else ["case", "label"]
    return flips[named + [name for name in said if flips[name].any()]]


def _asked_for(change: Comparison) -> Iterator[Reason]:
    """The reasons that `--fail-on` adds."""
    if "slice" in change.fail_on:
        worse = (change.slices["difference"] < 0) != (change.metric == "fpr")
        for x in change.slices[worse & (change.slices["p_holm"] < ALPHA)].itertuples():
            text = f"The {x.slice} {x.group} fell by {abs(x.difference):.3f} (--fail-on slice)."
            yield Reason(f"{x.slice} {x.group}", FAILED, text)
    unsettled = change.verdict == "inconclusive" or change.unjudged.could_overturn
    if "inconclusive" in change.fail_on and unsettled:
        yield Reason("inconclusive", NOT_MEASURED, "The verdict is not settled (--fail-on).")


def judge_scores(pair: Pair) -> tuple[list[Check], Judgement]:
    """The checks, and what the gate makes of them."""
    gate, paired = pair.gate, pair.rows
    scores = [mean_rate(gate.metric, side.sum(0)) for side in counts(paired)]
    defined = rows.measurable(paired, gate.metric) and not np.isnan(scores).any()
    checks = all_checks(pair.evidence, gate.metric if defined else None)
    suspects = [check for check in checks if check.drop > gate.margin + 1e-9]
    found = judge(pair.evidence, checks, suspects, pair.gaps or _hidden_by_missing_rows(pair))
    reasons = pair.stop_reasons + found.reasons
    if not defined and not reasons:
        text = f"{words.METRICS[gate.metric]} is undefined for one run or both; try another metric."
        reasons.append(Reason("undefined", NOT_MEASURED, text))
    return checks, found._replace(reasons=reasons)


def _of_completion(pair: Pair, failing: set[str]) -> dict[str, Any]:
    """The fields of a `Comparison` that are about completion."""
    fields: dict[str, Any] = {}
    for name, column, checks in (
        ("completion", "completed", {"completion", "dead", "failing"}),
        ("first_try", "first_try", {"first try", "completion", "dead", "failing"}),
    ):
        test = paired_test(*rows.completions(pair.rows, column), "recall", pair.gate.seed)
        verdict = verdict_of(test, pair.gate.margin, "recall")
        if pair.missing or verdict == "regressed":  # that is for the gate to say
            verdict = "inconclusive"
        fields |= {name: test, f"{name}_verdict": "regressed" if failing & checks else verdict}
    return fields


def _of_causes(pair: Pair, test: Test, verdict: str) -> dict[str, Any]:
    """The fields of a `Comparison` that say what the change rests on, and what would settle it."""
    metric, margin, _, _, seed = pair.gate
    detection, doubt = nan, causes.Doubt()
    if not isnan(test.difference):
        detection = causes.from_detection(pair.rows, metric)
    if rows.measurable(pair.rows, metric):
        doubt = causes.doubt(pair.rows, test, metric, margin, seed)
    unanswered = any((rows.failed(side) | side["missing"]).any() for side in pair.sides)
    earned = verdict_of(test, margin, metric) in ("improved", "equivalent")
    units, repeats = to_settle(test, margin) if verdict == "inconclusive" else (nan, nan)
    steady = stability(pair.verdicts[~pair.verdicts["case"].isin(pair.left_out)])
    return {
        "from_failures": round(test.difference - detection, 10) + 0.0,
        "from_detection": detection,
        "flips": causes.flips(pair.rows),
        "stability": steady.sort_values("run", key=lambda x: x != pair.baseline, ignore_index=True),
        "held_back": unanswered and earned and verdict == "inconclusive",
        "more_cases": _round_up((units - 1) * pair.evidence.shared.sum()),
        "times_the_repeats": _round_up(repeats),
        "unjudged": doubt,
        "model_labelled": _model_labelled(pair.verdicts),
    }


def of_scores(pair: Pair) -> Comparison:
    """The gate for two runs on labelled cases."""
    metric, margin, _, _, seed = pair.gate
    test = paired_test(*counts(pair.rows), metric, seed)
    if not rows.measurable(pair.rows, metric):
        test = Test(nan, nan, nan, units=test.units)  # F1 would be 0 whatever the runs did
    checks, found = judge_scores(pair)
    audited = audit.change(pair.rows)
    found = _after_audit(found, audited, pair.gate)
    check = next((x for x in checks if x.name == metric), None)
    failing = {x.check for x in found.reasons if x.answer == FAILED}
    verdict = "regressed" if metric in failing else _verdict(pair, test, check, found)
    change = Comparison(
        outcome=Outcome("", tuple(found.reasons)),
        verdict=verdict,
        p_value=check.two_sided() if check else nan,
        cases=int(pair.evidence.shared.sum()),
        left_out=pair.left_out,
        metric=metric,
        margin=margin,
        scores=(test.baseline, test.candidate),
        difference=test.difference,
        interval=(test.low, test.high),
        detectable=test.detectable,
        units=test.units,
        slices=causes.slice_table(pair.rows, checks, found.failed, metric, seed),
        signature=pair.sides[0]["signature"][0],
        coverage={run: (len(own.held), own.due) for run, own in pair.coverage.items()},
        missing=pair.missing,
        languages_left_out=pair.languages_left_out,
        stopped_early=tuple(run for run, own in pair.coverage.items() if own.stopped),
        **pair.fields(),
        **_of_completion(pair, failing),
        **_of_causes(pair, test, verdict),
    )
    if change.passed:
        change = change.with_reasons(_asked_for(change))
    first, *notes = _notes(change, audited)
    flips = (f"{words.plural(len(change.flips), 'label')} flipped", _flip_table(change.flips))
    outcome = Outcome(
        _subject(change),
        change.outcome.reasons,
        (first, *pair.notes(), *notes, *pair.caveats(change.left_out)),
        (flips,) if len(change.flips) else (),
        change.signature,
    )
    return replace(change, outcome=outcome)


def two_runs(
    verdicts: pd.DataFrame, baseline: str, candidate: str, gate: Gate, stopped_on: str = ""
) -> Comparison | FindingsComparison:
    """`stopped_on` is the check on which `record --against` stopped the candidate."""
    names = _two_runs(verdicts, baseline, candidate)
    verdicts = verdicts[verdicts["run"].isin(names)]
    if not rows.is_labelled(verdicts):
        gate = checked(gate, ("slice", "inconclusive", "untestable"))
        return of_issues(Pair(verdicts, *names, gate, stopped_on))
    gate = checked(gate)
    gate = gate._replace(metric=rows.for_triage(gate.metric, verdicts))
    return of_scores(Pair(verdicts, *names, gate, stopped_on))


def compare(
    verdicts: pd.DataFrame,
    baseline: str,
    candidate: str,
    *,
    metric: str = "f1",
    margin: float = MARGIN,
    seed: int = 0,
    min_coverage: float = MIN_COVERAGE,
    fail_on: str | Iterable[str] = (),
) -> Any:
    """Did the candidate get worse? It passes only on evidence that it did not; see docs/gate.md.

    The result is a `Comparison`, or if the cases have no labels a `FindingsComparison`.

    Args:
        verdicts: What `score` gave, or any of its rows.
        baseline, candidate: The runs' names.
        metric: `precision`, `recall`, `f1`, `f2`, `fpr` or `youden`.
        margin: The largest change that does not matter; one shown to be smaller is `equivalent`.
        seed: For the resampling.
        min_coverage: A run that holds a smaller share of its cases is not measured.
        fail_on: Also fail on `inconclusive`, or with `slice` on weaker evidence about a slice.

    >>> change = bl.compare(bl.score("corpus", "fixtures/runs"), "claude-review", "claude-terse")
    >>> change.answer, change.verdict, round(change.difference, 3)
    ('failed', 'regressed', -0.067)
    """
    gate = Gate(metric, margin, min_coverage, as_words(fail_on), seed)
    return two_runs(verdicts, baseline, candidate, gate)
