"""Classifiers for word features and for their principal components."""

from sktextsem.classification._nearest_mean import NearestMean
from sktextsem.classification._svm import OvAMarginSVM

__all__ = ["NearestMean", "OvAMarginSVM"]
