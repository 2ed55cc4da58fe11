"""A gate passes only on evidence."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest

import benchlib as bl
from benchlib.suites import sources
from tests.builders import ROOT, result, write_sarif

FOUND = json.dumps({"findings": [{"title": "SQL", "cwe": 89, "line": 1}]})
NOTHING = json.dumps({"findings": []})
ANSWERS = {"x": FOUND, ".": NOTHING, "!": ""}


class Pairs:
    """A CSV suite of flawed files v0, v1... and fixed files s0, s1..., and recordings of it."""

    def __init__(self, run, pairs, languages=("py",)):
        self.run, self.pairs = run, pairs
        rows = ["file,vulnerable,cwe,line,pair,notes"]
        for side in "vs":
            for n in range(pairs):
                name = f"{side}{n}.{languages[n % len(languages)]}"
                Path(name).write_text(f"query({n})  # {side}\n")
                rows.append(f"{name},{side == 'v'},89,1,p{n},a note")
        Path("labels.csv").write_text("\n".join(rows))
        self.suite = bl.load_suite("labels.csv")

    def record(self, name, *repeats, retries=""):
        """A letter for each case, flaws first: x reports, . does not, ! fails, ? was planned and
        never called, and - was not planned."""
        about = {"identity": name, "tool": "agent", "kind": "agent", "date": "2026-01-01"}
        flags = {"schema_version": 1, "blind": True, "imported": False}
        digests = {
            case.id: sources.source_digest(sources.read(self.suite.root, case))
            for case, letter in zip(self.suite.cases, repeats[0], strict=True)
            if letter != "-"
        }
        lines = [{"type": "benchlib-run"} | about | flags]
        lines.append({"type": "plan", "cases": digests, "repeats": len(repeats)})
        for repeat, letters in [*enumerate(repeats, 1), (1, retries)]:
            for case, letter in zip(self.suite.cases, letters, strict=False):
                if letter in ANSWERS:
                    staged = {
                        "source_digest": digests[case.id],
                        "name": "source.py",
                        "file": case.id,
                    }
                    call = {"type": "attempt", "cases": {case.id: staged}, "repeat": repeat}
                    lines.append(call | {"date": "", "status": "ok", "raw": ANSWERS[letter]})
        path = Path("runs", f"{name}.jsonl")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))

    def compare(self, *arguments):
        return self.run("compare", *arguments, "--suite", "labels.csv", "--runs", "runs")

    def floors(self, text, *arguments):
        Path("floors.yaml").write_text(text)
        return self.run("score", *arguments, "--suite", "labels.csv", "--floors", "floors.yaml")

    def right(self):
        return "x" * self.pairs + "." * self.pairs


@pytest.fixture
def ten(run):
    pairs = Pairs(run, 10)
    pairs.record("good", pairs.right())
    return pairs


def test_stale_cases_fail_both_gates_by_name(ten):
    ten.record("poor", "x" + "." * 19)
    assert ten.compare("good", "poor", "--json").json["verdict"] == "regressed"
    for n in range(1, 10):
        with open(f"v{n}.py", "a") as file:
            file.write("\n")
    floors, change = ten.floors("recall: 0.9", "runs/poor.jsonl"), ten.compare("good", "poor")
    assert (floors.code, change.code) == (1, 1)
    assert "incomplete: it holds 11 of the 20 cases" in floors.err
    assert "v1.py" in floors.err
    assert change.out.startswith("not measured")
    assert "- good holds 11 of the 20 cases" in change.out
    assert "9 stale (v1.py, v2.py" in change.out
    assert ten.floors("recall: 0.9\ncoverage: 0", "runs/poor.jsonl").code == 0
    assert ten.floors("recall: 0.9", "runs/poor.jsonl", "--min-coverage", 0.55).code == 0
    assert "does not rule out" in ten.compare("good", "poor", "--min-coverage", 0).out


def test_a_run_on_a_handful_of_cases_passes_no_gate_and_has_no_rank(ten):
    ten.record("parrot", "x" * 10 + "-" * 10)
    change = ten.compare("good", "parrot", "--json")
    assert (change.code, change.json["gate"], change.json["regressed"]) == (1, "incomplete", False)
    assert (change.json["verdict"], change.json["coverage"]["parrot"]) == ("inconclusive", [10, 20])
    assert ten.floors("f1: 0.98", "runs/parrot.jsonl").code == 1
    assert ten.floors("f1: 0.98", "runs/parrot.jsonl", "--positive-only").code == 0
    assert ten.run("score", "runs", "--suite", "labels.csv").code == 0
    assert ten.run("score", "runs", "--suite", "labels.csv", "--min-coverage", 0.9).code == 1


def test_an_incomplete_run_takes_no_rank_from_a_whole_one(ten):
    from benchlib.stats.ranks import leaderboard

    ten.record("good", "x" * 9 + "." * 11)
    ten.record("one", "x" + "-" * 19)
    board = leaderboard(bl.score(ten.suite, bl.load_runs("runs")))
    assert board[["run", "incomplete", "tied_with"]].values.tolist() == [
        ["good", False, []],
        ["one", True, []],
    ]
    assert (board["rank"][0], pd.isna(board["rank"][1])) == (1, True)


@pytest.mark.parametrize(("missing", "code"), [(2, 0), (3, 1)])
def test_a_tenth_may_be_missing(ten, missing, code):
    ten.record("new", "?" * missing + ten.right()[missing:])
    change = ten.compare("good", "new", "--json")
    assert (change.code, change.json["difference"], change.json["regressed"]) == (code, 0, False)
    assert ten.floors("precision: 1", "runs/new.jsonl").code == code


@pytest.mark.parametrize(
    ("letters", "shown", "in_json"),
    [("xxx???????", "30%", 0.3), ("xxx??-----", "30%", 0.3), ("??????????", "0%", 0)],
)
def test_cases_never_attempted_are_not_shown_as_covered(ten, letters, shown, in_json):
    ten.record("capped", letters * 2)
    command = "score", "runs/capped.jsonl", "--suite", "labels.csv"
    head, row, *_ = ten.run(*command).out.splitlines()
    assert row[head.index("coverage") :].split()[0] == shown
    assert ten.run(*command, "--json").json[0]["coverage"] == in_json


def test_a_cap_is_never_a_regression(ten):
    ten.record("capped", ("xxx" + "?" * 7) + ("..." + "?" * 7))
    ten.record("once", ten.right(), "?" * 20)
    for names in (("good", "capped"), ("capped", "good")):
        change = ten.compare(*names)
        assert (change.code, change.out.partition(":")[0]) == (1, "not measured")
        assert "14 never attempted" in change.out
        assert "regress" not in change.out
    assert ten.compare("good", "once").code == 0
    assert ten.compare("good", "capped", "--min-coverage", 0, "--json").json["regressed"]


def test_a_run_that_is_wholly_stale_is_incomplete(ten):
    for case in ten.suite.cases:
        Path(case.path).write_text("changed\n")
    ten.record("new", ten.right())
    change = ten.compare("good", "new", "--json")
    assert (change.code, change.json["gate"], change.json["cases"]) == (1, "incomplete", 0)
    assert "20 stale" in ten.compare("new", "good").out


def test_a_tool_for_one_language_passes_and_the_others_are_named(run):
    pairs = Pairs(run, 10, ("py", "go"))
    pairs.record("all", pairs.right())
    pairs.record("python", "x-" * 5 + ".-" * 5)
    change, floors = pairs.compare("all", "python"), pairs.floors("f1: 1", "runs/python.jsonl")
    assert (change.code, floors.code) == (0, 0)
    assert "Languages left out: go." in change.out
    assert "Languages left out for python: go" in floors.out


def test_renaming_every_case_of_a_language_does_not_leave_it_out(run):
    pairs = Pairs(run, 10, ("py", "go"))
    pairs.record("old", pairs.right())
    for file in list(Path().glob("*.go")):
        file.rename(f"{file.stem}_new.go")
    Path("labels.csv").write_text(Path("labels.csv").read_text().replace(".go", "_new.go"))
    done = pairs.floors("f1: 1", "runs")
    assert (done.code, "it holds 10 of the 20 cases" in done.err) == (1, True)


def test_a_link_to_a_run_that_is_gone_passes_no_gate(ten):
    Path("runs/latest.sarif").symlink_to("gone.sarif")
    assert ten.floors("f1: 1", "runs").refused("latest.sarif", "gone")


def test_a_baseline_that_answered_nothing_is_pointed_out(ten):
    ten.record("dead", "!" * 20)
    assert "Only 0% of the baseline's attempts" in ten.compare("dead", "good").out


def test_agreement_on_a_few_cases_is_not_equivalence(ten):
    ten.record("same", ten.right())
    change = ten.compare("good", "same", "--json")
    assert (change.code, change.json["verdict"]) == (0, "inconclusive")
    assert "more cases would settle" in ten.compare("good", "same").out
    assert ten.compare("good", "same", "--fail-on", "slice,inconclusive").code == 1
    assert ten.compare("good", "same", "--fail-on", "slices").refused("did you mean 'slice'")
    # The advice holds: that many more cases do settle it, and half as many do not.
    for share, verdict in ((1, "equivalent"), (0.5, "inconclusive")):
        more = Pairs(ten.run, 10 + round(change.json["more_cases"] * share / 2))
        more.record("good", more.right())
        more.record("same", more.right())
        assert more.compare("good", "same", "--json").json["verdict"] == verdict


def test_a_real_drop_inside_the_margin_is_said_to_be_real(run):
    pairs = Pairs(run, 1400)
    pairs.record("old", pairs.right())
    pairs.record("new", "." * 24 + pairs.right()[24:])
    change = pairs.compare("old", "new")
    assert (change.code, change.out.splitlines()[0]) == (
        0,
        "passed: new against old; F1 equivalent.",
    )
    assert "The drop is real, but inside the margin of 0.02." in change.out


def test_names_never_mean_another_run(ten):
    ten.record("agent-main", ten.right())
    ten.record("v10", ten.right())
    assert ten.compare("agent-main", "agent").refused("unknown run 'agent'")
    assert ten.compare("good", "agent").refused("unknown run 'agent'")
    assert ten.compare("good", "v1").refused("unknown run 'v1'")
    assert ten.compare("agent-main", "main").refused("both mean")
    assert ten.compare("good", "runs/good.jsonl").refused("both mean")
    assert "taking agent-main" in ten.compare("good", "main").err
    with pytest.raises(bl.InputError, match="unknown run 'agent'"):
        bl.compare(bl.score(ten.suite, bl.load_runs("runs")), "agent-main", "agent")


@pytest.mark.parametrize("name", ["scan", "sacn"])
def test_compare_ignores_no_floor(ten, name):
    for folder in ("old", "new"):
        ten.record(f"{folder}/scan", "x" + "." * 19)
    paths = ("runs/old/scan.jsonl", "runs/new/scan.jsonl")
    scored = ten.floors(f"runs: {{{name}: {{recall: 0.9}}}}", *paths)
    change = ten.compare(*paths, "--floors", "floors.yaml", "--markdown", "summary.md")
    assert (scored.code, change.code) == (1, 1)
    assert f"{name}: has floors but was not scored" in change.err
    assert Path("summary.md").read_text().startswith("## benchlib: not measured")


def test_no_repeated_option_is_dropped_in_silence(ten):
    Path("strict.yaml").write_text("recall: 1")
    assert ten.floors("recall: 0", "runs", "--floors=strict.yaml").refused("--floors", "one file")
    twice = ten.floors("recall: 0", "runs", "--mode", "file", "--mode", "rule")
    assert (twice.code, "--mode is given more than once" in twice.err) == (0, True)
    assert "more than once" not in ten.floors("f1: 0", "runs", *("--class", "sqli") * 2).err


def test_compare_takes_its_own_floors_from_those_of_a_folder(ten):
    ten.record("same", ten.right())
    ten.record("other", "." * 20)
    for text, code in (("same: {f1: 1}, other: {f1: 1}", 0), ("other: {f1: 1}", 1)):
        Path("floors.yaml").write_text(f"runs: {{{text}}}")
        assert ten.compare("good", "same", "--floors", "floors.yaml").code == code


def test_compare_gives_its_groups_in_json_too(ten):
    ten.record("same", ten.right())
    rows = ten.compare("good", "same", "--by", "language", "--json").json["by"]
    assert [row["group"] for row in rows] == [None, "python"] * 2


def test_an_undefined_metric_passes_no_gate(ten):
    ten.record("silent", "." * 20)
    ten.record("noisy", "x" * 20)
    assert ten.compare("good", "silent", "--metric", "precision").code == 1
    assert ten.compare("good", "noisy", "--negative-only").code == 1


@pytest.mark.parametrize(("lost", "strict_only"), [(12, False), (7, True)])
def test_a_slice_fails_the_gate(run, lost, strict_only):
    pairs = Pairs(run, 24, ("py", "go"))
    pairs.record("old", "x." * 12 + "." * 24)
    pairs.record("new", ".x" * lost + "x." * (12 - lost) + "." * 24)
    assert pairs.compare("old", "new").code == (not strict_only)
    strict = pairs.compare("old", "new", "--fail-on", "slice", "--json")
    assert (strict.code, strict.json["gate"]) == (1, "slice regressed")


@pytest.mark.parametrize("metric", ["f1", "recall"])
@pytest.mark.parametrize("replaced", [12, 40])
def test_failing_in_place_of_a_wrong_answer_gains_nothing(run, replaced, metric):
    pairs = Pairs(run, 100)
    pairs.record("old", pairs.right(), "." * 40 + pairs.right()[40:])
    pairs.record("new", pairs.right(), "!" * replaced + "." * (40 - replaced) + pairs.right()[40:])
    change = pairs.compare("old", "new", "--metric", metric, "--json").json
    assert (change["verdict"], change["held_back"]) == ("inconclusive", True)
    assert change["from_detection"] == 0
    assert change["from_failures"] == pytest.approx(change["difference"])
    assert change["difference"] > 0.02


def test_failing_on_safe_cases_meets_no_floor(ten):
    ten.record("shy", "x" * 10 + "!" * 10)
    done = ten.floors("precision: 0.9", "runs/shy.jsonl")
    assert (done.code, "precision could be 0.5000" in done.err) == (1, True)
    assert ten.floors("precision: 0.5\nrecall: 1", "runs/shy.jsonl").code == 0


def test_a_retry_does_not_erase_the_first_failure(ten):
    ten.record("flaky", "!" * 10 + "." * 10, retries="x" * 10)
    shown = ten.floors("completion: 1", "runs/flaky.jsonl")
    assert (shown.code, "50% at the first try" in shown.out) == (0, True)
    assert ten.floors("first_try: 0.9", "runs/flaky.jsonl").code == 1
    change = ten.compare("good", "flaky")
    assert change.code == 1
    assert "- Completion at the first try went from 100% to 50%" in change.out


def test_a_signature_holds_the_rules_and_not_only_their_name(ten):
    signatures = set()
    for folder, match in (("a", "cwe"), ("b", "any")):
        os.mkdir(folder)
        Path(folder, "default.yaml").write_text(f"match: [{match}]")
        verdicts = bl.score(ten.suite, bl.load_runs("runs"), profile=f"{folder}/default.yaml")
        signatures.add(verdicts["signature"][0])
    assert len(signatures) == 2


@pytest.mark.parametrize("name", ["good", "strict"])
def test_scorings_under_two_thresholds_are_not_compared(name):
    suite = bl.load_suite(ROOT / "corpus", language="python")
    runs = bl.load_runs(ROOT / "fixtures/runs/claude-review.jsonl")
    plain, strict = bl.score(suite, runs), bl.score(suite, runs, min_confidence="high")
    both = pd.concat([plain.assign(run="good"), strict.assign(run=name)])
    with pytest.raises(bl.InputError, match="different rules"):
        bl.compare(both, "good", name)


def test_a_note_is_in_no_digest(ten):
    runs = bl.load_runs("runs")
    before = bl.score(ten.suite, runs)
    Path("labels.csv").write_text(Path("labels.csv").read_text().replace("a note", "another"))
    after = bl.score(bl.load_suite("labels.csv"), runs).assign(run="after")
    assert before["signature"][0] == after["signature"][0]
    assert bl.compare(pd.concat([before, after]), "good", "after").left_out == {}


@pytest.mark.parametrize(
    ("flagged", "accuracy"),
    [
        ({"v.py": [10], "s.py": [10]}, 0),
        ({"v.py": [10]}, 0),
        ({"v.py": [10, 20, 30], "s.py": [50]}, 0),
        ({"v.py": [10, 20, 30]}, 1),
        ({"v.py": [10, 10, 20, 30, 50]}, 1),
    ],
)
def test_a_pair_is_right_only_if_all_of_its_labels_are(run, flagged, accuracy):
    rows = [f"{side}.py,{side == 'v'},89,{line},p" for side in "vs" for line in (10, 20, 30)]
    Path("labels.csv").write_text("\n".join(["file,vulnerable,cwe,line,pair", *rows]))
    results = [result(path, line) for path, lines in flagged.items() for line in lines]
    scan = write_sarif(Path("scan.sarif"), results)
    (row,) = run("score", scan, "--suite", "labels.csv", "--mode", "location", "--json").json
    assert row["pair_accuracy"] == accuracy


def test_links_beside_runs_of_one_name(run):
    for folder in ("old", "new"):
        write_sarif(Path(folder, "scan.sarif"), [result("a.py")])
        Path(folder, "latest.sarif").symlink_to("scan.sarif")
    names = {each.name for each in bl.load_runs(["old", "new"])}
    assert names == {f"{x}/{name}.sarif" for x in ("old", "new") for name in ("scan", "latest")}
