"""topic_impact, on ratings with planted effects."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

from sktextsem.inspection import _impact, _regression, topic_impact
from sktextsem.inspection._impact import _estimate_impacts
from tests.themes.reviews import SUBJECTS, passage_model, reviews, subject_ids

TEXTS, TONES = reviews(300)
SAYS = TONES.any(axis=1)
COSTS = np.array([0.4, 1.5, 0.0, 0.9, 0.0])
RATINGS = 5 - (TONES < 0) @ COSTS + np.random.default_rng(0).normal(0, 0.3, 300)
STARS = RATINGS.round().clip(1, 5).astype(int)
WORDS = ["awful", "poor", "fair", "good", "great"]


@pytest.fixture(scope="module")
def model():
    return passage_model(allow_noise=False).fit(TEXTS)


def test_the_table_equals_least_squares_and_finds_the_planted_order(model):
    table = topic_impact(model, TEXTS, RATINGS)
    assert table["name"].tolist()[:3] == ["waiter", "music", "pizza"]
    assert (table["q_value"] < 0.05).tolist() == [True] * 3 + [False] * 2

    table, tones, y = table.loc[subject_ids(model)], TONES[SAYS], RATINGS[SAYS]
    design = np.c_[tones < 0, tones > 0, np.ones(len(y))]
    slopes = np.linalg.lstsq(design, y, rcond=None)[0][:5]
    assert_allclose(table["impact"], slopes * (tones < 0).mean(axis=0))
    assert_allclose(table["negative"], (tones < 0).mean(axis=0))
    assert_allclose(table["positive"], (tones > 0).mean(axis=0))
    assert_allclose(table["share"], model.themes_.loc[table.index, "share"])
    assert_allclose(table["mean_rating"], [y[has].mean() for has in (tones != 0).T])


@pytest.mark.parametrize("is_binary", [False, True])
def test_intervals_cover_and_noise_gives_no_findings(is_binary):
    rng, rates = np.random.default_rng(0), np.array([0.3, 0.1, 0.015, 0.2])
    costs = np.array([0.3, 0.2, 0.3, 0.0])
    covered, n_findings = [], 0
    for _ in range(150):
        complains = rng.random((300, 4)) < rates
        means = 0.9 - complains @ costs
        ratings = rng.binomial(1 if is_binary else 4, means) / (1 if is_binary else 4)
        table = _estimate_impacts(
            sp.csr_matrix(complains), sp.csr_matrix((300, 1)), ratings, 0.05
        )
        truth = -costs * rates
        covered.append((table["lower"] <= truth) & (truth <= table["upper"]))
        table = _estimate_impacts(
            sp.csr_matrix(complains),
            sp.csr_matrix((300, 1)),
            rng.permutation(ratings),
            0.05,
        )
        n_findings += (table["q_value"] < 0.05).any()
    assert (np.mean(covered, axis=0) > 0.84).all()
    assert 0.88 < np.mean(covered) < 0.96
    assert n_findings <= 13


@pytest.mark.parametrize(
    ("ratings", "scale"),
    [
        (STARS.tolist(), 1),
        ([f"{star} stars" for star in STARS], 1),
        ([f"{star},0/5" for star in STARS], 1),
        (pd.Categorical(6 - STARS, [5, 4, 3, 2, 1], ordered=True), 1),
        (STARS * 2.5 - 2.5, 2.5),
        ([f" {star} " for star in STARS], 1),
        (pd.array(STARS, dtype="Int64"), 1),
        (pd.Categorical(STARS * 2), 2),
        (pd.Categorical.from_codes(STARS - 1, WORDS, ordered=True), 1),
    ],
)
def test_ratings_as_people_store_them(model, ratings, scale):
    columns = ["impact", "lower", "upper"]
    expected = topic_impact(model, TEXTS, STARS)[columns] * scale
    assert_allclose(topic_impact(model, TEXTS, ratings)[columns], expected, atol=1e-6)


def test_booleans_and_gaps(model):
    has_gap = np.arange(300) % 4 == 0
    numbers = np.where(has_gap, np.nan, STARS > 3)
    expected = topic_impact(model, TEXTS, numbers)
    for gap in None, pd.NA, "", "N/A":
        cells = [gap if skip else star > 3 for star, skip in zip(STARS, has_gap)]
        pd.testing.assert_frame_equal(topic_impact(model, TEXTS, cells), expected)
    for steps in ["0", "1"], ["None", "Some"]:
        codes = np.where(has_gap, 2, STARS > 3)
        ordered = pd.Categorical.from_codes(codes, [*steps, "N/A"], ordered=True)
        table = topic_impact(model, TEXTS, ordered)
        assert_allclose(table["impact"], expected["impact"], atol=1e-6)
    words = np.where(has_gap, "Don't know", np.where(STARS > 3, "Yes", "No"))
    pd.testing.assert_frame_equal(topic_impact(model, TEXTS, words), expected)
    assert_allclose(expected["share"], model.themes_.loc[expected.index, "share"])
    assert expected["name"].iloc[0] == "waiter"


@pytest.mark.parametrize(
    ("ratings", "message"),
    [
        (np.array(WORDS)[STARS - 1], "no order, such as.*ordered=True"),
        (pd.Categorical.from_codes(STARS - 1, WORDS), "no order"),
        (["4/5", "7/10"] * 150, "mixes scales"),
        ([4] * 300, "is 4 for all"),
        ([None] * 300, "No document has both"),
        (STARS[:5], "5 values for 300"),
        (np.where(SAYS, np.inf, 1), "infinite at position"),
        (pd.date_range("2020", periods=300), "dates"),
        (pd.Series(STARS, range(1, 301)), "different pandas indexes"),
    ],
)
def test_bad_ratings_are_refused(model, ratings, message):
    with pytest.raises(ValueError, match=message):
        topic_impact(model, pd.Series(TEXTS), ratings)


@pytest.mark.parametrize("code", [99, 9, -1])
def test_a_code_for_no_answer_gives_a_warning(model, code):
    with pytest.warns(UserWarning, match=f"has {code}, far from"):
        topic_impact(model, TEXTS, np.where(np.arange(300) < 9, code, STARS))


def test_categories_in_alphabetical_order_give_a_warning(model):
    ratings = pd.Categorical(np.array(WORDS)[STARS - 1], ordered=True)
    with pytest.warns(UserWarning, match="alphabetical order"):
        topic_impact(model, TEXTS, ratings)


def test_a_complaint_is_not_blamed_for_what_only_goes_with_it():
    rng = np.random.default_rng(0)
    parking = rng.random(400) < 0.3
    pizza = rng.random(400) < np.where(parking, 0.1, 0.7)
    waiter = rng.random(400) < np.where(parking, 0.7, 0.1)
    texts = [
        "Music was good. "
        + "Parking was bad. " * a
        + "Pizza was good. " * b
        + "Waiter was bad." * c
        for a, b, c in np.c_[parking, pizza, waiter].tolist()
    ]
    ratings = 3.0 + pizza - waiter + rng.normal(0, 0.3, 400)
    model = passage_model(allow_noise=False).fit(TEXTS)
    _, waiter_id, parking_id, *_ = subject_ids(model)
    row = topic_impact(model.set_aside(waiter_id), texts, ratings).loc[parking_id]
    assert row["negative"] == parking.mean()
    assert -0.1 < row["lower"] < 0 < row["upper"] < 0.1


def test_documents_of_one_length_are_compared_with_those_that_praise(model):
    rng = np.random.default_rng(0)
    complains = rng.random((200, 2)) < 0.3
    words = np.where(complains, "bad", "good")
    texts = [f"Pizza was {a}. Music was {b}." for a, b in words]
    table = topic_impact(model, texts, 5 - complains @ [2, 1]).set_index("name")
    expected = -complains.mean(axis=0) * [2, 1]
    assert_allclose(table.loc[["pizza", "music"], "impact"], expected)


def test_too_few_documents_are_refused(model):
    with pytest.raises(ValueError, match="Only 2 documents have a rating"):
        topic_impact(model, ["Pizza was bad.", "Music was bad."], [1, 2])


def test_what_the_data_cannot_tell_is_missing(model):
    texts = [
        "Pizza was bad. Music was bad.",
        "Waiter was bad.",
        "Terrace was good.",
    ] * 4
    table = topic_impact(model, texts, [1, 2, 5] * 4).set_index("name")
    assert_allclose(table.loc[SUBJECTS, "impact"], [np.nan, -1, 0, np.nan, 0])


def test_parents_and_whole_texts(model):
    parents = topic_impact(model, TEXTS, RATINGS, level="parent")
    assert_allclose(parents["share"], model.parents_.loc[parents.index, "share"])
    single = np.flatnonzero(np.count_nonzero(TONES, axis=1) == 1)
    texts = [TEXTS[i] for i in single]
    whole = passage_model(unit="text").fit(texts)
    assert "waiter" in topic_impact(whole, texts, RATINGS[single])["name"].iloc[0]


def test_sparse_indicators_give_the_dense_regression(monkeypatch):
    monkeypatch.setattr(_regression, "_WEIGHTS_PER_BLOCK", 600)
    rng = np.random.default_rng(0)
    values = (rng.random((300, 7)) < np.linspace(0.02, 0.4, 7)).astype(float)
    shares = rng.binomial(4, 0.8 - 0.3 * values[:, 3:4]) / 4
    redundant = np.c_[values, np.ones(300), values[:, 0] + values[:, 6]]
    fitted = _regression.fit_indicator_slopes(
        sp.csr_matrix(redundant), 5, shares, False, 0.025
    )
    terms = _regression.Regressors(values, values, values)
    expected = _regression.fit_slopes(terms, [shares], False, 0.025)
    assert_allclose(fitted, np.array(expected)[:, :5], rtol=1e-5)


def test_the_design_matrix_stays_sparse():
    n_rows, n_controls = 50_000, 400
    rng = np.random.default_rng(0)
    complains = sp.csr_matrix(rng.random((n_rows, 2)) < 0.1)
    cells = np.arange(n_rows), rng.integers(n_controls, size=n_rows)
    controls = sp.csr_matrix((np.ones(n_rows), cells))
    ratings = rng.integers(3, 6, n_rows) - complains @ [2.0, 0.0]
    tracemalloc.start()
    table = _estimate_impacts(complains, controls, ratings, 0.025)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * n_rows * n_controls / 3
    assert_allclose(table["impact"], [-0.2, 0], atol=0.01)


def test_the_limit_counts_themes_and_not_their_praise(model, monkeypatch):
    monkeypatch.setattr(_impact, "MAX_TERMS", 5)
    assert topic_impact(model, TEXTS, RATINGS)["impact"].notna().all()
    monkeypatch.setattr(_impact, "MAX_TERMS", 4)
    with pytest.raises(ValueError, match="at most 4 themes with complaints; got 5"):
        topic_impact(model, TEXTS, RATINGS)
