"""ThemeModel on columns as they are exported."""

import pickle
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import FunctionTransformer

from sktextsem import PretrainedEncoder, TextCleaner, ThemeModel
from sktextsem._core.templates import mask_fields
from sktextsem.datasets import fetch_banking77, fetch_semeval
from sktextsem.inspection import label_documents, summarize, topic_prevalence
from tests.themes.corpora import Summing, messages, theme_model

TEXTS, Y = messages([0, 2, 4, 6])
NON_ANSWERS = ["N/A", "none", "Did not answer", "nothing", "-", "no"]
HTML = '<div style="font-family:Arial"><p>{}</p><br>&nbsp;</div>'


@pytest.fixture(scope="module")
def banking(obtain):
    """Return the first test messages of some classes, class by class."""
    obtain(PretrainedEncoder().fit, ["test"])
    data = obtain(fetch_banking77, subset="test")
    texts, names = np.array(data.data, object), np.array(data.target_names)[data.target]
    return lambda classes, n: [t for c in classes for t in texts[names == c][:n]]


def notices(n, seed=0):
    rng, months = np.random.default_rng(seed), ["March", "May", "Oct", "December"]
    counts = ["1 parcel", "2 parcels", "3 parcels"]
    return [
        f"Order {rng.integers(10**5)} was shipped on {rng.integers(1, 29)} "
        f"{rng.choice(months)} in {rng.choice(counts)}"
        for _ in range(n)
    ]


def test_the_cleaner_applies_to_every_call_and_tables_show_the_original():
    wrapped = [HTML.format(text) if i % 2 else text for i, text in enumerate(TEXTS)]
    model = theme_model().fit(wrapped)
    assert isinstance(model.cleaner_, TextCleaner)
    assert adjusted_rand_score(Y, model.labels_) == 1
    new = messages([0, 2], 5, seed=1)[0]
    html = list(map(HTML.format, new))
    assert_array_equal(model.predict(html), model.predict(new))
    assert_allclose(model.score_samples(html), model.score_samples(new))
    assert label_documents(model, wrapped)["text"].tolist() == wrapped
    assert model.partial_fit(html).new_themes_ == []


def test_any_transformer_of_texts_can_clean():
    prefixed = [f"{'zebra ' * 5 * (i % 2)}{text}" for i, text in enumerate(TEXTS)]
    cleaner = FunctionTransformer(lambda X: [text.replace("zebra", "") for text in X])
    assert (
        adjusted_rand_score(Y, theme_model(cleaner=cleaner).fit_predict(prefixed)) == 1
    )
    model = theme_model(cleaner=None).fit(prefixed)
    assert model.cleaner_ is None
    assert adjusted_rand_score(Y, model.labels_) < 0.9


@pytest.mark.parametrize(
    "cleaner", ["yes", True, CountVectorizer(), FunctionTransformer(lambda X: X[1:])]
)
def test_a_cleaner_that_gives_no_texts_is_refused(cleaner):
    with pytest.raises(ValueError, match="cleaner must"):
        theme_model(cleaner=cleaner).fit(TEXTS)


def test_non_answers_change_no_theme_and_no_share():
    clean, X = theme_model().fit(TEXTS), TEXTS + NON_ANSWERS * 12
    model = theme_model().fit(X)
    pd.testing.assert_frame_equal(model.themes_, clean.themes_)
    assert (model.labels_[len(TEXTS) :] == -1).all()
    assert_allclose(summarize(model, X)["share"], [0.25] * 4 + [0])
    shares = topic_prevalence(model, X, ["all"] * len(X))
    assert_allclose(shares["prevalence"], 0.25)
    model.partial_fit(["No comment."] * 30)
    pd.testing.assert_frame_equal(model.themes_, clean.themes_)


def test_the_status_says_why_a_document_has_no_theme():
    model = theme_model().fit(TEXTS)
    model.set_aside(model.labels_[-1])
    statuses = {
        TEXTS[0]: "theme",
        None: "blank",
        " ": "blank",
        "n/a": "no answer",
        "<p>No comment</p>": "no answer",
        TEXTS[-1]: "set aside",
        messages([6], 1, seed=5)[0][0]: "set aside",
        "Nothing works": "no theme",
        "Did not answer the phone": "no theme",
    }
    table = label_documents(model, list(statuses))
    assert table["status"].tolist() == list(statuses.values())
    assert_array_equal(table["theme"] >= 0, table["status"] == "theme")


def test_a_non_answer_keeps_the_theme_that_the_user_gave_it():
    X, labels = [*TEXTS, "No", "N/A"], [*map(str, Y), "refusal", None]
    model = ThemeModel.from_labels(X, labels, encoder=Summing())
    table = label_documents(model, X[-2:])
    assert table["name"].tolist() == ["refusal", "unassigned"]
    assert table["status"].tolist() == ["theme", "no answer"]


def test_a_column_of_non_answers_is_refused():
    with pytest.raises(ValueError, match="blank or a non-answer"):
        theme_model().fit([*NON_ANSWERS, None])


@pytest.mark.parametrize(
    ("first", "second", "are_equal"),
    [
        ("Order 1 was shipped on 3 March", "ORDER A-22 was shipped on 9 May", False),
        (
            "Order 1 was shipped on 3 March",
            "ORDER 22 was  shipped on May 9, 2024",
            True,
        ),
        ("Bestellung 1 kam am 3. März an", "Bestellung 77 kam am 12. Mai an", True),
        ("Write to a@example.org for help", "Write to b.c@example.com for help", True),
        ("Order 1 was shipped today", "Order 1 was cancelled today", False),
        ("How to read 2 files in C++", "How to read 2 files in C#", False),
        ("How to connect my app to S3", "How to connect my app to EC2", False),
        ("Your ticket INC0012 is closed", "Your ticket A7X93K is closed", True),
        ("Error 404", "Error 500", False),
        ("1/10", "10/10", False),
    ],
)
def test_near_copies_differ_only_in_fields(first, second, are_equal):
    assert (mask_fields(first) == mask_fields(second)) == are_equal


@pytest.mark.parametrize("n_others", [0, 30])
def test_notices_from_one_template_are_one_theme(banking, n_others):
    others = banking(["card_arrival", "exchange_rate", "pin_blocked"], n_others)
    model = ThemeModel().fit(notices(200) + others)
    assert model.labels_[:200].tolist() == [0] * 200
    assert model.themes_["size"][0] == 200
    later = pickle.loads(pickle.dumps(model)).predict(notices(20, seed=1))
    assert later.tolist() == [0] * 20


def test_notices_that_arrive_later_are_one_new_theme(banking):
    model = ThemeModel().fit(banking(["card_arrival", "exchange_rate"], 30))
    n_themes = len(model.themes_)
    for seed in range(4):
        model.partial_fit(notices(10, seed))
    assert model.labels_[60:].tolist() == [n_themes] * 40


def test_near_copies_keep_the_different_labels_that_the_user_gave_them():
    X = [*TEXTS, "the printer shows error 12", "the printer shows error 99"]
    model = ThemeModel.from_labels(X, [*Y, 0, 2], encoder=Summing())
    assert model.predict(X[-2:]).tolist() == [0, 2]


@pytest.mark.parametrize(("n_subjects", "size"), [(2, 5), (4, 5), (4, 4), (7, 5)])
def test_unrelated_subjects_of_a_small_corpus_stay_apart(banking, n_subjects, size):
    classes = [
        "pin_blocked", "age_limit", "card_arrival", "exchange_rate", "atm_support",
        "top_up_failed", "edit_personal_details",
    ]  # fmt: skip
    labels = ThemeModel().fit_predict(banking(classes[:n_subjects], size))
    themes = pd.DataFrame(labels.reshape(-1, size)).mode(axis=1)[0]
    assert themes[themes >= 0].is_unique
    # A subject is under min_size if one of its texts is nearer to another subject.
    assert (themes < 0).sum() <= n_subjects // 5


def test_a_spreadsheet_column_may_hold_numbers_and_dates_among_its_texts():
    cells = [5, 2.5, True, datetime(2024, 5, 3), np.nan]
    column = pd.Series([*TEXTS, *cells], dtype=object)
    table = label_documents(theme_model().fit(column), column)
    assert table["text"][80:].tolist() == [
        "5",
        "2.5",
        "True",
        "2024-05-03 00:00:00",
        "",
    ]


def test_huge_and_binary_cells_do_not_stop_a_fit():
    noise = np.random.default_rng(0).bytes(5_000).decode("latin-1")
    X = [*TEXTS, "word " * 300_000, noise, "\0\0", "QUJD" * 2_000]
    with pytest.warns(UserWarning, match="first 100,000 characters.* position 80"):
        model = theme_model().fit(X)
    assert adjusted_rand_score(Y, model.labels_[: len(Y)]) == 1
    with pytest.warns(UserWarning, match="first 100,000 characters"):
        assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("domain", ["restaurants", "laptops"])
def test_complaints_keep_their_themes_although_they_vary_more(banking, obtain, domain):
    data = obtain(fetch_semeval, domain, subset="test")
    polarities = data.opinions.groupby("sentence")["polarity"]
    tone = polarities.first()[polarities.nunique() == 1]
    labels = ThemeModel().fit_predict(data.sentences["text"][tone.index])
    lost = pd.Series(labels < 0, tone.index).groupby(tone).mean()
    assert lost[["negative", "positive"]].max() < 0.09


def test_variants_of_a_notice_do_not_join_a_real_theme(banking):
    others = banking(["card_arrival", "exchange_rate", "pin_blocked"], 30)
    carriers = ["by post", "by courier", "by air freight"]
    X = [f"{text} {carriers[i % 3]}" for i, text in enumerate(notices(90))] + others
    labels = ThemeModel().fit_predict(X)
    assert labels[:90].min() >= 0
    assert not set(labels[:90]) & set(labels[90:])
