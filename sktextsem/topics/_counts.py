"""What both topic models ask of a validated count matrix, and do with it."""

import numpy as np
import scipy.sparse as sp

from sktextsem._core.limits import check_limit

MAX_TOKENS = 2**31 - 1


def check_token_limit(n_tokens: float, job: str) -> None:
    """Refuse more tokens than the count tables can hold."""
    remedy = "Use a sample of the documents, and check that X holds word counts."
    check_limit(n_tokens, MAX_TOKENS, "tokens", job, remedy)


def check_has_words(n_tokens: float) -> None:
    """Refuse a corpus of empty documents."""
    if not n_tokens:
        raise ValueError(
            "X holds no words: every count is zero. If a vectoriser made it, check "
            "its stop words, thresholds and vocabulary."
        )


def drop_unused_columns(X: sp.csr_matrix) -> tuple[np.ndarray, sp.csr_matrix]:
    """Narrow X, so that a few documents do not cost a copy of the whole model."""
    is_used = np.zeros(X.shape[1], bool)
    is_used[X.indices] = True
    columns = np.flatnonzero(is_used)
    indices = (np.cumsum(is_used, dtype=np.int32) - 1)[X.indices]
    return columns, sp.csr_matrix(
        (X.data, indices, X.indptr), shape=(X.shape[0], len(columns))
    )
