"""Affinity propagation (Frey and Dueck, 2007).

scikit-learn's reports a failure to settle only by a warning, which no thread can catch
safely, and it shows no progress.
"""

from typing import NamedTuple

import numpy as np

from sktextsem._core.progress import progress

# This and the damping are apcluster's. scikit-learn's oscillate on topic proportions.
_STABLE_ITERATIONS = 100


class Propagation(NamedTuple):
    """The ascending positions of the exemplars, of which there may be none."""

    exemplars: np.ndarray
    n_iter: int
    has_settled: bool


def propagate(
    similarities: np.ndarray,
    preference: float,
    damping: float,
    max_iter: int,
    seed: int,
    verbose: bool,
) -> Propagation:
    """Pass messages until the exemplars stay the same. Overwrites `similarities`."""
    n_rows = len(similarities)
    rows = np.arange(n_rows)
    diagonal = rows, rows
    first = similarities[0, -1]
    similarities[diagonal] = first
    if (similarities == first).all():  # no message could tell the rows apart
        return Propagation(rows if preference > first else rows[:1], 0, True)
    similarities[diagonal] = preference
    # Noise in the last digit breaks ties.
    precision = np.finfo(similarities.dtype)
    work = np.random.RandomState(seed).standard_normal(similarities.shape)
    similarities += (precision.eps * similarities + 100 * precision.tiny) * work

    responsibility, availability = np.zeros_like(work), np.zeros_like(work)

    def blend(messages: np.ndarray) -> None:
        messages *= damping
        messages += np.multiply(work, 1 - damping, out=work)

    chosen, n_iter, n_same, has_settled = np.zeros(n_rows, dtype=bool), 0, 0, False
    with progress("Affinity propagation", max_iter, verbose) as bar:
        while n_iter < max_iter and not has_settled:
            # How much better each candidate suits a row than its best rival does.
            np.add(availability, similarities, out=work)
            best = rows, work.argmax(axis=1)
            highest, work[best] = work[best], -np.inf
            second = work.max(axis=1)
            np.subtract(similarities, highest[:, None], out=work)
            work[best] = similarities[best] - second
            blend(responsibility)

            # How much support each candidate has from the other rows.
            np.maximum(responsibility, 0, out=work)
            work[diagonal] = responsibility[diagonal]
            np.subtract(work.sum(axis=0), work, out=work)
            support = work[diagonal]
            np.minimum(work, 0, out=work)
            work[diagonal] = support
            blend(availability)

            before = chosen
            chosen = availability[diagonal] + responsibility[diagonal] > 0
            n_same = n_same + 1 if np.array_equal(chosen, before) else 1
            n_iter += 1
            is_stable = min(n_same, n_iter - 1) >= _STABLE_ITERATIONS
            has_settled = is_stable and bool(chosen.any())
            bar.update()
    exemplars = _centred(similarities, np.flatnonzero(chosen))
    return Propagation(exemplars, n_iter, has_settled)


def _centred(similarities: np.ndarray, exemplars: np.ndarray) -> np.ndarray:
    """Swap each exemplar for the member of its cluster that suits the others best."""
    if not len(exemplars):
        return exemplars
    labels = similarities[:, exemplars].argmax(axis=1)
    labels[exemplars] = np.arange(len(exemplars))
    clusters = (np.flatnonzero(labels == label) for label in range(len(exemplars)))
    return np.sort(
        [c[similarities[np.ix_(c, c)].sum(axis=0).argmax()] for c in clusters]
    )
