import pandas as pd
import pytest

from sktextsem.inspection import word_positions


def test_first_occurrence_over_length():
    texts = ["The TEA, the tea.", "", "teapot", "a new day in New York", "tea"]
    table = word_positions(pd.Series(texts, index=[9, 7, 5, 3, 1]), ["tea", "new york"])
    assert table.to_numpy().tolist() == [
        ["tea", 0, 1 / 4],
        ["tea", 4, 0],
        ["new york", 3, 4 / 6],
    ]


def test_composed_and_decomposed_accents_are_one_word():
    table = word_positions(["so nai\u0308ve"], "na\u00efve")
    assert table["position"].tolist() == [0.5]


def test_absent_words_give_an_empty_table():
    table = word_positions(["tea", "?"], ["bus", "", "?"])
    assert table.empty
    assert table.columns.tolist() == ["word", "document", "position"]


def test_bad_input():
    with pytest.raises(ValueError, match="list"):
        word_positions("tea", ["tea"])
    with pytest.raises(ValueError, match="strings"):
        word_positions(["tea"], [3])
