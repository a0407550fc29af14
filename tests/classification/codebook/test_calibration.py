"""The share of texts that a codebook lacks, estimated from simulated cosines."""

import numpy as np
import pytest

from sktextsem.classification._codebook._calibration import (
    Evidence,
    _estimate_uncovered_share,
)


def evidence(rng, mean_cosines):
    """Make texts whose cosines with the nearest code are about these."""
    n = len(mean_cosines)
    cosines = rng.normal(mean_cosines, 0.04)[:, None, None].repeat(4, axis=2)
    return Evidence(np.zeros((n, 1, 6)), cosines, np.zeros(n), np.zeros(n, int))


def estimate(coded, negatives, uncoded):
    rng = np.random.default_rng(0)
    groups = np.full(300, coded), np.full(300, negatives), np.resize(uncoded, 3000)
    return _estimate_uncovered_share(*(evidence(rng, g) for g in groups), np.ones(1))


def test_the_share_of_uncovered_texts_is_recovered():
    assert estimate(0.8, 0.6, [0.8, 0.8, 0.8, 0.6]) == pytest.approx(0.25, abs=0.04)


def test_coded_texts_that_lie_between_codes_give_no_estimate():
    """Suggested texts are almost as near to a second code, and nearer to each other."""
    assert estimate(0.8, 0.77, [0.78]) == 0
