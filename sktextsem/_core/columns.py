"""Checks of arguments that hold one value for each document."""

import re
from collections.abc import Iterable, Mapping, Set
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from sktextsem._core.dates import AmbiguousDatesError, month_numbers, to_dates
from sktextsem._core.documents import from_arrow


def pandas_index(values: Any) -> pd.Index | None:
    """Return the index of a pandas Series or DataFrame, and None for anything else."""
    return values.index if isinstance(values, pd.Series | pd.DataFrame) else None


def check_same_index(**arguments: Any) -> None:
    """Refuse arguments whose pandas indexes differ, as their rows may not correspond.

    The columns of a dict are checked too. Arguments without an index are paired by
    position.
    """
    indexes: dict[str, pd.Index] = {}
    for name, values in arguments.items():
        columns = {name: values}
        if isinstance(values, Mapping):
            columns = {f"{name}[{key!r}]": column for key, column in values.items()}
        for label, column in columns.items():
            if (index := pandas_index(column)) is not None:
                indexes[label] = index
    for (first, expected), (second, index) in pairwise(indexes.items()):
        if not index.equals(expected):
            sizes = ""
            if len(index) != len(expected):
                sizes = f", of {len(expected):,} and {len(index):,} rows"
            raise ValueError(
                f"{first} and {second} have different pandas indexes{sizes}, so their "
                "rows may not belong together. To pair them by index, pass "
                f"{second}.loc[{first}.index]. To pair them by position, call "
                ".reset_index(drop=True) on both."
            )


def check_column(name: str, values: Any, n_documents: int | None = None) -> pd.Series:
    """Convert a column of any library to a Series. Callers index it by position."""
    values = from_arrow(values)
    if isinstance(values, str | Mapping | Set) or not isinstance(values, Iterable):
        raise ValueError(
            f"{name} must hold one value for each document; got {values!r:.40}."
        )
    shape = getattr(values, "shape", (None,))
    if len(shape) > 1:
        if shape[1:] != (1,):
            raise ValueError(f"{name} must be one column; got shape {shape}.")
        if isinstance(values, pd.DataFrame):
            values = values.iloc[:, 0]
        elif hasattr(values, "to_series"):  # polars
            values = values.to_series()
        else:
            values = np.asarray(values)[:, 0]
    values = _with_pandas_dtype(values)
    if not isinstance(values, np.ndarray | pd.Series | pd.Index | pd.Categorical):
        values = list(values)
    if n_documents is not None and len(values) != n_documents:
        raise ValueError(
            f"{name} has {len(values):,} values for {n_documents:,} documents."
        )
    if not len(values):
        raise ValueError(f"{name} is empty.")
    if isinstance(values, list) and isinstance(values[0], list | np.ndarray):
        raise ValueError(f"{name} must hold one value for each document; got rows.")
    return pd.Series(values)


def check_labels(
    name: str, labels: Any, n_documents: int | None = None
) -> tuple[np.ndarray, pd.Index]:
    """Return each label's code, and the distinct labels, sorted."""
    codes, distinct = pd.factorize(check_column(name, labels, n_documents), sort=True)
    if codes.min() < 0:
        raise ValueError(
            f"{name} is missing at position {codes.argmin()}. Leave those documents "
            "out, or give them a value of their own, for example with .fillna()."
        )
    if isinstance(distinct.array, pd.arrays.IntegerArray):
        distinct = distinct.astype(distinct.dtype.numpy_dtype)  # as none is missing
    return codes, distinct


def check_groups(
    name: str, groups: Any, is_blank: np.ndarray | None = None
) -> tuple[np.ndarray, pd.Index]:
    """Like `check_labels`, but sort text that holds dates or numbers by its value.

    A categorical column keeps its own order, unless that is pandas' default
    alphabetical order. Spaces around strings are stripped. Documents marked in
    `is_blank` are never counted, so they may lack a group, and are then assigned an
    arbitrary one.
    """
    column = check_column(name, groups, None if is_blank is None else len(is_blank))
    if is_blank is not None:
        is_missing = column.isna().to_numpy()
        rows = np.arange(len(column))
        column = column.iloc[np.where(is_missing & is_blank, is_missing.argmin(), rows)]
    if pd.api.types.infer_dtype(column) == "string":
        column = column.str.strip()
    codes, distinct = check_labels(name, column)
    texts = pd.Index(distinct.to_numpy(), dtype=object)
    is_categorical = isinstance(distinct, pd.CategoricalIndex)
    if texts.inferred_type != "string" or (
        is_categorical and (distinct.ordered or not texts.is_monotonic_increasing)
    ):
        return codes, distinct
    try:
        order = np.argsort(_sort_keys(name, texts), kind="stable")
    except AmbiguousDatesError:
        if is_categorical:
            return codes, distinct
        raise
    return np.argsort(order)[codes], distinct[order]


def _sort_keys(name: str, texts: pd.Index) -> np.ndarray:
    if (dates := to_dates(name, texts)) is not None:
        return dates.to_numpy()
    if (months := month_numbers(texts)) is not None:
        return months
    numbers = pd.to_numeric(texts, errors="coerce")
    if not numbers.hasnans:
        return numbers.to_numpy()
    return texts.map(natural_sort_key).to_numpy()


def natural_sort_key(text: str) -> str:
    """Pad the numbers in a text with zeros, so that "Week 9" sorts before "Week 10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text)


def _with_pandas_dtype(values: Any) -> Any:
    """Convert Arrow's dates and categories, and polars' Enum, to pandas dtypes."""
    dtype = getattr(values, "dtype", None)
    if type(dtype).__name__ == "Enum":
        return pd.Categorical(list(values), list(values.dtype.categories), ordered=True)
    if isinstance(dtype, pd.ArrowDtype) and (
        dtype.kind in "mM" or hasattr(dtype.pyarrow_dtype, "ordered")
    ):
        column = pd.Series(values)
        return column.array.__arrow_array__().to_pandas().set_axis(column.index)
    return values
