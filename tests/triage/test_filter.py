"""`benchlib filter`: a judge as a second stage."""

import pytest

import benchlib as bl
from tests.builders import ROOT, case, result, write_sarif, write_suite

# Each case's code is the answer that the judge gives about it.
ANSWERS = {"kept": "real", "lost": "false", "alarm": "false", "doubt": "unsure", "mute": "hm"}
JUDGE = """
def check(task):
    assert "hint" not in task.prompt and "demoscan" not in task.prompt
    print("thinking")
    task.report(cost=0.5)
    (code,) = task.files.values()
    return {"decision": code.split()[0], "reason": "because"}

def agree(task):
    return "real"

def flaky(task):
    if "mute" in task.prompt:
        raise RuntimeError("no model")
    return check(task)

def reads(task):
    return "real" if "real = 'kept'" in task.prompt else "false"

def crash(task):
    raise RuntimeError("no model")
"""


@pytest.fixture
def sift(run, tmp_path):
    cases = [case(name, name in ("kept", "lost")) for name in ANSWERS]
    sources = {f"python/{x}.py": f"{said} = '{x}'  # a hint\n" for x, said in ANSWERS.items()}
    write_suite(tmp_path / "suite", cases, sources)
    write_sarif(tmp_path / "scan.sarif", [result(path, 1, text="demoscan") for path in sources])
    (tmp_path / "sifting.py").write_text(JUDGE)
    options = ("--suite", "suite", "--out", "out")
    return lambda name, *more: run("filter", f"sifting:{name}", "scan.sarif", *options, *more)


def test_only_false_drops_a_finding(sift, run, tmp_path):
    told = sift("check", "--json").json
    assert told["answers"] == {"real": 1, "false": 2, "unsure": 1, "failed": 1}
    effect = ("flaws_lost", "false_alarms_removed", "findings_before", "findings_left", "price")
    assert [told[name] for name in effect] == [1, 1, 5, 3, 2.5]
    (row,) = run("score", "out", "--suite", "suite", "--json").json
    assert [row[name] for name in ("tp", "fp", "fn", "tn", "cost")] == [1, 2, 1, 1, 2.5]
    assert row["partial"]
    assert not list(tmp_path.rglob("*.decisions.jsonl"))
    assert run("validate", "out", "--suite", "suite", "--strict").code == 0


def test_it_pays_only_for_what_is_missing(sift, tmp_path):
    assert sift("check", "--dry-run", "--json").json["needed"] == 5
    assert not (tmp_path / "out").exists()
    capped = sift("check", "--max-calls", 2, "--json").json
    assert (capped["calls"], capped["answers"]["not asked"]) == (2, 3)
    assert sift("check", "--json").json["calls"] == 3
    assert sift("check", "--json").json["calls"] == 1  # the one that gave no decision


def test_it_says_if_nothing_was_dropped_or_most_calls_failed(sift):
    idle, broken = sift("agree"), sift("crash")
    assert idle.code == 0
    assert "dropped nothing" in idle.out
    assert broken.code == 1
    assert "mostly failed" in broken.out
    assert "5 of 5" in broken.out


def test_a_filter_of_unknown_price_is_not_free(run, tmp_path):
    (tmp_path / "unpriced.py").write_text(JUDGE)
    told = run("filter", "unpriced:agree", "fixtures/runs/bandit-1.9.4.jsonl", "--json").json
    assert {x.usage.cost for x in bl.load_runs(told["path"])[0].attempts} == {None}


def test_a_failed_call_does_not_make_the_run_cheaper(sift, tmp_path):
    for name, costs in (("flaky", {0.5}), ("crash", {None})):
        (sifted,) = bl.load_runs(tmp_path / sift(name, "--json").json["path"])
        assert {x.usage.cost for x in sifted.attempts} == costs


def test_a_line_past_the_end_is_judged_with_the_code(sift, tmp_path):
    write_sarif(tmp_path / "scan.sarif", [result("python/kept.py", 900)])
    assert sift("reads", "--json").json["answers"] == {"real": 1}


def test_fewer_cases_do_not_replace_more(sift):
    assert sift("agree", "--case", "kept").code == 0
    assert sift("agree").code == 0
    assert sift("agree", "--case", "kept").refused("--name")


def test_another_run_is_never_replaced(sift, tmp_path):
    sift("agree", "--name", "mine")
    assert sift("check", "--name", "mine").refused("--name")
    write_sarif(tmp_path / "out/theirs.json", [])
    assert sift("check", "--name", "theirs").refused("--name")


@pytest.mark.parametrize(("old", "new"), [('version":1', 'version":2'), ("attempts", "tries")])
def test_a_file_that_cannot_be_read_is_refused(sift, run, tmp_path, old, new):
    path = tmp_path / sift("agree", "--json").json["path"]
    path.write_text(path.read_text().replace(old, new))
    assert run("score", path, "--suite", "suite").refused(path.name)


def test_the_bundled_example_of_version_1():
    (sifted,) = bl.load_runs(ROOT / "fixtures/filtered")
    table = bl.summarize(bl.score("corpus", [sifted, "fixtures/runs/bandit-1.9.4.jsonl"]))
    assert sifted.imported
    assert table["cost"].isna().all()  # imported answers are not free
    assert table[["tp", "fp"]].to_numpy().tolist() == [[12, 1], [12, 6]]
