"""Checks of text input."""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any, cast

import numpy as np
import scipy.sparse as sp

from sktextsem._core.partitions import check_local


def iter_documents(X: Any) -> Iterator[str]:
    """Yield the documents of any ordered collection of str, checking each."""
    for position, document in enumerate(_column(X)):
        if isinstance(document, list | tuple | np.ndarray) and np.size(document) == 1:
            document = np.asarray(document, dtype=object).item()
        if not isinstance(document, str):
            raise ValueError(
                f"The document at position {position} is {document!r:.40}, not a "
                f"string. {_remedy(document)}"
            )
        yield str(document)


def check_documents(X: Any) -> list[str]:
    """Give the documents as a list of str, by position. There is at least one."""
    documents = list(iter_documents(X))
    check_any(len(documents))
    return documents


def check_any(n_documents: int) -> None:
    """Refuse a collection that turned out to hold no documents."""
    if not n_documents:
        raise ValueError(
            "There are no documents in X. If it is a generator, it may be used up: "
            "pass a list instead."
        )


def is_documents(X: Any) -> bool:
    """Tell text from numbers, by the elements. An iterator is taken for text."""
    check_local(X, "This step")
    if isinstance(X, str | bytes | Iterator):
        return True
    if sp.issparse(X) or not isinstance(X, Iterable):
        return False
    if hasattr(X, "shape"):
        if hasattr(X, "columns") and X.shape[1] != 1:
            X = cast(Any, X).head(1)  # a wide frame of numbers is costly to convert
        cells = np.asarray(X if hasattr(X, "dtype") else X.to_numpy())
        if cells.dtype.kind != "O":
            return cells.dtype.kind in "UST"
        return any(isinstance(cell, str | bytes) for cell in cells.flat)
    for position, row in enumerate(X):
        is_row = isinstance(row, list | tuple) and (len(row) == 1 or position == 0)
        if any(isinstance(cell, str | bytes) for cell in (row if is_row else [row])):
            return True
    return False


def is_blank(document: str) -> bool:
    """Tell a document that is empty or only white space."""
    return not document or document.isspace()


def _column(X: Any) -> Iterable[Any]:
    check_local(X, "This step")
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
    shape = getattr(X, "shape", None)
    if shape is None or len(shape) == 1:
        return X
    if len(shape) != 2 or shape[1] != 1:
        raise ValueError(
            f"Expected one column of documents, got shape {shape}. Select the column "
            "that holds the text, or join the columns into one."
        )
    return np.asarray(X)[:, 0]


def _remedy(document: Any) -> str:
    if isinstance(document, bytes):
        return "Decode it first, for example with .decode('utf-8')."
    if isinstance(document, list | tuple):
        return "If it is a list of words, join them with ' '.join(words)."
    return (
        "Replace missing cells with '', for example with .fillna(''), and convert "
        "other values with str."
    )
