"""Each theme's share against its impact on the rating."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from sktextsem._adapters import LEVELS, GivenNames, check_names
from sktextsem._core.columns import check_same_index
from sktextsem._core.parameters import check_integer, check_option
from sktextsem._core.pipelines import FeatureNames
from sktextsem.inspection import make_impact_table
from sktextsem.plotting._figure import add_legend, get_axes, import_pyplot
from sktextsem.plotting._input import caption_themes, read_named_themes, select_themes
from sktextsem.plotting._point_labels import label_points
from sktextsem.plotting._style import (
    FALSE_DISCOVERY_RATE,
    INSIGNIFICANT_COLOR,
    SIGNIFICANT_COLOR,
)

_COLUMNS = ["share", "impact", "lower", "upper", "q_value"]
_N_COMMONEST = 3


class ImpactDisplay:
    """How common each theme is, against what complaints about it cost in the rating.

    Each theme is a point with its interval: the lower, the more damaging. A point is
    filled where the q-value is under 0.05. Themes whose impact is missing are left out.
    An impact is an association, and not proof of cause. Make one with
    :meth:`from_estimator`.

    Parameters
    ----------
    impact : DataFrame
        As :func:`~sktextsem.inspection.topic_impact` returns it, or some of its rows.
    names : list or dict, default=None
        The themes' names: in the order of the rows, or by id. By default the table's.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The Axes with the points.
    figure_ : matplotlib Figure
        The figure that contains the Axes.

    Examples
    --------
    >>> from sktextsem import ThemeModel
    >>> from sktextsem.plotting import ImpactDisplay
    >>> reviews = [
    ...     "The pizza was delicious but the waiter was rude.",
    ...     "Our waiter was lovely. Sadly the pizza was burnt.",
    ...     "Great pizza, friendly waiter",
    ... ] * 4
    >>> model = ThemeModel(2, unit="passage").fit(reviews)
    >>> display = ImpactDisplay.from_estimator(model, reviews, [2, 4, 5] * 4)
    >>> display.impact["name"].tolist()
    ['waiter', 'pizza']
    """

    def __init__(self, impact: pd.DataFrame, *, names: GivenNames = None) -> None:
        self.impact = impact
        self.names = names

    @classmethod
    def from_estimator(
        cls,
        model: BaseEstimator,
        X: Any,
        ratings: Any,
        *,
        themes: Iterable[Hashable] | None = None,
        n_labels: int = 10,
        confidence: float = 0.95,
        names: GivenNames = None,
        feature_names: FeatureNames = None,
        level: str = "theme",
        ax: Any = None,
    ) -> "ImpactDisplay":
        """Plot what :func:`~sktextsem.inspection.topic_impact` returns.

        Parameters
        ----------
        model : estimator
            A fitted model that :func:`~sktextsem.inspection.topic_impact` takes.
        X : iterable of str
            The documents.
        ratings : array-like of shape (n_documents,)
            Each document's rating; higher is better. A rating may be missing. A pandas
            index must be that of X.
        themes : list of ids, default=None
            The themes to draw; by default all. The impacts and q-values are estimated
            with all of the model's themes, including those that are not drawn.
        n_labels : int, default=10
            How many themes to name, as in :meth:`plot`.
        confidence : float, default=0.95
            The level of the intervals.
        names : list or dict, default=None
            The themes' names: in order, or by id. By default the model's, or else
            generated from the texts.
        feature_names : array-like of str, default=None
            The vocabulary, if `model` does not hold it.
        level : {"theme", "parent"}, default="theme"
            Whether to draw the themes or their parents.
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        ImpactDisplay
            The display, with its figure drawn.
        """
        check_integer("n_labels", n_labels, 0)
        check_option("level", level, LEVELS)
        check_same_index(X=X, ratings=ratings)
        fitted = read_named_themes(model, X, feature_names)
        table = make_impact_table(model, fitted, ratings, confidence, level)
        drawn = fitted.parents if level == "parent" else fitted
        assert drawn is not None
        names = drawn.names | check_names(names, drawn.ids.tolist(), drawn.names)
        table = select_themes(table.reset_index(), themes).set_index("theme")
        return cls(table, names=names).plot(ax, n_labels=n_labels)

    def plot(self, ax: Any = None, *, n_labels: int = 10) -> "ImpactDisplay":
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure. The names are placed for its
            present size.
        n_labels : int, default=10
            Name this many of the most damaging themes, and as many of the most damaging
            significant ones, which are often the same. Up to three of the commonest
            themes are named too. A name for which there is no room is left out.

        Returns
        -------
        ImpactDisplay
            This display.
        """
        check_integer("n_labels", n_labels, 0)
        table = self._make_points()
        is_significant = table["q_value"] < FALSE_DISCOVERY_RATE
        named = [
            *table.index[:n_labels],
            *table.index[is_significant][:n_labels],
            *table["share"].nlargest(min(n_labels, _N_COMMONEST)).index,
        ]
        is_named = table.index.isin(named)
        ax = get_axes(ax, (8.5, 5.5))
        _draw_points(ax, table, is_significant, is_named)
        _format_axes(ax, table["share"].max())
        points = table[["share", "impact"]].to_numpy()
        intervals = table[["share", "lower", "share", "upper"]].to_numpy()[is_named]
        lines = np.vstack([intervals, (0, 0, 100, 0)])
        captions = table["caption"][is_named]
        label_points(ax, points[is_named], captions, points=points, avoid=lines)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def _make_points(self) -> pd.DataFrame:
        """List the themes that have an impact, the most damaging first."""
        if not set(_COLUMNS) <= set(self.impact.columns):
            raise ValueError(
                f"impact needs the columns {_COLUMNS}, as the table of topic_impact "
                f"has; got {list(self.impact.columns)!r:.80}."
            )
        table = self.impact[_COLUMNS].rename_axis("theme").reset_index()
        own = self.impact["name"].dropna().to_dict() if "name" in self.impact else {}
        captions = caption_themes(table, self.names, own)
        table["caption"] = [captions[theme] for theme in table["theme"]]
        table["share"] *= 100
        table = table.dropna(subset="impact").sort_values("impact", kind="stable")
        if table.empty:
            raise ValueError("There is nothing to draw: no theme has an impact.")
        return table


def _draw_points(
    ax: Any, table: pd.DataFrame, is_significant: pd.Series, is_named: np.ndarray
) -> None:
    edge, fill = (
        np.where(is_significant, SIGNIFICANT_COLOR, other)
        for other in (INSIGNIFICANT_COLOR, "1.0")
    )
    # Pale intervals keep a hundred minor themes from hiding the few that matter.
    colors = np.where(is_named | is_significant, edge, "0.85")
    ax.vlines(table["share"], table["lower"], table["upper"], colors=colors, lw=1)
    ax.scatter(
        table["share"],
        table["impact"],
        s=np.where(is_named, 36, 16),
        facecolors=fill,
        edgecolors=edge,
        zorder=3,
    )
    ax.axhline(0, color="0.3", lw=0.8, zorder=1)


def _format_axes(ax: Any, largest_share: float) -> None:
    ax.set_xlim(0, min(1.15 * largest_share, 105) or 1)
    ax.xaxis.set_major_formatter("{x:g}%")
    ax.set_xlabel("Share of documents that mention the theme")
    ax.set_ylabel(
        "Change in the mean rating that goes with\ncomplaints (lower is worse)"
    )
    line = import_pyplot().Line2D
    handles = [
        line([], [], ls="", marker="o", color=SIGNIFICANT_COLOR),
        line([], [], ls="", marker="o", color=INSIGNIFICANT_COLOR, mfc="white"),
        line([], [], ls="", marker="|", color=INSIGNIFICANT_COLOR, ms=12),
    ]
    add_legend(
        ax,
        handles,
        [f"Significant (q < {FALSE_DISCOVERY_RATE})", "Could be chance", "Interval"],
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=3,
        fontsize="small",
        handletextpad=0,
        columnspacing=0.8,
    )
