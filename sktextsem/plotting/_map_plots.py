"""The linked Bokeh plots of a `DocumentMap`."""

from typing import Any

import numpy as np
import pandas as pd
from bokeh import models
from bokeh.document import Document
from bokeh.embed import components
from bokeh.plotting import figure
from bokeh.resources import Resources
from scipy.spatial.distance import cdist

from sktextsem.plotting._embedding import METHODS
from sktextsem.plotting._style import shorten

_MAX_LABEL_LENGTH = 12
# The room of one character and of one line, as shares of a small plot's side.
_CHARACTER, _LINE = 0.024, 0.062
# The area of each marker at size 1, so that equal shares get equal ink.
_FILLED = {
    "circle": 0.79,
    "square": 1.0,
    "triangle": 0.43,
    "diamond": 0.33,
    "inverted_triangle": 0.43,
    "plus": 0.61,
    "star": 0.28,
}


def render_plots(
    coordinates: pd.DataFrame, documents: dict[str, Any], themes: list[dict[str, Any]]
) -> dict[str, str]:
    """Give the HTML of each plot, of the script that draws them, and of BokehJS."""
    theme_of = np.array(documents["theme"])
    markers = [themes[theme]["marker"] for theme in theme_of]
    shares = documents["strength"] if documents["isShare"] else 0.6
    areas = np.clip(40_000 / len(theme_of), 25, 100) * np.maximum(shares, 0.1)
    source = models.ColumnDataSource(
        {
            "color": [themes[theme]["color"] for theme in theme_of],
            "marker": markers,
            "size": np.sqrt(areas / [_FILLED[marker] for marker in markers]).round(2),
        },
        name="documents",
    )
    plots, document = {}, Document()
    for method in METHODS:
        points = coordinates[[f"{method}_x", f"{method}_y"]].to_numpy(np.float64)
        points = (points - points.min(axis=0)) / (np.ptp(points, axis=0).max() or 1)
        points += (1 - points.max(axis=0)) / 2
        source.data[f"{method}_x"], source.data[f"{method}_y"] = points.T.astype("f4")
        plots[method] = _scatter(method, source)
        _label_themes(plots[method], points, theme_of, themes)
        document.add_root(plots[method])
    source.selected.js_on_change("indices", _announce("map-select", "null"))
    document.js_on_event(
        "document_ready", _announce("map-ready", "source", source=source)
    )
    script, divs = components(plots)
    bokeh_js = Resources(mode="inline", components=["bokeh"], log_level="warn")
    return {**divs, "plots": script, "libraries": bokeh_js.render_js()}


def _announce(event: str, detail: str, **args: Any) -> Any:
    """Pass a Bokeh event on to the page's script."""
    code = f"document.dispatchEvent(new CustomEvent('{event}', {{detail: {detail}}}))"
    return models.CustomJS(args=args, code=code)


def _scatter(method: str, source: Any) -> Any:
    plot = figure(
        name=method,
        tools="",
        toolbar_location="below",
        sizing_mode="stretch_both",
        x_range=models.Range1d(start=-0.05, end=1.05),
        y_range=models.Range1d(start=-0.05, end=1.05),
        x_axis_location=None,
        y_axis_location=None,
        min_border=0,
        outline_line_color=None,
    )
    plot.grid.visible = False
    points = plot.scatter(
        f"{method}_x",
        f"{method}_y",
        source=source,
        size="size",
        marker="marker",
        fill_color="color",
        fill_alpha=0.8,
        line_color=None,
        nonselection_fill_color="#c9cdd3",
        nonselection_fill_alpha=0.25,
        selection_fill_alpha=1.0,
    )
    lasso = models.LassoSelectTool(renderers=[points], continuous=False)
    # With the key, the wheel still scrolls the page.
    wheel = models.WheelZoomTool(modifiers={"ctrl": True})
    plot.add_tools(
        lasso,
        models.BoxSelectTool(renderers=[points]),
        models.PanTool(),
        models.BoxZoomTool(match_aspect=True),
        wheel,
        models.ResetTool(),
        models.SaveTool(filename=method),
        models.TapTool(renderers=[points], visible=False),
        models.HoverTool(
            renderers=[points],
            tooltips=None,
            callback=_announce("map-hover", "cb_data.index.indices"),
            visible=False,
        ),
    )
    plot.toolbar.update(logo=None, active_drag=lasso, active_scroll=wheel)
    return plot


def _label_themes(
    plot: Any, points: np.ndarray, theme_of: np.ndarray, themes: list[dict[str, Any]]
) -> None:
    """Write each theme's id where its points are densest and there is room."""
    placed, labels, colors = np.empty((0, 3)), [], []
    for theme in pd.Series(theme_of[theme_of < len(themes) - 1]).value_counts().index:
        own = points[theme_of == theme]
        text = shorten(themes[theme]["id"], _MAX_LABEL_LENGTH)
        width = _CHARACTER * (len(text) + 1.5)
        own = own[:: len(own) // 500 + 1]
        sparseness = np.sort(cdist(own, own))[:, len(own) // 5]
        for x, y in own[np.argsort(sparseness)[: len(own) // 2 + 1]]:
            is_near = np.abs(placed[:, 0] - x) < (placed[:, 2] + width) / 2
            if not np.any(is_near & (np.abs(placed[:, 1] - y) < _LINE)):
                placed = np.vstack([placed, (x, y, width)])
                labels.append(text)
                colors.append(themes[theme]["color"])
                break
    plot.text(
        placed[:, 0],
        placed[:, 1],
        text=labels,
        anchor="center",
        text_font_size="11px",
        text_font_style="bold",
        text_color="#1c2430",
        background_fill_color="white",
        background_fill_alpha=0.85,
        border_line_color=colors,
        border_radius=6,
        padding={"x": 4, "y": 2},
    )
