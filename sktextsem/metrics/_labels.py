"""The check of one label for each document."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
import pandas as pd


def check_labels(
    name: str, labels: Any, n_documents: int | None = None
) -> tuple[np.ndarray, pd.Index]:
    """Give each label's code, by position, and the distinct labels in their order."""
    if isinstance(labels, str | Mapping | Set) or not isinstance(labels, Iterable):
        raise ValueError(
            f"{name} must hold one value for each document; got {labels!r:.40}."
        )
    shape = getattr(labels, "shape", (None,))
    if len(shape) > 1:
        if shape[1:] != (1,):
            raise ValueError(f"{name} must be one column; got shape {shape}.")
        labels = np.asarray(labels)[:, 0]
    if not isinstance(labels, np.ndarray | pd.Series | pd.Index | pd.Categorical):
        labels = list(labels)
    codes, distinct = pd.factorize(pd.Series(labels), sort=True)
    if n_documents is not None and len(codes) != n_documents:
        raise ValueError(
            f"{name} has {len(codes):,} values, but there are {n_documents:,} documents."
        )
    if not len(codes):
        raise ValueError(f"{name} is empty.")
    if codes.min() < 0:
        raise ValueError(
            f"{name} is missing at position {codes.argmin()}. Leave those documents "
            "out, or give them a value of their own, for example with .fillna()."
        )
    return codes, distinct
