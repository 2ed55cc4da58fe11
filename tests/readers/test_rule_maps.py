"""The bundled rule maps, held against each tool's own list of rules."""

import json
from pathlib import Path

import pytest
import yaml

from benchlib import taxonomy
from benchlib.readers.runs import parse_file
from benchlib.readers.scanners import rule_maps

LISTS = yaml.safe_load(Path(__file__).with_name("rule_lists.yaml").read_text())
STATED = {
    tool: {rule: cwe for cwe, rules in table.items() for rule in rules}
    for tool, table in LISTS.items()
}


def write_scan(path, tool, stated):
    results = [
        {
            "ruleId": "gosec" if tool == "golangci-lint" else rule,
            "message": {"text": f"{rule}: made up for a test"},
            "properties": {"tags": [f"external/cwe/cwe-{cwe}"] if cwe else []},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": "a.py"}}}],
        }
        for rule, cwe in stated.items()
    ]
    run = {"tool": {"driver": {"name": tool}}, "results": results}
    path.write_text(json.dumps({"version": "2.1.0", "runs": [run]}))
    return path


@pytest.fixture
def read(tmp_path):
    """What is read from a scan in which each of the tool's rules fires once."""

    def findings(tool):
        scan = write_scan(tmp_path / "scan.sarif", tool, STATED[tool])
        return {finding.rule_id: finding for finding in parse_file(scan).items}

    return findings


@pytest.mark.parametrize("tool", STATED)
def test_every_rule_has_a_cwe_or_is_no_security_rule(read, tool):
    found = read(tool)
    assert set(STATED[tool]) - set(found) <= set(rule_maps()[tool.lower()].parse_errors)
    assert [rule for rule, each in found.items() if each.security and not each.cwes] == []
    assert {cwe for each in found.values() for cwe in each.cwes} <= set(taxonomy.weaknesses())
    if tool != "Cppcheck":
        assert all(each.security for each in found.values())


@pytest.mark.parametrize("tool", STATED)
def test_a_map_names_only_rules_that_exist(tool):
    rules = rule_maps()[tool.lower()]
    named = {x for table in (rules.cwes, rules.override_cwes) for xs in table.values() for x in xs}
    if tool == "ESLint":  # the list is of one plugin
        named = {rule for rule in named if rule.startswith("security/")}
    assert named
    assert named <= set(STATED[tool])


def test_bandit_and_ruff_agree_on_their_twin_rules(read):
    bandit, ruff = (
        {int(rule[1:]): each.cwes for rule, each in read(tool).items()}
        for tool in ("Bandit", "ruff")
    )
    assert {number for number in ruff if bandit[number] != ruff[number]} == set()
    assert bandit[307] == (95,)


def test_cppcheck_counts_an_index_outside_a_container(read):
    found = read("Cppcheck")["containerOutOfBounds"]
    assert (found.security, found.cwes) == (True, (119,))


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("gosec-2.12.2", (18, 17, 8)),
        ("cppcheck-2.20.0", (2, 1, 50)),
        ("bandit-1.9.4", (12, 6, 14)),
        ("ruff-0.17.8", (12, 6, 14)),
        ("bandit-1.7.8", (12, 7, 14)),
        ("ruff-0.6.9", (12, 7, 14)),
    ],
)
def test_the_recorded_scanners(run, name, counts):
    (row,) = run("score", f"fixtures/runs/{name}.jsonl", "--json").json
    assert (row["tp"], row["fp"], row["fn"]) == counts


@pytest.mark.parametrize(
    ("key", "cwes"), [("cwes", [(20,), (89,)]), ("override_cwes", [(89,), (89,)])]
)
def test_only_an_override_replaces_a_stated_cwe(monkeypatch, tmp_path, key, cwes):
    monkeypatch.setenv("BENCHLIB_WORKSPACE", str(tmp_path))
    (tmp_path / "definitions/rules").mkdir(parents=True)
    (tmp_path / "definitions/rules/demo.yaml").write_text(f"{key}:\n  CWE-89: [D1, D2]\n")
    scan = write_scan(tmp_path / "scan.sarif", "demo", {"D1": 20, "D2": 0})
    assert [finding.cwes for finding in parse_file(scan).items] == cwes


def test_an_override_that_is_no_cwe_is_refused(run, monkeypatch, tmp_path):
    monkeypatch.setenv("BENCHLIB_WORKSPACE", str(tmp_path))
    (tmp_path / "definitions/rules").mkdir(parents=True)
    (tmp_path / "definitions/rules/demo.yaml").write_text("override_cwes:\n  D1: [sqli]\n")
    scan = write_scan(tmp_path / "scan.sarif", "demo", {"D1": 20})
    assert run("parse", scan).refused("override_cwes", "'D1' is not a CWE")
