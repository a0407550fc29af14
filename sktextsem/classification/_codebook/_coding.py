"""Parsing `y`: a column or a table of codes, as people type them in a spreadsheet."""

import ast
import difflib
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from sktextsem._core.documents import from_arrow
from sktextsem._core.groups import count_pairs
from sktextsem.classification._codebook._codes import (
    NONE_OF_THESE,
    code_key,
    is_collection,
    is_missing,
    means_no_code,
)
from sktextsem.text import find_non_answers

# The characters that may separate several codes in one cell. A code's name may contain
# them too, so they are tried in turn, starting with the one that names contain least.
_SEPARATORS = "\n;|,"
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


class Coding(NamedTuple):
    """The validated argument `y`.

    Attributes
    ----------
    rows : the positions of the documents that have been read.
    indicator : for each of those, which codes apply.
    """

    rows: np.ndarray
    indicator: sp.csr_matrix


def parse_y(y: Any, codes: np.ndarray, n_documents: int) -> Coding:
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
        self.positions = {
            code_key(code): position for position, code in enumerate(codes)
        }
        self.numbers: dict[float, list[int]] = defaultdict(list)
        for key, position in self.positions.items():
            if _NUMBER.fullmatch(key):
                self.numbers[float(key)].append(position)

    def match_entry(self, entry: Any, row: int) -> set[int] | None:
        """Return the positions of an entry's codes, or None if it has not been read."""
        cells = list(entry) if is_collection(entry) else [entry]
        filled = [cell for cell in cells if not is_missing(cell)]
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
        raise ValueError(
            f"y has the unknown code {unknown!r:.80} at position {row}. The nearest "
            f"known one is {self._find_nearest(unknown)!r}. Correct the entry, or add "
            "the code to the codebook."
        )

    def _find(self, name: Any) -> int | None:
        """Match a name, or else a number: a CSV file returns the code "07" as 7.0."""
        key = code_key(name)
        if isinstance(name, str) and key in self.positions:
            return self.positions[key]
        found = self.numbers.get(float(key), []) if _NUMBER.fullmatch(key) else []
        if len(found) > 1:
            raise ValueError(
                f"y has the number {name}, which could be any of the codes "
                f"{self.codes[found].tolist()}. Read the column as text (dtype=str)."
            )
        if found:
            return found[0]
        return self.positions.get(key, -1 if means_no_code(name) else None)

    def _find_nearest(self, name: Any) -> Any:
        if isinstance(name, str) and find_non_answers([name])[0]:
            return NONE_OF_THESE
        known = {code_key(code): code for code in [*self.codes, NONE_OF_THESE]}
        return known[difflib.get_close_matches(code_key(name), known, 1, cutoff=0)[0]]


def _split(cell: str) -> Iterator[list[Any]]:
    """Yield the ways in which a cell could list several codes."""
    if cell.strip().startswith("["):  # a list that went through a CSV file
        with suppress(ValueError, SyntaxError, TypeError):
            yield list(ast.literal_eval(cell.strip()))
    for separator in _SEPARATORS:
        if parts := [part.strip() for part in cell.split(separator) if part.strip()]:
            yield parts


def _list_cells(y: Any, codes: np.ndarray) -> list[Any]:
    """List the entries of a column, or the rows of a table of codes or indicators."""
    if sp.issparse(y) and y.shape[1] == len(codes):
        return [codes[columns] for columns in sp.lil_matrix(y != 0).rows]
    y = from_arrow(y)
    if isinstance(y, Mapping | Set) or sp.issparse(y) or not is_collection(y):
        raise ValueError(f"y must have one entry for each document; got {y!r:.60}.")
    is_frame = hasattr(y, "columns")
    if is_frame and {*map(code_key, y.columns)} & {*map(code_key, codes)}:
        table = pd.DataFrame(y.to_numpy(), columns=y.columns)
        return _list_marked_columns(table, codes)
    rows = list(y.to_numpy() if is_frame else y)
    if not is_frame and all(_is_indicator(row, len(codes)) for row in rows):
        return [None if is_missing(r[0]) else codes[np.equal(r, 1)] for r in rows]
    if getattr(y, "shape", ())[1:] == (1,):
        return [cell for (cell,) in rows]
    return rows


def _is_indicator(row: Any, n_codes: int) -> bool:
    """Check for a 0 or 1 for each code, or for nothing at all."""
    if not (isinstance(row, np.ndarray | list | tuple) and len(row) == n_codes):
        return False
    is_binary = all(
        isinstance(cell, Real | np.bool_) and cell in (0, 1) for cell in row
    )
    return is_binary or all(map(is_missing, row))


def _list_marked_columns(table: pd.DataFrame, codes: np.ndarray) -> list[Any]:
    """Read a table with a column for each code. A blank beside a number is a zero."""
    keys = set(map(code_key, table.columns))
    if lacking := [code for code in codes if code_key(code) not in keys]:
        raise ValueError(
            f"y has a column for some codes, but none for {lacking[0]!r}. If that code "
            "applies to none of the coded texts, add a column of zeros."
        )
    is_filled = ~table.map(is_missing).to_numpy(bool)
    numbers = table.apply(pd.to_numeric, errors="coerce").to_numpy(
        float, na_value=np.nan
    )
    if len(wrong := np.argwhere(is_filled & ~np.isin(numbers, (0, 1)))):
        row, column = wrong[0]
        raise ValueError(
            f"y has a column for each code, so it must hold only 0, 1 and blanks. The "
            f"column {table.columns[column]!r} has {table.iat[row, column]!r:.40} "
            f"at position {row}."
        )
    names = table.columns.to_numpy(object)
    return [
        names[row == 1] if is_read else None
        for row, is_read in zip(numbers, is_filled.any(axis=1))
    ]
