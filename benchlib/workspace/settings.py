"""What a team states once, at the top of `benchlib.yaml`."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from benchlib.files import load_yaml, schema
from benchlib.model import View


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    """The flags of `Budget`. A cap that is misspelt or left blank is an error, not no cap."""

    jobs: Annotated[int, Meta(ge=1)] | None = None
    timeout: Annotated[float, Meta(gt=0)] | None = None
    max_calls: schema.Count | None = None
    max_cost: Annotated[float, Meta(ge=0, extra={"gates": True})] | None = None
    scheduler: str | None = None


class Settings(Struct, frozen=True):
    suite: str | None = None
    view: View | None = None
    baseline: str | None = None
    budget: Limits = Limits()


def load_settings(path: Path) -> Settings:
    return schema.convert(load_yaml(path) or {}, Settings, path)
