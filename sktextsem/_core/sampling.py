"""Choosing a bounded sample of rows."""

import math
import random
from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b
from itertools import chain, islice

import numpy as np
import pandas as pd


def evenly_spaced_rows(n_rows: int, size: int) -> np.ndarray:
    """Return `size` evenly spaced positions, or all positions if there are fewer."""
    size = min(size, n_rows)
    return np.arange(size) * n_rows // max(size, 1)


def random_rows(
    n_rows: int, size: int, seed: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """Draw `size` positions without replacement, or all if there are fewer.

    The result is sorted. With `weights`, each draw is proportional to the weight.
    """
    if n_rows <= size:
        return np.arange(n_rows)
    rng = np.random.default_rng(seed)
    if weights is None:
        return np.sort(rng.choice(n_rows, size, replace=False))
    keys = rng.exponential(size=n_rows) / weights
    return np.sort(np.argpartition(keys, size)[:size])


def stratified_rows(labels: np.ndarray, keys: np.ndarray, size: int) -> np.ndarray:
    """Choose up to `size` rows of each label, evenly spaced in the order of `keys`.

    The result is sorted by label. With hashes as keys, the sample does not depend on
    the order of the rows, and duplicates appear in proportion to their number.
    """
    order = np.lexsort((keys, labels))
    _, starts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
    ranks = np.arange(len(order)) - np.repeat(starts, sizes)
    return order[ranks * size % np.repeat(sizes, sizes) < size]


def stratified_order(
    labels: np.ndarray, size: int, seed: int, min_per_label: int = 10
) -> np.ndarray:
    """Shuffle positions so that every prefix of `size` or more is a stratified sample.

    Labels appear in proportion to their frequency, except that each has at least
    `min_per_label` rows. That minimum is lowered, to no less than one, where it would
    take more than half of `size`.
    """
    order = np.random.default_rng(seed).permutation(len(labels))
    groups = pd.Series(order).groupby(pd.factorize(labels[order])[0])
    ranks = groups.cumcount().to_numpy()
    quantiles = (ranks + 0.5) / groups.transform("size").to_numpy()
    n_reserved = min(min_per_label, max(size // (2 * groups.ngroups), 1))
    quantiles[ranks < n_reserved] -= 1
    return order[np.argsort(quantiles, kind="stable")]


class ReservoirSample:
    """A uniform sample of at most `size` texts from a stream of unknown length.

    Each sampled text is shortened by the function `excerpt`, to limit memory use. The
    seed is fixed, so the same stream gives the same sample.
    """

    def __init__(self, size: int, excerpt: Callable[[str], str]) -> None:
        self.size, self.excerpt = size, excerpt
        self.texts: list[str] = []

    def read(self, stream: Iterable[str]) -> Iterator[str]:
        """Iterate over every text of `stream`, and sample them along the way.

        The sample in `self.texts` is complete once the iterator is exhausted.
        """
        return chain.from_iterable(self._iter_segments(iter(stream)))

    def _iter_segments(self, stream: Iterator[str]) -> Iterator[Iterable[str]]:
        """Split the stream into consecutive segments, and update the sample.

        A segment is either one sampled text or a run of texts that are not sampled.
        Algorithm L (Li, 1994) draws the length of each run in advance, so no Python
        code has to run for the texts in it.
        """
        rng = random.Random(0)
        probability = 1.0  # that the next text enters the sample
        for text in stream:
            if len(self.texts) < self.size:
                self.texts.append(self.excerpt(text))
            else:
                self.texts[rng.randrange(self.size)] = self.excerpt(text)
            yield [text]
            if len(self.texts) == self.size:
                probability *= rng.random() ** (1 / self.size)
                n_skipped = math.log(rng.random()) / math.log1p(-probability)
                yield islice(stream, int(n_skipped))


def bottom_k_sample(texts: Iterable[str], size: int, seed: int) -> list[str]:
    """Return the `size` distinct texts with the lowest seeded hashes, in hash order.

    The sample does not depend on the order of the texts or on duplicates. Any prefix
    of it is a uniform sample too, and sampling the joined samples of several
    partitions gives the sample of the whole. At most ``2 * size`` texts are in memory.
    """
    salt = seed.to_bytes(8, "little")
    kept: dict[bytes, str] = {}
    threshold = b"\xff" * 16
    for text in texts:
        encoded = text.encode("utf-8", "surrogatepass")
        key = blake2b(encoded, digest_size=16, salt=salt).digest()
        if key <= threshold:
            kept[key] = text
            if len(kept) == 2 * size:
                lowest = sorted(kept)[:size]
                kept, threshold = {key: kept[key] for key in lowest}, lowest[-1]
    return [kept[key] for key in sorted(kept)[:size]]
