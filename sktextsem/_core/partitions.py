"""Input that Dask holds in partitions. Dask itself is imported only for such input."""

import copy
import warnings
from abc import ABCMeta
from collections.abc import Callable
from functools import wraps
from pkgutil import resolve_name
from typing import Any, TypeVar, cast

import numpy as np
import scipy.sparse as sp
from sklearn import config_context, get_config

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
    if not hasattr(type(X), "to_delayed"):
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
            empty = method(estimator, made_up_row(X), *args, **kwargs)[:0]
        # By name, as a function that cannot be imported is sent with all its kernels.
        name = f"{method.__module__}:{method.__qualname__}"
        # A copy, so that a later fit does not change a result that is still lazy.
        call = _Call(name, copy.copy(estimator), args, kwargs, empty)
        return _map(X, call)

    vars(dispatch)["_is_partitionwise"] = True
    return cast(Method, dispatch)


class PartitionsFirst(ABCMeta):
    """Makes a transformer look for partitions before ``set_output`` sees its result.

    scikit-learn wraps `transform` and `fit_transform` as a class is made, around any
    decorator, and that wrapper would gather a lazy result to put it in a frame.
    """

    def __init__(cls, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        transformer: Any = cls
        if hasattr(vars(cls).get("transform"), "_is_partitionwise"):
            transformer.transform = partitionwise(transformer.transform)
            transformer.fit_transform = _fit_then_map(transformer.fit_transform)


def _fit_then_map(fit_transform: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(fit_transform)
    def dispatch(estimator: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
        if is_partitioned(X):
            return estimator.fit(X, *args, **kwargs).transform(X)
        return fit_transform(estimator, X, *args, **kwargs)

    return dispatch


def made_up_row(X: Any) -> Any:
    """Make a row like X's without computing any. A bag is taken to hold texts."""
    if hasattr(X, "columns") and X.ndim == 2:
        import pandas as pd

        cells = {name: [_made_up_cell(dtype)] for name, dtype in X.dtypes.items()}
        return pd.DataFrame(cells)
    if hasattr(X, "dtype"):
        return np.full((1, *X.shape[1:]), _made_up_cell(X.dtype))
    return ["text"]


def _made_up_cell(dtype: Any) -> Any:
    if dtype.kind in "OUST":
        return "text"
    return np.float32(1) if dtype == np.float32 else 1.0


class _Call:
    """A method and all that it needs, as one value that Dask sends to a worker once."""

    def __init__(
        self, name: str, estimator: Any, args: Any, kwargs: Any, empty: Any
    ) -> None:
        self.name, self.estimator, self.empty = name, estimator, empty
        self.args, self.kwargs, self.config = args, kwargs, get_config()

    def on(self, block: Any) -> Any:
        if (block.shape[0] if sp.issparse(block) else len(block)) == 0:
            return self.empty
        with config_context(**self.config):
            method = resolve_name(self.name)
            return method(self.estimator, block, *self.args, **self.kwargs)


def _map(X: Any, call: _Call) -> Any:
    import dask.array as da
    from dask import delayed

    empty, shared = call.empty, delayed(call, traverse=False)
    blocks = [delayed(_Call.on)(shared, block) for block in partitions_of(X)]
    if hasattr(empty, "iloc"):
        import dask.dataframe as dd

        return dd.from_delayed(blocks, meta=empty, verify_meta=False)
    if hasattr(empty, "columns"):
        raise ValueError(
            "Dask cannot hold polars frames. For partitioned input, call "
            "set_output(transform='pandas') or set_output(transform='default')."
        )
    lengths = X.chunks[0] if hasattr(X, "chunks") else [np.nan] * len(blocks)
    return da.concatenate(
        [
            da.from_delayed(block, (length, *empty.shape[1:]), meta=empty)
            for block, length in zip(blocks, lengths)
        ]
    )
