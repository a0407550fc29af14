"""The documents that a page holds, for its search, counts, list and CSV."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from sktextsem._core.warnings import warn
from sktextsem.plotting._columns import Column, make_column
from sktextsem.plotting._page import Content
from sktextsem.plotting._style import shorten, strings_of
from sktextsem.themes._record import Themes

MAX_DOCUMENTS = 250_000
MAX_CHARACTERS = 100_000_000
# The columns that the CSV has before the user's.
_OWN_NAMES = ("Row", "Theme", "Theme name", "Parent", "Share", "Typicality")


def theme_codes(themes: Themes) -> np.ndarray:
    """Give each document's theme as a position; noise and blanks come after all."""
    rest = len(themes.ids) + themes.is_blank
    return np.where(themes.theme_positions < 0, rest, themes.theme_positions)


def store_documents(
    themes: Themes, rows: np.ndarray, titles: Any, metadata: Any, show_text: bool
) -> Content:
    """Gather what a page says of the documents at `rows`, in that order."""
    sources = [("title", "Title", titles)] if titles is not None else []
    if show_text and themes.documents is not None:
        sources.append(("text", "Text", themes.documents))
    sources += [("metadata", name, values) for name, values in _named_columns(metadata)]
    columns = []
    for (role, name, values), unique in zip(sources, unique_names(sources)):
        argument = "titles" if role == "title" else name
        cells = strings_of(argument, values, themes.n_documents, rows)
        columns.append(make_column(role, unique, cells, _order_of(values)))
    columns, cut_at = _within_budget(columns)
    codes = theme_codes(themes)[rows]
    # Of equally strong documents, those of larger themes come first.
    ties = (rows, -themes.closeness[rows], codes, -np.bincount(codes)[codes])
    strongest = np.lexsort((*ties, -themes.strength[rows]))
    return {
        "position": rows,
        "theme": codes,
        "strength": themes.strength[rows].astype(np.float64).round(3),
        "rank": np.argsort(strongest),
        "isShare": themes.memberships is not None,
        "total": themes.n_documents,
        "cutAt": cut_at,
        "columns": [column._asdict() for column in columns],
    }


def unique_names(sources: Iterable[tuple[str, str, object]]) -> list[str]:
    """Number the names that recur: the address and the CSV know a column by name."""
    taken = list(_OWN_NAMES)
    for _, name, _ in sources:
        forms = (name if n == 1 and name else f"{name} ({n})" for n in count(1))
        taken.append(next(form for form in forms if form not in taken))
    return taken[len(_OWN_NAMES) :]


def _named_columns(metadata: Any) -> list[tuple[str, Any]]:
    if metadata is None:
        return []
    if isinstance(metadata, list) and all(isinstance(row, Mapping) for row in metadata):
        metadata = pd.DataFrame(metadata)
    if isinstance(metadata, Mapping | pd.DataFrame):
        return [(str(name), values) for name, values in metadata.items()]
    if hasattr(metadata, "columns"):  # of polars, or of Arrow
        names = getattr(metadata, "column_names", metadata.columns)
        return [(str(name), metadata[name]) for name in names]
    return [(str(getattr(metadata, "name", None) or "metadata"), metadata)]


def _order_of(values: object) -> list[str]:
    dtype = getattr(values, "dtype", None)
    is_ordered = isinstance(dtype, pd.CategoricalDtype) and dtype.ordered
    return list(map(str, pd.Categorical(values).categories)) if is_ordered else []


def _within_budget(columns: list[Column]) -> tuple[list[Column], int | None]:
    """Cut the longest texts to one length, if all together are too long."""
    texts = [column.levels for column in columns if column.kind == "text"]
    lengths = np.array([len(text) for levels in texts for text in levels], np.int64)
    if lengths.sum() <= MAX_CHARACTERS:
        return columns, None
    limit = bisect_right(
        range(2, lengths.max()),
        MAX_CHARACTERS,
        key=lambda length: np.minimum(lengths, length).sum(),
    )
    limit += 1
    warn(
        f"A page holds {MAX_CHARACTERS:,} characters, and these documents have "
        f"{lengths.sum():,}. The {(lengths > limit).sum():,} longest are cut at "
        f"{limit:,}, for the search and the CSV too. To keep them whole, make a page "
        "of each part of the corpus."
    )
    return [
        column._replace(levels=[shorten(text, limit) for text in column.levels])
        if column.kind == "text"
        else column
        for column in columns
    ], limit
