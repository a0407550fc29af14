"""The default encoder on real messages, beside the plain baselines."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from sktextsem import CodebookClassifier, PretrainedEncoder, ThemeModel, datasets
from tests.classification.codebook.surveys import NONE, only
from tests.estimators import EMBED, require


@pytest.fixture(scope="module")
def bank(obtain, tmp_path_factory):
    """Return 1,000 messages in 25 classes, with features, codes and encoder."""
    require(EMBED)
    data = obtain(datasets.fetch_banking77, "test")
    rows = np.random.default_rng(0).permutation(np.flatnonzero(data.target < 25))
    texts, codes = (
        np.array(data.data, object)[rows],
        np.array(data.target_names, object),
    )
    encoder = PretrainedEncoder(memory=tmp_path_factory.mktemp("features"))
    features = normalize(encoder.fit_transform(texts))
    return texts, features, codes[data.target[rows]], codes[:25], encoder


def test_names_alone_beat_the_nearest_name_on_even_and_uneven_classes(bank):
    texts, features, y, codes, encoder = bank
    names = normalize(encoder.transform([code.replace("_", " ") for code in codes]))
    nearest = codes[(features @ names.T).argmax(axis=1)]
    one_common = np.r_[np.flatnonzero(y == y[0]), np.flatnonzero(y != y[0])[:17]]
    for rows in slice(None), np.isin(y, codes[::2]), one_common:
        found = (
            CodebookClassifier(codes, encoder=encoder)
            .fit(texts[rows])
            .predict(texts[rows])
        )
        assert np.mean(found == y[rows]) >= np.mean(nearest[rows] == y[rows])


@pytest.mark.parametrize("n_coded", [20, 300])
def test_coded_texts_beat_logistic_regression_and_calibrate(bank, n_coded):
    texts, features, y, codes, encoder = bank
    read, rest = slice(n_coded), slice(n_coded, None)
    peer = (
        LogisticRegression(C=100)
        .fit(features[read], y[read])
        .score(features[rest], y[rest])
    )
    model = CodebookClassifier(codes, encoder=encoder).fit(texts, only(y, read))
    is_right = model.predict(texts[rest]) == y[rest]
    assert is_right.mean() > peer
    confidence = model.predict_proba(texts[rest]).max(axis=1)
    assert confidence.mean() == pytest.approx(is_right.mean(), abs=1 / np.sqrt(n_coded))

    themes = ThemeModel.from_labels(texts[read], y[read], encoder=encoder)
    names = themes.themes_["name"].reindex(themes.predict(texts[rest]))
    assert np.mean(names == y[rest]) >= peer


def test_suggested_texts_teach_more_than_random_ones(bank):
    texts, _, y, codes, encoder = bank
    model, read = CodebookClassifier(codes, encoder=encoder).fit(texts), []
    for _ in range(4):
        read += model.suggest(texts, 30).tolist()
        model.fit(texts, only(y, read))
    n_errors = np.sum(model.predict(texts) != y)
    assert n_errors < 0.8 * np.sum(
        model.fit(texts, only(y, slice(120))).predict(texts) != y
    )


def test_classes_that_the_codebook_lacks_get_no_code(bank):
    texts, _, y, codes, encoder = bank
    y = np.where(np.isin(y, codes[::5]), NONE, y)
    model = CodebookClassifier(np.delete(codes, np.s_[::5]), encoder=encoder)
    is_none = model.fit(texts, only(y, slice(150))).predict(texts[150:]) == NONE
    assert is_none[y[150:] == NONE].mean() >= 0.6
    assert is_none[y[150:] != NONE].mean() <= 0.1
