"""The dense LDA sampler, which computes every topic's weight with SIMD.

Drawing one token's topic takes a long sequence of instructions that must wait for each
other. The kernel therefore works on a batch of tokens that share no document and no
word. Their draws then depend on each other only through the totals (each topic's number
of tokens), and rejection sampling corrects for that dependence:

1. Propose a topic for every token of the batch, using a lower bound on each total.
2. Accept each proposal in turn, with a probability equal to the ratio of the bound to
   the current total.
3. If a proposal is rejected, draw the topic directly from its full conditional.

Every topic is therefore drawn from exactly its full conditional. For most tokens the
proposal is the current topic and is certain to be accepted, so no count changes.

Indices are cast to unsigned integers, so that numba does not check for negative ones.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from sktextsem._core import lanes
from sktextsem._core.hashing import digest
from sktextsem._core.jit import kernel
from sktextsem._core.lanes import (
    WIDE,
    WIDTH,
    aligned_zeros,
    broadcast,
    load,
    load_wide,
    store,
)
from sktextsem._core.random import random_bits, uniform, weighted_choice
from sktextsem.topics._chain import LocalChain
from sktextsem.topics._priors import Priors, PriorTable
from sktextsem.topics._tokens import BATCH_SIZE, Corpus, Vocabulary, batch_tokens

# A table has 16-bit cells if no count can exceed this. Twice as many of its rows then
# fit in the processor's cache, which makes a sweep with 100 topics a tenth faster.
MAX_SHORT_COUNT = 2**16 - 1
# A batch ends early once a total has changed by this much, so that the lower bounds on
# the totals stay valid.
_MAX_DRIFT = 6
_ONE = np.int8(1)


class DenseChain(LocalChain[slice]):
    """A chain with batched tokens, and dense count tables padded to the SIMD width."""

    def __init__(
        self,
        corpus: Corpus,
        vocabulary: Vocabulary,
        n_topics: int,
        prior_table: PriorTable | None,
    ) -> None:
        super().__init__(corpus, vocabulary, n_topics, prior_table)
        self.tokens = batch_tokens(corpus.starts, corpus.columns, vocabulary)
        self.word_prior = (
            None if prior_table is None else self._pad(prior_table.toarray(), 0)
        )

    def digest(self) -> str:
        return digest(self.n_documents, self.tokens.documents, self.tokens.words)

    def start(self, priors: Priors, key: int) -> None:
        """Draw each token's topic from the priors, so that seeds apply at once."""
        topics = np.empty(self.n_tokens, np.uint16)
        if self.prior_table is None:
            draw_topics = partial(_draw_uniform_topics, self.n_topics)
        else:
            weights = self.prior_table.toarray() * (priors.document / priors.mass)
            draw_topics = partial(_draw_topics_by_word, weights, self.tokens.words)
        for span in self._chunks(0, self.n_tokens):
            draw_topics(topics, span.start, span.stop, key)
        self.assign(topics)

    def assign(self, topics: np.ndarray) -> None:
        self.topics = topics
        documents, words = self.tokens[:2]
        self.by_document = self._new_table(self.n_documents, self.lengths.counts)
        frequencies = self.vocabulary.frequencies
        self.by_word = self._new_table(len(frequencies), frequencies)
        self.totals = np.zeros(self.by_word.shape[1], np.int32)
        tables = self.by_document, self.by_word, self.totals
        for span in self._chunks(0, self.n_tokens):
            _count_tokens(documents[span], words[span], topics[span], *tables)

    def word_counts(self) -> sp.csr_matrix:
        return self._to_csr(self.by_word)

    def set_word_counts(self, counts: sp.csr_matrix) -> None:
        table = counts.toarray()
        self.by_word = self._new_table(len(table), self.vocabulary.frequencies)
        self.by_word[:, : self.n_topics] = table
        self.totals = np.zeros(self.by_word.shape[1], np.int32)
        self.totals[: self.n_topics] = table.sum(axis=0)

    def _free_word_counts(self) -> None:
        del self.by_word

    def document_counts(self) -> sp.csr_matrix:
        return self._to_csr(self.by_document)

    def copy_mutable_state(self) -> None:
        super().copy_mutable_state()
        self.by_document = self.by_document.copy()

    def _spans(self, documents: int, words: int) -> list[slice]:
        block = documents * self.n_parts + words
        return self._chunks(*self.tokens.block_starts[block : block + 2].tolist())

    def _sampler(self, priors: Priors) -> Callable[[slice, np.ndarray, int], None]:
        documents, words, batch_remaining, _ = self.tokens
        tables = self.by_document.reshape(-1), self.by_word.reshape(-1)
        padded = (
            self._pad(priors.document, 0),
            np.float32(priors.word) if self.word_prior is None else self.word_prior,
            self._pad(priors.mass, np.inf),
        )

        def sample(span: slice, totals: np.ndarray, key: int) -> None:
            sample_dense(
                documents[span],
                words[span],
                self.topics[span],
                batch_remaining[span],
                *tables,
                totals,
                *padded,
                self.n_topics,
                random_bits(key, span.start),
                _unroll_hint(len(totals)),
            )

        return sample

    def _chunks(self, start: int, stop: int) -> list[slice]:
        firsts = range(start, stop, self.chunk_size)
        return [slice(at, min(at + self.chunk_size, stop)) for at in firsts]

    def _new_table(self, n_rows: int, row_sums: np.ndarray) -> np.ndarray:
        dtype = np.uint16 if row_sums.max() <= MAX_SHORT_COUNT else np.int32
        return aligned_zeros(n_rows, self.n_topics, dtype)

    def _pad(self, values: np.ndarray, padding: float) -> np.ndarray:
        """Convert rows of priors to the kernel's layout: float32, padded and flat."""
        table = aligned_zeros(values.size // self.n_topics, self.n_topics, np.float32)
        table[:, : self.n_topics], table[:, self.n_topics :] = values, padding
        return table.reshape(-1)

    def _to_csr(self, table: np.ndarray) -> sp.csr_matrix:
        capacity = np.count_nonzero(table) + 1
        data, indices = np.empty(capacity, np.int32), np.empty(capacity, np.int32)
        indptr = np.zeros(len(table) + 1, np.int32)
        _dense_to_csr(table, self.n_topics, data, indices, indptr)
        return sp.csr_matrix((data, indices, indptr), shape=(len(table), self.n_topics))

    def __sizeof__(self) -> int:
        return super().__sizeof__() + 2 * self.n_documents * self.n_topics


def _unroll_hint(width: int) -> tuple[int, ...]:
    """Encode the number of SIMD vectors in a table row as the length of a tuple.

    The length is part of the tuple's type, so numba compiles `sample_dense` for each
    width, and can unroll its loops.
    """
    return (0,) * (width // WIDTH)


@kernel(fastmath={"contract"})
def sample_dense(
    documents: np.ndarray,
    words: np.ndarray,
    topics: np.ndarray,
    batch_remaining: np.ndarray,
    doc_counts: np.ndarray,
    word_counts: np.ndarray,
    totals: np.ndarray,
    doc_prior: np.ndarray,
    word_prior: Any,
    prior_mass: np.ndarray,
    n_topics: int,
    key: int,
    unrolled: tuple[int, ...],
) -> None:
    """Resample the topic of each token.

    Changes `topics`, and keeps `doc_counts`, `word_counts` and `totals` consistent with
    it. The count tables are flattened, and their rows are padded to a multiple of the
    SIMD width. `prior_mass` is padded with infinity, which gives the padding zero
    weight. `word_prior` is either one number, or a table with the same layout as
    `word_counts`.
    """
    width = WIDTH * len(unrolled)
    # The first half of `scales` is 1 / (lower bound on each total + prior mass). The
    # second half is the first half times `doc_prior`.
    scales = lanes.stack_array(2 * width)
    start_totals = np.empty(width, np.int32)
    # Each token gets 32 random bits for its proposal, and one random byte that forms
    # the leading 8 bits of the uniform number in its acceptance test.
    bits = np.empty(5 * BATCH_SIZE // 8, np.int64)
    proposal_bits = bits.view(np.int32)
    acceptance_bytes = bits[BATCH_SIZE // 2 :].view(np.uint8)
    # `stack_array` aligns this for 64-byte vectors. np.empty would align it only to 32
    # bytes, so each store could cross a cache line.
    cumulative = lanes.stack_array(BATCH_SIZE * width)
    lane_weights = np.zeros(BATCH_SIZE * WIDTH, np.float32)
    stay_weights = np.zeros(BATCH_SIZE, np.float32)
    chosen_lanes = np.empty(BATCH_SIZE, np.uint32)
    offsets = np.empty(BATCH_SIZE, np.float32)

    first, n_tokens = 0, len(topics)
    while first < n_tokens:
        size = min(int(batch_remaining[first]), n_tokens - first)
        stream = random_bits(key, first)
        for i in range(5 * BATCH_SIZE // 8):
            bits[i] = random_bits(stream, i)
        certain_below = 256 * _bound_totals(
            totals, prior_mass, doc_prior, width, start_totals, scales
        )

        # Step 1: compute the weights. Lane j accumulates topics j, j + WIDE, ...,
        # except the token's current topic, whose weight goes to `stay_weights`.
        ahead = min(size, n_tokens - first - size)
        for i in range(size):
            token = np.uint64(first + i)
            document, word = documents[token] * width, words[token] * width
            old = topics[token]
            next_word = words[np.uint64(first + i + ahead)] * width
            for k in range(0, width, 2 * WIDTH):
                lanes.prefetch(word_counts, next_word + k)
            in_document = np.float32(doc_counts[np.uint64(document + old)] - _ONE)
            in_document = in_document * scales[old] + scales[np.uint64(width + old)]
            in_word = np.float32(word_counts[np.uint64(word + old)] - _ONE)
            stay_weights[i] = in_document * (
                in_word + lanes.load_scalar(word_prior, word + old)
            )
            weights = load_wide(0, 0)
            for k in range(0, width, WIDE):
                by_document = load_wide(doc_counts, document + k) * load_wide(scales, k)
                by_document = by_document + load_wide(scales, width + k)
                by_word = load_wide(word_counts, word + k)
                by_word = by_word + load_wide(word_prior, word + k)
                weights = weights + by_document * lanes.clear_lane(by_word, k, old)
                store(cumulative, i * width + k, weights)
            store(lane_weights, i * WIDTH, lanes.fold(weights))

        # Choose a lane for each token. A token needs no more work if it keeps its topic
        # and its acceptance byte alone guarantees acceptance. `pending` is a bit mask
        # of the others.
        pending = 0
        for i in range(0, size, WIDTH):
            lane, offset = _pick_lanes(
                load(stay_weights, i),
                lanes.load_transposed(lane_weights, i * WIDTH, WIDTH),
                load(proposal_bits, i) * broadcast(2.0**-32) + broadcast(0.5),
            )
            store(chosen_lanes, i, lane)
            store(offsets, i, offset)
            moves = lanes.mask_le(broadcast(0), offset)
            may_reject = lanes.mask_le(
                broadcast(certain_below - 1), load(acceptance_bytes, i)
            )
            pending |= (moves | may_reject) << i
        pending &= (1 << size) - 1

        # Steps 2 and 3, for each pending token in order: find the topic within the
        # lane, accept it or draw again, and update the counts.
        while pending:
            i = lanes.lowest_bit(pending)
            pending &= pending - 1
            token = np.uint64(first + i)
            document, word = documents[token] * width, words[token] * width
            old, lane, offset = topics[token], np.int64(chosen_lanes[i]), offsets[i]
            for _ in range(WIDTH, WIDE, WIDTH):  # choose among the lanes of the fold
                weight = cumulative[np.uint64((i + 1) * width - WIDE + lane)]
                is_past = weight <= offset
                lane, offset = lane + WIDTH * is_past, offset - weight * is_past
            new = lane
            for k in range(0, width - WIDE, WIDE):
                new += WIDE * (cumulative[np.uint64(i * width + lane + k)] <= offset)
            totals[old] -= 1
            doc_counts[np.uint64(document + old)] -= _ONE
            word_counts[np.uint64(word + old)] -= _ONE

            if acceptance_bytes[i] >= certain_below - 1 or new >= n_topics:
                new = np.int64(old) if offsets[i] < 0 else new
                acceptance_draw = (
                    acceptance_bytes[i] + uniform(stream, BATCH_SIZE + i)
                ) / 256
                if new >= n_topics or (
                    acceptance_draw * scales[new] * (totals[new] + prior_mass[new]) >= 1
                ):
                    for k in range(0, width, WIDTH):
                        by_document = load(doc_counts, document + k) + load(
                            doc_prior, k
                        )
                        by_word = load(word_counts, word + k) + load(
                            word_prior, word + k
                        )
                        by_topic = load(totals, k) + load(prior_mass, k)
                        store(cumulative, k, by_document * by_word / by_topic)
                    new = weighted_choice(
                        cumulative[:n_topics], uniform(stream, 2 * BATCH_SIZE + i)
                    )

            topics[token] = new
            totals[np.uint64(new)] += 1
            doc_counts[np.uint64(document + new)] += _ONE
            word_counts[np.uint64(word + new)] += _ONE
            gained = totals[np.uint64(new)] - start_totals[np.uint64(new)]
            if max(gained, start_totals[old] - totals[old]) >= _MAX_DRIFT:
                size, pending = i + 1, 0
        first += size


@kernel(inline="always")
def _bound_totals(
    totals: np.ndarray,
    prior_mass: np.ndarray,
    doc_prior: np.ndarray,
    width: int,
    start_totals: np.ndarray,
    scales: np.ndarray,
) -> float:
    """Fill `start_totals` and `scales` for a new batch.

    Returns a lower bound on the probability that a proposal is accepted.
    """
    drift, lowest = broadcast(_MAX_DRIFT), broadcast(np.inf)
    for k in range(0, width, WIDTH):
        total = load(totals, k)
        bound = lanes.select_le(total, drift, broadcast(0), total - drift)
        bound = bound + load(prior_mass, k)
        lowest = lanes.select_le(bound, lowest, bound, lowest)
        scale = broadcast(1) / bound
        store(scales, k, scale)
        store(scales, width + k, scale * load(doc_prior, k))
    for k in range(width):
        start_totals[k] = totals[k]
    least = lanes.reduce_min(lowest)
    return least / (least + np.float32(2 * _MAX_DRIFT))


@kernel(inline="always")
def _pick_lanes(stay_weights: Any, weights: Any, fractions: Any) -> Any:
    """Choose a lane for each of eight tokens, in proportion to the lanes' weights.

    ``weights[j]`` has lane j's weight for each token, and `fractions` are uniform
    random numbers. Returns the chosen lanes, and how far into its lane's weight each
    draw falls. That offset is negative if the token keeps its topic.
    """
    s0 = weights[0]
    s1 = s0 + weights[1]
    s2 = s1 + weights[2]
    s3 = s2 + weights[3]
    s4 = s3 + weights[4]
    s5 = s3 + (weights[4] + weights[5])
    s6 = s5 + weights[6]
    target = (s5 + (weights[6] + weights[7] + stay_weights)) * fractions - stay_weights
    lane = before = zero = broadcast(0)
    for passed in (s0, s1, s2, s3, s4, s5, s6):
        lane = lane + lanes.select_le(passed, target, broadcast(1), zero)
        before = lanes.select_le(passed, target, passed, before)
    return lane, target - before


@kernel
def _count_tokens(
    documents: np.ndarray,
    words: np.ndarray,
    topics: np.ndarray,
    by_document: np.ndarray,
    by_word: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add the tokens to both tables, and to the totals."""
    for token in range(len(topics)):
        by_document[documents[token], topics[token]] += 1
        by_word[words[token], topics[token]] += 1
        totals[topics[token]] += 1


@kernel
def _dense_to_csr(
    table: np.ndarray,
    n_topics: int,
    data: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
) -> None:
    """Fill the arrays of a CSR matrix from a dense table.

    `data` and `indices` need one spare element, because the loop writes each cell
    before it checks whether the cell is zero.
    """
    end = 0
    for row in range(len(table)):
        for k in range(n_topics):
            data[np.uint64(end)], indices[np.uint64(end)] = np.int32(table[row, k]), k
            end += table[row, k] != 0
        indptr[row + 1] = end


@kernel
def _draw_uniform_topics(
    n_topics: int, topics: np.ndarray, start: int, stop: int, key: int
) -> None:
    for token in range(start, stop):
        topics[token] = int(uniform(key, token) * n_topics)


@kernel
def _draw_topics_by_word(
    weights: np.ndarray,
    words: np.ndarray,
    topics: np.ndarray,
    start: int,
    stop: int,
    key: int,
) -> None:
    for token in range(start, stop):
        topics[token] = weighted_choice(weights[words[token]], uniform(key, token))
