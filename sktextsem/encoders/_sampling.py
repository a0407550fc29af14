"""A random sample of a corpus that depends on neither its order nor its partitions."""

from collections.abc import Iterable
from hashlib import blake2b
from itertools import chain

from sktextsem._core.documents import is_blank


def draw_texts(documents: Iterable[str], size: int, seed: int) -> list[str]:
    """Give the `size` distinct texts whose seeded hashes are lowest, in that order.

    Any first part of the result is a sample too. Blank texts are never drawn, and at
    most twice `size` texts are held at a time.
    """
    salt = seed.to_bytes(8, "little")
    kept: dict[bytes, str] = {}
    highest = b"\xff" * 16
    for document in documents:
        encoded = document.encode("utf-8", "surrogatepass")
        key = blake2b(encoded, digest_size=16, salt=salt).digest()
        if key <= highest and not is_blank(document):
            kept[key] = document
            if len(kept) == 2 * size:
                lowest = sorted(kept)[:size]
                kept, highest = {key: kept[key] for key in lowest}, lowest[-1]
    return [kept[key] for key in sorted(kept)[:size]]


def join_draws(*draws: list[str], size: int, seed: int) -> list[str]:
    """Give the sample of a corpus from the samples of its parts."""
    return draw_texts(chain(*draws), size, seed)
