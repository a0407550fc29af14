"""Low-rank structure of a matrix, apart from its outliers."""

from sktextsem.decomposition._robust_pca import RobustPCA

__all__ = ["RobustPCA"]
