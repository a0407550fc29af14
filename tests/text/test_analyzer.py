"""The kernels against the analyzer, which is plain Python."""

import pickle
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sktextsem import WordCounter
from sktextsem.text import _hash_tables, _lexicon
from sktextsem.text._constants import DOCUMENT_END

pytestmark = pytest.mark.filterwarnings("ignore:Much of this text")

# Everything that some rule looks for, so that the rules are tested in combination.
PARTS = [
    *"aIbcsl1.,'-_+#&@/:!?\n\n    \0\t\x01\xad\u200d\u200c\u0301\u0307·’\ud800\ufeff",
    *'中文的がはเก้ำΣςßşİ비א"׳ـَ。…ﬁ½',
    *["not", "the", "of", "tea", "cup", "up", "don't", "e-mail", "ss", "Seventeen"],
    *["www.", "http://", "net", ".com", "\r\n", "-\n", "abcdefgh"],
]
TEXTS = st.lists(
    st.lists(st.sampled_from(PARTS) | st.characters(), max_size=14).map("".join)
    | st.lists(st.sampled_from(PARTS), max_size=20).map("".join),
    max_size=8,
)
SETTINGS = st.fixed_dictionaries(
    {
        "stop_words": st.sampled_from(
            [None, "english", "turkish", "english+chinese+japanese", ["e-mail", "a b"]]
        ),
        "min_length": st.integers(1, 3),
        "ngram_range": st.sampled_from([(1, 1), (1, 2), (2, 3)]),
        "phrases": st.sampled_from([False, True, ["a b", "tea cup", "中文中"]]),
        "token_pattern": st.sampled_from([None, None, None, r"\w+", r"\S+"]),
    }
)


def assert_agree(counter, texts):
    counts = counter.fit_transform(texts)
    names, analyze = counter.get_feature_names_out(), counter.build_analyzer()
    assert names.tolist() == sorted(set(names))
    assert (counts != counter.transform(texts)).nnz == 0
    for text, start, stop in zip(texts, counts.indptr, counts.indptr[1:]):
        columns = counts.indices[start:stop]
        assert (np.diff(columns) > 0).all()
        row = dict(zip(names[columns], counts.data[start:stop]))
        assert row == Counter(analyze(text)), ascii(text)


@settings(max_examples=100)
@given(TEXTS, SETTINGS)
def test_the_kernels_count_what_the_analyzer_lists(texts, arguments):
    assert_agree(WordCounter(**arguments), [*texts, "kettle lid handle"])


@pytest.fixture(scope="module")
def random_texts():
    rng = np.random.RandomState(0)
    picks = (rng.randint(len(PARTS), size=rng.randint(30)) for _ in range(400))
    return ["".join(PARTS[i] for i in pick) for pick in picks]


@pytest.mark.parametrize("ngram_range", [(1, 1), (1, 3)])
def test_they_agree_on_random_punctuation(random_texts, ngram_range):
    assert_agree(WordCounter(min_length=1, ngram_range=ngram_range), random_texts)


def test_the_scanner_has_room_for_the_densest_texts():
    """Scan each pattern of three characters, and check that its tokens fit."""
    for pattern in map("".join, product("a ,.-\né中\u0301。", repeat=3)):
        tokens = _lexicon._scan(pattern * 20 + "\0", False)
        assert tokens.keys[-1] == DOCUMENT_END, ascii(pattern)
        assert len(tokens.keys) < len(tokens.spans.base), ascii(pattern)


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_blocks_and_threads_change_nothing(random_texts, n_jobs, monkeypatch):
    texts = [
        *random_texts[:100],
        " word ".join(random_texts[100:150]),
        "",
        "发票。" * 200,
    ]
    whole = WordCounter(ngram_range=(1, 2), phrases=True)
    expected = whole.fit_transform(texts)
    monkeypatch.setattr(_lexicon, "_BLOCK_SIZE", 100)
    monkeypatch.setattr(_hash_tables, "_BATCH_SIZE", 16)
    counter = WordCounter(ngram_range=(1, 2), phrases=True, n_jobs=n_jobs)
    assert (counter.fit_transform(iter(texts)) != expected).nnz == 0
    assert counter.vocabulary_ == whole.vocabulary_


@pytest.mark.parametrize("stop_words", [None, "romanian"])
def test_they_agree_on_every_letter_with_a_case_or_a_composition(stop_words):
    letters = [chr(code) for code in range(0x11000) if chr(code).isalnum()]
    letters = [c for c in letters if c != c.lower() or "\u0e00" < c < "\u1200"]
    words = [f"{c} I{c} {c}a{c} 가{c} {c.lower()}{c}" for c in letters]
    texts = [" ".join(words[start::20]) for start in range(20)]
    assert_agree(WordCounter(stop_words=stop_words), texts)


def test_many_words_that_share_a_long_prefix():
    words = [
        f"averylongsharedprefix{i}" for i in np.random.RandomState(0).permutation(2100)
    ]
    assert_agree(WordCounter(), [" ".join(words), " ".join(words[::-7] * 2)])


def test_words_of_every_length_whose_halves_are_equal_or_exchanged():
    stems = "abcdefgh" * 3, "abcdefgh12345678z", "12345678abcdefghz", "1" * 17
    words = [stem[:n] for stem in stems for n in range(1, len(stem) + 1)]
    forms = [f"{w} {w.upper()}, {w}é ａ{w} {w}/{w}" for w in words]
    assert_agree(WordCounter(), [" ".join(words), *forms])


def test_a_fitted_analyzer_can_be_pickled():
    counter = WordCounter(stop_words="japanese", phrases=["tea cup"]).fit(["tea cup"])
    assert pickle.loads(pickle.dumps(counter.build_analyzer()))("Tea cup") == [
        "tea cup"
    ]
