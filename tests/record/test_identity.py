"""Which recording is resumed."""

import json

import pytest

from benchlib.model import digest
from benchlib.record.tools import load_tool
from tests.builders import case, write_suite
from tests.record.test_exchange import answer, export, take


def move(bench, name):
    target = bench.folder / name
    target.parent.mkdir(exist_ok=True)
    bench.suite = bench.options[1] = bench.suite.rename(target)


def make_older(bench, settings=None):
    """The header as it was written when the identity held the folder's name."""
    first, rest = bench.path.read_text().split("\n", 1)
    header = json.loads(first)
    about = [header.get(key) for key in ("version", "model", "prompt_digest", "blind")]
    header["identity"] = digest(settings or load_tool("mine").identity, *about, header.pop("suite"))
    bench.path.write_text(json.dumps(header) + "\n" + rest)


@pytest.mark.parametrize("name", [[], ["--name", "mine"]])
def test_a_renamed_folder_needs_no_call(bench, name):
    bench.record(*name)
    move(bench, "elsewhere/other")
    assert bench.record("--dry-run", *name).json["needed"] == 0
    assert bench.record("--case", "sqli_bad_1", *name).json["calls"] == 0
    bench.set("elsewhere/other/python/sqli_bad_1.py", "changed()\n")
    assert (bench.record(*name).json["calls"], len(list(bench.path.parent.iterdir()))) == (1, 1)


def test_a_suite_whose_every_source_changed_resumes(bench):
    bench.record()
    for path in (bench.suite / "python").iterdir():
        path.write_text(path.read_text() + "more()\n")
    result = bench.record().json
    assert (result["path"], result["calls"]) == (str(bench.path), 4)


@pytest.mark.parametrize(("folder", "prefix"), [("other", "sqli"), ("x/suite", "xss")])
def test_another_suite_gets_its_own_recording(bench, folder, prefix):
    bench.record()
    before = bench.path.read_text()
    names = [f"{prefix}_{word}_{n}" for word in ("bad", "good") for n in (1, 2)]
    files = {f"python/{name}.py": f"{name}()\n" for name in names}
    files[f"python/{names[0]}.py"] = (bench.suite / "python/sqli_bad_1.py").read_text()
    other = write_suite(bench.folder / folder, [case(name) for name in names], files)
    assert bench.record("--suite", other, "--name", "mine").refused("another --name")
    assert [bench.record("--suite", other).json["calls"] for _ in range(2)] == [4, 0]
    assert (bench.record().json["calls"], bench.path.read_text()) == (0, before)


@pytest.mark.parametrize("older", [False, True])
def test_an_import_goes_on_after_a_rename(bench, older):
    answer(bench, export(bench))
    take(bench)
    if older:
        make_older(bench, "imported")
    move(bench, "other")
    assert [take(bench, *name).json["calls"] for name in ([], ["--name", "mine"])] == [0, 0]


def test_an_older_recording_resumes_in_a_folder_of_its_name(bench):
    bench.record()
    make_older(bench)
    before = bench.path.read_text()
    move(bench, "other")
    assert bench.record("--dry-run").json["needed"] == 4
    move(bench, "elsewhere/suite")
    assert (bench.record().json["calls"], bench.path.read_text()) == (0, before)


def test_an_older_recording_that_notes_its_folder_resumes_anywhere(bench):
    bench.record()
    make_older(bench)
    text = bench.path.read_text()
    note = json.loads(text.partition("\n")[0]) | {"suite": "suite"}
    bench.path.write_text(text + json.dumps(note) + "\n")
    move(bench, "other")
    assert (bench.record().json["calls"], bench.counts()) == (0, (2, 0, 0, 2, 1))
    bench.declare("--other-settings")
    assert bench.record("--dry-run").json["needed"] == 4
