"""Finding the model and its vocabulary inside a fitted Pipeline or search."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from sktextsem._core.documents import check_documents
from sktextsem._core.partitions import is_partitioned
from sktextsem._core.parts import can_fit


class Found(NamedTuple):
    """A model, with the fitted steps before and after it."""

    model: Any
    before: list[Any]
    after: list[Any]

    @property
    def first(self) -> Any:
        """Give the step that X enters."""
        return [*self.before, self.model][0]

    def accept(self, X: Any) -> Any:
        """Make X fit to be read twice, and a checked list if a vectorizer reads it."""
        if is_partitioned(X):
            raise ValueError(
                "Tables and scores take data that is in memory. Pass X.compute(), or a "
                "sample of it."
            )
        X = list(X) if isinstance(X, Iterator) else X
        is_vectorizer = hasattr(self.first, "build_analyzer")
        return check_documents(X) if is_vectorizer and not self.takes_tokens(X) else X

    def takes_tokens(self, X: Any) -> bool:
        """Tell lists of words, for a vectorizer that was told not to split them."""
        hooks = (getattr(self.first, name, None) for name in ("analyzer", "tokenizer"))
        return (
            any(map(callable, hooks))
            and isinstance(X, Iterable)
            and isinstance(next(iter(X), None), list | tuple)
        )

    def carry(self, X: Any) -> Any:
        """Take X through the steps before the model."""
        X = self.accept(X)
        for step in self.before:
            X = step.transform(X)
        return X

    def word_reader(self) -> "Found":
        """Give the step whose input columns are words: a reducer, or else the model."""
        steps = [*self.before, self.model, *self.after]
        for position, step in enumerate(self.before):
            if hasattr(step, "components_"):
                return _split(steps, position)
        return self

    def find_vocabulary(self, feature_names: Any = None) -> np.ndarray | None:
        """Name the word reader's columns, or give None if nothing names them.

        `feature_names` may name those columns, or the ones that enter the first step.
        """
        reader, steps, _ = self.word_reader()
        width = getattr(reader, "n_features_in_", None)
        if feature_names is None:
            return _follow_names(getattr(self.first, "feature_names_in_", None), steps)
        names = check_feature_names(feature_names)
        if width in (None, len(names)):
            return names
        if steps and getattr(steps[0], "n_features_in_", None) == len(names):
            return _follow_names(names, steps)
        raise ValueError(
            f"feature_names has {len(names):,} names, but {type(reader).__name__} was "
            f"fitted on {width:,} columns."
        )

    def vocabulary(self, feature_names: Any = None) -> np.ndarray:
        """Name the word reader's columns, or say how the caller can."""
        names = self.find_vocabulary(feature_names)
        if names is None:
            raise ValueError(
                f"Found no vocabulary for this {type(self.model).__name__}. If it was "
                "fitted on counts, pass the whole Pipeline with its WordCounter, or "
                "feature_names=. If its features are not words, explain its labels "
                "with TCREExplainer."
            )
        return names


def find_model(estimator: Any) -> Found:
    """Find the step of a fitted estimator, Pipeline or search that tables describe.

    That is the last step if it clusters, else the first one with ``components_``,
    else the last.
    """
    steps = fitted_steps(estimator)
    if not is_clustering(steps[-1]):
        for position, step in enumerate(steps):
            if hasattr(step, "components_"):
                return _split(steps, position)
    return _split(steps, len(steps) - 1)


def carry_to_counts(estimator: Any, X: Any) -> Any:
    """Take X as far as the estimator's vectorizer, if it has one."""
    steps = fitted_steps(estimator)
    for position, step in enumerate(steps):
        if _makes_words(step):
            return step.transform(_split(steps, position).carry(X))
    if getattr(steps[-1], "vectorizer_", None) is not None:
        return carry_to_counts(steps[-1].vectorizer_, X)
    return X


def fitted_steps(estimator: Any) -> list[Any]:
    """List the steps, with searches, nested Pipelines and passthroughs resolved."""
    steps = _flatten(estimator)
    if not steps:
        raise ValueError("This Pipeline has no step but 'passthrough'.")
    check_is_fitted(steps[-1])
    return steps


def is_clustering(step: Any) -> bool:
    """Tell a step that labels documents without being told the labels."""
    return hasattr(step, "fit_predict") or hasattr(step, "labels_")


def check_feature_names(feature_names: Any) -> np.ndarray:
    """Give the names of columns, in their order, as an array of str."""
    try:
        return np.array(check_documents(feature_names), dtype=object)
    except ValueError:
        raise ValueError(
            "feature_names must be a list of strings, one for each column in order, as "
            f"get_feature_names_out() gives; got {feature_names!r:.60}."
        ) from None


def _split(steps: list[Any], position: int) -> Found:
    return Found(steps[position], steps[:position], steps[position + 1 :])


def _flatten(estimator: Any) -> list[Any]:
    if isinstance(estimator, Pipeline):
        steps = [step for _, step in estimator.steps]
        active = [step for step in steps if step not in (None, "passthrough")]
        return [inner for step in active for inner in _flatten(step)]
    if isinstance(estimator, FrozenEstimator):
        return _flatten(estimator.estimator)
    if isinstance(estimator, type) or not can_fit(estimator):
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


def _follow_names(names: np.ndarray | None, steps: list[Any]) -> np.ndarray | None:
    """Follow the names of columns through steps that make, select or rescale them."""
    for step in steps:
        if _makes_words(step):
            names = step.get_feature_names_out()
        elif names is not None and hasattr(step, "get_support"):
            names = names[step.get_support()]
        elif names is not None and hasattr(step, "get_feature_names_out"):
            given = getattr(step, "feature_names_in_", names)
            if not np.array_equal(step.get_feature_names_out(given), given):
                names = None  # new features, such as an encoder's
    return None if names is None else np.asarray(names, dtype=object)


def _makes_words(step: Any) -> bool:
    """Tell a vectorizer, or a union of transformers with one among them."""
    if hasattr(step, "vocabulary_"):
        return True
    parts = getattr(step, "transformers_", getattr(step, "transformer_list", ()))
    return any(
        _makes_words(inner)
        for _, part, *_ in parts
        if not isinstance(part, str)
        for inner in _flatten(part)
    )
