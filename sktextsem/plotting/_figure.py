"""matplotlib helpers for the displays: Axes, legends, ticks and the user's text."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from numbers import Real
from typing import Any
from unicodedata import east_asian_width

import numpy as np

from sktextsem._core.extras import require
from sktextsem._core.limits import check_limit
from sktextsem.plotting._style import Style, shorten

_MAX_PANELS = 100
LABEL_WIDTH = 40
_LEGEND_ROWS = 22
_MAX_LEGEND_ENTRIES = 3 * _LEGEND_ROWS


def import_pyplot() -> Any:
    """Import ``matplotlib.pyplot``, or raise an error that names the extra."""
    return require("matplotlib.pyplot", "plot", "This display")


def get_axes(ax: Any, size: tuple[float, float]) -> Any:
    """Return `ax` or new Axes of `size` inches, without the top and right spines."""
    if ax is None:
        ax = import_pyplot().subplots(figsize=size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def get_panels(
    ax: Any,
    n: int,
    max_columns: int,
    size: tuple[float, float],
    margin: tuple[float, float] = (0, 0),
) -> np.ndarray:
    """Return an array of `n` Axes.

    If `ax` is None, a new figure is created, with `size` inches for each panel plus
    `margin`. A single Axes is replaced by a grid, and an array is used as it is.
    """
    check_limit(n, _MAX_PANELS, "panels", "A display", "Choose some of them.")
    n_rows = math.ceil(n / max_columns)
    n_columns = math.ceil(n / n_rows)
    if ax is None:
        inches = np.multiply(size, (n_columns, n_rows)) + margin
        figure = import_pyplot().figure(figsize=inches, layout="constrained")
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
        get_axes(panel, size)
    return axes[:n]


def add_legend(
    parent: Any, handles: Sequence[Any], labels: Iterable[Any], **options: Any
) -> Any:
    """Add a legend without mathtext, by default to the right of the Axes.

    If there are more than `_MAX_LEGEND_ENTRIES` entries, the last ones are replaced by
    "and N more".
    """
    if len(handles) > _MAX_LEGEND_ENTRIES:
        shown = _MAX_LEGEND_ENTRIES - 1
        labels = [*list(labels)[:shown], f"and {len(handles) - shown:,} more"]
        handles = [*handles[:shown], import_pyplot().Line2D([], [], ls="")]
    if "loc" not in options:
        options |= {"loc": "upper left", "bbox_to_anchor": (1.01, 1.0)}
        options.setdefault("ncols", math.ceil(len(handles) / _LEGEND_ROWS))
    # The labels are set afterwards: matplotlib drops those that begin with "_".
    box = parent.legend(handles, [" "] * len(handles), frameon=False, **options)
    for text, label in zip(box.get_texts(), labels):
        text.set_text(one_line(label))
    render_literally(box.get_title(), *box.get_texts())
    return box


def size_with_legend(
    size: tuple[float, float], labels: Sequence[str]
) -> tuple[float, float]:
    """Enlarge a figure's size, in inches, to fit a legend beside the Axes."""
    labels = labels[:_MAX_LEGEND_ENTRIES]
    n_columns = math.ceil(len(labels) / _LEGEND_ROWS)
    n_rows = math.ceil(len(labels) / n_columns)
    width = size[0] + n_columns * (0.7 + text_width(labels))
    return width, max(size[1], 0.7 + 0.22 * n_rows)


def text_width(labels: Iterable[Any], width: int = LABEL_WIDTH) -> float:
    """Estimate the longest label's width in inches, once cut to `width` characters."""
    lines = (one_line(label, width) for label in labels)
    return max((sum(map(_character_width, line)) for line in lines), default=0)


def _character_width(character: str) -> float:
    if east_asian_width(character) in ("W", "F"):
        return 0.14
    return 0.11 if character.isupper() else 0.08


def marker_handles(styles: Mapping[Any, Style]) -> list[Any]:
    """Make legend handles of the default size, however small the plotted points are."""
    return [
        import_pyplot().Line2D([], [], ls="", **style.to_matplotlib())
        for style in styles.values()
    ]


def set_tick_labels(
    axis: Any,
    positions: Any,
    labels: Iterable[Any],
    max_characters: float = math.inf,
    width: int = LABEL_WIDTH,
) -> None:
    """Set tick labels without mathtext.

    They are rotated if their number times the longest length exceeds `max_characters`.
    """
    labels = [one_line(label, width) for label in labels]
    is_crowded = len(labels) * max(map(len, labels), default=0) > max_characters
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    axis.set_ticks(positions, labels, **(slant if is_crowded else {}))
    render_literally(*axis.get_ticklabels())


def set_parameter_axis(ax: Any, values: Any, name: str | None) -> np.ndarray:
    """Set up the x axis for a parameter, and return the x of each of its values.

    The axis is categorical unless all values are numbers, and logarithmic if the last
    step between them is at least four times the first.
    """
    render_literally(ax.set_xlabel(str(name or "").rpartition("__")[2]))
    values = list(values)
    if not all(isinstance(v, Real) and not isinstance(v, bool) for v in values):
        set_tick_labels(ax.xaxis, range(len(values)), values, max_characters=36)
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
    """Collapse a label's whitespace, and truncate it to `width` characters."""
    return shorten(" ".join(str(label).split()), width)


def render_literally(*texts: Any) -> None:
    """Turn off mathtext in Text artists, and add fonts for their non-ASCII text."""
    for text in texts:
        families = list(text.get_fontfamily())
        for character in dict.fromkeys(text.get_text()):
            if not character.isascii():
                families += _fallback_fonts(character, tuple(families))
        text.set(parse_math=False, usetex=False, fontfamily=families)


@cache
def _fallback_fonts(character: str, families: tuple[str, ...]) -> list[str]:
    """List one installed font that has `character`, or none if `families` covers it."""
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
        # Skip the "Last Resort" font, which has only placeholder glyphs.
        if font.style == "normal" and "resort" not in font.name.lower()
    ]
    upright.sort(key=lambda font: (font.weight != 400, "Sans" not in font.name))
    return next(([font.name] for font in upright if has_character(font.fname)), [])
