"""Chains made as a fit makes them, for tests that drive one themselves."""

import numpy as np
import scipy.sparse as sp

from sktextsem.topics import _chain, _sparse_sampler
from sktextsem.topics._chain import LocalSource
from sktextsem.topics._estimates import PseudoCounts
from sktextsem.topics._priors import Priors
from sktextsem.topics._sparse_sampler import DocumentChain, WordChain
from sktextsem.topics._tokens import expand_counts, partition_words

# The patches that select each sampler, whatever the corpus and the number of topics.
SAMPLERS = {
    "dense": {(_chain, "uses_dense_sampler"): lambda *_: True},
    **{
        name: {
            (_chain, "uses_dense_sampler"): lambda *_: False,
            (_sparse_sampler, "choose_sparse_chain"): lambda *_, chain=chain: chain,
        }
        for name, chain in [("by word", WordChain), ("by document", DocumentChain)]
    },
}


def apply(monkeypatch, patches):
    for place, value in patches.items():
        monkeypatch.setattr(*place, value)


def make_chain(X, alpha, eta, n_parts=1):
    source = LocalSource(expand_counts(sp.csr_matrix(X, dtype=float)))
    vocabulary = partition_words(source.frequencies, n_parts)
    given = PseudoCounts.from_prior(eta, len(alpha), X.shape[1])
    table = given.to_prior_table(vocabulary.columns) if np.ndim(eta) else None
    priors = Priors(alpha, 0.0 if table else eta, given.totals)
    return source.make_chain(vocabulary, priors, table), priors


def tokens_of(chain):
    """Return each token's row and column, in the chain's order."""
    if hasattr(chain, "tokens"):
        documents, words = chain.tokens[:2]
    else:
        rows = np.repeat(np.arange(len(chain.starts) - 1), np.diff(chain.starts))
        is_by_word = isinstance(chain, WordChain)
        documents, words = (
            (chain.columns, rows) if is_by_word else (rows, chain.columns)
        )
    return documents, chain.vocabulary.columns[words]
