"""The colour, marker and caption of a theme, the same in every figure and page."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sktextsem._naming import UNASSIGNED

# The first six are from the palette of Okabe and Ito. The rest were chosen to maximise
# the smallest CIELAB distance between any two, under normal vision and under simulated
# protanopia, deuteranopia and tritanopia.
COLORS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#2c1690"),
    *("#646f37", "#a60090", "#a6dea6", "#640b16", "#7a64e9", "#ffc87a", "#ff376f"),
    *("#644359", "#00e9e9", "#7aa643", "#a6000b", "#859bff", "#590b59"),
)
GREY = "#b4b4b4"
# An estimate is drawn as significant if its q-value is under this rate.
FALSE_DISCOVERY_RATE = 0.05
SIGNIFICANT_COLOR, INSIGNIFICANT_COLOR = "0.1", "0.55"
# Maps a marker's name in the pages' scripts to its name in matplotlib. Cycling through
# 7 markers and 20 colours together makes 140 different pairs.
MARKERS = {
    "circle": "o",
    "square": "s",
    "triangle": "^",
    "diamond": "D",
    "inverted_triangle": "v",
    "plus": "P",
    "star": "*",
}


class Style(NamedTuple):
    """A hexadecimal colour and a key of `MARKERS`."""

    color: str
    marker: str

    def to_matplotlib(self) -> dict[str, str]:
        """Return the keyword arguments for ``plot`` or ``scatter``."""
        return {"color": self.color, "marker": MARKERS[self.marker]}


def assign_styles(labels: Iterable[Any]) -> dict[Any, Style]:
    """Map each distinct label, in sorted order, to a style. The label -1 is grey.

    An integer's style depends only on its value, so a theme looks the same whichever
    others are drawn. Other labels, such as strings, are styled by their rank.
    """
    distinct = pd.factorize(pd.Series(list(labels)), sort=True)[1].tolist()
    themes = [label for label in distinct if label != -1]
    markers = list(MARKERS)
    styles = {-1: Style(GREY, "circle")}
    for rank, label in enumerate(themes):
        is_integer = isinstance(label, Real) and label % 1 == 0
        slot = int(label) if is_integer else rank
        styles[label] = Style(COLORS[slot % len(COLORS)], markers[slot % len(markers)])
    return {label: styles[label] for label in distinct}


def caption(label: Any, names: Mapping[Any, str], with_id: bool = True) -> str:
    """Format a label as "id: name", or as its name alone if `with_id` is False."""
    if label not in names:
        return UNASSIGNED if with_id and label == -1 else str(label)
    return f"{label}: {names[label]}" if with_id and label != -1 else names[label]


def shorten(text: str, width: int) -> str:
    """Truncate a text to `width` characters, with an ellipsis."""
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"


def contrast_color(background: str) -> str:
    """Choose black or white for text, by the luminance of its background."""
    red, green, blue = (np.array(list(bytes.fromhex(background[1:]))) / 255) ** 2.2
    return "#000000" if 0.21 * red + 0.72 * green + 0.07 * blue > 0.22 else "#ffffff"
