"""Digests that say whether two scorings can be compared.

Each covers a fixed list of the fields that affect a score, so that an edited note, or a field that
a later release adds, changes none of them.
"""

from pathlib import Path

from benchlib import __version__, workspace
from benchlib.files import load_yaml, schema
from benchlib.model import Suite, digest
from benchlib.readers.formats import own_files
from benchlib.scoring.profiles import Profile

_RULES = (
    *("match", "also_accept", "false_alarm", "line_tolerance", "max_range"),
    *("no_line_passes", "max_cwes", "split_cwes", "overall"),
)


def _file_digest(path: Path) -> str:
    """Of its values, without its comments."""
    return digest(path.stem, load_yaml(path))


def rules_digest(profile: Profile, mode: str, min_confidence: str | None) -> str:
    """All that turns findings into verdicts: the profile, the mode, rule maps and formats."""
    paths = workspace.definitions("rules").values()
    maps = sorted(schema.load_once(_file_digest, path) for path in paths)
    # The bundled formats change only with the version.
    maps += sorted(schema.load_once(_file_digest, path) for path in own_files().values())
    values = (getattr(profile, name) for name in _RULES)
    return digest(*values, mode, min_confidence, maps, __version__)


def _decisions(suite: Suite) -> str | None:
    """The signature stands under every result, so this is also where a model's part is told."""
    cases = sorted((x.id, x.scored_decisions()) for x in suite.all_cases if x.decided)
    models = sum(label.model_labelled for case in suite.cases for label in case.decided)
    if not cases:
        return None
    return f"{digest(cases)} ({models} model-labelled)" if models else digest(cases)


def signature(suite: Suite, profile: Profile, mode: str, min_confidence: str | None) -> str:
    parts = {
        "suite": suite.digest,
        "decisions": _decisions(suite),
        "rules": rules_digest(profile, mode, min_confidence),
        "profile": profile.name,
        "mode": mode,
        "filters": suite.filters,
        "confidence": min_confidence and f"{min_confidence}+",
        "benchlib": __version__,
    }
    return "|".join(f"{name}:{value}" for name, value in parts.items() if value is not None)
