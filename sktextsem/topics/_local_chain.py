"""What the chains of both kernels share: blocks, and one sweep over them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

import numpy as np
import scipy.sparse as sp

from sktextsem._core.random import random_bits
from sktextsem.topics._priors import Priors, Tally, WordPrior, tally
from sktextsem.topics._rounds import run_rounds
from sktextsem.topics._sums import Sums
from sktextsem.topics._tokens import BYTES_PER_TOKEN, Corpus, Vocabulary

# Tokens times topics for one call of a kernel: at most about a tenth of a second.
_STRIDE = 2**27

Span = TypeVar("Span")


class LocalChain(ABC, Generic[Span]):
    """A `Chain` in this process. A `Span` is the tokens for one call of its kernel."""

    topics: np.ndarray
    totals: np.ndarray
    change: sp.csr_matrix | None = None

    def __init__(
        self,
        corpus: Corpus,
        vocabulary: Vocabulary,
        n_topics: int,
        table: WordPrior | None,
    ) -> None:
        self.vocabulary, self.n_topics, self.table = vocabulary, n_topics, table
        self.n_documents, self.n_tokens = len(corpus.starts) - 1, len(corpus.columns)
        self.n_parts = len(vocabulary.part_starts) - 1
        self.stride = _STRIDE // (n_topics + 64)
        lengths = np.diff(corpus.starts)
        lengths, times = np.unique(lengths[lengths > 0], return_counts=True)
        self.lengths = Tally(np.zeros_like(lengths), lengths, times)

    @abstractmethod
    def digest(self, file_format: int) -> str: ...

    @abstractmethod
    def start(self, priors: Priors, key: int) -> None: ...

    @abstractmethod
    def assign(self, topics: np.ndarray, file_format: int) -> None:
        """Take these topics, in the order of a checkpoint's format, and count them."""

    @abstractmethod
    def word_counts(self) -> sp.csr_matrix: ...

    @abstractmethod
    def set_word_counts(self, counts: sp.csr_matrix) -> None:
        """Sample against a copy of these counts, which include this chain's tokens."""

    @abstractmethod
    def _forget_word_counts(self) -> None:
        """Free the counts of words by topics, until they are set again."""

    @abstractmethod
    def document_counts(self) -> sp.csr_matrix:
        """Give the counts of documents by topics."""

    @abstractmethod
    def _spans(self, documents: int, words: int) -> list[Span]:
        """Cut up the block of a part of the documents and a part of the words."""

    @abstractmethod
    def _sampler(self, priors: Priors) -> Callable[[Span, np.ndarray, int], None]:
        """Give a function that draws a span against some totals, from a sweep's key."""

    def advance(
        self, sweeps: range, priors: Priors, key: int, n_threads: int = 1
    ) -> None:
        """Make these sweeps. Blocks that share no document or word run at once."""
        sample_span, one_sweep = self._sampler(priors), list(self._rounds())
        changes: list[np.ndarray] = []

        def rounds() -> Iterator[list[tuple[int, Span]]]:
            for sweep in sweeps:
                sweep_key = random_bits(key, sweep)
                for spans in one_sweep:
                    yield [(sweep_key, span) for span in spans]

        def sample(item: tuple[int, Span]) -> None:
            totals = self.totals.copy()
            sample_span(item[1], totals, item[0])
            changes.append(totals - self.totals)

        def join_totals() -> None:
            self.totals = sum(changes, self.totals)
            changes.clear()

        run_rounds(rounds, sample, join_totals, min(n_threads, self.n_parts))

    def tally_documents(self, sums: Sums | None) -> Tally:
        counts = self.document_counts()
        if sums is not None:
            sums.add(counts)
        return tally(counts)

    def export(self) -> Iterator[np.ndarray]:
        yield self.topics

    def restore(self, parts: Iterator[np.ndarray], file_format: int) -> None:
        self.assign(next(parts), file_format)

    def detach(self) -> None:
        """Give a shallow copy its own arrays, where a sweep changes them in place.

        The counts of words are not copied, as `set_word_counts` makes new ones.
        """
        self.topics = self.topics.copy()

    def leave_change(self, change: sp.csr_matrix) -> None:
        """Keep, in place of the counts of words, how this chain changed them."""
        self.change = change
        self._forget_word_counts()

    def _rounds(self) -> Iterator[list[Span]]:
        """Cut a sweep into lists of spans of tokens that can be sampled at once."""
        n_parts = self.n_parts
        for shift in range(n_parts):
            pieces = [self._spans((q + shift) % n_parts, q) for q in range(n_parts)]
            for step in range(max(map(len, pieces))):
                yield [piece[step] for piece in pieces if step < len(piece)]

    def __sizeof__(self) -> int:
        """Tell Dask, which places and spills by size, about what the arrays take."""
        n_changes = 0 if self.change is None else self.change.nnz
        return BYTES_PER_TOKEN * self.n_tokens + 8 * n_changes
