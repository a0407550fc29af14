"""DistilledEncoder's student: a linear model from tokens to the teacher's features.

A token's vector is the sum of three parts, which are fitted in turn to the residuals:

1. the teacher's features of that token alone (`token_features`), times one scale;
2. a linear map of those features. All tokens share it, so it also corrects the tokens
   that occur in no training text;
3. a correction for that token, by ridge regression.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize

from sktextsem._core.jit import REASSOCIATE, kernel, readonly
from sktextsem.encoders._student_tokens import count_tokens

# The ridge penalties, for rows of unit length. They were chosen on AG News and Stack
# Overflow, where dividing or multiplying them by three lowers the cosine with the
# teacher's features by about 0.01.
_TOKEN_PENALTY = 1.0
_SHARED_PENALTY = 4.0
# The number of passes of coordinate descent. With unit-length rows and these penalties,
# each pass at least halves the gap to the optimum.
_N_PASSES = 10
# The number of multiplications in one kernel call. Calls are kept short, so that Ctrl-C
# responds promptly.
_PRODUCTS_PER_CALL = 10**8
# The candidates for the extra weight of a text's first tokens.
_START_BOOSTS = (0.0, 1.0, 4.0, 16.0)


class Student(NamedTuple):
    """The linear model. Its input rows come from `weight_counts`."""

    table: np.ndarray
    intercept: np.ndarray

    def predict(self, rows: sp.csr_matrix) -> np.ndarray:
        return rows @ self.table + self.intercept


def compute_sqrt_idf(document_frequencies: np.ndarray, n_texts: int) -> np.ndarray:
    """Compute the square root of each token's smoothed inverse document frequency."""
    idf = 1 + np.log((1 + n_texts) / (1 + document_frequencies))
    return np.sqrt(idf).astype(np.float32)


def weight_counts(counts: sp.csr_matrix, sqrt_idf: np.ndarray) -> sp.csr_matrix:
    """Convert counts to sqrt(count * idf), in place, and scale rows to unit length."""
    counts.data = np.sqrt(counts.data) * sqrt_idf[counts.indices]
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    counts.data /= np.sqrt(np.bincount(rows, counts.data**2))[rows]
    return counts


def standardize(token_features: np.ndarray) -> np.ndarray:
    """Centre the tokens' features, and scale them to a mean length of 1.

    They are not normalised one by one, as informative words have longer vectors.
    """
    centred = token_features - token_features.mean(axis=0)
    return centred / (np.linalg.norm(centred, axis=1).mean() or np.float32(1))


def choose_start_boost(
    texts: Sequence[str],
    targets: np.ndarray,
    vocabulary: np.ndarray,
    sqrt_idf: np.ndarray,
    token_features: np.ndarray,
) -> float:
    """Choose the boost that best aligns sums of `token_features` with `targets`."""
    centred = normalize(targets - targets.mean(axis=0))

    def score(start_boost: float) -> float:
        counts = count_tokens(texts, vocabulary, start_boost)
        sums = weight_counts(counts, sqrt_idf) @ token_features
        # Rounded, so that the smaller boost wins a near tie.
        return round(mean_cosine(sums - sums.mean(axis=0), centred), 3)

    return max(_START_BOOSTS, key=score)


def fit_student(
    rows: sp.csr_matrix, targets: np.ndarray, token_features: np.ndarray
) -> Student:
    """Fit the three parts of the tokens' vectors. See the module's docstring."""
    sums = rows @ token_features
    sums -= sums.mean(axis=0)
    residuals = targets - targets.mean(axis=0)
    gram = (sums.T @ sums).astype(np.float64)
    cross = (sums.T @ residuals).astype(np.float64)
    identity = np.eye(len(gram))
    # Adding 1 makes the scale 1, and not 0 / 0, for a sample of a single text.
    scale = (np.trace(cross) + 1) / (np.trace(gram) + 1)
    shared = np.linalg.solve(gram + _SHARED_PENALTY * identity, cross - scale * gram)
    shared = (shared + scale * identity).astype(np.float32)
    table = token_features @ shared
    residuals -= sums @ shared
    table += _solve_ridge(rows, residuals)
    return Student(table, (targets - rows @ table).mean(axis=0))


def measure_fidelity(
    rows: sp.csr_matrix,
    targets: np.ndarray,
    token_features: np.ndarray,
    n_held_out: int,
) -> tuple[float, float]:
    """Fit without the first `n_held_out` rows, and score the student on those rows.

    Returns the mean cosine between predictions and targets, and the same after centring
    both. Some teachers, such as E5, give any two texts a high cosine, so the uncentred
    value can be high even for a poor student. Both values are NaN if no row is held
    out.
    """
    if not n_held_out:
        return math.nan, math.nan
    test, train = slice(n_held_out), slice(n_held_out, None)
    student = fit_student(rows[train], targets[train], token_features)
    predicted, mean = student.predict(rows[test]), targets[train].mean(axis=0)
    return (
        mean_cosine(predicted, targets[test]),
        mean_cosine(predicted - mean, targets[test] - mean),
    )


def mean_cosine(first: np.ndarray, second: np.ndarray) -> float:
    """Compute the mean cosine of matching rows. A row of zeros counts as 0."""
    return float((normalize(first) * normalize(second)).sum(axis=1).mean())


def _solve_ridge(rows: sp.csr_matrix, targets: np.ndarray) -> np.ndarray:
    """Solve ridge regression for all targets at once, by dual coordinate descent."""
    table = np.zeros((rows.shape[1], targets.shape[1]), np.float32)
    duals, rng = np.zeros(targets.shape, np.float32), np.random.RandomState(0)
    cells = (
        readonly(rows.indptr, np.int32),
        readonly(rows.indices, np.int32),
        readonly(rows.data, np.float32),
    )
    targets = readonly(targets, np.float32)
    n_calls = 1 + rows.nnz * targets.shape[1] // _PRODUCTS_PER_CALL
    for _ in range(_N_PASSES):
        for order in np.array_split(rng.permutation(len(targets)), n_calls):
            _update_duals(
                *cells, targets, readonly(order, np.int32), _TOKEN_PENALTY, duals, table
            )
    return table


@kernel(fastmath=REASSOCIATE)
def predict_quantized(
    indptr: np.ndarray,
    tokens: np.ndarray,
    weights: np.ndarray,
    table: np.ndarray,
    intercept: np.ndarray,
    features: np.ndarray,
) -> None:
    """Fill `features` with ``intercept + rows @ table``, for an int16 table.

    The rows are in CSR form, and their weights already include the tokens' scales.
    """
    for row in range(len(features)):
        for column in range(len(intercept)):
            features[row, column] = intercept[column]
        for cell in range(indptr[row], indptr[row + 1]):
            token, weight = tokens[cell], weights[cell]
            for column in range(len(intercept)):
                features[row, column] += weight * np.float32(table[token, column])


@kernel(fastmath=REASSOCIATE)
def _update_duals(
    indptr: np.ndarray,
    tokens: np.ndarray,
    weights: np.ndarray,
    targets: np.ndarray,
    order: np.ndarray,
    penalty: float,
    duals: np.ndarray,
    table: np.ndarray,
) -> None:
    """Take one exact coordinate step on the ridge dual, for each row in `order`.

    Reads the CSR rows and `targets`. Updates `duals` and `table`, and keeps
    ``table == rows.T @ duals``.
    """
    width = table.shape[1]
    step = np.empty(width, np.float32)
    for row in order:
        curvature = penalty
        for column in range(width):
            step[column] = targets[row, column] - penalty * duals[row, column]
        for cell in range(indptr[row], indptr[row + 1]):
            token, weight = tokens[cell], weights[cell]
            curvature += weight * weight
            for column in range(width):
                step[column] -= weight * table[token, column]
        for column in range(width):
            step[column] /= curvature
            duals[row, column] += step[column]
        for cell in range(indptr[row], indptr[row + 1]):
            token, weight = tokens[cell], weights[cell]
            for column in range(width):
                table[token, column] += weight * step[column]
