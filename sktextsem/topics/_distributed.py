"""Approximate distributed LDA on Dask (Newman, Asuncion, Smyth and Welling, 2009).

The tokens stay on the workers. In each sweep, every row block is sampled against its
own copy of the word-topic counts, and the blocks' changes are then summed. Tasks never
change their inputs, and only integers are summed. So the result depends on the blocks
and the seed, but not on the workers or on whether Dask reruns a task.
"""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import attrgetter, methodcaller
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator

from sktextsem._core.hashing import digest
from sktextsem._core.matrices import check_counts
from sktextsem._core.partitions import compute_blocks, list_partitions
from sktextsem._core.random import random_bits
from sktextsem._core.warnings import CapturedWarnings, capture_warnings, warn
from sktextsem._core.workers import Workers
from sktextsem.topics._chain import LocalChain, LocalSource
from sktextsem.topics._estimates import CountSums
from sktextsem.topics._priors import Histogram, Priors, PriorTable, merge_histograms
from sktextsem.topics._tokens import Vocabulary, check_token_limit, expand_counts


def gather(X: Any) -> sp.csr_matrix:
    """Compute a Dask array in this process, as one sparse matrix."""
    blocks = compute_blocks(list_partitions(X))
    return sp.vstack([sp.csr_matrix(block) for block in blocks], format="csr")


@contextmanager
def distribute(
    client: Any, estimator: BaseEstimator, X: Any, reset: bool
) -> Iterator["DistributedChain"]:
    """Read X on the workers, and free their memory on exit."""
    chain = DistributedChain(client)
    try:
        chain.read(estimator, X, reset)
        yield chain
    finally:
        chain.release()


class DistributedChain:
    """Both a `TokenSource` and a `Chain`, with a `LocalChain` for each row block.

    `blocks` has the Dask futures of the local chains, and `table` is the future of the
    word-topic counts of the whole corpus.
    """

    # The client stores nothing per document.
    n_documents = 0

    def __init__(self, client: Any) -> None:
        self.workers = Workers(client)
        self.blocks: list[Any] = []
        self.histograms: list[Any] = []
        self.table: Any = None

    def read(self, estimator: BaseEstimator, X: Any, reset: bool) -> None:
        """Expand X's blocks into tokens, count the words, and assign the workers."""
        self.blocks = self.workers.read(X, _read, type(estimator)())
        self.frequencies: Any = 0
        sizes, all_warnings = [], {}
        for future in [self.workers.submit(_describe, block) for block in self.blocks]:
            frequencies, messages = self.workers.result(future)
            self.frequencies = self.frequencies + frequencies
            sizes.append(int(frequencies.sum()))
            all_warnings.update(messages)
        check_counts(estimator, sp.csr_matrix((1, len(self.frequencies))), reset=reset)
        for message, category in all_warnings.items():
            warn(message, category)
        self.n_tokens = sum(sizes)
        check_token_limit(self.n_tokens, "CollapsedGibbsLDA")
        self.blocks = [block for block, size in zip(self.blocks, sizes) if size]
        self.n_parts = len(self.blocks)
        self.workers.place(self.blocks, [size for size in sizes if size])

    def choose_n_parts(self, n_blocks: int | str) -> int:
        """Return 1, because the row blocks provide the parallelism."""
        return 1

    def make_chain(
        self, vocabulary: Vocabulary, priors: Priors, prior_table: PriorTable | None
    ) -> "DistributedChain":
        """Build each block's local chain."""
        self.vocabulary = vocabulary
        sent = prior_table and self.workers.send(prior_table)
        self.blocks = self.map_blocks(_make_chain, *priors, sent, *vocabulary)
        self.lengths = self._fetch_histogram(self.map_blocks(_length_histogram))
        return self

    def digest(self) -> str:
        """Hash every block's tokens."""
        futures = self.map_blocks(methodcaller("digest"))
        return digest(np.array([*map(self.workers.result, futures)], "S"))

    def start(self, priors: Priors, key: int) -> None:
        """Assign each token an initial topic."""
        self.blocks = self.map_blocks(_start, *priors, key=key)
        self._merge_deltas()

    def advance(self, sweeps: range, priors: Priors, key: int, n_threads: int) -> None:
        """Run the given sweeps on the workers, and fetch the word-topic counts."""
        for sweep in sweeps:
            self.blocks = self.map_blocks(_sweep, self.table, sweep, *priors, key=key)
            self._merge_deltas()
        self.histograms = self.map_blocks(_document_histogram)
        self.counts = self.workers.result(self.table)

    def word_counts(self) -> sp.csr_matrix:
        """Return the word-topic counts after the last `advance`."""
        return self.counts

    def document_histogram(self, sums: CountSums | None) -> Histogram:
        """Fetch the histogram of the document-topic counts. `sums` is not used."""
        return self._fetch_histogram(self.histograms)

    def export(self) -> Iterator[np.ndarray]:
        """Fetch the blocks' topics, one block at a time."""
        return map(self.workers.result, self.map_blocks(attrgetter("topics")))

    def restore(self, parts: Iterator[np.ndarray]) -> None:
        """Send the topics from `export` to the workers, one block at a time."""
        for i, worker in enumerate(self.workers.assignments):
            topics = self.workers.send(next(parts))
            self.blocks[i] = self.workers.submit(
                _assign, self.blocks[i], topics, worker=worker
            )
        self._merge_deltas()

    def release(self) -> None:
        """Free the workers' memory, and cancel any pending tasks."""
        self.workers.release([*self.blocks, *self.histograms, self.table])

    def map_blocks(
        self, task: Callable[..., Any], *arguments: Any, key: int | None = None
    ) -> list[Any]:
        """Start ``task(block, *arguments)`` on each block's worker.

        With `key`, each task gets a random key of its own as a last argument.
        """
        return [
            self.workers.submit(
                task,
                block,
                *arguments,
                *([] if key is None else [random_bits(key, i)]),
                worker=worker,
            )
            for i, (block, worker) in enumerate(
                zip(self.blocks, self.workers.assignments)
            )
        ]

    def _merge_deltas(self) -> None:
        """Add each block's change in the word-topic counts to `table`.

        The changes are first summed on each worker, to reduce network traffic.
        """
        tables = self.workers.on_each_worker(_sum_deltas, self.blocks)
        if self.table is not None:
            tables.append(self.table)
        self.table = self.workers.submit(
            _add, *tables, worker=self.workers.assignments[0]
        )

    def _fetch_histogram(self, futures: list[Any]) -> Histogram:
        histograms = map(self.workers.result, futures)
        merged = merge_histograms([next(histograms)])
        for histogram in histograms:
            merged = merge_histograms([merged, histogram])
        return merged


# The functions below are the tasks that run on the workers.


def _read(block: Any, unfitted: BaseEstimator) -> tuple[LocalSource, CapturedWarnings]:
    if getattr(block, "shape", [1])[0] == 0:
        block = sp.csr_matrix((1, block.shape[1]))
    with capture_warnings() as held:
        counts = check_counts(copy.copy(unfitted), block, reset=True)
    return LocalSource(expand_counts(counts)), held


def _describe(
    read: tuple[LocalSource, CapturedWarnings],
) -> tuple[np.ndarray, CapturedWarnings]:
    return read[0].frequencies, read[1]


def _make_chain(
    read: tuple[LocalSource, CapturedWarnings],
    document: np.ndarray,
    word: float,
    mass: np.ndarray,
    prior_table: PriorTable | None,
    *vocabulary: np.ndarray,
) -> LocalChain:
    priors = Priors(document, word, mass)
    return copy.copy(read[0]).make_chain(Vocabulary(*vocabulary), priors, prior_table)


def _start(
    chain: LocalChain, document: np.ndarray, word: float, mass: np.ndarray, key: int
) -> LocalChain:
    chain = copy.copy(chain)
    chain.start(Priors(document, word, mass), key)
    chain.store_delta(chain.word_counts())
    return chain


def _assign(chain: LocalChain, topics: np.ndarray) -> LocalChain:
    chain = copy.copy(chain)
    chain.assign(topics)
    chain.store_delta(chain.word_counts())
    return chain


def _sweep(
    chain: LocalChain,
    table: sp.csr_matrix,
    sweep: int,
    document: np.ndarray,
    word: float,
    mass: np.ndarray,
    key: int,
) -> LocalChain:
    chain = copy.copy(chain)
    chain.copy_mutable_state()
    chain.set_word_counts(table)
    chain.advance(range(sweep, sweep + 1), Priors(document, word, mass), key)
    chain.store_delta(chain.word_counts() - table)
    return chain


def _length_histogram(chain: LocalChain) -> Histogram:
    return chain.lengths


def _document_histogram(chain: LocalChain) -> Histogram:
    """Compute a block's histogram, with duplicate entries merged to keep it small."""
    return merge_histograms([chain.document_histogram(None)])


def _sum_deltas(*chains: LocalChain) -> sp.csr_matrix:
    return _add(*(chain.delta for chain in chains))


def _add(first: sp.csr_matrix, *others: sp.csr_matrix) -> sp.csr_matrix:
    """Add count tables. Sort the indices, so that any order gives the same result."""
    return sum(others, first).sorted_indices()
