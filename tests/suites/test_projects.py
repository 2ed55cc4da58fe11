"""Version 2 of the native format."""

import json
from pathlib import Path

import pytest
from msgspec.structs import replace

import benchlib as bl
from benchlib.errors import InputError, InputWarning
from benchlib.suites import cache, sources
from benchlib.suites.paths import CaseFiles

SAMPLE = Path(__file__).parent / "samples" / "suite-v2.json"
PIN = {"kind": "git", "name": "shop", "version": "a" * 40}


def load(folder, *cases, version=2):
    (folder / "s.json").write_text(json.dumps({"schema_version": version, "cases": cases}))
    return bl.load_suite(folder / "s.json")


def test_the_sample_loads():
    cases = bl.load_suite(SAMPLE).cases
    assert [(x.project, x.exhaustive, len(x.labels), x.language) for x in cases] == [
        (True, False, 1, "python"),
        (True, False, 0, "python"),
        (True, True, 2, "python"),
        (True, False, 0, "unknown"),
        (False, True, 1, "python"),
    ]
    request = cases[1]
    assert request.base == cases[0].pin
    assert request.pin.name == (SAMPLE.parent.parent / "shop").as_posix()
    assert (request.unit, request.include, request.exclude) == ("shop", ("src/",), ("*.min.js",))


def test_version_1_cases_mean_the_same_in_version_2(tmp_path):
    entries = json.loads((bl.load_suite("corpus").root / "ground_truth.json").read_text())["cases"]
    assert load(tmp_path, *entries).cases == load(tmp_path, *entries, version=1).cases


def test_version_1_says_that_it_ignores_the_new_keys(tmp_path):
    entry = {"case_id": "a", "file": "a", "is_vulnerable": True, "exhaustive": False}
    with pytest.warns(InputWarning, match="schema_version"):
        assert load(tmp_path, entry, version=1).cases[0].exhaustive


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "one source"),
        ({"file": "a", "pin": PIN}, "one source"),
        ({"file": "a", "cwe": 89}, "no is_vulnerable"),
        ({"pin": PIN | {"version": "main"}}, "full commit id"),
        ({"pin": PIN | {"kind": "npm", "file": "a.tgz", "hash": "sha256:../x"}}, "hash"),
        ({"file": "a", "labels": [{"is_vulnerable": True, "line": 4}]}, "unknown key"),
    ],
)
def test_bad_cases_are_refused(tmp_path, keys, words):
    with pytest.raises(InputError, match=words):
        load(tmp_path, {"case_id": "a", **keys})


def test_digests_and_paths_do_not_depend_on_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHLIB_CACHE", str(tmp_path))
    case = bl.load_suite(SAMPLE).cases[0]
    folder = cache.folder(case.pin)

    def seen():
        paths = ("./db.py", "DB.py", "lib/db.py", f"{folder}/lib/db.py", "/scan/lib/db.py")
        return sources.digest(tmp_path, case), [*map(CaseFiles(case, tmp_path).resolve, paths)]

    before = seen()
    assert sources.locate(tmp_path, case) is None
    (folder / "lib").mkdir(parents=True)
    (folder / "lib/db.py").touch()
    assert sources.locate(tmp_path, case) == folder
    assert seen() == before
    assert before[1][:4] == ["db.py", "db.py", "lib/db.py", "lib/db.py"]
    others = [replace(case, base=case.pin), replace(case, include=("a",)), case]
    assert len({sources.digest(tmp_path, each) for each in others}) == 3
    assert sources.digest(tmp_path, replace(case, pin=replace(case.pin, name="moved"))) == before[0]


def test_a_csv_can_name_a_folder_with_no_label(tmp_path):
    (tmp_path / "s.csv").write_text("file,vulnerable\napp,Unlabelled\n")
    (case,) = bl.load_suite(tmp_path / "s.csv").cases
    assert (case.labels, case.project, case.exhaustive) == ((), True, False)
    (tmp_path / "s.csv").write_text("file,vulnerable\napp,unlabelled\napp,true\n")
    with pytest.raises(InputError, match="another row"):
        bl.load_suite(tmp_path / "s.csv")
