"""Labelling new rows for a model that was made by `ThemeModel.from_labels`.

A vote of neighbours suits themes that were found as clusters. Labels from elsewhere
need not be clusters, and a classifier predicts them better. It is fitted once. Edits
and later batches do not change it, so its classes are mapped to the present themes.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sktextsem._core.documents import Encode
from sktextsem.classification import (
    SingleLabelClassifier,
    embed_names,
    fit_single_label,
)
from sktextsem.cluster import Vectors

# The classifier's memory grows with the number of themes. Beyond this, neighbours vote.
_MAX_CLASSES = 500


@dataclass(frozen=True)
class GivenLabels:
    """A classifier of the given labels, and the class of each fitted row or -1."""

    classifier: SingleLabelClassifier
    row_classes: np.ndarray

    def correct_votes(
        self,
        voted: np.ndarray,
        vectors: Vectors,
        row_labels: np.ndarray,
        n_jobs: int | None,
    ) -> np.ndarray:
        """Replace the `voted` themes of new rows by the classifier's.

        A class stands for the theme that most of its rows now have in `row_labels`. A
        vote for any other theme stands, as the classifier does not know it. An outlier
        gets a theme only if the classifier is sure of it.
        """
        known = np.flatnonzero(self.row_classes >= 0)
        pairs = pd.DataFrame(
            {"class": self.row_classes[known], "theme": row_labels[known]}
        )
        commonest = (
            pairs.value_counts(sort=False).sort_index().groupby("class").idxmax()
        )
        themes = np.array([theme for _, theme in commonest])
        labels = voted.copy()
        if len(rows := np.flatnonzero(np.isin(voted, [*themes, -1]))):
            classes, is_sure = self.classifier.predict(vectors.take(rows), n_jobs)
            is_replaced = (themes[classes] >= 0) & (is_sure | (voted[rows] >= 0))
            labels[rows[is_replaced]] = themes[classes[is_replaced]]
        return labels


def learn_given_labels(
    vectors: Vectors,
    row_classes: np.ndarray,
    names: list[str],
    encode: Encode,
    n_jobs: int | None,
) -> GivenLabels | None:
    """Fit the classifier. Each class, numbered from 0, has a name and some rows."""
    if len(names) > _MAX_CLASSES:
        return None
    classifier = fit_single_label(
        vectors, row_classes, embed_names(names, encode), n_jobs
    )
    return GivenLabels(classifier, row_classes)
