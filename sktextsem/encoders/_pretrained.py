"""Features from a pretrained transformer."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from sktextsem._core.extras import require
from sktextsem._core.parameters import ParameterError, check_option
from sktextsem.encoders import _hub, _model_files
from sktextsem.encoders._base import TextEncoder, check_layer
from sktextsem.encoders._encoding import Checkpoint, Network, Piece
from sktextsem.encoders._loading import check_unchanged, checksum, once
from sktextsem.encoders._misfit import Vocabulary
from sktextsem.encoders._model_files import DEFAULT_ONNX, DEFAULT_TORCH, needed_files
from sktextsem.encoders._onnx_backend import OnnxTransformer
from sktextsem.encoders._subwords import Windows
from sktextsem.encoders._torch_backend import TorchTransformer, check_device

# In the order in which the cache stores them.
_POOLINGS = ("mean", "max", "last", "cls")
_OF_FOLDER = "sha256:"


class PretrainedEncoder(TextEncoder):
    """Turn documents into pooled features with a pretrained transformer.

    The default is a small English model that ONNX Runtime runs on the CPU (the
    ``embed`` extra). The ``torch`` extra runs any encoder that transformers can
    load. A model is downloaded by the first ``fit`` and works offline after that;
    code that comes with it is never run. Where single words matter more than
    meaning, use :class:`~sktextsem.WordCounter`.

    Parameters
    ----------
    model : str or path, default="Xenova/all-MiniLM-L6-v2"
        A name on Hugging Face, or a folder. For torch, the default model's weights
        come from ``sentence-transformers/all-MiniLM-L6-v2``.
    revision : str, default=None
        A branch, tag or commit. None is a pinned commit of the default model, and
        the main branch of any other.
    pooling : {"auto", "mean", "max", "last", "cls"}, default="auto"
        How token vectors become one: their mean, their maximum, the last or the
        first. ``"auto"`` is what the model declares, else the mean.
    layer : int, default=-1
        The layer to pool: 0 is the embeddings, -1 the last. Others than -1 need torch.
    prefix : str, default=""
        Put before each text and each of its windows, such as ``"query: "`` for E5.
    long_text : {"chunk", "sentences", "truncate"}, default="chunk"
        ``"chunk"`` cuts a text that is longer than the model's window into equal
        windows and pools them together. ``"sentences"`` takes the mean over the
        sentences of every text. ``"truncate"`` keeps the first window, and warns.
    backend : {"auto", "onnx", "torch"}, default="auto"
        ``"auto"`` is ONNX where the model has it and the other arguments allow it.
    precision : {"float32", "bfloat16", "int8"}, default="float32"
        The last two trade accuracy for speed, and make a text's features depend a
        little on the other texts. ``"bfloat16"`` needs torch, and is fast only on
        hardware made for it.
    device : str, default=None
        None or ``"cpu"``, or a torch device such as ``"cuda"`` or ``"mps"``.
    memory : str, path or joblib.Memory, default=None
        A folder that keeps each text's features, for all poolings at once. Any
        number of processes may share it, and each text is encoded once.
    n_jobs : int, default=None
        The number of threads. None is one for each core, or ``OMP_NUM_THREADS`` if
        that is lower, as it is in the workers of joblib and Dask.
    verbose : bool, default=False
        Whether to show progress bars, for the download and for encoding.

    Attributes
    ----------
    model_ : str
        The repository or folder that was loaded.
    revision_ : str
        Its commit or, for a folder, a checksum. An unpickled encoder loads the same.
    backend_ : {"onnx", "torch"}
        The backend in use.
    pooling_ : {"mean", "max", "last", "cls"}
        The pooling in use.
    max_tokens_ : int
        The size of the model's window, with its special tokens.
    lowercase_ : bool
        Whether the model asks for texts to be lower-cased before its tokenizer.
    n_features_out_ : int
        The number of features.

    See Also
    --------
    DeepFeatureClusterer : Encodes, normalises and clusters in one step.

    Notes
    -----
    One document may have at most 1,000,000 characters.

    Examples
    --------
    >>> from sklearn.metrics.pairwise import cosine_similarity
    >>> from sktextsem import PretrainedEncoder
    >>> texts = ["My card was declined", "The payment failed", "A lovely sunset"]
    >>> features = PretrainedEncoder().fit_transform(texts)
    >>> features.shape
    (3, 384)
    >>> texts[1 + cosine_similarity(features[:1], features[1:]).argmax()]
    'The payment failed'
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = _model_files.DEFAULT_MODEL,
        *,
        revision: str | None = None,
        pooling: str = "auto",
        layer: int = -1,
        prefix: str = "",
        long_text: str = "chunk",
        backend: str = "auto",
        precision: str = "float32",
        device: str | None = None,
        memory: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.model = model
        self.revision = revision
        self.pooling = pooling
        self.layer = layer
        self.prefix = prefix
        self.long_text = long_text
        self.backend = backend
        self.precision = precision
        self.device = device
        self.memory = memory
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _prepare(self) -> None:
        self._check_arguments()
        source, self.backend_ = self._choose_backend()
        self.model_ = source.name
        self.revision_ = source.commit or _OF_FOLDER + checksum(
            *_paths(source, self.backend_, self.precision)
        )
        _model_files.fetch_declarations(source)
        self.max_tokens_ = _model_files.declared_window(source)
        self.lowercase_ = _model_files.declares_lower_case(source)
        self.pooling_ = self.pooling
        if self.pooling == "auto":
            self.pooling_ = _model_files.declared_pooling(source)
        files = needed_files(source, self.backend_, self.precision)
        source.fetch_all(files, self.verbose)

    def _check_arguments(self) -> None:
        check_option("pooling", self.pooling, ("auto", *_POOLINGS))
        check_option("long_text", self.long_text, ("chunk", "sentences", "truncate"))
        check_option("backend", self.backend, ("auto", "onnx", "torch"))
        check_option("precision", self.precision, ("float32", "bfloat16", "int8"))
        kinds: list[tuple[str, Any, str]] = [
            ("model", str | os.PathLike, "a name on Hugging Face or a folder's path"),
            ("revision", str | None, "a string or None"),
            ("layer", int | np.integer, "an integer"),
            ("prefix", str, "a string"),
        ]
        for name, kind, wanted in kinds:
            value = getattr(self, name)
            if not isinstance(value, kind) or isinstance(value, bool):
                raise ParameterError(f"{name} must be {wanted}; got {value!r:.80}.")
        if self._device != "cpu":
            if self.precision == "int8":
                raise ParameterError(
                    f"precision='int8' runs on the CPU only; got device={self.device!r}"
                    ". On a GPU, use precision='bfloat16'."
                )
            check_device(self._device)

    def _choose_backend(self) -> tuple[_hub.Source, str]:
        """Take the first backend that is allowed and installed, and has weights."""
        for_torch = [
            f"{name}={getattr(self, name)!r}"
            for name, is_set in [
                ("layer", self.layer != -1),
                ("precision", self.precision == "bfloat16"),
                ("device", self._device != "cpu"),
            ]
            if is_set
        ]
        if for_torch and self.backend == "onnx":
            raise ParameterError(
                f"{for_torch[0]} needs torch; got backend='onnx'. Use backend='auto'."
            )
        if for_torch or self.backend != "auto":
            backends = ["torch" if for_torch else self.backend]
        elif not find_spec("onnxruntime") and find_spec("transformers"):
            backends = ["torch", "onnx"]
        else:
            backends = ["onnx", "torch"]
        for backend in backends:
            # Before any download, which would be of no use without these.
            if backend == backends[0] == "torch":
                _require_backend(backend)
            source = self._source(backend)
            if needed_files(source, backend, self.precision):
                _require_backend(backend)
                return source, backend
        raise _no_weights(source, backends, self.precision)

    def _source(self, backend: str) -> _hub.Source:
        if _hub.is_folder(self.model):
            if self.revision is not None:
                raise ParameterError(
                    f"revision must be None, as {self.model} is a folder; got "
                    f"{self.revision!r}."
                )
            return _hub.in_folder(self.model)
        name, revision = str(self.model), self.revision
        if name == DEFAULT_ONNX.name:
            pinned = DEFAULT_ONNX if backend == "onnx" else DEFAULT_TORCH
            if revision in (None, DEFAULT_ONNX.commit, DEFAULT_TORCH.commit):
                return pinned
            name = pinned.name
        return _hub.on_hub(name, revision)

    def _transformer(self) -> OnnxTransformer | TorchTransformer:
        return _load_transformer(
            self.model_, self.revision_, self.backend_, self.precision, self._device
        )

    def _vocabulary(self) -> Vocabulary:
        return self._transformer().tokenizer.vocabulary(self.lowercase_)

    def _network(self) -> Network:
        transformer = self._transformer()
        check_layer(self.layer, len(transformer.widths))
        layer = int(self.layer)

        def run(pieces: list[Piece], checkpoint: Checkpoint) -> np.ndarray:
            lengths = np.array([len(piece) for piece in pieces])
            mask = np.arange(lengths.max()) < lengths[:, None]
            # What pads is of no account: it comes last, and the mask hides it.
            ids = np.zeros(mask.shape, np.int64)
            ids[mask] = [token for piece in pieces for token in piece]
            return transformer.states(ids, mask.astype(np.int64), layer, checkpoint)

        return Network(
            split=Windows(
                transformer.tokenizer.tokenize,
                self.max_tokens_,
                self.prefix,
                self.long_text,
                self.lowercase_,
            ),
            run=run,
            width=transformer.widths[layer],
            poolings=_POOLINGS,
            average=self.long_text == "sentences",
            batch_tokens=transformer.batch_tokens,
        )

    def _settings(self) -> dict[str, Any]:
        return {
            "encoder": "transformer",
            "revision": self.revision_,
            "backend": self.backend_,
            "precision": self.precision,
            "layer": int(self.layer),
            "prefix": self.prefix,
            "long_text": self.long_text,
            "max_tokens": self.max_tokens_,
            "lowercase": self.lowercase_,
        }

    def _pooling(self) -> str:
        return self.pooling_

    def _describe_loss(self) -> str:
        return (
            f"were truncated to the model's {self.max_tokens_} tokens. To read them "
            "whole, use long_text='chunk'."
        )

    def _count_threads(self) -> int:
        return super()._count_threads() if self._device == "cpu" else 1

    @property
    def _device(self) -> str:
        return "cpu" if self.device is None else str(self.device)


@once(3)
def _load_transformer(
    model: str, revision: str, backend: str, precision: str, device: str
) -> OnnxTransformer | TorchTransformer:
    """Load exactly what was recorded, without the network if it is all on disk."""
    _require_backend(backend)
    if revision.startswith(_OF_FOLDER):
        source = _hub.in_folder(model)
        paths = _paths(source, backend, precision)
        check_unchanged(revision.removeprefix(_OF_FOLDER), *paths)
    else:
        source = _commit(model, revision, backend, precision)
    files = needed_files(source, backend, precision)
    if not files:
        raise _no_weights(source, [backend], precision)
    folder = source.fetch_all(files)
    if backend == "onnx":
        return OnnxTransformer(folder, files[-1])
    return TorchTransformer(folder, precision, device)


def _commit(model: str, commit: str, backend: str, precision: str) -> _hub.Source:
    for pinned in (DEFAULT_ONNX, DEFAULT_TORCH):
        if (pinned.name, pinned.commit) == (model, commit):
            return pinned
    cached = _hub.in_cache(model, commit)
    if cached and needed_files(cached, backend, precision):
        return cached
    return _hub.on_hub(model, commit)


def _paths(source: _hub.Source, backend: str, precision: str) -> list[Path]:
    return [source.fetch(file) for file in needed_files(source, backend, precision)]


def _require_backend(backend: str) -> None:
    if backend == "onnx":
        require("onnxruntime", "embed", "PretrainedEncoder")
    else:
        for module in ("torch", "transformers"):
            require(module, "torch", "PretrainedEncoder's torch backend")


def _no_weights(source: _hub.Source, backends: list[str], precision: str) -> OSError:
    if source.is_partial:
        return _hub.no_network(source.name)
    wanted = {
        "onnx": f"an ONNX graph in {precision} with a tokenizer.json",
        "torch": "torch weights with a tokenizer",
    }
    lacking = " or ".join(wanted[backend] for backend in backends)
    remedy = "" if len(backends) > 1 else " Try another backend."
    return FileNotFoundError(f"{source.name} does not have {lacking}.{remedy}")
