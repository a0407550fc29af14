"""Learning which passages of a coded document show its codes.

Codes are given to documents, and not to passages. So each code is attributed to the
passages that score highest for it, the regression is fitted to those, and that is
repeated. This is multiple-instance learning.
"""

import numpy as np

from sktextsem.classification._codebook._encoding import passage_documents
from sktextsem.classification._codebook._ridge import RidgeSolver

#: How much of the prototypes' probability is in a code's regression estimate.
PROTOTYPE_SHARE = 0.5
# How often codes are attributed to passages, and in how many folds that is
# cross-validated.
_N_ATTRIBUTIONS, _N_FOLDS = 3, 4
# A passage's target for its document's code is exp(-gap / width), where the gap is how
# far its estimate is below that of the document's best passage.
_ATTRIBUTION_WIDTH = 0.1


class Attribution:
    """Turns the codes of documents into targets for their rows.

    `indptr` has each document's first row, and `indicator` marks its codes. The
    prototypes' `probabilities` and the targets have a column for each code, and one for
    no code.

    Attributes
    ----------
    held_out_probabilities : the leave-one-out regression of `probabilities`.
    """

    def __init__(
        self,
        solver: RidgeSolver,
        indptr: np.ndarray,
        indicator: np.ndarray,
        probabilities: np.ndarray,
    ) -> None:
        self._solver, self._indptr, self._indicator = solver, indptr, indicator
        self._probabilities, self._documents = probabilities, passage_documents(indptr)
        self._has_one_row_each = len(self._documents) == len(indicator)
        self._first_targets = self._attribute(probabilities)
        self.held_out_probabilities = solver.leave_one_out(probabilities)

    def fit(self, is_hidden: np.ndarray | bool = False) -> np.ndarray:
        """Return the regression targets of the rows.

        The codes of the rows in `is_hidden` do not influence the other rows' targets.
        Those rows keep the initial targets, which were attributed by the prototypes.
        """
        targets, is_hidden = self._first_targets, np.reshape(is_hidden, (-1, 1))
        uninformative = PROTOTYPE_SHARE * self._probabilities
        residuals = self._probabilities - self.held_out_probabilities
        for _ in range(0 if self._has_one_row_each else _N_ATTRIBUTIONS - 1):
            fitted = self._solver.leave_one_out(
                np.where(is_hidden, uninformative, targets)
            )
            targets = self._attribute(fitted + PROTOTYPE_SHARE * residuals)
        return np.where(is_hidden, self._first_targets, targets)

    def cross_validate(self) -> np.ndarray:
        """Predict each row's targets without its document's codes.

        Leaving the document out of the last regression is not enough, as its codes have
        also shaped the other documents' targets. So those are fitted without its fold.
        """
        folds = self._documents % (1 if self._has_one_row_each else _N_FOLDS)
        held_out = np.empty_like(self._first_targets)
        for fold in np.unique(folds):
            is_hidden = folds == fold
            fitted = self._solver.leave_one_out(self.fit(is_hidden))
            held_out[is_hidden] = fitted[is_hidden]
        return held_out

    def _attribute(self, estimates: np.ndarray) -> np.ndarray:
        """Turn each document's codes into targets for its rows.

        The row with the highest estimate for a code gets a target of 1, and the
        document's other rows get less, the lower their estimates are.
        """
        best = np.maximum.reduceat(estimates, self._indptr[:-1])[self._documents]
        parts = np.exp((estimates - best)[:, :-1] / _ATTRIBUTION_WIDTH)
        codes = self._indicator[self._documents] * parts
        return np.c_[codes, 1 - codes.max(axis=1)]
