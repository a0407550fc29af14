"""Properties over shapes, dtypes, sparse layouts and Unicode, for every estimator."""

import joblib
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.estimators import WORDS, answers, assert_same, each_case, take

# Degenerate data rightly draws warnings.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

DTYPES = ["int8", "uint8", "int32", "uint64", "float32", "float64", "longdouble"]
FORMATS = ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"]


@st.composite
def counts(draw):
    """Draw a small matrix of counts that is not all zeros."""
    shape = draw(st.integers(4, 9)), draw(st.integers(1, 20))
    X = draw(arrays(np.int64, shape, elements=st.sampled_from([0, 0, 1, 2, 3, 100])))
    X[:3, 0] += [1, 2, 4]
    return X


@st.composite
def dense_layouts(draw, X):
    """Draw X in another dtype and order: strided, and perhaps read-only."""
    order = draw(st.sampled_from("CF"))
    step = draw(st.integers(1, 2))
    wide = np.zeros((step * len(X), X.shape[1]), draw(st.sampled_from(DTYPES)), order)
    view = wide[::step]
    view[:] = X
    view.flags.writeable = draw(st.booleans())
    return view


@st.composite
def sparse_layouts(draw, X):
    """Draw X in any sparse format; where it can be, not canonical and read-only."""
    dtype, layout = draw(st.sampled_from(DTYPES)), draw(st.sampled_from(FORMATS))
    build = getattr(sp, f"{layout}_{draw(st.sampled_from(['matrix', 'array']))}")
    if layout not in ("csr", "csc"):
        return build(X.astype(dtype))
    # Each cell is stored twice, as two halves, and the indices run backwards.
    major = X if layout == "csr" else X.T
    data = np.hstack([major // 2, major - major // 2])[:, ::-1].astype(dtype)
    indices = np.tile(np.arange(major.shape[1])[::-1], 2 * len(major))
    result = build((data.ravel(), indices, data.shape[1] * np.arange(len(major) + 1)))
    width = draw(st.sampled_from([np.int32, np.int64]))
    result.indices = result.indices.astype(width)
    result.indptr = result.indptr.astype(width)
    for buffer in (result.data, result.indices, result.indptr):
        buffer.flags.writeable = draw(st.booleans())
    return result


def fingerprint(X):
    if getattr(X, "format", None) in ("csr", "csc"):
        return joblib.hash((X.data, X.indices, X.indptr))
    return joblib.hash((X.toarray() if sp.issparse(X) else X).astype(float))


def assert_rows_are_independent(estimator, X, data):
    expected = answers(estimator, X)
    n_rows = len(X)
    assert all(len(v) == n_rows and not pd.isna(v).any() for v in expected.values())
    rows = data.draw(st.lists(st.integers(0, n_rows - 1), min_size=1, max_size=4))
    results = answers(estimator, take(X, rows))
    assert_same(results, {name: values[rows] for name, values in expected.items()})


@each_case("counts", "matrix")
@settings(max_examples=12)
@given(X=counts(), data=st.data())
def test_the_layout_of_a_matrix_does_not_matter(case, X, data):
    y = np.arange(len(X)) % 2
    other = data.draw(sparse_layouts(X) | dense_layouts(X))
    before = fingerprint(other)
    results = answers(case.build().fit(other, y), other)
    assert fingerprint(other) == before
    clean = sp.csr_matrix(X.astype(float)) if sp.issparse(other) else X.astype(float)
    assert_same(results, answers(case.build().fit(clean, y), clean))


@each_case("features")
@settings(max_examples=5)
@given(data=st.data())
def test_the_layout_of_features_does_not_matter(case, data):
    X = np.rint(10 * case.data()[0] + 30)
    other = data.draw(dense_layouts(X))
    results = answers(case.build().fit(other), other)
    np.testing.assert_array_equal(other, X)
    clean = X.astype(np.float32 if other.dtype == np.float32 else float)
    assert_same(results, answers(case.build().fit(clean), clean))


@each_case("counts", "matrix", "features")
@settings(max_examples=10)
@given(X=counts(), data=st.data())
def test_any_shape_gives_independent_rows_and_obeys_the_seed(case, X, data):
    y = np.arange(len(X)) % 2
    estimator = case.build().fit(X, y)
    assert_rows_are_independent(estimator, X, data)
    again = case.build(**({"n_jobs": 2} if hasattr(estimator, "n_jobs") else {}))
    assert_same(answers(again.fit(X, y), X), answers(estimator, X))


# Any code point, lone surrogates too: surrogateescape leaves them in real text.
characters = st.characters(exclude_categories=()) | st.sampled_from(
    " \t\n\0.'-\u0301\u200d\ufeff\u2028\udce9İß猫ก"
)
words = st.sampled_from(WORDS.tolist()) | st.text(characters, max_size=6)
texts = st.lists(st.lists(words, max_size=5).map(" ".join), min_size=1, max_size=4)


@each_case("documents")
@settings(max_examples=12)
@given(odd=texts, data=st.data())
def test_any_text_gives_independent_rows(case, odd, data):
    X, _ = case.data()
    X = X[:6] + odd
    estimator = case.build().fit(X, np.arange(len(X)) % 3)
    assert_rows_are_independent(estimator, odd + data.draw(texts), data)
