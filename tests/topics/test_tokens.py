"""The order of tokens, on which the kernels' exactness and the threads' safety rest."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from sktextsem.topics._dense_sampler import DenseChain
from sktextsem.topics._sparse_sampler import DocumentChain, WordChain
from tests.topics.chains import SAMPLERS, apply, make_chain, tokens_of

COUNTS = arrays(
    np.int64,
    array_shapes(min_dims=2, max_dims=2, max_side=70),
    elements=st.integers(0, 3),
).filter(np.any)


def arranged(X, n_parts, n_topics, sampler="dense", eta=0.1):
    with pytest.MonkeyPatch.context() as monkeypatch:
        apply(monkeypatch, SAMPLERS[sampler])
        return make_chain(X, np.full(n_topics, 0.1), eta, n_parts)


@pytest.mark.parametrize(
    ("n_topics", "length", "is_dense"),
    [
        (104, 2, True),
        (105, 10, False),
        (160, 24, False),
        (160, 25, True),
        (161, 999, False),
    ],
)
def test_short_documents_get_the_sparse_sampler_sooner(n_topics, length, is_dense):
    chain, _ = make_chain(length * np.eye(4), np.full(n_topics, 0.1), 0.1)
    assert isinstance(chain, DenseChain) == is_dense


@given(COUNTS)
def test_no_batch_has_a_document_or_a_word_twice(X):
    documents, words, batch_remaining, _ = arranged(X, 2, 3)[0].tokens
    for first, size in enumerate(batch_remaining.tolist()):
        batch = slice(first, first + size)
        assert len(set(documents[batch])) == len(set(words[batch])) == size


@given(COUNTS, st.integers(1, 5), st.sampled_from(list(SAMPLERS)))
def test_every_token_is_there_and_no_round_shares_anything(X, n_parts, sampler):
    chain, _ = arranged(X, n_parts, 105, sampler)
    documents, columns = tokens_of(chain)
    rebuilt = np.zeros_like(X)
    np.add.at(rebuilt, (documents, columns), 1)
    np.testing.assert_array_equal(rebuilt, X)

    def drawn(span):
        tokens = np.arange(span.start, span.stop)
        if isinstance(span, slice):
            return tokens
        return tokens[np.isin(chain.columns[tokens], range(span.low, span.high))]

    visits, chain.chunk_size = np.zeros(X.sum()), 450
    for spans in chain._rounds():
        for span in spans:
            visits[drawn(span)] += 1
        for a, b in itertools.combinations(map(drawn, spans), 2):
            assert not set(documents[a]) & set(documents[b])
            assert not set(columns[a]) & set(columns[b])
    assert (visits == 1).all()


@given(
    COUNTS,
    st.integers(1, 3),
    st.sampled_from([1, 3, 8, 20, 43, 105, 300]),
    st.booleans(),
    st.booleans(),
)
def test_sweeps_keep_the_counts_consistent(X, n_parts, n_topics, is_by_word, is_seeded):
    seeds = np.random.default_rng(0).lognormal(-3, 3, (n_topics, X.shape[1]))
    sampler = "dense" if n_topics < 100 else "by word" if is_by_word else "by document"
    eta = seeds if is_seeded and sampler == "by word" else 0.1
    chain, priors = arranged(X, n_parts, n_topics, sampler, eta)
    chain.chunk_size = 45
    chain.start(priors, 1)
    chain.advance(range(3), priors, 2, n_threads=2)

    by_document, by_word = (np.zeros((size, n_topics)) for size in X.shape)
    for table, rows in zip((by_document, by_word), tokens_of(chain)):
        np.add.at(table, (rows, chain.topics), 1)
    np.testing.assert_array_equal(
        chain.word_counts().toarray(), by_word[chain.vocabulary.columns]
    )
    np.testing.assert_array_equal(chain.document_counts().toarray(), by_document)
    np.testing.assert_array_equal(chain.totals[:n_topics], by_word.sum(axis=0))


@pytest.mark.parametrize("X", [[[2**16 - 1]], [[2**16 - 1, 1]], [[2**16 - 1], [1]]])
def test_counts_past_16_bits_do_not_overflow(X):
    chain, priors = arranged(np.array(X), 1, 1)
    chain.start(priors, 0)
    chain.advance(range(1), priors, 1)
    assert chain.word_counts().sum() == chain.document_counts().sum() == np.sum(X)


def test_the_sweep_goes_word_by_word_if_documents_have_fewer_topics_than_words():
    X, alpha = np.tile(200 * np.eye(3), (100, 1)), np.full(200, 0.01)
    assert isinstance(make_chain(X, alpha, 0.01)[0], WordChain)
    assert isinstance(make_chain(X.T, alpha, 0.01)[0], DocumentChain)
