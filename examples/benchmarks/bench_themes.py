"""An analyst's job, from 50,000 texts to a page, timed after encoding.

The texts are the five corpora of Guan et al., with blanks, repeats and long texts
added. Their features come from --memory, and reading them counts as part of the job.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from _measure import in_new_process, peak_megabytes, print_table, timed
from bench_clustering import CORPORA, add_memory_option

from sktextsem import DeepFeatureClusterer, PretrainedEncoder, TCREExplainer
from sktextsem.inspection import summarize
from sktextsem.plotting import DocumentMap


def make_tickets(n_texts):
    """Give this week's texts, and a thousand others for next week."""
    rng = np.random.default_rng(0)
    pool = sorted({text for fetch in CORPORA.values() for text in fetch().data})
    pool = [pool[i] for i in rng.permutation(len(pool))]
    next_week, pool = pool[:1000], pool[1000:]
    long = [" ".join(pool[start : start + 20]) for start in range(0, 200, 20)]
    texts = [*long, *["", "  "] * (n_texts // 100), *pool][:n_texts]
    texts += [pool[i] for i in rng.integers(len(pool), size=n_texts - len(texts))]
    return [texts[i] for i in rng.permutation(n_texts)], next_week


def encode(n_texts, memory):
    texts, next_week = make_tickets(n_texts)
    PretrainedEncoder(memory=memory).fit_transform(texts + next_week)


def job(n_texts, memory):
    texts, next_week = make_tickets(n_texts)
    clusterer = DeepFeatureClusterer("auto", encoder=PretrainedEncoder(memory=memory))
    themes = TCREExplainer(clusterer=clusterer, random_state=0)
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "themes.html"
        steps = {
            "fit": lambda: themes.fit(texts),
            "summarize": lambda: summarize(themes, texts),
            "DocumentMap": lambda: DocumentMap.from_estimator(themes, texts).save(page),
            "predict": lambda: themes.predict(next_week),
        }
        row = {f"{name} s": timed(step)[0] for name, step in steps.items()}
        row["all s"] = sum(row.values())
        row["page MB"] = page.stat().st_size / 1e6
    return {**row, "peak MB": peak_megabytes(), "themes": len(themes.classes_)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=50_000)
    add_memory_option(parser)
    options = parser.parse_args()
    in_new_process(encode, options.texts, options.memory)
    row = in_new_process(job, options.texts, options.memory)
    print_table(f"{options.texts:,} texts", [row])


if __name__ == "__main__":
    main()
