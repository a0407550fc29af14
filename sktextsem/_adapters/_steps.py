"""Locating the model in a fitted Pipeline or search, and identifying its family."""

from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin, is_classifier

from sktextsem._core.base import Estimator
from sktextsem._core.pipelines import (
    FeatureNames,
    apply_steps,
    check_feature_names,
    check_input,
    fitted_steps,
    propagate_feature_names,
)

Family = Literal[
    "topics",
    "components",
    "clusters",
    "nested clusters",
    "encoded clusters",
    "classes",
    "codes",
    "explainer",
    "themes",
]
_REDUCERS = ("topics", "components")


def get_family(model: BaseEstimator) -> Family | None:
    """Return a fitted estimator's family, or None if it finds no themes.

    This package's estimators declare it in the class attribute ``__theme_family__``.
    Those of other libraries are recognised by their fitted attributes.
    """
    if isinstance(model, Estimator):
        return getattr(model, "__theme_family__", None)
    # The components_ of DBSCAN and of Nystroem are rows of the training data.
    stores_samples = hasattr(model, "core_sample_indices_") or hasattr(
        model, "component_indices_"
    )
    has_components = hasattr(model, "components_") and not stores_samples
    # The first singular vector of counts is non-negative too, but is not a topic.
    is_svd = hasattr(model, "singular_values_")
    if has_components and not is_svd and model.components_.min() >= 0:
        return "topics"
    if is_classifier(model):
        return "classes"
    if hasattr(model, "fit_predict") or hasattr(model, "labels_"):
        return "clusters"
    return "components" if has_components else None


class Step(NamedTuple):
    """A fitted model, with the Pipeline steps before and after it."""

    model: BaseEstimator
    before: list[BaseEstimator]
    after: list[BaseEstimator]

    @property
    def first(self) -> BaseEstimator:
        """The first step of the Pipeline."""
        return [*self.before, self.model][0]

    @property
    def family(self) -> Family | None:
        """The model's family."""
        return get_family(self.model)

    @property
    def is_reducer(self) -> bool:
        """Whether the model reduces word counts to topics or components."""
        return self.family in _REDUCERS

    def model_input(self, X: Any) -> Any:
        """Transform X with the steps before the model."""
        return apply_steps(self.before, check_input(self.first, X))

    def word_step(self) -> "Step":
        """Return the step whose input columns are words.

        That is the first reducer before the model, or else the model itself.
        """
        steps = [*self.before, self.model, *self.after]
        for position, step in enumerate(self.before):
            if get_family(step) in _REDUCERS:
                return _step_at(steps, position)
        return self

    def steps_after_words(self) -> list[BaseEstimator]:
        """List the steps from `word_step` up to, but not including, the model."""
        return self.before[len(self.word_step().before) :]

    def find_vocabulary(self, feature_names: FeatureNames = None) -> np.ndarray | None:
        """Return the names of the input columns of `word_step`, or None if unknown.

        `feature_names` may name those columns, or the Pipeline's input columns.
        """
        model, steps, _ = self.word_step()
        n_columns = getattr(model, "n_features_in_", None)
        if feature_names is None:
            names = getattr(self.first, "feature_names_in_", None)
            return propagate_feature_names(names, steps)
        names = check_feature_names(feature_names)
        if n_columns in (None, len(names)):
            return names
        if steps and getattr(steps[0], "n_features_in_", None) == len(names):
            return propagate_feature_names(names, steps)
        raise ValueError(
            f"feature_names has {len(names):,} names, but {type(model).__name__} was "
            f"fitted on {n_columns:,} columns."
        )

    def require_vocabulary(self, feature_names: FeatureNames = None) -> np.ndarray:
        """Call `find_vocabulary`, and raise an error if it finds none."""
        names = self.find_vocabulary(feature_names)
        if names is None:
            raise ValueError(
                f"Found no vocabulary for this {type(self.model).__name__}. If it was "
                "fitted on counts, pass the whole Pipeline with its WordCounter, or "
                "feature_names=. If its features are not words, explain its labels "
                "with TCREExplainer."
            )
        return names


def find_model(estimator: BaseEstimator) -> Step:
    """Find the step whose word weights describe an estimator, Pipeline or search.

    This is the last step if it is a clusterer. Otherwise it is the first topic model or
    decomposition, or the last step if there is neither.
    """
    steps = fitted_steps(estimator)
    last = _step_at(steps, len(steps) - 1)
    is_clusterer = isinstance(last.model, ClusterMixin) or (
        last.family not in (*_REDUCERS, "classes", None)
    )
    return last if is_clusterer else last.word_step()


def find_labeller(estimator: BaseEstimator) -> Step:
    """Find the step that assigns documents to themes.

    This is the step that `find_model` returns, unless that is a decomposition and the
    Pipeline ends in a classifier. In that case it is the classifier.
    """
    step = find_model(estimator)
    steps = [*step.before, step.model, *step.after]
    if step.family == "components" and get_family(steps[-1]) == "classes":
        return _step_at(steps, len(steps) - 1)
    return step


def _step_at(steps: list[BaseEstimator], position: int) -> Step:
    return Step(steps[position], steps[:position], steps[position + 1 :])
