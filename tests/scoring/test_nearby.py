import random

from benchlib.model import Case, Finding, Label
from benchlib.scoring.matching import FAR, LabelIndex, gap, in_file


def test_the_index_finds_what_trying_every_label_would():
    chance = random.Random(0)

    def spans():
        starts = chance.sample(range(1, 400), chance.randrange(3))
        return tuple((start, start + chance.choice((0, 3, 60))) for start in starts)

    def label():
        place = {"path": chance.choice((None, "a", "b")), "lines": spans()}
        others = (("c", spans()),) * chance.randrange(2)
        return Label("x", True, "x", chance.choice((79, 89)), other_lines=others, **place)

    case = Case("app", "app", "python", tuple(label() for _ in range(40)))
    index = LabelIndex(case, lambda found, label: label.cwe in found[0].cwes)
    labels = index.labels
    for line in (None, *range(1, 500)):
        path, cwe = chance.choice((None, "a", "b", "c")), chance.choice((79, 89))
        finding = Finding(path=path, line=line, cwes=(cwe,))
        there = {n: gap(finding, x) for n, x in enumerate(labels) if in_file(finding, x)}
        assert [*index.alike(finding)] == [n for n in there if labels[n].cwe == cwe]
        assert {n for n in there if there[n] <= 5} <= set(index.near(finding, 5))
        assert {n for n in there if there[n] < FAR} <= set(index.near(finding, FAR))
