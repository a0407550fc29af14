"""One linear support vector machine for each class."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from sktextsem._core.limits import check_fits
from sktextsem._core.matrices import drop_unused_columns
from sktextsem._core.parameters import (
    ParameterError,
    Seed,
    check_flag,
    check_integer,
    check_number,
    check_option,
    draw_seed,
)
from sktextsem._core.partitions import partitionwise
from sktextsem._core.threads import count_threads
from sktextsem._core.warnings import warn
from sktextsem.classification._base import (
    Features,
    ScoringClassifier,
    check_features,
    check_indexes,
    check_targets,
    check_weights,
    drop_zero_weights,
    label_from_json,
)
from sktextsem.classification._problem import BinarySVM, Solution

# The hinge loss limits each row's influence to C, so if a class is far outnumbered by
# the rest, its rows end up inside its margin. loss="auto" uses the squared hinge if
# there are more than _MAX_HINGE_CLASSES classes and more than _MAX_VIOLATION_RATE of a
# class's rows are inside the margin. Within either limit, the hinge lost less than a
# point of accuracy on the labelled corpora.
_MAX_HINGE_CLASSES, _MAX_VIOLATION_RATE = 5, 0.25
# A row with at least this score has reached the margin, to within the solvers'
# tolerance.
_ON_MARGIN = 0.99


class OvAMarginSVM(ScoringClassifier):
    """Classify with a linear SVM for each class against the rest.

    Each SVM minimises ``||w||^2 / 2 + C * sum(weight * loss(y * (w.x + b)))``, where y
    is 1 for its class and -1 for the others. The intercept b is not penalised. A row is
    assigned to the class with the largest signed distance from the boundary, or with
    the highest score. See :doc:`/guide/classification`.

    Parameters
    ----------
    C : float, default=1.0
        The cost of violating the margin. Smaller values give wider margins. The default
        suits features of about unit size: tf-idf, unit vectors, standardised
        scores.
    loss : {"auto", "hinge", "squared_hinge"}, default="auto"
        ``max(0, 1 - margin)``, or its square. ``"auto"`` uses the hinge, but switches
        to the squared hinge if a class gets ``w = 0``, or if there are more than five
        classes and many of their rows fall inside the margin. If `decision` is given,
        ``"auto"`` is always the hinge.
    decision : {"auto", "distance", "score"}, default="auto"
        How the SVMs are compared: by the signed distance ``(w.x + b) / ||w||``, or by
        the score ``w.x + b``. ``"auto"`` chooses between the two by their estimated
        leave-one-out accuracy on the training data, and usually prefers the distance if
        they are close. It uses the score if ``loss="auto"`` chose the squared hinge.
    fit_intercept : bool, default=True
        Whether to fit b. Without it, every boundary passes through the origin.
    class_weight : dict, "balanced" or None, default=None
        A factor that multiplies the weights of each class's rows, in every SVM. A class
        that the dict omits gets the factor 1. ``"balanced"`` gives all classes equal
        total weight. A numeric label may be written as a string, as in JSON.
    tol : float, default=1e-6
        Training stops when the duality gap is at most ``tol * ||w||^2 / 2``. The
        objective's relative error is then at most `tol`. If rounding error stops
        progress before that, a solution that meets ``tol=1e-4`` is accepted without a
        warning.
    max_iter : int, default=10000
        The maximum number of passes over the data for each SVM. A pass over a fraction
        of the rows counts as that fraction of a pass, and a step of the interior-point
        solver counts as one pass.
    n_jobs : int, default=None
        The number of threads, each of which trains a class at a time.
    random_state : int, RandomState or None, default=None
        Seeds the order in which rows are visited. Results differ only within `tol`.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted. A class whose weights are all zero is left out.
    coef_ : ndarray of shape (n_svms, n_features)
        Each SVM's w. There is one SVM for each class, except that two classes share a
        single SVM, whose score is positive for the second class.
    intercept_ : ndarray of shape (n_svms,)
        Each SVM's b.
    margin_ : ndarray of shape (n_svms,)
        ``1 / ||w||``: the distance from the boundary to either edge of the margin.
    decision_ : {"distance", "score"}
        How the SVMs are compared.
    loss_ : {"hinge", "squared_hinge"}
        The loss that the SVMs were trained with.
    n_support_ : ndarray of shape (n_svms,)
        The number of support vectors of each SVM, on both sides together.
    n_iter_ : int
        The largest number of passes that an SVM took.
    n_features_in_ : int
        The number of features.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The names of the features, if X had string column names.

    See Also
    --------
    NearestMean : Needs no tuning, and can predict a class that lies between others.
    sklearn.svm.LinearSVC : Penalises the intercept, and always compares scores.

    Notes
    -----
    If no hyperplane helps to separate a class from the rest, as when the class lies
    between two others, its optimal w is zero. `fit` then warns. To keep `margin_`
    finite, it replaces ``||w||`` by a millionth of the norm expected from the scale of
    the data.

    References
    ----------
    Liu, Maass and Molloy (2016), "Principal Component Analysis for Semantic
    Classification".

    Hsieh, Chang, Lin, Keerthi and Sundararajan (2008), "A dual coordinate descent
    method for large-scale linear SVM".

    Examples
    --------
    >>> from sktextsem import OvAMarginSVM
    >>> svm = OvAMarginSVM().fit([[0, 0], [4, 0]], ["tea", "bus"])
    >>> print(svm.predict([[1, 5], [3, 5]]))
    ['tea' 'bus']
    >>> svm.decision_function([[1, 5], [5, 5]]).round(6)
    array([ 1., -3.])
    >>> svm.margin_.round(6)
    array([2.])
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        loss: str = "auto",
        decision: str = "auto",
        fit_intercept: bool = True,
        class_weight: Any = None,
        tol: float = 1e-6,
        max_iter: int = 10_000,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.C = C
        self.loss = loss
        self.decision = decision
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "OvAMarginSVM":
        """Train an SVM for each class.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,)
            The labels, of at least two classes.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row.

        Returns
        -------
        self
        """
        # Imported here, because the solvers use `_core.lanes`, which depends on numba's
        # internals. A stored model must still be able to predict if those internals
        # change.
        from sktextsem.classification._training import Trainer

        self._check_parameters()
        check_indexes(X, y, sample_weight)
        X = check_features(self, X, reset=True)
        classes, codes = check_targets(self, X, y)
        weights = check_weights(sample_weight, X.shape[0])
        weights = weights * self._class_weights(classes, codes, weights)[codes]
        X, classes, codes, weights = drop_zero_weights(self, X, classes, codes, weights)
        targets = range(1, 2) if len(classes) == 2 else range(len(classes))
        check_fits(
            8 * len(targets) * X.shape[1],
            f"Training {len(targets):,} SVMs on {X.shape[1]:,} features",
            "Use fewer features.",
        )

        trainer = Trainer(
            X,
            codes,
            float(self.C) * weights,
            fit_intercept=bool(self.fit_intercept),
            tol=float(self.tol),
            max_iter=int(self.max_iter),
        )
        selector = DecisionRuleSelector(X, codes, weights, trainer.squared_norms)
        seed = draw_seed(self.random_state)
        candidates = self._candidates(len(classes), trainer.margin_violation_rate)
        for loss, decision in candidates:
            coef, svms = trainer.train(
                targets,
                loss == "squared_hinge",
                seed,
                selector.add if decision == "auto" else None,
                self.n_jobs,
                self.verbose,
            )
            if not any(svm.is_constant for svm in svms):
                break

        self.loss_ = loss
        self.decision_ = selector.best_rule() if decision == "auto" else decision
        self.classes_, self.coef_ = classes, coef
        self.intercept_ = np.array([svm.intercept for svm in svms], float)
        self.margin_ = np.array([svm.margin for svm in svms])
        self.n_support_ = np.array([svm.n_support for svm in svms])
        self.n_iter_ = max(svm.n_iter for svm in svms)
        self._warn(dict(zip(classes[targets].tolist(), svms)))
        return self

    @partitionwise
    def decision_function(self, X: Any) -> np.ndarray:
        """Compute each row's signed distance, or score, under each class's SVM.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The features.

        Returns
        -------
        ndarray of shape (n_samples, n_classes), or (n_samples,) for two classes
            Depending on `decision_`, the distance ``(w.x + b) / ||w||``, in X's units,
            or the score ``w.x + b``. It is positive on the class's side. For two
            classes, it is positive for the second.
        """
        return self._checked_scores(X)

    def _scores(self, X: Features) -> np.ndarray:
        if not isinstance(X, np.ndarray) and X.nnz < X.shape[1]:
            # Select only the columns that X uses. Multiplying by all of `coef_` would
            # first make a transposed copy of it.
            columns, X = drop_unused_columns(X)
            scores = X @ self.coef_.T[columns]
        else:
            scores = X @ self.coef_.T
        scores += self.intercept_
        if self.decision_ == "distance":
            scores *= self.margin_
        return scores.ravel() if len(self.classes_) == 2 else scores

    def _candidates(
        self, n_classes: int, margin_violation_rate: Callable[[], float]
    ) -> list[tuple[str, str]]:
        """List the (loss, decision) pairs to try. The decision may still be "auto".

        A pair is trained only if the previous one leaves a class with w = 0.
        """
        loss = "hinge" if self.loss == "auto" else self.loss
        if self.decision != "auto":
            return [(loss, self.decision)]
        # Two classes have one SVM, whose sign is the prediction under either rule.
        first = loss, "distance" if n_classes == 2 else "auto"
        if self.loss != "auto":
            return [first]
        squared = "squared_hinge", "score"
        if (
            n_classes > _MAX_HINGE_CLASSES
            and margin_violation_rate() > _MAX_VIOLATION_RATE
        ):
            return [squared]
        return [first, squared]

    def _check_parameters(self) -> None:
        check_number("C", self.C, positive=True)
        check_option("loss", self.loss, ["auto", "hinge", "squared_hinge"])
        check_option("decision", self.decision, ["auto", "distance", "score"])
        check_flag("fit_intercept", self.fit_intercept)
        check_number("tol", self.tol)
        check_integer("max_iter", self.max_iter)
        count_threads(self.n_jobs)
        given = self.class_weight
        if isinstance(given, Mapping):
            for label, factor in given.items():
                check_number(f"class_weight[{label!r}]", factor)
        elif not (given is None or (isinstance(given, str) and given == "balanced")):
            raise ParameterError(
                f"class_weight must be a dict, 'balanced' or None; got {given!r}."
            )

    def _class_weights(
        self, classes: np.ndarray, codes: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        if self.class_weight == "balanced":
            totals = np.bincount(codes, weights)
            share = totals.sum() / max(np.count_nonzero(totals), 1)
            return share / np.where(totals > 0, totals, 1.0)
        given, labels = self.class_weight or {}, classes.tolist()
        if not isinstance(labels[0], str):
            given = {label_from_json(key): factor for key, factor in given.items()}
        # As in scikit-learn, a key that is not in y is allowed if every class in y has
        # a key, since a cross-validation fold may lack a class. Otherwise the key is
        # probably misspelt.
        if set(given) - set(labels) and set(labels) - set(given):
            raise ValueError(
                f"class_weight names {list(set(given) - set(labels))}, which y does "
                f"not hold. The classes are {classes}."
            )
        return np.array([given.get(label, 1.0) for label in labels], float)

    def _warn(self, svms: dict[Any, BinarySVM]) -> None:
        unconverged = [label for label, svm in svms.items() if not svm.converged]
        if unconverged:
            warn(
                f"OvAMarginSVM did not converge for the classes {unconverged} in "
                f"{self.n_iter_:,} passes. Scale the features (for counts, with "
                "TfidfTransformer), lower C, or raise max_iter or tol.",
                ConvergenceWarning,
            )
        constant = [label for label, svm in svms.items() if svm.is_constant]
        if constant:
            remedy = "loss='squared_hinge'" if self.loss_ == "hinge" else "NearestMean"
            warn(
                f"The best w vanishes for the classes {constant}: no hyperplane helps "
                "to separate them from the rest, so their scores are constant. Add "
                f"features, or try {remedy}."
            )


class DecisionRuleSelector:
    """Choose between "distance" and "score", by approximate leave-one-out accuracy.

    An SVM fits its training rows so well that the training accuracy cannot show which
    rule is better. So each row's own contribution to its score, which is its multiplier
    times its squared norm, is subtracted (Jaakkola and Haussler, 1999). If the row were
    really left out, other support vectors would partly compensate, especially if they
    outnumber the features. The contribution is therefore multiplied by ``n_features /
    (n_features + n_support)``.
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
        # A row of weight 3 stands for three copies, of which only one is left out.
        self._self_kernel = squared_norms / np.maximum(weights, 1)
        self._n_svms = self._n_without_margin = 0
        self._highest = np.full((2, len(codes)), -np.inf)
        self._predictions = np.zeros((2, len(codes)), np.intp)

    def add(self, svm: BinarySVM, solution: Solution) -> None:
        """Update both rules' predictions with the next class's SVM."""
        scores = solution.scores + solution.intercept
        is_positive = self._codes == self._n_svms
        self._n_without_margin += bool(scores[is_positive].max() < _ON_MARGIN)
        if not svm.is_constant:
            support = np.flatnonzero(solution.multipliers > 0)
            share = self._n_features / (self._n_features + self._weights[support].sum())
            signs = np.where(is_positive[support], share, -share)
            terms = solution.multipliers[support] * self._self_kernel[support]
            scores[support] -= signs * terms
        for rule, values in enumerate([scores, scores * svm.margin]):
            higher = np.flatnonzero(values > self._highest[rule])
            self._highest[rule, higher] = values[higher]
            self._predictions[rule, higher] = self._n_svms
        self._n_svms += 1

    def best_rule(self) -> str:
        """Return "distance", unless "score" is better by more than a standard error.

        If no row of a class reaches its margin, as happens with few examples, then the
        norm of w is determined by C rather than by the data. If that holds for most
        classes, the preference is reversed: return "score", unless "distance" is better
        by more than a standard error.
        """
        by_score, by_distance = self._predictions == self._codes
        lost = self._weights[by_score & ~by_distance].sum()
        won = self._weights[by_distance & ~by_score].sum()
        error = np.sqrt(lost + won)
        if 2 * self._n_without_margin > self._n_svms:
            return "distance" if won - lost > error else "score"
        return "score" if lost - won > error else "distance"
