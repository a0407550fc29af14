"""DenoisingAutoencoder, which trains with torch and transforms with NumPy."""

import math
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, gen_batches
from sklearn.utils.validation import check_is_fitted

from sktextsem._core.base import Estimator
from sktextsem._core.extras import require
from sktextsem._core.limits import check_fits
from sktextsem._core.matrices import FLOATS, check_dense
from sktextsem._core.parameters import (
    ParameterError,
    Seed,
    check_integer,
    check_number,
    draw_seed,
)
from sktextsem._core.partitions import maps_partitions, partitionwise
from sktextsem._core.progress import progress
from sktextsem._core.warnings import warn
from sktextsem.encoders._threads import count_network_threads, torch_threads

_BLOCK_ROWS = 1024

# The loss is noisy, so training stops only when it has not improved for at least this
# many epochs and at least this many steps.
_PATIENCE_EPOCHS = 3
_PATIENCE_STEPS = 40
# Use one thread for each this many multiplications in a training step. With less work,
# a thread would mostly wait for the others.
_PRODUCTS_PER_THREAD = 2e7


@maps_partitions
class DenoisingAutoencoder(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator
):
    """Learn a code from which rows can be reconstructed after some values are masked.

    Guan et al. (doi:10.1109/TKDE.2020.3028943) tried it between the encoder and
    k-means, and found that it seldom helps; :class:`~sklearn.decomposition.PCA` is much
    faster. Either can be the ``reducer`` of :class:`~sktextsem.DeepFeatureClusterer`.
    ``fit`` needs the ``torch`` extra, and ``transform`` does not.

    Parameters
    ----------
    hidden_layer_sizes : int or sequence of int, default=(1200, 1200)
        The widths of the hidden layers. The code is the narrowest layer, or the last
        such layer in a tie. The code layer is linear, and the others use ReLU.
    noise : float, default=0.2
        The fraction of values that training replaces by their column's mean. It must
        be below 1.
    learning_rate : float, default=1e-3
        Adam's step size.
    batch_size : int, default=256
        The maximum number of rows in one step.
    max_iter : int, default=200
        The maximum number of passes over the data.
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
        The column means, which are subtracted before the first layer.
    scale_ : float
        The standard deviation of all centred values. The centred rows are divided by
        it before the first layer.
    loss_curve_ : list of float
        The mean squared error of each pass, as a fraction of the data's variance.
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
        sizes = self._check_parameters()
        X = check_dense(self, X, reset=True, dtype=FLOATS)
        widths = [X.shape[1], *sizes, X.shape[1]]
        n_weights = sum(a * b for a, b in pairwise(widths))
        check_fits(
            16 * (n_weights + min(len(X), self.batch_size) * sum(widths)),
            f"Training {n_weights:,} weights",
            "Lower hidden_layer_sizes, or reduce X first.",
        )
        rows, self.mean_, self.scale_ = _standardize(X)
        self.coefs_, self.intercepts_, self.loss_curve_, has_converged = _train(
            rows,
            sizes,
            noise=self.noise,
            learning_rate=self.learning_rate,
            batch_size=self.batch_size,
            max_iter=self.max_iter,
            tol=self.tol,
            n_threads=count_network_threads(self.n_jobs),
            seed=draw_seed(self.random_state),
            verbose=self.verbose,
        )
        self.n_iter_ = len(self.loss_curve_)
        if not has_converged:
            warn(
                f"The loss had not converged after max_iter={self.max_iter} passes. "
                "Raise max_iter, tol or learning_rate.",
                ConvergenceWarning,
            )
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Compute the code of each row, without noise.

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
        X = check_dense(self, X, reset=False, dtype=FLOATS)
        depth = self._n_encoder_layers
        coefs, intercepts = self.coefs_[:depth], self.intercepts_[:depth]
        codes = np.empty((len(X), self._n_features_out), X.dtype)
        for block in gen_batches(len(X), _BLOCK_ROWS):
            rows = ((X[block] - self.mean_) / self.scale_).astype(X.dtype)
            codes[block] = _forward(rows, coefs, intercepts)
        return codes

    @partitionwise
    def inverse_transform(self, X: Any) -> np.ndarray:
        """Reconstruct rows from their codes.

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
        X = check_dense(None, X, reset=False, dtype=FLOATS)
        if X.shape[1] != self._n_features_out:
            raise ValueError(
                f"X has {X.shape[1]} features, but a code has {self._n_features_out}."
            )
        depth = self._n_encoder_layers
        rows = _forward(X, self.coefs_[depth:], self.intercepts_[depth:])
        return (rows * self.scale_ + self.mean_).astype(X.dtype)

    def _check_parameters(self) -> list[int]:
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
    def _n_encoder_layers(self) -> int:
        return _count_encoder_layers(
            [len(intercept) for intercept in self.intercepts_[:-1]]
        )

    @property
    def _n_features_out(self) -> int:
        return len(self.intercepts_[self._n_encoder_layers - 1])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _standardize(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Centre the columns, and divide all by one scale, which preserves distances."""
    mean = X.mean(axis=0, dtype=np.float64)
    rows = X - mean
    largest = max(rows.max(), -rows.min()) or 1.0
    rows /= largest  # squares would overflow or vanish at extreme scales
    deviation = np.sqrt(np.einsum("ij,ij", rows, rows) / rows.size) or 1.0
    rows /= deviation
    return rows.astype(np.float32), mean, float(largest * deviation)


class _TrainingResult(NamedTuple):
    """Each layer's weights and bias, each epoch's loss, and whether it converged."""

    coefs: list[np.ndarray]
    intercepts: list[np.ndarray]
    losses: list[float]
    has_converged: bool


def _count_encoder_layers(sizes: list[int]) -> int:
    """Count the layers up to the code: the last of the narrowest hidden layers."""
    return len(sizes) - sizes[::-1].index(min(sizes))


def _forward(rows: Any, coefs: list[Any], intercepts: list[Any]) -> Any:
    """Apply the encoder or the decoder, in NumPy or torch. Its last layer is linear."""
    for depth, (coef, intercept) in enumerate(zip(coefs, intercepts)):
        rows = (rows.clip(min=0) if depth else rows) @ coef + intercept
    return rows


def _train(
    X: np.ndarray,
    sizes: list[int],
    *,
    noise: float,
    learning_rate: float,
    batch_size: int,
    max_iter: int,
    tol: float,
    n_threads: int,
    seed: int,
    verbose: bool,
) -> _TrainingResult:
    """Train with Adam to reconstruct standardised float32 rows from masked copies."""
    torch = require("torch", "torch", "DenoisingAutoencoder")
    rng = np.random.default_rng(seed)
    shapes = list(pairwise([X.shape[1], *sizes, X.shape[1]]))
    coefs = [
        rng.uniform(-1, 1, shape).astype(np.float32) * math.sqrt(3 / shape[0])
        for shape in shapes
    ]
    intercepts = [np.zeros(width, np.float32) for _, width in shapes]
    # The tensors share the arrays' memory, so training updates the arrays.
    weights, biases = (
        [torch.from_numpy(array).requires_grad_() for array in arrays]
        for arrays in (coefs, intercepts)
    )
    optimizer = torch.optim.Adam(weights + biases, lr=learning_rate, fused=True)
    depth = _count_encoder_layers(sizes)
    n_products = min(len(X), batch_size) * sum(coef.size for coef in coefs)
    n_threads = min(n_threads, math.ceil(n_products / _PRODUCTS_PER_THREAD))

    def step(clean: np.ndarray) -> float:
        masked = clean * (rng.random(clean.shape) >= noise) / np.float32(1 - noise)
        with torch_threads(torch, n_threads):
            code = _forward(torch.from_numpy(masked), weights[:depth], biases[:depth])
            restored = _forward(code, weights[depth:], biases[depth:])
            loss = (restored - torch.from_numpy(clean)).square().mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        return loss.item() * len(clean)

    n_batches = math.ceil(len(X) / batch_size)
    patience = max(_PATIENCE_EPOCHS, math.ceil(_PATIENCE_STEPS / n_batches))
    losses: list[float] = []
    # A new thread has its own OpenMP pool, so training also works after a fork.
    with (
        ThreadPoolExecutor(1) as executor,
        progress("Training", max_iter, verbose, "epoch") as bar,
    ):
        for _ in range(max_iter):
            batches = np.array_split(rng.permutation(len(X)), n_batches)
            total = sum(executor.submit(step, X[rows]).result() for rows in batches)
            if not math.isfinite(total):
                raise ValueError("Training diverged. Lower learning_rate.")
            losses.append(total / len(X))
            bar.set_postfix(loss=f"{losses[-1]:.4f}")
            bar.update()
            earlier = min(losses[:-patience], default=math.inf)
            if min(losses[-patience:]) >= earlier - tol:
                return _TrainingResult(coefs, intercepts, losses, has_converged=True)
    return _TrainingResult(coefs, intercepts, losses, has_converged=False)
