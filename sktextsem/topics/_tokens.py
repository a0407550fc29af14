"""Expanding a count matrix into tokens, in the order in which a sweep visits them.

For threading, the documents and the words are each split into `n_parts` parts. A block
is the tokens of one part of the words in one part of the documents. Blocks that share
neither part can be sampled at the same time.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from sktextsem._core.jit import kernel
from sktextsem._core.limits import check_fits, check_limit
from sktextsem._core.matrices import csr_arrays
from sktextsem._core.threads import row_ranges

MAX_TOKENS = 2**31 - 1
BYTES_PER_TOKEN = 13
# The maximum number of tokens in one batch of the dense sampler.
BATCH_SIZE = 32

# The number of tokens or non-zeros per kernel call. It keeps each call short, so that
# Ctrl-C is handled promptly.
CHUNK_SIZE = 2**22


class Corpus(NamedTuple):
    """The tokens of a corpus in document order, each given as its word's column in X.

    Document d has the tokens ``columns[starts[d] : starts[d + 1]]``. `frequencies`
    counts the tokens of each column.
    """

    starts: np.ndarray
    columns: np.ndarray
    frequencies: np.ndarray


class Vocabulary(NamedTuple):
    """The columns of X that occur, renumbered as word ids.

    Ids are ordered by part, and within a part by descending frequency. `columns` maps
    an id to its column, and `word_ids` maps a column to its id, or -1. Part q has the
    ids from ``part_starts[q]`` up to ``part_starts[q + 1]``.
    """

    columns: np.ndarray
    word_ids: np.ndarray
    frequencies: np.ndarray
    part_starts: np.ndarray


class BatchedTokens(NamedTuple):
    """Tokens ordered by block, and grouped into batches for the dense sampler.

    Block ``p * n_parts + q`` has the words of part q in the documents of part p. No
    document and no word occurs twice in a batch. ``batch_remaining[i]`` is the number
    of tokens from token i to the end of its batch.
    """

    documents: np.ndarray
    words: np.ndarray
    batch_remaining: np.ndarray
    block_starts: np.ndarray


def check_token_limit(n_tokens: float, job: str) -> None:
    """Raise if there are more tokens than the count tables can hold."""
    remedy = "Use a sample of the documents, and check that X holds word counts."
    check_limit(n_tokens, MAX_TOKENS, "tokens", job, remedy)


def check_has_words(n_tokens: float) -> None:
    """Raise if the corpus has no tokens."""
    if not n_tokens:
        raise ValueError(
            "X holds no words: every count is zero. If a vectoriser made it, check "
            "its stop words, thresholds and vocabulary."
        )


def expand_counts(X: sp.csr_matrix) -> Corpus:
    """Expand validated counts into tokens. Raise if there are too many."""
    n_tokens = X.data.sum()
    check_token_limit(n_tokens, "CollapsedGibbsLDA")
    check_fits(
        n_tokens * BYTES_PER_TOKEN + X.shape[1] * 8,
        f"Sampling {n_tokens:,.0f} tokens of {X.shape[1]:,} words",
        "Use partial_fit on batches of documents, or a Dask array.",
    )
    corpus = Corpus(
        np.zeros(X.shape[0] + 1, np.int64),
        np.empty(int(n_tokens), np.uint32),
        np.zeros(X.shape[1], np.int64),
    )
    rows = csr_arrays(X)
    for start, stop in row_ranges(rows.indptr, CHUNK_SIZE):
        _expand(*rows, start, stop, *corpus)
    return corpus


@kernel
def _expand(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    start: int,
    stop: int,
    starts: np.ndarray,
    columns: np.ndarray,
    frequencies: np.ndarray,
) -> None:
    """Append the tokens of rows `start` to `stop` to the arrays of a `Corpus`.

    The earlier rows must already have been expanded.
    """
    token = starts[start]
    for row in range(start, stop):
        for entry in range(indptr[row], indptr[row + 1]):
            count = int(data[entry])
            frequencies[indices[entry]] += count
            for _ in range(count):
                columns[token] = indices[entry]
                token += 1
        starts[row + 1] = token


def partition_words(frequencies: np.ndarray, n_parts: int) -> Vocabulary:
    """Split the words that occur into parts with about equal numbers of tokens."""
    columns = np.flatnonzero(frequencies)
    columns = columns[np.argsort(-frequencies[columns], kind="stable")]
    parts = np.zeros(len(columns), np.int64)
    if n_parts > 1:
        _assign_greedily(frequencies[columns], np.zeros(n_parts, np.int64), parts)
    order = np.argsort(parts, kind="stable")
    part_starts = np.searchsorted(parts[order], np.arange(n_parts + 1))
    columns, word_ids = columns[order], np.full(len(frequencies), -1, np.int32)
    word_ids[columns] = np.arange(len(columns))
    return Vocabulary(columns, word_ids, frequencies[columns], part_starts)


@kernel
def _assign_greedily(
    frequencies: np.ndarray, loads: np.ndarray, parts: np.ndarray
) -> None:
    """Fill `parts`, assigning each word to the part with the fewest tokens so far."""
    for word in range(len(frequencies)):
        lightest = 0
        for part in range(len(loads)):
            if loads[part] < loads[lightest]:
                lightest = part
        parts[word] = lightest
        loads[lightest] += frequencies[word]


def partition_documents(starts: np.ndarray, n_parts: int) -> np.ndarray:
    """Return the boundaries of parts with about equal numbers of tokens."""
    return np.searchsorted(starts, np.linspace(0, starts[-1], n_parts + 1))


def sort_documents(
    starts: np.ndarray, columns: np.ndarray, word_ids: np.ndarray
) -> np.ndarray:
    """Map the tokens' columns to word ids, and sort each document by id."""
    result = np.empty(len(columns), np.uint32)
    for first, last in row_ranges(starts, CHUNK_SIZE // 32):
        tokens = slice(starts[first], starts[last])
        keys = np.repeat(
            np.arange(last - first) << 32, np.diff(starts[first : last + 1])
        )
        keys |= word_ids[columns[tokens]]
        keys.sort()
        result[tokens] = keys  # the cast keeps the low 32 bits, which are the id
    return result


def sort_by_word(
    corpus: Corpus, vocabulary: Vocabulary
) -> tuple[np.ndarray, np.ndarray]:
    """Sort the tokens by word id, and then by document.

    Returns where each word's tokens start, and each token's document.
    """
    starts = np.append(0, np.cumsum(corpus.frequencies[vocabulary.columns]))
    cursors = starts[vocabulary.word_ids]
    documents = np.empty(len(corpus.columns), np.uint32)
    for rows in row_ranges(corpus.starts, CHUNK_SIZE):
        _scatter(corpus.starts, corpus.columns, *rows, cursors, documents)
    return starts, documents


@kernel
def _scatter(
    starts: np.ndarray,
    columns: np.ndarray,
    start: int,
    stop: int,
    cursors: np.ndarray,
    documents: np.ndarray,
) -> None:
    """Write the document of each token at its column's cursor, and advance that."""
    for document in range(start, stop):
        for token in range(starts[document], starts[document + 1]):
            documents[cursors[columns[token]]] = document
            cursors[columns[token]] += 1


def batch_tokens(
    starts: np.ndarray, columns: np.ndarray, vocabulary: Vocabulary
) -> BatchedTokens:
    """Order the tokens by block, and group each block into batches."""
    n_tokens, n_parts = len(columns), len(vocabulary.part_starts) - 1
    documents, words = np.empty(n_tokens, np.uint32), np.empty(n_tokens, np.uint32)
    batch_remaining = np.empty(n_tokens, np.uint8)
    last_batch = np.full(len(vocabulary.columns), -1, np.int64)

    block_starts, filled = [0], 0
    for first, last in pairwise(partition_documents(starts, n_parts).tolist()):
        chunks = row_ranges(starts[first : last + 1] - starts[first], CHUNK_SIZE)
        for low, high in pairwise(vocabulary.part_starts.tolist()):
            for start, stop in chunks:
                filled = _interleave(
                    starts,
                    columns,
                    vocabulary.word_ids,
                    (first + start, first + stop),
                    (low, high),
                    last_batch,
                    documents,
                    words,
                    batch_remaining,
                    filled,
                )
            block_starts.append(filled)
    return BatchedTokens(documents, words, batch_remaining, np.array(block_starts))


@kernel
def _interleave(
    starts: np.ndarray,
    columns: np.ndarray,
    word_ids: np.ndarray,
    document_range: tuple[int, int],
    word_range: tuple[int, int],
    last_batch: np.ndarray,
    documents: np.ndarray,
    words: np.ndarray,
    batch_remaining: np.ndarray,
    filled: int,
) -> int:
    """Append the tokens of a range of documents and words, in batches.

    Writes `documents`, `words` and `batch_remaining` from position `filled` on, and
    returns the new end. Up to `n_open` documents are read at a time, in round-robin
    order. A document's next token joins the current batch unless the batch already has
    that word, in which case it waits for a later batch. ``last_batch[word]`` is the
    start of the last batch that has the word.
    """
    next_document, stop = document_range
    low, high = word_range
    # Read from more documents than a batch has tokens, so that a batch can fill up even
    # if several documents have the same next word.
    n_open = 2 * BATCH_SIZE
    opened = np.zeros(n_open, np.int64)
    cursors = np.zeros(n_open, np.int64)
    ends = np.zeros(n_open, np.int64)
    slot = 0
    while True:
        first = filled
        for _ in range(n_open):
            slot = slot + 1 if slot + 1 < n_open else 0
            while cursors[slot] < ends[slot] or next_document < stop:
                if cursors[slot] == ends[slot]:
                    opened[slot] = next_document
                    cursors[slot] = starts[next_document]
                    ends[slot] = starts[next_document + 1]
                    next_document += 1
                    continue
                word = word_ids[columns[cursors[slot]]]
                if low <= word < high:
                    if last_batch[word] != first:
                        last_batch[word] = first
                        documents[filled], words[filled] = opened[slot], word
                        filled += 1
                        cursors[slot] += 1
                    break
                cursors[slot] += 1
            if filled - first == BATCH_SIZE:
                break
        if filled == first:
            return filled
        for token in range(first, filled):
            batch_remaining[token] = filled - token
