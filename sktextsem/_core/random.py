"""Counter-based random numbers for kernels.

A draw is a pure function of a key and a position. There is no generator state, so a
draw does not depend on which thread makes it, and a checkpoint need not save any random
state. Any integer can be a key, such as the result of `draw_seed`, and
``random_bits(key, i)`` can serve as the key of another stream.

The mixing function is that of Wang Yi's wyrand. Do not change it: the scores of stored
topic models depend on it.
"""

from collections.abc import Callable

import numpy as np
from numba import types
from numba.extending import overload

from sktextsem._core.jit import kernel

_STEP = 0xA0761D6478BD642F
_MASK = 0xE7037ED1A0B428DB


def random_bits(key: int, position: int) -> int:
    """Return 64 random bits as a signed integer, in Python or in a kernel."""
    state = (int(key) + int(position) * _STEP) % 2**64
    high, low = divmod(state * (state ^ _MASK), 2**64)
    return ((high ^ low) + 2**63) % 2**64 - 2**63


@overload(random_bits)
def _compile_bits(key: types.Integer, position: types.Integer) -> Callable[..., object]:
    """Implement `random_bits` for numba, which has no 128-bit integers.

    The high half of the product is computed from 32-bit halves of the factors.
    """
    step, mask, half, low = map(np.uint64, (_STEP, _MASK, 32, 2**32 - 1))

    def mix(key: types.Integer, position: types.Integer) -> np.int64:
        a = np.uint64(key) + np.uint64(position) * step
        b = a ^ mask
        first = (a >> half) * (b & low) + ((a & low) * (b & low) >> half)
        second = (a & low) * (b >> half) + (first & low)
        high = (a >> half) * (b >> half) + (first >> half) + (second >> half)
        return np.int64(high ^ (a * b))

    return mix


@kernel
def uniform(key: int, position: int) -> float:
    """Return a uniform random number in [0, 1)."""
    return (random_bits(key, position) & (2**53 - 1)) * 2.0**-53


@kernel
def weighted_choice(weights: np.ndarray, fraction: float) -> int:
    """Choose an index in proportion to `weights`, given a uniform `fraction`."""
    total = 0.0
    for weight in weights:
        total += float(weight)
    rest = fraction * total
    for index in range(len(weights) - 1):
        rest -= float(weights[index])
        if rest < 0:
            return index
    return len(weights) - 1


@kernel
def shuffle(items: np.ndarray, key: int) -> None:
    """Shuffle the items in place (Fisher-Yates)."""
    for i in range(1, len(items)):
        j = np.uint64(uniform(key, i) * (i + 1))
        items[i], items[j] = items[j], items[i]
