"""Each scoring rule, and each cell of the profile table."""

from math import isnan
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from benchlib import InputError, load_suite, score, summarize
from benchlib.errors import InputWarning
from benchlib.model import MODES, Attempt, Case, Finding, Label, Parsed, Run, Suite
from benchlib.scoring.profiles import load_profile
from benchlib.stats.ranks import leaderboard
from tests.builders import case, write_suite

PROFILES = {name: load_profile(name) for name in ("default", "nyx", "owasp", "realvuln")}
FLAW = Label("flaw", True, "sqli", 89, rule_ids=("taint",), lines=((20, 22),))
SAFE = Label("safe", False, "sqli", 89)
CRASH = Parsed("timeout")


def at(line=20, *cwes, rule="r", path="a.py", **fields):
    return Finding("t", rule, path, line, cwes or (89,), **fields)


def ok(*findings):
    return Parsed("ok", findings)


def suite_of(*cases):
    return Suite("s", "native", Path("/suite"), cases, cases, "0")


def one(path, *labels):
    return Case(path, path, "python", labels, project=len(labels) > 1)


def judge(labels, *answers, mode="location", profile="default", **about):
    attempts = tuple(Attempt("a.py", n, parsed) for n, parsed in enumerate(answers, 1))
    run = Run("r", attempts, **about)
    return score(suite_of(one("a.py", *labels)), run, mode, profile=PROFILES[profile])


def scan(cases, parsed, **options):
    return score(suite_of(*cases), Run("r", (Attempt(None, 1, parsed),)), **options)


def counts(verdicts):
    return list(verdicts[["tp", "fp", "fn", "tn"]].sum())


def said(verdicts):
    return [
        f"{row.outcome} {row.reason}" for row in verdicts.fillna({"outcome": "None"}).itertuples()
    ]


@pytest.mark.parametrize(
    ("findings", "reasons"),
    [
        ([], ["missed"] * 4),
        ([at(security=False)], ["missed"] * 4),
        ([at(20, 79)], ["found", *["wrong class"] * 3]),
        ([at(40)], [*["found"] * 3, "wrong line"]),
        ([at(40), at(20, 79)], [*["found"] * 3, "wrong line"]),
        ([at(), at(), at(1, 79)], ["found"] * 4),
        ([at(), at(rule="x.banned")], ["found", *["forbidden rule"] * 3]),
    ],
)
def test_the_four_modes(findings, reasons):
    label = replace(FLAW, forbidden=("banned",))
    outcomes = {"found": "tp", "forbidden rule": "fp"}
    got = [said(judge([label], ok(*findings), mode=mode)) for mode in MODES]
    assert got == [[f"{outcomes.get(reason, 'fn')} {reason}"] for reason in reasons]


NO_CWE = Finding("t", "r", "a.py", 20)
XSS = replace(FLAW, cwe=79)


@pytest.mark.filterwarnings("ignore::benchlib.errors.InputWarning")
@pytest.mark.parametrize(
    ("profile", "label", "finding", "outcome"),
    [
        ("default", FLAW, replace(NO_CWE, rule_id="taint"), "tp"),
        ("default", FLAW, replace(NO_CWE, rule_id="taint (source 5:17)"), "tp"),
        ("default", FLAW, replace(NO_CWE, rule_id="tain"), "fn"),
        ("default", FLAW, at(20, 564), "tp"),  # a child
        ("default", FLAW, at(20, 943), "tp"),  # the parent
        ("default", FLAW, at(20, 74), "fn"),  # the grandparent
        ("default", FLAW, at(20, 90), "fn"),  # a sibling
        ("default", replace(FLAW, cwe=20), at(20, 707), "fn"),  # a pillar
        ("default", replace(FLAW, cwe=327), at(20, 328), "tp"),
        ("default", XSS, at(20, 798, rule="CWE-798"), "fn"),
        ("default", FLAW, at(20, 1, 2, 89), "tp"),
        ("default", FLAW, at(20, 1, 2, 3, 89), "fn"),
        ("default", replace(FLAW, lines=()), at(99), "tp"),
        ("default", FLAW, at(None), "fn"),
        ("default", SAFE, NO_CWE, "fp"),
        ("default", SAFE, at(security=False), "tn"),
        *(
            (profile, FLAW, at(line, rule="taint"), outcome)
            for profile in ("default", "nyx")
            for line, outcome in ((17, "fn"), (18, "tp"), (24, "tp"), (25, "fn"))
        ),
        ("nyx", FLAW, at(), "fn"),
        ("nyx", replace(FLAW, cwes=(89,)), at(), "tp"),
        ("nyx", SAFE, at(1, 79), "fp"),
        ("owasp", FLAW, at(999), "tp"),
        ("owasp", FLAW, at(20, 943, rule="taint"), "fn"),
        ("owasp", replace(FLAW, cwe=564), at(), "tp"),
        ("owasp", SAFE, at(), "fp"),
        ("owasp", SAFE, at(20, 79), "tn"),
        ("realvuln", replace(FLAW, cwes=(89, 20)), at(20, 20), "tp"),
        ("realvuln", FLAW, at(20, 943, rule="taint"), "fn"),
        ("realvuln", FLAW, at(20, 1, 2, 3, 89), "tp"),
        *(("realvuln", FLAW, at(line), "tp") for line in (10, 32, None)),
        *(("realvuln", FLAW, at(line), "fn") for line in (9, 33)),
        ("realvuln", SAFE, NO_CWE, "tn"),
    ],
)
def test_one_label(profile, label, finding, outcome):
    assert list(judge([label], ok(finding), profile=profile)["outcome"]) == [outcome]


@pytest.mark.parametrize(("steps", "outcome"), [((), "tp"), ((1, 42), "tp"), ((1, 43), "fn")])
def test_a_flow_must_pass_the_call_site(steps, outcome):
    found = at(flow=tuple(("a.py", line) for line in steps))
    assert list(judge([replace(FLAW, call_sites=((40, 40),))], ok(found))["outcome"]) == [outcome]


def spot(name, line, vulnerable=True, path="a.py"):
    return Label(name, vulnerable, "sqli", 89, path=path, lines=((line, line),))


def test_the_matching_is_maximal():
    # 12 fits both flaws and 8 only the first, so a greedy pass would find one.
    assert counts(judge([spot("a", 10), spot("b", 14)], ok(at(12), at(8)))) == [2, 0, 0, 0]


def test_what_is_left_over_in_a_project():
    labels = [spot("a", 10), spot("b", 10, path="b.py"), spot("t", 30, False), spot("u", 50, False)]
    verdicts = judge(labels, ok(at(10), at(11), at(30), at(10, path="vendor/b.py")))
    assert sorted(said(verdicts)) == [
        *("fn missed", "fp duplicate", "fp trap", "fp unlabelled", "tn clean", "tp found")
    ]


@pytest.mark.parametrize(("profile", "fp"), [("default", 1), ("realvuln", 3)])
def test_several_cwes_and_none(profile, fp):
    answer = ok(at(10, 89, 1, 2, 3), NO_CWE)
    assert counts(judge([spot("a", 10), spot("b", 90)], answer, profile=profile)) == [1, fp, 1, 0]


def test_pooled_and_mean_rates():
    cases = [one("a.py", FLAW), *(one(f"{n}.py", replace(XSS, vuln_class="xss")) for n in "bcd")]
    recalls = [summarize(scan(cases, ok(at()), profile=name))["recall"][0] for name in PROFILES]
    assert recalls == [0.25, 0, 0.5, 0.25]


def test_rates_by_hand():
    cases = [one(f"{n}.py", FLAW if n < 5 else SAFE) for n in range(9)]
    verdicts = scan(cases, ok(*(at(path=f"{n}.py") for n in (0, 1, 2, 8))))
    row = summarize(verdicts).iloc[0]
    assert list(row[["tp", "fp", "fn", "tn"]]) == [3, 1, 2, 3]
    names = ["precision", "recall", "f1", "f2", "fpr", "youden"]
    assert list(row[names]) == pytest.approx([3 / 4, 3 / 5, 2 / 3, 15 / 24, 1 / 4, 0.35])
    assert leaderboard(verdicts, "precision")["flag_everything"][0] == pytest.approx(5 / 9)


def test_an_undefined_rate_is_nan():
    row = summarize(judge([SAFE], ok())).iloc[0]
    assert all(isnan(row[name]) for name in ("precision", "recall", "f1", "f2", "youden"))


CUT = Parsed("partial", (at(),), interrupted=True)


@pytest.mark.parametrize(
    ("label", "answers", "expected", "completion"),
    [
        (FLAW, [ok(at()), ok(), CRASH], [0.5, 0, 0.5, 0], 2 / 3),
        (FLAW, [CRASH, CRASH, CRASH], [0, 0, 1, 0], 0),
        (SAFE, [CRASH], [0, 0, 0, 0], 0),
        (SAFE, [ok()], [0, 0, 0, 1], 1 / 3),
        (FLAW, [CUT], [1, 0, 0, 0], 0),
        (FLAW, [CUT, ok()], [0, 0, 1, 0], 1 / 3),
        (SAFE, [replace(CUT, items=())], [0, 0, 0, 0], 0),
    ],
)
def test_repeats_and_failures(label, answers, expected, completion):
    verdicts = judge([label], *answers, repeats=3)
    row = summarize(verdicts).iloc[0]
    assert counts(verdicts) == pytest.approx(expected)
    assert (row["completion"], row["partial"]) == (pytest.approx(completion), True)
    assert list(verdicts["repeat"]) == [1, 2, 3]


def test_an_unread_file_of_a_project_clears_no_trap():
    labels = [spot("a", 20), spot("t", 50, False), spot("u", 50, False, "b.py")]
    verdicts = judge(labels, Parsed("partial", (at(),), failed_paths=("b.py",)))
    assert said(verdicts) == ["tp found", "tn clean", "None tool error"]
    assert summarize(verdicts)["completion"][0] == pytest.approx(2 / 3)


def test_a_failure_that_maps_nowhere_clears_nothing():
    verdicts = scan([one("a.py", SAFE)], Parsed("partial", failed_paths=("/else/x.py",)))
    assert said(verdicts) == ["None tool error"]


def test_cases_outside_the_scope_or_changed_since_are_left_out(tmp_path):
    write_suite(tmp_path, [case(name) for name in "abc"], {"python/b.py": "changed"})
    attempts = tuple(Attempt(name, 1, ok(at(5))) for name in "ab")
    with pytest.warns(InputWarning, match="stale.*: b"):
        verdicts = score(
            load_suite(tmp_path), Run("r", attempts, scope=dict.fromkeys("ab", ("0", 1)))
        )
    assert said(verdicts) == ["tp found", "None out of scope", "None out of scope"]
    assert summarize(verdicts)["coverage"][0] == pytest.approx(1 / 3)


PATHS = ("a.py", "py/a.py", "py/sqli/b.py", "flask", "gin")


@pytest.mark.parametrize(
    ("path", "root", "mapped"),
    [
        ("/ci/work/py/a.py", None, "py/a.py"),
        ("/ci/work/a.py", None, "a.py"),
        ("C:\\Work\\PY\\SQLI\\B.py", None, "py/sqli/b.py"),
        ("sqli/b.py", None, "py/sqli/b.py"),
        ("/scan/sqli/b.py", "/scan", "py/sqli/b.py"),
        ("a.py", "/suite/py", "py/a.py"),
        ("/py/a.py", "/py", "a.py"),
        ("/home/flask/gin/main.go", "/home/flask", "gin"),
        ("flask/a.py", None, "flask"),
    ],
)
def test_paths_find_their_case(path, root, mapped):
    verdicts = scan([one(name, FLAW) for name in PATHS], ok(at(path=path)), root=root)
    assert list(verdicts["case"][verdicts["tp"] > 0]) == [mapped]


def test_unmapped_findings_are_counted_and_blame_no_case():
    cases = [one("py/a.py", FLAW), one("py/setup.py", SAFE)]
    strays = [at(path=path) for path in ("setup.py", "py/data.py", None)]
    verdicts = scan(cases, ok(at(path="py/a.py"), *strays))
    assert (counts(verdicts), summarize(verdicts)["unmapped"][0]) == ([1, 0, 0, 1], 3)
    with pytest.raises(InputError, match="--root"):
        scan(cases, ok(*strays[1:]))


def test_a_flaw_that_nothing_can_match_is_pointed_out():
    with pytest.warns(InputWarning, match="no CWE, rule id or place"):
        judge([Label("a", True, "x"), Label("b", True, "x")], ok(at()))


lines, files = st.integers(1, 12), st.sampled_from(["a.py", "b.py"])
findings = st.builds(at, lines, st.sampled_from([79, 89, 564]), path=files)
labels = st.lists(st.tuples(lines, st.booleans(), files), min_size=1, max_size=4).map(
    lambda spots: [spot(str(n), *each) for n, each in enumerate(spots)]
)
rules = st.fixed_dictionaries(
    {"mode": st.sampled_from(MODES), "profile": st.sampled_from([*PROFILES])}
)
answers = st.lists(findings, max_size=6)


@settings(max_examples=80)
@given(labels, answers, rules, st.data())
def test_order_never_changes_a_verdict(labels, found, rules, data):
    shuffled = data.draw(st.permutations(found))
    assert judge(labels, ok(*found), **rules).equals(judge(labels, ok(*shuffled), **rules))


@settings(max_examples=80)
@given(labels, st.lists(answers, max_size=2), answers, st.integers(0, 3), rules)
def test_a_failed_attempt_never_adds_a_true_negative(labels, good, kept, kind, rules):
    failure = (
        CRASH,
        Parsed("malformed"),
        Parsed("partial", tuple(kept), interrupted=True),
        Parsed("partial", tuple(kept), failed_paths=("a.py", "b.py")),
    )[kind]
    before = [ok(*found) for found in good]
    without = counts(judge(labels, *before, **rules))[3] if before else 0
    assert counts(judge(labels, *before, failure, **rules))[3] == pytest.approx(without)
