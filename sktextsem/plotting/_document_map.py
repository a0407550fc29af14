"""An interactive report on the themes of a corpus."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from sktextsem._adapters import PublicWords, Themes, read_themes
from sktextsem._core.columns import check_same_index
from sktextsem._core.parameters import Seed, check_flag, check_integer, draw_seed
from sktextsem._core.sampling import stratified_order
from sktextsem.inspection import make_summary_table
from sktextsem.plotting._columns import read_columns
from sktextsem.plotting._content import (
    describe_documents,
    describe_layouts,
    describe_themes,
    quantize_proportions,
    select_documents,
    theme_codes,
)
from sktextsem.plotting._layout import (
    MAX_SAMPLE_SIZE,
    Projection,
    check_layout_options,
    drawable_rows,
    lay_out,
)
from sktextsem.plotting._page import Page, pluralize
from sktextsem.plotting._report import add_report, read_rating


class DocumentMap(Page):
    """A report on the themes of a corpus, with a map, a search, filters and the texts.

    It opens on a ranked list of the themes. With ratings, that shows what the
    complaints about each theme cost, and with dates, which themes are rising. Each
    theme has its own view, with quotations and its texts. The map uses t-SNE, and PCA
    and MDS can be shown beside it. See :doc:`/guide/pages`.

    Make a page with :meth:`from_estimator`. It displays in a notebook, and :meth:`save`
    writes it as one HTML file. It holds up to 250,000 documents.

    Attributes
    ----------
    summary_ : DataFrame
        The table of :func:`~sktextsem.inspection.summarize`, over all documents. With
        ``show_text=False`` the examples are titles or positions, and rare words and
        names are left out, as in the page.
    coordinates_ : DataFrame
        A row for each document that is drawn when the page opens: its main ``theme``,
        ``pca_x``, ``pca_y``, ``mds_x``, ``mds_y``, ``tsne_x`` and ``tsne_y``. It has
        the pandas index of X. If X has none, or with ``show_text=False``, it is indexed
        by the documents' positions in X.
    trustworthiness_ : dict
        For "pca", "mds" and "tsne", how well each document's ten nearest neighbours on
        the map match its true neighbours: 1 at best, and about 0.5 by chance.
    perplexity_ : float or None
        The perplexity of t-SNE. None if there are fewer than four distinct documents,
        since those can be drawn in a plane exactly and t-SNE is not run.

    Examples
    --------
    >>> from sktextsem import TCREExplainer
    >>> from sktextsem.plotting import DocumentMap
    >>> texts = ["green tea", "black tea", "night bus", "school bus"] * 5
    >>> themes = TCREExplainer().fit(texts, [0, 0, 1, 1] * 5)
    >>> page = DocumentMap.from_estimator(themes, texts, random_state=0)
    >>> page
    <DocumentMap: 20 documents in 2 themes>
    >>> page.save("themes.html")  # doctest: +SKIP
    """

    _name = "document_map"
    _styles = ("frame", "report", "map", "screens", "print")
    summary_: pd.DataFrame
    coordinates_: pd.DataFrame
    trustworthiness_: dict[str, float]
    perplexity_: float | None

    @classmethod
    def from_estimator(
        cls,
        model: BaseEstimator,
        X: Any,
        *,
        titles: Any = None,
        metadata: Any = None,
        rating: Any = None,
        names: Any = None,
        show_text: bool = True,
        title: str = "Theme report",
        n_words: int = 10,
        feature_names: Any = None,
        max_documents: int = 2500,
        perplexity: float | str = "auto",
        random_state: Seed = None,
        verbose: bool = False,
    ) -> "DocumentMap":
        """Make the page from a fitted model's themes and features.

        A topic model's proportions are compared by Jensen-Shannon distance, and a
        clusterer's features by Euclidean distance. Blank documents are counted, but are
        not drawn and are excluded from shares. A document with several themes is drawn
        with its main theme, and is counted and listed under each of them.

        Parameters
        ----------
        model : estimator
            A fitted :class:`~sktextsem.ThemeModel`, topic model, clusterer, classifier
            or :class:`~sktextsem.TCREExplainer`, or a Pipeline or search that holds
            one.
        X : iterable of str, or matrix
            The documents, in the form that `model` takes.
        titles : array-like of shape (n_documents,), default=None
            Shown above each text, and in place of the quotation of a long or hidden
            one. A pandas index must be that of X.
        metadata : DataFrame, dict of columns or one column, default=None
            Further values for each document, to show, filter, sort and break the themes
            down by. A column of dates or years adds each theme's trend. A column that
            equals X is dropped. A pandas index must be that of X.
        rating : str or array-like of shape (n_documents,), default=None
            The name of a column of `metadata`, or each document's rating, in any form
            that :func:`~sktextsem.inspection.topic_impact` takes. The page then has
            that function's table, and lists the most damaging theme first. For a model
            without an encoder, the tone comes from the default
            :class:`~sktextsem.PretrainedEncoder`. If X is a matrix, the page has only
            the mean ratings.
        names : list or dict, default=None
            The themes' names: in order, or by id. By default the model's own, or else
            a phrase from each theme's texts. Names must differ.
        show_text : bool, default=True
            If False, the HTML file and this object omit the texts, the pandas index of
            X, and any word or generated name that occurs in fewer than three distinct
            documents. They keep the titles and metadata that do not repeat the texts,
            and the names that you gave.
        title : str, default="Theme report"
            The page's heading.
        n_words : int, default=10
            The number of words for each theme.
        feature_names : array-like of str, default=None
            The vocabulary, if `model` does not hold it.
        max_documents : int, default=2500
            The maximum number of points that a map draws at a time. With more
            documents, the map opens with a sample stratified by theme, and draws others
            as the reader selects or zooms. At most 2,500 documents are projected, and
            the coordinates of the rest are interpolated.
        perplexity : float or "auto", default="auto"
            For t-SNE; it is lowered to less than the number of distinct documents.
            "auto" keeps the most trustworthy of 10, 30 and 60.
        random_state : int, RandomState or None, default=None
            Seeds the sample, which determines the maps.
        verbose : bool, default=False
            Whether to show a progress bar.

        Returns
        -------
        DocumentMap
            The page.
        """
        check_flag("show_text", show_text)
        check_integer("n_words", n_words)
        check_layout_options(max_documents, perplexity)
        check_same_index(X=X, titles=titles, metadata=metadata, rating=rating)
        seed = draw_seed(random_state)
        X, titles, rating = (
            list(v) if isinstance(v, Iterator) else v for v in (X, titles, rating)
        )
        themes = read_themes(
            model,
            X,
            n_words=n_words if show_text else PublicWords.OVERSAMPLING * n_words,
            feature_names=feature_names,
            names=names,
            needs_vocabulary=False,
        )
        columns = read_columns(themes, titles, metadata, show_text)
        if rating is not None:
            rating = read_rating(rating, metadata, themes.n_documents)
            if all(column.cells != rating.column.cells for column in columns):
                columns.append(rating.column)
        if not show_text:
            public = PublicWords(model, X, themes.documents, feature_names)
            # The index can hold e-mail addresses or the like, and is never shown.
            themes = replace(public.restrict(themes, n_words), index=None)
            if all(column.role != "title" for column in columns):
                titles = range(themes.n_documents)  # keeps the texts out of summary_
        on_map, blank = _select_rows(themes, min(max_documents, MAX_SAMPLE_SIZE), seed)
        rows = np.concatenate([on_map, blank])
        documents = describe_documents(themes, rows, columns)
        n_drawn = min(int(max_documents), len(on_map))
        maps = lay_out(
            themes.features, on_map, n_drawn, themes.metric, perplexity, seed, verbose
        )

        page = cls()
        page.summary_ = make_summary_table(themes, titles=titles)
        page.coordinates_ = _tabulate_coordinates(themes, on_map[:n_drawn], maps)
        page.trustworthiness_ = {name: maps[name].trustworthiness for name in maps}
        page.perplexity_ = maps["tsne"].perplexity
        page._title, page._subtitle = str(title), _make_subtitle(themes)
        page._content = describe_themes(themes, show_text, "Theme") | {
            "documents": documents,
            "layouts": describe_layouts(maps),
            "maxDrawn": n_drawn,
            "metric": themes.metric,
        }
        if themes.memberships is not None:
            proportions = themes.memberships[rows]
            page._content["proportions"] = quantize_proportions(proportions)
        add_report(page._content, model, themes, rows, rating, show_text)
        return page


def _select_rows(
    themes: Themes, sample_size: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Choose the documents that the page holds.

    Returns two arrays of positions in X: the documents to draw, in `stratified_order`,
    and the blank documents.
    """
    codes, held = theme_codes(themes), select_documents(themes, seed)
    on_map = np.intersect1d(held, drawable_rows(themes))
    order = stratified_order(codes[on_map], sample_size, seed)
    return on_map[order], np.setdiff1d(held, on_map)


def _tabulate_coordinates(
    themes: Themes, rows: np.ndarray, maps: dict[str, Projection]
) -> pd.DataFrame:
    table = pd.DataFrame({"theme": themes.labels[rows]}, themes.document_index[rows])
    for method, projection in maps.items():
        table[[f"{method}_x", f"{method}_y"]] = projection.points[: len(rows)]
    return table.iloc[np.argsort(rows)]


def _make_subtitle(themes: Themes) -> str:
    documents = pluralize(themes.n_documents, "document")
    text = f"{documents} in {pluralize(len(themes.ids), 'theme')}"
    if themes.parents is not None:
        text += f", under {pluralize(len(themes.parents.ids), 'parent')}"
    n_without = int((themes.theme_positions < 0).sum())
    return f"{text}; {n_without:,} blank or without a theme" if n_without else text
