"""partial_fit finds new subjects, and invents neither themes nor trends."""

import copy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import FunctionTransformer

from sktextsem import PretrainedEncoder, ThemeModel
from sktextsem.datasets import fetch_banking77
from sktextsem.inspection import topic_effects
from sktextsem.metrics import topic_coherence
from sktextsem.themes import _updating
from tests.estimators import EMBED, require
from tests.themes.corpora import messages, theme_model

TEXTS, Y = messages(range(6), [40, 30, 25, 20, 15, 10])


@pytest.fixture(scope="module")
def fitted():
    return theme_model(n_parents=3).fit(TEXTS)


@pytest.fixture
def model(fitted):
    return copy.deepcopy(fitted)


def test_a_later_batch_adds_what_is_new_and_moves_nothing_else(model):
    model.rename({1: "Theft"}).set_aside([5])
    labels, names = model.labels_, model.themes_["name"]
    texts, y = messages([0, 5, 6, 8], [15, 15, 20, 12], seed=1)
    model.partial_fit(["", *texts])
    assert model.new_themes_ == [6, 7]
    expected = pd.Series({0: 0, 5: -1, 6: 6, 8: 7})[y]
    assert_array_equal(model.labels_, np.r_[labels, -1, expected])
    assert model.themes_["name"].tolist() == [*names, "broken printer", "cold soup"]
    assert "printer" in " ".join(model.themes_["words"][6])
    assert model.predict(messages([6], 2, seed=2)[0]).tolist() == [6, 6]
    assert np.isfinite(topic_coherence(model, TEXTS + texts)).all()


def test_nothing_new_adds_nothing_even_if_a_theme_surges(model):
    texts, y = messages(range(6), [5, 5, 5, 5, 5, 150], seed=1)
    assert model.partial_fit(texts).new_themes_ == []
    assert_array_equal(model.labels_[-len(y) :], y)
    assert model.partial_fit(TEXTS[:3]).labels_[-3:].tolist() == [0, 0, 0]


def test_a_batch_that_outweighs_the_history_still_gets_themes():
    model, (texts, y) = theme_model().fit(TEXTS[:12]), messages([2, 4, 6, 8], 30)
    model.partial_fit(texts)
    assert adjusted_rand_score(y, model.labels_[12:]) > 0.95
    assert model.merge([0, 4]).new_themes_ == [1, 2, 3]


def test_a_batch_that_dwarfs_the_first_fit_warns():
    model = theme_model().fit(TEXTS[:12])
    with pytest.warns(UserWarning, match="128 new texts.*too coarse"):
        model.partial_fit(TEXTS[12:])


def test_a_theme_that_was_set_aside_does_not_come_back(model):
    variant = [f"urgent {text}" for text in messages([4], 30, seed=1)[0]]
    model.set_params(allow_noise=False).set_aside([4]).partial_fit(variant)
    assert (model.new_themes_, set(model.labels_[-30:])) == ([], {-1})
    assert model.partial_fit(["lost wolves hunt in packs"]).labels_[-1] == 0


def test_a_known_outlier_that_comes_again_and_again_is_a_theme(model):
    assert model.partial_fit(["cold soup"]).labels_[-1] == -1
    assert set(model.partial_fit(["cold soup"] * 50).labels_[-51:]) == {6}


def test_earlier_outliers_join_a_theme_once_there_are_enough(model):
    texts, _ = messages([9], 14, seed=1)
    assert model.partial_fit(texts[:2]).labels_[-2:].tolist() == [-1, -1]
    assert model.partial_fit(texts[2:]).labels_[-14:].tolist() == [6] * 14
    assert len(model.parents_) == 3  # as was asked for


def test_many_copies_of_a_new_text_are_a_theme(model):
    model.set_params(n_parents="auto").partial_fit(["server is down"] * 30)
    assert model.labels_[-30:].tolist() == [6] * 30
    assert model.themes_["parent"][6] == 3


def test_variants_of_a_repeated_text_are_one_theme_as_in_a_fit(model):
    texts = ["server is down"] * 30 + ["Server is down"] * 30
    assert set(model.partial_fit(texts).labels_[-60:]) == {6}


def test_variants_of_a_text_are_not_each_others_neighbours(model):
    variants = [text.upper() for text in TEXTS]
    expected = model.score_samples(TEXTS)
    # Both have the same distinct embeddings as the fitted model.
    labelled = ThemeModel.from_labels(TEXTS + variants, [*Y, *Y], encoder=model.encoder)
    for other in labelled, model.partial_fit(variants):
        assert np.median(abs(other.score_samples(TEXTS) - expected)) < 1e-3


def test_a_given_number_of_parents_holds_beside_themes_that_were_set_aside(model):
    model.set_aside([0, 1, 2, 3, 4]).partial_fit(["wolves hunt in packs"] * 30)
    assert (model.new_themes_, len(model.parents_)) == ([6], 1)


def test_a_coarse_theme_is_not_divided_by_more_of_the_same(model):
    model.set_params(allow_noise=False).merge([0, 1, 2])
    model.partial_fit(messages(range(6), 60, seed=1)[0])
    assert model.new_themes_ == []
    assert model.themes_["size"].tolist() == [275, 80, 75, 70]


def trickle(model, texts):
    for start in range(0, len(texts), 4):
        model.partial_fit(texts[start : start + 4])
    return model.labels_[-len(texts) :]


@pytest.mark.parametrize("allow_noise", [True, False])
def test_a_subject_that_arrives_slowly_becomes_one_theme(allow_noise):
    old, y = messages([0, 2, 4], 30)
    model = theme_model(allow_noise=allow_noise).fit(old)
    labels = model.labels_
    assert trickle(model, messages([1], 40)[0]).tolist() == [3] * 40
    assert_array_equal(model.labels_[: len(y)], labels)


def test_a_subject_that_arrives_one_text_at_a_time_gets_its_name_and_words(model):
    for text in messages([8], 12)[0]:
        model.partial_fit([text])
    assert model.themes_["name"][6] == "cold soup"
    assert "soup" in " ".join(model.themes_["words"][6])


@pytest.mark.parametrize("edit", ["merge", "split", "set_aside"])
def test_texts_that_the_user_placed_never_move(edit):
    model = theme_model(allow_noise=False).fit(messages([0, 2, 4], 30)[0])
    texts = messages([1], 24)[0]
    (host,) = set(trickle(model, texts[:4]))
    getattr(model, edit)([host, (host + 1) % 3] if edit == "merge" else host)
    labels = model.labels_
    model.partial_fit(texts[4:])
    assert_array_equal(model.labels_[: len(labels)], labels)


def test_a_subject_is_found_after_a_long_history():
    model = theme_model(allow_noise=False).fit(messages([0, 2, 4], 10)[0])
    for seed in range(1, 4):
        assert model.partial_fit(messages([0, 2, 4], 60, seed)[0]).new_themes_ == []
    assert model.partial_fit(messages([1], 30)[0]).labels_[-30:].tolist() == [3] * 30


def test_rows_beyond_the_graph_follow_it(model, monkeypatch):
    monkeypatch.setattr(_updating, "_MAX_NOT_FIXED", 80)
    monkeypatch.setattr(_updating, "MAX_NODES", 140)
    texts, y = messages([0, 2, 6], 100, seed=1)
    model.set_params(allow_noise=False)
    assert_array_equal(model.partial_fit(texts).labels_, np.r_[Y, y])


def test_unlabelled_texts_of_a_known_subject_are_no_new_theme():
    labels = np.where(np.arange(len(Y)) % 4 == 0, Y, -1)
    model = ThemeModel.from_labels(TEXTS, labels, encoder=theme_model().encoder)
    assert model.partial_fit(messages(range(6), 5, seed=1)[0]).new_themes_ == []


@pytest.fixture(scope="module")
def bank(obtain):
    """Shuffled messages of 13 classes, and a model that looks their features up."""
    require(EMBED)
    texts, y = obtain(fetch_banking77, return_X_y=True)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(y % 6 == 0))
    texts = np.array(texts, object)[rows]
    features = dict(zip(texts, obtain(PretrainedEncoder().fit_transform, texts)))
    any_row = features[texts[0]]  # for the phrases of names
    encoder = FunctionTransformer(
        lambda some: np.array([features.get(text, any_row) for text in some])
    )
    return texts, y[rows], lambda: ThemeModel(encoder=encoder)


def test_a_second_half_of_real_messages_adds_no_themes_and_no_trends(bank):
    texts, _, new_model = bank
    is_later = np.arange(len(texts)) >= len(texts) // 2
    model = new_model().fit(texts[~is_later]).partial_fit(texts[is_later])
    assert len(model.new_themes_) <= 0.05 * len(model.themes_)
    effects = topic_effects(model, texts, pd.DataFrame({"later": is_later}))
    assert (effects["q_value"] >= 0.05).all()


def test_withheld_classes_of_real_messages_come_back(bank):
    texts, y, new_model = bank
    withheld, half = np.unique(y)[::3], len(y) // 2
    first = np.flatnonzero(~np.isin(y[:half], withheld))
    model = new_model().fit(texts[first]).partial_fit(texts[half:])
    classes = pd.Series(np.r_[y[first], y[half:]]).groupby(model.labels_)
    found = classes.agg(lambda some: some.mode()[0])[model.new_themes_]
    assert np.isin(withheld, found).mean() >= 0.7
    assert found.isin(withheld).mean() >= 0.75
