"""Scores against a parameter, such as the number of topics."""

from collections.abc import Collection, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from sktextsem._core.parameters import check_option
from sktextsem._core.pipelines import fitted_steps
from sktextsem.plotting._figure import (
    add_legend,
    get_panels,
    render_literally,
    set_parameter_axis,
)
from sktextsem.plotting._style import assign_styles

_MAX_LINES = 12


class ScoreCurveDisplay:
    """Scores against a parameter, with a panel for each score.

    It draws the results of a search, and fits nothing. To compare training with
    validation, use :class:`sklearn.model_selection.ValidationCurveDisplay`.

    Parameters
    ----------
    scores : DataFrame or Series
        Indexed by the parameter, with a column for each score. If the columns have two
        levels, the first selects the panel and the second selects a line in it.
    errors : DataFrame, default=None
        Half the width of a band around each score, shaped like `scores`.
    chosen : object, default=None
        A value of the parameter to mark.

    Attributes
    ----------
    ax_ : ndarray of matplotlib Axes
        One for each score.
    figure_ : matplotlib Figure
        The figure that contains the Axes.

    Examples
    --------
    >>> import pandas as pd
    >>> from sktextsem.plotting import ScoreCurveDisplay
    >>> scores = pd.DataFrame(
    ...     {"perplexity": [900, 810, 790], "coherence": [0.08, 0.11, 0.07]},
    ...     index=pd.Index([5, 10, 20], name="topics"),
    ... )
    >>> [ax.get_ylabel() for ax in ScoreCurveDisplay(scores).plot().ax_]
    ['perplexity', 'coherence']
    """

    def __init__(
        self,
        scores: pd.DataFrame | pd.Series,
        *,
        errors: pd.DataFrame | None = None,
        chosen: Any = None,
    ) -> None:
        self.scores = scores
        self.errors = errors
        self.chosen = chosen

    @classmethod
    def from_estimator(
        cls,
        model: BaseEstimator,
        *,
        param_name: str | None = None,
        scores: Sequence[str] | None = None,
        negate: Collection[str] = (),
        ax: Any = None,
    ) -> "ScoreCurveDisplay":
        """Plot the scores of the candidates that a model compared.

        For a search, the bands show one standard deviation over the folds, and each
        combination of the other parameters gets a line. With more than twelve
        combinations, a single line shows the best candidate at each value.

        Parameters
        ----------
        model : estimator
            A fitted search, or a :class:`~sktextsem.DeepFeatureClusterer` that chose
            its number of clusters, alone or in a Pipeline or explainer.
        param_name : str, default=None
            The searched parameter on the horizontal axis; by default the one with
            the most values.
        scores : list of str, default=None
            The names of the scorers to show; by default all. If the search has a single
            scorer, its name is "score".
        negate : list of str, default=()
            The scorers to multiply by -1, such as a negative perplexity.
        ax : matplotlib Axes or array of them, default=None
            Where to draw; by default a new figure. A single Axes is split into panels.

        Returns
        -------
        ScoreCurveDisplay
            The display, with its figure drawn.
        """
        if hasattr(model, "cv_results_"):
            return cls(**_read_search(model, param_name, scores, negate)).plot(ax)
        for step in fitted_steps(model):
            clusterer = getattr(step, "clusterer_", None)
            for chooser in (step, *(fitted_steps(clusterer) if clusterer else ())):
                if getattr(chooser, "n_clusters_scores_", None) is not None:
                    curve = chooser.n_clusters_scores_
                    return cls(curve, chosen=chooser.n_clusters_).plot(ax)
        raise ValueError(
            f"This {type(model).__name__} has compared no candidates. Pass a fitted "
            "search, or a DeepFeatureClusterer with n_clusters='auto'."
        )

    def plot(self, ax: Any = None) -> "ScoreCurveDisplay":
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes or array of them, default=None
            Where to draw; by default a new figure. A single Axes is split into panels.

        Returns
        -------
        ScoreCurveDisplay
            This display.
        """
        scores = self.scores
        if isinstance(scores, pd.Series):
            scores = scores.to_frame(scores.name or "score")
        names = scores.columns.unique(0)
        settings = scores.columns.unique(1) if scores.columns.nlevels > 1 else [None]
        styles = assign_styles(range(len(settings)))
        axes = get_panels(
            ax, len(names), 3, (3.8, 3.4) if len(names) > 1 else (6.4, 4.0)
        )
        lines = {}
        for panel, name in zip(axes, names):
            x = set_parameter_axis(panel, scores.index, scores.index.name)
            for setting, style in zip(settings, styles.values()):
                column = name if setting is None else (name, setting)
                y = scores[column].to_numpy(float)
                known = np.isfinite(y)
                (lines[setting],) = panel.plot(
                    x[known], y[known], ms=5, **style.to_matplotlib()
                )
                if self.errors is not None:
                    error = self.errors[column].to_numpy(float)
                    band = (x[known], (y - error)[known], (y + error)[known])
                    panel.fill_between(*band, color=style.color, alpha=0.15, lw=0)
            for position in x[scores.index == self.chosen]:
                panel.axvline(position, color="0.5", ls=":", zorder=0)
            panel.ticklabel_format(axis="y", useOffset=False)
            render_literally(panel.set_ylabel(str(name)))
        if len(settings) > 1:
            title = scores.columns.names[1]
            add_legend(axes[-1], list(lines.values()), lines, title=title)
        self.ax_, self.figure_ = axes, axes[0].figure
        return self


def _read_search(
    search: BaseEstimator, param_name: str | None, scores: Any, negate: Any
) -> dict[str, Any]:
    """Convert a search's ``cv_results_`` to the arguments of `ScoreCurveDisplay`."""
    results = search.cv_results_
    values, settings = _read_candidates(results["params"], param_name)
    prefix = "mean_test_"
    known = [key.removeprefix(prefix) for key in results if key.startswith(prefix)]
    scores, negate = ([v] if isinstance(v, str) else v for v in (scores, negate))
    scores = known if scores is None else list(scores)
    for name in [*scores, *negate]:
        check_option("Each score", name, known)

    # If several candidates share a point, the last one in `order` is drawn. The default
    # order suits successive halving, which scores its later candidates on more data.
    # When the settings are merged into one line, the best candidate is put last.
    order = np.arange(len(values))
    if settings.nunique() > _MAX_LINES:
        settings = pd.Series([""] * len(values))
        order = np.argsort(-results[f"rank_test_{scores[0]}"])
    labels = [name.removeprefix("neg_") if name in negate else name for name in scores]

    def table(statistic: str, signs: Any) -> pd.DataFrame:
        columns = [results[f"{statistic}_test_{name}"] for name in scores]
        frame = pd.DataFrame(np.transpose(columns) * signs, columns=labels).iloc[order]
        frame = frame.groupby([values, settings], observed=True).last().unstack()
        if settings.nunique() == 1:
            return frame.droplevel(1, axis=1)
        return frame.reindex(columns=settings.unique(), level=1)

    return {
        "scores": table("mean", [-1 if name in negate else 1 for name in scores]),
        "errors": table("std", 1),
        "chosen": values.get(getattr(search, "best_index_", None)),
    }


def _read_candidates(
    candidates: list[dict[str, Any]], param_name: str | None
) -> tuple[pd.Series, pd.Series]:
    """Return each candidate's `param_name` value and a label of its other values."""
    grid = pd.DataFrame(
        {name: v if isinstance(v, Real) else str(v) for name, v in candidate.items()}
        for candidate in candidates
    )
    if param_name is None:
        param_name = grid.nunique().idxmax()
    check_option("param_name", param_name, list(grid))
    values = grid[param_name]
    if not pd.api.types.is_numeric_dtype(values):
        values = values.map(str, na_action="ignore")
        values = values.astype(pd.CategoricalDtype(values.dropna().unique()))
    others = [n for n in grid if n != param_name and grid[n].nunique(dropna=False) > 1]
    settings = pd.Series(
        [", ".join(map(str, row)) for row in grid[others].to_numpy(object)],
        name=", ".join(name.rpartition("__")[2] for name in others),
    )
    return values, settings
