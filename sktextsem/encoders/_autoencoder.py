"""A learned code for dense features."""

from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, gen_batches
from sklearn.utils.validation import check_is_fitted

from sktextsem._core.base import Estimator
from sktextsem._core.limits import check_fits
from sktextsem._core.matrices import check_dense
from sktextsem._core.parameters import (
    ParameterError,
    Seed,
    check_integer,
    check_number,
    draw_seed,
)
from sktextsem._core.partitions import maps_partitions, partitionwise
from sktextsem._core.warnings import warn
from sktextsem.encoders._denoising import code_layer, forward, train
from sktextsem.encoders._threads import network_threads

_FLOATS = [np.float64, np.float32]
_BLOCK_ROWS = 1024


@maps_partitions
class DenoisingAutoencoder(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator
):
    """Learn a code from which rows can be restored after some values are hidden.

    The clustering study tried it between the encoder and k-means, and found that it
    seldom helps; :class:`~sklearn.decomposition.PCA` is much faster. Either can be
    the ``reducer`` of :class:`~sktextsem.DeepFeatureClusterer`. ``fit`` needs the
    ``torch`` extra, and ``transform`` does not.

    Parameters
    ----------
    hidden_layer_sizes : int or sequence of int, default=(1200, 1200)
        The layers between the input and its reconstruction. The code is the
        narrowest, or the last of several such. It is linear; the others are ReLU.
    noise : float, default=0.2
        The share of values that training replaces by their column's mean, below 1.
    learning_rate : float, default=1e-3
        Adam's step size.
    batch_size : int, default=256
        The most rows in one step.
    max_iter : int, default=200
        The most passes over the data.
    tol : float, default=1e-3
        Training ends when the loss has not fallen by this much in 3 passes and
        40 steps.
    n_jobs : int, default=None
        The number of threads. None is one for each core, or ``OMP_NUM_THREADS`` if
        that is lower.
    random_state : int, RandomState or None, default=None
        Fixes the initial weights, the order of the rows and the noise.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    coefs_, intercepts_ : list of ndarray
        Each layer's weights and bias, from the input to the reconstruction.
    mean_ : ndarray of shape (n_features_in_,)
        What is subtracted from a row before the first layer.
    scale_ : float
        What it is then divided by: one deviation for all columns.
    loss_curve_ : list of float
        Each pass's squared error, as a share of the data's variance.
    n_iter_ : int
        The number of passes.
    n_features_in_ : int
        The number of features seen by ``fit``.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had string column names.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sktextsem import DenoisingAutoencoder
    >>> model = DenoisingAutoencoder((16, 2, 16), learning_rate=0.02, random_state=0)
    >>> model.fit_transform(load_iris().data).shape
    (150, 2)
    """

    def __init__(
        self,
        hidden_layer_sizes: Any = (1200, 1200),
        *,
        noise: float = 0.2,
        learning_rate: float = 1e-3,
        batch_size: int = 256,
        max_iter: int = 200,
        tol: float = 1e-3,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.noise = noise
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.tol = tol
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> "DenoisingAutoencoder":
        """Train the network.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Dense features.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted autoencoder.
        """
        sizes = self._check_arguments()
        X = check_dense(self, X, reset=True, dtype=_FLOATS)
        widths = [X.shape[1], *sizes, X.shape[1]]
        n_weights = sum(a * b for a, b in pairwise(widths))
        check_fits(
            16 * (n_weights + min(len(X), self.batch_size) * sum(widths)),
            f"Training {n_weights:,} weights",
            "Lower hidden_layer_sizes, or reduce X first.",
        )
        rows, self.mean_, self.scale_ = _standardize(X)
        self.coefs_, self.intercepts_, self.loss_curve_, has_settled = train(
            rows,
            sizes,
            noise=self.noise,
            learning_rate=self.learning_rate,
            batch_size=self.batch_size,
            max_iter=self.max_iter,
            tol=self.tol,
            n_threads=network_threads(self.n_jobs),
            seed=draw_seed(self.random_state),
            verbose=self.verbose,
        )
        self.n_iter_ = len(self.loss_curve_)
        if not has_settled:
            warn(
                f"The loss had not settled after max_iter={self.max_iter} passes. "
                "Raise max_iter, tol or learning_rate.",
                ConvergenceWarning,
            )
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Give the code of each row, without noise.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Dense features.

        Returns
        -------
        ndarray of shape (n_samples, min(hidden_layer_sizes))
            The codes, as float32 if X is float32 and else as float64.
        """
        check_is_fitted(self, "coefs_")
        X = check_dense(self, X, reset=False, dtype=_FLOATS)
        coefs, intercepts = self.coefs_[: self._cut], self.intercepts_[: self._cut]
        codes = np.empty((len(X), self._n_features_out), X.dtype)
        for block in gen_batches(len(X), _BLOCK_ROWS):
            rows = ((X[block] - self.mean_) / self.scale_).astype(X.dtype)
            codes[block] = forward(rows, coefs, intercepts)
        return codes

    @partitionwise
    def inverse_transform(self, X: Any) -> np.ndarray:
        """Restore rows from their codes.

        Parameters
        ----------
        X : array-like of shape (n_samples, min(hidden_layer_sizes))
            Codes.

        Returns
        -------
        ndarray of shape (n_samples, n_features_in_)
            The reconstructions.
        """
        check_is_fitted(self, "coefs_")
        X = check_dense(None, X, reset=False, dtype=_FLOATS)
        if X.shape[1] != self._n_features_out:
            raise ValueError(
                f"X has {X.shape[1]} features, but a code has {self._n_features_out}."
            )
        rows = forward(X, self.coefs_[self._cut :], self.intercepts_[self._cut :])
        return (rows * self.scale_ + self.mean_).astype(X.dtype)

    def _check_arguments(self) -> list[int]:
        sizes = self.hidden_layer_sizes
        sizes = list(sizes) if np.iterable(sizes) else [sizes]
        if not sizes:
            raise ParameterError("hidden_layer_sizes must have at least one layer.")
        for size in sizes:
            check_integer("Each of hidden_layer_sizes", size)
        check_number("noise", self.noise)
        if self.noise >= 1:
            raise ParameterError(f"noise must be below 1; got {self.noise!r}.")
        check_number("learning_rate", self.learning_rate, positive=True)
        check_integer("batch_size", self.batch_size)
        check_integer("max_iter", self.max_iter)
        check_number("tol", self.tol)
        return [int(size) for size in sizes]

    @property
    def _cut(self) -> int:
        return code_layer([len(intercept) for intercept in self.intercepts_[:-1]])

    @property
    def _n_features_out(self) -> int:
        return len(self.intercepts_[self._cut - 1])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _standardize(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Centre the columns and scale them alike, which keeps the shape of the data."""
    mean = X.mean(axis=0, dtype=np.float64)
    rows = X - mean
    largest = max(rows.max(), -rows.min()) or 1.0
    rows /= largest  # squares would overflow or vanish at extreme scales
    deviation = np.sqrt(np.einsum("ij,ij", rows, rows) / rows.size) or 1.0
    rows /= deviation
    return rows.astype(np.float32), mean, float(largest * deviation)
