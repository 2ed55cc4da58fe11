import csv
import json
import subprocess

import pytest

import benchlib as bl
from benchlib.cli.program import run
from tests.builders import result, write_sarif

CODE = "".join(f"value_{n} = step_{n}(request)\n" for n in range(1, 81))


def git(folder, *words):
    who = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    subprocess.run(["git", *who, *words], cwd=folder, check=True, capture_output=True)


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "Change")


class Project:
    """A suite of one unlabelled folder, and two scans that share one of their four issues."""

    def __init__(self, folder):
        self.folder, self.suite, self.runs = folder, folder / "suite.json", folder / "runs"
        self.source, self.sheet = folder / "app/db.py", folder / "sheet.csv"
        self.decisions = folder / "suite.decisions.jsonl"
        self.source.parent.mkdir(parents=True)
        self.source.write_text(CODE)
        self.write_suite({"case_id": "007", "file": "app"})
        self.scan("alpha", (10, 89), (30, 79), (50, 78))
        self.scan("beta", (11, 564), (70, 22))

    def write_suite(self, *cases):
        self.suite.write_text(json.dumps({"schema_version": 2, "cases": cases}))

    def scan(self, name, *spots, text=None, case="app"):
        said = text or f"{name} says: check this"
        found = [result(f"{case}/db.py", line, cwe, f"R{cwe}", said) for line, cwe in spots]
        write_sarif(self.runs / f"{name}.sarif", found, name)

    def cli(self, *arguments):
        return run([*map(str, arguments), "--suite", str(self.suite)])

    def export(self, *options):
        assert self.cli("triage", "export", self.runs, "--out", self.sheet, *options) == 0
        with self.sheet.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def fill(self, answers, *options, **form):
        """`answers` maps lines, or cases and lines, to decisions."""
        self.sheet.unlink(missing_ok=True)
        rows = self.export(*options)
        with self.sheet.open("w", encoding=form.pop("encoding", "utf-8"), newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), **form)
            writer.writeheader()
            for row in rows:
                line = int(row["line"])
                answer = answers.get((row["case"], line), answers.get(line, ""))
                writer.writerow(row | {"decision": answer})

    def apply(self, *options):
        return self.cli("triage", "apply", self.sheet, *options)

    def decide(self, answers, *options):
        self.fill(answers, "--redo", "all")
        assert self.apply(*options or ("--judge", "first")) == 0

    def scores(self):
        return bl.summarize(bl.score(self.suite, self.runs)).set_index("run")

    def counts(self, name="alpha"):
        return list(self.scores().loc[name, ["tp", "fp", "unjudged"]])


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path / "project")
