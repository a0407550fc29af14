"""Fitting a few weights, which keep their prior values while there is little data."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

#: Maps linear scores to a negative log-likelihood, and to its gradient by the scores.
Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]


class WeightPrior(NamedTuple):
    """Independent normal distributions of the weights."""

    mean: np.ndarray
    sd: np.ndarray


def fit_weights(features: np.ndarray, loss: Loss, prior: WeightPrior) -> np.ndarray:
    """Find the posterior mode of the weights of the last axis of `features`."""
    if not features.size:
        return prior.mean.copy()
    flat = features.reshape(-1, len(prior.mean))

    def objective(standardized: np.ndarray) -> tuple[float, np.ndarray]:
        scores = flat @ (prior.mean + prior.sd * standardized)
        value, gradient = loss(scores.reshape(features.shape[:-1]))
        gradient = prior.sd * (gradient.ravel() @ flat) + standardized
        return value + standardized @ standardized / 2, gradient

    result = minimize(objective, np.zeros(len(prior.mean)), jac=True, method="L-BFGS-B")
    return prior.mean + prior.sd * result.x
