"""The layers on the site."""

import shutil

from tests.builders import ROOT


def test_a_site_about_another_suite_shows_only_ones_own_fixtures(run, sample):
    shutil.rmtree(sample / "fixtures")
    (sample / "fixtures").mkdir()
    fixture = sample / "fixtures/flask-security-code-review.json"
    shutil.copy(ROOT / "fixtures" / fixture.name, fixture)
    shutil.rmtree(sample / "definitions/parsing")
    shutil.copytree(ROOT / "tests/released/workspace/corpus", sample / "other")
    (sample / "notebooks").mkdir()
    for name in ("overview", "layer1-parsing"):
        shutil.copy(ROOT / f"notebooks/{name}.ipynb", sample / "notebooks")
    page = sample / "reports/layer1-parsing.html"
    assert run("report", "--suite", "other").code == 0
    assert not page.exists()
    fixture.write_text(fixture.read_text().replace("Claude (version not known)", "Mine"))
    assert run("report", "--suite", "other").code == 0
    assert "Answers of Mine: 1 of 1 could be read" in page.read_text()
    assert "not checked</span>" in page.read_text()
