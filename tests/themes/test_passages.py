"""ThemeModel(unit="passage"), on reviews whose subjects are known."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sktextsem import ThemeModel
from sktextsem.inspection import (
    label_documents,
    summarize,
    top_documents,
    top_words_by_group,
    topic_effects,
    topic_prevalence,
)
from tests.themes.corpora import messages, theme_model
from tests.themes.reviews import (
    SUBJECTS,
    Opinionated,
    passage_model,
    reviews,
    sentence,
    subject_ids,
)

TEXTS, TONES = reviews()
HAS = TONES != 0


@pytest.fixture(scope="module")
def fitted():
    return passage_model().fit(TEXTS)


@pytest.fixture
def model(fitted):
    return pickle.loads(pickle.dumps(fitted))


def test_themes_are_subjects_whatever_the_tone(model):
    ids = subject_ids(model)
    assert model.themes_.loc[ids, "name"].tolist() == SUBJECTS
    assert len(model.themes_) == len(SUBJECTS)
    assert model.get_feature_names_out()[ids].tolist() == SUBJECTS
    # A few passages are outliers.
    found = model.transform(TEXTS).toarray()[:, ids]
    assert (found <= HAS).all()
    assert found.sum() >= 0.97 * HAS.sum()


def test_sizes_and_shares_count_documents():
    texts = [*TEXTS, "Pizza was good. Pizza was bad. Pizza was good. Music was bad."]
    model = passage_model(allow_noise=False)
    counts, ids = model.fit_transform(texts), subject_ids(model)
    assert_array_equal(counts.toarray(), model.transform(texts).toarray())
    assert_array_equal(counts.toarray()[:, ids], [*HAS, [3, 0, 0, 1, 0]])
    sizes = HAS.sum(axis=0) + np.array([1, 0, 0, 1, 0])
    assert_array_equal(model.themes_.loc[ids, "size"], sizes)
    assert_allclose(
        model.themes_.loc[ids, "share"], sizes / (HAS.any(axis=1).sum() + 1)
    )
    assert model.themes_["size"].is_monotonic_decreasing
    assert model.parents_["size"].max() <= len(texts)


def test_the_main_theme_is_the_commonest_or_else_the_first(model):
    pizza, waiter, *_ = subject_ids(model)
    texts = [
        "Waiter was bad. Pizza was good. Pizza was great.",
        "Waiter was bad. Pizza was good.",
    ]
    assert model.predict(texts).tolist() == [pizza, waiter]
    assert_array_equal(model.predict(TEXTS), model.labels_)


@pytest.mark.parametrize("allow_noise", [True, False])
def test_one_long_text_makes_no_theme_and_leaves_no_word(allow_noise):
    rng = np.random.default_rng(0)
    long = " ".join(sentence("garden", 1, rng) for _ in range(40))
    fitted = passage_model(allow_noise=allow_noise).fit([*TEXTS, long])
    updated = passage_model(allow_noise=allow_noise).fit(TEXTS).partial_fit([long])
    for model in fitted, updated:
        assert len(model.themes_) == len(SUBJECTS)
        assert (model.labels_[-1] >= 0) or allow_noise
        assert b"garden" not in pickle.dumps(model)


def test_a_later_batch_adds_a_new_subject(model):
    texts, tones = reviews(60, seed=1, subjects=["pizza", "garden"])
    before = model.transform(TEXTS).toarray()
    model.partial_fit(texts)
    (new,) = model.new_themes_
    assert model.themes_.loc[new, "name"] == "garden"
    assert model.themes_.loc[new, "size"] == np.count_nonzero(tones[:, 1])
    assert (model.transform(TEXTS).toarray()[:, :-1] >= before).all()


def test_edits_count_a_document_once(model):
    pizza, waiter, parking, music, _ = subject_ids(model)
    has = model.transform(TEXTS).toarray() > 0
    model.merge([pizza, waiter]).set_aside(parking).split(music)
    assert model.themes_.loc[pizza, "size"] == has[:, [pizza, waiter]].any(axis=1).sum()
    assert_array_equal(model.themes_["size"], model.transform(TEXTS).getnnz(axis=0))
    assert_array_equal(model.predict(TEXTS), model.labels_)
    table = label_documents(
        model, ["Parking was bad.", "Parking was bad. Pizza was bad."]
    )
    assert table["status"].tolist() == ["set aside", "theme"]


@pytest.mark.parametrize("level", ["theme", "parent"])
def test_every_table_has_the_models_sizes_and_shares(model, level):
    own = model.themes_ if level == "theme" else model.parents_
    summary = summarize(model, TEXTS, level=level)
    assert_allclose(summary.loc[own.index, ["size", "share"]], own[["size", "share"]])
    assert summary.loc[-1, "size"] == (model.labels_ < 0).sum()
    groups = [0] * len(TEXTS)
    prevalence = topic_prevalence(model, TEXTS, groups, level=level)
    assert_allclose(prevalence["prevalence"], own["share"])
    words = top_words_by_group(model, TEXTS, groups, level=level)
    assert_allclose(words["size"], own["size"])


def test_tables_look_beyond_the_main_theme(model):
    texts = [f"Pizza was good. {'Music was bad.' * (i % 2)}" for i in range(20)]
    music = subject_ids(model)[3]
    effects = topic_effects(model, texts, {"odd": np.arange(20) % 2}).set_index("theme")
    assert effects.loc[music, "effect"] == pytest.approx(1)
    assert music in top_documents(model, texts)["theme"].tolist()
    words = top_words_by_group(model, TEXTS, [0] * len(TEXTS)).set_index("theme")
    assert set(words.loc[music, "words"]) & set(SUBJECTS) == {"music"}


def test_a_document_without_a_passage_gets_a_status(model):
    texts = pd.Series(
        ["Music was bad. Pizza was good.", None, "N/A", "...", "No comment. Thanks!"],
        [*"abcde"],
    )
    table = label_documents(model, texts)
    assert table["status"].tolist() == ["theme", "blank"] + ["no answer"] * 3
    assert table["themes"].tolist() == ["music; pizza"] + [""] * 4
    assert model.transform(texts).getnnz(axis=1).tolist() == [2, 0, 0, 0, 0]
    assert np.isfinite(model.score_samples(texts)).tolist() == [True] + [False] * 4


def test_all_of_a_huge_document_is_read(model):
    counts = model.transform(["Pizza was good. " * 10_000 + "Music was bad."])
    assert counts.toarray()[0, subject_ids(model)].tolist() == [10_000, 0, 0, 1, 0]


def test_the_order_of_the_documents_does_not_matter(model):
    backwards = passage_model().fit(TEXTS[::-1])
    assert_array_equal(backwards.labels_[::-1], model.labels_)
    pd.testing.assert_frame_equal(backwards.themes_, model.themes_)


def test_a_fitted_model_keeps_its_unit(model):
    assert_array_equal(model.set_params(unit="text").predict(TEXTS), model.labels_)
    with pytest.raises(ValueError, match="unit must be"):
        passage_model(unit="sentence").fit(TEXTS)


def test_labelled_texts_are_passages_and_others_are_split():
    rng = np.random.default_rng(0)
    labels = SUBJECTS * 10
    texts = [sentence(subject, rng.choice([-1, 1]), rng) for subject in labels]
    texts[0] += " Music was bad."
    model = ThemeModel.from_labels(texts, labels, unit="passage", encoder=Opinionated())
    assert model.themes_["size"].tolist() == [10] * 5
    assert model.transform(texts).sum() == 50
    table = label_documents(model, ["Kolin music was bad. Balin pizza was good."])
    assert table["themes"].item() == "music; pizza"


def test_whole_texts_transform_to_indicators():
    texts, _ = messages([0, 4, 6])
    model = theme_model().fit([*texts, ""]).set_aside(1)
    expected = model.labels_[:, None] == model.themes_.index.to_numpy()
    assert_array_equal(model.transform([*texts, ""]).toarray(), expected)


def test_partitions_are_cleaned_and_split_on_the_workers(dask_client):
    bag = pytest.importorskip("dask.bag")

    def as_mails(texts):
        return [f"<p>{text}</p>Kind regards,<br>The garden team" for text in texts]

    model = passage_model().fit(as_mails(reviews()[0]))
    texts, tones = reviews(30, seed=1)
    mails = bag.from_sequence(as_mails(texts), npartitions=3)
    columns = model.themes_.index.get_indexer(subject_ids(model))
    counts = model.transform(mails).compute().toarray()
    assert_array_equal(counts[:, columns], tones != 0)
    assert counts.sum() == np.count_nonzero(tones)
    assert_array_equal(model.predict(mails).compute(), model.predict(as_mails(texts)))
