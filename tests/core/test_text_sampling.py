from collections import Counter
from itertools import chain, count, islice

import numpy as np
import pytest
from scipy.stats import kstest

from sktextsem._core.sampling import ReservoirSample, bottom_k_sample


@pytest.mark.parametrize("n_texts", [0, 1, 399, 400, 401, 800, 50_000])
def test_a_reservoir_sample_passes_every_text_on_and_keeps_excerpts(n_texts):
    texts = [f"{i} and more" for i in range(n_texts)]
    sample = ReservoirSample(400, lambda text: text.split()[0])
    assert list(sample.read(texts)) == texts
    assert len(set(sample.texts)) == len(sample.texts) == min(n_texts, 400)
    assert set(sample.texts) <= set(map(str, range(n_texts)))


@pytest.mark.parametrize("n_texts", [3_000, 10_000, 200_000])
def test_a_reservoir_sample_is_uniform(n_texts):
    sample = ReservoirSample(2_000, str)
    list(sample.read(map(str, range(n_texts))))
    assert kstest(np.array(sample.texts, int) / n_texts, "uniform").pvalue > 0.01


def test_a_reservoir_sample_does_not_read_ahead():
    numbers = count()
    texts = ReservoirSample(5, str).read(map(str, numbers))
    assert len(list(islice(texts, 1_000))) == next(numbers) == 1_000


def test_a_bottom_k_sample_is_uniform_over_distinct_texts_and_can_be_merged():
    texts = [str(i) for i in range(20)]
    draws = [bottom_k_sample(texts + ["0"] * 20, 3, seed) for seed in range(1000)]
    counts = Counter(text for draw in draws for text in draw)
    assert 110 < min(counts[text] for text in texts) <= max(counts.values()) < 190
    parts = [bottom_k_sample(part, 3, 0) for part in (texts[:9], texts[9:])]
    assert bottom_k_sample(chain(*parts), 3, 0) == draws[0]
