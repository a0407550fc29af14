"""Codebooks and coded columns, as people type them."""

import io

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from sktextsem.classification._codebook._codes import parse_codebook
from sktextsem.classification._codebook._coding import parse_y
from tests.classification.codebook.surveys import answers, coder

CODES = ["Waiting time", "Staff, nurses", "Parking"]
CLEAN = [["Waiting time"], None, ["Staff, nurses", "Parking"], []]
INDICATOR = [[1, 0, 0], [0, 1, 1], [0, 0, 0]]


def through_csv(column):
    saved = pd.DataFrame({"row": range(len(column)), "code": column}).to_csv()
    return pd.read_csv(io.StringIO(saved))["code"]


@pytest.mark.parametrize(
    "y",
    [
        CLEAN,
        iter(CLEAN),
        pd.DataFrame({"codes": CLEAN}),
        through_csv(CLEAN),
        [" WAITING\xa0 time ", np.nan, "staff, nurses; parking;", "None of these"],
        ["waiting time", " ", "Parking | Staff, nurses", "unassigned"],
        [("Waiting time", None), [np.nan], {"Parking", "staff, nurses"}, np.array([])],
        pd.Series(
            ["Waiting time", pd.NA, "Parking\nStaff, nurses", "none of these"],
            dtype="string",
        ),
        pd.DataFrame(
            {
                "first": ["Waiting time", None, "Parking", "none of these"],
                "second": [None, None, "Staff, nurses", ""],
            }
        ),
        np.array([[1, 0, 0], [np.nan] * 3, [0, 1, 1], [0, 0, 0]]),
        pd.DataFrame(
            {
                "parking": [None, None, 1, 0],
                "waiting time": [1, None, None, 0],
                "staff, nurses": [None, None, True, None],
            }
        ),
    ],
)
def test_a_column_as_it_is_saved_reads_as_the_clean_one(y):
    coding = parse_y(y, parse_codebook(CODES).codes, 4)
    assert coding.rows.tolist() == [0, 2, 3]
    assert coding.indicator.toarray().tolist() == INDICATOR


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_a_column_of_lists_from_another_library(library):
    module = pytest.importorskip(library)
    y = module.Series(CLEAN) if library == "polars" else module.array(CLEAN)
    coding = parse_y(y, parse_codebook(CODES).codes, 4)
    assert coding.indicator.toarray().tolist() == INDICATOR


def test_the_output_of_transform_can_be_given_as_y():
    coding = parse_y(sp.csr_matrix(INDICATOR), parse_codebook(CODES).codes, 3)
    assert coding.indicator.toarray().tolist() == INDICATOR


@pytest.mark.parametrize(
    "y",
    [
        [20, None, 0],
        through_csv([20, None, 0]),
        ["20.0", "", "0"],
        np.c_[[20, np.nan, 0]],
    ],
)
def test_numbers_as_codes(y):
    coding = parse_y(y, parse_codebook({0: "staff", 20: "parking"}).codes, 3)
    assert coding.rows.tolist() == [0, 2]
    assert coding.indicator.toarray().tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([None, "parkng"], "unknown code 'parkng' at position 1.*nearest.*'Parking'"),
        (["Parking; wait time", None], "'wait time'.*nearest.*'Waiting time'"),
        (["non of those", None], "nearest known one is 'none of these'"),
        ([["Parking", "none of these"], None], "both a code and 'none of these'"),
        (["N/A", None], "nearest known one is 'none of these'"),
        (pd.DataFrame({"Parking": [1, 0]}), "none for 'Waiting time'"),
        (
            pd.DataFrame([[0, 1, 0], [0, 0, "x"]], columns=CODES),
            "'Parking' has 'x' at position 1",
        ),
        (["Parking"], "1 entries for 2 documents"),
        ("Parking", "one entry for each document"),
    ],
)
def test_a_bad_column_is_refused_with_the_cause(y, message):
    with pytest.raises(ValueError, match=message):
        parse_y(y, parse_codebook(CODES).codes, 2)


@pytest.mark.parametrize(
    ("codes", "message"),
    [
        ([], "codes is empty"),
        ({}, "codes is empty"),
        (["Staff", "parking", " staff"], "duplicate: 'Staff' and ' staff'"),
        (["staff", np.nan], "position 1 is nan"),
        (["staff", " "], "position 1"),
        ([["staff", "the nurses"]], "must be a list of names"),
        (["staff", "None of these"], "cannot be a code"),
        ([["staff", "nurses"], "parking"], "must be a list of names"),
        (iter(["staff"]), "must be a list of names"),
        ("staff", "must be a list of names"),
        ({"staff", "parking"}, "must be a list of names"),
        (pd.DataFrame({"code": ["staff"]}), r"dict\(zip"),
        ({"staff": 3}, "a description or a list of example phrases"),
    ],
)
def test_a_bad_codebook_is_refused_with_the_cause(codes, message):
    with pytest.raises(ValueError, match=message):
        coder(codes).fit(["lost card"])


def test_a_codebook_from_a_table():
    table = pd.DataFrame({"code": ["A", "B"], "description": ["lost card", np.nan]})
    for codes in dict(table.to_numpy()), table.set_index("code")["description"]:
        assert parse_codebook(codes).definitions == ["A: lost card", "B"]
    numbered = table.assign(code=[1, 2]).set_index("code")["description"]
    assert parse_codebook(numbered).definitions == ["1: lost card", "2"]
    assert parse_codebook(table["code"]).codes.tolist() == ["A", "B"]


def test_a_column_with_another_index_is_refused():
    texts, y = map(pd.Series, answers())
    with pytest.raises(ValueError, match="different pandas indexes"):
        coder().fit(texts, y.sort_values())
    with pytest.raises(ValueError, match=r"y.reindex\(X.index\)"):
        coder().fit(texts, y[:10])


def test_spellings_of_one_code():
    codes = parse_codebook(["Gebühren", "İletişim", "Food / drink", "07"]).codes
    y = ["Gebu\u0308hren", "iletişim", "food/drink", 7.0]
    assert parse_y(y, codes, 4).indicator.indices.tolist() == [0, 1, 2, 3]


def test_two_numbers_are_not_joined_into_one_code():
    with pytest.raises(ValueError, match="unknown code '1 2'"):
        parse_y(["1 2"], parse_codebook([1, 2, 12]).codes, 1)


def test_a_number_that_could_be_two_codes_is_refused():
    codes = parse_codebook(["1.1", "1.10"]).codes
    assert parse_y(["1.10"], codes, 1).indicator.indices.tolist() == [1]
    with pytest.raises(ValueError, match="Read the column as text"):
        parse_y([1.10], codes, 1)


@pytest.mark.parametrize(
    ("codes", "y", "expected"),
    [
        ([0, 1, 2], [[0, 0, 1], [0, 1, 0]], [[0, 0, 1], [0, 1, 0]]),
        ([2, 1], np.array([[1, np.nan], [1, np.nan]]), [[0, 1], [0, 1]]),
        (
            [1, 2],
            pd.DataFrame({"first": [1, 1], "second": [None, 1]}),
            [[1, 0], [1, 0]],
        ),
    ],
)
def test_zeros_and_ones_as_indicators_or_as_codes(codes, y, expected):
    assert (
        parse_y(y, parse_codebook(codes).codes, 2).indicator.toarray().tolist()
        == expected
    )
