"""The word model behind `TCREExplainer`: its weights, and its held-out fidelity."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.linear_model import LogisticRegression

from sktextsem._core.threads import Map

Weights = tuple[np.ndarray, np.ndarray]

_N_FOLDS = 5
# The standard error of a share of this many texts is under one point.
_ENOUGH_HELD_OUT = 3_000


def frequency_weights(counts: sp.csr_matrix, codes: np.ndarray) -> Weights:
    """Give each word's share of each class's tokens, and intercepts of zero."""
    members = sp.csr_matrix((np.ones(len(codes)), (codes, np.arange(len(codes)))))
    totals = (members @ counts).toarray()
    n_tokens = totals.sum(axis=1, keepdims=True)
    return totals / np.where(n_tokens > 0, n_tokens, 1), np.zeros(len(totals))


def logistic_weights(
    counts: sp.csr_matrix, codes: np.ndarray, *, run: Map, bar: Any, **options: Any
) -> Weights:
    """Fit each class against the rest, on whether each word is present."""
    presence = counts.sign()

    def fit(code: int) -> np.ndarray:
        model = LogisticRegression(solver="newton-cg", **options)
        model.fit(presence, codes == code)
        bar.update()
        return np.append(model.coef_, model.intercept_)

    if codes.max() == 1:
        second = fit(1)
        bar.update()
        weights = np.array([-second, second])
    else:
        weights = np.array(run(fit, range(codes.max() + 1)))
    return weights[:, :-1].copy(), weights[:, -1].copy()


def held_out_folds(counts: sp.csr_matrix, codes: np.ndarray, seed: int) -> list:
    """Give masks of the rows to hold out; none if the classes are too small.

    Rows with the same words share a fold, and each class is dealt out evenly. A
    class with one distinct row cannot be on both sides, and is never held out.
    """
    seen: dict[bytes, int] = {}
    rows = np.split(counts.indices, counts.indptr[1:-1])
    groups = np.array([seen.setdefault(row.tobytes(), len(seen)) for row in rows])
    group_codes = codes[np.unique(groups, return_index=True)[1]]
    n_groups = np.bincount(group_codes, minlength=codes.max() + 1)
    if np.count_nonzero(n_groups >= _N_FOLDS) < 2:
        return []
    order = np.random.default_rng(seed).permutation(len(seen))
    order = order[np.argsort(group_codes[order], kind="stable")]
    folds = order.argsort() % _N_FOLDS
    folds[groups[n_groups[codes] < 2]] = -1

    masks: list[np.ndarray] = []
    for fold in range(_N_FOLDS):
        masks.append(folds[groups] == fold)
        if np.count_nonzero((folds >= 0) & (folds <= fold)) >= _ENOUGH_HELD_OUT:
            break
    return masks


def fidelity(
    fit: Callable[[sp.csr_matrix, np.ndarray], Weights],
    counts: sp.csr_matrix,
    codes: np.ndarray,
    masks: list,
) -> float:
    """Give the share of held-out rows whose class the word model finds again."""
    hits = []
    for mask in masks:
        coef, intercept = fit(counts[~mask], codes[~mask])
        scores = counts[mask].sign() @ coef.T + intercept
        hits.append(scores.argmax(axis=1) == codes[mask])
    return float(np.concatenate(hits).mean()) if hits else float("nan")
