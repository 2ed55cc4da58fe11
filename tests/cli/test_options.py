"""Options are declared once, and Python and the command line offer the same."""

import inspect
import re
import subprocess
import sys

import pytest
import typer

import benchlib as bl
from benchlib.cli import app


def python(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    "first",
    [
        "import benchlib.record.tools, benchlib.triage.sheet",
        "from benchlib import record, triage; from benchlib.record import loop",
    ],
)
def test_record_and_triage_are_functions_whatever_is_imported_first(first):
    kinds = "print(type(bl.record).__name__, type(bl.triage).__name__)"
    assert python(f"{first}; import benchlib as bl; {kinds}") == "function function\n"


def test_record_takes_the_flags_of_its_command():
    flags = {x.name: x.default for x in typer.main.get_group(app).commands["record"].params}
    keywords = {x.name: x.default for x in inspect.signature(bl.record).parameters.values()}
    del flags["as_json"], flags["markdown"], keywords["progress"]
    assert flags == keywords


def test_help_groups_the_flags_and_loads_no_table_library():
    script = "import sys; from benchlib.cli import run; run(['record', '--help'])"
    shown = python(f"{script}; print({{'pandas', 'numpy'}} & sys.modules.keys())")
    sections = dict(re.findall(r"(?m)^(\w+):\n((?: .*\n)+)", shown))
    assert "--max-cost" in sections["Budget"]
    assert "--margin" in sections["Gate"]
    assert "--no-blind" in sections["Tool"]
    assert shown.endswith("set()\n")
