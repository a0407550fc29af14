"""Checks of text input."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from datetime import date, time
from itertools import chain
from numbers import Number
from typing import Any, cast

import numpy as np
import pandas as pd
import scipy.sparse as sp

from sktextsem._core.partitions import check_local

#: A function that embeds strings, a row for each.
Encode = Callable[[list[str]], np.ndarray]

# Only so many characters of a document are used, which is about 40 pages. That keeps a
# pasted log or attachment from taking minutes, and is within every encoder's limit.
MAX_CHARACTERS = 100_000

# White space, controls, Unicode's default ignorable code points, the marks that stand
# for an annotation or an embedded object, and the Braille cell without dots.
_INVISIBLE = re.compile(
    r"[\s\x00-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    r"\u200b-\u200f\u202a-\u202e\u2060-\u206f\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0"
    r"\ufff0-\ufffc\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]*"
)
_SURROGATES = re.compile("[\ud800-\udfff]+")
# The number of rows of a pandas column that are converted to Python strings at a time.
_SLICE_SIZE = 4096


def iter_documents(X: Any) -> Iterator[str]:
    """Yield the documents of any ordered collection of str, checking each.

    A missing cell is a blank document.
    """
    for position, cell in enumerate(_column(X)):
        if type(cell) is not str:
            cell = _to_str(cell, position)
        yield cell if cell.isascii() else _remove_surrogates(cell)


def check_documents(X: Any) -> list[str]:
    """Return the documents as a list of str, and require at least one."""
    documents = list(iter_documents(X))
    check_not_empty(len(documents))
    return documents


def check_not_empty(n_documents: int) -> None:
    """Refuse an empty collection of documents."""
    if not n_documents:
        raise ValueError(
            "There are no documents in X. If it is a generator, it may be used up: "
            "pass a list instead."
        )


def is_documents(X: Any) -> bool:
    """Check whether X holds text rather than numbers. An iterator counts as text."""
    check_local(X, "This step")
    if isinstance(X, str | bytes | Iterator):
        return True
    X = from_arrow(X)
    if sp.issparse(X) or not isinstance(X, Iterable):
        return False
    if hasattr(X, "shape"):
        if hasattr(X, "columns") and X.shape[1] != 1:
            X = cast(Any, X).head(1)  # a wide frame of numbers is costly to convert
        array = np.asarray(X if hasattr(X, "dtype") else X.to_numpy())
        if array.dtype.kind != "O":
            return array.dtype.kind in "UST"
        return any(isinstance(cell, str | bytes) for cell in array.flat)
    for position, row in enumerate(X):
        is_row = isinstance(row, list | tuple) and (len(row) == 1 or position == 0)
        cells = row if is_row else [_from_arrow_scalar(row)]
        if any(isinstance(cell, str | bytes) for cell in cells):
            return True
    return False


def is_blank(document: str) -> bool:
    """Check whether a document is empty or has only invisible characters."""
    return _INVISIBLE.fullmatch(document) is not None


def from_arrow(X: Any) -> Any:
    """Convert an Arrow column or table to pandas, and return anything else as is."""
    return X.to_pandas() if hasattr(type(X), "to_pylist") else X


def _to_str(cell: Any, position: int) -> str:
    """Return a cell's text as a plain str, or raise if the cell does not hold text."""
    if not isinstance(cell, str):
        cell = _content(cell)
    if isinstance(cell, str):
        return str(cell)
    if pd.isna(cell) is True:
        return ""
    raise ValueError(
        f"The document at position {position} is {cell!r:.40}, not a string. "
        f"{_remedy(cell)}"
    )


def _remove_surrogates(text: str) -> str:
    """Remove surrogates, such as half of an emoji at the end of a truncated text."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return _SURROGATES.sub(" ", text).strip()
    return text


def _from_arrow_scalar(cell: Any) -> Any:
    return cell.as_py() if hasattr(cell, "as_py") else cell


def _content(cell: Any) -> Any:
    """Unwrap a row of one cell, or an Arrow scalar."""
    if isinstance(cell, list | tuple | np.ndarray) and np.size(cell) == 1:
        return np.asarray(cell, dtype=object).item()
    return _from_arrow_scalar(cell)


def _column(X: Any) -> Iterable[Any]:
    check_local(X, "This step")
    X = from_arrow(X)
    if isinstance(X, str | bytes):
        raise ValueError(
            "Expected a list of documents, got a single string. For one document, "
            "pass a list: [text]."
        )
    if isinstance(X, Mapping | Set) or sp.issparse(X) or not isinstance(X, Iterable):
        raise ValueError(
            f"Expected a list of documents, got {type(X).__name__}. Pass strings in "
            "a list, tuple, generator, array or Series."
        )
    if isinstance(X, pd.Series) and X.dtype == object:
        return _cells_as_text(X.to_numpy())
    if isinstance(X, pd.Series) and pd.api.types.is_string_dtype(X.dtype):
        # Convert the column in slices. Reading an Arrow-backed column one cell at a
        # time is about ten times slower.
        return chain.from_iterable(
            X.iloc[start : start + _SLICE_SIZE].to_numpy(object)
            for start in range(0, len(X), _SLICE_SIZE)
        )
    shape = getattr(X, "shape", None)
    if shape is None or len(shape) == 1:
        return X
    if len(shape) != 2 or shape[1] != 1:
        raise ValueError(
            f"Expected one column of documents, got shape {shape}. Select the column "
            "that holds the text, or join the columns into one."
        )
    return np.asarray(X)[:, 0]


def _cells_as_text(column: np.ndarray) -> Iterable[Any]:
    """Convert numbers and dates to strings, if the column also holds strings.

    A spreadsheet stores an answer such as "5" as a number, even in a column of text.
    """
    if not any(isinstance(cell, str) for cell in column):
        return column
    return map(_value_as_text, column)


def _value_as_text(cell: Any) -> Any:
    """Convert a number or a date to a string, and return any other cell unchanged."""
    if isinstance(cell, str) or not isinstance(cell, Number | date | time):
        return cell
    return str(cell) if pd.notna(cell) else cell


def _remedy(document: Any) -> str:
    if isinstance(document, bytes):
        return "Decode it first, for example with .decode('utf-8')."
    if isinstance(document, list | tuple):
        return "If it is a list of words, join them with ' '.join(words)."
    return "Convert the column to text, for example with .astype('string')."
