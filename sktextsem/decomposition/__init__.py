"""Robust PCA: a matrix X as a low-rank part L, sparse outliers S, and noise.

`_robust_pca` has the estimator. `_solver` alternates two steps: `_subspace` updates L
by subspace iteration, and `_thresholding` updates S. `_penalties` sets the two
penalties for each step. `_low_rank` applies the fitted L to new rows.
"""

from sktextsem.decomposition._robust_pca import RobustPCA

__all__ = ["RobustPCA"]
