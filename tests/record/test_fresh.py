"""`record --fresh`, and what `record` says when it makes no call."""

import json
import re
from pathlib import Path

from benchlib.readers import load_runs


def fresh(bench, *arguments):
    result = bench.record("--fresh", *arguments).json
    return Path(result["path"]), result["calls"]


def backdate(path, date="2020-01-01T00:00:00Z"):
    path.write_text(re.sub(r'"date":"[^"]*"', f'"date":"{date}"', path.read_text()))


def test_twice_on_one_day_gives_two_dated_runs_of_one_series(bench):
    (first, calls), (second, again) = fresh(bench), fresh(bench, "--tool-version", "2")
    assert (calls, again) == (4, 4)
    assert re.fullmatch(r"mine-\d{4}-\d\d-\d\d", first.stem)
    assert first != second
    assert [run.series for run in load_runs(first.parent)] == ["mine", "mine"]
    assert load_runs(fresh(bench, "--name", "nightly")[0])[0].series == "nightly"


def test_a_capped_run_is_resumed_unless_it_is_of_another_night(bench):
    path, _ = fresh(bench, "--max-calls", 1)
    assert fresh(bench, "--max-calls", 1) == (path, 1)
    backdate(path)
    other, calls = fresh(bench)
    assert (other != path, calls) == (True, 4)


def test_a_run_that_ended_with_failures_is_left_as_it_is(bench):
    bench.set("say", "no idea")
    path, _ = fresh(bench)
    before = path.read_bytes()
    bench.set("say", None)
    assert fresh(bench)[0] != path
    backdate(path)
    assert bench.record().json["path"] != str(path)
    assert path.read_bytes().count(b"\n") == before.count(b"\n")


def test_a_record_with_no_call_gives_the_age_beside_the_score(bench):
    assert "No call" not in bench.record().err
    backdate(bench.path)
    result = bench.run("record", "mine", *bench.options[:-1])
    assert re.search(r"No call was made.* [\d,]+ days ago \(2020-01-01.*--fresh", result.out)


def answer_as(bench, model):
    message = {"role": "assistant", "content": '{"findings": []}'}
    bench.set("say", json.dumps({"model": model, "choices": [{"message": message}]}))


def test_a_new_model_is_noticed_between_runs_and_within_one(bench):
    answer_as(bench, "m-1")
    first, _ = fresh(bench)
    assert "model" not in bench.record("--fresh", "--max-calls", 2).err
    answer_as(bench, "m-2")
    result = bench.record("--fresh")
    assert (result.code, result.json["statuses"]) == (1, {"ok": 2, "not_attempted": 2})
    assert "m-2 answered, in a run of m-1" in result.err
    Path(result.json["path"]).unlink()
    result = bench.record("--fresh")
    assert f"the model changed since {first.stem}" in result.err
    mixed = Path(result.json["path"])  # as an earlier release would have stored it
    mixed.write_text(mixed.read_text().replace("m-2", "m-1", 2))
    options = ("--suite", bench.suite)
    compared = bench.run("compare", first, mixed, *options)
    watched = bench.run("watch", first.parent, *options)
    for each in (compared, watched):
        assert "changed during the run; answers came from m-1 (2), then m-2 (2)" in each.err
    assert "model m-1 to m-1, m-2" in watched.out


def test_a_sample_that_took_the_place_of_a_trial_is_finished(bench):
    path, _ = fresh(bench, "--max-calls", 0)
    assert fresh(bench, "--sample", 1) == (path, 2)
    other, calls = fresh(bench, "--sample", 1)
    assert (other != path, calls) == (True, 2)
