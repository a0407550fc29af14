"""A small instance of every estimator, and data for it, for the tests of them all.

A new estimator needs a line in `CASES`; ``test_common.py`` fails until it has one.
"""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.decomposition import TruncatedSVD
from sklearn.pipeline import make_pipeline

import sktextsem
from tests.plugin import is_missing_download

# Tiny random networks in the official formats, written by tests/encoders/tiny.py.
NETWORKS = Path(__file__).parent / "stored" / "networks"

EMBED = ("onnxruntime", "tokenizers", "huggingface_hub")

ROW_METHODS = (
    "transform",
    "predict",
    "predict_proba",
    "decision_function",
    "score_samples",
    "outliers",
)

WORDS = np.array(
    [
        ["tea", "kettle", "cup", "hot"],
        ["bus", "ticket", "driver", "late"],
        ["ink", "pen", "paper", "letter"],
    ]
).ravel()

# Thirty-six rows on three themes. RandomState's streams never change.
_rng = np.random.RandomState(0)
LABELS = np.arange(36) % 3
COUNTS = _rng.poisson(0.15 + 2 * np.repeat(np.eye(3), 4, axis=1)[LABELS])
COUNTS[np.arange(36), 4 * LABELS] += 1
FEATURES = _rng.normal(4 * np.eye(3, 5)[LABELS], 0.7)
DOCUMENTS = [" ".join(_rng.permutation(np.repeat(WORDS, row))) for row in COUNTS]


@dataclass(frozen=True)
class Case:
    """An estimator's class name and arguments, and the kind of input it is given.

    `takes` is "documents", "counts" (never negative), "matrix" (any numbers, sparse
    or dense) or "features" (dense only). `needs` lists modules of extras.
    """

    class_name: str
    takes: str
    arguments: dict = field(default_factory=dict)
    variant: str = ""
    needs: tuple = ()

    @property
    def name(self):
        return "-".join(filter(None, [self.class_name, self.variant]))

    def instance(self):
        """Return a new, seeded instance, whether or not it can run here."""
        estimator = clone(getattr(sktextsem, self.class_name)(**self.arguments))
        if "random_state" in estimator.get_params():
            estimator.set_params(random_state=0)
        return estimator

    def build(self, **changes):
        """Return a new, seeded instance. Skip the test if it cannot run here."""
        require(self.needs)
        return self.instance().set_params(**changes)

    def data(self):
        """Return a new copy of X and y: a list of str, a CSR matrix or an array."""
        if self.needs == EMBED:  # a real network is slow
            return DOCUMENTS[:9], LABELS[:9].copy()
        if self.takes == "documents":
            X = list(DOCUMENTS)
        elif self.takes == "features":
            X = FEATURES.copy()
        else:
            X = sp.csr_matrix(COUNTS)
        return X, LABELS.copy()

    def fit(self, **changes):
        """Return a new instance, fitted on `data`."""
        return self.build(**changes).fit(*self.data())


def require(modules):
    """Skip the test without these modules, or without the model that EMBED runs."""
    for module in modules:
        pytest.importorskip(module)
    if modules == EMBED and (reason := _why_no_model()):
        pytest.skip(f"not available: {reason}")


@cache
def _why_no_model():
    try:
        sktextsem.PretrainedEncoder().fit(["tea"])
    except OSError as error:
        if not is_missing_download(error):
            raise
        return str(error)
    return ""


_LSA = make_pipeline(sktextsem.WordCounter(), TruncatedSVD(4))
_ELMO = {"options": NETWORKS / "options.json", "weights": NETWORKS / "weights.hdf5"}
_INFERSENT = {
    "weights": NETWORKS / "infersent.pkl",
    "word_vectors": NETWORKS / "glove.txt",
}
_STATIC = {"teacher": NETWORKS / "static"}
_LDA = {"n_components": 3, "max_iter": 40}
_AUTOENCODER = {"hidden_layer_sizes": (4,), "tol": 1}
_CODES = {"0": "hot tea", "1": ["bus ticket", "late driver"], "2": "pen and ink"}
_THEMES = sktextsem.DeepFeatureClusterer(3, encoder=_LSA, clusterer="kmeans")

CASES = [
    Case("TextCleaner", "documents"),
    Case("WordCounter", "documents", {"stemmer": "english"}),
    Case(
        "WordCounter", "documents", {"phrases": True, "ngram_range": (1, 2)}, "phrases"
    ),
    Case("RobustPCA", "matrix", {"n_components": 2}),
    Case("RobustPCA", "counts", {"n_components": 2, "row_norm": "sum"}, "sum"),
    Case("RobustPCA", "counts", {"n_components": 2, "weighting": "log"}, "log"),
    Case("NearestMean", "matrix"),
    Case("NearestMean", "matrix", {"metric": "cosine"}, "cosine"),
    Case("OvAMarginSVM", "matrix"),
    Case("OvAMarginSVM", "matrix", {"loss": "squared_hinge"}, "squared"),
    Case("CodebookClassifier", "documents", {"codes": _CODES, "encoder": _LSA}),
    Case("CollapsedGibbsLDA", "counts", _LDA),
    Case("CollapsedGibbsLDA", "counts", {**_LDA, "n_blocks": 2}, "blocks"),
    Case("GSDMM", "counts", {"max_clusters": 6, "max_iter": 8}),
    Case("PretrainedEncoder", "documents", needs=EMBED),
    Case("ElmoEncoder", "documents", _ELMO, needs=("torch", "h5py")),
    Case("InferSentEncoder", "documents", _INFERSENT, needs=("torch",)),
    Case("DistilledEncoder", "documents", _STATIC, needs=("tokenizers",)),
    Case("LayerNormalizer", "features"),
    Case("DenoisingAutoencoder", "features", _AUTOENCODER, needs=("torch",)),
    Case("MahalanobisKMeans", "features", {"n_clusters": 3, "n_init": 2}),
    Case("DeepFeatureClusterer", "features", {"n_clusters": 3}),
    Case(
        "DeepFeatureClusterer", "documents", {"n_clusters": 3, "encoder": _LSA}, "text"
    ),
    Case("GraphClustering", "features"),
    Case("ThemeModel", "documents", {"encoder": _LSA}),
    Case("ThemeModel", "documents", {"encoder": _LSA, "unit": "passage"}, "passages"),
    Case("ExemplarClustering", "features", {"n_clusters": 3}),
    Case("TCREExplainer", "counts"),
    Case("TCREExplainer", "documents", variant="text"),
    Case("TCREExplainer", "documents", {"clusterer": _THEMES}, "themes"),
]


def select(*takes, having=None, variants=True):
    """List the cases: all, or those of some kinds, or with an argument or method."""
    return [
        case
        for case in CASES
        if (not takes or case.takes in takes)
        and (variants or not case.variant)
        and (having is None or hasattr(case.instance(), having))
    ]


def each_case(*takes, **conditions):
    """Parametrize a test's `case` over what `select` gives."""
    return over(select(*takes, **conditions))


def over(cases):
    return pytest.mark.parametrize("case", cases, ids=[case.name for case in cases])


def answers(estimator, X):
    """Call each row-wise method of a fitted estimator. Give dense arrays, by name."""
    return {
        name: dense(getattr(estimator, name)(X))
        for name in ROW_METHODS
        if hasattr(estimator, name)
    }


def dense(X):
    return X.toarray() if sp.issparse(X) else np.asarray(X)


def take(X, rows):
    """Select rows of a list, an array or a CSR matrix."""
    return [X[row] for row in rows] if isinstance(X, list) else X[list(rows)]


def assert_same(actual, expected, tolerance=None):
    """Compare two results of `answers`: floats up to rounding, the rest exactly."""
    assert actual.keys() == expected.keys()
    for name, values in expected.items():
        if values.dtype.kind != "f":
            np.testing.assert_array_equal(actual[name], values, err_msg=name)
            continue
        single = np.float32 in (values.dtype, actual[name].dtype)
        rounding = (1e-4 if single else 1e-7) if tolerance is None else tolerance
        assert actual[name].shape == values.shape, name
        np.testing.assert_allclose(
            actual[name], values, rtol=rounding, atol=rounding, err_msg=name
        )
