"""Which of a model's files each backend needs, and how a fitted encoder finds them."""

import mmap
import posixpath
import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from sktextsem.encoders._hub import (
    ModelSource,
    UnknownModelError,
    list_cached,
    list_folder,
    list_repository,
)
from sktextsem.encoders._loading import cached_loader, check_unchanged, checksum

FOLDER_PREFIX = "sha256:"

# The default model is pinned in two repositories: one for ONNX and one for torch.
# Their files are listed here, so that the hub is not queried once they are downloaded.
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_ONNX = ModelSource(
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
DEFAULT_TORCH = ModelSource(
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
# Matches the key "location" in an ONNX graph's protocol buffer, and captures the length
# of its value, a varint. The value is the name of an external data file.
_LOCATION = re.compile(rb"\n\x08location\x12([\x80-\xff]?)([\x01-\x7f])")


class NetworkFiles(NamedTuple):
    """The files of one network, as `fit` recorded them."""

    model: str
    """A repository's name, or a folder."""
    revision: str
    """A commit hash or, for a folder, `FOLDER_PREFIX` followed by a checksum."""
    root: str
    """The network's subfolder in the model."""
    backend: str
    precision: str


def identify_network(
    source: ModelSource, backend: str, precision: str, verbose: bool
) -> str:
    """Download a network, and return its revision: a commit or a checksum."""
    paths = _fetch_files(source, backend, precision, verbose)
    return source.commit or FOLDER_PREFIX + checksum(*paths)


def fetch_network(files: NetworkFiles) -> tuple[Path, str]:
    """Fetch and verify a recorded network. Return its folder and its weights' file."""
    _, revision, root, backend, precision = files
    source = find_source(files).subfolder(root)
    needed = list_needed_files(source, backend, precision)
    if not needed:
        raise missing_weights_error(source, [backend], precision)
    paths = _fetch_files(source, backend, precision, verbose=False)
    if revision.startswith(FOLDER_PREFIX):
        recorded = revision.removeprefix(FOLDER_PREFIX)
        # The recorded checksum covers either the needed files alone, or those files and
        # the graph's other external data. Accept both.
        if recorded != checksum(*paths[: len(needed)]):
            check_unchanged(recorded, *paths)
    return paths[0].parent, needed[-1]


def find_source(files: NetworkFiles) -> ModelSource:
    """Locate a recorded model. Query the hub only if its network is not on disk."""
    model, revision, root, backend, precision = files
    if revision.startswith(FOLDER_PREFIX):
        return list_fitted_folder(model)
    for pinned in (DEFAULT_ONNX, DEFAULT_TORCH):
        # Each pinned list of files covers only one backend. For another backend, the
        # files are looked up below.
        is_pinned = (pinned.name, pinned.commit) == (model, revision)
        if is_pinned and list_needed_files(pinned, backend, precision):
            return pinned
    cached = list_cached(model, revision)
    if cached and list_needed_files(cached.subfolder(root), backend, precision):
        return cached
    return list_repository(model, revision)


def list_fitted_folder(folder: str) -> ModelSource:
    """List the folder that an encoder was fitted with; raise if it is missing."""
    try:
        return list_folder(folder)
    except UnknownModelError as error:
        raise UnknownModelError(
            f"The model that this encoder was fitted with is not in {folder}. If it "
            "has moved, call set_params(model=new_folder), or "
            "set_params(encoder=new_folder) on the estimator that holds the encoder."
        ) from error


def missing_weights_error(
    source: ModelSource, backends: list[str], precision: str
) -> OSError:
    """Build the error for a model that none of the backends can load."""
    if source.offline_reason:
        return source.offline_error()
    wanted = {
        "onnx": f"an ONNX graph in {precision} with a tokenizer.json",
        "torch": "torch weights with a tokenizer",
        "static": "a table of token vectors with a tokenizer.json",
    }
    missing = " or ".join(wanted[backend] for backend in backends)
    remedy = " Try another backend." if backends in (["onnx"], ["torch"]) else ""
    return FileNotFoundError(f"{source.name} does not have {missing}.{remedy}")


def list_needed_files(source: ModelSource, backend: str, precision: str) -> list[str]:
    """List the files that a backend loads, or return [] if some are missing.

    The main weights file comes last, so that its presence implies a complete download.
    """
    if backend == "static":
        tables = [file for file in WEIGHT_FILES if file in source.files]
        is_complete = tables and "tokenizer.json" in source.files
        return ["tokenizer.json", tables[0]] if is_complete else []
    if backend == "onnx":
        graphs = [name for name in _GRAPHS.get(precision, ()) if name in source.files]
        if not graphs or "tokenizer.json" not in source.files:
            return []
        data_files = _match_files(source, graphs[0] + "?data*")
        return ["config.json", "tokenizer.json", *data_files, graphs[0]]
    tokenizer = _match_files(source, *_TOKENIZER_FILES)
    for stem, suffix in [("model", "safetensors"), ("pytorch_model", "bin")]:
        single, index = f"{stem}.{suffix}", f"{stem}.{suffix}.index.json"
        if tokenizer and single in source.files:
            return ["config.json", *tokenizer, single]
        if tokenizer and index in source.files:
            shards = _match_files(source, f"{stem}-*-of-*.{suffix}")
            return ["config.json", *tokenizer, *shards, index]
    return []


def _fetch_files(
    source: ModelSource, backend: str, precision: str, verbose: bool
) -> list[Path]:
    """Fetch the needed files, followed by any other external data of an ONNX graph."""
    files = list_needed_files(source, backend, precision)
    paths = [source.fetch(file, verbose) for file in files]
    if backend == "onnx":
        external = _list_external_data(source, files[-1])
        paths += [source.fetch(file, verbose) for file in external if file not in files]
    return paths


def _list_external_data(source: ModelSource, graph: str) -> list[str]:
    """List the files that an ONNX graph names as holding its weights."""
    path = source.fetch(graph)
    status, folder = path.stat(), posixpath.dirname(graph)
    locations = _read_locations(path, status.st_size, status.st_mtime_ns)
    # Skip paths outside the graph's folder. ONNX forbids them, and ONNX Runtime reports
    # the error.
    return sorted(
        posixpath.join(folder, location)
        for location in set(map(posixpath.normpath, locations))
        if not location.startswith(("/", "../"))
    )


@cached_loader(16)
def _read_locations(graph: Path, size: int, modified: int) -> list[str]:
    """Scan a graph for file names. `size` and `modified` are only for the cache key."""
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


def _match_files(source: ModelSource, *patterns: str) -> list[str]:
    return sorted(
        name
        for name in source.files
        for pattern in patterns
        if fnmatchcase(name, pattern) and name.count("/") == pattern.count("/")
    )
