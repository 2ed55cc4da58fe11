import pytest

from tests.builders import case, result, write_sarif, write_suite


@pytest.fixture
def compare(run, tmp_path):
    """On 20 flaws and 10 safe cases: `all` finds every flaw, `half` ten and `none` none."""
    cases = [case(f"c{n}", n < 20) for n in range(30)]
    suite = write_suite(tmp_path / "suite", cases)
    for name, found in (("all", 20), ("half", 10), ("none", 0)):
        write_sarif(tmp_path / f"{name}.sarif", [result(x["file"]) for x in cases[:found]])

    def invoke(old, new, *options):
        return run("compare", f"{old}.sarif", f"{new}.sarif", "--suite", suite, *options)

    return invoke


def test_the_json_contract(compare):
    done = compare("all", "half", "--json")
    answer = done.json
    assert (done.code, answer["verdict"]) == (1, "regressed")
    assert (answer["difference"], answer["p_value"]) == pytest.approx((-1 / 3, 2 / 2**10))
    low, high = answer["interval"]
    assert -1 < low < -1 / 3 < high < 0 < answer["detectable"] < 1
    assert compare("all", "half", "--json").out == done.out


@pytest.mark.parametrize(
    ("arguments", "code", "verdict"),
    [
        (("all", "half"), 1, "regressed"),
        (("half", "all"), 0, "improved"),
        (("half", "half"), 0, "equivalent"),
        (("all", "half", "--margin", "0.9"), 1, "inconclusive"),
        (("all", "half", "--metric", "precision"), 1, "inconclusive"),
        (("all", "half", "--negative-only"), 1, "inconclusive"),
        (("all", "half", "--case", "c15"), 1, "regressed"),
    ],
)
def test_exit_codes(compare, arguments, code, verdict):
    done = compare(*arguments)
    first = done.out.splitlines()[0]
    assert (done.code, first.split()[-1]) == (code, f"{verdict}.")
    assert first.startswith("passed") == (code == 0)


def test_undefined_numbers_are_null(compare):
    answer = compare("all", "none", "--metric", "precision", "--json").json
    names = ("verdict", "difference", "interval", "p_value", "detectable")
    assert [answer[name] for name in names] == ["inconclusive", None, [None, None], None, None]


def test_a_fall_in_completion_alone_exits_1(compare, tmp_path):
    # It finds the same flaws but crashes, so its silence on the other cases clears none of them.
    found = [result(f"python/c{n}.py") for n in range(10)]
    write_sarif(tmp_path / "crash.sarif", found, invocations=[{"executionSuccessful": False}])
    done = compare("half", "crash", "--json")
    assert (done.code, done.json["difference"]) == (1, 0)
    assert (done.json["verdict"], done.json["completion_verdict"]) == ("inconclusive", "regressed")


def test_the_step_summary_is_appended_to(compare, tmp_path, monkeypatch):
    (summary := tmp_path / "summary.md").write_text("Earlier step\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    compare("all", "half")
    assert summary.read_text().startswith("Earlier step\n## benchlib: failed\n")
    assert "10 labels flipped" in summary.read_text()


@pytest.mark.parametrize(
    "option", [("--margin", "2"), ("--margin", "-0.1"), ("--margin", "nan"), ("--metric", "auc")]
)
def test_bad_options(compare, option):
    assert compare("all", "half", *option).refused(option[0][2:])
