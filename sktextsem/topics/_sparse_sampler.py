"""The sparse LDA sampler, whose cost depends on how many topics a word has.

It follows SparseLDA (Yao, Mimno and McCallum, 2009). Let::

    scale[k] = (doc_counts[k] + doc_prior[k]) / (totals[k] + prior_mass[k])

The weight of topic k is then the sum of two terms, or buckets:

- The word bucket, ``scale[k] * word_counts[k]``, is zero for most topics. Each word
  has a list of the topics in which it occurs, and their weights are computed with SIMD.
- The smoothing bucket, ``scale[k] * word_prior``, is small, and its sum is cheap to
  maintain.

If a word's prior differs by topic, its large values go into the word's list as
`extras`, which act like counts. Its small values stay in the smoothing bucket, and are
handled by rejection sampling. The largest of these small values is the word's
`ceiling`. A topic is proposed as if every small value were equal to the ceiling, and is
accepted with probability ``true value / ceiling``. A draw is repeated if it is
rejected, or if rounding error selects a topic of zero weight. Every topic is therefore
drawn from exactly its full conditional.

Indices are cast to unsigned integers, so that numba does not check for negative ones.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from sktextsem._core import lanes
from sktextsem._core.hashing import digest
from sktextsem._core.jit import kernel
from sktextsem._core.lanes import MASK_WIDTH, WIDTH, broadcast, load, store
from sktextsem._core.matrices import Rows, csr_arrays
from sktextsem._core.random import random_bits, uniform
from sktextsem._core.threads import row_ranges
from sktextsem.topics._chain import LocalChain
from sktextsem.topics._priors import Priors, PriorTable
from sktextsem.topics._tokens import (
    CHUNK_SIZE,
    Corpus,
    Vocabulary,
    partition_documents,
    sort_documents,
)

# The scales are searched in blocks of this length, and are padded to a multiple of it.
_SEARCH_BLOCK = 8 * WIDTH

_LOW_24_BITS = 2**24 - 1
_PREFETCH_DISTANCE = 4
# The columns of `by_topic`: the count in the current document, the document prior,
# 1 / (total + prior mass), and the prior mass.
_COUNT, _PRIOR, _INVERSE, _MASS = range(4)
# A word's ceiling is chosen so that raising its prior to the ceiling in every topic
# adds at most this fraction of the word's total excess (see `PriorTable`). This bounds
# the rejection rate.
_MAX_ENVELOPE_EXCESS = 0.1


class TopicLists(NamedTuple):
    """For each word, an unordered list of its topics and their counts.

    ``extents[word]`` has the list's start, in units of `WIDTH`, and its length. Counts
    beyond that length are zero. `extras` has the part of the prior that is added to
    each count. Entries with an extra come first, and stay in the list even at count
    zero. If no word has extras, `extras` is one list of zeros that all words share.
    """

    extents: np.ndarray
    topics: np.ndarray
    counts: np.ndarray
    extras: np.ndarray


class Span(NamedTuple):
    """The tokens in ``range(start, stop)`` with word ids in ``range(low, high)``."""

    start: int
    stop: int
    low: int
    high: int


class SparseChain(LocalChain[Span]):
    """A chain with tokens in document order, and a list of topics for each word.

    Document-topic counts are not stored. They are recomputed from the topics of a
    document's tokens each time the document is sampled. Until `start` has drawn its
    first topic, a token belongs to a placeholder topic, number `n_topics`, which has
    zero weight.
    """

    def __init__(
        self,
        corpus: Corpus,
        vocabulary: Vocabulary,
        n_topics: int,
        prior_table: PriorTable | None,
    ) -> None:
        super().__init__(corpus, vocabulary, n_topics, prior_table)
        n_words = len(vocabulary.columns)
        self.starts = corpus.starts
        # On a cluster the vocabulary's frequencies count other blocks' tokens too.
        self.local_frequencies = corpus.frequencies[vocabulary.columns]
        self.words = sort_documents(corpus.starts, corpus.columns, vocabulary.word_ids)
        prior_table = prior_table or PriorTable(
            np.zeros(n_words), sp.csr_matrix((n_words, n_topics))
        )
        ceiling_excess, self.extras = _split_prior(prior_table.excess)
        self.bounds = np.column_stack(
            [prior_table.minima, prior_table.minima + ceiling_excess]
        )
        self.excess = prior_table.excess

    def digest(self) -> str:
        return digest(self.starts, self.words)

    def start(self, priors: Priors, key: int) -> None:
        """Draw each token's initial topic, conditional on the tokens before it.

        Uniformly random initial topics would give each word a long list of topics.
        """
        self.topics = np.full(self.n_tokens, self.n_topics, np.uint16)
        frequencies = self.local_frequencies
        unassigned = np.full(len(frequencies), self.n_topics)
        self.set_word_counts(
            sp.csr_matrix((frequencies, unassigned, np.arange(len(frequencies) + 1)))
        )
        self.advance(range(1), priors, random_bits(key, 0))

    def assign(self, topics: np.ndarray) -> None:
        self.topics = topics
        counts = sp.csr_matrix(self.extras.shape, dtype=np.int32)
        for start in range(0, self.n_tokens, CHUNK_SIZE):
            cells = (
                self.words[start : start + CHUNK_SIZE],
                topics[start : start + CHUNK_SIZE],
            )
            ones = np.ones(len(cells[0]), np.int32)
            counts += sp.csr_matrix((ones, cells), shape=counts.shape)
        self.set_word_counts(counts)

    def export(self) -> Iterator[np.ndarray]:
        # The order of each word's list affects later draws, so it is saved too.
        counts = self.word_counts()
        yield from (self.topics, counts.data, counts.indices, counts.indptr)

    def restore(self, parts: Iterator[np.ndarray]) -> None:
        self.topics, *counts = parts
        self.set_word_counts(sp.csr_matrix(tuple(counts), shape=self.extras.shape))

    def set_word_counts(self, counts: sp.csr_matrix) -> None:
        # Leave a spare entry: a token's new topic is added before its old one is
        # removed.
        capacity = self.vocabulary.frequencies + np.diff(self.extras.indptr)
        capacity = np.minimum(capacity, self.n_topics + 1) // WIDTH + 1
        extents = np.zeros((len(capacity), 2), np.uint32)
        extents[:, 0] = np.cumsum(capacity) - capacity
        size = WIDTH * int(capacity.sum()) + MASK_WIDTH
        n_extras = size if self.extras.nnz else min(size, self.n_topics + MASK_WIDTH)
        self.lists = TopicLists(
            extents,
            np.zeros(size, np.uint16),
            np.zeros(size, np.int32),
            np.zeros(n_extras, np.float32),
        )
        self.totals = np.zeros(self.n_topics + 1, np.int32)
        tables = *csr_arrays(self.extras, np.float32), *csr_arrays(counts, np.int32)
        for rows in self._word_chunks():
            _fill_lists(*tables, *rows, *self.lists, self.totals)

    def word_counts(self) -> sp.csr_matrix:
        extents, list_topics, counts, _ = self.lists
        table = _allocate_csr(len(extents), int(extents[:, 1].sum()))
        for rows in self._word_chunks():
            _read_lists(extents, list_topics, counts, *rows, *table)
        return sp.csr_matrix(table, shape=self.extras.shape)

    def document_counts(self) -> sp.csr_matrix:
        capacity = np.minimum(np.diff(self.starts), self.n_topics).sum()
        table = _allocate_csr(self.n_documents, int(capacity))
        for rows in row_ranges(self.starts, CHUNK_SIZE):
            _count_documents(self.starts, self.topics, self.n_topics, *rows, *table)
        return sp.csr_matrix(table, shape=(self.n_documents, self.n_topics))

    def _free_word_counts(self) -> None:
        del self.lists

    def _spans(self, documents: int, words: int) -> list[Span]:
        cuts = self.starts[partition_documents(self.starts, self.n_parts)].tolist()
        low, high = self.vocabulary.part_starts[words : words + 2].tolist()
        # Only about 1 / n_parts of a span's tokens have words in this part.
        size = self.chunk_size * self.n_parts
        ends = [*range(cuts[documents], cuts[documents + 1], size), cuts[documents + 1]]
        return [Span(start, stop, low, high) for start, stop in pairwise(ends)]

    def _sampler(self, priors: Priors) -> Callable[[Span, np.ndarray, int], None]:
        doc_prior, mass = np.append(priors.document, 0), np.append(priors.mass, np.inf)
        bounds, excess = self.bounds + priors.word, csr_arrays(self.excess)

        def sample(span: Span, totals: np.ndarray, key: int) -> None:
            document = int(np.searchsorted(self.starts, span.start, "right")) - 1
            sample_sparse(
                self.starts,
                self.words,
                self.topics,
                document,
                span,
                self.lists,
                totals,
                doc_prior,
                mass,
                bounds,
                excess,
                random_bits(random_bits(key, span.start), span.low),
            )

        return sample

    def _word_chunks(self) -> list[tuple[int, int]]:
        n_words, size = len(self.bounds), CHUNK_SIZE * 8 // self.n_topics
        return list(pairwise([*range(0, n_words, size), n_words]))


def _split_prior(excess: sp.csr_matrix) -> tuple[np.ndarray, sp.csr_matrix]:
    """Split a prior's excess into small values and large ones.

    Returns each word's largest small value, which is its ceiling minus its minimum, and
    the `extras`: the amounts by which the large values exceed the ceiling.
    """
    sizes = np.diff(excess.indptr)
    limits = _MAX_ENVELOPE_EXCESS * excess @ np.ones(excess.shape[1]) / excess.shape[1]
    small = excess.copy()
    small.data[small.data > np.repeat(limits, sizes)] = 0
    ceiling_excess = small.max(axis=1).toarray().ravel()
    extras = excess.astype(np.float32)
    extras.data[:] = np.maximum(excess.data - np.repeat(ceiling_excess, sizes), 0)
    extras.eliminate_zeros()
    return ceiling_excess, extras


def _allocate_csr(
    n_rows: int, capacity: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Allocate the data, indices and indptr of a CSR matrix, with one spare cell."""
    return (
        np.empty(capacity + 1, np.int32),
        np.empty(capacity + 1, np.int32),
        np.zeros(n_rows + 1, np.int64),
    )


@kernel(fastmath={"contract"})
def sample_sparse(
    starts: np.ndarray,
    words: np.ndarray,
    topics: np.ndarray,
    document: int,
    span: Span,
    lists: TopicLists,
    totals: np.ndarray,
    doc_prior: np.ndarray,
    prior_mass: np.ndarray,
    bounds: np.ndarray,
    excess: Rows,
    key: int,
) -> None:
    """Resample the topic of each token in `span`, which begins in `document`.

    Changes `topics`, and keeps `lists` and `totals` consistent with them. Each
    document's tokens must be sorted by word. ``bounds[word]`` has the minimum (`floor`)
    and the `ceiling` of the word's prior, and `excess` has the prior above that
    minimum. A topic with infinite `prior_mass` is never drawn.
    """
    extents, list_topics, counts, extras = lists
    has_extras = len(extras) == len(counts)
    padded_size = (len(totals) + _SEARCH_BLOCK - 1) // _SEARCH_BLOCK * _SEARCH_BLOCK
    by_topic = np.empty((len(totals), 4))
    scales = np.empty(padded_size, np.float32)
    cumulative = np.empty(padded_size, np.float32)
    empty_scale_sum = _init_scales(totals, doc_prior, prior_mass, by_topic, scales)
    n_draws = 0
    # If rounding error makes `_pick_lane` return WIDTH, this extra element gives a
    # position beyond the end of every list, so the draw is repeated.
    positions = np.empty(WIDTH + 1, np.int32)
    positions[WIDTH] = padded_size

    while starts[document] < span.stop:
        first, last = starts[document], starts[document + 1]
        document += 1
        token = max(_bisect(words, first, last, span.low), span.start)
        stop = min(_bisect(words, first, last, span.high), span.stop)
        if token >= stop:
            continue
        # Add this document's topic counts to the scales.
        scale_sum = empty_scale_sum
        for i in range(first, last):
            k = topics[np.uint64(i)]
            count, inverse = by_topic[k, _COUNT] + 1, by_topic[k, _INVERSE]
            scales[k] = (count + by_topic[k, _PRIOR]) * inverse
            by_topic[k, _COUNT] = count
            scale_sum += inverse

        while token < stop:
            # One draw of 64 bits provides two uniform numbers, `fraction` and
            # `fraction_2`.
            n_draws += 1
            bits = random_bits(key, n_draws)
            fraction = (bits & _LOW_24_BITS) * 2.0**-24
            next_word = words[
                np.uint64(min(token + _PREFETCH_DISTANCE, len(words) - 1))
            ]
            ahead = WIDTH * np.int64(extents[next_word, 0])
            lanes.prefetch(list_topics, ahead)
            lanes.prefetch(list_topics, ahead + MASK_WIDTH)
            lanes.prefetch(counts, ahead)
            lanes.prefetch(counts, ahead + 2 * WIDTH)

            # Find the token's current topic in its word's list.
            word, old = words[np.uint64(token)], np.int64(topics[np.uint64(token)])
            start, size = WIDTH * np.int64(extents[word, 0]), np.int64(extents[word, 1])
            extra = start if has_extras else 0
            old_position = 0
            matches = lanes.mask_eq(list_topics, start, old)
            while not matches:
                old_position += MASK_WIDTH
                matches = lanes.mask_eq(list_topics, start + old_position, old)
            old_position += lanes.lowest_bit(matches)

            # Sum the word bucket, without the current topic. Lane j accumulates the
            # entries j, j + 8, ...
            scale, scales[old] = scales[old], 0
            weights, end = broadcast(0), 0
            while True:
                by_word = load(counts, start + end) + load(extras, extra + end)
                weights = (
                    weights + lanes.gather(scales, list_topics, start + end) * by_word
                )
                store(cumulative, end, weights)
                end += WIDTH
                if end >= size:
                    break

            # Choose one of three outcomes: keep the current topic, draw from the word
            # bucket, or draw from the smoothing bucket. Keeping the topic is tested
            # first, because it needs no update.
            floor, ceiling = bounds[word, 0], bounds[word, 1]
            own_extra, own_prior = extras[np.uint64(extra + old_position)], ceiling
            if ceiling > floor and own_extra == 0:
                own_prior = floor + _look_up(excess, word, old)
            own_count = counts[np.uint64(start + old_position)] - 1
            count, prior = by_topic[old, _COUNT], by_topic[old, _PRIOR]
            inverse = by_topic[old, _INVERSE]
            own_inverse = 1 / (totals[old] - 1 + by_topic[old, _MASS])
            own_scale = (count - 1 + prior) * own_inverse
            stay_weight = own_scale * (own_prior + own_extra + own_count)
            others = max(scale_sum - (count + prior) * inverse, 0.0)
            word_bucket = np.float64(lanes.reduce_add(weights))
            target = fraction * word_bucket + (
                fraction * (ceiling * others + stay_weight) - stay_weight
            )
            if target < 0:
                scales[old] = scale
                token += 1
                continue

            fraction_2 = np.float32(bits >> 32 & _LOW_24_BITS) * np.float32(2.0**-24)
            if target < word_bucket:
                # Word bucket: `target` selects the lane, and `fraction_2` selects an
                # entry within that lane.
                goals, n_passed = weights * broadcast(fraction_2), broadcast(0)
                for at in range(0, end - WIDTH, WIDTH):
                    n_passed = lanes.select_le(
                        load(cumulative, at),
                        goals,
                        n_passed + broadcast(WIDTH),
                        n_passed,
                    )
                store(positions, 0, n_passed)
                lane = _pick_lane(weights, target)
                new_position = np.int64(positions[np.uint64(lane)]) + lane
                new = (
                    np.int64(list_topics[np.uint64(start + new_position)])
                    if new_position < size
                    else old
                )
            else:
                # Smoothing bucket: draw from all topics, then find or append the
                # new topic's entry in the list.
                new = _search_weights(scales, fraction_2 * others, old)
                if ceiling > floor:
                    acceptance_draw = uniform(key, -n_draws) * ceiling
                    if acceptance_draw >= floor + _look_up(excess, word, new):
                        new = old
                new_position, matches = 0, lanes.mask_eq(list_topics, start, new)
                while not matches and new_position + MASK_WIDTH < size:
                    new_position += MASK_WIDTH
                    matches = lanes.mask_eq(list_topics, start + new_position, new)
                new_position = min(
                    new_position + lanes.lowest_bit(matches | 1 << MASK_WIDTH), size
                )
                if new_position == size:
                    list_topics[np.uint64(start + size)] = new
                    size += 1
            if new == old:
                scales[old] = scale
                continue

            # Move one count from the old topic to the new one in the word's list. If
            # the old entry becomes empty, the list's last entry takes its place.
            counts[np.uint64(start + new_position)] += 1
            counts[np.uint64(start + old_position)] = own_count
            is_empty = np.int64((own_count == 0) & (own_extra == 0))
            size -= is_empty
            source = np.uint64(start + (size if is_empty else old_position))
            moved, counts[source] = counts[source], 0
            list_topics[np.uint64(start + old_position)] = list_topics[source]
            counts[np.uint64(start + old_position)] = moved
            extents[word, 1] = size

            # Update the totals and scales of both topics.
            totals[old] -= 1
            by_topic[old, _COUNT], by_topic[old, _INVERSE] = count - 1, own_inverse
            scales[old] = own_scale
            empty_scale_sum += prior * (own_inverse - inverse)

            k = np.uint16(new)
            topics[np.uint64(token)] = k
            totals[k] += 1
            count, prior = by_topic[k, _COUNT], by_topic[k, _PRIOR]
            inverse = by_topic[k, _INVERSE]
            new_inverse = 1 / (totals[k] + by_topic[k, _MASS])
            new_scale = (count + 1 + prior) * new_inverse
            by_topic[k, _COUNT], by_topic[k, _INVERSE] = count + 1, new_inverse
            scales[k] = new_scale
            scale_sum = others + own_scale + (new_scale - (count + prior) * inverse)
            empty_scale_sum += prior * (new_inverse - inverse)
            token += 1

        # Remove this document's topic counts from the scales.
        for i in range(first, last):
            k = topics[np.uint64(i)]
            by_topic[k, _COUNT] = 0
            scales[k] = by_topic[k, _PRIOR] * by_topic[k, _INVERSE]


@kernel
def _init_scales(
    totals: np.ndarray,
    doc_prior: np.ndarray,
    prior_mass: np.ndarray,
    by_topic: np.ndarray,
    scales: np.ndarray,
) -> float:
    """Fill `by_topic` and `scales` for an empty document. Return the scales' sum."""
    total = 0.0
    for k in range(len(scales)):
        scales[k] = 0
    for k in range(len(totals)):
        inverse = 1 / (totals[k] + prior_mass[k])
        by_topic[k, _COUNT], by_topic[k, _PRIOR] = 0, doc_prior[k]
        by_topic[k, _INVERSE], by_topic[k, _MASS] = inverse, prior_mass[k]
        scales[k] = doc_prior[k] * inverse
        total += doc_prior[k] * inverse
    return total


@kernel
def _bisect(values: np.ndarray, start: int, stop: int, value: int) -> int:
    """Find the leftmost insertion point of `value` in sorted ``values[start:stop]``."""
    size = stop - start
    while size > 1:
        half = size >> 1
        start += half * (values[np.uint64(start + half - 1)] < value)
        size -= half
    return start + (values[np.uint64(start)] < value) if size else start


@kernel
def _look_up(table: Rows, row: int, column: int) -> float:
    """Return one cell of a CSR matrix with sorted indices."""
    stop = table.indptr[np.int64(row) + 1]
    at = _bisect(table.indices, table.indptr[row], stop, column)
    return table.data[at] if at < stop and table.indices[at] == column else 0.0


@kernel(inline="always")
def _pick_lane(weights: lanes.Lanes, target: float) -> int:
    """Find the first lane whose cumulative weight exceeds `target`, or else `WIDTH`."""
    return lanes.lowest_bit(
        ~lanes.mask_le(lanes.prefix_sum(weights), broadcast(target))
    )


@kernel
def _search_weights(weights: np.ndarray, target: float, default: int) -> int:
    """Find the index at which the cumulative weight exceeds `target`.

    Weights are accumulated block by block, and within a block lane by lane. Returns
    `default` if rounding leads past the end or to a zero weight.
    """
    for at in range(0, len(weights), _SEARCH_BLOCK):
        sums = load(weights, at)
        for row in range(WIDTH, _SEARCH_BLOCK, WIDTH):
            sums = sums + load(weights, at + row)
        total = lanes.reduce_add(sums)
        if target < total:
            lane = _pick_lane(sums, target)
            if lane == WIDTH:
                break
            before = lanes.select_le(
                lanes.prefix_sum(sums), broadcast(target), sums, broadcast(0)
            )
            rest, k = target - lanes.reduce_add(before), at + lane
            for row in range(0, _SEARCH_BLOCK - WIDTH, WIDTH):
                rest -= weights[np.uint64(at + lane + row)]
                k += WIDTH * np.int64(rest >= 0)
            return k if weights[np.uint64(k)] > 0 else default
        target -= total
    return default


@kernel
def _fill_lists(
    extra_starts: np.ndarray,
    extra_topics: np.ndarray,
    extra_values: np.ndarray,
    count_starts: np.ndarray,
    count_topics: np.ndarray,
    count_values: np.ndarray,
    start: int,
    stop: int,
    extents: np.ndarray,
    list_topics: np.ndarray,
    counts: np.ndarray,
    extras: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Build the lists of the words from `start` to `stop`, and add to `totals`.

    Reads two CSR matrices of words by topics: the extras, which are listed first, and
    the counts.
    """
    positions = np.zeros(len(totals), np.int64)
    for word in range(start, stop):
        first = end = WIDTH * np.int64(extents[word, 0])
        for cell in range(extra_starts[word], extra_starts[word + 1]):
            list_topics[end], extras[end] = extra_topics[cell], extra_values[cell]
            end += 1
            positions[extra_topics[cell]] = end
        for cell in range(count_starts[word], count_starts[word + 1]):
            k = count_topics[cell]
            if positions[k] <= first:
                list_topics[end] = k
                end += 1
                positions[k] = end
            counts[positions[k] - 1] = count_values[cell]
            totals[k] += count_values[cell]
        extents[word, 1] = end - first


@kernel
def _read_lists(
    extents: np.ndarray,
    list_topics: np.ndarray,
    counts: np.ndarray,
    start: int,
    stop: int,
    data: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
) -> None:
    """Append the non-zero counts of a range of words to a CSR matrix, in list order."""
    end = indptr[start]
    for word in range(start, stop):
        first = WIDTH * np.int64(extents[word, 0])
        for entry in range(first, first + np.int64(extents[word, 1])):
            data[np.uint64(end)] = counts[entry]
            indices[np.uint64(end)] = list_topics[entry]
            end += np.int64(counts[entry] > 0)
        indptr[word + 1] = end


@kernel
def _count_documents(
    starts: np.ndarray,
    topics: np.ndarray,
    n_topics: int,
    start: int,
    stop: int,
    data: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
) -> None:
    """Append the topic counts of a range of documents to a CSR matrix."""
    counts, end = np.zeros(n_topics, np.int64), indptr[start]
    for document in range(start, stop):
        for token in range(starts[document], starts[document + 1]):
            k = topics[np.uint64(token)]
            indices[np.uint64(end)] = k
            end += np.int64(counts[k] == 0)
            counts[k] += 1
        for cell in range(indptr[document], end):
            k = np.uint16(indices[np.uint64(cell)])
            data[np.uint64(cell)], counts[k] = counts[k], 0
        indptr[document + 1] = end
