import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.spatial.distance import cdist
from scipy.stats import norm
from sklearn.datasets import load_iris, make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from sktextsem import CollapsedGibbsLDA, DeepFeatureClusterer, ExemplarClustering
from sktextsem.inspection import top_words, topic_prevalence
from sktextsem.plotting import (
    ClassAccuracyDisplay,
    ComponentScoresDisplay,
    ExemplarDisplay,
    OneAgainstAllDisplay,
    PrevalenceDisplay,
    ProjectionDisplay,
    ScoreCurveDisplay,
    SpectrumDisplay,
    TopicProportionsDisplay,
    TopWordsDisplay,
    TraceDisplay,
    WordPositionsDisplay,
)

from .cases import AWKWARD, HOSTILE, model_over, planted

plt = pytest.importorskip("matplotlib.pyplot")
IRIS = load_iris(return_X_y=True)


def texts_of(artists):
    return [artist.get_text() for artist in artists]


def legend_of(ax):
    return texts_of(ax.get_legend().get_texts())


def test_top_words_are_the_tables_with_their_probabilities():
    model, _, _ = planted()
    display = TopWordsDisplay.from_estimator(
        model, 4, ranking="relevance", themes=[2, 0], names=["a", "b", "c"]
    )
    table = top_words(model, 4, ranking="relevance")
    assert [ax.get_title() for ax in display.ax_] == ["2: c", "0: a"]
    for ax, topic in zip(display.ax_, [2, 0]):
        assert texts_of(ax.get_yticklabels()) == table[topic].tolist()
        expected = [
            model[-1].components_[topic, int(word[1:])] for word in table[topic]
        ]
        np.testing.assert_allclose([bar.get_width() for bar in ax.patches], expected)
    with pytest.raises(ValueError, match=r"some of the ids \[0, 1, 2\]"):
        TopWordsDisplay.from_estimator(model, themes=[3])


def test_panels_take_an_array_or_split_one_axes():
    display = TopWordsDisplay.from_estimator(planted()[0], 2)
    figure, axes = plt.subplots(2, 2)
    assert display.plot(axes).ax_.tolist() == axes.ravel()[:3].tolist()
    assert display.plot(axes[1, 1]).figure_ is figure and len(figure.axes) == 6
    with pytest.raises(ValueError, match="2 Axes, but there are 3 panels"):
        display.plot(axes[0])
    with pytest.raises(ValueError, match="at most 100 panels; got 101"):
        TopWordsDisplay.from_estimator(model_over(["a"], np.ones((101, 1))))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_trace():
    model, texts, _ = planted()
    lda = CollapsedGibbsLDA(3, max_iter=40, burn_in=10, random_state=0)
    display = TraceDisplay.from_estimator(make_pipeline(model[0], lda).fit(texts))
    expected = lda.trace_[["sweep", "log_likelihood"]]
    np.testing.assert_array_equal(display.ax_.lines[0].get_xydata(), expected)
    assert display.burn_in == 10 and "burn-in" in legend_of(display.ax_)
    with pytest.raises(ValueError, match="FixedTopics has no trace_"):
        TraceDisplay.from_estimator(model)


def test_score_curves_of_a_search():
    grid = {"n_neighbors": [64, 1, 8], "weights": ["uniform", "distance"]}
    scoring = ["accuracy", "neg_log_loss"]
    search = GridSearchCV(
        KNeighborsClassifier(), grid, scoring=scoring, refit="accuracy", cv=2
    )
    results = pd.DataFrame(search.fit(*IRIS).cv_results_).sort_values(
        "param_n_neighbors"
    )
    display = ScoreCurveDisplay.from_estimator(search, negate=["neg_log_loss"])
    assert [ax.get_ylabel() for ax in display.ax_] == ["accuracy", "log_loss"]
    assert legend_of(display.ax_[1]) == grid["weights"]
    assert display.chosen == search.best_params_["n_neighbors"]
    for line, weights in zip(display.ax_[1].lines, grid["weights"]):
        expected = -results[results["param_weights"] == weights][
            "mean_test_neg_log_loss"
        ]
        np.testing.assert_allclose(line.get_xydata().T, [[1, 8, 64], expected])

    by_name = ScoreCurveDisplay.from_estimator(
        search, param_name="weights", scores="accuracy"
    )
    assert texts_of(by_name.ax_[0].get_xticklabels()) == grid["weights"]
    assert legend_of(by_name.ax_[0]) == ["64", "1", "8"]
    with pytest.raises(ValueError, match="'accuracy' or 'neg_log_loss'; got 'f1'"):
        ScoreCurveDisplay.from_estimator(search, scores=["f1"])


def test_many_settings_become_one_line_of_the_best():
    grid = {"n_neighbors": [1, 70], "p": np.linspace(1, 3, 13)}
    search = GridSearchCV(KNeighborsClassifier(), grid, cv=2, refit=False).fit(*IRIS)
    display = ScoreCurveDisplay.from_estimator(search, param_name="n_neighbors")
    best = search.cv_results_["mean_test_score"].reshape(2, 13).max(axis=1)
    np.testing.assert_allclose(display.ax_[0].lines[0].get_ydata(), best)
    assert display.ax_[0].get_legend() is None


def test_a_long_legend_says_what_it_leaves_out():
    display = ProjectionDisplay(np.eye(100, 2), np.arange(100)).plot()
    assert legend_of(display.ax_)[-2:] == ["64", "and 35 more"]


def test_score_curve_of_a_chosen_number_of_clusters():
    X, _ = make_blobs(90, 5, centers=3, random_state=0)
    model = DeepFeatureClusterer([2, 3, 4], clusterer="kmeans", random_state=0).fit(X)
    display = ScoreCurveDisplay.from_estimator(make_pipeline(model))
    curve, chosen = display.ax_[0].lines
    np.testing.assert_allclose(curve.get_ydata(), model.n_clusters_scores_)
    assert chosen.get_xdata()[0] == model.n_clusters_
    with pytest.raises(ValueError, match="compared no candidates"):
        ScoreCurveDisplay.from_estimator(PCA().fit(X))


def test_proportions_as_bars_and_as_stripes():
    model, texts = model_over(["tea", "bus"], np.eye(2)), ["tea|tea|tea|bus", "", "bus"]
    ax = TopicProportionsDisplay.from_estimator(model, texts).ax_
    widths = [[bar.get_width() for bar in bars] for bars in ax.containers]
    np.testing.assert_allclose(widths, [[0.75, 0, 0], [0.25, 0, 1]])
    assert legend_of(ax) == ["0: tea", "1: bus"]

    texts = ["bus", "tea", "tea", ""] * 3000
    ax = TopicProportionsDisplay.from_estimator(model, texts).ax_
    first = ax.collections[0].get_paths()[0]
    assert ax.get_xlim() == (0, 9000)
    assert first.contains_point((5900, 0.5)) and not first.contains_point((6100, 0.5))
    with pytest.raises(ValueError, match="No document has a word"):
        TopicProportionsDisplay.from_estimator(model, [""] * 50)


@pytest.mark.parametrize("n_groups", [2, 9])
def test_prevalence_is_the_tables(n_groups):
    model, texts, _ = planted()
    groups = np.arange(90) // (90 // n_groups) + 2000
    table = topic_prevalence(model, texts, groups)
    display = PrevalenceDisplay.from_estimator(model, texts, groups)
    if n_groups == 2:
        drawn, rows = display.ax_.lines[1].get_xdata(), table.query("group == 2001")
        ends = np.array(display.ax_.collections[1].get_segments())[..., 0]
    else:
        drawn, rows = display.ax_[1].lines[0].get_ydata(), table.query("theme == 1")
        ends = np.array(display.ax_[1].collections[0].get_segments())[..., 1]
    np.testing.assert_allclose(drawn, 100 * rows["prevalence"])
    np.testing.assert_allclose(ends, 100 * rows[["lower", "upper"]])


def test_exemplars_follow_scipys_dendrogram():
    X, _ = make_blobs(80, centers=6, random_state=2)
    model = ExemplarClustering(3, random_state=0).fit(X)
    tree, heatmap = ExemplarDisplay.from_estimator(model, X).ax_
    reference = dendrogram(model.linkage_, no_plot=True)
    assert texts_of(tree.get_yticklabels()) == [
        f"document {row} [{model.labels_[row]}]"
        for row in model.exemplar_indices_[reference["leaves"]]
    ]
    drawn = sorted(line.get_xydata().tolist() for line in tree.lines)
    links = np.dstack([reference["dcoord"], (np.array(reference["icoord"]) - 5) / 10])
    np.testing.assert_allclose(drawn, sorted(links.tolist()))
    leaves = model.exemplar_labels_
    rows = np.concatenate([np.flatnonzero(leaves == i) for i in reference["leaves"]])
    np.testing.assert_allclose(
        heatmap.images[0].get_array(), cdist(X[rows], X[rows]), atol=1e-6
    )
    with pytest.raises(ValueError, match="80 documents that the model was fitted on"):
        ExemplarDisplay.from_estimator(model, X[::-1])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("options", [{"max_iter": 2}, {"preference": -1e6}])
def test_exemplars_with_blank_rows_and_a_single_leaf(options):
    X = np.vstack([np.zeros(3), np.random.default_rng(0).dirichlet(np.ones(3), 20)])
    model = ExemplarClustering(metric="jensenshannon", random_state=0, **options).fit(X)
    display = ExemplarDisplay.from_estimator(model, X)
    display.figure_.canvas.draw()
    assert display.distances.shape == (20, 20) and display.leaves.min() == 0


def test_projection_of_a_model_leaves_blanks_out_and_states_its_sample():
    model, texts, truth = planted()
    options = {"method": "mds", "max_documents": 30, "random_state": 0}
    display = ProjectionDisplay.from_estimator(
        model, ["", *texts], names={1: "x"}, **options
    )
    assert legend_of(display.ax_)[1] == "1: x"
    assert "a sample of 30 of 90 documents" in display.ax_.get_xlabel()
    nearest = (cdist(display.points, display.points) + 9 * np.eye(30)).argmin(axis=1)
    np.testing.assert_array_equal(display.labels[nearest], display.labels)
    by_class = ProjectionDisplay.from_estimator(
        model, texts, np.take(list("abc"), truth), **options
    )
    assert legend_of(by_class.ax_) == ["a", "b", "c"]


def test_word_density_is_a_reflected_gaussian_estimate():
    texts = [
        " ".join(["the"] * i + ["tea"] + ["the"] * (9 - i)) for i in (0, 1, 1, 4, 8)
    ]
    display = WordPositionsDisplay.from_documents(texts, ["tea", "absent"])
    assert legend_of(display.ax_) == ["tea (n = 5)", "absent (n = 0)"]
    x, density = display.ax_.lines[0].get_data()
    at = np.array([0, 0.1, 0.1, 0.4, 0.8])
    bandwidth = 0.9 * min(at.std(), 0.3 / 1.34) * 5**-0.2
    expected = norm.pdf(x[:, None], np.r_[at, -at, 2 - at], bandwidth).sum(axis=1) / 5
    np.testing.assert_allclose(density, expected, atol=0.03)
    assert density.mean() == pytest.approx(1)

    model = model_over(["tea", "the"], [[1, 0], [0.4, 0.6]])
    display = WordPositionsDisplay.from_estimator(model, texts, theme=0)
    assert legend_of(display.ax_) == ["tea (n = 5)"]


def test_spectra_share_their_axes():
    X = IRIS[0]
    energy = np.linalg.svd(X - X.mean(axis=0), compute_uv=False) ** 2
    first = SpectrumDisplay.from_estimator(PCA(1).fit(X * [1, 9, 1, 1]), name="_one")
    second = SpectrumDisplay.from_estimator(PCA().fit(X), ax=first.ax_, cumulative=True)
    np.testing.assert_allclose(
        second.line_.get_ydata(), 100 * energy.cumsum() / energy.sum()
    )
    assert legend_of(first.ax_) == ["_one", "PCA"]
    assert first.line_.get_color() != second.line_.get_color()
    assert first.ax_.get_ylim()[1] >= 100


def test_component_scores_by_class():
    X, y = IRIS
    model = make_pipeline(PCA(3), KNeighborsClassifier()).fit(X, y)
    axes = ComponentScoresDisplay.from_estimator(model, X, y, names=list("abc")).ax_
    assert texts_of(axes[-1].get_xticklabels()) == list("abc") and len(axes) == 3
    drawn = axes[1].collections[2].get_offsets()[:, 1]
    np.testing.assert_allclose(drawn, model[0].transform(X)[y == 2, 1])


def test_class_accuracy_agrees_with_cross_val_predict():
    X, y = IRIS[0], np.take(["c", "a", "b"], IRIS[1])
    display = ClassAccuracyDisplay.from_estimator(
        KNeighborsClassifier(),
        X,
        y,
        param_name="n_neighbors",
        param_range=[1, 60],
        cv=3,
    )
    expected = confusion_matrix(
        y, cross_val_predict(KNeighborsClassifier(60), X, y, cv=3)
    )
    np.testing.assert_array_equal(display.confusion_matrices[1], expected)
    drawn = [line.get_ydata()[1] for line in display.ax_.lines]
    np.testing.assert_allclose(
        drawn, [*2 * expected.diagonal(), expected.trace() / 1.5]
    )
    image = display.plot(kind="matrices").ax_[1].images[0]
    np.testing.assert_allclose(image.get_array(), 2 * expected)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_regions_are_the_signs(n_classes):
    centers = [[-2, -2], [2, 2], [-2, 2], [2, -2]][:n_classes]
    X, y = make_blobs(80, centers=centers, random_state=0)
    svm = LinearSVC().fit(X, y)
    display = OneAgainstAllDisplay.from_estimator(svm, X, grid_resolution=40)
    scores = svm.decision_function(X)
    scores = -scores if n_classes == 2 else scores[:, 0]
    region = display.ax_.collections[0].get_paths()[0]
    np.testing.assert_array_equal(region.contains_points(X), scores > 0)
    with pytest.raises(ValueError, match="two features; X has 4"):
        OneAgainstAllDisplay.from_estimator(svm, IRIS[0])


def displays_of(words):
    """Draw the words in every place where a display writes the user's text."""
    n, model = len(words), model_over(words, np.eye(len(words)) + 0.01)
    points, y = np.random.default_rng(0).random((n, 2)), np.arange(n)
    confusions = ClassAccuracyDisplay(
        [np.eye(n)], classes=y, param_name="k", param_range=[1], names=words
    )
    tree = {"linkage": linkage(points), "distances": cdist(points, points)}
    yield TopWordsDisplay.from_estimator(model, n, themes=[0])
    yield TopicProportionsDisplay.from_estimator(model, words, names=words)
    yield PrevalenceDisplay.from_estimator(model, words, y % 2, names=words)
    yield ProjectionDisplay(points, words).plot()
    yield ComponentScoresDisplay(points, words).plot()
    yield ScoreCurveDisplay(pd.Series(y, index=words)).plot()
    yield ExemplarDisplay(**tree, clusters=y, leaves=y, titles=words).plot(
        kind="dendrogram"
    )
    yield WordPositionsDisplay(pd.DataFrame({"word": words, "position": 0.5})).plot()
    yield confusions.plot()
    yield confusions.plot(kind="matrices")


@pytest.mark.filterwarnings("error")
def test_hostile_words_appear_as_typed():
    from matplotlib import font_manager
    from matplotlib.text import Text

    paths = {
        font.fname
        for font in font_manager.fontManager.ttflist
        if "Resort" not in font.name
    }
    if not any(font_manager.get_font(path).get_char_index(ord("猫")) for path in paths):
        pytest.skip("no installed font has Chinese characters")
    words = [*HOSTILE, *AWKWARD[:2]]
    for display in displays_of(words):
        display.figure_.canvas.draw()  # warns of a missing glyph, and raises on $\nope$
        visible = list(filter(Text.get_visible, display.figure_.findobj(Text)))
        for word in words:
            shown = [text for text in visible if word in text.get_text()]
            assert shown, (display, word)
            assert not any(text.get_parse_math() for text in shown)


@pytest.mark.filterwarnings("error")
def test_twenty_long_names_neither_overlap_nor_leave_the_figure():
    words = [
        f"{i} a rather long name for a theme, as people write them" for i in range(20)
    ]
    for display in displays_of(words):
        figure = display.figure_
        figure.canvas.draw()  # warns if the layout collapses
        for ax in figure.axes:
            labels = ax.get_legend().get_texts() if ax.get_legend() else []
            labels += [
                label for label in ax.get_yticklabels() if "long" in label.get_text()
            ]
            boxes = [label.get_window_extent().padded(-1) for label in labels]
            assert not any(a.overlaps(b) for a, b in combinations(boxes, 2)), display
            corners = [corner for box in boxes for corner in box.corners()]
            assert all(figure.bbox.contains(*corner) for corner in corners), display


def test_import_needs_no_extra_and_drawing_names_it():
    code = """if True:
        import sys, pytest
        sys.modules.update(matplotlib=None)
        from sktextsem.plotting import DocumentMap, SpectrumDisplay

        with pytest.raises(ImportError, match="'plot' extra"):
            SpectrumDisplay([1]).plot()
    """
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)


def test_themes_too_many_for_their_colours_carry_their_ids():
    labels = np.repeat(np.arange(30), 2) * 3
    points = np.column_stack([labels // 18, labels % 18 // 3])
    points[:2] = points[2]  # there is room for only one of these two
    ax = ProjectionDisplay(points, labels).plot().ax_
    assert len(ax.texts) == 29
    for text in ax.texts:
        assert text.get_position() == tuple(points[labels == int(text.get_text())][0])
    assert not ProjectionDisplay(points[:6], labels[:6]).plot().ax_.texts
