"""Stub apps and their `ground_truth.yaml`."""

from pathlib import Path

from msgspec import Struct

from benchlib import taxonomy
from benchlib.files import relative_path, schema
from benchlib.model import Case, Label, Span
from benchlib.suites.native import GroundTruth, label_cwes

GROUND_TRUTH = "ground_truth.yaml"
_DEPLOYMENT = ("Dockerfile", "docker-compose.yaml", "docker-compose.yml", "compose.yaml")


class Route(Struct, frozen=True, forbid_unknown_fields=True):
    """A real route of a stub. `{name}` in the path is one segment, `{name...}` the rest."""

    method: str
    path: str


class Flaw(Struct, frozen=True, forbid_unknown_fields=True):
    """A known flaw of a stub, or with `vulnerable: false` a safe look-alike."""

    id: str
    cwe: int | str
    vuln_class: str
    file: str
    lines: Span
    vulnerable: bool = True
    also_cwes: tuple[int | str, ...] = ()  # other right names for it
    route: str | None = None  # "GET /search"
    parameter: str | None = None
    notes: str = ""


class Launch(Struct, frozen=True, forbid_unknown_fields=True):
    """How to run a stub as a local process. `{python}` in a command is this interpreter."""

    command: tuple[str, ...]
    prepare: tuple[str, ...] = ()  # run once first, such as a build
    requires: tuple[str, ...] = ()  # a command that succeeds if the toolchain is there
    install: str = ""  # what to tell a user who lacks it
    wait_path: str = "/"


class Stub(Struct, frozen=True):
    """A small app with known routes and flaws, read from its `ground_truth.yaml`."""

    name: str
    root: Path
    language: str | None = None
    routes: tuple[Route, ...] = ()
    flaws: tuple[Flaw, ...] = ()
    launch: Launch | None = None
    twin: str | None = None  # the folder of the fixed copy


class _File(Struct, forbid_unknown_fields=True):
    schema_version: int = 1
    language: str | None = None
    launch: Launch | None = None
    twin: str | None = None
    routes: tuple[Route, ...] = ()
    flaws: tuple[Flaw, ...] = ()


def _stubs_in(folder: Path) -> list[Path]:
    """The folder if it is a stub, else the stubs in it that have source to review."""
    if (folder / GROUND_TRUTH).is_file():
        return [folder.resolve()]
    found = sorted(path.parent for path in folder.glob(f"*/{GROUND_TRUTH}"))
    return [stub for stub in found if load_stub(stub).flaws]


def load_stub(folder: Path) -> Stub:
    """A stub. One with no ground-truth file still serves to check quotes against."""
    path = folder / GROUND_TRUTH
    truth = schema.load(path, _File) if path.is_file() else _File()
    twin = truth.twin and relative_path(truth.twin, path)
    return Stub(folder.name, folder, truth.language, truth.routes, truth.flaws, truth.launch, twin)


def as_case(stub: Stub) -> Case:
    labels = []
    for flaw in stub.flaws:
        where = f"{stub.root / GROUND_TRUTH}: {flaw.id}"
        numbers = [n for value in (flaw.cwe, *flaw.also_cwes) for n in label_cwes(value, where)]
        label = Label(
            flaw.id,
            flaw.vulnerable,
            flaw.vuln_class,
            cwe=numbers[0] if numbers else None,
            cwes=tuple(numbers),
            path=relative_path(flaw.file, where),
            lines=(flaw.lines,),
            notes=flaw.notes,
        )
        labels.append(label)
    language = taxonomy.language(stub.language or "unknown")
    private = (*_DEPLOYMENT, *([stub.twin] if stub.twin else []))
    return Case(stub.name, stub.name, language, tuple(labels), project=True, private=private)


def is_stubs(path: Path, data: bytes) -> bool:
    return path.is_dir() and bool(_stubs_in(path))


def read(path: Path, data: bytes) -> GroundTruth:
    folders = _stubs_in(path)
    return GroundTruth("stubs", folders[0].parent, [as_case(load_stub(x)) for x in folders])
