"""Random numbers for kernels, as a function of a key and a position.

No generator has a state, so a draw does not depend on which thread makes it, and a
checkpoint has nothing to save. Any integer is a key, such as that of `draw_seed`;
``random_bits(key, i)`` is the key of a further stream. The mixing is that of Wang Yi's
wyrand. The scores of stored topic models depend on it, so it stays as it is.
"""

from collections.abc import Callable

import numpy as np
from numba import types
from numba.extending import overload

from sktextsem._core.jit import kernel

_STEP = 0xA0761D6478BD642F
_MASK = 0xE7037ED1A0B428DB


def random_bits(key: int, position: int) -> int:
    """Give 64 random bits, as a signed integer, in Python or in a kernel."""
    state = (int(key) + int(position) * _STEP) % 2**64
    high, low = divmod(state * (state ^ _MASK), 2**64)
    return ((high ^ low) + 2**63) % 2**64 - 2**63


@overload(random_bits)
def _compile_bits(key: types.Integer, position: types.Integer) -> Callable[..., object]:
    """Do the same in 64-bit words, with the product's high half made from quarters."""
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
    """Give a random number from 0 up to, but not including, 1."""
    return (random_bits(key, position) & (2**53 - 1)) * 2.0**-53


@kernel
def draw(weights: np.ndarray, fraction: float) -> int:
    """Find the index at which the running sum passes `fraction` of the whole."""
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
    """Put the items in a random order, in place. Every order is equally likely."""
    for i in range(1, len(items)):
        j = np.uint64(uniform(key, i) * (i + 1))
        items[i], items[j] = items[j], items[i]
