"""The rare subjects that the benchmarks hide in large corpora, and their score.

None of them was among those on which the constants of ``add_rare_clusters`` were
chosen. Its splitting of related subjects was designed with them in view.
"""

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_mutual_info_score

# Stories of the tweets, which are unlike the other texts, and intents of Banking77,
# which are close to its other intents.
STORIES = [f"tweets {i}" for i in (11, 13, 36, 47, 51, 52, 55, 58, 66, 74)]
INTENTS = [f"banking77 {i}" for i in range(40, 60, 2)]
RARE = STORIES + INTENTS
# The expected mutual information is slow to compute for many more labels.
N_SCORED = 50_000


def score(classes, labels):
    """Score the labels of rows that are in random order.

    A subject is found if it is over half of a cluster, which has over half of its rows.
    A cluster is small if it has under 0.1% of the rows, and mixed if no class is over
    half of it. AMI leaves out the rare subjects.
    """
    shared = pd.crosstab(classes, labels)
    sizes, shared = shared.sum(axis=1), shared.drop(columns=-1, errors="ignore")
    is_majority = shared > shared.sum() / 2
    is_found = (is_majority & shared.gt(sizes / 2, axis=0)).any(axis=1)
    is_small = shared.sum() < len(labels) / 1000
    scored = np.flatnonzero(~pd.Series(classes).isin(RARE))[:N_SCORED]
    return {
        "clusters": shared.shape[1],
        "small": is_small.sum(),
        "small and mixed": (is_small & ~is_majority.any()).sum(),
        "noise %": 100 * np.mean(labels < 0),
        "AMI": 100 * adjusted_mutual_info_score(classes[scored], labels[scored]),
        "stories found": is_found[STORIES].sum(),
        "intents found": is_found[INTENTS].sum(),
    }
