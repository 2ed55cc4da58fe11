"""Every public function documents its arguments, and its example gives what it says."""

import doctest
import inspect
import re

import pandas as pd
import pytest
from matplotlib import pyplot

import benchlib as bl
from tests.builders import ROOT

PUBLIC = {name: getattr(bl, name) for name in bl.__all__}
PUBLIC |= {f"plot.{name}": getattr(bl.plot, name) for name in bl.plot.__all__}
PUBLIC["Run.from_frame"] = bl.Run.from_frame
FUNCTIONS = {name: thing for name, thing in PUBLIC.items() if inspect.isfunction(thing)}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_it_documents_its_arguments_and_its_example_runs(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    text = inspect.getdoc(FUNCTIONS[name])
    listed = re.findall(r"(?m)^    ([\w, ]+):", text.partition("Args:")[2].partition(">>>")[0])
    documented = set(", ".join(listed).split(", "))
    assert set(inspect.signature(FUNCTIONS[name]).parameters) <= documented
    example = doctest.DocTestParser().get_doctest(text, {"bl": bl, "pd": pd}, name, None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    pyplot.close("all")
    assert outcome.attempted
    assert not outcome.failed
