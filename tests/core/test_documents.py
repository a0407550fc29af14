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


def test_lists_of_words_are_refused_with_the_remedy():
    with pytest.raises(ValueError, match=r"position 0 .*join"):
        check_documents([["hot", "tea"], ["late", "bus"]])


def test_blank_is_any_white_space():
    assert all(map(is_blank, ["", " \t\r\n", "\u00a0\u3000"]))
    assert not is_blank(" . ")
