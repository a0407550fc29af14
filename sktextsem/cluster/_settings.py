"""The arguments that GraphClustering and ThemeModel share, and checks of size."""

from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from sktextsem._core.limits import check_limit
from sktextsem._core.parameters import check_flag, check_integer
from sktextsem._core.threads import count_threads
from sktextsem._core.warnings import warn

MAX_FEATURES = 8_192


@dataclass(frozen=True)
class GraphSettings:
    """The arguments of `GraphClustering`, which are validated on construction.

    `n_clusters_name` is what the estimator calls `n_clusters`, for messages. The last
    two fields differ from their defaults only for a ThemeModel of passages; see
    `find_communities` and `find_hierarchy`.
    """

    n_clusters: int | str
    n_parents: int | str
    n_neighbors: int
    min_size: int
    allow_noise: bool
    n_jobs: int | None = None
    verbose: bool = False
    n_clusters_name: str = "n_clusters"
    markov_time_factor: float = 1.0
    finds_parents_first: bool = True

    def __post_init__(self) -> None:
        check_integer(self.n_clusters_name, self.n_clusters, also=["auto"])
        check_integer("n_parents", self.n_parents, also=["auto"])
        check_integer("n_neighbors", self.n_neighbors, low=2)
        check_integer("min_size", self.min_size)
        check_flag("allow_noise", self.allow_noise)
        count_threads(self.n_jobs)

    def check_n_rows(self, n_rows: int) -> None:
        """Require at least one row for each requested cluster."""
        n_clusters = 1 if isinstance(self.n_clusters, str) else self.n_clusters
        check_n_rows(n_rows, n_clusters, self.n_clusters_name)

    def warn_if_fewer_found(self, parents: np.ndarray) -> None:
        """Warn of fewer clusters or parents than requested.

        `parents` has the parent of each cluster.
        """
        for name, requested, found in [
            (self.n_clusters_name, self.n_clusters, len(parents)),
            ("n_parents", self.n_parents, parents.max() + 1),
        ]:
            if not isinstance(requested, str) and found < requested:
                warn(
                    f"Found only {found} of {name}={requested}. X may hold too few "
                    "distinct rows, or too few clusters.",
                    ConvergenceWarning,
                )


def check_n_rows(n_rows: int, n_clusters: int, name: str = "n_clusters") -> None:
    """Require at least one row for each cluster."""
    if not n_rows:
        raise ValueError(
            "There is nothing to cluster: every document is blank or a non-answer."
        )
    if n_rows < n_clusters:
        raise ValueError(
            f"n_samples={n_rows}, not counting blank documents or repeated texts, "
            f"should be >= {name}={n_clusters}. Ask for fewer."
        )


def check_n_features(n_features: int, job: str) -> None:
    """Refuse features whose covariance would be too large to diagonalise."""
    remedy = "Reduce the features first, for example with PCA or TruncatedSVD."
    check_limit(n_features, MAX_FEATURES, "features", job, remedy)
