"""Reading and checking the arguments that several displays take."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from sktextsem._adapters import (
    N_NAMING_WORDS,
    GivenNames,
    Names,
    Themes,
    names_by_id,
    read_themes,
    with_default_names,
)
from sktextsem._core.columns import check_column, check_labels
from sktextsem._core.pipelines import FeatureNames
from sktextsem._core.privacy import MIN_TEXTS
from sktextsem.plotting._style import caption


def read_named_themes(
    model: BaseEstimator,
    X: Any,
    feature_names: FeatureNames = None,
    *,
    names: GivenNames = None,
    level: str = "theme",
) -> Themes:
    """Read a model's themes on X, and generate the names that are missing.

    A model without a vocabulary is accepted, since a figure can show ids alone.
    """
    themes = read_themes(
        model,
        X,
        n_words=N_NAMING_WORDS,
        feature_names=feature_names,
        names=names,
        level=level,
        needs_vocabulary=False,
        min_texts=MIN_TEXTS,
    )
    return with_default_names(themes)


def select_themes(
    table: pd.DataFrame, themes: Iterable[Hashable] | None
) -> pd.DataFrame:
    """Keep the rows whose ``theme`` is in `themes`, in that order. None keeps all."""
    if themes is None:
        return table
    ids = table["theme"].drop_duplicates().tolist()
    is_list = isinstance(themes, Iterable) and not isinstance(themes, str)
    chosen = list(dict.fromkeys(themes)) if is_list else []
    if not chosen or not set(chosen) <= set(ids):
        raise ValueError(
            f"themes must be a list of ids from {ids!r:.80}; got {themes!r:.80}."
        )
    return pd.concat(
        [table[table["theme"] == id_] for id_ in chosen], ignore_index=True
    )


def caption_themes(
    table: pd.DataFrame, names: GivenNames, defaults: Names | None = None
) -> dict[Any, str]:
    """Map each id in a table's ``theme`` column to its caption.

    The table may be a subset, so a dict of names may include ids that are not in it.
    `defaults` names the themes that `names` does not.
    """
    themes = table["theme"].drop_duplicates().tolist()
    if not themes:
        raise ValueError("The table has no rows to draw.")
    if isinstance(names, Mapping | pd.Series) and any(id_ in names for id_ in themes):
        names = {id_: names[id_] for id_ in themes if id_ in names}
    checked = (defaults or {}) | names_by_id(names, themes)
    return {theme: caption(theme, checked) for theme in themes}


def check_y(y: Any, n_documents: int) -> np.ndarray:
    """Check that `y` has a label for each document, and return them as an array."""
    codes, distinct = check_labels("y", y, n_documents)
    return np.asarray(distinct.infer_objects())[codes]


def to_strings(name: str, values: Any, n_documents: int) -> list[str]:
    """Format a column with one value for each document. Missing values become ""."""
    if type(values).__module__.startswith("polars") and len(values.shape) == 1:
        values = values.to_list()  # NumPy would turn integers with nulls into floats
    if isinstance(values, list):
        # pandas' string dtype cannot hold a lone surrogate, and a Python string can.
        values = pd.Series(values, dtype=object)
    column = check_column(name, values, n_documents)
    if column.dtype != object:
        # Write 12.0 as "12", and a date at midnight without its time.
        column = column.convert_dtypes().astype("string")
    return [
        "" if missing else str(cell) for cell, missing in zip(column, column.isna())
    ]
