"""The Jensen-Shannon distance between rows."""

import math
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils.validation import check_non_negative

from sktextsem._core.jit import kernel
from sktextsem._core.limits import check_fits
from sktextsem._core.matrices import Rows, check_matrix, csr_arrays
from sktextsem._core.threads import thread_map

_TERMS_PER_CALL = 5_000_000
_LOG_2 = math.log(2.0)


def jensen_shannon_distances(
    P: Any, Q: Any = None, *, n_jobs: int | None = None
) -> np.ndarray:
    """Compute the Jensen-Shannon distance between each row of P and each row of Q.

    The distance is ``sqrt((KL(p, m) + KL(q, m)) / 2)`` with ``m = (p + q) / 2``, in
    nats. It is a metric, from 0 to ``sqrt(ln 2)``.

    Parameters
    ----------
    P : {array-like, sparse matrix} of shape (n_rows, n_columns)
        Non-negative rows, such as topic proportions or counts. Each is scaled to sum
        to one, so none may be all zeros.
    Q : {array-like, sparse matrix} of shape (n_other_rows, n_columns), default=None
        By default P itself. The result is then symmetric, with a zero diagonal.
    n_jobs : int, default=None
        The number of threads; -1 is one for each core.

    Returns
    -------
    ndarray of shape (n_rows, n_other_rows)
        A result that cannot fit in memory is refused.

    Examples
    --------
    >>> from sktextsem.metrics import jensen_shannon_distances
    >>> jensen_shannon_distances([[1, 0], [0, 1], [2, 0]]).round(4)
    array([[0.    , 0.8326, 0.    ],
           [0.8326, 0.    , 0.8326],
           [0.    , 0.8326, 0.    ]])
    """
    symmetric = Q is None
    P = _to_distributions("P", P)
    Q = P if symmetric else _to_distributions("Q", Q)
    if P.shape[1] != Q.shape[1]:
        raise ValueError(f"P has {P.shape[1]:,} columns, but Q has {Q.shape[1]:,}.")
    n_rows, n_others = P.shape[0], Q.shape[0]
    check_fits(
        8.0 * n_rows * n_others,
        f"A table of {n_rows:,} by {n_others:,} distances",
        "Pass a sample of the rows, or a block of P at a time.",
    )
    distances = np.zeros((n_rows, n_others))
    left, right = csr_arrays(P), csr_arrays(Q)
    terms_per_row = Q.nnz + n_others * P.nnz / n_rows
    step = max(int(_TERMS_PER_CALL / terms_per_row), 1)

    def fill(start: int) -> None:
        stop = min(start + step, n_rows)
        _fill_distances(left, right, start, stop, symmetric, distances)

    with thread_map(n_jobs) as run:
        run(fill, range(0, n_rows, step))
    return distances


def _to_distributions(name: str, rows: Any) -> sp.csr_matrix:
    """Validate rows, and return them as CSR with each scaled to sum to one."""
    rows = sp.csr_matrix(check_matrix(None, rows, reset=True))
    check_non_negative(rows, "jensen_shannon_distances")
    lengths = np.diff(rows.indptr)
    if not lengths.all():
        raise ValueError(
            f"Row {lengths.argmin()} of {name} is all zeros, so it is not a "
            "distribution. Leave out empty documents."
        )
    starts = rows.indptr[:-1]
    # Scaling by the largest entry first keeps the sum finite.
    data = rows.data / np.repeat(np.maximum.reduceat(rows.data, starts), lengths)
    data /= np.repeat(np.add.reduceat(data, starts), lengths)
    return sp.csr_matrix((data, rows.indices, rows.indptr), shape=rows.shape)


@kernel(inline="always")
def _shared_term(p: float, q: float) -> float:
    """Compute ``p log(p / m) + q log(q / m)``, where ``m = (p + q) / 2``."""
    total = p + q
    if total == 0.0:
        return 0.0
    gap = abs(p - q) / total
    if gap < 0.05:  # the two logarithms would cancel, so use a Taylor series
        x = gap * gap
        series = 1 / 2 + x * (1 / 12 + x * (1 / 30 + x * (1 / 56 + x / 90)))
        return total * x * series
    small, large = min(p, q), max(p, q)
    term = large * math.log(2.0 * large / total)
    return term + small * math.log(2.0 * small / total) if small > 0.0 else term


@kernel
def _fill_distances(
    P: Rows, Q: Rows, start: int, stop: int, symmetric: bool, distances: np.ndarray
) -> None:
    """Write rows start to stop of `distances`, by merging sorted rows of P and Q.

    A column that is non-zero in only one of the two rows contributes its value times
    ``log(2)``. If `symmetric`, the cells below the diagonal are computed, and copied to
    their positions above it.
    """
    for row in range(start, stop):
        for other in range(row if symmetric else len(Q.indptr) - 1):
            i, i_stop = P.indptr[row], P.indptr[row + 1]
            j, j_stop = Q.indptr[other], Q.indptr[other + 1]
            shared = unshared = 0.0
            while i < i_stop and j < j_stop:
                if P.indices[i] == Q.indices[j]:
                    shared += _shared_term(P.data[i], Q.data[j])
                    i += 1
                    j += 1
                elif P.indices[i] < Q.indices[j]:
                    unshared += P.data[i]
                    i += 1
                else:
                    unshared += Q.data[j]
                    j += 1
            for rest in range(i, i_stop):
                unshared += P.data[rest]
            for rest in range(j, j_stop):
                unshared += Q.data[rest]
            distance = math.sqrt(min(0.5 * (shared + _LOG_2 * unshared), _LOG_2))
            distances[row, other] = distance
            if symmetric:
                distances[other, row] = distance
