"""DistilledEncoder against its teacher, MiniLM, in clustering quality and speed.

The student is fitted to a random half of each corpus and scored on the other half. It
needs the embed extra.
"""

import argparse
import time
from itertools import cycle, islice

import numpy as np
from _corpora import CORPORA, add_memory_option
from _measure import print_table, timed
from sklearn.cluster import KMeans
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import adjusted_mutual_info_score, normalized_mutual_info_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import normalize

from sktextsem import DistilledEncoder, PretrainedEncoder, ThemeModel


def fit_student(corpus, memory):
    """Fit a student to half of a corpus. Return it, and the other texts and classes."""
    texts, y = CORPORA[corpus](return_X_y=True)
    seen, unseen, _, y = train_test_split(texts, y, test_size=0.5, random_state=0)
    student = DistilledEncoder(PretrainedEncoder(memory=memory), random_state=0)
    return student.fit(seen), unseen, y


def kmeans_nmi(features, y, n_seeds):
    features, n_classes = normalize(features), len(set(y))
    runs = (KMeans(n_classes, n_init=1, random_state=seed) for seed in range(n_seeds))
    scores = [
        normalized_mutual_info_score(y, run.fit_predict(features)) for run in runs
    ]
    return 100 * np.mean(scores)


def theme_ami(encoder, texts, y):
    model = ThemeModel(
        len(set(y)), encoder=FrozenEstimator(encoder), allow_noise=False, random_state=0
    )
    return 100 * adjusted_mutual_info_score(y, model.fit_predict(texts))


def quality(corpus, options):
    student, texts, y = fit_student(corpus, options.memory)
    texts, y = texts[: options.unseen], y[: options.unseen]
    row = {
        "corpus": corpus,
        "sample": student.n_samples_,
        "fidelity": student.fidelity_,
    }
    for name, encoder in [("teacher", student.teacher_), ("student", student)]:
        row[f"{name} NMI"] = kmeans_nmi(encoder.transform(texts), y, options.seeds)
        if not options.no_themes:
            row[f"{name} AMI"] = theme_ami(encoder, texts, y)
    row["NMI kept"] = 100 * row["student NMI"] / row["teacher NMI"]
    return row


def speed(corpus, options):
    """Time both on the same texts, the teacher without its cache.

    Each call checks the language of a sample, which is most of the student's time on
    few texts. So the student is also timed on 50 times as many, with repeats.
    """
    student, unseen, _ = fit_student(corpus, options.memory)
    texts = unseen[: options.texts]
    many = list(islice(cycle(unseen), 50 * options.texts))
    for n_jobs in options.threads:
        teacher = PretrainedEncoder(n_jobs=n_jobs).fit(texts)
        student.set_params(n_jobs=n_jobs).transform(texts[:4])
        start = time.perf_counter()
        teacher.transform(texts)
        slow = time.perf_counter() - start
        fast, _ = timed(lambda: student.transform(texts), repeats=3)
        in_bulk, _ = timed(lambda: student.transform(many), repeats=3)
        yield {
            "corpus": corpus,
            "threads": n_jobs,
            "teacher texts/s": round(len(texts) / slow),
            "student texts/s": round(len(texts) / fast),
            "ratio": slow / fast,
            "in bulk, texts/s": round(len(many) / in_bulk),
            "ratio in bulk": 50 * slow / in_bulk,
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["quality", "speed"])
    parser.add_argument("--corpora", nargs="+", choices=CORPORA)
    parser.add_argument("--seeds", type=int, default=10, help="runs of k-means")
    parser.add_argument("--unseen", type=int, default=3000, help="the most to cluster")
    parser.add_argument("--no-themes", action="store_true", help="skip ThemeModel")
    parser.add_argument("--texts", type=int, default=1000, help="to time")
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    add_memory_option(parser)
    options = parser.parse_args()
    if options.only != "speed":
        rows = [quality(corpus, options) for corpus in options.corpora or CORPORA]
        print_table("Unseen texts", rows)
        print(f"Mean NMI kept: {np.mean([row['NMI kept'] for row in rows]):.1f}%")
    if options.only != "quality":
        corpora = options.corpora or ["banking77", "ag_news"]
        print_table("Speed", [row for name in corpora for row in speed(name, options)])


if __name__ == "__main__":
    main()
