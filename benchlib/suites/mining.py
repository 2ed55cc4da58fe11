"""`suite mine`: ranks a repository's commits by how much they look like security fixes."""

import heapq
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

from benchlib import files, taxonomy
from benchlib.errors import InputError, warn
from benchlib.suites import git, signals
from benchlib.suites.signals import Sign

# A message is indented, and so only a commit's first line can start with the mark.
_MARK = b"\n\x01"
_LOG = (
    *("log", "--format=%x01%H %P%n%w(0,1,1)%B", "--date-order", "--encoding=UTF-8", "--no-color"),
    *("--patch", "--unified=0", "--find-renames", "-l200", "--src-prefix=a/", "--dst-prefix=b/"),
    # These three would run programs that the repository's settings name.
    *("--no-ext-diff", "--no-textconv", "--no-show-signature"),
)
_MOST_BYTES = 1 << 20  # kept of one commit
_REFERENCE = re.compile(rb"(?:#|/pull/|/issues/|:(?:pr|issue):`)(\d+)|\b([0-9a-f]{7})[0-9a-f]*\b")
_COMMIT_URL = re.compile(r"/commits?/([0-9a-f]{7,64})")
_ADVISORY = 100  # the weight of a commit that an advisory names, which no words can reach
_NOTE_REACH = 2  # commits of code that a later note about security may be about
_MERGE = 0.6  # a merge may hold more than the fix, so its score counts for less
_UPDATE = re.compile(rb"dependabot|renovate|snyk-|\bbump\b", re.I)
_MOST_GAPS = 200
_MOST_MERGED = 5  # commits; a longer branch is more than a fix


class Candidate(NamedTuple):
    score: float
    commit: str
    subject: str
    signs: list[Sign]

    @property
    def cwe(self) -> int | None:
        return signals.likely_cwe(self.signs)

    @property
    def why(self) -> str:
        return signals.explain(self.signs)


class _Commit(NamedTuple):
    id: str
    parents: list[str]
    message: bytes
    diff: signals.Diff

    @property
    def subject(self) -> bytes:
        return self.message.partition(b"\n")[0].strip()


def read_advisories(paths: Iterable[Path]) -> dict[str, list[Sign]]:
    """The fixes that OSV files name, by the first seven digits of their commit ids."""
    named = defaultdict(list)
    for path in paths:
        found = [path]
        if path.is_dir():
            found = [x for x in files.walk(path) if files.is_yaml(x) or x.suffix == ".json"]
        if not found:
            raise InputError(f"{path}: holds no JSON or YAML file; name a folder of OSV files")
        for file in found:
            for commit, sign in _fixes_in(file):
                named[commit[:7].lower()].append(sign)
    return named


def _fixes_in(file: Path) -> Iterator[tuple[str, Sign]]:
    content = files.load_yaml(file) if files.is_yaml(file) else files.load_json(file)
    try:
        is_answer = isinstance(content, dict) and "vulns" in content  # of OSV's query API
        advisories = content["vulns"] if is_answer else content
        for advisory in advisories if isinstance(advisories, list) else [advisories]:
            cwes = taxonomy.cwes((advisory.get("database_specific") or {}).get("cwe_ids"))
            sign = Sign(_ADVISORY, "advisory", str(advisory["id"]), next(iter(cwes), None))
            if advisory.get("withdrawn"):
                continue
            links = [
                x["url"] for x in advisory.get("references") or () if x["type"] != "INTRODUCED"
            ]
            commits = _COMMIT_URL.findall(" ".join(links))
            for affected in advisory.get("affected") or ():
                ranges = (x for x in affected.get("ranges") or () if x["type"] == "GIT")
                commits += [x["fixed"] for each in ranges for x in each["events"] if "fixed" in x]
            yield from ((str(commit), sign) for commit in dict.fromkeys(commits))
    except (AttributeError, KeyError, TypeError):
        raise InputError(f"{file}: is not an OSV advisory; leave it out") from None


def _records(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The text of each commit. Of a very large one, the middle is dropped."""
    rest = b"\n"
    for piece in pieces:
        *whole, last = (rest[-1:] + piece).split(_MARK)
        if whole:
            whole[0], rest = rest[:-1] + whole[0], last
            yield from filter(None, whole)
        else:
            rest = rest[:-1][:_MOST_BYTES] + last
    if rest.strip():
        yield rest


def _until_missing_file(pieces: Iterator[bytes], gaps: list[InputError]) -> Iterator[bytes]:
    try:
        yield from pieces
    except InputError as error:
        if "unable to read" not in str(error) or len(gaps) == _MOST_GAPS:
            raise
        gaps.append(error)


def _log(folder: Path, chosen: list[str]) -> Iterator[bytes]:
    """A mirror may lack its large files. Git stops at each, and is started again after it."""
    done = 0
    gaps: list[InputError] = []
    for restarts in count():
        pieces, start = git.stream(folder, *_LOG, f"--skip={done}", *chosen), done
        for record in _records(_until_missing_file(pieces, gaps)):
            done += 1
            yield record
        if len(gaps) == restarts:
            break
        done = max(done, start + 1)
    if gaps:
        warn("the repository lacks some files, so the commits that change those were not read")


def _commit(record: bytes) -> _Commit:
    head, *changed = record.split(b"\ndiff --git ")
    ids, _, message = head.partition(b"\n")
    own, *parents = ids.decode().split()
    return _Commit(own, parents, message, signals.read_diff(changed))


def _references(text: bytes) -> list[str]:
    """Pull requests, issues and commits."""
    found = _REFERENCE.findall(text)
    return [f"#{number.decode()}" if number else commit.decode() for number, commit in found]


def _score(commit: _Commit, signs: list[Sign]) -> float:
    score = signals.weigh(signs)
    if score >= _ADVISORY or not signs:
        return score
    if commit.diff.edits_code:
        return score * signals.shape(commit.subject, commit.diff)
    is_sure = any(sign.weight >= signals.SURE for sign in signs)
    if len(commit.parents) > 1 and is_sure and not _UPDATE.search(commit.message):
        return score * _MERGE
    return 0


class _Ranking:
    """Is shown the commits from the newest to the oldest, and keeps the best."""

    def __init__(self, limit: int, named: dict[str, list[Sign]]) -> None:
        self.limit, self.named = limit, named
        self.best: list[Candidate] = []  # a heap
        self.note: Sign | None = None  # what a later commit with no code said
        self.note_reach = 0
        self.main_line = ""  # its next commit
        self.branches: dict[str, tuple[Candidate, list[Candidate]]] = {}  # by their next commit

    def _keep(self, candidate: Candidate) -> None:
        if candidate.score > 0:
            add = heapq.heappush if len(self.best) < self.limit else heapq.heappushpop
            add(self.best, candidate)

    def _take_notes(self, commit: _Commit, signs: list[Sign]) -> None:
        """A changelog or a test often comes after its fix, and may name it."""
        sure = [sign for sign in signs if sign.weight >= signals.SURE]
        if not sure:
            return
        if not commit.diff.edits_code or any(sign.part == "changelog" for sign in sure):
            strongest = max(sure, key=lambda sign: (sign.weight, sign.text))
            self.note = strongest._replace(weight=strongest.weight / 3, part="a later commit")
            self.note_reach = _NOTE_REACH
        for line in commit.diff.added.get("changelog", ()):
            said = [x for x in signals.words().find(line, "changelog") if x.weight >= signals.SURE]
            for reference in _references(line) if said else ():
                self.named[reference] = self.named.get(reference, [])[:9] + said

    def _said_of(self, commit: _Commit) -> list[Sign]:
        """In its message, and in what names it."""
        signs = signals.words().find(commit.message, "message")
        for name in (commit.id[:7], *_references(commit.subject)) if self.named else ():
            signs += self.named.get(name, ())
        return signs

    def _candidate(self, commit: _Commit) -> Candidate:
        own = self._said_of(commit) + signals.in_diff(commit.diff)
        signs = own
        if commit.diff.edits_code and self.note and self.note_reach:
            signs, self.note_reach = [*own, self.note], self.note_reach - 1
        self._take_notes(commit, own)
        score = _score(commit, signs)
        return Candidate(score, commit.id, commit.subject.decode(errors="replace"), signs)

    def _keep_merge(self, merge: Candidate, merged: list[Candidate]) -> None:
        """A merge has no diff here, so it also stands for the best commit of a short branch."""
        best = max(merged, default=None) if len(merged) <= _MOST_MERGED else None
        if best and 0 < best.score < _ADVISORY:
            signs = [*best.signs, *merge.signs, Sign(0, "merges", best.commit[:8])]
            score = _MERGE * best.score * signals.weigh(signs) / signals.weigh(best.signs)
            merge = merge._replace(score=max(score, merge.score), signs=signs)
        self._keep(merge)

    def _follow(self, following: str, merge: Candidate, merged: list[Candidate]) -> None:
        if following in self.branches or len(merged) > _MOST_MERGED:
            self._keep_merge(merge, merged)
        else:
            self.branches[following] = merge, merged

    def add(self, commit: _Commit) -> None:
        candidate, branch = self._candidate(commit), self.branches.pop(commit.id, None)
        parent = commit.parents[0] if commit.parents else ""
        is_main = self.main_line in ("", commit.id)
        if is_main:
            self.main_line = parent
        if branch and is_main:  # the branch began here
            self._keep_merge(*branch)
        elif branch:
            self._follow(parent, branch[0], [*branch[1], candidate])
        if is_main and len(commit.parents) > 1:
            self._follow(commit.parents[1], candidate, [])
        else:
            self._keep(candidate)

    def result(self) -> list[Candidate]:
        while self.branches:
            self._keep_merge(*self.branches.popitem()[1])
        return sorted(self.best, reverse=True)


def rank(log: Iterable[bytes], limit: int, named: dict[str, list[Sign]]) -> list[Candidate]:
    """The best commits of a log."""
    ranking = _Ranking(limit, dict(named))
    for record in log:
        ranking.add(_commit(record))
    return ranking.result()


def mine(
    repository: git.Repository,
    limit: int,
    named: dict[str, list[Sign]],
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> list[Candidate]:
    """The likeliest fixes that the main line holds, best first. `named` is from advisories."""
    chosen = [repository.main_line(), "--"]
    if repository.says("--is-shallow-repository"):
        warn("this clone lacks the older commits; to mine those, run git fetch --unshallow")
    if repository.inner:
        chosen = ["--full-history", "--relative", *chosen, "."]
    total = int(git.run(repository.folder, "rev-list", "--count", *chosen))

    def log() -> Iterator[bytes]:
        for done, record in enumerate(_log(repository.folder, chosen)):
            if done % 100 == 0:
                progress(done, total)
            yield record

    return rank(log(), limit, named)
