"""WordCounter, against CountVectorizer and against known counts."""

import re
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from sktextsem import WordCounter
from sktextsem.datasets import load_docstrings


def counted(text, **settings):
    counter = WordCounter(**settings)
    row = counter.fit_transform([text]).toarray()[0]
    return dict(zip(counter.get_feature_names_out(), row.tolist()))


@pytest.fixture(scope="module")
def texts():
    return load_docstrings().data[::4]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"min_df": 3, "max_df": 0.2},
        {"min_df": 0.02, "max_df": 30, "binary": True},
        {"ngram_range": (1, 3), "min_df": 2},
        {"ngram_range": (2, 2)},
    ],
)
def test_agrees_with_count_vectorizer(texts, settings):
    texts = [re.sub("[^a-zA-Z0-9]+", ", ", text) for text in texts]
    settings = {"stop_words": ["the", "of"], **settings}
    ours = WordCounter(**settings)
    theirs = CountVectorizer(token_pattern="[a-z0-9]{2,}", **settings)
    assert (ours.fit_transform(texts[::2]) != theirs.fit_transform(texts[::2])).nnz == 0
    assert ours.vocabulary_ == theirs.vocabulary_
    assert (ours.transform(texts[1::2]) != theirs.transform(texts[1::2])).nnz == 0


def test_min_count_is_on_the_corpus_even_when_binary():
    counter = WordCounter(min_count=3, binary=True)
    counts = counter.fit_transform(["tea tea tea bus", "bus ink", "ink ink"])
    assert list(counter.vocabulary_) == ["ink", "tea"]
    assert counts.toarray().tolist() == [[0, 1], [1, 0], [1, 0]]


def test_max_features_breaks_ties_by_alphabet():
    assert counted("tea ink bus tea", max_features=2) == {"bus": 1, "tea": 2}


def test_a_stem_has_its_most_frequent_spelling_and_takes_unseen_ones():
    counter = WordCounter(stemmer="english", min_df=2)
    counter.fit(["running running runs cats cat", "run"])
    assert counter.vocabulary_ == {"running": 0}
    counter.set_params(min_df=1).fit(["connected connection connected"])
    assert counter.vocabulary_ == {"connected": 0}
    assert counter.transform(["Connecting, connects"]).toarray().tolist() == [[2]]


def test_stems_of_ngrams_and_of_other_languages():
    text = "red cats red cats red cat"
    expected = {"cats red": 2, "red cats": 3}
    assert counted(text, stemmer="english", ngram_range=(2, 2)) == expected
    text = "Die Häuser und the Häuser, das Haus"
    assert counted(text, stemmer="german", stop_words="english+german") == {"häuser": 3}


def test_english_keeps_content_words():
    kept = counted(" ".join(ENGLISH_STOP_WORDS))
    assert {"bill", "system", "interest", "fire"} <= set(kept)
    assert not {"the", "and", "whereas"} & set(kept)


def test_a_contraction_is_removed_whole_and_its_parts_are_kept_elsewhere():
    text = "Don won't say; we’ll see. I don't. Don won."
    assert counted(text) == {"don": 2, "say": 1, "won": 1}
    assert counted("E-mail the mail", stop_words=["e-mail", "THE"]) == {"mail": 1}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("well-known a_bc x.yz “tea”—ink", ["well", "known", "bc", "yz", "tea", "ink"]),
        ("हिन्दी भाषा।", ["हिन्दी", "भाषा"]),
        ("தமிழ் מַיִם", ["தமிழ்", "מים"]),
        ("می\u200cخواهم", ["می\u200cخواهم"]),
        (
            "ﬁne Ｔｅａ Acme™ hy\u00adphen \ufeffİzmir",
            ["fine", "tea", "acme", "hyphen", "izmir"],
        ),
        ("我喜欢猫。猫 iPhone手机", ["我喜", "喜欢", "欢猫", "猫", "iphone", "手机"]),
        ("ง่าย", ["ง่า", "าย"]),
    ],
)
def test_words_in_any_script(text, words):
    assert WordCounter(stop_words=None).build_analyzer()(text) == words


@given(st.text(st.characters(max_codepoint=0x3FFF, exclude_categories=["Cs", "Cn"])))
def test_composed_and_decomposed_text_agree(text):
    analyze = WordCounter(stop_words=None, min_length=1).build_analyzer()
    text += " Café Ångström 한국어 がっこう"
    composed, decomposed = (unicodedata.normalize(f, text) for f in ("NFC", "NFD"))
    assert analyze(composed) == analyze(decomposed)


@given(st.text(st.characters(max_codepoint=127)))
def test_the_quick_path_for_ascii_gives_the_same_words(text):
    analyze = WordCounter(stop_words=None, min_length=1).build_analyzer()
    assert analyze(text + " é") == [*analyze(text), "é"]


def test_token_pattern():
    text = "C++ 自然语言 c++"
    assert counted(text, token_pattern=r"\S+") == {"c++": 2, "自然语言": 1}


def test_the_result_is_canonical_with_a_row_for_each_document():
    counts = WordCounter().fit_transform(iter(["tea bus tea", "", "the", "ink bus"]))
    assert counts.has_canonical_format
    assert counts.dtype == np.int64
    assert counts.toarray().tolist() == [[1, 0, 2], [0, 0, 0], [0, 0, 0], [1, 1, 0]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"stop_words": "english+klingon"}, "klingon"),
        ({"stop_words": [1]}, "list of words"),
        ({"stemmer": "klingon"}, "stemmer must be"),
        ({"min_df": 2.5}, "min_df, as a share"),
        ({"ngram_range": (2, 1)}, "ngram_range"),
        ({"ngram_range": 2}, "a pair"),
        ({"token_pattern": "("}, "regular expression"),
        ({"token_pattern": "(a)(b)"}, "one capturing group"),
        ({"min_count": 9}, "empty.*min_count=9"),
        ({"min_length": 9}, "empty.*min_length"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        WordCounter(**settings).fit(["tea bus", "ink"])


@pytest.mark.parametrize("pattern", [r"(?u)\b\w\w+\b", "[a-z]{3,}", r"[\w']+"])
def test_a_pattern_does_not_make_stop_words_of_their_parts(pattern):
    analyze = WordCounter(token_pattern=pattern).build_analyzer()
    text = "Don won a safe haven; they won't go, and haven't"
    assert analyze(text) == ["don", "won", "safe", "haven"]


def test_a_stop_word_of_one_character_splits_text_without_spaces():
    for stop_words in "chinese", ["我", "们", "的"]:
        analyze = WordCounter(stop_words=stop_words).build_analyzer()
        assert analyze("我们的发票，我的人口") == ["发票", "人口"]


def test_a_pattern_that_takes_clauses_for_words_warns():
    with pytest.warns(UserWarning, match="for one word"):
        WordCounter(token_pattern=r"\w+").fit(["我们的发票是错误的", "退款"])


def test_a_pattern_that_finds_nothing_is_named():
    with pytest.raises(ValueError, match=r"token_pattern.*lower-cased"):
        WordCounter(token_pattern=r"[A-Z]\w+").fit(["Alice and Bob"])


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("spanish", "El trabajo y el poder del estado", "trabajo poder estado"),
        ("french", "La valeur de la parole", "valeur parole"),
        ("russian", "Жизнь и люди", "жизнь люди"),
    ],
)
def test_other_languages_keep_words_that_can_be_a_subject(language, text, expected):
    assert WordCounter(stop_words=language).build_analyzer()(text) == expected.split()


@pytest.mark.parametrize(
    "options", [{"ngram_range": (1, 2)}, {"token_pattern": r"\S+"}]
)
def test_half_of_an_emoji_is_a_space_in_a_list_too(options):
    counter = WordCounter(**options)
    expected = counter.fit(["not good food", "credit card"]).vocabulary_
    assert (
        counter.fit(["not\ud83dgood food", "credit\ud83dcard"]).vocabulary_ == expected
    )
