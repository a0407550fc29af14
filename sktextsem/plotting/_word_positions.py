"""Where in their documents words first appear."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from sklearn.base import BaseEstimator

from sktextsem.inspection import top_words, word_positions
from sktextsem.plotting._figure import add_legend, get_axes, one_line, size_with_legend
from sktextsem.plotting._style import COLORS

_N_BINS = 200
_MIN_BANDWIDTH = 0.02


class WordPositionsDisplay:
    """The density of each word's first position, from a text's start to its end.

    It is a Gaussian kernel density estimate with Silverman's bandwidth, reflected at
    both ends of the text. Make one with :meth:`from_documents` or
    :meth:`from_estimator`.

    Parameters
    ----------
    positions : DataFrame
        As :func:`~sktextsem.inspection.word_positions` returns it.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The Axes of the plot.
    figure_ : matplotlib Figure
        The figure that contains the Axes.

    Examples
    --------
    >>> from sktextsem.plotting import WordPositionsDisplay
    >>> texts = ["Tea is served at five", "Tea first, then the bus"]
    >>> display = WordPositionsDisplay.from_documents(texts, ["tea", "bus"])
    >>> [text.get_text() for text in display.ax_.get_legend().get_texts()]
    ['tea (n = 2)', 'bus (n = 1)']
    """

    def __init__(self, positions: pd.DataFrame) -> None:
        self.positions = positions

    @classmethod
    def from_documents(
        cls, X: Any, words: Any, *, ax: Any = None
    ) -> "WordPositionsDisplay":
        """Plot where some words first appear.

        Parameters
        ----------
        X : iterable of str
            The documents.
        words : str or list of str
            The words or phrases. One that never appears is listed without a curve.
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        WordPositionsDisplay
            The display, with its figure drawn.
        """
        words = [words] if isinstance(words, str) else list(dict.fromkeys(words))
        positions = word_positions(X, words)
        return cls(positions.astype({"word": pd.CategoricalDtype(words)})).plot(ax)

    @classmethod
    def from_estimator(
        cls,
        model: BaseEstimator,
        X: Any,
        *,
        theme: Any,
        n_words: int = 3,
        ax: Any = None,
    ) -> "WordPositionsDisplay":
        """Plot where a theme's top words first appear.

        Parameters
        ----------
        model : estimator
            A model for :func:`~sktextsem.inspection.top_words` that holds a vocabulary.
        X : iterable of str
            The documents.
        theme : int or label
            The theme's id.
        n_words : int, default=3
            The maximum number of words to show.
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        WordPositionsDisplay
            The display, with its figure drawn.
        """
        table = top_words(model, n_words)
        if theme not in table:
            raise ValueError(
                f"theme must be one of the ids {list(table)!r:.80}; got {theme!r}."
            )
        return cls.from_documents(X, table[theme].dropna(), ax=ax)

    def plot(self, ax: Any = None) -> "WordPositionsDisplay":
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        WordPositionsDisplay
            This display.
        """
        x = (np.arange(_N_BINS) + 0.5) / _N_BINS
        words = self.positions.groupby("word", observed=False)["position"]
        labels = [f"{one_line(word, 24)} (n = {len(found):,})" for word, found in words]
        is_few = len(labels) <= 8
        ax = get_axes(
            ax, (6.4, 4.0) if is_few else size_with_legend((6.4, 4.0), labels)
        )
        lines = []
        for (_, found), color, dashes in zip(
            words, cycle(COLORS), cycle(["-", "--", "-."])
        ):
            density = _density(found.to_numpy())
            lines += ax.plot(x, density, dashes, color=color)
            ax.fill_between(x, density, color=color, alpha=0.08, lw=0)
        ax.set(xlabel="First position, as a share of the text", ylabel="Density")
        ax.set(xlim=(0, 1), ylim=0)
        add_legend(ax, lines, labels, **({"loc": "best"} if is_few else {}))
        self.ax_, self.figure_ = ax, ax.figure
        return self


def _density(positions: np.ndarray) -> np.ndarray:
    """Compute a binned kernel density estimate on [0, 1]."""
    if not len(positions):
        return np.full(_N_BINS, np.nan)
    spread = min(positions.std(), np.ptp(np.percentile(positions, [25, 75])) / 1.34)
    bandwidth = max(0.9 * spread * len(positions) ** -0.2, _MIN_BANDWIDTH)
    heights = np.histogram(positions, _N_BINS, (0, 1), density=True)[0]
    return gaussian_filter1d(heights, bandwidth * _N_BINS, mode="reflect")
