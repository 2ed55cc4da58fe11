"""A user's format file, starting from the example in docs/tools.md."""

import json
import re
import shutil
import sys

import pytest
import yaml

import benchlib as bl
from benchlib.readers.recording import Call, parse_call, read_lines
from tests.builders import ROOT, case, write_suite
from tests.cluster import cluster

DOC = (ROOT / "docs/tools.md").read_text().partition("## Write a format file")[2]
REPORT, FORMAT = (re.search(f"```{kind}\n(.*?)```", DOC, re.S)[1] for kind in ("json", "yaml"))
SAMPLES = ROOT / "tests/readers/tools"


@pytest.fixture
def define(run, tmp_path):
    (tmp_path / "fixtures").mkdir()
    (tmp_path / "out.json").write_text(REPORT)

    def write(text=FORMAT, name="formats/acme"):
        path = tmp_path / f"definitions/{name}.yaml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    write()
    return write


def test_the_example_works_from_any_folder_of_the_workspace(run, define, monkeypatch):
    monkeypatch.chdir("fixtures")
    shown = run("parse", "../out.json", "--json").json
    (item,) = shown["items"]
    assert (shown["format"], shown["status"], shown["failed_paths"]) == (
        "acme",
        "partial",
        ["big.py"],
    )
    assert (item["path"], item["line"], item["cwes"]) == ("app.py", 14, [89])


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"alerts": []}, "ok"),
        ({"alerts": [{"muted": True}]}, "ok"),
        ({"alerts": [], "outcome": "crashed"}, "tool_error"),
        ({"outcome": "running"}, "partial"),
        ({"alerts": [], "outcome": "timeout"}, "tool_error"),  # which the format does not name
        ({"outcome": "timeout"}, "partial"),
        ({"total": 250}, "partial"),
        ({"alerts": None}, "wrong_shape"),
        ({"alerts": ["text"]}, "wrong_shape"),
    ],
)
def test_statuses(run, define, tmp_path, change, status):
    (tmp_path / "out.json").write_text(json.dumps(json.loads(REPORT) | {"skipped": []} | change))
    assert run("parse", "out.json", "--json").json["status"] == status


def test_a_format_that_names_only_crashes_still_sees_unfinished_work(run, define, tmp_path):
    define(re.sub("unfinished:.*", "", FORMAT))
    (tmp_path / "out.json").write_text('{"reviewer": "acme", "outcome": "queued", "alerts": []}')
    assert run("parse", "out.json").code == 1


TEXT_FORMAT = re.search("```yaml\n(.*?)```", DOC.partition("### Reports in text")[2], re.S)[1]


@pytest.mark.parametrize(
    ("text", "status", "places"),
    [
        ("a.py:3: [CWE-89] Joined\nSeverity: high\nb.py:9: [CWE-79] Echoed\n", "ok", [3, 9]),
        ("acme: 0 problems\n", "ok", []),
        ("acme: 0 problems\nfatal: out of memory\n", "tool_error", []),
    ],
)
def test_the_example_for_text(run, define, tmp_path, text, status, places):
    define(TEXT_FORMAT, "formats/lint")
    (tmp_path / "out.txt").write_text(text)
    shown = run("parse", "out.txt", "--json").json
    assert (shown["status"], [x["line"] for x in shown["items"]]) == (status, places)
    scanned = parse_call(Call({}, 1, "", "ok", text), "scanner")
    assert scanned.status == status
    assert [(x.cwes, x.severity) for x in scanned.items] == [((89,), "high"), ((79,), None)][
        : len(places)
    ]


def test_text_that_is_only_recognised_is_not_clean(run, define, tmp_path):
    define(TEXT_FORMAT + "when: match(text, 'acme')", "formats/lint")
    (tmp_path / "out.txt").write_text("acme 2 has a new layout")
    assert run("parse", "out.txt", "--json").json["status"] == "tool_error"


@pytest.mark.parametrize("text", ["pattern: '('", "pattern: 'a*'", "pattern: a\nclean: 'b?'"])
def test_a_faulty_pattern_is_refused(run, define, text):
    define(text)
    assert run("parse", "out.json").refused("acme.yaml", "fix the pattern")


def test_one_finding_on_each_line(run, define, tmp_path):
    define('when: at\nfindings: "[@]"\nfields: {file: at.src, cwe: weakness}')
    (tmp_path / "out.json").write_text(f"{json.dumps(json.loads(REPORT)['alerts'][0])}\n" * 3)
    assert [x["path"] for x in run("parse", "out.json", "--json").json["items"]] == ["app.py"] * 3


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("at.src", "at..src", "fields.file: 'at..src' is not JMESPath"),
        ("at.src", "lenght(at)", "did you mean 'length'"),
        ("at.src", "length(at, at)", "takes 1"),
        ("at.src", "match(at, '(')", "fix the pattern"),
        ("skip:", "skipp:", "did you mean 'skip'"),
        ("  line:", "  lines:", "did you mean 'line'"),
        ("findings: alerts\n", "", "findings"),
        ("version: 1", "version: 2", "upgrade benchlib"),
        ("'crashed'", '"crashed"', "write 'crashed'"),
        ("'crashed'", "false", "write `false`"),
    ],
)
def test_a_faulty_file_is_refused(run, define, old, new, words):
    define(FORMAT.replace(old, new))
    assert run("parse", "out.json").refused("acme.yaml", words)
    assert words in run("validate", "definitions").out


def test_two_of_your_own_that_match_are_an_error(run, define):
    define(name="formats/twin")
    assert run("parse", "out.json").refused("acme and twin")


def test_your_own_wins_over_a_bundled_one_and_its_copy(run, define, tmp_path):
    shutil.copy(ROOT / "definitions/formats/brakeman.yaml", "definitions/formats")
    define("when: scan_info\nfindings: warnings", "formats/mine")
    assert run("parse", SAMPLES / "brakeman.json", "--json").json["format"] == "mine"
    (tmp_path / "out.json").write_text('{"results": [{"check_id": "r", "path": "a.py"}]}')
    define("when: results\nfindings: results", "formats/mine")
    assert run("parse", "out.json", "--json").json["format"] == "mine"


def test_a_field_that_is_never_found_gets_a_warning(run, define):
    define(FORMAT.replace("at.src", "at.source"))
    assert "no finding has a file" in run("parse", "out.json").err


def test_a_format_changes_the_signature_and_its_comments_do_not(define, tmp_path):
    suite = write_suite(tmp_path / "suite", [case("a", file="app.py")])
    signatures = []
    for text in (FORMAT, f"# ours\n{FORMAT}", FORMAT.replace("at.row", "at.end")):
        define(text)
        signatures.append(bl.score(suite, "out.json")["signature"][0])
    assert signatures[0] == signatures[1] != signatures[2]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("sonarqube", (SAMPLES / "sonar-component.json").read_text()),
        ("semgrep", '{"results": [{"check_id": "demo:S100", "path": "a.py"}]}'),
        ("out", '{"findings": [{"rule": "demo:S100", "file": "a.py", "category": "xss"}]}'),
    ],
)
def test_rule_maps_apply_to_every_format(run, define, tmp_path, name, text):
    define('cwes: {327: ["demo:*"]}', f"rules/{name}")
    (tmp_path / "out.json").write_text(text)
    assert run("parse", "out.json", "--json").json["items"][0]["cwes"] == [327]


def test_a_scanner_is_recorded_on_workers_that_have_no_workspace(
    run, define, tmp_path, tmp_path_factory
):
    suite = write_suite(tmp_path / "suite", [case("a", False)], {"python/a.py": "x = 1\n"})
    clean = json.dumps({"reviewer": "acme", "alerts": []})
    script = f"import glob; [open(x).read() for x in glob.glob('*/*.py')]; print({clean!r})"
    tool = {"kind": "scanner", "command": sys.executable, "args": ["-c", script]}
    (tmp_path / "benchlib.yaml").write_text(yaml.dump({"agent": {"backends": {"mine": tool}}}))
    with cluster(tmp_path_factory.mktemp("cluster"), workers=1) as dask:
        assert run("record", "mine", "--suite", suite, "--scheduler", dask.address).code == 0
    (call,) = read_lines(tmp_path / "fixtures/runs/mine.jsonl")[2]
    assert call.status == "ok"
    assert bl.score(suite, "fixtures/runs").tn.sum() == 1
