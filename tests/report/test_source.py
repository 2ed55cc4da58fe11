"""Excerpts of source code."""

import pytest
from bs4 import BeautifulSoup

from benchlib.report.source import excerpt


def test_an_excerpt_that_starts_in_a_docstring_shows_the_code_as_code():
    source = b'def f(name):\n    """One.\n\n    Two.\n    """\n    return isabs(name)\n'
    shown = BeautifulSoup(excerpt("a.py", source, [(6, 6)], around=2), "html.parser")
    assert [each.text for each in shown.select(".linenos")] == ["4", "5", "6"]
    assert [each.text for each in shown.select(".hll .k")] == ["return"]
    assert "Two." in shown.select_one(".sd").text


@pytest.mark.parametrize("name", ["a.py", "a.js", "a.php", "a.go", "a.html", "a.unknown"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_the_marked_line_is_the_line_of_that_number(name, end):
    lines = ["", "", "/* a", "b */", "\f", "x" * 900, "'''", "wanted <b>", "", "last"]
    shown = BeautifulSoup(excerpt(name, end.join(lines).encode(), [(8, 8)]), "html.parser")
    assert shown.select_one(".hll").text.strip() == "8wanted <b>"
    assert shown.select(".linenos")[-1].text == "10"
