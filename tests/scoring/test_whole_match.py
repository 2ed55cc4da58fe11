"""A match uses every CWE of the label, and every line of the finding."""

import json

import pytest
from msgspec.structs import replace

import benchlib as bl
from benchlib.layers.exports import to_sarif
from benchlib.model import Case, Finding, Label
from benchlib.readers.agent import read_output
from benchlib.scoring.matching import Matcher
from benchlib.scoring.profiles import load_profile
from benchlib.suites.lint import lint
from tests.builders import case, result, write_sarif, write_suite

FLAW = Label("flaw", True, "x", 22, (22,), path="a.js", lines=((100, 100),))


def outcome(finding, label=FLAW, profile="default", project=False):
    matcher = Matcher(load_profile(profile), "location")
    about = Case("c", "c", "javascript", (label,), project=project)
    return matcher.judge(about, matcher.prepare([finding]))[0].outcome


def read(value):
    return read_output(json.dumps(value).encode()).items[0]


@pytest.mark.parametrize(
    ("listed", "right", "wrong"),
    [
        ((79, 400), 1333, 89),
        ((400, 79), 1333, 89),
        ((189,), 190, 89),
        ((189,), 680, 787),  # below a member
        ((264,), 862, 79),  # MITRE has emptied it
        ((190,), 190, 189),  # a finding gains nothing by naming a category
    ],
)
def test_each_listed_cwe_brings_its_family_and_a_category_its_members(listed, right, wrong):
    label = replace(FLAW, cwe=listed[0], cwes=listed[1:])
    assert outcome(Finding(path="a.js", line=100, cwes=(right,)), label) == "tp"
    assert outcome(Finding(path="a.js", line=100, cwes=(wrong,)), label) == "fn"


def test_a_category_with_no_members_gets_a_warning(tmp_path):
    write_suite(tmp_path, [case("a", cwe="CWE-16"), case("b", cwe="CWE-189")])
    assert [x.where for x in lint(bl.load_suite(tmp_path)) if "category" in x.problem] == ["a"]


@pytest.mark.parametrize("project", [False, True])
@pytest.mark.parametrize(
    ("line", "end", "expected"),
    [(71, 100, "tp"), (69, 98, "tp"), (68, 97, "fn"), (70, 100, "fn"), (100, 900, "tp")],
)
def test_a_range_of_up_to_30_lines_counts_by_overlap(line, end, expected, project):
    finding = Finding(path="a.js", line=line, end_line=end, cwes=(22,))
    assert outcome(finding, project=project) == expected


def test_a_range_over_a_safe_spot_is_a_false_alarm():
    finding = Finding(path="a.js", line=80, end_line=101, cwes=(22,))
    matcher = Matcher(load_profile("default"), "rule")
    fixed = Case("c", "c", "js", (replace(FLAW, vulnerable=False),), exhaustive=False)
    assert [x.outcome for x in matcher.judge(fixed, [finding])] == ["fp"]


def test_public_benchmarks_keep_their_rules(tmp_path):
    copy = tmp_path / "realvuln.yaml"
    copy.write_text("match: [acceptable_cwes]\nline_tolerance: 10\n")
    for profile in ("nyx", "realvuln", copy):
        exact = Finding(path="a.js", line=100, cwes=(22,))
        assert outcome(exact, profile=profile) == "tp"
        assert outcome(replace(exact, line=80, end_line=100), profile=profile) == "fn"
        assert outcome(replace(exact, cwes=(23,)), profile=profile) == "fn"


@pytest.mark.parametrize(
    "place",
    [
        {"file": "a.js", "start_line": 80, "end_line": 100},
        {"file": "a.js", "line": "80-100"},
        {"file": "a.js", "lines": [80, 100]},
        {"file": "a.js#L80-L100"},
        {"location": "a.js:80\u2013100"},
        {"location": {"path": "a.js", "line_range": {"start": 80, "end": 100}}},
        {"path": "a.js", "range": {"start": {"line": 80}, "end": {"line": 100}}},
    ],
)
def test_spellings_of_a_range(place):
    finding = read({"findings": [{"title": "Traversal", "cwe": 22, **place}]})
    assert (finding.path, finding.line, finding.end_line) == ("a.js", 80, 100)


def test_scanners_ranges_and_those_of_further_places():
    places = [{"file": "b.js", "line": "1-3"}, {"file": "a.js", "line": "80-100"}]
    finding = read({"findings": [{"title": "Traversal", "cwe": 22, "locations": places}]})
    for each in (finding, read(to_sarif([finding], "demo"))):
        assert [x.end_line for x in each.at_each_place()] == [3, 100]
        assert outcome(each) == "tp"
    match = {"check_id": "r", "path": "a.js", "start": {"line": 80}, "end": {"line": 100}}
    assert read({"results": [match], "errors": []}).end_line == 100


def test_codex_security_s_root_control_and_sink_come_first():
    roles = ["entrypoint", "entrypoint/wrapper", "source", "sink", "root_control"]
    places = [{"path": "a.js", "startLine": n, "role": x} for n, x in enumerate(roles, 1)]
    findings = [{"title": "Traversal", "locations": places}]
    finding = read({"documentType": "codex-security.findings", "findings": findings})
    assert [x.line for x in finding.at_each_place()] == [5, 4, 1]


def openssf(folder, explanation, listed):
    weakness = {"location": {"file": "lib/a.js", "line": 14}, "explanation": explanation}
    entry = {"repository": "https://example.org/a.git", "CWEs": [f"CWE-{n:03}" for n in listed]}
    entry["prePatch"] = {"commit": "1" * 40, "weaknesses": [weakness]}
    (folder / "CVE-1.json").write_text(json.dumps(entry | {"postPatch": {"commit": "2" * 40}}))
    return bl.load_suite(folder / "CVE-1.json", case="CVE-1-flawed")


@pytest.mark.parametrize(
    ("explanation", "listed", "name", "right", "wrong"),
    [
        ("A merge copies any key", (78, 79, 94, 400, 915), "prototype_pollution", 1321, 78),
        ("Prototype pollution", (400,), "prototype_pollution", 1321, 1333),
        ("A slow regex", (399,), "redos", 1333, 78),
        ("A pattern backtracks", (730, 400), "CWE-730", 1333, 78),
        ("A regular expression is echoed", (79,), "xss", 79, 1333),
    ],
)
def test_openssf_entries_are_classed_by_what_they_are(
    tmp_path, explanation, listed, name, right, wrong
):
    suite = openssf(tmp_path, explanation, listed)
    (label,) = suite.cases[0].labels
    assert label.vuln_class == name
    assert outcome(Finding(path="lib/a.js", line=14, cwes=(right,)), label) == "tp"
    assert outcome(Finding(path="lib/a.js", line=14, cwes=(wrong,)), label) == "fn"


def test_codeql_s_prototype_pollution_is_not_taken_for_its_effects(tmp_path):
    found = result("a.js", cwe=[78, 79, 94, 400, 915], rule="js/prototype-pollution-utility")
    scan = write_sarif(tmp_path / "scan.sarif", [found], tool="CodeQL")
    assert read_output(scan.read_bytes()).items[0].cwes == (1321,)
