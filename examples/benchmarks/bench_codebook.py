"""CodebookClassifier beside the nearest name and logistic regression.

    python examples/benchmarks/bench_codebook.py names uneven curve loop several none

``names`` and ``uneven`` use no coded text. ``curve`` codes random texts, and ``loop``
those that `suggest` picks. ``several`` scores reviews with several codes, and ``none``
leaves classes out of the codebook. ``shares`` simulates `estimate_shares`, ``refit``
times the loop, and ``setfit`` needs the package of that name.

"none of these" counts as a wrong answer wherever a text's class is in the codebook.
"""

import argparse
import re
import time
from functools import cache, partial

import numpy as np
import pandas as pd
from _corpora import add_memory_option
from _measure import print_table
from bench_passages import DOMAINS, load_categories
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import normalize

from sktextsem import CodebookClassifier, PretrainedEncoder, ThemeModel, datasets

NONE = "none of these"
MAX_TEXTS = 4_000
# The defaults were chosen with the first five in view, and not with the others.
CORPORA = {
    "banking77": partial(datasets.fetch_banking77, "test"),
    "ag_news": datasets.fetch_ag_news,
    "stackoverflow": datasets.fetch_stackoverflow,
    "dbpedia": datasets.fetch_dbpedia,
    "r5": partial(datasets.fetch_reuters, n_classes=5),
    "yahoo": datasets.fetch_yahoo_answers,
    "sib200": partial(datasets.fetch_sib200, "english"),
    "docstrings": datasets.load_docstrings,
}


@cache
def load(corpus):
    """Return a shuffled sample of texts, their codes, and the codebook."""
    data = CORPORA[corpus]() if corpus in CORPORA else datasets.fetch_banking77(corpus)
    limit = MAX_TEXTS if corpus in CORPORA else None
    rows = np.random.default_rng(0).permutation(len(data.data))[:limit]
    codes = np.array(data.target_names, dtype=object)
    return (
        np.array(data.data, dtype=object)[rows],
        codes[data.target[rows]],
        list(codes),
    )


def embed(encoder, texts):
    return normalize(encoder.fit_transform(list(texts)))


def nearest_name(encoder, texts, codes):
    words = [re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", code) for code in codes]
    return np.array(codes)[(embed(encoder, texts) @ embed(encoder, words).T).argmax(1)]


def best_logistic_regression(features, y, train, test):
    """Return the accuracy with the best of three penalties on the test texts."""
    models = (LogisticRegression(C=C, max_iter=500) for C in (10, 100, 1000))
    return max(
        100 * m.fit(features[train], y[train]).score(features[test], y[test])
        for m in models
    )


def only(y, rows):
    """Return a column in which only some rows have been read."""
    column = np.full(len(y), None)
    column[rows] = y[rows]
    return column


def accuracy(predicted, y):
    return 100 * np.mean(predicted == y)


def calibration_error(probabilities, truth):
    """Return the mean gap between probability and frequency, in cells above 0.05."""
    cells = pd.DataFrame({"p": probabilities.ravel(), "true": truth.ravel()})
    bins = cells[cells["p"] > 0.05].groupby(lambda i: int(cells["p"][i] * 9.999))
    gaps = (bins["p"].mean() - bins["true"].mean()).abs()
    return 100 * np.average(gaps, weights=bins.size())


def names(encoder, options):
    for corpus in options.corpora:
        texts, y, codes = load(corpus)
        coder = CodebookClassifier(codes, encoder=encoder).fit(texts)
        predicted = coder.predict(texts)
        yield {
            "corpus": corpus,
            "nearest name": accuracy(nearest_name(encoder, texts, codes), y),
            "ours": accuracy(predicted, y),
            "% none": accuracy(predicted, NONE),
            "allow_none=False": accuracy(
                coder.set_params(allow_none=False).predict(texts), y
            ),
        }


def uneven(encoder, options):
    """Give one class 70% of the texts, or keep only half of the classes."""
    for corpus in options.corpora:
        texts, y, codes = load("train" if corpus == "banking77" else corpus)
        nearest, rng = nearest_name(encoder, texts, codes), np.random.default_rng(0)
        subsets = {"70%": [], "absent": []}
        for code in rng.permutation(codes)[:10]:
            own = np.flatnonzero(y == code)[:700]
            subsets["70%"].append(
                np.r_[own, np.flatnonzero(y != code)[: len(own) * 3 // 7]]
            )
        for _ in range(3):
            kept = rng.permutation(codes)[: len(codes) // 2]
            subsets["absent"].append(np.flatnonzero(np.isin(y, kept))[:1500])
        for kind, draws in subsets.items():
            coder = CodebookClassifier(codes, encoder=encoder)
            before = np.array([accuracy(nearest[rows], y[rows]) for rows in draws])
            ours = [
                accuracy(coder.fit(texts[r]).predict(texts[r]), y[r]) for r in draws
            ]
            gains = ours - before
            yield {
                "corpus": corpus,
                "subset": kind,
                "nearest name": before.mean(),
                "ours": np.mean(ours),
                "behind": f"{np.sum(gains < 0)} of {len(gains)}",
                "lowest gain": gains.min(),
            }


def curve(encoder, options):
    """Code random texts, and score the rest. Banking77 also gets its training part."""
    for corpus in options.corpora:
        texts, y, codes = load(corpus)
        coder, features = (
            CodebookClassifier(codes, encoder=encoder),
            embed(encoder, texts),
        )
        for n in [n for n in (20, 100, 400, 1600) if n < 0.6 * len(y)]:
            runs = []
            for seed in range(options.seeds):
                train, test = np.split(
                    np.random.default_rng(seed).permutation(len(y)), [n]
                )
                runs.append(compare(coder, features, texts, y, train, test, options))
            yield {"corpus": corpus, "coded": n, **pd.DataFrame(runs).mean()}
    if "banking77" in options.corpora:
        texts, y = (np.r_[load("train")[i], load("banking77")[i]] for i in (0, 1))
        coder = CodebookClassifier(load("train")[2], encoder=encoder)
        train, test = np.split(np.arange(len(y)), [len(load("train")[0])])
        row = compare(coder, embed(encoder, texts), texts, y, train, test, options)
        yield {"corpus": "banking77", "coded": len(train), **row}


def compare(coder, features, texts, y, train, test, options):
    coder.fit(texts, only(y, train))
    row = {
        "logistic regression": best_logistic_regression(features, y, train, test),
        "ours": accuracy(coder.predict(texts[test]), y[test]),
        "calibration error": calibration_error(
            coder.predict_proba(texts[test]), y[test, None] == coder.classes_
        ),
    }
    if options.from_labels:
        model = ThemeModel.from_labels(texts[train], y[train], encoder=coder.encoder)
        predicted = model.themes_["name"].reindex(model.predict(texts[test]))
        row["from_labels"] = accuracy(predicted.to_numpy(), y[test])
    return row


def loop(encoder, options):
    """Code four rounds of 100 texts, and score the rest."""
    for corpus in options.corpora:
        texts, y, codes = load(corpus)
        coder, read = CodebookClassifier(codes, encoder=encoder).fit(texts), []
        row = {"corpus": corpus}
        for _ in range(4):
            read += coder.suggest(texts, 100).tolist()
            rest = np.setdiff1d(np.arange(len(y)), read)
            coder.fit(texts, only(y, read))
            row[f"after {len(read)}"] = accuracy(coder.predict(texts[rest]), y[rest])
        for n in 100, 400:
            coder.fit(texts, only(y, np.arange(n)))
            row[f"{n} at random"] = accuracy(coder.predict(texts[n:]), y[n:])
        yield row


def several(encoder, options):
    """Score micro and macro F1 on the reviews that are not among the 150 coded ones."""
    for domain in DOMAINS:
        data, gold = load_categories(domain)
        counts = data.opinions.groupby("category")["document"].nunique()
        codes, texts = (
            counts.index[counts >= 15].to_numpy(object),
            np.array(data.data, object),
        )
        y = np.array([list(codes[row]) for row in gold], dtype=object)
        coder, features = (
            CodebookClassifier(codes, encoder=encoder),
            embed(encoder, texts),
        )
        runs = []
        for seed in range(options.seeds):
            train, test = np.split(
                np.random.default_rng(seed).permutation(len(y)), [150]
            )
            found = {"ours, names alone": coder.fit(texts).transform(texts[test])}
            found["ours"] = coder.fit(texts, only(y, train)).transform(texts[test])
            for C, weights in (100, None), (1, "balanced"), (10, "balanced"):
                model = OneVsRestClassifier(
                    LogisticRegression(C=C, class_weight=weights)
                )
                model.fit(features[train], gold[train])
                found[f"one-vs-rest, C={C}, {weights}"] = model.predict(features[test])
            for method, predicted in found.items():
                scores = {
                    a: 100 * f1_score(gold[test], predicted, average=a)
                    for a in ("micro", "macro")
                }
                runs.append({"method": method, **scores})
            error = calibration_error(coder.predict_proba(texts[test]), gold[test])
            runs.append({"method": "ours", "calibration error": error})
        for method, row in pd.DataFrame(runs).groupby("method").mean().iterrows():
            yield {"domain": domain, "method": method, **row}


def none(encoder, options):
    """Leave a fifth of the classes out, and count the texts that get no code."""
    for corpus in options.corpora:
        texts, classes, codes = load(corpus)
        coder, runs = CodebookClassifier(codes, encoder=encoder), []
        for seed in range(options.seeds):
            kept = np.random.default_rng(seed).permutation(codes)[
                round(len(codes) / 5) :
            ]
            y = np.where(np.isin(classes, kept), classes, NONE)
            coder.set_params(codes=sorted(kept))
            for coded, rows in {
                "nothing": np.arange(0),
                "100": np.arange(100),
                "400": np.arange(400),
                "400, skipping those without a code": np.flatnonzero(y != NONE)[:400],
            }.items():
                is_none = coder.fit(texts, only(y, rows)).predict(texts) == NONE
                is_rest = ~np.isin(np.arange(len(y)), rows)
                runs.append(
                    {
                        "coded": coded,
                        "% of left out": 100 * is_none[is_rest & (y == NONE)].mean(),
                        "% of others": 100 * is_none[is_rest & (y != NONE)].mean(),
                    }
                )
        for coded, row in (
            pd.DataFrame(runs).groupby("coded", sort=False).mean().iterrows()
        ):
            yield {"corpus": corpus, "coded": coded, **row}


def shares(encoder, options):
    """Fit on 300 random texts, estimate from the same, and compare with the truth."""
    for corpus in options.corpora:
        texts, y, codes = load(corpus)
        coder, rng = (
            CodebookClassifier(codes, encoder=encoder),
            np.random.default_rng(0),
        )
        truth, runs = (y[:, None] == codes).mean(axis=0), []
        correction = np.sqrt(1 - 300 / len(y))  # for sampling without replacement
        for _ in range(10 * options.seeds):
            column = only(y, rng.permutation(len(y))[:300])
            table = coder.fit(texts, column).estimate_shares(texts, column)
            counts = (column[:, None] == codes).sum(axis=0)
            plain = [binomtest(k, 300).proportion_ci(method="wilson") for k in counts]
            runs.append(
                {
                    "% covered": 100
                    * np.mean(table["lower"].le(truth) & table["upper"].ge(truth)),
                    "width": 100 * (table["upper"] - table["lower"]).mean(),
                    "width, sample alone": 100 * correction * np.diff(plain).mean(),
                    "error": 100 * (table["share"] - truth).abs().mean(),
                    "error, sample alone": 100 * np.abs(counts / 300 - truth).mean(),
                    "error, counting predictions": 100
                    * np.abs(coder.transform(texts).mean(axis=0) - truth).mean(),
                }
            )
        yield {"corpus": corpus, **pd.DataFrame(runs).mean()}


def refit(encoder, options):
    """Time the loop on 10,000 texts and 100 codes, in seconds of processor time."""
    texts, y, codes = load("train")
    texts, y = texts[:10_000], y[:10_000]
    codes = [*codes, *load("stackoverflow")[2], *load("ag_news")[2]][:100]
    coder = CodebookClassifier(codes, encoder=encoder).fit(texts)
    for n in 100, 400, 1000, 2000, 5000:
        start = time.process_time()
        coder.fit(texts, only(y, np.arange(n)))
        middle = time.process_time()
        coder.suggest(texts, 100)
        yield {
            "coded": n,
            "fit": middle - start,
            "suggest": time.process_time() - middle,
        }


def setfit(encoder, options):
    """Fine-tune the same encoder on Banking77, with SetFit's recipe."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    texts, y, codes = load("banking77")
    coder = CodebookClassifier(codes, encoder=encoder)
    for n in 100, 400:
        start = time.process_time()
        # With its default C of 1, the head underfits 77 classes.
        name, head = "sentence-transformers/all-MiniLM-L6-v2", {"C": 100}
        model = SetFitModel.from_pretrained(name, head_params=head)
        data = Dataset.from_dict(
            {"text": list(texts[:n]), "label": [codes.index(c) for c in y[:n]]}
        )
        arguments = TrainingArguments(
            num_iterations=5, save_strategy="no", report_to="none"
        )
        Trainer(model=model, args=arguments, train_dataset=data).train()
        seconds = time.process_time() - start
        predicted = np.array(codes)[model.predict(list(texts[n:]), as_numpy=True)]
        ours = coder.fit(texts, only(y, np.arange(n))).predict(texts[n:])
        yield {
            "coded": n,
            "SetFit": accuracy(predicted, y[n:]),
            "its seconds": seconds,
            "ours": accuracy(ours, y[n:]),
        }


PARTS = [names, uneven, curve, loop, several, none, shares, refit, setfit]

if __name__ == "__main__":
    parts = {part.__name__: part for part in PARTS}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=list(CORPORA))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--from-labels", action="store_true", help="add it to curve")
    add_memory_option(parser)
    arguments = parser.parse_args()
    pretrained = PretrainedEncoder(memory=arguments.memory)
    for name in arguments.parts:
        print_table(name, list(parts[name](pretrained, arguments)))
