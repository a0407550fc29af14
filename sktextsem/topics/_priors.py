"""LDA's priors: the likelihood of a state under them, and learning them from it.

Both depend on a count table only through how often each count occurs in it.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import digamma, gammaln

from sktextsem._core.jit import kernel
from sktextsem._core.parameters import ParameterError

# Between these, no weight leaves the range of float32.
_SMALLEST, _LARGEST = 1e-10, 1e10

# Where learned priors start.
DOC_PRIOR_START, WORD_PRIOR_START = 0.1, 0.01
_LEARNED_RANGE = 1e-5, 1e4
_STEPS = 5
_BINS = 64


class Priors(NamedTuple):
    """The priors of a chain.

    `word` is one number, or a table of the words that occur by topics. `mass` is its
    sum for each topic over the whole vocabulary.
    """

    document: np.ndarray
    word: Any
    mass: np.ndarray

    @classmethod
    def of(
        cls, document: np.ndarray, word: Any, columns: np.ndarray, n_words: int
    ) -> "Priors":
        """Narrow a prior of topics by words to the columns that occur."""
        if np.ndim(word) == 0:
            return cls(document, word, np.full(len(document), n_words * word))
        table = np.broadcast_to(word, (len(document), n_words))
        return cls(document, np.ascontiguousarray(table.T[columns]), table.sum(axis=1))


def check_prior_range(name: str, prior: Any) -> None:
    """Refuse a prior, a number or an array, that the kernels cannot weigh."""
    low, high = np.min(prior), np.max(prior)
    if not _SMALLEST <= low <= high <= _LARGEST:
        raise ParameterError(
            f"{name} must lie between {_SMALLEST:g} and {_LARGEST:g}; got "
            f"{high if low >= _SMALLEST else low:g}. In place of 0, use a small value "
            "such as 0.01."
        )


class Tally(NamedTuple):
    """Says that ``counts[i]``, never 0, is in ``columns[i]`` ``times[i]`` times."""

    columns: np.ndarray
    counts: np.ndarray
    times: np.ndarray


def tally(table: np.ndarray, n_tokens: int) -> Tally:
    """Tally a table of counts whose cells add up to at most `n_tokens`."""
    bins = np.zeros((table.shape[1], _BINS), np.int64)
    large = np.empty((2, min(table.size, n_tokens // _BINS)), np.int64)
    n_large = _bin(table, bins, large)
    bins[:, 0] = 0
    columns, counts = np.nonzero(bins)
    return Tally(
        np.concatenate([columns, large[0, :n_large]]),
        np.concatenate([counts, large[1, :n_large]]),
        np.concatenate([bins[columns, counts], np.ones(n_large, np.int64)]),
    )


@kernel
def _bin(table: np.ndarray, bins: np.ndarray, large: np.ndarray) -> int:
    """Bin each column's small counts, list the large ones, and say how many are."""
    n_large = 0
    for row in range(table.shape[0]):
        for column in range(table.shape[1]):
            count = np.uint32(table[row, column])
            if count < _BINS:
                bins[column, count] += 1
            else:
                large[0, n_large], large[1, n_large] = column, count
                n_large += 1
    return n_large


def merge(tallies: Sequence[Tally]) -> Tally:
    """Join the tallies of several blocks of rows, with each count listed once."""
    columns, counts, times = (np.concatenate(field) for field in zip(*tallies))
    keys, places = np.unique(columns << 32 | counts, return_inverse=True)
    return Tally(keys >> 32, keys & 0xFFFFFFFF, np.bincount(places, times).astype(int))


def log_rising(counts: Any, prior: Any, times: Any = 1) -> float:
    """Sum the logs of ``prior * (prior + 1) * ... * (prior + count - 1)``."""
    return float(np.sum(times * (gammaln(counts + prior) - gammaln(prior))))


def assignment_log_likelihood(cells: Tally, lengths: Tally, prior: np.ndarray) -> float:
    """Give log p(assignments), from tallies of documents by topics and of lengths."""
    return log_rising(cells.counts, prior[cells.columns], cells.times) - log_rising(
        lengths.counts, prior.sum(), lengths.times
    )


def learn_document_prior(cells: Tally, lengths: Tally, prior: np.ndarray) -> np.ndarray:
    """Move an asymmetric prior towards the likeliest, by Minka's fixed point."""
    for _ in range(_STEPS):
        gains = digamma(cells.counts + prior[cells.columns])
        gains -= digamma(prior)[cells.columns]
        pull = np.bincount(cells.columns, cells.times * gains, len(prior))
        push = _slope(lengths.counts, prior.sum(), lengths.times)
        prior = np.clip(prior * pull / push, *_LEARNED_RANGE)
    return prior


def learn_word_prior(
    cells: Tally, totals: np.ndarray, n_words: int, prior: float
) -> float:
    """Move a symmetric prior towards the likeliest, by Minka's fixed point."""
    low, high = _LEARNED_RANGE
    for _ in range(_STEPS):
        pull = _slope(cells.counts, prior, cells.times)
        push = n_words * _slope(totals, n_words * prior, 1)
        prior = min(max(prior * pull / push, low), high)
    return prior


def _slope(counts: np.ndarray, prior: float, times: Any) -> float:
    """Differentiate `log_rising` by the prior."""
    return float((times * (digamma(counts + prior) - digamma(prior))).sum())
