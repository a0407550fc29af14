"""The dendrogram and the distance heatmap of an `ExemplarClustering`."""

from typing import Any

import numpy as np
from scipy.cluster.hierarchy import leaves_list
from sklearn.base import BaseEstimator

from sktextsem._adapters import find_model
from sktextsem._core.columns import check_same_index
from sktextsem._core.matrices import check_dense
from sktextsem._core.parameters import check_option
from sktextsem._core.sampling import evenly_spaced_rows
from sktextsem.plotting._figure import get_panels, one_line, set_tick_labels
from sktextsem.plotting._input import to_strings
from sktextsem.plotting._layout import compute_distances
from sktextsem.plotting._style import assign_styles

_KINDS = ("both", "dendrogram", "heatmap")
_MAX_HEATMAP_ROWS = 1500
_MAX_NAMED_LEAVES = 100


class ExemplarDisplay:
    """The exemplars' dendrogram, and a heatmap of distances in the order of its leaves.

    Make one with :meth:`from_estimator`.

    Parameters
    ----------
    linkage : ndarray of shape (n_exemplars - 1, 4)
        The tree over the exemplars, in SciPy's format.
    clusters : ndarray of shape (n_exemplars,)
        Each exemplar's cluster.
    titles : list of str of length n_exemplars
        Each exemplar's label.
    distances : ndarray of shape (n_documents, n_documents)
        The distances between the documents of the heatmap.
    leaves : ndarray of shape (n_documents,)
        The exemplar of each of those documents.

    Attributes
    ----------
    ax_ : ndarray of matplotlib Axes
        The Axes of the dendrogram, followed by that of the heatmap.
    figure_ : matplotlib Figure
        The figure that contains the Axes.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from sktextsem import ExemplarClustering
    >>> from sktextsem.plotting import ExemplarDisplay
    >>> X, _ = make_blobs(60, centers=4, random_state=1)
    >>> model = ExemplarClustering(2, random_state=0).fit(X)
    >>> ExemplarDisplay.from_estimator(model, X).distances.shape
    (60, 60)
    """

    def __init__(
        self,
        *,
        linkage: np.ndarray,
        clusters: np.ndarray,
        titles: list[str],
        distances: np.ndarray,
        leaves: np.ndarray,
    ) -> None:
        self.linkage = linkage
        self.clusters = clusters
        self.titles = titles
        self.distances = distances
        self.leaves = leaves

    @classmethod
    def from_estimator(
        cls,
        model: BaseEstimator,
        X: Any,
        *,
        titles: Any = None,
        kind: str = "both",
        ax: Any = None,
    ) -> "ExemplarDisplay":
        """Plot a fitted :class:`~sktextsem.ExemplarClustering`.

        With more than 1,500 documents, the heatmap shows 1,500 evenly spaced ones.

        Parameters
        ----------
        model : estimator
            A fitted :class:`~sktextsem.ExemplarClustering`, or a Pipeline that ends
            in one.
        X : iterable of str, or matrix
            The documents that it was fitted on, in their order.
        titles : array-like of shape (n_documents,), default=None
            Titles to label the exemplars with; by default the documents' positions.
        kind : {"both", "dendrogram", "heatmap"}, default="both"
            What to draw.
        ax : matplotlib Axes or array of them, default=None
            Where to draw; by default a new figure. A single Axes is split into panels.

        Returns
        -------
        ExemplarDisplay
            The display, with its figure drawn.
        """
        check_same_index(X=X, titles=titles)
        step = find_model(model)
        has_encoder = step.family == "encoded clusters"
        tree = step.model.clusterer_ if has_encoder else step.model
        if not hasattr(tree, "exemplar_labels_"):
            raise ValueError(
                f"{type(tree).__name__} has no exemplars. ExemplarDisplay takes a "
                "fitted ExemplarClustering."
            )
        X = step.model_input(X)
        if has_encoder:
            X = step.model.transform(X)
        X = check_dense(None, X, reset=False)
        if titles is None:
            titles = [f"document {position}" for position in range(len(X))]
        titles = np.array(to_strings("titles", titles, len(X)), dtype=object)
        if has_encoder and len(X) == len(step.model.labels_):
            kept = step.model.labels_ >= 0  # the tree was fitted without blank texts
            X, titles = X[kept], titles[kept]
        leaves, exemplars = tree.exemplar_labels_, tree.exemplar_indices_
        shape = (len(leaves), tree.n_features_in_)
        if X.shape != shape or not np.allclose(
            X[exemplars], tree.exemplars_, atol=1e-4
        ):
            raise ValueError(
                f"X must be the {len(leaves):,} documents that the model was fitted "
                "on, in their order."
            )
        rows = np.argsort(leaves, kind="stable")[np.count_nonzero(leaves < 0) :]
        rows = rows[evenly_spaced_rows(len(rows), _MAX_HEATMAP_ROWS)]
        if tree.metric == "precomputed":
            distances = X[np.ix_(rows, rows)]
        else:
            distances = compute_distances(X[rows], tree.metric)
        return cls(
            linkage=tree.linkage_,
            clusters=tree.labels_[exemplars],
            titles=[titles[position] for position in exemplars],
            distances=distances,
            leaves=leaves[rows],
        ).plot(ax, kind=kind)

    def plot(self, ax: Any = None, *, kind: str = "both") -> "ExemplarDisplay":
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes or array of them, default=None
            Where to draw; by default a new figure. A single Axes is split into panels.
        kind : {"both", "dendrogram", "heatmap"}, default="both"
            What to draw.

        Returns
        -------
        ExemplarDisplay
            This display.
        """
        check_option("kind", kind, _KINDS)
        order = leaves_list(self.linkage) if len(self.linkage) else np.zeros(1, int)
        drawers = {"dendrogram": self._draw_tree, "heatmap": self._draw_heatmap}
        chosen = [draw for name, draw in drawers.items() if kind in (name, "both")]
        n_lines = len(order) if len(order) <= _MAX_NAMED_LEAVES else 0
        height = 5.0 if kind == "heatmap" else max(5.0, 0.8 + 0.16 * n_lines)
        axes = get_panels(ax, len(chosen), 2, (5.6, height), margin=(1.5, 0))
        for panel, draw in zip(axes, chosen):
            draw(panel, order)
        self.ax_, self.figure_ = axes, axes[0].figure
        return self

    def _draw_tree(self, ax: Any, order: np.ndarray) -> None:
        """Draw the dendrogram, colouring each subtree that lies within one cluster."""
        styles = assign_styles(self.clusters)
        colors = [styles[cluster].color for cluster in self.clusters]
        rows, heights = np.argsort(order).tolist(), [0.0] * len(order)
        ax.scatter(heights, rows, c=colors, s=16, zorder=3, clip_on=False)
        for first, second, height, _ in self.linkage:
            a, b = int(first), int(second)
            colors.append(colors[a] if colors[a] == colors[b] else "0.55")
            x = [heights[a], height, height, heights[b]]
            ax.plot(x, [rows[a], rows[a], rows[b], rows[b]], color=colors[-1], lw=1.2)
            rows.append((rows[a] + rows[b]) / 2)
            heights.append(height)
        named = order if len(order) <= _MAX_NAMED_LEAVES else order[:0]
        labels = [f"{one_line(self.titles[i], 48)} [{self.clusters[i]}]" for i in named]
        set_tick_labels(ax.yaxis, range(len(named)), labels, width=60)
        ax.tick_params(axis="y", length=0, pad=6, labelsize="small")
        ax.set(xlabel="Distance at merging", xlim=0, ylim=(len(order) - 0.4, -0.6))
        ax.set_title("Exemplars [cluster]", size="medium")
        ax.spines["left"].set_visible(False)

    def _draw_heatmap(self, ax: Any, order: np.ndarray) -> None:
        """Draw the distances, with a strip of the clusters' colours on the left."""
        rows = np.argsort(np.argsort(order)[self.leaves], kind="stable")
        image = ax.imshow(self.distances[np.ix_(rows, rows)], cmap="cividis_r", vmin=0)
        ax.figure.colorbar(image, ax.inset_axes([1.03, 0, 0.035, 1]), label="Distance")
        clusters = self.clusters[self.leaves[rows]]
        starts = np.flatnonzero(np.diff(clusters, prepend=-1))
        sizes, styles = np.diff(starts, append=len(rows)), assign_styles(self.clusters)
        width = 0.025 * len(rows)
        colors = [styles[cluster].color for cluster in clusters[starts]]
        ax.barh(
            starts - 0.5, -width, sizes, -0.5 - width / 4, align="edge", color=colors
        )
        named = sizes >= 0.03 * len(rows)
        set_tick_labels(
            ax.yaxis, (starts + sizes / 2 - 0.5)[named], clusters[starts][named]
        )
        ax.set(xticks=[], xlim=(-0.5 - 1.25 * width, len(rows) - 0.5), ylabel="Cluster")
        ax.set_ylim(len(rows) - 0.5, -0.5)
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
        ax.set_title("Documents, in the order of the tree", size="medium")
