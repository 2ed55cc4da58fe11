"""One source tree as a tool sees it: which files, under which names, with what hidden."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from msgspec import Struct
from msgspec.structs import replace

from benchlib import taxonomy
from benchlib.files import decode, read_exact, split_lines
from benchlib.model import Case, Label, Span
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
    commented: frozenset[str] = frozenset()  # files that keep their comments; "" for a lone one

    @property
    def _secrets(self) -> giveaways.Secrets | None:
        hides = self.blind and self.case.is_real_project
        return giveaways.Secrets(self.versions) if hides else None

    def entries(self) -> Iterator[sources.Entry]:
        return giveaways.entries(self.root, self.case, self.blind)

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

    def key(self, entry: sources.Entry) -> str:
        """A file's name on both sides of a pair."""
        return "" if self.alone else entry.name

    def content(self, entry: sources.Entry) -> bytes | None:
        """A file as the tool gets it, with every line where it was. None if it is left out."""
        name, content, secrets = entry.name, read_exact(entry.path), self._secrets
        text = as_text(name, content) if self.blind else None
        if text is None:
            tells = secrets and secrets.are_in(content.decode("latin-1"))
            return None if tells and name not in self.case.labelled_files else content
        if self.key(entry) not in self.commented:
            text = blank_comments(name, text)
        if self.alone:
            text = _hide_own_name(text, name, self.case)
        if secrets:
            text = secrets.hide(text)
        return text.encode()

    def read(self) -> dict[str, bytes]:
        files = {name: self.content(entry) for name, entry in self.shown().items()}
        return {name: content for name, content in files.items() if content is not None}


def _lines(name: str, content: bytes) -> list[str]:
    return split_lines(as_text(name, content) or "")


def _lost_lines(tree: Tree, files: dict[str, sources.Entry], flaws: list[Label]) -> Iterator[str]:
    """The files in which a flaw's place holds something, and nothing once it is blinded."""
    spans: dict[str | None, list[Span]] = defaultdict(list)
    for flaw in flaws:
        for path, lines in flaw.places:
            spans["" if tree.alone else path] += lines
    for key, entry in files.items():
        if spans.get(key):
            before = _lines(entry.name, read_exact(entry.path))
            after = _lines(entry.name, tree.content(entry) or b"")
            for first, last in spans[key]:
                had, has = ("".join(x[first - 1 : last]).strip() for x in (before, after))
                if had and not has:
                    yield key


def _code(tree: Tree, entry: sources.Entry | None) -> list[str]:
    """A blinded file, without the blanks and the empty docstrings that its comments leave."""
    lines = (tree.content(entry) or b"" if entry else b"").decode("latin-1").split("\n")
    return [re.sub(r"(?<=\S)\s+", "", line) for line in lines if line.strip(' \t\r"/*')]


def checked(sides: list[Tree], flaws: list[list[Label]]) -> frozenset[str] | None:
    """The files that must keep their comments, for a case or for both sides of a pair.

    Every flaw's lines must be left, and the sides must differ. None if comments do not help.
    """
    files = [{tree.key(x): x for x in tree.entries() if not x.withheld} for tree in sides]
    commented = {
        key for each in zip(sides, files, flaws, strict=True) for key in _lost_lines(*each)
    }
    if len(sides) != 2:
        return frozenset(commented)
    labelled, changed = sides[0].case.labelled_files, set()
    for key in sorted(files[0] | files[1], key=lambda key: key not in labelled):
        old, new = (each.get(key) for each in files)
        if not (old and new and read_exact(old.path) == read_exact(new.path)):
            if _code(sides[0], old) != _code(sides[1], new):
                return frozenset(commented)
            changed.add(key)
    commented |= changed & labelled or changed
    whole = [replace(tree, commented=frozenset(commented)) for tree in sides]
    for key in changed:
        old, new = (each.get(key) for each in files)
        if (old and whole[0].content(old)) != (new and whole[1].content(new)):
            return frozenset(commented)
    return None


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
