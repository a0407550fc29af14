"""Listing the steps of a fitted Pipeline or search, and passing data through them."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from sktextsem._core.columns import check_column
from sktextsem._core.documents import check_documents, is_documents
from sktextsem._core.meta import is_estimator
from sktextsem._core.partitions import is_partitioned

#: The type of a user's `feature_names` argument.
FeatureNames: TypeAlias = Iterable[str] | None


def check_input(first: BaseEstimator, X: Any) -> Any:
    """Validate a Pipeline's input, and return it in a form that can be read twice.

    If the `first` step is a vectorizer, the result is a list of strings.
    """
    if is_partitioned(X):
        raise ValueError(
            "Tables and scores take data that is in memory. Pass X.compute(), or a "
            "sample of it."
        )
    X = list(X) if isinstance(X, Iterator) else X
    is_vectorizer = hasattr(first, "build_analyzer")
    return check_documents(X) if is_vectorizer and not _takes_tokens(first, X) else X


def extract_documents(first: BaseEstimator, X: Any) -> list[str] | None:
    """Return the texts in X that a Pipeline's `first` step reads, or None if none."""
    if _takes_tokens(first, X):
        return [" ".join(map(str, tokens)) for tokens in X]
    if len(getattr(X, "columns", ())) < 2:
        return check_documents(X) if is_documents(X) else None
    # A ColumnTransformer selects a text column by a single name, and numbers by a list.
    parts = getattr(first, "transformers_", ())
    columns = [X[c] for _, step, c in parts if isinstance(c, str) and step != "drop"]
    texts = [check_documents(column) for column in columns if is_documents(column)]
    return list(map(" ".join, zip(*texts))) or None


def apply_steps(steps: list[BaseEstimator], X: Any) -> Any:
    """Transform X with each fitted step in turn."""
    for step in steps:
        X = step.transform(X)
    return X


def transform_to_counts(estimator: BaseEstimator, X: Any) -> Any:
    """Transform X up to and including the estimator's vectorizer, if it has one."""
    steps = fitted_steps(estimator)
    for position, step in enumerate(steps):
        if _is_vectorizer(step):
            return apply_steps(steps[: position + 1], check_input(steps[0], X))
    if getattr(steps[-1], "vectorizer_", None) is not None:
        return transform_to_counts(steps[-1].vectorizer_, X)
    return X


def fitted_steps(estimator: BaseEstimator) -> list[BaseEstimator]:
    """List the fitted steps, unwrapping searches and nested Pipelines.

    Steps that are None or "passthrough" are omitted.
    """
    steps = _flatten(estimator)
    if not steps:
        raise ValueError("This Pipeline has no step but 'passthrough'.")
    check_is_fitted(steps[-1])
    return steps


def check_feature_names(feature_names: Any) -> np.ndarray:
    """Validate a user's column names, and return them as an array of str."""
    try:
        names = check_column("feature_names", feature_names)
    except ValueError:
        names = None
    if names is None or not all(isinstance(name, str) for name in names):
        raise ValueError(
            "feature_names must be a list of strings, one for each column in order, as "
            f"get_feature_names_out() returns; got {feature_names!r:.60}."
        )
    return names.to_numpy(object)


def propagate_feature_names(
    names: np.ndarray | None, steps: list[BaseEstimator]
) -> np.ndarray | None:
    """Return the column names after `steps`, or None if they are no longer words."""
    for step in steps:
        if _is_vectorizer(step):
            names = step.get_feature_names_out()
        elif names is not None and hasattr(step, "get_support"):
            names = names[step.get_support()]
        elif names is not None and not keeps_columns(step, names):
            names = None  # the step creates new features, as an encoder does
    return None if names is None else np.asarray(names, dtype=object)


def keeps_columns(step: BaseEstimator, names: np.ndarray | None = None) -> bool:
    """Check whether a step's output columns have the names of its input columns."""
    if not hasattr(step, "get_feature_names_out"):
        return True
    if names is None:
        names = np.arange(getattr(step, "n_features_in_", 0)).astype(str).astype(object)
    given = getattr(step, "feature_names_in_", names)
    return np.array_equal(step.get_feature_names_out(given), given)


def _flatten(estimator: BaseEstimator) -> list[BaseEstimator]:
    if isinstance(estimator, Pipeline):
        steps = [step for _, step in estimator.steps]
        active = [step for step in steps if step not in (None, "passthrough")]
        return [inner for step in active for inner in _flatten(step)]
    if isinstance(estimator, FrozenEstimator):
        return _flatten(estimator.estimator)
    if isinstance(estimator, type) or not is_estimator(estimator):
        raise TypeError(
            "Expected a fitted estimator, Pipeline or search; got "
            f"{type(estimator).__name__}."
        )
    if hasattr(estimator, "best_estimator_"):
        return _flatten(estimator.best_estimator_)
    if hasattr(estimator, "cv_results_"):
        raise NotFittedError(
            f"This {type(estimator).__name__} kept no model. Fit it with refit=True, "
            "or with the name of one of its scorers as refit."
        )
    return [estimator]


def _takes_tokens(first: BaseEstimator, X: Any) -> bool:
    """Check whether X holds lists of tokens, for a custom analyzer or tokenizer."""
    hooks = (getattr(first, name, None) for name in ("analyzer", "tokenizer"))
    return (
        any(map(callable, hooks))
        and isinstance(X, Iterable)
        and isinstance(next(iter(X), None), list | tuple)
    )


def _is_vectorizer(step: BaseEstimator) -> bool:
    """Check whether a step is a vectorizer, or a union of steps that includes one."""
    if hasattr(step, "vocabulary_"):
        return True
    parts = getattr(step, "transformers_", getattr(step, "transformer_list", ()))
    return any(
        _is_vectorizer(inner)
        for _, part, *_ in parts
        if not isinstance(part, str)
        for inner in _flatten(part)
    )
