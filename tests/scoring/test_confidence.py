"""A tool's numeric confidence is kept, and can be a threshold."""

import pytest

import benchlib as bl
from benchlib.errors import InputError

STATED = [0.95, "85%", 7, "high", "medium", 0, None]


@pytest.fixture(scope="module")
def found():
    suite = bl.load_suite("corpus", case="py-gift-card-a")
    rows = [
        {"case": "py-gift-card-a", "file": "a.py", "line": n * 10, "cwe": 89, "confidence": stated}
        for n, stated in enumerate(STATED, 1)
    ]
    return lambda least: bl.findings(suite, bl.Run.from_frame(rows), min_confidence=least)


def test_the_number_is_kept_beside_the_word(found):
    table = found(None)
    assert table["confidence_score"].fillna(-1).tolist() == [0.95, 0.85, 0.7, -1, -1, 0, -1]
    assert table["confidence"][:6].tolist() == ["high", "high", "medium", "high", "medium", "low"]


@pytest.mark.parametrize(
    ("least", "kept"), [(0.9, 1), ("0.8", 3), ("HIGH", 3), ("70%", 4), (0.5, 5), (0, 6), ("", 7)]
)
def test_a_threshold_is_a_word_or_a_number(found, least, kept):
    assert (found(least)["reason"] != "low confidence").sum() == kept


@pytest.mark.parametrize("least", ["sure", -1, 101, "nan"])
def test_other_thresholds_are_refused(found, least):
    with pytest.raises(InputError, match="confidence"):
        found(least)
