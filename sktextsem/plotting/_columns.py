"""The columns of a page: the documents' titles, texts and metadata.

`read_columns` converts the user's arguments to strings, and removes cells that would
duplicate the texts or reveal hidden ones. `encode_columns` then infers each column's
type and encodes it for the page. The type is inferred from the strings, so dates and
numbers are recognised even in a table that was loaded as text.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import count
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from sktextsem._adapters import Themes
from sktextsem._core.columns import check_column, natural_sort_key
from sktextsem._core.dates import NUMBER, AmbiguousDatesError, to_dates
from sktextsem._core.privacy import MIN_TEXTS, digest_normalized, normalize_text
from sktextsem._core.warnings import warn
from sktextsem.plotting._input import to_strings
from sktextsem.plotting._style import shorten

#: The maximum total length of a page's distinct texts, in characters.
MAX_CHARACTERS = 100_000_000

# The CSV download has these columns before the user's.
_RESERVED_NAMES = ("Row", "Theme", "Theme name", "Parent", "Share", "Typicality")
# A cell that shares this many words with its text may be an excerpt of it.
_MIN_EXCERPT_WORDS = 5
_YEARS = range(1600, 2101)
# Categories are filtered by check boxes, which limits their number and their length.
_MAX_CATEGORIES = 300
_MAX_CATEGORY_LENGTH = 100
# A column with at most this many distinct values is categorical even if none repeats.
_FEW_CATEGORIES = 20

_find_words = re.compile(r"\w+").findall

Role = Literal["title", "text", "metadata"]
Kind = Literal["text", "category", "number", "year", "date"]


class RawColumn(NamedTuple):
    """A column as a string for each document.

    `categories` is None unless the dtype was categorical. It is then the categories in
    their order, or empty if they have no order.
    """

    role: Role
    name: str
    cells: list[str]
    categories: Sequence[str] | None = None


class Column(NamedTuple):
    """A dictionary-encoded column, as the page's scripts read it.

    Attributes
    ----------
    levels : the distinct cells in sort order, with the empty one last.
    codes : each document's position in `levels`.
    values : for numbers, years and dates, the value of each level, and None for the
        empty one. A date is in milliseconds since 1970.
    """

    role: Role
    name: str
    kind: Kind
    levels: list[str]
    codes: np.ndarray
    values: list[float | None] | None


def read_columns(
    themes: Themes, titles: Any, metadata: Any, show_text: bool
) -> list[RawColumn]:
    """Convert the titles, the texts and the metadata to columns of strings.

    Metadata that equals the texts is dropped. If `show_text` is False, the texts are
    dropped too, and any cell that would reveal a text is emptied.
    """
    texts, n_documents, columns = themes.documents, themes.n_documents, []
    redactor = None if show_text or texts is None else _Redactor(texts)
    if titles is not None:
        cells = to_strings("titles", titles, n_documents)
        if redactor is not None:
            # A title is often an excerpt of its text, and is meant to be shown.
            cells = redactor.redact(cells, hide_excerpts=False)
        if cells:
            columns.append(RawColumn("title", "Title", cells))
    if show_text and texts is not None:
        columns.append(RawColumn("text", "Text", texts))
    for name, values in split_metadata(metadata):
        column = read_metadata_column(name, values, n_documents)
        cells = column.cells
        if texts is not None and _may_be_text(values):
            if redactor is not None:
                cells = redactor.redact(cells, hide_excerpts=True)
            elif _equals_texts(cells, texts):
                cells = []
        if cells:
            columns.append(column._replace(cells=cells))
    return columns


def read_metadata_column(name: str, values: Any, n_documents: int) -> RawColumn:
    """Convert one column of metadata to strings."""
    cells = to_strings(name, values, n_documents)
    return RawColumn("metadata", name, cells, _get_categories(name, values))


def split_metadata(metadata: Any) -> list[tuple[str, Any]]:
    """List the name and values of each column, for any form of `metadata`."""
    if metadata is None:
        return []
    if isinstance(metadata, list) and all(isinstance(row, Mapping) for row in metadata):
        metadata = pd.DataFrame(metadata)
    if isinstance(metadata, Mapping | pd.DataFrame):
        return [(str(name), values) for name, values in metadata.items()]
    if hasattr(metadata, "columns"):  # a polars or Arrow table
        names = getattr(metadata, "column_names", metadata.columns)
        return [(str(name), metadata[name]) for name in names]
    return [(str(getattr(metadata, "name", None) or "metadata"), metadata)]


def _get_categories(name: str, values: Any) -> list[str] | None:
    """Return the value of `RawColumn.categories` for a metadata column."""
    dtype = check_column(name, values).dtype if hasattr(values, "shape") else None
    if not isinstance(dtype, pd.CategoricalDtype):
        return None
    return list(map(str, dtype.categories)) if dtype.ordered else []


def _may_be_text(values: Any) -> bool:
    """Return False for numeric and datetime dtypes, which cannot repeat the texts."""
    return getattr(getattr(values, "dtype", None), "kind", "O") not in "biufmM"


def _equals_texts(cells: list[str], texts: list[str]) -> bool:
    """Check whether cells equal the texts, ignoring case, punctuation and blanks."""
    is_equal = False
    for cell, text in zip(cells, texts):
        if cell.strip() and text.strip():
            if cell != text and normalize_text(cell) != normalize_text(text):
                return False
            is_equal = True
    return is_equal


class _Redactor:
    """Removes the cells that would reveal the texts under ``show_text=False``."""

    def __init__(self, texts: list[str]) -> None:
        self.texts, self.keys = texts, digest_normalized(texts)

    def redact(self, cells: list[str], *, hide_excerpts: bool) -> list[str]:
        """Empty the cells that reveal a text, or return [] to drop the whole column.

        The column is dropped if it equals the texts, or if most of its non-empty cells
        reveal a text. A value that occurs with at least `MIN_TEXTS` distinct texts is
        treated as a category label, and is not emptied.
        """
        if _equals_texts(cells, self.texts):
            return []
        codes = pd.factorize(np.array(cells, dtype=object))[0]
        n_texts = pd.Series(self.keys).groupby(codes).transform("nunique").to_numpy()
        rare = [
            i for i in np.flatnonzero(n_texts < MIN_TEXTS) if normalize_text(cells[i])
        ]
        is_text = np.zeros(len(cells), bool)
        is_text[rare] = [
            _reveals_text(cells[i], self.texts[i], hide_excerpts) for i in rare
        ]
        # A cell can also be a copy of another document's text.
        is_text[rare] |= np.isin(digest_normalized(cells[i] for i in rare), self.keys)
        if 2 * is_text.sum() > sum(map(bool, cells)):
            return []
        return ["" if hide else cell for cell, hide in zip(cells, is_text)]


def _reveals_text(cell: str, text: str, count_excerpts: bool) -> bool:
    """Check whether a cell contains most of a text's distinct words.

    With `count_excerpts`, also return True if most of the cell's words, and at least
    `_MIN_EXCERPT_WORDS` of them, occur in the text.
    """
    cell_words, text_words = (set(_find_words(s.casefold())) for s in (cell, text))
    n_shared = len(cell_words & text_words)
    is_excerpt = n_shared >= _MIN_EXCERPT_WORDS and 2 * n_shared > len(cell_words)
    return (count_excerpts and is_excerpt) or 2 * n_shared > len(text_words)


def encode_columns(columns: list[RawColumn], rows: np.ndarray) -> list[Column]:
    """Encode the cells at `rows` of each column, under a unique name."""
    names = _unique_names(column.name for column in columns)
    return [
        _encode(raw._replace(name=name, cells=[raw.cells[i] for i in rows.tolist()]))
        for raw, name in zip(columns, names)
    ]


def _unique_names(names: Iterable[str]) -> list[str]:
    """Number repeated names, because the URL and the CSV identify columns by name."""
    taken = list(_RESERVED_NAMES)
    for name in names:
        forms = (name if n == 1 and name else f"{name} ({n})" for n in count(1))
        taken.append(next(form for form in forms if form not in taken))
    return taken[len(_RESERVED_NAMES) :]


def _encode(raw: RawColumn) -> Column:
    """Infer a column's kind, sort its distinct cells accordingly, and code the rows."""
    distinct = dict.fromkeys(raw.cells)
    levels, values = [cell for cell in distinct if cell], None
    kind: Kind = "text"
    if raw.role != "metadata" or not levels:
        levels.sort(key=str.casefold)
    elif (times := _parse_dates(raw, levels)) is not None:
        kind, (values, levels) = "date", map(list, zip(*sorted(zip(times, levels))))
    elif all(map(NUMBER.fullmatch, levels)):
        levels.sort(key=Decimal)  # floats lack the precision to order long ids
        values = np.nan_to_num([float(level) for level in levels]).tolist()
        is_year = all(value % 1 == 0 and int(value) in _YEARS for value in values)
        kind = "year" if is_year else "number"
    else:
        ranks = {category: i for i, category in enumerate(raw.categories or ())}
        levels.sort(key=lambda s: (ranks.get(s, 0), natural_sort_key(s.casefold())))
        kind = "category" if _are_categories(levels, len(raw.cells)) else "text"
    if "" in distinct:
        levels, values = [*levels, ""], values and [*values, None]
    positions = {level: code for code, level in enumerate(levels)}
    codes = np.array([positions[cell] for cell in raw.cells], dtype=np.int32)
    return Column(raw.role, raw.name, kind, levels, codes, values)


def _parse_dates(raw: RawColumn, levels: list[str]) -> list[float] | None:
    """Parse levels to milliseconds since 1970, or return None unless all are dates.

    Dates whose day and month cannot be told apart raise `AmbiguousDatesError`, unless
    the column is categorical, in which case the result is None.
    """
    try:
        dates = to_dates(f"The column {raw.name!r}", pd.Index(levels, dtype=object))
    except AmbiguousDatesError:
        if raw.categories is None:
            raise
        return None
    if dates is None or dates.hasnans:
        return None
    return dates.as_unit("ms").asi8.tolist()


def _are_categories(levels: list[str], n_cells: int) -> bool:
    """Check whether the values are few and short, unlike free text and ids."""
    most = min(max(n_cells // 2, _FEW_CATEGORIES), _MAX_CATEGORIES)
    return len(levels) <= most and max(map(len, levels)) <= _MAX_CATEGORY_LENGTH


def truncate_texts(columns: list[Column]) -> tuple[list[Column], int | None]:
    """Truncate the longest texts to one length, so that all fit in `MAX_CHARACTERS`.

    Returns the columns and that length, which is None if nothing was truncated.
    """
    texts = [column.levels for column in columns if column.kind == "text"]
    lengths = np.array([len(text) for levels in texts for text in levels], np.int64)
    if lengths.sum() <= MAX_CHARACTERS:
        return columns, None
    limit = 1 + bisect_right(
        range(2, lengths.max()),
        MAX_CHARACTERS,
        key=lambda length: np.minimum(lengths, length).sum(),
    )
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
