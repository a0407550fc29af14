"""How well are languages detected, and what does the choice of encoder gain?

By default this measures detection and non-answers, which needs no encoder. `--themes`
fits ThemeModel to SIB-200 with the English and the multilingual model.
"""

import argparse
import time
import warnings
from functools import cache
from unittest import mock

import numpy as np
import py3langid
from _corpora import add_memory_option
from _measure import print_table
from sklearn.metrics import adjusted_mutual_info_score

from sktextsem import PretrainedEncoder, ThemeModel, WordCounter, datasets
from sktextsem.encoders import choose_encoder
from sktextsem.encoders._base import MULTILINGUAL_MODEL
from sktextsem.encoders._model_files import DEFAULT_MODEL
from sktextsem.text import _languages, detect_languages, find_non_answers

MODELS = {"English": DEFAULT_MODEL, "multilingual": MULTILINGUAL_MODEL}
N_SENTENCES = 701
# Each constant, with the value that turns it off.
ABLATIONS = {"_MARGIN": 0, "_MIN_EVIDENCE": 1e-9}


@cache
def short_english_corpora():
    semeval = map(datasets.fetch_semeval, ["restaurants", "laptops"])
    reviews = datasets.fetch_clothing_reviews()
    return {
        "SemEval": [text for part in semeval for text in part.sentences["text"]],
        "clothing titles": reviews.metadata["title"].dropna().tolist(),
        "Banking77": datasets.fetch_banking77().data,
        "tweets": datasets.fetch_tweets().data,
        "Stack Overflow": datasets.fetch_stackoverflow().data,
    }


def short_foreign_corpora():
    """Take four words of each sentence of SIB-200, or eight Chinese characters."""
    corpora = {"chinese": [text[:8] for text in datasets.fetch_sib200("chinese").data]}
    for name in "german", "spanish", "turkish", "arabic":
        texts = datasets.fetch_sib200(name).data
        corpora[name] = [" ".join(text.split()[-4:]) for text in texts]
    return corpora


def vote(texts):
    """The plain baseline: list each language that a tenth of the texts are given."""
    codes = [py3langid.classify(text)[0] for text in texts]
    found = {code for code in codes if codes.count(code) >= len(codes) / 10}
    return [_languages._NAMES[code] for code in found]


def detection():
    groups = {
        "English": [("english", texts) for texts in short_english_corpora().values()],
        "other": list(short_foreign_corpora().items()),
    }

    def measure(name, detect):
        row, rng = {"share exactly right": name}, np.random.default_rng(0)
        for group, corpora in groups.items():
            for size, n_draws in (3, 100), (20, 20), (300, 2):
                row[f"{group}, {size}"] = np.mean(
                    [
                        detect([texts[i] for i in rng.choice(len(texts), size)])
                        == [language]
                        for language, texts in corpora
                        for _ in range(n_draws)
                    ]
                )
        return row

    rows = [measure("detect_languages", detect_languages), measure("vote", vote)]
    for constant, value in ABLATIONS.items():
        with mock.patch.object(_languages, constant, value):
            rows.append(measure(f"without {constant}", detect_languages))
    print_table("Detection, by the number of texts", rows)


def non_answers():
    rows = []
    for name, texts in short_english_corpora().items():
        short = [text for text in texts if len(text.split()) <= 5]
        lost = np.array(short)[find_non_answers(short)].tolist()
        rows.append({"corpus": name, "texts": len(short), "taken": lost})
    print_table("Real texts of up to five words, taken for non-answers", rows)


def speed():
    messages = datasets.fetch_banking77().data
    million = [f"{messages[i % len(messages)]} {i}" for i in range(1_000_000)]
    WordCounter(stop_words=None).fit(messages)  # load the kernels
    calls = {
        "loading py3langid": lambda: detect_languages(messages[:1]),
        "detect_languages, 300 texts": lambda: detect_languages(messages[:300]),
        "detect_languages, a million": lambda: detect_languages(million),
        "find_non_answers, a million": lambda: find_non_answers(million),
        "WordCounter, 1,000 texts": lambda: WordCounter().fit(messages[:1000]),
    }
    rows = []
    for name, call in calls.items():
        start = time.process_time()
        call()
        rows.append({"call": name, "CPU seconds": time.process_time() - start})
    print_table("Speed", rows)


def themes(memory):
    corpus = datasets.fetch_sib200()

    def measure(name, draws):
        """Score each model on draws, which give the language of each sentence."""
        row = {"corpus": name}
        for label, model in MODELS.items():
            scores = []
            for languages in draws:
                rows = N_SENTENCES * languages + np.arange(N_SENTENCES)
                texts = [corpus.data[row] for row in rows]
                encoder = PretrainedEncoder(model, memory=memory)
                fitted = ThemeModel(encoder=encoder, random_state=0).fit(texts)
                parents = fitted.themes_["parent"].reindex(
                    fitted.labels_, fill_value=-1
                )
                scores.append(
                    [
                        100 * adjusted_mutual_info_score(truth, parents)
                        for truth in (corpus.target[rows], languages)
                    ]
                )
            row[f"{label}: subject"], row[f"{label}: language"] = np.mean(scores, 0)
        return row | {
            "multilingual chosen": choose_encoder(None, texts) != DEFAULT_MODEL
        }

    rng, rows = np.random.default_rng(0), []
    for draw in range(5):
        rows.append(measure(f"mixed, draw {draw}", [rng.integers(6, size=N_SENTENCES)]))
    for i, name in enumerate(corpus.languages[::N_SENTENCES]):
        rows.append(measure(name, [np.full(N_SENTENCES, i)]))
    for share in 0.05, 0.1, 0.2:  # of German, Spanish and Turkish in turn
        draws = [
            i * (rng.permutation(N_SENTENCES) < share * N_SENTENCES) for i in (1, 2, 3)
        ]
        rows.append(measure(f"English, {share:.0%} foreign", draws))
    print_table("AMI of ThemeModel's parents on SIB-200", rows)


def english_cost(memory):
    texts, classes = datasets.fetch_banking77("test", return_X_y=True)
    rows = []
    for label, model in MODELS.items():
        encoder = PretrainedEncoder(model, memory=memory)
        labels = ThemeModel(encoder=encoder, random_state=0).fit(texts).labels_
        score = 100 * adjusted_mutual_info_score(classes, labels)
        rows.append({"model": label, "AMI": score})
    print_table("ThemeModel's themes on Banking77's test part", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--themes", action="store_true")
    add_memory_option(parser)
    arguments = parser.parse_args()
    if arguments.themes:
        warnings.simplefilter("ignore")  # the English model warns of other languages
        themes(arguments.memory)
        english_cost(arguments.memory)
    else:
        speed()
        detection()
        non_answers()
