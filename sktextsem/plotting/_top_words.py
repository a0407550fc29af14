"""Bar charts of each theme's top words."""

from collections.abc import Mapping
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd

from sktextsem._adapters import (
    GivenNames,
    ModelOrMatrix,
    check_names,
    get_adapter,
    names_by_id,
)
from sktextsem._core.pipelines import FeatureNames
from sktextsem.inspection import rank_words
from sktextsem.plotting._figure import (
    get_panels,
    one_line,
    render_literally,
    set_tick_labels,
    text_width,
)
from sktextsem.plotting._style import assign_styles, caption

_TITLE_WIDTH = 20


class TopWordsDisplay:
    """The top words of each topic, component, cluster or class, as bars.

    Make one with :meth:`from_estimator`.

    Parameters
    ----------
    words : dict of Series
        For each theme's id, weights indexed by word, in the order to draw.
    names : list or dict, default=None
        The themes' names: in order, or by id.

    Attributes
    ----------
    ax_ : ndarray of matplotlib Axes
        One for each theme.
    figure_ : matplotlib Figure
        The figure that contains the Axes.

    Examples
    --------
    >>> from sktextsem import TCREExplainer
    >>> from sktextsem.plotting import TopWordsDisplay
    >>> texts = ["green tea", "black tea", "night bus", "school bus"] * 5
    >>> explainer = TCREExplainer().fit(texts, [0, 0, 1, 1] * 5)
    >>> display = TopWordsDisplay.from_estimator(explainer, 1, names=["drink", "ride"])
    >>> display.ax_[1].get_title(), display.words[1].index[0]
    ('1: ride', 'night bus')
    """

    def __init__(
        self, words: Mapping[Any, pd.Series], *, names: GivenNames = None
    ) -> None:
        self.words = words
        self.names = names

    @classmethod
    def from_estimator(
        cls,
        model: ModelOrMatrix,
        n_words: int = 10,
        *,
        ranking: str = "weight",
        relevance_weight: float = 0.6,
        feature_names: FeatureNames = None,
        themes: Any = None,
        names: GivenNames = None,
        ax: Any = None,
        level: str = "theme",
    ) -> "TopWordsDisplay":
        """Plot the words that :func:`~sktextsem.inspection.top_words` lists.

        A bar's length is the word's probability for a topic model, and its signed
        weight for other models. `ranking` affects only the choice and order of words.

        Parameters
        ----------
        model : estimator
            A fitted model with word weights, or a Pipeline or search that holds one.
        n_words : int, default=10
            The maximum number of words for each theme.
        ranking : {"weight", "absolute", "score", "relevance"}, default="weight"
            As in :func:`~sktextsem.inspection.top_words`.
        relevance_weight : float, default=0.6
            From 0 (lift) to 1 (probability), for ``ranking="relevance"``.
        feature_names : array-like of str, default=None
            The vocabulary, if `model` does not hold it.
        themes : list, default=None
            The ids of the themes to show, at most 100; by default all.
        names : list or dict, default=None
            The themes' names: a list with one for each of the model's themes, or a dict
            by id. They override the model's own names.
        ax : matplotlib Axes or array of them, default=None
            Where to draw; by default a new figure. A single Axes is split into panels.
        level : {"theme", "parent"}, default="theme"
            Whether to draw the themes or their parents.

        Returns
        -------
        TopWordsDisplay
            The display, with its figure drawn.
        """
        ids, words, weights = rank_words(
            model,
            n_words,
            ranking,
            relevance_weight=relevance_weight,
            feature_names=feature_names,
            level=level,
        )
        bars = dict(zip(ids.tolist(), map(pd.Series, weights, words)))
        if not bars:
            raise ValueError("There is nothing to draw: the model has no themes.")
        own = get_adapter(model).names_at(level)
        names = own | check_names(names, bars, own)
        chosen = list(bars) if themes is None else np.ravel(themes).tolist()
        if not chosen or any(theme not in bars for theme in chosen):
            raise ValueError(
                f"themes must list some of the ids {list(bars)!r:.80}; got {themes!r}."
            )
        return cls(
            {theme: bars[theme] for theme in chosen},
            names={theme: names[theme] for theme in chosen if theme in names},
        ).plot(ax)

    def plot(self, ax: Any = None) -> "TopWordsDisplay":
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes or array of them, default=None
            Where to draw; by default a new figure. A single Axes is split into panels.

        Returns
        -------
        TopWordsDisplay
            This display.
        """
        styles, names = assign_styles(self.words), names_by_id(self.names, self.words)
        n_rows = max(1, *map(len, self.words.values()))
        longest = max(text_width(bars.index) for bars in self.words.values())
        titles = {
            theme: wrap(one_line(caption(theme, names), 60), _TITLE_WIDTH)
            for theme in self.words
        }
        n_lines = max(map(len, titles.values()))
        widest = max(1.4, *(1.3 * text_width(lines) for lines in titles.values()))
        size = (widest + longest, 0.57 + 0.18 * n_lines + 0.19 * n_rows)
        axes = get_panels(ax, len(self.words), 5 if len(self.words) > 16 else 4, size)
        for panel, (theme, bars) in zip(axes, self.words.items()):
            rows = np.arange(len(bars))
            panel.barh(rows, bars.to_numpy(), height=0.75, color=styles[theme].color)
            panel.axvline(0, color="0.2", lw=0.8)
            set_tick_labels(panel.yaxis, rows, bars.index)
            panel.set_ylim(n_rows - 0.4, -0.6)
            panel.tick_params(axis="y", length=0)
            panel.tick_params(axis="x", labelsize="small")
            panel.locator_params(axis="x", nbins=2)
            panel.spines["left"].set_visible(False)
            title = "\n".join(titles[theme])
            render_literally(panel.set_title(title, size="medium", weight="bold"))
        if ax is None:
            axes[0].figure.supxlabel("Weight of the word", size="medium")
        self.ax_, self.figure_ = axes, axes[0].figure
        return self
