"""A model's files, in a folder or on Hugging Face."""

import errno
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from sktextsem._core.extras import require
from sktextsem.encoders._loading import once

_DISK_ERRORS = (errno.ENOSPC, errno.EROFS, errno.EACCES, errno.ENOENT, errno.ENOTDIR)


class UnknownModelError(OSError, ValueError):
    """A model or revision that does not exist, or that the user may not read."""


class Source(NamedTuple):
    """A folder, or one commit of a repository, and the files that it has."""

    name: str
    commit: str | None
    files: frozenset[str]
    is_partial: bool = False
    """Whether `files` is only what has been downloaded."""

    def fetch(self, file: str, verbose: bool = False) -> Path:
        """Give a file's path, after downloading it if need be."""
        if self.commit is None:
            return Path(self.name, file)
        cached = _hub().try_to_load_from_cache(self.name, file, revision=self.commit)
        if isinstance(cached, str):
            return Path(cached)
        # With no network this fails at once, where a download retries for a while.
        _ask_hub(self.name, self.commit)
        return _download(self.name, self.commit, file, verbose)

    def fetch_all(self, files: Iterable[str], verbose: bool = False) -> Path:
        """Download files in order, and give the folder that holds the model."""
        for file in files:
            self.fetch(file, verbose)
        return self.fetch("config.json").parent


def is_folder(model: str | os.PathLike[str]) -> bool:
    """Tell a path, whether or not it exists, from a name on Hugging Face."""
    return (
        not isinstance(model, str)
        or os.path.isdir(model)
        or os.path.isabs(model)
        or model.startswith((".", "~"))
    )


def in_folder(model: str | os.PathLike[str]) -> Source:
    """List a model that the user keeps."""
    folder = Path(model).expanduser().absolute()
    if not (folder / "config.json").is_file():
        fault = "has no config.json" if folder.is_dir() else "is not a folder"
        raise UnknownModelError(
            f"Unknown model: {folder} {fault}. Pass a folder written by "
            "save_pretrained, or a name on Hugging Face."
        )
    return Source(str(folder), None, _list(folder))


def in_cache(name: str, revision: str | None) -> Source | None:
    """List what has been downloaded of a model, without the network."""
    config = _hub().try_to_load_from_cache(name, "config.json", revision=revision)
    if not isinstance(config, str):
        return None
    snapshot = Path(config).parent
    return Source(name, snapshot.name, _list(snapshot), is_partial=True)


def on_hub(name: str, revision: str | None) -> Source:
    """List a repository or, if that cannot be done, what was downloaded of it."""
    try:
        _hub().utils.validate_repo_id(name)
    except ValueError as error:
        raise _unknown(name, revision) from error
    try:
        return _ask_hub(name, revision)
    except OSError:
        if cached := in_cache(name, revision):
            return cached
        raise


def no_network(name: str) -> ConnectionError:
    """Make the error for a model that is neither on disk nor within reach."""
    return ConnectionError(
        f"No network: Hugging Face cannot be reached, and the files of {name!r} that "
        "these settings need have not been downloaded. Connect once, with "
        "HF_HUB_OFFLINE unset, or pass a folder that holds the model."
    )


@once(64)
def _ask_hub(name: str, revision: str | None) -> Source:
    hub = _hub()
    try:
        info = hub.model_info(name, revision=revision, timeout=10)
    except Exception as error:  # the HTTP client, and so its errors, vary by release
        raise _explain(error, name, revision) from error
    files = frozenset(sibling.rfilename for sibling in info.siblings)
    if "config.json" not in files:
        raise UnknownModelError(
            f"{name!r} has no config.json, so it is not a model in the format of "
            "transformers."
        )
    # Only a download by the branch's name lets the cache resolve that name offline.
    _download(name, revision, "config.json", verbose=False)
    return Source(name, info.sha, files)


def _download(name: str, revision: str | None, file: str, verbose: bool) -> Path:
    hub = _hub()
    # The variable, where it is set, overrules these switches with a warning.
    hides_bar = not (
        verbose
        or hub.utils.are_progress_bars_disabled()
        or "HF_HUB_DISABLE_PROGRESS_BARS" in os.environ
    )
    if hides_bar:
        hub.utils.disable_progress_bars()
    try:
        return Path(hub.hf_hub_download(name, file, revision=revision))
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
            raise
        raise _explain(error, name, revision) from error
    finally:
        if hides_bar:
            hub.utils.enable_progress_bars()


def _explain(error: Exception, name: str, revision: str | None) -> OSError:
    """Tell a refusal by the hub from a failure to reach it."""
    statuses = {
        getattr(getattr(cause, "response", None), "status_code", None)
        for cause in (error, error.__cause__)
    }
    is_refusal = statuses & {400, 401, 403, 404}
    return _unknown(name, revision) if is_refusal else no_network(name)


def _unknown(name: str, revision: str | None) -> UnknownModelError:
    at_revision = "" if revision is None else f" at revision {revision!r}"
    return UnknownModelError(
        f"Unknown model: {name!r}{at_revision} is neither a folder nor a model that "
        "Hugging Face offers you. Check the spelling; for a private or gated model, "
        "set HF_TOKEN."
    )


def _list(folder: Path) -> frozenset[str]:
    paths = [*folder.glob("*"), *folder.glob("*/*")]
    return frozenset(
        path.relative_to(folder).as_posix() for path in paths if path.is_file()
    )


def _hub() -> Any:
    require("huggingface_hub.utils", "embed", "PretrainedEncoder")
    return require("huggingface_hub", "embed", "PretrainedEncoder")
