"""The steps before clustering, on blocks that Dask holds."""

from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from sktextsem._core.blocks import DaskBlocks
from sktextsem._core.matrices import check_dense
from sktextsem._core.partitions import compute_blocks, persist_blocks
from sktextsem.cluster._mahalanobis import SAMPLE_SIZE, check_enough
from sktextsem.cluster._stages import FLOATS, apply_stage, encode, fit_stage


class Encoded(NamedTuple):
    """The features of the rows that are not blank, a sample, and where they stood."""

    blocks: DaskBlocks
    sample: np.ndarray
    rows: np.ndarray


def encode_blocks(
    source: DaskBlocks,
    encoder: BaseEstimator | None,
    normalization: str | None,
    reducer: BaseEstimator | None,
    n_clusters: int,
    seed: int,
) -> Encoded:
    """Encode by a fitted encoder, normalise, and reduce as fitted here to a sample."""
    pairs = persist_blocks(source.lazily(encode, encoder, normalization))
    blocks = DaskBlocks([pair[1] for pair in pairs])
    check_enough(blocks.n_rows, n_clusters)
    sample = blocks.sample(SAMPLE_SIZE, seed)
    if reducer is not None:
        sample = fit_stage(sample, reducer)
        blocks = DaskBlocks(blocks.lazily(apply_stage, reducer))
    positions = compute_blocks(pair[0] for pair in pairs)
    rows = np.concatenate([*map(np.add, positions, source.starts)])
    return Encoded(blocks, check_dense(None, sample, reset=True, dtype=FLOATS), rows)
