"""SARIF 2.1.0, as scanners really write it. `sarif_types` lists the parts that are read."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, TypeVar
from urllib.parse import unquote

import msgspec
from msgspec.structs import replace

from benchlib import taxonomy
from benchlib.files import is_absolute, normal_path
from benchlib.model import MAX_PLACES, Finding, Parsed
from benchlib.readers import sarif_types as s
from benchlib.readers.expressions import holds
from benchlib.readers.formats import Definitions
from benchlib.readers.scanners import RuleMap, ScanFailure, scanner_result, take_parse_errors

T = TypeVar("T")
# All that a result says apart from its place and its message, and its rule's message templates.
_Meaning = tuple[Finding, dict[str, s.Message]]
_Place = tuple[str | None, int | None, int | None, str]

# Some tools report a file that they gave up on as a mere warning.
_UNREAD = re.compile(taxonomy.any_of("file_unread"), re.I)
_SKIPPED = re.compile(r"\b(file (was |is )?(ignored|skipped|too large)|skipp(ed|ing) file)", re.I)
_IN_MESSAGE = re.compile(r"(?:at line|when running \S+ on) ([^\n]{1,500}?):(?:\d+:?)?(?:\s|$)")
_FILE_URI = re.compile(r"file:(//[^/\\:]*(?=/)|//)?", re.I)
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\d{1,4})\}")
_MAX_BASES = 20

_decoder = msgspec.json.Decoder(s.Log, strict=False)


def decode(data: bytes) -> s.Log:
    """Any JSON object, as a log; its `runs` are unset if it is none."""
    try:
        return _decoder.decode(data)
    except msgspec.ValidationError as error:
        if "got `null`" not in str(error):
            raise
    return _decoder.decode(msgspec.json.encode(_without_nulls(msgspec.json.decode(data))))


def _without_nulls(value: Any, key: str = "") -> Any:
    """A null in a list becomes an empty entry, since indexes point into it. No result is null."""
    if isinstance(value, dict):
        return {name: _without_nulls(inner, name) for name, inner in value.items()}
    if isinstance(value, list):
        blank: Any = {"results": None, "kinds": "", "arguments": None}.get(key, {})
        return [blank if inner is None else _without_nulls(inner) for inner in value]
    return value


def _at(items: Sequence[T] | None, index: int | None) -> T | None:
    """SARIF writes -1 for "no index"."""
    return items[index] if items and index is not None and 0 <= index < len(items) else None


def _component(reference: s.Reference, among: list[s.Component] | None) -> s.Component | None:
    if not (wanted := reference.tool_component):
        return None
    guid, name = wanted.guid, wanted.name
    named = (x for x in among or () if (guid and x.guid == guid) or (name and x.name == name))
    return _at(among, wanted.index) or next(named, None)


def _words(value: object) -> list[str]:
    return [v for v in (value if isinstance(value, list) else [value]) if isinstance(v, str)]


def _message_text(message: s.Message | str | None, templates: dict[str, s.Message]) -> str:
    if not isinstance(message, s.Message):
        return message or ""
    source = message if message.text or message.markdown else templates.get(message.id or "")
    text = (source and (source.text or source.markdown)) or ""
    if not (arguments := message.arguments):
        return text

    def fill(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0][0]
        return str(arguments[int(found[1])])[:500] if int(found[1]) < len(arguments) else found[0]

    return _PLACEHOLDER.sub(fill, text, count=100)


class _Rules:
    """The rules of one SARIF run."""

    def __init__(self, run: s.Run, rule_map: RuleMap) -> None:
        self.run, self.map = run, rule_map
        components = [*reversed(run.tool.extensions or []), run.tool.driver]
        # By a rule's name alone, and by its component and name.
        self.by_name = {
            (owner, str(name)): (rule, component)
            for component in components
            for rule in component.rules or ()
            for name in (rule.guid, rule.id)
            for owner in (None, id(component))
            if name is not None
        }
        self.levels = {
            str(
                (_at(run.tool.driver.rules, o.descriptor.index) or o.descriptor).id
            ): o.configuration
            for invocation in run.invocations or ()
            for o in invocation.rule_configuration_overrides or ()
        }

    def _find(self, result: s.Result, name: str) -> tuple[s.Rule, s.Component]:
        reference = result.rule or s.Reference()
        component = _component(reference, self.run.tool.extensions) or self.run.tool.driver
        index = result.rule_index if reference.index is None else reference.index
        rule = _at(component.rules, index)
        # Merged and filtered logs keep stale indexes, so an index must agree with the id.
        if rule and (not name or f"{name}/".startswith(f"{rule.id}/")):
            return rule, component
        for key in (name, reference.guid or "", name.rpartition("/")[0]):
            if found := self.by_name.get((id(component), key)) or self.by_name.get((None, key)):
                return found
        return rule or s.Rule(), component

    def _taxon(self, reference: s.Reference) -> tuple[int, ...]:
        family = _component(reference, self.run.taxonomies)
        taxa = (family and family.taxa) or []
        by_guid = (taxon for taxon in taxa if taxon.guid and taxon.guid == reference.guid)
        name = reference.id or (_at(taxa, reference.index) or next(by_guid, s.Rule())).id
        owner = family or reference.tool_component
        is_cwe = owner is not None and "cwe" in (owner.name or "").lower()
        return taxonomy.cwes(name) if is_cwe else taxonomy.named_cwes(str(name))

    def _cwes(self, bag: s.Properties, references: Sequence[s.Reference]) -> list[int]:
        return [
            *taxonomy.cwes([bag.cwe, bag.cwe_upper, bag.cwes, bag.cwe_ids]),
            *taxonomy.named_cwes(" ".join(_words(bag.tags))),
            *(number for reference in references for number in self._taxon(reference)),
        ]

    def meaning(self, result: s.Result, name_in_message: str | None) -> _Meaning:
        given = result.rule_id if result.rule_id is not None else result.rule and result.rule.id
        name = "" if given is None else str(given)
        rule, component = self._find(result, name)
        name = name_in_message or name or str(rule.id or "")
        own, shared = result.properties or s.Properties(), rule.properties or s.Properties()
        links = (link for link in rule.relationships or () if "disjoint" not in (link.kinds or ()))
        related = [link.target for link in links if link.target]
        numbers = self._cwes(own, result.taxa or ()) + self._cwes(shared, related)
        stated = tuple(dict.fromkeys(numbers))
        cwes = self.map.cwes_of(name, stated) or taxonomy.named_cwes(name)
        cwes = cwes or taxonomy.usual_cwe(own.category, shared.category, name)
        configured = self.levels.get(name) or rule.default_configuration or s.Configuration()
        level = (result.level or configured.level or "warning").lower()
        tags = tuple(dict.fromkeys(_words(own.tags) + _words(shared.tags)))
        score = own.security_severity or shared.security_severity
        words = [*tags, *_words(own.category or shared.category)]
        if score:
            words.append("security")
        severities = (own.issue_severity, own.severity, score, level)
        tagged = [tag.split()[0] for tag in tags if tag.lower().endswith(" confidence")]
        given_as = (own.confidence, own.issue_confidence, shared.confidence)
        confidence = next(filter(taxonomy.confidence, (*given_as, *tagged, shared.precision)), None)
        description = _message_text(rule.short_description, {})
        finding = Finding(
            title=description or name,
            rule_id=name or None,
            cwes=cwes,
            severity=next(filter(None, map(taxonomy.severity, severities)), None),
            confidence=taxonomy.confidence(confidence),
            confidence_score=taxonomy.confidence_score(confidence),
            description=description,
            tags=tags,
            level=level,
            security=self.map.is_security(name, cwes, words),
            stated_cwes=() if stated == cwes else stated,
        )
        return finding, (component.global_message_strings or {}) | (rule.message_strings or {})


class _Places:
    """Turns one run's locations into normalised paths."""

    def __init__(self, run: s.Run) -> None:
        self.run = run
        self.path = cache(self._resolve)

    def _resolve(self, artifact: s.ArtifactLocation | None) -> str | None:
        if artifact is None:
            return None
        if not artifact.uri:
            listed = _at(self.run.artifacts, artifact.index)
            artifact = (listed and listed.location) or artifact
        if not artifact.uri:
            return None
        bases, path = self.run.original_uri_base_ids or {}, ""
        for _ in range(_MAX_BASES):
            uri = artifact.uri or ""
            scheme = _FILE_URI.match(uri)
            part = unquote(uri[scheme.end() :] if scheme else uri)
            path = normal_path(f"{part}/{path}" if part and path else part or path)
            if is_absolute(path) or artifact.uri_base_id not in bases:
                break
            artifact = bases[artifact.uri_base_id]
        return path

    def first(self, locations: list[s.Location] | None) -> _Place:
        """The path, line, last line and snippet of the first location that is in a file."""
        for location in locations or ():
            if physical := location.physical_location:
                path, region = self.path(physical.artifact_location), physical.region
                if region is None:
                    return path, None, None, ""
                line, end = max(region.start_line or 0, 0), region.end_line or 0
                snippet = (region.snippet and region.snippet.text) or ""
                return path, line or None, end if 0 < line < end else None, snippet
        return None, None, None, ""

    def with_others(self, finding: Finding, locations: list[s.Location]) -> Finding:
        places = (self.first([each]) for each in locations if each.physical_location)
        ends = {(path, line): end for path, line, end, _ in places}
        others = tuple(ends)[1:MAX_PLACES]
        ranges = ((line, end) for path, line in others if line and (end := ends[path, line]))
        return replace(finding, other_places=others, other_ranges=tuple(ranges))

    def steps(self, flows: list[s.CodeFlow]) -> Iterator[tuple[str | None, int]]:
        for thread in (thread for flow in flows for thread in flow.thread_flows or ()):
            for step in thread.locations or ():
                shared = _at(self.run.thread_flow_locations, step.index) or step
                location = step.location or shared.location
                path, line, _, _ = self.first([location] if location else None)
                if line:
                    yield path, line


def _is_finding(result: s.Result) -> bool:
    gone = (result.baseline_state or "").lower() == "absent"
    if gone or (result.kind or "fail").lower() != "fail":
        return False
    states = {(each.status or "accepted").lower() for each in result.suppressions or ()}
    return states != {"accepted"}


def _findings(run: s.Run, places: _Places, rule_map: RuleMap) -> Iterator[Finding]:
    rules = _Rules(run, rule_map)
    meanings: dict[object, _Meaning] = {}
    pattern = rule_map.rule_in_message and re.compile(rule_map.rule_in_message)
    encode = msgspec.msgpack.Encoder().encode
    results = run.results or []
    results.reverse()
    while results:  # popping frees each result as its finding is made
        result = results.pop()
        marked = result.kind or result.baseline_state or result.suppressions
        if marked and not _is_finding(result):
            continue
        message = result.message
        text = (isinstance(message, s.Message) and not message.arguments and message.text) or ""
        found = pattern.search(text) if pattern else None
        name = found[0] if found else None
        try:
            extras = (result.properties or result.taxa) and encode((result.properties, result.taxa))
        except OverflowError:
            extras = repr((result.properties, result.taxa)).encode()
        key = (result.rule_id, result.rule_index, result.rule, result.level, name, extras or None)
        meaning = meanings.get(key)
        if meaning is None:
            meaning = meanings[key] = rules.meaning(result, name)
        blank, templates = meaning
        text = text or _message_text(message, templates)
        path, line, end_line, snippet = places.first(result.locations)
        if result.properties is not None and result.properties.made_up:
            path, line = (None if result.properties.made_up == "file" else path), None
        located = result.locations or []
        finding = replace(
            blank,
            title=text or blank.title,
            path=path or places.path(result.analysis_target),
            line=line,
            cwes=blank.cwes or (taxonomy.named_cwes(text) if "cwe" in text.lower() else ()),
            snippet=snippet,
            flow=tuple(places.steps(result.code_flows)) if result.code_flows else (),
            end_line=end_line,
        )
        yield places.with_others(finding, located) if len(located) > 1 else finding


def _paths_in(text: str) -> list[str]:
    """Files that a message names, for tools that give no location."""
    if named := _IN_MESSAGE.search(text):
        return [normal_path(named[1])]
    words = (word.strip("'\"`()[],.:;") for word in text.split("\n")[0].split())
    paths = (re.sub(r"(:\d+)+$", "", word) for word in words if len(word) < 500)
    return [normal_path(path) for path in paths if taxonomy.language_of(path)]


def _failures(run: s.Run, places: _Places) -> Iterator[tuple[str | None, str, str]]:
    """Each failure that the run owns up to: the file, if it names one, its words and its level."""
    declared = {rule.id: rule for rule in run.tool.driver.notifications or ()}
    for invocation in run.invocations or ():
        of_the_run = invocation.tool_execution_notifications or []
        for note in of_the_run + (invocation.tool_configuration_notifications or []):
            reference = note.descriptor or s.Reference()
            kind = declared.get(reference.id) or _at(run.tool.driver.notifications, reference.index)
            default = kind and kind.default_configuration and kind.default_configuration.level
            level = (note.level or default or "warning").lower()
            text = _message_text(note.message, (kind and kind.message_strings) or {})[:2000]
            paths = [places.first([location])[0] for location in note.locations or ()]
            unread = _UNREAD.search(f"{reference.id} {text}") or (paths and _SKIPPED.search(text))
            if level == "error" or (level == "warning" and unread):
                named = list(filter(None, paths)) or (_paths_in(text) if unread else [])
                for path in named or (None,):
                    yield path, text or "an error notification", level


def _read_run(run: s.Run, rule_map: RuleMap) -> tuple[list[Finding], list[ScanFailure]]:
    places = _Places(run)
    notes = list(_failures(run, places))
    reported = list(_findings(run, places, rule_map))
    findings, failures = take_parse_errors(reported, [note[:2] for note in notes], rule_map)
    if run.results is None:
        failures.append((None, "the tool gave no list of results"))
    if not reported and holds("metrics._totals.loc == `0`", run.properties):  # bandit's count
        failures.append((None, "no line of code was scanned"))
    # An error in a named file accounts for a failed run; a mere warning does not.
    failed = any(each.execution_successful is False for each in run.invocations or ())
    if failed and len(findings) == len(reported) and all(level != "error" for *_, level in notes):
        failures.append((None, "the tool reported that it failed"))
    for each in run.invocations or ():  # whatever `executionSuccessful` says
        if signal := each.exit_signal_name or each.exit_signal_number:
            failures.append((None, f"the tool was stopped by the signal {signal}"))
        if each.process_start_failure_message:
            failures.append((None, f"the tool did not start: {each.process_start_failure_message}"))
    return findings, failures


def read(log: s.Log, known: Definitions) -> Parsed[Finding]:
    """Findings and failures of all the runs in a log, which this uses up."""
    if str(log.version).startswith("1."):
        return Parsed("wrong_shape", detail="this is SARIF 1; ask the tool for 2.1.0")
    runs = log.runs or []
    if not runs:
        return Parsed("tool_error", detail="the SARIF log holds no run", format="sarif")
    findings: list[Finding] = []
    failures: list[ScanFailure] = []
    for run in runs:
        name = run.tool.driver.name or ""
        rule_map = known.rule_map(name, name.partition(" ")[0]) or RuleMap()
        found, failed = _read_run(run, rule_map)
        findings += found
        failures += failed
    driver = runs[0].tool.driver
    version = str(driver.semantic_version or driver.version or "") or None
    dates = [each.end_time_utc for each in runs[0].invocations or () if each.end_time_utc]
    date = max(dates, default=None)
    return scanner_result(
        findings, failures, tool=driver.name, version=version, date=date, format="sarif"
    )
