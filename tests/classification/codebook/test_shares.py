"""The intervals of shares, by simulation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from scipy.stats import binomtest

from sktextsem.classification._codebook._shares import estimate_shares
from tests.classification.codebook.surveys import CODES, answers, coder, only

SHARES = np.array([0.01, 0.05, 0.2, 0.5, 0.9])


def simulate(separation, bias, n_coded, n_runs=400):
    """Return the coverage, and the mean width relative to that of the sample alone."""
    rng = np.random.default_rng(0)
    truth = rng.random((5000, len(SHARES))) < SHARES
    signal = rng.normal(separation * (truth - 0.5))
    probabilities = expit(logit(SHARES) + separation * signal + bias)
    found = [
        estimate_shares(probabilities, rows, truth[rows], 0.025)
        for rows in (rng.permutation(5000)[:n_coded] for _ in range(n_runs))
    ]
    _, lower, upper = np.swapaxes(found, 0, 1)
    shares = truth.mean(axis=0)
    plain = [
        binomtest(round(s * n_coded), n_coded).proportion_ci(method="wilson")
        for s in shares
    ]
    covered = (lower <= shares) & (shares <= upper)
    return covered.mean(axis=0), (upper - lower).mean(axis=0) / np.diff(plain)[:, 0]


@pytest.mark.parametrize("n_coded", [50, 300])
@pytest.mark.parametrize(
    ("separation", "bias"), [(0, 0), (1.5, 0), (3, 0), (3, 2), (5, -2)]
)
def test_intervals_cover_whatever_the_classifier(separation, bias, n_coded):
    coverage, widths = simulate(separation, bias, n_coded)
    assert coverage.mean() > 0.94
    assert (
        coverage.min() > 0.9
    )  # as for any interval of a count, it varies with the share
    assert widths[2:].max() < 1.1


def test_a_good_classifier_narrows_the_intervals():
    widths = simulate(3, 0, 300)[1]
    assert widths.max() < 1
    assert widths[2:].max() < 0.7


def test_with_every_text_coded_the_shares_are_exact_and_leave_out_blanks():
    texts, y = answers()
    texts, y = [*texts[10:], "", "N/A", None], [*y[10:], None, [], "lost card"]
    table = coder().fit(texts).estimate_shares(texts, y)
    assert table.index.tolist() == CODES
    assert_allclose(table, np.tile(np.c_[[1, 2, 2, 2]] / 7, 3))


def test_a_sample_corrects_a_classifier_that_is_wrong():
    """Here the people who code call every cold soup a late train."""
    texts, y = answers(size=100)
    y[y == "cold soup"] = "late train"
    sample = only(y, np.random.default_rng(0).permutation(400)[:120])
    for model in coder().fit(texts), coder().fit(texts, sample):
        table = model.estimate_shares(texts, sample, confidence=0.999)
        assert (table["lower"].round(6) <= [0.25, 0.25, 0.5, 0]).all()
        assert (table["upper"] >= [0.25, 0.25, 0.5, 0]).all()
        assert table["upper"]["cold soup"] < 0.15


def test_intervals_cover_when_the_model_was_fitted_on_the_sample():
    """A third of the codes are random, and a fit would memorise those."""
    (texts, y), rng = answers(size=100), np.random.default_rng(0)
    y[::3] = rng.choice(CODES[:2], len(y[::3]))
    truth, model, covered = (y[:, None] == CODES).mean(axis=0), coder(), []
    for _ in range(30):
        sample = only(y, rng.permutation(400)[:80])
        table = model.fit(texts, sample).estimate_shares(texts, sample)
        covered.append(table["lower"].le(truth) & table["upper"].ge(truth))
    assert np.mean(covered) > 0.9


def test_shares_need_a_sample():
    texts, _ = answers()
    with pytest.raises(ValueError, match="random sample"):
        coder().fit(texts).estimate_shares(texts, [None] * len(texts))
