import numpy as np
import pytest
from numpy.testing import assert_allclose

import sktextsem
from sktextsem.inspection import outlier_words

NAMES = list("abcdefghijklmnopqrst")


@pytest.fixture(scope="module")
def fitted():
    X = np.full((20, 20), 10.0)
    X[1, 3] += 30
    X[2, 3] += 40
    X[5, 7] += 50
    X[15, 3] += 20
    X[16, 0] = 0
    return sktextsem.RobustPCA().fit(X), X


def test_words_are_ranked_by_their_positive_outliers(fitted):
    table = outlier_words(*fitted, feature_names=NAMES)
    assert table.drop(columns="excess").values.tolist() == [["d", 3, 2], ["h", 1, 5]]
    assert_allclose(table["excess"], [90, 50], atol=0.5)


def test_each_class_has_its_own_list(fitted):
    y = ["early"] * 10 + ["late"] * 8 + ["plain"] * 2
    table = outlier_words(*fitted, y, n_words=1, feature_names=NAMES)
    assert table[["label", "word", "document"]].values.tolist() == [
        ["early", "d", 2],
        ["late", "d", 15],
    ]


def test_rows_without_outliers_give_an_empty_table(fitted):
    model, X = fitted
    table = outlier_words(model, X[18:], feature_names=NAMES)
    assert table.empty
    assert list(table) == ["word", "excess", "n_documents", "document"]


def test_other_models_are_refused(topics):
    with pytest.raises(ValueError, match="needs a RobustPCA"):
        outlier_words(topics, ["tea"])
