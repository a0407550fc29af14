"""label_passages and top_passages: offsets, tone and quotations."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sktextsem import ThemeModel, WordCounter
from sktextsem.datasets import fetch_semeval
from sktextsem.inspection import label_passages, top_passages, topic_impact
from tests.themes.corpora import FILLERS
from tests.themes.reviews import (
    BLAME,
    PRAISE,
    SUBJECTS,
    Opinionated,
    passage_model,
    reviews,
)

TEXTS, TONES = reviews()
RATINGS = 3.0 + TONES.sum(axis=1)


@pytest.fixture(scope="module")
def model():
    return passage_model(allow_noise=False).fit(TEXTS)


def test_each_passage_has_its_subject_tone_and_place(model):
    table = label_passages(model, TEXTS)
    tones = TONES[table["document"], table["name"].map(SUBJECTS.index)]
    assert len(table) == np.count_nonzero(TONES)
    assert_array_equal(np.sign(table["tone"]), tones)
    assert table["tone"].abs().between(0.25, 1).all()
    assert_array_equal(table["parent"], model.themes_.loc[table["theme"], "parent"])
    for row in table.itertuples():
        assert TEXTS[row.document][row.start : row.end] == row.text
    alone = label_passages(model, TEXTS[:1])
    assert_allclose(alone["tone"], table["tone"][: len(alone)], atol=1e-6)


def test_offsets_are_into_the_original_and_cells_are_escaped(model):
    html = "<div><p>The <b>pizza</b> was good.</p><p>Music was bad!</p></div>"
    texts = pd.Series([None, html, "N/A", "=pizza was bad"], index=[*"abcd"])
    table = label_passages(model, texts)
    assert table["document"].tolist() == [*"bbd"]
    expected = ["The <b>pizza</b> was good.", "Music was bad!", "'=pizza was bad"]
    assert table["text"].tolist() == expected
    assert html[table["start"][1] : table["end"][1]] == "Music was bad!"
    assert label_passages(model, [None, "N/A"], ratings=[1, 2]).empty
    assert top_passages(model, [None, "N/A"]).empty


def test_a_passages_tone_never_sees_its_own_rating(model):
    texts, ratings = [*TEXTS, TEXTS[0]], np.append(RATINGS, 3)
    before = label_passages(model, texts, ratings=ratings)
    ratings[[0, -1]] = -2, np.nan
    after = label_passages(model, texts, ratings=ratings)
    is_own = before["document"].isin([0, len(TEXTS)])
    assert_array_equal(before["tone"][is_own], after["tone"][is_own])
    assert (before["tone"] != after["tone"]).any()


def test_ratings_teach_words_of_tone_that_the_encoder_does_not_know(model):
    rng = np.random.default_rng(0)
    is_praise = rng.random(300) < 0.5
    texts = [
        f"{rng.choice(SUBJECTS)} {rng.choice(FILLERS)} {'ace' if praise else 'naff'} "
        + rng.choice(["", "", "was good" if praise else "was bad"])
        for praise in is_praise
    ]
    is_new = np.array(["was" not in text for text in texts])
    before, after = (
        roc_auc_score(
            is_praise[is_new], label_passages(model, texts, ratings=r)["tone"][is_new]
        )
        for r in (None, is_praise)
    )
    assert before < 0.7 < 0.9 < after


def test_ratings_that_say_nothing_leave_the_tone(model):
    ratings = np.random.default_rng(0).permutation(RATINGS)
    tones = (label_passages(model, TEXTS, ratings=r)["tone"] for r in (None, ratings))
    assert np.corrcoef(*tones)[0, 1] > 0.95


def test_a_mention_that_goes_with_low_ratings_erases_no_complaint(model):
    has_garden = np.arange(len(TEXTS)) % 3 == 0
    texts = [
        f"{t} We sat in the garden." if has else t for t, has in zip(TEXTS, has_garden)
    ]
    table = label_passages(model, texts, ratings=RATINGS - 3 * has_garden)
    assert (
        table["tone"][
            table["text"].str.contains("|".join(f"was {word}" for word in BLAME))
        ]
        < -0.25
    ).all()


def test_near_copies_have_their_own_tones():
    def encode(texts):
        stars = [
            " ".join(["good" if "5" in text else "bad"] * ("stars" in text))
            for text in texts
        ]
        return Opinionated().transform(map(" ".join, zip(texts, stars)))

    texts = [f"I would give the pizza {n} stars" for n in (1, 5)]
    model = passage_model(unit="text", encoder=FunctionTransformer(encode))
    table = label_passages(model.fit([*TEXTS, *texts]), texts)
    assert np.sign(table["tone"]).tolist() == [-1, 1]


def test_an_encoder_that_knows_no_opinion_gives_a_warning():
    texts = [f"{a} {b} und {c}" for a, b, c in combinations(FILLERS[:8], 3)]
    model = passage_model(encoder=make_pipeline(TfidfVectorizer(), TruncatedSVD(4)))
    model.fit(texts)
    with pytest.warns(UserWarning, match="Every tone is 0"):
        label_passages(model, texts)


def test_ratings_where_low_is_best_give_a_warning(model):
    with pytest.warns(UserWarning, match="reverse the scale"):
        label_passages(model, TEXTS, ratings=-RATINGS)


def test_quotations_have_the_tone_and_differ(model):
    texts = [*TEXTS, *TEXTS, " ".join(TEXTS[:30])]
    table = top_passages(model, texts, 4, tone="positive")
    assert table["rank"].tolist() == [0, 1, 2, 3] * len(SUBJECTS)
    assert table["text"].str.contains("|".join(PRAISE)).all()
    assert not table["text"].duplicated().any()
    assert not table.duplicated(["theme", "document"]).any()
    listed = label_passages(model, texts).loc[table.index]
    pd.testing.assert_frame_equal(table.drop(columns="rank"), listed)
    of_parents = top_passages(model, texts, 1, level="parent")
    assert of_parents["parent"].tolist() == model.parents_.index.tolist()
    with pytest.raises(ValueError, match="tone must be"):
        top_passages(model, texts, tone="bad")


def test_a_complete_sentence_is_quoted_before_flawed_passages(model):
    best = "The pizza that we had on the last day was bad."
    texts = [
        "pizza bad",
        best.replace("The", "(the"),
        best.replace("had", "<i>had</i>"),
    ]
    assert top_passages(model, [*texts, best], 1)["text"].item() == best


def test_a_model_of_whole_texts_has_a_passage_for_each():
    table = label_passages(passage_model(unit="text").fit(TEXTS), TEXTS)
    assert table["text"].tolist() == list(filter(None, TEXTS))
    totals = TONES.sum(axis=1)[table["document"]]
    assert_array_equal(
        np.sign(table["tone"][totals != 0]), np.sign(totals[totals != 0])
    )


def test_tone_needs_texts():
    with pytest.raises(ValueError, match="X must be documents"):
        label_passages(KMeans(2).fit(np.eye(3)), np.eye(3))


def test_a_model_without_an_encoder_gets_the_default_one(obtain):
    pytest.importorskip("onnxruntime")
    texts = ["The pizza was delicious", "The pizza was burnt", "", "Rude waiter"]
    pipeline = make_pipeline(WordCounter(), KMeans(2, random_state=0)).fit(texts)
    table = obtain(label_passages, pipeline, texts)
    assert (table["tone"] > 0).tolist() == [True, False, False]


def test_real_reviews(obtain):
    pytest.importorskip("onnxruntime")
    data = obtain(fetch_semeval, "restaurants")
    model = obtain(ThemeModel(unit="passage").fit, data.data)
    by_sentence = data.opinions.groupby("sentence")["polarity"]
    polarity = by_sentence.first()[by_sentence.nunique() == 1]
    gold = data.sentences.assign(polarity=polarity)
    table = label_passages(model, data.data).merge(gold, on=["document", "text"])
    table = table[table["polarity"].isin(["positive", "negative"])]
    assert roc_auc_score(table["polarity"] == "positive", table["tone"]) > 0.93

    # Verdicts are a theme, but have no impact.
    signs = data.opinions["polarity"].map({"positive": 1, "negative": -1})
    ratings = signs.groupby(data.opinions["document"]).mean().reindex(range(440))
    verdict = model.predict(["I will never go back."]).item()
    impact = topic_impact(model, data.data, ratings.to_numpy())
    assert impact.loc[verdict, "name"] == "overall opinion"
    assert np.isnan(impact.loc[verdict, "impact"])
