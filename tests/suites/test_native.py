import pytest

from benchlib import InputError, load_suite
from benchlib.errors import InputWarning
from benchlib.suites import sources
from tests.builders import case, write_suite


@pytest.mark.parametrize(
    "fields",
    [
        {"is_vulnerable": "Yes"},
        *({"cwe": cwe} for cwe in (89, 89.0, "cwe-089", ["CWE-89"], "N/A", "", None)),
        {"file": ".\\python\\a.py"},
        {"language": "Python"},
        {"language": None, "vuln_class": None, "tags": None, "notes": None},
        {"expected_rule_ids": "cwe-89"},
        *({"expected_sink_lines": lines} for lines in (5, "5", [5], ["5-5"])),
        {"a_key_of_a_later_release": {"x": 1}},
    ],
)
def test_loose_spellings_give_the_same_suite(tmp_path, fields):
    clean = load_suite(write_suite(tmp_path, [case("a")]))
    assert load_suite(write_suite(tmp_path, [case("a") | fields])) == clean


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"is_vulnerable": None}, "is_vulnerable"),
        ({"is_vulnerable": "maybe"}, "not a yes or a no"),
        ({"Is_Vulnerable": False}, "given twice"),
        ({"cwe": "sqli"}, "not a CWE"),
        ({"expected_sink_lines": [[6, 5]]}, "not a line"),
        *(({key: "../x.py"}, "outside its root") for key in ("file", "sink_file", "source_file")),
        ({"other_sink_lines": {"/etc/x": 1}}, "outside its root"),
    ],
)
def test_a_bad_entry_is_named(tmp_path, fields, words):
    with pytest.raises(InputError, match=rf"ground_truth\.json.*{words}"):
        load_suite(write_suite(tmp_path, [case("a") | fields]))


def test_repeated_ids_are_kept_and_disabled_cases_are_not(tmp_path):
    write_suite(tmp_path, [case("a"), case("a", file="b.py"), case("c", disabled=True)])
    with pytest.warns(InputWarning, match="repeated"):
        assert [each.id for each in load_suite(tmp_path).cases] == ["a", "a#2"]


def test_a_misspelt_key_is_pointed_out(tmp_path):
    with pytest.warns(InputWarning, match="did you mean 'forbidden_rule_ids'"):
        load_suite(write_suite(tmp_path, [case("a", forbiden_rule_ids=["x"])]))


def test_the_digest_follows_the_labels_and_not_their_order(tmp_path):
    versions = ([case("a"), case("b")], [case("b"), case("a")], [case("a"), case("b", False)])
    first, second, third = (load_suite(write_suite(tmp_path, each)).digest for each in versions)
    assert first == second != third


def test_links_cannot_lead_out_of_the_suite(tmp_path):
    (tmp_path / "private.py").write_text("x")
    cases = [case("a", file="a.py"), case("b", file="app")]
    root = write_suite(tmp_path / "suite", cases, {"app/main.py": "y", "app/README.md": "answers"})
    for link in ("a.py", "app/link.py"):
        (root / link).symlink_to(tmp_path / "private.py")
    file, folder = load_suite(root).cases
    assert sources.read(root, folder) == {"main.py": b"y"}
    with pytest.raises(InputError, match="leads outside"):
        sources.read(root, file)


def test_the_top_ground_truth_outranks_a_file_in_a_case_folder(tmp_path):
    write_suite(tmp_path, [case("a", file="app/")], {"app/ground_truth.yaml": "flaws: 3"})
    assert [each.id for each in load_suite(tmp_path).cases] == ["a"]
