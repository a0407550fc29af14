"""The state of one Gibbs chain for LDA, and one sweep over it."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sktextsem._core.jit import kernel
from sktextsem._core.threads import Map
from sktextsem.topics._checkpoint import digest
from sktextsem.topics._lanes import aligned_zeros
from sktextsem.topics._priors import Priors, Tally, tally
from sktextsem.topics._random import draw, random_bits, uniform
from sktextsem.topics._sparse_kernel import add_entries, list_topics, sample_sparse
from sktextsem.topics._tokens import Corpus, Tokens, Vocabulary, arrange
from sktextsem.topics._vector_kernel import BATCH, sample_vector

MAX_TOPICS = 2**16 - 1
MAX_BLOCKS = 256

# The number of topics from which the sparse kernel is the faster.
SPARSE_FROM = 160

# Tokens times topics for one call of a kernel: about a tenth of a second.
_STRIDE = 2**27
# The fewest tokens in a block that repay waking a thread for it.
_BLOCK_TOKENS = 50_000


def count_blocks(n_tokens: int) -> int:
    """Choose into how many parts to cut documents and words: a power of two."""
    most = max(math.isqrt(n_tokens // _BLOCK_TOKENS), 1)
    return min(2 ** (most.bit_length() - 1), 32)


class _PaddedPriors(NamedTuple):
    """`Priors` as the kernels take them."""

    document: np.ndarray
    word: Any
    mass: np.ndarray


class WordTable:
    """Counts of words by topics, in full, for the vector kernel."""

    batch = BATCH

    def __init__(self, table: np.ndarray, frequencies: np.ndarray) -> None:
        self.cells = table

    def sample(self, tokens: tuple, doc_counts: np.ndarray, *others: Any) -> None:
        sample_vector(*tokens, doc_counts, self.cells, *others)

    def add_to(self, table: np.ndarray) -> None:
        table += self.cells[:, : table.shape[1]]


class WordLists:
    """Each word's topics and their counts, for the sparse kernel."""

    batch = 1

    def __init__(self, table: np.ndarray, frequencies: np.ndarray) -> None:
        # A token enters its new topic before its old one is struck off.
        room = np.minimum(frequencies + 1, table.shape[1])
        self.spans = np.zeros((len(table), 2), np.uint32)
        self.spans[:, 0] = np.cumsum(room) - room
        self.entries = np.zeros((room.sum(), 2), np.uint32)
        list_topics(table, self.spans, self.entries)

    @property
    def cells(self) -> np.ndarray:
        return self.entries[:, 1:].astype(np.int32)

    def sample(self, tokens: tuple, doc_counts: np.ndarray, *others: Any) -> None:
        sample_sparse(*tokens[:3], doc_counts, self.spans, self.entries, *others)

    def add_to(self, table: np.ndarray) -> None:
        add_entries(self.spans, self.entries, table)


def word_store(priors: Priors) -> type[WordTable] | type[WordLists]:
    """Choose the kernel. The sparse one needs a prior that is one number."""
    many = len(priors.document) >= SPARSE_FROM
    return WordLists if many and np.ndim(priors.word) == 0 else WordTable


class Chain:
    """Tokens, their topics, and the counts that follow from them."""

    def __init__(self, corpus: Corpus, vocabulary: Vocabulary, priors: Priors) -> None:
        self.n_topics = len(priors.document)
        self.n_parts = len(vocabulary.part_starts) - 1
        self.n_documents = len(corpus.starts) - 1
        self.n_tokens = len(corpus.columns)
        self.frequencies = vocabulary.frequencies
        self.lengths = tally(
            np.diff(corpus.starts).astype(np.int32)[:, None], self.n_tokens
        )
        self.store = word_store(priors)
        self.tokens: Tokens = arrange(corpus, vocabulary, self.store.batch)

    def digest(self) -> str:
        """Hash the tokens in their order, which is what a state refers to."""
        return digest(self.tokens.documents, self.tokens.words)

    def start(self, priors: Priors, key: int) -> None:
        """Give each token a topic from the priors alone, so that seeds take hold."""
        topics = np.empty(self.n_tokens, np.uint16)
        if np.ndim(priors.word) == 0:
            guess = partial(_guess_evenly, self.n_topics)
        else:
            weights = priors.word * (priors.document / priors.mass)
            guess = partial(_guess_by_word, weights, self.tokens.words)
        for start, stop in self._strides(0, self.n_tokens):
            guess(topics, start, stop, key)
        self.assign(topics)

    def assign(self, topics: np.ndarray) -> None:
        """Take these topics as the state, and count them."""
        self.topics = topics
        self.doc_counts = self.count(self.tokens.documents, self.n_documents)
        self.set_word_counts(self.count(self.tokens.words, len(self.frequencies)))

    def count(self, rows: np.ndarray, n_rows: int) -> np.ndarray:
        """Count tokens by topic, and by their document or word."""
        table = aligned_zeros(n_rows, self.n_topics, np.int32)
        for start, stop in self._strides(0, self.n_tokens):
            _count(rows[start:stop], self.topics[start:stop], table)
        return table

    def set_word_counts(self, table: np.ndarray) -> None:
        """Sample against this padded table, which includes this chain's tokens."""
        self.totals = table.sum(axis=0, keepdims=True, dtype=np.int32)
        self.word_counts = self.store(table, self.frequencies)

    def advance(self, sweeps: range, priors: Priors, key: int, run: Map) -> None:
        """Make these sweeps. Blocks that share no document or word run at once."""
        sample = partial(self._sample, self._pad(priors))
        rounds = list(self._rounds())
        for sweep in sweeps:
            sweep_key = random_bits(key, sweep)
            for spans in rounds:
                moves = run(partial(sample, sweep_key), spans)
                self.totals = sum(moves, self.totals)

    def tally_documents(self) -> Tally:
        """Tally the counts of documents by topics."""
        return tally(self.doc_counts, self.n_tokens)

    def add_documents_to(self, table: np.ndarray) -> None:
        """Add the counts of documents by topics to a table."""
        table += self.doc_counts[:, : self.n_topics]

    def export(self) -> Iterator[np.ndarray]:
        """Give the state, in parts that `restore` takes."""
        yield self.topics

    def restore(self, parts: Iterator[np.ndarray]) -> None:
        """Return to an exported state."""
        self.assign(next(parts))

    def _sample(self, priors: _PaddedPriors, key: int, span: slice) -> np.ndarray:
        """Sample some tokens against a copy of the totals, and give their change."""
        documents, words, batch_rest, _ = self.tokens
        totals = self.totals.copy()
        self.word_counts.sample(
            (documents[span], words[span], self.topics[span], batch_rest[span]),
            self.doc_counts,
            totals,
            *priors,
            self.n_topics,
            random_bits(key, span.start),
        )
        return totals - self.totals

    def _rounds(self) -> Iterator[list[slice]]:
        """Cut a sweep into lists of spans of tokens that can be sampled at once."""
        n_parts, starts = self.n_parts, self.tokens.block_starts.tolist()
        for shift in range(n_parts):
            blocks = [(q + shift) % n_parts * n_parts + q for q in range(n_parts)]
            pieces = [self._strides(starts[b], starts[b + 1]) for b in blocks]
            for step in range(max(map(len, pieces))):
                yield [slice(*piece[step]) for piece in pieces if step < len(piece)]

    def _strides(self, start: int, stop: int) -> list[tuple[int, int]]:
        size = _STRIDE // (self.n_topics + 64)
        return [(at, min(at + size, stop)) for at in range(start, stop, size)]

    def _pad(self, priors: Priors) -> _PaddedPriors:
        def pad(values: np.ndarray, padding: float) -> np.ndarray:
            table = aligned_zeros(len(values), self.n_topics, np.float32)
            table[:, : self.n_topics], table[:, self.n_topics :] = values, padding
            return table

        word = pad(priors.word, 0) if np.ndim(priors.word) else np.float32(priors.word)
        return _PaddedPriors(
            pad(priors.document[None], 0), word, pad(priors.mass[None], np.inf)
        )


@kernel
def _count(rows: np.ndarray, topics: np.ndarray, table: np.ndarray) -> None:
    for token in range(len(topics)):
        table[rows[token], topics[token]] += 1


@kernel
def _guess_evenly(
    n_topics: int, topics: np.ndarray, start: int, stop: int, key: int
) -> None:
    for token in range(start, stop):
        topics[token] = int(uniform(key, token) * n_topics)


@kernel
def _guess_by_word(
    weights: np.ndarray,
    words: np.ndarray,
    topics: np.ndarray,
    start: int,
    stop: int,
    key: int,
) -> None:
    for token in range(start, stop):
        topics[token] = draw(weights[words[token]], uniform(key, token))
