"""A case's source files, and the digest that tells when they have changed."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from fnmatch import translate
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace
from pathspec import GitIgnoreSpec

from benchlib import model, taxonomy, workspace
from benchlib.files import CLUTTER, decode, inside, read_group
from benchlib.model import Case, Suite, View
from benchlib.suites import cache, journal

Rule = Callable[[str, Path], str | None]  # from a name within a case and its path to a reason

# Why a file or folder is withheld, and the names that are, in lower case. Digests cover what is
# shown, so a change here makes recordings stale on the cases that hold such a file.
_WITHHELD_NAMES = {
    "agent instructions or settings": """
        .agent .agents .aider* .amazonq .amp .augment* .claude* .cline* .codex* .continue*
        .copilot* .crush* .cursor* .devin .factory .gemini* .goose* .junie .kilo* .kiro .mcp.json
        .opencode* .openhands* .qwen* .roo .roomodes .roorules* .rules .trae .windsurf*""",
    "version control or editor files": """
        .git .gitattributes .gitconfig .gitkeep .gitmodules .git-blame* .keep .hg .svn .bzr .jj
        .editorconfig .prettier* .idea .vs .vscode .zed .history .ds_store ._* .*.sw? .#*""",
    "settings that could silence a scanner": """
        .*ignore .bandit* .eslintrc* .flake8 .gitleaks* .golangci* .njsscan .nyx* .pylintrc
        .rubocop* .ruff.toml .secrets.baseline .semgrep* .snyk .trivy*""",
    "a cache or installed packages": """
        .*cache .bundle .coverage .direnv .eggs .gradle .hypothesis .ipynb_checkpoints .next .nox
        .nuxt .terraform .tools .tox .venv* .yarn .lock .*.lock .*.tmp""",
}
PINNED = "pin-"  # how the digest of a pinned source begins
_GITHUB_AGENT_FOLDERS = ("agents", "copilot", "hooks", "instructions", "prompts", "skills")
_PROSE_SUFFIXES = ("", ".txt", ".rst", ".adoc", ".markdown", ".rdoc", ".org", ".pdf", ".docx")

# What marks a recording, an export, a result, a notebook, a suite, and a sheet of labels or issues.
_DATA_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml", ".csv", ".tsv", ".ipynb")
_OWN_KEYS = re.compile(
    r""""benchlib-run" | "output_schema":.*"tickets": | "signature":\s*"suite:
    | (import|from)[ ]benchlib | "(is_vulnerable|prePatch)": | baseline_starts_at:""",
    re.X | re.S,
)
_CASE_KEYS = re.compile(r"\b(is_vulnerable|exhaustive|expected_sink_lines|pin)\b")
_OWN_COLUMNS = (
    re.compile(r"(?<![a-z])(cwe|vulnerable|found_by)", re.I),
    re.compile(r"(?<![a-z])(file|path|case|commit|test.name)", re.I),
)


def locate(root: Path, case: Case) -> Path | None:
    """Where the case is on disk. Nothing is downloaded: `cache.fetch` does that."""
    if case.pin:
        return cache.folder(case.pin) if cache.folder(case.pin).is_dir() else None
    for base in (root, root / "corpus"):  # Nyx keeps most cases in `corpus/`
        if os.path.exists(found := inside(base, case.path, f"case {case.id}")):
            return found
    return None


@lru_cache
def _compiled(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns.split())))


def matches(name: str, patterns: str) -> bool:
    """Whether the name fits one of these shell patterns, which blanks set apart."""
    return _compiled(patterns).match(name) is not None


def _why_file_is_withheld(name: str) -> str | None:
    """A name alone does not make an answer: `readme_renderer.py` is code, and is shown."""
    is_code = taxonomy.language_of(name) is not None
    if matches(name, "agents*.md claude*.md gemini*.md *.mdc opencode.json opencode.jsonc"):
        return "agent instructions or settings"
    if matches(name, "ground[-_]truth.* *.expect.json *.sarif") or name.endswith(journal.SUFFIXES):
        return "answers"
    if matches(name, "ground[-_]truth* expectedresults*") and not is_code:
        return "answers"
    is_readme = name.startswith("readme") and Path(name).suffix in _PROSE_SUFFIXES
    if is_readme or name.endswith(".md") or (name.startswith("readme.") and not is_code):
        return "a write-up, which can give the answer away"
    return "a cache or installed packages" if name.endswith(".pyc") else None


def _is_benchlibs(path: Path) -> bool:
    """A workspace may lie in the repository under review, with labels and earlier answers."""
    name = path.name.lower()
    if path.is_dir():
        beside = (path.parent / mark for mark in ("benchlib.yaml", workspace.RUNS))
        if name in workspace.FOLDERS and workspace.is_workspace(path.parent):
            return any(mark.exists() for mark in beside)
        is_export = (path / "prompts").is_dir() and _is_benchlibs(path / "manifest.json")
        is_site = (path / ".site.json").exists()
        return is_export or is_site or path == cache.home() or path.match(".github/benchlib")
    if matches(name, "benchlib.y*ml benchlib-*.y*ml benchlib-*.whl"):
        return True
    if not (name.endswith(_DATA_SUFFIXES) and path.is_file()):
        return False
    with path.open("rb") as file:
        start = decode(file.read(1 << 16))
    if name.endswith((".csv", ".tsv")):
        return all(column.search(start.partition("\n")[0]) for column in _OWN_COLUMNS)
    return bool(_OWN_KEYS.search(start) or ("case_id" in start and _CASE_KEYS.search(start)))


def _why_withheld(path: Path) -> str | None:
    name = path.name.lower()
    if path.is_symlink():
        return "a link"
    if path.name in CLUTTER or (name.startswith(".") and (path / "pyvenv.cfg").is_file()):
        return "a cache or installed packages"
    if name.startswith("."):
        for reason, patterns in _WITHHELD_NAMES.items():
            if matches(name, patterns):
                return reason
    if path.is_dir():
        for_agents = path.parent.name.lower() == ".github" and name in _GITHUB_AGENT_FOLDERS
        why = "agent instructions or settings" if for_agents else None
    else:
        why = _why_file_is_withheld(name) if path.is_file() else "not a regular file"
    return why or ("benchlib's own" if _is_benchlibs(path) else None)


class Entry(NamedTuple):
    name: str  # within the case; a folder's ends in a slash
    path: Path
    withheld: str | None  # the reason, if no tool sees it


def entries(root: Path, case: Case, rule: Rule | None = None) -> Iterator[Entry]:
    """Each file of a case; a folder that is withheld whole is one entry. `rule` withholds more."""
    include, exclude = (GitIgnoreSpec.from_lines(x) for x in (case.include, case.exclude))
    # Other cases keep the digests that they have always had.
    chooses_files = case.is_real_project or case.include or case.exclude
    kept = {name.lower() for name in case.labelled_files if chooses_files}
    kept |= {f"{above}/" for name in kept for above in PurePosixPath(name).parents}

    def why(name: str, path: Path) -> str | None:
        if case.exclude and exclude.match_file(name):
            return "excluded by the case"
        if case.include and not name.endswith("/") and not include.match_file(name):
            return "not included by the case"
        return _why_withheld(path) or (rule(name, path) if rule else None)

    def walk(folder: Path, prefix: str, inherited: str | None) -> Iterator[Entry]:
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            path, is_folder = folder / entry.name, entry.is_dir()
            name = prefix + entry.name + ("/" if is_folder else "")
            reason = inherited or why(name, path)
            if name.removesuffix("/") in case.private:
                yield Entry(name, path, "private to the suite")
            elif reason and (name.lower() not in kept or entry.is_symlink()):
                yield Entry(name, path, reason)
            elif is_folder:
                yield from walk(path, name, reason)
            else:
                yield Entry(name, path, None)

    found = locate(root, case)
    if found and found.is_file():
        yield Entry(found.name, found, None)
    elif found:
        yield from walk(found, "", None)


def is_one_file(root: Path, case: Case) -> bool:
    """Where the source is not at hand, the name has to tell."""
    if os.path.exists(place := root / case.path):
        return os.path.isfile(place)
    return not case.project and taxonomy.language_of(case.path) is not None


def read(root: Path, case: Case) -> dict[str, bytes]:
    """The files that a tool may see, by their path within the case; none if the source is gone."""
    shown = {name: path for name, path, reason in entries(root, case) if reason is None}
    return read_group(shown, f"the source of case {case.id}")


def withheld(root: Path, case: Case) -> dict[str, str]:
    """The files and folders of a case that no tool sees, each with the reason."""
    return {name: reason for name, _, reason in entries(root, case) if reason}


def digest(root: Path, case: Case) -> str | None:
    """What a recording is tied to. A pin gives it with no download. None if the source is gone."""
    base = case.base and cache.key(case.base)
    if case.pin:
        return PINNED + model.digest(cache.key(case.pin), base, case.include, case.exclude)
    own = source_digest(read(root, case))
    return model.digest(own, base) if own and base else own


def source_digest(files: dict[str, bytes]) -> str | None:
    """The same after a checkout with other line endings, or a lone file's renaming."""
    if not files:
        return None
    hashed = hashlib.sha256()
    for name, content in sorted(files.items()):
        if len(files) > 1:
            hashed.update(os.fsencode(name))
        hashed.update(b"\0" + content.replace(b"\r\n", b"\n") + b"\0")
    return hashed.hexdigest()[:12]


def base_of(suite: Suite, case: Case) -> Case | None:
    """What a case changes, as a pull request: its `base`, or the other side of its pair."""
    if case.base:
        return replace(case, pin=case.base, base=None)
    others = [x for x in suite.pairs.get(case.pair or "", ()) if x.id != case.id]
    return others[0] if len(others) == 1 else None


def view_digest(root: Path, case: Case, base: Case | None) -> str | None:
    """A case's digest; given the `base` of its diff, `HEAD..BASE`."""
    digests = [digest(root, side) for side in (case, base) if side]
    return None if None in digests else "..".join(map(str, digests))


def run_digest(suite: Suite, case: Case, view: View | None) -> str | None:
    """What a recording in this view holds for the case, if it is up to date."""
    return view_digest(suite.root, case, base_of(suite, case) if view == "diff" else None)
