"""Options that Python and the command line share. Each is declared once, as a field of a group.

This module imports nothing heavy, as `benchlib --help` reads it.
"""

from collections.abc import Callable, Collection, Sequence
from functools import wraps
from inspect import Parameter, Signature, signature
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

from benchlib import model, workspace
from benchlib.errors import InputError, unknown

T = TypeVar("T")


class Flag(NamedTuple):
    """How an option is described and checked."""

    help: str
    least: float | None = None
    name: str | None = None  # on the command line, if it is not the field's


Config = Annotated[Path | None, Flag("A YAML file that declares your tools.")]
Model = Annotated[str | None, Flag("The model's name.")]
Prompt = Annotated[str | None, Flag("A template's name, or a YAML or text file.")]
View = Annotated[
    model.View | None,
    Flag("What an agent gets: the source in its prompt (default), a folder, or a pull request."),
]
Repeats = Annotated[int, Flag("Attempts at each case.", least=1)]
RunName = Annotated[str | None, Flag("The run's name. Default: the tool and its version.")]
RunsOut = Annotated[Path | None, Flag("The folder of runs. Default: fixtures/runs.")]
Scheduler = Annotated[str | None, Flag("Send the work to the Dask scheduler at this address.")]
Profile = Annotated[str | None, Flag("default, nyx, owasp, realvuln or a YAML file.")]
Root = Annotated[str | None, Flag("The folder that the tool scanned.")]
MinCoverage = Annotated[
    float | None,
    Flag("Exit 1 if a run holds less than this share of its cases. A gate's default: 0.9."),
]


class Selection(NamedTuple):
    """Which cases: the filters of `load_suite`."""

    language: Annotated[list[str] | None, Flag("Only cases in this language.")] = None
    vuln_class: Annotated[list[str] | None, Flag("Only this class of flaw.", name="--class")] = None
    case: Annotated[list[str] | None, Flag("Only this case.")] = None
    tag: Annotated[list[str] | None, Flag("Only cases with this tag.")] = None
    positive_only: Annotated[bool, Flag("Only vulnerable cases.")] = False
    negative_only: Annotated[bool, Flag("Only safe cases.")] = False


class Rules(NamedTuple):
    """How findings are matched to labels: the options of `score`."""

    mode: Annotated[str | None, Flag("file, class, rule or location. Default: by profile.")] = None
    profile: Profile = None
    root: Root = None
    min_confidence: Annotated[
        str | None,
        Flag("Count only findings at or above low, medium, high or a number (0.7)."),
    ] = None


MARGIN = 0.02


class Gate(NamedTuple):
    """When a run counts as worse than its baseline."""

    metric: Annotated[str, Flag("precision, recall, f1, f2, fpr or youden.")] = "f1"
    margin: Annotated[float, Flag("A change smaller than this does not count.")] = MARGIN
    min_coverage: MinCoverage = None
    fail_on: Annotated[
        list[str] | None,
        Flag(
            "Also exit 1 on `inconclusive`, `slice` (on weaker evidence) or, with no labels, "
            "`untestable` (too few repeats)."
        ),
    ] = None
    seed: Annotated[int, Flag("For samples and resampling.", least=0)] = 0


class Budget(NamedTuple):
    """How many calls are made, for how long, and where."""

    jobs: Annotated[
        int | None, Flag("Calls at a time. Default: 1, or a cluster's threads.", least=1)
    ] = None
    timeout: Annotated[float | None, Flag("Seconds for one call.", least=0.001)] = None
    max_calls: Annotated[int | None, Flag("Stop after this many calls.", least=0)] = None
    max_cost: Annotated[float | None, Flag("Start no call past this cost.", least=0)] = None
    scheduler: Scheduler = None


class Setup(NamedTuple):
    """What is measured. Another setup is another run."""

    config: Config = None
    model: Model = None
    prompt: Prompt = None
    view: View = None
    blind: Annotated[bool, Flag("Hide names and comments from the tool.")] = True
    tool_version: Annotated[str | None, Flag("The version, if it cannot be asked.")] = None
    rules: Annotated[str | None, Flag("Rules, for a scanner that brings none.")] = None


class Recording(NamedTuple):
    """How much is recorded, and where it is saved."""

    name: RunName = None
    out: RunsOut = None
    repeats: Repeats = 1
    fresh: Annotated[bool, Flag("Start a new dated run of a series, which --name names.")] = False
    sample: Annotated[int | None, Flag("Only this many units (pairs), at random.", least=1)] = None
    against: Annotated[
        str | None,
        Flag(
            "Compare with this run, and stop once a regression is clear. Default: the baseline "
            "in benchlib.yaml, if any; `none` for no comparison."
        ),
    ] = None


# Each group, with its heading in `--help`.
GROUPS: dict[Any, str] = {
    Setup: "Tool",
    Recording: "Run",
    Budget: "Budget",
    Gate: "Gate",
    Rules: "Scoring",
    Selection: "Cases",
}


def _fields(group: Any, without: Collection[str]) -> list[Parameter]:
    """As keyword parameters, each annotated with its type, its `Flag` and its heading."""
    return [
        field.replace(
            kind=field.KEYWORD_ONLY, annotation=Annotated[field.annotation, GROUPS[group]]
        )
        for field in signature(group).parameters.values()
        if field.name not in without
    ]


def _group_of(group: Any, fields: Sequence[Parameter], given: dict[str, Any]) -> Any:
    """Take the group's values out of `given`."""
    values = {}
    for field in fields:
        value = given.pop(field.name, field.default)
        if value is None and group is Budget:
            value = getattr(workspace.stated().budget, field.name)
        values[field.name] = value
        least = field.annotation.__metadata__[0].least
        if least is not None and value is not None and value < least:
            raise InputError(f"{field.name}={value}: give at least {least}")
    return group(**values)


def with_options(
    without: Collection[str] = (),
) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """Let callers give a group's fields one by one, to a function that is handed the group.

    `def f(*, gate: Gate)` is then called as `f(margin=0.1)`. Fields in `without` are not offered.
    """

    def decorate(function: Callable[..., T]) -> Callable[..., T]:
        declared = signature(function).parameters.values()
        groups = {x.name: x.annotation for x in declared if x.annotation in GROUPS}
        fields = {name: _fields(group, without) for name, group in groups.items()}
        offered = [x for x in declared if x.name not in groups]
        offered += chain.from_iterable(fields.values())
        names = {x.name for x in offered}

        @wraps(function)
        def call(*arguments: Any, **given: Any) -> T:
            if wrong := given.keys() - names:
                raise unknown("option", min(wrong), names)
            made = {name: _group_of(groups[name], fields[name], given) for name in groups}
            return function(*arguments, **given, **made)

        call.__signature__ = Signature(offered)  # type: ignore[attr-defined]
        call.__annotations__ = {}  # those of `function` would overrule the signature's
        return call

    return decorate
