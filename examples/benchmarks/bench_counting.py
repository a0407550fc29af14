"""WordCounter beside CountVectorizer, and its phrases beside gensim's.

The Russian and Chinese corpora are DBpedia's abstracts in disguise: each Latin letter
becomes a Cyrillic one, and each word becomes two Han characters, with no spaces. They
keep the frequencies of real text, and need no download.
"""

import argparse
import re
import string
import time
import timeit
import zlib
from functools import partial

import numpy as np
import pandas as pd
from _measure import in_new_process, peak_megabytes, print_table
from sklearn.feature_extraction.text import CountVectorizer

from sktextsem import WordCounter
from sktextsem.datasets import (
    fetch_banking77,
    fetch_bbc,
    fetch_dbpedia,
    fetch_nips,
    fetch_stackoverflow,
)

CYRILLIC = "абцдефгхийклмнопщрстувшжыз"
WANTED = [
    "reinforcement learning",
    "monte carlo",
    "support vector machine",
    "state of the art",
    "paper propose",
]


def in_cyrillic(texts):
    table = str.maketrans(string.ascii_letters, CYRILLIC + CYRILLIC.upper())
    return [text.translate(table) for text in texts]


def in_han(texts):
    def characters(word):
        code = zlib.crc32(word[0].lower().encode())
        return chr(0x4E00 + code % 3000) + chr(0x4E00 + code // 3000 % 3000)

    table = str.maketrans({" ": "", ".": "。", ",": "，"})
    return [re.sub(r"\w+", characters, text).translate(table) for text in texts]


def median_seconds(functions, repeats, clock=time.process_time):
    """Return the median time of each function, with garbage collection on.

    The functions take turns, so that a change in the machine's speed affects them all.
    """
    timers = [timeit.Timer(function, "gc.enable()", clock) for function in functions]
    turns = [[timer.timeit(1) for timer in timers] for _ in range(repeats)]
    return np.median(turns, axis=0)


def compare(name, texts, ours, theirs, repeats):
    def with_vocabulary():
        return ours.fit_transform(texts), ours.vocabulary_

    n_terms = ours.fit_transform(texts).shape[1]  # this also compiles
    fits = [partial(counter.fit_transform, texts) for counter in (theirs, ours)]
    peer, seconds, with_dict = median_seconds([*fits, with_vocabulary], repeats)
    return {
        "text": name,
        "terms": n_terms,
        "CountVectorizer": peer,
        "WordCounter": seconds,
        "ratio": peer / seconds,
        "with vocabulary_": peer / with_dict,
    }


def counting(corpora, repeats):
    rows = []
    for name, texts in corpora.items():
        for terms, ngram_range in [("words", (1, 1)), ("pairs", (1, 2))]:
            settings = {"stop_words": "english", "ngram_range": ngram_range}
            both = WordCounter(**settings), CountVectorizer(**settings)
            rows.append(compare(f"{name}, {terms}", texts, *both, repeats))
    print_table("Processor seconds for fit_transform, on one thread", rows)


def other_scripts(texts, repeats):
    rows = []
    both = WordCounter(stop_words="russian"), CountVectorizer()
    rows.append(compare("Russian, words", in_cyrillic(texts), *both, repeats))
    pairs = CountVectorizer(analyzer="char", ngram_range=(2, 2))
    both = WordCounter(stop_words="chinese"), pairs
    rows.append(compare("Chinese, characters", in_han(texts), *both, repeats))
    print_table(f"The same for {len(texts):,} texts in other scripts", rows)


def threads(texts, repeats):
    fits = [partial(WordCounter(n_jobs=n).fit_transform, texts) for n in (1, 2)]
    one, two = median_seconds(fits, repeats, time.perf_counter)
    row = {"one thread": one, "two threads": two, "ratio": one / two}
    print_table(f"Seconds for {len(texts):,} texts", [row])


def added_peak(counter, texts):
    counter.fit_transform(texts[:100])
    before = peak_megabytes()
    counts = counter.fit_transform(text for _ in range(10) for text in texts)
    return {
        "counter": type(counter).__name__,
        "ngram_range": counter.ngram_range,
        "matrix MB": (counts.data.nbytes + counts.indices.nbytes) / 1e6,
        "added to the peak, MB": peak_megabytes() - before,
    }


def memory(texts):
    rows = [
        in_new_process(added_peak, kind(stop_words="english", ngram_range=sizes), texts)
        for sizes in [(1, 1), (1, 2)]
        for kind in (WordCounter, CountVectorizer)
    ]
    print_table(f"{10 * len(texts):,} texts from a generator", rows)


def gensim_phrases(texts):
    """Cut, learn twice, apply and count, which is the work that ours does."""
    from gensim.corpora import Dictionary
    from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases
    from gensim.utils import simple_preprocess

    words = [simple_preprocess(text) for text in texts]
    for _ in range(2):
        model = Phrases(words, connector_words=ENGLISH_CONNECTOR_WORDS, delimiter=" ")
        words = list(model.freeze()[words])
    dictionary = Dictionary()
    for document in words:
        dictionary.doc2bow(document, allow_update=True)
    found = {dictionary[i]: n for i, n in dictionary.cfs.items() if n >= 5}
    return {term: n for term, n in found.items() if " " in term}


def our_phrases(texts):
    counter = WordCounter(phrases=True, min_count=5)
    totals = np.asarray(counter.fit_transform(texts).sum(axis=0)).ravel()
    return {phrase: totals[counter.vocabulary_[phrase]] for phrase in counter.phrases_}


def phrases(texts, repeats):
    import gensim  # noqa: F401  (so that importing it is not timed)

    stop_words = WordCounter().get_stop_words()
    rows, lists = [], []
    methods = our_phrases, gensim_phrases
    times = median_seconds([partial(find, texts) for find in methods], repeats)
    for find, seconds in zip(methods, times):
        found = find(texts)
        lists.append(sorted(found, key=found.get, reverse=True))
        edges = [{phrase.split()[0], phrase.split()[-1]} for phrase in found]
        rows.append(
            {
                "method": find.__name__,
                "seconds": seconds,
                "phrases": len(found),
                "stop word at an end": sum(bool(e & stop_words) for e in edges),
                **{phrase: found.get(phrase, 0) for phrase in WANTED},
            }
        )
    print_table("Phrases of the NIPS abstracts", rows)
    print("In both:", len(set(lists[0]) & set(lists[1])))
    for row, found in zip(rows, lists):
        print(f"Commonest of {row['method']}:", ", ".join(found[:12]), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=15)
    parser.add_argument("--texts", type=int, help="take only this many of each corpus")
    parser.add_argument("--memory", action="store_true", help="measure that instead")
    parser.add_argument("--threads", action="store_true", help="measure those instead")
    options = parser.parse_args()
    fetchers = {
        "BBC": fetch_bbc,
        "DBpedia": fetch_dbpedia,
        "Stack Overflow": fetch_stackoverflow,
        "Banking77": fetch_banking77,
        "NIPS": fetch_nips,
    }
    corpora = {name: fetch().data[: options.texts] for name, fetch in fetchers.items()}
    abstracts = corpora.pop("NIPS")
    if options.memory:
        memory(corpora["DBpedia"])
    elif options.threads:
        threads(10 * corpora["DBpedia"], options.repeats)
    else:
        corpora["Banking77 in a Series"] = pd.Series(corpora["Banking77"])
        counting(corpora, options.repeats)
        other_scripts(corpora["DBpedia"][::2], options.repeats)
        phrases(abstracts, options.repeats)
