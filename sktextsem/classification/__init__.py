"""Classifiers of texts, of word features and of their principal components.

`CodebookClassifier` has the subpackage `_codebook`, which lists its stages.

`OvAMarginSVM` is defined in `_svm`, and `_training` trains its binary SVMs, one per
class. `_problem` defines the optimisation problem of one binary SVM. There are two
solvers: `_coordinate_descent`, which `_warm_start` initialises, and `_interior_point`.
"""

from sktextsem.classification._codebook._classifier import CodebookClassifier
from sktextsem.classification._codebook._encoding import embed_names
from sktextsem.classification._codebook._model import attribute_codes
from sktextsem.classification._codebook._single_label import (
    SingleLabelClassifier,
    fit_single_label,
)
from sktextsem.classification._nearest_mean import NearestMean
from sktextsem.classification._svm import OvAMarginSVM

__all__ = ["CodebookClassifier", "NearestMean", "OvAMarginSVM"]
