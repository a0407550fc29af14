"""Clustering of documents and of their features."""

from sktextsem.cluster._deep import DeepFeatureClusterer
from sktextsem.cluster._exemplar import ExemplarClustering
from sktextsem.cluster._graph_clustering import GraphClustering
from sktextsem.cluster._mahalanobis import MahalanobisKMeans

__all__ = [
    "DeepFeatureClusterer",
    "ExemplarClustering",
    "GraphClustering",
    "MahalanobisKMeans",
]
