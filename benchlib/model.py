"""The nouns. All are immutable; `msgspec.structs.replace` makes a changed copy."""

import hashlib
from collections.abc import Callable, Iterable
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, TypeVar, get_args

from msgspec import Struct, field, json
from msgspec.structs import replace

Status = Literal[
    "ok",
    "partial",
    "empty",
    "no_json",
    "malformed",
    "truncated",
    "wrong_shape",
    "refused",
    "timeout",
    "agent_error",
    "tool_error",
]
ANSWERED: tuple[Status, ...] = ("ok", "partial")  # the others carry no findings
Schema = Literal["findings", "http_records"]
Mode = Literal["file", "class", "rule", "location"]
MODES: tuple[Mode, ...] = get_args(Mode)
View = Literal["source", "folder", "diff"]  # what an agent is given of a case
Span = tuple[int, int]
Item = TypeVar("Item")
MAX_PLACES = 3  # of a finding's locations, only the first ones count
REACH = (5, 5)  # lines above and below its own at which a triage decision covers a finding
UNKNOWN_SOURCE = "unknown"  # in a run's scope, for a fixture that has no source digest


def digest(*parts: object) -> str:
    """A short, stable hash of the parts' text."""
    text = "\0".join(map(str, parts))
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:12]


def known_total(values: Iterable[Any]) -> Any:
    """The sum of the costs, times or tokens that are known. With none it is None, not zero."""
    known = [value for value in values if value is not None]
    return sum(known) if known else None


class Shown:
    """A base for whatever a notebook shows as HTML.

    The core holds no HTML. `import benchlib` sets the writer, which finds each type's own HTML
    among the functions that are registered with `objects.to_html`.
    """

    __slots__ = ()
    _html_writer: ClassVar[Callable[["Shown"], str]]

    def _repr_html_(self) -> str:
        return Shown._html_writer(self)


class Finding(Struct, frozen=True, gc=False):
    """One thing that a tool reported. What the tool did not say is None or empty."""

    title: str = ""
    rule_id: str | None = None
    path: str | None = None
    line: int | None = None
    cwes: tuple[int, ...] = ()
    severity: str | None = None  # one of taxonomy.SEVERITIES
    confidence: str | None = None  # one of taxonomy.CONFIDENCES
    description: str = ""
    snippet: str = ""
    tags: tuple[str, ...] = ()
    flow: tuple[tuple[str | None, int], ...] = ()  # (path, line) of each step
    level: str | None = None  # SARIF's own word
    security: bool = True  # False for style and quality remarks
    stated_cwes: tuple[int, ...] = ()  # the tool's own, if a rule map put others in `cwes`
    other_places: tuple[tuple[str | None, int | None], ...] = ()  # its second and third location
    confidence_score: float | None = None  # from 0 to 1, if the tool gave a number
    end_line: int | None = None  # if it names a range, which starts at `line`
    other_ranges: tuple[Span, ...] = ()  # first and last line of those `other_places` that are one

    @property
    def fingerprint(self) -> str:
        """The same for the same flaw at the same place, however it is worded."""
        kind = self.cwes[0] if self.cwes else self.rule_id or self.title.casefold()
        return digest(self.path, self.line or "".join(self.snippet.split()), kind)

    def with_paths(self, change: Callable[[str], str | None]) -> "Finding":
        """A copy of the finding with each of its paths rewritten."""
        return replace(
            self,
            path=self.path and change(self.path),
            flow=self.flow and tuple((x and change(x), line) for x, line in self.flow),
            other_places=self.other_places
            and tuple((x and change(x), line) for x, line in self.other_places),
        )

    def at_each_place(self) -> list["Finding"]:
        """The finding itself, then a copy of it at each further location that it names."""
        if not self.other_places:
            return [self]
        ends = dict(self.other_ranges)
        return [self] + [
            replace(self, path=path, line=line, end_line=ends.get(line or 0))
            for path, line in self.other_places
        ]


class Request(Struct, frozen=True):
    """An HTTP request as an agent wrote it: untrusted, and not yet checked."""

    method: str = ""
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    body: str = ""
    notes: str = ""


class Usage(Struct, frozen=True, omit_defaults=True, gc=False):
    """What a call consumed. None means not known, which is not zero."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None


class Step(Struct, frozen=True, omit_defaults=True):
    """One tool call of an agent. With no `tool`, it is only words, or stands for lost steps."""

    tool: str = ""
    input: str = ""  # text, or else JSON
    output: str = ""
    said: str = ""  # the agent's own words before the call
    failed: bool = False
    cut: bool = False  # the agent may have been shown more than `output`
    summary: bool = False  # `output` is the client's note to its user, so the input has to tell


class Given(Struct, frozen=True, omit_defaults=True):
    """How one attempt met its case's files, besides its steps. Names are the real ones."""

    # Lines by file, or all or none. If None, the run's view tells.
    in_prompt: dict[str, tuple[Span, ...]] | bool | None = None
    unopened: tuple[str, ...] = ()  # by their access times
    no_code_opened: bool = False


class Parsed(Struct, Generic[Item], frozen=True):
    """What was read from one raw output. Only `ok` and `partial` carry items."""

    status: Status
    items: tuple[Item, ...] = ()
    repaired: bool = False
    detail: str = ""  # why the status is not ok
    usage: Usage = Usage()
    model: str | None = None
    tool: str | None = None
    version: str | None = None
    date: str | None = None
    failed_paths: tuple[str, ...] = ()  # files that a scanner could not read
    interrupted: bool = False  # it failed without naming a file, so silence proves nothing
    scanned_paths: tuple[str, ...] | None = None  # if the scanner lists what it read
    format: str | None = None  # what it was read as, such as `sarif` or a format file's name
    warning: str = ""  # why a reading that ended well may still be wrong
    steps: tuple[Step, ...] | None = None  # None if they were not recorded
    skipped_paths: tuple[str, ...] = ()  # files that a scanner never opened


class Prediction(Struct, frozen=True, gc=False):
    """What a model decided in triage, and what a random audit made of that."""

    id: str  # of the model's decision
    said: str  # real or false
    audit: int  # the number of the first sample that could have drawn it; 0 for none
    truth: str | None  # what a person said, if it was drawn


class Label(Struct, frozen=True, gc=False):
    """One known flaw, or one spot known to be safe."""

    id: str
    vulnerable: bool
    vuln_class: str
    cwe: int | None = None
    cwes: tuple[int, ...] = ()  # CWEs listed as right answers
    rule_ids: tuple[str, ...] = ()  # other ids listed as right answers
    forbidden: tuple[str, ...] = ()
    path: str | None = None  # in a folder case, the file that `lines` are in
    lines: tuple[Span, ...] = ()
    source_path: str | None = None  # likewise for `source_lines` and `call_sites`
    source_lines: tuple[Span, ...] = ()
    call_sites: tuple[Span, ...] = ()
    notes: str = ""
    other_lines: tuple[tuple[str, tuple[Span, ...]], ...] = ()  # other right places, by file
    decision: str | None = None  # the answer, if it comes from triage and not the suite
    judge: str | None = None  # who decided that
    model_labelled: bool = False  # the judge is a model
    reach: tuple[int, int] = REACH
    same_as: str | None = None  # for the answer `same`, the id of the suite's label
    prediction: Prediction | None = None

    @property
    def has_kind(self) -> bool:
        return bool(self.cwe or self.cwes or self.rule_ids)

    @property
    def goes_by_place(self) -> bool:
        """Whether a finding of any kind meets it, and so its place counts in every mode."""
        return not self.has_kind and bool(self.lines or self.path)

    @property
    def places(self) -> tuple[tuple[str | None, tuple[Span, ...]], ...]:
        """Each right place as a file and its lines, its own first. None is the case itself."""
        return (self.path, self.lines), *self.other_lines

    def lines_in(self, path: str | None) -> tuple[Span, ...]:
        own = self.lines if self.path in (None, path) else ()
        if not self.other_lines:
            return own
        return sum((lines for file, lines in self.other_lines if file == path), own)


# What a verdict depends on. Digests cover these alone, so editing a note changes none of them.
_scored_fields = attrgetter(
    *("id", "vulnerable", "vuln_class", "cwe", "cwes", "rule_ids", "forbidden"),
    *("path", "lines", "other_lines", "source_path", "call_sites"),
)
_decided_fields = attrgetter("decision", "model_labelled", "path", "lines", "cwes", "rule_ids")


class Pin(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A source that is fetched on demand: a git commit, or a release's archive with its hash."""

    kind: Literal["git", "pypi", "npm"]
    name: str  # the repository, or the package
    version: str  # the full commit id, or the release
    file: str = ""  # the archive's name
    hash: str = ""  # the archive's, as `sha256:HEX` or `sha512:HEX`
    folder: str = ""  # the part of a repository that is the source; default: all of it


class Case(Struct, frozen=True, gc=False):
    """A file or a folder that a tool is asked about."""

    id: str
    path: str  # from the suite's root
    language: str
    labels: tuple[Label, ...]
    project: bool = False  # findings and flaws are paired one to one
    tags: tuple[str, ...] = ()
    tier: str | None = None
    difficulty: str | None = None
    pair: str | None = None
    provenance: str | None = None
    proven: bool = False
    disabled: bool = False
    alias: str | None = None  # the id as written, where `id` had to differ
    private: tuple[str, ...] = ()  # inner files and folders that tools must not see
    unscored: tuple[Label, ...] = ()  # spots that count neither for nor against
    exhaustive: bool = True  # every flaw has a label, so a finding on none is a false alarm
    unit: str | None = None  # cases of one unit are resampled together; default: the pair
    pin: Pin | None = None  # where the source comes from, if it is not at `path`
    base: Pin | None = None  # what a pull request changes; for a pair, that is its other side
    include: tuple[str, ...] = ()  # patterns for the files that a tool is given; default: all
    exclude: tuple[str, ...] = ()
    changed: tuple[tuple[str, tuple[Span, ...]], ...] | None = None  # a pull request's lines
    empty_diff: bool = False  # it changes nothing that a blind tool sees, so its diff is not due
    decided: tuple[Label, ...] = ()  # from triage, for the findings that `labels` leave unjudged

    @property
    def unit_name(self) -> str:
        """The same for all cases that are resampled together."""
        return self.unit or self.pair or self.id

    @property
    def is_real_project(self) -> bool:
        """Whether it is a whole repository or release, which takes more blinding than a sample."""
        return self.pin is not None or not self.exhaustive

    @property
    def labelled_files(self) -> set[str]:
        return {
            path
            for label in self.labels + self.unscored
            for path in (label.source_path, *dict(label.places))
            if path
        }

    def scored_labels(self) -> bytes:
        """The labels as scoring sees them, for a digest."""
        labels = [*map(_scored_fields, self.labels)], [*map(_scored_fields, self.unscored)]
        rules = self.project if self.exhaustive else "not exhaustive"
        changed = b"" if self.changed is None else json.encode(self.changed)
        return (
            json.encode((rules, labels))
            + changed
            + (self.scored_decisions() if self.decided else b"")
        )

    def scored_decisions(self) -> bytes:
        """Likewise. Who decided, when and why changes no score."""
        return b"".join(sorted(map(json.encode, map(_decided_fields, self.decided))))


class Filters(Struct, frozen=True, omit_defaults=True):
    """A choice of cases. Several values of one filter mean any of them."""

    language: tuple[str, ...] = ()
    vuln_class: tuple[str, ...] = ()
    case: tuple[str, ...] = ()
    tag: tuple[str, ...] = ()
    positive_only: bool = False
    negative_only: bool = False

    def __str__(self) -> str:
        chosen = ((name, getattr(self, name)) for name in self.__struct_fields__)
        words = [name if v is True else f"{name}={'+'.join(v)}" for name, v in chosen if v]
        return ",".join(words) or "none"


class Suite(Struct, Shown, frozen=True, dict=True):
    """Cases and their labels. `cases` holds those of `all_cases` that the filters kept."""

    name: str
    format: str  # native, csv, code, owasp, realvuln, openssf or stubs
    root: Path
    cases: tuple[Case, ...]
    all_cases: tuple[Case, ...]
    digest: str
    filters: Filters = Filters()
    credit: str = ""  # who or what made the labels
    decisions: Path | None = None  # the file that triage writes, whether or not it exists yet
    file: str = ""  # the name of its labels' file, with no suffix

    @cached_property
    def pairs(self) -> dict[str, list[Case]]:
        """The sides of each pair, chosen or not."""
        sides: dict[str, list[Case]] = {}
        for case in self.all_cases:
            if case.pair:
                sides.setdefault(case.pair, []).append(case)
        return sides

    @property
    def labelled(self) -> bool:
        """Whether anything is known about the chosen cases, so that a finding can be judged."""
        triaged = self.decisions is not None and self.decisions.exists()
        return triaged or any(case.labels or case.exhaustive for case in self.cases)

    def __repr__(self) -> str:
        return f"<Suite {self.name}: {len(self.cases)} cases, {self.format}, {self.digest}>"


class Attempt(Struct, frozen=True, gc=False):
    """One case and repeat. With no `case`, one scan of the whole suite."""

    case: str | None
    repeat: int
    parsed: Parsed[Finding]
    raw: str = ""
    seconds: float | None = None
    usage: Usage = Usage()
    source_digest: str | None = None
    first_status: Status | None = None  # how the first try ended, if this is a retry
    batch: str | None = None  # the same for cases that were answered in one call
    given: Given | None = None
    real_names: dict[str, str] | None = None  # of the files that the tool saw under another name

    def cost_of_one(self, cases: int) -> float | None:
        """For one case. A scan of the whole suite is shared among its `cases`."""
        cost = self.usage.cost
        return cost / cases if cost and self.case is None else cost


class Run(Struct, Shown, frozen=True):
    """What one tool, with one set of settings, answered on a suite's cases."""

    name: str
    attempts: tuple[Attempt, ...]
    tool: str | None = None
    version: str | None = None
    model: str | None = None
    prompt_digest: str | None = None
    date: str | None = None
    blind: bool | None = None
    imported: bool = False
    notes: str = ""
    repeats: int = 1  # planned for each case, unless `scope` says otherwise
    scope: dict[str, tuple[str, int]] | None = None  # case -> (source digest, repeats); None: all
    strays: tuple[Finding, ...] = ()  # findings outside every case that the tool was given
    path: Path | None = None  # where it was loaded from
    of_fixtures: bool = False  # made of an agent's answers about the stub apps
    series: str | None = None  # the name that `record --fresh` gives to all of its runs
    accepted: bool = False  # `watch --accept` made its series' baseline start here
    deterministic: bool = False  # a scanner, which would say the same again
    samples: tuple[dict[str, bool], ...] = ()  # each: the cases drawn from, and whether drawn
    stopped_early: bool = False  # `record --against` stopped it, and it was not completed
    of_table: bool = False  # made of a table of findings, so it should hold every case
    all_reviewed: bool = False  # the user says that a case with no row in the table is clean
    view: View | None = None  # for a recording of an agent
    unasked: frozenset[str] = frozenset()  # planned, but with no source to show or no model to ask

    _table_reader: ClassVar[Callable[..., "Run"]]  # `import benchlib` sets it, from `readers`

    @staticmethod
    def from_frame(
        table: Any, name: str = "table", *, reviewed: bool | Iterable[str] = False
    ) -> "Run":
        """A run from findings that already exist, one in each row.

        A case with no row is missing, not clean, unless you say that it was reviewed: here, or
        with a row that has only the case.

        Args:
            table: A DataFrame with the columns `case` (its id or path), `file`, `line` and `cwe`.
                Optional: `repeat`, `title` and the others in docs/tools.md.
            name: The run's name.
            reviewed: True if the tool reviewed every case, or else the cases that it did review.

        >>> rows = [{"case": "login", "file": "app.py", "line": 14, "cwe": "CWE-89"}]
        >>> bl.Run.from_frame(rows, name="theirs", reviewed=["login", "search"])
        <Run theirs: 2 attempts>
        """
        return Run._table_reader(table, name, reviewed)

    def __repr__(self) -> str:
        stopped = ", stopped early" if self.stopped_early else ""
        sample = ", a sample" if self.is_sample else ""
        return f"<Run {self.name}: {len(self.attempts)} attempts{sample}{stopped}>"

    def planned_repeats(self, case: str) -> int:
        """How many attempts at this case were planned."""
        return self.scope[case][1] if self.scope else self.repeats

    @property
    def is_published(self) -> bool:
        """Whether it is a tool's results from elsewhere, named after the tool."""
        return self.scope is None and self.tool == self.name

    @property
    def is_sample(self) -> bool:
        """Whether the run is a `--sample`, and has not since grown to all the cases."""
        return any(sample.keys() - (self.scope or {}).keys() for sample in self.samples)
