"""The loop that runs a network over documents.

Documents are read in blocks, to bound the memory. Each distinct text of a block is
looked up in the cache. The missing ones are split into segments, batched by length, run
through the network on a thread pool, and pooled into one vector for each text.
"""

import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any, NamedTuple

import numpy as np

from sktextsem._core.progress import Bar
from sktextsem._core.threads import Map, thread_map
from sktextsem.encoders._cache import Entry, FeatureCache
from sktextsem.encoders._pooling import Pool, SegmentPooler, pool_segments

# The maximum size of a block. Larger blocks would only save a little padding.
BLOCK_TEXTS = 2048
BLOCK_CHARACTERS = 1_000_000
# The number of texts that are claimed in the cache at once. A killed process loses the
# work on at most this many texts.
CLAIM_TEXTS = 512

# A sequence of tokens that the network reads at once: a text, a sentence or a window.
Segment = Sequence[Any]
# A text's segments, and whether part of the text was dropped.
SplitText = tuple[list[Segment], bool]
# A segment, with the position of its text.
RowSegment = tuple[int, Segment]
# A callback that a slow network calls regularly while it runs. It renews the claims in
# the cache, and raises an error if the work was cancelled.
Heartbeat = Callable[[], None]


class Network(NamedTuple):
    """The interface between a model and the encoding loop."""

    split: Callable[[list[str]], Iterable[SplitText]]
    """Split each text into segments. It should be lazy, as the texts may be many."""
    run: Callable[[list[Segment], Heartbeat], Any]
    """Compute the token vectors of a batch, with shape (segments, tokens, width)."""
    width: int
    """The length of a token vector."""
    poolings: tuple[str, ...]
    """The cached poolings. A grid search over them runs the network only once."""
    averages_segments: bool
    """Whether a text's vector weights all segments equally, instead of by length."""
    batch_tokens: int
    """The target number of tokens in a batch, including padding."""
    n_skipped: int = 0
    """How many tokens at the start of each segment are left out of the pooling."""
    pool: Pool = pool_segments
    """Pool the result of `run`, on the device where it is."""
    postprocess: Callable[[np.ndarray], np.ndarray] = np.asarray
    """Convert rows of pooled vectors to features. It runs after the cache lookup."""
    needs_variant_key: Callable[[str], bool] | None = None
    """Check whether other encoders of the same cache file split a text differently."""

    def count_features(self, pooling: str) -> int:
        """Count the features under one pooling, or several joined by ``+``."""
        n_pooled = self.width * len(pooling.split("+"))
        return self.postprocess(np.ones((1, n_pooled), np.float32)).shape[1]


def encode(
    documents: Iterable[str],
    n_expected: int,
    network: Network,
    pooling: str,
    cache: FeatureCache | None,
    n_threads: int,
    bar: Bar,
) -> tuple[np.ndarray, int]:
    """Return each document's features, and the number of partly read documents."""
    if cache is None:
        network = network._replace(poolings=tuple(pooling.split("+")))
    columns = list(map(network.poolings.index, pooling.split("+")))
    n_incomplete = 0

    def encode_block(run: Map, block: list[str]) -> np.ndarray:
        nonlocal n_incomplete
        entries = _encode_block(Counter(block), network, cache, run, bar)
        n_incomplete += sum(entries[text].incomplete for text in block)
        pooled = np.array([entries[text].vectors for text in block])[:, columns]
        return network.postprocess(pooled.reshape(len(block), -1))

    with thread_map(n_threads) as run:
        blocks = (encode_block(run, block) for block in iter_blocks(documents))
        features = stack_blocks(blocks, n_expected, network.count_features(pooling))
    return features, n_incomplete


def stack_blocks(
    blocks: Iterable[np.ndarray], n_expected: int, width: int
) -> np.ndarray:
    """Stack blocks of rows as they arrive, without a second copy of the result."""
    features = np.empty((n_expected, width), np.float32)
    n_rows = 0
    for block in blocks:
        if n_rows + len(block) > len(features):
            capacity = n_rows + max(len(block), n_rows // 8)
            features.resize((capacity, width), refcheck=False)
        features[n_rows : n_rows + len(block)] = block
        n_rows += len(block)
    features.resize((n_rows, width), refcheck=False)
    return features


def iter_blocks(documents: Iterable[str]) -> Iterator[list[str]]:
    """Group documents into blocks of a bounded number of texts and characters."""
    block: list[str] = []
    n_characters = 0
    for document in documents:
        block.append(document)
        n_characters += len(document)
        if len(block) == BLOCK_TEXTS or n_characters >= BLOCK_CHARACTERS:
            yield block
            block, n_characters = [], 0
    if block:
        yield block


def _encode_block(
    n_copies: Counter[str],
    network: Network,
    cache: FeatureCache | None,
    run: Map,
    bar: Bar,
) -> dict[str, Entry]:
    """Get the entry of each distinct text, from the cache or by running the network.

    If another process has claimed a text, wait until it appears in the cache.
    """

    def report(finished: Iterable[str]) -> None:
        bar.update(sum(n_copies[text] for text in finished))

    if cache is None:
        return _run_network(list(n_copies), network, run, report)

    def report_and_renew(finished: Iterable[str]) -> None:
        report(finished)
        cache.renew()

    entries = cache.read(list(n_copies))
    report(entries)
    waiting = deque(sorted((text for text in n_copies if text not in entries), key=len))
    while waiting:
        requested = [waiting.popleft() for _ in range(min(len(waiting), CLAIM_TEXTS))]
        computed: dict[str, Entry] = {}
        try:
            found, claimed = cache.claim(requested)
            report(found)
            computed = _run_network(claimed, network, run, report_and_renew)
        finally:
            cache.write(computed)
        entries |= found | computed
        waiting.extend(text for text in requested if text not in entries)
        if not (found or computed):
            time.sleep(0.05)
    return entries


def _run_network(
    texts: list[str],
    network: Network,
    run: Map,
    report: Callable[[Iterable[str]], None],
) -> dict[str, Entry]:
    """Encode texts. Each thread runs one batch at a time, on one core.

    The threads start on the first batches while the calling thread is still splitting
    the later texts into segments.
    """
    n_left = [0] * len(texts)  # the segments of each text that have not run yet
    is_incomplete = [False] * len(texts)
    pooler = SegmentPooler(
        len(texts),
        network.poolings,
        network.width,
        averages_segments=network.averages_segments,
        n_skipped=network.n_skipped,
    )
    lock, is_stopped = threading.Lock(), threading.Event()

    def iter_segments() -> Iterator[RowSegment]:
        for row, (parts, was_cut) in enumerate(network.split(texts)):
            n_left[row], is_incomplete[row] = len(parts), was_cut
            if not parts:
                with lock:
                    report([texts[row]])
            yield from ((row, segment) for segment in parts)

    def heartbeat() -> None:
        if is_stopped.is_set():
            raise CancelledError
        with lock:
            report(())  # nothing is finished, but this renews the claims

    def run_batch(batch: list[RowSegment]) -> None:
        rows = [row for row, _ in batch]
        states = network.run([segment for _, segment in batch], heartbeat)
        lengths = [len(segment) for _, segment in batch]
        pooled = network.pool(states, lengths, network.poolings, network.n_skipped)
        with lock:
            pooler.add(rows, pooled, lengths)
            for row in rows:
                n_left[row] -= 1
            report({texts[row] for row in rows if not n_left[row]})

    try:
        run(run_batch, _batch_by_length(iter_segments(), network.batch_tokens))
    finally:
        is_stopped.set()
    features = pooler.features()
    if not np.isfinite(features).all():
        raise ValueError(
            "The model returned NaN or infinite features. Its weights may be damaged."
        )
    return dict(zip(texts, map(Entry, features, is_incomplete)))


def _batch_by_length(
    segments: Iterable[RowSegment], n_tokens: int
) -> Iterator[list[RowSegment]]:
    """Group segments into batches of about `n_tokens` tokens, with little padding.

    Segments of equal length are yielded as soon as they fill a batch. The rest follow
    at the end, longest first.
    """
    waiting: defaultdict[int, list[RowSegment]] = defaultdict(list)
    for row, segment in segments:
        length = len(segment)
        waiting[length].append((row, segment))
        if (len(waiting[length]) + 1) * length > n_tokens:
            yield waiting.pop(length)
    rest = [item for length in sorted(waiting)[::-1] for item in waiting[length]]
    start = 0
    while start < len(rest):
        stop = start + n_tokens // len(rest[start][1])
        yield rest[start:stop]
        start = stop
