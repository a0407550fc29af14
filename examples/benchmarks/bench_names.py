"""How good are the themes' names, and how long does naming take?

On Banking77's test part, a name is right if the category whose own name is nearest to
it, by the encoder, is the theme's most frequent one. `--scale` times a million texts
instead, and `--ablate` turns off each rule in turn, on five corpora.
"""

import argparse
import pickle
import re
from contextlib import nullcontext
from unittest import mock

import numpy as np
import pandas as pd
from _corpora import CORPORA, add_memory_option
from _measure import peak_megabytes, print_table, timed
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from sktextsem import PretrainedEncoder, ThemeModel, WordCounter, datasets
from sktextsem._core.warnings import capture_warnings
from sktextsem._naming import (
    LabelledTexts,
    _choosing,
    _phrases,
    _sample,
    _scoring,
    _shortlist,
    extract_phrases,
    name_hierarchy,
    name_parents,
    name_themes,
)

ABLATION_CORPORA = "banking77", "stackoverflow", "ag_news", "dbpedia", "bbc"


def change(module, constant, **fields):
    return module, constant, getattr(module, constant)._replace(**fields)


# Each rule, with the module, the constant and the value that turn it off.
ABLATIONS = {
    "relevance": change(_scoring, "_WITH_ENCODER", relevance=0),
    "cohesion": change(_scoring, "_WITH_ENCODER", cohesion=0),
    "completeness": change(_scoring, "_WITH_ENCODER", completeness=0),
    "similarity": (_scoring, "_SIMILARITY_WEIGHT", 0),
    "identification": (_scoring, "_IDENTIFICATION_WEIGHTS", (0, 0)),
    "the texts' length": (_sample, "_SHORT_TEXT", np.inf),
    "the limit on paraphrases": (_scoring, "_MAX_COVERAGE_RATIO", 1e6),
    "distant phrases": (_scoring, "_MIN_SIMILARITY", -1e6),
    "verbs in long texts": (_scoring, "_VERB_PENALTY", 0),
    "examples and opinions": (_scoring, "LONG_TEXT", np.inf),
    "lone verbs and adjectives": (_scoring, "is_specific_noun", lambda *_: True),
    "second choices' coverage": (_choosing, "_MIN_SECOND_COVERAGE", 0),
    "synonyms": (_scoring, "_SYNONYM_COSINE", 2),
    "the background": (_scoring, "_BACKGROUND_QUANTILE", 0),
    "subjects' similarity": (_scoring, "_MIN_SUBJECT_SIMILARITY", -np.inf),
    "incidental words": (_shortlist, "_MIN_WEIGHT", 0),
    "rare phrases": (_shortlist, "_MIN_USES", 1),
    "lone words and offices": (_phrases, "_LAST_RESORT", 1),
    "the minimum coverage": (_choosing, "_MIN_COVERAGE", 0),
    "qualifiers": (_choosing, "_qualify", lambda *_: None),
    "themes: coverage": change(_choosing, "_THEMES", coverage_weight=0),
    "themes: subjects": change(_choosing, "_THEMES", subject_bonus=-100),
    "themes: joining": change(_choosing, "_THEMES", max_phrases=1),
    "parents: coverage": change(_choosing, "_PARENTS", coverage_weight=0),
    "parents: subjects": change(_choosing, "_PARENTS", subject_bonus=-100),
    "parents: paraphrases": change(_choosing, "_PARENTS", credits_phrases=True),
    "parents: joining": change(_choosing, "_PARENTS", max_phrases=1),
}


def distinctive_ngrams(texts, labels, ids):
    """Return each theme's best n-gram of one to three words, by ``p * log(p / q)``."""
    counter = CountVectorizer(ngram_range=(1, 3), binary=True, min_df=2)
    holds = counter.fit_transform(texts)
    inside = np.array([holds[labels == theme].getnnz(axis=0) for theme in ids])
    sizes = np.array([[np.sum(labels == theme)] for theme in ids])
    p = (inside + 0.5) / (sizes + 1)
    q = (inside.sum(axis=0) - inside + 0.5) / (sizes.sum() - sizes + 1)
    return counter.get_feature_names_out()[(inside * np.log(p / q)).argmax(axis=1)]


def quality(subset, memory, show):
    corpus = datasets.fetch_banking77(subset=subset)
    texts, y = corpus.data, corpus.target
    encoder = PretrainedEncoder(memory=memory)
    model = ThemeModel(encoder=encoder, random_state=0).fit(texts)
    labels, table = model.labels_, model.themes_
    ids = table.index.tolist()
    most_frequent = [np.bincount(y[labels == theme]).argmax() for theme in ids]
    titles = [name.replace("_", " ") for name in corpus.target_names]
    categories = normalize(encoder.fit_transform(titles))

    unaided = name_themes(LabelledTexts(extract_phrases(texts, labels), labels), ids)
    methods = {
        "ThemeModel": table["name"],
        "Without the encoder": unaided.values(),
        "First three words": [", ".join(words[:3]) for words in table["words"]],
        "Most distinctive n-gram": distinctive_ngrams(texts, labels, ids),
    }
    rows = []
    for method, names in methods.items():
        names = list(names)
        nearest = (encoder.transform(names) @ categories.T).argmax(axis=1)
        rows.append(
            {
                "names": method,
                "right %": 100 * np.mean(nearest == most_frequent),
                "distinct": len(set(names)),
                "words": np.mean([len(name.split()) for name in names]),
            }
        )
    print_table(f"Banking77, {subset} part: {len(ids)} themes", rows)
    features = normalize(encoder.transform(texts))
    centroids = np.array([features[labels == theme].mean(axis=0) for theme in ids])
    ceiling = np.mean((centroids @ categories.T).argmax(axis=1) == most_frequent)
    print(f"The themes' own centroids, in place of names, are {ceiling:.0%} right.")
    if show:
        for parent, themes in table.groupby("parent"):
            print(f"{model.parents_['name'][parent]}: {' | '.join(themes['name'])}")


def ablate_corpus(corpus, memory):
    """Yield a record of each name, with each rule off and with none off."""
    data = CORPORA[corpus]()
    model = ThemeModel(encoder=PretrainedEncoder(memory=memory), random_state=0)
    labels, parent_of = model.fit(data.data).labels_, model.themes_["parent"]
    features = normalize(model.encoder_.transform(data.data))
    ids, parents = parent_of.index, model.parents_.index
    centroids = normalize([features[labels == theme].mean(axis=0) for theme in ids])
    categories = [np.bincount(data.target[labels == theme]).argmax() for theme in ids]
    titles = [re.sub("_|(?<=[a-z])(?=[A-Z])", " ", name) for name in data.target_names]
    counter = WordCounter(stemmer="english", min_length=1).fit(data.data)
    has_word = counter.transform(data.data) > 0
    word_shares = np.array([has_word[labels == theme].mean(axis=0).A1 for theme in ids])
    vectors = {}

    def encode(strings):
        if new := sorted(set(strings) - vectors.keys()):
            with capture_warnings():  # phrases can seem to be in another language
                vectors.update(zip(new, normalize(model.encoder_.transform(new))))
        return np.array([vectors[string] for string in strings])

    def score_themes(names):
        right = (encode(names) @ encode(titles).T).argmax(axis=1) == categories
        matched = (encode(names) @ centroids.T).argmax(axis=1) == np.arange(len(ids))
        words = counter.transform(names).toarray() > 0
        rarest = np.min(word_shares, axis=1, where=words, initial=1)
        return pd.DataFrame(
            {"name": names, "right": right, "matched": matched, "rarest word": rarest}
        )

    def score_parents(names):
        nearest = parents[(centroids @ encode(names).T).argmax(axis=1)]
        matched = (parent_of == nearest).groupby(parent_of).mean()
        frame = pd.DataFrame({"name": names, "matched": matched.to_numpy()})
        return frame[parent_of.groupby(parent_of).size().to_numpy() > 1]

    usual = extract_phrases(data.data, labels)
    for rule, patch in {"none": None, **ABLATIONS}.items():
        with mock.patch.object(*patch) if patch else nullcontext():
            must_extract = patch and patch[0] is _phrases
            phrases = extract_phrases(data.data, labels) if must_extract else usual
            texts = LabelledTexts(phrases, labels, None, features, encode)
            names = name_hierarchy(texts, dict(parent_of), ids, parents, {}, {})
        yield score_themes(list(names[0].values())).assign(off=rule, level="Themes")
        yield score_parents(list(names[1].values())).assign(off=rule, level="Parents")


def ablate(memory, show):
    """Print the paired differences that turning off each rule makes."""
    parts = (ablate_corpus(corpus, memory) for corpus in ABLATION_CORPORA)
    records = pd.concat([frame for part in parts for frame in part])
    for level, frame in records.groupby("level", sort=False):
        frame, rows = frame.dropna(axis=1), []
        base = frame[frame["off"] == "none"]
        for rule, ablated in frame.groupby("off", sort=False):
            row = {"turned off": rule}
            for measure in frame.columns.drop(["name", "off", "level"]):
                values = 100 * ablated[measure].to_numpy(float)
                if rule != "none":
                    values -= 100 * base[measure].to_numpy(float)
                error = values.std() / np.sqrt(len(values))
                row[f"{measure} %"] = f"{values.mean():.1f} ± {error:.1f}"
            changes = [(a, b) for a, b in zip(base["name"], ablated["name"]) if a != b]
            row["changed %"] = round(100 * len(changes) / len(base))
            rows.append(row)
            if show and changes:
                shown = changes[:: len(changes) // 12 + 1]
                print(f"{rule}:", " | ".join(f"{a} > {b}" for a, b in shown))
        print_table(f"{level}: {len(base):,} names", rows)


def scale(n_texts, n_themes):
    """Name themes of distinct texts, each made of halves of two real titles."""
    titles = [text.split() for text in datasets.fetch_stackoverflow().data]
    rng = np.random.default_rng(0)
    first, second = rng.integers(len(titles), size=(2, n_texts))
    texts = [" ".join(titles[i][:6] + titles[j][-5:]) for i, j in zip(first, second)]
    labels, parent_of = first % n_themes, {i: i % 30 for i in range(n_themes)}
    before = peak_megabytes()
    reading, phrases = timed(lambda: extract_phrases(texts, labels))
    labelled = LabelledTexts(phrases, labels)
    themes, _ = timed(lambda: name_themes(labelled, range(n_themes)))
    parents, _ = timed(lambda: name_parents(labelled, parent_of, range(30)))
    row = {
        "reading s": reading,
        "themes s": themes,
        "parents s": parents,
        "added peak MB": peak_megabytes() - before,
        "stored MB": len(pickle.dumps(phrases)) / 1e6,
    }
    print_table(f"{n_texts:,} texts in {n_themes:,} themes, without encoding", [row])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subset", default="test", choices=["train", "test"])
    parser.add_argument("--show", action="store_true", help="print the names")
    parser.add_argument("--scale", nargs="?", type=int, const=1_000_000, metavar="N")
    parser.add_argument("--ablate", action="store_true")
    add_memory_option(parser)
    options = parser.parse_args()
    if options.scale:
        scale(options.scale, options.scale // 333)
    elif options.ablate:
        ablate(options.memory, options.show)
    else:
        quality(options.subset, options.memory, options.show)
