"""The Gibbs kernel whose cost follows the topics that a word is found in.

With ``scale[k] = (doc_counts[k] + doc_prior[k]) / (totals[k] + prior_mass[k])``, a
topic's weight is ``scale[k] * word_counts[k] + scale[k] * word_prior``. The first
term is zero for most topics, and the second is small and has a sum that is cheap to
keep (Yao, Mimno and McCallum, 2009).
"""

import numpy as np

from sktextsem._core import lanes
from sktextsem._core.jit import REASSOCIATE, kernel
from sktextsem._core.random import uniform

_RUN = 32
_ONE = np.int8(1)


@kernel
def sample_sparse(
    documents: np.ndarray,
    words: np.ndarray,
    topics: np.ndarray,
    doc_counts: np.ndarray,
    spans: np.ndarray,
    entries: np.ndarray,
    totals: np.ndarray,
    doc_prior: np.ndarray,
    word_prior: float,
    prior_mass: np.ndarray,
    n_topics: int,
    key: int,
) -> None:
    """Draw a new topic for each token, and keep the three count tables in step.

    A word's row of `spans` has the start and stop of its rows of `entries`, each a
    topic and its count, which is never zero. Tokens come document by document.
    """
    scales = np.empty(n_topics, np.float32)
    running = np.empty(n_topics, np.float32)
    n_tokens = len(topics)
    document = np.uint32(0)
    scale_sum = 0.0
    for token in range(n_tokens):
        if token == 0 or documents[token] != document:
            document = documents[token]
            for k in range(n_topics):
                scales[k] = (np.float32(doc_counts[document, k]) + doc_prior[k]) / (
                    np.float32(totals[k]) + prior_mass[k]
                )
            scale_sum = _sum(scales, 0, n_topics)
        # Rows of both tables have two cells, and a cache line has sixteen.
        lanes.prefetch(spans, 2 * words[np.uint64(min(token + 8, n_tokens - 1))])
        ahead = spans[words[np.uint64(min(token + 4, n_tokens - 1))], 0]
        lanes.prefetch(entries, 2 * ahead)
        lanes.prefetch(entries, 2 * ahead + 16)

        word, old = words[token], np.uint32(topics[token])
        own_scale = (np.float32(doc_counts[document, old] - _ONE) + doc_prior[old]) / (
            np.float32(totals[old] - 1) + prior_mass[old]
        )
        # Staying is weighed by itself and comes first, as it changes nothing.
        scale, scales[old] = scales[old], 0

        start, stop = spans[word, 0], spans[word, 1]
        size = np.int64(stop) - np.int64(start)
        weight = np.float32(0)
        held = 0
        for j in range(size):
            entry = np.uint64(start + j)
            k = entries[entry, 0]
            held = j if k == old else held
            weight += scales[k] * np.float32(np.int32(entries[entry, 1]))
            running[j] = weight
        old_entry = np.uint64(start + held)
        others = scale_sum - np.float64(scale)
        staying = own_scale * (
            np.float32(np.int32(entries[old_entry, 1] - 1)) + word_prior
        )
        fraction = np.float32(uniform(key, token))
        target = fraction * weight + (
            fraction * (word_prior * np.float32(others) + staying) - staying
        )
        if target < 0:
            scales[old] = scale
            continue

        j = 0
        if target < weight:
            while running[np.uint64(j)] <= target:
                j += 1
            new = entries[np.uint64(start + j), 0]
        else:
            new = np.uint32(_find(scales, (target - weight) / word_prior))
            while j < size and entries[np.uint64(start + j), 0] != new:
                j += 1
            if j == size:
                entries[stop, 0], entries[stop, 1] = new, 0
                stop += 1
        entries[old_entry, 1] -= 1
        entries[np.uint64(start + j), 1] += 1
        if entries[old_entry, 1] == 0:
            stop -= 1
            entries[old_entry, 0] = entries[stop, 0]
            entries[old_entry, 1] = entries[stop, 1]
            entries[stop, 1] = 0
        spans[word, 1] = stop
        doc_counts[document, old] -= _ONE
        totals[old] -= 1
        scales[old] = own_scale
        scale_sum = others + own_scale

        topics[token] = new
        doc_counts[document, new] += _ONE
        totals[new] += 1
        scale = (np.float32(doc_counts[document, new]) + doc_prior[new]) / (
            np.float32(totals[new]) + prior_mass[new]
        )
        scale_sum += np.float64(scale) - np.float64(scales[new])
        scales[new] = scale


@kernel(fastmath=REASSOCIATE)
def _sum(values: np.ndarray, start: int, size: int) -> float:
    total = 0.0
    for k in range(size):
        total += values[np.uint64(start + k)]
    return total


@kernel
def _find(weights: np.ndarray, target: float) -> int:
    """Find where the running sum passes `target`, skipping whole runs at first."""
    last = len(weights) - 1
    k = 0
    while k + _RUN <= last:
        run = _sum(weights, k, _RUN)
        if run > target:
            break
        target -= run
        k += _RUN
    while k < last and weights[k] <= target:
        target -= weights[k]
        k += 1
    return k


@kernel
def list_topics(table: np.ndarray, spans: np.ndarray, entries: np.ndarray) -> None:
    """Fill `entries` from a table of words by topics, and set each span's stop."""
    for word in range(len(table)):
        stop = spans[word, 0]
        for k in range(table.shape[1]):
            if table[word, k]:
                entries[stop, 0], entries[stop, 1] = k, table[word, k]
                stop += 1
        spans[word, 1] = stop


@kernel
def add_entries(spans: np.ndarray, entries: np.ndarray, table: np.ndarray) -> None:
    """Add the listed counts to a table of words by topics."""
    for word in range(len(table)):
        for entry in range(spans[word, 0], spans[word, 1]):
            table[word, entries[entry, 0]] += entries[entry, 1]
