"""The parts of a document map that make it a report: ratings, tone, impact, quotations.

They come from the functions behind `topic_impact`, `label_passages` and `top_passages`,
so the page and those tables agree.
"""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from sktextsem._adapters import LEVELS, Themes
from sktextsem._core.groups import rows_by_group
from sktextsem._core.warnings import warn
from sktextsem.inspection import (
    TONE_CLASSES,
    Quotations,
    check_ratings,
    classify_tones,
    locate_passages,
    score_tones,
    tabulate_impact,
)
from sktextsem.plotting._columns import RawColumn, read_metadata_column, split_metadata
from sktextsem.plotting._content import list_passages
from sktextsem.plotting._page import Content

_N_QUOTATIONS = 3
# If the median passage has more characters, as articles do, the best quotations are
# only the odd short texts. The page then shows the most typical texts instead.
_MAX_QUOTED_LENGTH = 400
# Scores of quotations are stored as multiples of this. A finer step would only make the
# file larger.
_SCORE_STEP = 0.02
_TWO_CODE_UNITS = re.compile("[\U00010000-\U0010ffff]")


class Rating(NamedTuple):
    """Each document's rating: as the user wrote it, and as a number or NaN."""

    column: RawColumn
    values: np.ndarray


def read_rating(rating: Any, metadata: Any, n_documents: int) -> Rating:
    """Read a column of `metadata` by its name, or a value for each document."""
    if isinstance(rating, Iterable) and not isinstance(rating, str):
        name = str(getattr(rating, "name", None) or "Rating")
    else:
        name, columns = str(rating), dict(split_metadata(metadata))
        if name not in columns:
            raise ValueError(
                "rating must be the name of a column of metadata, or have a value for "
                f"each document; got {rating!r:.40}, and the columns are "
                f"{list(columns)!r:.200}."
            )
        rating = columns[name]
    values = check_ratings(rating, n_documents)
    if np.isnan(values).all():
        raise ValueError(f"Every rating in {name!r} is missing.")
    return Rating(read_metadata_column(name, rating, n_documents), values)


def add_report(
    content: Content,
    model: BaseEstimator,
    themes: Themes,
    rows: np.ndarray,
    rating: Rating | None,
    show_text: bool,
) -> None:
    """Add to the `content` of a map of the documents at `rows`, in place.

    ``rating`` has the ratings' ``name``, ``range`` and ``values``. Themes and parents
    get ``impact`` and ``quotations``, and the documents' passages get ``tones``,
    ``spans`` and ``scores``. A key is left out if the model or the arguments cannot
    give it.
    """
    if rating is not None:
        values = _with_nulls(pd.Series(rating.values[rows])).tolist()
        ends = [f"{end(rating.values):g}" for end in (np.nanmin, np.nanmax)]
        content["rating"] = {
            "name": rating.column.name,
            "range": ends,
            "values": values,
        }
    if themes.passages.cleaned is None:
        return

    passages, sources = content["documents"]["passages"], list_passages(themes, rows)[1]
    levels = dict(
        zip(LEVELS, [content["themes"][: len(themes.ids)], content["parents"]])
    )
    levels = {level: entries for level, entries in levels.items() if entries}
    tones = np.zeros(len(themes.passages.documents))
    # Whole texts without ratings are as likely to be news or questions as opinions.
    if rating is not None or themes.is_multilabel:
        tones = score_tones(model, themes, None if rating is None else rating.values)
    if (classes := classify_tones(tones)).any():
        passages["tones"] = _take(classes, sources)
        if rating is not None:
            for level, entries in levels.items():
                _add_impacts(entries, themes, level, rating.values, tones)

    if show_text:
        spans, texts = locate_passages(themes)
        passages["spans"] = [
            _take(ends, sources) for ends in _to_utf16(themes, spans).T
        ]
        if not texts or np.median(list(map(len, texts))) > _MAX_QUOTED_LENGTH:
            return
        quotations = Quotations(themes, texts, tones)
        scores = np.rint(quotations.score_all() / _SCORE_STEP).astype(int)
        passages["scores"] = _take(scores, sources)
        for level, entries in levels.items():
            _add_quotations(entries, quotations, level, sources)


def _add_impacts(
    entries: list[Content],
    themes: Themes,
    level: str,
    ratings: np.ndarray,
    tones: np.ndarray,
) -> None:
    grouped = themes.at_level(level)
    try:
        table = tabulate_impact(grouped, ratings, tones).loc[grouped.ids]
    except ValueError as error:
        # The rest of the page is still worth having.
        warn(f"The page has no impact for its {level}s, as topic_impact says: {error}")
        return
    estimates = _with_nulls(table[["impact", "lower", "upper", "q_value"]])
    for entry, row in zip(entries, estimates.to_numpy()):
        if row[0] is not None:
            entry["impact"] = dict(zip(["value", "lower", "upper", "qValue"], row))


def _add_quotations(
    entries: list[Content], quotations: Quotations, level: str, sources: np.ndarray
) -> None:
    """Give each entry the places of its quotations in the page, by class of tone.

    The class 0 stands for any tone.
    """
    places = {source: place for place, source in enumerate(sources.tolist())}
    for tone, key in [(None, 0), *TONE_CLASSES.items()]:
        for entry, chosen in zip(
            entries, quotations.choose(level, tone, _N_QUOTATIONS)
        ):
            held = [places[source] for source in chosen if source in places]
            entry.setdefault("quotations", {})[key] = held


def _to_utf16(themes: Themes, spans: np.ndarray) -> np.ndarray:
    """Convert offsets to those of JavaScript, in which an emoji has a length of two."""
    assert themes.documents is not None
    converted = spans.copy()
    passages = rows_by_group(themes.passages.documents, themes.n_documents)
    for text, rows in zip(themes.documents, passages):
        if not text.isascii():
            starts = [match.start() for match in _TWO_CODE_UNITS.finditer(text)]
            converted[rows] += np.searchsorted(starts, spans[rows])
    return converted


def _take(values: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """Select the values of some passages, with 0 for the source -1."""
    return np.append(values, 0)[sources]


def _with_nulls(values: pd.Series | pd.DataFrame) -> pd.Series | pd.DataFrame:
    """Replace NaN, which JSON lacks, with None."""
    return values.astype(object).where(values.notna(), None)
