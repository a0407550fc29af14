"""From a count matrix to tokens, in the order in which a sweep visits them."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from sktextsem._core.jit import kernel
from sktextsem._core.limits import check_fits
from sktextsem._core.matrices import rows_of
from sktextsem._core.threads import row_ranges
from sktextsem.topics._counts import check_token_limit

BYTES_PER_TOKEN = 13

# Tokens or non-zeros for one call of a kernel here, so that Ctrl-C is heard.
_STRIDE = 2**22


class Corpus(NamedTuple):
    """Every token's column, document by document."""

    starts: np.ndarray
    columns: np.ndarray
    frequencies: np.ndarray


class Vocabulary(NamedTuple):
    """The words that occur, numbered part by part and commonest first."""

    columns: np.ndarray
    frequencies: np.ndarray
    part_starts: np.ndarray


class Tokens(NamedTuple):
    """Tokens, block by block.

    Block ``p * n_parts + q`` has the words of part q in the documents of part p.
    `batch_rest` counts the tokens from each to the end of its batch, in which no
    document and no word comes twice.
    """

    documents: np.ndarray
    words: np.ndarray
    batch_rest: np.ndarray
    block_starts: np.ndarray


def expand(X: sp.csr_matrix) -> Corpus:
    """List the tokens of validated counts, unless there are too many."""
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
    rows = rows_of(X)
    for start, stop in row_ranges(rows.indptr, _STRIDE):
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
    """Write out the tokens of some rows, after those of the rows before."""
    token = starts[start]
    for row in range(start, stop):
        for entry in range(indptr[row], indptr[row + 1]):
            count = int(data[entry])
            frequencies[indices[entry]] += count
            for _ in range(count):
                columns[token] = indices[entry]
                token += 1
        starts[row + 1] = token


def deal_words(frequencies: np.ndarray, n_parts: int) -> Vocabulary:
    """Share the words that occur among parts with about equally many tokens."""
    columns = np.flatnonzero(frequencies)
    columns = columns[np.argsort(-frequencies[columns], kind="stable")]
    parts = np.zeros(len(columns), np.int64)
    if n_parts > 1:
        _deal(frequencies[columns], np.zeros(n_parts, np.int64), parts)
    order = np.argsort(parts, kind="stable")
    part_starts = np.searchsorted(parts[order], np.arange(n_parts + 1))
    return Vocabulary(columns[order], frequencies[columns[order]], part_starts)


@kernel
def _deal(frequencies: np.ndarray, loads: np.ndarray, parts: np.ndarray) -> None:
    """Put each word in the part that has the fewest tokens so far."""
    for word in range(len(frequencies)):
        lightest = 0
        for part in range(len(loads)):
            if loads[part] < loads[lightest]:
                lightest = part
        parts[word] = lightest
        loads[lightest] += frequencies[word]


def arrange(corpus: Corpus, vocabulary: Vocabulary, batch: int) -> Tokens:
    """Cut the corpus into blocks, and each block into batches of up to `batch`.

    With batches of one, tokens stay document by document.
    """
    n_tokens, n_parts = len(corpus.columns), len(vocabulary.part_starts) - 1
    word_of = np.zeros(len(corpus.frequencies), np.uint32)
    word_of[vocabulary.columns] = np.arange(len(vocabulary.columns))
    documents, words = np.empty(n_tokens, np.uint32), np.empty(n_tokens, np.uint32)
    batch_rest = np.empty(n_tokens, np.uint8)
    taken_at = np.full(len(vocabulary.columns), -1, np.int64)
    # A choice of documents lets a batch fill up although some offer the same word.
    n_open = 1 if batch == 1 else 2 * batch

    block_starts, filled = [0], 0
    cuts = np.searchsorted(corpus.starts, np.linspace(0, n_tokens, n_parts + 1))
    for first, last in pairwise(cuts.tolist()):
        runs = row_ranges(
            corpus.starts[first : last + 1] - corpus.starts[first], _STRIDE
        )
        for low, high in pairwise(vocabulary.part_starts.tolist()):
            for start, stop in runs:
                filled = _interleave(
                    corpus.starts,
                    corpus.columns,
                    word_of,
                    (first + start, first + stop),
                    (low, high),
                    (batch, n_open),
                    taken_at,
                    documents,
                    words,
                    batch_rest,
                    filled,
                )
            block_starts.append(filled)
    return Tokens(documents, words, batch_rest, np.array(block_starts))


@kernel
def _interleave(
    starts: np.ndarray,
    columns: np.ndarray,
    word_of: np.ndarray,
    document_range: tuple[int, int],
    word_range: tuple[int, int],
    sizes: tuple[int, int],
    taken_at: np.ndarray,
    documents: np.ndarray,
    words: np.ndarray,
    batch_rest: np.ndarray,
    filled: int,
) -> int:
    """Append a range of documents' tokens of a range of words; give the new end.

    A few documents are open at a time, and offer their next token in turn.
    `taken_at` has the start of the last batch that holds each word.
    """
    waiting, stop = document_range
    low, high = word_range
    batch, n_open = sizes
    opened = np.zeros(n_open, np.int64)
    cursors = np.zeros(n_open, np.int64)
    ends = np.zeros(n_open, np.int64)
    slot = 0
    while True:
        first = filled
        for _ in range(n_open):
            slot = slot + 1 if slot + 1 < n_open else 0
            while cursors[slot] < ends[slot] or waiting < stop:
                if cursors[slot] == ends[slot]:
                    opened[slot] = waiting
                    cursors[slot], ends[slot] = starts[waiting], starts[waiting + 1]
                    waiting += 1
                    continue
                word = word_of[columns[cursors[slot]]]
                if low <= word < high:
                    if taken_at[word] != first:
                        taken_at[word] = first
                        documents[filled], words[filled] = opened[slot], word
                        filled += 1
                        cursors[slot] += 1
                    break
                cursors[slot] += 1
            if filled - first == batch:
                break
        if filled == first:
            return filled
        for token in range(first, filled):
            batch_rest[token] = filled - token
