"""The decision regions of one-against-all classifiers."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from sktextsem._adapters import GivenNames, check_names, names_by_id
from sktextsem._core.columns import check_same_index
from sktextsem._core.matrices import check_dense
from sktextsem._core.parameters import check_integer
from sktextsem.plotting._figure import (
    add_legend,
    get_axes,
    import_pyplot,
    marker_handles,
    size_with_legend,
)
from sktextsem.plotting._input import check_y
from sktextsem.plotting._style import assign_styles, caption


class OneAgainstAllDisplay:
    """The region of a plane in which each class's decision function is positive.

    In some regions no function is positive (white), and in others several are
    (hatched). :class:`~sktextsem.OvAMarginSVM` assigns points in those regions by
    distance; to draw the resulting decisions, use
    :class:`sklearn.inspection.DecisionBoundaryDisplay`. Make one with
    :meth:`from_estimator`.

    Parameters
    ----------
    xx0, xx1 : ndarray of shape (grid_resolution, grid_resolution)
        The grid, as from :func:`numpy.meshgrid`.
    response : ndarray of shape (grid_resolution, grid_resolution, n_classes)
        Each class's decision function on the grid.
    classes : array-like of shape (n_classes,)
        The classes' labels, sorted.
    points : ndarray of shape (n_samples, 2), default=None
        Samples to draw over the regions.
    labels : array-like of shape (n_samples,), default=None
        Their classes.
    names : list or dict, default=None
        The classes' names: in sorted order, or by label.

    Attributes
    ----------
    colors_ : list of str
        Each class's colour.
    ax_ : matplotlib Axes
        The Axes of the plot.
    figure_ : matplotlib Figure
        The figure that contains the Axes.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from sktextsem import OvAMarginSVM
    >>> from sktextsem.plotting import OneAgainstAllDisplay
    >>> X, y = make_blobs(centers=[[0, 4], [4, 0], [-4, -2]], random_state=0)
    >>> svm = OvAMarginSVM().fit(X, y)
    >>> OneAgainstAllDisplay.from_estimator(svm, X, y).response.shape
    (200, 200, 3)
    """

    def __init__(
        self,
        *,
        xx0: np.ndarray,
        xx1: np.ndarray,
        response: np.ndarray,
        classes: Any,
        points: np.ndarray | None = None,
        labels: Any = None,
        names: GivenNames = None,
    ) -> None:
        self.xx0 = xx0
        self.xx1 = xx1
        self.response = response
        self.classes = classes
        self.points = points
        self.labels = labels
        self.names = names

    @classmethod
    def from_estimator(
        cls,
        model: BaseEstimator,
        X: Any,
        y: Any = None,
        *,
        grid_resolution: int = 200,
        names: GivenNames = None,
        ax: Any = None,
    ) -> "OneAgainstAllDisplay":
        """Plot the signs of a fitted classifier's decision functions.

        Parameters
        ----------
        model : classifier
            Fitted on two features, with a one-against-all ``decision_function``.
        X : array-like of shape (n_samples, 2)
            Samples, which set the region that is shown.
        y : array-like of shape (n_samples,), default=None
            Their classes. If given, the samples are drawn too.
        grid_resolution : int, default=200
            The number of grid points along each axis.
        names : list or dict, default=None
            The classes' names: in sorted order, or by label.
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        OneAgainstAllDisplay
            The display, with its figure drawn.
        """
        check_integer("grid_resolution", grid_resolution, 2)
        check_same_index(X=X, y=y)
        check_names(names, np.asarray(model.classes_).tolist())
        points = check_dense(None, X, reset=False)
        if points.shape[1] != 2:
            raise ValueError(
                f"Regions are drawn for two features; X has {points.shape[1]}. Fit "
                "the classifier on two, such as two principal components."
            )
        margin = 0.08 * np.where(np.ptp(points, axis=0), np.ptp(points, axis=0), 1)
        low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
        xx0, xx1 = np.meshgrid(*np.linspace(low, high, grid_resolution).T)
        grid = np.column_stack([xx0.ravel(), xx1.ravel()])
        if hasattr(model, "feature_names_in_"):
            grid = pd.DataFrame(grid, columns=model.feature_names_in_)
        response = model.decision_function(grid)
        if response.ndim == 1:
            response = np.column_stack([-response, response])
        return cls(
            xx0=xx0,
            xx1=xx1,
            response=response.reshape(*xx0.shape, -1),
            classes=model.classes_,
            points=None if y is None else points,
            labels=None if y is None else check_y(y, len(points)),
            names=names,
        ).plot(ax)

    def plot(self, ax: Any = None) -> "OneAgainstAllDisplay":
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        OneAgainstAllDisplay
            This display.
        """
        classes = np.asarray(self.classes).tolist()
        styles, names = assign_styles(classes), names_by_id(self.names, classes)
        captions = [caption(label, names, with_id=False) for label in styles]
        captions += ["no class", "several"]
        ax = get_axes(ax, size_with_legend((5.4, 4.8), captions))

        def fill(scores: np.ndarray, **options: Any) -> None:
            if scores.max() > 0:
                ax.contourf(self.xx0, self.xx1, scores, [0, scores.max()], **options)

        for label, scores in zip(classes, np.moveaxis(self.response, -1, 0)):
            color = styles[label].color
            fill(scores, colors=[color], alpha=0.25)
            if scores.min() < 0 < scores.max():
                ax.contour(
                    self.xx0, self.xx1, scores, [0], colors=[color], linewidths=1
                )
            if self.points is not None:
                points = self.points[np.asarray(self.labels) == label]
                style = styles[label].to_matplotlib()
                ax.scatter(*points.T, s=16, lw=0.3, ec="w", zorder=3, **style)
        with import_pyplot().rc_context({"hatch.color": "0.4", "hatch.linewidth": 0.5}):
            fill(np.sort(self.response)[..., -2], colors="none", hatches=["////"])
            patches = [
                import_pyplot().Rectangle(
                    (0, 0), 1, 1, fc="w", ec="0.4", lw=0.5, hatch=hatch
                )
                for hatch in ("", "////")
            ]
        add_legend(ax, marker_handles(styles) + patches, captions)
        self.colors_ = [styles[label].color for label in classes]
        self.ax_, self.figure_ = ax, ax.figure
        return self
