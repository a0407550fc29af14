"""Parents and their themes, as a list with bars."""

import math
from collections.abc import Hashable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from sktextsem._adapters import GivenNames, Names, check_names, get_adapter, names_by_id
from sktextsem._core.limits import check_limit
from sktextsem._core.parameters import check_integer
from sktextsem._core.pipelines import FeatureNames
from sktextsem._core.warnings import warn
from sktextsem.inspection import make_summary_table
from sktextsem.plotting._figure import (
    get_panels,
    one_line,
    render_literally,
    text_width,
)
from sktextsem.plotting._input import read_named_themes
from sktextsem.plotting._style import assign_styles, caption, contrast_color

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_LINES = 2_000
# These three are in inches.
_LINE_HEIGHT = 0.18
_BAR_WIDTH = 1.1
_NUMBER_WIDTH = 0.5
_NAME_LENGTH = 46
_MAX_LINES_IN_ONE_COLUMN = 30


class _Line(NamedTuple):
    """A line of the list.

    `kind` is "parent" for a heading, "continued" for a heading that is repeated at the
    top of the next column, "theme" for a theme with its bar, or "rest" for the total of
    the unlisted themes. `number` is the text that follows the name or the bar.
    """

    parent: Hashable
    text: str
    number: str
    kind: Literal["parent", "continued", "theme", "rest"]
    size: int = 0


class HierarchyDisplay:
    """Each parent with its themes, by name and size, the largest first.

    The list is split into as many columns as it needs, so hundreds of themes stay
    readable. All bars share a scale. Make one with :meth:`from_estimator`.

    Parameters
    ----------
    themes : DataFrame
        Indexed by the themes' ids, with ``parent``, ``size`` and, if they have names,
        ``name``: the ``themes_`` of a :class:`~sktextsem.ThemeModel`, the table of
        :func:`~sktextsem.inspection.summarize`, or some of their rows. Blank documents
        are left out.
    parents : DataFrame, default=None
        Indexed by the parents' ids, with ``size``, ``share`` and optionally ``name``:
        the model's ``parents_``, or the summary at ``level="parent"``. Pass it if a
        document can have several themes. By default a parent's size and share are the
        sums over its themes. If `themes` has no ``share``, it is the fraction of the
        total size.
    parent_names : list or dict, default=None
        The parents' names: in the order of their ids, or by id.

    Attributes
    ----------
    ax_ : ndarray of matplotlib Axes
        One for each column of the list.
    figure_ : matplotlib Figure
        The figure that contains the Axes.

    Examples
    --------
    >>> import pandas as pd
    >>> from sktextsem.plotting import HierarchyDisplay
    >>> themes = pd.DataFrame(
    ...     {"name": ["tea", "bus", "milk"], "parent": [0, 1, 0], "size": [9, 7, 4]}
    ... )
    >>> display = HierarchyDisplay(themes, parent_names=["drink", "travel"]).plot()
    >>> [text.get_text() for text in display.ax_[0].texts][:6]
    ['0: drink', '13 (65%)', '0: tea', '9', '2: milk', '4']
    """

    parents: pd.DataFrame | None = None  # for pickles without this attribute

    def __init__(
        self,
        themes: pd.DataFrame,
        *,
        parents: pd.DataFrame | None = None,
        parent_names: GivenNames = None,
    ) -> None:
        self.themes = themes
        self.parents = parents
        self.parent_names = parent_names

    @classmethod
    def from_estimator(
        cls,
        model: BaseEstimator,
        X: Any,
        *,
        n_themes: int | None = None,
        names: GivenNames = None,
        parent_names: GivenNames = None,
        feature_names: FeatureNames = None,
        ax: Any = None,
    ) -> "HierarchyDisplay":
        """Plot the number of documents of X in each theme and parent.

        Parameters
        ----------
        model : estimator
            A fitted :class:`~sktextsem.ThemeModel` or
            :class:`~sktextsem.GraphClustering`, or an estimator, Pipeline or search
            that holds one.
        X : iterable of str, or matrix
            The documents, in the form that `model` takes.
        n_themes : int, default=None
            The maximum number of themes to list under a parent. The remaining themes
            share one line, with their total size unless they may overlap.
        names, parent_names : list or dict, default=None
            The names of themes and of parents: in order, or by id. By default the
            model's own, or else generated from the texts.
        feature_names : array-like of str, default=None
            The vocabulary, if `model` does not hold it.
        ax : matplotlib Axes or array of them, default=None
            Where to draw; by default a new figure. An array sets the number of
            columns, and a single Axes is split.

        Returns
        -------
        HierarchyDisplay
            The display, with its figure drawn.
        """
        check_integer("n_themes", n_themes, also=[None])
        parents = get_adapter(model).require_parents()
        parent_names = check_names(parent_names, parents.ids.tolist(), parents.names)
        themes = read_named_themes(model, X, feature_names, names=names)
        assert themes.parents is not None
        table = make_summary_table(themes, 0)[["parent", "size", "share"]]
        table.insert(0, "name", [themes.names.get(id_) for id_ in table.index])
        parent_names = themes.parents.names | parent_names
        totals = make_summary_table(themes.parents, 0)[["size", "share"]]
        display = cls(table, parents=totals, parent_names=parent_names)
        return display.plot(ax, n_themes=n_themes)

    def plot(
        self, ax: Any = None, *, n_themes: int | None = None
    ) -> "HierarchyDisplay":
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes or array of them, default=None
            Where to draw; by default a new figure. An array sets the number of
            columns, and a single Axes is split.
        n_themes : int, default=None
            The maximum number of themes to list under a parent. The remaining themes
            share one line, with their total size unless they may overlap.

        Returns
        -------
        HierarchyDisplay
            This display.
        """
        check_integer("n_themes", n_themes, also=[None])
        if not {"parent", "size"} <= set(self.themes.columns):
            raise ValueError(
                "themes needs the columns 'parent' and 'size', as the themes_ of a "
                f"ThemeModel has; got {list(self.themes.columns)!r:.80}."
            )
        lines = list(self._make_lines(n_themes))
        if not lines:
            raise ValueError("There is nothing to draw: themes has no rows.")
        check_limit(len(lines), MAX_LINES, "lines", "HierarchyDisplay", "Set n_themes.")
        name_width = 0.3 + 0.85 * text_width(
            (line.text for line in lines), _NAME_LENGTH
        )
        width = name_width + _BAR_WIDTH + _NUMBER_WIDTH
        n_columns = np.size(ax) if np.ndim(ax) else _count_columns(len(lines), width)
        columns = _split_into_columns(lines, n_columns)
        height = max(map(len, columns))
        size = width + 0.2, 0.2 + _LINE_HEIGHT * height
        axes = get_panels(ax, n_columns, n_columns, size)
        largest = max(line.size for line in lines)
        styles = assign_styles(line.parent for line in lines)
        colors = {parent: style.color for parent, style in styles.items()}
        for panel, column in zip(axes, columns):
            panel.set(xlim=(0, width), ylim=(height - 0.4, -0.6))
            panel.set_axis_off()
            self._draw_column(
                panel, column, colors, name_width, _BAR_WIDTH / max(largest, 1)
            )
        self.ax_, self.figure_ = axes, axes[0].figure
        return self

    def _make_lines(self, n_themes: int | None) -> Iterator[_Line]:
        """List the parents by size, each before its themes, and then the outliers."""
        table = self.themes.sort_values("size", ascending=False, kind="stable")
        names: Names = table["name"].dropna().to_dict() if "name" in table else {}
        if "share" not in table:
            table["share"] = table["size"] / max(table["size"].sum(), 1)
        totals = self._find_parent_totals(table)
        unassigned, table = table[table.index == -1], table[table.index != -1]
        children = dict(list(table.groupby("parent")["size"]))
        # The table may be a subset, so allow names for parents that are not in it.
        given = self.parent_names
        ids = given.keys() if isinstance(given, Mapping | pd.Series) else children
        parent_names = totals["name"].dropna().to_dict() if "name" in totals else {}
        parent_names |= names_by_id(given, ids)
        for parent in sorted(children, key=lambda id_: -totals.at[id_, "size"]):
            sizes = children[parent]
            total, share = totals.at[parent, "size"], totals.at[parent, "share"]
            number = "" if np.isnan(share) else _format_total(total, share)
            yield _Line(parent, caption(parent, parent_names), number, "parent")
            for theme, size in sizes.iloc[:n_themes].items():
                yield _Line(parent, caption(theme, names), f"{size:,}", "theme", size)
            if n_themes is not None and len(sizes) > n_themes:
                rest = sizes.iloc[n_themes:]
                is_disjoint = number and sizes.sum() == total
                number = f"{rest.sum():,}" if is_disjoint else ""
                yield _Line(parent, f"and {len(rest):,} more", number, "rest")
        if share := unassigned["share"].sum():
            # In the table of `summarize`, the size of -1 includes blank documents.
            size = unassigned["size"].sum() - self.themes.attrs.get("n_blank", 0)
            yield _Line(-1, caption(-1, names), _format_total(size, share), "parent")

    def _find_parent_totals(self, themes: pd.DataFrame) -> pd.DataFrame:
        """Return each parent's size and share. The shares are missing if unknown."""
        sums = themes[themes.index != -1].groupby("parent")[["size", "share"]].sum()
        if self.parents is not None:
            has_columns = {"size", "share"} <= set(self.parents.columns)
            if not (has_columns and sums.index.isin(self.parents.index).all()):
                raise ValueError(
                    "parents needs the columns 'size' and 'share', and a row for each "
                    "parent in themes, as the parents_ of a ThemeModel has."
                )
            return self.parents
        if round(themes["share"].sum(), 6) > 1:
            warn(
                "The themes' shares add up to more than 100%, so a parent's size is "
                "not the sum of its themes' and is left out. Pass "
                "parents=model.parents_, or use HierarchyDisplay.from_estimator."
            )
            sums["share"] = np.nan
        return sums

    def _draw_column(
        self,
        ax: "Axes",
        lines: list[_Line],
        colors: dict[Hashable, str],
        name_width: float,
        scale: float,
    ) -> None:
        width = ax.get_xlim()[1]
        for row, (parent, text, number, kind, size) in enumerate(lines):
            color, text = colors[parent], one_line(text, _NAME_LENGTH)
            font: dict[str, Any] = {"va": "center_baseline", "size": "small"}
            if kind in ("parent", "continued"):
                ax.barh(row, width, 0.92, color=color)
                font |= {"color": contrast_color(color), "weight": "bold"}
                render_literally(ax.text(0.05, row, text, **font))
                ax.text(width - 0.05, row, number, ha="right", **font)
                continue
            length = scale * size
            if kind == "theme":
                ax.barh(row, length, 0.6, name_width, color=color)
            font["style"] = "italic" if kind == "rest" else "normal"
            render_literally(ax.text(0.15, row, text, **font))
            ax.text(name_width + length + 0.04, row, number, color="0.35", **font)


def _format_total(size: int, share: float) -> str:
    return f"{size:,} ({share:.{0 if share >= 0.01 else 1}%})"


def _count_columns(n_lines: int, width: float) -> int:
    """Choose the number of columns that makes the figure about square."""
    square = round(math.sqrt(n_lines * _LINE_HEIGHT / width))
    return max(square, 1 if n_lines <= _MAX_LINES_IN_ONE_COLUMN else 2)


def _split_into_columns(lines: list[_Line], n_columns: int) -> list[list[_Line]]:
    """Fill columns evenly. Each starts with a heading, and none ends with one."""
    columns: list[list[_Line]] = []
    heading = lines[0]
    for n_left in range(n_columns, 0, -1):
        stop = math.ceil(len(lines) / n_left)
        if stop < len(lines) and lines[stop - 1].kind == "parent":
            stop += 1
        column, lines = lines[:stop], lines[stop:]
        if column and column[0].kind != "parent":
            column.insert(0, heading._replace(kind="continued", number="continued"))
        heading = next(
            (line for line in column[::-1] if line.kind == "parent"), heading
        )
        columns.append(column)
    return columns
