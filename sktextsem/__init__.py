"""scikit-learn estimators that classify, model, cluster and explain text.

Estimators are imported from here; functions and displays from their subpackage.
Each subpackage loads on first use.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

if TYPE_CHECKING:
    from sktextsem.classification import CodebookClassifier, NearestMean, OvAMarginSVM
    from sktextsem.cluster import (
        DeepFeatureClusterer,
        ExemplarClustering,
        GraphClustering,
        MahalanobisKMeans,
    )
    from sktextsem.decomposition import RobustPCA
    from sktextsem.encoders import (
        DenoisingAutoencoder,
        DistilledEncoder,
        ElmoEncoder,
        InferSentEncoder,
        LayerNormalizer,
        PretrainedEncoder,
    )
    from sktextsem.inspection import TCREExplainer
    from sktextsem.text import TextCleaner, WordCounter
    from sktextsem.themes import ThemeModel
    from sktextsem.topics import GSDMM, CollapsedGibbsLDA

__all__ = [
    "GSDMM",
    "CodebookClassifier",
    "CollapsedGibbsLDA",
    "DeepFeatureClusterer",
    "DenoisingAutoencoder",
    "DistilledEncoder",
    "ElmoEncoder",
    "ExemplarClustering",
    "GraphClustering",
    "InferSentEncoder",
    "LayerNormalizer",
    "MahalanobisKMeans",
    "NearestMean",
    "OvAMarginSVM",
    "PretrainedEncoder",
    "RobustPCA",
    "TCREExplainer",
    "TextCleaner",
    "ThemeModel",
    "WordCounter",
]

_SUBPACKAGES = {
    "classification": ("CodebookClassifier", "NearestMean", "OvAMarginSVM"),
    "cluster": (
        "DeepFeatureClusterer",
        "ExemplarClustering",
        "GraphClustering",
        "MahalanobisKMeans",
    ),
    "datasets": (),
    "decomposition": ("RobustPCA",),
    "encoders": (
        "DenoisingAutoencoder",
        "DistilledEncoder",
        "ElmoEncoder",
        "InferSentEncoder",
        "LayerNormalizer",
        "PretrainedEncoder",
    ),
    "inspection": ("TCREExplainer",),
    "metrics": (),
    "plotting": (),
    "text": ("TextCleaner", "WordCounter"),
    "themes": ("ThemeModel",),
    "topics": ("CollapsedGibbsLDA", "GSDMM"),
}

# Raised, with a migration, whenever a release changes an estimator's state.
_PICKLE_FORMAT = 3


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return _import_module(f"{__name__}.{name}")
    for subpackage, estimators in _SUBPACKAGES.items():
        if name in estimators:
            return getattr(_import_module(f"{__name__}.{subpackage}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_SUBPACKAGES, "__version__"])


def _unpickle(name: str, pickle_format: int) -> Any:
    """Make the empty estimator that a pickle fills. Stored pickles call this."""
    _check_format(name, pickle_format)
    return object.__new__(__getattr__(name))


def _check_format(name: str, pickle_format: int) -> None:
    if pickle_format > _PICKLE_FORMAT:
        raise ValueError(
            f"This {name} was stored by a later sktextsem than {__version__}. "
            "Upgrade sktextsem to load it."
        )
