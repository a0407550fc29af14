"""A page on which to explore documents by theme."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from sktextsem._core.extras import require
from sktextsem._core.parameters import check_flag, check_integer, draw_seed
from sktextsem.inspection._documents import summary_of
from sktextsem.plotting._embedding import (
    METHODS,
    check_options,
    drawable,
    project,
    sample,
)
from sktextsem.plotting._page import Page, count, document_cells, theme_entries
from sktextsem.plotting._style import shorten, strings_of
from sktextsem.themes._reading import read_themes
from sktextsem.themes._record import Themes

_EXAMPLE_LENGTH = 300


class DocumentMap(Page):
    """A page with the summary of themes, three linked maps, a search and a table.

    The maps are PCA, MDS and t-SNE. A lasso or box in one selects in all, and the
    table lists the selection. Make one with :meth:`from_estimator`. It shows in a
    notebook, and :meth:`save` writes one file to send on. It needs the ``plot`` extra.

    Attributes
    ----------
    summary_ : DataFrame
        What :func:`~sktextsem.inspection.summarize` gives, over all documents.
    coordinates_ : DataFrame
        A row for each document that is drawn, indexed by its position in X:
        ``theme``, ``pca_x``, ``pca_y``, ``mds_x``, ``mds_y``, ``tsne_x``, ``tsne_y``.
    trustworthiness_ : dict
        For "pca", "mds" and "tsne", how far a document's ten nearest neighbours on the
        map are its true ones: 1 at best, and about 0.5 by chance.
    perplexity_ : float or None
        The perplexity of t-SNE; None for under four distinct documents, which a plane
        holds as they are.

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
    summary_: pd.DataFrame
    coordinates_: pd.DataFrame
    trustworthiness_: dict[str, float]
    perplexity_: float | None

    @classmethod
    def from_estimator(
        cls,
        model: Any,
        X: Any,
        *,
        titles: Any = None,
        metadata: Any = None,
        names: Any = None,
        show_text: bool = True,
        title: str = "Document map",
        n_words: int = 10,
        feature_names: Any = None,
        max_documents: int = 2500,
        perplexity: float | str = "auto",
        random_state: Any = None,
        verbose: bool = False,
    ) -> "DocumentMap":
        """Map documents as a fitted model sees them.

        A topic model's proportions are compared by Jensen-Shannon distance, and a
        point's area is its largest topic's share. A clusterer's features are compared
        by Euclidean distance. Blank documents are counted but not drawn.

        Parameters
        ----------
        model : estimator
            A fitted topic model, clusterer or :class:`~sktextsem.TCREExplainer`, or a
            Pipeline or search that holds one.
        X : iterable of str, or matrix
            The documents, as `model` takes them.
        titles : array-like of shape (n_documents,), default=None
            Shown on hover, in the table and as the themes' examples.
        metadata : DataFrame, dict of columns or one column, default=None
            Further values for each document, by position, to show and to search.
        names : list or dict, default=None
            The themes' names: in order, or by id. By default their first words.
        show_text : bool, default=True
            If False, no document's text enters the file. Titles, metadata and the
            themes' words still do.
        title : str, default="Document map"
            The page's heading.
        n_words : int, default=10
            The number of words for each theme.
        feature_names : array-like of str, default=None
            The vocabulary, if `model` does not hold it.
        max_documents : int, default=2500
            Past this many, the maps, search and table hold a sample stratified by
            theme, and the page says so. Memory grows with its square, and more than
            10,000 are refused.
        perplexity : float or "auto", default="auto"
            For t-SNE; it is lowered to less than the number of distinct documents.
            "auto" keeps the most trustworthy of 10, 30 and 60.
        random_state : int, RandomState or None, default=None
            Fixes the sample and the maps.
        verbose : bool, default=False
            Whether to show a progress bar.

        Returns
        -------
        DocumentMap
            The page.
        """
        require("bokeh", "plot", "DocumentMap")
        check_flag("show_text", show_text)
        check_integer("n_words", n_words)
        check_options(max_documents, perplexity)
        seed = draw_seed(random_state)
        themes = read_themes(
            model,
            X,
            n_words=n_words,
            feature_names=feature_names,
            needs_vocabulary=False,
        )
        if isinstance(titles, Iterator):
            titles = list(titles)
        placed = drawable(themes)
        rows = placed[sample(themes.theme_positions[placed], max_documents, seed)]
        entries = theme_entries(themes, names)
        documents = document_cells(themes, rows, titles, metadata, show_text)
        maps = project(
            themes.features[rows],
            themes.metric,
            list(METHODS),
            perplexity,
            seed,
            verbose,
        )

        page = cls()
        page.summary_ = summary_of(themes, titles=titles)
        page.coordinates_ = pd.DataFrame(
            {"theme": themes.labels[rows]}, index=pd.Index(rows, name="document")
        )
        for method, projection in maps.items():
            page.coordinates_[[f"{method}_x", f"{method}_y"]] = projection.points
        page.trustworthiness_ = {name: maps[name].trustworthiness for name in maps}
        page.perplexity_ = maps["tsne"].perplexity
        has_examples = titles is not None or (
            show_text and themes.documents is not None
        )
        page._title = str(title)
        page._content = {
            "subtitle": _subtitle(themes),
            "themes": _with_summary(entries, page.summary_, has_examples),
            "documents": documents,
            "sampledFrom": len(placed) if len(rows) < len(placed) else None,
            "metric": themes.metric,
            "trustworthiness": page.trustworthiness_,
            "perplexity": page.perplexity_,
        }
        return page

    def _parts(self) -> dict[str, str]:
        from sktextsem.plotting._map_plots import render_plots

        content = self._content
        return render_plots(self.coordinates_, content["documents"], content["themes"])


def _subtitle(themes: Themes) -> str:
    text = (
        f"{count(themes.n_documents, 'document')} in {count(len(themes.ids), 'theme')}"
    )
    n_without = int((themes.theme_positions < 0).sum())
    return f"{text}; {n_without:,} blank or without a theme" if n_without else text


def _with_summary(
    entries: list[dict[str, Any]], summary: pd.DataFrame, has_examples: bool
) -> list[dict[str, Any]]:
    for entry, (_, row) in zip(entries, summary.iterrows()):
        entry |= {"size": int(row["size"]), "share": float(row["share"])}
        if has_examples and row["examples"]:
            (example,) = strings_of("titles", row["examples"][:1], 1)
            entry["example"] = shorten(example, _EXAMPLE_LENGTH)
    return entries
