"""Reading LDA checkpoints of format 1.

Format 1 differs from format 2 in three ways:

- An asymmetric word prior is stored in full, where format 2 stores 0.
- The sums of counts are two dense tables.
- The sparse sampler's tokens are ordered by block, and its topic lists are not stored.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse as sp

from sktextsem._core.hashing import digest
from sktextsem.topics._chain import Chain
from sktextsem.topics._distributed import DistributedChain
from sktextsem.topics._estimates import CountSums, _compact_block
from sktextsem.topics._sparse_sampler import SparseChain
from sktextsem.topics._tokens import batch_tokens, partition_documents, sort_documents


def upgrade_checkpoint(
    settings: dict[str, Any], arrays: Iterator[np.ndarray], chain: Chain
) -> tuple[dict[str, Any], Iterator[np.ndarray]]:
    """Return the settings that a format 1 file must have, and its arrays in format 2.

    The arrays are converted lazily, so that the settings can be checked first.
    """
    data = [*settings["data"][:-1], _digest_tokens(chain)]
    return settings | {"data": data}, _convert_arrays(arrays, chain)


def _digest_tokens(chain: Chain) -> str:
    if isinstance(chain, DistributedChain):
        futures = chain.map_blocks(_digest_tokens)
        return digest(np.array([*map(chain.workers.result, futures)], "S"))
    if isinstance(chain, SparseChain):
        return digest(chain.n_documents, *_tokens_in_stored_order(chain))
    return chain.digest()


def _convert_arrays(arrays: Iterator[np.ndarray], chain: Chain) -> Iterator[np.ndarray]:
    counters, doc_prior, word_prior, mass, trace = (next(arrays) for _ in range(5))
    if word_prior.ndim:
        word_prior = np.zeros(())
    yield from (counters, doc_prior, word_prior, mass, trace)
    yield from _convert_sums(next(arrays))  # words by topics
    yield from _convert_sums(next(arrays))  # documents by topics

    if isinstance(chain, DistributedChain):
        workers = chain.workers
        for block, worker in zip(chain.blocks, workers.assignments):
            topics = workers.send(next(arrays))
            yield workers.result(workers.submit(_reorder, block, topics, worker=worker))
    elif isinstance(chain, SparseChain):
        chain.assign(_reorder(chain, next(arrays)))  # this also builds the topic lists
        yield from chain.export()
    else:
        yield next(arrays)


def _convert_sums(table: np.ndarray) -> Iterator[np.ndarray]:
    for start, stop in CountSums(*table.shape).rows:
        block = sp.csr_matrix(table[start:stop])
        yield from _compact_block(block.data, block.indices, block.indptr)


def _reorder(chain: Chain, topics: np.ndarray) -> np.ndarray:
    """Reorder topic assignments from format 1 to a local chain's token order."""
    if not isinstance(chain, SparseChain):
        return topics
    documents, words = _tokens_in_stored_order(chain)
    return topics[np.lexsort((words, documents))]


def _tokens_in_stored_order(chain: SparseChain) -> tuple[np.ndarray, np.ndarray]:
    """Return each token's document and word, in the order of format 1."""
    starts, vocabulary = chain.starts, chain.vocabulary
    columns = sort_documents(starts, chain.words, vocabulary.columns)
    # With a table of priors, format 1 used the dense sampler's order.
    if chain.prior_table is not None:
        tokens = batch_tokens(starts, columns, vocabulary)
        return tokens.documents, tokens.words
    documents = np.repeat(np.arange(chain.n_documents, dtype="u4"), np.diff(starts))
    words = vocabulary.word_ids[columns].astype("u4")
    cuts = partition_documents(starts, chain.n_parts)
    document_parts = np.searchsorted(cuts, documents, "right")
    word_parts = np.searchsorted(vocabulary.part_starts, words, "right")
    order = np.lexsort((word_parts, document_parts))
    return documents[order], words[order]
