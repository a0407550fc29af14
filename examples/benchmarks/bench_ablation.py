"""What each fitted constant and special case of the clustering is worth.

Each rule is switched off in turn, and the result is compared with the defaults on the
same random samples of the labelled corpora. Labels are used only to score.

"left out" is the mean change if, for each corpus, the higher score is chosen on the
other corpora. It is 0 if the default would be chosen without any one of them.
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
from scipy.stats import chi2_contingency

from sktextsem.cluster import _graph, _mixture_search
from sktextsem.themes import _updating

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


def themes(corpus, texts, X, y, memory):
    """Score only what is found without a given number."""
    model = theme_model(texts, X).fit(texts)
    labels = labels_to_score(corpus, model)
    return {"AMI": ami(y, labels, X), "themes": len(model.themes_)}


def foreign_texts(corpus, n_texts, memory):
    texts, X, _, _ = load("yahoo" if corpus == "dbpedia" else "dbpedia", memory)
    rows = np.linspace(0, len(texts) - 1, n_texts).astype(int)
    return [texts[i] for i in rows], X[rows]


def outliers(corpus, texts, X, y, memory):
    """Count the texts with -1, without and with foreign texts."""
    others, features = foreign_texts(corpus, len(texts) // 9, memory)
    model = theme_model([*texts, *others], np.vstack([X, features]))
    model.set_params(n_parents=1)
    return {
        name: 100 * np.mean(model.fit_predict([*texts, *added])[-n_scored:] < 0)
        for name, added, n_scored in [
            ("a tenth foreign, with -1, %", others, len(others)),
            ("a thirtieth foreign, with -1, %", others[::3], len(others[::3])),
            ("clean with -1, %", [], len(texts)),
        ]
    }


def repeats(corpus, texts, X, y, memory):
    """Repeat five foreign texts and five of the corpus's own, and then every text."""
    others, features = foreign_texts(corpus, 5, memory)
    model = theme_model([*texts, *others], np.vstack([X, features]))
    model.set_params(n_parents=1).fit([*texts, *others * 30, *list(texts[:5]) * 29])
    sizes = model.themes_["size"]
    alone = {
        f"{name}, alone in a theme": sum(sizes.reindex(model.predict(some)) == 30)
        for name, some in [("foreign", others), ("own", texts[:5])]
    }
    return alone | {"themes of five copies": len(model.fit(list(texts) * 5).themes_)}


def votes(corpus, texts, X, y, memory):
    """Compare the themes' sizes in a fitted half and a predicted one. 1 is chance."""
    first, second = np.array_split(texts, 2)
    model = theme_model(texts, X).set_params(n_parents=1).fit(first)
    labels = np.r_[model.labels_, model.predict(second)]
    test = chi2_contingency(pd.crosstab(labels, np.arange(len(y)) < len(first)))
    return {"chi-squared for each degree of freedom": test.statistic / test.dof}


def batches(corpus, texts, X, y, memory):
    """Score partial_fit on a second half, on withheld classes and on twelve batches."""
    classes = np.random.default_rng(0).permutation(np.unique(y))
    data = texts, X, y, classes[: min(10, len(classes) // 2)]
    same, withheld = bench_batches.same(*data), bench_batches.withheld(*data)
    return {
        "themes added by the same source": same["added"],
        "withheld classes back": withheld["back"],
        "AMI, twelve batches": bench_batches.year(*data)["AMI"],
    }


def without_older_half(communities, nodes, share, find=_updating.find_new_subjects):
    return find(communities, nodes._replace(is_older=nodes.is_fixed), share)


def only_start(position, find=_mixture_search._labels_from_graph):
    return {"cluster._mixture_search._labels_from_graph": lambda *a: find(*a)[position]}


# For each part: its measure, its sample size, and the patches that remove a rule.
PARTS = {
    "small": (
        clusters,
        300,
        {
            "20 neighbours": {"themes._theme_model._adapt_n_neighbors": lambda s, _: s},
            "silhouette on all axes": {"cluster._selection._SCORED_AXES": ALL},
            "no limit for disconnected groups": {
                f"cluster.{module}.DISCONNECTED": 0
                for module in ("_communities", "_outliers", "_mixture_search")
            },
        },
    ),
    "medium": (
        clusters,
        2_500,
        {
            "no tf-idf": {"cluster._neighbors.TFIDF_WEIGHT": 0.0},
            "no template weights": {"cluster._mixture._SPACING_POWER": 0},
            "no start from the graph": only_start(slice(0)),
            "no start from memberships": only_start(slice(1)),
            "starts chosen by modularity": {
                "cluster._mixture_search._agreement_times_entropy": _graph.modularity
            },
            "no community is moved": {"cluster._hierarchy.HIGH_CONDUCTANCE": 0},
            "every community is moved": {"cluster._hierarchy.HIGH_CONDUCTANCE": ALL},
            "no fewest parents": {"cluster._hierarchy._min_parents": lambda n: 0},
        },
    ),
    "large": (
        themes,
        ALL,
        {
            "no merging": {"cluster._communities._SAME_SUBJECT": ALL},
            "Markov time of 1": {"cluster._communities._NODES_AT_UNIT_TIME": ALL},
            "no cap on the Markov time": {
                "cluster._communities._MAX_EXIT_PROBABILITY": ALL
            },
        },
    ),
    "outliers": (
        outliers,
        1_500,
        {
            "no minimum drop": {"cluster._outliers._MIN_DENSITY_DROP": 0},
            "no local drop": {"cluster._outliers._LOCAL_DENSITY_DROP": ALL},
            "no lowest share": {"cluster._outliers._LOWEST_SHARE": 1},
            "no extreme share": {"cluster._outliers._EXTREME_SHARE": 0},
        },
    ),
    "repeats": (
        repeats,
        1_000,
        {
            "no row is isolated": {"cluster._outliers._ISOLATED": -ALL},
            "five copies are enough": {"cluster._outliers.min_repeats": lambda *_: 5},
        },
    ),
    "votes": (
        votes,
        6_000,
        {
            "a plain vote": {"cluster._voting._N_ITERATIONS": 0},
            "5 iterations": {"cluster._voting._N_ITERATIONS": 5},
            "no penalty": {"cluster._voting._WEIGHT_PENALTY": 1e-9},
        },
    ),
    "batches": (
        batches,
        3_000,
        {
            "no finer groups": {"themes._novelty._FINER_MARKOV_TIMES": ()},
            "no minimum Markov time": {"themes._novelty._MIN_MARKOV_TIME": 1},
            "no disconnected groups": {"themes._novelty._MAX_EDGES_TO_THEME": 0},
            "no older half": {"themes._updating.find_new_subjects": without_older_half},
        },
    ),
}


def change_when_left_out(changes):
    """Average the change on each corpus where the others' mean change is a gain."""
    by_corpus = changes.groupby(level=0).mean()
    return (by_corpus * (by_corpus.sum() - by_corpus > 0)).mean()


def ablate(part, n_seeds, memory):
    measure, size, rules = PARTS[part]
    results = {}
    for corpus in CORPORA:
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
            | {"left out": change_when_left_out(values) if rule in rules else np.nan}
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
    parser.add_argument("--seeds", type=int, default=1)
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
