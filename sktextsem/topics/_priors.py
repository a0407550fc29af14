"""Validating and learning LDA's Dirichlet priors, and computing the likelihood.

The likelihood depends on a count table only through how often each count occurs, so the
table is first reduced to a `Histogram`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import digamma, gammaln

from sktextsem._core.jit import kernel, readonly
from sktextsem._core.parameters import ParameterError, check_number
from sktextsem._core.threads import row_ranges

# Within this range, no sampling weight overflows or underflows float32.
_MIN_PRIOR, _MAX_PRIOR = 1e-10, 1e10

# The initial values of learned priors.
DOC_PRIOR_START, WORD_PRIOR_START = 0.1, 0.01
_LEARNED_RANGE = 1e-5, 1e4
_FIXED_POINT_STEPS = 5
# `count_histogram` tallies the counts below this value in bins. Larger counts are rare,
# and are listed one by one.
_N_BINS = 64
# The number of cells whose likelihood is computed at a time.
_CHUNK_SIZE = 2**20


class Priors(NamedTuple):
    """The current values of a chain's priors.

    `document` is alpha, with a value for each topic. `word` is the symmetric prior on
    words, eta, or 0 if the chain has a `PriorTable` instead. `mass` is each topic's
    word prior summed over the whole vocabulary.
    """

    document: np.ndarray
    word: float
    mass: np.ndarray


@dataclass(frozen=True)
class PriorTable:
    """An asymmetric word prior, as words by topics.

    `minima` has each word's smallest prior over the topics, and the sparse matrix
    `excess` has the amount by which each cell exceeds that minimum.
    """

    minima: np.ndarray
    excess: sp.csr_matrix

    def toarray(self) -> np.ndarray:
        """Return the dense table."""
        return self.excess.toarray() + self.minima[:, None]

    def log_rising(self, counts: sp.csr_matrix) -> float:
        """Sum `log_rising` over a table of counts."""
        total = 0.0
        for start, stop in row_ranges(counts.indptr, _CHUNK_SIZE):
            cells = counts[start:stop].tocoo()
            if cells.nnz:
                words = cells.row + start
                prior = self.minima[words] + np.ravel(self.excess[words, cells.col])
                total += log_rising(cells.data, prior)
        return total


def check_prior(
    name: str, value: Any, start: float, shapes: list[tuple[int, ...]]
) -> Any:
    """Validate a prior argument, and return it as a float or a new array.

    "auto" becomes `start`, and an array must have one of `shapes`.
    """
    if sp.issparse(value):
        raise ParameterError(f"{name} must be dense, as every value must be positive.")
    if isinstance(value, list | tuple | dict) and _contains_strings(value):
        raise ParameterError(
            f"{name} must hold numbers, not words. To seed topics, pass the result "
            "of sktextsem.topics.seed_prior."
        )
    if isinstance(value, str) or np.ndim(value) == 0:
        check_number(name, value, positive=True, also=["auto"])
        prior: Any = start if isinstance(value, str) else float(value)
    else:
        if np.asarray(value).dtype.kind not in "iuf":
            raise ParameterError(f"As an array, {name} must hold numbers.")
        prior = np.array(value, dtype=np.float64)
        if prior.shape not in shapes:
            raise ParameterError(
                f"As an array, {name} must have shape {' or '.join(map(str, shapes))}; "
                f"got {prior.shape}."
            )
    check_prior_range(name, prior)
    return prior


def _contains_strings(value: Any) -> bool:
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        return any(map(_contains_strings, value))
    return isinstance(value, str)


def check_prior_range(name: str, prior: Any) -> None:
    """Raise if a prior, a number or an array, is outside the kernels' range."""
    low, high = np.min(prior), np.max(prior)
    if not _MIN_PRIOR <= low <= high <= _MAX_PRIOR:
        got = f"{low:g}. In place of 0, use a small value such as 0.01"
        raise ParameterError(
            f"{name} must lie between {_MIN_PRIOR:g} and {_MAX_PRIOR:g}; got "
            f"{format(high, 'g') if low >= _MIN_PRIOR else got}."
        )


class Histogram(NamedTuple):
    """How often each non-zero count occurs in each column of a table.

    ``counts[i]`` occurs ``multiplicities[i]`` times in ``columns[i]``. A pair of a
    column and a count may be listed more than once.
    """

    columns: np.ndarray
    counts: np.ndarray
    multiplicities: np.ndarray


def count_histogram(table: sp.csr_matrix, by_column: bool = True) -> Histogram:
    """Compute the histogram of a count table.

    If `by_column` is false, all counts are listed under column 0.
    """
    bins = np.zeros((table.shape[1], _N_BINS), np.int64)
    large = np.empty((2, np.count_nonzero(table.data >= _N_BINS)), np.int64)
    _bin(readonly(table.indices, np.int32), readonly(table.data, np.int32), bins, large)
    if not by_column:
        bins, large[0] = bins.sum(axis=0, keepdims=True), 0
    columns, counts = np.nonzero(bins)
    return Histogram(
        np.concatenate([columns, large[0]]),
        np.concatenate([counts, large[1]]),
        np.concatenate([bins[columns, counts], np.ones_like(large[0])]),
    )


@kernel
def _bin(
    columns: np.ndarray, counts: np.ndarray, bins: np.ndarray, large: np.ndarray
) -> None:
    """Add the small counts to `bins`, and list the large ones in `large`."""
    n_large = 0
    for cell in range(len(counts)):
        column, count = np.uint32(columns[cell]), np.uint32(counts[cell])
        if count < _N_BINS:
            bins[column, count] += 1
        else:
            large[0, n_large], large[1, n_large] = column, count
            n_large += 1


def merge_histograms(histograms: Sequence[Histogram]) -> Histogram:
    """Add up the histograms of several row blocks, listing each entry once."""
    columns, counts, multiplicities = (
        np.concatenate(field) for field in zip(*histograms)
    )
    keys, groups = np.unique(columns << 32 | counts, return_inverse=True)
    return Histogram(
        keys >> 32, keys & 0xFFFFFFFF, np.bincount(groups, multiplicities).astype(int)
    )


def log_rising(counts: Any, prior: Any, multiplicities: Any = 1) -> float:
    """Sum the log rising factorials ``log(gamma(prior + count) / gamma(prior))``."""
    return float(np.sum(multiplicities * (gammaln(counts + prior) - gammaln(prior))))


def assignment_log_likelihood(
    cells: Histogram, lengths: Histogram, prior: np.ndarray
) -> float:
    """Compute log p(z), the log-probability of the topic assignments.

    `cells` is the histogram of the document-topic counts, and `lengths` that of the
    document lengths.
    """
    return log_rising(
        cells.counts, prior[cells.columns], cells.multiplicities
    ) - log_rising(lengths.counts, prior.sum(), lengths.multiplicities)


def learn_document_prior(
    cells: Histogram, lengths: Histogram, prior: np.ndarray
) -> np.ndarray:
    """Update the asymmetric document prior by Minka's fixed-point iteration."""
    for _ in range(_FIXED_POINT_STEPS):
        terms = digamma(cells.counts + prior[cells.columns])
        terms -= digamma(prior)[cells.columns]
        numerator = np.bincount(cells.columns, cells.multiplicities * terms, len(prior))
        denominator = _log_rising_derivative(
            lengths.counts, prior.sum(), lengths.multiplicities
        )
        prior = np.clip(prior * numerator / denominator, *_LEARNED_RANGE)
    return prior


def learn_word_prior(
    cells: Histogram, totals: np.ndarray, n_words: int, prior: float
) -> float:
    """Update the symmetric word prior by Minka's fixed-point iteration."""
    low, high = _LEARNED_RANGE
    for _ in range(_FIXED_POINT_STEPS):
        numerator = _log_rising_derivative(cells.counts, prior, cells.multiplicities)
        denominator = n_words * _log_rising_derivative(totals, n_words * prior, 1)
        prior = min(max(prior * numerator / denominator, low), high)
    return prior


def _log_rising_derivative(
    counts: np.ndarray, prior: float, multiplicities: Any
) -> float:
    """Compute the derivative of `log_rising` with respect to the prior."""
    return float((multiplicities * (digamma(counts + prior) - digamma(prior))).sum())
