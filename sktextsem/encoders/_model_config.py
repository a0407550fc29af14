"""Reading a model's configuration files, as sentence-transformers interprets them."""

from typing import Any, NamedTuple

from sktextsem.encoders._hub import ModelSource
from sktextsem.encoders._loading import read_json
from sktextsem.encoders._model_files import DEFAULT_ONNX, DEFAULT_TORCH

MODULES_FILE = "modules.json"
PROMPTS_FILE = "config_sentence_transformers.json"

# The default model's window is 256 tokens, the length that it was tuned on. Its ONNX
# repository does not state this limit.
_DEFAULT_WINDOW = 256
# A static model can read any number of tokens. This limit only bounds the memory.
_STATIC_WINDOW = 16_384
# These models number their positions from 2, so two position embeddings are unused.
_ROBERTA_TYPES = ("roberta", "camembert", "mpnet", "longformer")
# Older configuration files have a boolean flag for each pooling. If several are set,
# the pooled vectors are concatenated in this order.
_POOLING_FLAGS = {
    "cls_token": "cls",
    "max_tokens": "max",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean_tokens": "weightedmean",
    "lasttoken": "lasttoken",
}
# sentence-transformers reads the network's options from the first of these files that
# the model has.
_OPTION_FILES = [
    f"sentence_{kind}_config.json"
    for kind in "bert roberta distilbert camembert albert xlm-roberta xlnet".split()  # noqa: SIM905
]
_OPTION_ALIASES = {
    "model_args": "model_kwargs",
    "tokenizer_args": "processor_kwargs",
    "config_args": "config_kwargs",
}
# Options that are applied here, or that do not change the features of a plain text.
_HANDLED_OPTIONS = {
    "max_seq_length",
    "do_lower_case",
    "modality_config",
    "unpad_inputs",
    "query_length",
    "document_length",
    "query_expansion",
}
_HANDLED_KWARGS = {
    "model_kwargs": {
        "dtype",
        "torch_dtype",
        "attn_implementation",
        "add_pooling_layer",
    },
    "processor_kwargs": {"model_max_length", "padding_side"},
    "processing_kwargs": {"audio", "image", "video"},
}
_DEFAULT_OPTIONS = {
    "transformer_task": "feature-extraction",
    "module_output_name": "token_embeddings",
}
_DEFAULT_METHOD = {"method": "forward", "method_output_name": "last_hidden_state"}


class UnsupportedModelError(ValueError):
    """A model with a part that only sentence-transformers can run."""

    def __init__(self, model: str, part: str = "") -> None:
        super().__init__(model, part)

    def __str__(self) -> str:
        model, part = self.args
        return (
            f"{model} has a part that this backend cannot run: {part}. Use "
            "backend='sentence-transformers' for its published features, or set "
            "pooling to 'mean', 'max', 'last' or 'cls' to pool its token vectors "
            "without that part."
        )


class Module(NamedTuple):
    """An entry of ``modules.json``: its class name, and the folder of its files."""

    name: str
    path: str


class ModelConfig(NamedTuple):
    """How a model is meant to be run, according to its files."""

    root: str
    """The network's subfolder."""
    is_static: bool
    """Whether the network is a table of token vectors."""
    lists_modules: bool
    """Whether the model has a ``modules.json``."""
    modules: list[Module]
    """The modules that follow the network and its pooling."""
    pooling: str
    """The name of the pooling, or several names joined by ``+``."""
    is_pooling_known: bool
    """Whether `pooling` is declared, or implied by an architecture with a task head."""
    prompt: str
    """The default prompt, or ""."""
    pools_prompt: bool
    """Whether the prompt's tokens take part in the pooling."""
    n_kept: int | None
    """``truncate_dim``: how many of the first features are kept, or None for all."""
    has_chat_template: bool
    """Whether sentence-transformers wraps each text in the tokenizer's template."""


def read_model_config(source: ModelSource) -> ModelConfig:
    """Read all configuration files, which also caches them for later offline use."""
    modules = list(map(_parse_module, _read_optional(source, MODULES_FILE)))
    lists_modules = bool(modules)
    network = Module("Transformer", "")
    if modules and modules[0].name in ("Transformer", "StaticEmbedding"):
        network = modules.pop(0)
    config = _read_optional(source.subfolder(network.path), "config.json")
    is_model2vec = config.get("model_type") == "model2vec" or "apply_pca" in config
    if is_model2vec and not lists_modules:
        network = Module("StaticEmbedding", "")
        modules = [Module("Normalize", "")] if config.get("normalize") else []

    pooler = next((module for module in modules if module.name == "Pooling"), None)
    # A Pooling module that does not directly follow the network stays in the list, and
    # is later reported as unsupported.
    if modules and modules[0] is pooler:
        del modules[0]
    pooler_files = source.subfolder(pooler.path if pooler else "1_Pooling")
    if pooler and source.offline_reason and "config.json" not in pooler_files.files:
        raise source.offline_error()
    pooling = _read_optional(pooler_files, "config.json")
    options = _read_optional(source, PROMPTS_FILE)
    prompts = options.get("prompts") or {}
    return ModelConfig(
        root=network.path,
        is_static=network.name == "StaticEmbedding",
        lists_modules=lists_modules,
        modules=modules,
        pooling=_parse_pooling(pooling) if pooling else _default_pooling(config),
        is_pooling_known=bool(pooling) or "For" in _get_architecture(config),
        prompt=prompts.get(options.get("default_prompt_name")) or "",
        pools_prompt=pooling.get("include_prompt", True),
        n_kept=options.get("truncate_dim"),
        has_chat_template=network.name == "Transformer"
        and _has_chat_template(source.subfolder(network.path), lists_modules),
    )


def check_network_options(network: ModelSource) -> None:
    """Raise an error that lists the model's options that this backend would ignore."""
    options, refused = _read_network_options(network), []
    for name, value in options.items():
        if name in _HANDLED_OPTIONS or value in (None, _DEFAULT_OPTIONS.get(name)):
            continue
        if not isinstance(value, dict):
            refused.append(f"{name}={value!r}")
            continue
        handled = _HANDLED_KWARGS.get(_OPTION_ALIASES.get(name, name), set())
        keys = value.keys() - handled - {"trust_remote_code"}
        if in_use := sorted(key for key in keys if value[key] != {}):
            refused.append(f"{name} ({', '.join(in_use)})")
    method = (options.get("modality_config") or {}).get("text", _DEFAULT_METHOD)
    if not _DEFAULT_METHOD.items() <= method.items():
        refused.append(f"modality_config ({method})")
    if refused:
        raise ValueError(
            f"{network.name} sets options that this backend cannot run: "
            f"{', '.join(refused)}. Use backend='sentence-transformers'."
        )


def read_max_tokens(network: ModelSource, is_static: bool) -> int:
    """Find the size of the window: the most tokens that the network reads at once."""
    if network.name in (DEFAULT_ONNX.name, DEFAULT_TORCH.name):
        return _DEFAULT_WINDOW
    if is_static:
        truncation = _read_optional(network, "tokenizer.json").get("truncation") or {}
        return min(truncation.get("max_length", _STATIC_WINDOW), _STATIC_WINDOW)
    config = _read_optional(network, "config.json")
    positions = config.get("max_position_embeddings") or config.get("n_positions")
    model_type = config.get("model_type", "")
    if positions and any(name in model_type for name in _ROBERTA_TYPES):
        positions -= 2
    options = _read_network_options(network)
    for_tokenizer = options.get("tokenizer_args") or options.get("processor_kwargs")
    stated = (for_tokenizer or {}).get(
        "model_max_length", options.get("max_seq_length")
    )
    if not stated:
        tokenizer_config = _read_optional(network, "tokenizer_config.json")
        stated = tokenizer_config.get("model_max_length")
    # transformers writes a huge number for "unknown".
    known = [int(limit) for limit in (positions, stated) if limit and 0 < limit < 1e9]
    return min(known, default=512)


def read_lowercase(network: ModelSource) -> bool:
    """Check whether texts must be lower-cased before they are tokenized."""
    return bool(_read_network_options(network).get("do_lower_case"))


def _read_network_options(network: ModelSource) -> dict[str, Any]:
    contents = (_read_optional(network, file) for file in _OPTION_FILES)
    return next(filter(None, contents), {})


def _has_chat_template(network: ModelSource, lists_modules: bool) -> bool:
    """Check whether sentence-transformers would apply a chat template.

    For a model with a ``modules.json``, it does so only if the network's options list
    the "message" modality.
    """
    if lists_modules:
        modalities = _read_network_options(network).get("modality_config") or {}
        return "message" in modalities
    if "chat_template.jinja" in network.files:
        return network.fetch("chat_template.jinja").is_file()
    return bool(_read_optional(network, "tokenizer_config.json").get("chat_template"))


def _parse_module(entry: dict[str, str]) -> Module:
    """Parse an entry. A third-party class keeps its dotted name, and is never run."""
    kind = entry["type"]
    is_standard = kind.startswith("sentence_transformers.")
    return Module(kind.rpartition(".")[2] if is_standard else kind, entry["path"])


def _parse_pooling(config: dict[str, Any]) -> str:
    modes = config.get("pooling_mode") or [
        mode
        for key, mode in _POOLING_FLAGS.items()
        if config.get(f"pooling_mode_{key}")
    ]
    joined = modes if isinstance(modes, str) else "+".join(modes) or "mean"
    return joined.replace("lasttoken", "last")


def _default_pooling(config: dict[str, Any]) -> str:
    """Choose mean pooling, or last-token pooling for a causal language model.

    In a causal model, only the last token attends to all the others.
    """
    is_causal = _get_architecture(config).endswith("ForCausalLM")
    return "last" if is_causal and config.get("is_causal", True) else "mean"


def _get_architecture(config: dict[str, Any]) -> str:
    return (config.get("architectures") or [""])[0]


def _read_optional(source: ModelSource, name: str) -> Any:
    """Read a JSON file, or return an empty dict if the model lacks it."""
    return read_json(source.fetch(name)) if name in source.files else {}
