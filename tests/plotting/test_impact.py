from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sktextsem.inspection import topic_impact
from sktextsem.plotting import ImpactDisplay
from tests.themes.reviews import passage_model, reviews

from .cases import AWKWARD

plt = pytest.importorskip("matplotlib.pyplot")


def table_of(n_themes):
    """Make a table whose points crowd together, with long names."""
    rng = np.random.default_rng(0)
    impact = np.sort(-(rng.exponential(0.01, n_themes) ** 1.5))
    columns = {
        "name": [f"a rather long name for theme {i}" for i in range(n_themes)],
        "share": rng.exponential(0.03, n_themes),
        "impact": impact,
        "lower": impact - 0.001,
        "upper": impact + 0.001,
        "q_value": 0.5,
    }
    return pd.DataFrame(columns, index=3 * np.arange(n_themes))


def labels_of(display):
    return [text for text in display.ax_.texts if text.get_text()]


@pytest.mark.parametrize("level", ["theme", "parent"])
def test_the_points_are_the_tables(level):
    texts, tones = reviews()
    ratings = 5 - (tones < 0) @ [2, 1, 0, 0, 0] + np.random.default_rng(0).random(120)
    model = passage_model(n_parents=3).fit(texts)
    options = {"confidence": 0.8, "level": level}
    table = topic_impact(model, texts, ratings, **options)
    display = ImpactDisplay.from_estimator(
        model, texts, ratings, names={table.index[0]: "=first"}, **options
    )
    pd.testing.assert_frame_equal(display.impact, table)
    intervals, points = display.ax_.collections
    assert_allclose(points.get_offsets(), table[["share", "impact"]] * [100, 1])
    assert_allclose(
        np.array(intervals.get_segments())[..., 1], table[["lower", "upper"]]
    )
    is_filled = points.get_facecolors()[:, 0] < 0.5
    assert is_filled.tolist() == (table["q_value"] < 0.05).tolist()
    assert is_filled[0] and not is_filled.all()
    assert labels_of(display)[0].get_text() == f"{table.index[0]}: =first"
    last = table.index[-1:]
    some = ImpactDisplay.from_estimator(model, texts, ratings, themes=last, **options)
    pd.testing.assert_frame_equal(some.impact, table.loc[last])


@pytest.mark.parametrize(
    ("n_themes", "inches", "least"), [(1, None, 1), (150, None, 20), (150, (4, 3), 5)]
)
def test_names_neither_overlap_nor_leave_the_axes(n_themes, inches, least):
    ax = inches and plt.subplots(figsize=inches, layout="constrained")[1]
    display = ImpactDisplay(table_of(n_themes)).plot(ax, n_labels=40)
    display.figure_.set_dpi(200)
    display.figure_.draw_without_rendering()
    boxes = [text.get_window_extent() for text in labels_of(display)]
    assert len(boxes) >= least and labels_of(display)[0].get_text().startswith("0: ")
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(display.ax_.bbox.contains(*xy) for box in boxes for xy in box.corners())


def test_the_most_damaging_are_named_as_typed_and_missing_impacts_are_left_out():
    table = table_of(6).assign(name=AWKWARD, q_value=[1, 1, 1, 1, 0.01, 1])
    table["share"] = [0.9, 0.5, 0.1, 0.1, 0.1, 0.4]
    table.loc[0, ["impact", "lower", "upper", "q_value"]] = np.nan
    display = ImpactDisplay(table[::-1]).plot(n_labels=2)
    display.figure_.canvas.draw()
    assert len(display.ax_.collections[1].get_offsets()) == 5
    for text, row in zip(labels_of(display), [1, 2, 4, 5], strict=True):
        assert text.get_text() == f"{3 * row}: {AWKWARD[row]}"
        assert_allclose(text.xy, table[["share", "impact"]].iloc[row] * [100, 1])
    assert not display.plot(n_labels=0).ax_.texts


def test_what_cannot_be_drawn_is_refused():
    with pytest.raises(ValueError, match="no theme has an impact"):
        ImpactDisplay(table_of(2).assign(impact=np.nan)).plot()
    with pytest.raises(ValueError, match="table of topic_impact"):
        ImpactDisplay(table_of(2).drop(columns="lower")).plot()
    with pytest.raises(ValueError, match="n_labels"):
        ImpactDisplay(table_of(2)).plot(n_labels=-1)
