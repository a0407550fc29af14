"""CodebookClassifier on made-up answers."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import TruncatedSVD
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sktextsem import TextCleaner, WordCounter
from sktextsem.classification._codebook import _classifier, _featurizer, _model, _state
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


@pytest.mark.parametrize(
    ("votes", "expected"),
    [
        (["cold soup"] * 3 + ["late train"] * 2, [0, 0, 0, 1]),
        (["cold soup"] * 6 + [NONE] * 10, [0, 0, 0, 0]),
        (["cold soup", "cold soup", "late train", "lost card", NONE], [0, 0, 0, 1]),
        ([CODES[2:], CODES[2:], "cold soup"], [0, 0, 1, 1]),
    ],
)
def test_copies_get_the_codes_of_half_of_them_or_the_commonest(votes, expected):
    model = coder(allow_none=False).fit([TEXTS[0]] * len(votes), votes)
    assert model.transform(TEXTS[:1]).toarray().tolist() == [expected]


@pytest.mark.parametrize("copy", ["{} ".format, str.upper, "<p>{}.</p>".format])
def test_a_copy_shares_its_codes_and_is_left_out_with_the_original(copy):
    y = np.random.default_rng(0).choice(CODES, 80)
    copies = list(map(copy, TEXTS))
    assert (
        coder().fit([*TEXTS, *copies], [*y, *y]).agreement_["precision"].mean() < 0.35
    )
    model = coder().fit([*TEXTS, *copies], [*y, *[None] * 80])
    assert_array_equal(model.predict(copies), y)
    assert len(model.suggest([*TEXTS, *copies], 10)) == 0


NON_ANSWERS = [*TEXTS, "no comment", "no comment thanks", "", None]


@pytest.mark.parametrize("codes", [CODES, dict(zip("WXYZ", CODES)), [*CODES, "Test"]])
def test_non_answers_get_no_code_and_no_share(codes):
    model = coder(codes, allow_none=False).fit(NON_ANSWERS)
    assert model.predict(NON_ANSWERS[80:]).tolist() == [NONE] * 4
    y = [*model.classes_[:4].repeat(20), [], None, None, None]
    assert_allclose(model.estimate_shares(NON_ANSWERS, y)["share"][:4], 0.25)


@pytest.mark.parametrize(
    ("code", "detail", "given"),
    [("no comment", None, None), (99, "no comment", None), (99, None, 99)],
)
def test_non_answers_can_get_a_code_that_is_meant_for_them(code, detail, given):
    model = coder(dict.fromkeys(CODES) | {code: detail})
    coded = ["no comment", "no further comment", "sorry no comment"]
    model.fit([*TEXTS, *coded], [*[None] * 80, *[given] * 3])
    assert model.predict(NON_ANSWERS[80:]).tolist() == [code, code, NONE, NONE]
    shares = model.estimate_shares(NON_ANSWERS, [*Y, code, code, None, None])["share"]
    assert shares[code] == pytest.approx(2 / 82)


def test_agreement_is_at_chance_for_codes_that_were_given_at_random():
    """A text's own codes must not reach it through the passages of the others."""
    precisions = []
    for seed in range(3):
        parts, rng = answers(size=200, seed=seed)[0], np.random.default_rng(seed)
        pairs = rng.permutation(parts).reshape(-1, 2)
        texts = ["\n".join(pair).replace(" . ", " ") for pair in pairs]
        model = coder(CODES[:2], cleaner=None).fit(texts, rng.choice(CODES[:2], 400))
        assert model._cache.documents.n_passages.mean() > 1.2
        precisions.append(model.agreement_["precision"].mean())
    assert np.mean(precisions) == pytest.approx(0.5, abs=0.05)


def test_a_code_that_was_added_after_the_coding_gets_a_warning():
    y = np.where(Y == "cold soup", NONE, Y)
    with pytest.warns(UserWarning, match="No text is coded 'cold soup', although 20"):
        coder().fit(TEXTS, y)


def test_agreement_tells_good_codes_from_bad_ones():
    texts, y = answers(CODES[:3], size=60)
    y[120:] = np.random.default_rng(0).choice(CODES[2:], 60)
    table = coder().fit(texts, y).agreement_
    assert table["support"].tolist() == [np.sum(y == code) for code in CODES]
    assert table["f1"][:2].min() > 0.95 > 0.75 > table["f1"][2:].max()


def test_a_huge_coded_text_has_a_bounded_number_of_passages():
    huge = "The soup was cold. " * 6000
    with pytest.warns(UserWarning, match="first 100,000 characters"):
        model = coder(cleaner=None).fit([*TEXTS, huge], [*Y, "cold soup"])
    assert 200 < model._cache.documents.n_passages.max() <= 250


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


def test_the_first_suggestions_include_texts_that_the_model_is_sure_of():
    clear = answers(size=100)[0]
    unclear = answers(["stolen card", "train ticket", "exchange fee"], 30)[0]
    texts = [*clear, *unclear]
    model = coder().fit(texts)
    chosen = model.suggest(texts, 20)
    assert len(set(chosen)) == 20 and np.sum(chosen < len(clear)) >= 5
    assert_array_equal(model.suggest(texts, 7), chosen[:7])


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


def test_features_are_not_reused_for_another_corpus():
    assert count_encoded(coder().fit(TEXTS).fit, TEXTS[1:]) >= 79


def test_a_corpus_beyond_the_limits_is_sampled(monkeypatch):
    monkeypatch.setattr(_featurizer, "MAX_DOCUMENTS", 40)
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


def test_an_encoder_that_counts_words_sees_each_document_once():
    encoder = make_pipeline(WordCounter(min_df=3), TruncatedSVD(8))
    secrets = [
        "I saw the oncologist. The soup was cold.",
        "My oncologist rang. I lost my card.",
    ]
    assert b"oncologist" not in pickle.dumps(
        coder(encoder=encoder).fit([*TEXTS, *secrets])
    )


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
