"""Stub apps and their `ground_truth.yaml`."""

from pathlib import Path

from msgspec import Struct

from benchlib import taxonomy
from benchlib.files import relative_path, schema
from benchlib.model import Case, Flaw, Label, Launch, Route, Stub
from benchlib.suites.native import GroundTruth, label_cwes

GROUND_TRUTH = "ground_truth.yaml"
_DEPLOYMENT = ("Dockerfile", "docker-compose.yaml", "docker-compose.yml", "compose.yaml")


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
