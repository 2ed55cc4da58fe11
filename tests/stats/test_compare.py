from math import isnan

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from markupsafe import Markup
from msgspec.structs import replace

import benchlib as bl
from benchlib.errors import InputError
from benchlib.model import Attempt, Finding, Parsed, Run
from benchlib.stats.summary import stability
from tests.builders import case


@pytest.fixture
def change(agent):
    """Compares two runs, each given as its repeats with spaces between them."""

    def compare(suite, old, new, profile=None, **options):
        runs = [agent(suite, "old", *old.split()), agent(suite, "new", *new.split())]
        return bl.compare(bl.score(suite, runs, profile=profile), "old", "new", **options)

    return compare


def told(result):
    return result.outcome.to_text()


def test_a_change_splits_into_failures_and_detection(suite_of, change):
    result = change(suite_of(20), "x" * 20, "!!!!!..." + "x" * 12, metric="Recall")
    assert (result.verdict, result.p_value) == ("regressed", pytest.approx(2 / 2**8))
    assert (result.from_failures, result.from_detection) == pytest.approx((-0.25, -0.15))
    assert result.completion[:2] == (1, 0.75)
    assert "-0.150 comes from detection and -0.250 from failed attempts" in told(result)


def test_a_file_that_a_scanner_could_not_read_is_a_failure_not_a_miss(suite_of):
    suite = suite_of(4)
    labels = tuple(replace(c.labels[0], id=c.id, path=f"{c.id}.py") for c in suite.cases)
    cases = (replace(suite.cases[0], id="app", path="app", labels=labels, project=True),)
    suite = replace(suite, cases=cases, all_cases=cases)
    found = tuple(Finding(path=f"app/v{n}.py", line=5, cwes=(89,)) for n in range(4))
    whole, damaged = Parsed("ok", found), Parsed("partial", found[:1], failed_paths=("app/v3.py",))
    old = Run("old", (Attempt("app", 1, whole),))
    new = Run("new", (Attempt("app", 1, damaged),))
    result = bl.compare(bl.score(suite, [old, new]), "old", "new", metric="recall")
    assert (result.from_failures, result.from_detection) == pytest.approx((-0.25, -0.5))
    other = Parsed("partial", (*found[:2], found[3]), failed_paths=("app/v2.py",))
    mixed = Run("mixed", (Attempt("app", 1, other), Attempt("app", 2, damaged)), repeats=2)
    assert stability(bl.score(suite, mixed))["flip_rate"][0] == 1 / 2  # v1, of v0 and v1


def test_completion_regresses_though_the_score_holds(suite_of, change):
    result = change(suite_of(8), "xxxxxxxx xxxxxxxx", "xxxxxxxx !!!!!!!!")
    assert (result.verdict, result.completion_verdict) == ("inconclusive", "regressed")
    assert "Only 50% of the attempts ended well" in result._repr_html_()
    assert result.to_markdown().startswith("## benchlib: failed\n")


def test_a_dead_tool_regresses_on_however_few_cases(suite_of, change):
    result = change(suite_of(2), "xx", "!!")
    assert (result.verdict, result.regressed) == ("inconclusive", True)
    assert "No attempt ended well" in told(result)


def test_runs_that_mostly_failed_are_not_equivalent(suite_of, change):
    result = change(suite_of(10), "xx!!!!!!!!", "xx!!!!!!!!")
    assert (result.verdict, result.answer) == ("inconclusive", "not measured")
    assert "Only 20% of the attempts ended well" in told(result)


def test_repeats_are_averaged_and_add_no_units(suite_of, change):
    result = change(suite_of(6), "xxxxxx", "xxxxxx ...... xxxxxx", metric="recall")
    # Each case has one miss in four attempts, which lands on the candidate three times in four.
    assert (result.difference, result.p_value) == pytest.approx((-1 / 3, 2 * 0.75**6))
    assert (result.units, result.completion_verdict) == (6, "inconclusive")


def test_a_pair_is_one_unit(suite_of, agent):
    verdicts = bl.score(
        suite := suite_of(8), [agent(suite, "a", "x" * 8), agent(suite, "b", "." * 8)]
    )
    verdicts["unit"] = [int(name[1]) // 2 for name in verdicts["case"]]
    result = bl.compare(verdicts, "a", "b")
    assert (result.cases, result.units, result.p_value) == (8, 4, pytest.approx(2 / 2**4))


def test_an_undefined_metric_is_said_to_be_so(suite_of, change):
    result = change(suite_of(10), "x" * 10, "." * 10, metric="precision")
    assert result.verdict == "inconclusive"
    assert all(map(isnan, (result.difference, *result.interval, result.p_value, result.detectable)))
    assert not result.passed


def test_the_mean_over_classes_and_the_slices(suite_of, change):
    xss = [
        case(f"x{n}", vuln_class="xss", cwe="CWE-79", expected_rule_ids=["CWE-79"])
        for n in range(8)
    ]
    suite = suite_of(24, cases=xss)
    answers = ("x" * 32, "." * 8 + "x" * 24)
    assert change(suite, *answers, metric="recall").scores == (1, 0.75)
    result = change(suite, *answers, "owasp", metric="recall")
    assert (result.scores, result.from_detection, result.verdict) == ((1, 0.5), -0.5, "regressed")
    assert result.slices[["group", "difference", "p_holm", "verdict"]].values.tolist() == [
        ["xss", -1, pytest.approx(2 * 2 / 2**8), "regressed"],
        ["sqli", 0, 1, "inconclusive"],
    ]


def test_what_is_left_out_and_what_differs(suite_of, agent):
    suite = suite_of(5)
    old, new = agent(suite, "old", "xxxx", model="m1"), agent(suite, "new", "....x", model="m2")
    scope = {name: entry for name, entry in new.scope.items() if name != "v0"}
    new = replace(new, scope=scope | {"v1": ("edited", 1)})
    relabelled = suite_of(cases=[case(f"v{n}", n != 2) for n in range(5)])
    result = bl.compare(pd.concat([bl.score(suite, old), bl.score(relabelled, new)]), "old", "new")
    assert result.left_out == {
        "v0": "only in the baseline",
        "v1": "source changed",
        "v2": "label changed",
        "v4": "only in the candidate",
    }
    assert (result.cases, list(result.flips["case"])) == (1, ["v3"])
    assert result.changed == {"model": ("m1", "m2")}
    assert "Left out (label changed): v2." in told(result)


def test_flips_come_worst_first_with_both_answers(suite_of, change):
    flips = change(suite_of(3, 1), "x.x. x.x.", "xxxx .xxx").flips
    assert flips[["case", "baseline", "candidate"]].values.tolist() == [
        ["s0", 1, 0],
        ["v0", 1, 0.5],
        ["v1", 0, 1],
    ]
    said = ["baseline_reason", "candidate_reason", "candidate_finding"]
    assert flips.loc[0, said].tolist() == ["clean", "false alarm", "Injection"]


def test_stability_counts_completed_repeats(suite_of, agent):
    suite = suite_of(5, 1)
    runs = [agent(suite, "twice", "xx.x!.", "x..!!x"), agent(suite, "once", "xx....")]
    twice, once = stability(bl.score(suite, runs)).to_dict("records")
    names = ("repeats", "flip_rate", "found_in_all", "found_in_any", "seconds_per_tp")
    assert [twice[name] for name in names] == [2, 2 / 4, 2 / 5, 3 / 5, 24 / 4]
    assert all(map(isnan, (once["flip_rate"], once["cost_per_tp"])))


def test_comparisons_that_mean_nothing_never_pass(suite_of, agent, change):
    suite = suite_of(2)
    assert not change(suite, "!!", "!!").passed
    a, b = agent(suite, "a", "x"), agent(suite, "b", "xx")
    with pytest.raises(InputError, match="different rules"):
        bl.compare(pd.concat([bl.score(suite, a, "file"), bl.score(suite, b, "rule")]), "a", "b")
    apart = bl.score(suite, [a, replace(b, scope={"v1": ("digest", 1)})])
    assert bl.compare(apart, "a", "b").gate == "incomplete"
    assert "share only 0 unchanged units" in told(bl.compare(apart, "a", "b", min_coverage=0))


@pytest.mark.parametrize(
    "title",
    [
        "<img src=x onerror=alert(1)> </table> &lt;",
        "[a](b) ![c](d) `e` *f* _g_ ~~h~~ i|j \\| __k__ a_b",
        "@team #12 https://example.com www.example.com",
    ],
)
def test_markdown_keeps_tool_text_as_text(suite_of, agent, title):
    suite = suite_of(1)
    runs = [agent(suite, "old_1", "x", title=title), agent(suite, "new", ".", model=f"\n# {title}")]
    text = bl.compare(bl.score(suite, runs), "old_1", "new").to_markdown()
    page = MarkdownIt().enable(["table", "strikethrough"]).render(text)
    assert Markup(page).striptags().replace("\u200b", "").count(title) == 2
    assert (page.count("<td>"), page.count("<h")) == (4, 1)
    assert not any(x in page for x in ("<img", "<a", "@team", "#12", "://", "www.example"))
    assert "old_1" in text


def test_relabelled_cases_are_named_in_the_same_order_every_time(suite_of, agent):
    suite, relabelled = suite_of(9), suite_of(cases=[case(f"v{n}", n == 8) for n in range(9)])
    old, new = agent(suite, "old", "x" * 9), agent(suite, "new", "x" * 9)
    result = bl.compare(pd.concat([bl.score(suite, old), bl.score(relabelled, new)]), "old", "new")
    assert "8 label changed (v0, v1, v2, v3, v4, v5, v6, v7)" in told(result)
