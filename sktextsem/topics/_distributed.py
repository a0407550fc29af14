"""An LDA chain whose tokens stay on Dask's workers.

In each sweep every row block is sampled against its own copy of the topic-word
counts, and the changes are then added up (Newman, Asuncion, Smyth and Welling, 2009).
Tasks never change their inputs, and all that is added is integers, so the result
depends on the blocks and the seed, not on the workers or on a task's being run again.
"""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import attrgetter
from typing import Any

import numpy as np
import scipy.sparse as sp

from sktextsem._core.digests import digest
from sktextsem._core.matrices import check_counts
from sktextsem._core.partitions import compute_blocks, map_blocks, partitions_of
from sktextsem._core.random import random_bits
from sktextsem._core.warnings import Held, held_warnings, warn
from sktextsem._core.workers import Workers
from sktextsem.topics._chain import Chain, WordTable
from sktextsem.topics._counts import check_token_limit
from sktextsem.topics._fold_in import completion_sums, per_token
from sktextsem.topics._priors import Priors, Tally, merge
from sktextsem.topics._tokens import Vocabulary, expand


def gather(X: Any) -> sp.csr_matrix:
    """Compute a Dask array's row blocks here, as one sparse matrix."""
    blocks = compute_blocks(partitions_of(X))
    return sp.vstack([sp.csr_matrix(block) for block in blocks], format="csr")


@contextmanager
def distribute(
    client: Any, estimator: Any, X: Any, reset: bool
) -> Iterator["DistributedChain"]:
    """Read X on the workers, and free them afterwards."""
    chain = DistributedChain(client)
    try:
        chain.read(estimator, X, reset)
        yield chain
    finally:
        chain.release()


class DistributedChain:
    """Does what a `Chain` does, with a `Chain` for each row block on the workers."""

    # Nothing is kept here for each document.
    n_documents = 0

    def __init__(self, client: Any) -> None:
        self.workers = Workers(client)
        self.blocks: list[Any] = []
        self.tallies: list[Any] = []
        self.table: Any = None

    def read(self, estimator: Any, X: Any, reset: bool) -> None:
        """Turn X's blocks into tokens, count the words, and give each block a home."""
        self.blocks = self.workers.read(X, _read, type(estimator)())
        self.frequencies: Any = 0
        sizes, caught = [], {}
        for described in [
            self.workers.submit(_describe, block) for block in self.blocks
        ]:
            frequencies, messages = self.workers.result(described)
            self.frequencies = self.frequencies + frequencies
            sizes.append(int(frequencies.sum()))
            caught.update(messages)
        check_counts(estimator, sp.csr_matrix((1, len(self.frequencies))), reset=reset)
        for message, category in caught.items():
            warn(message, category)
        self.n_tokens = sum(sizes)
        check_token_limit(self.n_tokens, "CollapsedGibbsLDA")
        self.blocks = [block for block, size in zip(self.blocks, sizes) if size]
        self.n_parts = len(self.blocks)
        self.workers.place(self.blocks, [size for size in sizes if size])

    def arrange(self, vocabulary: Vocabulary, priors: Priors) -> None:
        """Have each block laid out for sampling."""
        self.word_prior = None
        if np.ndim(priors.word):
            self.word_prior = self.workers.send(priors.word)
        shared = self._shared(priors)
        self.blocks = self._each(_arrange, *vocabulary, *shared)
        self.lengths = self._merge(self._each(_tally_lengths))

    def digest(self) -> str:
        """Hash every block's tokens."""
        return digest(
            np.array([*map(self.workers.result, self._each(Chain.digest))], "S")
        )

    def start(self, priors: Priors, key: int) -> None:
        """Give each token a first topic."""
        self.blocks = self._each(_start, *self._shared(priors), key=key)
        self._add_changes()

    def advance(self, sweeps: range, priors: Priors, key: int, n_threads: int) -> None:
        """Make these sweeps, on the workers' own threads, and fetch the counts."""
        shared = self._shared(priors)
        for sweep in sweeps:
            self.blocks = self._each(_sweep, self.table, sweep, *shared, key=key)
            self._add_changes()
        self.tallies = self._each(_tally_documents)
        table = self.workers.result(self.table)
        self.word_counts, self.totals = WordTable(table), table.sum(axis=0)

    def tally_documents(self) -> Tally:
        """Tally the counts of documents by topics."""
        return self._merge(self.tallies)

    def add_documents_to(self, table: np.ndarray) -> None:
        """Add nothing: the documents' counts stay on the workers."""

    def export(self) -> Iterator[np.ndarray]:
        """Fetch the blocks' topics, one block at a time."""
        return map(self.workers.result, self._each(attrgetter("topics")))

    def restore(self, parts: Iterator[np.ndarray]) -> None:
        """Send exported topics back, one block at a time."""
        for i, home in enumerate(self.workers.homes):
            topics = self.workers.send(next(parts))
            self.blocks[i] = self.workers.submit(
                _assign, self.blocks[i], topics, home=home
            )
        self._add_changes()

    def release(self) -> None:
        """Free the workers, also of tasks that wait for one that is gone."""
        self.workers.release([*self.blocks, *self.tallies, self.table])

    def _shared(self, priors: Priors) -> tuple[Any, Any, Any]:
        """Give the priors as arguments, with a table of them sent only once."""
        word = priors.word if self.word_prior is None else self.word_prior
        return priors.document, word, priors.mass

    def _each(
        self, task: Callable[..., Any], *arguments: Any, key: int | None = None
    ) -> list[Any]:
        """Start a task on each block, at its home, with its own stream of `key`."""
        return [
            self.workers.submit(
                task,
                block,
                *arguments,
                *([] if key is None else [random_bits(key, i)]),
                home=home,
            )
            for i, (block, home) in enumerate(zip(self.blocks, self.workers.homes))
        ]

    def _add_changes(self) -> None:
        """Add up the blocks' changes on each worker, so that it sends one table."""
        tables = self.workers.on_each_worker(_changes, self.blocks)
        if self.table is not None:
            tables.append(self.table)
        self.table = self.workers.submit(_add, *tables, home=self.workers.homes[0])

    def _merge(self, futures: list[Any]) -> Tally:
        tallies = map(self.workers.result, futures)
        merged = merge([next(tallies)])
        for tally in tallies:
            merged = merge([merged, tally])
        return merged


def score_partitions(estimator: Any, X: Any) -> float:
    """Score a Dask array's documents by completion, where they are."""
    sums = compute_blocks(map_blocks(partitions_of(X), _score, estimator))
    return per_token(*np.sum(sums, axis=0))


# What follows runs on the workers.


def _score(block: Any, model: Any) -> tuple[float, float]:
    if not block.shape[0]:
        return 0.0, 0.0
    counts = check_counts(model, block, reset=False)
    return completion_sums(counts, model.topic_word_, model.doc_topic_prior_)


def _read(block: Any, blank: Any) -> tuple[Chain, Held]:
    if getattr(block, "shape", [1])[0] == 0:
        block = sp.csr_matrix((1, block.shape[1]))
    with held_warnings() as held:
        counts = check_counts(copy.copy(blank), block, reset=True)
    return Chain(expand(counts)), held


def _describe(read: tuple[Chain, Any]) -> tuple[np.ndarray, Any]:
    return read[0].frequencies, read[1]


def _arrange(read: tuple[Chain, Any], *fields: Any) -> Chain:
    chain = copy.copy(read[0])
    chain.arrange(Vocabulary(*fields[:3]), Priors(*fields[3:]))
    return chain


def _start(chain: Any, document: Any, word: Any, mass: Any, key: int) -> Chain:
    chain = copy.copy(chain)
    chain.start(Priors(document, word, mass), key)
    return _leave_change(chain, None)


def _assign(chain: Any, topics: np.ndarray) -> Chain:
    chain = copy.copy(chain)
    chain.assign(topics)
    return _leave_change(chain, None)


def _sweep(
    chain: Any,
    table: np.ndarray,
    sweep: int,
    document: np.ndarray,
    word: Any,
    mass: np.ndarray,
    key: int,
) -> Chain:
    chain = copy.copy(chain)
    chain.topics, chain.doc_counts = chain.topics.copy(), chain.doc_counts.copy()
    chain.set_word_counts(table)
    chain.advance(range(sweep, sweep + 1), Priors(document, word, mass), key)
    return _leave_change(chain, table)


def _leave_change(chain: Any, table: np.ndarray | None) -> Chain:
    """Swap a chain's copy of the topic-word counts for how it differs from `table`."""
    shape = len(chain.word_frequencies), len(chain.totals)
    chain.change = np.zeros(shape, np.int32) if table is None else -table
    chain.word_counts.add_to(chain.change)
    del chain.word_counts
    return chain


def _tally_lengths(chain: Chain) -> Tally:
    return merge([chain.lengths])


def _tally_documents(chain: Chain) -> Tally:
    """Tally with each count listed once, so that the size is not the corpus's."""
    return merge([chain.tally_documents()])


def _changes(*chains: Any) -> np.ndarray:
    return _add(*(chain.change for chain in chains))


def _add(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    total = first.copy()
    for table in others:
        total += table
    return total
