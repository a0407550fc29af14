"""Models that are loaded once in each process, and the identity of their files."""

import hashlib
import json
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

from sktextsem._core.parameters import ParameterError

Loader = TypeVar("Loader", bound=Callable[..., Any])

_lock = threading.RLock()


def _replace_lock() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    # The thread that held the lock does not exist in the child.
    os.register_at_fork(after_in_child=_replace_lock)


def once(n_kept: int) -> Callable[[Loader], Loader]:
    """Keep a loader's latest results. Threads that ask together share one load."""

    def decorate(loader: Loader) -> Loader:
        cached = lru_cache(n_kept)(loader)

        @wraps(cached)
        def load(*arguments: Any) -> Any:
            with _lock:
                return cached(*arguments)

        return cast(Loader, load)

    return decorate


@contextmanager
def alone() -> Iterator[None]:
    """Keep other threads from loading, while a library's global setting is changed."""
    with _lock:
        yield


def check_file(name: str, path: Any) -> Path:
    """Require the path of a file that exists, and make it absolute."""
    if not isinstance(path, str | os.PathLike):
        raise ParameterError(f"{name} must be the path of a file; got {path!r:.80}.")
    file = Path(path).expanduser().absolute()
    if not file.is_file():
        raise FileNotFoundError(
            f"{name} must be the path of a file, and there is none at {file}."
        )
    return file


def read_json(file: Path) -> Any:
    """Parse a file, and name it if that fails."""
    try:
        return json.loads(file.read_bytes())
    except ValueError as error:
        raise ValueError(
            f"{file} is not valid JSON, or is cut short: {error}"
        ) from error


def checksum(*files: Path) -> str:
    """Hash the contents of files. Each is read again only when it has changed."""
    digest = hashlib.sha256()
    for file in files:
        status = file.stat()
        digest.update(_file_digest(file, status.st_size, status.st_mtime_ns))
    return digest.hexdigest()


def check_unchanged(recorded: str, *files: Path) -> None:
    """Refuse to give a fitted encoder's users features from another model."""
    if checksum(*files) != recorded:
        raise ValueError(
            f"The model in {', '.join(map(str, files))} is not the one that this "
            "encoder was fitted with, so its features would differ. Restore the "
            "files, or fit again."
        )


@once(256)
def _file_digest(file: Path, size: int, modified: int) -> bytes:
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        while block := stream.read(2**20):
            digest.update(block)
    return digest.digest()
