"""Which of a model's files each backend needs."""

import mmap
import posixpath
import re
from fnmatch import fnmatchcase
from pathlib import Path

from sktextsem.encoders._hub import Source
from sktextsem.encoders._loading import once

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
WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")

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
# In a graph's protocol buffer: a key "location", and its value's length as a varint.
_LOCATION = re.compile(rb"\n\x08location\x12([\x80-\xff]?)([\x01-\x7f])")


def needed_files(source: Source, backend: str, precision: str) -> list[str]:
    """List what a backend loads, or nothing if the source lacks it.

    The file that opens the weights is last: a download that has it is whole.
    """
    if backend == "static":
        tables = [file for file in WEIGHT_FILES if file in source.files]
        is_whole = tables and "tokenizer.json" in source.files
        return ["tokenizer.json", tables[0]] if is_whole else []
    if backend == "onnx":
        graphs = [name for name in _GRAPHS.get(precision, ()) if name in source.files]
        if not graphs or "tokenizer.json" not in source.files:
            return []
        named_after = _matching(source, graphs[0] + "?data*")
        return ["config.json", "tokenizer.json", *named_after, graphs[0]]
    tokenizer = _matching(source, *_TOKENIZER_FILES)
    for stem, suffix in [("model", "safetensors"), ("pytorch_model", "bin")]:
        whole, index = f"{stem}.{suffix}", f"{stem}.{suffix}.index.json"
        if tokenizer and whole in source.files:
            return ["config.json", *tokenizer, whole]
        if tokenizer and index in source.files:
            shards = _matching(source, f"{stem}-*-of-*.{suffix}")
            return ["config.json", *tokenizer, *shards, index]
    return []


def external_data(source: Source, graph: str) -> list[str]:
    """List the files in which an ONNX graph says that it keeps weights."""
    path = source.fetch(graph)
    status, folder = path.stat(), posixpath.dirname(graph)
    locations = _locations(path, status.st_size, status.st_mtime_ns)
    # ONNX allows none outside the graph's folder, and ONNX Runtime says so.
    return sorted(
        posixpath.join(folder, location)
        for location in set(map(posixpath.normpath, locations))
        if not location.startswith(("/", "../"))
    )


@once(16)
def _locations(graph: Path, size: int, modified: int) -> list[str]:
    if not size:
        return []
    with (
        graph.open("rb") as stream,
        mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        locations = []
        for match in _LOCATION.finditer(content):
            low, high = match.groups()
            length = low[0] - 128 + 128 * high[0] if low else high[0]
            name = content[match.end() : match.end() + length]
            locations.append(name.decode(errors="replace"))
        return locations


def _matching(source: Source, *patterns: str) -> list[str]:
    return sorted(
        name
        for name in source.files
        for pattern in patterns
        if fnmatchcase(name, pattern) and name.count("/") == pattern.count("/")
    )
