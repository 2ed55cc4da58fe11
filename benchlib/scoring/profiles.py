"""Scoring profiles: the rules on which benchmarks differ, kept as YAML."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from benchlib import workspace
from benchlib.errors import unknown
from benchlib.files import load_yaml, schema
from benchlib.model import MODES, Mode

Match = Literal["rule_id", "cwe", "acceptable_cwes", "cwe_family", "any"]


class Profile(Struct, frozen=True, forbid_unknown_fields=True):
    schema_version: int = 1
    name: str = ""
    match: Annotated[tuple[Match, ...], Meta(min_length=1)] = ("rule_id", "cwe_family")
    also_accept: dict[int, tuple[int, ...]] = {}
    false_alarm: Literal["any", "matching"] = "any"
    line_tolerance: Annotated[int, Meta(ge=0)] | None = 2
    no_line_passes: bool = False
    max_cwes: Annotated[int, Meta(ge=1)] | None = 3
    split_cwes: bool = False
    overall: Literal["pooled", "mean"] = "pooled"
    mode: Mode = "rule"
    max_range: Annotated[int, Meta(ge=1)] = 30


def load_profile(profile: Profile | str | Path | None, suite_format: str = "native") -> Profile:
    """A profile by name or path; by default the one named after the suite's format, if any."""
    if isinstance(profile, Profile):
        return profile
    if not profile:
        profile = suite_format if suite_format in workspace.definitions("profiles") else "default"
    path = workspace.definition("profiles", profile)
    loaded = schema.load(path, Profile)
    # A workspace's copy of a benchmark's profile may lack the key, and must keep its rules.
    if path.stem in ("nyx", "owasp", "realvuln") and "max_range" not in load_yaml(path):
        loaded = replace(loaded, max_range=1)
    return replace(loaded, name=loaded.name or path.stem)


def choose_mode(mode: str | None, profile: Profile) -> Mode:
    for known in MODES:
        if known == str(mode or profile.mode).lower():
            return known
    raise unknown("mode", mode, MODES)
