import random
import uuid

import pandas as pd
import pytest

from sktextsem import TCREExplainer, WordCounter, datasets
from sktextsem.text import available_languages, default_counter, detect_languages
from sktextsem.text._languages import _NAMES
from tests.text.short_answers import load_short_answers

SIB_LANGUAGES = ["english", "german", "spanish", "turkish", "chinese", "arabic"]
ANSWERS = load_short_answers().query("not is_non_answer").groupby("language")["text"]
SHORT_ENGLISH = [text for text in ANSWERS.get_group("english") if " " in text][:100]


@pytest.fixture(scope="module")
def sib(obtain):
    return {name: obtain(datasets.fetch_sib200, name).data for name in SIB_LANGUAGES}


def test_every_list_of_stop_words_can_be_detected():
    assert set(available_languages()) <= set(_NAMES.values())


@pytest.mark.parametrize("size", [3, 20, 701])
def test_one_language(sib, size):
    for language, texts in sib.items():
        assert detect_languages(texts[:size]) == [language]


def test_a_few_short_answers_in_each_language():
    found = {name: detect_languages(texts)[0] for name, texts in ANSWERS}
    assert sum(name == first for name, first in found.items()) >= len(found) - 2


def test_a_mixture_gets_all_its_languages_and_their_stop_words(sib):
    texts = sib["turkish"][:300] + [t for name in sib for t in sib[name][300:360]]
    found = detect_languages(texts)
    assert found[0] == "turkish" and sorted(found) == sorted(SIB_LANGUAGES)
    assert detect_languages(pd.Series(texts[::-1] + texts[:50])) == found
    assert {"the", "und", "los", "ve"} <= default_counter(texts).get_stop_words()


@pytest.mark.parametrize(
    ("n_english", "n_german", "expected"),
    [
        (665, 35, []),
        (8, 1, []),
        (18, 2, []),
        (560, 140, ["german"]),
        (6, 3, ["german"]),
    ],
)
def test_a_few_foreign_texts_do_not_count(sib, n_english, n_german, expected):
    texts = sib["english"][:n_english] + sib["german"][-n_german:]
    assert detect_languages(texts) == ["english", *expected]


def test_small_shares_of_many_languages_add_up(sib):
    texts = sib["english"][:200] + [t for name in sib for t in sib[name][-10:]]
    assert sorted(detect_languages(texts)) == sorted(SIB_LANGUAGES)


@pytest.mark.parametrize(
    "decorate",
    [
        lambda text, _: text.upper(),
        lambda text, _: f"“{text}” 😍🎉👍",
        lambda text, _: f"{text}, it’s so".encode().decode("cp1252"),
        lambda text, rng: f"{text}: {uuid.UUID(int=rng.getrandbits(128))}",
        lambda text, _: f"{text} at de.la_casa.del_mundo(para.los) https://el.es/una/y",
        lambda text, rng: rng.choice(["José Muñoz", "Łukasz Żółć"]) + f" said {text}",
    ],
    ids=["capitals", "emoji", "wrong encoding", "ids", "code", "names"],
)
def test_noise_in_short_english_texts(decorate):
    rng = random.Random(0)
    texts = [decorate(text, rng) for text in SHORT_ENGLISH if text.isascii()]
    for size in 3, 20, 100:
        assert detect_languages(texts[:size]) == ["english"]


def test_binary_data_is_no_evidence_of_a_language():
    rng = random.Random(0)
    junk = [rng.randbytes(400).decode("latin1") for _ in range(25)]
    assert detect_languages(SHORT_ENGLISH + junk) == ["english"]


@pytest.mark.parametrize("texts", [["pizza"], ["transfer", "quiet", "No extras"]])
def test_a_few_borrowed_words_are_too_little_evidence(texts):
    assert detect_languages(texts) == ["english"]


def test_english_product_names_do_not_hide_german():
    products = ["Microsoft Office Home and Business", "Apple Watch Series 9"]
    faults = ["startet nicht mehr", "ist viel zu teuer", "kam zu spät an"]
    texts = [f"{product} {fault}" for product in products for fault in faults]
    assert detect_languages(texts) == ["german"]


def test_a_long_shared_opening_does_not_hide_the_language(sib):
    opening = "This message was sent through the contact form of our site. " * 6
    texts = [opening + " ".join(sib["spanish"][i : i + 6]) for i in range(30)]
    assert detect_languages(texts)[0] == "spanish"


@pytest.mark.parametrize("texts", [[], ["", None], ["12", "?", "👍", "\0\ud83d"]])
def test_texts_without_words_count_as_english(texts):
    assert detect_languages(texts) == ["english"]


@pytest.mark.parametrize("container", [list, iter, pd.Series])
def test_the_counter_warns_of_texts_late_in_any_container(sib, container):
    with pytest.warns(UserWarning, match=r"in German.*'english\+german'"):
        WordCounter().fit(container(sib["english"] + sib["german"][:300]))


@pytest.mark.parametrize("language", ["spanish", "turkish", "chinese", "arabic"])
def test_the_counter_warns_of_a_fifth_of_the_texts(sib, language):
    with pytest.warns(UserWarning, match=f"in {language.title()}"):
        WordCounter().fit(sib["english"][:400] + sib[language][:100])


def test_the_counter_warns_of_the_texts_of_a_dask_bag(sib):
    bag = pytest.importorskip("dask.bag").from_sequence(sib["spanish"], npartitions=3)
    synchronous = pytest.importorskip("dask").config.set(scheduler="synchronous")
    with synchronous, pytest.warns(UserWarning, match="stop_words='spanish'"):
        WordCounter().fit(bag)


def test_a_long_compound_is_counted():
    texts = ["Bitte kündigen Sie meine Kraftfahrzeughaftpflichtversicherung"]
    vocabulary = default_counter(texts).fit(texts).vocabulary_
    assert "kraftfahrzeughaftpflichtversicherung" in vocabulary


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("ranking", ["distinctive", "weight"])
def test_explanations_leave_out_the_detected_stop_words(sib, ranking):
    labels = [int("Jahr" in text) for text in sib["german"]]
    explainer = TCREExplainer(ranking=ranking).fit(sib["german"], labels)
    assert {"der", "und"}.isdisjoint(explainer.feature_names_)
