"""Random numbers as a function of a key and a position.

No generator has a state, so a draw does not depend on which thread makes it, and a
checkpoint has nothing to save. The mixing is that of Wang Yi's wyrand.
"""

from typing import Any

from llvmlite import ir
from numba import types

from sktextsem._core.jit import kernel
from sktextsem.topics import _lanes as lanes

_STEP = 0xA0761D6478BD642F
_MASK = 0xE7037ED1A0B428DB


def _emit_bits(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    word, wide = ir.IntType(64), ir.IntType(128)
    key, position = (
        context.cast(builder, value, kind, types.int64)
        for value, kind in zip(values, signature.args)
    )
    state = builder.add(key, builder.mul(position, word(_STEP)))
    product = builder.mul(
        builder.zext(state, wide), builder.zext(builder.xor(state, word(_MASK)), wide)
    )
    high = builder.lshr(product, wide(64))
    return builder.xor(builder.trunc(product, word), builder.trunc(high, word))


@lanes.compiles_to(types.int64, _emit_bits)
def random_bits(key: Any, position: Any) -> int:
    """Give 64 random bits, as a signed integer. They can be the key of a stream."""
    state = (int(key) + int(position) * _STEP) % 2**64
    high, low = divmod(state * (state ^ _MASK), 2**64)
    return ((high ^ low) + 2**63) % 2**64 - 2**63


@kernel
def uniform(key: int, position: int) -> float:
    """Give a random number from 0 up to, but not including, 1."""
    return (random_bits(key, position) & (2**53 - 1)) * 2.0**-53


@kernel
def draw(weights: Any, fraction: float) -> int:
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
