"""The recording format, version 1: JSON Lines of a header, then plans and attempts."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from sys import intern
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import astuple, replace

from benchlib.errors import InputError, warn
from benchlib.files import decode, normal_path, read_exact, schema
from benchlib.model import (
    ANSWERED,
    Attempt,
    Finding,
    Given,
    Parsed,
    Run,
    Status,
    Step,
    Usage,
    View,
    digest,
    known_total,
)
from benchlib.readers.agent import read_output
from benchlib.readers.formats import Definitions
from benchlib.readers.replies import STOPPED
from benchlib.readers.reports import read_report, refuse_xml
from benchlib.suites.paths import PathIndex, in_dependency
from benchlib.taxonomy import any_of

MARK = b'"benchlib-run"'
_Count = Annotated[int, Meta(ge=1)]
_CONFLICT_MARKERS = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")
_NOT_ASCII = bytes(range(128, 256))
_READ_NOTHING = re.compile(any_of("scanned_nothing"), re.I)


class _Line(Struct, frozen=True, tag_field="type", omit_defaults=True):
    pass


class Header(_Line, tag="benchlib-run", frozen=True):
    schema_version: int
    identity: str  # a digest of all that makes two runs the same run
    tool: str
    kind: Literal["agent", "scanner"]
    date: str
    blind: bool
    imported: bool
    version: str | None = None
    model: str | None = None
    prompt: str | None = None
    prompt_digest: str | None = None
    notes: str = ""
    suite: str | None = None  # the suite's name: a hint for people, and no part of the identity
    series: str | None = None  # set by `record --fresh`
    view: View = "source"
    suite_file: str | None = None  # with no suffix; it tells apart the suites of one folder
    inputs: dict[str, str] | None = None  # digests of a command's files; the last header's count


class Plan(_Line, tag="plan", frozen=True):
    """Written before the calls, so that one that never happened shows as not attempted."""

    cases: dict[str, str]  # case -> source digest
    repeats: _Count
    sample: dict[str, bool] = {}  # each case that a sample was drawn from, and whether it was drawn
    stopped_against: str | None = None  # the baseline, if the run stopped short of this plan
    skipped: tuple[str, ...] = ()  # cases that could not be shown, and so got no call
    withdrawn: tuple[str, ...] = ()  # planned before and never called; a sample takes their place


class Staged(Struct, frozen=True, omit_defaults=True):
    source_digest: str
    name: str  # the file or folder that the tool saw; "" for a folder staged at the top
    file: str | None = None  # the real name, for a case of one file
    renamed: dict[str, str] = {}  # the real names of the files whose names gave something away
    prefix: str = ""  # set if it saw a diff, which puts a/ and b/ before each name


class Call(_Line, tag="attempt", frozen=True):
    cases: dict[str, Staged]
    repeat: _Count
    date: str
    status: Status  # as it read then; `raw` is parsed afresh on loading
    raw: str
    failure: str | None = None  # set if the call itself failed, whatever `raw` holds
    stderr: str = ""
    seconds: float | None = None
    usage: Usage = Usage()
    steps: tuple[Step, ...] | None = None  # from `task.log` or `{trace}`; a stream's are in `raw`
    given: dict[str, Given] = {}  # by case
    unmeasured: bool = False  # refused for good, or not this run's agent; it counts as never made


Line = Header | Plan | Call
# By tool, how each output was read. Many recur, as clean ones do, or a scanner's in each night.
Memory = dict[str, tuple[Definitions, dict[object, tuple[str, Parsed[Finding]]]]]
_decoder = msgspec.json.Decoder(Line)


def split_rows(data: bytes) -> list[bytes]:
    """The lines of a recording, from its exact bytes."""
    # A crash can cut the last line inside a character, which must not change how the rest reads.
    end = data.rstrip(b"\r\n")
    if end[-1:] and end[-1] in _NOT_ASCII:
        data = end.rstrip(_NOT_ASCII)
    return decode(data).encode().rstrip().split(b"\n")


def refuse_conflict(path: Path, rows: Iterable[bytes]) -> None:
    """Stop at a git conflict marker. A tool's text is inside JSON, so it never starts a line."""
    for number, row in enumerate(rows, 1):
        if row.startswith(_CONFLICT_MARKERS):
            raise InputError(
                f"{path}: line {number}: a git merge conflict; delete only the marker lines "
                "(<<<<<<<, =======, >>>>>>>), as both sides' lines may be kept"
            )


def read_lines(path: Path) -> tuple[Header, list[Plan], list[Call]]:
    rows = split_rows(read_exact(path))
    refuse_conflict(path, rows)
    lines: list[Line] = []
    for number, row in enumerate(rows, 1):
        try:
            if row.strip():
                if not lines:
                    schema.check_version(msgspec.json.decode(row).get("schema_version"), path)
                lines.append(_decoder.decode(row))
        except (msgspec.DecodeError, RecursionError, AttributeError) as error:
            if number < len(rows) or not lines or isinstance(error, msgspec.ValidationError):
                raise InputError(f"{path}: line {number}: {error}; restore or delete it") from None
            warn(f"{path}: the last line is cut off and is left out; record again to finish")
    if not lines or not isinstance(lines[0], Header):
        raise InputError(f"{path}: line 1: not the header of a recording; restore it")
    if any(isinstance(x, Header) and x.identity != lines[0].identity for x in lines):
        raise InputError(f"{path}: holds the headers of two runs; keep each run in its own file")
    plans = [line for line in lines if isinstance(line, Plan)]
    return lines[0], plans, [line for line in lines if isinstance(line, Call)]


def parse_call(call: Call, kind: str, known: Definitions | None = None) -> Parsed[Finding]:
    data, known = call.raw.encode(), known or Definitions()
    parsed: Parsed[Finding] = (
        read_output(data, known=known) if kind == "agent" else _scan(data, call.stderr, known)
    )
    if call.failure is None:
        return parsed
    if kind == "scanner" and parsed.items:
        return replace(parsed, status="partial", detail=call.failure, interrupted=True)
    failed = call.status if call.status not in ANSWERED else "tool_error"
    detail = call.failure
    if call.failure.startswith("HTTP") and parsed.detail.startswith(STOPPED):
        failed = parsed.status
    elif kind == "agent" and call.failure.startswith("exit code"):
        # Agent CLIs give the cause on stdout, or as JSON on stderr, and then exit with an error.
        told = parsed if call.raw.strip() else read_output(call.stderr.encode())
        if told.status == "agent_error" or told.detail.startswith(STOPPED):
            failed, detail = told.status, f"{call.failure.partition(':')[0]}: {told.detail}"
    return Parsed(failed, detail=detail, usage=parsed.usage, model=parsed.model, steps=parsed.steps)


def _scan(data: bytes, stderr: str, known: Definitions) -> Parsed[Finding]:
    unknown = "it printed neither SARIF nor a format of definitions/formats"
    cause = ": ".join(filter(None, (unknown, stderr.strip().rpartition("\n")[2][:200])))
    report = read_report(data, known, scanner=True) or refuse_xml(data)
    report = report or known.read_text(data.decode())
    parsed = report or Parsed("tool_error", detail=cause)
    # A scanner that was pointed at nothing prints an empty report, and says so only on stderr.
    excuse = next(filter(_READ_NOTHING.search, stderr.split("\n")), None)
    if excuse and parsed.status == "ok" and not (parsed.items or parsed.scanned_paths):
        return Parsed("tool_error", detail=f"it found nothing, and said: {excuse.strip()[:200]}")
    return parsed


def _split(call: Call, parsed: Parsed[Finding]) -> tuple[dict[str, Parsed[Finding]], list[Finding]]:
    """Share a call's result among its cases, under their real names; also the findings of none."""
    names_files = parsed.items or parsed.failed_paths or parsed.scanned_paths
    if not names_files and parsed.status != "partial":  # as most answers are
        return dict.fromkeys(call.cases, parsed), []
    only = next(iter(call.cases)) if len(call.cases) == 1 else None
    only_file = call.cases[only].file if only else None
    folders = {x.name.split("/")[0]: case for case, x in call.cases.items() if x.name}
    owners = PathIndex(folders) if folders and not only_file else None

    def place(path: str | None) -> tuple[str | None, str | None]:
        if only_file:  # whatever the tool calls it
            return only, only_file
        case, inner = only, path and path.removeprefix("/staged/")
        found = owners.find(normal_path(inner)) if inner and owners else None
        if found and not in_dependency(found[0]):
            _, case, inner = found
        if case is None:
            return None, inner
        staged = call.cases[case]
        if inner and staged.prefix and normal_path(inner) not in staged.renamed:
            inner = re.sub(r"^(\./)?[ab][/\\]", "", inner)
        return case, staged.file or staged.renamed.get(normal_path(inner or ""), inner)

    def by_case(paths: Iterable[str]) -> dict[str | None, list[str]]:
        found = defaultdict(list)
        for case, inner in map(place, paths):
            found[case].append(inner or "")
        return found

    findings = defaultdict(list)
    for finding in parsed.items:
        case, path = place(finding.path)
        if not (finding.flow or finding.other_places):
            findings[case].append(finding if path == finding.path else replace(finding, path=path))
            continue
        flow = tuple((place(step)[1], line) for step, line in finding.flow)
        others = ((place(other), line) for other, line in finding.other_places)
        same_case = tuple((inner, line) for (owner, inner), line in others if owner == case)
        findings[case].append(replace(finding, path=path, flow=flow, other_places=same_case))
    if list(findings) == [None] and any(finding.security for finding in parsed.items):
        seen = parsed.items[0].path
        parsed = Parsed("tool_error", detail=f"no finding is in a staged file (one is at {seen})")
    failed, scanned = by_case(parsed.failed_paths), by_case(parsed.scanned_paths or ())
    # A failure in a file that belongs to no case may have been anywhere.
    interrupted = parsed.interrupted or None in failed
    shares = {}
    for case in call.cases:
        spared = parsed.status == "partial" and not interrupted and case not in failed
        shares[case] = replace(
            parsed,
            status="ok" if spared else parsed.status,
            detail="" if spared else parsed.detail,
            items=tuple(findings[case]),
            failed_paths=tuple(failed.get(case, ())),
            interrupted=interrupted,
            scanned_paths=None if parsed.scanned_paths is None else tuple(scanned.get(case, ())),
        )
    return shares, findings[None]


def attempts_of(
    call: Call, parsed: Parsed[Finding], kind: str
) -> tuple[list[Attempt], list[Finding]]:
    shares, strays = _split(call, parsed)
    seconds = call.seconds and call.seconds / max(1, len(shares))
    raw, usage = (call.raw, call.usage) if len(shares) == 1 else ("", Usage())
    batch = digest(*sorted(shares)) if len(shares) > 1 else None
    # A finding on a line of an unopened file shows that the scanner's reading moves no times.
    is_disproved = kind == "scanner" and any(
        {x.path for x in shares[case].items if x.line}.intersection(given.unopened)
        for case, given in call.given.items()
        if case in shares
    )
    attempts = []
    for case, share in shares.items():
        staged, given = call.cases[case], None if is_disproved else call.given.get(case)
        if call.steps is not None:
            share = replace(share, steps=call.steps)
        if given and kind == "scanner":  # what it never opened is unread, not clean
            scanned = () if given.no_code_opened else share.scanned_paths
            share = replace(share, scanned_paths=scanned, skipped_paths=given.unopened)
        names = None
        if share.steps:
            names = {staged.name: staged.file} if staged.file else staged.renamed
        # A long series would otherwise hold these texts once for each night.
        case, about = intern(case), (raw, seconds, usage, intern(staged.source_digest))
        attempts.append(
            Attempt(case, call.repeat, share, *about, batch=batch, given=given, real_names=names)
        )
    return attempts, strays


def after_retry(before: Attempt | None, retry: Attempt) -> Attempt:
    """The retry stands unless it has less to show, and what both consumed is added up."""
    if before is None:
        return retry
    worse = before.parsed.status in ANSWERED and retry.parsed.status not in ANSWERED
    usage = Usage(*map(known_total, zip(astuple(before.usage), astuple(retry.usage), strict=True)))
    seconds = known_total((before.seconds, retry.seconds))
    first = before.first_status or before.parsed.status
    return replace(before if worse else retry, usage=usage, seconds=seconds, first_status=first)


def scope_of(plans: Iterable[Plan]) -> dict[str, tuple[str, int]]:
    """Each case that is due, with its source's digest and its repeats."""
    scope: dict[str, tuple[str, int]] = {}
    for plan in plans:
        for case, source in plan.cases.items():
            same = case in scope and scope[case][0] == source
            scope[intern(case)] = (intern(source), max(plan.repeats, scope[case][1] if same else 0))
        for case in plan.withdrawn:
            scope.pop(case, None)
    return scope


def _stopped_early(plans: list[Plan], calls: list[Call]) -> bool:
    """Until the calls that a stop spared have been made."""
    stopped = [plan for plan in plans if plan.stopped_against is not None]
    due = {(case, n + 1) for plan in stopped for case in plan.cases for n in range(plan.repeats)}
    return bool(due and due - {(case, call.repeat) for call in calls for case in call.cases})


def read(path: Path, memory: Memory | None = None) -> Run:
    """One attempt for each case and repeat, at the source that was planned last."""
    header, plans, made = read_lines(path)
    calls = [call for call in made if not call.unmeasured]
    scope = scope_of(plans)
    strays: dict[Finding, None] = {}  # a retry reports the same ones again
    latest: dict[tuple[str | None, int], Attempt] = {}
    memory = {} if memory is None else memory
    known, readings = memory.setdefault(header.tool, (Definitions(header.tool), {}))
    for call in calls:
        output = header.kind, call.raw, call.stderr, call.status, call.failure
        if output not in readings:
            readings[output] = call.raw, parse_call(call, header.kind, known)
        raw, parsed = readings[output]  # so that the text, too, is held once
        attempts, lost = attempts_of(replace(call, raw=raw), parsed, header.kind)
        if lost:
            strays |= dict.fromkeys(lost)
        for each in attempts:
            if each.case in scope and scope[each.case][0] == each.source_digest:
                latest[each.case, each.repeat] = after_retry(
                    latest.get((each.case, each.repeat)), each
                )
    answered = sorted({each.parsed.model for each in latest.values() if each.parsed.model})
    skipped = {case for plan in plans for case in plan.skipped} if calls == made else scope.keys()
    return Run(
        path.stem,
        tuple(latest.values()),
        tool=header.tool,
        version=header.version,
        model=", ".join(answered) or header.model,
        prompt_digest=header.prompt_digest,
        date=header.date,
        blind=header.blind,
        imported=header.imported,
        notes=header.notes,
        repeats=max((repeats for _, repeats in scope.values()), default=1),
        scope=scope,
        strays=tuple(strays),
        series=header.series,
        deterministic=header.kind == "scanner",
        samples=tuple(plan.sample for plan in plans if plan.sample),
        stopped_early=_stopped_early(plans, calls),
        view=header.view if header.kind == "agent" else None,
        unasked=frozenset(skipped - {case for case, _ in latest}),
    )
