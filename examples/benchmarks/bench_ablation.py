"""What each fitted constant and special case of the clustering is worth.

Each rule is switched off in turn, and the result is compared with the defaults on the
same random samples of the labelled corpora. Labels are used only to score.
"""

import argparse
import warnings
from contextlib import ExitStack
from dataclasses import replace
from unittest import mock

import bench_batches
import numpy as np
import pandas as pd
from _corpora import CORPORA, add_memory_option, load
from _measure import print_table
from bench_themes import ami, labels_to_score, theme_model

ALL = 10**9


def clusters(corpus, texts, X, y, memory):
    """Score the themes or parents that are found, and a given number of themes."""
    model = theme_model(texts, X).fit(texts)
    given = theme_model(texts, X).set_params(n_themes=len(set(y)), n_parents=1)
    return {
        "AMI": ami(y, labels_to_score(corpus, model), X),
        "AMI, given number": ami(y, given.fit_predict(texts), X),
        "themes": len(model.themes_),
    }


def outliers(corpus, texts, X, y, memory):
    """Count the texts with -1, without and with a tenth of foreign texts."""
    others, features, _, _ = load("yahoo" if corpus == "dbpedia" else "dbpedia", memory)
    rows = np.linspace(0, len(others) - 1, len(texts) // 9).astype(int)
    mixed = [*texts, *(others[i] for i in rows)]
    model = theme_model(mixed, np.vstack([X, features[rows]])).set_params(n_parents=1)
    caught = 100 * np.mean(model.fit_predict(mixed)[len(texts) :] < 0)
    lost = 100 * np.mean(model.fit_predict(texts) < 0)
    return {"foreign with -1, %": caught, "clean with -1, %": lost}


def batches(corpus, texts, X, y, memory):
    """Score partial_fit on a second half, on withheld classes and on twelve batches."""
    data = texts, X, y, np.random.default_rng(0).permutation(np.unique(y))[:10]
    same, withheld = bench_batches.same(*data), bench_batches.withheld(*data)
    return {
        "themes added by the same source": same["added"],
        "withheld classes back": withheld["back"],
        "slow subjects found": bench_batches.trickle(*data)["found, ten calls"],
        "AMI, twelve batches": bench_batches.year(*data)["AMI"],
    }


# For each part: its measure, sample size, corpora, and the patches that remove a rule.
PARTS = {
    "small": (
        clusters,
        300,
        CORPORA,
        {
            "20 neighbours": {"themes._theme_model._adapt_n_neighbors": lambda s, _: s},
            "silhouette on all axes": {"cluster._selection._SCORED_AXES": ALL},
        },
    ),
    "medium": (
        clusters,
        3_000,
        CORPORA,
        {
            "no tf-idf": {"cluster._neighbors.TFIDF_WEIGHT": 0.0},
            "10 neighbours": {"themes._theme_model.N_NEIGHBORS": 10},
            "no template weights": {"cluster._mixture._SPACING_POWER": 0},
            "no start from the graph": {
                "cluster._mixture_search._labels_from_graph": lambda *_: []
            },
            "EM at every size": {"cluster._mixture_search._MAX_CLUSTERS_FOR_EM": ALL},
            "no community is moved": {"cluster._hierarchy.HIGH_CONDUCTANCE": 0},
            "every community is moved": {"cluster._hierarchy.HIGH_CONDUCTANCE": ALL},
        },
    ),
    "large": (
        clusters,
        ALL,
        ["banking77", "stackoverflow", "dbpedia", "yahoo"],
        {
            "Markov time of 1": {"cluster._communities._NODES_AT_UNIT_TIME": ALL},
            "no cap on the Markov time": {
                "cluster._communities._MAX_EXIT_PROBABILITY": ALL
            },
        },
    ),
    "outliers": (
        outliers,
        2_000,
        CORPORA,
        {
            "no minimum drop": {"cluster._outliers._MIN_DENSITY_DROP": 0},
            "no cap on the share": {"cluster._outliers._MAX_OUTLIER_SHARE": 1},
            "no exception to the cap": {"cluster._outliers._N_DEVIATIONS": ALL},
        },
    ),
    "batches": (
        batches,
        8_000,
        ["banking77", "stackoverflow"],
        {
            "no finer groups": {"themes._novelty._FINER_MARKOV_TIMES": ()},
            "no minimum Markov time": {"themes._novelty._MIN_MARKOV_TIME": 1},
            "no disconnected groups": {"themes._novelty._MAX_EDGES_TO_THEME": 0},
        },
    ),
}


def ablate(part, n_seeds, memory):
    measure, size, corpora, rules = PARTS[part]
    results = {}
    for corpus in corpora:
        texts, X, y, _ = load(corpus, memory)
        for seed in range(n_seeds):
            rows = np.random.default_rng(seed).permutation(len(y))
            rows = rows[: min(size, len(y) * 9 // 10)]
            sample = np.array(texts, object)[rows], X[rows], y[rows]
            for rule, patches in {"defaults": {}, **rules}.items():
                with ExitStack() as stack:
                    for name, value in patches.items():
                        stack.enter_context(mock.patch(f"sktextsem.{name}", value))
                    results[rule, corpus, seed] = measure(corpus, *sample, memory)

    table = pd.DataFrame(results).T
    for metric, scores in table.items():
        baseline = scores["defaults"]
        lines = {rule: scores[rule] - baseline for rule in rules}
        rows = [
            {"rule": rule, **values.groupby(level=0).mean()}
            | {"mean": values.mean(), "standard error": values.sem()}
            for rule, values in {"defaults": baseline, **lines}.items()
        ]
        print_table(f"{part}: {metric}, and its change without each rule", rows)


def number_themes(state, encode):
    themes, parents = (
        replace(level, names={i: str(i) for i in range(level.next_id)})
        for level in (state.themes, state.parents)
    )
    return replace(state, themes=themes, parents=parents)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=[*PARTS])
    parser.add_argument("--seeds", type=int, default=3)
    add_memory_option(parser)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    # Names are not scored, and would take half of the time.
    module = "sktextsem.themes._theme_model"
    with (
        mock.patch(f"{module}.extract_phrases"),
        mock.patch(f"{module}.name_by_phrases", number_themes),
    ):
        for part in options.parts:
            ablate(part, options.seeds, options.memory)


if __name__ == "__main__":
    main()
