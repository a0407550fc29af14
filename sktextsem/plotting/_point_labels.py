"""Placing labels beside the points of a matplotlib Axes, without overlaps.

A box is a row of left, bottom, right and top, in pixels.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from sktextsem.plotting._figure import one_line, render_literally

# The gaps to try between a point and its label, and the clearance around a label and a
# marker. All are in typographic points.
_GAPS = np.array([4, 12, 20, 30, 45, 65, 90, 120, 160])
_PADDING = 1.5
_MARKER_RADIUS = 3
# A label this near to another labelled point could be taken for that point's.
_RIVAL_RADIUS = 8
# Covering an obstacle is as bad as this many more points of distance.
_OBSTACLE_COST = 30
# None is vertical, since a vertical line to a label would look like an interval.
_DIRECTIONS = np.array([(x, y) for y in (0, -0.5, 0.5, -1, 1, -2, 2) for x in (1, -1)])


def label_points(
    ax: Any,
    anchors: np.ndarray,
    labels: Iterable[str],
    *,
    points: np.ndarray,
    avoid: np.ndarray,
) -> None:
    """Label each of `anchors` in turn, at a near place that hides little.

    A label stays inside the Axes and clear of the earlier ones, or else is left out. It
    avoids covering the markers at `points` and the boxes in `avoid`. These
    are in data coordinates. A line joins a distant label to its anchor.
    """
    ax.figure.draw_without_rendering()  # the layout determines the size of the Axes
    scale, to_pixels = ax.figure.dpi / 72, ax.transData.transform
    markers = _boxes_around(to_pixels(points), scale * _MARKER_RADIUS)
    corners = to_pixels(avoid.reshape(-1, 2)).reshape(-1, 2, 2)
    obstacles = np.r_[markers, np.sort(corners, axis=1).reshape(-1, 4)]
    directions = np.tile(_DIRECTIONS, (len(_GAPS), 1))
    lengths = _GAPS.repeat(len(_DIRECTIONS)) / np.hypot(*directions.T)
    taken = np.zeros((0, 4))
    rivals = _boxes_around(to_pixels(anchors), scale * _RIVAL_RADIUS)
    for i, (anchor, label) in enumerate(zip(anchors, labels)):
        text = ax.annotate(
            one_line(label),
            anchor,
            (0, 0),
            textcoords="offset points",
            ha="center",
            va="center",
            size="small",
            in_layout=False,
            zorder=4,
            bbox={"color": "w", "alpha": 0.8, "lw": 0, "pad": 0},
        )
        render_literally(text)
        half_size = text.get_window_extent().size / 2 / scale + _PADDING
        at = to_pixels(anchor)
        low, high = (ax.bbox.get_points() - at) / scale + [half_size, -half_size]
        offsets = directions * lengths[:, None] + directions.clip(-1, 1) * half_size
        offsets = offsets.clip(low, high)
        ends = np.clip(0, offsets - half_size, offsets + half_size)
        gaps = np.hypot(*ends.T).round()
        boxes = _boxes_around(at + scale * offsets, scale * half_size)
        free = np.flatnonzero(~_overlap(boxes, taken).any(axis=1))
        if not len(free) or (low > high).any():
            text.remove()
            continue
        n_covered = _overlap(boxes[free], obstacles).sum(axis=1)
        n_covered += 2 * _overlap(boxes[free], np.delete(rivals, i, 0)).sum(axis=1)
        best = free[np.argmin(gaps[free] + _OBSTACLE_COST * n_covered)]
        text.set_position(offsets[best])
        taken = np.vstack([taken, boxes[best]])
        if gaps[best] > _GAPS[0]:
            line = {
                "arrowstyle": "-",
                "color": "0.3",
                "lw": 0.6,
                "ls": ":",
                "shrinkA": 0,
            }
            ax.annotate(
                "",
                anchor,
                ends[best],
                textcoords="offset points",
                arrowprops=line,
                in_layout=False,
            )


def _boxes_around(centres: np.ndarray, half_size: np.ndarray | float) -> np.ndarray:
    return np.c_[centres - half_size, centres + half_size]


def _overlap(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Mark the pairs that overlap, in a matrix of `boxes` by `others`."""
    starts_before = boxes[:, None, :2] < others[:, 2:]
    ends_after = boxes[:, None, 2:] > others[:, :2]
    return np.asarray((starts_before & ends_after).all(axis=2))
