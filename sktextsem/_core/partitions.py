"""Input that Dask holds in partitions. Dask itself is imported only for such input."""

import copy
import inspect
import warnings
from collections.abc import Callable
from functools import wraps
from pkgutil import resolve_name
from typing import Any, TypeVar, cast

import numpy as np
import scipy.sparse as sp

Method = TypeVar("Method", bound=Callable[..., Any])

_FAN_IN = 8


def is_partitioned(X: Any) -> bool:
    """Tell a Dask collection."""
    return hasattr(type(X), "__dask_graph__")


def check_local(X: Any, user: str) -> None:
    """Refuse a Dask collection, which NumPy would gather without a word."""
    if is_partitioned(X):
        raise ValueError(
            f"{user} cannot take a Dask {type(X).__name__} here. Gather it with "
            ".compute(), or fit on a sample: a fitted estimator's transform and "
            "predict do map over partitions."
        )


def partitions_of(X: Any) -> list[Any]:
    """List X's row blocks, delayed: lists, pandas objects, arrays or sparse."""
    if not hasattr(X, "to_delayed"):
        raise ValueError(
            f"Expected a Dask bag, Series or array, got {type(X).__name__}. Build one "
            "with from_delayed."
        )
    if not hasattr(X, "numblocks"):
        return list(X.to_delayed())
    if X.ndim == 2 and X.numblocks[1] > 1:
        X = X.rechunk({1: -1})
    return list(X.to_delayed().ravel())


def reduce_partitions(
    X: Any, summarize: Callable[..., Any], combine: Callable[..., Any], *arguments: Any
) -> Any:
    """Compute ``combine(summarize(block, *arguments), ...)`` as a tree, on workers."""
    from dask import delayed

    parts = [delayed(summarize)(block, *arguments) for block in partitions_of(X)]
    while len(parts) > 1:
        groups = (parts[i : i + _FAN_IN] for i in range(0, len(parts), _FAN_IN))
        parts = [delayed(combine)(*group) for group in groups]
    return parts[0].compute()


def partitionwise(method: Method) -> Method:
    """Let a row-wise method of a fitted estimator map over partitions, lazily."""

    @wraps(method)
    def dispatch(estimator: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
        if not is_partitioned(X):
            return method(estimator, X, *args, **kwargs)
        # The answer for one made-up row gives the result's type and width, and
        # raises here what would otherwise be raised on the workers.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            empty = method(estimator, _made_up_row(X), *args, **kwargs)[:0]
        # By name, as a function that cannot be imported is sent with all its kernels.
        name = f"{method.__module__}:{method.__qualname__}"
        # A copy, so that a later fit does not change a result that is still lazy.
        return _map(X, (name, copy.copy(estimator), args, kwargs, empty), empty)

    return cast(Method, dispatch)


def _made_up_row(X: Any) -> Any:
    if getattr(X, "ndim", 1) == 1:
        return ["text"]
    if hasattr(X, "columns"):
        import pandas as pd

        cells = {name: ["text" if _is_text(t) else 1.0] for name, t in X.dtypes.items()}
        return pd.DataFrame(cells)
    return ["text"] if _is_text(X.dtype) else np.ones((1, X.shape[1]))


def _is_text(dtype: Any) -> bool:
    return dtype.kind in "OUST"


def _map(X: Any, call: tuple[Any, ...], empty: Any) -> Any:
    import dask.array as da
    from dask import delayed

    shared = delayed(_Call(call), traverse=False)
    blocks = [delayed(_Call.on)(shared, block) for block in partitions_of(X)]
    if hasattr(empty, "columns"):
        import dask.dataframe as dd

        return dd.from_delayed(blocks, meta=empty, verify_meta=False)
    lengths = X.chunks[0] if hasattr(X, "chunks") else [np.nan] * len(blocks)
    return da.concatenate(
        [
            da.from_delayed(block, (length, *empty.shape[1:]), meta=empty)
            for block, length in zip(blocks, lengths)
        ]
    )


class _Call:
    """A method, its estimator and its arguments, as one value that Dask sends once."""

    def __init__(self, parts: tuple[Any, ...]) -> None:
        self.parts = parts

    def on(self, block: Any) -> Any:
        name, estimator, args, kwargs, empty = self.parts
        if (block.shape[0] if sp.issparse(block) else len(block)) == 0:
            return empty
        return inspect.unwrap(resolve_name(name))(estimator, block, *args, **kwargs)
