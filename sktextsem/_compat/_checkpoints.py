"""Reading LDA checkpoints of formats 1 and 2.

In format 2, the sparse sampler's tokens are always ordered by document and then by
word. Format 1 differs from format 2 in three ways:

- An asymmetric word prior is stored in full, where format 2 stores 0.
- The sums of counts are two dense tables.
- The sparse sampler's tokens are ordered by block, and its topic lists are not stored.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import scipy.sparse as sp

from sktextsem._core.hashing import digest
from sktextsem.topics._chain import Chain
from sktextsem.topics._dense_sampler import DenseChain
from sktextsem.topics._distributed import DistributedChain
from sktextsem.topics._estimates import CountSums, _compact_block
from sktextsem.topics._sparse_sampler import SparseChain, WordChain
from sktextsem.topics._tokens import batch_tokens, partition_documents, sort_documents

# Formats 1 and 2 always used the dense sampler below this number of topics. Its token
# order has not changed, so such checkpoints need no reordering.
_OLD_SPARSE_MIN_TOPICS = 105

AnyLocalChain = DenseChain | SparseChain
AnyChain = AnyLocalChain | DistributedChain


def upgrade_checkpoint(
    version: int, settings: dict[str, Any], arrays: Iterator[np.ndarray], chain: Chain
) -> tuple[dict[str, Any], Iterator[np.ndarray]]:
    """Prepare to load a checkpoint that was written in an older format `version`.

    Returns two things. The first is the current fit's `settings` as that format would
    have recorded them, to compare with those in the file. The second is the file's
    arrays, converted to format 3. They are converted lazily, so that the settings can
    be checked first.
    """
    assert isinstance(chain, AnyChain)
    data = [*settings["data"][:-1], _digest_tokens(chain, version)]
    return settings | {"data": data}, _convert_arrays(arrays, chain, version)


def _digest_tokens(chain: AnyChain, version: int) -> str:
    if isinstance(chain, DistributedChain):
        futures = chain.map_blocks(_digest_tokens, version)
        return digest(np.array([*map(chain.workers.result, futures)], "S"))
    if chain.n_topics < _OLD_SPARSE_MIN_TOPICS:
        return chain.digest()
    if version == 2:
        return digest(*_words_by_document(chain))
    return digest(chain.n_documents, *_tokens_in_stored_order(chain, version))


def _convert_arrays(
    arrays: Iterator[np.ndarray], chain: AnyChain, version: int
) -> Iterator[np.ndarray]:
    counters, doc_prior, word_prior, mass, trace = islice(arrays, 5)
    if word_prior.ndim:
        word_prior = np.zeros(())
    yield from (counters, doc_prior, word_prior, mass, trace)
    if version == 1:
        yield from _convert_sums(next(arrays))  # words by topics
        yield from _convert_sums(next(arrays))  # documents by topics
    else:
        n_documents = 0 if isinstance(chain, DistributedChain) else chain.n_documents
        for n_rows in len(chain.vocabulary.columns), n_documents:
            yield from islice(arrays, 3 * len(CountSums(n_rows, len(mass)).rows))

    if isinstance(chain, DistributedChain):
        workers = chain.workers
        for block, worker in zip(chain.blocks, workers.assignments):
            topics = workers.send(next(arrays))
            future = workers.submit(_reorder, block, topics, version, worker=worker)
            yield workers.result(future)
    elif isinstance(chain, SparseChain):
        # Format 3 also stores a sparse chain's topic lists, which `assign` builds.
        chain.assign(_reorder(chain, next(arrays), version))
        yield from chain.export()
    else:
        yield _reorder(chain, next(arrays), version)


def _convert_sums(table: np.ndarray) -> Iterator[np.ndarray]:
    for start, stop in CountSums(*table.shape).rows:
        block = sp.csr_matrix(table[start:stop])
        yield from _compact_block(block.data, block.indices, block.indptr)


def _reorder(chain: AnyLocalChain, topics: np.ndarray, version: int) -> np.ndarray:
    """Reorder stored topic assignments to a local chain's token order."""
    if chain.n_topics < _OLD_SPARSE_MIN_TOPICS:
        return topics
    # The checkpoint and the chain hold the same (document, word) pairs in different
    # orders. Sort both, and match the tokens by their rank.
    stored = np.lexsort(_tokens_in_stored_order(chain, version))
    reordered = np.empty_like(topics)
    reordered[np.lexsort(_tokens(chain))] = topics[stored]
    return reordered


def _tokens(chain: AnyLocalChain) -> tuple[np.ndarray, np.ndarray]:
    """Return each token's document and word, in the chain's order."""
    if isinstance(chain, DenseChain):
        return chain.tokens.documents, chain.tokens.words
    sizes = np.diff(chain.starts)
    rows = np.repeat(np.arange(len(sizes), dtype="u4"), sizes)
    return (
        (chain.columns, rows) if isinstance(chain, WordChain) else (rows, chain.columns)
    )


def _words_by_document(chain: AnyLocalChain) -> tuple[np.ndarray, np.ndarray]:
    """Return where each document's tokens start, and their word ids in order."""
    documents, words = _tokens(chain)
    starts = np.append(
        0, np.cumsum(np.bincount(documents, minlength=chain.n_documents))
    )
    return starts, words[np.lexsort((words, documents))]


def _tokens_in_stored_order(
    chain: AnyLocalChain, version: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each token's document and word, in the order of a format."""
    (starts, words), vocabulary = _words_by_document(chain), chain.vocabulary
    documents = np.repeat(np.arange(chain.n_documents, dtype="u4"), np.diff(starts))
    if version == 2:
        return documents, words
    columns = sort_documents(starts, words, vocabulary.columns)
    # With a table of priors, format 1 used the dense sampler's order.
    if chain.prior_table is not None:
        tokens = batch_tokens(starts, columns, vocabulary)
        return tokens.documents, tokens.words
    words = vocabulary.word_ids[columns].astype("u4")
    cuts = partition_documents(starts, chain.n_parts)
    document_parts = np.searchsorted(cuts, documents, "right")
    word_parts = np.searchsorted(vocabulary.part_starts, words, "right")
    order = np.lexsort((word_parts, document_parts))
    return documents[order], words[order]
