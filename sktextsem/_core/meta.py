"""Helpers for estimators that take other estimators as arguments."""

from typing import Any

from sklearn.base import BaseEstimator, clone

from sktextsem._core.parameters import ParameterError, Seed, draw_seed


def is_estimator(value: Any) -> bool:
    """Check for a callable ``fit``, as a DataFrame may have a column named "fit"."""
    return callable(getattr(value, "fit", None))


def check_subestimator(
    name: str, estimator: Any, methods: tuple[str, ...], wanted: str
) -> None:
    """Require an estimator instance that has ``fit`` and one of `methods`."""
    is_instance = is_estimator(estimator) and not isinstance(estimator, type)
    if not (is_instance and any(hasattr(estimator, method) for method in methods)):
        raise ParameterError(f"{name} must be {wanted}; got {estimator!r}.")


def clone_with_seed(estimator: BaseEstimator, random_state: Seed) -> BaseEstimator:
    """Clone an estimator, and seed each of its ``random_state`` that is None."""
    estimator = clone(estimator)
    if random_state is not None:
        unseeded = [
            name
            for name, value in estimator.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        is_number = hasattr(random_state, "__index__")
        seed = random_state if is_number else draw_seed(random_state)
        estimator.set_params(**dict.fromkeys(unseeded, seed))
    return estimator


def fit_labels(clusterer: BaseEstimator, X: Any) -> Any:
    """Fit a clusterer, a mixture or a topic model, and return the labels of X."""
    if hasattr(clusterer, "fit_predict"):
        return clusterer.fit_predict(X)
    return clusterer.fit(X).predict(X)


def fit_transformed(transformer: BaseEstimator, X: Any) -> Any:
    """Fit and transform X, even if the step is frozen and lacks ``fit_transform``."""
    if hasattr(transformer, "fit_transform"):
        return transformer.fit_transform(X)
    return transformer.fit(X, None).transform(X)
