"""Reading a codebook, and a column of codes as people type them in a spreadsheet."""

import ast
import difflib
from collections.abc import Hashable, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from sktextsem._core.documents import from_arrow, is_blank
from sktextsem._core.groups import count_pairs
from sktextsem._core.parameters import ParameterError
from sktextsem._naming import is_reserved, name_key

NONE_OF_THESE = "none of these"
# What may separate several codes in one cell. A code's own name can hold any of them,
# so they are tried in turn, the least likely in a name first.
_SEPARATORS = "\n;|,"


class Codebook(NamedTuple):
    """The validated parameter `codes`.

    Attributes
    ----------
    codes : as the user gave them, in an array of objects.
    definitions : each code's name, followed by any description.
    examples : the example phrases of all the codes.
    example_codes : the position in `codes` of each example's code.
    """

    codes: np.ndarray
    definitions: list[str]
    examples: list[str]
    example_codes: np.ndarray


class Coding(NamedTuple):
    """The validated argument `y`.

    Attributes
    ----------
    rows : the positions of the documents that have been read.
    indicator : for each of those, which codes apply.
    """

    rows: np.ndarray
    indicator: sp.csr_matrix


def read_codebook(codes: Any) -> Codebook:
    """Validate a list of codes, or a mapping from codes to descriptions or examples."""
    entries = _list_entries(codes)
    if not entries:
        raise ParameterError("codes is empty. A codebook needs at least one code.")
    _check_names([code for code, _ in entries])
    definitions, examples, example_codes = [], [], []
    for position, (code, detail) in enumerate(entries):
        definition = str(code).strip()
        if isinstance(detail, str) and not is_blank(detail):
            definition = f"{definition}: {detail.strip()}"
        elif not _is_missing(detail):
            phrases = _list_phrases(code, detail)
            examples += phrases
            example_codes += [position] * len(phrases)
        definitions.append(definition)
    names = np.array([code for code, _ in entries], dtype=object)
    return Codebook(names, definitions, examples, np.array(example_codes, np.intp))


def read_coding(y: Any, codes: np.ndarray, n_documents: int) -> Coding:
    """Match each entry of `y` with the codes. A missing entry has not been read."""
    entries = [None] * n_documents if y is None else _list_cells(y, codes)
    if len(entries) != n_documents:
        raise ValueError(
            f"y has {len(entries):,} entries for {n_documents:,} documents. Give None "
            "for each document that has not been read."
        )
    matcher = _Matcher(codes)
    found = [matcher.match_entry(entry, row) for row, entry in enumerate(entries)]
    rows = [row for row, matched in enumerate(found) if matched is not None]
    matches = [matched for matched in found if matched is not None]
    owners = np.arange(len(rows)).repeat(list(map(len, matches)))
    columns = np.array([column for matched in matches for column in matched], np.intp)
    indicator = count_pairs(owners, columns, (len(rows), len(codes)))
    return Coding(np.array(rows, np.intp), indicator)


class _Matcher:
    """Finds codes by name, ignoring letter case and spacing."""

    def __init__(self, codes: np.ndarray) -> None:
        self.codes = codes
        self.positions = {_key(code): position for position, code in enumerate(codes)}

    def match_entry(self, entry: Any, row: int) -> set[int] | None:
        """Return the positions of an entry's codes, or None if it has not been read."""
        cells = list(entry) if _is_collection(entry) else [entry]
        filled = [cell for cell in cells if not _is_missing(cell)]
        if cells and not filled:
            return None
        found = {position for cell in filled for position in self._match(cell, row)}
        if -1 in found and len(found) > 1:
            raise ValueError(
                f"y has both a code and {NONE_OF_THESE!r} at position {row}: "
                f"{entry!r:.80}. Keep one or the other."
            )
        return found - {-1}

    def _match(self, cell: Any, row: int) -> list[int]:
        """Return the codes that one cell names. -1 stands for "none of these"."""
        if (position := self._find(cell)) is not None:
            return [position]
        readings = [[cell]]
        if isinstance(cell, str):
            readings += _split(cell)
        for parts in readings:
            found = [self._find(part) for part in parts]
            if None not in found:
                return [position for position in found if position is not None]
        # Blame the part that is unknown, if the cell also lists codes that are known.
        parts = max(readings, key=lambda r: sum(self._find(p) is not None for p in r))
        unknown = next(part for part in parts if self._find(part) is None)
        keys = [*self.positions, NONE_OF_THESE]
        nearest = difflib.get_close_matches(_key(unknown), keys, 1, cutoff=0)[0]
        raise ValueError(
            f"y has the unknown code {unknown!r:.80} at position {row}. The nearest "
            f"known one is {[*self.codes, NONE_OF_THESE][keys.index(nearest)]!r}. "
            "Correct the entry, or add the code to the codebook."
        )

    def _find(self, name: Any) -> int | None:
        key = _key(name)
        return self.positions.get(key, -1 if _means_no_code(key) else None)


def _split(cell: str) -> Iterator[list[Any]]:
    """Yield the ways in which a cell could list several codes."""
    if cell.strip().startswith("["):  # a list that went through a CSV file
        with suppress(ValueError, SyntaxError, TypeError):
            yield list(ast.literal_eval(cell.strip()))
    for separator in _SEPARATORS:
        if parts := [part.strip() for part in cell.split(separator) if part.strip()]:
            yield parts


def _list_entries(codes: Any) -> list[tuple[Any, Any]]:
    """Pair each code with its description or examples, or with None."""
    codes = from_arrow(codes)
    is_indexed_by_name = isinstance(codes, pd.Series) and codes.index.dtype.kind == "O"
    if isinstance(codes, Mapping) or is_indexed_by_name:
        return list(codes.items())
    if isinstance(codes, Set) or not _is_collection(codes) or np.ndim(codes) > 1:
        raise ParameterError(
            "codes must be a list of names, or a dict from a name to a description or "
            f"to a list of example phrases; got {codes!r:.60}. From a table, make "
            "dict(zip(table['code'], table['description']))."
        )
    return [(code, None) for code in np.array(list(codes), dtype=object)]


def _check_names(codes: list[Any]) -> None:
    seen: dict[str, object] = {}
    for position, code in enumerate(codes):
        if _is_missing(code) or not isinstance(code, str | Real):
            raise ParameterError(
                f"The code at position {position} is {code!r:.40}. Each code needs a "
                "name; drop any empty rows of the codebook."
            )
        if _means_no_code(key := _key(code)):
            raise ParameterError(
                f"{code!r} cannot be a code, as it stands for the texts to which no "
                "code applies. Leave it out of the codebook; y may still use it."
            )
        if key in seen:
            raise ParameterError(
                f"codes has a duplicate: {seen[key]!r} and {code!r}. Names must differ "
                "in more than letter case and spacing."
            )
        seen[key] = code


def _list_phrases(code: Hashable, detail: Any) -> list[str]:
    phrases = list(detail) if _is_collection(detail) else [detail]
    phrases = [phrase for phrase in phrases if not _is_missing(phrase)]
    if isinstance(detail, Mapping) or not all(isinstance(p, str) for p in phrases):
        raise ParameterError(
            f"codes[{code!r}] must be a description or a list of example phrases; got "
            f"{detail!r:.60}."
        )
    return sorted(set(phrases))


def _list_cells(y: Any, codes: np.ndarray) -> list[Any]:
    """List the entries of a column, or the rows of a table of codes or indicators."""
    y = y.toarray() if sp.issparse(y) else from_arrow(y)
    if isinstance(y, Mapping | Set) or not _is_collection(y):
        raise ValueError(f"y must have one entry for each document; got {y!r:.60}.")
    if len(getattr(y, "shape", ())) != 2:
        return list(y)
    table = np.array(y.to_numpy() if hasattr(y, "columns") else y, dtype=object)
    is_missing = np.vectorize(_is_missing, otypes=[bool])(table)
    names: Any = getattr(y, "columns", codes if table.shape[1] == len(codes) else [])
    is_indicator = set(table[~is_missing]) <= {0, 1} and len(names) > 0
    # One column of zeros and ones may also hold the codes 0 and 1.
    if not is_indicator or (len(names) == 1 and len(codes) > 1):
        return table.tolist()
    names, applies = np.array(list(names), object), np.where(is_missing, 0, table) == 1
    return [
        None if unread else names[row]
        for row, unread in zip(applies, is_missing.all(axis=1))
    ]


def _key(code: Any) -> str:
    """Normalise a code. A column with gaps holds the code 3 as the float 3.0."""
    if isinstance(code, Real) and float(code).is_integer():
        code = int(float(code))
    return name_key(str(code))


def _means_no_code(key: str) -> bool:
    return key == NONE_OF_THESE or is_reserved(key)


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _is_missing(cell: Any) -> bool:
    return is_blank(cell) if isinstance(cell, str) else pd.isna(cell) is True
