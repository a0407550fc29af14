"""Classifiers for word features and for their principal components.

`OvAMarginSVM` is defined in `_svm`, and `_training` trains its binary SVMs, one per
class. `_problem` defines the optimisation problem of one binary SVM. There are two
solvers: `_coordinate_descent`, which `_warm_start` initialises, and `_interior_point`.
"""

from sktextsem.classification._nearest_mean import NearestMean
from sktextsem.classification._svm import OvAMarginSVM

__all__ = ["NearestMean", "OvAMarginSVM"]
