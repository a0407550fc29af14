"""Escaping users' text so that a spreadsheet shows it as text."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

MAX_CELL_LENGTH = 32_767  # Excel's limit, in UTF-16 code units

# Replacements for the characters that XML, and therefore an Excel workbook, cannot
# store, and for lone surrogates, which UTF-8 cannot encode.
_REPLACEMENTS = {
    **dict.fromkeys([*range(0x09), *range(0x0E, 0x20)], " "),
    **dict.fromkeys([0x0B, 0x0C, 0x0D], "\n"),
    **dict.fromkeys([*range(0xD800, 0xE000), 0xFFFE, 0xFFFF], "\ufffd"),
}
# Matches a formula or an Excel error value. A formula starts with =, +, - or @, and
# East Asian editions of Excel also accept the full-width forms of these signs.
_FORMULA = re.compile(
    r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|#(?:N/A|NAME\?|(?:NULL|DIV/0|VALUE|REF|NUM)!)$"
)
# pandas reads these cells as missing.
_MISSING = re.compile(
    r"N/A|n/a|NA|<NA>|NULL|null|None|NaN|nan|#NA|#N/A N/A|-?1\.#(?:IND|QNAN)"
)
_NUMBER = re.compile(r"[+-][\d.]*")


def escape_cell(text: str) -> str:
    """Make a text safe for CSV and Excel, so that it is read back as text."""
    text = text.replace("\r\n", "\n").translate(_REPLACEMENTS)
    if _needs_escape(text):
        text = "'" + text
    units = text.encode("utf-16-le")
    if len(units) > 2 * MAX_CELL_LENGTH:
        return units[: 2 * (MAX_CELL_LENGTH - 1)].decode("utf-16-le", "ignore") + "…"
    return text


def unescape_cell(cell: str) -> str:
    """Remove the apostrophe that `escape_cell` puts before some texts."""
    return cell[1:] if cell.startswith("'") and _needs_escape(cell[1:]) else cell


def _needs_escape(text: str) -> bool:
    """Check whether a program would read the text as a formula or a missing value."""
    is_formula = _FORMULA.match(text) and not _NUMBER.fullmatch(text)
    return bool(is_formula or _MISSING.fullmatch(text))


def escape_cells(values: Iterable[Any]) -> np.ndarray:
    """Apply `escape_cell` to each string in `values`, and keep the other values."""
    if isinstance(values, np.ndarray) and values.dtype.kind not in "OU":
        return values
    cells = [
        escape_cell(str(cell)) if isinstance(cell, str) else cell for cell in values
    ]
    return np.array(cells, dtype=object)
