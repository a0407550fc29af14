"""Converting themes, documents and layouts to the JSON that the pages' scripts read.

Pickled pages store this data, so changing its keys needs a migration in ``_compat``.
"""

from dataclasses import replace
from typing import Any, TypedDict

import numpy as np
import pandas as pd
import scipy.sparse as sp

from sktextsem._adapters import Names, Themes, with_default_names
from sktextsem._core.sampling import stratified_order
from sktextsem._core.warnings import warn
from sktextsem._naming import NO_THEME
from sktextsem.plotting._columns import RawColumn, encode_columns, truncate_texts
from sktextsem.plotting._layout import METHODS, Projection
from sktextsem.plotting._page import Content
from sktextsem.plotting._style import GREY, assign_styles

#: The maximum number of documents in a page.
MAX_DOCUMENTS = 250_000
#: The maximum number of non-zero topic proportions in a page.
MAX_PROPORTIONS = 4_000_000

_DENOMINATORS = (10_000, 1_000, 100, 10)
_MAP_SIDE = 30_000  # coordinates are stored as integers from 0 to this


class PassageLists(TypedDict):
    """The passages of each document, in order.

    Those without a theme are left out, unless the document has no other. A blank
    document has one, with its code from `theme_codes`. `_report` adds further keys.
    """

    lengths: np.ndarray  # the number of passages of each document
    codes: np.ndarray  # the themes of all the passages, one document after another


class Documents(TypedDict):
    """The documents of a page. Each array has one entry per document."""

    position: np.ndarray  # the document's row in X
    theme: np.ndarray  # the main theme, from `theme_codes`
    passages: PassageLists
    isMultilabel: bool  # whether the model can give a document several themes
    strength: np.ndarray
    rank: np.ndarray  # by strength, from 0 for the strongest
    isShare: bool  # whether the strength is the largest topic proportion
    total: int  # the number of documents in X, of which the page may hold a sample
    cutAt: int | None  # the length to which texts were truncated
    columns: list[dict[str, Any]]  # the fields of `Column`


class Layout(TypedDict):
    """A 2-D layout of the non-blank documents, which come first in `Documents`."""

    method: str
    name: str
    x: np.ndarray
    y: np.ndarray
    trustworthiness: float
    perplexity: float | None


class Proportions(TypedDict):
    """A CSR matrix of documents by topics. A proportion is ``parts[i] / unit``."""

    starts: np.ndarray
    topics: np.ndarray
    parts: np.ndarray
    unit: int


def describe_themes(themes: Themes, show_text: bool, noun: str) -> Content:
    """Build the ``themes`` and ``parents`` lists of a page's content.

    Each entry has an ``id`` to show, a ``key`` for the URL, a ``name`` and ``words``. A
    theme also has a ``color``, a ``marker`` and the position of its ``parent``. Three
    extra entries follow the model's themes: for outliers, blank documents and
    non-answers.

    If no name can be generated for a theme, it is named ``f"{noun} {id}"``.
    """
    named = with_default_names(themes if show_text else _drop_texts(themes))
    ids = themes.ids.tolist()
    styles = assign_styles(ids)
    positions = themes.parent_positions
    parent_positions = [-1] * len(ids) if positions is None else positions.tolist()
    entries = [
        entry | styles[id_]._asdict() | {"parent": None if parent < 0 else parent}
        for entry, id_, parent in zip(
            _describe_level(themes, named.names, noun), ids, parent_positions
        )
    ]
    none = str(themes.ids_and_none[-1])
    entries += [
        describe_unassigned(none, none, themes.names.get(-1, NO_THEME)),
        describe_unassigned(none, f"{none} blank", "Blank") | {"isBlank": True},
        describe_unassigned(none, f"{none} no answer", "No answer") | {"isBlank": True},
    ]
    parents = []
    if themes.parents is not None and named.parents is not None:
        parents = _describe_level(themes.parents, named.parents.names, "Parent")
    return {"themes": entries, "parents": parents}


def describe_unassigned(id_: str, key: str, name: str) -> Content:
    """Make an entry in the list of themes for documents that have no theme."""
    style = {"color": GREY, "marker": "circle", "parent": None, "isRest": True}
    return {"id": id_, "key": key, "name": name, "words": [], **style}


def _drop_texts(themes: Themes) -> Themes:
    """Remove the texts, so that generated names come from the themes' words alone."""
    parents = themes.parents and _drop_texts(themes.parents)
    return replace(themes, documents=None, parents=parents)


def _describe_level(themes: Themes, generated: Names, noun: str) -> list[Content]:
    ids = themes.ids.tolist()
    # A theme whose id is a string uses it as the default name.
    given = {id_: id_ for id_ in ids if isinstance(id_, str)} | themes.names
    names = [given.get(id_, generated.get(id_, f"{noun} {id_}")) for id_ in ids]
    return [
        {"id": str(id_), "key": str(id_), "name": name, "words": list(map(str, words))}
        for id_, name, words in zip(ids, names, themes.words)
    ]


def theme_codes(themes: Themes) -> np.ndarray:
    """Return the index of each document's main theme in `describe_themes`' list."""
    unassigned = len(themes.ids) + themes.is_blank.astype(int) + themes.is_non_answer
    return np.where(themes.theme_positions < 0, unassigned, themes.theme_positions)


def select_documents(themes: Themes, seed: int) -> np.ndarray:
    """Choose the documents that a page holds: all, or else a sample with a warning."""
    if themes.n_documents <= MAX_DOCUMENTS:
        return np.arange(themes.n_documents)
    warn(
        f"A page holds {MAX_DOCUMENTS:,} documents at most, so this one has a sample "
        f"of the {themes.n_documents:,}. What it counts and finds covers only that "
        "sample. To keep all documents, split the corpus and make a page for each part."
    )
    return stratified_order(theme_codes(themes), MAX_DOCUMENTS, seed)[:MAX_DOCUMENTS]


def describe_documents(
    themes: Themes, rows: np.ndarray, columns: list[RawColumn]
) -> Documents:
    """Describe the documents at `rows`, in that order."""
    encoded, max_length = truncate_texts(encode_columns(columns, rows))
    codes = theme_codes(themes)[rows]
    # Ties in strength go to the larger theme, then to the closer document.
    tie_breakers = (rows, -themes.closeness[rows], codes, -np.bincount(codes)[codes])
    by_strength = np.lexsort((*tie_breakers, -themes.strength[rows]))
    return Documents(
        position=rows,
        theme=codes,
        passages=list_passages(themes, rows)[0],
        isMultilabel=themes.is_multilabel,
        strength=themes.strength[rows].astype(np.float64).round(3),
        rank=np.argsort(by_strength),
        isShare=themes.strength_is_share,
        total=themes.n_documents,
        cutAt=max_length,
        columns=[column._asdict() for column in encoded],
    )


def list_passages(themes: Themes, rows: np.ndarray) -> tuple[PassageLists, np.ndarray]:
    """List the passages of the documents at `rows`.

    Also returns each one's position in ``themes.passages``, or -1 if it only stands in
    for a blank document.
    """
    passages, main = themes.passages, theme_codes(themes)
    has_theme = passages.theme_positions >= 0
    kept = np.flatnonzero(has_theme | (themes.theme_positions[passages.documents] < 0))
    documents = passages.documents[kept]
    codes = np.where(has_theme[kept], passages.theme_positions[kept], main[documents])
    others = np.setdiff1d(np.arange(themes.n_documents), documents)
    table = pd.DataFrame(
        {"code": np.r_[codes, main[others]], "source": np.r_[kept, [-1] * len(others)]},
        index=np.r_[documents, others],
        dtype=np.int64,
    )
    lengths, table = np.bincount(table.index)[rows], table.loc[rows]
    lists = PassageLists(lengths=lengths, codes=table["code"].to_numpy())
    return lists, table["source"].to_numpy()


def describe_layouts(maps: dict[str, Projection]) -> list[Layout]:
    """Round each map to integer coordinates, keeping its aspect ratio."""
    layouts = []
    for method, (points, trustworthiness, perplexity) in maps.items():
        scale = _MAP_SIDE / (np.ptp(points, axis=0).max() or 1)
        x, y = np.rint((points - points.min(axis=0)) * scale).astype(np.int16).T
        layouts.append(
            Layout(
                method=method,
                name=METHODS[method],
                x=x,
                y=y,
                trustworthiness=trustworthiness,
                perplexity=perplexity,
            )
        )
    return layouts


def quantize_proportions(proportions: np.ndarray) -> Proportions:
    """Round topic proportions to the finest unit that `MAX_PROPORTIONS` allows.

    The page sums these to compute shares under any filter. Each rounding error is
    carried over to the topic's next document (error diffusion), so small proportions
    are not lost, and each topic's total is accurate to within half a unit.
    """
    for unit in _DENOMINATORS:
        n_nonzero = sum(np.minimum(unit * topic, 1).sum() for topic in proportions.T)
        if n_nonzero <= MAX_PROPORTIONS:
            break
    topics = [
        sp.csr_matrix(np.diff(np.rint(unit * topic.cumsum(dtype=float)), prepend=0))
        for topic in proportions.T
    ]
    parts = sp.vstack(topics, dtype=np.int32).T.tocsr()
    return Proportions(
        starts=parts.indptr, topics=parts.indices, parts=parts.data, unit=unit
    )
