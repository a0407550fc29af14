"""Nearest-neighbour search, by embeddings and optionally by tf-idf.

The search is exact, unless the index's parameters have cells; see `_cells`.
scikit-learn's search cannot add a sparse similarity to a dense one, and leaves OpenMP
threads behind that hang a forked process.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.utils.extmath import row_norms

from sktextsem._core.blocks import row_blocks
from sktextsem._core.groups import rows_by_group
from sktextsem._core.jit import kernel, readonly
from sktextsem._core.matrices import csr_arrays
from sktextsem._core.progress import NO_BAR, Bar
from sktextsem._core.threads import Map, thread_map
from sktextsem.cluster._cells import N_CANDIDATES, choose_candidates, fit_cell_centers
from sktextsem.cluster._duplicates import match_projections, project_rows

# With 10 neighbours, 3,000 texts get over a quarter more themes and no better AMI.
N_NEIGHBORS = 20
# The part of the similarity of two texts that comes from tf-idf. It gains about 1 point
# of AMI if the number of clusters is given, and most where subjects have their own
# technical terms.
TFIDF_WEIGHT = 0.15

_BLOCK_ROWS = 512
# The queries of a cell are compared with few rows, so their blocks can be larger.
_CELL_BLOCK_ROWS = 2_048


class Vectors(NamedTuple):
    """What rows are compared by. Each row of `tfidf` has unit length or is zero."""

    embeddings: np.ndarray
    tfidf: sp.csr_matrix | None = None

    def take(self, rows: np.ndarray | slice) -> "Vectors":
        """Select rows."""
        tfidf = None if self.tfidf is None else self.tfidf[rows]
        return Vectors(self.embeddings[rows], tfidf)


@dataclass(frozen=True)
class IndexParams:
    """The fitted parameters of a `NeighborIndex`. Models store these, not the index.

    Attributes
    ----------
    mean, scale : the mean embedding, and the square root of the mean variance.
    tolerance : that of `find_distinct_rows`, to recognise duplicates of indexed rows.
    n_neighbors : the number of neighbours to find.
    n_density_neighbors : how many of them a row's density is measured on.
    tfidf_weight : the part of the similarity that comes from tf-idf, if there is one.
    cell_centers, n_candidates : the cells of an approximate search, and the number of
        rows that it compares a query with. Without cells, the search is exact.
    """

    mean: np.ndarray
    scale: float
    tolerance: float
    n_neighbors: int
    n_density_neighbors: int
    tfidf_weight: float
    cell_centers: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))
    n_candidates: int = 0


class Neighbors(NamedTuple):
    """The result of a search, with one row for each query.

    Attributes
    ----------
    indices : the nearest indexed rows, nearest first, without the query's duplicate.
    weights : their weights, which decrease from 1.
    density : the query's mean cosine similarity with the first few of them. It is low
        for an outlier, and is what ``score_samples`` returns.
    duplicate : the indexed row that equals the query, or -1.
    """

    indices: np.ndarray
    weights: np.ndarray
    density: np.ndarray
    duplicate: np.ndarray


class _Candidates(NamedTuple):
    """Some of the indexed rows, in the form in which queries are compared with them.

    Attributes
    ----------
    rows : their positions in the index, in ascending order.
    centered : their centred embeddings, of unit length.
    by_term : the CSR arrays of their weighted tf-idf, terms by rows, if there is one.
    """

    rows: np.ndarray
    centered: np.ndarray
    by_term: tuple[np.ndarray, ...] | None


class NeighborIndex:
    """A set of distinct rows in which to search.

    The similarity of two rows is the cosine of their centred embeddings, plus a
    weighted cosine of their tf-idf vectors.
    """

    def __init__(
        self, vectors: Vectors, params: IndexParams, n_jobs: int | None = None
    ) -> None:
        self.vectors, self.params, self.n_jobs = vectors, params, n_jobs
        self.centered = unit_rows(vectors.embeddings, params.mean, params.scale)
        # Centring removes what all rows share, which helps to separate clusters. The
        # density is measured without it, as that shared part is what an outlier lacks.
        self.uncentered = unit_rows(vectors.embeddings, 0.0, params.scale)
        self._projections = project_rows(vectors.embeddings)
        self._positions = np.arange(len(self))
        # An approximate search compares a query only with the candidates of its cell.
        # An exact search compares it with all rows.
        if 0 < params.n_candidates < len(self):
            self._cell_rows = choose_candidates(
                self.centered, params.cell_centers, params.n_candidates
            )
            self._all_rows = None
        else:
            self._all_rows = self._gather(slice(None))

    def __len__(self) -> int:
        return len(self.centered)

    def search(self, queries: Vectors, bar: Bar = NO_BAR) -> Neighbors:
        """Find the neighbours of each query."""
        n_queries = len(queries.embeddings)
        n_neighbors = max(min(self.params.n_neighbors, len(self) - 1), 1)
        found = Neighbors(
            np.empty((n_queries, n_neighbors), np.int32),
            np.empty((n_queries, n_neighbors), np.float32),
            np.empty(n_queries, np.float32),
            np.empty(n_queries, np.intp),
        )

        def search_block(block: tuple[int, np.ndarray]) -> None:
            cell, rows = block
            candidates = self._all_rows
            if candidates is None:
                candidates = self._gather(self._cell_rows[cell])
            part = self._search_among(candidates, queries.take(rows), n_neighbors)
            for values, new in zip(found, part):
                values[rows] = new
            bar.update(len(rows))

        with thread_map(self.n_jobs) as run:
            run(search_block, self._list_blocks(queries.embeddings, run))
        return found

    def mean_similarity(self) -> float:
        """Compute the mean cosine of all pairs: the density that chance would give."""
        n_rows, total = len(self), self.uncentered.sum(axis=0, dtype=float)
        return float((total @ total - n_rows) / max(n_rows * (n_rows - 1), 1))

    def similarity_at(self, fraction: float) -> float:
        """Return the cosine that is this fraction of the way from chance up to 1.

        Encoders differ in how similar they make unrelated texts, so every fixed limit
        on a similarity is stated on this scale.
        """
        chance = self.mean_similarity()
        return chance + fraction * (1 - chance)

    def _list_blocks(
        self, embeddings: np.ndarray, run: Map
    ) -> list[tuple[int, np.ndarray]]:
        """Divide the queries into blocks: a cell, and some of the queries in it."""
        params = self.params

        def find_cells(block: np.ndarray) -> np.ndarray:
            centered = unit_rows(block, params.mean, params.scale)
            return (centered @ params.cell_centers.T).argmax(axis=1)

        groups, size = [np.arange(len(embeddings))], _BLOCK_ROWS
        if self._all_rows is None:
            cells = np.concatenate(run(find_cells, row_blocks(embeddings)))
            groups, size = rows_by_group(cells, len(self._cell_rows)), _CELL_BLOCK_ROWS
        return [
            (cell, rows[start : start + size])
            for cell, rows in enumerate(groups)
            for start in range(0, len(rows), size)
        ]

    def _gather(self, rows: np.ndarray | slice) -> _Candidates:
        by_term = None
        if self.vectors.tfidf is not None:
            ratio = self.params.tfidf_weight / (1 - self.params.tfidf_weight)
            weighted = sp.csr_matrix(self.vectors.tfidf[rows].T * ratio)
            by_term = csr_arrays(weighted, np.float32)
        return _Candidates(self._positions[rows], self.centered[rows], by_term)

    def _search_among(
        self, candidates: _Candidates, queries: Vectors, n_neighbors: int
    ) -> Neighbors:
        params, embeddings = self.params, queries.embeddings
        centered = unit_rows(embeddings, params.mean, params.scale)
        scores = centered @ candidates.centered.T
        if candidates.by_term is not None:
            tfidf = csr_arrays(queries.tfidf, np.float32)
            _add_sparse_product(*tfidf, *candidates.by_term, scores)
        duplicate = match_projections(
            project_rows(embeddings), self._projections, params.tolerance
        )
        if len(self) > 1:  # a query's duplicate is not its neighbour
            # searchsorted can return one past the end. Searching all rows but the last
            # makes every result a valid index into `candidates.rows`.
            own = candidates.rows[:-1].searchsorted(duplicate)
            known = np.flatnonzero(candidates.rows[own] == duplicate)
            scores[known, own[known]] = -np.inf
        columns = np.zeros((len(scores), n_neighbors), np.int32)
        similarities = np.empty(columns.shape, np.float32)
        _top_k(readonly(scores, np.float32), columns, similarities)
        indices = candidates.rows[columns]

        nearest = self.uncentered[indices[:, : params.n_density_neighbors]]
        uncentered = unit_rows(embeddings, 0.0, params.scale)
        density = np.einsum("ij,ij->i", uncentered, nearest.mean(axis=1))
        return Neighbors(indices, _smooth_weights(similarities), density, duplicate)


def build_index(
    vectors: Vectors,
    tolerance: float,
    n_neighbors: int = N_NEIGHBORS,
    min_size: int = 5,
    n_jobs: int | None = None,
    earlier: IndexParams | None = None,
) -> NeighborIndex:
    """Fit the parameters of an index to distinct rows, and index them.

    A row has at most a third of the rows as neighbours, so that a small graph can still
    have communities. Density is measured on ``min_size - 1`` neighbours, so that it is
    high in the smallest cluster that is allowed. If `earlier` is given, its weight of
    tf-idf and its cells for the approximate search are reused.
    """
    X = vectors.embeddings
    mean = X.mean(axis=0, dtype=float)
    squares = sum(((block - mean) ** 2).sum() for block in row_blocks(X))
    n_neighbors = min(n_neighbors, max(len(X) // 3, 2))
    params = IndexParams(
        mean=mean,
        scale=float(np.sqrt(squares / X.size)) or 1.0,
        tolerance=tolerance,
        n_neighbors=n_neighbors,
        n_density_neighbors=min(max(min_size - 1, 1), n_neighbors),
        tfidf_weight=TFIDF_WEIGHT,
    )
    if earlier is not None:
        params = replace(
            params,
            tfidf_weight=earlier.tfidf_weight,
            cell_centers=earlier.cell_centers,
            n_candidates=earlier.n_candidates,
        )
    return NeighborIndex(vectors, params, n_jobs)


def make_approximate(index: NeighborIndex) -> NeighborIndex:
    """Fit cells to the rows of an index, and return an index that searches by them."""
    # A cell must offer far more candidates than a query needs neighbours.
    params = replace(
        index.params,
        cell_centers=fit_cell_centers(index.centered),
        n_candidates=max(N_CANDIDATES, 10 * index.params.n_neighbors),
    )
    return NeighborIndex(index.vectors, params, index.n_jobs)


def unit_rows(X: np.ndarray, origin: np.ndarray | float, scale: float) -> np.ndarray:
    """Standardise the rows, append a coordinate of 1, and normalise them, as float32.

    With hundreds of features the extra coordinate changes nothing. With a few, it
    separates rows that lie in the same direction from the origin.
    """
    result, start = np.ones((len(X), X.shape[1] + 1), np.float32), 0
    for block in row_blocks(X):
        result[start : start + len(block), :-1] = (block.astype(float) - origin) / scale
        start += len(block)
    result /= row_norms(result)[:, None]
    return result


def _smooth_weights(similarities: np.ndarray) -> np.ndarray:
    """Convert each row's k sorted similarities to weights that sum to log2(k + 1).

    The weights decay exponentially from the nearest neighbour, at a rate of the row's
    own, so that dense and sparse regions look alike. This is UMAP's smooth k-NN
    distance (McInnes et al., 2018).
    """
    gaps = similarities[:, :1] - similarities
    total = np.log2(gaps.shape[1] + 1)
    # Bisect the logarithm of the bandwidth, between -10 and 2. The lower limit keeps
    # differences that are only rounding from getting different weights.
    log_bandwidth, step = np.full((len(gaps), 1), -4, np.float32), 3.0
    for _ in range(20):
        weights = np.exp(np.maximum(gaps * -np.exp(-log_bandwidth), -30))
        is_too_wide = weights.sum(axis=1, keepdims=True) > total
        log_bandwidth += np.where(is_too_wide, -step, step)
        step /= 2
    return weights


@kernel
def _add_sparse_product(
    a_indptr: np.ndarray,
    a_indices: np.ndarray,
    a_data: np.ndarray,
    b_indptr: np.ndarray,
    b_indices: np.ndarray,
    b_data: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add the product of the CSR matrices a and b to the dense matrix `out`."""
    for row in range(out.shape[0]):
        for a in range(a_indptr[row], a_indptr[row + 1]):
            term, weight = a_indices[a], a_data[a]
            for b in range(b_indptr[term], b_indptr[term + 1]):
                out[row, b_indices[b]] += weight * b_data[b]


@kernel
def _top_k(scores: np.ndarray, indices: np.ndarray, values: np.ndarray) -> None:
    """Fill `values` with each row's highest `scores`, and `indices` with their columns.

    They are in decreasing order, and of equal scores the first column comes first.
    """
    last = values.shape[1] - 1
    for row in range(scores.shape[0]):
        best, columns, line = values[row], indices[row], scores[row]
        best[:] = -np.inf
        lowest = best[last]
        for column in range(len(line)):
            score = line[column]
            if score > lowest:
                slot = last
                while slot > 0 and best[slot - 1] < score:
                    best[slot], columns[slot] = best[slot - 1], columns[slot - 1]
                    slot -= 1
                best[slot], columns[slot] = score, column
                lowest = best[last]
