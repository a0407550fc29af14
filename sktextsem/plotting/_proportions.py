"""Documents as mixtures of topics."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from sktextsem._adapters import GivenNames, names_by_id
from sktextsem._core.columns import check_same_index
from sktextsem._core.pipelines import FeatureNames
from sktextsem._core.sampling import evenly_spaced_rows
from sktextsem.plotting._figure import (
    add_legend,
    get_axes,
    one_line,
    set_tick_labels,
    size_with_legend,
)
from sktextsem.plotting._input import read_named_themes, to_strings
from sktextsem.plotting._style import assign_styles, caption, contrast_color

_MAX_BARS = 40
_MAX_STRIPES = 2000  # more than a figure's width in pixels


class TopicProportionsDisplay:
    """Each document's shares of the topics.

    Up to 40 documents get a labelled bar each, in their own order. More are drawn as
    thin stripes, grouped by their largest topic. Make one with
    :meth:`from_estimator`.

    Parameters
    ----------
    proportions : array-like of shape (n_documents, n_topics)
        Rows that sum to one; zeros for a document without words.
    titles : array-like of shape (n_documents,), default=None
        The bars' labels; by default the documents' positions.
    names : list or dict, default=None
        The topics' names: in order, or by id.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The Axes of the plot.
    figure_ : matplotlib Figure
        The figure that contains the Axes.

    Examples
    --------
    >>> from sktextsem.plotting import TopicProportionsDisplay
    >>> display = TopicProportionsDisplay(
    ...     [[0.9, 0.1], [0.4, 0.6]], titles=["Tea", "Tea on the bus"]
    ... ).plot()
    >>> [bar.get_width().item() for bar in display.ax_.containers[0]]
    [0.9, 0.4]
    """

    def __init__(
        self, proportions: Any, *, titles: Any = None, names: GivenNames = None
    ) -> None:
        self.proportions = proportions
        self.titles = titles
        self.names = names

    @classmethod
    def from_estimator(
        cls,
        model: BaseEstimator,
        X: Any,
        *,
        titles: Any = None,
        names: GivenNames = None,
        feature_names: FeatureNames = None,
        ax: Any = None,
    ) -> "TopicProportionsDisplay":
        """Plot the result of a fitted topic model's ``transform``.

        Parameters
        ----------
        model : estimator
            A fitted topic model, or a Pipeline or search that holds one.
        X : iterable of str, or matrix
            The documents, in the form that `model` takes.
        titles : array-like of shape (n_documents,), default=None
            The bars' labels; by default the start of each text, or its position. The
            display stores only the part of a text that it draws.
        names : list or dict, default=None
            The topics' names: in order, or by id. By default generated from the texts.
        feature_names : array-like of str, default=None
            The vocabulary, if `model` does not hold it.
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        TopicProportionsDisplay
            The display, with its figure drawn.
        """
        check_same_index(X=X, titles=titles)
        themes = read_named_themes(model, X, feature_names, names=names)
        if themes.memberships is None:
            raise ValueError(
                f"{type(themes.model).__name__} has no topic proportions. For "
                "the sizes of clusters, use summarize or PrevalenceDisplay."
            )
        if titles is not None:
            titles = to_strings("titles", titles, themes.n_documents)
        elif themes.documents is not None and themes.n_documents <= _MAX_BARS:
            titles = list(map(one_line, themes.documents))
        return cls(
            themes.memberships * (themes.theme_positions >= 0)[:, None],
            titles=titles,
            names=themes.names,
        ).plot(ax)

    def plot(self, ax: Any = None) -> "TopicProportionsDisplay":
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        TopicProportionsDisplay
            This display.
        """
        shares = np.asarray(self.proportions, dtype=float)
        styles = assign_styles(range(shares.shape[1]))
        names = names_by_id(self.names, styles)
        colors = [style.color for style in styles.values()]
        has_bars = len(shares) <= _MAX_BARS
        if not shares.any():
            raise ValueError("No document has a word that the model knows.")
        captions = [caption(topic, names) for topic in styles]
        height = 0.9 + 0.27 * len(shares) if has_bars else 4.0
        ax = get_axes(ax, size_with_legend((7.5, height), captions))
        handles = (self._draw_bars if has_bars else _draw_stripes)(ax, shares, colors)
        add_legend(ax, handles, captions)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def _draw_bars(self, ax: Any, shares: np.ndarray, colors: list[str]) -> list[Any]:
        rows, lefts = np.arange(len(shares)), shares.cumsum(axis=1) - shares
        bars = [
            ax.barh(rows, share, left=left, color=color, ec="w", lw=0.4)
            for share, left, color in zip(shares.T, lefts.T, colors)
        ]
        for row, topic in np.argwhere(shares >= 0.07):
            _annotate_topic(
                ax, lefts[row, topic] + shares[row, topic] / 2, row, topic, colors
            )
        titles = rows if self.titles is None else self.titles
        set_tick_labels(ax.yaxis, rows, to_strings("titles", titles, len(rows)))
        ax.set(
            xlabel="Share of the document", xlim=(0, 1), ylim=(len(rows) - 0.4, -0.6)
        )
        ax.tick_params(axis="y", length=0)
        return bars


def _draw_stripes(ax: Any, shares: np.ndarray, colors: list[str]) -> list[Any]:
    """Draw a stacked area chart of the documents, sorted by their largest topic."""
    shares = shares[shares.any(axis=1)]
    n_documents = len(shares)
    order = np.lexsort((-shares.max(axis=1), shares.argmax(axis=1)))
    shares = shares[order[evenly_spaced_rows(n_documents, _MAX_STRIPES)]]
    x = np.linspace(0, n_documents, len(shares) + 1)
    layers = ax.stackplot(
        x, np.vstack([shares, shares[-1:]]).T, colors=colors, step="post", lw=0
    )
    largest = shares.argmax(axis=1)
    for topic in np.flatnonzero(np.bincount(largest) >= 0.025 * len(shares)).tolist():
        row = int(np.median(np.flatnonzero(largest == topic)))
        height = shares[row, :topic].sum() + shares[row, topic] / 2
        _annotate_topic(ax, x[row], height, topic, colors)
    ax.set(xlabel="Documents, by largest topic", ylabel="Share of the document")
    ax.set(xlim=(0, n_documents), ylim=(0, 1))
    return layers


def _annotate_topic(ax: Any, x: float, y: float, topic: int, colors: list[str]) -> None:
    """Write a topic's id on its area, so that it is not identified by colour alone."""
    color = contrast_color(colors[topic])
    ax.text(x, y, str(topic), color=color, ha="center", va="center", size="small")
