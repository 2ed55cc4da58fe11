"""Turns functions into commands, and has the options that only the command line has."""

from collections import defaultdict
from collections.abc import Callable
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Option, Typer
from typer.core import TyperCommand

from benchlib.workspace.options import Flag

Json = Annotated[bool, Flag("Print JSON alone on stdout.", name="--json")]
Suite = Annotated[Path | None, Flag("Ground truth. Default: the workspace's suite.")]
Runs = Annotated[list[Path] | None, Argument(help="Files or folders. Default: fixtures/runs.")]
Tool = Annotated[str | None, Argument(help="A preset or your own. Default: default_agent.")]
By = Annotated[
    str | None, Flag("Also by language, class, tag, tier, difficulty, proof, case or confidence.")
]
Floors = Annotated[Path | None, Flag("A YAML file of floors; exit 1 below one.")]
Markdown = Annotated[
    Path | None, Flag("Append a summary here. Default: $GITHUB_STEP_SUMMARY, if set.")
]
Reviewed = Annotated[bool, Flag("In a CSV of findings, a case with no row is clean.")]
Notes = Annotated[str, Flag("How imported answers were obtained.")]


class _Command(TyperCommand):
    """Lists flags under their headings. typer does that only with rich, which is slow to load."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            usual = "Arguments" if parameter.param_type_name == "argument" else "Options"
            if row := parameter.get_help_record(ctx):
                sections[getattr(parameter, "rich_help_panel", None) or usual].append(row)
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)


def _for_typer(parameter: Parameter) -> Parameter:
    """With an `Option` in place of its `Flag`."""
    parts = get_args(parameter.annotation)
    if len(parts) < 2 or not isinstance(parts[1], Flag):
        return parameter
    kind, flag, *heading = parts
    name = flag.name or f"--{parameter.name.replace('_', '-')}"
    if parameter.default is True:
        name += f"/--no-{name[2:]}"
    option = Option(name, help=flag.help, min=flag.least, rich_help_panel=next(iter(heading), None))
    return parameter.replace(annotation=Annotated[kind, option])


def add_commands(app: Typer, *functions: Callable[..., object]) -> None:
    function: Any
    for function in functions:
        declared = signature(function)
        parameters = [_for_typer(each) for each in declared.parameters.values()]
        function.__signature__ = declared.replace(parameters=parameters)
        function.__annotations__ = {}  # typer would take these, and not the signature's
        app.command(cls=_Command)(function)
