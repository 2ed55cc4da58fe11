"""Writes `results.json`: the numbers that the installed benchlib gives for the stored workspace.

`workspace/` was made with release 3639372 and `standin.py`, and `results.json` by running this file
with that release's Python. Never renew them to pass a test.
"""

import contextlib
import io
import json
import shutil
import tempfile
from pathlib import Path

from benchlib import cli

HERE = Path(__file__).resolve().parent
SCORINGS = [
    "score --floors definitions/floors.yaml",
    "score --mode file",
    "score --mode class",
    "score --mode location",
    "score --profile exact",
    "score --language python --by class",
    "score own/runs --suite own/labels.csv --mode location",
]


def printed(command):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        cli.run(command.split())
    return out.getvalue()


def _save(name, entries):
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    (HERE / name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as top:
        copy = shutil.copytree(HERE / "workspace", Path(top, "copy"))
        with contextlib.chdir(copy):
            judged = (*SCORINGS, "check")
            _save("results.json", {each: json.loads(printed(f"{each} --json")) for each in judged})
