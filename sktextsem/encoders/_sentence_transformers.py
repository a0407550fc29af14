"""The backend that calls sentence-transformers, for an object or a named model."""

import hashlib
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from sktextsem._core.extras import require
from sktextsem.encoders._base import VocabularyInfo
from sktextsem.encoders._encoding import Heartbeat, Network, Segment
from sktextsem.encoders._hub import (
    ModelSource,
    is_folder,
    list_cached,
    list_folder,
    list_repository,
)
from sktextsem.encoders._loading import (
    cached_loader,
    check_unchanged,
    checksum,
    loader_lock,
)
from sktextsem.encoders._model_config import MODULES_FILE, read_model_config
from sktextsem.encoders._model_files import (
    FOLDER_PREFIX,
    list_fitted_folder,
    list_needed_files,
)
from sktextsem.encoders._pooling import POOLED_BY_NETWORK
from sktextsem.encoders._subwords import build_tokenizer
from sktextsem.encoders._threads import torch_threads
from sktextsem.encoders._torch_backend import check_device, quiet_transformers

BACKEND = "sentence-transformers"

_USER = f"PretrainedEncoder's {BACKEND} backend"
_MODEL_SUFFIXES = (".json", ".safetensors", ".bin", ".txt", ".model", ".jinja")
_BATCH_CHARACTERS = 4096
# The features of these texts reveal changes that are not in the weights, such as hooks.
_PROBE_TEXTS = ["", " The tea is HOT, naïve 猫! ", "a bus is late . " * 200]


def is_sentence_transformer(model: object) -> bool:
    """Check for a ``SentenceTransformer``, without importing its library."""
    library = sys.modules.get("sentence_transformers")
    return library is not None and isinstance(model, library.SentenceTransformer)


def find_model_name(model: Any) -> str:
    """Return the name or folder that a model was loaded from, or "" if unknown."""
    name = getattr(getattr(model, "tokenizer", None), "name_or_path", None)
    return name or model.model_card_data.base_model or ""


def identify_files(source: ModelSource) -> str:
    """Return a repository's commit, or the checksum of a folder's model files."""
    return source.commit or FOLDER_PREFIX + checksum(*_list_model_files(source))


def identify_object(model: Any) -> str:
    """Hash everything that a model's features depend on, to name its cache file."""
    digest = hashlib.sha256(_fingerprint(model).encode())
    digest.update(_encode(model, _PROBE_TEXTS).tobytes())
    return f"object:{digest.hexdigest()}"


def find_saved_copy(model: Any) -> ModelSource | None:
    """Find files on disk that load as the same model, without downloading any.

    Returns None if the model was built, trained or reconfigured in memory.
    """
    name = find_model_name(model)
    # If the files fail to load for any reason, there is no usable copy.
    with suppress(Exception):
        source = (
            list_folder(name)
            if is_folder(name)
            else list_cached(name, model.model_card_data.base_model_revision)
        )
        if source:
            saved = _load(source, identify_files(source), str(model.device), True)
            if _fingerprint(saved) == _fingerprint(model) and np.allclose(
                _encode(saved, _PROBE_TEXTS), _encode(model, _PROBE_TEXTS), 1e-4, 1e-6
            ):
                return source
    return None


@cached_loader(2)
def load_fitted(name: str, revision: str, device: str) -> Any:
    """Load the model version saved at fit time, downloading only missing files."""
    if revision.startswith(FOLDER_PREFIX):
        folder = list_fitted_folder(name)
        check_unchanged(
            revision.removeprefix(FOLDER_PREFIX), *_list_model_files(folder)
        )
        return _load(folder, revision, device, True)
    cached = list_cached(name, revision)
    if (
        cached
        and cached.is_presence_known(MODULES_FILE)
        and list_needed_files(cached, "torch", "float32")
    ):
        return _load(cached, revision, device, True)
    source = list_repository(name, revision)
    if not source.is_presence_known(MODULES_FILE):
        raise source.offline_error()
    return _load(source, revision, device, bool(source.offline_reason))


def make_network(model: Any, prefix: str, n_threads: int) -> Network:
    """Wrap ``model.encode`` for the encoding loop, which batches texts by length."""
    # None selects the model's default prompt, and "" selects no prompt.
    prompt = "" if prefix.isspace() else prefix or None

    def run(segments: list[Segment], heartbeat: Heartbeat) -> np.ndarray:
        texts = [str(segment[1:]) for segment in segments]
        return _encode(model, texts, prompt, n_threads)[:, None]

    return Network(
        # The segment is the text itself. It must not be empty, so a space is added here
        # and removed in `run`.
        split=lambda texts: (([f" {text}"], False) for text in texts),
        run=run,
        width=_count_features(model),
        poolings=(POOLED_BY_NETWORK,),
        averages_segments=False,
        batch_tokens=_BATCH_CHARACTERS,
    )


@cached_loader(2)
def describe_vocabulary(model: Any) -> VocabularyInfo:
    """Describe the model's tokenizer, if the tokenizers library runs it."""
    tokenizer: Any = getattr(model, "tokenizer", None)
    tokenizer = getattr(tokenizer, "backend_tokenizer", tokenizer)
    if not hasattr(tokenizer, "to_str"):
        return VocabularyInfo()
    return build_tokenizer(json.loads(tokenizer.to_str())).describe_vocabulary(
        lower=False
    )


@cached_loader(2)
def _count_features(model: Any) -> int:
    return _encode(model, ["a"]).shape[1]


@cached_loader(2)
def _load(source: ModelSource, revision: str, device: str, is_on_disk: bool) -> Any:
    """Load a model. `revision` is in the cache key, so a changed folder is reloaded."""
    library = require("sentence_transformers", "sentence-transformers", _USER)
    check_device(device)
    # Older releases of sentence-transformers run custom code from a model's folder even
    # without `trust_remote_code`, so refuse such models here.
    for module in read_model_config(source).modules:
        if "." in module.name:
            raise ValueError(
                f"{source.name} needs code of its own, {module.name}, which "
                "PretrainedEncoder never runs. Pass a SentenceTransformer that you "
                "have loaded."
            )
    with quiet_transformers(), torch_threads(require("torch", "torch", _USER)):
        return library.SentenceTransformer(
            source.name,
            revision=source.commit,
            device=device,
            local_files_only=is_on_disk,
        )


def _encode(
    model: Any, texts: list[str], prompt: str | None = None, n_threads: int = 1
) -> np.ndarray:
    # `encode` changes the tokenizer's settings, so it is not thread-safe.
    with loader_lock(), torch_threads(require("torch", "torch", _USER), n_threads):
        features = model.encode(
            texts, prompt=prompt, batch_size=len(texts), show_progress_bar=False
        )
    return np.asarray(features, np.float32)


def _fingerprint(model: Any) -> str:
    """Hash a model's class, settings, vocabulary and weights."""
    torch = require("torch", "torch", _USER)
    tokenizer = getattr(model, "tokenizer", None)
    settings: list[Any] = [
        type(model),
        model,
        model.max_seq_length,
        model.truncate_dim,
        model.prompts.get(model.default_prompt_name),
        getattr(tokenizer, "truncation_side", None),
        sorted(getattr(tokenizer, "get_vocab", dict)().items()),
    ]
    digest = hashlib.sha256(repr(settings).encode())
    for name, tensor in model.state_dict().items():
        digest.update(name.encode())
        if torch.is_tensor(tensor) and not tensor.is_quantized:
            digest.update(tensor.cpu().contiguous().view(-1).view(torch.uint8).numpy())
    return digest.hexdigest()


def _list_model_files(folder: ModelSource) -> list[Path]:
    names = sorted(name for name in folder.files if name.endswith(_MODEL_SUFFIXES))
    return [folder.fetch(name) for name in names if not name.startswith(".")]
