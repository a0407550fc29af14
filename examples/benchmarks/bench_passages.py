"""Themes, tone and impact of passages.

`themes` scores the categories that SemEval's annotators gave each review. `peers` does
so for other recipes on sentences, and needs umap-learn and hdbscan. `tone` scores
complaints against praise. `impact` plants effects in ratings. `cost` times a fit beyond
its encoding.
"""

import argparse
from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd
from _corpora import add_memory_option
from _measure import print_table, timed
from _theme_peers import hdbscan_labels, umap_reducer
from sklearn.cluster import KMeans
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.preprocessing import FunctionTransformer

from sktextsem import PretrainedEncoder, ThemeModel
from sktextsem.cluster import _hierarchy
from sktextsem.datasets import fetch_clothing_reviews, fetch_semeval
from sktextsem.inspection import label_passages, topic_impact
from sktextsem.text import _subject_space, _tone
from sktextsem.themes import _theme_model

DOMAINS = "restaurants", "laptops"
N_SAMPLES = 3


@cache
def load_categories(domain):
    """Return the reviews, and which common categories each one has."""
    data = fetch_semeval(domain)
    gold = pd.crosstab(data.opinions["document"], data.opinions["category"]) > 0
    gold = gold.reindex(range(len(data.data)), fill_value=False)
    return data, gold.loc[:, gold.sum() >= 15].to_numpy()


def category_f1(has_theme, gold):
    """Map themes to categories on alternate reviews, and score that on the others."""
    predicted = np.zeros_like(gold)
    for half in 0, 1:
        train = np.arange(len(gold)) % 2 == half
        themes, categories = has_theme[train].astype(float), gold[train].astype(float)
        covariance = (themes - themes.mean(axis=0)).T @ categories
        best = (covariance / (categories.std(axis=0) + 1e-12)).argmax(axis=1)
        n_right = (themes * categories[:, best]).sum(axis=0)
        is_mapped = n_right >= 0.4 * np.maximum(themes.sum(axis=0), 1)
        mapping = (best[:, None] == np.arange(gold.shape[1])) & is_mapped[:, None]
        predicted[~train] = has_theme[~train] @ mapping
    return [100 * f1_score(gold, predicted, average=a) for a in ("micro", "macro")]


def score_runs(runs, gold):
    """Score the first run as the reviews come, and all runs over ten random orders."""
    rng = np.random.default_rng(0)
    orders = [rng.permutation(len(gold)) for _ in range(10)]
    means = np.mean([category_f1(r[o], gold[o]) for r in runs for o in orders], axis=0)
    row = dict(zip(["micro", "macro"], category_f1(runs[0], gold)))
    n_themes = np.mean([run.shape[1] for run in runs])
    return {"themes": n_themes, **row, "mean micro": means[0], "mean macro": means[1]}


def themes(encoder):
    variants = {
        "whole reviews": ("text", patch.dict({})),
        "passages": ("passage", patch.dict({})),
        "opinions kept": (
            "passage",
            patch.object(_subject_space, "_MAX_OPINION_AXES", 0),
        ),
        "items kept": ("passage", patch.object(_subject_space, "_MAX_ITEMS", 0)),
        "synonyms kept": ("passage", patch.object(_hierarchy, "SYNONYM_COSINE", 1)),
        "Markov time 1": (
            "passage",
            patch.object(_theme_model, "_MARKOV_TIME_FACTOR", 1),
        ),
    }
    for domain in DOMAINS:
        data, gold = load_categories(domain)
        for name, (unit, change) in variants.items():
            for n_themes in "auto", 30:
                # A fit has no randomness, so the other runs are fitted on 95% samples.
                samples = [
                    pd.Series(data.data).sample(frac=0.95 if i else 1, random_state=i)
                    for i in range(N_SAMPLES if unit == "passage" else 1)
                ]
                if n_themes == "auto" or name not in ("synonyms kept", "Markov time 1"):
                    model = ThemeModel(n_themes, unit=unit, encoder=encoder)
                    with change:
                        runs = [
                            model.fit(s).transform(data.data).toarray() > 0
                            for s in samples
                        ]
                    yield {"domain": domain, "method": name, **score_runs(runs, gold)}


def peers(encoder):
    for domain in DOMAINS:
        data, gold = load_categories(domain)
        X, runs = encoder.fit_transform(data.sentences["text"]), {}
        for seed in range(2):
            embedded, kmeans = (
                umap_reducer(seed).fit_transform(X),
                KMeans(30, random_state=seed),
            )
            for name, labels in [
                ("BERTopic", hdbscan_labels(embedded)),
                ("UMAP, k-means", kmeans.fit_predict(embedded)),
                ("k-means", kmeans.fit_predict(X)),
            ]:
                table = pd.crosstab(data.sentences["document"], labels)
                runs.setdefault(name, []).append(table.loc[:, 0:].to_numpy() > 0)
        for name, found in runs.items():
            yield {"domain": domain, "method": name, **score_runs(found, gold)}


def sentence_auc(data, passages):
    """Score the mean tone of the passages in each sentence that has one polarity."""
    polarities = data.opinions.groupby("sentence")["polarity"]
    polarity = polarities.first()[polarities.nunique() == 1]
    polarity = polarity[polarity != "neutral"]
    pairs = data.sentences.loc[polarity.index].reset_index(names="sentence")
    pairs = pairs.merge(passages, on="document", suffixes=("", "_of_passage"))
    overlap = (pairs["start"] < pairs["end_of_passage"]) & (
        pairs["start_of_passage"] < pairs["end"]
    )
    tones = pairs[overlap].groupby("sentence")["tone"].mean()
    return roc_auc_score(polarity[tones.index] == "positive", tones)


def review_auc(ratings, passages):
    """Score the mean tone of reviews with 4 or 5 stars against those with 1 or 2."""
    tones = passages.groupby("document")["tone"].mean()
    stars = ratings[tones.index]
    return roc_auc_score(stars[stars != 3] > 3, tones[stars != 3])


def tone(encoder):
    clothing = fetch_clothing_reviews()
    for name in *DOMAINS, "clothing":
        data = clothing if name == "clothing" else fetch_semeval(name)

        def auc(model, ratings=None, data=data):
            passages = label_passages(model, data.data, ratings=ratings)
            if data is clothing:
                return review_auc(data.ratings, passages)
            return sentence_auc(data, passages)

        model = ThemeModel(unit="passage", encoder=encoder)
        row = {"corpus": name}
        with patch.object(_tone, "_CONTEXT_WEIGHT", 0):
            with patch.object(_tone, "_POLARITY_WEIGHT", 0):
                row["examples alone"] = auc(model.fit(data.data))
            row["and words"] = auc(model)
        row["no ratings"] = auc(model.fit(data.data))
        yield row | ({"ratings": auc(model, data.ratings)} if data is clothing else {})


def impact(encoder, n_runs=50):
    """Resample reviews of clothes, and let complaints on three themes cost stars."""
    texts = np.array(fetch_clothing_reviews().data, dtype=object)
    model = ThemeModel(unit="passage", encoder=encoder).fit(texts)
    passages = label_passages(model, texts).query("tone < -0.25 and theme >= 0")
    complains = pd.crosstab(passages["document"], passages["theme"]) > 0
    complains = complains.reindex(range(len(texts)), fill_value=False)
    stars = fetch_clothing_reviews().ratings
    tested = topic_impact(model, texts, stars).dropna().query("negative > 0").index
    rates = complains.mean().reindex(tested, fill_value=0)
    truth = pd.Series(0.0, tested)
    truth[rates.nlargest(3).index] = [-0.06, -0.12, -0.03]
    costs = (truth / rates).reindex(complains.columns).fillna(0)

    rng, results = np.random.default_rng(0), []
    for _ in range(n_runs):
        rows = rng.integers(len(texts), size=len(texts))
        ratings = 4.5 + complains.iloc[rows] @ costs + rng.normal(0, 0.5, len(rows))
        table = topic_impact(model, texts[rows], ratings.to_numpy())
        is_covered = truth.between(table["lower"][tested], table["upper"][tested])
        shuffled = topic_impact(model, texts, rng.permutation(stars))
        results.append(
            {
                "order found": table.index[:3].equals(truth.nsmallest(3).index),
                "covered, planted": is_covered[truth < 0].mean(),
                "covered, others": is_covered[truth == 0].mean(),
                "any finding, shuffled": (shuffled["q_value"] < 0.05).any(),
            }
        )
    yield (100 * pd.DataFrame(results).mean()).to_dict()


def cost(encoder):
    """Time a fit with known features, beside a fit of its passages as whole texts."""
    known, encoder = {}, encoder.fit([""])

    def look_up(texts):
        if new := [text for text in texts if text not in known]:
            known.update(zip(new, encoder.transform(new)))
        return np.array([known[text] for text in texts])

    def seconds(unit, texts):
        model = ThemeModel(unit=unit, encoder=FunctionTransformer(look_up))
        return timed(lambda: model.fit(texts), repeats=3)

    texts = fetch_clothing_reviews().data
    joined = [" ".join(texts[i::5]) for i in range(5)]
    for name, X in (
        ("a quarter", texts[::4]),
        ("all", texts),
        ("all, as 5 texts", joined),
    ):
        ours, model = seconds("passage", X)
        rows = label_passages(model, X)["text"]
        whole = seconds("text", rows)[0]
        yield {
            "reviews": name,
            "passages": len(rows),
            "s": ours,
            "whole texts, s": whole,
        }


def main():
    parts = {part.__name__: part for part in (themes, peers, tone, impact, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    add_memory_option(parser)
    options = parser.parse_args()
    for name in options.parts:
        print_table(name, list(parts[name](PretrainedEncoder(memory=options.memory))))


if __name__ == "__main__":
    main()
