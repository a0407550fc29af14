"""Clustering of documents and of their features.

`GraphClustering.fit` and `ThemeModel.fit` call the same stages, in this order:

1. `sample_nodes` merges duplicate rows and samples the nodes of the graph.
2. `neighbor_graph` links each node to its nearest neighbours.
3. `find_communities` runs Infomap on that graph, and merges very similar communities.
4. `find_hierarchy` finds the parents with a Gaussian mixture, and the clusters in them.
5. `find_outliers` finds the nodes of low density: those far from their neighbours.
6. `enforce_min_size` merges the clusters that are too small.
7. `remove_outliers` labels the outliers -1.
8. `make_voters` weights the nodes' votes, so that each cluster keeps its share.
9. `add_rare_clusters` looks for small clusters in a larger sample, if there is one.
10. `label_rows` labels the rows outside the sample by a vote of their neighbours.

The mixture of stage 4 is also an estimator of its own, `MahalanobisKMeans`.

Comments state what a constant is worth in points of adjusted mutual information (AMI)
with the classes of labelled corpora. See ``examples/benchmarks/bench_ablation.py``.
"""

from sktextsem.cluster._communities import Communities, find_communities
from sktextsem.cluster._deep import DeepFeatureClusterer
from sktextsem.cluster._duplicates import find_distinct_rows
from sktextsem.cluster._exemplar import ExemplarClustering
from sktextsem.cluster._graph import (
    MAX_NODES,
    NeighborGraph,
    neighbor_graph,
    sample_nodes,
)
from sktextsem.cluster._graph_clustering import GraphClustering
from sktextsem.cluster._hierarchy import find_hierarchy, merge_into_parents
from sktextsem.cluster._mahalanobis import MahalanobisKMeans
from sktextsem.cluster._neighbors import (
    N_NEIGHBORS,
    IndexParams,
    NeighborIndex,
    Neighbors,
    Vectors,
    build_index,
)
from sktextsem.cluster._outliers import (
    enforce_min_size,
    find_outliers,
    isolation_threshold,
    min_repeats,
    outlier_threshold,
    remove_outliers,
)
from sktextsem.cluster._rare import add_rare_clusters
from sktextsem.cluster._settings import GraphSettings
from sktextsem.cluster._voting import (
    Clustering,
    calibrate_votes,
    is_outlier,
    label_rows,
    make_voters,
    predict_labels,
    propagate_labels,
    vote,
)

__all__ = [
    "DeepFeatureClusterer",
    "ExemplarClustering",
    "GraphClustering",
    "MahalanobisKMeans",
]
