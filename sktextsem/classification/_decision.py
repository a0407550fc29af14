"""The choice between comparing machines by distance and by score."""

import numpy as np

from sktextsem.classification._features import Features
from sktextsem.classification._problem import Machine, Solution

# A score of 1, less what the solvers' tolerance may leave.
_ON_MARGIN = 0.99


class Contest:
    """Both rules' answers for the training rows, as if each had been left out.

    A machine fits its own rows too well for them to tell the rules apart. So a row's
    own term in w, its multiplier times its squared norm, is taken out of its score
    (Jaakkola and Haussler, 1999). Other support vectors would make up for that term,
    the more as they outnumber the features, and only the rest of it is taken.
    """

    def __init__(
        self,
        X: Features,
        codes: np.ndarray,
        weights: np.ndarray,
        squared_norms: np.ndarray,
    ) -> None:
        self._codes, self._weights = codes, weights
        used = X.any(axis=0) if isinstance(X, np.ndarray) else np.bincount(X.indices)
        self._n_features = np.count_nonzero(used)
        # A row of weight 3 stands for three, of which one is left out.
        self._own_terms = squared_norms / np.maximum(weights, 1)
        self._n_machines = self._n_without_margin = 0
        self._highest = np.full((2, len(codes)), -np.inf)
        self._answers = np.zeros((2, len(codes)), np.intp)

    def add(self, machine: Machine, solution: Solution) -> None:
        """Let the next class's machine bid for each row."""
        scores = solution.scores + solution.intercept
        is_own = self._codes == self._n_machines
        self._n_without_margin += bool(scores[is_own].max() < _ON_MARGIN)
        if not machine.vanished:
            support = np.flatnonzero(solution.multipliers > 0)
            share = self._n_features / (self._n_features + self._weights[support].sum())
            signs = np.where(is_own[support], share, -share)
            terms = solution.multipliers[support] * self._own_terms[support]
            scores[support] -= signs * terms
        for rule, bids in enumerate([scores, scores * machine.margin]):
            higher = np.flatnonzero(bids > self._highest[rule])
            self._highest[rule, higher] = bids[higher]
            self._answers[rule, higher] = self._n_machines
        self._n_machines += 1

    def winner(self) -> str:
        """Keep the distance unless it gets fewer rows right, by a standard error.

        Where no row of a class reaches its margin, as with a few examples, C sets the
        norm of w and the data do not. If most are so, the score is kept instead.
        """
        by_score, by_distance = self._answers == self._codes
        lost = self._weights[by_score & ~by_distance].sum()
        won = self._weights[by_distance & ~by_score].sum()
        error = np.sqrt(lost + won)
        if 2 * self._n_without_margin > self._n_machines:
            return "distance" if won - lost > error else "score"
        return "score" if lost - won > error else "distance"
