"""The map of topics: a circle for each, near those with similar words."""

import numpy as np

from sktextsem.metrics import jensen_shannon_distances
from sktextsem.plotting._embedding import principal_plane

_COVERED_SHARE = 0.2
_LABEL_RADIUS = 0.028
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def place_circles(topic_word: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Give rows of x, y and radius inside the unit square; areas follow `shares`.

    Centres are the principal coordinates of the Jensen-Shannon distances, pushed
    apart just so far that no circle hides another.
    """
    is_empty = ~topic_word.any(axis=1, keepdims=True)
    distances = jensen_shannon_distances(topic_word + is_empty)
    centres = principal_plane(-0.5 * distances**2)
    centres *= 0.8 / max(np.ptp(centres, axis=0).max(), 1e-3)
    radii = np.sqrt(_COVERED_SHARE * shares / np.pi)
    room = np.maximum(radii, min(_LABEL_RADIUS, 0.25 / np.sqrt(len(radii)))) + 0.004
    _push_apart(centres, room)
    low = (centres - room[:, None]).min(axis=0)
    high = (centres + room[:, None]).max(axis=0)
    side = max((high - low).max(), 1.0)
    return np.column_stack([(centres - (low + high) / 2) / side + 0.5, radii / side])


def _push_apart(centres: np.ndarray, radii: np.ndarray) -> None:
    """Move overlapping circles away from each other, in place."""
    # Equal centres have no direction to part in, so all start on a tiny spiral.
    turns = np.arange(len(centres))
    points = centres @ [1, 1j] + 1e-4 * np.sqrt(turns) * np.exp(
        1j * _GOLDEN_ANGLE * turns
    )
    needed = radii[:, None] + radii
    for _ in range(300):
        offsets = points[:, None] - points
        apart = np.abs(offsets) + np.eye(len(points))
        overlap = np.maximum(needed - apart, 0)
        if overlap.max() < 1e-3:
            break
        points += 0.4 * (offsets * (overlap / apart)).sum(axis=1)
    centres[:] = np.column_stack([points.real, points.imag])
