"""One suite for the estimators that take text, which scikit-learn's checks skip."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError

from tests.estimators import answers, assert_same, dense, each_case, over, select

each_text_case = each_case("documents")
TRANSFORMERS = select("documents", having="transform")
# TextCleaner returns texts, in one dimension. See text/test_cleaner.py.
MATRIX_MAKERS = [case for case in TRANSFORMERS if case.class_name != "TextCleaner"]
CLUSTERERS = [
    case
    for case in select("documents")
    if {"encoder", "clusterer"} & case.arguments.keys()
    and "codes" not in case.arguments
]

CONTAINERS = {
    "tuple": tuple,
    "generator": lambda texts: (text for text in texts),
    "array": np.array,
    "object column": lambda texts: np.array(texts, dtype=object)[:, None],
    "Series": lambda texts: pd.Series(texts, index=range(2 * len(texts), 0, -2)),
    "categories": lambda texts: pd.Series(texts, dtype="category"),
    "frame": lambda texts: pd.DataFrame({"text": texts}, dtype="string"),
    "polars Series": pl.Series,
    "polars frame": lambda texts: pl.DataFrame({"text": texts}),
}
INVISIBLE = ["\u200b", "\ufeff", "\xad", " \u200e\u2060\n", "\u3164\u3164", "\ufe0f\0"]


def entry_points(case):
    """List each call that takes documents, as a function of them alone."""
    X, _ = case.data()
    fitted, fresh = case.fit(), case.build()
    calls = [getattr(fitted, name) for name in answers(fitted, X[:1])]
    for name in ("fit", "fit_transform", "fit_predict"):
        if hasattr(fresh, name):
            calls.append(lambda X, name=name: getattr(fresh, name)(X, [0, 1]))
    return calls


@each_text_case
def test_any_ordered_collection_is_as_a_list(case):
    X, y = (part[:9] for part in case.data())
    expected = answers(case.build().fit(X, y), X)
    for wrap in CONTAINERS.values():
        estimator = case.build().fit(wrap(X), y)
        results = {name: dense(getattr(estimator, name)(wrap(X))) for name in expected}
        assert_same(results, expected)


@each_text_case
def test_an_arrow_column_is_as_a_list(case):
    pa = pytest.importorskip("pyarrow")
    X, y = (part[:9] for part in case.data())
    expected = answers(case.build().fit(X, y), X)
    estimator = case.build().fit(pa.chunked_array([X[:2], X[2:]]), pa.array(y))
    for column in pa.array(X), pa.table({"text": X}):
        assert_same(answers(estimator, column), expected)


@over(TRANSFORMERS)
def test_fit_transform_reads_a_generator_once(case):
    X, _ = case.data()
    assert_same(
        {"transform": dense(case.build().fit_transform(iter(X)))},
        {"transform": dense(case.fit().transform(X))},
    )


@each_text_case
def test_what_is_not_documents_is_refused_with_the_remedy(case):
    refused = [
        ("kettle", r"pass a list"),
        (["tea", 3], r"position 1 .*astype"),
        (["tea", b"bus"], r"position 1 .*[Dd]ecode"),
        (pd.DataFrame({"a": ["tea", "bus"], "b": ["ink", "pen"]}), r"one column"),
        ({"tea", "bus"}, r"list of documents"),
        ([], r"no documents"),
    ]
    for call in entry_points(case):
        for X, message in refused:
            with pytest.raises(ValueError, match=message):
                call(X)


@each_text_case
def test_a_missing_cell_is_a_blank_document(case):
    X, y = (part[:9] for part in case.data())
    blank = ["", *X[1:]]
    expected = answers(case.build().fit(blank, y), blank)
    for column in (
        [None, *X[1:]],
        np.array([np.nan, *X[1:]], dtype=object),
        pd.Series([pd.NA, *X[1:]], dtype="string"),
        pd.Series([None, *X[1:]], dtype="category"),
        pl.Series([None, *X[1:]]),
    ):
        assert_same(answers(case.build().fit(column, y), column), expected)


@each_text_case
def test_half_of_an_emoji_is_ignored(case):
    X, y = (part[:9] for part in case.data())
    cut = [f"{text} \ud83d" for text in X]
    expected = answers(case.build().fit(X, y), X)
    assert_same(answers(case.build().fit(cut, y), cut), expected)


@each_text_case
def test_a_blank_or_unknown_text_gives_one_row(case):
    X, _ = case.data()
    estimator = case.fit()
    odd = ["", X[0], " \n", "zzyzx", "?!"]
    results = answers(estimator, odd)
    for name, values in results.items():
        assert len(values) == 5
        is_text = values.dtype == object
        assert is_text or np.isfinite(values).all() or name == "score_samples"
    for row, text in enumerate(odd):
        expected = {name: values[[row]] for name, values in results.items()}
        assert_same(answers(estimator, [text]), expected)


@each_text_case
def test_a_text_of_invisible_characters_is_as_an_empty_one(case):
    estimator = case.fit()
    assert_same(
        answers(estimator, INVISIBLE), answers(estimator, [""] * len(INVISIBLE))
    )


@over(CLUSTERERS)
def test_blank_texts_take_no_part_in_clustering(case):
    X, _ = case.data()
    mixed = ["", *X[:20], "  ", *INVISIBLE, *X[20:]]
    estimator = case.build().fit(mixed)
    expected = np.insert(case.fit().labels_, [0] + [20] * (1 + len(INVISIBLE)), -1)
    np.testing.assert_array_equal(estimator.labels_, expected)
    np.testing.assert_array_equal(estimator.predict(mixed), expected)


@over(MATRIX_MAKERS)
def test_each_column_has_a_name(case):
    X, _ = case.data()
    with pytest.raises(NotFittedError):
        case.build().get_feature_names_out()
    estimator = case.fit()
    names = estimator.get_feature_names_out()
    assert names.dtype == object
    assert all(isinstance(name, str) for name in names)
    assert len(set(names)) == estimator.transform(X[:2]).shape[1]


@over([case for case in TRANSFORMERS if case.class_name != "WordCounter"])
def test_set_output_gives_frames(case):
    X, _ = case.data()
    texts = pd.Series(X[:9], index=range(90, 0, -10))
    expected = case.build().fit_transform(texts)
    estimator = clone(case.build().set_output(transform="pandas"))
    with config_context(transform_output="pandas"):
        frames = [case.build().fit_transform(texts)]
    for frame in (*frames, estimator.fit_transform(texts), estimator.transform(texts)):
        assert list(frame.columns) == list(estimator.get_feature_names_out())
        assert list(frame.index) == list(texts.index)
        assert_same(
            {"transform": frame.to_numpy()}, {"transform": np.c_[dense(expected)]}
        )
    frame = estimator.set_output(transform="polars").transform(texts)
    assert isinstance(frame, pl.DataFrame)


@over(MATRIX_MAKERS)
@pytest.mark.parametrize("columns", ["text", ["text"]], ids=["name", "list"])
def test_a_column_transformer_can_pass_a_column(case, columns):
    X, _ = case.data()
    frame = pd.DataFrame({"text": X[:9], "year": 2016})
    joined = make_column_transformer((case.build(), columns))
    result = dense(joined.fit_transform(frame))
    assert result.shape == (9, len(joined.get_feature_names_out()))
    expected = dense(case.build().fit_transform(X[:9]))
    assert_same({"transform": result}, {"transform": expected})
