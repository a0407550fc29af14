"""The prevalence of themes by group of documents, or over time."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from sktextsem._adapters import GivenNames
from sktextsem._core.columns import check_groups, check_same_index
from sktextsem._core.dates import AmbiguousDatesError, to_numbers, to_scale
from sktextsem._core.parameters import check_flag
from sktextsem._core.pipelines import FeatureNames
from sktextsem.inspection import fit_prevalence_curves, make_prevalence_table
from sktextsem.plotting._figure import (
    add_legend,
    get_axes,
    get_panels,
    one_line,
    render_literally,
    set_tick_labels,
)
from sktextsem.plotting._input import caption_themes, read_named_themes, select_themes
from sktextsem.plotting._style import assign_styles

_MAX_GROUPS_IN_A_ROW = 5
# With smooth=True and more distinct times than this, the plotted points are grouped
# into half this many bins of equal width.
_MAX_POINTS = 60


class PrevalenceDisplay:
    """Each theme's mean share in each group of documents, with intervals.

    Each theme has a panel. Numbers and dates are drawn on a continuous axis, and other
    groups are evenly spaced. With up to five groups there is instead a single panel,
    with a row for each theme and a marker for each group, unless the groups are
    unevenly spaced numbers or dates. Make one with :meth:`from_estimator`.

    Parameters
    ----------
    prevalence : DataFrame
        As :func:`~sktextsem.inspection.topic_prevalence` returns it, or some of its
        rows.
    names : list or dict, default=None
        The themes' names: in order, or by id.
    curves : DataFrame, default=None
        Smooth curves and their bands, with the columns ``group``, ``theme``,
        ``prevalence``, ``lower`` and ``upper``. ``smooth=True`` makes them.

    Attributes
    ----------
    ax_ : matplotlib Axes, or ndarray of them
        One for all themes, or one for each.
    figure_ : matplotlib Figure
        The figure that contains the Axes.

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

    curves: pd.DataFrame | None = None  # for pickles without this attribute

    def __init__(
        self,
        prevalence: pd.DataFrame,
        *,
        names: GivenNames = None,
        curves: pd.DataFrame | None = None,
    ) -> None:
        self.prevalence = prevalence
        self.names = names
        self.curves = curves

    @classmethod
    def from_estimator(
        cls,
        model: BaseEstimator,
        X: Any,
        groups: Any,
        *,
        confidence: float = 0.95,
        names: GivenNames = None,
        feature_names: FeatureNames = None,
        ax: Any = None,
        themes: Iterable[Hashable] | None = None,
        smooth: bool = False,
        level: str = "theme",
    ) -> "PrevalenceDisplay":
        """Plot what :func:`~sktextsem.inspection.topic_prevalence` returns.

        Parameters
        ----------
        model : estimator
            A fitted topic model, clusterer or explainer, or a Pipeline or search
            that holds one.
        X : iterable of str, or matrix
            The documents, in the form that `model` takes.
        groups : array-like of shape (n_documents,)
            Each document's group, such as its source or month. A pandas index must be
            that of X.
        confidence : float, default=0.95
            The level of the intervals.
        names : list or dict, default=None
            The themes' names: in order, or by id. By default the model's, or else
            generated from the texts.
        feature_names : array-like of str, default=None
            The vocabulary, if `model` does not hold it.
        ax : matplotlib Axes or array of them, default=None
            Where to draw; by default a new figure. A single Axes is split into panels.
        themes : list of ids, default=None
            The themes to draw, in this order; by default all.
        smooth : bool, default=False
            Add a smooth curve, with a band at the level `confidence`. The groups must
            be numbers or dates. If there are more than 60 distinct values, the points
            are drawn for 30 periods of equal length, but the curve is still fitted to
            the unbinned times.
        level : {"theme", "parent"}, default="theme"
            Whether to draw the themes or their parents.

        Returns
        -------
        PrevalenceDisplay
            The display, with its figure drawn.
        """
        check_flag("smooth", smooth)
        check_same_index(X=X, groups=groups)
        fitted = read_named_themes(model, X, feature_names, names=names, level=level)
        codes, distinct = check_groups("groups", groups, fitted.is_blank)
        groups, curves = distinct[codes], None
        if smooth:
            times = _check_times(distinct)[codes]
            curves = select_themes(
                fit_prevalence_curves(fitted, times, confidence), themes
            )
            themes = curves["theme"].unique()
            if len(distinct) > _MAX_POINTS:
                groups = _bin_times(times)
        table = select_themes(make_prevalence_table(fitted, groups, confidence), themes)
        return cls(table, names=fitted.names, curves=curves).plot(ax)

    def plot(self, ax: Any = None) -> "PrevalenceDisplay":
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes or array of them, default=None
            Where to draw; by default a new figure. A single Axes is split into panels.

        Returns
        -------
        PrevalenceDisplay
            This display.
        """
        table = _to_percent(self.prevalence)
        captions = caption_themes(table, self.names)
        groups = pd.Index(table["group"].drop_duplicates())
        scale = _axis_positions(groups)
        is_few = len(groups) <= _MAX_GROUPS_IN_A_ROW
        fits_rows = is_few and (scale is None or _is_evenly_spaced(scale))
        if fits_rows and self.curves is None:
            self.ax_ = _draw_rows(ax, table, captions)
        elif scale is None:
            self.ax_ = _draw_categories(ax, table, captions)
        else:
            table["group"] = scale[groups.get_indexer(table["group"])]
            curves = None if self.curves is None else _to_percent(self.curves)
            self.ax_ = _draw_times(ax, table, curves, captions)
        self.figure_ = np.ravel(self.ax_)[0].figure
        return self


def _axis_positions(groups: pd.Index) -> pd.Index | None:
    """Return the groups as numbers or dates, or None unless all of them are."""
    try:
        scale = to_scale("groups", groups)
    except AmbiguousDatesError:  # a subset of unambiguous dates can be ambiguous
        return None
    return None if scale is None or scale.hasnans else scale


def _check_times(groups: pd.Index) -> pd.Index:
    times = _axis_positions(groups)
    if times is None or np.isinf(to_numbers(times)).any():
        raise ValueError(
            "For smooth=True the groups must be finite numbers or dates; got "
            f"{groups[0]!r} to {groups[-1]!r}. Convert them with pd.to_numeric or "
            "pd.to_datetime."
        )
    return times


def _bin_times(times: pd.Index) -> pd.Series:
    """Replace each time by the mean of the times in its bin."""
    periods = pd.cut(to_numbers(times), _MAX_POINTS // 2, labels=False)
    return pd.Series(times).groupby(periods).transform("mean")


def _is_evenly_spaced(scale: pd.Index) -> bool:
    gaps = np.diff(np.sort(to_numbers(scale)))
    # The tolerance accepts months, which have 28 to 31 days.
    return bool(np.allclose(gaps, gaps[:1], rtol=3 / 28, atol=0))


def _to_percent(table: pd.DataFrame) -> pd.DataFrame:
    table = table.copy()
    table[["prevalence", "lower", "upper"]] *= 100
    return table


def _draw_rows(ax: Any, table: pd.DataFrame, captions: dict[Any, str]) -> Any:
    """Draw one Axes, with a row for each theme and a marker for each group."""
    groups = table.groupby("group", sort=False, observed=True)
    ax = get_axes(ax, (9.0, 1.0 + len(captions) * (0.15 + 0.09 * groups.ngroups)))
    styles, themes = assign_styles(range(groups.ngroups)), pd.Index(captions)
    handles, labels = [], []
    for slot, (name, (_, rows)) in enumerate(zip(_group_names(table), groups)):
        y = themes.get_indexer(rows["theme"]) + 0.8 * ((slot + 0.5) / len(styles) - 0.5)
        ax.hlines(y, rows["lower"], rows["upper"], color=styles[slot].color)
        handles += ax.plot(
            rows["prevalence"], y, ls="", ms=5, **styles[slot].to_matplotlib()
        )
        labels.append(f"{one_line(name, 24)} (n = {rows['n_documents'].iloc[0]:,})")
    for row in range(0, len(themes), 2):
        ax.axhspan(row - 0.5, row + 0.5, color="0.96", lw=0, zorder=0)
    set_tick_labels(ax.yaxis, range(len(themes)), captions.values())
    ax.set(xlabel="Prevalence (%)", xlim=0, ylim=(len(themes) - 0.5, -0.5))
    ax.tick_params(axis="y", length=0)
    add_legend(ax, handles, labels)
    return ax


def _draw_categories(ax: Any, table: pd.DataFrame, captions: dict[Any, str]) -> Any:
    """Draw a panel for each theme, with the groups evenly spaced."""
    styles, names = assign_styles(captions), _group_names(table)
    groups = pd.Index(table["group"].drop_duplicates())
    ticks = np.arange(len(groups))[:: -(-len(groups) // 50)]
    width = max(2.8, 0.8 + 0.22 * len(ticks))
    axes = get_panels(ax, len(captions), int(12 // width), (width, 2.3))
    for panel, (theme, title) in zip(axes, captions.items()):
        rows = table[table["theme"] == theme]
        x, style = groups.get_indexer(rows["group"]), styles[theme]
        panel.vlines(x, rows["lower"], rows["upper"], color=style.color, alpha=0.5)
        panel.plot(x, rows["prevalence"], ls="", ms=4, **style.to_matplotlib())
        labels = [one_line(names[i], 16) for i in ticks]
        set_tick_labels(panel.xaxis, ticks, labels, max_characters=22)
        _format_panel(panel, title, table["upper"].max())
    return axes


def _draw_times(
    ax: Any, table: pd.DataFrame, curves: pd.DataFrame | None, captions: dict[Any, str]
) -> Any:
    """Draw a panel for each theme, on an axis of numbers or dates."""
    styles, table = assign_styles(captions), table.sort_values("group", kind="stable")
    axes = get_panels(ax, len(captions), 4, (2.8, 2.3))
    line, alpha = ("-", 0.5) if curves is None else ("", 0.3)
    for panel, (theme, title) in zip(axes, captions.items()):
        rows, style = table[table["theme"] == theme], styles[theme]
        x, color = rows["group"].to_numpy(), style.color
        panel.vlines(x, rows["lower"], rows["upper"], color=color, alpha=alpha, lw=1)
        panel.plot(x, rows["prevalence"], ls=line, ms=3.5, **style.to_matplotlib())
        if curves is not None:
            curve = curves[curves["theme"] == theme]
            x, band = curve["group"].to_numpy(), (curve["lower"], curve["upper"])
            panel.fill_between(x, *band, color=color, alpha=0.2, lw=0)
            panel.plot(x, curve["prevalence"], color=color)
        _format_time_axis(panel.xaxis, x)
        # With curves, scale the y axis to their bands and ignore the points' intervals,
        # since a single wide interval would flatten every curve.
        tops = table["upper"] if curves is None else curves["upper"]
        _format_panel(panel, title, max(tops.max(), table["prevalence"].max()))
    return axes


def _format_time_axis(axis: Any, times: np.ndarray) -> None:
    from matplotlib import dates

    if times.dtype.kind == "M":
        locator = dates.AutoDateLocator(minticks=2, maxticks=6)
        axis.set_major_locator(locator)
        axis.set_major_formatter(dates.ConciseDateFormatter(locator))
        axis.get_offset_text().set_size("small")
    else:
        axis.get_major_locator().set_params(nbins=5, integer=True, steps=[1, 2, 5, 10])
        axis.get_major_formatter().set_useOffset(False)


def _format_panel(panel: Any, title: str, highest: float) -> None:
    panel.set_ylim(0, 1.05 * highest)
    panel.yaxis.set_major_formatter("{x:g}%")
    panel.tick_params(labelsize="small")
    if (cell := panel.get_subplotspec()) is None or cell.is_first_col():
        panel.set_ylabel("Prevalence")
    render_literally(panel.set_title(one_line(title, 28), size="medium"))


def _group_names(table: pd.DataFrame) -> list[str]:
    return table["group"].drop_duplicates().astype(str).tolist()
