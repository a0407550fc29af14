"""Training of a denoising autoencoder, with torch."""

import math
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from sktextsem._core.extras import require
from sktextsem._core.progress import progress
from sktextsem.encoders._threads import torch_threads

# The loss is noisy, so it has to stall for both this many epochs and this many steps.
_PATIENCE_EPOCHS = 3
_PATIENCE_STEPS = 40
# With less of a step to do, a thread would spend its time waiting for the others.
_PRODUCTS_PER_THREAD = 2e7


class Trained(NamedTuple):
    """Each layer's weights and bias, each epoch's loss, and whether that settled."""

    coefs: list[np.ndarray]
    intercepts: list[np.ndarray]
    losses: list[float]
    has_settled: bool


def code_layer(sizes: list[int]) -> int:
    """Count the layers up to the code: the last of the narrowest hidden layers."""
    return len(sizes) - sizes[::-1].index(min(sizes))


def forward(rows: Any, coefs: list[Any], intercepts: list[Any]) -> Any:
    """Apply one half of the network, in NumPy or torch. Its last layer is linear."""
    for depth, (coef, intercept) in enumerate(zip(coefs, intercepts)):
        rows = (rows.clip(min=0) if depth else rows) @ coef + intercept
    return rows


def train(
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
) -> Trained:
    """Learn by Adam to restore standardised float32 rows from masked copies."""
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
    cut = code_layer(sizes)
    n_products = min(len(X), batch_size) * sum(coef.size for coef in coefs)
    n_threads = min(n_threads, math.ceil(n_products / _PRODUCTS_PER_THREAD))

    def step(clean: np.ndarray) -> float:
        masked = clean * (rng.random(clean.shape) >= noise) / np.float32(1 - noise)
        with torch_threads(torch, n_threads):
            code = forward(torch.from_numpy(masked), weights[:cut], biases[:cut])
            restored = forward(code, weights[cut:], biases[cut:])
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
        ThreadPoolExecutor(1) as trainer,
        progress("Training", max_iter, verbose, "epoch") as bar,
    ):
        for _ in range(max_iter):
            batches = np.array_split(rng.permutation(len(X)), n_batches)
            total = sum(trainer.submit(step, X[rows]).result() for rows in batches)
            if not math.isfinite(total):
                raise ValueError("Training diverged. Lower learning_rate.")
            losses.append(total / len(X))
            bar.set_postfix(loss=f"{losses[-1]:.4f}")
            bar.update()
            earlier = min(losses[:-patience], default=math.inf)
            if min(losses[-patience:]) >= earlier - tol:
                return Trained(coefs, intercepts, losses, has_settled=True)
    return Trained(coefs, intercepts, losses, has_settled=False)
