"""Reading a codebook, and a column of codes as people type them in a spreadsheet."""

import ast
import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, KeysView, Mapping, Set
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
from sktextsem.text import find_non_answers

NONE_OF_THESE = "none of these"
# What may separate several codes in one cell. A code's own name can hold any of them,
# so they are tried in turn, the least likely in a name first.
_SEPARATORS = "\n;|,"
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


class Codebook(NamedTuple):
    """The validated parameter `codes`.

    Attributes
    ----------
    codes : as the user gave them, in an array of objects.
    definitions : each code's name, followed by any description.
    examples : the example phrases of all the codes.
    example_codes : the position in `codes` of each example's code.
    is_non_answer : marks the codes that mean a non-answer, such as "Don't know".
    """

    codes: np.ndarray
    definitions: list[str]
    examples: list[str]
    example_codes: np.ndarray
    is_non_answer: np.ndarray


class Coding(NamedTuple):
    """The validated argument `y`.

    Attributes
    ----------
    rows : the positions of the documents that have been read.
    indicator : for each of those, which codes apply.
    """

    rows: np.ndarray
    indicator: sp.csr_matrix


def parse_codebook(codes: Any) -> Codebook:
    """Validate a list of codes, or a mapping from codes to descriptions or examples."""
    entries = _list_entries(codes)
    if not entries:
        raise ParameterError("codes is empty. A codebook needs at least one code.")
    _check_names([code for code, _ in entries])
    definitions, examples, example_codes, is_non_answer = [], [], [], []
    for position, (code, detail) in enumerate(entries):
        name, phrases = str(code).strip(), _list_phrases(code, detail)
        is_described = isinstance(detail, str) and bool(phrases)
        definitions.append(f"{name}: {phrases[0]}" if is_described else name)
        if not is_described:
            examples += phrases
            example_codes += [position] * len(phrases)
        # A name such as "X" looks like a non-answer, so prefer what explains it.
        is_non_answer.append(find_non_answers(phrases or [name]).any())
    return Codebook(
        np.array([code for code, _ in entries], dtype=object),
        definitions,
        examples,
        np.array(example_codes, np.intp),
        np.array(is_non_answer),
    )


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
        self.positions = {_key(code): position for position, code in enumerate(codes)}
        self.numbers: dict[float, list[int]] = defaultdict(list)
        for key, position in self.positions.items():
            if _NUMBER.fullmatch(key):
                self.numbers[float(key)].append(position)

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
        raise ValueError(
            f"y has the unknown code {unknown!r:.80} at position {row}. The nearest "
            f"known one is {self._find_nearest(unknown)!r}. Correct the entry, or add "
            "the code to the codebook."
        )

    def _find(self, name: Any) -> int | None:
        """Match a name, or else a number: a CSV file returns the code "07" as 7.0."""
        key = _key(name)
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
        return self.positions.get(key, -1 if _means_no_code(name) else None)

    def _find_nearest(self, name: Any) -> Any:
        if isinstance(name, str) and find_non_answers([name])[0]:
            return NONE_OF_THESE
        known = {_key(code): code for code in [*self.codes, NONE_OF_THESE]}
        return known[difflib.get_close_matches(_key(name), known, 1, cutoff=0)[0]]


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
    is_indexed_by_name = isinstance(codes, pd.Series) and (
        codes.index.name is not None or codes.index.dtype.kind == "O"
    )
    if isinstance(codes, Mapping) or is_indexed_by_name:
        return list(codes.items())
    codes = list(codes) if isinstance(codes, KeysView) else codes
    is_list = _is_collection(codes) and not isinstance(codes, Set | Iterator)
    if not is_list or hasattr(codes, "columns") or any(map(_is_collection, codes)):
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
        if _means_no_code(code):
            raise ParameterError(
                f"{code!r} cannot be a code, as it stands for the texts to which no "
                "code applies. Leave it out of the codebook; y may still use it."
            )
        if (key := _key(code)) in seen:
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
    return sorted({phrase.strip() for phrase in phrases})


def _list_cells(y: Any, codes: np.ndarray) -> list[Any]:
    """List the entries of a column, or the rows of a table of codes or indicators."""
    if sp.issparse(y) and y.shape[1] == len(codes):
        return [codes[columns] for columns in sp.lil_matrix(y != 0).rows]
    y = from_arrow(y)
    if isinstance(y, Mapping | Set) or sp.issparse(y) or not _is_collection(y):
        raise ValueError(f"y must have one entry for each document; got {y!r:.60}.")
    if hasattr(y, "columns") and {*map(_key, y.columns)} & {*map(_key, codes)}:
        return _list_marked_columns(
            pd.DataFrame(y.to_numpy(), columns=y.columns), codes
        )
    rows = list(y.to_numpy() if hasattr(y, "columns") else y)
    if all(_is_indicator(row, len(codes)) for row in rows) and not hasattr(
        y, "columns"
    ):
        return [
            None if _is_missing(row[0]) else codes[np.equal(row, 1)] for row in rows
        ]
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
    return is_binary or all(map(_is_missing, row))


def _list_marked_columns(table: pd.DataFrame, codes: np.ndarray) -> list[Any]:
    """Read a table with a column for each code. A blank beside a number is a zero."""
    keys = set(map(_key, table.columns))
    if lacking := [code for code in codes if _key(code) not in keys]:
        raise ValueError(
            f"y has a column for some codes, but none for {lacking[0]!r}. If that code "
            "applies to none of the coded texts, add a column of zeros."
        )
    is_filled = ~table.map(_is_missing).to_numpy(bool)
    numbers = table.apply(pd.to_numeric, errors="coerce").to_numpy(
        float, na_value=np.nan
    )
    for row, column in np.argwhere(is_filled & ~np.isin(numbers, (0, 1)))[:1]:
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


def _key(code: Any) -> str:
    """Normalise a name. Case folding leaves a dot above the Turkish capital I."""
    key = name_key(unicodedata.normalize("NFKC", str(code)))
    return key.replace(" ", "").replace("i\u0307", "i")


def _means_no_code(name: Any) -> bool:
    return _key(name) == _key(NONE_OF_THESE) or is_reserved(str(name))


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _is_missing(cell: Any) -> bool:
    return is_blank(cell) if isinstance(cell, str) else pd.isna(cell) is True
