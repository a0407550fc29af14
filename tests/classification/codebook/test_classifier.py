"""CodebookClassifier on made-up answers."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sktextsem import TextCleaner
from sktextsem.classification._codebook import _classifier, _model, _reading, _state
from tests.classification.codebook.surveys import CODES, NONE, answers, coder, only
from tests.themes import reviews
from tests.themes.corpora import Summing

TEXTS, Y = answers()
NEW_TEXTS, NEW_Y = answers(seed=1)


@pytest.mark.parametrize(
    "codes",
    [
        CODES,
        ["lost_card", "ExchangeRate", "LATE#TRAIN", "cold soup"],
        dict(zip("ABCD", CODES)),
        {i: code.split() for i, code in enumerate(CODES)},
    ],
)
def test_names_descriptions_or_examples_are_enough(codes):
    model = coder(codes).fit(TEXTS)
    assert model.classes_.tolist() == list(codes)
    assert_array_equal(model.predict(NEW_TEXTS), model.classes_.repeat(20))
    assert model.agreement_["support"].tolist() == [0] * 4
    assert model.agreement_["f1"].isna().all()


def test_an_encoder_whose_cosines_are_all_high_gives_the_same_codes():
    def shift(X):
        return X / np.linalg.norm(X, axis=1, keepdims=True).clip(1e-9) + 0.2

    texts, y = answers([*CODES, "leaking roof"])
    model = coder(encoder=make_pipeline(Summing(), FunctionTransformer(shift))).fit(
        texts
    )
    assert np.mean(model.predict(texts) == np.where(y == "leaking roof", NONE, y)) > 0.9


def test_coded_texts_overrule_names_that_mean_nothing_or_mislead():
    for codes in ["Q1", "Q2", "Q3", "Q4"], CODES[::-1]:
        y = np.array(codes, dtype=object).repeat(20)
        model = coder(codes).fit(TEXTS, only(y, np.arange(0, 80, 3)))
        assert model.score(NEW_TEXTS, y) > 0.95


def test_a_code_without_coded_texts_is_still_given():
    model = coder().fit(TEXTS, only(Y, np.arange(0, 60, 3)))
    assert np.mean(model.predict(NEW_TEXTS) == NEW_Y) > 0.95


@pytest.mark.parametrize("n_coded", [0, 40])
@pytest.mark.parametrize("is_in_corpus", [False, True])
def test_another_subject_gets_no_code(is_in_corpus, n_coded):
    other, _ = answers(["leaking roof"])
    texts = np.r_[TEXTS, other[: 20 * is_in_corpus]]
    y = only(np.r_[Y, Y][: len(texts)], np.arange(0, 2 * n_coded, 2))
    model = coder().fit(texts, y)
    assert np.mean(model.predict(other) == NONE) >= 0.8
    assert np.mean(model.predict(NEW_TEXTS) == NONE) <= 0.05
    assert_array_equal(
        model.transform(other).getnnz(axis=1) == 0, model.predict(other) == NONE
    )
    assert NONE not in model.set_params(allow_none=False).predict(other)


@pytest.mark.parametrize("n_coded", [0, 40])
def test_a_long_answer_gets_each_of_its_codes(n_coded):
    texts, tones = reviews.reviews(160)
    y = np.array(
        [list(np.array(reviews.SUBJECTS)[row != 0]) for row in tones], dtype=object
    )
    model = coder(reviews.SUBJECTS, encoder=reviews.Opinionated()).fit(
        texts, only(y, np.arange(n_coded))
    )
    found = model.transform(texts[40:]).toarray()
    expected = f1_score(tones[40:] != 0, found, average="micro")
    assert found.sum(axis=1).max() >= 3
    assert model.score(texts, only(y, np.arange(40, 160))) == pytest.approx(expected)
    assert expected > (0.95 if n_coded else 0.8)


def test_a_coded_text_keeps_its_codes_and_copies_vote():
    texts = [*TEXTS, *[TEXTS[0]] * 2, TEXTS[40]]
    y = [*only(Y, []), "cold soup", "cold soup", "cold soup"]
    y[0], y[20], y[40], y[60] = "lost card", [], "late train", CODES[:2]
    model = pickle.loads(pickle.dumps(coder().fit(texts, y)))
    expected = [[0, 0, 0, 1], [0, 0, 0, 0], [0, 0, 1, 1], [1, 1, 0, 0]]
    assert_array_equal(model.transform(TEXTS[::20]).toarray(), expected)
    assert_array_equal(model.predict_proba(TEXTS[::20]), expected)
    assert model.predict(TEXTS[:40:20]).tolist() == ["cold soup", NONE]


def test_non_answers_get_no_code_unless_the_codebook_has_a_place_for_them():
    texts = [*TEXTS, "no comment", "no comment thanks", "", None]
    model = coder(allow_none=False).fit(texts)
    assert model.predict(texts[80:]).tolist() == [NONE] * 4
    assert not model.predict_proba(texts[80:]).any()
    expected = ["no comment", "no comment", NONE, NONE]
    assert (
        coder([*CODES, "no comment"]).fit(texts).predict(texts[80:]).tolist()
        == expected
    )
    model = coder([*CODES, "99"]).fit(texts, [*[None] * 80, 99, None, None, None])
    assert model.predict(texts[80:]).tolist() == ["99", "99", NONE, NONE]


def test_agreement_is_low_for_codes_that_cannot_be_learned():
    """Two codes are given at random to the same subject."""
    texts, y = answers(CODES[:3], size=60)
    y[120:] = np.random.default_rng(0).choice(CODES[2:], 60)
    table = coder().fit(texts, y).agreement_
    assert table["support"].tolist() == [np.sum(y == code) for code in CODES]
    assert table["f1"][:2].min() > 0.95
    assert table["f1"][2:].max() < 0.75


def test_suggestions_are_unread_distinct_and_spread_over_what_is_uncertain():
    texts, y = answers([*CODES, "stolen card", "train ticket"])
    texts, y = (
        np.r_[texts, texts, ["", "N/A"]],
        only(np.r_[y, y, y[:2]], np.arange(0, 80, 2)),
    )
    model = coder([*CODES, "stolen card", "train ticket"]).fit(texts, y)
    everything = model.suggest(texts, 1000)
    assert sorted(everything) == [*range(1, 80, 2), *range(80, 120)]
    assert_array_equal(model.suggest(texts, 6), everything[:6])
    assert {4, 5} <= set(everything[:6] // 20)
    assert len(model.suggest(texts, 0)) == len(model.suggest(texts[:1], 5)) == 0


def count_encoded(call, *arguments):
    before = Summing.n_encoded
    call(*arguments)
    return Summing.n_encoded - before


def test_a_refit_encodes_nothing_and_equals_a_new_fit():
    model, y = coder().fit(TEXTS, Y[::-1]), only(Y, np.arange(0, 80, 7))
    assert count_encoded(model.fit, TEXTS[::-1], y[::-1]) == 0
    assert (
        count_encoded(model.suggest, TEXTS, 5)
        == count_encoded(model.predict, TEXTS)
        == 0
    )
    expected = coder().fit(TEXTS, y).predict_proba(NEW_TEXTS)
    assert_allclose(model.predict_proba(NEW_TEXTS), expected, atol=1e-5)
    assert count_encoded(model.set_params(codes=CODES[:2]).fit, TEXTS) < 10
    assert model.predict(TEXTS[::20]).tolist() == [*CODES[:2], NONE, NONE]


@pytest.mark.parametrize(
    "change", [{"encoder": Summing()}, {"cleaner__quotes": False}, {"random_state": 1}]
)
def test_features_are_not_reused_after_a_change(change):
    model = coder(cleaner=TextCleaner()).fit(TEXTS)
    assert count_encoded(model.set_params(**change).fit, TEXTS) >= 80
    assert count_encoded(model.fit, TEXTS[1:]) >= 79


def test_a_corpus_beyond_the_limits_is_sampled(monkeypatch):
    monkeypatch.setattr(_reading, "MAX_DOCUMENTS", 40)
    monkeypatch.setattr(_state, "MAX_CODED", 20)
    monkeypatch.setattr(_model, "BLOCK_ROWS", 30)
    monkeypatch.setattr(_classifier, "_BLOCK_DOCUMENTS", 30)
    y = only(Y, np.arange(0, 80, 2))
    model = coder().fit(TEXTS, y)
    assert model.agreement_["support"].tolist() == [10] * 4
    assert model.agreement_["f1"].min() > 0.9
    assert count_encoded(model.fit, TEXTS, y) == 0
    assert_array_equal(model.predict(TEXTS), Y)


@pytest.mark.parametrize(
    "texts", [["lost card"], ["lost card"] * 5, ["lost card", ""], ["a", "N/A"]]
)
@pytest.mark.parametrize("codes", [CODES[:1], CODES])
def test_the_smallest_corpora_and_codebooks(texts, codes):
    for y in None, [CODES[0]] * len(texts):
        model = coder(codes).fit(texts, y)
        assert np.isfinite(model.predict_proba([*texts, "cold soup"])).all()
        assert model.predict(["lost card", ""]).tolist() == ["lost card", NONE]
    with pytest.raises(ValueError, match="Every document in X is blank"):
        coder(codes).fit(["", None])


def test_the_pickle_holds_no_text_and_no_rare_word():
    secret = "lost card 4929123456781234 at the oncologist"
    stored = pickle.dumps(coder().fit([*TEXTS, secret], [*Y, "lost card"]))
    assert not [
        s for s in [*TEXTS, "4929123456781234", "oncologist"] if s.encode() in stored
    ]


def test_in_a_pipeline_and_a_search_with_unread_rows_and_lists():
    y = [[code] if row % 2 else None for row, code in enumerate(Y)]
    pipeline = make_pipeline(TextCleaner(), coder(cleaner=None))
    grid = {"codebookclassifier__allow_none": [True, False]}
    folds = KFold(2, shuffle=True, random_state=0)
    search = GridSearchCV(pipeline, grid, cv=folds, error_score="raise").fit(TEXTS, y)
    assert search.best_score_ > 0.95
    assert_array_equal(search.predict(NEW_TEXTS), NEW_Y)


def test_a_frame_has_the_index_of_the_texts_and_a_column_for_each_code():
    texts = pd.Series(TEXTS, index=np.arange(80) * 3)
    frame = coder().set_output(transform="pandas").fit_transform(texts)
    assert frame.index.equals(texts.index)
    assert_array_equal(frame.idxmax(axis=1), Y)


def test_dask_gives_the_same_answers_lazily():
    bag = pytest.importorskip("dask.bag").from_sequence(
        NEW_TEXTS.tolist(), npartitions=3
    )
    model = coder().fit(TEXTS, only(Y, np.arange(0, 80, 7)))
    assert_array_equal(model.predict(bag).compute(scheduler="sync"), NEW_Y)
    found = model.transform(bag).compute(scheduler="sync")
    assert_array_equal(found.toarray(), model.transform(NEW_TEXTS).toarray())
    found = model.predict_proba(bag).compute(scheduler="sync")
    assert_allclose(found, model.predict_proba(NEW_TEXTS), atol=1e-5)
