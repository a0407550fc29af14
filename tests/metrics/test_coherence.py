import math
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline

from sktextsem import TCREExplainer
from sktextsem.datasets import load_docstrings
from sktextsem.inspection import top_words
from sktextsem.metrics import topic_coherence, topic_diversity

TEXTS = ["a b", "a b", "a c", "c d"]


def brute_force(words, documents, measure):
    scores = []
    for a, b in combinations(words, 2):
        with_a = [document for document in documents if a in document]
        n_b = sum(b in document for document in documents)
        n_both = sum(b in document for document in with_a)
        p_a, p_b, p_both = np.array([len(with_a), n_b, n_both]) / len(documents)
        if measure == "umass":
            scores.append(math.log((n_both + 1) / len(with_a)))
        elif 0 < p_both < 1:
            scores.append(math.log(p_both / p_a / p_b) / -math.log(p_both))
        else:
            scores.append(1 if p_both else -1)
    return np.mean(scores)


def test_known_values():
    scores = topic_coherence([["a", "b"], ["a", "d"]], TEXTS, average=False)
    assert_allclose(scores, [0.415037, -1], atol=1e-6)
    assert topic_coherence([["a", "b"], ["a", "d"]], TEXTS) == scores.mean()


@pytest.mark.parametrize(("measure", "lowest"), [("npmi", -1), ("umass", -np.log(4))])
@pytest.mark.parametrize("words", [["a", "zebra"], ["zebra", "a"]])
def test_an_absent_word_warns_and_scores_lowest(words, measure, lowest):
    with pytest.warns(UserWarning, match="'zebra'"):
        assert topic_coherence([words], TEXTS, measure=measure) == lowest


@pytest.mark.parametrize("measure", ["npmi", "umass"])
@given(arrays(np.int8, (7, 5), elements=st.integers(0, 3)), st.permutations(range(5)))
def test_every_form_of_input_agrees_with_brute_force(measure, counts, weights):
    counts[0] = 1
    names = np.array(list("vwxyz"))
    words = names[np.argsort(weights)[::-1][:3]].tolist()
    documents = [np.repeat(names, row).tolist() for row in counts]
    expected = pytest.approx(brute_force(words, documents, measure))
    options = {"measure": measure, "n_words": 3}
    assert topic_coherence([weights], counts, **options) == expected
    assert topic_coherence([words], map(" ".join, documents), **options) == expected
    frame = pd.DataFrame(counts, columns=names)
    assert topic_coherence({7: words}, frame, **options) == expected
    counts = sp.coo_array(counts)
    assert topic_coherence([words], counts, feature_names=names, **options) == expected


def test_many_documents_do_not_overflow():
    counts = np.repeat([[1, 1], [0, 0]], 70_000, axis=0).astype(np.int8)
    assert topic_coherence([[2, 1]], counts) == pytest.approx(1)


def test_words_are_found_in_texts_as_they_were_written():
    texts = ["New York, e-mail!", "new york e mail", "york is new", "other"]
    assert topic_coherence([["New York", "e-mail"]], texts) == pytest.approx(1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_pipeline_scores_as_its_words_do():
    texts, classes = load_docstrings(return_X_y=True)
    texts = [text.replace("_", " ") for text in texts]  # scikit-learn's words keep it
    vectorizer = TfidfVectorizer(stop_words="english", min_df=3)
    for model in (
        make_pipeline(vectorizer, NMF(4, max_iter=30, random_state=0)).fit(texts),
        TCREExplainer(vectorizer=CountVectorizer(min_df=3)).fit(texts, classes),
    ):
        words = top_words(model, 25)
        assert topic_coherence(model, texts) == pytest.approx(
            topic_coherence(words, texts)
        )
        assert topic_diversity(model) == words.stack().nunique() / words.size


def test_diversity():
    assert topic_diversity(np.eye(4)) == 1
    assert topic_diversity([[3, 2, 1]] * 4) == 0.25
    assert topic_diversity([[3, 2, 1], [1, 2, 3]], 2) == 0.75


@pytest.mark.parametrize(
    ("topics", "X", "options", "message"),
    [
        (["a", "b"], TEXTS, {}, r"For one topic, pass \[words\]"),
        ([], TEXTS, {}, "topics must be"),
        ([["a", "b"]], np.eye(2), {}, "feature_names"),
        ([["a", "b"]], "a b", {}, "single string"),
        ([["a", "b"]], TEXTS, {"measure": "c_v"}, "'npmi' or 'umass'"),
        ([["a", "b"]], TEXTS, {"n_words": 1}, "at least 2"),
        ([[2, 1]], np.eye(3), {}, "3 columns, but the topics have 2"),
    ],
)
def test_bad_input(topics, X, options, message):
    with pytest.raises(ValueError, match=message):
        topic_coherence(topics, X, **options)


def test_combining_marks_stay_in_their_words():
    texts = ["चाय cafe\u0301", "चाय, café", "च य", "bus"]
    assert topic_coherence([["चाय", "café"]], texts) == pytest.approx(1)
