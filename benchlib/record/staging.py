"""Plans what a tool is given of each case, and makes that copy when a call first needs it."""

import os
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec
import pygments
from msgspec import Struct
from msgspec.structs import replace

from benchlib import taxonomy
from benchlib.errors import InputError, warn
from benchlib.files import inside, read_exact, write
from benchlib.model import Case, Suite, View, digest
from benchlib.readers.recording import Staged
from benchlib.record import blinding
from benchlib.record.blinding import Tree, as_text, unified_diff
from benchlib.record.prompts import MAX_PROMPT_BYTES, Prompt, numbered
from benchlib.stats import words
from benchlib.suites import cache, comments, giveaways, scanning, sources

_LIMIT = f"the {MAX_PROMPT_BYTES >> 20} MiB that a prompt may hold"
_DAYS_KEPT = 30  # then a staged copy is deleted, and made again if it is needed
_staging = threading.Lock()  # two repeats of a case wait for one copy


class Contents(Struct, frozen=True):
    """A case as a tool gets it. The cache keeps each in one file, which no tool is given."""

    files: dict[bytes, bytes]  # a file's name need not be valid text
    diff: bytes = b""


@lru_cache
def _rules_version() -> str:
    """Changes with the code that blinds, so that the cache never serves an older rule's work."""
    modules = (sources, blinding, comments, scanning, giveaways, sys.modules[__name__])
    code = [Path(module.__file__ or "").read_bytes() for module in modules]
    return digest(*code, pygments.__version__, sys.version_info[:2])


class StagedCase(Struct, frozen=True):
    """How to stage a case, and the way back to its real names. It holds no file until packed."""

    case: str
    staged: Staged
    head: Tree
    base: Tree | None = None  # in the diff view
    size: int | None = None  # about how many characters it adds to a prompt, if that is known
    skipped: str = ""  # why no call is made, so that the case counts as missing
    is_absent: bool = False  # the reason is that its source, or a labelled file, is not there
    folder: str = ""  # where its files go, as one of many in a whole-suite scan
    carried: Contents | None = None

    def within(self, folder: str) -> "StagedCase":
        return replace(self, folder=folder, staged=replace(self.staged, name=folder))

    def packed(self) -> "StagedCase":
        """With its files, for a worker that shares no disk."""
        return replace(self, carried=self._contents())

    def _make(self) -> Contents:
        files, diff = self.head.read(), ""
        if self.base:
            old = self.base.read()
            if self.head.alone and self.base.alone:
                old = dict(zip(files, old.values(), strict=True))
            diff = "".join(unified_diff(x, old.get(x), files.get(x)) for x in sorted(old | files))
        base = self.base.case if self.base else None
        if sources.view_digest(self.head.root, self.head.case, base) != self.staged.source_digest:
            raise InputError(f"case {self.case}: its source changed during the run; run it again")
        named = {os.fsencode(name): content for name, content in files.items()}
        return Contents(named, diff.encode(errors="replace"))

    def _contents(self) -> Contents:
        if self.carried:
            return self.carried
        trees = filter(None, (self.head, self.base))
        key = digest(_rules_version(), self.staged.source_digest, *map(_what_shapes, trees))
        path = cache.home() / "staged" / key
        with _staging:
            with suppress(InputError, msgspec.DecodeError):
                return msgspec.msgpack.decode(read_exact(path), type=Contents)
            contents = self._make()
            with suppress(OSError):  # a cache that cannot be written only costs time
                write(path, msgspec.msgpack.encode(contents))
        return contents

    @property
    def files(self) -> dict[str, bytes]:
        """The staged files, by their path from the tool's folder."""
        prefix = f"{self.folder}/" if self.folder else ""
        return {prefix + os.fsdecode(name): data for name, data in self._contents().files.items()}

    def diff(self) -> str:
        return self._contents().diff.decode()

    def listing(self) -> str:
        """The text files with their line numbers, to go into a prompt."""
        parts = []
        for name, content in self.files.items():
            if (source := as_text(name, content)) is not None:
                parts.append(f"File: {name}\n{numbered(source)}")
        return "\n\n".join(parts)


def _what_shapes(tree: Tree) -> tuple[object, ...]:
    """All that a staged copy depends on, besides the source and the rules."""
    case = tree.case
    chosen = case.include, case.exclude, case.private, sorted(case.labelled_files)
    names = (case.id, case.path) if tree.alone else ()
    return names, case.is_real_project, chosen, tree.blind, tree.versions, sorted(tree.commented)


def _listing_size(shown: dict[str, sources.Entry]) -> int:
    """The bytes of the text files, up to the limit. Only their starts are read."""
    size = 0
    for name, path, _ in shown.values():
        with path.open("rb") as file:
            if as_text(name, file.read(8192)) is not None:
                size += max(1, path.stat().st_size)
        if size > MAX_PROMPT_BYTES:
            break
    return size


def _diff_size(head: Tree, base: Tree) -> int:
    """The length of the diff before blinding, counted no further than the limit."""
    old, new = base.shown(), head.shown()
    if head.alone and base.alone:
        old = dict(zip(new, old.values(), strict=True))
    size = 0
    for name in old | new:
        before, after = (read_exact(x[name].path) if name in x else None for x in (old, new))
        size += len(unified_diff(name, before, after))
        if size > MAX_PROMPT_BYTES:
            break
    return size


def _measured(plan: StagedCase, shown: dict[str, sources.Entry], lists_source: bool) -> StagedCase:
    """With its size in a prompt, or else with the reason why it cannot be shown."""
    if not shown:
        return replace(plan, skipped="every file is left out; see --dry-run")
    listed = _listing_size(shown) if lists_source else 0
    if lists_source and not listed:
        if not plan.head.case.is_real_project:
            raise InputError(f"case {plan.case}: it has no text file to show; filter it out")
        return replace(plan, skipped="there is no text file to show")
    changed = _diff_size(plan.head, plan.base) if plan.base else 0
    if plan.base and not changed:
        return replace(plan, skipped="no file that a tool may see differs from the base")
    if listed + changed > MAX_PROMPT_BYTES:
        return replace(plan, skipped=f"over {_LIMIT}; use --view folder, or `include`")
    size = round(listed * 1.2) + changed  # line numbers add a fifth
    return replace(plan, size=size or None)


def _versions(suite: Suite, sides: list[Case]) -> tuple[str, ...]:
    """Both sides hide both versions, or a mention of one would be a difference between them."""
    versions = {side.pin.version for side in sides if side.pin and side.pin.kind != "git"}
    for side in sides:
        found = sources.locate(suite.root, side)
        if found and found.is_dir() and not (side.pin and side.pin.kind != "git"):
            versions |= giveaways.stated_versions(found)
    return tuple(sorted(versions))


def _trees(suite: Suite, sides: list[Case], blind: bool, versions: tuple[str, ...]) -> list[Tree]:
    # A file that one side keeps for its label must not look added or deleted.
    labels = tuple(label for side in sides for label in side.labels + side.unscored)
    trees = []
    for side in sides:
        found = sources.locate(suite.root, side)
        alone = found is not None and found.is_file()
        case = replace(side, labels=labels) if side.is_real_project else side
        trees.append(Tree(suite.root, case, blind, alone, versions))
    return trees


def stage(
    suite: Suite, case: Case, blind: bool = True, view: View = "source", lists_source: bool = True
) -> StagedCase:
    """Plan a case's copy, and blind nothing yet. `lists_source`: the prompt will hold the files."""
    other = sources.base_of(suite, case) if view == "diff" or case.is_real_project else None
    base = other if view == "diff" else None
    sides = [case, base] if base else [case]
    source = sources.view_digest(suite.root, case, base)
    if source is None:
        gone = base if base and sources.digest(suite.root, case) else case
        raise InputError(f"case {gone.id}: no source at {suite.root / gone.path}; restore it")
    versions = _versions(suite, [case, other] if other else [case]) if case.is_real_project else ()
    head, *bases = _trees(suite, sides, blind, versions)
    shown = head.shown()
    if head.alone:
        ((name, entry),) = shown.items()
        staged = Staged(source, name, entry.name)
    else:
        renamed = {name: entry.name for name, entry in shown.items() if name != entry.name}
        if base:  # so that a real folder a/ or b/ is not taken for the diff's prefix
            renamed |= {name: x.name for name, x in shown.items() if name.startswith(("a/", "b/"))}
        staged = Staged(source, "", renamed=renamed, prefix="b/" if base else "")
    plan = StagedCase(case.id, staged, head, bases[0] if bases else None)
    if view == "diff" and not base:
        return replace(plan, skipped="--view diff needs a pair, or a case with a `base`")
    if not all(sources.locate(suite.root, side) for side in sides):
        return plan  # not fetched, as on a dry run
    return _measured(plan, shown, lists_source)


def _prune_staged() -> None:
    oldest = time.time() - _DAYS_KEPT * 24 * 3600
    for path in (cache.home() / "staged").glob("*"):
        with suppress(OSError):  # another process may have been first
            if path.stat().st_mtime < oldest:
                path.unlink()


def stage_all(
    suite: Suite,
    cases: Iterable[Case],
    blind: bool = True,
    view: View = "source",
    prompt: Prompt | None = None,
    fetch: bool = True,
) -> list[StagedCase]:
    """The cases in a fixed order that tells nothing about the labels, with a pair's sides together.

    A capped run then holds whole pairs, which are what two runs are compared on.
    """
    ordered = sorted(cases, key=lambda case: (digest(case.pair or case.id), digest(case.id)))
    lists_source = prompt is not None and "{source}" in prompt.text
    bases = {x.id: sources.base_of(suite, x) for x in ordered if view == "diff"}
    # With its base's pin, a case is named when either side cannot be had.
    needed = [replace(x, base=base.pin if (base := bases.get(x.id)) else None) for x in ordered]
    faults = {}
    if fetch:
        _prune_staged()
        faults = cache.fetch_all(needed)
    plans = []
    for case in ordered:
        plan = stage(suite, case, blind, view, lists_source)
        if view == "diff" and case.empty_diff and plan.skipped:
            continue
        if why := faults.get(case.id) or _lacking(suite, case):
            plan = replace(plan, skipped=why, is_absent=True)
        plans.append(plan)
    return _checked(suite, plans) if blind else plans


def _lacking(suite: Suite, case: Case) -> str:
    """A flaw that is in no file that the tool gets could only be missed."""
    found = sources.locate(suite.root, case)
    if not (found and found.is_dir()):
        return ""
    for label in (x for x in case.labels if x.vulnerable):
        paths = [path for path, _ in label.places if path]
        if paths and not any(inside(found, path, f"case {case.id}").exists() for path in paths):
            return f"the labelled file {paths[0]} is not in the source"
        if paths and not case.is_real_project:  # a project's labelled files are always shown
            for name, why in sources.withheld(suite.root, case).items():
                if all(Path(path).is_relative_to(name) for path in paths):
                    return f"the labelled file {paths[0]} is withheld ({why})"
    return ""


def _checked(suite: Suite, plans: list[StagedCase]) -> list[StagedCase]:
    """Where blinding would take a flaw away, the files keep their comments, on both sides."""
    groups = defaultdict(list)
    for case in suite.all_cases:
        groups[(case.pair,) if case.pair else case.id].append(case)
    planned = {plan.case: plan for plan in plans}
    for group in groups.values():
        own = [planned[x.id] for x in group if x.id in planned and not planned[x.id].skipped]
        if not own:
            continue
        cases = [case for case in group if sources.locate(suite.root, case)]
        flaws = [[label for label in case.labels if label.vulnerable] for case in cases]
        kept = blinding.checked(_trees(suite, cases, True, own[0].head.versions), flaws)
        if kept:
            files = ", ".join(sorted(kept)) or "its file"
            message = f"{', '.join(x.case for x in own)}: comments are shown in {files}"
            warn(f"{message}, as the flaw or the fix is in one")
            for plan in own:
                head, base = (x and replace(x, commented=kept) for x in (plan.head, plan.base))
                planned[plan.case] = replace(plan, head=head, base=base)
        elif kept is None and len({sources.digest(suite.root, case) for case in cases}) > 1:
            why = "the two sides of the pair look the same once they are blinded"
            planned |= {plan.case: replace(plan, skipped=why) for plan in own}
    return list(planned.values())


def withheld_notice(cases: list[StagedCase]) -> str:
    """How much of the projects' code was taken for tests or the like, and so is not reviewed."""
    count = 0
    for tree in (each.head for each in cases if each.head.case.is_real_project):
        all_files = {x.name for x in replace(tree, blind=False).entries() if not x.withheld}
        hidden = all_files - {x.name for x in tree.entries() if not x.withheld}
        count += sum(taxonomy.language_of(name) is not None for name in hidden)
    files = words.plural(count, "source file")
    return f"Blinding withheld {files}, such as tests; --dry-run lists them." if count else ""


def warn_of_skipped(cases: list[StagedCase]) -> None:
    for reason in sorted({each.skipped for each in cases} - {""}):
        names = ", ".join(sorted(each.case for each in cases if each.skipped == reason))
        warn(f"skipped, and counted as missing: {names}: {reason}")
