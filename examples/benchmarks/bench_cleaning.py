"""TextCleaner beside no cleaning, and beside a rule that drops repeated lines.

    python examples/benchmarks/bench_cleaning.py wrapped exports clean speed

``wrapped`` puts two corpora in the held-out e-mails and forms of ``_wrappers.py``, and
scores the themes of what each method leaves. ``exports`` does the same with each
held-out product of ``_exports.py``. ``clean`` measures the harm to corpora that need no
cleaning. ``speed`` times `fit` and `transform` in processor time.
"""

import argparse
import random
import re
import time
from collections import Counter

import _exports
import numpy as np
from _corpora import CORPORA, add_memory_option
from _measure import print_table
from _wrappers import HELD_OUT, as_emails, as_forms, without_line_breaks
from scipy.stats import sem
from sklearn.metrics import adjusted_mutual_info_score

from sktextsem import PretrainedEncoder, TextCleaner, ThemeModel, datasets

REVIEWS = {
    "clothing": lambda: datasets.fetch_clothing_reviews().data,
    "restaurants": lambda: datasets.fetch_semeval("restaurants").data,
    "laptops": lambda: datasets.fetch_semeval("laptops").data,
}


def drop_repeated_lines(texts):
    """The baseline: strip tags, and drop the lines that five documents have."""

    def key(line):
        return re.sub(r"[\W\d_]+", "", line.lower())

    split = [re.sub(r"<[^<>]*>", "\n", text).splitlines() for text in texts]
    distinct = set(map(tuple, split))
    counts = Counter(k for lines in distinct for k in set(map(key, lines)))
    return [
        "\n".join(line for line in lines if counts[key(line)] < 5) or text
        for text, lines in zip(texts, split)
    ]


def clean(texts):
    return TextCleaner().fit_transform(texts).tolist()


def sample(texts, y, size, seed=0):
    rows = sorted(random.Random(seed).sample(range(len(texts)), size))
    return [texts[row] for row in rows], np.asarray(y)[rows]


def count_words(texts):
    return Counter((i, w) for i, t in enumerate(texts) for w in re.findall(r"\w+", t))


def percent_lost(originals, cleaned):
    before = count_words(originals)
    return 100 * (before - count_words(cleaned)).total() / before.total()


def percent_left(originals, wrapped, cleaned):
    own = count_words(originals)
    left, added = count_words(cleaned) - own, count_words(wrapped) - own
    return 100 * left.total() / added.total()


def score_samples(texts, y, options):
    """Return the AMI of the themes with the classes, on several samples of the texts.

    A fit of this size has no randomness, so the samples are what shows the noise.
    """
    model = ThemeModel(encoder=PretrainedEncoder(memory=options.memory), cleaner=None)
    size = min(int(0.9 * len(texts)), 4000)
    samples = (sample(texts, y, size, seed) for seed in range(options.samples))
    return 100 * np.array(
        [adjusted_mutual_info_score(y, model.fit(X).labels_) for X, y in samples]
    )


def score(texts, y, options):
    return score_samples(texts, y, options).mean()


def measure_wrapped(options):
    corpora = {
        "banking77": datasets.fetch_banking77("test", return_X_y=True),
        "stackoverflow": sample(*datasets.fetch_stackoverflow(return_X_y=True), 2000),
    }
    for name, (texts, y) in corpora.items():
        mails, forms = as_emails(texts, HELD_OUT), as_forms(texts, HELD_OUT)
        exports = {
            "e-mails": mails,
            "e-mails, no line breaks": without_line_breaks(mails),
            "forms": forms,
            "forms, no line breaks": without_line_breaks(forms),
        }
        rows = []
        for kind, wrapped in exports.items():
            ours = clean(wrapped)
            rows.append(
                {
                    "export": kind,
                    "no cleaning": score(wrapped, y, options),
                    "line rule": score(drop_repeated_lines(wrapped), y, options),
                    "TextCleaner": score(ours, y, options),
                    "% lost": percent_lost(texts, ours),
                    "% left": percent_left(texts, wrapped, ours),
                }
            )
        print_table(f"{name}: AMI, {score(texts, y, options):.1f} when clean", rows)


def measure_exports(options):
    texts, y = sample(*datasets.fetch_banking77("test", return_X_y=True), 1200)
    rows = []
    for export in _exports.HELD_OUT:
        rng = random.Random(0)
        wrapped = [export(text, rng) for text in texts]
        row = {
            "export": export.__name__,
            "line rule": score(drop_repeated_lines(wrapped), y, options),
        }
        for name, layout in [("", list), (", no breaks", without_line_breaks)]:
            ours = clean(layout(wrapped))
            row[f"TextCleaner{name}"] = score(ours, y, options)
            row[f"% lost{name}"] = percent_lost(texts, ours)
            row[f"% left{name}"] = percent_left(texts, wrapped, ours)
        rows.append(row)
    print_table(f"banking77: AMI, {score(texts, y, options):.1f} when clean", rows)


def measure_clean(options):
    rows = []
    for name, load in (CORPORA | REVIEWS).items():
        texts, y = (load(), None) if name in REVIEWS else load(return_X_y=True)
        ours = clean(texts)
        row = {
            "corpus": name,
            "% lost, line rule": percent_lost(texts, drop_repeated_lines(texts)),
            "% lost": percent_lost(texts, ours),
        }
        if y is not None and ours != list(texts):
            before, after = (score_samples(X, y, options) for X in (texts, ours))
            row["AMI"], row["change"] = before.mean(), (after - before).mean()
            row["standard error"] = sem(after - before)
        rows.append(row)
    print_table("Corpora that need no cleaning", rows)


def measure_speed(options):
    messages, articles = datasets.fetch_banking77().data, datasets.fetch_bbc().data
    million = [f"{messages[i % len(messages)]} {i}" for i in range(1_000_000)]
    mails = as_emails(million[:100_000], HELD_OUT)
    corpora = {
        "13,083 short messages": messages,
        "a million short messages": million,
        "2,225 articles": articles,
        "one text of 10 MB": [" ".join(articles * 2)],
        "e-mails, plain": [mail for mail in mails if not mail.startswith("<")],
        "e-mails, HTML": [mail for mail in mails if mail.startswith("<")],
        "1 MB of nested tags": ["<div>" * 200_000 + "</div> text"],
        "1 MB of unclosed tags": ["<br>" + '<a b="' * 166_000],
        "1 MB of brackets and stars": ["![*a" * 250_000],
    }
    clean(mails[:1000])  # compiles
    rows = []
    for name, texts in corpora.items():
        megabytes = sum(len(text.encode()) for text in texts) / 1e6
        start = time.process_time()
        cleaner = TextCleaner().fit(texts)
        middle = time.process_time()
        cleaner.transform(texts)
        end = time.process_time()
        rows.append(
            {
                "text": name,
                "MB": megabytes,
                "fit": megabytes / (middle - start),
                "transform": megabytes / (end - middle),
                "seconds": end - start,
            }
        )
    print_table("Megabytes a second", rows)


PARTS = {
    "wrapped": measure_wrapped,
    "exports": measure_exports,
    "clean": measure_clean,
    "speed": measure_speed,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--samples", type=int, default=3)
    add_memory_option(parser)
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments)
