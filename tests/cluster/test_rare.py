"""The approximate search of a large input, and its rare clusters."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from sktextsem import GraphClustering
from sktextsem.cluster import (
    GraphSettings,
    Vectors,
    _cells,
    _graph,
    _neighbors,
    _rare,
    build_index,
    sample_nodes,
)
from sktextsem.cluster._communities import merge_threshold
from sktextsem.cluster._hierarchy import Hierarchy
from sktextsem.cluster._infomap import search_once, stationary_flow
from sktextsem.cluster._voting import Voters
from tests.themes.corpora import messages, theme_model

SIZES = [3000, 2000, 1000]
SETTINGS = GraphSettings("auto", "auto", 20, 5, True)


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    """Scale the limits down, so that 6,000 rows are a large input."""
    monkeypatch.setattr(_graph, "MAX_NODES", 400)
    monkeypatch.setattr(_cells, "_N_CELLS", 30)
    monkeypatch.setattr(_neighbors, "N_CANDIDATES", 300)
    monkeypatch.setattr(_rare, "_MAX_SHARE", 0.01)


def blobs(rare_sizes):
    """Make three large blobs, and small ones that are each related to one of them."""
    rng = np.random.default_rng(0)
    centers = rng.normal(size=(3, 40))
    related = centers[np.arange(len(rare_sizes)) % 3]
    centers = np.vstack([centers, related + 0.7 * rng.normal(size=related.shape)])
    y = np.arange(len(centers)).repeat(SIZES + rare_sizes)
    return centers[y] + 0.4 * rng.normal(size=(len(y), 40)), y


def test_cells_find_most_of_the_exact_neighbours():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 6)) @ rng.normal(size=(6, 30))
    tfidf = normalize(sp.random(2000, 50, 0.1, "csr", random_state=0))
    vectors, queries = Vectors(X, tfidf).take(slice(1500)), Vectors(X, tfidf)
    exact = build_index(vectors, 1e-6)
    index = _neighbors.make_approximate(exact)
    expected, found = exact.search(queries), index.search(queries)

    is_found = (expected.indices[:, :, None] == found.indices[:, None]).any(axis=2)
    assert 0.95 < is_found.mean() < 1
    assert_array_equal(found.duplicate, expected.duplicate)
    assert (found.indices != np.arange(2000)[:, None]).all()
    same = is_found.all(axis=1)
    assert_allclose(found.weights[same], expected.weights[same], atol=1e-3)
    alone = index.search(queries.take(slice(1700, 1701)))
    assert_array_equal(alone.indices[0], found.indices[1700])


def test_clusters_too_rare_for_the_sample_are_found(monkeypatch):
    X, y = blobs([20, 20, 25, 25, 30])
    model = GraphClustering(n_parents=3, random_state=0).fit(X)
    labels = model.labels_
    assert model.n_clusters_ == len(model.linkage_) + 1 == 8
    assert adjusted_rand_score(y[y > 2], labels[y > 2]) == 1
    assert adjusted_rand_score(y, labels) > 0.97
    rare_parents = [model.parents_[labels[y == c][0]] for c in range(3, 8)]
    assert rare_parents == model.parents_[[0, 1, 2, 0, 1]].tolist()

    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), labels)
    assert_array_equal(model.set_params(n_jobs=2).fit_predict(X[::-1]), labels[::-1])
    monkeypatch.setattr(_rare, "_MAX_SHARE", 0)
    assert model.fit(X).n_clusters_ == 3


def test_rows_outside_the_larger_sample_join_a_rare_cluster(monkeypatch):
    monkeypatch.setattr(_rare, "MAX_RARE_NODES", 3000)
    X, y = blobs([50])
    labels = GraphClustering(n_parents=3, random_state=0).fit_predict(X)
    assert np.mean(labels[y == 3] == 3) > 0.9
    assert np.mean(y[labels == 3] == 3) > 0.9


def test_a_rare_cluster_has_more_voters_for_its_size_so_each_counts_less(monkeypatch):
    monkeypatch.setattr(_rare, "MAX_RARE_NODES", 3600)  # nine times the first sample
    state = GraphClustering(n_parents=3, random_state=0).fit(blobs([50])[0])._state
    assert_allclose(state.vote_weights[state.labels == 3], 1 / 3)
    assert_allclose(state.vote_weights[state.labels < 3], 1, atol=0.1)


@pytest.mark.parametrize(
    ("rare_sizes", "params"),
    [([], {}), ([20], {"min_size": 30}), ([20], {"n_clusters": 3})],
    ids=["no rare subject", "under min_size", "a given number"],
)
def test_no_rare_cluster_is_added(rare_sizes, params):
    X, _ = blobs(rare_sizes)
    assert (
        GraphClustering(n_parents=3, random_state=0, **params).fit(X).n_clusters_ == 3
    )


def test_close_variants_of_a_typical_row_are_no_cluster():
    X, y = blobs([])
    noise = 0.05 * np.random.default_rng(1).normal(size=(30, 40))
    X = np.vstack([X, X[y == 0].mean(axis=0) + noise])
    assert GraphClustering(n_parents=3, random_state=0).fit(X).n_clusters_ == 3


def test_a_community_that_is_typical_of_a_common_cluster_is_dropped(monkeypatch):
    X, y = blobs([20])  # the last is related to the first, but is another subject
    nodes = sample_nodes(Vectors(X[y < 3]), np.ones(sum(SIZES)), SETTINGS, 0)
    voters = Voters(nodes, Hierarchy(y[nodes.rows], np.arange(3)), np.ones(400), 0)
    arguments = np.repeat([0, 1], 20), np.r_[X[:20], X[y == 3]], voters, SETTINGS
    assert _rare._find_nearest_clusters(*arguments).tolist() == [-1, 0]
    for_passages = replace(SETTINGS, finds_parents_first=False)  # close is enough
    nearest = _rare._find_nearest_clusters(*arguments[:3], for_passages)
    assert nearest.tolist() == [-1, -1]
    monkeypatch.setattr(_rare, "_MAX_SHARE", 0.9)  # now no cluster is common
    assert _rare._find_nearest_clusters(*arguments).tolist() == [0, 0]


def test_a_narrow_subject_within_a_broad_cluster_is_kept():
    """It is more similar to that cluster than the cluster's own rows are."""
    rng, y = np.random.default_rng(0), np.arange(3).repeat(SIZES)
    X = 3 * np.eye(100)[y] + rng.normal(size=(len(y), 100))
    center = 4 * np.eye(100)[0] + np.r_[0, 0, 0, rng.normal(size=97)]
    story = center + 0.3 * rng.normal(size=(20, 100))
    broad = normalize(X[y == 0]).mean(axis=0)
    assert normalize(story).mean(axis=0) @ broad > broad @ broad

    nodes = sample_nodes(Vectors(X), np.ones(len(X)), SETTINGS, 0)
    voters = Voters(nodes, Hierarchy(y[nodes.rows], np.arange(3)), np.ones(400), 0)
    nearest = _rare._find_nearest_clusters(np.zeros(20, int), story, voters, SETTINGS)
    assert nearest.tolist() == [0]


@pytest.mark.parametrize(
    ("n_nodes", "n_documents", "n_exits", "expected"),
    [
        (12, 200, 0, True),
        (10, 200, 0, False),  # no more nodes than one node's neighbours
        (12, 50, 0, False),  # under 0.01%
        (12, 2000, 0, False),  # over 0.1%
        (12, 200, 3, True),  # conductance 3 / 14
        (12, 200, 4, False),  # conductance 4 / 15
    ],
)
def test_a_rare_community_is_small_and_well_separated(
    monkeypatch, n_nodes, n_documents, n_exits, expected
):
    """Each of its nodes is linked to all the others, and to `n_exits` outside it."""
    monkeypatch.setattr(_rare, "_MAX_SHARE", 0.001)
    labels = np.repeat([0, 1], [n_nodes, 20])
    adjacency = 1.0 * (labels[:, None] == labels) - np.eye(len(labels))
    adjacency[:n_nodes, n_nodes : n_nodes + n_exits] = 1
    flow = stationary_flow(sp.csr_matrix(np.maximum(adjacency, adjacency.T)))
    documents = np.array([n_documents / n_nodes, 10**6 / 20])[labels]
    is_rare = _rare._mark_rare(labels, flow, documents, 5)
    assert_array_equal(is_rare, expected & (labels == 0))


def test_a_community_over_the_largest_share_is_left_to_the_first_graph():
    X, y = blobs([40, 90])  # 0.7% and 1.5% of the rows
    nodes = sample_nodes(Vectors(X), np.ones(len(X)), SETTINGS, 0)
    rare = _rare._find_rare_communities(np.arange(len(X)), nodes, Vectors(X), SETTINGS)
    assert y[nodes.distinct.rows[rare.index]].tolist() == [3] * 40


@pytest.mark.parametrize(("second", "n_parts"), [(0, 1), (1, 2)])
def test_the_parts_of_a_community_stay_apart_only_if_they_differ(second, n_parts):
    """Two cliques, with a few edges between them, have rows of one blob or of two."""
    X, y = blobs([])
    adjacency = np.kron(np.eye(2), np.ones((10, 10))) - np.eye(20)
    adjacency += np.eye(20, k=15) + np.eye(20, k=-15)
    rows = np.r_[X[y == 0][:10], X[y == second][-10:]]
    threshold = merge_threshold(build_index(Vectors(X[::10]), 1e-6))
    graph = np.zeros(20, int), sp.csr_matrix(adjacency), np.ones(20)
    parts = _rare._split_communities(*graph, normalize(rows), threshold)
    assert adjusted_rand_score(np.arange(20) // 10 % n_parts, parts) == 1


def test_a_large_community_does_not_keep_a_small_one_from_being_split():
    """Two cliques are joined by ten edges. The large community is a chain."""
    pair = np.kron(np.eye(2), np.ones((10, 10))) - np.eye(20)
    pair += np.eye(20, k=10) + np.eye(20, k=-10)
    chain = sp.diags([1.0] * 6, [-3, -2, -1, 1, 2, 3], (5000, 5000))
    adjacency = sp.block_diag([pair, chain], "csr")
    assert len(set(search_once(stationary_flow(adjacency))[:20])) == 1

    labels, ones = np.repeat([0, 1], [20, 5000]), np.ones(5020)
    parts = _rare._split_communities(labels, adjacency, ones, ones[:, None], np.inf)
    assert adjusted_rand_score(np.arange(20) // 10, parts[:20]) == 1


def test_a_rare_community_is_replaced_only_by_several_rare_parts(monkeypatch):
    """Each blob is a community. The first has one rare part, and the second has two."""
    X, y = blobs([30, 40])
    nodes = sample_nodes(Vectors(X), np.ones(len(X)), SETTINGS, 0)
    rows = nodes.distinct.rows
    # Part 3 has the number of another community, and parts 5 and 6 are too small.
    parts = np.r_[y[y < 3], np.repeat([4, 5, 6, 3, 7], [20, 5, 5, 20, 20])]
    monkeypatch.setattr(_rare, "search_once", lambda flow: y[rows])
    monkeypatch.setattr(_rare, "_split_communities", lambda *_: parts[rows])
    monkeypatch.setattr(_rare, "HIGH_CONDUCTANCE", 1)
    rare = _rare._find_rare_communities(np.arange(len(X)), nodes, Vectors(X), SETTINGS)
    found = rare.set_axis(rows[rare.index]).sort_index()
    assert found.index.tolist() == np.flatnonzero(y > 2).tolist()
    assert adjusted_rand_score(found, np.repeat([0, 1, 2], [30, 20, 20])) == 1


def test_two_wordings_of_a_rare_subject_are_one_cluster():
    X, _ = blobs([])
    rng = np.random.default_rng(2)
    centers = rng.normal(size=40) + 0.2 * rng.normal(size=(2, 40))
    rare = centers.repeat(15, axis=0) + 0.1 * rng.normal(size=(30, 40))
    model = GraphClustering(n_parents=3, random_state=0).fit(np.vstack([X, rare]))
    assert model.labels_[len(X) :].tolist() == [3] * 30


def test_a_cluster_that_loses_most_of_its_nodes_follows_them():
    X, _ = blobs([])
    nodes = sample_nodes(Vectors(X), np.ones(len(X)), SETTINGS, 0)
    labels, rare = np.repeat([0, 1], [390, 10]), np.full(400, -1)
    rare[:20], rare[390:396] = 2, 3
    moved = _rare._move_nodes(labels, rare, nodes, 5)
    assert_array_equal(moved, np.repeat([2, 0, 3], [20, 370, 10]))


@pytest.mark.parametrize(("min_size", "n_nodes"), [(5, 5), (50, 5), (300, 20)])
def test_a_cluster_needs_several_nodes_however_many_rows_each_stands_for(
    min_size, n_nodes
):
    X, _ = blobs([])
    settings = GraphSettings("auto", "auto", 20, min_size, True)
    nodes = sample_nodes(Vectors(X), np.ones(len(X)), settings, 0)  # 15 rows each
    assert_allclose(nodes.estimate_documents(min_size), min_size / n_nodes)


@pytest.mark.parametrize("max_share", [0.01, 0.004], ids=["rare pair", "common pair"])
def test_two_related_rare_subjects_get_a_cluster_each(monkeypatch, max_share):
    monkeypatch.setattr(_rare, "_MAX_SHARE", max_share)
    X, _ = blobs([])
    rng = np.random.default_rng(2)
    centers = 0.32 * rng.normal(size=40) + 0.3 * rng.normal(size=(2, 40))
    y = np.arange(2).repeat(14)
    rare = centers[y] + 0.3 * rng.normal(size=(len(y), 40))
    model = GraphClustering(n_parents=3, random_state=0).fit(np.vstack([X, rare]))
    assert model.n_clusters_ == 5
    assert adjusted_rand_score(y, model.labels_[len(X) :]) == 1


def test_a_rare_subject_is_split_from_a_common_community():
    """At the long Markov time, these 20 rows are part of a large community."""
    X, y = blobs([])
    rng = np.random.default_rng(2)
    center = 0.5 * X[y == 2].mean(axis=0) + 0.4 * rng.normal(size=40)
    rare = center + 0.5 * rng.normal(size=(20, 40))
    model = GraphClustering(n_parents=3, random_state=0).fit(np.vstack([X, rare]))
    assert model.n_clusters_ == 4
    is_rare, is_found = np.arange(len(X) + 20) >= len(X), model.labels_ == 3
    assert is_found[is_rare].mean() >= 0.8 and is_rare[is_found].mean() >= 0.8


@pytest.mark.parametrize("unit", ["text", "passage"])
def test_a_large_theme_model_keeps_a_rare_theme_and_its_cells_in_later_batches(unit):
    texts, y = messages([0, 2, 4, 8], [1500, 1000, 1000, 20])
    texts = [text.replace(" .", "") for text in texts]
    model = theme_model(unit=unit).fit(texts)
    (rare,) = set(model.labels_[y == 8])
    assert rare >= 0 and np.sum(model.labels_ == rare) == 20
    cells = model._state.index_params.cell_centers

    batch, y = messages([2, 9], [20, 20], seed=1)
    model.partial_fit([text.replace(" .", "") for text in batch])
    assert model.labels_[-20:].tolist() == model.new_themes_ * 20
    assert model._state.index_params.n_candidates == 300
    assert_array_equal(model._state.index_params.cell_centers, cells)
