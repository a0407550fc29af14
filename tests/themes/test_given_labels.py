"""A model from labels predicts by a classifier, which follows later edits."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sktextsem import ThemeModel
from tests.themes.corpora import Summing, messages

# The labels follow one weak word, so a text's neighbours often have the other label.
WORDS = ["balin", "kodor"]


def texts_and_labels(seed):
    texts, subjects = messages([0, 4, 8], 40, seed)
    texts = [text.replace("balin", "mivak").replace("kodor", "zupem") for text in texts]
    y = np.where(subjects == 8, 2, np.arange(120) % 2)
    return [f"{text} {WORDS[row % 2]}" for row, text in enumerate(texts)], y


@pytest.fixture
def model():
    return ThemeModel.from_labels(
        *texts_and_labels(0), encoder=Summing(), allow_noise=False
    )


def test_labels_that_are_not_clusters_are_learned(model):
    texts, y = texts_and_labels(1)
    predicted = pickle.loads(pickle.dumps(model)).predict(texts)
    assert np.mean(predicted == y) > 0.95
    assert_array_equal(model.partial_fit(texts).labels_[120:], predicted)


def test_predictions_follow_edits_and_new_themes(model):
    texts, _ = texts_and_labels(1)
    before = model.predict(texts)
    assert_array_equal(model.merge([1, 0]).predict(texts), np.maximum(before, 1))
    assert_array_equal(model.set_aside(2).predict(texts), np.where(before == 2, -1, 1))
    cards, trains = model.split(1).predict(texts[:80]).reshape(2, 40)
    assert {*np.unique(cards), *np.unique(trains)} == {1, 3}
    assert len(set(cards)) == len(set(trains)) == 1
    model.partial_fit(messages([9])[0])
    assert set(model.predict(messages([9], seed=1)[0])) == set(model.new_themes_) == {4}


def test_a_text_on_another_subject_is_still_an_outlier():
    model = ThemeModel.from_labels(*texts_and_labels(0), encoder=Summing())
    assert np.mean(model.predict(messages([9])[0]) == -1) >= 0.8
    assert np.mean(model.predict(texts_and_labels(1)[0]) == -1) <= 0.02
