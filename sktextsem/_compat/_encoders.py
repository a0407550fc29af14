"""Checks for encoders and feature caches that release 0.1 stored."""

import numpy as np

from sktextsem._core.warnings import warn
from sktextsem.encoders import PretrainedEncoder
from sktextsem.encoders._backends import Backend
from sktextsem.encoders._hub import list_repository
from sktextsem.encoders._loading import cached_loader
from sktextsem.encoders._model_config import (
    MODULES_FILE,
    PROMPTS_FILE,
    read_model_config,
)
from sktextsem.encoders._model_files import NetworkFiles, find_source
from sktextsem.encoders._recipe import list_significant_steps, needs_network_pooling

# Real features are far below this bound, whereas four in ten random float32 bit
# patterns exceed it.
_MAX_PLAUSIBLE_FEATURE = 1e6


def is_plausible_row(vectors: np.ndarray) -> bool:
    """Check that a cached row looks undamaged. Rows of release 0.1 have no CRC."""
    return bool(np.abs(vectors).max() < _MAX_PLAUSIBLE_FEATURE)


def warn_of_omitted_parts(encoder: PretrainedEncoder) -> None:
    """Warn if the model has parts that release 0.1 did not run, such as a prompt."""
    is_default = encoder.pooling == "auto" and encoder.layer == -1
    omitted = _list_omitted_parts(
        encoder._network_files(root=""),
        encoder._backend(),
        encoder.pooling_ if is_default else None,
        bool(encoder.prefix),
    )
    if omitted:
        warn(
            "This encoder was stored by sktextsem 0.1 and keeps the features that it "
            f"gave then, which leave out part of {encoder.model_} "
            f"({', '.join(omitted)}). For the published features, refit it and all "
            "later steps."
        )


@cached_loader(3)
def _list_omitted_parts(
    files: NetworkFiles, backend: Backend, pooling: str | None, has_prefix: bool
) -> list[str]:
    """Name the parts of the published model that the stored encoder does not run.

    `pooling` is the pooling that the encoder chose automatically, or None if the user
    set `pooling` or `layer`.
    """
    source = find_source(files)
    try:
        if not all(map(source.is_presence_known, (MODULES_FILE, PROMPTS_FILE))):
            source = list_repository(files.model, files.revision)
        config = read_model_config(source)
    except OSError:  # an encoder that worked offline must keep working
        return []
    is_omitted = {
        "the default prompt": bool(config.prompt) and not has_prefix,
        "pooling without the prompt": has_prefix and not config.pools_prompt,
    }
    if pooling:
        is_omitted |= dict.fromkeys(list_significant_steps(config), True)
        is_omitted[f"{config.pooling} pooling"] = config.pooling != pooling
        is_omitted["the graph's own pooling"] = needs_network_pooling(config, backend)
    return [name for name in is_omitted if is_omitted[name]]
