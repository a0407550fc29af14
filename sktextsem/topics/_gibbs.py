"""The loop of an LDA fit: sweeps, the trace, learning priors, averaging, saving."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from sktextsem._core.progress import progress
from sktextsem._core.random import random_bits
from sktextsem._core.threads import count_threads
from sktextsem._core.warnings import warn
from sktextsem.topics._chain import Chain
from sktextsem.topics._checkpoint import Checkpoint
from sktextsem.topics._priors import (
    Priors,
    WordPrior,
    assignment_log_likelihood,
    learn_document_prior,
    learn_word_prior,
    log_rising,
    tally,
)
from sktextsem.topics._sums import Sums

# The gain in log-likelihood per token, after burn-in, that is worth a warning.
_CLIMB = 0.05
# In a handful of tokens, this much comes and goes by chance.
_FEW_NATS = 10.0


class Plan(NamedTuple):
    """What a fit is to do."""

    n_sweeps: int
    burn_in: int
    learns_document_prior: bool
    learns_word_prior: bool

    @property
    def interval(self) -> int:
        """The sweeps from one traced state to the next."""
        return min(max(self.n_sweeps // 20, 1), 10)

    @property
    def learns_from(self) -> int:
        """The first sweep to learn from: a state that is still random misleads."""
        return min(self.n_sweeps // 5, 50)


@dataclass
class Run:
    """All that a fit has gathered, beside the chain's state.

    The sums are of counts, over the states traced after burn-in. `n_words` is the size
    of the whole vocabulary.
    """

    seed: int
    priors: Priors
    table: WordPrior | None
    n_words: int
    word_sums: Sums
    doc_sums: Sums
    sweep: int = 0
    n_summed: int = 0
    trace: list[list[float]] = field(default_factory=list)

    def export(self) -> Iterator[np.ndarray]:
        """Give everything as arrays, in the order that `restore` takes."""
        yield np.array([self.seed, self.sweep, self.n_summed], np.int64)
        yield from map(np.asarray, (*self.priors, self.trace))
        yield from self.word_sums.export()
        yield from self.doc_sums.export()

    def restore(self, arrays: Iterator[np.ndarray], file_format: int) -> None:
        """Return to an exported point."""
        self.seed, self.sweep, self.n_summed = next(arrays).tolist()
        document, word, mass = itertools.islice(arrays, 3)
        # In place of a 0 the first format has the table.
        self.priors = Priors(document, 0.0 if self.table else float(word), mass)
        self.trace = next(arrays).tolist()
        self.word_sums.restore(arrays, file_format)
        self.doc_sums.restore(arrays, file_format)


def sample(
    chain: Chain,
    run: Run,
    plan: Plan,
    checkpoint: Checkpoint | None,
    n_jobs: int | None,
    verbose: bool,
) -> None:
    """Take `run` to the last sweep."""
    if checkpoint and checkpoint.path.is_file():
        saved = checkpoint.read()
        run.restore(*saved)
        chain.restore(*saved)
    else:
        if checkpoint:
            checkpoint.check_writable()
        chain.start(run.priors, random_bits(run.seed, 0))
    key = random_bits(run.seed, 1)
    save_every = checkpoint.every if checkpoint else plan.n_sweeps

    with progress("Gibbs sampling", plan.n_sweeps, verbose, unit="sweep") as bar:
        bar.update(run.sweep)
        while run.sweep < plan.n_sweeps:
            stop = min(
                _next_multiple(run.sweep, plan.interval),
                _next_multiple(run.sweep, save_every),
                plan.n_sweeps,
            )
            chain.advance(
                range(run.sweep, stop), run.priors, key, count_threads(n_jobs)
            )
            bar.update(stop - run.sweep)
            run.sweep, is_last = stop, stop == plan.n_sweeps
            if is_last or stop % plan.interval == 0:
                _observe(chain, run, plan)
                bar.set_postfix(log_likelihood=f"{run.trace[-1][1]:.0f}", refresh=False)
            if checkpoint and (is_last or stop % save_every == 0):
                checkpoint.write(itertools.chain(run.export(), chain.export()))


def _next_multiple(sweep: int, step: int) -> int:
    return (sweep // step + 1) * step


def _observe(chain: Chain, run: Run, plan: Plan) -> None:
    """Learn the priors from the present state, trace it, and add it to the sums."""
    doc_prior, word_prior, mass = run.priors
    learns, is_summed = run.sweep >= plan.learns_from, run.sweep > plan.burn_in

    doc_cells = chain.tally_documents(run.doc_sums if is_summed else None)
    if learns and plan.learns_document_prior:
        doc_prior = learn_document_prior(doc_cells, chain.lengths, doc_prior)
    of_assignments = assignment_log_likelihood(doc_cells, chain.lengths, doc_prior)

    counts = chain.word_counts()
    totals = np.ones(counts.shape[0], np.int32) @ counts
    if run.table:
        of_words = run.table.log_rising(counts)
    else:
        word_cells = tally(counts, by_column=False)
        if learns and plan.learns_word_prior:
            word_prior = learn_word_prior(word_cells, totals, run.n_words, word_prior)
            mass = np.full(len(totals), run.n_words * word_prior)
        of_words = log_rising(word_cells.counts, word_prior, word_cells.times)
    of_words -= log_rising(totals, mass)

    run.priors = Priors(doc_prior, word_prior, mass)
    run.trace.append([run.sweep, of_assignments + of_words, of_words])
    if is_summed:
        run.word_sums.add(counts)
        run.n_summed += 1


def warn_if_climbing(run: Run, n_tokens: int) -> None:
    """Warn if the log-likelihood rose after burn-in, by more than its noise."""
    trace = np.array(run.trace)
    # With too few states after burn-in to judge by, those just before them serve.
    late = trace[-max(run.n_summed, 6) :, 1]
    if len(late) < 2:
        return
    third = max(len(late) // 3, 1)
    gain = late[-third:].mean() - late[:third].mean()
    if gain > max(3 * np.diff(late).std(), _CLIMB * n_tokens, _FEW_NATS):
        warn(
            "The log-likelihood was still climbing after burn-in, by "
            f"{gain / n_tokens:.2g} a token. Raise max_iter or burn_in; trace_ shows "
            "the climb.",
            ConvergenceWarning,
        )
