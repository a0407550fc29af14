"""What the matplotlib displays share: axes, legends, and text that stays text."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from numbers import Real
from typing import Any
from unicodedata import east_asian_width

import numpy as np

from sktextsem._core.extras import require
from sktextsem._core.limits import check_limit
from sktextsem.plotting._style import MARKERS, Style, shorten

MAX_PANELS = 100
LABEL_WIDTH = 40
_LEGEND_ROWS = 22
_MAX_ENTRIES = 3 * _LEGEND_ROWS


def pyplot() -> Any:
    return require("matplotlib.pyplot", "plot", "This display")


def one_axes(ax: Any, size: tuple[float, float]) -> Any:
    """Give the caller's Axes, or those of a new figure of `size` inches."""
    if ax is None:
        ax = pyplot().subplots(figsize=size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def panels(
    ax: Any,
    n: int,
    max_columns: int,
    size: tuple[float, float],
    margin: tuple[float, float] = (0, 0),
) -> np.ndarray:
    """Give `n` Axes: new ones of `size` inches, the given ones, or one split up."""
    check_limit(n, MAX_PANELS, "panels", "A display", "Choose some of them.")
    n_rows = math.ceil(n / max_columns)
    n_columns = math.ceil(n / n_rows)
    if ax is None:
        inches = np.multiply(size, (n_columns, n_rows)) + margin
        figure = pyplot().figure(figsize=inches, layout="constrained")
        grid = figure.add_gridspec(n_rows, n_columns)
        ax = [figure.add_subplot(grid[i]) for i in range(n)]
    elif np.ndim(ax) == 0 and n > 1:
        figure = ax.figure
        grid = ax.get_subplotspec().subgridspec(n_rows, n_columns)
        ax.remove()
        ax = [figure.add_subplot(grid[i]) for i in range(n)]
    axes = np.ravel(ax)
    if len(axes) < n:
        raise ValueError(f"ax holds {len(axes)} Axes, but there are {n} panels.")
    for panel in axes[:n]:
        one_axes(panel, size)
    return axes[:n]


def pen(style: Style) -> dict[str, str]:
    """Give a style as matplotlib's keywords."""
    return {"color": style.color, "marker": MARKERS[style.marker]}


def legend(
    parent: Any, handles: Sequence[Any], labels: Iterable[Any], **options: Any
) -> Any:
    """Add a legend of the user's own words; by default beside the Axes."""
    if len(handles) > _MAX_ENTRIES:
        shown = _MAX_ENTRIES - 1
        labels = [*list(labels)[:shown], f"and {len(handles) - shown:,} more"]
        handles = [*handles[:shown], pyplot().Line2D([], [], ls="")]
    if "loc" not in options:
        options |= {"loc": "upper left", "bbox_to_anchor": (1.01, 1.0)}
        options.setdefault("ncols", math.ceil(len(handles) / _LEGEND_ROWS))
    # The labels are set afterwards: matplotlib drops those that begin with "_".
    box = parent.legend(handles, [" "] * len(handles), frameon=False, **options)
    for text, label in zip(box.get_texts(), labels):
        text.set_text(one_line(label))
    as_typed(box.get_title(), *box.get_texts())
    return box


def with_legend(
    size: tuple[float, float], labels: Sequence[str]
) -> tuple[float, float]:
    """Enlarge a figure's size by what a legend beside the Axes takes."""
    labels = labels[:_MAX_ENTRIES]
    n_columns = math.ceil(len(labels) / _LEGEND_ROWS)
    n_rows = math.ceil(len(labels) / n_columns)
    width = size[0] + n_columns * (0.7 + inches_of(labels))
    return width, max(size[1], 0.7 + 0.22 * n_rows)


def inches_of(labels: Iterable[Any], width: int = LABEL_WIDTH) -> float:
    """Estimate the width of the longest label, cut to `width` characters."""
    lines = (one_line(label, width) for label in labels)
    return max((sum(map(_inches_of_character, line)) for line in lines), default=0)


def _inches_of_character(character: str) -> float:
    if east_asian_width(character) in ("W", "F"):
        return 0.14
    return 0.11 if character.isupper() else 0.08


def marker_handles(styles: Mapping[Any, Style]) -> list[Any]:
    """Make legend entries that keep their size however small the points are."""
    return [pyplot().Line2D([], [], ls="", **pen(style)) for style in styles.values()]


def label_ticks(
    axis: Any,
    positions: Any,
    labels: Iterable[Any],
    room: float = math.inf,
    width: int = LABEL_WIDTH,
) -> None:
    """Put the user's own words on an axis; past `room` characters they slant."""
    labels = [one_line(label, width) for label in labels]
    is_crowded = len(labels) * max(map(len, labels), default=0) > room
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    axis.set_ticks(positions, labels, **(slant if is_crowded else {}))
    as_typed(*axis.get_ticklabels())


def parameter_axis(ax: Any, values: Any, name: str | None) -> np.ndarray:
    """Set up the horizontal axis for a parameter's values, and give their places."""
    as_typed(ax.set_xlabel(str(name or "").rpartition("__")[2]))
    values = list(values)
    if not all(isinstance(v, Real) and not isinstance(v, bool) for v in values):
        label_ticks(ax.xaxis, range(len(values)), values, room=36)
        return np.arange(len(values))
    x = np.array(values, dtype=float)
    steps = np.diff(np.sort(x))
    if len(x) > 2 and x.min() > 0 and steps[-1] >= 4 * steps[0]:
        ax.set_xscale("log")
        ax.minorticks_off()
    elif len(x) > 10:
        ax.xaxis.get_major_locator().set_params(integer=True)
        return x
    ticks = np.sort(x)[:: math.ceil(len(x) / 10)]
    ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    return x


def one_line(label: Any, width: int = LABEL_WIDTH) -> str:
    return shorten(" ".join(str(label).split()), width)


def as_typed(*texts: Any) -> None:
    """Keep ``$`` from starting mathematics, and find fonts for any script."""
    for text in texts:
        families = list(text.get_fontfamily())
        for character in dict.fromkeys(text.get_text()):
            if not character.isascii():
                families += _families_for(character, tuple(families))
        text.set(parse_math=False, usetex=False, fontfamily=families)


@cache
def _families_for(character: str, families: tuple[str, ...]) -> list[str]:
    """Name an installed font that has a character, unless one of `families` has."""
    from matplotlib import font_manager

    def has_character(path: str) -> bool:
        return bool(font_manager.get_font(path).get_char_index(ord(character)))

    for family in families:
        properties = font_manager.FontProperties(family=[family])
        if has_character(font_manager.findfont(properties)):
            return []
    upright = [
        font
        for font in font_manager.fontManager.ttflist
        # The "Last Resort" font has a box for every character.
        if font.style == "normal" and "resort" not in font.name.lower()
    ]
    upright.sort(key=lambda font: (font.weight != 400, "Sans" not in font.name))
    return next(([font.name] for font in upright if has_character(font.fname)), [])
