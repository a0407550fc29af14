"""The order of tokens, on which the kernels' exactness and the threads' safety rest."""

import itertools

import numpy as np
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from sktextsem.topics import _chain
from sktextsem.topics._priors import Priors
from sktextsem.topics._tokens import deal_words, expand

COUNTS = arrays(
    np.int64,
    array_shapes(min_dims=2, max_dims=2, max_side=70),
    elements=st.integers(0, 3),
).filter(np.any)


def arranged(X, n_parts, n_topics):
    chain = _chain.Chain(expand(sp.csr_matrix(X, dtype=float)))
    vocabulary = deal_words(chain.frequencies, n_parts)
    priors = Priors.of(np.full(n_topics, 0.1), 0.1, vocabulary.columns, X.shape[1])
    chain.arrange(vocabulary, priors)
    return chain, vocabulary, priors


@given(COUNTS, st.integers(1, 5))
def test_every_token_is_there_and_no_batch_or_round_shares_anything(X, n_parts):
    chain, vocabulary, _ = arranged(X, n_parts, 3)
    documents, words, batch_rest, _ = chain.tokens
    rebuilt = np.zeros_like(X)
    np.add.at(rebuilt, (documents, vocabulary.columns[words]), 1)
    np.testing.assert_array_equal(rebuilt, X)

    for first, size in enumerate(batch_rest.tolist()):
        batch = slice(first, first + size)
        assert len(set(documents[batch])) == len(set(words[batch])) == size

    visits = np.zeros(X.sum())
    for spans in chain._rounds():
        for span in spans:
            visits[span] += 1
        for a, b in itertools.combinations(spans, 2):
            assert not set(documents[a]) & set(documents[b])
            assert not set(words[a]) & set(words[b])
    assert (visits == 1).all()


@given(COUNTS, st.integers(1, 3), st.sampled_from([1, 3, 8, 20, 43, 105, 300]))
def test_sweeps_keep_the_counts_in_step(X, n_parts, n_topics):
    chain, vocabulary, priors = arranged(X, n_parts, n_topics)
    chain.start(priors, 1)
    chain._strides = lambda a, b: list(itertools.pairwise([*range(a, b, 45), b]))
    chain.advance(range(3), priors, 2, n_threads=2)

    by_word = np.zeros((len(vocabulary.columns), n_topics))
    by_document = np.zeros((len(X), n_topics))
    np.add.at(by_word, (chain.tokens.words, chain.topics), 1)
    np.add.at(by_document, (chain.tokens.documents, chain.topics), 1)
    kept = np.zeros_like(by_word)
    chain.word_counts.add_to(kept)
    np.testing.assert_array_equal(kept, by_word)
    np.testing.assert_array_equal(chain.doc_counts[:, :n_topics], by_document)
    np.testing.assert_array_equal(chain.totals[:n_topics], by_word.sum(axis=0))


def test_counts_that_floats_would_round_are_kept_as_integers(monkeypatch):
    assert np.float32(_chain.EXACT_FLOATS) - np.float32(1) == _chain.EXACT_FLOATS - 1
    monkeypatch.setattr(_chain, "EXACT_FLOATS", 4)
    for X, dtype in (
        ([[2, 2]], np.float32),
        ([[3, 2]], np.int32),
        ([[3], [2]], np.int32),
    ):
        assert arranged(np.array(X), 1, 2)[0].dtype == dtype
