"""The Gibbs kernel that weighs every topic, eight at a time.

One draw is a long chain of dependent steps, so the kernel works on a batch of tokens
that share neither a document nor a word. Only the topics' totals then tie one draw
to the next. It proposes for the whole batch from a floor under each total, and accepts
in turn by the true totals. A refused token is drawn again directly, so every token
gets exactly its full conditional. Most tokens keep their topic and are sure to be
accepted, and for them nothing is written.

Indices are cast to unsigned where numba would otherwise test them for a minus sign.
"""

from typing import Any

import numpy as np

from sktextsem._core import lanes
from sktextsem._core.jit import kernel
from sktextsem._core.lanes import WIDTH, fill, load, store
from sktextsem._core.random import draw, random_bits, uniform
from sktextsem.topics._tokens import BATCH

# A batch is broken off once a total has moved this far, which keeps the floors true.
_REACH = 6
_ONE = np.int8(1)


def unrolling(width: int) -> tuple[int, ...]:
    """Give `sample_vector` a row's length in a type, which the compiler sees."""
    return (0,) * (width // WIDTH)


@kernel(fastmath={"contract"})
def sample_vector(
    documents: np.ndarray,
    words: np.ndarray,
    topics: np.ndarray,
    batch_rest: np.ndarray,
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
    """Draw a new topic for each token, and keep the three count tables in step.

    Tables are flat, with rows padded to whole lanes. The padding of `prior_mass` is
    infinite, which gives it no weight. `word_prior` is such a table, or one number.
    """
    width = WIDTH * len(unrolled)
    # Reciprocals of the floors, and after them the same times the document prior.
    scales = lanes.local(2 * width)
    first_totals = np.empty(width, np.int32)
    masks = np.empty(2 * WIDTH * width, np.float32)
    mask_starts = np.empty(width, np.int64)
    _fill_masks(masks, mask_starts)
    # For each token, 32 random bits to propose with and 8 to begin its verdict.
    bits = np.empty(5 * BATCH // 8, np.int64)
    noise, verdicts = bits.view(np.int32), bits[BATCH // 2 :].view(np.uint8)
    running = np.zeros(BATCH * width, np.float32)
    staying = np.zeros(BATCH, np.float32)
    picked, rests = np.empty(BATCH, np.uint32), np.empty(BATCH, np.float32)

    first, n_tokens = 0, len(topics)
    while first < n_tokens:
        size = min(int(batch_rest[first]), n_tokens - first)
        stream = random_bits(key, first)
        for i in range(5 * BATCH // 8):
            bits[i] = random_bits(stream, i)
        sure = 256 * _bound(totals, prior_mass, doc_prior, width, first_totals, scales)

        # Each lane keeps a running sum over every eighth topic, less the token's own.
        ahead = min(size, n_tokens - first - size)
        for i in range(size):
            token = np.uint64(first + i)
            document, word = documents[token] * width, words[token] * width
            old = topics[token]
            mask = mask_starts[old]
            next_word = words[np.uint64(first + i + ahead)] * width
            for k in range(0, width, 2 * WIDTH):
                lanes.prefetch(word_counts, next_word + k)
            in_document = np.float32(doc_counts[np.uint64(document + old)] - _ONE)
            in_document = in_document * scales[old] + scales[np.uint64(width + old)]
            in_word = np.float32(word_counts[np.uint64(word + old)] - _ONE)
            staying[i] = in_document * (in_word + lanes.cell(word_prior, word + old))
            weights = fill(0)
            for k in range(0, width, WIDTH):
                by_document = load(doc_counts, document + k) * load(scales, k)
                by_document = by_document + load(scales, width + k)
                by_word = load(word_counts, word + k) + load(word_prior, word + k)
                by_word = by_word * load(masks, mask + k)
                weights = weights + by_document * by_word
                store(running, i * width + k, weights)

        # A token is settled if it stays, and those 8 bits already accept that.
        unsettled = 0
        for i in range(0, size, WIDTH):
            lane, rest = _pick_lanes(
                load(staying, i),
                lanes.load_columns(running, (i + 1) * width - WIDTH, width),
                load(noise, i) * fill(2.0**-32) + fill(0.5),
            )
            store(picked, i, lane)
            store(rests, i, rest)
            moves = lanes.bits_at_most(fill(0), rest)
            doubts = lanes.bits_at_most(fill(sure - 1), load(verdicts, i))
            unsettled |= (moves | doubts) << i
        unsettled &= (1 << size) - 1

        # The rest, in order: find the topic within its lane, accept or redraw, move.
        while unsettled:
            i = lanes.lowest_bit(unsettled)
            unsettled &= unsettled - 1
            token = np.uint64(first + i)
            document, word = documents[token] * width, words[token] * width
            old, lane = topics[token], np.int64(picked[i])
            new = lane
            for k in range(0, width - WIDTH, WIDTH):
                new += WIDTH * (running[np.uint64(i * width + lane + k)] <= rests[i])
            totals[old] -= 1
            doc_counts[np.uint64(document + old)] -= _ONE
            word_counts[np.uint64(word + old)] -= _ONE

            if verdicts[i] >= sure - 1 or new >= n_topics:
                new = np.int64(old) if rests[i] < 0 else new
                verdict = (verdicts[i] + uniform(stream, BATCH + i)) / 256
                if new >= n_topics or (
                    verdict * scales[new] * (totals[new] + prior_mass[new]) >= 1
                ):
                    for k in range(0, width, WIDTH):
                        by_document = load(doc_counts, document + k) + load(
                            doc_prior, k
                        )
                        by_word = load(word_counts, word + k) + load(
                            word_prior, word + k
                        )
                        by_topic = load(totals, k) + load(prior_mass, k)
                        store(running, k, by_document * by_word / by_topic)
                    new = draw(running[:n_topics], uniform(stream, 2 * BATCH + i))

            topics[token] = new
            totals[np.uint64(new)] += 1
            doc_counts[np.uint64(document + new)] += _ONE
            word_counts[np.uint64(word + new)] += _ONE
            gained = totals[np.uint64(new)] - first_totals[np.uint64(new)]
            if max(gained, first_totals[old] - totals[old]) >= _REACH:
                size, unsettled = i + 1, 0
        first += size


@kernel
def _fill_masks(masks: np.ndarray, starts: np.ndarray) -> None:
    """Make it so that from ``starts[k]`` there is a row of ones with a zero at k.

    Rows overlap, to take little room, but each starts on a whole lane, to load fast.
    """
    width = len(starts)
    for i in range(len(masks)):
        masks[i] = 1
    for k in range(width):
        lane = k % WIDTH
        starts[k] = (2 * lane + 1) * width + lane - k
        masks[starts[k] + k] = 0


@kernel(inline="always")
def _bound(
    totals: np.ndarray,
    prior_mass: np.ndarray,
    doc_prior: np.ndarray,
    width: int,
    first_totals: np.ndarray,
    scales: np.ndarray,
) -> float:
    """Fill `first_totals` and `scales`, and give the least chance of acceptance."""
    reach, lowest = fill(_REACH), fill(np.inf)
    for k in range(0, width, WIDTH):
        total = load(totals, k)
        floor = lanes.if_at_most(total, reach, fill(0), total - reach)
        floor = floor + load(prior_mass, k)
        lowest = lanes.if_at_most(floor, lowest, floor, lowest)
        scale = fill(1) / floor
        store(scales, k, scale)
        store(scales, width + k, scale * load(doc_prior, k))
    for k in range(width):
        first_totals[k] = totals[k]
    least = lanes.smallest(lowest)
    return least / (least + np.float32(2 * _REACH))


@kernel(inline="always")
def _pick_lanes(staying: Any, weights: Any, fractions: Any) -> Any:
    """For eight tokens, find the lane that a fraction of all weight falls in.

    Gives the lanes' numbers, and how far into its lane's weight each draw falls. The
    weight of staying comes first, and a draw that falls in it is negative.
    """
    s0 = weights[0]
    s1 = s0 + weights[1]
    s2 = s1 + weights[2]
    s3 = s2 + weights[3]
    s4 = s3 + weights[4]
    s5 = s3 + (weights[4] + weights[5])
    s6 = s5 + weights[6]
    target = (s5 + (weights[6] + weights[7] + staying)) * fractions - staying
    lane = before = zero = fill(0)
    for passed in (s0, s1, s2, s3, s4, s5, s6):
        lane = lane + lanes.if_at_most(passed, target, fill(1), zero)
        before = lanes.if_at_most(passed, target, passed, before)
    return lane, target - before
