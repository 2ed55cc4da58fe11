"""The widget, without a browser. tests/report/test_browser.py has its layout and focus."""

import benchlib as bl


def enter(shown, *texts):
    for text in texts:
        shown.reason.value = text
        shown.submit()


def test_each_decision_is_stored_and_can_be_undone(project):
    project.decide({10: "false", 30: "false", 50: "false"}, "--judge", "m", "--model-labelled")
    project.scan("beta", (11, 564))
    shown = bl.triage(project.suite, project.runs, "first", redo="model")
    assert "alpha" not in shown.view.value
    assert "false, by m (model-labelled)" in shown.view.value
    for name in ("real", "skip", "ignore"):
        shown.buttons[name].click()
    assert project.counts() == [1, 1, 0]
    assert shown.buttons["real"].disabled
    for _ in range(3):
        shown.buttons["undo"].click()
    assert project.counts() == [0, 3, 0]


def test_a_double_click_is_one_decision(project):
    shown = bl.triage(project.suite, project.runs, "me")
    shown.buttons["real"].click()
    shown.buttons["real"].click()
    assert len(project.decisions.read_text().splitlines()) == 1


def test_a_reason_alone_decides_nothing_and_is_kept(project):
    shown = bl.triage(project.suite, project.runs, "me")
    enter(shown, "", "s no label here", "I see no risk", "really harmless")
    assert not project.decisions.exists()
    assert shown.reason.value == "really harmless"


def test_after_a_restart_each_decision_is_counted_and_can_be_revisited(project):
    project.scan("beta")
    enter(bl.triage(project.suite, project.runs, "me"), "r it is unsafe", "false: a constant")
    shown = bl.triage(project.suite, project.runs, "me")
    assert "Issue 1 of 1. 2 decisions saved" in shown.status.value
    assert "is false, by me: a constant" in shown.status.value
    enter(shown, "b", "b")
    assert "real, by me: it is unsafe" in shown.view.value
    enter(shown, "f on second thoughts", "n", "z")
    assert project.counts() == [0, 1, 2]
    assert "1 decision saved" in shown.status.value
    again = bl.triage(project.suite, project.runs, "me", redo="all")
    assert [x.last.decision.reason for x in again.queue if x.last] == ["on second thoughts"]
