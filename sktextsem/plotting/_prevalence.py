"""Themes by group of documents."""

from typing import Any

import numpy as np
import pandas as pd

from sktextsem.inspection._prevalence import prevalence_of
from sktextsem.plotting._canvas import (
    as_typed,
    label_ticks,
    legend,
    one_axes,
    one_line,
    panels,
    pen,
)
from sktextsem.plotting._reading import themes_to_draw
from sktextsem.plotting._style import caption, styles_of
from sktextsem.themes._record import check_names

_MAX_GROUPS_IN_A_ROW = 5


class PrevalenceDisplay:
    """Each theme's mean share in each group of documents, with intervals.

    Up to five groups are drawn side by side in a row for each theme. More, such as
    months, are evenly spaced in a panel for each theme.
    Make one with :meth:`from_estimator`.

    Parameters
    ----------
    prevalence : DataFrame
        As :func:`~sktextsem.inspection.topic_prevalence` gives it, or some of its
        rows.
    names : list or dict, default=None
        The themes' names: in order, or by id.

    Attributes
    ----------
    ax_ : matplotlib Axes, or ndarray of them
        One for all themes, or one for each.
    figure_ : matplotlib Figure
        Their figure.

    Examples
    --------
    >>> from sktextsem import TCREExplainer
    >>> from sktextsem.plotting import PrevalenceDisplay
    >>> texts = ["green tea", "black tea", "night bus", "school bus"] * 5
    >>> explainer = TCREExplainer().fit(texts, [0, 0, 1, 1] * 5)
    >>> days = ["Mon", "Mon", "Mon", "Tue"] * 5
    >>> display = PrevalenceDisplay.from_estimator(explainer, texts, days)
    >>> [text.get_text() for text in display.ax_.get_legend().get_texts()]
    ['Mon (n = 15)', 'Tue (n = 5)']
    """

    def __init__(self, prevalence: pd.DataFrame, *, names: Any = None) -> None:
        self.prevalence = prevalence
        self.names = names

    @classmethod
    def from_estimator(
        cls,
        model: Any,
        X: Any,
        groups: Any,
        *,
        confidence: float = 0.95,
        names: Any = None,
        feature_names: Any = None,
        ax: Any = None,
    ) -> "PrevalenceDisplay":
        """Plot what :func:`~sktextsem.inspection.topic_prevalence` gives.

        Parameters
        ----------
        model : estimator
            A fitted topic model, clusterer or explainer, or a Pipeline or search
            that holds one.
        X : iterable of str, or matrix
            The documents, as `model` takes them.
        groups : array-like of shape (n_documents,)
            Each document's group, such as its source or month.
        confidence : float, default=0.95
            The level of the intervals.
        names : list or dict, default=None
            The themes' names: in order, or by id. By default their first words.
        feature_names : array-like of str, default=None
            The vocabulary, if `model` does not hold it.
        ax : matplotlib Axes or array of them, default=None
            Where to draw; by default a new figure. A single Axes is split.

        Returns
        -------
        PrevalenceDisplay
            The display, drawn.
        """
        themes = themes_to_draw(model, X, feature_names, names=names)
        table = prevalence_of(themes, groups, confidence)
        return cls(table, names=themes.names).plot(ax)

    def plot(self, ax: Any = None) -> "PrevalenceDisplay":
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes or array of them, default=None
            Where to draw; by default a new figure. A single Axes is split.

        Returns
        -------
        PrevalenceDisplay
            This display.
        """
        table = self.prevalence.copy()
        table[["prevalence", "lower", "upper"]] *= 100
        themes = table["theme"].drop_duplicates().tolist()
        names = check_names(self.names, themes)
        captions = {theme: caption(theme, names) for theme in themes}
        is_few = table["group"].nunique() <= _MAX_GROUPS_IN_A_ROW
        self.ax_ = (_draw_rows if is_few else _draw_panels)(ax, table, captions)
        self.figure_ = np.ravel(self.ax_)[0].figure
        return self


def _draw_rows(ax: Any, table: pd.DataFrame, captions: dict[Any, str]) -> Any:
    groups = table.groupby("group", sort=False, observed=True)
    ax = one_axes(ax, (9.0, 1.0 + len(captions) * (0.15 + 0.09 * groups.ngroups)))
    styles, themes = styles_of(range(groups.ngroups)), pd.Index(captions)
    handles, labels = [], []
    for slot, (name, (_, rows)) in enumerate(zip(_group_names(table), groups)):
        y = themes.get_indexer(rows["theme"]) + 0.8 * ((slot + 0.5) / len(styles) - 0.5)
        ax.hlines(y, rows["lower"], rows["upper"], color=styles[slot].color)
        handles += ax.plot(rows["prevalence"], y, ls="", ms=5, **pen(styles[slot]))
        labels.append(f"{one_line(name, 24)} (n = {rows['n_documents'].iloc[0]:,})")
    for row in range(0, len(themes), 2):
        ax.axhspan(row - 0.5, row + 0.5, color="0.96", lw=0, zorder=0)
    label_ticks(ax.yaxis, range(len(themes)), captions.values())
    ax.set(xlabel="Prevalence (%)", xlim=0, ylim=(len(themes) - 0.5, -0.5))
    ax.tick_params(axis="y", length=0)
    legend(ax, handles, labels)
    return ax


def _draw_panels(ax: Any, table: pd.DataFrame, captions: dict[Any, str]) -> Any:
    styles, names = styles_of(captions), _group_names(table)
    groups = pd.Index(table["group"].drop_duplicates())
    is_ordered = groups.inferred_type not in ("string", "categorical", "mixed")
    # The names of ordered groups can be guessed from a few; others need their own.
    ticks = np.arange(len(groups))[:: -(-len(groups) // (6 if is_ordered else 50))]
    width = max(2.8, 0.8 + 0.22 * len(ticks))
    axes = panels(ax, len(captions), int(12 // width), (width, 2.3))
    for panel, (theme, title) in zip(axes, captions.items()):
        rows = table[table["theme"] == theme]
        x, look = groups.get_indexer(rows["group"]), pen(styles[theme])
        panel.vlines(x, rows["lower"], rows["upper"], color=look["color"], alpha=0.5)
        panel.plot(x, rows["prevalence"], ls="-" if is_ordered else "", ms=4, **look)
        label_ticks(
            panel.xaxis, ticks, [one_line(names[i], 16) for i in ticks], room=22
        )
        panel.set_ylim(0, 1.05 * table["upper"].max())
        panel.yaxis.set_major_formatter("{x:g}%")
        panel.tick_params(labelsize="small")
        as_typed(panel.set_title(one_line(title, 28), size="medium"))
    return axes


def _group_names(table: pd.DataFrame) -> list[str]:
    return table["group"].drop_duplicates().astype(str).tolist()
