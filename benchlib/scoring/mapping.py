"""Gives each finding to its case, and tells how each attempt at a case ended."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence, Sized

from msgspec import Struct
from msgspec.structs import replace

from benchlib.errors import InputError, listed, warn
from benchlib.files import is_absolute, normal_path, normal_root, under
from benchlib.model import ANSWERED, UNKNOWN_SOURCE, Attempt, Case, Finding, Parsed, Run, Suite
from benchlib.suites.paths import CaseFiles, PathIndex, in_dependency, leads_to

CasesAndPath = tuple[Sequence[Case], str]  # the cases that a path is in, and the path within them
_TEST_NAME = re.compile(r"[^\W_]+")


def ending(status: str, scanned: Sized | None, findings: Sized, unread: Sized) -> str:
    """An attempt's status at one case. A scan that lists no file of the case passed it by."""
    passed_by = scanned is not None and not (len(scanned) or len(findings) or len(unread))
    return "not_attempted" if passed_by and status in ANSWERED else status


class CaseAttempt(Struct, gc=False):
    """One attempt, as it concerns one case. Paths are relative to the case."""

    attempt: Attempt
    findings: list[Finding]
    unread: tuple[str, ...] = ()  # files that the tool failed on
    scanned: frozenset[str] | None = None  # None if the tool does not say

    @property
    def status(self) -> str:
        return ending(self.attempt.parsed.status, self.scanned, self.findings, self.unread)


def _in_each_case(finding: Finding, places: dict[str | None, CasesAndPath]) -> list[Finding]:
    """A finding with places in several cases goes to the flawed ones, or else to the first.

    So it is no false alarm that its entry point lies in a safe file.
    """
    if not finding.other_places:
        return [finding]
    by_case: dict[str, list[Finding]] = defaultdict(list)
    flawed = {}
    for each in finding.at_each_place():
        for case in places[each.path][0][:1]:
            by_case[case.id].append(each)
            if any(label.vulnerable for label in case.labels):
                flawed[case.id] = by_case[case.id]
    return [
        replace(first, other_places=tuple((places[x.path][1] or x.path, x.line) for x in rest))
        for first, *rest in list(flawed.values()) or list(by_case.values())[:1] or [[finding]]
    ]


class Mapper:
    """Maps one suite's paths."""

    def __init__(self, suite: Suite, root: str | None = None) -> None:
        self.suite, self.root = suite, normal_root(root) if root else None
        self.home = normal_path(str(suite.root))
        by_path: dict[str, list[Case]] = defaultdict(list)
        for case in suite.all_cases:
            by_path[case.id if suite.format == "owasp" else case.path].append(case)
        self.index = PathIndex(dict(by_path))
        self.by_id = {x.alias or x.id: x for x in suite.all_cases} | {
            x.id: x for x in suite.all_cases
        }
        self._files: dict[str, CaseFiles] = {}
        self._inner: dict[tuple[str, str], str] = {}
        # A suite of one project may have been scanned from inside that project.
        first, *others = suite.all_cases
        alone = not others and first.project
        alone = alone and (not first.exhaustive or any(label.path for label in first.labels))
        self._only = first if alone else None
        if len(suite.cases) == 1 and suite.cases[0].pin and not suite.cases[0].exhaustive:
            self._only = suite.cases[0]  # one side of a pair, scanned in a checkout

    def locate(
        self, path: str | None, guess: bool = False, from_root: bool = False
    ) -> CasesAndPath:
        """The cases that a path from a whole-suite scan is in, and the path within them.

        `guess` allows that the tool ran in a sub-folder of the suite. `from_root` says that the
        scan's paths start at the suite, so that a folder in front of a case makes it another file.
        """
        if path is None:
            return (), ""
        if not self.root and path in self.index.known:  # most paths of a large scan
            return self.index.known[path], ""
        path = normal_path(path)
        if self.suite.format == "owasp":
            name = path.rpartition("/")[2]
            if (stem := name.partition(".")[0]) in self.index.known:
                return self.index.known[stem], ""
            keys = (stem, *_TEST_NAME.findall(name))
            tables = ((self.index.known, keys), (self.index.folded, map(str.lower, keys)))
            return next((table[key] for table, ks in tables for key in ks if key in table), ()), ""
        path, full = self._shorten(path)
        if self.root and is_absolute(path):
            return (), ""
        if found := self.index.start(path):
            return found
        if match := self.index.find(full):
            above, cases, inner = match
            if self._is_namesake(full, (cases, inner)):
                return (), ""
            # The folders that --root or the suite's own place account for are beyond doubt.
            if self._may_drop(above[len(full) - len(path) :], from_root):
                return cases, inner
        if guess and (found := self.index.start_of_tail(path)):
            return found
        if self._only:
            inner = self.inner(self._only, path)
            return (() if is_absolute(inner) else (self._only,)), inner
        return (), ""

    def _shorten(self, path: str) -> tuple[str, str]:
        """The path from the suite's folder or from --root, if it lies there, and the whole path."""
        full = path
        if self.root:
            path = under(path, self.root)
            if is_absolute(path):
                return path, full
            full = f"{self.root}/{path}"
        own = under(full, self.home) if is_absolute(full) else full
        if own != full and (not self.root or self.index.start(own)):
            path = own
        return path, full

    def _may_drop(self, above: str, from_root: bool) -> bool:
        """Whether these folders, in front of a case's path, can be where the suite was."""
        if leads_to(above, self.home):
            return True
        if in_dependency(above, self.suite.root.name):
            return False
        return is_absolute(above) or not from_root

    def _starts_at_root(self, path: str) -> bool:
        path = self._shorten(normal_path(path))[0]
        if is_absolute(path):
            return False
        if self.index.start(path):
            return True
        return bool(self._only and self._case_files(self._only).index.get(path))

    def _is_namesake(self, path: str, found: CasesAndPath) -> bool:
        """Whether a longer suffix is another file of the suite, as tests/app.py beside app.py."""
        (case, *_), inner = found
        known = f"{case.path}/{inner}".rstrip("/")
        if not os.path.exists(own := f"{self.home}/{known}"):
            return False
        parts = path.split("/")[-64:]
        longer = (parts[-n:] for n in range(known.count("/") + 1, len(parts) + 1))
        others = (f"{self.home}/{'/'.join(x)}" for x in longer if ".." not in x and x[0])
        return any(os.path.exists(x) and not os.path.samefile(x, own) for x in others)

    def _case_files(self, case: Case) -> CaseFiles:
        if case.id not in self._files:
            self._files[case.id] = CaseFiles(case, self.suite.root, self.root)
        return self._files[case.id]

    def inner(self, case: Case, path: str) -> str:
        """A path within a case, spelt as its labels spell it."""
        if (case.id, path) not in self._inner:
            files = self._case_files(case)
            spell = files.resolve if files.labelled or not case.exhaustive else normal_path
            self._inner[case.id, path] = spell(path)
        return self._inner[case.id, path]

    def _localise(self, case: Case, finding: Finding) -> Finding:
        path = finding.path and self.inner(case, finding.path)
        if path == finding.path and not (finding.flow or finding.other_places):
            return finding
        return finding.with_paths(lambda path: self.inner(case, path))

    def _share(self, case: Case, attempt: Attempt) -> CaseAttempt:
        parsed = attempt.parsed
        unread = parsed.failed_paths and tuple(self.inner(case, x) for x in parsed.failed_paths)
        paths = parsed.scanned_paths
        scanned = None if paths is None else frozenset(self.inner(case, path) for path in paths)
        return CaseAttempt(
            attempt, [self._localise(case, each) for each in parsed.items], unread, scanned
        )

    def _places(self, run: Run, parsed: Parsed[Finding]) -> dict[str | None, CasesAndPath]:
        """Where each path of one scan lies. A scan that misses the suite is an error."""
        named = dict.fromkeys(finding.path for finding in parsed.items)
        named |= {path: None for finding in parsed.items for path, _ in finding.other_places}
        paths = [*(named or parsed.scanned_paths or ())]
        if damaged := next((path for path in paths if "\ufffd" in (path or "")), None):
            raise InputError(f"{run.name}: the path {damaged} is damaged; save the file as UTF-8")
        absolute = [path for path in map(normal_path, filter(None, paths)) if is_absolute(path)]
        if self.root and absolute and all(under(path, self.root) == path for path in absolute):
            raise InputError(
                f"{run.name}: no finding is under --root {self.root} (one is at {absolute[0]}); "
                "give the folder that the tool scanned"
            )
        everything = [*named, *parsed.failed_paths, *(parsed.scanned_paths or ())]
        by_name = self.suite.format == "owasp"  # its cases are found in any folder
        from_root = not by_name and any(map(self._starts_at_root, filter(None, everything)))
        # While any path maps as it is, a loose setup.py is not the case cases/one/setup.py.
        for guess in (False, True):
            places = {path: self.locate(path, guess, from_root) for path in everything}
            if not paths or any(places[path][0] for path in paths):
                # Better to doubt one case too many than to clear one that was not read.
                return places | {path: self.locate(path, True) for path in parsed.failed_paths}
            if any(places[path][0] for path in parsed.scanned_paths or ()):
                return places  # it read the cases, and found things only elsewhere
        seen = (
            f"one is at {first}" if (first := next(filter(None, paths), 0)) else "none has a path"
        )
        advice = "check --suite, or give the scanned folder as --root"
        if not self._only and any(case.pin for case in self.suite.cases):
            advice = "a checkout is one case, so name it with --case, and its folder with --root"
        raise InputError(
            f"{run.name}: no finding maps to a case ({seen}; a case is at "
            f"{self.suite.all_cases[0].path}); {advice}"
        )

    def _scan(self, run: Run, attempt: Attempt, unmapped: list[Finding]) -> dict[str, CaseAttempt]:
        """Share out one scan of the whole suite."""
        parsed = attempt.parsed
        places = self._places(run, parsed)
        if parsed.failed_paths and not any(cases for cases, _ in places.values()):
            attempt = replace(attempt, parsed=replace(parsed, interrupted=True))
        unlisted = None if parsed.scanned_paths is None else frozenset[str]()
        shares = {case.id: CaseAttempt(attempt, [], (), unlisted) for case in self.suite.all_cases}
        findings: Iterable[Finding] = parsed.items
        if any(finding.other_places for finding in findings):
            findings = (x for each in parsed.items for x in _in_each_case(each, places))
        for finding in findings:
            cases, inner = places[finding.path]
            if not cases:
                unmapped.append(finding)
            for case in cases:
                own = self._localise(case, replace(finding, path=inner)) if inner else finding
                shares[case.id].findings.append(own)
        for path in parsed.failed_paths:
            cases, inner = places[path]
            for case in cases:
                shares[case.id].unread += (self.inner(case, inner),)
        scanned: dict[str, set[str]] = defaultdict(set)
        for cases, inner in (places[path] for path in parsed.scanned_paths or ()):
            for case in cases:
                scanned[case.id].add(self.inner(case, inner))
        for name, paths in scanned.items():
            shares[name].scanned = frozenset(paths)
        reached = [case for cases, _ in places.values() for case in cases]
        if not any(case.pin for case in reached) and any(not x.pin for x in self.suite.all_cases):
            # A scan of the suite's folder has not read the sources that lie in the cache.
            for case in self.suite.all_cases:
                if case.pin and not case.exhaustive and case is not self._only:
                    del shares[case.id]
        return shares

    def share_out(self, run: Run) -> tuple[dict[str, list[CaseAttempt]], list[Finding]]:
        """Each case's attempts, and the findings that belong to no case."""
        shares: dict[str, list[CaseAttempt]] = defaultdict(list)
        unmapped = list(run.strays)
        for attempt in run.attempts:
            if attempt.case is None:
                for name, share in self._scan(run, attempt, unmapped).items():
                    shares[name].append(share)
            elif case := self.by_id.get(attempt.case):
                shares[case.id].append(self._share(case, attempt))
            elif run.scope is None:
                unmapped += attempt.parsed.items
        if run.attempts and not shares and run.scope is None:
            raise InputError(
                f"{run.name}: none of its cases (such as {run.attempts[0].case}) is in the suite "
                f"{self.suite.name}; check --suite and --root"
            )
        return shares, unmapped


def with_plan(run: Run, mapper: Mapper) -> Run:
    """A table of findings, planned on every case: one with no row is missing unless reviewed."""
    if not run.of_table:
        return run
    attempts: dict[tuple[str, int], Attempt] = {}
    unknown: dict[str, None] = {}
    strays = list(run.strays)
    for each in run.attempts:
        name = each.case or ""
        cases = [mapper.by_id[name]] if name in mapper.by_id else mapper.index.get(name)
        if not cases:
            unknown[name] = None
            strays += each.parsed.items
        for case in cases or ():
            if (case.id, each.repeat) in attempts:
                raise InputError(f"{run.name}: the case {case.id} is also called {name}; use one")
            attempts[case.id, each.repeat] = replace(each, case=case.id)
    every = [case.id for case in mapper.suite.all_cases]
    if unknown:
        problem = f"{run.name}: not in the suite {mapper.suite.name}: {listed(list(unknown))}"
        # With every case reviewed, the one that a mistyped id stands for would count as clean.
        if run.all_reviewed or not attempts:
            raise InputError(f"{problem}; fix the ids (one is {every[0]}) or delete their rows")
        warn(f"{problem}; their findings are unmapped")
    if run.all_reviewed:
        for key in ((case, n) for case in every for n in range(1, run.repeats + 1)):
            attempts.setdefault(key, Attempt(*key, Parsed("ok")))
    elif lacking := [
        case.id
        for case in mapper.suite.cases
        if any((case.id, n) not in attempts for n in range(1, run.repeats + 1))
    ]:
        warn(
            f"{run.name}: no row for {len(lacking)} of the cases (such as {lacking[0]}), in some "
            "repeat or at all, so they are missing; if they were reviewed and clean, add a row "
            "with only the case, or pass --reviewed (reviewed=True in Python)"
        )
    scope = dict.fromkeys(every, (UNKNOWN_SOURCE, run.repeats))
    planned = replace(run, attempts=tuple(attempts.values()), scope=scope, strays=tuple(strays))
    return replace(planned, of_table=False)
