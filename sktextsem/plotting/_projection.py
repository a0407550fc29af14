"""A scatter plot of documents in two dimensions."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from sktextsem._adapters import GivenNames, check_names, names_by_id, read_themes
from sktextsem._core.columns import check_same_index
from sktextsem._core.matrices import check_matrix
from sktextsem._core.parameters import Seed, check_option, draw_seed
from sktextsem._core.pipelines import FeatureNames
from sktextsem.plotting._figure import (
    add_legend,
    get_axes,
    import_pyplot,
    marker_handles,
    size_with_legend,
)
from sktextsem.plotting._input import check_y, read_named_themes
from sktextsem.plotting._layout import (
    METHODS,
    check_layout_options,
    drawable_rows,
    project,
    sample_to_project,
)
from sktextsem.plotting._style import COLORS, assign_styles, caption

# The width and height of an id's label, as fractions of the map's side.
_ID_LABEL_SIZE = np.array([0.05, 0.03])


class ProjectionDisplay:
    """Documents in a plane by t-SNE, MDS or PCA, coloured by theme or class.

    Make one with :meth:`from_estimator` or :meth:`from_features`. To explore the
    documents, use :class:`DocumentMap`.

    Parameters
    ----------
    points : array-like of shape (n_documents, 2)
        The coordinates.
    labels : array-like of shape (n_documents,), default=None
        The documents' themes or classes.
    names : list or dict, default=None
        The labels' names: in sorted order, or by label.
    trustworthiness : float, default=None
        How well the neighbours in the plane match the true ones, at most 1.
    note : str, default=""
        The text under the plot.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The Axes of the plot.
    figure_ : matplotlib Figure
        The figure that contains the Axes.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sktextsem.plotting import ProjectionDisplay
    >>> X, y = load_iris(return_X_y=True)
    >>> ProjectionDisplay.from_features(X, y, method="pca").ax_.get_xlabel()
    'PCA, trustworthiness 0.98'
    """

    def __init__(
        self,
        points: Any,
        labels: Any = None,
        *,
        names: GivenNames = None,
        trustworthiness: float | None = None,
        note: str = "",
    ) -> None:
        self.points = points
        self.labels = labels
        self.names = names
        self.trustworthiness = trustworthiness
        self.note = note

    @classmethod
    def from_estimator(
        cls,
        model: BaseEstimator,
        X: Any,
        y: Any = None,
        *,
        method: str = "tsne",
        perplexity: float | str = 30.0,
        max_documents: int = 2000,
        names: GivenNames = None,
        feature_names: FeatureNames = None,
        random_state: Seed = None,
        ax: Any = None,
        level: str = "theme",
    ) -> "ProjectionDisplay":
        """Project the features that a fitted model computes for documents.

        A topic model's proportions are compared by Jensen-Shannon distance. Blank
        documents are left out.

        Parameters
        ----------
        model : estimator
            A fitted topic model, clusterer, decomposition or explainer, or a Pipeline
            or search that holds one.
        X : iterable of str, or matrix
            The documents, in the form that `model` takes.
        y : array-like of shape (n_documents,), default=None
            Labels to colour by; by default each document's main theme.
        method : {"tsne", "mds", "pca"}, default="tsne"
            The projection.
        perplexity : float or "auto", default=30.0
            For t-SNE. "auto" keeps the most trustworthy of 10, 30 and 60.
        max_documents : int, default=2000
            The maximum number of documents to draw, up to 10,000. Larger data is
            sampled, stratified by label.
        names : list or dict, default=None
            The labels' names: in sorted order, or by label.
        feature_names : array-like of str, default=None
            The vocabulary, if `model` does not hold it.
        random_state : int, RandomState or None, default=None
            Seeds the sample, which determines the layout.
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.
        level : {"theme", "parent"}, default="theme"
            Whether to draw the themes or their parents.

        Returns
        -------
        ProjectionDisplay
            The display, with its figure drawn.
        """
        check_option("method", method, METHODS)
        check_layout_options(max_documents, perplexity)
        check_same_index(X=X, y=y)
        if y is None:
            themes = read_named_themes(
                model, X, feature_names, names=names, level=level
            )
            labels, names = themes.labels, themes.names
            names = {theme: caption(theme, names) for theme in [*names, -1]}
        else:
            themes = read_themes(model, X, n_words=0)
            labels = check_y(y, themes.n_documents)
            names = check_names(names, assign_styles(labels))
        rows = drawable_rows(themes)
        present = set(labels[rows].tolist())
        return cls.from_features(
            themes.features[rows],
            labels[rows],
            metric=themes.metric,
            method=method,
            perplexity=perplexity,
            max_documents=max_documents,
            names={label: name for label, name in names.items() if label in present},
            random_state=random_state,
            ax=ax,
        )

    @classmethod
    def from_features(
        cls,
        X: Any,
        y: Any = None,
        *,
        metric: str = "euclidean",
        method: str = "tsne",
        perplexity: float | str = 30.0,
        max_documents: int = 2000,
        names: GivenNames = None,
        random_state: Seed = None,
        ax: Any = None,
    ) -> "ProjectionDisplay":
        """Plot features that are already computed.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_documents, n_features)
            The features, such as an encoder's or tf-idf.
        y : array-like of shape (n_documents,), default=None
            Labels to colour by.
        metric : {"euclidean", "cosine", "jensenshannon"}, default="euclidean"
            The distance that the projection should keep.
        method : {"tsne", "mds", "pca"}, default="tsne"
            The projection.
        perplexity : float or "auto", default=30.0
            For t-SNE. "auto" keeps the most trustworthy of 10, 30 and 60.
        max_documents : int, default=2000
            The maximum number of documents to draw, up to 10,000. Larger data is
            sampled, stratified by label.
        names : list or dict, default=None
            The labels' names: in sorted order, or by label.
        random_state : int, RandomState or None, default=None
            Seeds the sample, which determines the layout.
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        ProjectionDisplay
            The display, with its figure drawn.
        """
        check_option("metric", metric, ["euclidean", "cosine", "jensenshannon"])
        check_option("method", method, METHODS)
        check_layout_options(max_documents, perplexity)
        check_same_index(X=X, y=y)
        import_pyplot()  # fail before the slow part if matplotlib is missing
        X = check_matrix(None, X, reset=True)
        n_documents, seed = X.shape[0], draw_seed(random_state)
        labels = np.zeros(n_documents, int) if y is None else check_y(y, n_documents)
        names = check_names(names, assign_styles(labels))
        rows = sample_to_project(labels, max_documents, seed)
        projection = project(X[rows], metric, [method], perplexity)[method]
        note = f"{METHODS[method]}, trustworthiness {projection.trustworthiness:.2f}"
        if len(rows) < n_documents:
            note += f"\na sample of {len(rows):,} of {n_documents:,} documents"
        present = set(labels[rows].tolist())
        return cls(
            projection.points,
            None if y is None else labels[rows],
            names={label: name for label, name in names.items() if label in present},
            trustworthiness=projection.trustworthiness,
            note=note,
        ).plot(ax)

    def plot(self, ax: Any = None) -> "ProjectionDisplay":
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        ProjectionDisplay
            This display.
        """
        points = np.asarray(self.points)
        labels = np.zeros(len(points), int)
        if self.labels is not None:
            labels = check_y(self.labels, len(points))
        styles = assign_styles(labels)
        names = names_by_id(self.names, styles)
        captions = [caption(label, names, with_id=False) for label in styles]
        ax = get_axes(ax, size_with_legend((5.2, 5.2), captions))
        size = np.clip(20_000 / len(points), 4, 36)
        for label, style in styles.items():
            ax.scatter(
                *points[labels == label].T,
                s=size,
                lw=0,
                alpha=0.8,
                snap=False,
                **style.to_matplotlib(),
            )
        ax.set(xticks=[], yticks=[], xlabel=self.note)
        ax.set_aspect("equal", adjustable="datalim")
        ax.spines[:].set(visible=True, color="0.8")
        if self.labels is not None:
            add_legend(ax, marker_handles(styles), captions)
        if len(styles) > len(COLORS):  # colours repeat, so also write the ids
            ids = [
                label
                for label, text in zip(styles, captions)
                if isinstance(label, int) and text.partition(":")[0] == str(label)
            ]
            _annotate_ids(ax, points, labels, ids)
        self.ax_, self.figure_ = ax, ax.figure
        return self


def _annotate_ids(
    ax: Any, points: np.ndarray, labels: np.ndarray, ids: list[int]
) -> None:
    """Label each theme's points with its id, largest first, skipping any overlaps."""
    from matplotlib.patheffects import withStroke

    box, taken = _ID_LABEL_SIZE * np.ptp(points, axis=0).max(), np.zeros((0, 2))
    halo = [withStroke(linewidth=2, foreground="w")]
    for label in sorted(ids, key=lambda id_: -np.count_nonzero(labels == id_)):
        members = points[labels == label]
        # Label the point nearest to the median, since the median itself may lie in the
        # empty space between clusters.
        offsets = np.abs(members - np.median(members, axis=0))
        place = members[offsets.sum(axis=1).argmin()]
        if not (np.abs(taken - place) < box).all(axis=1).any():
            taken = np.vstack([taken, place])
            text = ax.text(*place, str(label), ha="center", va="center", size="small")
            text.set(path_effects=halo, in_layout=False)
