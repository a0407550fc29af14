import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp

from sktextsem._core.documents import check_documents, is_blank, is_documents


@pytest.mark.parametrize(
    "X",
    [
        ["tea"],
        [None, "tea"],
        [["tea"], ["bus"]],
        iter([]),
        np.array(["tea"]),
        pd.Series([None, "tea"]),
        pd.Series(["tea"], dtype="category"),
        pd.DataFrame({"text": ["tea"]}),
        pl.Series(["tea"]),
        pl.DataFrame({"text": ["tea"]}),
    ],
)
def test_text_is_told_by_its_elements(X):
    assert is_documents(X)


@pytest.mark.parametrize(
    "X",
    [
        [[1, 2]],
        np.array([[1], [2]], dtype=object),
        pd.DataFrame({"tea": [1, 2]}),
        pl.DataFrame({"tea": [1], "bus": [2]}),
        sp.csr_matrix([[1]]),
        None,
    ],
)
def test_numbers_are_not_text(X):
    assert not is_documents(X)


def test_documents_come_out_as_plain_strings():
    documents = check_documents(np.array([["tea"], ["bus"]]))
    assert documents == ["tea", "bus"]
    assert {type(document) for document in documents} == {str}


@pytest.mark.parametrize("dtype", [object, "string", "string[pyarrow]", "category"])
def test_a_long_column_is_read_whole_and_in_order(dtype):
    if dtype == "string[pyarrow]":
        pytest.importorskip("pyarrow")
    cells = [cell for i in range(3000) for cell in (f"tea {i}", "caf\u00e9", None)]
    column = pd.Series(cells, index=range(len(cells), 0, -1), dtype=dtype)
    assert check_documents(column) == [cell or "" for cell in cells]


def test_lists_of_words_are_refused_with_the_remedy():
    with pytest.raises(ValueError, match=r"position 0 .*join"):
        check_documents([["hot", "tea"], ["late", "bus"]])


def test_blank_is_any_white_space():
    assert all(map(is_blank, ["", " \t\r\n", "\u00a0\u3000"]))
    assert not is_blank(" . ")


def test_every_kind_of_arrow_column_is_read_as_a_list():
    pa = pytest.importorskip("pyarrow")
    texts = ["tea", "", "bus"]
    column = pa.array(texts)
    for X in (
        column,
        column.cast(pa.large_string()),
        column.dictionary_encode(),
        pa.chunked_array([texts[:1], texts[1:]]),
        pa.array(["ink", *texts])[1:],
        pa.table({"text": column}),
        pa.record_batch({"text": column}),
        list(column),
    ):
        assert is_documents(X)
        assert check_documents(X) == texts
    assert not is_documents(pa.table({"a": [1.0], "b": [2.0]}))
    assert check_documents(pa.array(["tea", None])) == ["tea", ""]
    with pytest.raises(ValueError, match="one column"):
        check_documents(pa.table({"a": texts, "b": texts}))


def test_blank_means_that_there_is_nothing_to_see():
    characters = [*map(chr, range(0x10000)), *map(chr, range(0xE0000, 0xE0200))]
    blank = set(filter(is_blank, characters))
    by_name = ("VARIATION SELECTOR", "ZERO WIDTH", "HANGUL FILLER")
    for character in characters:
        name, kind = unicodedata.name(character, ""), unicodedata.category(character)
        # The format characters that can be seen are signs of Arabic and Syriac.
        is_format = kind == "Cf" and not name.startswith(("ARABIC", "SYRIAC"))
        if (
            is_format
            or kind[0] == "Z"
            or kind == "Cc"
            or any(n in name for n in by_name)
        ):
            assert character in blank, name
        elif kind[0] in "LNP" and "FILLER" not in name:
            assert character not in blank, name
    assert is_blank("") and is_blank("".join(blank))
    assert not is_blank("\u200ba")
