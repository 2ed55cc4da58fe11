"""A program that follows the user docs of release 5385655 still finds all that it names.

`documented.json` lists what those docs show. Take a name out only with a step in the changelog.
"""

import inspect
import json
from operator import attrgetter
from pathlib import Path
from pkgutil import resolve_name

import pytest
from typer.main import get_command

import benchlib as bl
from benchlib import cli
from benchlib.report.parameters import assigned_names
from tests.builders import ROOT

DOCUMENTED = json.loads(Path(__file__).with_name("documented.json").read_text())
DEEP_IMPORTS = [
    "benchlib.errors:InputError",
    "benchlib.errors:NoRuns",
    "benchlib.live:MODULES",
    "benchlib.live:confirmed",
    "benchlib.live:run_stub",
    "benchlib.live:scan",
    "benchlib.model:Request",
    "benchlib.readers.agent:is_envelope",
    "benchlib.readers.agent:read_answer",
    "benchlib.suites.stubs:load_stub",
    "benchlib.workspace:RUNS",
    "benchlib.workspace:bundled",
]


@pytest.mark.parametrize("name", DEEP_IMPORTS)
def test_deep_imports(name):
    assert resolve_name(name)


@pytest.mark.parametrize("words", DOCUMENTED["flags"])
def test_flags(words):
    command = get_command(cli.app)
    for word in words.split():
        command = command.commands[word]
    flags = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
    assert set(DOCUMENTED["flags"][words]) - flags == set()


@pytest.mark.parametrize("name", DOCUMENTED["functions"])
def test_functions(name):
    function = attrgetter(name)(bl)
    signature = inspect.signature(function)
    positional = DOCUMENTED["functions"][name]["positional"]
    if "self" in signature.parameters:
        positional = ["self", *positional]
    keywords = DOCUMENTED["functions"][name]["keywords"]
    given = signature.bind(*positional, **dict.fromkeys(keywords)).arguments
    assert [given.get(parameter) for parameter in positional] == positional


@pytest.mark.parametrize("name", DOCUMENTED["classes"])
def test_classes(name):
    kind = getattr(bl, name)
    fields = [field for base in kind.__mro__ for field in inspect.get_annotations(base)]
    assert set(DOCUMENTED["classes"][name]) - {*dir(kind), *fields} == set()


@pytest.mark.parametrize("name", DOCUMENTED["notebooks"])
def test_notebook_parameters(name):
    cells = json.loads((ROOT / f"notebooks/{name}.ipynb").read_text())["cells"]
    (cell,) = (cell for cell in cells if "parameters" in cell["metadata"].get("tags", ()))
    declared = assigned_names("".join(cell["source"]))
    assert set(DOCUMENTED["notebooks"][name]) - set(declared) == set()
