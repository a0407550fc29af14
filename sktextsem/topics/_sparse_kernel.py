"""The kernel of the sparse LDA sampler, which is F+LDA (Yu et al., 2015).

A sweep goes row by row. Either a row is a word and its tokens' columns are documents,
or the other way round. The current row has a dense vector over the topics::

    scales[k] = (row_counts[k] + row_prior[k]) / (totals[k] + prior_mass[k])

The weight of topic k is then the sum of two terms, or buckets:

- The list bucket, ``scales[k] * column_counts[k]``, is zero for most topics. Each
  column has a list of the topics in which it occurs, and their weights are computed
  with SIMD.
- The prior bucket, ``scales[k] * column_prior[k]``, changes for only two topics when a
  token moves, so it is kept as a tree of partial sums. Yu et al. use a binary tree.
  This one has a single level of groups, whose topics are searched with SIMD.

A draw is repeated if rounding error selects a topic of zero weight. Every topic is
therefore drawn from exactly its full conditional.

Indices are cast to unsigned integers, so that numba does not check for negative ones.
"""

from typing import NamedTuple

import numpy as np

from sktextsem._core import lanes
from sktextsem._core.jit import REASSOCIATE, kernel
from sktextsem._core.lanes import MASK_WIDTH, WIDTH, broadcast, load, store
from sktextsem._core.matrices import Rows
from sktextsem._core.random import random_bits

# The number of topics in a group. Arrays over the topics are padded to a multiple of
# it.
GROUP_SIZE = 8 * WIDTH
# A column's list is fetched into the processor's cache this many tokens early, and its
# extent twice as early.
_PREFETCH_DISTANCE = 4


class TopicLists(NamedTuple):
    """For each column, an unordered list of its topics and their non-zero counts.

    A column's list starts at ``WIDTH * extents[2 * column]``, and its length is the
    next element of `extents`. Its capacity is a multiple of `WIDTH`, with room for at
    least one more entry. The counts past its length are zero.
    """

    extents: np.ndarray
    topics: np.ndarray
    counts: np.ndarray


class Span(NamedTuple):
    """The tokens in ``range(start, stop)`` with columns in ``range(low, high)``."""

    start: int
    stop: int
    low: int
    high: int


@kernel(fastmath={"contract"})
def sample_sparse(
    starts: np.ndarray,
    columns: np.ndarray,
    topics: np.ndarray,
    row: int,
    span: Span,
    lists: TopicLists,
    totals: np.ndarray,
    row_prior: np.ndarray,
    row_shifts: np.ndarray,
    pseudo_counts: Rows,
    column_prior: np.ndarray,
    prior_mass: np.ndarray,
    key: int,
) -> None:
    """Resample the topic of each token in `span`, which begins in `row`.

    Changes `topics`, and keeps `lists` and `totals` consistent with them. Each row's
    tokens must be sorted by column. A row's prior for topic k is the sum of
    ``row_prior[k]``, ``row_shifts[row]`` and ``pseudo_counts[row, k]``. A topic with
    infinite `prior_mass` is never drawn.
    """
    extents, list_topics, list_counts = lists
    size = len(totals)
    counts, scales = np.zeros(size), np.empty(size, np.float32)
    # 1 / (total + prior mass), and the same for one token fewer.
    inverses, next_inverses = np.empty(size), np.empty(size)
    for i in range(size):
        inverses[i] = 1 / (totals[i] + prior_mass[i])
        next_inverses[i] = 1 / (max(totals[i] - 1, 0) + prior_mass[i])
    # The prior bucket's sum for each group: in the current row, and in an empty row.
    sums, empty_sums = np.empty(size // GROUP_SIZE), np.empty(size // GROUP_SIZE)
    tally = np.zeros(size, np.int32)
    cumulative = np.empty(size, np.float32)
    # For `_draw`. The last element is past the end of every list and group.
    positions = np.empty(WIDTH + 1, np.int32)
    positions[WIDTH] = size
    n_draws, shift = 0, np.nan

    row -= 1
    while starts[row + 1] < span.stop:
        row += 1
        first, last = starts[row], starts[row + 1]
        token = max(_bisect(columns, first, last, span.low), span.start)
        stop = min(_bisect(columns, first, last, span.high), span.stop)
        if token >= stop:
            continue
        if row_shifts[row] != shift:
            shift = row_shifts[row]
            _set_empty_row(row_prior, shift, inverses, column_prior, scales, empty_sums)

        # Add this row's counts to the scales and the sums.
        total = 0.0
        for group in range(len(sums)):
            sums[group] = empty_sums[group]
            total += sums[group]
        cells = range(pseudo_counts.indptr[row], pseudo_counts.indptr[row + 1])
        for cell in cells:
            k = np.uint16(pseudo_counts.indices[cell])
            counts[k] = count = pseudo_counts.data[cell]
            term = count * inverses[k] * column_prior[k]
            scales[k] = (count + row_prior[k] + shift) * inverses[k]
            sums[k // GROUP_SIZE] += term
            total += term
        # A row with more tokens than topics is tallied first, and added topic by topic.
        is_long = last - first > size
        for i in range(first, last if is_long else first):
            tally[topics[np.uint64(i)]] += 1
        for i in range(min(last - first, size)):
            k = np.uint16(i) if is_long else topics[np.uint64(first + i)]
            n_tokens = tally[k] if is_long else 1
            count, inverse = counts[k] + n_tokens, inverses[k]
            counts[k], term = count, n_tokens * inverse * column_prior[k]
            scales[k] = (count + row_prior[k] + shift) * inverse
            sums[k // GROUP_SIZE] += term
            total += term

        while token < stop:
            n_draws += 1
            bits = random_bits(key, n_draws)
            ahead = min(token + 2 * _PREFETCH_DISTANCE, len(columns) - 1)
            lanes.prefetch(extents, 2 * np.int64(columns[np.uint64(ahead)]))
            ahead = min(token + _PREFETCH_DISTANCE, len(columns) - 1)
            ahead = WIDTH * np.int64(extents[2 * np.int64(columns[np.uint64(ahead)])])
            lanes.prefetch(list_topics, ahead)
            lanes.prefetch(list_topics, ahead + MASK_WIDTH)
            lanes.prefetch(list_counts, ahead)
            lanes.prefetch(list_counts, ahead + 2 * WIDTH)

            # Find the token's current topic in its column's list.
            extent = 2 * np.int64(columns[np.uint64(token)])
            start = WIDTH * np.int64(extents[extent])
            length = np.int64(extents[extent + 1])
            old, old_entry = topics[np.uint64(token)], start
            matches = lanes.mask_eq(list_topics, old_entry, old)
            while not matches:
                old_entry += MASK_WIDTH
                matches = lanes.mask_eq(list_topics, old_entry, old)
            old_entry += lanes.lowest_bit(matches)

            # Sum the list bucket, without the current topic. Lane j accumulates the
            # entries j, j + 8, ...
            scale, scales[old] = scales[old], 0
            weights, end = broadcast(0), 0
            while True:
                listed = lanes.gather(scales, list_topics, start + end)
                weights = weights + listed * load(list_counts, start + end)
                store(cumulative, end, weights)
                end += WIDTH
                if end >= length:
                    break

            # Choose one of three outcomes: keep the current topic, draw from the list
            # bucket, or draw from the prior bucket. Keeping the topic is tested first,
            # because it needs no update.
            own_count = list_counts[np.uint64(old_entry)] - 1
            count, prior = counts[old], row_prior[old] + shift
            inverse, own_inverse = inverses[old], next_inverses[old]
            factor = np.float64(column_prior[old])
            own_scale = (count - 1 + prior) * own_inverse
            stay_weight = own_scale * (factor + own_count)
            own_term = (count + prior) * inverse * factor
            others = max(total - own_term, 0.0)
            list_bucket, fraction = lanes.reduce_add(weights), _fraction(bits)
            target = np.float32(fraction * (others + stay_weight) - stay_weight)
            target += fraction * list_bucket
            if target < 0:
                scales[old] = scale
                token += 1
                continue

            if target < list_bucket:
                position = _draw(cumulative, end, weights, target, bits, positions)
                entry = np.uint64(start + position)
                new = list_topics[entry] if position < length else old
            else:
                # Draw a group, and then one of its topics.
                target_sum, passed, group = _fraction(bits >> 32) * others, 0.0, 0
                own_group = old // GROUP_SIZE
                own_sum = sums[own_group]
                sums[own_group] -= own_term
                for i in range(len(sums) - 1):
                    passed += sums[i]
                    group += passed <= target_sum
                sums[own_group] = own_sum
                weights = broadcast(0)
                for i in range(0, GROUP_SIZE, WIDTH):
                    j = group * GROUP_SIZE + i
                    weights = weights + load(scales, j) * load(column_prior, j)
                    store(cumulative, i, weights)
                bits = random_bits(key, -n_draws)
                target = _fraction(bits) * lanes.reduce_add(weights)
                i = _draw(cumulative, GROUP_SIZE, weights, target, bits, positions)
                new = np.uint16(group * GROUP_SIZE + i) if i < GROUP_SIZE else old
                position = _find_entry(list_topics, start, length, new)
            if scales[new] == 0:  # only by rounding error, so draw again
                scales[old] = scale
                continue

            # Move one count from the old topic to the new one in the column's list. If
            # the old entry becomes empty, the list's last entry takes its place.
            list_topics[np.uint64(start + position)] = new
            list_counts[np.uint64(start + position)] += 1
            length += np.int64(position == length) - np.int64(own_count == 0)
            spare, entry = np.uint64(start + length), np.uint64(old_entry)
            last_topic, last_count = list_topics[spare], list_counts[spare]
            list_topics[entry] = last_topic if own_count == 0 else old
            list_counts[entry] = last_count if own_count == 0 else own_count
            list_counts[spare], extents[extent + 1] = 0, length

            # Update the totals, scales and sums of both topics.
            totals[old] -= 1
            counts[old], inverses[old] = count - 1, own_inverse
            next_inverses[old] = 1 / (max(totals[old] - 1, 0) + prior_mass[old])
            scales[old], loss = own_scale, own_term - own_scale * factor
            sums[old // GROUP_SIZE] -= loss
            empty_sums[old // GROUP_SIZE] += prior * factor * (own_inverse - inverse)

            totals[new] += 1
            count, prior = counts[new], row_prior[new] + shift
            inverse, new_inverse = inverses[new], 1 / (totals[new] + prior_mass[new])
            factor = np.float64(column_prior[new])
            new_scale = (count + 1 + prior) * new_inverse
            counts[new], scales[new] = count + 1, new_scale
            inverses[new], next_inverses[new] = new_inverse, inverse
            gain = (new_scale - (count + prior) * inverse) * factor
            sums[new // GROUP_SIZE] += gain
            empty_sums[new // GROUP_SIZE] += prior * factor * (new_inverse - inverse)
            total += gain - loss

            topics[np.uint64(token)] = new
            token += 1

        # Remove this row's counts from the scales.
        for cell in cells:
            k = np.uint16(pseudo_counts.indices[cell])
            counts[k], scales[k] = 0, (row_prior[k] + shift) * inverses[k]
        for i in range(min(last - first, size)):
            k = np.uint16(i) if is_long else topics[np.uint64(first + i)]
            counts[k], scales[k] = 0, (row_prior[k] + shift) * inverses[k]
        for i in range(size if is_long else 0):
            tally[i] = 0


@kernel(fastmath=REASSOCIATE)
def _set_empty_row(
    row_prior: np.ndarray,
    shift: float,
    inverses: np.ndarray,
    column_prior: np.ndarray,
    scales: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Fill `scales`, and the `sums` of the groups, for a row without counts."""
    for group in range(len(sums)):
        total = 0.0
        for i in range(GROUP_SIZE):
            k = np.uint64(group * GROUP_SIZE + i)
            scale = (row_prior[k] + shift) * inverses[k]
            scales[k] = scale
            total += scale * column_prior[k]
        sums[group] = total


@kernel
def _tally_topics(
    topics: np.ndarray,
    start: int,
    stop: int,
    tally: np.ndarray,
    present: np.ndarray,
    latest: np.ndarray,
) -> int:
    """Add ``topics[start:stop]`` to `tally`, and list the distinct ones in `present`.

    Returns their number. `present` needs a spare element, and `latest` is overwritten.
    There are two loops because, in one, each token would wait for the previous count.
    """
    for token in range(start, stop):
        k = topics[np.uint64(token)]
        tally[k], latest[k] = tally[k] + 1, token
    n_present = 0
    for token in range(start, stop):
        k = present[np.uint64(n_present)] = topics[np.uint64(token)]
        n_present += latest[k] == token
    return n_present


@kernel
def _fraction(bits: int) -> np.float32:
    """Make a uniform number in [0, 1) from the lowest 24 of some random bits."""
    return np.float32(bits & 2**24 - 1) * np.float32(2.0**-24)


@kernel
def _draw(
    cumulative: np.ndarray,
    size: int,
    weights: lanes.Lanes,
    target: float,
    bits: int,
    positions: np.ndarray,
) -> int:
    """Draw one of `size` weights, given the `cumulative` sums along each lane.

    `weights` has the lanes' totals. `target`, which is uniform below their sum, selects
    the lane, and the high half of `bits` selects a weight in it. If rounding error
    leads past the last lane, the result is at least ``positions[WIDTH]``. The rest of
    `positions` is overwritten.
    """
    goals, passed = weights * broadcast(_fraction(bits >> 32)), broadcast(0)
    for i in range(0, size - WIDTH, WIDTH):
        further = passed + broadcast(WIDTH)
        passed = lanes.select_le(load(cumulative, i), goals, further, passed)
    store(positions, 0, passed)
    is_passed = lanes.mask_le(lanes.prefix_sum(weights), broadcast(target))
    lane = lanes.lowest_bit(~is_passed)
    return np.int64(positions[np.uint64(lane)]) + lane


@kernel
def _find_entry(list_topics: np.ndarray, start: int, length: int, topic: int) -> int:
    """Return a topic's position in a list, or the list's length if it is absent."""
    position, matches = 0, lanes.mask_eq(list_topics, start, topic)
    while not matches and position + MASK_WIDTH < length:
        position += MASK_WIDTH
        matches = lanes.mask_eq(list_topics, start + position, topic)
    return min(position + lanes.lowest_bit(matches | 1 << MASK_WIDTH), length)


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
def add_to_lists(
    columns: np.ndarray, topics: np.ndarray, counts: np.ndarray, lists: TopicLists
) -> None:
    """Add each count to the list of its column. A new topic is appended."""
    for i in range(len(columns)):
        extent = 2 * np.int64(columns[i])
        start = WIDTH * np.int64(lists.extents[extent])
        length = np.int64(lists.extents[extent + 1])
        position = _find_entry(lists.topics, start, length, topics[i])
        lists.topics[np.uint64(start + position)] = topics[i]
        lists.counts[np.uint64(start + position)] += counts[i]
        lists.extents[extent + 1] = max(length, position + 1)


@kernel
def read_lists(
    lists: TopicLists,
    start: int,
    stop: int,
    data: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
) -> None:
    """Copy the topic counts of columns `start` to `stop` into a CSR matrix.

    Each column becomes one CSR row, whose entries keep the order of its topic list.
    `indptr` must be filled in already.
    """
    for column in range(start, stop):
        entry = WIDTH * np.int64(lists.extents[2 * column])
        for cell in range(indptr[column], indptr[column + 1]):
            data[np.uint64(cell)] = lists.counts[np.uint64(entry)]
            indices[np.uint64(cell)] = lists.topics[np.uint64(entry)]
            entry += 1


@kernel
def count_rows(
    starts: np.ndarray,
    topics: np.ndarray,
    n_topics: int,
    start: int,
    stop: int,
    data: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
) -> None:
    """Append the topic counts of a range of rows to a CSR matrix."""
    present, tally = np.empty(n_topics + 1, np.uint16), np.zeros(n_topics, np.int32)
    latest, end = np.empty(n_topics, np.int32), indptr[start]
    for row in range(start, stop):
        first, last = starts[row], starts[row + 1]
        for i in range(_tally_topics(topics, first, last, tally, present, latest)):
            k = present[i]
            indices[np.uint64(end)], data[np.uint64(end)], tally[k] = k, tally[k], 0
            end += 1
        indptr[row + 1] = end
