"""Support for Dask collections. Dask is imported only when one is passed."""

import copy
from collections.abc import Callable, Iterable, Sized
from functools import wraps
from pkgutil import resolve_name
from typing import Any, TypeVar, cast

import numpy as np
import scipy.sparse as sp
from sklearn import config_context, get_config

from sktextsem._core.base import Method, atomic
from sktextsem._core.warnings import capture_warnings

Transformer = TypeVar("Transformer", bound=type)

_FAN_IN = 8


def is_partitioned(X: Any) -> bool:
    """Check whether X is a Dask collection."""
    return hasattr(type(X), "__dask_graph__")


def check_local(X: Any, user: str) -> None:
    """Refuse a Dask collection, which NumPy would silently load into memory."""
    if is_partitioned(X):
        raise ValueError(
            f"{user} cannot take a Dask {type(X).__name__} here. Gather it with "
            ".compute(), or fit on a sample: a fitted estimator's transform and "
            "predict methods do accept Dask input."
        )


def list_partitions(X: Any) -> list[Any]:
    """List X's partitions as delayed lists, pandas objects or matrices."""
    if not hasattr(type(X), "to_delayed"):
        raise ValueError(
            f"Expected a Dask bag, Series or array, got {type(X).__name__}. Build one "
            "with from_delayed."
        )
    if hasattr(X, "numblocks"):
        whole_rows = X.rechunk({1: -1}) if X.ndim == 2 and X.numblocks[1] > 1 else X
        return list(whole_rows.to_delayed().ravel())
    if not hasattr(X, "ndim"):  # a bag, whose partitions may be generators
        X = X.map_partitions(_sized)
    return list(X.to_delayed())


def count_rows(block: Any) -> int:
    """Count the documents in a list, or the rows of a matrix."""
    return block.shape[0] if sp.issparse(block) else len(block)


def map_blocks(
    blocks: Iterable[Any], function: Callable[..., Any], *arguments: Any
) -> list[Any]:
    """Return ``function(block, *arguments)`` for each delayed block, delayed."""
    from dask import delayed

    shared = delayed(_Call(function, arguments), traverse=False)
    return [delayed(_Call.on)(shared, block) for block in blocks]


def compute_blocks(blocks: Iterable[Any]) -> list[Any]:
    """Compute delayed blocks together, and gather the results."""
    import dask

    return list(dask.compute(*blocks))


def persist_blocks(blocks: Iterable[Any]) -> list[Any]:
    """Compute delayed blocks together, and keep them where they were computed."""
    import dask

    return list(dask.persist(*blocks))


def reduce_blocks(blocks: list[Any], combine: Callable[..., Any]) -> Any:
    """Compute ``combine(*blocks)`` as a tree reduction, and fetch only the result.

    The order of the reduction depends only on the blocks, not on the workers.
    """
    from dask import delayed

    while len(blocks) > 1:
        groups = (blocks[i : i + _FAN_IN] for i in range(0, len(blocks), _FAN_IN))
        blocks = [delayed(combine)(*group) for group in groups]
    return blocks[0].compute()


def reduce_partitions(
    X: Any, summarize: Callable[..., Any], combine: Callable[..., Any], *arguments: Any
) -> Any:
    """Compute ``combine(summarize(block, *arguments), ...)`` on the workers."""
    return reduce_blocks(map_blocks(list_partitions(X), summarize, *arguments), combine)


def join_blocks(blocks: list[Any], lengths: Iterable[float], empty: Any) -> Any:
    """Join delayed blocks into a Dask array with the type and width of `empty`."""
    import dask.array as da

    return da.concatenate(
        [
            da.from_delayed(block, (length, *empty.shape[1:]), meta=empty)
            for block, length in zip(blocks, lengths)
        ]
    )


def partitionwise(method: Method) -> Method:
    """Let a row-wise method of a fitted estimator map over partitions, lazily."""

    @wraps(method)
    def dispatch(estimator: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
        if not is_partitioned(X):
            return method(estimator, X, *args, **kwargs)
        # Running on a dummy row gives the result's type and width, and raises errors
        # here rather than on the workers.
        with capture_warnings():
            empty = method(estimator, dummy_row(X), *args, **kwargs)[:0]
        # Send the method by name, because Dask would pickle the function together with
        # all its kernels.
        name = f"{method.__module__}:{method.__qualname__}"
        # A copy, so that a later fit does not change a result that is still lazy.
        call = name, copy.copy(estimator), args, kwargs
        return _collection(
            map_blocks(list_partitions(X), _call_method, empty, *call), X, empty
        )

    return cast(Method, dispatch)


def maps_partitions(transformer: Transformer) -> Transformer:
    """Let a class's `transform` and `fit_transform` map over partitions, lazily.

    This decorates the class and not the methods, so that the check for Dask input runs
    before scikit-learn's ``set_output`` wrapper, which would compute a lazy result to
    put it in a DataFrame. ``set_output`` is then applied to each block on its worker.
    """
    methods: Any = transformer
    methods.transform = partitionwise(methods.transform)
    methods.fit_transform = _fit_then_map(methods.fit_transform)
    return transformer


def _fit_then_map(fit_transform: Callable[..., Any]) -> Callable[..., Any]:
    @atomic
    @wraps(fit_transform)
    def dispatch(estimator: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
        if is_partitioned(X):
            return estimator.fit(X, *args, **kwargs).transform(X)
        return fit_transform(estimator, X, *args, **kwargs)

    return dispatch


def dummy_row(X: Any) -> Any:
    """Make a dummy row with X's columns, without computing any partition.

    A Dask bag is assumed to hold texts.
    """
    if hasattr(X, "columns") and X.ndim == 2:
        import pandas as pd

        cells = {name: [_dummy_cell(dtype)] for name, dtype in X.dtypes.items()}
        return pd.DataFrame(cells)
    if hasattr(X, "dtype"):
        return np.full((1, *X.shape[1:]), _dummy_cell(X.dtype))
    return ["text"]


def _dummy_cell(dtype: Any) -> Any:
    if dtype.kind in "OUST":
        return "text"
    return np.float32(1) if dtype == np.float32 else 1.0


class _Call:
    """A function and its arguments, as one value that Dask sends to a worker once.

    Dask treats this object as opaque, and does not traverse the arguments. The function
    runs with the scikit-learn configuration of the caller.
    """

    def __init__(self, function: Callable[..., Any], arguments: tuple) -> None:
        self.function, self.arguments, self.config = function, arguments, get_config()

    def on(self, block: Any) -> Any:
        with config_context(**self.config):
            return self.function(block, *self.arguments)


def _sized(block: Iterable[Any]) -> Sized:
    return block if isinstance(block, Sized) else list(block)


def _call_method(
    block: Any, empty: Any, name: str, estimator: Any, args: tuple, kwargs: dict
) -> Any:
    if count_rows(block) == 0:
        return empty
    return resolve_name(name)(estimator, block, *args, **kwargs)


def _collection(blocks: list[Any], X: Any, empty: Any) -> Any:
    """Join the results for X's partitions into a Dask array or frame."""
    if hasattr(empty, "iloc"):
        import dask.dataframe as dd

        return dd.from_delayed(blocks, meta=empty, verify_meta=False)
    if hasattr(empty, "columns"):
        raise ValueError(
            "Dask cannot hold polars frames. For partitioned input, call "
            "set_output(transform='pandas') or set_output(transform='default')."
        )
    lengths = X.chunks[0] if hasattr(X, "chunks") else [np.nan] * len(blocks)
    return join_blocks(blocks, lengths, empty)
