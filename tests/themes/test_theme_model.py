import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from sktextsem import ThemeModel
from sktextsem.datasets import fetch_banking77
from sktextsem.inspection import label_documents, summarize
from tests.estimators import EMBED, require
from tests.themes.corpora import SUBJECTS, Summing, messages, theme_model

TEXTS, Y = messages(range(6), [40, 30, 25, 20, 15, 10])


@pytest.fixture(scope="module")
def stored():
    return pickle.dumps(theme_model(n_parents=3).fit(TEXTS))


@pytest.fixture
def model(stored):
    return pickle.loads(stored)


def test_themes_parents_and_their_tables(model):
    assert_array_equal(model.labels_, Y)
    themes, parents = model.themes_, model.parents_
    assert list(themes) == ["name", "parent", "size", "share", "words"]
    assert list(parents) == ["name", "size", "share", "words"]
    assert themes["name"].tolist() == SUBJECTS[:6]
    assert themes["parent"].tolist() == [0, 0, 1, 1, 2, 2]
    assert parents["size"].tolist() == [70, 45, 25]
    assert themes["share"].sum() == pytest.approx(1)
    assert "lost" in themes["words"][0][0]


def test_new_texts_go_to_their_themes_and_outliers_to_none(model):
    texts, y = messages(range(6), 3, seed=1)
    odd = ["wolves hunt in packs", "", "12345"]
    assert model.predict(texts + odd).tolist() == [*y, -1, -1, -1]
    scores = model.score_samples([*texts, *odd])
    assert scores[:-3].min() > scores[-3] > scores[-2] == scores[-1] == -np.inf


def test_order_copies_and_blanks_change_nothing(model):
    corpus = np.array([*TEXTS, *TEXTS, "", "\u200b"], object)
    order = np.random.default_rng(0).permutation(len(corpus))
    other = theme_model(n_parents=3, random_state=1, n_jobs=2).fit(corpus[order])
    assert_array_equal(other.labels_, np.r_[Y, Y, -1, -1][order])
    columns = ["name", "parent", "words"]
    assert_frame_equal(other.themes_[columns], model.themes_[columns])


def test_known_texts_are_not_encoded_again_nor_kept(model, stored):
    before = Summing.n_encoded
    summarize(model.merge([2, 3]).split(0), TEXTS)
    model.score_samples(TEXTS)
    assert Summing.n_encoded == before
    assert not any(text.encode() in stored for text in TEXTS)


@pytest.mark.filterwarnings("ignore:.*have no words")
@pytest.mark.parametrize("texts", [["tea"], ["tea"] * 9, ["hot tea", "", "late bus"]])
def test_a_tiny_corpus_is_one_named_theme(texts):
    model = theme_model().fit(texts)
    assert model.labels_.tolist() == [0 if text else -1 for text in texts]
    assert model.themes_["name"].item()
    assert model.partial_fit(["tea", "ink"]).labels_[-2] in (0, -1)


def test_a_corpus_without_words_is_sorted_by_meaning_and_says_so():
    with pytest.warns(UserWarning, match="no words"):
        model = theme_model().fit(["the and"] * 6 + ["is it"] * 6)
    assert model.themes_["size"].tolist() == [6, 6]
    assert model.partial_fit(["the and", "tea"]).labels_[-2] == model.labels_[0]


@pytest.mark.parametrize(
    ("options", "texts", "message"),
    [
        ({}, ["", " "], "blank"),
        ({"n_themes": 3}, ["tea", "bus", "tea"], "n_themes=3"),
        ({"encoder": TfidfVectorizer()}, TEXTS, "TruncatedSVD"),
        ({"vectorizer": TfidfVectorizer(ngram_range=(2, 1))}, TEXTS, "ngram_range"),
        ({"namer": "gpt"}, TEXTS, "namer"),
    ],
)
def test_what_cannot_be_sorted_is_refused(options, texts, message):
    with pytest.raises((ValueError, TypeError), match=message):
        theme_model(**options).fit(texts)


def test_a_namer_gets_words_and_typical_texts_and_may_fail():
    def namer(words, texts):
        assert 0 < len(texts) <= 10
        assert set(texts) <= set(TEXTS)
        if "train" in texts[0]:
            raise ConnectionError("no answer")
        return "Cards" if "card" in texts[0] else words[0].upper()

    with pytest.warns(UserWarning, match="3 of 9 .*no answer"):
        names = theme_model(n_parents=3, namer=namer).fit(TEXTS).themes_["name"]
    assert names[[0, 1, 4]].tolist() == ["Cards", "Cards (stolen card)", "late train"]
    assert names[2].isupper()


@pytest.mark.parametrize(
    "column", [list, pd.Series, lambda v: pl.Series(v, strict=False)]
)
def test_names_from_a_spreadsheet_become_themes(column):
    labels = [f" {SUBJECTS[i].title()}" for i in Y]
    labels[:4] = [None, "", "unassigned", "Lost Card "]
    model = ThemeModel.from_labels(TEXTS, column(labels), encoder=Summing())
    assert model.themes_["name"].tolist() == [name.title() for name in SUBJECTS[:6]]
    assert_array_equal(model.labels_, np.r_[-1, -1, -1, Y[3:]])
    texts, y = messages(range(6), 3, seed=1)
    assert_array_equal(model.predict(texts), y)


def test_numbers_stay_the_ids_and_a_few_labels_are_enough():
    labels = np.where(np.arange(len(Y)) % 3 == 0, 7.0 * Y + 2, np.nan)
    model = ThemeModel.from_labels(TEXTS, labels, encoder=Summing(), allow_noise=False)
    assert model.themes_.index.tolist() == [2, 9, 16, 23, 30, 37]
    texts, y = messages(range(6), 3, seed=1)
    assert_array_equal(model.predict(texts), 7 * y + 2)
    assert model.split(2).themes_.index[-1] == 38


@pytest.mark.filterwarnings("ignore:.*have no words")
def test_labels_that_do_not_fit_their_texts():
    for labels, message in [
        ([0], "one entry"),
        ([0.5, 1], "whole"),
        ([-1, None], "no theme"),
    ]:
        with pytest.raises(ValueError, match=message):
            ThemeModel.from_labels(["tea", "bus"], labels, encoder=Summing())
    with pytest.warns(UserWarning, match="position 1, have a copy"):
        model = ThemeModel.from_labels(
            ["tea"] * 3 + ["bus"], [4, 5, 4, 5], encoder=Summing()
        )
    assert model.labels_.tolist() == [4, 4, 4, 5]


def test_defaults_on_real_messages(obtain):
    require(EMBED)
    texts, y = obtain(fetch_banking77, "test", return_X_y=True)
    rows = np.flatnonzero(y % 8 == 0)[::2]
    model = ThemeModel().fit([texts[row] for row in rows])
    assert adjusted_mutual_info_score(y[rows], model.labels_) > 0.75
    assert model.predict(["Wolves hunt in packs"]).tolist() == [-1]


def test_parts_that_are_fitted_already():
    encoder, words = Summing(), TfidfVectorizer().fit(TEXTS)
    encoder.fitted_ = True
    parts = {"encoder": FrozenEstimator(encoder), "vectorizer": FrozenEstimator(words)}
    model = theme_model(**parts).fit(TEXTS).partial_fit(messages([8])[0])
    assert_array_equal(model.labels_, [*Y, *[6] * 20])


def test_given_numbers():
    model = theme_model(n_themes=3, n_parents=2).fit(TEXTS)
    assert adjusted_rand_score(Y // 2, model.labels_) == 1
    assert len(model.parents_) == 2


def test_exported_names_come_back_as_they_were_given():
    model = ThemeModel(encoder=Summing()).fit([*TEXTS, ""]).rename({1: "+ Fees"})
    names = model.themes_["name"].to_dict()
    sheet = summarize(model, [*TEXTS, ""], plain=True)["name"]
    assert (sheet[1], sheet[-1]) == ("'+ Fees", "unassigned")
    assert model.rename(sheet).themes_["name"].to_dict() == names
    labels = ["No theme", *label_documents(model, TEXTS)["name"][1:]]
    again = ThemeModel.from_labels(TEXTS, labels, encoder=Summing())
    assert set(again.themes_["name"]) == set(names.values())


def test_labels_that_were_sorted_apart_from_their_texts():
    labels = pd.Series(Y).sort_values(ascending=False)
    with pytest.raises(ValueError, match=r"labels\.loc\[X\.index\]"):
        ThemeModel.from_labels(pd.Series(TEXTS), labels, encoder=Summing())


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_corrected_sheet_loses_nothing(suffix, tmp_path):
    starts = ["@ann ", "=1 ", "- ", " +", "'@ann ", "a\r\nb ", "\x0b", "a\x01"]
    texts = [start + text for start, text in zip(starts * 20, TEXTS)]
    texts += ["N/A", "null", TEXTS[0] + " lost" * 7000]
    model = theme_model().fit([*texts, None])
    model.rename({0: "None", 1: "=Fees", 2: "N/A"})
    sheet = label_documents(model, [*texts, None])
    expected = model.themes_["name"].reindex(model.labels_).tolist()
    for row in [*range(len(starts)), -4, -3, -2]:
        sheet.loc[sheet.index[row], "name"] = expected[row] = "Checked"
    sheet.loc[0, "name"] = " checked"
    path = tmp_path / f"sheet.{suffix}"
    if suffix == "csv":
        sheet.to_csv(path)
        sheet = pd.read_csv(path)
    else:
        sheet.to_excel(path)
        sheet = pd.read_excel(path)
    sheet = sheet.sort_values("name")
    again = ThemeModel.from_labels(sheet["text"], sheet["name"], encoder=Letters())
    names = again.themes_["name"].reindex(again.predict([*texts, None]))
    assert names.fillna("").tolist() == pd.Series(expected).fillna("").tolist()


class Letters(Summing):
    """Like `Summing`, but no text has all-zero features."""

    def transform(self, X):
        return super().transform([f"{text} word" for text in X])


def test_no_automatic_name_means_no_theme():
    texts = [text.replace("lost card", "unassigned") for text in TEXTS]
    for namer in None, lambda words, texts: "No Theme":
        model = theme_model(cleaner=None, namer=namer).fit(texts)
        names = label_documents(model, texts)["name"]
        again = ThemeModel.from_labels(texts, names, cleaner=None, encoder=Summing())
        assert adjusted_rand_score(model.labels_, again.labels_) == 1
        assert again.labels_.min() == 0


def test_a_share_is_of_the_texts_that_are_not_blank():
    texts = [*TEXTS, "", None, np.nan, "wolves hunt in packs"]
    model = theme_model().fit(texts).set_aside(5)
    assert model.themes_["share"].tolist() == (np.bincount(Y)[:5] / 141).tolist()
    assert model.parents_["share"].sum() == pytest.approx(130 / 141)
