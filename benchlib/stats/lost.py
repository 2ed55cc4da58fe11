"""A gate's sentence on why flaws were lost, for runs that have steps or access times."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from benchlib.stats import words
from benchlib.stats.evidence import Evidence

_WHERE = {
    "not opened": "in files that it no longer opens",
    "partly read": "in files that it reads only in part",
    "read": "on lines that it reads and lets pass",
    "wrong class": "reported as another class",
    "wrong line": "reported at another line",
    "failed": "in attempts that failed",
}


def _calls(evidence: Evidence, runs: Sequence[str]) -> float | None:
    """The mean number of tool calls in an attempt, on the cases that both sides hold."""
    shared, counts = set(evidence.attempts.cases[evidence.shared]), {}
    for run in runs:
        rows = evidence.attempts.runs[run]
        for case, repeat, steps in zip(rows["case"], rows["repeat"], rows["steps"], strict=True):
            if case in shared and not np.isnan(steps):
                counts[run, case, repeat] = steps
    return float(np.mean(list(counts.values()))) if counts else None


def why_lost(evidence: Evidence) -> list[str]:
    """A flaw is lost if the share of attempts that find it fell by a half or more."""
    attempts, (found, cells, names) = evidence.attempts, evidence.flaws
    if "cause" not in attempts.runs[evidence.candidate[-1]]:
        return []
    causes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for rows in (attempts.runs[run] for run in evidence.candidate):
        for case, label, cause in zip(rows["case"], rows["label"], rows["cause"], strict=True):
            if cause in _WHERE:
                causes[case, label][cause] += 1
    before, after = evidence.sides(found)
    is_lost = before - after >= 0.5 - 1e-9
    lost = list(zip(attempts.cases[attempts.case_of[cells[is_lost]]], names[is_lost], strict=True))
    usual = Counter(causes[flaw].most_common(1)[0][0] for flaw in lost if flaw in causes)
    if not usual:
        return []
    (cause, count), *others = usual.most_common(3)
    verb = "is" if count == 1 else "are"
    parts = [f"{count} of the {words.plural(len(lost), 'lost flaw')} {verb} {_WHERE[cause]}"]
    text = ", ".join(parts + [f"{count} {_WHERE[cause]}" for cause, count in others])
    old, new = _calls(evidence, evidence.baseline), _calls(evidence, evidence.candidate)
    if old is not None and new is not None and abs(new - old) > old / 10:
        calls = "1 call" if new == 1 else f"{words.count(new)} calls"
        text += (
            f"; it makes {calls} a case, {'down' if new < old else 'up'} from {words.count(old)}"
        )
    return [f"{text}."]
