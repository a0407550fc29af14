"""Every estimator on a Dask cluster: in searches, and mapped over partitions."""

import os

import joblib
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn import config_context
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

from sktextsem import (
    CollapsedGibbsLDA,
    LayerNormalizer,
    NearestMean,
    OvAMarginSVM,
    RobustPCA,
    WordCounter,
)
from tests.estimators import (
    CASES,
    COUNTS,
    DOCUMENTS,
    FEATURES,
    LABELS,
    ROW_METHODS,
    answers,
    assert_same,
    dense,
    each_case,
    over,
)

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
db = pytest.importorskip("dask.bag")
dd = pytest.importorskip("dask.dataframe")

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

LOCAL_FITS = {
    "RobustPCA",
    "NearestMean",
    "OvAMarginSVM",
    "GSDMM",
    "DenoisingAutoencoder",
    "ExemplarClustering",
    "GraphClustering",
    "ThemeModel",
    "TCREExplainer",
}


def blocks_of(X):
    """Cut rows into four blocks: none, one, none, and the rest."""
    return [X[:0], X[:1], X[1:1], X[1:]]


def as_bag(texts):
    parts = [dask.delayed(list)(block) for block in blocks_of(texts)]
    # Partitions that are generators, which have no length and can be read once.
    return db.from_delayed(parts).map_partitions(lambda part: (text for text in part))


def as_series(texts):
    series = pd.Series(texts, index=np.arange(len(texts))[::-1] * 2, dtype=object)
    parts = [series.iloc[rows] for rows in blocks_of(np.arange(len(texts)))]
    return dd.from_delayed(list(map(dask.delayed, parts)), meta=parts[0])


def as_array(X):
    X = np.array(X, object) if isinstance(X, list) else X
    return da.concatenate(
        [
            da.from_delayed(dask.delayed(block), block.shape, meta=X[:0])
            for block in blocks_of(X)
        ]
    )


def partitioned_forms(X):
    if isinstance(X, list):
        return [as_bag(X), as_series(X), as_array(X)]
    return [as_array(X), da.from_array(dense(X), chunks=(20, 3))]


def no_computing():
    def refuse(*args, **kwargs):
        raise AssertionError("Something was computed.")

    return dask.config.set(scheduler=refuse)


@pytest.fixture
def in_process():
    with dask.config.set(scheduler="synchronous"):
        yield


@each_case(variants=False)
def test_a_search_on_workers_equals_a_local_one(case, dask_client):
    def fingerprint(estimator, X, y=None):
        names = "transform", "decision_function", "predict"
        method = next(name for name in names if hasattr(estimator, name))
        values = getattr(estimator, method)(X)
        values = values.toarray() if sp.issparse(values) else values
        values = np.vectorize(len)(values) if values.dtype == object else values
        weights = np.sqrt(np.arange(1, values.size + 1))
        return {"value": values.ravel() @ weights, "process": os.getpid()}

    estimator, (X, y) = case.build(), case.data()
    grid = {"n_jobs": [None, 2]} if "n_jobs" in estimator.get_params() else {}
    folds = KFold(2, shuffle=True, random_state=0)
    search = GridSearchCV(
        estimator, grid, scoring=fingerprint, refit=False, cv=folds, error_score="raise"
    )
    local = search.fit(X, y).cv_results_
    with joblib.parallel_config(backend="dask"):
        remote = search.set_params(n_jobs=2).fit(X, y).cv_results_
    assert os.getpid() not in remote["split0_test_process"]
    for key in "split0_test_value", "split1_test_value":
        np.testing.assert_allclose(remote[key], local[key], rtol=1e-4)


@each_case()
def test_row_methods_map_lazily(case, dask_client):
    estimator, (X, _) = case.fit(), case.data()
    expected = answers(estimator, X)
    with no_computing():
        lazy = [
            {name: getattr(estimator, name)(form) for name in expected}
            for form in partitioned_forms(X)
        ]
    (computed,) = dask.compute(lazy)
    for promised, results in zip(lazy, computed):
        assert_same({name: dense(rows) for name, rows in results.items()}, expected)
        for name, rows in results.items():
            assert promised[name].dtype == rows.dtype
            assert promised[name].shape[1:] == rows.shape[1:]
            assert sp.issparse(promised[name]._meta) == sp.issparse(rows)


@each_case()
def test_an_unfitted_estimator_says_so_at_once(case):
    estimator, X = case.build(), partitioned_forms(case.data()[0])[0]
    for name in ROW_METHODS:
        if hasattr(estimator, name) and estimator.__sklearn_tags__().requires_fit:
            with no_computing(), pytest.raises(NotFittedError):
                getattr(estimator, name)(X)


@over([case for case in CASES if case.class_name in LOCAL_FITS])
def test_a_local_fit_refuses_partitions(case):
    X, y = case.data()
    for form in partitioned_forms(X):
        with no_computing(), pytest.raises(ValueError, match="Dask"):
            case.build().fit(form, y)


@pytest.mark.parametrize("estimator", [NearestMean(), OvAMarginSVM()])
def test_partitioned_labels_are_refused(estimator):
    with no_computing(), pytest.raises(ValueError, match="Dask"):
        estimator.fit(FEATURES, da.from_array(LABELS))


@each_case(having="transform", variants=False)
def test_pandas_output_stays_lazy(case, in_process):
    if case.class_name == "WordCounter":  # its counts are sparse
        assert sp.issparse(case.fit().transform(as_bag(DOCUMENTS)).compute())
        return
    estimator, (X, _) = case.fit().set_output(transform="pandas"), case.data()
    with no_computing():
        lazy = estimator.transform(partitioned_forms(X)[0])
    expected = estimator.transform(X)
    assert list(lazy.columns) == list(expected.columns)
    assert_same({"rows": dense(lazy.compute())}, {"rows": dense(expected)}, 1e-4)


def test_frames_keep_their_index_and_the_clients_settings(dask_client):
    frame = pd.DataFrame(FEATURES, columns=list("abcde"), index=np.arange(36) * 3)
    with config_context(transform_output="pandas"):
        expected = LayerNormalizer().fit_transform(frame)
        with no_computing():
            lazy = LayerNormalizer().fit_transform(dd.from_pandas(frame, npartitions=3))
    pd.testing.assert_frame_equal(lazy.compute(), expected)


def test_polars_output_is_refused():
    pytest.importorskip("polars")
    normalizer = LayerNormalizer().fit(FEATURES).set_output(transform="polars")
    with pytest.raises(ValueError, match="polars"):
        normalizer.transform(as_array(FEATURES))


def test_a_pipeline_maps_from_texts_to_labels(dask_client):
    labels = np.array(["drink", "travel", "writing"], object)[LABELS]
    model = make_pipeline(WordCounter(), RobustPCA(2), OvAMarginSVM())
    expected = model.fit(DOCUMENTS, labels).predict(DOCUMENTS)
    with no_computing():
        lazy = [model.predict(form) for form in partitioned_forms(DOCUMENTS)]
    for predicted in dask.compute(*lazy):
        np.testing.assert_array_equal(predicted, expected)


def test_a_pipeline_fits_topics_to_a_bag(dask_client):
    lda = CollapsedGibbsLDA(3, max_iter=20, random_state=0)
    proportions = make_pipeline(WordCounter(), lda).fit_transform(as_bag(DOCUMENTS))
    assert dask.is_dask_collection(proportions)
    counts = WordCounter().fit_transform(DOCUMENTS)
    np.testing.assert_allclose(proportions.compute(), lda.transform(counts))


def test_a_later_fit_leaves_a_lazy_result_alone(in_process):
    model = NearestMean().fit(FEATURES, LABELS)
    expected, lazy = model.predict(FEATURES), model.predict(as_array(FEATURES))
    model.partial_fit(FEATURES, (LABELS + 1) % 3, sample_weight=100)
    np.testing.assert_array_equal(lazy.compute(), expected)


def test_the_wrong_width_is_refused_at_once():
    model = NearestMean().fit(COUNTS, LABELS)
    with no_computing(), pytest.raises(ValueError, match="5 features"):
        model.predict(as_array(FEATURES))


def test_a_missing_text_is_blank_on_its_worker(in_process):
    texts = dd.from_pandas(pd.Series(["tea", None, "bus"]), npartitions=1)
    counts = WordCounter().fit(DOCUMENTS).transform(texts).compute()
    assert counts.getnnz(axis=1).tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"min_count": 3, "max_df": 0.4},
        {"min_df": 0.1, "max_features": 5, "ngram_range": (1, 2)},
        {"stemmer": "english", "min_df": 2, "binary": True},
    ],
    ids=str,
)
def test_words_counted_in_partitions_give_the_local_vocabulary(settings, dask_client):
    # No partition alone holds the commonest spelling of "run", or enough of "rare".
    texts = ["runs runs rare", *DOCUMENTS, "running rare", "", "running running rare"]
    local = WordCounter(**settings)
    expected = local.fit_transform(texts)
    for form in db.from_sequence(texts, npartitions=10), as_series(texts):
        counter = WordCounter(**settings)
        counts = counter.fit_transform(form)
        assert counter.vocabulary_ == local.vocabulary_
        assert (counts.compute() != expected).nnz == 0


def test_an_encoder_loads_once_for_each_worker(dask_client):
    (case,) = (case for case in CASES if case.class_name == "PretrainedEncoder")

    def start_counting():
        import onnxruntime

        from sktextsem.encoders._backends import load_backend

        load_backend.__wrapped__.cache_clear()

        class Counted(onnxruntime.InferenceSession):
            loads = 0

            def __init__(self, *args, **kwargs):
                Counted.loads += 1
                super().__init__(*args, **kwargs)

        onnxruntime.InferenceSession = Counted

    def count():
        import onnxruntime

        return onnxruntime.InferenceSession.loads

    encoder = case.fit()
    dask_client.run(start_counting)
    for _ in range(2):
        encoder.transform(db.from_sequence(DOCUMENTS, npartitions=12)).compute()
    assert max(dask_client.run(count).values()) == 1
