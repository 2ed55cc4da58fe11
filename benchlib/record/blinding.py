"""One source tree as a tool sees it: which files, under which names, with what hidden."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from msgspec import Struct

from benchlib import taxonomy
from benchlib.files import decode, read_exact
from benchlib.model import Case
from benchlib.suites import giveaways, sources
from benchlib.suites.comments import blank_comments, lexer_for


def as_text(name: str, content: bytes) -> str | None:
    """None for a binary file."""
    wide = content[:2] in (b"\xff\xfe", b"\xfe\xff")
    binary = b"\0" in content and not (wide or taxonomy.language_of(name))
    return None if binary else decode(content)


def _hide_own_name(text: str, name: str, case: Case) -> str:
    """A class named after its file, or a numbered test's own name, would undo the renaming."""
    stem = PurePosixPath(name).stem
    if re.search(rf"\b(class|interface|object|enum|record) +{re.escape(stem)}\b", text):
        text = re.sub(rf"\b{re.escape(stem)}\b", "source", text)
    if re.fullmatch(r"(?=.*\d\d)[A-Za-z][\w-]{7,}", case.id):
        text = re.sub(
            rf"(/[\w-]+/(?={case.id}))?{case.id}", lambda m: "/source" if m[1] else "source", text
        )
    return text


class Tree(Struct, frozen=True):
    """The source of a case, or of its base. It holds no file: `read` gets them."""

    root: Path
    case: Case
    blind: bool
    alone: bool  # one file, and not a folder
    versions: tuple[str, ...] = ()  # to hide

    @property
    def _secrets(self) -> giveaways.Secrets | None:
        hides = self.blind and self.case.is_real_project
        return giveaways.Secrets(self.versions) if hides else None

    def entries(self) -> Iterator[sources.Entry]:
        labelled = self.case.labelled_files
        asked_for = {pattern.strip("/") for pattern in self.case.include}

        def rule(name: str, path: Path) -> str | None:
            if name.rstrip("/") in asked_for:
                return None
            return giveaways.why_left_out(name, path, labelled)

        return sources.entries(self.root, self.case, rule if self._secrets else None)

    def shown(self) -> dict[str, sources.Entry]:
        """The files by the name that the tool sees. A folder keeps its inner names."""
        shown, secrets = {}, self._secrets
        for entry in self.entries():
            if entry.withheld:
                continue
            name, suffix = entry.name, entry.path.suffix
            # A Dockerfile is known only by its name.
            if self.blind and self.alone and (suffix or not lexer_for(name)):
                name = f"source{suffix.lower()}"
            elif secrets:
                name = secrets.hide(name)
            while name in shown:  # as for a-1.2.3.js beside a-1.2.4.js
                name = f"{name.removesuffix(suffix)}_{suffix}"
            shown[name] = entry
        return shown

    def read(self) -> dict[str, bytes]:
        """The files as the tool gets them. Every line stays where it is."""
        files, secrets = {}, self._secrets
        for name, (real_name, path, _) in self.shown().items():
            content = read_exact(path)
            text = as_text(real_name, content) if self.blind else None
            if text is not None:
                text = blank_comments(real_name, text)
                if self.alone:
                    text = _hide_own_name(text, real_name, self.case)
                if secrets:
                    text = secrets.hide(text, taxonomy.language_of(name) is not None)
                files[name] = text.encode()
            elif (
                real_name in self.case.labelled_files
                or not secrets
                or not secrets.are_in(content.decode("latin-1"))
            ):
                files[name] = content
        return files


def _lines(name: str, content: bytes) -> list[str]:
    text = as_text(name, content) or ""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def unified_diff(name: str, old: bytes | None, new: bytes | None) -> str:
    """One file's change, with no date or hash. None stands for a file that is not there."""
    if old == new:
        return ""
    before, after = _lines(name, old or b""), _lines(name, new or b"")
    # Blank lines are all that is left of a changed comment.
    if [x for x in before if x.strip()] == [x for x in after if x.strip()]:
        return ""
    names = "/dev/null" if old is None else f"a/{name}", "/dev/null" if new is None else f"b/{name}"
    return "".join(f"{x}\n" for x in difflib.unified_diff(before, after, *names, lineterm=""))
