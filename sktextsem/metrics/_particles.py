"""The kernels of the left-to-right estimate: a particle filter over one document."""

import math
from typing import NamedTuple

import numpy as np

from sktextsem._core.jit import kernel
from sktextsem._core.random import random_bits, uniform


class Particles(NamedTuple):
    """For each particle: its tokens' topics, their counts by topic, and its weight."""

    assignments: np.ndarray
    topic_counts: np.ndarray
    weights: np.ndarray


@kernel
def advance(
    particles: Particles,
    words: np.ndarray,
    start: int,
    stop: int,
    word_topic: np.ndarray,
    prior: np.ndarray,
    n_revisits: int,
    key: int,
) -> float:
    """Add tokens start to stop, and give their log-probability after the earlier ones.

    Before and after, the weights sum to one, and the weighted particles stand for the
    posterior over the topics of the tokens so far.
    """
    assignments, topic_counts, weights = particles
    running_sums = np.empty(len(prior))
    prior_total, log_probability = prior.sum(), 0.0
    for position in range(start, stop):
        n_moves = min(position, n_revisits)
        stream, n_draws = random_bits(key, position), 2
        first = int(uniform(stream, 0) * position)
        total = squares = 0.0
        for particle in range(len(weights)):
            counts, topics = topic_counts[particle], assignments[particle]
            token = first
            for move in range(n_moves + 1):
                if move < n_moves:
                    token = token + 1 if token + 1 < position else 0
                    counts[topics[token]] -= 1
                else:
                    token = position
                mass = 0.0
                for topic in range(len(prior)):
                    share = counts[topic] + prior[topic]
                    mass += share * word_topic[words[token], topic]
                    running_sums[topic] = mass
                threshold, drawn = uniform(stream, n_draws) * mass, 0
                n_draws += 1
                for topic in range(len(prior) - 1):
                    drawn += running_sums[topic] <= threshold
                topics[token] = drawn
                counts[drawn] += 1
            weights[particle] *= mass
            total += weights[particle]
        if total == 0.0:
            return -math.inf
        log_probability += math.log(total / (position + prior_total))
        for particle in range(len(weights)):
            weights[particle] /= total
            squares += weights[particle] ** 2
        if squares * len(weights) > 2.0:  # under half of the particles still count
            _renew(particles, position + 1, uniform(stream, 1))
    return log_probability


@kernel
def _renew(particles: Particles, n_tokens: int, offset: float) -> None:
    """Copy heavy particles over light ones, systematically, and level the weights."""
    assignments, topic_counts, weights = particles
    n_particles = len(weights)
    n_copies = np.zeros(n_particles, np.int64)
    source, reach = 0, weights[0]
    for slot in range(n_particles):
        while reach * n_particles <= slot + offset and source < n_particles - 1:
            source += 1
            reach += weights[source]
        n_copies[source] += 1
    source = 0
    for slot in range(n_particles):
        weights[slot] = 1.0 / n_particles
        if n_copies[slot] == 0:
            while n_copies[source] <= 1:
                source += 1
            n_copies[source] -= 1
            for token in range(n_tokens):
                assignments[slot, token] = assignments[source, token]
            for topic in range(topic_counts.shape[1]):
                topic_counts[slot, topic] = topic_counts[source, topic]
