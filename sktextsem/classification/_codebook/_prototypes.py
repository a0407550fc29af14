"""Scoring texts from the codes' names and the uncoded corpus.

A name is a poor stand-in for its texts, so each name is moved towards the texts that
it attracts, by expectation-maximisation (EM). Plain EM fails if the codes differ much
in size: the names of rare codes divide the texts of the common one among them. So the
more the sizes differ, the less the names move.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn.preprocessing import normalize

from sktextsem._core.sampling import evenly_spaced_rows
from sktextsem.classification._codebook._smoothing import (
    CorpusSample,
    Points,
    neighbor_matrix,
    trust_in_neighbors,
)

_N_ITERATIONS = 8
# Each row's memberships are pooled with those of this many neighbours. The row has the
# weight 1, and the neighbours together have the second number.
_N_NEIGHBORS, _NEIGHBORS_WEIGHT = 6, 3.0
# A difference in cosine of this size changes the odds of two codes by a factor of e.
_TEMPERATURE = 0.02
# The weight of the mean of a code's texts, where its name has the weight 1.
_TEXTS_WEIGHT = 5.0
# The larger this is, the less the names move when the codes differ in size.
_SHRINKAGE = 0.7
# The weight of the within-code covariance, where the identity has the weight 1.
_COVARIANCE_WEIGHT = 0.15
# A text's weight in a code's centroid falls by a factor of e for each step of this size
# in its cosine with the name.
_CENTROID_WIDTH = 0.05
# A centroid is scaled down if its cosine with its code's name is below this.
_CENTROID_COSINE = 0.25
# The upper limit of `Prototypes.background`. A higher value would mean that all the
# texts are on one subject, so that no pair of them is unrelated.
_MAX_BACKGROUND = 0.4


@dataclass(frozen=True)
class Prototypes:
    """A linear classifier of the codes, and the texts that are typical of each.

    Attributes
    ----------
    coef : the classifier. Its scores are on the scale of cosines.
    names : the embeddings of the names.
    centroids : for each code, the mean of the texts that are nearest to its name.
    background : the cosine of texts on different subjects. It is near 0 for news, and
        higher in a narrow field such as banking.
    """

    coef: np.ndarray
    names: np.ndarray
    centroids: np.ndarray
    background: float

    def score(self, points: Points) -> np.ndarray:
        """Score each row for each code. A row's scores have a mean of 0."""
        scores = points.raw @ self.coef.T.astype(float)
        return scores - scores.mean(axis=1, keepdims=True)

    def cosines(self, points: Points) -> np.ndarray:
        """Compare raw embeddings with the names, and smoothed with the centroids."""
        return self.rescale(points.cosines(self.names, self.centroids))

    def rescale(self, cosines: np.ndarray) -> np.ndarray:
        """Rescale cosines so that the `background` is 0."""
        return (cosines - self.background) / (1 - self.background)


def fit_prototypes(names: np.ndarray, sample: CorpusSample) -> Prototypes:
    """Adapt the embeddings of the codes' names to a corpus."""
    X, names = sample.center(sample.embeddings), sample.center(names)
    nearest = sample.neighbors[:, :_N_NEIGHBORS]
    weight = _NEIGHBORS_WEIGHT * trust_in_neighbors(len(X)) / nearest.shape[1]
    links = neighbor_matrix(nearest, weight, len(X))
    gram, coef = X.T @ X, names
    for iteration in range(_N_ITERATIONS):
        memberships = softmax(X @ coef.T / _TEMPERATURE, axis=1)
        n_prior_texts = _count_prior_texts(memberships.sum(axis=0))
        # Pool each row with its neighbours, and sharpen, so that a cluster stays whole.
        memberships = normalize((memberships + links @ memberships) ** 2, "l1")
        sums, sizes = memberships.T @ X, memberships.sum(axis=0)[:, None]
        coef = normalize(names + _TEXTS_WEIGHT * sums / (sizes + n_prior_texts))
        # Until the memberships settle, the covariance includes that between codes.
        if iteration >= _N_ITERATIONS - 3:
            scatter = gram - sums.T @ (sums / np.maximum(sizes, 1e-6))
            coef = _discriminant_directions(coef, scatter, len(X))
    smoothed = normalize(sample.averages)
    few = smoothed[evenly_spaced_rows(len(smoothed), 500)]
    background = float(np.quantile(few @ few.T, 0.25).clip(0, _MAX_BACKGROUND))
    return Prototypes(coef, names, _find_centroids(names, smoothed), background)


def _count_prior_texts(sizes: np.ndarray) -> float:
    """Return how many texts a code needs for its name to move half of the way.

    That is the size-weighted mean size of the codes, times a factor that grows with the
    squared coefficient of variation of the sizes, less what Poisson noise explains.
    Beyond a variation of 1 it grows steeply: a few codes then have most of the texts,
    and moving their names would let one take all the texts of another.
    """
    variation = float(max(sizes.var() - sizes.mean(), 0) / sizes.mean() ** 2)
    factor = _SHRINKAGE * max(variation, variation**4)
    return 1 + factor * float(sizes @ sizes / sizes.sum())


def _discriminant_directions(
    means: np.ndarray, scatter: np.ndarray, n_rows: int
) -> np.ndarray:
    """Discount the directions in which a code's texts vary, as in regularised LDA."""
    n_features = len(scatter)
    weight = _COVARIANCE_WEIGHT * n_rows / (n_rows + n_features)
    covariance = scatter * (weight * n_features / max(np.trace(scatter), 1e-3))
    directions = np.linalg.solve(np.eye(n_features) + covariance, means.T).T
    lengths = np.sqrt((directions * means).sum(axis=1, keepdims=True).clip(1e-12))
    return (directions / lengths).astype(np.float32)


def _find_centroids(names: np.ndarray, smoothed: np.ndarray) -> np.ndarray:
    """Average the texts that are nearest to each name.

    A code that never occurs has nearest texts too. So a centroid that is far from its
    name is shortened, which lowers its cosine with every text.
    """
    centroids = normalize(
        softmax(smoothed @ names.T / _CENTROID_WIDTH, axis=0).T @ smoothed
    )
    return centroids * (
        (centroids * names).sum(axis=1, keepdims=True) / _CENTROID_COSINE
    ).clip(0, 1)
