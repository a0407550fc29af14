"""The polarity of a passage's words."""

import numpy as np
import pytest

from sktextsem.text import score_polarity


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("The room was spotless", 1),
        ("They answered politely", 1),
        ("No problems at all", 1),
        ("I have never been disappointed", 1),
        ("I can’t wait to wear it", 1),
        ("No, it was lovely", 1),
        ("Don't waste your money", -1),
        ("It didn't fit and was ugly", -1),
        ("Not good or fresh", -1),
        ("It keeps crashing", -1),
        ("The bed was not very comfortable", -1),
        ("It did not fit", -1),
        ("The sleeves are too long", -1),
        ("I ordered some kind of soup", 0),
        ("Das Bad ist im Keller", 0),
        ("", 0),
    ],
)
def test_words_and_their_negations(text, sign):
    assert np.sign(score_polarity([text])).item() == sign
