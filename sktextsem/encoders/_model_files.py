"""Which of a model's files each backend needs, and what they declare."""

from fnmatch import fnmatchcase
from typing import Any

from sktextsem._core.warnings import warn
from sktextsem.encoders._hub import Source
from sktextsem.encoders._loading import read_json

# Two copies of one model, pinned. The first has only ONNX graphs, and does not say
# that the model was tuned on at most 256 tokens.
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_ONNX = Source(
    DEFAULT_MODEL,
    "751bff37182d3f1213fa05d7196b954e230abad9",
    frozenset(
        {
            "config.json",
            "tokenizer.json",
            "onnx/model.onnx",
            "onnx/model_quantized.onnx",
        }
    ),
)
DEFAULT_TORCH = Source(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    frozenset(
        {"config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"}
    ),
)
_DEFAULT_WINDOW = 256

_GRAPHS = {
    "float32": ("onnx/model.onnx", "model.onnx"),
    "int8": (
        "onnx/model_quantized.onnx",
        "model_quantized.onnx",
        "onnx/model_quint8_avx2.onnx",
    ),
}
_TOKENIZER_FILES = (
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.*",
    "merges.txt",
    "*.model",
    "bpe.codes",
)
_POOLINGS = {
    "mean": "mean",
    "mean_tokens": "mean",
    "max": "max",
    "max_tokens": "max",
    "cls": "cls",
    "cls_token": "cls",
    "lasttoken": "last",
}
# These number positions from 2.
_ROBERTA_KINDS = ("roberta", "camembert", "mpnet", "longformer")


def needed_files(source: Source, backend: str, precision: str) -> list[str]:
    """List what a backend loads, or nothing if the source lacks it.

    The file that opens the weights is last: a download that has it is whole.
    """
    if backend == "onnx":
        graphs = [name for name in _GRAPHS.get(precision, ()) if name in source.files]
        if not graphs or "tokenizer.json" not in source.files:
            return []
        external_data = _matching(source, graphs[0] + "?data*")
        return ["config.json", "tokenizer.json", *external_data, graphs[0]]
    tokenizer = _matching(source, *_TOKENIZER_FILES)
    for stem, suffix in [("model", "safetensors"), ("pytorch_model", "bin")]:
        whole, index = f"{stem}.{suffix}", f"{stem}.{suffix}.index.json"
        if tokenizer and whole in source.files:
            return ["config.json", *tokenizer, whole]
        if tokenizer and index in source.files:
            shards = _matching(source, f"{stem}-*-of-*.{suffix}")
            return ["config.json", *tokenizer, *shards, index]
    return []


def fetch_declarations(source: Source) -> None:
    """Download all that a model declares, so that it holds offline for any setting."""
    source.fetch_all(_matching(source, "modules.json", "*Pooling/config.json"))


def declared_window(source: Source) -> int:
    """Give the most tokens that the model is meant to read at once."""
    if source.name in (DEFAULT_ONNX.name, DEFAULT_TORCH.name):
        return _DEFAULT_WINDOW
    config = _read(source, "config.json")
    positions = config.get("max_position_embeddings") or config.get("n_positions")
    if positions and any(
        kind in config.get("model_type", "") for kind in _ROBERTA_KINDS
    ):
        positions -= 2
    tuned = _read(source, "sentence_bert_config.json").get("max_seq_length")
    stated = tuned or _read(source, "tokenizer_config.json").get("model_max_length")
    # transformers writes a huge number for "unknown".
    known = [int(limit) for limit in (positions, stated) if limit and 0 < limit < 1e9]
    return min(known, default=512)


def declares_lower_case(source: Source) -> bool:
    """Tell whether texts are to be lower-cased before the tokenizer sees them."""
    return bool(_read(source, "sentence_bert_config.json").get("do_lower_case"))


def declared_pooling(source: Source) -> str:
    """Give the pooling of a sentence-transformers model, and else the mean."""
    modules = {
        module["type"].rpartition(".")[2]: module["path"]
        for module in _read(source, "modules.json")
    }
    if others := sorted(set(modules) - {"Transformer", "Pooling", "Normalize"}):
        warn(
            f"{source.name} declares steps that PretrainedEncoder does not run "
            f"({', '.join(others)}), so its features differ from those of "
            "sentence-transformers. Set pooling to accept that."
        )
    config = _read(source, f"{modules.get('Pooling', '1_Pooling')}/config.json")
    modes = config.get("pooling_mode") or [
        key.removeprefix("pooling_mode_")
        for key, is_used in config.items()
        if key.startswith("pooling_mode_") and is_used
    ]
    declared = modes if isinstance(modes, str) else "+".join(modes) or "mean"
    if declared not in _POOLINGS:
        raise ValueError(
            f"{source.name} declares the pooling {declared!r}, which PretrainedEncoder "
            "does not have. Set pooling to 'mean', 'max', 'last' or 'cls'."
        )
    return _POOLINGS[declared]


def _read(source: Source, name: str) -> Any:
    return read_json(source.fetch(name)) if name in source.files else {}


def _matching(source: Source, *patterns: str) -> list[str]:
    return sorted(
        name
        for name in source.files
        for pattern in patterns
        if fnmatchcase(name, pattern) and name.count("/") == pattern.count("/")
    )
