import numpy as np
import pandas as pd
import pytest

from sktextsem.plotting import HierarchyDisplay

from .cases import AWKWARD, planted

plt = pytest.importorskip("matplotlib.pyplot")


def themes_of(n_themes, n_parents):
    rng = np.random.default_rng(0)
    ids = 3 * np.arange(n_themes) + 1
    columns = {
        "name": [f"the theme of number {id_}" for id_ in ids],
        "parent": 10 * rng.integers(n_parents, size=n_themes),
        "size": rng.permutation(n_themes) + 5,
    }
    return pd.DataFrame(columns, index=ids)


def lines_of(ax):
    texts = [text.get_text() for text in ax.texts]
    return list(zip(texts[::2], texts[1::2]))


def test_each_theme_stands_once_under_its_parent_and_nothing_overlaps():
    themes = themes_of(120, 5)
    display = HierarchyDisplay(themes).plot()
    display.figure_.draw_without_rendering()
    listed, lengths = [], []
    assert len(display.ax_) > 1
    for ax in display.ax_:
        for (text, number), bar in zip(lines_of(ax), ax.patches):
            if ":" not in text:
                parent = int(text)
            else:
                listed.append((int(text.split(":")[0]), parent, int(number)))
                lengths.append(bar.get_width() / int(number))
        assert ":" not in lines_of(ax)[0][0] and ":" in lines_of(ax)[-1][0]
        boxes = [text.get_window_extent() for text in ax.texts]
        assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    totals = themes.groupby("parent")["size"].transform("sum")
    expected = themes.assign(total=totals).sort_values(["total", "size"])[::-1]
    assert listed == list(expected[["parent", "size"]].itertuples(name=None))
    np.testing.assert_allclose(lengths, lengths[0])


def test_the_rest_share_a_line_and_names_stay_text():
    themes = pd.DataFrame(
        {"name": AWKWARD[:4], "parent": [4, 4, 4, -1], "size": [1, 6, 2, 1]},
        index=[0, 5, 9, -1],
    )
    display = HierarchyDisplay(themes, parent_names={4: "$a$", 6: "absent"})
    display.plot(n_themes=1).figure_.draw_without_rendering()
    assert lines_of(display.ax_[0]) == [
        ("4: $a$", "9 (90%)"),
        (f"5: {AWKWARD[1]}", "6"),
        ("and 2 more", "3"),
        (AWKWARD[3], "1 (10%)"),
    ]
    assert len(display.plot(plt.subplots(1, 2)[1]).ax_) == 2


def test_what_cannot_be_drawn_is_refused():
    with pytest.raises(ValueError, match="one level"):
        HierarchyDisplay.from_estimator(*planted()[:2])
    with pytest.raises(ValueError, match="'parent' and 'size'"):
        HierarchyDisplay(themes_of(3, 1).drop(columns="parent")).plot()
    with pytest.raises(ValueError, match="n_themes"):
        HierarchyDisplay(themes_of(2000, 2)).plot()
