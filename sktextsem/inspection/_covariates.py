"""From a table of numbers, categories and dates to the terms of a regression."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from sktextsem._core.columns import check_column
from sktextsem._core.documents import from_arrow
from sktextsem._core.limits import check_fits, check_limit
from sktextsem._core.warnings import warn

MAX_TERMS = 1000
_YEAR = pd.Timedelta(days=365.2425)
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean"}
_DATES = {"datetime64", "datetime", "date", "period"}


def on_a_scale(values: pd.Series | pd.Index) -> pd.Index | None:
    """Give numbers as floats and dates as local times; None for anything else.

    A period stands at its start, and a duration is a number of years.
    """
    index = pd.Index(values)
    kind = pd.api.types.infer_dtype(index)
    if kind in _NUMBERS:
        return index.astype(float)
    if kind in ("timedelta", "timedelta64"):
        return pd.to_timedelta(index) / _YEAR
    if kind == "period":
        return pd.PeriodIndex(index).to_timestamp()
    if kind in _DATES:
        # Objects may come from several time zones.
        return pd.to_datetime(index, utc=index.dtype == object).tz_localize(None)
    return None


def as_numbers(scale: pd.Index) -> np.ndarray:
    """Give what `on_a_scale` gave as floats: dates as years since the first."""
    if isinstance(scale, pd.DatetimeIndex):
        return ((scale - scale.min()) / _YEAR).to_numpy(float)
    return scale.to_numpy(float)


def terms_of(
    covariates: Any, n_documents: int, rows: np.ndarray
) -> tuple[list[str], list[str], np.ndarray]:
    """Give the terms' names, their units, and their values at `rows`."""
    names: list[str] = []
    units: list[str] = []
    blocks = []
    for name, values in _columns(covariates):
        column = _present(name, values, n_documents, rows)
        scale = on_a_scale(column)
        if scale is not None:
            names.append(name)
            units.append(_unit_of(column))
            blocks.append(_finite(name, as_numbers(scale), rows)[:, None])
            continue
        codes, levels = pd.factorize(column, sort=True)
        _check_levels(name, column, levels, len(names))
        names += [f"{name}[{level}]" for level in levels[1:]]
        units += [f"against {levels[0]}"] * (len(levels) - 1)
        blocks.append(codes[:, None] == np.arange(1, len(levels)))
    if not blocks:
        raise ValueError("covariates has no columns.")
    return names, units, np.hstack(blocks, dtype=float)


def _unit_of(column: pd.Series) -> str:
    kind = pd.api.types.infer_dtype(pd.Index(column))
    if kind == "boolean":
        return "against False"
    return "per unit" if kind in _NUMBERS else "per year"


def _columns(covariates: Any) -> Iterator[tuple[str, Any]]:
    covariates = from_arrow(covariates)
    if isinstance(covariates, list | tuple) and np.ndim(covariates[:1]) == 2:
        covariates = pd.DataFrame(covariates).add_prefix("x")
    if isinstance(covariates, Mapping | pd.DataFrame):
        yield from ((str(name), values) for name, values in covariates.items())
    elif hasattr(covariates, "get_columns"):  # polars
        yield from ((column.name, column) for column in covariates.get_columns())
    elif getattr(covariates, "ndim", 1) == 2:
        yield from ((f"x{i}", c) for i, c in enumerate(np.asarray(covariates).T))
    else:
        yield str(getattr(covariates, "name", None) or "x0"), covariates


def _present(name: str, values: Any, n_documents: int, rows: np.ndarray) -> pd.Series:
    column = check_column(f"The covariate {name!r}", values, n_documents)
    column = column.iloc[rows]
    if (is_missing := column.isna().to_numpy()).any():
        raise ValueError(
            f"The covariate {name!r} is missing at position {rows[is_missing][0]}. "
            "Leave those documents out, or fill it in, for example with .fillna()."
        )
    if column.nunique() < 2:
        raise ValueError(
            f"The covariate {name!r} is the same for all {len(rows):,} documents that "
            "have a theme, so it can have no effect."
        )
    return column


def _finite(name: str, numbers: np.ndarray, rows: np.ndarray) -> np.ndarray:
    if (is_infinite := np.isinf(numbers)).any():
        raise ValueError(
            f"The covariate {name!r} is infinite at position {rows[is_infinite][0]}."
        )
    return numbers


def _check_levels(name: str, column: pd.Series, levels: pd.Index, n_terms: int) -> None:
    remedy = (
        f"The covariate {name!r} gives a term for each of its {len(levels):,} values "
        "but the first. Convert text to numbers or dates with pd.to_numeric or "
        "pd.to_datetime, or join the rare values."
    )
    n_terms += len(levels) - 1
    most = min(MAX_TERMS, len(column) - 2)
    check_limit(n_terms, most, "terms here", "topic_effects", remedy)
    check_fits(50.0 * n_terms * len(column), "This regression", remedy)
    warn_if_written_out(f"The covariate {name!r}", levels)


def warn_if_written_out(name: str, levels: pd.Index) -> None:
    """Warn of numbers or dates that are text, as they are after ``read_csv``."""
    if len(levels) < 3 or levels.inferred_type != "string":
        return
    if levels.str.fullmatch(r"\s*[-+]?\d[\d\s.,:/TZ+-]*").all():
        warn(
            f"{name} is text, such as {levels[0]!r}, so its {len(levels):,} values are "
            "taken as categories, on no scale. Convert it with pd.to_numeric or "
            "pd.to_datetime; or, to keep the categories, with .astype('category')."
        )
