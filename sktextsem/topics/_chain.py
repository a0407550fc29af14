"""The interface of an LDA Gibbs chain, and the base class of the local samplers."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from threading import Barrier, BrokenBarrierError
from typing import Generic, Protocol, TypeVar

import numpy as np
import scipy.sparse as sp

from sktextsem._core.random import random_bits
from sktextsem._core.threads import thread_map
from sktextsem.topics._estimates import CountSums
from sktextsem.topics._priors import Histogram, Priors, PriorTable, count_histogram
from sktextsem.topics._tokens import BYTES_PER_TOKEN, Corpus, Vocabulary

MAX_TOPICS = 2**16 - 1
MAX_BLOCKS = 256

# The dense sampler's maximum number of topics, for short and for long documents.
# At 160 topics the two samplers are about equally fast with AVX2: on five corpora, the
# dense one had 0.8 to 1.2 times the speed of the sparse one. AVX-512 would justify a
# higher limit, but the limit must be the same on every processor, because a checkpoint
# can only be resumed by the sampler that wrote it.
_MAX_DENSE_TOPICS_SHORT, _MAX_DENSE_TOPICS_LONG = 104, 160

# The minimum numbers of tokens for which n_blocks="auto" uses 2, 4, 8 and 16 parts.
# With fewer tokens, sampling a block would not repay the cost of waking a thread, and a
# part with few words would leave the dense sampler's batches partly empty.
_AUTO_PARTS_THRESHOLDS = 200_000, 1_600_000, 12_800_000, 102_400_000
# The work of one kernel call, as tokens times topics. It takes at most about 0.1 s.
_CHUNK_SIZE = 2**27

Span = TypeVar("Span")
Item = TypeVar("Item")


class Chain(Protocol):
    """A corpus's tokens and their current topics. Call `start` or `restore` first.

    Counts are returned as CSR matrices with a column for each topic, no stored zeros,
    and indices in any order. Words have the ids of the chain's `Vocabulary`. `lengths`
    is the histogram of the document lengths.
    """

    n_parts: int
    lengths: Histogram

    def digest(self) -> str:
        """Hash the tokens in order, to check that a checkpoint has the same data."""

    def start(self, priors: Priors, key: int) -> None:
        """Assign each token an initial topic."""

    def advance(self, sweeps: range, priors: Priors, key: int, n_threads: int) -> None:
        """Run the given sweeps. Each resamples every token's topic once."""

    def word_counts(self) -> sp.csr_matrix:
        """Return the word-topic counts."""

    def document_histogram(self, sums: CountSums | None) -> Histogram:
        """Return the histogram of the document-topic counts.

        A local chain also adds the counts to `sums`, if that is given.
        """

    def export(self) -> Iterator[np.ndarray]:
        """Yield the state as arrays, for a checkpoint."""

    def restore(self, parts: Iterator[np.ndarray]) -> None:
        """Load the state from the arrays of `export`."""


class TokenSource(Protocol):
    """A corpus that has been read, from which one chain can be made.

    `frequencies` counts the tokens of each column. `n_documents` counts only the
    documents in this process, so it is 0 on a cluster.
    """

    frequencies: np.ndarray
    n_tokens: int
    n_documents: int

    def choose_n_parts(self, n_blocks: int | str) -> int:
        """Resolve `n_blocks` into the number of parts of the vocabulary."""

    def make_chain(
        self, vocabulary: Vocabulary, priors: Priors, prior_table: PriorTable | None
    ) -> Chain:
        """Arrange the tokens for sampling. The source cannot be used afterwards."""


class LocalChain(ABC, Generic[Span]):
    """A `Chain` in this process, which samples independent blocks on threads.

    A subclass stores the tokens and counts, and provides the kernel. The type parameter
    `Span` describes the range of tokens that one kernel call samples. `topics` has each
    token's topic, and `totals` has each topic's number of tokens.

    `set_word_counts`, `copy_mutable_state` and `store_delta` exist for
    `DistributedChain`, which keeps a `LocalChain` for each row block of a Dask array.
    """

    topics: np.ndarray
    totals: np.ndarray
    delta: sp.csr_matrix | None = None

    def __init__(
        self,
        corpus: Corpus,
        vocabulary: Vocabulary,
        n_topics: int,
        prior_table: PriorTable | None,
    ) -> None:
        self.vocabulary = vocabulary
        self.n_topics = n_topics
        self.prior_table = prior_table
        self.n_documents, self.n_tokens = len(corpus.starts) - 1, len(corpus.columns)
        self.n_parts = len(vocabulary.part_starts) - 1
        self.chunk_size = _CHUNK_SIZE // (n_topics + 64)
        lengths = np.diff(corpus.starts)
        lengths, multiplicities = np.unique(lengths[lengths > 0], return_counts=True)
        self.lengths = Histogram(np.zeros_like(lengths), lengths, multiplicities)

    @abstractmethod
    def digest(self) -> str: ...

    @abstractmethod
    def start(self, priors: Priors, key: int) -> None: ...

    @abstractmethod
    def assign(self, topics: np.ndarray) -> None:
        """Set every token's topic, and rebuild the counts."""

    @abstractmethod
    def word_counts(self) -> sp.csr_matrix: ...

    @abstractmethod
    def set_word_counts(self, counts: sp.csr_matrix) -> None:
        """Replace the word-topic counts. They must include this chain's tokens."""

    @abstractmethod
    def _free_word_counts(self) -> None:
        """Free the word-topic counts, until `set_word_counts` is next called."""

    @abstractmethod
    def document_counts(self) -> sp.csr_matrix:
        """Return the document-topic counts."""

    @abstractmethod
    def _spans(self, documents: int, words: int) -> list[Span]:
        """Split a block into spans. `documents` and `words` are its part numbers."""

    @abstractmethod
    def _sampler(self, priors: Priors) -> Callable[[Span, np.ndarray, int], None]:
        """Return ``sample(span, totals, key)``, which resamples a span's tokens."""

    def advance(
        self, sweeps: range, priors: Priors, key: int, n_threads: int = 1
    ) -> None:
        """Run the given sweeps.

        A sweep consists of rounds. The spans of a round share no document or word, so
        they run in parallel. Each span uses its own copy of the topic totals, and the
        changes to these copies are merged after the round.
        """
        sample_span, one_sweep = self._sampler(priors), list(self._rounds())
        deltas: list[np.ndarray] = []

        def rounds() -> Iterator[list[tuple[int, Span]]]:
            for sweep in sweeps:
                sweep_key = random_bits(key, sweep)
                for spans in one_sweep:
                    yield [(sweep_key, span) for span in spans]

        def sample(item: tuple[int, Span]) -> None:
            totals = self.totals.copy()
            sample_span(item[1], totals, item[0])
            deltas.append(totals - self.totals)

        def merge_totals() -> None:
            self.totals = sum(deltas, self.totals)
            deltas.clear()

        run_rounds(rounds, sample, merge_totals, min(n_threads, self.n_parts))

    def document_histogram(self, sums: CountSums | None) -> Histogram:
        counts = self.document_counts()
        if sums is not None:
            sums.add(counts)
        return count_histogram(counts)

    def export(self) -> Iterator[np.ndarray]:
        yield self.topics

    def restore(self, parts: Iterator[np.ndarray]) -> None:
        self.assign(next(parts))

    def copy_mutable_state(self) -> None:
        """Copy the arrays that a sweep changes in place, after a shallow copy.

        The word-topic counts need no copy, because `set_word_counts` replaces them.
        """
        self.topics = self.topics.copy()

    def store_delta(self, delta: sp.csr_matrix) -> None:
        """Store this chain's change to the word-topic counts, and free the counts."""
        self.delta = delta
        self._free_word_counts()

    def _rounds(self) -> Iterator[list[Span]]:
        """Split a sweep into rounds: lists of spans that can be sampled in parallel."""
        n_parts = self.n_parts
        for shift in range(n_parts):
            pieces = [self._spans((q + shift) % n_parts, q) for q in range(n_parts)]
            for step in range(max(map(len, pieces))):
                yield [piece[step] for piece in pieces if step < len(piece)]

    def __sizeof__(self) -> int:
        """Estimate the size in bytes, which Dask uses to place and spill data."""
        n_deltas = 0 if self.delta is None else self.delta.nnz
        return BYTES_PER_TOKEN * self.n_tokens + 8 * n_deltas


def uses_dense_sampler(n_topics: int, n_documents: int, n_tokens: int) -> bool:
    """Check whether a corpus gets the dense sampler rather than the sparse one.

    Documents count as short if the dense sampler's table of documents by topics would
    take more memory than their tokens.
    """
    is_short = 2 * n_topics * n_documents > BYTES_PER_TOKEN * n_tokens
    return n_topics <= (_MAX_DENSE_TOPICS_SHORT if is_short else _MAX_DENSE_TOPICS_LONG)


class LocalSource:
    """A `TokenSource` in this process."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.frequencies = corpus, corpus.frequencies
        self.n_documents, self.n_tokens = len(corpus.starts) - 1, len(corpus.columns)

    def choose_n_parts(self, n_blocks: int | str) -> int:
        if isinstance(n_blocks, str):
            return 2 ** bisect_right(_AUTO_PARTS_THRESHOLDS, self.n_tokens)
        return int(n_blocks)

    def make_chain(
        self, vocabulary: Vocabulary, priors: Priors, prior_table: PriorTable | None
    ) -> LocalChain:
        # Imported here, because the samplers use `_core.lanes`, which depends on
        # numba's internals. If those internals change, the rest of the package can
        # still be imported.
        from sktextsem.topics._dense_sampler import DenseChain
        from sktextsem.topics._sparse_sampler import choose_sparse_chain

        n_topics = len(priors.document)
        chain_class: type[LocalChain] = DenseChain
        if not uses_dense_sampler(n_topics, self.n_documents, self.n_tokens):
            chain_class = choose_sparse_chain(
                self.corpus, vocabulary, priors, prior_table
            )
        chain = chain_class(self.corpus, vocabulary, n_topics, prior_table)
        del self.corpus
        return chain

    def __sizeof__(self) -> int:
        return BYTES_PER_TOKEN * self.n_tokens


def run_rounds(
    rounds: Callable[[], Iterable[Sequence[Item]]],
    task: Callable[[Item], None],
    end_round: Callable[[], None],
    n_threads: int,
) -> None:
    """Call `task` on each item of each round, and `end_round` once after each round.

    A round lasts only a few milliseconds, so the threads stay running and synchronise
    at a barrier. Dispatching each round from the main thread would cost two thread
    wake-ups. The n-th item of every round goes to the same thread, so that its data
    stays in that core's cache.
    """
    barrier = Barrier(n_threads, end_round)
    synchronize = barrier.wait if n_threads > 1 else end_round

    def work(thread: int) -> None:
        try:
            with suppress(BrokenBarrierError):
                for items in rounds():
                    for item in items[thread::n_threads]:
                        task(item)
                    synchronize()
        finally:  # so that no thread waits for one that failed
            barrier.abort()

    with thread_map(n_threads) as run:
        try:
            run(work, range(n_threads))
        finally:  # so that Ctrl-C ends the threads
            barrier.abort()
