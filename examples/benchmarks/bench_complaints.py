"""Does ThemeModel leave complaints without a theme more often than praise?

It fits SemEval's sentences of one polarity, all of them and random samples.
"""

import argparse

import pandas as pd
from _corpora import add_memory_option
from _measure import print_table

from sktextsem import PretrainedEncoder, ThemeModel
from sktextsem.datasets import fetch_semeval


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_memory_option(parser)
    model = ThemeModel(encoder=PretrainedEncoder(memory=parser.parse_args().memory))
    rows = []
    for domain in "restaurants", "laptops":
        data = fetch_semeval(domain)
        polarities = data.opinions.groupby("sentence")["polarity"]
        tone = polarities.first()[polarities.nunique() == 1]
        tone = tone[tone != "neutral"]
        for size, n_samples in (300, 3), (700, 2), (len(tone), 1):
            samples = [tone.sample(size, random_state=i) for i in range(n_samples)]
            labels = [
                model.fit_predict(data.sentences["text"][s.index]) for s in samples
            ]
            is_lost = pd.concat(map(pd.Series, labels)) < 0
            lost = 100 * is_lost.groupby(pd.concat(samples).to_numpy()).mean()
            rows.append({"domain": domain, "sentences": size, **lost})
    print_table("Sentences with -1, %", rows)


if __name__ == "__main__":
    main()
