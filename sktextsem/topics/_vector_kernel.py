"""The Gibbs kernel that weighs every topic, eight at a time.

One draw is a long chain of dependent steps, so the kernel works on a batch of tokens
that share neither a document nor a word. Only the topics' totals then tie one draw
to the next. It proposes for the whole batch from the lowest value that each total
can reach within it, and accepts in turn by the true totals. A refused token is drawn
again directly. Every token so gets exactly its full conditional.
"""

import numpy as np

from sktextsem._core.jit import kernel
from sktextsem.topics import _lanes as lanes
from sktextsem.topics._random import draw, random_bits, uniform

BATCH = 16
_WIDTH = lanes.WIDTH


@kernel
def sample_vector(
    documents: np.ndarray,
    words: np.ndarray,
    topics: np.ndarray,
    batch_rest: np.ndarray,
    doc_counts: np.ndarray,
    word_counts: np.ndarray,
    totals: np.ndarray,
    doc_prior: np.ndarray,
    word_prior: np.ndarray,
    prior_mass: np.ndarray,
    n_topics: int,
    key: int,
) -> None:
    """Draw a new topic for each token, and keep the three count tables in step.

    Tables are padded to whole lanes, and `totals`, `doc_prior` and `prior_mass` have
    one row. The padding of `prior_mass` is infinite, which gives it no weight.
    `word_prior` is a table like `word_counts`, or one number.
    """
    width = doc_counts.shape[1]
    floors = np.empty((1, width), np.float32)
    scales = np.empty((1, width), np.float32)
    scaled_prior = np.empty((1, width), np.float32)
    running = np.zeros((BATCH, width), np.float32)
    fractions = np.zeros((1, BATCH), np.int32)
    verdicts = np.empty(BATCH, np.int32)
    picked = np.empty((1, BATCH), np.int32)
    rests = np.empty((1, BATCH), np.float32)
    zero, one, reach = lanes.fill(0), lanes.fill(1), lanes.fill(BATCH)

    n_tokens = len(topics)
    first = 0
    while first < n_tokens:
        size = min(batch_rest[first], n_tokens - first)

        for k in range(0, width, _WIDTH):
            total = lanes.load(totals, 0, k)
            floor = lanes.if_at_most(total, reach, zero, total - reach)
            floor = floor + lanes.load(prior_mass, 0, k)
            scale = one / floor
            lanes.store(floors, 0, k, floor)
            lanes.store(scales, 0, k, scale)
            lanes.store(scaled_prior, 0, k, scale * lanes.load(doc_prior, 0, k))

        for i in range(size):
            token = np.uint64(first + i)
            doc_counts[documents[token], topics[token]] -= 1
            word_counts[words[token], topics[token]] -= 1
            bits = random_bits(key, first + i)
            fractions[0, i] = bits & 0xFFFFFF
            verdicts[i] = (bits >> 32) & 0x7FFFFFFF

        # Each lane keeps a running sum of the weights of every eighth topic.
        for i in range(size):
            token = np.uint64(first + i)
            document, word = documents[token], words[token]
            ahead = words[np.uint64(min(first + i + BATCH, n_tokens - 1))]
            weights = zero
            for k in range(0, width, _WIDTH):
                lanes.prefetch(word_counts, ahead, k)
                in_document = lanes.load(doc_counts, document, k) * lanes.load(
                    scales, 0, k
                ) + lanes.load(scaled_prior, 0, k)
                in_word = lanes.load(word_counts, word, k) + lanes.load(
                    word_prior, word, k
                )
                weights = weights + in_document * in_word
                lanes.store(running, i, k, weights)

        for i in range(0, size, _WIDTH):
            lane, rest = _pick_lanes(
                lanes.load_columns(running, i, width - _WIDTH),
                lanes.load(fractions, 0, i) * lanes.fill(2.0**-24),
            )
            lanes.store(picked, 0, i, lane)
            lanes.store(rests, 0, i, rest)

        for i in range(size):
            token = np.uint64(first + i)
            document, word = documents[token], words[token]
            start = np.uint32(picked[0, i])
            passed = 0
            for k in range(0, width - _WIDTH, _WIDTH):
                passed += running[i, np.uint64(start + k)] <= rests[0, i]
            topic = np.uint64(start + passed * _WIDTH)

            totals[0, topics[token]] -= 1
            true_total = np.float32(totals[0, topic]) + prior_mass[0, topic]
            verdict = np.float32(verdicts[i]) * np.float32(2.0**-31)
            if not verdict * true_total < floors[0, topic]:
                for k in range(0, width, _WIDTH):
                    weights = (
                        (
                            lanes.load(doc_counts, document, k)
                            + lanes.load(doc_prior, 0, k)
                        )
                        * (
                            lanes.load(word_counts, word, k)
                            + lanes.load(word_prior, word, k)
                        )
                        / (lanes.load(totals, 0, k) + lanes.load(prior_mass, 0, k))
                    )
                    lanes.store(running, i, k, weights)
                fraction = uniform(key, n_tokens + first + i)
                topic = np.uint64(draw(running[i, :n_topics], fraction))
            totals[0, topic] += 1
            doc_counts[document, topic] += 1
            word_counts[word, topic] += 1
            topics[token] = topic
        first += size


@kernel(inline="always")
def _pick_lanes(weights, fractions):
    """For eight tokens, find the lane that a fraction of all weight falls in.

    Gives the lanes' numbers, and how far into its lane's weight each draw falls.
    """
    s0 = weights[0]
    s1 = s0 + weights[1]
    s2 = s1 + weights[2]
    s3 = s2 + weights[3]
    s4 = s3 + weights[4]
    s5 = s4 + weights[5]
    s6 = s5 + weights[6]
    target = (s6 + weights[7]) * fractions
    lane = before = zero = lanes.fill(0)
    for passed in (s0, s1, s2, s3, s4, s5, s6):
        lane = lane + lanes.if_at_most(passed, target, lanes.fill(1), zero)
        before = lanes.if_at_most(passed, target, passed, before)
    return lane, target - before
