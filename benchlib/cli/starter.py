"""What `init` writes."""

import base64
import hashlib
import io
import sys
import zipfile
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from benchlib import workspace
from benchlib.errors import InputError
from benchlib.files import walk

_PACKAGE = Path(__file__).resolve().parents[1]
_KEPT = ("benchlib.yaml", "README.md", ".gitignore")  # a repository may have its own
# A copy would take the place of the bundled file, and keep later fixes out.
_NOT_COPIED = ("definitions/tools/", "definitions/rules/", "definitions/formats/")


def _template(name: str) -> bytes:
    return (_PACKAGE / "data/starter" / name).read_bytes()


def _wheel() -> tuple[str, bytes]:
    """This very benchlib, packed again. It is on no index, so a workflow has nowhere to get it."""
    own = (
        x
        for x in walk(_PACKAGE)
        if not {"__pycache__", "bundled"} & {*x.relative_to(_PACKAGE).parts}
    )
    files = {f"benchlib/{x.relative_to(_PACKAGE).as_posix()}": x.read_bytes() for x in own}
    files |= {f"benchlib/bundled/{name}": data for name, data in workspace.bundled_files().items()}
    installed = metadata.distribution("benchlib")
    stem = f"benchlib-{installed.version}"
    for name in ("METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE"):
        files[f"{stem}.dist-info/{name}"] = (installed.read_text(name) or "").encode()
    record, packed = f"{stem}.dist-info/RECORD", io.BytesIO()
    lines = [f"{record},,"]
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, data in files.items():
            wheel.writestr(name, data)
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
            lines.append(f'"{name}",sha256={digest},{len(data)}')
        wheel.writestr(record, "\n".join(lines) + "\n")
    return f"{stem}-py3-none-any.whl", packed.getvalue()


def _constraints() -> bytes:
    """The versions that this benchlib runs with, of all that it needs directly or not."""
    pins, seen, waiting = set(), set(), [("benchlib", "")]
    while waiting:
        name, extra = waiting.pop()
        if (name, extra) in seen:
            continue
        seen.add((name, extra))
        for need in map(Requirement, metadata.requires(name) or ()):
            if not need.marker or need.marker.evaluate({"extra": extra}):
                with suppress(metadata.PackageNotFoundError):  # left out here, so not pinned
                    version = Version(metadata.version(need.name)).public
                    pins.add(f"{canonicalize_name(need.name)}=={version}\n")
                    waiting += [(need.name, each) for each in ("", *need.extras)]
    return "".join(sorted(pins)).encode()


def init(target: Path, empty: bool = False, ci: bool = False) -> list[str]:
    """Write a workspace, or add workflows to one. Gives the files of the user's that were kept."""
    files, readme = {}, _template("README.md")
    if not (ci and workspace.is_workspace(target)):
        # Git keeps no empty folder, and these two mark a workspace.
        marks = {"definitions/.gitkeep": b"", f"{workspace.RUNS}/.gitkeep": b""}
        bundled = {} if empty else workspace.bundled_files()
        files = {x: data for x, data in bundled.items() if not x.startswith(_NOT_COPIED)} or marks
    folders = {name.partition("/")[0] for name in files}
    taken = [name for name in sorted(folders) if (target / name).exists()]
    if ci:
        python = b'"%d.%d"' % sys.version_info[:2]  # the pins may fit no other
        for name in ("benchlib-pull-request.yml", "benchlib-nightly.yml"):
            files[f".github/workflows/{name}"] = _template(name).replace(b'"3.11"', python)
        files[".github/benchlib/constraints.txt"] = _constraints()
        name, wheel = _wheel()
        files[f".github/benchlib/{name}"] = wheel
        taken += [name for name in files if name.startswith(".github") and (target / name).exists()]
        readme += _template("README-ci.md")
    if taken:
        raise InputError(f"{target}: already holds {', '.join(taken)}; choose another folder")
    kept = []
    if empty or ci:
        texts = _template("benchlib.yaml"), readme, _template("gitignore")
        kept = [name for name in _KEPT if (target / name).exists()]
        files |= {name: text for name, text in zip(_KEPT, texts, strict=True) if name not in kept}
    for name, data in files.items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).write_bytes(data)
    return kept
