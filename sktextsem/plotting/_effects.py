"""The effects of covariates on themes."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from sktextsem._adapters import GivenNames
from sktextsem._core.columns import check_same_index
from sktextsem._core.limits import check_limit
from sktextsem._core.pipelines import FeatureNames
from sktextsem.inspection import make_effects_table
from sktextsem.plotting._figure import (
    LABEL_WIDTH,
    get_panels,
    import_pyplot,
    one_line,
    render_literally,
    set_tick_labels,
    text_width,
)
from sktextsem.plotting._input import caption_themes, read_named_themes, select_themes
from sktextsem.plotting._style import (
    FALSE_DISCOVERY_RATE,
    INSIGNIFICANT_COLOR,
    SIGNIFICANT_COLOR,
)

_MAX_THEMES = 300
_MAX_COLUMNS = 3


class EffectsDisplay:
    """How each theme's share changes with each term, with intervals.

    Each term has a panel, and each theme a row, in the order of the first term's
    effects. The panels of one covariate share their x axis. A point is filled where
    the q-value is under 0.05. Make one with :meth:`from_estimator`.

    Parameters
    ----------
    effects : DataFrame
        As :func:`~sktextsem.inspection.topic_effects` returns it, or some of its rows.
    names : list or dict, default=None
        The themes' names: in order, or by id.

    Attributes
    ----------
    ax_ : ndarray of matplotlib Axes
        One for each term.
    figure_ : matplotlib Figure
        The figure that contains the Axes.

    Examples
    --------
    >>> from sktextsem import TCREExplainer
    >>> from sktextsem.plotting import EffectsDisplay
    >>> texts = ["green tea"] * 10 + ["night bus"] * 10
    >>> explainer = TCREExplainer().fit(texts, [0] * 10 + [1] * 10)
    >>> years = {"year": range(2000, 2020)}
    >>> display = EffectsDisplay.from_estimator(
    ...     explainer, texts, years, names=["Drinks", "Travel"]
    ... )
    >>> [label.get_text() for label in display.ax_[0].get_yticklabels()]
    ['1: Travel', '0: Drinks']
    """

    def __init__(self, effects: pd.DataFrame, *, names: GivenNames = None) -> None:
        self.effects = effects
        self.names = names

    @classmethod
    def from_estimator(
        cls,
        model: BaseEstimator,
        X: Any,
        covariates: Any,
        *,
        themes: Iterable[Hashable] | None = None,
        confidence: float = 0.95,
        names: GivenNames = None,
        feature_names: FeatureNames = None,
        level: str = "theme",
        ax: Any = None,
    ) -> "EffectsDisplay":
        """Plot what :func:`~sktextsem.inspection.topic_effects` returns.

        Parameters
        ----------
        model : estimator
            A fitted topic model, clusterer or explainer, or a Pipeline or search
            that holds one.
        X : iterable of str, or matrix
            The documents, in the form that `model` takes.
        covariates : DataFrame, dict of columns, or array-like
            Each document's numbers, categories and dates. A pandas index must be that
            of X.
        themes : list of ids, default=None
            The themes to draw; by default all. The q-values are adjusted for all of the
            model's themes, including those that are not drawn.
        confidence : float, default=0.95
            The level of the intervals.
        names : list or dict, default=None
            The themes' names: in order, or by id. By default the model's, or else
            generated from the texts.
        feature_names : array-like of str, default=None
            The vocabulary, if `model` does not hold it.
        level : {"theme", "parent"}, default="theme"
            Whether to draw the themes or their parents.
        ax : matplotlib Axes or array of them, default=None
            Where to draw; by default a new figure. A single Axes is split into panels.

        Returns
        -------
        EffectsDisplay
            The display, with its figure drawn.
        """
        check_same_index(X=X, covariates=covariates)
        fitted = read_named_themes(model, X, feature_names, names=names, level=level)
        table = select_themes(
            make_effects_table(fitted, covariates, confidence), themes
        )
        return cls(table, names=fitted.names).plot(ax)

    def plot(self, ax: Any = None) -> "EffectsDisplay":
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes or array of them, default=None
            Where to draw; by default a new figure. A single Axes is split into panels.

        Returns
        -------
        EffectsDisplay
            This display.
        """
        table = self.effects.reset_index(drop=True)
        table[["effect", "lower", "upper"]] *= 100
        captions = caption_themes(table, self.names)
        remedy = "Choose some with themes=, or draw level='parent'."
        check_limit(len(captions), _MAX_THEMES, "themes", "EffectsDisplay", remedy)
        terms = table.groupby("term", sort=False)
        in_order = pd.concat(
            rows.sort_values("effect", ascending=False)["theme"] for _, rows in terms
        )
        order = pd.Index(in_order.drop_duplicates())
        labels = [captions[theme] for theme in order]
        size = 3.8, 1.3 + 0.2 * len(order)
        self.ax_ = get_panels(
            ax, terms.ngroups, _MAX_COLUMNS, size, (text_width(labels), 0)
        )
        units = self.effects.attrs.get("units", {})
        covariates = self.effects.attrs.get("covariates", {})
        first_panels: dict[str, Any] = {}
        for panel, (term, rows) in zip(self.ax_, terms):
            first = first_panels.setdefault(covariates.get(term, term), panel)
            if first is not panel:
                panel.sharex(first)
            _draw_effects(panel, rows, order)
            render_literally(
                panel.set_title(_format_title(term, units.get(term)), size="medium")
            )
            cell = panel.get_subplotspec()
            if panel is self.ax_[0] or cell is None or cell.is_first_col():
                set_tick_labels(panel.yaxis, range(len(order)), labels)
            else:
                panel.set_yticks([])
        _add_significance_legend(self.ax_[0])
        self.figure_ = self.ax_[0].figure
        return self


def _format_title(term: str, unit: str | None) -> str:
    """Join a term and its unit, on two lines if they are too long for one."""
    parts = [one_line(part) for part in (term, unit) if part]
    return (", " if len(", ".join(parts)) <= LABEL_WIDTH else "\n").join(parts)


def _draw_effects(panel: Any, rows: pd.DataFrame, order: pd.Index) -> None:
    y = order.get_indexer(rows["theme"])
    is_significant = rows["q_value"] < FALSE_DISCOVERY_RATE
    edge, fill = (
        np.where(is_significant, SIGNIFICANT_COLOR, other)
        for other in (INSIGNIFICANT_COLOR, "1.0")
    )
    panel.hlines(y, rows["lower"], rows["upper"], colors=edge, lw=1.2)
    panel.scatter(rows["effect"], y, s=20, facecolors=fill, edgecolors=edge, zorder=3)
    panel.axvline(0, color="0.3", lw=0.8, zorder=1)
    for row in range(0, len(order), 2):
        panel.axhspan(row - 0.5, row + 0.5, color="0.96", lw=0, zorder=0)
    # Leave an empty row at the bottom for the legend.
    panel.set_ylim(len(order) + 0.8, -0.5)
    panel.set_xlabel("Change in share (percentage points)")
    panel.locator_params(axis="x", nbins=5)
    panel.tick_params(axis="y", length=0)
    panel.spines["left"].set_visible(False)


def _add_significance_legend(panel: Any) -> None:
    point = {"marker": "o", "ms": 4.5, "ls": ""}
    handles = [
        import_pyplot().Line2D([], [], color=SIGNIFICANT_COLOR, **point),
        import_pyplot().Line2D([], [], color=INSIGNIFICANT_COLOR, mfc="white", **point),
    ]
    panel.legend(
        handles,
        [f"q {sign} {FALSE_DISCOVERY_RATE}" for sign in "<≥"],
        loc="lower right",
        ncols=2,
        fontsize="small",
        edgecolor="none",
        framealpha=1,
        borderaxespad=0.1,
        borderpad=0.2,
        handletextpad=0,
        columnspacing=0.6,
    )
