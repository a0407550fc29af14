import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sktextsem.datasets import make_topic_corpus


def test_counts_follow_the_planted_distributions():
    corpus = make_topic_corpus(
        4, 6, 3, document_length=50_000, topic_word_prior=1.0, random_state=0
    )
    expected = corpus.doc_topic @ corpus.topic_word
    assert_allclose(corpus.data.toarray() / 50_000, expected, atol=0.01)
    assert_array_equal(corpus.data.sum(axis=1), 50_000)
    assert_array_equal(corpus.target, corpus.doc_topic.argmax(axis=1))
    assert corpus.data.has_canonical_format


def test_proportions_have_the_priors_spread():
    shares = make_topic_corpus(
        20_000, 2, 4, document_length=1, doc_topic_prior=0.5, random_state=0
    ).doc_topic
    assert_allclose(shares.var(axis=0), 0.25 * 0.75 / (4 * 0.5 + 1), rtol=0.05)


def test_a_seed_fixes_the_corpus():
    first, same, other = (make_topic_corpus(random_state=s).data for s in (1, 1, 2))
    assert (first != same).nnz == 0 < (first != other).nnz


def test_tiny_priors_still_give_distributions():
    corpus = make_topic_corpus(
        50, 20, 4, doc_topic_prior=1e-6, topic_word_prior=1e-6, random_state=0
    )
    assert_allclose(corpus.topic_word.sum(axis=1), 1)
    assert np.median(corpus.data.getnnz(axis=1)) == 1


@pytest.mark.parametrize(
    "name",
    ["n_documents", "n_words", "n_topics", "document_length", "doc_topic_prior"],
)
def test_zero_is_refused(name):
    with pytest.raises(ValueError, match=name):
        make_topic_corpus(**{name: 0})
