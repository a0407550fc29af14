"""Reading model files: once in each process, with checksums, and with clear errors."""

import hashlib
import json
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from sktextsem._core.extras import require
from sktextsem._core.parameters import ParameterError

Loader = TypeVar("Loader", bound=Callable[..., Any])

_lock = threading.RLock()

_SAFETENSORS_DTYPES = {
    **{f"F{bits}": f"<f{bits // 8}" for bits in (16, 32, 64)},
    **{f"I{bits}": f"<i{bits // 8}" for bits in (8, 16, 32, 64)},
    "U8": "u1",
    "BF16": "<u2",
}


def _replace_lock() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    # The thread that held the lock does not exist in the child.
    os.register_at_fork(after_in_child=_replace_lock)


def cached_loader(maxsize: int) -> Callable[[Loader], Loader]:
    """Like ``lru_cache``, but threads that call at the same time share one load."""

    def decorate(loader: Loader) -> Loader:
        cached = lru_cache(maxsize)(loader)

        @wraps(cached)
        def load(*arguments: Any) -> Any:
            with _lock:
                return cached(*arguments)

        return cast(Loader, load)

    return decorate


@contextmanager
def loader_lock() -> Iterator[None]:
    """Block all loaders on other threads, while a library's global state is changed."""
    with _lock:
        yield


def check_file(name: str, path: Any) -> Path:
    """Check that the parameter `name` is an existing file, and return its path."""
    if not isinstance(path, str | os.PathLike):
        raise ParameterError(f"{name} must be the path of a file; got {path!r:.80}.")
    file = Path(path).expanduser().absolute()
    if not file.is_file():
        raise FileNotFoundError(
            f"{name} must be the path of a file, and there is none at {file}."
        )
    return file


def read_json(file: Path) -> Any:
    """Parse a JSON file, and name it in the error if that fails."""
    try:
        return json.loads(file.read_bytes())
    except ValueError as error:
        raise ValueError(
            f"{file} is not valid JSON, or is truncated: {error}"
        ) from error


def checksum(*files: Path) -> str:
    """Hash the contents of files. A file is read again only if it has changed."""
    digest = hashlib.sha256()
    for file in files:
        status = file.stat()
        digest.update(_file_digest(file, status.st_size, status.st_mtime_ns))
    return digest.hexdigest()


def check_unchanged(recorded: str, *files: Path) -> None:
    """Raise if the files no longer have the checksum that `fit` recorded."""
    if checksum(*files) != recorded:
        raise ValueError(
            f"The model in {', '.join(map(str, files))} is not the one that this "
            "encoder was fitted with, so its features would differ. Restore the "
            "files, or fit again."
        )


@cached_loader(256)
def _file_digest(file: Path, size: int, modified: int) -> bytes:
    """Hash a file. `size` and `modified` are only part of the cache key."""
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        while block := stream.read(2**20):
            digest.update(block)
    return digest.digest()


def read_weights(file: Path) -> dict[str, np.ndarray]:
    """Read named arrays from safetensors or torch's format, without running code."""
    read = _read_safetensors if file.suffix == ".safetensors" else _read_torch
    try:
        return read(file)
    except ImportError:
        raise
    except Exception as error:  # torch's errors have no narrower base class
        raise ValueError(
            f"{file} cannot be loaded; it may be truncated: {error!r}"
        ) from error


def _read_safetensors(file: Path) -> dict[str, np.ndarray]:
    """Parse a safetensors file. The library cannot load bfloat16 into NumPy."""
    content = memoryview(file.read_bytes())
    start = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(bytes(content[8:start]))
    header.pop("__metadata__", None)
    arrays = {}
    for name, entry in header.items():
        begin, end = entry["data_offsets"]
        array = np.frombuffer(
            content[start + begin : start + end], _SAFETENSORS_DTYPES[entry["dtype"]]
        )
        if entry["dtype"] == "BF16":  # bfloat16 is the upper 16 bits of a float32
            array = (array.astype(np.uint32) << 16).view(np.float32)
        arrays[name] = array.reshape(entry["shape"])
    return arrays


def _read_torch(file: Path) -> dict[str, np.ndarray]:
    torch = require("torch", "torch", f"Reading {file}")
    state = torch.load(file, map_location="cpu", weights_only=True)
    return {name: tensor.float().numpy() for name, tensor in state.items()}
