import base64
import random
import unicodedata
import zlib

import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from sktextsem import datasets
from sktextsem.text import available_languages, find_non_answers
from tests.text.short_answers import load_short_answers

ANSWERS = load_short_answers()


def test_the_usual_non_answers_of_a_survey():
    texts = ["N/A", "none", "Did not answer", "nothing", "-", "no", "_No response_"]
    texts += ["#N/A", "#VALUE!", "[blank]", "???", "asdfgh", "Nothign to add, thanks"]
    assert find_non_answers(texts).all()


def test_the_placeholders_of_survey_tools():
    texts = ["Question not answered", "Respondent skipped this question", "[no text]"]
    texts += ["[No Answer Entered]", "This question was left blank", "(no subject)"]
    texts += ["Type your answer here...", "Please enter your comments", "Nne", "x", "N"]
    assert find_non_answers([*texts, "Click or tap here to enter text."]).all()


def test_cells_without_language():
    data = random.Random(0).randbytes(600)
    texts = [data.decode("latin1"), data[:100].decode("latin1"), "<" * 50_000]
    texts += [zlib.compress(bytes(sorted(data))).decode(errors="replace")]
    texts += [base64.b64encode(data).decode(), base64.encodebytes(data).decode()]
    assert find_non_answers(texts).all()


def test_long_texts_code_and_logs_stay():
    attachment = base64.encodebytes(bytes(range(256))).decode()
    texts = [f"My invoice is wrong\n{attachment}", f"{attachment}My invoice is wrong"]
    texts += ["\x1b[31mERROR\x1b[0m disk full\n" * 9, "35=D\x0155=IBM\x01" * 20]
    texts += ["银行卡丢失" * 40, "apples\npears\n" * 20, "f(x[i]);{}" * 20, "👍" * 200]
    texts += [("карта не работает " * 9).encode().decode("latin1")]
    assert not find_non_answers(texts).any()


@pytest.mark.parametrize(
    "texts",
    [
        ["Did not answer the phone", "Nothing works", "No parking", "No time"],
        ["No response at all", "Not the same as before", "I can't see my comments"],
        ["ok", "Good", "Price", "Value", "👍", ":(", "10/10", "$$$", "A+", "mmm"],
        ["cheap", "not quiet", "tasting", "No curtain", "typewriter", "Wert"],
        ["cap", "sin", "tak", "nose", "pas", "nul", "no sense"],
        ["A/C", "C", "R", "A", "F", "m", "*****", "**"],
        ["My question was not answered", "No text", "No entry", "Write comments"],
    ],
    ids=[
        "subject",
        "negated",
        "short",
        "no typo or mashing",
        "two languages",
        "grades",
        "no placeholder",
    ],
)
def test_real_answers_stay(texts):
    assert not find_non_answers(texts).any()


def test_nearly_all_are_caught_in_every_language_and_few_answers_are_lost():
    found = pd.Series(find_non_answers(ANSWERS["text"]))
    is_non_answer = ANSWERS["is_non_answer"]
    assert found[is_non_answer].mean() >= 0.98
    assert found[~is_non_answer].mean() <= 0.01
    by_language = found[is_non_answer].groupby(ANSWERS["language"]).mean()
    assert by_language.index.tolist() == available_languages()
    assert by_language.min() > 0.8


def test_few_short_texts_of_real_corpora_are_lost(obtain):
    titles = obtain(datasets.fetch_clothing_reviews).metadata["title"].dropna()
    sentences = obtain(datasets.fetch_semeval, "restaurants").sentences["text"]
    for texts in titles, sentences:
        assert find_non_answers(texts[texts.str.len() < 30]).mean() <= 0.01


@pytest.mark.parametrize(
    "respell",
    [
        str.upper,
        lambda text: f"  {text}!!\n",
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: "".join(
            chr(ord(c) + 0xFEE0) if " " < c < "~" else c for c in text
        ),
    ],
    ids=["case", "punctuation", "decomposed", "full width"],
)
def test_spelling_does_not_matter(respell):
    texts = ANSWERS["text"][ANSWERS["text"].str[0].str.isalpha()]
    assert_array_equal(find_non_answers(map(respell, texts)), find_non_answers(texts))


def test_blank_missing_and_huge_cells_are_not_non_answers():
    texts = ["", " \u200b", None, "no " * 10**5, "no"]
    assert find_non_answers(texts).tolist() == [False] * 4 + [True]
    assert find_non_answers([]).shape == (0,)
    with pytest.raises(ValueError, match="string"):
        find_non_answers("N/A")
