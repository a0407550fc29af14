"""Finding new subjects in a graph of old and new rows.

A new subject is often close to an old one, so no threshold on distance finds it. What
marks it is that old rows are missing from it. The graph is therefore clustered
without regard to the rows' ages, and each community is compared with the themes that
its rows currently have. A theme that has only grown has the same share of old rows
in all of its parts, and so yields nothing new.

A community is new in either of two cases:

- It has significantly few old rows. That is tested for the fixed rows, and again for
  the fixed rows plus the older half of each theme, because after many batches the fixed
  rows are too few for a test. After a fit on 200 texts and six batches, that finds 91%
  of the new subjects, and the fixed rows alone find 12%.
- It has few old rows, and hardly any edges to the rest of its theme.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control, hypergeom

from sktextsem.cluster import Communities, NeighborGraph

# A new subject has at most this fraction of the old rows that would be expected from
# its rows' themes. Its old rows keep their theme, so that theme seems to shrink over
# time. At one half, `topic_effects` begins to report that as a trend.
_MAX_OLD_FRACTION = 1 / 3
_SIGNIFICANCE = 0.05
# A new subject can share a community with an old one, so finer groups are tested too.
# After a fit on 10,000 texts, 83% of new subjects with 40 texts are then found, against
# 54% without the finer groups.
_FINER_MARKOV_TIMES = (1.0, 0.6)
# At a Markov time of 1, a small graph has a community for each wording of a subject,
# so a large batch after a small fit would add too many themes.
_MIN_MARKOV_TIME = 1.5
# A community with less than this share of its edges to the rest of its theme is another
# subject, even where old rows are too few for a test. Without this, a model of a dozen
# texts puts a whole batch on four new subjects into one theme.
_MAX_EDGES_TO_THEME = 0.03


class Nodes(NamedTuple):
    """The nodes of a graph that are tested. Each array has one entry for each of them.

    Attributes
    ----------
    ids : their positions in the graph.
    themes : each node's own theme or, if it has none, its nearest one.
    is_fixed, is_founder : as in `ThemeState`.
    is_far : marks those that have no theme, and are far from every row that has one.
    is_older : marks those that have a theme, and are in its older half.
    """

    ids: np.ndarray
    themes: np.ndarray
    is_fixed: np.ndarray
    is_founder: np.ndarray
    is_far: np.ndarray
    is_older: np.ndarray


def find_new_subjects(
    communities: Communities, nodes: Nodes, corpus_share: float
) -> np.ndarray:
    """Return the new subject of each of `nodes`, or -1. The numbers may have gaps.

    Parameters
    ----------
    communities : those of the graph.
    nodes : the nodes to test. The graph's other nodes are ignored.
    corpus_share : the share of the corpus that the graph stands for. Infomap divides a
        part more finely than the whole. To make up for that, the Markov time is scaled
        by the square root of the sizes, as in `find_communities`.
    """
    selected_time = communities.markov_time
    coarse_time = max(selected_time / np.sqrt(corpus_share), _MIN_MARKOV_TIME)
    times = sorted({coarse_time, selected_time, *_FINER_MARKOV_TIMES}, reverse=True)
    levels = [communities.at(time)[nodes.ids] for time in times]
    # Cut each finer group at the borders of the coarsest level.
    pairs = [levels[0] * (groups.max() + 1) + groups for groups in levels]
    levels = [np.unique(keys, return_inverse=True)[1] for keys in pairs]

    is_novel = _lacks_old_rows(nodes.is_fixed, nodes, levels)
    is_novel |= _lacks_old_rows(nodes.is_fixed | nodes.is_older, nodes, levels)
    for time, groups in zip(times, levels):
        if time >= selected_time:
            is_novel |= _is_disconnected(communities.graph, groups, nodes)
    # Novel groups in the same coarse community form one subject.
    return np.where(is_novel, levels[0], -1)


def observed_and_expected(
    is_marked: np.ndarray, themes: np.ndarray, groups: np.ndarray
) -> pd.DataFrame:
    """Count each group's marked rows, and those expected from their themes' rates.

    The column ``has_few`` says whether the ratio is low enough for a new subject.
    """
    expected = pd.Series(is_marked).groupby(themes).transform("mean")
    table = pd.DataFrame({"observed": is_marked, "expected": expected, "size": 1})
    table = table.groupby(groups).sum()
    return table.assign(
        has_few=table["observed"] <= _MAX_OLD_FRACTION * table["expected"]
    )


def _lacks_old_rows(
    is_old: np.ndarray, nodes: Nodes, levels: list[np.ndarray]
) -> np.ndarray:
    """Mark the rows of groups with significantly fewer old rows than expected.

    `levels` are partitions of the nodes, each a refinement of the first. A group counts
    if it has few old rows and few fixed rows, if p < 0.05, and if some such group in
    its part of the first level also passes the correction for multiple tests.
    """
    passes_p, passes_fdr = np.zeros((2, len(is_old)), bool)
    for groups in levels:
        old = observed_and_expected(is_old, nodes.themes, groups)
        fixed = observed_and_expected(nodes.is_fixed, nodes.themes, groups)
        has_few = (old["has_few"] & fixed["has_few"]).to_numpy()
        p_values = _p_values(old, nodes.themes, groups)
        q_values = false_discovery_control(p_values)
        passes_p |= (has_few & (p_values < _SIGNIFICANCE))[groups]
        passes_fdr |= (has_few & (q_values < _SIGNIFICANCE))[groups]
    return passes_p & np.isin(levels[0], levels[0][passes_fdr])


def _p_values(
    counts: pd.DataFrame, themes: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Compute the chance of so few marked rows in groups drawn at random from themes.

    This is Fisher's exact test for a group within one theme. A group that spans themes
    is taken to come from one population of ``size / share`` rows. Here ``share`` is the
    mean, over its rows, of the fraction of the row's theme that is in the group.
    """
    rows = pd.Series(themes)
    taken = rows.groupby([groups, themes]).transform("size")
    share = (taken / rows.groupby(themes).transform("size")).groupby(groups).mean()
    population, n_marked = counts["size"] / share, counts["expected"] / share
    return hypergeom.cdf(
        counts["observed"], population.round(), n_marked.round(), counts["size"]
    )


def _is_disconnected(
    graph: NeighborGraph, groups: np.ndarray, nodes: Nodes
) -> np.ndarray:
    """Mark groups with few immovable rows and few edges to the rest of their theme.

    Edges to far rows do not count, as those rows have that theme only provisionally.
    """
    edges = graph.adjacency[nodes.ids][:, nodes.ids].tocoo()
    sources, targets = groups[edges.row], groups[edges.col]
    main_themes = pd.Series(nodes.themes).groupby(groups).agg(lambda x: x.mode()[0])
    target_themes = np.where(nodes.is_far, -1, nodes.themes)[edges.col]
    to_theme = (sources != targets) & (target_themes == main_themes.to_numpy()[sources])
    weights = pd.DataFrame({"all": edges.data, "theme": edges.data * to_theme})
    totals = weights.groupby(sources).sum().reindex(main_themes.index)
    is_disconnected = totals["theme"] < _MAX_EDGES_TO_THEME * totals["all"]

    is_immovable = nodes.is_fixed | nodes.is_founder
    immovable = observed_and_expected(is_immovable, nodes.themes, groups)
    return (is_disconnected & immovable["has_few"]).to_numpy()[groups]
