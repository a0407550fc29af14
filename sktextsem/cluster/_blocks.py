"""The names of `_core.blocks` that the clusterers use."""

from sktextsem._core.blocks import (
    Blocks,
    DaskBlocks,
    LocalBlocks,
    add_up,
    draw_rows,
    slices_of,
)
from sktextsem._core.partitions import count_rows

__all__ = [
    "Blocks",
    "DaskBlocks",
    "LocalBlocks",
    "add_up",
    "count_rows",
    "draw_rows",
    "slices_of",
]
