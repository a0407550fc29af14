"""The Gibbs kernel whose cost follows the topics that a word is found in.

With ``scale[k] = (doc_counts[k] + doc_prior[k]) / (totals[k] + prior_mass[k])``, a
topic's weight is ``scale[k] * word_counts[k] + scale[k] * word_prior``. The first
term is zero for most topics, and the second is small and has a sum that is cheap to
keep (Yao, Mimno and McCallum, 2009). A word's topics are weighed eight at a time. A
document's counts exist only while it is visited, and only its own topics are touched.

Where the prior differs by topic, its large values stand in the word's list like
counts. The small ones are proposed as if all were their largest, the word's ceiling,
and accepted by their true size. A draw that is refused, or that rounding sends to a
topic of no weight, is made again, so every token gets exactly its full conditional.

Indices are cast to unsigned where numba would otherwise test them for a minus sign.
"""

from typing import NamedTuple

import numpy as np

from sktextsem._core import lanes
from sktextsem._core.jit import kernel
from sktextsem._core.lanes import SPAN, WIDTH, fill, load, store
from sktextsem._core.matrices import Rows
from sktextsem._core.random import random_bits, uniform

# The scales are searched in runs of this length, to which they are padded.
RUN = 8 * WIDTH

_FRACTION = 2**24 - 1
_AHEAD = 4
# The columns of a table with a row for each topic.
_COUNT, _PRIOR, _INVERSE, _MASS = range(4)


class Lists(NamedTuple):
    """Each word's topics, in no order, with their counts.

    A word's row of `spans` has its start, in whole lanes, and its size. Past the size
    counts are zero. `extras` has what the prior adds to a count; such entries come
    first, and stay when their count is zero. With no such entry anywhere, `extras` is
    one list of zeros for all words.
    """

    spans: np.ndarray
    topics: np.ndarray
    counts: np.ndarray
    extras: np.ndarray


class Span(NamedTuple):
    """The tokens from `start` to `stop` whose words are from `low` to `high`."""

    start: int
    stop: int
    low: int
    high: int


@kernel(fastmath={"contract"})
def sample_sparse(
    starts: np.ndarray,
    words: np.ndarray,
    topics: np.ndarray,
    document: int,
    span: Span,
    lists: Lists,
    totals: np.ndarray,
    doc_prior: np.ndarray,
    prior_mass: np.ndarray,
    bounds: np.ndarray,
    excess: Rows,
    key: int,
) -> None:
    """Draw a new topic for each token of a span, and keep lists and totals in step.

    The span begins in `document`, and a document's tokens are sorted by word. A word's
    row of `bounds` has the floor and the ceiling of its prior, and that of `excess`
    what the prior has above the floor. A topic of infinite mass is only ever left.
    """
    spans, listed, counts, extras = lists
    has_extras = len(extras) == len(counts)
    size_of_runs = (len(totals) + RUN - 1) // RUN * RUN
    by_topic = np.empty((len(totals), 4))
    scales, running = (
        np.empty(size_of_runs, np.float32),
        np.empty(size_of_runs, np.float32),
    )
    blank_sum = _blank(totals, doc_prior, prior_mass, by_topic, scales)
    n_draws = 0
    # A draw that passes the last lane finds a place past any list.
    places = np.empty(WIDTH + 1, np.int32)
    places[WIDTH] = size_of_runs

    while starts[document] < span.stop:
        first, last = starts[document], starts[document + 1]
        document += 1
        token = max(_bisect(words, first, last, span.low), span.start)
        stop = min(_bisect(words, first, last, span.high), span.stop)
        if token >= stop:
            continue
        scale_sum = blank_sum
        for i in range(first, last):
            k = topics[np.uint64(i)]
            count, inverse = by_topic[k, _COUNT] + 1, by_topic[k, _INVERSE]
            scales[k] = (count + by_topic[k, _PRIOR]) * inverse
            by_topic[k, _COUNT] = count
            scale_sum += inverse

        while token < stop:
            # The bits give two fractions.
            n_draws += 1
            bits = random_bits(key, n_draws)
            fraction = (bits & _FRACTION) * 2.0**-24
            coming = words[np.uint64(min(token + _AHEAD, len(words) - 1))]
            ahead = WIDTH * np.int64(spans[coming, 0])
            lanes.prefetch(listed, ahead)
            lanes.prefetch(listed, ahead + SPAN)
            lanes.prefetch(counts, ahead)
            lanes.prefetch(counts, ahead + 2 * WIDTH)

            word, old = words[np.uint64(token)], np.int64(topics[np.uint64(token)])
            start, size = WIDTH * np.int64(spans[word, 0]), np.int64(spans[word, 1])
            extra = start if has_extras else 0
            held = 0
            matches = lanes.bits_equal(listed, start, old)
            while not matches:
                held += SPAN
                matches = lanes.bits_equal(listed, start + held, old)
            held += lanes.lowest_bit(matches)

            # Each lane keeps a running sum of every eighth entry, but not the own.
            scale, scales[old] = scales[old], 0
            weights, end = fill(0), 0
            while True:
                by_word = load(counts, start + end) + load(extras, extra + end)
                weights = weights + lanes.gather(scales, listed, start + end) * by_word
                store(running, end, weights)
                end += WIDTH
                if end >= size:
                    break

            # Staying comes first, as it changes nothing.
            floor, ceiling = bounds[word, 0], bounds[word, 1]
            own_extra, own_prior = extras[np.uint64(extra + held)], ceiling
            if ceiling > floor and own_extra == 0:
                own_prior = floor + _look_up(excess, word, old)
            own_count = counts[np.uint64(start + held)] - 1
            count, prior = by_topic[old, _COUNT], by_topic[old, _PRIOR]
            inverse = by_topic[old, _INVERSE]
            own_inverse = 1 / (totals[old] - 1 + by_topic[old, _MASS])
            own_scale = (count - 1 + prior) * own_inverse
            staying = own_scale * (own_prior + own_extra + own_count)
            others = max(scale_sum - (count + prior) * inverse, 0.0)
            in_list = np.float64(lanes.total(weights))
            target = fraction * in_list + (
                fraction * (ceiling * others + staying) - staying
            )
            if target < 0:
                scales[old] = scale
                token += 1
                continue

            second = np.float32(bits >> 32 & _FRACTION) * np.float32(2.0**-24)
            if target < in_list:
                # One fraction picks the lane, and the other a place in each lane.
                goals, passed = weights * fill(second), fill(0)
                for at in range(0, end - WIDTH, WIDTH):
                    passed = lanes.if_at_most(
                        load(running, at), goals, passed + fill(WIDTH), passed
                    )
                store(places, 0, passed)
                lane = _pick_lane(weights, target)
                place = np.int64(places[np.uint64(lane)]) + lane
                new = (
                    np.int64(listed[np.uint64(start + place)]) if place < size else old
                )
            else:
                new = _find(scales, second * others, old)
                if ceiling > floor:
                    verdict = uniform(key, -n_draws) * ceiling
                    if verdict >= floor + _look_up(excess, word, new):
                        new = old
                place, matches = 0, lanes.bits_equal(listed, start, new)
                while not matches and place + SPAN < size:
                    place += SPAN
                    matches = lanes.bits_equal(listed, start + place, new)
                place = min(place + lanes.lowest_bit(matches | 1 << SPAN), size)
                if place == size:
                    listed[np.uint64(start + size)] = new
                    size += 1
            if new == old:
                scales[old] = scale
                continue

            # An entry that empties gives its place to the last one.
            counts[np.uint64(start + place)] += 1
            counts[np.uint64(start + held)] = own_count
            is_empty = np.int64((own_count == 0) & (own_extra == 0))
            size -= is_empty
            source = np.uint64(start + (size if is_empty else held))
            moved, counts[source] = counts[source], 0
            listed[np.uint64(start + held)] = listed[source]
            counts[np.uint64(start + held)] = moved
            spans[word, 1] = size

            totals[old] -= 1
            by_topic[old, _COUNT], by_topic[old, _INVERSE] = count - 1, own_inverse
            scales[old] = own_scale
            blank_sum += prior * (own_inverse - inverse)

            k = np.uint16(new)
            topics[np.uint64(token)] = k
            totals[k] += 1
            count, prior = by_topic[k, _COUNT], by_topic[k, _PRIOR]
            inverse, new_inverse = (
                by_topic[k, _INVERSE],
                1 / (totals[k] + by_topic[k, _MASS]),
            )
            new_scale = (count + 1 + prior) * new_inverse
            by_topic[k, _COUNT], by_topic[k, _INVERSE] = count + 1, new_inverse
            scales[k] = new_scale
            scale_sum = others + own_scale + (new_scale - (count + prior) * inverse)
            blank_sum += prior * (new_inverse - inverse)
            token += 1

        for i in range(first, last):
            k = topics[np.uint64(i)]
            by_topic[k, _COUNT] = 0
            scales[k] = by_topic[k, _PRIOR] * by_topic[k, _INVERSE]


@kernel
def _blank(
    totals: np.ndarray,
    doc_prior: np.ndarray,
    prior_mass: np.ndarray,
    by_topic: np.ndarray,
    scales: np.ndarray,
) -> float:
    """Fill `by_topic` and `scales` for an empty document, and give the scales' sum."""
    whole = 0.0
    for k in range(len(scales)):
        scales[k] = 0
    for k in range(len(totals)):
        inverse = 1 / (totals[k] + prior_mass[k])
        by_topic[k, _COUNT], by_topic[k, _PRIOR] = 0, doc_prior[k]
        by_topic[k, _INVERSE], by_topic[k, _MASS] = inverse, prior_mass[k]
        scales[k] = doc_prior[k] * inverse
        whole += doc_prior[k] * inverse
    return whole


@kernel
def _bisect(values: np.ndarray, start: int, stop: int, value: int) -> int:
    """Find the first of some sorted values that is at least `value`."""
    size = stop - start
    while size > 1:
        half = size >> 1
        start += half * (values[np.uint64(start + half - 1)] < value)
        size -= half
    return start + (values[np.uint64(start)] < value) if size else start


@kernel
def _look_up(table: Rows, row: int, column: int) -> float:
    stop = table.indptr[np.int64(row) + 1]
    at = _bisect(table.indices, table.indptr[row], stop, column)
    return table.data[at] if at < stop and table.indices[at] == column else 0.0


@kernel(inline="always")
def _pick_lane(weights: lanes.Lanes, target: float) -> int:
    """Find the lane in which the running sum passes `target`, or else give `WIDTH`."""
    return lanes.lowest_bit(
        ~lanes.bits_at_most(lanes.accumulate(weights), fill(target))
    )


@kernel
def _find(weights: np.ndarray, target: float, otherwise: int) -> int:
    """Find the weight in which a running sum passes `target`.

    The sum goes run by run, and inside a run lane by lane.
    """
    for at in range(0, len(weights), RUN):
        sums = load(weights, at)
        for row in range(WIDTH, RUN, WIDTH):
            sums = sums + load(weights, at + row)
        whole = lanes.total(sums)
        if target < whole:
            lane = _pick_lane(sums, target)
            if lane == WIDTH:
                break
            before = lanes.if_at_most(
                lanes.accumulate(sums), fill(target), sums, fill(0)
            )
            rest, k = target - lanes.total(before), at + lane
            for row in range(0, RUN - WIDTH, WIDTH):
                rest -= weights[np.uint64(at + lane + row)]
                k += WIDTH * np.int64(rest >= 0)
            return k if weights[np.uint64(k)] > 0 else otherwise
        target -= whole
    return otherwise
