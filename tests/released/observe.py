"""Writes what the installed release gives for the workspace that it stored.

`workspace/` was made with release 0.1 (3639372) and `workspace-0.2/` with 5385655, each with
`standin.py` as its tools. `results.json` and `results-0.2.json` were written by running this file
with that release's Python. Never renew them to pass a test.
"""

import contextlib
import io
import json
import shutil
import tempfile
from pathlib import Path

from benchlib import __version__, cli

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
SCORINGS_02 = [
    "score --suite suite.yaml",
    "score --suite suite.yaml --mode location",
    "score nightly --suite suite.yaml",
]
WATCH_02 = "watch nightly --suite suite.yaml --baseline 2 --max-age inf"


def printed(command):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        cli.run(command.split())
    return out.getvalue()


def save(workspace, commands, name):
    with (
        tempfile.TemporaryDirectory() as top,
        contextlib.chdir(shutil.copytree(HERE / workspace, Path(top, "copy"))),
    ):
        results = {each: json.loads(printed(f"{each} --json")) for each in commands}
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in results.items())
    (HERE / name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    if __version__ == "0.1.0":
        save("workspace", [*SCORINGS, "check"], "results.json")
    else:
        save("workspace-0.2", [*SCORINGS_02, WATCH_02], "results-0.2.json")
