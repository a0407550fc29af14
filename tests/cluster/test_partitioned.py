import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer

from sktextsem import DeepFeatureClusterer, MahalanobisKMeans, TCREExplainer

distributed = pytest.importorskip("distributed")

import dask.array as da  # noqa: E402
import dask.bag as db  # noqa: E402
import dask.dataframe as dd  # noqa: E402

pytestmark = pytest.mark.usefixtures("dask_client")


@pytest.fixture(scope="module")
def blobs():
    """More rows than the sample, sorted by cluster, and their local fit."""
    X, _ = make_blobs(
        12_000, 6, centers=4, cluster_std=3, shuffle=False, random_state=0
    )
    return X, MahalanobisKMeans(4, n_init=2, random_state=0).fit(X)


def assert_same(model, expected):
    assert_array_equal(model.labels_, expected.labels_)
    assert_allclose(model.cluster_centers_, expected.cluster_centers_, atol=1e-9)
    assert_allclose(model.covariance_, expected.covariance_, atol=1e-9)


def test_blocks_give_the_local_fit(blobs):
    X, local = blobs
    blocks = da.from_array(X, chunks=((1, 0, 3_999, *[1_000] * 8), (4, 2)))
    model = MahalanobisKMeans(4, n_init=2, random_state=0).fit(blocks)
    assert_same(model, local)
    assert model.n_features_in_ == 6
    assert_array_equal(model.predict(blocks).compute(), local.labels_)


@pytest.mark.parametrize(
    ("collect", "n_clusters"),
    [
        (lambda texts: db.from_sequence(texts, partition_size=30), 3),
        (lambda texts: dd.from_pandas(pd.Series(texts), npartitions=2), "auto"),
    ],
)
def test_texts_give_the_local_fit(themed, collect, n_clusters):
    texts = [""] * 31 + themed[0] + [" "]
    # Without normalisation, only its text can tell that a document is blank.
    options = {
        "encoder": TfidfVectorizer(),
        "normalization": None,
        "reducer": TruncatedSVD(5),
    }
    local = DeepFeatureClusterer(n_clusters, random_state=0, **options).fit(texts)
    model = DeepFeatureClusterer(n_clusters, random_state=0, **options)
    model = pickle.loads(pickle.dumps(model.fit(collect(texts))))
    assert_array_equal(model.labels_, local.labels_)
    assert model.features_ is None
    assert_allclose(model.transform(texts), local.features_, atol=1e-9)
    assert list(model.predict(collect(texts)).compute()) == local.labels_.tolist()


def test_bad_input(blobs):
    X = blobs[0][:100].copy()
    with pytest.raises(ValueError, match="Only MahalanobisKMeans"):
        DeepFeatureClusterer(clusterer="kmeans").fit(da.from_array(X))
    with pytest.raises(ValueError, match="sample"):
        TCREExplainer().fit(da.from_array(X), np.arange(100) % 2)
    with pytest.raises(ValueError, match="n_clusters=8"):
        MahalanobisKMeans().fit(da.from_array(X[:3]))
    with pytest.raises(TypeError, match="TruncatedSVD"):
        MahalanobisKMeans().fit(da.from_array(X).map_blocks(sp.csr_matrix))
    X[70, 0] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        MahalanobisKMeans().fit(da.from_array(X, chunks=(50, 6)))


def test_a_worker_that_dies_in_mid_fit_changes_nothing(blobs, dask_client, tmp_path):
    X, local = blobs
    mark = str(tmp_path / "died")

    class DieOnce(distributed.WorkerPlugin):
        """End the process of the first worker to reach a sum over blocks."""

        def transition(self, key, start, finish, **kwargs):
            if finish == "executing" and "_add" in str(key):
                try:
                    Path(mark).touch(exist_ok=False)
                except FileExistsError:
                    return
                os._exit(1)

    dask_client.register_plugin(DieOnce(), name="die-once")
    model = MahalanobisKMeans(4, n_init=2, random_state=0)
    model.fit(da.from_array(X, chunks=(4_000, 6)))
    assert Path(mark).exists()
    assert_same(model, local)
