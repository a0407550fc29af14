"""The loop of an LDA fit: sweep, learn the priors, trace, average and checkpoint."""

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
from sktextsem.topics._estimates import CountSums
from sktextsem.topics._priors import (
    Priors,
    PriorTable,
    assignment_log_likelihood,
    count_histogram,
    learn_document_prior,
    learn_word_prior,
    log_rising,
)

# A rise in log-likelihood after burn-in gives a ConvergenceWarning only if it exceeds
# both of the following limits. The first is in nats per token.
_MIN_GAIN_PER_TOKEN = 0.05
# The second is in nats for the whole corpus. In a tiny corpus, a smaller rise is noise.
_MIN_GAIN = 10.0


class Schedule(NamedTuple):
    """How long a fit runs, and which priors it learns."""

    n_sweeps: int
    burn_in: int
    learns_document_prior: bool
    learns_word_prior: bool

    @property
    def trace_interval(self) -> int:
        """The number of sweeps between the states that are recorded in the trace."""
        return min(max(self.n_sweeps // 20, 1), 10)

    @property
    def learning_start(self) -> int:
        """The first sweep that updates the priors. Earlier states are too random."""
        return min(self.n_sweeps // 5, 50)


@dataclass
class FitState:
    """All that a fit has accumulated, apart from the chain's own state.

    `word_sums` and `doc_sums` are summed over the `n_states` states that were recorded
    after burn-in. `n_words` is the number of columns of X. Each row of `trace` has the
    sweep, the log-likelihood and the word log-likelihood, as in
    `CollapsedGibbsLDA.trace_`.
    """

    seed: int
    priors: Priors
    prior_table: PriorTable | None
    n_words: int
    word_sums: CountSums
    doc_sums: CountSums
    sweep: int = 0
    n_states: int = 0
    trace: list[list[float]] = field(default_factory=list)

    def export(self) -> Iterator[np.ndarray]:
        """Yield the state as arrays, for a checkpoint."""
        yield np.array([self.seed, self.sweep, self.n_states], np.int64)
        yield from map(np.asarray, (*self.priors, self.trace))
        yield from self.word_sums.export()
        yield from self.doc_sums.export()

    def restore(self, arrays: Iterator[np.ndarray]) -> None:
        """Load the state from the arrays of `export`."""
        self.seed, self.sweep, self.n_states = next(arrays).tolist()
        document, word, mass = itertools.islice(arrays, 3)
        self.priors = Priors(document, float(word), mass)
        self.trace = next(arrays).tolist()
        self.word_sums.restore(arrays)
        self.doc_sums.restore(arrays)


def run_chain(
    chain: Chain,
    state: FitState,
    schedule: Schedule,
    checkpoint: Checkpoint | None,
    n_jobs: int | None,
    verbose: bool,
) -> None:
    """Start or resume the chain, and run it to the last sweep, updating `state`."""
    if checkpoint and checkpoint.path.is_file():
        arrays = checkpoint.read(chain)
        state.restore(arrays)
        chain.restore(arrays)
    else:
        if checkpoint:
            checkpoint.check_writable()
        chain.start(state.priors, random_bits(state.seed, 0))
    key = random_bits(state.seed, 1)
    save_every = checkpoint.every if checkpoint else schedule.n_sweeps

    with progress("Gibbs sampling", schedule.n_sweeps, verbose, unit="sweep") as bar:
        bar.update(state.sweep)
        while state.sweep < schedule.n_sweeps:
            stop = min(
                _next_multiple(state.sweep, schedule.trace_interval),
                _next_multiple(state.sweep, save_every),
                schedule.n_sweeps,
            )
            chain.advance(
                range(state.sweep, stop), state.priors, key, count_threads(n_jobs)
            )
            bar.update(stop - state.sweep)
            state.sweep, is_last = stop, stop == schedule.n_sweeps
            if is_last or stop % schedule.trace_interval == 0:
                _record_state(chain, state, schedule)
                bar.set_postfix(
                    log_likelihood=f"{state.trace[-1][1]:.0f}", refresh=False
                )
            if checkpoint and (is_last or stop % save_every == 0):
                checkpoint.write(itertools.chain(state.export(), chain.export()))


def _next_multiple(sweep: int, step: int) -> int:
    return (sweep // step + 1) * step


def _record_state(chain: Chain, state: FitState, schedule: Schedule) -> None:
    """Update the priors, and add the chain's current state to the trace and sums."""
    doc_prior, word_prior, mass = state.priors
    learns = state.sweep >= schedule.learning_start
    is_averaged = state.sweep > schedule.burn_in

    doc_cells = chain.document_histogram(state.doc_sums if is_averaged else None)
    if learns and schedule.learns_document_prior:
        doc_prior = learn_document_prior(doc_cells, chain.lengths, doc_prior)
    assignment_term = assignment_log_likelihood(doc_cells, chain.lengths, doc_prior)

    counts = chain.word_counts()
    totals = np.ones(counts.shape[0], np.int32) @ counts
    if state.prior_table:
        word_term = state.prior_table.log_rising(counts)
    else:
        word_cells = count_histogram(counts, by_column=False)
        if learns and schedule.learns_word_prior:
            word_prior = learn_word_prior(word_cells, totals, state.n_words, word_prior)
            mass = np.full(len(totals), state.n_words * word_prior)
        word_term = log_rising(word_cells.counts, word_prior, word_cells.multiplicities)
    word_term -= log_rising(totals, mass)

    state.priors = Priors(doc_prior, word_prior, mass)
    state.trace.append([state.sweep, assignment_term + word_term, word_term])
    if is_averaged:
        state.word_sums.add(counts)
        state.n_states += 1


def warn_if_not_converged(state: FitState, n_tokens: int) -> None:
    """Warn if the log-likelihood rose after burn-in, by more than its noise."""
    trace = np.array(state.trace)
    # Use the states after burn-in, or the last six states if that is more.
    late = trace[-max(state.n_states, 6) :, 1]
    if len(late) < 2:
        return
    third = max(len(late) // 3, 1)
    gain = late[-third:].mean() - late[:third].mean()
    if gain > max(3 * np.diff(late).std(), _MIN_GAIN_PER_TOKEN * n_tokens, _MIN_GAIN):
        warn(
            "The log-likelihood was still climbing after burn-in, by "
            f"{gain / n_tokens:.2g} per token. Increase max_iter or burn_in, and "
            "check trace_.",
            ConvergenceWarning,
        )
