"""Scores of clusterings and topic models, and the distance between distributions."""

from sktextsem.metrics._clustering import clustering_accuracy, clustering_scores
from sktextsem.metrics._jensen_shannon import jensen_shannon_distances

__all__ = [
    "clustering_accuracy",
    "clustering_scores",
    "jensen_shannon_distances",
]
