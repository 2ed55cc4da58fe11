"""The YAML definitions of the four layers: Vigolium's keys and defaults, and a few more."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from benchlib import taxonomy, workspace
from benchlib.errors import InputError, unknown
from benchlib.files.schema import Count, Share
from benchlib.layers import live
from benchlib.model import Request, Schema

Assertion = Literal["strict", "soft"]
_MIN_ABOVE_MAX = "min_findings is above max_findings; fix one of them"


class _Part(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """An error raised in `__post_init__` is reported with the file and the part's key."""


class Definition(_Part, frozen=True, kw_only=True):
    fixture: str
    schema_version: int = 1
    source_stub: str | None = None


class RequiredField(_Part, frozen=True):
    field: str
    non_empty: bool = False


class ParsingExpected(_Part, frozen=True):
    finding_count: Count | None = None
    record_count: Count | None = None
    error: bool = False
    required_fields: tuple[RequiredField, ...] = ()


class Parsing(Definition, frozen=True):
    output_schema: Schema | None = None
    expected: ParsingExpected = ParsingExpected()


class QualityExpected(_Part, frozen=True):
    min_findings: Count = 0
    max_findings: Count = 0  # 0 is no limit
    expected_cwes: tuple[str, ...] = ()
    expected_vuln_types: tuple[str, ...] = ()
    severity_distribution: dict[str, Count] = {}
    min_precision: Share | None = None
    min_recall: Share | None = None
    min_grounding: Share | None = None

    def __post_init__(self) -> None:
        if 0 < self.max_findings < self.min_findings:
            raise InputError(_MIN_ABOVE_MAX)
        for text in self.expected_cwes:
            if not taxonomy.cwes(text):
                raise InputError(f"expected_cwes: {text!r} is not a CWE; write CWE-79")
        if not all(map(str.strip, self.expected_vuln_types)):
            raise InputError("expected_vuln_types: a blank would fit any finding; remove it")
        for word in self.severity_distribution:
            if not taxonomy.severity(word):
                wrong = unknown("key", word, taxonomy.SEVERITIES)
                raise InputError(f"severity_distribution: {wrong}")


class Quality(Definition, frozen=True):
    template: str = ""
    assertion: Assertion = "soft"
    expected: QualityExpected = QualityExpected()


class ExpectedRecord(_Part, frozen=True):
    method: str = ""
    url_prefix: str = ""
    has_host: bool = False
    assertion: Assertion = "strict"


class HandoffExpected(_Part, frozen=True):
    convertible_count: Count | None = None
    skipped_count: Count | None = None
    records: tuple[ExpectedRecord, ...] = ()
    min_endpoint_recall: Share | None = None
    min_endpoint_precision: Share | None = None
    endpoint_assertion: Assertion = "soft"


class Handoff(Definition, frozen=True):
    expected: HandoffExpected = HandoffExpected()


class App(_Part, frozen=True):
    name: str
    compose_file: str | None = None
    base_url: str | None = None
    wait_path: str = "/"
    twin: bool = False
    setup: tuple[Request, ...] = ()

    def __post_init__(self) -> None:
        if self.base_url:
            live.origin(self.base_url, allow_remote=True)
        elif self.compose_file:
            raise InputError("compose_file needs a base_url; add one")
        if self.base_url and self.twin:
            raise InputError("a twin runs as a local process; remove twin or base_url")
        for key, request in (
            ("wait_path", Request(url=self.wait_path or "/")),
            *(("setup", each) for each in self.setup),
        ):
            try:
                live.to_httpx(request)
            except InputError as error:
                raise InputError(f"{key}: {error}") from None


class ScanConfig(_Part, frozen=True):
    modules: tuple[str, ...]
    max_records: Count = 0

    def __post_init__(self) -> None:
        live.select_modules(self.modules)


class E2EExpected(_Part, frozen=True):
    min_findings: Count = 0
    max_findings: Count | None = None
    min_confirmed: Count | None = None
    assertion: Assertion = "soft"

    def __post_init__(self) -> None:
        if self.max_findings is not None and self.max_findings < self.min_findings:
            raise InputError(_MIN_ABOVE_MAX)


class E2E(Definition, frozen=True, kw_only=True):
    app: App
    scan_config: ScanConfig
    expected: E2EExpected = E2EExpected()


LAYERS: dict[str, type[Definition]] = {
    "parsing": Parsing,
    "quality": Quality,
    "handoff": Handoff,
    "e2e": E2E,
}


def layer_folder(path: Path) -> Path | None:
    """The layer's folder that `path` is, or lies in at most one folder deep."""
    path = path.absolute()
    near = (*([path] if path.is_dir() else []), *path.parents)[:2]
    return next((folder for folder in near if folder.name in LAYERS), None)


def _of_layer(place: Path, layer: str) -> list[Path]:
    if (place / layer).is_dir():
        return workspace.yaml_files(place / layer)
    if any((place / name).is_dir() for name in LAYERS):
        return []
    paths = [place] if place.is_file() else workspace.yaml_files(place)
    return [path for path in paths if (folder := layer_folder(path)) and folder.name == layer]


def find(place: Path, layers: list[str], names: tuple[str, ...] = ()) -> list[tuple[str, Path]]:
    """Every definition of these layers, or the named ones."""
    for layer in layers:
        if layer not in LAYERS:
            raise unknown("layer", layer, LAYERS)
    paths = [(layer, path) for layer in layers for path in _of_layer(place, layer)]
    if names and not paths:
        raise none_found(place, layers)
    wanted = {Path(name).stem if name.endswith((".yaml", ".yml")) else name for name in names}
    if wrong := wanted - {path.stem for _, path in paths}:
        raise unknown("definition", min(wrong), (path.stem for _, path in paths))
    return [(layer, path) for layer, path in paths if not wanted or path.stem in wanted]


def none_found(place: Path, layers: list[str]) -> InputError:
    fix = "put YAML files in a folder named after the layer, or choose another --layer"
    return InputError(f"{place}: no definitions for {', '.join(layers)}; {fix}")
