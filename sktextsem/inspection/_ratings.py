"""Reading ratings as people store them."""

from typing import Any

import numpy as np
import pandas as pd

from sktextsem._core.columns import check_column
from sktextsem._core.warnings import warn

# A value is probably a code for "no answer", such as 99, if its distance from the other
# values is this many times their range, and they are enough to be a scale.
_CODE_DISTANCE, _MIN_SCALE_POINTS = 3, 4


def check_ratings(ratings: Any, n_documents: int) -> np.ndarray:
    """Convert ratings to floats, with NaN for gaps.

    Ordered categories are numbered from 1, unless they are numbers themselves.
    """
    column = check_column("ratings", ratings, n_documents)
    if column.dtype.kind in "mM":
        raise ValueError("ratings must be numbers, but holds dates or durations.")
    cells = column.astype(object).map(_read_cell)
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    is_text = np.isnan(numbers) & cells.notna().to_numpy()
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        if is_text.any():
            numbers = np.where(column.isna(), np.nan, column.cat.codes + 1.0)
    elif is_text.any():
        raise ValueError(
            f"ratings holds text with no order, such as {cells[is_text].iloc[0]!r:.40} "
            f"at position {is_text.argmax()}. List its values from worst to best, as "
            "in pd.Categorical(ratings, ['poor', 'fair', 'good'], ordered=True), or "
            "convert it with pd.to_numeric(ratings, errors='coerce')."
        )
    if np.isinf(numbers).any():
        raise ValueError(
            f"ratings is infinite at position {np.isinf(numbers).argmax()}."
        )
    _warn_of_codes(np.unique(numbers[~np.isnan(numbers)]))
    return numbers


def _read_cell(cell: object) -> object:
    """Convert a blank or missing cell to None, and a boolean to 0 or 1."""
    if isinstance(cell, str):
        text = cell.strip()
        return {"": None, "false": 0, "true": 1}.get(text.lower(), text)
    if isinstance(cell, bool | np.bool_):
        return int(cell)
    return None if pd.isna(cell) is True else cell


def _warn_of_codes(values: np.ndarray) -> None:
    """Warn of a gap in the sorted, distinct `values` that no scale would have."""
    if len(values) <= _MIN_SCALE_POINTS:
        return
    cut = np.diff(values).argmax() + 1
    codes, scale = sorted((values[:cut], values[cut:]), key=len)
    gap = values[cut] - values[cut - 1]
    if len(scale) >= _MIN_SCALE_POINTS and gap > _CODE_DISTANCE * np.ptp(scale):
        warn(
            f"ratings has {codes[0]:g}, far from the others, which run from "
            f"{scale[0]:g} to {scale[-1]:g}. If it stands for a missing answer, "
            "replace it with NaN."
        )
