"""The state of one Gibbs chain for LDA, and one sweep over it."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from sktextsem._core.digests import digest
from sktextsem._core.jit import frozen, kernel
from sktextsem._core.lanes import aligned_zeros
from sktextsem._core.random import draw, random_bits, uniform
from sktextsem.topics._priors import Priors, Tally, tally
from sktextsem.topics._rounds import run_rounds
from sktextsem.topics._sparse_kernel import add_entries, list_topics, sample_sparse
from sktextsem.topics._tokens import BYTES_PER_TOKEN, Corpus, Vocabulary, arrange
from sktextsem.topics._vector_kernel import BATCH, sample_vector, unrolling

MAX_TOPICS = 2**16 - 1
MAX_BLOCKS = 256

# The number of topics from which the sparse kernel is the faster.
SPARSE_FROM = 105
EXACT_FLOATS = 2**24

# Tokens times topics for one call of a kernel: about a tenth of a second.
_STRIDE = 2**27
# The tokens from which "auto" gives 2, 4, 8 and 16 parts. A block must repay waking a
# thread, and a part with few words fills its batches poorly.
_MORE_PARTS_FROM = 200_000, 1_600_000, 12_800_000, 102_400_000


def count_blocks(n_tokens: int) -> int:
    """Choose into how many parts to cut documents and words."""
    return 2 ** bisect_right(_MORE_PARTS_FROM, n_tokens)


class WordTable:
    """Counts of words by topics, in full, for the vector kernel."""

    def __init__(self, cells: np.ndarray) -> None:
        self.cells = cells
        self.hidden_state: tuple[np.ndarray, ...] = ()

    def sample(self, tokens: tuple, doc_counts: np.ndarray, *others: Any) -> None:
        tables = doc_counts.reshape(-1), self.cells.reshape(-1)
        sample_vector(*tokens, *tables, *others, unrolling(doc_counts.shape[1]))

    def add_to(self, table: np.ndarray) -> None:
        cells = self.cells[:, : table.shape[1]]
        np.add(table, cells, out=table, dtype=table.dtype, casting="unsafe")


class WordLists:
    """Each word's topics and their counts, for the sparse kernel."""

    def __init__(self, table: np.ndarray, frequencies: np.ndarray) -> None:
        # A token enters its new topic before its old one is struck off.
        room = np.minimum(frequencies + 1, table.shape[1])
        self.spans = np.zeros((len(table), 2), np.uint32)
        self.spans[:, 0] = np.cumsum(room) - room
        self.entries = np.zeros((room.sum(), 2), np.uint32)
        list_topics(frozen(table, np.int32), self.spans, self.entries)
        # The order in which a word's topics came to be listed bears on later draws.
        self.hidden_state = self.spans, self.entries

    @property
    def cells(self) -> np.ndarray:
        return self.entries[:, 1:].astype(np.int32)

    def sample(self, tokens: tuple, doc_counts: np.ndarray, *others: Any) -> None:
        sample_sparse(*tokens[:3], doc_counts, self.spans, self.entries, *others)

    def add_to(self, table: np.ndarray) -> None:
        add_entries(self.spans, self.entries, table)


class Chain:
    """Tokens, their topics, and the counts that follow from them.

    It is used in this order: `arrange`, then `start` or `restore`, then `advance`.
    """

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.frequencies = corpus.frequencies
        self.n_documents = len(corpus.starts) - 1
        self.n_tokens = len(corpus.columns)

    def arrange(self, vocabulary: Vocabulary, priors: Priors) -> None:
        """Choose the kernel, and put the tokens in the order that it wants."""
        self.n_topics = len(priors.document)
        self.n_parts = len(vocabulary.part_starts) - 1
        self.word_frequencies = vocabulary.frequencies
        self.is_sparse = self.n_topics >= SPARSE_FROM and np.ndim(priors.word) == 0
        lengths = np.diff(self.corpus.starts).astype(np.int32)
        self.lengths = tally(lengths[:, None], self.n_tokens)
        # Floats spare the kernels a conversion, as long as they count exactly.
        most = max(lengths.max(), vocabulary.frequencies.max())
        self.dtype = np.float32 if most <= EXACT_FLOATS else np.int32
        self.tokens = arrange(self.corpus, vocabulary, 1 if self.is_sparse else BATCH)
        del self.corpus

    def digest(self) -> str:
        """Hash the tokens in their order, which is what a state refers to."""
        return digest(self.n_documents, self.tokens.documents, self.tokens.words)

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
        documents, words = self.tokens[:2]
        self.doc_counts = aligned_zeros(self.n_documents, self.n_topics, self.dtype)
        table = aligned_zeros(len(self.word_frequencies), self.n_topics, np.int32)
        for start, stop in self._strides(0, self.n_tokens):
            span = slice(start, stop)
            _count(documents[span], words[span], topics[span], self.doc_counts, table)
        self.set_word_counts(table)

    def set_word_counts(self, table: np.ndarray) -> None:
        """Sample against a copy of this padded table, which counts these tokens too."""
        self.totals = table.sum(axis=0, dtype=np.int32)
        self.word_counts: WordLists | WordTable
        if self.is_sparse:
            self.word_counts = WordLists(table, self.word_frequencies)
        else:
            self.word_counts = WordTable(
                aligned_zeros(len(table), self.n_topics, self.dtype)
            )
            self.word_counts.cells[:] = table

    def advance(
        self, sweeps: range, priors: Priors, key: int, n_threads: int = 1
    ) -> None:
        """Make these sweeps. Blocks that share no document or word run at once."""
        padded, one_sweep = self._pad(priors), list(self._rounds())
        changes: list[np.ndarray] = []

        def rounds() -> Iterator[list[tuple[int, slice]]]:
            for sweep in sweeps:
                sweep_key = random_bits(key, sweep)
                for spans in one_sweep:
                    yield [(sweep_key, span) for span in spans]

        def sample(item: tuple[int, slice]) -> None:
            changes.append(self._sample(padded, *item))

        def join_totals() -> None:
            self.totals = sum(changes, self.totals)
            changes.clear()

        run_rounds(rounds, sample, join_totals, min(n_threads, self.n_parts))

    def tally_documents(self) -> Tally:
        """Tally the counts of documents by topics."""
        return tally(self.doc_counts, self.n_tokens)

    def add_documents_to(self, table: np.ndarray) -> None:
        """Add the counts of documents by topics to a table."""
        table += self.doc_counts[:, : self.n_topics]

    def export(self) -> Iterator[np.ndarray]:
        """Give the state, in parts that `restore` takes."""
        yield self.topics
        yield from self.word_counts.hidden_state

    def restore(self, parts: Iterator[np.ndarray]) -> None:
        """Return to an exported state."""
        self.assign(next(parts))
        for array in self.word_counts.hidden_state:
            array[:] = next(parts)

    def _sample(self, priors: tuple, key: int, span: slice) -> np.ndarray:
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

    def _pad(self, priors: Priors) -> tuple[np.ndarray, Any, np.ndarray]:
        """Give the priors as the kernels take them: float32, padded and flat."""

        def pad(values: np.ndarray, padding: float) -> np.ndarray:
            table = aligned_zeros(
                values.size // self.n_topics, self.n_topics, np.float32
            )
            table[:, : self.n_topics], table[:, self.n_topics :] = values, padding
            return table.reshape(-1)

        word = pad(priors.word, 0) if np.ndim(priors.word) else np.float32(priors.word)
        return pad(priors.document, 0), word, pad(priors.mass, np.inf)

    def __sizeof__(self) -> int:
        """Tell Dask, which places and spills by size, what the arrays take."""
        tables = (getattr(self, name, None) for name in ("doc_counts", "change"))
        return BYTES_PER_TOKEN * self.n_tokens + sum(
            table.nbytes for table in tables if table is not None
        )


@kernel
def _count(
    documents: np.ndarray,
    words: np.ndarray,
    topics: np.ndarray,
    doc_counts: np.ndarray,
    word_counts: np.ndarray,
) -> None:
    """Add the tokens to both tables."""
    for token in range(len(topics)):
        doc_counts[documents[token], topics[token]] += 1
        word_counts[words[token], topics[token]] += 1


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
