"""Reading ratings as people store them."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from sktextsem._core.columns import check_column
from sktextsem._core.warnings import warn
from sktextsem.text import find_non_answers

_BOOLEANS = {"false": 0, "true": 1, "no": 0, "yes": 1}
# A number, perhaps with a decimal comma, a scale or a label: "4,5", "4/5", "4 - Good".
_match_rating = re.compile(
    r"([-+]?\d+(?:\.\d+|,\d\d?)?)(?:\D*|(?: ?/ ?| of | out of )(\d+)\D*)"
).fullmatch
# Whole numbers are a scale if there are this many in a row. A lone value beyond them is
# probably a code for "no answer" if it is negative, or this far above, as 9 is above 5.
_MIN_SCALE_POINTS, _CODE_DISTANCE = 4, 4


def check_ratings(ratings: Any, n_documents: int) -> np.ndarray:
    """Convert ratings to floats, with NaN for gaps."""
    column = check_column("ratings", ratings, n_documents)
    if column.dtype.kind in "mM":
        raise ValueError("ratings must be numbers, but holds dates or durations.")
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        codes, values = column.cat.codes, _number_categories(column.cat.categories)
    else:
        codes, cells = pd.factorize(column.astype(object))
        values, is_text = _read_numbers(list(cells))
        if is_text.any():
            raise ValueError(
                f"ratings holds text with no order, such as {cells[is_text][0]!r:.40} "
                f"at position {np.argmax(codes == is_text.argmax())}. List its values "
                "from worst to best, as in pd.Categorical(ratings, ['poor', 'fair', "
                "'good'], ordered=True). A value that is not listed counts as missing."
            )
    numbers = np.append(values, np.nan)[codes]
    if np.isinf(numbers).any():
        raise ValueError(
            f"ratings is infinite at position {np.isinf(numbers).argmax()}."
        )
    _warn_of_codes(np.unique(numbers[~np.isnan(numbers)]))
    return numbers


def _number_categories(categories: pd.Index) -> np.ndarray:
    """Number ordered categories from 1, unless they are rising numbers themselves."""
    numbers, is_text = _read_numbers(list(categories))
    # "Don't know" is a gap, but "None" is a step of the scale "None, Low, High".
    is_step = (
        ~np.isnan(numbers) | is_text | (categories.astype(str).str.lower() == "none")
    )
    if not np.isnan(numbers[is_step]).any() and (np.diff(numbers[is_step]) > 0).all():
        return numbers
    is_sorted = (
        categories.inferred_type == "string" and categories.is_monotonic_increasing
    )
    if is_sorted and len(categories) >= _MIN_SCALE_POINTS:
        warn(
            "The categories of ratings are in alphabetical order: "
            f"{list(categories)!r:.80}. If that is not from worst to best, pass the "
            "right order to pd.Categorical."
        )
    return np.where(is_step, np.cumsum(is_step), np.nan)


def _read_numbers(cells: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    """Convert cells to numbers, and mark those that are neither numbers nor gaps."""
    numbers, is_text = np.full(len(cells), np.nan), np.zeros(len(cells), bool)
    scales = set()
    for i, cell in enumerate(cells):
        text = unicodedata.normalize("NFKC", str(cell)).strip().lower()
        if text in _BOOLEANS:
            numbers[i] = _BOOLEANS[text]
        elif not np.isnan(number := float(pd.to_numeric(text, errors="coerce"))):
            numbers[i] = number
        elif match := _match_rating(text):
            numbers[i] = float(match[1].replace(",", "."))
            scales.add(match[2])
        else:
            is_text[i] = bool(text) and not find_non_answers([text])[0]
    if len(scales - {None}) > 1:
        listed = " and ".join(sorted(scales - {None})[:2])
        raise ValueError(f"ratings mixes scales: out of {listed}. Convert them to one.")
    return numbers, is_text


def _warn_of_codes(values: np.ndarray) -> None:
    """Warn if either end of the sorted, distinct `values` is off the scale."""
    if len(values) <= _MIN_SCALE_POINTS:
        return
    for code, scale, is_far in [
        (values[0], values[1:], values[0] < 0 <= values[1] and values[-1] > 3),
        (values[-1], values[:-1], values[-1] >= values[-2] + _CODE_DISTANCE),
    ]:
        if is_far and (np.diff(scale) <= 1).all():
            warn(
                f"ratings has {code:g}, far from the others, which run from "
                f"{scale[0]:g} to {scale[-1]:g}. If it stands for a missing answer, "
                "replace it with NaN."
            )
