"""What each fitted constant and special case of the clustering is worth.

Each rule is switched off in turn, and the result is compared with the defaults on the
same random samples of the labelled corpora. Labels are used only to score.

The parts named "grid-..." try other values of one constant. For each corpus, the value
is then chosen by its mean AMI on the other corpora, and scored on the one left out.
In the other parts, "left out" is the same figure for the choice between keeping and
removing a rule, by the higher score. It is 0 if the default is always chosen.
"""

import argparse
import warnings
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple
from unittest import mock

import bench_batches
import numpy as np
import pandas as pd
from _corpora import CORPORA, add_memory_option, load
from _measure import print_table
from bench_themes import ami, labels_to_score, theme_model
from scipy.stats import chi2_contingency

from sktextsem import PretrainedEncoder
from sktextsem.cluster import _graph, _mixture_search
from sktextsem.datasets import fetch_semeval
from sktextsem.themes import _updating

ALL = 10**9
# Each has enough texts of each class for a subject to be withheld.
BATCH_CORPORA = ("banking77", "stackoverflow", "dbpedia")
# Two wordings of each of five automatic replies.
REPLIES = [
    ("I am out of the office until Monday.", "I am out of the office until 3 May."),
    ("Your message could not be delivered.", "Your e-mail was not delivered."),
    ("Please unsubscribe me from this list.", "Unsubscribe me from the list, please"),
    ("Lorem ipsum dolor sit amet", "Lorem ipsum dolor sit amet, consectetur elit"),
    ("The respondent hung up.", "Respondent hung up the phone"),
]


class Part(NamedTuple):
    """A measure, its sample size, the patches of each change, and the corpora."""

    measure: Callable[..., dict[str, float]]
    size: int
    rules: dict[str, dict[str, object]]
    corpora: Collection[str] = CORPORA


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


def complaints(corpus, texts, X, y, memory):
    """Count SemEval's negative and positive sentences with -1."""
    data = fetch_semeval(corpus)
    opinions = data.opinions.join(data.sentences["text"], on="sentence")
    is_lost = theme_model(texts, X).fit_predict(texts) < 0
    tones = opinions.groupby("text")["polarity"].first()[texts].to_numpy()
    return {
        f"{tone} with -1, %": 100 * is_lost[tones == tone].mean()
        for tone in ("negative", "positive")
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


def variants(corpus, texts, X, y, memory):
    """Add 30 copies of each wording of the automatic replies."""
    replies = np.ravel(REPLIES).tolist()
    features = PretrainedEncoder(memory=memory).fit_transform(replies)
    model = theme_model([*texts, *replies], np.vstack([X, features]))
    model.set_params(n_parents=1).fit([*texts, *replies * 30])
    first, second = model.predict(replies).reshape(-1, 2).T
    is_joined = np.isin(model.labels_[: len(texts)], np.r_[first, second])
    return {
        "replies in one theme": np.sum(first == second),
        "other texts in their themes": is_joined.sum(),
    }


def small_clusters(corpus, texts, X, y, memory):
    """Count the texts in a theme of their class, and of another, for two min_size."""
    scores = {}
    for min_size in 5, 15:
        labels = theme_model(texts, X).set_params(min_size=min_size).fit_predict(texts)
        is_right = bench_batches.main_classes(labels, y, labels) == y
        scores[f"min_size={min_size}, right, %"] = 100 * np.mean(
            is_right & (labels >= 0)
        )
        scores[f"min_size={min_size}, wrong, %"] = 100 * np.mean(
            ~is_right & (labels >= 0)
        )
    return scores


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


def withhold(y):
    """Choose classes to withhold. Returns the other rows, and 40 rows of each class."""
    ids = np.random.default_rng(0).permutation(pd.unique(y))
    classes = ids[: min(10, len(ids) // 3)]
    new = np.concatenate([np.flatnonzero(y == label)[:40] for label in classes])
    return np.flatnonzero(~np.isin(y, classes)), new


def score_last_batch(texts, X, y, batches, new):
    """Send the batches, with the `new` rows in the last, and score its new themes."""
    model, batches = theme_model(texts, X), [*batches[:-1], np.r_[batches[-1], new]]
    for rows in batches:
        model.partial_fit(texts[rows])
    labels, classes = model.labels_, y[np.concatenate(batches)]
    found = bench_batches.main_classes(labels, classes, model.new_themes_)
    is_found = found.reindex(labels[-len(new) :]) == y[new]
    return {
        "withheld classes back, %": 100 * np.isin(np.unique(y[new]), found).mean(),
        "their texts in a new theme of their class, %": 100 * is_found.mean(),
        "other themes added": np.sum(~found.isin(y[new])),
    }


def long_history(corpus, texts, X, y, memory):
    """Fit 200 texts and add six batches, before the withheld classes arrive."""
    known, new = withhold(y)
    batches = [known[:200], *np.array_split(known[200:-300], 6), known[-300:]]
    return score_last_batch(texts, X, y, batches, new)


def large_graph(corpus, texts, X, y, memory):
    """Fit nearly a whole corpus, before the withheld classes arrive."""
    known, new = withhold(y)
    return score_last_batch(texts, X, y, [known[:-1000], known[-1000:]], new)


def full_index(corpus, texts, X, y, memory):
    """Add themes to a model whose index is full, and predict further texts."""
    known, new = withhold(y)
    is_withheld, rows = np.isin(y, y[new]), np.arange(len(y))
    first, second = known[known < len(y) // 3], rows[len(y) // 3 : -len(y) // 3]
    model = theme_model(texts, X).set_params(n_parents=1).fit(texts[first])
    with mock.patch.object(_updating, "_index_batch", without_room):
        model.partial_fit(texts[second])
    classes = y[np.r_[first, second]]
    found = bench_batches.main_classes(model.labels_, classes, model.new_themes_)
    last = rows[-len(y) // 3 :]
    predicted, is_withheld = (
        found.reindex(model.predict(texts[last])),
        is_withheld[last],
    )
    return {
        "withheld, in a new theme of their class, %": 100
        * (predicted == y[last])[is_withheld].mean(),
        "others in a new theme, %": 100 * predicted[~is_withheld].notna().mean(),
    }


def without_older_half(communities, nodes, share, find=_updating.find_new_subjects):
    return find(communities, nodes._replace(is_older=nodes.is_fixed), share)


def without_room(state, batch, settings, index=_updating._index_batch):
    return index(state, batch[:0], settings)


def only_start(position, find=_mixture_search._labels_from_graph):
    return {"cluster._mixture_search._labels_from_graph": lambda *a: find(*a)[position]}


def grid(values, *names):
    """Make a change for each value of a constant, which has these names."""
    constant = names[0].split(".")[-1]
    return {f"{constant} = {value}": dict.fromkeys(names, value) for value in values}


def n_neighbors(number):
    def adapt(settings, corpus):
        return replace(settings, n_neighbors=number)

    return {"themes._theme_model._adapt_n_neighbors": adapt}


PARTS = {
    "small": Part(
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
    "medium": Part(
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
    "large": Part(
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
    "outliers": Part(
        outliers,
        1_500,
        {
            "no minimum drop": {"cluster._outliers._MIN_DENSITY_DROP": 0},
            "no local drop": {"cluster._outliers._LOCAL_DENSITY_DROP": ALL},
            "no lowest share": {"cluster._outliers._LOWEST_SHARE": 1},
            "no extreme share": {"cluster._outliers._EXTREME_SHARE": 0},
        },
    ),
    "foreign": Part(
        outliers, 1_500, grid([-1, 0.15, 0.45, 1], "cluster._outliers._FOREIGN_COSINE")
    ),
    "complaints": Part(
        complaints,
        700,
        grid([-1, 0.15, 0.45, 1], "cluster._outliers._FOREIGN_COSINE"),
        ("restaurants", "laptops"),
    ),
    "variants": Part(
        variants, 1_000, grid([-1, 0.33, 0.5, 0.85, 1], "cluster._outliers._VARIANT")
    ),
    "small-clusters": Part(
        small_clusters,
        1_000,
        grid([-1, 0.3, 0.7, 1], "cluster._outliers._MERGE_COSINE"),
    ),
    "repeats": Part(
        repeats,
        1_000,
        {
            "no row is isolated": {"cluster._outliers._ISOLATED": -ALL},
            "five copies are enough": {"cluster._outliers.min_repeats": lambda *_: 5},
        },
    ),
    "votes": Part(
        votes,
        6_000,
        {
            "a plain vote": {"cluster._voting._N_ITERATIONS": 0},
            "5 iterations": {"cluster._voting._N_ITERATIONS": 5},
            "no penalty": {"cluster._voting._WEIGHT_PENALTY": 1e-9},
        },
    ),
    "batches": Part(
        batches,
        3_000,
        {
            "no minimum Markov time": {"themes._novelty._MIN_MARKOV_TIME": 1},
            "no disconnected groups": {"themes._novelty._MAX_EDGES_TO_THEME": 0},
        },
    ),
    "history": Part(
        long_history,
        5_000,
        {"no older half": {"themes._updating.find_new_subjects": without_older_half}},
        BATCH_CORPORA,
    ),
    "large-graph": Part(
        large_graph,
        ALL,
        {"no finer groups": {"themes._novelty._FINER_MARKOV_TIMES": ()}},
        BATCH_CORPORA,
    ),
    "full-index": Part(
        full_index,
        6_000,
        grid([0, 10, 20, ALL], "themes._state._INDEXED_PER_THEME"),
        BATCH_CORPORA,
    ),
    "grid-neighbours": Part(
        themes, 2_500, {f"{n} neighbours": n_neighbors(n) for n in (8, 12, 24, 32)}
    ),
    "grid-merging": Part(
        themes,
        2_500,
        grid([0.35, 0.4, 0.5, 0.55], "cluster._communities._SAME_SUBJECT"),
    ),
    "grid-conductance": Part(
        themes,
        2_500,
        grid(
            [0.1, 0.15, 0.35, 0.45],
            "cluster._communities.HIGH_CONDUCTANCE",
            "cluster._hierarchy.HIGH_CONDUCTANCE",
        ),
    ),
    "grid-markov-time": Part(
        themes,
        ALL,
        grid([1_250, 2_500, 10_000], "cluster._communities._NODES_AT_UNIT_TIME")
        | grid([0.3, 0.5], "cluster._communities._MAX_EXIT_PROBABILITY"),
    ),
}


def choose_without_each(changes):
    """For each corpus, choose the rule with the best mean change on the other corpora.

    `changes` has a row for each corpus, and a column for the defaults and each rule.
    Returns the rule and its change on the corpus that was left out.
    """
    chosen = (changes.sum() - changes).round(9).idxmax(axis=1)
    scores = [changes.loc[corpus, rule] for corpus, rule in chosen.items()]
    return pd.DataFrame({"chosen": chosen, "change": scores})


def ablate(part, n_seeds, memory):
    measure, size, rules, corpora = PARTS[part]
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

    for metric, scores in pd.DataFrame(results).T.items():
        scores = scores.unstack(0)[["defaults", *rules]]
        changes = scores.sub(scores["defaults"], axis=0)
        by_corpus, rows = changes.groupby(level=0).mean(), []
        for rule, values in changes.assign(defaults=scores["defaults"]).items():
            row = {"rule": rule, **values.groupby(level=0).mean()}
            rows.append(row | {"mean": values.mean(), "standard error": values.sem()})
            if rule in rules:
                left_out = choose_without_each(by_corpus[["defaults", rule]])
                rows[-1]["left out"] = left_out["change"].mean()
        print_table(f"{part}: {metric}, and its change under each rule", rows)
        if part.startswith("grid") and metric == "AMI":
            left_out = choose_without_each(by_corpus)
            mean, error = left_out["change"].agg(["mean", "sem"])
            title = f"{part}: chosen on the other corpora, {mean:+.2f} ± {error:.2f}"
            print_table(title, left_out.reset_index(names="corpus").to_dict("records"))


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
