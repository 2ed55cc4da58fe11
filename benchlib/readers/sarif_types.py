"""The parts of SARIF 2.1.0 that are read. Decoding skips the rest without building it."""

from typing import Any

from msgspec import UNSET, Struct, UnsetType, field


class _Part(Struct, rename="camel", gc=False, frozen=True):
    pass


class Properties(_Part, rename=None, frozen=True, omit_defaults=True):
    tags: Any = None
    category: Any = None
    cwe: Any = None
    cwe_upper: Any = field(name="CWE", default=None)
    cwes: Any = None
    cwe_ids: Any = field(name="cweIds", default=None)
    confidence: Any = None
    issue_confidence: Any = None
    precision: Any = None
    severity: Any = None
    issue_severity: Any = None
    security_severity: Any = field(name="security-severity", default=None)
    made_up: Any = field(name="benchlib/placeholder", default=None)  # "file" or "line", by `export`


class Message(_Part, frozen=True):
    text: str | None = None
    markdown: str | None = None
    id: str | None = None
    arguments: list[Any] | None = None


class ArtifactLocation(_Part, frozen=True):
    uri: str | None = None
    uri_base_id: str | None = None
    index: int | None = None


class Region(_Part, frozen=True):
    start_line: int | None = None
    end_line: int | None = None
    snippet: Message | None = None


class PhysicalLocation(_Part, frozen=True):
    artifact_location: ArtifactLocation | None = None
    region: Region | None = None


class Location(_Part, frozen=True):
    physical_location: PhysicalLocation | None = None


class Step(_Part, frozen=True):
    location: Location | None = None
    index: int | None = None


class ThreadFlow(_Part, frozen=True):
    locations: list[Step] | None = None


class CodeFlow(_Part, frozen=True):
    thread_flows: list[ThreadFlow] | None = None


class Reference(_Part, frozen=True):
    id: str | int | None = None
    index: int | None = None
    guid: str | None = None
    name: str | None = None  # only of a component
    tool_component: "Reference | None" = None


class Relationship(_Part, frozen=True):
    target: Reference | None = None
    kinds: list[str] | None = None


class Configuration(_Part, frozen=True):
    level: str | None = None


class Rule(_Part, frozen=True):
    id: str | int | None = None
    guid: str | None = None
    short_description: Message | None = None
    message_strings: dict[str, Message] | None = None
    default_configuration: Configuration | None = None
    relationships: list[Relationship] | None = None
    properties: Properties | None = None


class Component(_Part, frozen=True):
    name: str | None = None
    guid: str | None = None
    version: str | float | None = None
    semantic_version: str | None = None
    rules: list[Rule] | None = None
    taxa: list[Rule] | None = None
    notifications: list[Rule] | None = None
    global_message_strings: dict[str, Message] | None = None


class Tool(_Part, frozen=True):
    driver: Component = Component()
    extensions: list[Component] | None = None


class Suppression(_Part, frozen=True):
    status: str | None = None


class Result(_Part, frozen=True):
    rule_id: str | int | None = None
    rule_index: int | None = None
    rule: Reference | None = None
    kind: str | None = None
    level: str | None = None
    baseline_state: str | None = None
    message: Message | str | None = None
    locations: list[Location] | None = None
    analysis_target: ArtifactLocation | None = None
    code_flows: list[CodeFlow] | None = None
    suppressions: list[Suppression] | None = None
    taxa: list[Reference] | None = None
    properties: Properties | None = None


class Notification(_Part, frozen=True):
    level: str | None = None
    message: Message | None = None
    descriptor: Reference | None = None
    locations: list[Location] | None = None


class Override(_Part, frozen=True):
    descriptor: Reference = Reference()
    configuration: Configuration = Configuration()


class Invocation(_Part, frozen=True):
    execution_successful: bool | None = None
    exit_signal_name: Any = None
    exit_signal_number: Any = None
    process_start_failure_message: Any = None
    end_time_utc: str | None = None
    tool_execution_notifications: list[Notification] | None = None
    tool_configuration_notifications: list[Notification] | None = None
    rule_configuration_overrides: list[Override] | None = None


class Artifact(_Part, frozen=True):
    location: ArtifactLocation | None = None


class Run(_Part, frozen=True):
    tool: Tool = Tool()
    results: list[Result] | None = None
    properties: Any = None
    invocations: list[Invocation] | None = None
    artifacts: list[Artifact] | None = None
    original_uri_base_ids: dict[str, ArtifactLocation] | None = None
    taxonomies: list[Component] | None = None
    thread_flow_locations: list[Step] | None = None


class Log(_Part, frozen=True):
    version: Any = None
    runs: list[Run] | UnsetType | None = UNSET
