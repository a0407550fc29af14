"""Choosing what runs before and after a network, to match the published model."""

from typing import NamedTuple

from sktextsem._core.warnings import warn
from sktextsem.encoders._backends import Backend, UnusableGraphError
from sktextsem.encoders._hub import ModelSource
from sktextsem.encoders._model_config import (
    MODULES_FILE,
    PROMPTS_FILE,
    ModelConfig,
    UnsupportedModelError,
)
from sktextsem.encoders._pooling import MODEL_POOLINGS, POOLED_BY_NETWORK
from sktextsem.encoders._postprocessing import Step, identify_steps, read_steps

# These modules do not change the direction of a feature vector.
_DIRECTION_PRESERVING = ("Normalize", "Dropout")


class Recipe(NamedTuple):
    """The processing before and after the network. An encoder stores it as a dict."""

    root: str = ""
    """The network's subfolder in the model."""
    prompt: str = ""
    """The model's default prompt."""
    pools_prompt: bool = True
    """Whether the prompt's tokens take part in the pooling."""
    steps: tuple[Step, ...] = ()
    """The modules that follow the pooling."""
    steps_checksum: str = ""
    """The checksum of their weights."""
    n_kept: int | None = None
    """How many of the first features are kept, or None for all."""

    # `fit` leaves the fields below False. They are true only in encoders that were
    # stored by earlier releases.
    strips_spaces: bool = False
    """Whether the spaces around a text are removed before it is tokenized."""
    keeps_unknown_tokens: bool = False
    """Whether a model2vec model pools unknown tokens, instead of dropping them."""
    rounds_frequencies: bool = False
    """Whether bfloat16 also applies to the rotary frequencies."""
    may_be_incomplete: bool = False
    """Whether the recipe was not read from the model, and so may lack some parts."""


def choose_recipe(
    source: ModelSource,
    config: ModelConfig,
    backend: Backend,
    pooling: str,
    is_last_layer: bool,
    verbose: bool,
) -> tuple[str, Recipe]:
    """Return the pooling and the recipe for the user's `pooling` and layer."""
    _check_config_is_complete(source, config, needs_pooling=pooling == "auto")
    if pooling == "auto" and is_last_layer:
        return _published_recipe(source, config, backend, verbose)

    # The user has asked for pooled token vectors, so no later step is run.
    if not backend.has_token_vectors:
        raise UnusableGraphError(f"The graph of {source.name} gives no token vectors.")
    left_out = ["its chat template"] if config.has_chat_template else []
    if steps := list_significant_steps(config):
        left_out.append(f"the steps after its pooling ({', '.join(steps)})")
    if left_out:
        warn(
            f"Because pooling or layer is set, {source.name} is run without "
            f"{' or '.join(left_out)}. For its published features, leave both at "
            "their defaults."
        )
    if pooling == "auto":
        pooling = _check_model_pooling(source, config)
    return pooling, Recipe(config.root, config.prompt, config.pools_prompt)


def needs_network_pooling(config: ModelConfig, backend: Backend) -> bool:
    """Check whether the graph's pooled output is the only way to get the features."""
    can_be_rebuilt = config.lists_modules and backend.has_token_vectors
    return backend.text_width > 0 and not can_be_rebuilt


def list_significant_steps(config: ModelConfig) -> list[str]:
    """Name the steps after the pooling that change more than a vector's length."""
    names = [module.name for module in config.modules]
    if config.n_kept:
        names.append("truncate_dim")
    return [name for name in names if name not in _DIRECTION_PRESERVING]


def _published_recipe(
    source: ModelSource, config: ModelConfig, backend: Backend, verbose: bool
) -> tuple[str, Recipe]:
    """Build the recipe that the model's files declare, or raise if it cannot run."""
    if config.has_chat_template:
        raise UnsupportedModelError(source.name, "a chat template")
    recipe = Recipe(
        config.root, config.prompt, config.pools_prompt, n_kept=config.n_kept
    )
    if needs_network_pooling(config, backend):
        return POOLED_BY_NETWORK, recipe
    try:
        pooling = _check_model_pooling(source, config)
        steps = tuple(read_steps(source, config.modules))
    except (UnsupportedModelError, ConnectionError):
        # A graph's pooled output includes the steps that we cannot run ourselves.
        if backend.text_width and config.pools_prompt:
            return POOLED_BY_NETWORK, recipe
        raise
    steps_checksum = identify_steps(source, steps, verbose)
    return pooling, recipe._replace(steps=steps, steps_checksum=steps_checksum)


def _check_config_is_complete(
    source: ModelSource, config: ModelConfig, needs_pooling: bool
) -> None:
    """Warn or raise if a configuration file may be missing from an offline copy."""
    if needs_pooling and not source.is_presence_known(MODULES_FILE):
        problem = (
            f"{source.offline_reason}, and the downloaded files of {source.name!r} do "
            "not say how its token vectors become features."
        )
        remedy = "Connect once, with HF_HUB_OFFLINE unset, or set pooling."
        if not config.is_pooling_known:
            raise ConnectionError(f"{problem} {remedy}")
        warn(f"{problem} It is run with {config.pooling} pooling alone. {remedy}")
    if config.lists_modules and not source.is_presence_known(PROMPTS_FILE):
        warn(
            f"{source.offline_reason}, and {PROMPTS_FILE} of {source.name!r} has not "
            "been downloaded, so any default prompt or truncate_dim in it is not "
            "applied. Connect once, with HF_HUB_OFFLINE unset, to download it."
        )


def _check_model_pooling(source: ModelSource, config: ModelConfig) -> str:
    """Return the model's own pooling, or raise if it is not supported."""
    if not set(config.pooling.split("+")) <= set(MODEL_POOLINGS):
        raise UnsupportedModelError(source.name, f"the pooling {config.pooling!r}")
    return config.pooling
