"""Displays of principal components: explained variance, and documents' scores."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from sktextsem._adapters import GivenNames, check_names, find_model
from sktextsem._core.columns import check_same_index
from sktextsem._core.parameters import check_flag, check_integer
from sktextsem.plotting._figure import (
    add_legend,
    get_axes,
    get_panels,
    set_tick_labels,
    text_width,
)
from sktextsem.plotting._input import check_y
from sktextsem.plotting._style import assign_styles, caption


class SpectrumDisplay:
    """The fraction of the variance, or energy, that each component explains.

    Make one with :meth:`from_estimator`. Draw on the same Axes to compare models.

    Parameters
    ----------
    energy : array-like of shape (n_components,)
        Each squared singular value over the squared Frobenius norm.
    name : str, default=None
        The curve's name in the legend.

    Attributes
    ----------
    line_ : matplotlib Line2D
        The curve.
    ax_ : matplotlib Axes
        The Axes of the plot.
    figure_ : matplotlib Figure
        The figure that contains the Axes.

    Examples
    --------
    >>> from sklearn.decomposition import PCA
    >>> from sktextsem.plotting import SpectrumDisplay
    >>> pca = PCA().fit([[3, 0], [-3, 0], [0, 1], [0, -1]])
    >>> SpectrumDisplay.from_estimator(pca).energy
    array([0.9, 0.1])
    """

    def __init__(self, energy: Any, *, name: str | None = None) -> None:
        self.energy = energy
        self.name = name

    @classmethod
    def from_estimator(
        cls,
        model: BaseEstimator,
        *,
        name: str | None = None,
        cumulative: bool = False,
        ax: Any = None,
    ) -> "SpectrumDisplay":
        """Plot the energy of a fitted decomposition.

        Parameters
        ----------
        model : estimator
            A fitted :class:`~sktextsem.RobustPCA`, ``PCA`` or ``TruncatedSVD``, or a
            Pipeline or search that holds one.
        name : str, default=None
            The curve's name in the legend; by default the estimator's class.
        cumulative : bool, default=False
            Whether to plot the cumulative sum.
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        SpectrumDisplay
            The display, with its figure drawn.
        """
        pca = find_model(model).model
        if not hasattr(pca, "explained_variance_ratio_"):
            raise ValueError(
                f"{type(pca).__name__} has no explained_variance_ratio_. "
                "SpectrumDisplay takes a fitted RobustPCA, PCA or TruncatedSVD."
            )
        display = cls(pca.explained_variance_ratio_, name=name or type(pca).__name__)
        return display.plot(ax, cumulative=cumulative)

    def plot(self, ax: Any = None, *, cumulative: bool = False) -> "SpectrumDisplay":
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.
        cumulative : bool, default=False
            Whether to plot the cumulative sum.

        Returns
        -------
        SpectrumDisplay
            This display.
        """
        check_flag("cumulative", cumulative)
        ax = get_axes(ax, (6.4, 4.0))
        percent = 100 * (np.cumsum if cumulative else np.asarray)(self.energy)
        slot = len(ax.lines)
        style = assign_styles([slot])[slot].to_matplotlib()
        (self.line_,) = ax.plot(percent, ms=3.5, lw=1, label=self.name, **style)
        ax.xaxis.get_major_locator().set_params(integer=True)
        energy = "Cumulative energy" if cumulative else "Energy"
        ax.set(xlabel="Component", ylabel=f"{energy} (%)")
        ax.set_ylim(0, auto=None)
        if self.name is not None:
            # matplotlib labels the unnamed lines "_child0", "_child1", and so on.
            named = [line for line in ax.lines if "_child" not in line.get_label()]
            add_legend(ax, named, [line.get_label() for line in named], loc="best")
        self.ax_, self.figure_ = ax, ax.figure
        return self


class ComponentScoresDisplay:
    """Each document's score on each component, with the documents ordered by class.

    A component on which the classes have different scores helps to separate
    them. Make one with :meth:`from_estimator`.

    Parameters
    ----------
    scores : array-like of shape (n_documents, n_components)
        The transformed documents.
    labels : array-like of shape (n_documents,)
        Their classes.
    names : list or dict, default=None
        The classes' names: in sorted order, or by label.

    Attributes
    ----------
    ax_ : ndarray of matplotlib Axes
        One for each component.
    figure_ : matplotlib Figure
        The figure that contains the Axes.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.decomposition import PCA
    >>> from sktextsem.plotting import ComponentScoresDisplay
    >>> X, y = load_iris(return_X_y=True)
    >>> ComponentScoresDisplay.from_estimator(PCA(2).fit(X), X, y).ax_.shape
    (2,)
    """

    def __init__(self, scores: Any, labels: Any, *, names: GivenNames = None) -> None:
        self.scores = scores
        self.labels = labels
        self.names = names

    @classmethod
    def from_estimator(
        cls,
        model: BaseEstimator,
        X: Any,
        y: Any,
        *,
        n_components: int = 5,
        names: GivenNames = None,
        ax: Any = None,
    ) -> "ComponentScoresDisplay":
        """Plot documents on a fitted model's components.

        Parameters
        ----------
        model : estimator
            A fitted decomposition, or a Pipeline or search that holds one. Later
            steps are not run.
        X : iterable of str, or matrix
            The documents, in the form that `model` takes.
        y : array-like of shape (n_documents,)
            Their classes.
        n_components : int, default=5
            The maximum number of components to show, starting from the first.
        names : list or dict, default=None
            The classes' names: in sorted order, or by label.
        ax : matplotlib Axes or array of them, default=None
            Where to draw; by default a new figure. A single Axes is split into panels.

        Returns
        -------
        ComponentScoresDisplay
            The display, with its figure drawn.
        """
        check_integer("n_components", n_components)
        check_same_index(X=X, y=y)
        step = find_model(model)
        if not step.is_reducer:
            raise ValueError(
                f"{type(step.model).__name__} has no components_. "
                "ComponentScoresDisplay takes a fitted decomposition."
            )
        scores = np.asarray(step.model.transform(step.model_input(X)))[:, :n_components]
        return cls(scores, check_y(y, len(scores)), names=names).plot(ax)

    def plot(self, ax: Any = None) -> "ComponentScoresDisplay":
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes or array of them, default=None
            Where to draw; by default a new figure. A single Axes is split into panels.

        Returns
        -------
        ComponentScoresDisplay
            This display.
        """
        check_same_index(scores=self.scores, labels=self.labels)
        scores = np.asarray(self.scores)
        labels = check_y(self.labels, len(scores))
        styles = assign_styles(labels)
        names = check_names(self.names, styles)
        captions = [caption(label, names, with_id=False) for label in styles]
        groups = [scores[labels == label] for label in styles]
        axes = get_panels(
            ax,
            scores.shape[1],
            1,
            (6.4, 1.15),
            margin=(0, 0.5 + 0.5 * text_width(captions)),
        )
        size = np.clip(4000 / len(scores), 2, 20)
        for component, panel in enumerate(axes):
            panel.axhline(0, color="0.8", lw=0.8, zorder=0)
            # Give every class the same width, so that small ones have room for a label.
            for slot, (group, style) in enumerate(zip(groups, styles.values())):
                x = slot + 0.9 * ((np.arange(len(group)) + 0.5) / len(group) - 0.5)
                y = group[:, component]
                # With pixel snapping, matplotlib can drop small "+" markers.
                panel.scatter(x, y, s=size, lw=0, snap=False, **style.to_matplotlib())
            panel.set(ylabel=f"Comp. {component}", xticks=[])
            panel.set_xlim(-0.5, len(groups) - 0.5)
        set_tick_labels(axes[-1].xaxis, range(len(groups)), captions, max_characters=70)
        axes[0].figure.align_ylabels(axes)
        self.ax_, self.figure_ = axes, axes[0].figure
        return self
